"""NumPy arrays in the form that the extension module takes and gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Packed = tuple[str, Sequence[int], bytes | bytearray | list[bytes]]

# NumPy knows bfloat16 once ml_dtypes has been imported.
_NUMPY_NAMES = {
    "bool": "bool",
    "string": "bytes",
    "bf16": "bfloat16",
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"c{bits}": f"complex{bits}" for bits in (64, 128)},
}
_OUR_NAMES = {theirs: ours for ours, theirs in _NUMPY_NAMES.items()}


def numpy_type(name: str) -> np.dtype[Any]:
    try:
        return np.dtype(_NUMPY_NAMES[name])
    except (KeyError, TypeError):
        advice = "; import ml_dtypes first" if name == "bf16" else ""
        raise ValueError(f"NumPy has no type for {name} tensors{advice}") from None


def holds_strings(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "SUOT"


def _encoded(text: object) -> bytes:
    if isinstance(text, str):
        return text.encode()
    if isinstance(text, bytes):
        return text
    raise ValueError(f"an array of objects must hold strings, not {type(text).__name__}")


def pack(value: ArrayLike) -> Packed:
    array = np.asarray(value)
    if holds_strings(array.dtype):
        return "string", array.shape, [_encoded(text) for text in array.flat]

    name = array.dtype.name
    native = array.astype(array.dtype.newbyteorder("="), copy=False)
    return _OUR_NAMES.get(name, name), array.shape, native.tobytes()


def unpack(packed: Packed) -> Array:
    name, shape, contents = packed
    if isinstance(contents, list):
        return np.array(contents, object).reshape(shape)
    return np.frombuffer(contents, numpy_type(name)).reshape(shape)
