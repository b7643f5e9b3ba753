//! Inverses, determinants and factors of small real matrices, by elimination: one step for each column.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

/// The `x` for which `matrices @ x` is `sides`.
pub(crate) fn solve(b: &mut Builder, matrices: Value, sides: Value) -> Result<Value> {
    let both = b.concat(&[matrices, sides], -1)?;
    let size = b.size_on(matrices, -1)?;
    let reduced = eliminate(b, both)?.reduced;
    let solutions = b.slice_axis(reduced, b.axis(both, -1)?, size, -1)?;
    b.reshape_to(solutions, &b.dims(sides)?)
}

pub(crate) fn inverse(b: &mut Builder, matrices: Value) -> Result<Value> {
    let (row, column) = coordinates(b, matrices)?;
    let identity = b.compute(cast(equal(row, column), b.dtype(matrices)?))?;
    let identities = b.broadcast_to(identity, &b.dims(matrices)?)?;
    solve(b, matrices, identities)
}

/// As [`solve`], where only the lower or the upper triangles count, and the batches broadcast.
///
/// Each step finds one row of the solution from those before it, and reads only one row of the matrices.
pub(crate) fn solve_triangular(
    b: &mut Builder,
    matrices: Value,
    sides: Value,
    is_lower: bool,
) -> Result<Value> {
    let (_, columns) = coordinates(b, matrices)?;
    let size = b.size_on(matrices, -2)?;
    let matrices = b.check_width(matrices, b.dims(matrices)?[b.axis(matrices, -2)?])?;
    let height = b.size_on(sides, -2)?;
    let fits = b.equal(height, size)?;
    let sides = b.check(
        fits,
        sides,
        "the right-hand sides have another number of rows",
    )?;

    // The rows that are not solved yet are zeros.
    let mut dims = b.dims(matrices)?;
    dims.pop();
    dims.push(Dim::Known(1));
    let shape = b.sizes(&dims)?;
    let pair = [b.zeros(b.dtype(sides)?, shape)?, sides];
    let [solution, _] = b.broadcast_pair(pair)?;
    let rank = b.rank(solution)?;

    let last = for_each_row(b, &[solution], |b, state, step| {
        let at = if is_lower {
            step
        } else {
            b.compute(size - 1 - step)?
        };
        let row = b.gather(matrices, at, -2)?;
        let pivot = b.gather(row, at, -1)?;
        let is_solved = if is_lower {
            less(columns, at)
        } else {
            greater(columns, at)
        };
        let weights = b.compute(select(is_solved, row, 0))?;

        let known = b.mat_mul(weights, state[0], [false; 2])?;
        let side = b.gather(sides, at, -2)?;
        let found = b.compute((side - known) / pivot)?;
        let start = [b.ints(&vec![0; rank - 2]), at, b.ints(&[0])];
        let start = b.concat(&start, 0)?;
        Ok(smallvec![
            b.emit(Op::DynamicUpdateSlice, &[state[0], found, start])?
        ])
    })?;
    Ok(last[0])
}

pub(crate) fn determinant(b: &mut Builder, matrices: Value) -> Result<Value> {
    let pivots = eliminate(b, matrices)?.pivots;
    product(b, pivots.into())
}

/// The sign of the determinant, and the logarithm of its magnitude.
pub(crate) fn log_determinant(b: &mut Builder, matrices: Value) -> Result<[Value; 2]> {
    let pivots = eliminate(b, matrices)?.pivots;
    let logarithms = b.compute(log(abs(pivots)))?;
    Ok([product(b, sign(pivots))?, b.sum(logarithms, &[-1])?])
}

/// The lower factor. Each step finishes one column, and subtracts its outer product from those to its right.
pub(crate) fn cholesky(b: &mut Builder, matrices: Value) -> Result<Value> {
    let (rows, columns) = coordinates(b, matrices)?;
    let last = for_each_row(b, &[matrices], |b, state, at| {
        let column = b.gather(state[0], at, -1)?;
        let pivot = b.gather(column, at, -2)?;
        let column = b.compute(select(less(rows, at), 0, column / sqrt(pivot)))?;

        let row = b.transpose_matrices(column)?;
        let next = select(equal(columns, at), column, state[0] - column * row);
        Ok(smallvec![b.compute(next)?])
    })?;
    Ok(last[0])
}

