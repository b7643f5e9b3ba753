"""Measures how the time of a converted model grows with ten times the work, in stock LiteRT and in tflrun.

    python scripts/growth.py target/release [CASE]...

The cases are loops and ops that are easily made quadratic. Each makes its own data from a size. Needs
requirements-tensorflow.txt. Exits with 1 if a result differs from TensorFlow's, or a time grows too fast.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

ROUNDS = 3  # The best counts: noise only adds time.
# A list that is read back costs n * sqrt(n).
MAX_RATIO = 35
WIDTH = 32
LOOPS, VECTORS = (2_000, 20_000), (10_000, 100_000)

Model = Callable[[Any], Any]


def waves(*shape: Any) -> Any:
    return tf.reshape(tf.sin(tf.cast(tf.range(tf.reduce_prod(shape)) % 997, tf.float32)), shape)


def ids(n: Any) -> Any:
    return tf.cast(tf.range(n) * 7919 % n // 3, tf.int64)


def recurrence(start: Model, write: Callable[[Any, Any, Any, Any], Any], end: Model = lambda a: a.stack()) -> Model:
    """A loop that hands each state to `write(store, step, state, rows)`."""

    def model(n: Any) -> Any:
        rows = waves(n, WIDTH)

        def body(i: Any, state: Any, store: Any) -> Any:
            state = tf.tanh(0.5 * state + rows[i])
            return i + 1, state, write(store, i, state, rows)

        store = start(n)
        shape = tf.TensorShape([None] * (store.shape.rank - 1) + [WIDTH]) if tf.is_tensor(store) else None
        shapes = (tf.TensorShape([]), tf.TensorShape([WIDTH]), shape)
        return end(tf.while_loop(lambda i, *_: i < n, body, (0, tf.zeros(WIDTH), store), shapes)[2])

    return model


def sized(n: Any) -> Any:
    return tf.TensorArray(tf.float32, n, clear_after_read=False, element_shape=[WIDTH])


def growing(_: Any) -> Any:
    return tf.TensorArray(tf.float32, 0, dynamic_size=True)


def ragged(n: Any) -> Any:
    return tf.TensorArray(tf.float32, n, infer_shape=False, element_shape=[None])


def push_twice(store: Any, _: Any, state: Any, __: Any) -> Any:
    return tf.while_loop(lambda j, _: j < 2, lambda j, a: (j + 1, a.write(a.size(), state)), (0, store))[1]


def gradient(n: Any) -> Any:
    rows = waves(n, WIDTH)
    return tf.gradients(tf.scan(lambda state, row: tf.tanh(0.5 * state + row), rows), rows)[0]


def triangular(n: Any) -> Any:
    return tf.linalg.triangular_solve(waves(n, n) / tf.cast(n, tf.float32) + tf.eye(n), waves(n, 1))


def product(n: Any) -> Any:
    x = tf.cast(waves(n, n) * 9, tf.int32)
    return x @ x


def beam_search(n: Any) -> Any:
    return tf.nn.ctc_beam_search_decoder(waves(n, 1, 8) * 6, [n], beam_width=4)[0][0].values


CASES: dict[str, tuple[Model, tuple[int, int]]] = {
    "append_some": (
        recurrence(growing, lambda a, i, h, _: tf.cond(i % 3 > 0, lambda: a.write(a.size(), h), lambda: a)),
        LOOPS,
    ),
    "inner_loop": (recurrence(growing, push_twice), LOOPS),
    "shuffled": (recurrence(sized, lambda a, i, h, _: a.write(i * 7 % a.size(), h)), LOOPS),
    "read_back": (recurrence(sized, lambda a, i, h, _: a.write(i, h + 0.5 * a.read(i // 2))), LOOPS),
    "read_in_branch": (
        recurrence(sized, lambda a, i, h, x: a.write(i, tf.cond(h[0] > 0, lambda: x[i // 2], lambda: h))),
        LOOPS,
    ),
    "ragged": (recurrence(ragged, lambda a, i, h, _: a.write(i, h[: i % WIDTH + 1]), lambda a: a.concat()), LOOPS),
    "append_in_branch": (
        recurrence(growing, lambda a, i, h, x: tf.cond(h[0] > 0, lambda: a.write(a.size(), x[i // 2]), lambda: a)),
        LOOPS,
    ),
    "ragged_in_branch": (
        recurrence(
            ragged,
            lambda a, i, h, x: tf.cond(h[0] > 0, lambda: a.write(i, x[i][: i % WIDTH]), lambda: a.write(i, h)),
            lambda a: a.concat(),
        ),
        LOOPS,
    ),
    "concatenate": (
        recurrence(lambda _: tf.zeros([0, WIDTH]), lambda t, _, h, __: tf.concat([t, [h]], 0), tf.identity),
        LOOPS,
    ),
    "scatter_add": (
        recurrence(
            lambda n: tf.zeros([n, WIDTH]), lambda t, i, h, _: tf.tensor_scatter_nd_add(t, [[i // 2]], [h]), tf.identity
        ),
        LOOPS,
    ),
    "gradient": (gradient, LOOPS),
    "beam_search": (beam_search, (200, 2_000)),
    "unstack_shuffled": (lambda n: sized(n).scatter(tf.range(n) * 7 % n, waves(n, WIDTH)).stack(), LOOPS),
    "segment_sum_int64": (lambda n: tf.math.unsorted_segment_sum(ids(n), ids(n), n), VECTORS),
    "segment_max_int64": (lambda n: tf.math.unsorted_segment_max(ids(n)[::-1], ids(n), n), VECTORS),
    "set_difference": (lambda n: tf.raw_ops.ListDiff(x=ids(n), y=ids(n) * 2)[0], VECTORS),
    "product_int32": (product, (237, 512)),
    "triangular_solve": (triangular, (316, 1_000)),
}


def in_litert(file: Path, size: int) -> tuple[float, Any]:
    """The CPU seconds of a run, and its result."""
    run = Interpreter(str(file)).get_signature_runner()
    start = time.process_time()
    [result] = run(n=np.array(size, np.int32)).values()
    return time.process_time() - start, result


def in_tflrun(binaries: Path, file: Path, size: int) -> tuple[float, Any]:
    inputs, outputs = file.with_name("in.npz"), file.with_name("out.npz")
    np.savez(inputs, n=np.int32(size))
    _, status, usage = os.wait4(subprocess.Popen([binaries / "tflrun", file, "-i", inputs, "-o", outputs]).pid, 0)
    if status != 0:
        sys.exit("tflrun failed")
    with np.load(outputs) as results:
        [result] = results.values()
    return usage.ru_utime + usage.ru_stime, result


def measure(name: str, binaries: Path, folder: Path) -> bool:
    """Prints a line for the case, and returns whether it passes."""
    model, sizes = CASES[name]
    function = tf.function(model, autograph=False).get_concrete_function(tf.TensorSpec([], tf.int32, "n"))
    source, file = folder / "model.pb", folder / "model.tflite"
    source.write_bytes(function.graph.as_graph_def().SerializeToString())
    subprocess.run([binaries / "tflconv", source, "-q", "--outputs", "Identity", "-o", file], check=True)

    runners: dict[str, Callable[[int], tuple[float, Any]]] = {
        "LiteRT": lambda size: in_litert(file, size),
        "tflrun": lambda size: in_tflrun(binaries, file, size),
    }
    expected = function(tf.constant(sizes[0])).numpy()
    line, passes = f"{name:18}", True
    for runtime, run in runners.items():
        small, large = ([run(size) for _ in range(ROUNDS)] for size in sizes)
        before, after = (min(seconds for seconds, _ in runs) for runs in (small, large))
        found = small[0][1]
        is_right = found.shape == expected.shape and np.allclose(found, expected, 1e-4, 1e-4)
        line += f"  {runtime} {after * 1e3:7.1f} ms ({after / before:4.1f}x){'' if is_right else ' WRONG'}"
        passes &= is_right and after / before <= MAX_RATIO
    print(line, flush=True)
    return passes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binaries", type=Path, help="the folder with tflconv and tflrun")
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        passed = [measure(name, arguments.binaries, Path(folder)) for name in arguments.cases]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
