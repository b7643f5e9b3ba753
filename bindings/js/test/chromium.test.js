// The package and its example in headless Chromium. $SCREENSHOTS is a folder for pictures of the page.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { launch, serve } from "../dist/tools/browser.js";
import { CASES, cases, convertCase, HERE, PACKAGE, ROOT, SCRATCH } from "./support.js";

/** A voice that sings each of these MIDI notes for half a second. */
function melody(notes) {
  const rate = 22_050;
  const samples = new Int16Array((notes.length * rate) / 2);
  let phase = 0;
  for (let index = 0; index < samples.length; index++) {
    const note = notes[Math.floor((2 * index) / rate)] + 0.2 * Math.sin((2 * Math.PI * 5 * index) / rate);
    phase += (2 * Math.PI * 440 * 2 ** ((note - 69) / 12)) / rate || 0;
    const voice = Number.isNaN(note) ? 0 : Math.sin(phase) + 0.6 * Math.sin(2 * phase) + 0.3 * Math.sin(3 * phase);
    samples[index] = 6000 * voice + 300 * (Math.random() - 0.5);
  }

  const words = (...numbers) => Buffer.from(Uint32Array.from(numbers).buffer);
  const format = words(16, 0x1_0001, rate, 2 * rate, 0x10_0002);
  const parts = ["RIFF", words(36 + samples.byteLength), "WAVEfmt ", format, "data", words(samples.byteLength)];
  return Buffer.concat([...parts, samples.buffer].map((part) => Buffer.from(part)));
}

const microphone = join(SCRATCH, "microphone.wav");
writeFileSync(microphone, melody([57, 57, 57, 57]));

const folders = { package: PACKAGE, js: HERE, cases: CASES, models: join(ROOT, "models"), scratch: SCRATCH };
const site = await serve({ ...folders, golden: join(ROOT, "tests/golden") });
const browser = await launch("--use-fake-device-for-media-stream", `--use-file-for-fake-audio-capture=${microphone}`);
after(async () => {
  await browser.close();
  site.close();
});

async function open(t, path, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1100, height: 760 }, ...options });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(site.url + path);
  return page;
}

async function screenshot(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

/** Runs in a page or in a worker. */
async function judgeAt({ origin, file, folder, spec }) {
  const { load } = await import(`${origin}/package/dist/lib/index.js`);
  const { judge } = await import(`${origin}/js/test/judge.js`);
  const read = async (path) => (await fetch(origin + path)).arrayBuffer();
  await judge(await load(await read(file)), spec, (name) => read(`${folder}/${name}`));
}

const LSTM = {
  origin: site.url,
  file: "/golden/lstm.tflite",
  folder: "/models/lstm",
  spec: { runs: ["serve", "serve"] },
};

test("a page takes the module with relaxed SIMD", async (t) => {
  const page = await open(t, "/");
  await Promise.all([page.waitForRequest(/relaxed\.wasm$/), page.evaluate(judgeAt, LSTM)]);
});

test("a worker runs a model", async (t) => {
  const page = await open(t, "/");
  writeFileSync(join(SCRATCH, "worker.js"), "");
  const [worker] = await Promise.all([
    page.waitForEvent("worker"),
    page.evaluate(() => void (window.worker = new Worker("/scratch/worker.js", { type: "module" }))),
  ]);
  await worker.evaluate(judgeAt, LSTM);
});

test("a sample of the conformance cases", async (t) => {
  const page = await open(t, "/");
  const sample = ["seed", "rnn", "stream", "onnx_wild"].flatMap(cases).filter((_, index) => index % 4 === 0);
  for (const item of sample) {
    await t.test(item.name, async () => {
      const file = `${item.name.replace("/", "-")}.tflite`;
      writeFileSync(join(SCRATCH, file), convertCase(item));
      await page.evaluate(judgeAt, {
        ...LSTM,
        file: `/scratch/${file}`,
        folder: `/cases/${item.name}`,
        spec: item.spec,
      });
    });
  }
});

const shows = (page, id, text) => page.locator(`#${id}`, { hasText: text }).waitFor();

test("the example follows the notes of a file, after refusing one that is no sound", async (t) => {
  const page = await open(t, "/js/example/");
  await shows(page, "status", "Ready");
  await screenshot(page, "ready");

  await page.setInputFiles("#file", { name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("do re mi") });
  await shows(page, "problem", "“notes.txt” is no sound");
  await screenshot(page, "bad-file");

  const buffer = melody([48, 52, 55, NaN, 60, 64, 62, 67, 67, 67, 67, 67]);
  await page.setInputFiles("#file", { name: "melody.wav", mimeType: "audio/wav", buffer });
  await shows(page, "note", "G4");
  assert(await page.isHidden("#problem"));
  await screenshot(page, "file");
  await shows(page, "status", "Ready");
});

test("the example follows the microphone until it is stopped", async (t) => {
  const phone = { viewport: { width: 390, height: 800 }, deviceScaleFactor: 2, colorScheme: "dark" };
  const page = await open(t, "/js/example/", { ...phone, permissions: ["microphone"] });
  await page.click("#microphone");
  await shows(page, "note", "A3");
  await screenshot(page, "microphone");

  await page.click("#stop");
  await shows(page, "detail", "No pitch");
});

test("the example says that the microphone is blocked, or the model damaged", async (t) => {
  const page = await open(t, "/js/example/", { permissions: [] });
  await page.click("#microphone");
  await shows(page, "problem", "The microphone is blocked");
  await screenshot(page, "blocked");

  await page.route("**/pitch.tflite", (route) => route.fulfill({ body: "<html>" }));
  await page.reload();
  await shows(page, "problem", "The model cannot be loaded: not a .tflite file");
  assert(await page.isDisabled("#microphone"));
});
