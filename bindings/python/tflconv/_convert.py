"""A conversion with the options of the command line."""

import contextlib
import logging
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _keras, _native, _tensorflow
from ._arrays import Packed, pack

Path = str | PathLike[str]
Shapes = Mapping[str, Iterable[int | None]]
Sample = Mapping[str, ArrayLike] | Sequence[ArrayLike]
Mode = Literal["float16", "dynamic", "int4", "int8", "int16"]
EndType = Literal["float32", "int8", "uint8"]

_LOG = logging.getLogger("tflconv")


def convert(
    model: Path,
    *,
    inputs: Iterable[str] = (),
    outputs: Iterable[str] = (),
    input_shapes: Shapes | None = None,
    channels_last: Iterable[str] = (),
    signatures: Iterable[str] = (),
    tags: Iterable[str] = (),
    checkpoint: Path | None = None,
    inline: bool = True,
    prune: bool = True,
    optimize: bool = True,
    checks: bool = True,
    narrow_float64: bool = False,
    stream: Mapping[str, int] | None = None,
    chunk: int | None = None,
    external_state: bool = False,
    quantize: Mode | None = None,
    calibration: Iterable[Sample] = (),
    max_error: float = 0.1,
    keep_float: Iterable[str] = (),
    integer_only: bool = False,
    oldest_runtime: str | None = None,
    input_type: EndType = "float32",
    output_type: EndType = "float32",
    target: Literal["litert", "micro"] = "litert",
    metadata: Mapping[str, bytes] | None = None,
) -> bytes:
    """Convert the GraphDef, meta graph, SavedModel, ONNX model or .tflite file at `model`, and return the result.

    With Keras and TensorFlow installed, it may be a .keras or .h5 file too.

    The keywords are the flags of `tflconv`. In a shape, None or -1 leaves a size open. A calibration sample
    has the inputs of one run: by name, or in a list for the first signature. Notes on the conversion are
    warnings of the logger "tflconv".

    Raises:
        ConverterError: The model cannot be converted. The message names the nodes at fault.
    """
    settings = {
        "inputs": _names(inputs),
        "outputs": _names(outputs),
        "input_shapes": [(name, [_size(size) for size in shape]) for name, shape in (input_shapes or {}).items()],
        "channels_last": _names(channels_last),
        "signatures": _names(signatures),
        "tags": _names(tags),
        "checkpoint": checkpoint,
        "inline": inline,
        "prune": prune,
        "optimize": optimize,
        "checks": checks,
        "narrow_float64": narrow_float64,
        "stream": list((stream or {}).items()),
        "chunk": chunk,
        "external_state": external_state,
        "quantize": quantize or "none",
        "max_error": max_error,
        "keep_float": _names(keep_float),
        "integer_only": integer_only,
        "oldest_runtime": oldest_runtime,
        "input_type": input_type,
        "output_type": output_type,
        "target": target,
        "metadata": list((metadata or {}).items()),
    }

    with _readable(model) as path:
        # Keras exports its one function under two keys, of which the usual one is enough.
        if path is not model:
            settings["signatures"] = settings["signatures"] or [_tensorflow.DEFAULT_KEY]
        file, notes = _native.convert(path, settings, map(_packed, calibration))
    for note in notes:
        _LOG.warning("%s", note)
    return file


@contextlib.contextmanager
def _readable(model: Path) -> Iterator[Path]:
    """The model itself, or the export of a Keras file."""
    if not _keras.is_file(model):
        yield model
        return

    with tempfile.TemporaryDirectory(prefix="tflconv") as folder:
        _keras.save(_keras.load(model), folder)
        yield folder


def _names(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _size(size: int | None) -> int | None:
    if size is not None and not -1 <= size < 2**31:
        raise ValueError(f"{size} is not a size")
    return None if size == -1 else size


def _packed(sample: Sample) -> tuple[list[str] | None, list[Packed]]:
    if isinstance(sample, Mapping):
        return list(sample), [pack(array) for array in sample.values()]
    if not isinstance(sample, list | tuple):
        # Iterating over a bare array would take its rows for the inputs.
        return None, [pack(np.asarray(sample))]
    return None, [pack(array) for array in sample]
