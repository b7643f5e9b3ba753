import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { getHeapSpaceStatistics } from "node:v8";
import { gunzipSync, gzipSync } from "node:zlib";

import { compare, judge } from "./judge.js";
import { CASES, cases, convert, convertCase, golden, PACKAGE, ROOT, SCRATCH, tflconv } from "./support.js";

const { load, ModelError } = tflconv;

function echo(type, ...flags) {
  const path = join(SCRATCH, "echo.pbtxt");
  const input = `node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: ${type} } } }`;
  writeFileSync(path, `${input} node { name: "y" op: "Identity" input: "x" }`);
  return load(convert(path, "--input-shape", "x=?", ...flags));
}

test("each module is small", () => {
  for (const name of ["simd", "relaxed"]) {
    const path = join(PACKAGE, `dist/lib/${name}.wasm`);
    assert(statSync(path).size < 2e6 && gzipSync(readFileSync(path)).length < 600e3);
  }
});

test("an LSTM lists its signatures, and gives TensorFlow's results for any length", async () => {
  const model = await load(golden("lstm"));
  assert.deepEqual(model.signatures.find(({ key }) => key === "serving_default").inputs, [
    { name: "frames", type: "f32", shape: [null, null, 8], quantization: null },
  ]);
  await judge(model, { runs: ["serving_default", "serve"] }, (name) => readFileSync(join(ROOT, "models/lstm", name)));
});

test("state lasts until it is reset, and outputs until they are handed back", async () => {
  const model = await load(golden("running_average"));
  const inputs = { samples: Float32Array.of(5, 3, 2, 0) };
  const first = model.run(inputs);
  assert.equal(model.run(inputs).average.data[0], 2.5625);
  assert.deepEqual(first.average, { data: Float32Array.of(2, 0), shape: [2] });

  const { data } = first.average;
  data.fill(9);
  model.reset();
  assert.equal(model.run(inputs, first).average.data, data);
  assert.equal(data[0], 2);
});

test("a steady call makes no garbage", async () => {
  const model = await load(golden("running_average"));
  const young = () => getHeapSpaceStatistics().find((space) => space.space_name === "new_space").space_used_size;

  for (const samples of [new Float32Array(4), { data: new Float32Array(4), shape: [2, 2] }]) {
    const inputs = { samples };
    const outputs = model.run(inputs);
    const growth = () => {
      const before = young();
      for (let run = 0; run < 10_000; run++) model.run(inputs, outputs);
      return young() - before;
    };
    // A collection in between makes a round negative, and compiling the calls takes some memory at first.
    const least = Math.min(...Array.from({ length: 5 }, growth).filter((bytes) => bytes >= 0));
    assert(least < 10_000, `10,000 calls took ${least} bytes`);
  }
});

test("tensors of every kind cross unchanged, also after the memory has grown", async () => {
  for (const [type, ...arrays] of [
    ["DT_STRING", ["é😀", "", Uint8Array.of(255, 0)], []],
    ["DT_INT64", BigInt64Array.of(-(2n ** 62n), 1n)],
    ["DT_COMPLEX64", Float32Array.of(1, 2, 3, 4)],
    ["DT_FLOAT", Float32Array.of(1), new Float32Array(1 << 21).fill(2), Float32Array.of(3), new Float32Array()],
  ]) {
    const model = await echo(type);
    for (const x of arrays) {
      assert.deepEqual(model.run({ x }).y, { data: x, shape: [x.length / (type === "DT_COMPLEX64" ? 2 : 1)] });
    }
  }
  assert.deepEqual((await echo("DT_BOOL")).run({ x: Uint8Array.of(0, 7) }).y.data, Uint8Array.of(0, 1));
});

test("metadata is read by name", async () => {
  const model = await echo("DT_FLOAT", "--metadata", `terms=${join(ROOT, "LICENSE")}`);
  assert.deepEqual(Buffer.from(model.metadata("terms")), readFileSync(join(ROOT, "LICENSE")));
  assert.equal(model.metadata("labels"), undefined);
});

