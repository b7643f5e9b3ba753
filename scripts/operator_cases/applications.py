"""What surrounds a network: sparse and ragged features, warps, and the decoding of detections and labels."""

from typing import Any

import numpy as np

from .table import const, each, f32, fixed, floats, generator, i32, i64, ints, op, positives

# A sparse 4 by 3 matrix, whose entries are in no order and whose row 1 is empty.
INDICES, SHAPE = i64([[2, 1], [0, 2], [3, 0], [0, 0], [2, 2]]), fixed(i64([4, 3]))
SORTED = i64([[0, 0], [0, 2], [2, 1], [2, 2], [3, 0]])
NO_INDICES = np.zeros((0, 2), np.int64)
# Three rows of 2, 0 and 2 rows, which have 5 values.
OUTER, INNER = i64([0, 2, 2, 4]), i64([0, 1, 1, 4, 5])
# A turn, a view in perspective, and one that sends the column 2 to infinity.
TRANSFORMS = f32(
    [[0.875, -0.5, 1.25, 0.5, 0.875, -2.75, 0, 0], [3, 1, -9.5, -1, 2.5, 0.5, 0.125, 0], [1, 0, 0, 0, 1, 0, -0.5, 0]]
)


def to_tensor(shape: Any, values: Any, default: Any, **partitions: Any) -> Any:
    kinds = [name.rstrip("_0123456789").upper() for name in partitions]
    return op("RaggedTensorToTensor", shape, values, default, tuple(partitions.values()), row_partition_types=kinds)


def boxes(images: int, count: int, sets: int) -> Any:
    corners = floats(images, count, sets, 2, low=-0.1, high=0.7)
    return np.concatenate([corners, corners + floats(images, count, sets, 2, low=0.3, high=0.5)], -1)


def distinct(*shape: int, low: float = 0, high: float = 1) -> Any:
    """TensorFlow leaves the order of equal scores open."""
    return f32(generator.permutation(np.linspace(low, high, np.prod(shape))).reshape(shape))


def beam_search(logits: Any, lengths: list[int], width: int, paths: int, merges: bool) -> Any:
    attrs = {"beam_width": width, "top_paths": paths, "merge_repeated": merges}
    return op("CTCBeamSearchDecoder", logits, i32(lengths), **attrs)


