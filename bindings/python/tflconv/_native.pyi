from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from types import ModuleType
from typing import TypedDict

from ._arrays import Packed

VERSION: str

class ConverterError(Exception): ...

class _TensorInfo(TypedDict):
    key: str
    name: str
    subgraph: int
    index: int
    dtype: str
    shape: list[int]
    shape_signature: list[int]
    scales: list[float]
    zero_points: list[int]
    axis: int

class Session:
    def __init__(self, file: bytes, threads: int) -> None: ...
    def signatures(self) -> list[tuple[str, list[_TensorInfo], list[_TensorInfo]]]: ...
    def primary(self) -> int: ...
    def output_shapes(self, signature: int, input_shapes: Sequence[Sequence[int]]) -> list[list[int]]: ...
    def run(self, signature: int, inputs: Sequence[Packed]) -> list[Packed]: ...
    def reset(self) -> None: ...

def convert(
    model: str | PathLike[str],
    settings: Mapping[str, object],
    calibration: Iterable[tuple[list[str] | None, list[Packed]]],
) -> tuple[bytes, list[str]]: ...
def tflconv_main(arguments: list[str], judges: ModuleType) -> int: ...
def tflrun_main(arguments: list[str]) -> int: ...
