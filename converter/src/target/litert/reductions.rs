//! What LiteRT's reductions of floats get wrong.
//!
//! - REDUCE_MAX and REDUCE_MIN pass over a NaN, and ARG_MAX and ARG_MIN cannot get past one that comes first.
//! - Of no elements, XNNPACK in TensorFlow 2.21 leaves the result unwritten, and the plain kernels give the
//!   largest float for infinity.
//!
//! The reduction itself stays one that XNNPACK takes: the plain SUM keeps one running total, which drifts.

use tflconv_schema::{DType, Op};

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::Value;

/// What a reduction of no floats gives. For ARG_MAX and ARG_MIN, the number that never wins.
pub(super) fn of_nothing(op: &Op) -> Option<f64> {
    match op {
        Op::Sum { .. } => Some(0.0),
        Op::Mean { .. } => Some(f64::NAN),
        Op::ReduceMax { .. } | Op::ArgMax { .. } => Some(f64::NEG_INFINITY),
        Op::ReduceMin { .. } | Op::ArgMin { .. } => Some(f64::INFINITY),
        _ => None,
    }
}

/// The result of `op`, if that is a reduction which needs mending.
pub(super) fn mend(b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Option<Value>> {
    let &[x, axes] = operands else {
        return Ok(None);
    };
    let Some(of_nothing) = of_nothing(op) else {
        return Ok(None);
    };
    if !b.dtype(x)?.is_float() {
        return Ok(None);
    }

    // ARG_MAX and ARG_MIN get a number that never wins in the place of each NaN.
    if !op.is_reduction() {
        if before_ranking_nans(b, x).is_some() {
            return Ok(None);
        }
        let numbers = b.compute(select(equal(x, x), x, of_nothing))?;
        return b.emit(op.clone(), &[numbers, axes]).map(Some);
    }

    let mut result = b.emit(op.clone(), operands)?;
    if of_nothing.is_infinite() {
        // Magnitudes cannot cancel, so their sum is NaN just where one of them is.
        let magnitudes = b.compute(abs(x))?;
        let keep_dims = op.keeps_dims();
        let probe = b.emit(Op::Sum { keep_dims }, &[magnitudes, axes])?;
        result = b.compute(select(equal(probe, probe), result, probe))?;
    }
    if may_be_of_nothing(b, x, axes) {
        let count = b.element_count(x)?;
        result = b.compute(select(greater(count, 0), result, of_nothing))?;
    }
    Ok(Some(result))
}

/// Integers hold neither NaN nor infinity, and their sums do not drift. So a model that is to be quantized
/// searches without regard to NaN, and only keeps a sum of nothing from XNNPACK, which declines axes that come as a matrix.
pub(super) fn mend_for_integers(
    b: &mut Builder,
    op: &Op,
    operands: &[Value],
) -> Result<Option<Value>> {
    if let (Op::ArgMax { .. } | Op::ArgMin { .. }, &[x, axis]) = (op, operands)
        && let Some(numbers) = before_ranking_nans(b, x)
    {
        return b.emit(op.clone(), &[numbers, axis]).map(Some);
    }

    let (Op::Sum { .. }, &[x, axes]) = (op, operands) else {
        return Ok(None);
    };
    if b.dtype(x)? != DType::F32 || b.constant(axes).is_none() || !may_be_of_nothing(b, x, axes) {
        return Ok(None);
    }
    let axes = b.reshape(axes, &[1, -1])?;
    b.emit(op.clone(), &[x, axes]).map(Some)
}

/// The `y` of `select(y == y, y within the finite range, ±infinity)`, by which a source has a NaN win a search.
fn before_ranking_nans(b: &Builder, x: Value) -> Option<Value> {
    let (Op::SelectV2, &[is_number, bounded, rank]) = b.builtin(x)? else {
        return None;
    };
    let (Op::Equal, &[y, itself]) = b.builtin(is_number)? else {
        return None;
    };
    let (bound, limit) = match b.builtin(bounded)? {
        (Op::Minimum, bound) => (bound, f64::from(f32::MAX)),
        (Op::Maximum, bound) => (bound, f64::from(f32::MIN)),
        _ => return None,
    };

    let is_bounded = bound.contains(&y) && bound.iter().any(|&z| b.splat_value(z) == Some(limit));
    (y == itself && is_bounded && b.splat_value(rank)?.is_infinite()).then_some(y)
}

fn may_be_of_nothing(b: &Builder, x: Value, axes: Value) -> bool {
    let Ok(dims) = b.dims(x) else { return true };
    let may_be_empty = |axis: usize| dims[axis].known().is_none_or(|size| size == 0);
    match b.constant_integers(axes) {
        Some(axes) => axes
            .into_iter()
            .any(|axis| b.axis(x, axis).is_ok_and(may_be_empty)),
        None => (0..dims.len()).any(may_be_empty),
    }
}
