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
from check import Mismatch, call_tflrun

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


def by_name(tensors: list[dict[str, Any]]) -> dict[str, Any]:
    """Under the names that tflrun gives the tensors of a file without signatures."""
    return {details["name"] or f"#{position}": details for position, details in enumerate(tensors)}


def signature_tensors(interpreter: Interpreter) -> tuple[dict[str, Any], dict[str, Any]]:
    """The details of the inputs and the outputs. LiteRT does not allocate while a runner lives, so none is kept."""
    signatures = list(interpreter.get_signature_list())
    if not signatures:
        return by_name(interpreter.get_input_details()), by_name(interpreter.get_output_details())
    runner = interpreter.get_signature_runner(signatures[0])
    return runner.get_input_details(), runner.get_output_details()


def run_in_litert(interpreter: Interpreter) -> list[tuple[Arrays, Arrays]]:
    """The inputs and outputs of several runs, which share the model's state."""
    inputs, outputs = signature_tensors(interpreter)
    interpreter.allocate_tensors()

    random = np.random.default_rng(0)
    runs = []
    for _ in range(RUNS):
        feed = {name: random_input(random, details) for name, details in inputs.items()}
        for name, array in feed.items():
            interpreter.set_tensor(inputs[name]["index"], array)
        interpreter.invoke()
        runs.append((feed, {name: interpreter.get_tensor(details["index"]) for name, details in outputs.items()}))
    return runs


def run_in_tflrun(tflrun: Path, model: Path, feeds: list[Arrays]) -> list[Arrays]:
    with tempfile.TemporaryDirectory() as folder:
        files = [(Path(folder, f"in{index}.npz"), Path(folder, f"out{index}.npz")) for index in range(len(feeds))]
        for feed, (inputs, _) in zip(feeds, files, strict=True):
            np.savez(inputs, allow_pickle=False, **feed)
        call_tflrun(tflrun, model, files)
        return [dict(np.load(outputs)) for _, outputs in files]


def check(model: Path, tflrun: Path, resolver: OpResolverType) -> str:
    """Returns the largest differences in words."""
    interpreter = Interpreter(model_path=str(model), experimental_op_resolver_type=resolver)
    is_quantized = any(len(tensor["quantization_parameters"]["scales"]) for tensor in interpreter.get_tensor_details())
    runs = run_in_litert(interpreter)
    results = run_in_tflrun(tflrun, model, [feed for feed, _ in runs])

    steps = 0
    error = 0.0
    for (_, outputs), result in zip(runs, results, strict=True):
        for name, expected in outputs.items():
            found = result[name]
            if (found.dtype, found.shape) != (expected.dtype, expected.shape):
                raise Mismatch(f"{name} is {found.dtype}{found.shape}, not {expected.dtype}{expected.shape}")
            difference = found.astype(np.float64) - expected
            if expected.dtype.kind == "f":
                error = np.maximum(error, np.linalg.norm(difference) / (np.linalg.norm(expected) + 1e-30))
            else:
                steps = max(steps, int(np.abs(difference).max(initial=0)))

    # The comparison is written so that a NaN fails it.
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

    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        files = args.files or quantized_operators.write_all(Path(folder))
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
