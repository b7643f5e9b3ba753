"""Record what JAX computes for the cases in jax_cases/, as the data of tests/operators.

Each case is stored as a GraphDef whose one XlaCallModule holds the exported program: once with fixed sizes, and once
with polymorphic ones if the case names any. Needs requirements-jax.txt, and for the family `older` jax 0.4.30.
"""

import argparse
import collections
import contextlib
import importlib
import re
import sys
from pathlib import Path
from typing import Any

import jax
import numpy as np
import recordings
from jax import export
from jax_cases import FAMILIES, table
from jax_cases.table import Case

IS_OLDER = jax.__version__ == "0.4.30"

# Source locations keep the names of files, without their folders.
jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
jax.config.update("jax_traceback_in_locations_limit", 1)


def tensorflow_type(dtype: Any) -> str:
    name = np.dtype(dtype).name
    return "DT_" + {"float16": "half", "float32": "float", "float64": "double"}.get(name, name).upper()


def exported(case: Case, shapes: list[str] | None) -> Any:
    scope = export.SymbolicScope(case.constraints)
    specs = [
        jax.ShapeDtypeStruct(export.symbolic_shape(shape, scope=scope, like=x.shape), x.dtype)
        for x, shape in zip(case.inputs, shapes or ["..."] * len(case.inputs), strict=True)
    ]
    flat = jax.jit(lambda *inputs: jax.tree.leaves(case.function(*inputs)))
    platforms: dict[str, Any] = {"lowering_platforms" if IS_OLDER else "platforms": case.platforms}
    return export.export(flat, **platforms)(*specs)


def graph_of(program: Any) -> str:
    lines = []
    for index, spec in enumerate(program.in_avals):
        dims = " ".join(f"dim {{ size: {size if isinstance(size, int) else -1} }}" for size in spec.shape)
        lines.append(
            f'node {{ name: "x{index}" op: "Placeholder" attr {{ key: "shape" value {{ shape {{ {dims} }} }} }}'
            f' attr {{ key: "dtype" value {{ type: {tensorflow_type(spec.dtype)} }} }} }}'
        )

    # Each byte takes four characters, so that the damage tests can change one in place.
    module = "".join(f"\\{byte:03o}" for byte in program.mlir_module_serialized)
    inputs = " ".join(f'input: "x{index}"' for index in program.module_kept_var_idx)
    platforms = " ".join(f's: "{name.upper()}"' for name in program.platforms)
    version = program.calling_convention_version
    lines.append(
        f'node {{ name: "call" op: "XlaCallModule" {inputs} attr {{ key: "version" value {{ i: {version} }} }}'
        f' attr {{ key: "platforms" value {{ list {{ {platforms} }} }} }}'
        f' attr {{ key: "module" value {{ s: "{module}" }} }} }}'
    )

    for index in range(len(program.out_avals)):
        lines.append(f'node {{ name: "y{index}" op: "Identity" input: "call:{index}" }}')
    return "\n".join([*lines, "versions { producer: 2000 }"])


def ops_in(program: Any) -> set[str]:
    text = program.mlir_module()
    plain = re.findall(r"(?<=\0)(\w+)_v\d\0", program.mlir_module_serialized.decode("latin-1"))
    return {*plain, *re.findall(r"custom_call (@[\w.]+)", text), *re.findall(r'composite "([\w.]+)"', text)}


def record(name: str, case: Case) -> dict[str, Any]:
    programs = {} if case.fails else {"top level": exported(case, None)}
    if case.shapes:
        programs["open sizes"] = exported(case, case.shapes)

    outputs = []
    if case.fails:
        with contextlib.suppress(ValueError):
            outputs = programs["open sizes"].call(*case.inputs)
        if outputs:
            raise ValueError("JAX raises no error")
    elif not case.refusal:
        outputs = jax.tree.leaves(jax.jit(case.function)(*case.inputs))

    ops = set().union(*map(ops_in, programs.values())) | {"XlaCallModule"}
    return {
        "name": name,
        "ops": [case.name, *sorted(ops - {case.name})],
        "graphs": {form: graph_of(program) for form, program in programs.items()},
        "files": {},
        "inputs": {f"x{index}": recordings.encoded(array) for index, array in enumerate(case.inputs)},
        "output_names": [f"y{index}" for index in range(len(next(iter(programs.values())).out_avals))],
        "outputs": [recordings.encoded(output) for output in outputs],
        "tolerance": case.tolerance,
        "fails": case.fails,
        "refusal": case.refusal,
        "static": False,
    }


def record_family(family: str, folder: Path, seed: int) -> bool:
    """Writes the family's file, unless JAX objects to one of its cases."""
    table.generator.seed(seed)
    cases = list(importlib.import_module(f"jax_cases.{family}").cases())
    numbers: collections.Counter[str] = collections.Counter()

    recorded = []
    for case in cases:
        numbers[case.name] += 1
        name = f"jax.{family}.{case.name}.{numbers[case.name]}"
        jax.config.update("jax_enable_x64", any(x.dtype.name.endswith("int64") for x in case.inputs))
        try:
            recorded.append(record(name, case))
        except Exception as error:  # noqa: BLE001 (JAX's errors have no common base)
            print(f"{name}: {' '.join(str(error).split())[:400]}")

    print(f"{family}: {len(recorded)} of {len(cases)} cases", flush=True)
    if len(recorded) < len(cases) and folder == recordings.DATA:
        return False
    recordings.write(folder, f"jax_{family}", recorded)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = ["older"] if IS_OLDER else FAMILIES
    parser.add_argument("families", nargs="*", default=default, help=f"by default {', '.join(default)}")
    parser.add_argument("--data", type=Path, default=recordings.DATA, help="the folder to write to")
    parser.add_argument("--seed", type=int, default=0, help="another one gives other inputs")
    args = parser.parse_args()

    recorded = [record_family(family, args.data, args.seed) for family in args.families]
    sys.exit(not all(recorded))


if __name__ == "__main__":
    main()
