"""Time one SavedModel through both converters and both interpreters, on random inputs and one thread."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

ROUNDS = 5
SECONDS_PER_ROUND = 0.2


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process_seconds(*command: str | Path) -> float:
    """The best of several runs, since noise only ever adds time."""
    return min(seconds(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(ROUNDS))


def signature(file: Path) -> tuple[Any, str]:
    interpreter = Interpreter(model_path=str(file), num_threads=1)
    keys = interpreter.get_signature_list()
    key = "serving_default" if "serving_default" in keys else next(iter(keys))
    return interpreter.get_signature_runner(key), key


def random_inputs(file: Path) -> dict[str, Any]:
    """Open sizes are 1, and values are in [0, 1), so that integers are valid indices."""
    generator = np.random.default_rng(0)
    details = signature(file)[0].get_input_details()
    return {name: np.asarray(generator.random(tuple(x["shape"])), x["dtype"]) for name, x in details.items()}


def litert_seconds(file: Path, inputs: dict[str, Any]) -> float:
    run = signature(file)[0]
    count = int(SECONDS_PER_ROUND / seconds(lambda: run(**inputs))) + 1
    return min(seconds(lambda: [run(**inputs) for _ in range(count)]) for _ in range(ROUNDS)) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--tflconv", default="tflconv")
    parser.add_argument("--tflrun", default="tflrun")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        ours, official, archive = (Path(folder, name) for name in ("ours.tflite", "official.tflite", "in.npz"))
        conversion = process_seconds(args.tflconv, args.model, "-o", ours)
        inputs = random_inputs(ours)
        np.savez(archive, **inputs)
        litert = litert_seconds(ours, inputs)

        # The difference between many runs and one leaves out the time to start and load.
        count = int(SECONDS_PER_ROUND / litert) + 1
        run = [args.tflrun, ours, "--signature", signature(ours)[1], "-i", archive, "--repeat"]
        tflrun = (process_seconds(*run, str(1 + count)) - process_seconds(*run, "1")) / count
        rows = {"conversion": conversion, "our file in LiteRT": litert, "our file in tflrun": tflrun}

        try:
            convert = tf.lite.TFLiteConverter.from_saved_model
            call = seconds(lambda: official.write_bytes(convert(str(args.model)).convert()))
            peers = [call, *[litert_seconds(official, inputs)] * 2]
        except Exception:  # noqa: BLE001 - it fails with errors of many types
            print("TensorFlow's converter makes no file that runs with builtin operators only.")
            peers = [float("nan")] * 3

    print(f"{'':<20}{'ours, ms':>12}{'official, ms':>14}{'ratio':>9}")
    for (name, own), peer in zip(rows.items(), peers, strict=True):
        print(f"{name:<20}{own * 1e3:>12.4g}{peer * 1e3:>14.4g}{peer / own:>9.3g}")


if __name__ == "__main__":
    main()
