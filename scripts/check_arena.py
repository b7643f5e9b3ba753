"""Check that TFLite Micro runs files in the arena that tflconv gives, and would not in one a fifth smaller.

Each file must have been made with `--target micro`. Its results must be LiteRT's, which uses no plan. Needs
requirements.txt and requirements-micro.txt.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from check_files import random_input
from tflite_micro.python.tflite_micro import runtime

MOST_SLACK = 1.25
RUNS = 3


def compare(file: Path, size: int) -> None:
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    litert = Interpreter(model_path=str(file), experimental_op_resolver_type=resolver)
    litert.allocate_tensors()
    micro = runtime.Interpreter.from_file(str(file), arena_size=size)

    random = np.random.default_rng(0)
    for _ in range(RUNS):
        for position, details in enumerate(litert.get_input_details()):
            array = random_input(random, details)
            litert.set_tensor(details["index"], array)
            micro.set_input(array, position)
        litert.invoke()
        micro.invoke()

        # Their integer kernels round differently, but bytes that were overwritten would be far off.
        for position, details in enumerate(litert.get_output_details()):
            expected = litert.get_tensor(details["index"]).astype(np.float64)
            assert np.linalg.norm(micro.get_output(position) - expected) <= 0.1 * np.linalg.norm(expected)


def works(file: Path, size: int) -> bool:
    """In a process of its own, as Micro may crash where the arena is too small."""

    def quietly() -> None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        compare(file, size)

    process = multiprocessing.get_context("fork").Process(target=quietly)
    process.start()
    process.join()
    return process.exitcode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tflconv", type=Path, default=Path("target/debug/tflconv"))
    args = parser.parse_args()

    failures = 0
    for file in args.files:
        report = subprocess.run([args.tflconv, "inspect", file, "--json"], check=True, capture_output=True).stdout
        size = json.loads(report)["tflite"]["arena_size"]
        if not works(file, size):
            print(f"{file}: FAILED: it does not give LiteRT's results in {size} bytes")
            failures += 1
        elif works(file, int(size / MOST_SLACK)):
            print(f"{file}: FAILED: it needs far less than {size} bytes")
            failures += 1

    print(f"{len(args.files) - failures} of {len(args.files)} files run in their arena, with little to spare")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
