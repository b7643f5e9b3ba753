"""Record what ONNX Runtime computes for the cases in onnx_cases/, as the data of tests/operators.

Each case is stored as two models: one with all sizes declared, and one with open sizes. Needs requirements-onnx.txt.
"""

import argparse
import collections
import importlib
import sys
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import recordings
from onnx_cases import FAMILIES, table
from onnx_cases.table import Case
from onnxruntime.capi import onnxruntime_pybind11_state as errors

# They have no common base of their own.
RUNTIME_ERRORS = (
    errors.Fail,
    errors.InvalidArgument,
    errors.InvalidGraph,
    errors.NotImplemented,
    errors.RuntimeException,
)


def model_of(case: Case, is_open: bool) -> onnx.ModelProto:
    graph = onnx.helper.make_graph(case.nodes, "case", [], [])
    for name, array in case.inputs.items():
        shape = [None if is_open and axis in case.open_axes(name) else size for axis, size in enumerate(array.shape)]
        graph.input.append(
            onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), shape)
        )
    graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in case.constants.items())
    graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, case.outputs))

    domains = {node.domain for node in case.nodes} - {""}
    opsets = [
        onnx.helper.make_opsetid("", case.opset),
        *(onnx.helper.make_opsetid(name, 1) for name in sorted(domains)),
    ]
    return onnx.helper.make_model(graph, opset_imports=opsets, functions=case.functions, ir_version=10)


def ops_in(nodes: Any) -> set[str]:
    found = {f"{node.domain}.{node.op_type}".lstrip(".") for node in nodes}
    return found.union(*(ops_in(attribute.g.node) for node in nodes for attribute in node.attribute))


def compute(case: Case, model: onnx.ModelProto) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    return list(onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, case.inputs))


def record(name: str, case: Case) -> dict[str, Any]:
    models = {"top level": model_of(case, False), "open sizes": model_of(case, True)}

    outputs = case.expected
    try:
        outputs = outputs or compute(case, models["open sizes"])
    except RUNTIME_ERRORS:
        if not case.fails:
            raise
    if case.fails and outputs:
        raise ValueError("ONNX Runtime raises no error")

    return {
        "name": name,
        "ops": sorted(ops_in(case.nodes), key=lambda op: op != case.name),
        "format": "onnx",
        "graphs": {form: model.SerializeToString().hex() for form, model in models.items()},
        "files": {},
        "inputs": {name: recordings.encoded(array) for name, array in case.inputs.items()},
        "output_names": case.outputs,
        "outputs": [recordings.encoded(output) for output in outputs],
        "tolerance": case.tolerance,
        "fails": case.fails,
        "refusal": case.refusal,
        "static": False,
    }


def record_family(family: str, folder: Path, seed: int) -> bool:
    """Writes the family's file, unless ONNX Runtime objects to one of its cases."""
    table.generator.seed(seed)
    cases = list(importlib.import_module(f"onnx_cases.{family}").cases())
    numbers: collections.Counter[str] = collections.Counter()

    recorded = []
    for case in cases:
        numbers[case.name] += 1
        name = f"onnx.{case.name}.{numbers[case.name]}"
        try:
            recorded.append(record(name, case))
        except (*RUNTIME_ERRORS, ValueError) as error:
            print(f"{name}: {' '.join(str(error).split())[-400:]}")

    print(f"{family}: {len(recorded)} of {len(cases)} cases", flush=True)
    if len(recorded) < len(cases):
        return False
    recordings.write(folder, f"onnx_{family}", recorded)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES, help=f"of {', '.join(FAMILIES)}; by default all")
    parser.add_argument("--data", type=Path, default=recordings.DATA, help="the folder to write to")
    parser.add_argument("--seed", type=int, default=0, help="another one gives other inputs and random networks")
    args = parser.parse_args()

    recorded = [record_family(family, args.data, args.seed) for family in args.families]
    sys.exit(not all(recorded))


if __name__ == "__main__":
    main()
