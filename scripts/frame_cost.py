"""Time one call of a streamed model in tflrun, beside one reading of as many bytes as its weights have."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

ROUNDS = 9
CALLS = 5000


def seconds(work: Callable[[], object], times: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - start) / times


def zeros(tensor_type: str) -> np.ndarray:
    """An array for a type such as `f32[1,1,257]`. tflrun converts its elements."""
    sizes = tensor_type.partition("[")[2].rstrip("]")
    return np.zeros([int(size) for size in sizes.split(",") if size], np.float32 if tensor_type[0] == "f" else np.int32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("stream", help="the input and its time axis, as in x=1")
    parser.add_argument("--tflconv", default="tflconv")
    parser.add_argument("--tflrun", default="tflrun")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        file, archive = Path(folder, "live.tflite"), Path(folder, "in.npz")
        subprocess.run([args.tflconv, args.model, "--stream", args.stream, "-o", file], check=True)
        report = json.loads(subprocess.check_output([args.tflconv, "inspect", file, "--json"]))
        signature = report["signatures"][0]
        np.savez(archive, **{x["name"]: zeros(x["type"]) + 1 for x in signature["inputs"]})
        weights = np.ones(sum(weight["bytes"] for weight in report["weights"]) // 4, np.float32)

        def process(calls: int) -> float:
            command = [args.tflrun, file, "--signature", signature["key"], "-i", archive, "--repeat", str(calls)]
            return seconds(lambda: subprocess.run(command, check=True, capture_output=True))

        # The rounds are interleaved, and the best counts. BLAS reads with the widest vectors that the CPU has.
        rounds = [(process(1 + CALLS), process(1), seconds(lambda: weights @ weights, 1000)) for _ in range(ROUNDS)]

    many, one, reading = np.min(rounds, axis=0)
    call = (many - one) / CALLS
    print(f"a call: {call * 1e6:.1f} us; reading {weights.nbytes / 1e6:.2f} MB: {reading * 1e6:.1f} us")
    print(f"ratio: {call / reading:.2f}")


if __name__ == "__main__":
    main()
