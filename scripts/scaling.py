"""Measures how the time and memory of both commands grow when a model is ten times as large.

    python scripts/scaling.py target/release [FAMILY]...

Needs Linux or macOS, and nothing but Python. Exits with 1 if anything costs more than 15 times as much.
"""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

ROUNDS = 3  # The best counts: noise only adds time.
MAX_RATIO = 15
FLOAT = "type:DT_FLOAT"
Text = Iterator[str]


def node(name: str, op: str, *inputs: str, field: str = "node", **attrs: str) -> str:
    edges = "".join(f' input:"{source}"' for source in inputs)
    entries = "".join(f' attr{{key:"{key}" value{{{value}}}}}' for key, value in attrs.items())
    return f'{field}{{name:"{name}" op:"{op}"{edges}{entries}}}\n'


def constant(name: str, value: float, *controls: str, field: str = "node") -> str:
    kind = "DT_INT32 int_val" if isinstance(value, int) else "DT_FLOAT float_val"
    return node(name, "Const", *controls, field=field, value=f"tensor{{dtype:{kind}:{value}}}")


def function(name: str, inputs: Iterable[str], nodes: Iterable[str], results: Iterable[str]) -> str:
    returned = list(enumerate(results))
    arguments = "".join(f' input_arg{{name:"{argument}"}}' for argument in inputs)
    outputs = "".join(f' output_arg{{name:"r{index}"}}' for index, _ in returned)
    values = "".join(f' ret{{key:"r{index}" value:"{result}"}}' for index, result in returned)
    return f'library{{function{{signature{{name:"{name}"{arguments}{outputs}}} {"".join(nodes)}{values}}}}}\n'


def inner(name: str, op: str, *inputs: str, **attrs: str) -> str:
    return node(name, op, *inputs, field="node_def", **attrs)


def counted_loop(name: str, trips: int, values: dict[str, str], body: Iterable[str], results: Iterable[str]) -> Text:
    """A While whose outputs are the counter `i`, then `values`."""
    arguments = ["i", *values]
    test = [constant("n", trips, field="node_def"), inner("go", "Less", "i", "n:output:0")]
    step = [constant("one", 1, field="node_def"), inner("j", "AddV2", "i", "one:output:0")]
    yield function(f"{name}_cond", arguments, test, ["go:z:0"])
    yield function(f"{name}_body", arguments, [*step, *body], ["j:z:0", *results])
    cond, loop_body = (f'func{{name:"{name}_{part}"}}' for part in ("cond", "body"))
    yield node(name, "While", "zero", *values.values(), cond=cond, body=loop_body)


