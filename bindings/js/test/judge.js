// Compares a model with the results in a case's .npz files. It runs in Node and in a page.

import { unzipSync } from "../node_modules/fflate/esm/browser.js";

const ARRAYS = {
  f4: Float32Array,
  f8: Float64Array,
  i1: Int8Array,
  i2: Int16Array,
  i4: Int32Array,
  i8: BigInt64Array,
  u1: Uint8Array,
  b1: Uint8Array,
};

function parseNpy(bytes) {
  const start = 10 + bytes[8] + 256 * bytes[9];
  const header = new TextDecoder().decode(bytes.subarray(10, start));
  const [, type, order, sizes] = header.match(/'[<|](\w+)', 'fortran_order': (\w+), 'shape': \((.*)\)/);
  const shape = (sizes.match(/\d+/g) ?? []).map(Number);
  if (!(type in ARRAYS)) throw new Error(`cannot read ${header}`);

  const data = new ARRAYS[type](bytes.slice(start).buffer);
  if (order === "False") return { data, shape };

  // The first axis varies fastest there.
  const place = (index) =>
    shape.reduceRight(([at, rest], size) => [at * size + (rest % size), Math.floor(rest / size)], [0, index])[0];
  return { data: data.map((_, index) => data[place(index)]), shape };
}

export function parseNpz(bytes) {
  const entries = Object.entries(unzipSync(new Uint8Array(bytes)));
  return Object.fromEntries(entries.map(([name, contents]) => [name.replace(/\.npy$/, ""), parseNpy(contents)]));
}

/** Throws at the first difference. */
export function compare(found, expected, { rtol = 1e-5, atol = 1e-5, relative_error: relativeError }) {
  const describe = (tensors) =>
    Object.entries(tensors)
      .map(([name, { data, shape }]) => `${name}: ${data.constructor.name}[${shape}]`)
      .sort()
      .join();
  if (describe(found) !== describe(expected)) throw new Error(`found ${describe(found)}, not ${describe(expected)}`);

  const norm = (numbers) => Math.sqrt(numbers.reduce((sum, x) => sum + x * x, 0));
  for (const [name, { data: wanted }] of Object.entries(expected)) {
    const { data } = found[name];
    const isFloat = wanted.constructor.name.startsWith("Float");
    if (isFloat && relativeError) {
      const error = norm(data.map((x, at) => x - wanted[at])) / Math.max(norm(wanted), atol);
      if (!(error <= relativeError)) throw new Error(`${name} has the relative error ${error}`);
      continue;
    }

    const isClose = (x, y) => Object.is(x, y) || (isFloat && Math.abs(x - y) <= atol + rtol * Math.abs(y));
    const at = wanted.findIndex((y, at) => !isClose(data[at], y));
    if (at >= 0) throw new Error(`${name}[${at}] is ${data[at]}, not ${wanted[at]}`);
  }
}

/** `read` gives the bytes of a file of the case. The runs share the model, and so its state. */
export async function judge(model, spec, read) {
  for (const [run, key] of spec.runs.entries()) {
    const found = model.runSignature(key, parseNpz(await read(`in${run}.npz`)));
    compare(found, parseNpz(await read(`out${run}.npz`)), spec);
  }
}
