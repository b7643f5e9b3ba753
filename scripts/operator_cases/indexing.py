"""Gathering, searching, scattering and segments."""

from typing import Any

import numpy as np
import tensorflow as tf

from .table import INF, NAN, all_but, bools, complexes, const, each, f32, fixed, floats, i32, i64, ints, op, strings

COMBINING = "TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMax TensorScatterMin"
ROWS = i32([[3], [0], [3], [1], [3]])
POINTS = [[1, 2], [0, 0], [1, 2], [2, 1]]
REPEATS = [4, -1, 4, 7, -1, 4]
SORTED_IDS, IDS = [0, 0, 2, 2, 3], [2, -1, 0, 2, 0]
SPARSE = i64([[0, 1], [1, 0], [1, 2]])


def around_edges(low: float, high: float, bins: int) -> Any:
    """The edges of a histogram's bins, and floats on both sides of each."""
    edges = f32(np.linspace(low, high, bins + 1))
    beside = [np.where(edges == 0, side * f32(1e-20), np.nextafter(edges, side * f32(INF))) for side in (-1, 1)]
    return f32([edges, *beside])


HISTOGRAMS = [(0, 1, 10), (-1, 1, 6), (-0.3, 0.9, 12), (1e-9, 7, 35), (1000, 1001, 7), (-3e38, 3e38, 5), (-5, -2, 1)]

