// What the tests share. `.ci/js` names an installed copy of the package in $PACKAGE, and the converter in $TFLCONV.

import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const HERE = fileURLToPath(new URL("..", import.meta.url));
export const ROOT = resolve(HERE, "../..");
export const PACKAGE = process.env.PACKAGE ?? HERE;
export const CASES = process.env.CASES ?? resolve(ROOT, "../shared/conformance/cases");
export const tflconv = await import(pathToFileURL(join(PACKAGE, "dist/lib/index.js")));

export const SCRATCH = mkdtempSync(join(tmpdir(), "tflconv"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true }));

export function convert(model, ...flags) {
  const program = process.env.TFLCONV ?? join(ROOT, "target/debug/tflconv");
  return execFileSync(program, [model, "-q", "-o", "-", ...flags], { maxBuffer: Infinity });
}

export function golden(name) {
  return readFileSync(join(ROOT, `tests/golden/${name}.tflite`));
}

/** The conformance cases of a suite that convert. They are not part of the project, so there may be none. */
export function cases(suite) {
  const names = existsSync(CASES) ? readdirSync(join(CASES, suite)) : [];
  return names
    .map((name) => `${suite}/${name}`)
    .filter((name) => existsSync(join(CASES, name, "case.json")))
    .map((name) => ({ name, spec: JSON.parse(readFileSync(join(CASES, name, "case.json"))) }))
    .filter(({ spec }) => !spec.refusal);
}

export function convertCase({ name, spec }) {
  const folder = join(CASES, name);
  const flags = (spec.flags ?? []).map((flag) => flag.replace("{case}", folder));
  for (const key of ["inputs", "outputs"].filter((key) => spec[`name_${key}`])) {
    flags.push(`--${key}`, spec[key].join());
  }
  for (const [input, shape] of Object.entries(spec.input_shapes ?? {})) {
    flags.push("--input-shape", `${input}=${shape.join()}`);
  }
  if (flags.includes("int8") || flags.includes("int16")) {
    flags.push(...spec.runs.flatMap((_, run) => ["--calibration", join(folder, `in${run}.npz`)]));
  }
  return convert(join(folder, spec.model), ...flags);
}
