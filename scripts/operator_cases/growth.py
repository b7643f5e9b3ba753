"""The forms that keep time and memory in step with the job: logged lists, and integers that LiteRT lacks kernels for.

The rows of the loops are so wide that their logs are applied several times.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from .table import NAN, Case, each, f32, floats, i32, i64, ints, node, op, program

WIDTH, STEPS = 8192, 70
FLOAT = {"element_dtype": tf.float32}
SET, PUSH = "TensorListSetItem", "TensorListPushBack"


def row(step: Any) -> Any:
    return tf.cast((tf.range(WIDTH) + step * step) % 11, tf.float32)


def looped(name: str, start: Any, write: Callable[[Any, Any], Any], end: Any = None, steps: int = STEPS) -> Case:
    """A loop that calls `write(store, step)`. A few columns of each row show the outcome."""

    def build(count: Any) -> Any:
        store = start(count)
        shapes = (tf.TensorShape([]), tf.TensorShape(None))
        store = tf.while_loop(lambda i, _: i < count, lambda i, a: (i + 1, write(a, i)), (0, store), shapes)[1]
        return end(store) if end else node("TensorListStack", store, [WIDTH], **FLOAT)[:, 5:7]

    return program(name, build, i32(steps))


def reserved(count: Any) -> Any:
    return node("TensorListReserve", [WIDTH], count, **FLOAT)


def empty(_: Any) -> Any:
    return node("EmptyTensorList", [-1], -1, **FLOAT)


def get(items: Any, at: Any) -> Any:
    return node("TensorListGetItem", items, at, [WIDTH], **FLOAT)


def push_some(items: Any, i: Any) -> Any:
    return tf.cond(i % 3 > 0, lambda: node(PUSH, items, row(i)), lambda: items)


def push_in_inner_loop(items: Any, i: Any) -> Any:
    return tf.while_loop(lambda j, _: j < i % 4, lambda j, a: (j + 1, node(PUSH, a, row(i + j))), (0, items))[1]


def stack_machine(items: Any, i: Any) -> Any:
    """Pushes, and on every third step replaces the two last elements by their difference."""

    def combine() -> Any:
        rest, first = node("TensorListPopBack", items, [WIDTH], **FLOAT)
        rest, second = node("TensorListPopBack", rest, [WIDTH], **FLOAT)
        return node(PUSH, rest, first - second)

    return tf.cond(tf.equal(i % 3, 2), combine, lambda: node(PUSH, items, row(i)))


def grow_and_read(items: Any, i: Any) -> Any:
    """Leaves gaps, which read as zeros."""
    items = node(SET, items, 2 * i + 1, row(i), resize_if_index_out_of_bounds=True)
    return node(SET, items, i, get(items, 2 * i) + get(items, i) + 1)


def read_stale(items: Any, i: Any) -> Any:
    newer = node(SET, items, i // 2, row(i))
    return node(SET, newer, i, get(items, i // 2) - get(newer, i // 3))


def joined(items: Any) -> Any:
    values, lengths = node("TensorListConcat", items, **FLOAT)
    return values[::4001], lengths


def on_tensor(name: str, shape: Callable[[Any], Any], write: Callable[[Any, Any], Any]) -> Case:
    return looped(name, lambda count: tf.ones(shape(count)), write, lambda x: x[..., 5:7])


def second_axis(x: Any, i: Any) -> Any:
    """The last start is out of range, and clamped."""
    earlier = node("XlaDynamicSlice", x, [0, i // 2, 0], [2, 1, WIDTH])
    return node("XlaDynamicUpdateSlice", x, earlier + row(i), [0, i + 1, 0])


def windows(x: Any, i: Any, reads: bool) -> Any:
    """Neighbouring windows overlap."""
    update = tf.stack([row(i), row(-i), row(2 * i)])[None]
    if reads:
        update += tf.slice(x, [0, i // 2, 0], [1, 3, WIDTH]) - tf.gather(x, [i, 0, i // 3], axis=1) / 2
    return node("XlaDynamicUpdateSlice", x, update, [0, i, 0])


def scatter_pairs(items: Any, i: Any) -> Any:
    rows = node("TensorListGather", items, [i // 2, i], [WIDTH], **FLOAT) + row(i)
    return node("TensorListScatterIntoExistingList", items, rows, [i, i // 3])


def gradient_of_indexing(x: Any) -> Any:
    rows = x[:, None] * row(1) / 11

    def body(i: Any, state: Any) -> Any:
        return i + 1, tf.tanh(0.5 * state + rows[i // 2])

    return tf.gradients(tf.while_loop(lambda i, _: i < tf.size(x), body, (0, row(0)))[1][:9], x)


def gradient(x: Any) -> Any:
    rows = x[:, None] * row(1) / 11
    return tf.gradients(tf.scan(lambda state, step: tf.tanh(0.5 * state + step), rows)[:, :9], x)


def wide_product(x: Any, y: Any) -> Any:
    """The inner axis is too long for one product of floats."""
    return tf.matmul(tf.tile(x, [1, 1, 400]), tf.tile(y, [1, 400]), transpose_b=True)


ROWS, IDS = i64([[3, -(2**62)], [2**40, 5], [-7, 2], [2**40 + 1, 1], [9, 9]]), i32([2, 0, 2, 0, -1])
SEGMENTS = "UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin"

CASES = [
    *[looped(PUSH, empty, write, steps=steps) for write in (push_some, push_in_inner_loop) for steps in (1, 200)],
    looped(PUSH, lambda _: reserved(0), stack_machine),
    looped(SET, lambda count: reserved(count // 9), lambda a, i: node(SET, a, i * 5 % 22, row(i)), steps=200),
    looped(SET, reserved, lambda a, i: node(SET, a, i * 3, row(i))).but(fails=True),
    looped(SET, reserved, lambda a, i: node(SET, a, i, row(i) + get(a, i * 13 % STEPS))),
    looped(SET, reserved, lambda a, i: node(SET, a, i, get(a, i + 1))).but(fails=True),
    looped(SET, lambda _: reserved(0), grow_and_read),
    looped(SET, reserved, read_stale),
    looped(PUSH, empty, lambda a, i: node(PUSH, a, row(i)[: i * 97]), joined),
    looped(
        SET,
        lambda n: node("TensorListReserve", [-1, 2], n, **FLOAT),
        lambda a, i: node(SET, a, i * 3 % STEPS, tf.reshape(row(i), [-1, 2])[i:]),
        joined,
    ),
    on_tensor("ConcatV2", lambda _: [1, WIDTH], lambda x, i: tf.concat([x, tf.tile([row(i)], [i % 3, 1])], 0)),
    on_tensor(
        "TensorScatterUpdate",
        lambda n: [n, WIDTH],
        lambda x, i: tf.tensor_scatter_nd_update(x, [[i]], [x[i // 2] + row(i)]),
    ),
    on_tensor(
        "TensorScatterAdd",
        lambda n: [n, WIDTH],
        lambda x, i: tf.tensor_scatter_nd_add(x, [[i // 2], [i // 3]], [row(i), row(-i)]),
    ),
    on_tensor(
        "TensorScatterMax",
        lambda n: [3, n // 2, WIDTH],
        lambda x, i: tf.tensor_scatter_nd_max(x, [[i % 3, i // 2]], [row(i)]),
    ),
    on_tensor("XlaDynamicUpdateSlice", lambda _: [2, STEPS, WIDTH], second_axis).but(xla=True),
    *[
        on_tensor("XlaDynamicUpdateSlice", lambda _: [1, STEPS, WIDTH], partial(windows, reads=reads)).but(xla=True)
        for reads in (False, True)
    ],
    looped("TensorListScatterIntoExistingList", reserved, scatter_pairs),
    program("TensorListPopBack", gradient, floats(STEPS)),
    program("StridedSliceGrad", gradient_of_indexing, floats(STEPS)),
    *each(SEGMENTS, ROWS, IDS, i32(4)),
    *each(SEGMENTS, ROWS[:0], IDS[:0], i32(2)),
    op("UnsortedSegmentSum", ROWS, IDS, i32(2)).but(fails=True),
    op("ListDiff", f32([1, NAN, -0.0, 3, 1, 7]), f32([0, 7, 7, 2])),
    *[op("ListDiff", ints(count), ints(others)) for count, others in ((0, 3), (3, 0), (0, 0))],
    *[
        program(
            "BatchMatMulV2",
            wide_product,
            ints(2, 9, 3, low=-limit, high=limit, dtype=dtype),
            ints(14, 3, low=-limit, high=limit, dtype=dtype),
        )
        for dtype, limit in ((np.int32, 9), (np.int32, 2**31 - 1), (np.int64, 2**63 - 1))
    ],
    *[op("MatMul", ints(2, inner), ints(inner, columns)) for inner, columns in ((0, 3), (3, 0))],
]
