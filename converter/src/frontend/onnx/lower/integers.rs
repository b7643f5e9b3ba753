//! Sizes and indices, which ONNX has in 64 bits and the builtins take in 32.
//!
//! A size starts as an `i32` that is cast up. Whatever is certain to fit is then computed before
//! that cast, so that the builder recognises equal sizes, and the casts end up unused:
//!
//! ```text
//! %n = tfl.div(tfl.cast(%size) {i64}, i64(4))      %n = tfl.cast(tfl.div(%size, i32(4))) {i64}
//! ```

use tflconv_schema::{Class, DType, Dim, Op, Role, TensorType};

use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::narrow_indices;
use crate::error::{Result, bail};
use crate::ir::{Value, Values};

/// How far back the computation of a size is followed.
const MAX_DEPTH: usize = 8;

/// A number up to this may be added to a size in 32 bits, as LiteRT's own shape rules do.
const MAX_OFFSET: i64 = 1 << 20;

/// Computes a builtin on 64-bit integers in 32 bits, where that gives the same numbers.
pub(super) fn in_32_bits(
    b: &mut Builder,
    op: &Op,
    operands: &[Value],
    types: &[TensorType],
) -> Result<Option<Values>> {
    let is_wide = |b: &Builder, x: Value| b.dtype(x) == Ok(DType::I64);
    let data: Vec<usize> = op.positions_of(Role::Data, operands.len()).collect();
    if data.is_empty()
        || !data
            .iter()
            .all(|&at| is_wide(b, operands[at]) && fits_32_bits(b, operands[at]))
    {
        return Ok(None);
    }

    let are_sizes = || {
        data.iter()
            .all(|&at| is_size(b, operands[at], false, MAX_DEPTH))
    };
    let stays_in_range = match op {
        Op::Add { .. }
        | Op::Sub { .. }
        | Op::Neg
        | Op::Div { .. }
        | Op::FloorDiv
        | Op::FloorMod
        | Op::Range => are_sizes(),
        Op::Maximum | Op::Minimum => true,
        _ => {
            op.is(Class::Moves)
                || op.is_reshape()
                || op.is(Class::Compares)
                || op.is(Class::Measures)
        }
    };
    if !stays_in_range {
        return Ok(None);
    }

    let mut narrow = Values::from(operands);
    for at in data {
        narrow[at] = b.cast(operands[at], DType::I32)?;
    }
    let results = b.emit_all(op.clone(), &narrow)?;
    let widened = results
        .into_iter()
        .zip(types)
        .map(|(result, ty)| b.cast(result, ty.dtype));
    widened.collect::<Result<_>>().map(Some)
}

fn fits_32_bits(b: &Builder, x: Value) -> bool {
    if let Some(numbers) = b.constant_integers(x) {
        return numbers.iter().all(|&number| i32::try_from(number).is_ok());
    }
    match b.builtin(x) {
        Some((Op::Cast { .. }, &[source])) => b.dtype(source) == Ok(DType::I32),
        _ => b.dtype(x) == Ok(DType::I32),
    }
}

/// Whether `x` follows from sizes and small numbers alone, and not from the elements of a tensor.
fn is_size(b: &Builder, x: Value, may_multiply: bool, depth: usize) -> bool {
    let is_plain = |dim: &Dim| {
        matches!(dim, Dim::Symbol(_))
            || dim
                .known()
                .is_some_and(|number| (-MAX_OFFSET..=MAX_OFFSET).contains(&number))
    };
    match b.integers(x) {
        Some(elements) if elements.iter().all(is_plain) => return true,
        Some(_) if depth > 0 => {}
        _ => return false,
    }

    let Some((op, operands)) = b.builtin(x) else {
        return may_multiply && b.constant(x).is_some();
    };
    let follows = match op {
        Op::Mul { .. } | Op::ReduceProd { .. } => may_multiply,
        Op::Cast { .. }
        | Op::Add { .. }
        | Op::Sub { .. }
        | Op::Div { .. }
        | Op::FloorDiv
        | Op::FloorMod
        | Op::Neg
        | Op::Maximum
        | Op::Minimum => true,
        _ => op.is(Class::Moves) || op.is_reshape(),
    };
    follows
        && op
            .positions_of(Role::Data, operands.len())
            .all(|at| is_size(b, operands[at], may_multiply, depth - 1))
}

/// Whether an exporter has computed `x` from the shapes of tensors.
pub(super) fn is_computed_from_shapes(b: &Builder, x: Value) -> bool {
    is_size(b, x, true, MAX_DEPTH)
}

/// `x` as `i32`, for numbers that become the sizes of a tensor, and so must fit.
pub(super) fn as_sizes(b: &mut Builder, x: Value) -> Result<Value> {
    if is_computed_from_shapes(b, x) && b.constant(x).is_none() {
        return low_bits(b, x, MAX_DEPTH);
    }
    as_indices(b, x)
}