/// LAPACK's LU factors in one matrix, and for each step the row that it exchanged its own with.
pub(crate) fn lu(b: &mut Builder, matrices: Value) -> Result<[Value; 2]> {
    let (rows, numbers) = coordinates(b, matrices)?;
    let row_axis = b.axis(matrices, -2)?;
    let shape = b.sizes(&b.dims(matrices)?[..=row_axis])?;
    let exchanges = b.zeros(DType::I32, shape)?;

    let last = for_each_row(b, &[matrices, exchanges], |b, state, at| {
        let [swapped, best] = exchange_rows(b, state[0], at)?;
        let row = b.gather(swapped, at, -2)?;
        let column = b.gather(swapped, at, -1)?;
        let pivot = b.gather(row, at, -1)?;

        // A pivot of zero has only zeros below it.
        let factors = column / select(equal(pivot, 0), 1, pivot);
        let rest = select(greater(numbers, at), swapped - &factors * row, swapped);
        let below = select(equal(numbers, at), &factors, rest);
        let next = b.compute(select(greater(rows, at), below, swapped))?;

        let exchanges = b.compute(select(equal(numbers, at), best, state[1]))?;
        Ok(smallvec![
            b.reshape_to(next, &b.dims(matrices)?)?,
            exchanges
        ])
    })?;
    Ok([last[0], last[1]])
}

/// LAPACK's QR factors: R with the vectors of the reflections below it, and the factor of each reflection.
pub(crate) fn householder_qr(b: &mut Builder, matrices: Value) -> Result<[Value; 2]> {
    let (rows, _) = coordinates(b, matrices)?;
    let columns = b.positions(matrices, -1)?;

    // There is a step for each row of this column of factors.
    let mut dims = b.dims(matrices)?;
    let row_axis = b.axis(matrices, -2)?;
    let (height, width) = (b.size(dims[row_axis])?, b.size(dims[row_axis + 1])?);
    let count = b.minimum(height, width)?;
    dims[row_axis..].copy_from_slice(&[b.name_size(count), Dim::Known(1)]);
    let shape = b.sizes(&dims)?;
    let factors = b.zeros(b.dtype(matrices)?, shape)?;
    let (steps, _) = coordinates(b, factors)?;

    let last = for_each_row(b, &[factors, matrices], |b, state, at| {
        let column = b.gather(state[1], at, -1)?;
        let head = b.gather(column, at, -2)?;
        let below = select(greater(rows, at), column, 0);
        let rest = sum_of_rows(b, &below * &below)?;

        // The sign opposite to the head's cancels nothing. A column that is done already is not reflected.
        let is_done = equal(rest, 0);
        let length = sqrt(head * head + rest);
        let pivot = select(&is_done, head, select(less(head, 0), &length, -&length));
        let factor = b.compute(select(&is_done, 0, (&pivot - head) / &pivot))?;
        let tail = below / select(is_done, 1, head - &pivot);

        let reflected = reflect(b, state[1], select(equal(rows, at), 1, &tail), factor)?;
        let finished = select(
            greater(rows, at),
            tail,
            select(equal(rows, at), pivot, column),
        );
        let next = select(
            less(columns, at),
            state[1],
            select(equal(columns, at), finished, reflected),
        );
        Ok(smallvec![
            b.compute(select(equal(steps, at), factor, state[0]))?,
            b.compute(next)?
        ])
    })?;
    Ok([last[1], b.reshape_to(last[0], &dims[..=row_axis])?])
}

