"""Convert the recorded cases of tests/operators, and judge them in stock LiteRT, with and without XNNPACK.

Needs requirements.txt.
"""

import argparse
import ctypes
import gzip
import json
import multiprocessing
import os
import shlex
import subprocess
import sys
import tempfile
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from recordings import DATA, decoded

SECONDS = 60
PLAIN = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
RESOLVERS = {"with XNNPACK": OpResolverType.AUTO, "without XNNPACK": PLAIN}

Case = dict[str, Any]


def agrees(found: Any, expected: Any, tolerance: float) -> bool:
    if expected.dtype.kind == "S":
        return bool(found.tolist() == expected.tolist())
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return False
    if expected.dtype.kind in "fc":
        return bool(np.allclose(found, expected, tolerance, tolerance, equal_nan=True))
    return bool(np.array_equal(found, expected))


def is_static(model: Path) -> bool:
    """Whether LiteRT would hand the file to a delegate that has no flag for dynamic tensors."""
    accept = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(lambda *_: 0)
    # The second field of a TfLiteDelegate is its Prepare function. All others may be zero.
    fields = (ctypes.c_void_p * 8)()
    fields[1] = ctypes.cast(accept, ctypes.c_void_p)
    interpreter = Interpreter(model_path=str(model), experimental_op_resolver_type=PLAIN)
    try:
        interpreter._interpreter.ModifyGraphWithDelegate(ctypes.addressof(fields))
    except RuntimeError:
        return False
    return True


def run_fault(case: Case, model: Path, resolver: Any) -> str | None:
    inputs = {name: decoded(tensor) for name, tensor in case["inputs"].items()}
    try:
        interpreter = Interpreter(model_path=str(model), experimental_op_resolver_type=resolver, num_threads=1)
        outputs = interpreter.get_signature_runner("serving_default")(**inputs)
    except (RuntimeError, ValueError) as error:
        return None if case["fails"] else str(error)
    if case["fails"]:
        return "it gives numbers where the source raises an error"

    for name, tensor in zip(case["output_names"], case["outputs"], strict=True):
        if not agrees(outputs[name], decoded(tensor), case["tolerance"]):
            return f"{name} is\n{outputs[name]!r}\nand not\n{decoded(tensor)!r}"
    return None


def judge(case: Case, model: Path, must_be_static: bool, report: Connection) -> None:
    # LiteRT announces its delegate there for each file.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    faults = []
    for title, resolver in RESOLVERS.items():
        if fault := run_fault(case, model, resolver):
            faults.append(f"{title}: {fault[:1000]}")
    if must_be_static and not is_static(model):
        faults.append("it has a dynamic tensor")
    report.send(faults)


def judge_apart(case: Case, model: Path, must_be_static: bool) -> list[str]:
    """In a process of its own, so that a crash or a hang costs one case."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=judge, args=(case, model, must_be_static, writer))
    process.start()
    process.join(SECONDS)
    process.kill()
    if process.exitcode != 0:
        return [f"LiteRT ended with {process.exitcode}"]
    return list(reader.recv())


def check(case: Case, form: str, converter: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        graph, model = Path(folder, "graph"), Path(folder, "model.tflite")
        source = case["graphs"][form]
        graph.write_bytes(bytes.fromhex(source) if case.get("format") == "onnx" else source.encode())
        for name, text in case["files"].items():
            Path(folder, name).write_text(text)

        command = [*converter, str(graph), "-o", str(model), "--outputs", ",".join(case["output_names"])]
        if case["inputs"]:
            command += ["--inputs", ",".join(case["inputs"])]
        conversion = subprocess.run(command, check=False, capture_output=True, text=True, timeout=SECONDS)
        if conversion.returncode == 1 and case["fails"]:
            return []
        if conversion.returncode != 0:
            return [conversion.stderr.strip()]
        return judge_apart(case, model, case["static"] and form == "top level")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", default=[""], help="of the names of cases; by default all")
    parser.add_argument("--binaries", type=Path, default=Path("target/debug"), help="the folder of tflconv")
    parser.add_argument("--flags", default="", help="for tflconv, as in --flags=-O0")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the recordings")
    args = parser.parse_args()
    converter = [str(args.binaries / "tflconv"), *shlex.split(args.flags)]

    count, failures = 0, 0
    for file in sorted(args.data.glob("*.jsonl.gz")):
        for case in map(json.loads, gzip.decompress(file.read_bytes()).splitlines()):
            if case["refusal"] or not case["name"].startswith(tuple(args.prefixes)):
                continue
            for form in case["graphs"]:
                faults = check(case, form, converter)
                for fault in faults:
                    print(f"{case['name']}, {form}: {fault}", flush=True)
                count += 1
                failures += bool(faults)

    print(f"{count - failures} of {count} graphs give their source's results in LiteRT")
    sys.exit(failures > 0 or count == 0)


if __name__ == "__main__":
    main()
