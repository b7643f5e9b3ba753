"""Random networks whose channels come first, with all that may stand between two convolutions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from .table import Case, floats, generator

NETWORKS = 60
STEPS = 12


def cases() -> Iterator[Case]:
    for _ in range(NETWORKS):
        yield Network().case()


def pick(*choices: Any) -> Any:
    return choices[generator.randint(len(choices))]


class Network:
    """Each node is computed as it is added, so that the next one can be made to fit."""

    def __init__(self) -> None:
        shape = [pick(1, 2), pick(1, 2, 4), *(pick(1, 3, 4) for _ in range(pick(1, 2, 2)))]
        self.values = {"x": floats(*shape)}
        self.constants: dict[str, Any] = {}
        self.nodes: list[onnx.NodeProto] = []

    def case(self) -> Case:
        steps = (
            self.convolve,
            self.convolve,
            self.pointwise,
            self.join,
            self.cut,
            self.reduce,
            self.shuffle,
            self.flatten,
            self.repeat,
        )
        x = self.convolve("x")
        for _ in range(STEPS):
            x = pick(*steps)(x)

        outputs = sorted({self.convolve(x), pick(*list(self.values)[1:])})
        fixed = {"x": [axis for axis in range(self.values["x"].ndim) if pick(True, False)]}
        return Case("layout", self.nodes, {"x": self.values["x"]}, self.constants, outputs, fixed=fixed, tolerance=1e-4)

    def add(self, op: str, *operands: Any, outputs: int = 1, **attributes: Any) -> str:
        """Operands that are no names become constants. Returns the name of the last result."""
        inputs = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        results = [f"t{len(self.values) + index}" for index in range(outputs)]
        node = onnx.helper.make_node(op, inputs, results, **attributes)

        known = self.values | self.constants
        graph = onnx.helper.make_graph([node], "step", [], list(map(onnx.helper.make_empty_tensor_value_info, results)))
        self.values.update(zip(results, ReferenceEvaluator(graph, opsets={"": 23}).run(None, known), strict=True))
        self.nodes.append(node)
        return results[-1]

    def constant(self, value: Any) -> str:
        name = f"c{len(self.constants)}"
        self.constants[name] = np.asarray(value)
        return name

    def shape(self, x: str) -> list[int]:
        return list(self.values[x].shape)

    def axis(self, x: str) -> int:
        return int(generator.randint(len(self.shape(x))))

    def convolve(self, x: str) -> str:
        _, channels, *positions = self.shape(x)
        taps = [pick(1, 3) for _ in positions]
        units = pick(1, 2, 4)
        kernel = floats(units, channels, *taps) / np.float32(channels * np.prod(taps))
        return self.add("Conv", x, kernel, floats(units), pads=[size // 2 for size in taps] * 2)

    def pointwise(self, x: str) -> str:
        shape = self.shape(x)
        alike = [name for name in self.values if self.shape(name) == shape]
        broadcast = floats(*[pick(1, size) for size in shape[self.axis(x) :]])
        op, *others = pick(
            ["Tanh"], ["PRelu", broadcast], ["Mul", broadcast], ["Add", pick(*alike)], ["Sub", pick(*alike)]
        )
        return self.add(op, x, *others)

    def join(self, x: str) -> str:
        axis = self.axis(x)
        if self.values[x].size > 200:
            return x
        if pick(True, False):
            return self.add("Concat", x, self.pointwise(x), axis=axis)
        return self.add("Pad", x, [pick(0, 1), pick(0, 2)], np.float32(pick(0, 1)), [axis])

    def cut(self, x: str) -> str:
        axis = self.axis(x)
        size = self.shape(x)[axis]
        if size % 2 == 0:
            return self.add("Split", x, axis=axis, num_outputs=2, outputs=2)
        if pick(True, False):
            return self.add("Gather", x, [size - 1, 0], axis=axis)
        return self.add("Slice", x, [size - 1], [-9], [axis], [pick(-1, -2)])

    def reduce(self, x: str) -> str:
        axis = self.axis(x)
        if pick(True, False):
            return self.add("Softmax", self.add("CumSum", x, axis), axis=axis)
        reduced = pick(self.add("ReduceMax", x, [axis], keepdims=0), self.add("Gather", x, 0, axis=axis))
        return self.add("Sub", x, self.add("Unsqueeze", reduced, [axis]))

    def shuffle(self, x: str) -> str:
        shape = self.shape(x)
        if shape[1] % 2 == 1 or pick(True, False):
            return self.add("Transpose", x, perm=generator.permutation(len(shape)).tolist())
        groups = self.add("Reshape", x, [0, 2, shape[1] // 2, *shape[2:]])
        swapped = self.add("Transpose", groups, perm=[0, 2, 1, *range(3, len(shape) + 1)])
        return self.add("Reshape", swapped, self.add("Shape", x))

    def flatten(self, x: str) -> str:
        """A dense layer on each position, as in a vision transformer."""
        channels = self.shape(x)[1]
        tokens = self.add("Transpose", self.add("Reshape", x, [0, 0, -1]), perm=[0, 2, 1])
        mixed = self.add(
            "Transpose", self.add("MatMul", tokens, floats(channels, channels) / np.float32(channels)), perm=[0, 2, 1]
        )
        return self.add("Reshape", mixed, self.add("Shape", x))

    def repeat(self, x: str) -> str:
        """A convolution in a loop or in a branch."""
        _, channels, *positions = self.shape(x)
        kernel = self.constant(floats(channels, channels, *[1] * len(positions)) / np.float32(channels))
        own = f"r{len(self.nodes)}"
        if pick(True, False):
            body = f"b (int64 {own}i, bool {own}c, float[] {own}s) => (bool {own}d, float[] {own}n) {{ {own}d = Identity({own}c) {own}n = Conv({own}s, {kernel}) }}"
            return self.add("Loop", 9, True, x, body=onnx.parser.parse_graph(body))

        total = self.add("ReduceSum", x, keepdims=0)
        then = onnx.parser.parse_graph(f"t () => (float[] {own}a) {{ {own}a = Conv({x}, {kernel}) }}")
        otherwise = onnx.parser.parse_graph(f"e () => (float[] {own}b) {{ {own}b = Neg({x}) }}")
        return self.add("If", self.add("Greater", total, np.float32(0.123)), then_branch=then, else_branch=otherwise)