CASES = [
    # Sparse tensors
    *[op("SparseReshape", INDICES, SHAPE, fixed(i64(shape))) for shape in ([2, -1, 3], [12], [3, 4])],
    op("SparseReshape", i64([[3, 2**33]]), fixed(i64([5, 2**34])), fixed(i64([-1, 10]))),
    op("SparseReshape", INDICES, SHAPE, fixed(i64([5, 2]))).but(fails=True),
    op("SparseReorder", INDICES, floats(5), SHAPE),
    *[op("SparseFillEmptyRows", indices, ints(len(indices)), SHAPE, i32(77)) for indices in (INDICES, NO_INDICES)],
    op("SparseFillEmptyRows", i64([[0], [1]]), floats(2), fixed(i64([2])), f32(7)),
    op("SparseFillEmptyRows", INDICES, floats(5), fixed(i64([3, 3])), f32(7)).but(fails=True),
    *[op("SparseSlice", SORTED, floats(5), SHAPE, fixed(i64(at)), fixed(i64([3, 2]))) for at in ([2, 1], [9, 0])],
    *[
        op("SparseConcat", (SORTED, SORTED[:2]), (floats(5), floats(2)), (SHAPE, SHAPE), concat_dim=axis)
        for axis in (0, -1)
    ],
    op("SparseTensorDenseAdd", INDICES, floats(5), SHAPE, floats(4, 3)),
    *each("SparseDenseCwiseAdd SparseDenseCwiseMul SparseDenseCwiseDiv", INDICES, floats(5), SHAPE, positives(4, 1)),
    *[op("SparseDenseCwiseMul", INDICES, floats(5), SHAPE, dense) for dense in (floats(3), floats())],
    *each("SparseReduceSum SparseReduceMax", INDICES, floats(5), SHAPE, [-1], keep_dims=True),
    *each("SparseReduceSum SparseReduceMax", INDICES, ints(5), SHAPE, [0, 1]),
    op("SparseBincount", SORTED, i32([1, 1, 0, 9, 2]), SHAPE, i32(3), floats(5)),
    op("SparseBincount", i64([[0], [2]]), i64([1, 1]), fixed(i64([3])), i64(3), const(f32([])), binary_output=True),
    # Ragged tensors
    to_tensor(const(i64(-1)), floats(5), f32(9), row_splits=INNER),
    to_tensor(fixed(i64([6, 2])), ints(5), i32(9), row_splits=i32(INNER)),
    to_tensor(const(i64([2, -1, 2])), floats(5, 2), floats(2), row_splits=INNER),
    to_tensor(const(i64(-1)), floats(5), f32(9), row_splits_1=OUTER, row_splits_2=INNER),
    to_tensor(
        const(i32([-1, 3, -1])),
        floats(5),
        f32(9),
        first_dim_size=i64(4),
        value_rowids_1=i64([0, 0, 2, 2]),
        value_rowids_2=i64([0, 2, 2, 2, 3]),
    ),
    to_tensor(const(i64(-1)), floats(0), f32(9), row_splits=i64([0, 0, 0])),
    op("RaggedTensorToSparse", (INNER,), floats(5)),
    op("RaggedTensorToSparse", (OUTER, INNER), floats(5, 2)),
    op("RaggedGather", (INNER,), floats(5, 2), i32([2, 1, 2, 0]), OUTPUT_RAGGED_RANK=1),
    op("RaggedGather", (OUTER, INNER), floats(5), i64([[2, 1], [0, 2]]), OUTPUT_RAGGED_RANK=3),
    op("RaggedGather", (INNER,), floats(5), i32([4]), OUTPUT_RAGGED_RANK=1).but(fails=True),
    op("RaggedRange", i32([2, 5, 8, 0]), i32([7, 5, 1, -3]), i32([2, 1, -3, 1])),
    op("RaggedRange", f32(0.5), f32([2, 0, 3]), f32(0.75), Tsplits=np.int32),
    op("RaggedFillEmptyRows", i64([0, 0, 3]), floats(3), i64(5), f32(7)),
    op("RaggedBincount", INNER, i32([2, 0, 0, 5, 1]), i32(3), floats(5)),
    # Warps
    *[
        op(
            "ImageProjectiveTransformV3",
            floats(3, 4, 3, 2),
            TRANSFORMS,
            fixed(i32([3, 5])),
            f32(7),
            interpolation=kind,
            fill_mode=mode,
        )
        for kind in ("BILINEAR", "NEAREST")
        for mode in ("CONSTANT", "NEAREST", "REFLECT", "WRAP")
    ],
    *[
        op(
            "ImageProjectiveTransformV2",
            ints(2, 1, 4, 1, low=0, high=256, dtype=np.uint8),
            TRANSFORMS[:1],
            [2, 3],
            interpolation="BILINEAR",
            fill_mode=mode,
        )
        for mode in ("CONSTANT", "REFLECT", "WRAP")
    ],
    # Decoding
    op("CombinedNonMaxSuppression", boxes(2, 9, 1), distinct(2, 9, 3), 3, 7, 0.3, 0.4),
    op(
        "CombinedNonMaxSuppression",
        boxes(2, 6, 2),
        distinct(2, 6, 2),
        i32(9),
        i32(15),
        f32(0.5),
        f32(0.2),
        clip_boxes=False,
    ),
    op("CombinedNonMaxSuppression", boxes(1, 6, 1), distinct(1, 6, 2), 2, 9, 0.5, 0.8, pad_per_class=True),
    op("CombinedNonMaxSuppression", boxes(1, 6, 1), distinct(1, 6, 2, low=-0.9), 4, 6, 0.2, -5.0),
    *[beam_search(floats(12, 6, 4), [12, 12, 7, 1, 12, 11], 3, 3, merges) for merges in (False, True)],
    # Flat scores, under which beams often lose their place and come back.
    *[beam_search(floats(20, 16, classes) / 2, [20] * 16, width, 2, False) for classes, width in ((3, 2), (5, 6))],
    beam_search(floats(3, 2, 3), [3, 0], 20, 1, True),
    beam_search(floats(3, 1, 3), [0], 4, 2, True).but(fails=True),
    op("ApproxTopK", fixed(distinct(4, 5)), k=2).but(xla=True),
    op("ApproxTopK", fixed(distinct(4, 5)), k=2, is_max_k=False, reduction_dimension=0).but(xla=True),
    # Single ops
    *each("BesselI0e BesselI1e", f32([0, 1e-4, -0.3, 1, -2.5, 3.75, 8, -20, 300, 1e6])),
    *each("BesselI0 BesselI1", f32([0, -0.3, 1, -2.5, 8, -20])),
    *[op("ToBool", x) for x in (f32(0), f32(-2), i32(3), floats(0), f32([0]))],
    op("Roll", floats(2, 3, 4), i64([1, -6, 2**20 + 1]), i32([-1, 2, 1])),
    op("Roll", floats(2, 3), i32(1), i32(2)).but(fails=True),
    *[op("DataFormatVecPermute", fixed(ints(*shape)), dst_format="NCWH") for shape in ([4], [2], [4, 2])],
    op("DataFormatVecPermute", fixed(i64([1, 2, 3, 4, 5])), src_format="NCDHW", dst_format="NDHWC"),
    op("DataFormatDimMap", i32([[0, 1], [-1, 2]])),
]