/// The low bits of sums and products follow from the low bits of their terms.
fn low_bits(b: &mut Builder, x: Value, depth: usize) -> Result<Value> {
    let is_ring = |op: &Op| {
        matches!(
            op,
            Op::Add { .. } | Op::Sub { .. } | Op::Mul { .. } | Op::ReduceProd { .. }
        ) || op.is(Class::Moves)
            || op.is_reshape()
    };
    let (op, mut operands) = match b.builtin(x) {
        Some((op, operands)) if depth > 0 && is_ring(op) && b.dtype(x)? == DType::I64 => {
            (op.clone(), Values::from(operands))
        }
        _ => return b.cast(x, DType::I32),
    };
    let results = &b[b.producer(x).expect("it has a builtin")].results;
    let position = results
        .iter()
        .position(|&result| result == x)
        .expect("it is a result");

    for at in op.positions_of(Role::Data, operands.len()) {
        operands[at] = low_bits(b, operands[at], depth - 1)?;
    }
    Ok(b.emit_all(op, &operands)?[position])
}

/// `x` as `i32`. A number that does not fit stays out of any range.
pub(super) fn as_indices(b: &mut Builder, x: Value) -> Result<Value> {
    if fits_32_bits(b, x) {
        b.cast(x, DType::I32)
    } else {
        narrow_indices(b, x)
    }
}

/// The elements of a vector of known length, as scalars.
pub(super) fn scalars(b: &mut Builder, vector: Value, what: &str) -> Result<Vec<Value>> {
    let vector = b.reshape(vector, &[-1])?;
    let Some(elements) = b.integers(vector) else {
        bail!(
            "{what} is {}, but must be a short vector of known length",
            b[vector].ty
        )
    };
    (0..elements.len())
        .map(|index| b.traced_element(vector, index))
        .collect()
}

/// What is known of an `i32` scalar.
pub(super) fn known(b: &Builder, scalar: Value) -> Dim {
    b.integers(scalar)
        .and_then(|elements| elements.first().copied())
        .unwrap_or(Dim::Unknown)
}

/// Whether every element of `lengths` is certain to be the scalar `size`.
pub(super) fn are_all(b: &Builder, lengths: Value, size: Value) -> bool {
    let repeated = match b.builtin(lengths) {
        Some((Op::Fill, &[_, source]) | (Op::BroadcastTo | Op::Tile, &[source, _])) => source,
        _ => lengths,
    };
    let size = known(b, size);
    b.integers(repeated)
        .is_some_and(|all| all.iter().all(|length| length.is_same(size)))
}

/// Whether no element is negative, as far as that is plain to see.
pub(super) fn is_natural(b: &Builder, x: Value) -> bool {
    if let Some(numbers) = b.constant_integers(x) {
        return numbers.iter().all(|&number| number >= 0);
    }
    if b.integers(x).is_some_and(|all| {
        all.iter()
            .all(|dim| matches!(dim, Dim::Known(0..) | Dim::Symbol(_)))
    }) {
        return true;
    }

    match b.builtin(x) {
        Some((Op::ArgMax { .. } | Op::ArgMin { .. } | Op::Where, _)) => true,
        Some((Op::Maximum, &[x, y])) => [x, y]
            .iter()
            .any(|&x| b.splat_value(x).is_some_and(|bound| bound >= 0.0)),
        Some((Op::TopKV2, _)) => b.producer(x).is_some_and(|op| b[op].results[1] == x),
        Some((Op::Range, &[start, _, step])) => is_natural(b, start) && is_natural(b, step),
        Some((Op::Cast { to: DType::I64 }, &[source])) => {
            b.dtype(source) == Ok(DType::I32) && is_natural(b, source)
        }
        Some((op, operands))
            if op.is_reshape() || matches!(op, Op::Transpose | Op::BroadcastTo) =>
        {
            is_natural(b, operands[0])
        }
        _ => false,
    }
}

/// Indices as `i32`, where a negative one counts back from `size`. Those out of range stay so.
pub(super) fn from_start(b: &mut Builder, indices: Value, size: Value) -> Result<Value> {
    let needs_no_wrap = is_natural(b, indices);
    let indices = as_indices(b, indices)?;
    if needs_no_wrap {
        return Ok(indices);
    }
    if b.splat_value(indices).is_some() && b.constant(size).is_none() && b.rank(size)? == 0 {
        return b.add(size, indices);
    }
    b.compute(select(less(indices, 0), indices + size, indices))
}

/// A result that ONNX has in 64 bits.
pub(super) fn widen(b: &mut Builder, x: Value) -> Result<Value> {
    b.cast(x, DType::I64)
}
