"""The notation of the cases: `case(name, function, inputs...)`, and then `.open(...)` or `.but(...)`."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

generator = np.random.RandomState(0)


@dataclasses.dataclass
class Case:
    # The op or construct that the case is about. A refusal must name it.
    name: str
    function: Callable[..., Any]
    inputs: list[Any]
    # A polymorphic shape for each input, such as "b, _", and what JAX may assume of their variables.
    shapes: list[str] | None = None
    constraints: tuple[str, ...] = ()
    platforms: tuple[str, ...] = ("cpu",)
    tolerance: float = 2e-5
    # Whether the inputs do not fit the polymorphic shapes.
    fails: bool = False
    # Words that the converter's refusal must have.
    refusal: str | None = None

    def open(self, *shapes: str) -> "Case":
        """The last shape also serves the remaining inputs."""
        return self.but(shapes=[*shapes, *shapes[-1:] * (len(self.inputs) - len(shapes))])

    def but(self, **changes: Any) -> "Case":
        return dataclasses.replace(self, **changes)


def case(name: str, function: Callable[..., Any], *inputs: Any) -> Case:
    return Case(name, function, [np.asarray(x) for x in inputs])


def floats(*shape: int, low: float = -2, high: float = 2) -> Any:
    return np.asarray(generator.uniform(low, high, shape), np.float32)


def ints(low: int, high: int, *shape: int, dtype: Any = np.int32) -> Any:
    return np.asarray(generator.randint(low, high, shape, dtype))


def f32(values: Any) -> Any:
    return np.asarray(values, np.float32)


def i32(values: Any) -> Any:
    return np.asarray(values, np.int32)


def u32(values: Any) -> Any:
    return np.asarray(values, np.uint32)