/// The first columns of the Q that the results of [`householder_qr`] stand for, as many as `matrices` has.
pub(crate) fn householder_product(
    b: &mut Builder,
    matrices: Value,
    factors: Value,
) -> Result<Value> {
    let (rows, _) = coordinates(b, matrices)?;
    let columns = b.positions(matrices, -1)?;
    let identity = b.compute(cast(equal(rows, columns), b.dtype(matrices)?))?;
    let identities = b.broadcast_to(identity, &b.dims(matrices)?)?;
    let count = b.size_on(factors, -1)?;
    let factors = b.expand_dims(factors, -1)?;

    let last = for_each_row(b, &[factors, identities], |b, state, step| {
        let at = b.compute(count - 1 - step)?;
        let column = b.gather(matrices, at, -1)?;
        let vector = select(
            greater(rows, at),
            column,
            cast(equal(rows, at), b.dtype(column)?),
        );
        let factor = b.gather(factors, at, -2)?;
        let next = reflect(b, state[1], vector, factor)?;
        Ok(smallvec![state[0], b.compute(next)?])
    })?;
    Ok(last[1])
}

/// `(I - factor * vector @ vector.T) @ matrices`
fn reflect(b: &mut Builder, matrices: Value, vector: Formula, factor: Value) -> Result<Formula> {
    let projections = sum_of_rows(b, &vector * matrices)?;
    Ok(matrices - factor * vector * projections)
}

fn sum_of_rows(b: &mut Builder, matrices: Formula) -> Result<Value> {
    let matrices = b.compute(matrices)?;
    b.reduce(Op::Sum { keep_dims: true }, matrices, &[-2])
}

/// Exchanges row `at` with the one at or below it that is largest in column `at`, whose number it also returns.
fn exchange_rows(b: &mut Builder, matrices: Value, at: Value) -> Result<[Value; 2]> {
    let (rows, numbers) = coordinates(b, matrices)?;
    let row_axis = b.axis(matrices, -2)?;

    // The rows above this one are finished, and no candidates.
    let column = b.gather(matrices, at, -1)?;
    let magnitudes = b.compute(select(less(rows, at), -1, abs(column)))?;
    let axis = b.int(row_axis as i64);
    let arg_max = Op::ArgMax {
        index_type: DType::I32,
    };
    let best = b.emit(arg_max, &[magnitudes, axis])?;

    // Each matrix of the batch exchanges rows of its own.
    let displaced = select(equal(numbers, best), at, numbers);
    let order = b.compute(select(equal(numbers, at), best, displaced))?;
    let reorder = Op::Gather {
        axis: row_axis as i32,
        batch_dims: row_axis as i32,
    };
    Ok([b.emit(reorder, &[matrices, order])?, best])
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
        let mut state = Values::from(state);
        for row in 0..count {
            let row = b.ints(&[row]);
            state = step(b, &state, row)?;
        }
        return Ok(state);
    }

    b.repeat(count, state, |b, row, state| {
        let row = b.vector(&[row])?;
        step(b, state, row)
    })
}

struct Elimination {
    reduced: Value,
    /// Those that needed an exchange of rows are negated, so their product is the determinant.
    pivots: Value,
}

/// Gauss-Jordan with the largest pivot of each column.
fn eliminate(b: &mut Builder, matrices: Value) -> Result<Elimination> {
    let (rows, numbers) = coordinates(b, matrices)?;
    let row_axis = b.axis(matrices, -2)?;
    let shape = b.sizes(&b.dims(matrices)?[..=row_axis])?;
    let pivots = b.zeros(b.dtype(matrices)?, shape)?;

    let last = for_each_row(b, &[matrices, pivots], |b, state, at| {
        let [swapped, best] = exchange_rows(b, state[0], at)?;
        let row = b.gather(swapped, at, -2)?;
        let column = b.gather(swapped, at, -1)?;
        let pivot = b.gather(row, at, -1)?;
        let scaled = row / pivot;
        let reduced = b.compute(select(equal(rows, at), &scaled, swapped - column * &scaled))?;

        let pivot = b.reshape_to(pivot, &b.dims(best)?)?;
        let signed = select(equal(best, at), pivot, -pivot);
        let pivots = b.compute(select(equal(numbers, at), signed, state[1]))?;
        Ok(smallvec![
            b.reshape_to(reduced, &b.dims(matrices)?)?,
            pivots
        ])
    })?;
    Ok(Elimination {
        reduced: last[0],
        pivots: last[1],
    })
}
