"""Write samples for check.py whose Switch and Merge nodes are hard to turn back into loops and branches.

    python scripts/awkward_graphs.py /tmp/awkward
    python scripts/check.py /tmp/awkward/*

Needs requirements-tensorflow.txt.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from samples import Arrays, Encoding, tf, trace, write_graph

Model = Callable[[tf.Tensor, tf.Tensor], Any]
raw = tf.raw_ops


def repeat(n: Any, step: Model, start: tf.Tensor) -> tf.Tensor:
    return tf.while_loop(lambda i, h: i < n, lambda i, h: (i + 1, step(i, h)), (0, start))[1]


def with_gradient(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    return y + tf.convert_to_tensor(tf.gradients(y * y, x)[0])


def same_predicate_twice(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    p = n > 1

    def inner(h: tf.Tensor) -> tf.Tensor:
        return tf.cond(p, lambda: tf.sin(h), lambda: h * 3.0)

    return inner(tf.cond(p, lambda: inner(x + 1.0), lambda: inner(repeat(n, lambda i, h: inner(h), x))))


def loop_in_branch_in_condition(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    def more(i: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
        return tf.cond(i > 0, lambda: repeat(i, lambda j, total: total + j, i), lambda: i) < n * 2

    return tf.while_loop(more, lambda i, h: (i + 1, tf.cos(h)), (0, x))[1]


def body_uses_value_of_condition(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    shared = []

    def more(i: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
        shared.append(tf.tanh(h))
        return i < n

    return tf.while_loop(more, lambda i, h: (i + 1, h + shared[0]), (0, x))[1]


def gradient_of_branch(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    def nested() -> tf.Tensor:
        return tf.cond(n > 3, lambda: tf.tanh(x) * x, lambda: tf.exp(x))

    return with_gradient(x, tf.cond(n > 1, nested, lambda: tf.sin(x * x)))


def gradient_of_branch_in_loop(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    return with_gradient(x, repeat(n, lambda i, h: tf.cond(i % 2 > 0, lambda: tf.tanh(h) * x, lambda: tf.sin(h)), x))


def gradient_of_loop_in_branch(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    return with_gradient(x, tf.cond(n > 1, lambda: repeat(n, lambda i, h: tf.sin(h) * x, x), lambda: x * x))


def gradient_of_nested_loops(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    return with_gradient(x, repeat(n, lambda i, h: repeat(i, lambda j, g: tf.sin(g) + x, tf.tanh(h)), x))


def gradient_of_map(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    return with_gradient(x, tf.map_fn(lambda value: tf.sin(value) * tf.cast(n, tf.float32), x))


def control_edges_across_frames(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    first = repeat(n, lambda i, h: h * 0.5, x)

    def inner(j: tf.Tensor, g: tf.Tensor) -> tf.Tensor:
        with tf.control_dependencies([first, repeat(j, lambda k, unused: -unused, g)]):
            return g + first

    return repeat(n, lambda i, h: repeat(2, inner, h), x)


def merge_of_three(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    small, large = raw.Switch(data=x, pred=n > 1)
    middle, largest = raw.Switch(data=large, pred=n > 3)
    value, index = raw.Merge(inputs=[tf.sin(middle), small, -largest])
    return value + tf.cast(index, tf.float32)


def merges_that_do_not_nest(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    small, large = raw.Switch(data=x, pred=n > 1)
    middle, largest = raw.Switch(data=large, pred=n > 3)
    return raw.Merge(inputs=[tf.cos(raw.Merge(inputs=[small, largest * 2.0])[0]), middle])[0]


def unused_exits(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    return tf.while_loop(lambda i, a, b, c: i < n, lambda i, a, b, c: (i + 1, b, a + x, c * a), (0, x, -x, x))[1]


def case_in_case(x: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    def choose(h: tf.Tensor, last: Callable[[], tf.Tensor]) -> tf.Tensor:
        return tf.switch_case(n, [lambda: h + 1.0, lambda: h, lambda: repeat(n, lambda i, g: g * h, h), last])

    return choose(x, lambda: choose(-x, lambda: tf.ones([3])))


IN_TF1_ONLY: list[Model] = [
    body_uses_value_of_condition,
    control_edges_across_frames,
    gradient_of_branch,
    gradient_of_branch_in_loop,
    gradient_of_loop_in_branch,
    gradient_of_map,
    gradient_of_nested_loops,
    merge_of_three,
    merges_that_do_not_nest,
]
IN_ANY_ENCODING: list[Model] = [case_in_case, loop_in_branch_in_condition, same_predicate_twice, unused_exits]


def write(folder: Path, model: Model, encoding: Encoding) -> None:
    def named(x: tf.Tensor, n: tf.Tensor) -> Arrays:
        return {"y": model(x, n)}

    graph = trace(named, [tf.TensorSpec([3], name="x"), tf.TensorSpec([], tf.int32, "n")], encoding)
    runs = [{"x": np.array([0.3, -0.8, 1.1], np.float32), "n": np.int32(n)} for n in (4, 0, 2, 1)]
    write_graph(folder / f"{model.__name__}_{encoding.value}" / "model.pb", graph, ["y"], runs)


if __name__ == "__main__":
    for model in IN_TF1_ONLY + IN_ANY_ENCODING:
        for encoding in Encoding if model in IN_ANY_ENCODING else [Encoding.TF1]:
            write(Path(sys.argv[1]), model, encoding)
