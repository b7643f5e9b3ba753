"""Matrix products, diagonals and linear systems."""

from typing import Any

import numpy as np
import tensorflow as tf

from .table import complexes, const, each, f32, fixed, floats, i32, i64, ints, node, op, program

FLAGS = [(False, False), (True, False), (False, True), (True, True)]
ALIGNMENTS = ("RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT")
EQUATIONS: dict[str, list[Any]] = {
    "ij,jk->ki": [(2, 3), (3, 4)],
    "bij,bjk->bik": [(2, 2, 3), (2, 3, 2)],
    "bqhd,bkhd->bhqk": [(2, 3, 2, 2), (2, 2, 2, 2)],
    "...j,j->...": [(2, 2, 3), (3,)],
    "...ij,...jk->...ik": [(2, 1, 2, 3), (3, 3, 2)],
    "i,j->ij": [(2,), (3,)],
    "ij,ij->": [(2, 3), (2, 3)],
    "ij,kl->ik": [(2, 3), (2, 2)],
    "iij->ji": [(3, 3, 2)],
    "ijk->ki": [(2, 3, 2)],
}


def regular(*batch: int, size: int) -> Any:
    """Well conditioned, but in need of row exchanges."""
    return np.roll(floats(*batch, size, size) / 4 + 2 * f32(np.eye(size)), 1, -2)


def definite(*batch: int, size: int) -> Any:
    root = regular(*batch, size=size)
    return root @ root.swapaxes(-1, -2)


CASES = [
    *[op("MatMul", floats(3, 3), floats(3, 3), transpose_a=a, transpose_b=b) for a, b in FLAGS],
    *[op("MatMul", floats(3, 3), const(floats(3, 3)), transpose_a=a, transpose_b=b) for a, b in FLAGS],
    op("MatMul", ints(2, 3), ints(3, 4)),
    op("MatMul", ints(3, 2, dtype=np.int64), ints(3, 4, dtype=np.int64), transpose_a=True),
    op("MatMul", complexes(2, 3), complexes(2, 3), transpose_b=True),
    op("SparseMatMul", floats(3, 2), floats(3, 4), transpose_a=True, a_is_sparse=True),
    program(
        "SparseMatMul", lambda x, y: node("SparseMatMul", tf.cast(x, tf.bfloat16), y), f32(ints(2, 3)), f32(ints(3, 2))
    ),
    *[op("BatchMatMul", floats(2, 3, 3), floats(2, 3, 3), adj_x=x, adj_y=y) for x, y in FLAGS],
    op("BatchMatMulV2", floats(2, 1, 2, 3), floats(3, 3, 2)),
    op("BatchMatMulV2", floats(2, 2, 3), const(floats(3, 4))),
    op("BatchMatMulV2", complexes(2, 3, 2), complexes(2, 2, 3), adj_x=True, adj_y=True),
    op("BatchMatMulV3", floats(2, 2, 3), floats(3, 2), Tout=tf.float32),
    op("BatchMatMulV3", ints(1, 2, 3, dtype=np.int8) * 9, ints(1, 3, 2, dtype=np.int8) * 9, Tout=tf.int32),
    *[op("Einsum", tuple(floats(*shape) for shape in shapes), equation=text) for text, shapes in EQUATIONS.items()],
    op("Einsum", (floats(2, 2, 3), const(floats(3, 2, 2))), equation="abc,cde->abde"),
    op("Cross", floats(2, 3), floats(2, 3)),
    # Diagonals
    *[op("MatrixBandPart", floats(2, 3, 4), i64(below), i64(above)) for below, above in ((1, 0), (-1, 1), (0, -1))],
    *each("MatrixDiag BatchMatrixDiag Diag", floats(2, 3)),
    *each("MatrixDiagPart BatchMatrixDiagPart", floats(2, 3, 4)),
    *each("MatrixSetDiag BatchMatrixSetDiag", floats(2, 3, 4), floats(2, 3)),
    op("DiagPart", ints(2, 3, 2, 3)),
    *each("MatrixDiagV2 MatrixDiagV3", floats(2, 3), 0, -1, -1, 0.0),
    *each("MatrixDiagV2 MatrixDiagV3", floats(3), 1, -1, -1, f32(9)),
    *each("MatrixDiagV2 MatrixDiagV3", ints(2), -1, i32(3), i32(4), 7),
    *each("MatrixDiagV2 MatrixDiagV3", fixed(floats(3, 3)), [-1, 1], -1, -1, 0.0),
    *each("MatrixDiagPartV2 MatrixDiagPartV3", floats(2, 3, 4), -1, 0.0),
    *each("MatrixDiagPartV2 MatrixDiagPartV3", floats(3, 4), [-2, 2], f32(9)),
    *each("MatrixSetDiagV2 MatrixSetDiagV3", floats(3, 4), floats(2), 2),
    *each("MatrixSetDiagV2 MatrixSetDiagV3", fixed(ints(2, 3, 4)), fixed(ints(2, 4, 3)), [-1, 2]),
    *[op("MatrixDiagV3", fixed(floats(4, 3)), [-1, 2], 3, 4, 5.0, align=align) for align in ALIGNMENTS],
    *[op("MatrixDiagPartV3", floats(3, 4), [-1, 2], 5.0, align=align) for align in ALIGNMENTS],
    *[op("MatrixSetDiagV3", fixed(floats(3, 4)), fixed(floats(4, 3)), [-1, 2], align=align) for align in ALIGNMENTS],
    # Linear systems: small ones are unrolled, and larger or open ones are loops.
    *each("MatrixInverse MatrixDeterminant LogMatrixDeterminant", regular(2, size=2)),
    *each("MatrixInverse MatrixDeterminant LogMatrixDeterminant", regular(size=5)),
    op("MatrixDeterminant", f32([[1, 2], [2, 4]])),
    op("MatrixInverse", regular(size=3), adjoint=True),
    *[op("MatrixSolve", regular(2, size=3), floats(2, 3, 2), adjoint=adjoint) for adjoint in (False, True)],
    *[op("MatrixTriangularSolve", definite(size=3), floats(2, 3, 2), lower=x, adjoint=y) for x, y in FLAGS],
    op("Cholesky", definite(2, size=3)),
    op("Cholesky", fixed(definite(size=5))),
]
