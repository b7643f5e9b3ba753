"""Record what TensorFlow computes for the cases in operator_cases/, as the data of tests/operators.

Each family becomes one gzipped file with a line of JSON for each case: its inputs, its outputs, and two
GraphDefs as text. The first has the op at the top level, with all sizes declared. The second has it in a function,
with open sizes and without the attributes that have their default value. Needs requirements-tensorflow.txt.
"""

import argparse
import collections
import contextlib
import importlib
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import recordings
import tensorflow as tf
from google.protobuf import text_format
from operator_cases import FAMILIES, table
from operator_cases.table import Case, Const, Fixed
from tensorflow.python.framework import meta_graph, op_def_registry

v1 = tf.compat.v1


def fed_operands(case: Case) -> list[tuple[Any, bool]]:
    """The arrays that the model takes, and whether the sizes of each may be open."""
    found = []
    for operand in tf.nest.flatten([x for x in case.operands if not isinstance(x, list)]):
        if isinstance(operand, Fixed):
            found.append((np.asarray(operand.array), False))
        elif isinstance(operand, np.ndarray | np.generic):
            found.append((np.asarray(operand), True))
    return found


def apply(case: Case, inputs: list[Any]) -> list[Any]:
    """Builds the case on tensors for its fed operands."""
    remaining = iter(inputs)

    def tensor(operand: Any) -> Any:
        if isinstance(operand, tuple):
            return [tensor(part) for part in operand]
        if isinstance(operand, Fixed | np.ndarray | np.generic):
            return next(remaining)
        return tf.constant(operand.array) if isinstance(operand, Const) else operand

    return tf.nest.flatten(case.build(*map(tensor, case.operands)))[: case.outputs]


def graph_of(case: Case, is_open: bool, call: dict[str, bool] | None) -> Any:
    """`call` has the options of the function around the case, if there is one."""
    with tf.Graph().as_default() as graph:
        inputs = []
        for index, (array, may_be_open) in enumerate(fed_operands(case)):
            shape = [None] * array.ndim if is_open and may_be_open else array.shape
            inputs.append(v1.placeholder(tf.as_dtype(array.dtype), shape, f"x{index}"))

        if call is None:
            results = apply(case, inputs)
        else:
            results = tf.function(lambda *xs: apply(case, list(xs)), autograph=False, **call)(*inputs)
        for index, result in enumerate(results):
            tf.identity(result, f"y{index}")

    definition = graph.as_graph_def()
    # The graph around a function must be as old as a removed op in it.
    for name in case.ops:
        if removed := op_def_registry.get(name).deprecation.version:
            definition.versions.producer = removed - 1
    return definition


def output_names(definition: Any) -> list[str]:
    return [node.name for node in definition.node if node.name[0] == "y" and node.name[1:].isdigit()]


def compute(case: Case) -> list[Any]:
    if case.reference:
        case = case.but(build=case.reference)
    definition = graph_of(case, False, {"jit_compile": True} if case.xla else None)
    # The Inplace ops write into the very array that they are fed.
    feed = {f"x{index}:0": array.copy() for index, (array, _) in enumerate(fed_operands(case))}
    config = v1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), tf.Graph().as_default():
        for name, text in case.files.items():
            Path(name).write_text(text)
        tf.import_graph_def(definition, name="")
        with v1.Session(config=config) as session:
            if any(node.name == "initializer" for node in definition.node):
                session.run("initializer")
            return session.run([f"{name}:0" for name in output_names(definition)], feed)


def as_text(definition: Any) -> str:
    """Without the numbers that count the functions of the whole process, so that a case's text is its own."""
    text = text_format.MessageToString(definition, as_one_line=True)
    for index, function in enumerate(sorted(definition.library.function, key=lambda f: f.signature.name)):
        text = text.replace(f'"{function.signature.name}"', f'"function{index}"')
    return text


def without_defaults(definition: Any) -> Any:
    meta = v1.MetaGraphDef(graph_def=definition)
    meta_graph.strip_graph_default_valued_attrs(meta)
    return meta.graph_def


def record(name: str, case: Case) -> dict[str, Any]:
    second = graph_of(case, True, None if case.top_level else {})
    graphs = {"top level": as_text(graph_of(case, False, None)), "open sizes": as_text(without_defaults(second))}
    for op in case.ops:
        if f'op: "{op}"' not in graphs["top level"]:
            raise ValueError(f"it has no {op}")

    outputs = []
    try:
        outputs = compute(case)
    except tf.errors.InvalidArgumentError:
        if not case.fails:
            raise
    if case.fails and outputs:
        raise ValueError("TensorFlow raises no error")

    return {
        "name": f"{name}({case.about})",
        "ops": case.ops,
        "graphs": graphs,
        "files": case.files,
        "inputs": {f"x{index}": recordings.encoded(array) for index, (array, _) in enumerate(fed_operands(case))},
        "output_names": output_names(second),
        "outputs": [recordings.encoded(output) for output in outputs],
        "tolerance": case.tolerance,
        "fails": case.fails,
        "refusal": case.refusal,
        "static": case.static,
    }


def record_family(family: str) -> bool:
    """Writes the family's file, unless TensorFlow objects to one of its cases."""
    table.generator.seed(0)
    cases = importlib.import_module(f"operator_cases.{family}").CASES
    numbers: collections.Counter[str] = collections.Counter()
    lines = []
    for case in cases:
        numbers[case.ops[0]] += 1
        name = f"{case.ops[0]}.{numbers[case.ops[0]]}"
        try:
            lines.append(record(name, case))
        except (tf.errors.OpError, TypeError, ValueError) as error:
            print(f"{name}({case.about}): {' '.join(str(error).split())[-400:]}")

    print(f"{family}: {len(lines)} of {len(cases)} cases", flush=True)
    if len(lines) < len(cases):
        return False
    recordings.write(recordings.DATA, family, lines)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES, help=f"of {', '.join(FAMILIES)}; by default all")
    recorded = [record_family(family) for family in parser.parse_args().families]
    sys.exit(not all(recorded))


if __name__ == "__main__":
    main()
