//! Inverses, determinants and factors of small matrices, by elimination: one step for each column.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["MatrixInverse"], |node, b| {
        let matrices = oriented(node, b, node.inputs::<1>()?[0])?;
        one(inverse(b, matrices))
    }),
    (&["MatrixSolve"], |node, b| {
        let [matrices, sides] = node.inputs()?;
        let matrices = oriented(node, b, matrices)?;
        one(solve(b, matrices, sides))
    }),
    (&["MatrixTriangularSolve"], |node, b| {
        let [matrices, sides] = node.inputs()?;
        let (row, column) = coordinates(b, matrices)?;
        let is_used = if node.attr_or("lower", true)? {
            less_equal(column, row)
        } else {
            less_equal(row, column)
        };
        let triangles = b.compute(select(is_used, matrices, 0))?;
        let triangles = oriented(node, b, triangles)?;
        let inverses = inverse(b, triangles)?;
        one(b.mat_mul(inverses, sides, [false; 2]))
    }),
    (&["MatrixDeterminant"], |node, b| {
        let pivots = eliminate(b, node.inputs::<1>()?[0])?[1];
        one(product(b, pivots.into()))
    }),
    (&["LogMatrixDeterminant"], |node, b| {
        let pivots = eliminate(b, node.inputs::<1>()?[0])?[1];
        let logarithms = b.compute(log(abs(pivots)))?;
        Ok(smallvec![
            product(b, sign(pivots))?,
            b.sum(logarithms, &[-1])?
        ])
    }),
    (&["Cholesky"], |node, b| cholesky(b, node.inputs::<1>()?[0])),
];

fn oriented(node: &Node, b: &mut Builder, matrices: Value) -> Result<Value> {
    if node.attr_or("adjoint", false)? {
        b.transpose_matrices(matrices)
    } else {
        Ok(matrices)
    }
}

/// The numbers of the rows as a column, and the same as a row.
fn coordinates(b: &mut Builder, matrices: Value) -> Result<(Value, Value)> {
    ensure!(
        b.dtype(matrices)?.is_float(),
        "only real matrices are supported"
    );
    let numbers = b.positions(matrices, -2)?;
    Ok((b.expand_dims(numbers, 1)?, numbers))
}

/// The product over the last axis, in which a zero outweighs the NaNs that dividing by it left behind.
fn product(b: &mut Builder, factors: Formula) -> Result<Value> {
    let factors = b.compute(factors)?;
    let is_zero = b.equal(factors, 0)?;
    let has_zero = b.reduce(Op::ReduceAny { keep_dims: false }, is_zero, &[-1])?;
    let product = b.reduce(Op::ReduceProd { keep_dims: false }, factors, &[-1])?;
    b.select(has_zero, 0, product)
}

/// Runs `step` on the state and a vector that holds the number of a row, for each row of the state's first.
fn for_each_row(
    b: &mut Builder,
    state: &[Value],
    step: impl Fn(&mut Builder, &[Value], Value) -> Result<Values>,
) -> Result<Values> {
    const MAX_UNROLLED: i64 = 4;
    let count = b.size_on(state[0], -2)?;
    if let Some(&[count @ ..=MAX_UNROLLED]) = b.constant_integers(count).as_deref() {
        return (0..count).try_fold(state.into(), |state: Values, row| {
            let row = b.ints(&[row]);
            step(b, &state, row)
        });
    }
    let body = |b: &mut Builder, values: &[Value]| {
        let row = b.vector(&values[..1])?;
        Ok([b.add(values[0], 1)?]
            .into_iter()
            .chain(step(b, &values[1..], row)?)
            .collect())
    };
    let inits = [&[b.int(0)], state].concat();
    Ok(b.while_loop(&inits, |b, values| b.less(values[0], count), body)?[1..].into())
}

/// Gauss-Jordan with the largest pivot of each column. Gives the reduced matrices, and the pivots, of which
/// those that needed an exchange of rows are negated.
fn eliminate(b: &mut Builder, matrices: Value) -> Result<Values> {
    let ((rows, numbers), batch) = (coordinates(b, matrices)?, b.axis(matrices, -2)?);
    let shape = b.sizes(&b.dims(matrices)?[..=batch])?;
    let pivots = b.zeros(b.dtype(matrices)?, shape)?;
    for_each_row(b, &[matrices, pivots], |b, state, at| {
        let column = b.gather(state[0], at, -1)?;
        let operands = [
            b.compute(select(less(rows, at), -1, abs(column)))?,
            b.int(batch as i64),
        ];
        let best = b.emit(
            Op::ArgMax {
                index_type: DType::I32,
            },
            &operands,
        )?;
        let order = b.compute(select(
            equal(numbers, at),
            best,
            select(equal(numbers, best), at, numbers),
        ))?;
        let swapped = b.emit(
            Op::Gather {
                axis: batch as i32,
                batch_dims: batch as i32,
            },
            &[state[0], order],
        )?;
        let row = b.gather(swapped, at, -2)?;
        let column = b.gather(swapped, at, -1)?;
        let pivot = b.gather(row, at, -1)?;
        let reduced = b.compute(select(
            equal(rows, at),
            row / pivot,
            swapped - column * (row / pivot),
        ))?;
        let pivot = b.reshape_to(pivot, &b.dims(best)?)?;
        let pivots = b.compute(select(
            equal(numbers, at),
            select(equal(best, at), pivot, -pivot),
            state[1],
        ))?;
        Ok(smallvec![
            b.reshape_to(reduced, &b.dims(matrices)?)?,
            pivots
        ])
    })
}

fn solve(b: &mut Builder, matrices: Value, sides: Value) -> Result<Value> {
    let both = b.concat(&[matrices, sides], -1)?;
    let size = b.size_on(matrices, -1)?;
    let reduced = eliminate(b, both)?[0];
    let solutions = b.slice_axis(reduced, b.axis(both, -1)?, size, -1)?;
    b.reshape_to(solutions, &b.dims(sides)?)
}

fn inverse(b: &mut Builder, matrices: Value) -> Result<Value> {
    let (row, column) = coordinates(b, matrices)?;
    let identity = b.compute(cast(equal(row, column), b.dtype(matrices)?))?;
    let identities = b.broadcast_to(identity, &b.dims(matrices)?)?;
    solve(b, matrices, identities)
}

/// Each step finishes one column, and subtracts its outer product from those to its right.
fn cholesky(b: &mut Builder, matrices: Value) -> Result<Values> {
    let (rows, columns) = coordinates(b, matrices)?;
    for_each_row(b, &[matrices], |b, state, at| {
        let column = b.gather(state[0], at, -1)?;
        let pivot = b.gather(column, at, -2)?;
        let column = b.compute(select(less(rows, at), 0, column / sqrt(pivot)))?;
        let row = b.transpose_matrices(column)?;
        one(b.compute(select(equal(columns, at), column, state[0] - column * row)))
    })
}