test("mistakes are exceptions that leave the model usable", async () => {
  const model = await load(golden("running_average"));
  const samples = new Float32Array(4);
  for (const [inputs, name, message] of [
    [{}, "TypeError", 'input "samples" is missing: the model expects f32[?,2]'],
    [{ samples, x: samples }, "TypeError", /no input "x"/],
    [{ samples: [1, 2] }, "TypeError", /is Array, but the model expects Float32Array/],
    [{ samples: new Int32Array(4) }, "TypeError", /is Int32Array/],
    [{ samples: new Float32Array(3) }, "RangeError", /has 3 entries, but the model expects f32\[\?,2\]/],
    [{ samples: { data: samples } }, "TypeError", /must be an array/],
    [{ samples: { data: samples, shape: [3, 2] } }, "RangeError", /do not make the shape/],
    [{ samples: { data: samples, shape: [-2, -2] } }, "RangeError", /do not make the shape/],
    [{ samples: { data: samples, shape: [4, 1] } }, "ModelError", /has the shape \[4, 1\]/],
  ]) {
    assert.throws(() => model.run(inputs), { name, message });
  }
  assert.throws(() => model.runSignature("predict", { samples }), /no signature "predict"/);
  assert.deepEqual(model.run({ samples: Float32Array.of(5, 3) }).average.data, Float32Array.of(2, 0));

  await assert.rejects(load("lstm.tflite"), TypeError);
  await assert.rejects(load(new Uint8Array(9)), { name: "ModelError", message: /not a .tflite file/ });
});

test("limits of time and memory end a run", async () => {
  const endless = await load(golden("dead_value"), { timeout: 50 });
  const x = new Float32Array(3);
  assert.throws(() => endless.run({ x, n: Int32Array.of(2 ** 31 - 1) }), /exceeded its time limit/);
  assert.deepEqual(endless.run({ x, n: Int32Array.of(2) }).y.data, x);

  const small = await load(golden("running_average"), { memoryLimit: 10_000 });
  assert.throws(() => small.run({ samples: new Float32Array(10_000) }), /memory limit/);
});

const RECORDED = gunzipSync(readFileSync(join(ROOT, "tests/files/litert.jsonl.gz")))
  .toString()
  .trim()
  .split("\n")
  .map(JSON.parse);
const ARRAYS = {
  float32: Float32Array,
  complex64: Float32Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

function named(infos, recorded) {
  const tensor = ({ type, shape, hex }) => ({
    data: new ARRAYS[type](new Uint8Array(Buffer.from(hex, "hex")).buffer),
    shape,
  });
  return Object.fromEntries(infos.map(({ name }, position) => [name, tensor(recorded[position])]));
}

test("other converters' operators give LiteRT's results with 32-bit sizes", async () => {
  for (const { file, runs } of RECORDED) {
    const model = await load(Buffer.from(file, "hex"));
    const [{ inputs, outputs }] = model.signatures;
    for (const run of runs) compare(model.run(named(inputs, run.inputs)), named(outputs, run.outputs), {});
  }
});

test("a damaged file is an exception with a message, and never a trap", async () => {
  const frames = { data: new Float32Array(16), shape: [1, 2, 8] };
  const sound = golden("lstm");
  const numbers = [0, 1, 3, -1, 1 << 16, 1 << 30, 2 ** 31 - 1];
  let refusals = 0;

  // The tables are in the first half.
  for (let round = 0; round < 500; round++) {
    const file = Buffer.from(sound);
    file.writeInt32LE(numbers[round % numbers.length], 4 * ((round * 7919) % (file.length >> 3)));
    try {
      (await load(file, { timeout: 1000, memoryLimit: 1 << 24 })).run({ frames });
    } catch (error) {
      assert(error instanceof ModelError || /input "/.test(error.message), error);
      refusals++;
    }
  }
  assert(refusals > 50);
  assert.equal((await load(sound)).run({ frames }).scores.data.length, 3);
});

for (const item of ["seed", "rnn", "stream", "onnx_wild"].flatMap(cases)) {
  test(item.name, async () => {
    await judge(await load(convertCase(item)), item.spec, (name) => readFileSync(join(CASES, item.name, name)));
  });
}
