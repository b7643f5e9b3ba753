"""What a judge consists of."""

import importlib.util
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from .._arrays import Array

Arrays = dict[str, Array]
Subject = TypeVar("Subject")


@dataclass
class Signature:
    """One of the converted file. A tensor is named by its key in the source's signature, or else as in the graph."""

    key: str
    inputs: list[str]
    outputs: list[str]


@dataclass
class Source:
    """A source model, and the part of it that was converted."""

    path: str
    tags: Sequence[str]
    checkpoint: str | None
    signatures: list[Signature]


class Model(Protocol):
    """A loaded model, whose variables keep their values from run to run."""

    def run(self, key: str, inputs: Arrays) -> Arrays: ...


@dataclass
class Runtime(Generic[Subject]):
    """Somebody else's way to run a model. Its package is imported only in the process that `load` is called in."""

    name: str
    package: str
    load: Callable[[Subject], Model]

    def is_installed(self) -> bool:
        return importlib.util.find_spec(self.package) is not None
