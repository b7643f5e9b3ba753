"""Write the random programs of tests/programs as samples for check.py, in each encoding of control flow.

    cargo build --bins --examples
    python scripts/random_programs.py /tmp/programs 0 100
    python scripts/check.py /tmp/programs/*

Each program is traced again through tf.while_loop, tf.cond and TensorArray, so that its graphs are those that
TensorFlow itself writes. Needs requirements-tensorflow.txt.
"""

import argparse
import inspect
import subprocess
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import text_format
from samples import Arrays, Encoding, tf, trace, v1, write_graph
from tensorflow.core.framework.node_def_pb2 import NodeDef

RUNS = [(3, 4, 2), (0, 1, 1), (6, 3, 3)]
"""n, the length, and the batch size if it is open."""


class Program:
    def __init__(self, text: str) -> None:
        self.graph = text_format.Parse(text, v1.GraphDef())
        self.functions = {function.signature.name: function for function in self.graph.library.function}
        inputs = [node for node in self.graph.node if node.op == "Placeholder"]
        self.specs = [tf.TensorSpec(n.attr["shape"].shape, n.attr["dtype"].type, n.name) for n in inputs]
        self.outputs = [node.name for node in self.graph.node if node.op == "Identity"]
        self.element_shape = self.specs[1].shape

    def main(self, *inputs: tf.Tensor) -> Arrays:
        nodes = [node for node in self.graph.node if node.op not in ("Placeholder", "NoOp")]
        arguments = {spec.name: value for spec, value in zip(self.specs, inputs, strict=True)}
        return dict(zip(self.outputs, self.run(nodes, arguments, self.outputs), strict=True))

    def call(self, name: str, arguments: Sequence[Any]) -> list[Any]:
        function = self.functions[name]
        named = {arg.name: value for arg, value in zip(function.signature.input_arg, arguments, strict=True)}
        return self.run(function.node_def, named, [function.ret[arg.name] for arg in function.signature.output_arg])

    def run(self, nodes: Iterable[NodeDef], arguments: Arrays, results: Sequence[str]) -> list[Any]:
        values = {name: [value] for name, value in arguments.items()}

        def find(name: str) -> Any:
            node, *port = name.split(":")
            return values[node][int(port[-1]) if port else 0]

        for node in nodes:
            result = self.apply(node, [find(name) for name in node.input])
            values[node.name] = list(result) if isinstance(result, list | tuple) else [result]
        return [find(name) for name in results]

    def apply(self, node: NodeDef, inputs: list[Any]) -> Any:
        array = partial(tf.TensorArray, tf.float32, element_shape=self.element_shape, clear_after_read=False)
        match node.op:
            case "While":
                return self.loop(node.attr["cond"].func.name, node.attr["body"].func.name, inputs)
            case "If":
                names = (node.attr[key].func.name for key in ("then_branch", "else_branch"))
                return tf.cond(inputs[0], *(partial(self.call, name, inputs[1:]) for name in names))
            case "Case":
                branches = [partial(self.call, f.name, inputs[1:]) for f in node.attr["branches"].list.func]
                if isinstance(inputs[1], tf.TensorArray) and not v1.control_flow_v2_enabled():
                    # A TF1 TensorArray cannot enter the functions of a Case.
                    tests = [tf.equal(inputs[0], index) for index in range(len(branches) - 1)]
                    return tf.case(list(zip(tests, branches, strict=False)), branches[-1], strict=True)
                return tf.switch_case(inputs[0], branches)
            case "TensorListReserve":
                return array(inputs[1])
            case "TensorListFromTensor":
                return array(tf.shape(inputs[0])[0]).unstack(inputs[0])
            case "TensorListGetItem":
                return inputs[0].read(inputs[1])
            case "TensorListSetItem":
                return inputs[0].write(inputs[1], inputs[2])
            case "TensorListStack":
                return inputs[0].stack()
            case "Const":
                return tf.constant(tf.make_ndarray(node.attr["value"].tensor))
            case "Identity":
                return inputs[0]
            case "Pack":
                return tf.stack(inputs)
            case "ConcatV2":
                return tf.concat(inputs[:-1], inputs[-1])
            case "Cast":
                return tf.cast(inputs[0], tf.as_dtype(node.attr["DstT"].type))

        op = getattr(tf.raw_ops, node.op)
        named = dict(zip(inspect.signature(op).parameters, inputs, strict=False))
        return op(**named, **{key: attr.i for key, attr in node.attr.items()})

    def loop(self, cond: str, body: str, operands: list[Any]) -> Any:
        own = sum(arg.name.startswith("value") for arg in self.functions[body].signature.input_arg)
        start, captured = operands[:own], operands[own:]

        def invariant(value: Any) -> tf.TensorShape:
            if isinstance(value, tf.TensorArray):
                return tf.TensorShape(None)
            # Each value has the shape of the program's input of its rank.
            return next(spec.shape for spec in self.specs if spec.shape.rank == value.shape.rank)

        return tf.while_loop(
            lambda *values: self.call(cond, [*values, *captured])[0],
            lambda *values: self.call(body, [*values, *captured])[:own],
            start,
            [invariant(value) for value in start],
        )

    def runs(self, seed: int) -> list[Arrays]:
        random = np.random.default_rng(seed)
        runs = []
        for n, length, batch in RUNS:
            rows = random.standard_normal([length + 1, self.element_shape[0] or batch, self.element_shape[1]])
            runs.append({"n": np.int32(n), "h": rows[0].astype(np.float32), "xs": rows[1:].astype(np.float32)})
        return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("--generator", default="target/debug/examples/random_program")
    args = parser.parse_args()

    for seed in range(args.first, args.first + args.count):
        program = Program(subprocess.check_output([args.generator, str(seed)], text=True))
        for encoding in Encoding:
            graph = trace(program.main, program.specs, encoding)
            file = args.folder / f"{seed}_{encoding.value}" / "model.pb"
            write_graph(file, graph, program.outputs, program.runs(seed))


if __name__ == "__main__":
    main()
