// A server for local files, and a headless Chromium to show them to.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import { type Browser, chromium } from "playwright-core";
import sirv from "sirv";

export interface Site {
  url: string;
  close(): void;
}

/** Serves each folder under its name, to this machine only. The root is an empty page. */
export async function serve(folders: Record<string, string>, port = 0): Promise<Site> {
  const handlers = new Map(Object.entries(folders).map(([name, folder]) => [name, sirv(folder, { dev: true })]));
  const server = createServer((request, response) => {
    const [, name, ...rest] = (request.url ?? "").split("/");
    const handler = handlers.get(name);
    if (handler) {
      request.url = `/${rest.join("/")}`;
      handler(request, response);
    } else {
      response.writeHead(name ? 404 : 200, { "content-type": "text/html" }).end();
    }
  });

  await once(server.listen(port, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => server.close() };
}

/** The program `$CHROMIUM`, or else `chromium`. */
export function launch(...args: string[]): Promise<Browser> {
  const executablePath = execFileSync("which", [process.env.CHROMIUM ?? "chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-quic", ...args] });
}
