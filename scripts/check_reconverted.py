"""Convert .tflite files again, and compare the new file with the old one in stock LiteRT.

Both must give the same results under the same names, and have the same metadata and attached files.
Needs requirements.txt.
"""

import argparse
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.schema_py_generated import ModelT
from check import Mismatch, call
from check_files import FLOAT_ERROR, run_in_litert


def interface(interpreter: Interpreter) -> list[Any]:
    """What a program that uses no signature sees, in order."""
    details = interpreter.get_input_details() + interpreter.get_output_details()
    return [(entry["name"], entry["dtype"], entry["quantization"]) for entry in details]


def attachments(file: Path) -> dict[str, bytes]:
    model = ModelT.InitFromPackedBuf(file.read_bytes(), 0)
    found = {entry.name.decode(): bytes(model.buffers[entry.buffer].data) for entry in model.metadata or []}
    # It follows from the operators of each file.
    found.pop("min_runtime_version", None)
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            found |= {name: archive.read(name) for name in archive.namelist()}
    return found


def check(old: Path, new: Path) -> None:
    before, after = (Interpreter(model_path=str(file)) for file in (old, new))
    for was, now in zip(interface(before), interface(after), strict=True):
        # A tensor without a name gets one.
        if was[1:] != now[1:] or was[0] not in ("", now[0]):
            raise Mismatch(f"{was} has become {now}")
    if attachments(old) != attachments(new):
        raise Mismatch("the metadata differs")

    for (_, expected), (_, found) in zip(run_in_litert(before), run_in_litert(after), strict=True):
        for (name, want), got in zip(expected.items(), found.values(), strict=True):
            tolerance = FLOAT_ERROR * np.linalg.norm(want) if want.dtype.kind == "f" else 0
            if got.shape != want.shape or not np.linalg.norm(got.astype(np.float64) - want) <= tolerance:
                raise Mismatch(f"{name} differs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tflconv", type=Path, default=Path("target/debug/tflconv"))
    args = parser.parse_args()

    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for old in args.files:
            new = Path(folder, old.name)
            try:
                call(args.tflconv.resolve(), old, "-o", new)
                check(old, new)
            except (Mismatch, RuntimeError) as error:
                print(f"{old.stem}: FAILED: {error}", flush=True)
                failures += 1

    print(f"{len(args.files) - failures} of {len(args.files)} files give the same results after conversion")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
