"""The files of tests/operators: for each family, a gzipped line of JSON for each case."""

import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np

DATA = Path(__file__).resolve().parent.parent / "tests" / "operators"


def encoded(value: Any) -> dict[str, Any]:
    array = np.asarray(value)
    if array.dtype.kind in "SO":
        return {"type": "string", "shape": array.shape, "strings": [text.decode() for text in array.flat]}
    return {"type": array.dtype.name, "shape": array.shape, "hex": array.tobytes().hex()}


def decoded(tensor: dict[str, Any]) -> Any:
    if tensor["type"] == "string":
        return np.array([text.encode() for text in tensor["strings"]], np.bytes_).reshape(tensor["shape"])
    return np.frombuffer(bytes.fromhex(tensor["hex"]), tensor["type"]).reshape(tensor["shape"]).copy()


def write(folder: Path, family: str, cases: list[dict[str, Any]]) -> None:
    lines = "".join(json.dumps(case) + "\n" for case in cases)
    (folder / f"{family}.jsonl.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))
