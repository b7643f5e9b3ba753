// The half of the benchmark that runs in the page.

import { load, type Outputs, type Tensor } from "../lib/index.js";

const PEER = "/modules/@litertjs/core";
const MILLISECONDS_PER_ROUND = 250;

/** A run of LiteRT.js, and one of ours. Both copy their inputs in and their outputs out. */
let contestants: (() => unknown)[];

/** What is used of LiteRT.js, which is no dependency. */
interface PeerTensor {
  toTypedArray(): Float32Array;
  delete(): void;
}

interface Peer {
  Tensor: new (data: Tensor["data"], shape: number[]) => PeerTensor;
  loadLiteRt(folder: string): Promise<unknown>;
  loadAndCompile(
    file: Uint8Array,
    options: { accelerator: "wasm"; cpuOptions: { numThreads: number } },
  ): Promise<{ run(inputs: Record<string, PeerTensor>): Promise<Record<string, PeerTensor>> }>;
}

/** Loads a file into both, and checks that they agree. */
export async function prepare(url: string): Promise<void> {
  const file = new Uint8Array(await (await fetch(url)).arrayBuffer());
  const model = await load(file);
  const inputs: Outputs = {};
  for (const { name, shape: declared } of model.signatures[0].inputs) {
    const shape = (declared ?? []).map((size) => size ?? 1);
    const length = shape.reduce((count, size) => count * size, 1);
    inputs[name] = { data: Float32Array.from({ length }, (_, index) => Math.sin(index)), shape };
  }

  const peer = (await import(`${PEER}/dist/index.js`)) as Peer;
  await peer.loadLiteRt(`${PEER}/wasm/`);
  const compiled = await peer.loadAndCompile(file, { accelerator: "wasm", cpuOptions: { numThreads: 1 } });

  async function theirs(): Promise<Record<string, Float32Array>> {
    const given = Object.entries(inputs).map(
      ([name, { data, shape }]) => [name, new peer.Tensor(data, shape)] as const,
    );
    const results = Object.entries(await compiled.run(Object.fromEntries(given)));
    const arrays = Object.fromEntries(results.map(([name, tensor]) => [name, tensor.toTypedArray()]));
    [...given, ...results].forEach(([, tensor]) => tensor.delete());
    return arrays;
  }

  const outputs = model.run<Record<string, Tensor<Float32Array>>>(inputs);
  for (const [name, expected] of Object.entries(await theirs())) {
    const ours = outputs[name].data;
    const at = expected.findIndex((value, index) => !(Math.abs(value - ours[index]) <= 1e-3 * (1 + Math.abs(value))));
    if (at >= 0) {
      throw new Error(`${name}[${at}] is ${expected[at]} in LiteRT.js, and ${ours[at]} here`);
    }
  }

  contestants = [theirs, (): unknown => model.run(inputs, outputs)];
}

/** Runs one of them for a while, and tells how often. */
export async function round(contestant: number): Promise<number> {
  const run = contestants[contestant];
  const start = performance.now();
  let runs = 0;
  do {
    await run();
    runs++;
  } while (performance.now() - start < MILLISECONDS_PER_ROUND);
  return runs;
}
