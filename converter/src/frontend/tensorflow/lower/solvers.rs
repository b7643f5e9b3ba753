//! Inverses, determinants and factors of small matrices.

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::recipes::solvers::{
    cholesky, determinant, inverse, log_determinant, solve, solve_triangular,
};
use crate::error::Result;
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["MatrixInverse"], |node, b| {
        let [matrices] = node.inputs()?;
        let matrices = oriented(node, b, matrices)?;
        one(inverse(b, matrices))
    }),
    (&["MatrixSolve"], |node, b| {
        let [matrices, sides] = node.inputs()?;
        let matrices = oriented(node, b, matrices)?;
        one(solve(b, matrices, sides))
    }),
    (&["MatrixTriangularSolve"], triangular_solve),
    (&["MatrixDeterminant"], recipe!(determinant(matrices))),
    (&["LogMatrixDeterminant"], |node, b| {
        let [matrices] = node.inputs()?;
        Ok(Values::from_slice(&log_determinant(b, matrices)?))
    }),
    (&["Cholesky"], recipe!(cholesky(matrices))),
];

fn oriented(node: &Node, b: &mut Builder, matrices: Value) -> Result<Value> {
    if node.attr_or("adjoint", false)? {
        b.transpose_matrices(matrices)
    } else {
        Ok(matrices)
    }
}

fn triangular_solve(node: &Node, b: &mut Builder) -> Result<Values> {
    let [matrices, sides] = node.inputs()?;
    let is_lower = node.attr_or("lower", true)? != node.attr_or("adjoint", false)?;
    let matrices = oriented(node, b, matrices)?;
    one(solve_triangular(b, matrices, sides, is_lower))
}
