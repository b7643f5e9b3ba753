// Times this package against LiteRT.js on the same files, in Chromium and on one thread.
//
//   npm install --no-save @litertjs/core
//   npm run bench -- /path/to/lstm_kws.tflite ...

import { basename, dirname, resolve } from "node:path";

import type { Page } from "playwright-core";

import { launch, serve } from "./browser.js";
import type * as Race from "./race.js";

const ROUNDS = 9;
const SCRIPT = "/dist/tools/race.js";

/** The best milliseconds of a run of each. They are those of the page's thread, which other programs do not add to. */
async function race(page: Page, url: string): Promise<number[]> {
  await page.evaluate(async ([script, url]) => ((await import(script)) as typeof Race).prepare(url), [SCRIPT, url]);

  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  async function clock(): Promise<number> {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "ThreadTime")?.value ?? NaN);
  }

  // They take turns, so that a change in the machine's speed meets both.
  const best = [Infinity, Infinity];
  for (let turn = 0; turn < 2 * ROUNDS; turn++) {
    const contestant = turn % 2;
    const start = await clock();
    const runs = await page.evaluate(
      async ([script, contestant]) => ((await import(script)) as typeof Race).round(contestant),
      [SCRIPT, contestant] as const,
    );
    best[contestant] = Math.min(best[contestant], ((await clock()) - start) / runs);
  }
  return best;
}

const files = process.argv.slice(2).map((file) => resolve(process.env.INIT_CWD ?? ".", file));
const folders = Object.fromEntries(files.map((file, index) => [`file${index}`, dirname(file)]));
const site = await serve({ dist: "dist", modules: "node_modules", ...folders });
const browser = await launch();

console.log(`Chromium ${browser.version()}\n\n| File | LiteRT.js, ms | tflconv, ms | Ratio |\n|---|---|---|---|`);
try {
  for (const [index, file] of files.entries()) {
    const page = await browser.newPage();
    await page.goto(site.url);
    const imports = { "@litertjs/wasm-utils": "/modules/@litertjs/wasm-utils/dist/index.js" };
    await page.addScriptTag({ type: "importmap", content: JSON.stringify({ imports }) });

    const [theirs, ours] = await race(page, `/file${index}/${basename(file)}`);
    const name = `${basename(dirname(file))}/${basename(file)}`;
    console.log(`| ${name} | ${theirs.toPrecision(3)} | ${ours.toPrecision(3)} | ${(theirs / ours).toFixed(2)} |`);
    await page.close();
  }
} finally {
  await browser.close();
  site.close();
}