CASES = [
    # Gathering
    op("Gather", floats(4, 2), i32([[3, 0], [1, 1]])),
    op("GatherV2", floats(2, 4), i64([3, 0, 3]), -1),
    op("GatherV2", bools(3, 2), i32(1), 0),
    op("GatherV2", strings([["a", "bc"], ["", "d"]]), i32([1, 0, 1]), 1),
    op("GatherV2", floats(2, 3, 4), i32([[3, 0], [1, 2]]), 2, batch_dims=1),
    op("GatherV2", floats(2, 3), i32([[2], [0]]), 1, batch_dims=-1),
    op("GatherV2", floats(3), i32([3]), 0).but(fails=True),
    op("GatherNd", floats(3, 3, 2), fixed(i32(POINTS))),
    op("GatherNd", ints(4, 2), fixed(i64(ROWS))),
    op("GatherNd", ints(4, 2), fixed(ROWS), bad_indices_policy="IGNORE").but(refusal="bad_indices_policy"),
    op("OneHot", i32([0, 2, -1, 5]), 3, 2.0, -1.0),
    op("OneHot", i64([[0, 2], [1, 1]]), i32(3), i32(1), i32(0), axis=1),
    op("OneHot", np.array([1, 0], np.uint8), 2, True, False, axis=0),
    *[op("Where", x) for x in (bools(3, 4), f32([0, 1.5, 0, -2]), ints(2, 3, low=0, high=2))],
    # Searching
    *each("Unique UniqueWithCounts", i32(REPEATS)),
    *each("Unique UniqueWithCounts", f32(REPEATS), out_idx=tf.int64),
    *each("UniqueV2 UniqueWithCountsV2", i64(REPEATS), [0]),
    op("UniqueV2", i32(REPEATS), const(i32([]))),
    op("ListDiff", i32(REPEATS), i32([7, -1])),
    op("ListDiff", f32(REPEATS), f32([4]), out_idx=tf.int64),
    op("DynamicPartition", floats(4, 2), i32([2, 0, 2, 1]), num_partitions=3),
    op("DynamicPartition", ints(2, 2), i32([[1, 1], [1, 1]]), num_partitions=2),
    op("DynamicPartition", floats(2), i32([0, 2]), num_partitions=2).but(fails=True),
    *[op("Bucketize", x, boundaries=[-1.0, 4.0, 5.5]) for x in (f32([-2, -1, 4, 5, 9]), i32(REPEATS), i64(REPEATS))],
    *each("LowerBound UpperBound", f32([[0, 1, 1, 4, 6], [2, 2, 2, 2, 3]]), f32([[1, 7, -1], [2, 3, 2.5]])),
    *each("LowerBound UpperBound", i64([[1, 3, 3]]), i64([[3, 0]]), out_type=tf.int64),
    op("UnravelIndex", i32([0, 7, 23]), fixed(i32([2, 3, 4]))),
    op("UnravelIndex", i64(5), const(i64([2, 3]))),
    op("UnravelIndex", i32([6]), [2, 3]).but(fails=True),
    # Scattering
    op("ScatterNd", fixed(ROWS), floats(5, 2), [4, 2]).but(static=True),
    op("ScatterNd", fixed(i64(POINTS)), ints(4, dtype=np.int64), fixed(i64([3, 3]))),
    op("ScatterNd", fixed(ROWS), complexes(5), [4]),
    *all_but(each(f"{COMBINING} ScatterNdNonAliasingAdd", floats(4, 2), fixed(ROWS), floats(5, 2)), static=True),
    *all_but(each(COMBINING, ints(3, 3), fixed(i64(POINTS)), ints(4)), static=True),
    *each(COMBINING, floats(3, 3), POINTS, floats(4)),
    *each(COMBINING, floats(4, 2), fixed(i32([[2]])), floats(1, 2)),
    *each(COMBINING, floats(0, 2), const(i32(np.zeros((0, 1)))), floats(0, 2)),
    *each("TensorScatterMax TensorScatterMin", f32([-INF, 1, INF]), fixed(i32([[1], [1]])), f32([5, -4])),
    op("TensorScatterUpdate", bools(4), fixed(ROWS), bools(5)),
    op("TensorScatterUpdate", floats(4), fixed(i32([[[1], [2]], [[0], [1]]])), floats(2, 2)),
    *all_but(each(COMBINING, floats(3, 3), fixed(i32([[0, 3], [1, 1]])), floats(2)), fails=True),
    op("TensorScatterAdd", floats(3), fixed(i64([[2**32], [1]])), floats(2)).but(fails=True),
    *each("InplaceUpdate InplaceAdd InplaceSub", floats(4, 2), i32([3, -3]), floats(2, 2)),
    op("SparseToDense", fixed(SPARSE), const(i64([2, 3])), floats(3), f32(-1)),
    op("SparseToDense", i32([3, 1]), [5], i32(7), 0, validate_indices=False),
    op("SparseToDense", i32([3, 1]), [5], i32(7), 0).but(fails=True),
    op("DynamicStitch", (i32([3, 0]), i32([[1], [2], [0]])), (floats(2, 2), floats(3, 1, 2))),
    op("ParallelDynamicStitch", (i32([2, 0]), i32(1)), (ints(2), ints())),
    *[op("InvertPermutation", x([2, 0, 3, 1])).but(static=True) for x in (i32, i64)],
    op("InvertPermutation", i32([1, 1, 0])).but(fails=True),
    # Segments
    *[
        case
        for rows, ids in ((floats(5, 2), i32), (ints(5), i64), (ints(5, dtype=np.int64), i32))
        for case in (
            *each("SegmentSum SegmentProd SegmentMax SegmentMin SegmentMean", rows, ids(SORTED_IDS)),
            *all_but(each("SegmentSumV2 SegmentProdV2 SegmentMaxV2 SegmentMinV2", rows, ids(SORTED_IDS), 5), xla=True),
            *each(
                "UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin", rows, ids(IDS), i32(4)
            ),
        )
    ],
    op("UnsortedSegmentSum", floats(2, 2, 3), i32([[1, 0], [1, 1]]), 2),
    *each("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", floats(4, 2), i32([3, 0, 1, 1, 2]), i32(SORTED_IDS)),
    *each(
        "SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments",
        *(floats(4, 2), i64([3, 0, 1, 1, 2]), i64(SORTED_IDS), 6),
    ),
    op("Bincount", i32([1, 3, 1, 9]), 5, const(i32([]))),
    op("Bincount", i32([1, 3, 1, 9]), i32(4), floats(4)),
    op("DenseBincount", i64([[1, 3, 1], [0, 2**32, 0]]), const(i64(4)), const(f32([]))),
    op("DenseBincount", i32([[1, 3, 1], [0, 4, 0]]), 4, floats(2, 3)),
    op("DenseBincount", i32([1, 3, 1]), 4, const(i64([])), binary_output=True),
    op("DenseBincount", i32([[1, 2], [-1, 0]]), 4, const(i32([]))).but(fails=True),
    *[op("HistogramFixedWidth", around_edges(*row), const(f32(row[:2])), row[2]) for row in HISTOGRAMS],
    *[op("HistogramFixedWidth", around_edges(*row), f32(row[:2]), i32(row[2])) for row in HISTOGRAMS],
    op("HistogramFixedWidth", f32([-INF, INF, 0.5]), [0.0, 1.0], 3, dtype=tf.int64),
    *[
        op("HistogramFixedWidth", i32(range(-3, 60)), i32([0, high]), bins)
        for high, bins in ((50, 30), (54, 42), (9, 21))
    ],
    op("HistogramFixedWidth", i64([2**60, 2**61 - 1, 2**61 - 999, -7]), i64([0, 2**62]), 4),
    op("HistogramFixedWidth", f32([NAN, 0.5]), [0.0, 1.0], 3).but(fails=True),
    op("HistogramFixedWidth", f32([0.5]), f32([1, 1]), 3).but(fails=True),
    op("SparseTensorDenseMatMul", SPARSE, floats(3), const(i64([2, 3])), floats(3, 2)),
    op("SparseTensorDenseMatMul", SPARSE, floats(3), i64([2, 3]), floats(4, 2), adjoint_a=True, adjoint_b=True),
]
