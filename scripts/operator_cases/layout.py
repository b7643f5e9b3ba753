"""Shapes, layout, slices, reductions and scans."""

from typing import Any

import numpy as np
import tensorflow as tf

from .table import (
    INF,
    bools,
    complexes,
    const,
    each,
    f32,
    fixed,
    floats,
    i32,
    i64,
    ints,
    node,
    op,
    positives,
    program,
    strings,
)

MARGINS = [[1, 0], [2, 1]]
WORDS = strings([["a", "bc", ""], ["def", "g", "h"]])
TIES = f32([[1, 3, 3, 0, 2], [4, -1, 4, -1, 0]])


def unchecked(name: str, **attrs: Any) -> Any:
    """The op on operands whose shapes TensorFlow learns only as it runs, so that it builds a wrong one."""

    def build(*operands: Any) -> Any:
        return node(name, *(tf.compat.v1.placeholder_with_default(x, None) for x in operands), **attrs)

    return build


CASES = [
    # Measuring and making
    *each("Shape Size Rank ZerosLike OnesLike", floats(2, 3)),
    *each("Shape Size", ints(2, 0, 3), out_type=tf.int64),
    *each("ZerosLike OnesLike", bools(3)),
    op("ShapeN", (floats(2, 3), floats(4), floats())),
    op("BroadcastArgs", i32([2, 1, 3]), i32([4, 1])),
    *[op("Fill", fixed(i32([2, 3])), value) for value in (floats(), i64(2**40), np.array(True), strings("ab"))],
    op("Fill", const(i64([3])), floats()),
    op("Empty", fixed(i32([2, 3])), dtype=tf.int32, init=True),
    op("Range", i32(2), i32(11), i32(3)),
    op("Range", i64(2**40), i64(2**40 - 7), i64(-2)),
    op("Range", f32(0), f32(1), f32(0.1)),
    op("Range", f32(1), f32(-1), f32(-0.75)),
    *[op("LinSpace", f32(-1), f32(2), i32(count)) for count in (1, 5)],
    # Rearranging
    op("Reshape", floats(2, 3, 2), [3, -1]),
    op("Reshape", WORDS, fixed(i64([3, 2]))),
    op("EnsureShape", floats(2, 3), shape=[None, 3]),
    program("EnsureShape", unchecked("EnsureShape", shape=[3, 2]), fixed(floats(2, 3))).but(fails=True),
    op("BroadcastTo", floats(3, 1), [2, 3, 2]),
    op("BroadcastTo", bools(3), fixed(i64([2, 3]))),
    op("Tile", floats(2, 2), [2, 3]),
    op("Tile", WORDS, fixed(i64([1, 2]))),
    op("Transpose", floats(2, 3, 4), [2, 0, 1]),
    op("Transpose", ints(2, 3), fixed(i64([1, 0]))),
    op("Transpose", floats(2, 1, 2, 2, 1, 2, 2), [6, 2, 0, 5, 1, 3, 4]),
    *[op("ConjugateTranspose", x, [1, 0]) for x in (complexes(2, 3), floats(2, 3))],
    *[op("ReverseV2", floats(2, 3, 2), axes) for axes in ([1], [0, -1])],
    op("ReverseV2", ints(2, 3), fixed(i32([1]))),
    op("Reverse", floats(2, 3, 2), [True, False, True]),
    op("ReverseSequence", floats(3, 4, 2), i64([4, 0, 2]), seq_dim=1),
    op("ReverseSequence", ints(4, 2), i32([3, 1]), seq_dim=0, batch_dim=1),
    op("Roll", floats(3, 4), i32(-5), 1),
    op("Roll", ints(3, 4), fixed(i64([1, 2, 7])), [0, -1, 0]),
    op("Squeeze", fixed(floats(1, 3, 1, 2))),
    op("Squeeze", floats(1, 3, 1, 2), squeeze_dims=[-2]),
    *[op("ExpandDims", floats(2, 3), axis) for axis in (0, -1)],
    *[op("Pack", (floats(2, 3), floats(2, 3)), axis=axis) for axis in (0, -1)],
    op("Pack", (bools(3), bools(3)), axis=1),
    op("Concat", 1, (floats(2, 1), floats(2, 3))),
    op("ConcatV2", (floats(2, 1), floats(2, 0), floats(2, 3)), -1),
    op("ConcatV2", (complexes(1, 2), complexes(2, 2)), const(i64(0))),
    op("ParallelConcat", (fixed(floats(1, 3)), fixed(floats(1, 3))), shape=[2, 3]),
    op("Pad", floats(2, 3), MARGINS),
    op("Pad", bools(2, 3), fixed(i64(MARGINS))),
    op("Pad", ints(1, 2, 1, 2, 1, 2), [[0, 1], [0, 0], [1, 0], [0, 0], [0, 0], [1, 1]]),
    *[op("PadV2", floats(2, 3), MARGINS, value) for value in (0.0, -INF, floats())],
    *[op("MirrorPad", floats(2, 3), MARGINS, mode=mode) for mode in ("REFLECT", "SYMMETRIC")],
    # Slices
    op("Slice", floats(3, 4), [1, 1], [2, -1]),
    op("Slice", WORDS, fixed(i64([0, 1])), fixed(i64([2, 2]))),
    op("StridedSlice", floats(4, 5), [1, -1], [3, 0], [1, -2]),
    op("StridedSlice", floats(4, 5), fixed(i32([-3, 4])), fixed(i32([9, -9])), fixed(i32([2, -1]))),
    op("StridedSlice", floats(3, 4), [0, 2], [2, 0], [1, 1], begin_mask=1, end_mask=2),
    op("StridedSlice", floats(3, 4), [-1, 1], [0, 3], [1, 1], shrink_axis_mask=1),
    op("StridedSlice", ints(3, 4), fixed(i32([-2])), fixed(i32([-1])), [1], shrink_axis_mask=1),
    op(
        "StridedSlice",
        floats(2, 3, 4),
        [0, 0, 1],
        [0, 0, 2],
        [1, 1, 1],
        ellipsis_mask=1,
        new_axis_mask=2,
        shrink_axis_mask=4,
    ),
    op("StridedSlice", floats(5), const(i64([1])), const(i64([2**40])), const(i64([2]))),
    op("TensorStridedSliceUpdate", floats(3, 4), [1, 1], [3, 3], [1, 1], floats(2, 2)),
    op("TensorStridedSliceUpdate", ints(3, 4), [0, 3], [3, 0], [2, -2], ints(2, 2)),
    op("TensorStridedSliceUpdate", floats(3, 4), fixed(i32([-1])), fixed(i32([0])), [1], floats(4), shrink_axis_mask=1),
    op("StridedSliceGrad", [3, 4], [0, 1], [3, 4], [2, 1], floats(2, 3)),
    op("StridedSliceGrad", fixed(i32([3, 4])), [1], [2], [1], floats(4), shrink_axis_mask=1),
    op("XlaDynamicSlice", floats(3, 4), fixed(i32([2, -1])), [2, 2]).but(xla=True),
    op("XlaDynamicUpdateSlice", floats(3, 4), floats(2, 2), fixed(i32([2, 1]))).but(xla=True),
    op("Split", 1, floats(2, 6), num_split=3),
    op("Split", -2, bools(4, 2), num_split=2),
    op("SplitV", floats(2, 6), [1, -1, 2], 1, num_split=3),
    op("SplitV", ints(5), fixed(i64([2, 3])), 0, num_split=2),
    op("Unpack", floats(2, 3), num=2),
    op("Unpack", ints(2, 3, dtype=np.int64), num=3, axis=-1),
    # Reductions
    *each("Sum Mean Prod Max Min EuclideanNorm", floats(2, 3, 4), [0, -1]),
    *each("Sum Mean Prod Max Min EuclideanNorm", floats(2, 3), const(i64(1)), keep_dims=True),
    *each("Sum Mean Prod Max Min", ints(3, 4), 0),
    *each("Sum Mean Prod Max Min", ints(3, 2, dtype=np.int64) * 2**17, fixed(i32([1]))),
    *each("Sum Max EuclideanNorm", floats(3), const(i32([]))),
    *each("Sum Mean EuclideanNorm", complexes(2, 3), 1),
    *each("Sum Prod", floats(2, 0), 1),
    program("Sum", unchecked("Sum"), floats(), const(i32([0]))).but(fails=True),
    *each("All Any", np.array([[True, True], [True, False], [False, False]]), 1),
    *each("All Any", bools(2, 3), [0], keep_dims=True),
    op("L2Loss", floats(2, 3)),
    *each("ArgMax ArgMin", TIES, 1),
    *each("ArgMax ArgMin", i64(TIES) + 2**40, -2, output_type=tf.int32),
    op("ArgMax", bools(3, 4), 1),
    op("TopK", TIES, k=2).but(reference=lambda x: node("TopKV2", x, 2)),
    op("TopKV2", TIES, 3),
    op("TopKV2", i32(TIES), i32(2), index_type=tf.int64),
    *[op("NthElement", TIES, i32(1), reverse=reverse) for reverse in (False, True)],
    op("InTopK", TIES, i32([4, 0]), k=2),
    op("InTopKV2", f32([[1, 2, 3], [3, 3, 1], [1, INF, 0], [1, 2, 3]]), i64([1, 1, 0, 5]), i64(2)),
    # Scans
    *[
        case
        for exclusive in (False, True)
        for reverse in (False, True)
        for case in each("Cumsum Cumprod CumulativeLogsumexp", positives(2, 5), 1, exclusive=exclusive, reverse=reverse)
    ],
    *each("Cumsum Cumprod", ints(3, 2, dtype=np.int64), -2),
    op("CumulativeLogsumexp", f32([-INF, -INF, 100, -100, 101]), 0),
]
