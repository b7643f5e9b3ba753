//! Large products of integer matrices, which LiteRT has only for floats.
//!
//! Both operands are taken apart into signed bytes, whose products floats can sum without rounding. Only as many
//! bytes are taken as the numbers have, so small ones cost one product of floats.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::Value;

/// Up to here, a tensor of all terms is the simpler way, and has static shapes.
const FEW_TERMS: i64 = 1 << 18;
/// So many products of two signed bytes sum to at most 2^24.
const EXACT_TERMS: i64 = 1 << 10;

/// What stands for `op`, if it is such a product.
pub(super) fn by_bytes(b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Option<Value>> {
    let (&Op::BatchMatMul { adj_x, adj_y, .. }, &[x, y]) = (op, operands) else {
        return Ok(None);
    };
    let dtype = b.dtype(x)?;
    if !dtype.is_integer() || dtype == DType::U64 {
        return Ok(None);
    }
    let result = b.infer(op, operands)?.remove(0);
    let inner = b.dims(x)?[b.axis(x, if adj_x { -2 } else { -1 })?];
    if matches!(result.element_count() * inner, Dim::Known(..=FEW_TERMS)) {
        return Ok(None);
    }

    // The sums wrap around, and so are right in as many bits as the result has.
    let wide = if dtype == DType::I64 {
        dtype
    } else {
        DType::I32
    };
    let mut prepared = |x: Value, is_transposed: bool| {
        let x = b.cast(x, wide)?;
        if is_transposed {
            b.transpose_matrices(x)
        } else {
            Ok(x)
        }
    };
    let (x, y) = (prepared(x, adj_x)?, prepared(y, adj_y)?);

    // Operands that do not fit must fail even if they have no bytes but zeros.
    let gap = b.size_on(x, -1)? - b.size_on(y, -2)?;
    let (gap, limit) = (b.compute(gap)?, b.int(1));
    let zero = b.checked_index(gap, limit)?;
    let zeros = zeros_like_product(b, x, y)?;
    let zeros = b.compute(zeros + cast(zero, wide))?;
    let one = b.scalar(wide, 1)?;
    let sum = for_each_byte(b, x, one, zeros, &|b, left, weight, sum| {
        for_each_byte(b, y, weight, sum, &|b, right, weight, sum| {
            add_product(b, [left, right], weight, sum)
        })
    })?;
    b.cast(sum, result.dtype).map(Some)
}

fn zeros_like_product(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    let mut zeros = |x: Value, summed: i64| {
        let mut dims = b.dims(x)?;
        dims[b.axis(x, summed)?] = Dim::Known(1);
        let shape = b.sizes(&dims)?;
        b.zeros(b.dtype(x)?, shape)
    };
    let pair = [zeros(x, -1)?, zeros(y, -2)?];
    Ok(b.broadcast_pair(pair)?[0])
}

/// Gives the sum with one more term, from a byte as floats, its weight, and the sum so far.
type Step<'a> = &'a dyn Fn(&mut Builder, Value, Value, Value) -> Result<Value>;

/// Takes a step for each byte of `x` from the lowest on, until no bytes are left or their weight wraps to zero.
fn for_each_byte(
    b: &mut Builder,
    x: Value,
    weight: Value,
    sum: Value,
    step: Step,
) -> Result<Value> {
    let dtype = b.dtype(x)?;
    let goes_on = |b: &mut Builder, state: &[Value]| {
        let flags = b.cast(state[0], DType::Bool)?;
        let flags = b.reshape(flags, &[-1])?;
        let any = b.reduce(Op::ReduceAny { keep_dims: false }, flags, &[0])?;
        b.compute(any & not_equal(state[1], 0))
    };

    let state = b.while_loop(&[x, weight, sum], goes_on, |b, state| {
        let (rest, weight, sum) = (state[0], state[1], state[2]);
        let byte = b.cast(rest, DType::I8)?;
        let floats = b.cast(byte, DType::F32)?;
        let next = step(b, floats, weight, sum)?;
        Ok(smallvec![
            b.compute(right_shift(rest - cast(byte, dtype), 8))?,
            b.mul(weight, 256)?,
            b.reshape_to(next, &b.dims(sum)?)?
        ])
    })?;
    Ok(state[2])
}

/// `sum + weight * (x @ y)`, in stretches of the inner axis that are short enough to be exact.
fn add_product(b: &mut Builder, [x, y]: [Value; 2], weight: Value, sum: Value) -> Result<Value> {
    let add = |b: &mut Builder, x: Value, y: Value, sum: Value| {
        let product = b.mat_mul(x, y, [false; 2])?;
        let next = b.compute(sum + cast(product, b.dtype(sum)?) * weight)?;
        b.reshape_to(next, &b.dims(sum)?)
    };
    let (x_axis, y_axis) = (b.axis(x, -1)?, b.axis(y, -2)?);
    if matches!(b.dims(x)?[x_axis], Dim::Known(..=EXACT_TERMS)) {
        return add(b, x, y, sum);
    }

    let inner = b.size_on(x, -1)?;
    let stretches = b.compute(floor_div(inner + (EXACT_TERMS - 1), EXACT_TERMS))?;
    let state = b.repeat(stretches, &[sum], |b, stretch, state| {
        let start = b.mul(stretch, EXACT_TERMS)?;
        let count = b.compute(minimum(inner - start, EXACT_TERMS))?;
        let x = b.slice_axis(x, x_axis, start, count)?;
        let y = b.slice_axis(y, y_axis, start, count)?;
        Ok(smallvec![add(b, x, y, state[0])?])
    })?;
    Ok(state[0])
}
