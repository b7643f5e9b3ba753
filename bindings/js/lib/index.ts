// A small, fast interpreter for .tflite files.

import { Model } from "./model.js";
import type { ModelOptions } from "./types.js";

export { ModelError } from "./instance.js";
export { Model };
export type * from "./types.js";

/** A module whose one function is `f32x4.relaxed_madd` on a splat of zero. */
const RELAXED_PROBE = [
  [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 19, 1, 17, 0],
  [65, 0, 253, 15, 65, 0, 253, 15, 65, 0, 253, 15, 253, 133, 2, 11],
].flat();

let compiled: Promise<WebAssembly.Module> | undefined;

/** Loads a model from the bytes of a .tflite file. */
export async function load(file: ArrayBuffer | ArrayBufferView, options?: ModelOptions): Promise<Model> {
  return new Model(await compile(), file, options);
}

/**
 * The interpreter as a compiled module, which is fetched once from beside this script.
 *
 * An AudioWorklet can fetch nothing: send it the module, and give that to `new Model`.
 */
export function compile(): Promise<WebAssembly.Module> {
  compiled ??= fetchModule().catch((error: unknown) => {
    // The network may be back for the next call.
    compiled = undefined;
    throw error;
  });
  return compiled;
}

async function fetchModule(): Promise<WebAssembly.Module> {
  // Relaxed SIMD has fused multiply-add. Bundlers find each file by the form of its expression.
  const url = WebAssembly.validate(new Uint8Array(RELAXED_PROBE))
    ? new URL("./relaxed.wasm", import.meta.url)
    : new URL("./simd.wasm", import.meta.url);

  // Node does not fetch files. An `import` would make bundlers look for its modules.
  if (url.protocol === "file:" && "process" in globalThis) {
    return WebAssembly.compile(await process.getBuiltinModule("node:fs/promises").readFile(url));
  }

  const response = await fetch(url);
  if (!response.ok) {
    throw new Error(`cannot fetch ${url.href}: status ${response.status}`);
  }
  return WebAssembly.compile(await response.arrayBuffer());
}
