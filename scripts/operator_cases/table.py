"""The notation of the cases.

`op("Pad", floats(2, 3), [[1, 0], [0, 2]])` is one node, with its inputs in order and its attributes by name.

| An operand that is | Becomes |
|---|---|
| A NumPy array or scalar | An input of the model, whose sizes are open in the case's second form |
| `fixed(array)` | An input whose sizes are always declared |
| A Python number or list, or `const(array)` | A constant |
| A tuple | An input of the op that is a list of tensors |
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_library, op_def_registry

INF, NAN = float("inf"), float("nan")
raw = tf.raw_ops

# The recorder seeds it for each family.
generator = np.random.RandomState()


@dataclass(frozen=True)
class Fixed:
    array: Any


@dataclass(frozen=True)
class Const:
    array: Any


fixed, const = Fixed, Const


@dataclass(frozen=True)
class Case:
    ops: list[str]
    """The ops whose values the case shows. Its name is that of the first, and a number."""
    build: Callable[..., Any]
    operands: tuple[Any, ...]
    about: str
    tolerance: float = 2e-5
    """For floats, both absolute and relative."""
    outputs: int | None = None
    """How many outputs count, where TensorFlow leaves the others undefined."""
    xla: bool = False
    """Whether XLA computes the results, where TensorFlow has no kernel for the CPU."""
    reference: Callable[..., Any] | None = None
    """An equivalent graph that gives the results, where TensorFlow has no kernel at all."""
    top_level: bool = False
    """Whether the ops cannot stand in a function."""
    fails: bool = False
    """Whether TensorFlow raises an error. Then the conversion or the run must too."""
    refusal: str | None = None
    """Words of the error with which the conversion must end."""
    static: bool = False
    """Whether LiteRT must find no dynamic tensor where the sizes are declared."""
    files: dict[str, str] = field(default_factory=dict)
    """The assets beside the graph."""

    def but(self, **changes: Any) -> "Case":
        return replace(self, **changes)


def describe(operand: Any) -> str:
    if isinstance(operand, Fixed | Const):
        return f"{type(operand).__name__.lower()}({describe(operand.array)})"
    if isinstance(operand, tuple):
        return f"({', '.join(map(describe, operand))})"
    if isinstance(operand, np.ndarray | np.generic):
        return f"{operand.dtype}{list(operand.shape)}"
    return str(operand)


def node(name: str, *inputs: Any, **attrs: Any) -> Any:
    """Adds one node to the graph that is being built."""
    definition = op_def_registry.get(name)
    arguments = dict(zip([arg.name for arg in definition.input_arg], inputs, strict=True))
    inferred = {arg.type_attr for arg in definition.input_arg}
    defaults = {
        attr.name: None for attr in definition.attr if attr.HasField("default_value") and attr.name not in inferred
    }

    # TensorFlow builds a removed op only in a graph that is older than the removal, and an import makes it so.
    if removed := definition.deprecation.version:
        tf.import_graph_def(tf.compat.v1.GraphDef(versions={"producer": removed - 1}))
    return op_def_library.apply_op(name, **arguments, **(defaults | attrs))


def op(name: str, *operands: Any, **attrs: Any) -> Case:
    about = ", ".join([*map(describe, operands), *(f"{key}={value}" for key, value in attrs.items())])
    return Case([name], lambda *inputs: node(name, *inputs, **attrs), operands, about)


def each(names: str, *operands: Any, **attrs: Any) -> list[Case]:
    """The same case for several ops."""
    return [op(name, *operands, **attrs) for name in names.split()]


def program(names: str, build: Callable[..., Any], *operands: Any) -> Case:
    """A graph of several nodes, for ops that need others around them."""
    return Case(names.split(), build, operands, ", ".join(map(describe, operands)))


def all_but(cases: list[Case], **changes: Any) -> list[Case]:
    return [case.but(**changes) for case in cases]


def floats(*shape: int, low: float = -2, high: float = 2) -> Any:
    """Multiples of 1/256, whose low bytes compress well."""
    return np.asarray(np.round(generator.uniform(low, high, shape) * 256) / 256, np.float32)


def positives(*shape: int) -> Any:
    return floats(*shape, low=0.1, high=3)


def ints(*shape: int, low: int = -9, high: int = 10, dtype: Any = np.int32) -> Any:
    return np.asarray(generator.randint(low, high, shape), dtype)


def bools(*shape: int) -> Any:
    return ints(*shape, low=0, high=2, dtype=bool)


def complexes(*shape: int) -> Any:
    return np.asarray(floats(*shape) + 1j * floats(*shape), np.complex64)


def f32(values: Any) -> Any:
    return np.asarray(values, np.float32)


def f16(values: Any) -> Any:
    return np.asarray(values, np.float16)


def i32(values: Any) -> Any:
    return np.asarray(values, np.int32)


def i64(values: Any) -> Any:
    return np.asarray(values, np.int64)


def strings(values: Any) -> Any:
    return np.asarray(values, np.bytes_)