def chain(size: int) -> Text:
    last = "x"
    for index in range(size // 2):
        yield node(f"t{index}", "Tanh", last) + node(f"a{index}", "AddV2", f"t{index}", "x")
        last = f"a{index}"
    yield node("y", "Identity", last)


def fan(size: int) -> Text:
    for index in range(size // 2):
        yield constant(f"c{index}", index + 0.5) + node(f"m{index}", "Mul", "x", f"c{index}")
    yield node("y", "AddN", *(f"m{index}" for index in range(size // 2)))


def long_body(size: int) -> Text:
    body = (inner(f"t{index}", "Tanh", f"t{index - 1}:y:0" if index else "h") for index in range(size))
    yield from counted_loop("loop", 3, {"h": "x"}, body, [f"t{size - 1}:y:0"])
    yield node("y", "Identity", "loop:1")


def loop_values(size: int) -> Text:
    """Half of the values change, and half only pass through."""
    indices = range(size // 2)
    for index in indices:
        yield constant(f"c{index}", index + 0.5) + node(f"m{index}", "Mul", "x", f"c{index}")
    values = {f"{kind}{index}": f"m{index}" for kind in "hw" for index in indices}
    body = (inner(f"s{index}", "AddV2", f"h{index}", f"w{index}") for index in indices)
    results = [*(f"s{index}:z:0" for index in indices), *(f"w{index}" for index in indices)]
    yield from counted_loop("loop", 3, values, body, results)
    yield node("y", "AddN", *(f"loop:{index + 1}" for index in indices))


def collecting_loop(name: str, first: str, trips: int) -> Text:
    """Writes each step to a list, and gives the mean of the list as `NAME_mean`."""
    yield constant(f"{name}_length", trips) + constant(f"{name}_shape", -1)
    yield node(f"{name}_list", "TensorListReserve", f"{name}_shape", f"{name}_length", element_dtype=FLOAT)
    body = [inner("t", "Cos", "h"), inner("set", "TensorListSetItem", "list", "i", "t:y:0")]
    yield from counted_loop(name, trips, {"h": first, "list": f"{name}_list"}, body, ["t:y:0", "set:output_handle:0"])
    yield node(f"{name}_rows", "TensorListStack", f"{name}:2", f"{name}_shape", element_dtype=FLOAT)
    yield node(f"{name}_mean", "Mean", f"{name}_rows", "zero")


def loops(size: int) -> Text:
    for index in range(size):
        yield from collecting_loop(f"loop{index}", f"loop{index - 1}_mean" if index else "x", 200)
    yield node("y", "Identity", f"loop{size - 1}_mean")


def iterations(size: int) -> Text:
    yield from collecting_loop("loop", "x", size)
    yield node("y", "Identity", "loop_mean")


def frames(size: int) -> Text:
    """TensorFlow 1's loops, each with a TensorArray."""
    last = "x"
    yield constant("trips", 20)
    for index in range(size):
        at, frame = f"f{index}/", f's:"f{index}"'
        yield node(at + "array", "TensorArrayV3", "trips", dtype=FLOAT)
        for name, source in [("n", "trips"), ("handle", at + "array")]:
            yield node(at + name, "Enter", source, frame_name=frame, is_constant="b:true")

        for name, source in [("i", "zero"), ("h", last), ("flow", at + "array:1")]:
            value = at + name
            yield node(f"{value}_enter", "Enter", source, frame_name=frame)
            yield node(f"{value}_merge", "Merge", f"{value}_enter", f"{value}_next")
            yield node(f"{value}_switch", "Switch", f"{value}_merge", at + "go")
            yield node(value, "Identity", f"{value}_switch:1") + node(f"{value}_exit", "Exit", f"{value}_switch")
            yield node(f"{value}_next", "NextIteration", f"{value}_new")

        yield node(at + "less", "Less", at + "i_merge", at + "n") + node(at + "go", "LoopCond", at + "less")
        yield constant(at + "one", 1, f"^{at}i") + node(at + "i_new", "AddV2", at + "i", at + "one")
        yield node(at + "h_new", "Cos", at + "h")
        yield node(at + "flow_new", "TensorArrayWriteV3", at + "handle", at + "i", at + "h_new", at + "flow")
        yield node(at + "y", "TensorArrayReadV3", at + "array", "zero", at + "flow_exit")
        last = at + "y"
    yield node("y", "Identity", last)


def branches(size: int) -> Text:
    last = "x"
    yield constant("limit", 0.5)
    for index in range(size):
        at = f"b{index}/"
        yield node(at + "sum", "Sum", last, "zero") + node(at + "test", "Less", at + "sum", "limit")
        yield node(at + "switch", "Switch", last, at + "test")
        yield node(at + "then", "Cos", at + "switch:1") + node(at + "else", "Sin", at + "switch")
        yield node(at + "merge", "Merge", at + "else", at + "then")
        last = at + "merge"
    yield node("y", "Identity", last)


FAMILIES: dict[Callable[[int], Text], int] = {
    chain: 1_000_000,
    fan: 1_000_000,
    long_body: 1_000_000,
    loop_values: 100_000,
    loops: 3_000,
    frames: 3_000,
    branches: 30_000,
    iterations: 1_000_000,
}


def cost(*command: str | Path) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of a command that must succeed."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(family: Callable[[int], Text], size: int, binaries: Path, folder: Path) -> list[tuple[float, float]]:
    source, file, inputs = (folder / name for name in ("model.pbtxt", "model.tflite", "x.npy"))
    header = b"{'descr':'<f4','fortran_order':False,'shape':(4,)}\n"
    inputs.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(16))

    # A child's peak memory is at least its parent's, so the text is made in a process of its own.
    with source.open("w") as out:
        subprocess.run([sys.executable, __file__, binaries, family.__name__, f"--print={size}"], stdout=out, check=True)
    return [
        min(cost(binaries / "tflconv", source, "-q", "--outputs", "y", "-o", file) for _ in range(ROUNDS)),
        min(cost(binaries / "tflrun", file, "-i", inputs) for _ in range(ROUNDS)),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binaries", type=Path, help="the folder with tflconv and tflrun")
    parser.add_argument("families", nargs="*", help=", ".join(family.__name__ for family in FAMILIES))
    parser.add_argument("--print", type=int, metavar="SIZE", help="only print the graph of this size")
    arguments = parser.parse_args()
    chosen = [family for family in FAMILIES if family.__name__ in arguments.families or not arguments.families]

    if arguments.print:
        print(node("x", "Placeholder", dtype=FLOAT, shape="shape{dim{size:4}}"), constant("zero", 0))
        sys.stdout.writelines(chosen[0](arguments.print))
        return 0

    worst = 0.0
    for family in chosen:
        size = FAMILIES[family]
        with tempfile.TemporaryDirectory() as folder:
            small, large = (measure(family, n, arguments.binaries, Path(folder)) for n in (size // 10, size))

        for command, before, (seconds, megabytes) in zip(("tflconv", "tflrun"), small, large, strict=True):
            time, memory = seconds / before[0], megabytes / before[1]
            worst = max(worst, time, memory)
            costs = f"{seconds:6.2f} s ({time:4.1f}x) {megabytes:5.0f} MB ({memory:4.1f}x)"
            print(f"{family.__name__:12} {size:9,} {command:8} {costs}", flush=True)
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
