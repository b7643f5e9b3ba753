"""The notation of cases.

An array among the operands is fed, and its sizes are open in the second model. A list, a number or a `Const` is an
initializer, and `None` is an input that is left out.
"""

import dataclasses
from typing import Any

import numpy as np
import onnx

generator = np.random.RandomState(0)


@dataclasses.dataclass
class Const:
    array: Any


@dataclasses.dataclass
class Case:
    name: str
    nodes: list[onnx.NodeProto]
    inputs: dict[str, Any]
    constants: dict[str, Any]
    outputs: list[str]
    opset: int = 23
    functions: list[onnx.FunctionProto] = dataclasses.field(default_factory=list)
    # By input, the axes whose sizes stay declared.
    fixed: dict[str, list[int]] = dataclasses.field(default_factory=dict)
    tolerance: float = 2e-5
    # For what ONNX Runtime has no kernel: the results, worked out in NumPy.
    expected: list[Any] = dataclasses.field(default_factory=list)
    # ONNX Runtime raises an error, and so must the conversion or the run.
    fails: bool = False
    # Words that the converter's refusal must contain.
    refusal: str | None = None

    def but(self, **changes: Any) -> "Case":
        return dataclasses.replace(self, **changes)

    def keeping(self, **axes: list[int]) -> "Case":
        return self.but(fixed=axes)

    def open_axes(self, name: str) -> set[int]:
        """A short vector of integers is a shape, whose length is a rank."""
        array = self.inputs[name]
        if array.ndim == 1 and array.dtype == np.int64:
            return set()
        return set(range(array.ndim)) - {axis % array.ndim for axis in self.fixed.get(name, [])}


def floats(*shape: int, low: float = -2, high: float = 2) -> Any:
    return generator.uniform(low, high, shape).astype(np.float32)


def weights(*shape: int) -> Const:
    return Const(floats(*shape, low=-0.7, high=0.7))


def integers(*shape: int, low: int = -9, high: int = 9, dtype: Any = np.int64) -> Any:
    return np.asarray(generator.randint(low, high, shape)).astype(dtype)


def flags(*shape: int) -> Any:
    return floats(*shape) > 0


def with_operands(name: str, nodes: Any, operands: dict[str, Any], outputs: list[str]) -> Case:
    case = Case(name, list(nodes), {}, {}, outputs)
    for key, operand in operands.items():
        if isinstance(operand, np.ndarray | np.generic):
            case.inputs[key] = np.asarray(operand)
        elif isinstance(operand, Const):
            case.constants[key] = np.asarray(operand.array)
        else:
            array = np.asarray(operand)
            case.constants[key] = array.astype(np.float32) if array.dtype == np.float64 else array
    return case


def op(name: str, *operands: Any, outputs: int = 1, opset: int = 23, **attributes: Any) -> Case:
    """One node. Its inputs are x0, x1 and so on."""
    inputs = ["" if operand is None else f"x{index}" for index, operand in enumerate(operands)]
    results = [f"y{index}" for index in range(outputs)]
    domain, _, op_type = name.rpartition(".")
    node = onnx.helper.make_node(op_type, inputs, results, domain=domain, **attributes)

    given = {key: operand for key, operand in zip(inputs, operands, strict=True) if key}
    return with_operands(name, [node], given, results).but(opset=opset)


def program(name: str, text: str, opset: int = 23, **operands: Any) -> Case:
    """Nodes in ONNX's text form. Its outputs are the tensors whose names start with y."""
    nodes = onnx.parser.parse_graph(f"g () => () {{ {text} }}").node
    outputs = [output for node in nodes for output in node.output if output.startswith("y")]
    return with_operands(name, nodes, operands, outputs).but(opset=opset)
