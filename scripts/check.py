"""Convert samples, and compare what stock LiteRT and tflrun compute with TensorFlow's results.

A sample is a folder like those in models/. Needs requirements.txt.
"""

import argparse
import multiprocessing
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

SECONDS = 60
TOLERANCE = 1e-4


class Mismatch(Exception):
    """A sample did not convert, did not run, or gave other results."""


def call(*command: str | Path) -> None:
    try:
        subprocess.run(command, check=True, capture_output=True, text=True, timeout=SECONDS)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        raise Mismatch(f"{Path(command[0]).name}: {error.stderr or error!s}".strip()) from error


def call_tflrun(tflrun: Path, model: Path, runs: list[tuple[Path, Path]]) -> None:
    """Each run is a file of inputs and a file for the outputs. They share one process, and so the model's state."""
    arguments = []
    for inputs, outputs in runs:
        arguments += [f"-i{inputs}", f"-o{outputs}"]
    call(tflrun, model, *arguments)


def run_in_litert(model: Path, runs: list[tuple[Path, Path]]) -> None:
    runner = Interpreter(model_path=str(model)).get_signature_runner("serving_default")
    for inputs, outputs in runs:
        np.savez(outputs, **runner(**np.load(inputs)))


def run_in_litert_apart(model: Path, runs: list[tuple[Path, Path]]) -> None:
    """In a process of its own, so that a crash or a hang costs one sample."""
    process = multiprocessing.get_context("fork").Process(target=run_in_litert, args=(model, runs))
    process.start()
    process.join(SECONDS)
    process.kill()
    if process.exitcode != 0:
        raise Mismatch(f"LiteRT: ended with {process.exitcode}")


def compare(runtime: str, sample: Path, runs: list[tuple[Path, Path]]) -> None:
    for index, (_, outputs) in enumerate(runs):
        found = np.load(outputs)
        for name, expected in np.load(sample / f"out{index}.npz").items():
            value = found[name]
            is_alike = (value.dtype, value.shape) == (expected.dtype, expected.shape)
            tolerance = TOLERANCE if expected.dtype.kind == "f" else 0
            if not is_alike or not np.allclose(value, expected, tolerance, tolerance):
                raise Mismatch(f"{runtime}: in run {index}, {name} is\n{value!r}\nand not\n{expected!r}")


def check(sample: Path, binaries: Path, flags: list[str]) -> None:
    source = next(sample.glob("*model.pb*"))
    if source.stem == "model":
        inputs, outputs = (",".join(np.load(sample / file)) for file in ("in0.npz", "out0.npz"))
        flags = [*flags, "--inputs", inputs, "--outputs", outputs]

    with tempfile.TemporaryDirectory() as name:
        model = Path(name, "model.tflite")
        runs = [(path, Path(name, path.name)) for path in sorted(sample.glob("in?.npz"))]

        call(binaries / "tflconv", source, "-o", model, *flags)
        call_tflrun(binaries / "tflrun", model, runs)
        compare("tflrun", sample, runs)

        run_in_litert_apart(model, runs)
        compare("LiteRT", sample, runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="+", type=Path)
    parser.add_argument("--binaries", type=Path, default=Path("target/debug"), help="the folder of tflconv and tflrun")
    parser.add_argument("--flags", default="", help="for tflconv, as in --flags=--no-inline")
    args = parser.parse_args()

    samples = [path for path in args.samples if path.is_dir()]
    failures = 0
    for sample in samples:
        try:
            check(sample, args.binaries, shlex.split(args.flags))
        except Mismatch as error:
            print(f"{sample}: {error}", flush=True)
            failures += 1

    print(f"{len(samples) - failures} of {len(samples)} samples give TensorFlow's results")
    sys.exit(failures > 0 or not samples)


if __name__ == "__main__":
    main()
