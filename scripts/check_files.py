"""Run .tflite files on random inputs, and compare what tflrun computes with stock LiteRT's results.

Without files, it makes one for each quantized form of each operator. Needs requirements.txt.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import quantized_operators
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from check import Mismatch, call

RUNS = 3
STEPS = 2
FLOAT_ERROR = 1e-4
DYNAMIC_RANGE_ERROR = 0.02

Arrays = dict[str, np.ndarray]


def random_input(random: np.random.Generator, details: dict[str, Any]) -> np.ndarray:
    dtype, shape = np.dtype(details["dtype"]), details["shape"]
    if details["quantization"][0]:
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    if dtype.kind != "f":
        return random.integers(0, 2, shape).astype(dtype)
    # A scalar often steers a loop, which 1 is likeliest to end.
    return np.asarray(random.uniform(-1, 1, shape) if len(shape) else 1, dtype)


def run_in_litert(interpreter: Interpreter) -> list[tuple[Arrays, Arrays]]:
    """The inputs and outputs of several runs, which share the model's state."""
    random, runs = np.random.default_rng(0), []
    inputs, outputs = (
        {details["name"] or f"#{position}": details for position, details in enumerate(ends)}
        for ends in (interpreter.get_input_details(), interpreter.get_output_details())
    )
    if signatures := list(interpreter.get_signature_list()):
        runner = interpreter.get_signature_runner(signatures[0])
        inputs, outputs = runner.get_input_details(), runner.get_output_details()
        del runner
    interpreter.allocate_tensors()
    for _ in range(RUNS):
        feed = {name: random_input(random, details) for name, details in inputs.items()}
        for name, array in feed.items():
            interpreter.set_tensor(inputs[name]["index"], array)
        interpreter.invoke()
        runs.append((feed, {name: interpreter.get_tensor(details["index"]) for name, details in outputs.items()}))
    return runs


def check(model: Path, tflrun: Path, resolver: OpResolverType) -> str:
    """Returns the largest differences in words."""
    interpreter = Interpreter(model_path=str(model), experimental_op_resolver_type=resolver)
    is_quantized = any(len(tensor["quantization_parameters"]["scales"]) for tensor in interpreter.get_tensor_details())
    runs, steps, error = run_in_litert(interpreter), 0, 0.0
    with tempfile.TemporaryDirectory() as folder:
        for index, (feed, _) in enumerate(runs):
            np.savez(f"{folder}/in{index}.npz", allow_pickle=False, **feed)
        call(tflrun, model, *(f"-{end[0]}{folder}/{end}{at}.npz" for at in range(RUNS) for end in ("in", "out")))
        for index, (_, outputs) in enumerate(runs):
            for name, expected in outputs.items():
                found = np.load(f"{folder}/out{index}.npz")[name]
                if (found.dtype, found.shape) != (expected.dtype, expected.shape):
                    raise Mismatch(f"{name} is {found.dtype}{found.shape}, not {expected.dtype}{expected.shape}")
                difference = found.astype(np.float64) - expected
                if expected.dtype.kind == "f":
                    error = np.maximum(error, np.linalg.norm(difference) / (np.linalg.norm(expected) + 1e-30))
                else:
                    steps = max(steps, int(np.abs(difference).max(initial=0)))
    summary = f"{steps} steps, relative error {error:.1e}"
    if steps > STEPS or not error <= (DYNAMIC_RANGE_ERROR if is_quantized else FLOAT_ERROR):
        raise Mismatch(summary)
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--tflrun", type=Path, default=Path("target/debug/tflrun"))
    parser.add_argument("--verbose", action="store_true", help="show the differences of the files that pass too")
    parser.add_argument("--no-xnnpack", action="store_true", help="compare with LiteRT's own kernels")
    args = parser.parse_args()
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES if args.no_xnnpack else OpResolverType.AUTO
    with tempfile.TemporaryDirectory() as folder:
        files, failures = args.files or quantized_operators.write_all(Path(folder)), 0
        for model in files:
            try:
                summary = check(model, args.tflrun.resolve(), resolver)
                if args.verbose:
                    print(f"{model.stem}: {summary}")
            except (Mismatch, RuntimeError) as error:
                print(f"{model.stem}: FAILED: {error}", flush=True)
                failures += 1
    print(f"{len(files) - failures} of {len(files)} files give LiteRT's results")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
