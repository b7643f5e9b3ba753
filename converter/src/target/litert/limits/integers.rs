//! What kernels do not do for `i32` or `i64`, spelled out in what they do.

use tflconv_schema::{DType, Dim, Op};

use super::{Call, Outcome, instead};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::by_id::Ids;
use crate::error::Result;
use crate::ir::{Constant, Value};

pub(super) fn expand(b: &mut Builder, call: Call) -> Outcome {
    let dtype = b.dtype(call.operands[0])?;
    instead(match (call.op, call.operands) {
        (Op::Abs, &[x]) => b.compute(maximum(x, -x)),
        (Op::Sign, &[x]) => b.compute(clamp(x, -1, 1)),
        (Op::Relu, &[x]) => b.maximum(x, 0),
        (Op::Relu6, &[x]) => b.compute(clamp(x, 0, 6)),
        (Op::Square, &[x]) => b.mul(x, x),
        (Op::SquaredDifference, &[x, y]) => b.compute((x - y) * (x - y)),
        (Op::FloorDiv | Op::Div { .. }, &[x, y]) if is_narrow(b, x) && is_narrow(b, y) => {
            let quotient = call.emit_changing(b, 0..2, |b, x| b.cast(x, DType::I32))?[0];
            b.cast(quotient, dtype)
        }
        (Op::FloorDiv, &[x, y]) => floor_quotient(b, x, y),
        // Rounding toward zero gives one more than the floor for a negative quotient with a remainder.
        (Op::Div { .. }, &[x, y]) => {
            let low = floor_div(x, y);
            b.compute(cast(less(&low, 0) & not_equal(floor_mod(x, y), 0), dtype) + low)
        }
        (Op::Pow, &[x, y]) => power(b, x, y),
        (Op::BitwiseXor, &[x, y]) => xor_by_words(b, x, y),
        (Op::RightShift, &[x, count]) => shift_by_division(b, x, count),
        (&Op::ArgMax { index_type }, &[x, axis]) => {
            first_extreme(b, Op::ReduceMax { keep_dims: true }, [x, axis], index_type)
        }
        (&Op::ArgMin { index_type }, &[x, axis]) => {
            first_extreme(b, Op::ReduceMin { keep_dims: true }, [x, axis], index_type)
        }
        (&Op::BatchMatMul { adj_x, adj_y, .. }, &[x, y]) => {
            sum_of_products(b, [x, y], [adj_x, adj_y])
        }
        (Op::UnsortedSegmentSum, _) => segments(b, call, Op::ADD, 0),
        (Op::UnsortedSegmentProd, _) => segments(b, call, Op::MUL, 1),
        (Op::UnsortedSegmentMax, _) => segments(b, call, Op::Maximum, i64::MIN),
        (Op::UnsortedSegmentMin, _) => segments(b, call, Op::Minimum, i64::MAX),
        // It only copies, so the bits can travel as floats.
        (Op::ResizeNearestNeighbor { .. }, _) if dtype == DType::I32 => {
            let bits =
                call.emit_changing(b, [0], |b, x| b.emit(Op::Bitcast { to: DType::F32 }, &[x]))?;
            b.emit(Op::Bitcast { to: dtype }, &bits)
        }
        (&Op::Unpack { count, axis }, &[x]) => {
            let entry = |index: i32| {
                let index = b.int(index.into());
                b.gather(x, index, axis)
            };
            return (0..count).map(entry).collect::<Result<_>>().map(Some);
        }
        _ => return Ok(None),
    })
}

fn xor_by_words(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    // The words are a new last axis, so the shapes must agree before.
    let [x, y] = b.broadcast_pair([x, y])?;
    let x = b.emit(Op::Bitcast { to: DType::I32 }, &[x])?;
    let y = b.emit(Op::Bitcast { to: DType::I32 }, &[y])?;
    let words = b.compute(xor(x, y))?;
    b.emit(Op::Bitcast { to: DType::I64 }, &[words])
}

fn shift_by_division(b: &mut Builder, x: Value, count: Value) -> Result<Value> {
    // 2^63 does not fit. A shift by that leaves only the sign.
    let powers = (0..64).map(|bit: u32| 1 << bit.min(62));
    let powers = b.literal(Constant::from_integers(DType::I64, &[64], powers));
    let divisor = b.gather(powers, count, 0)?;
    let sign = -cast(less(x, 0), DType::I64);
    b.compute(select(less(count, 63), floor_div(x, divisor), sign))
}

/// A small matrix product, by way of a tensor that holds all its terms.
fn sum_of_products(
    b: &mut Builder,
    [x, y]: [Value; 2],
    [adj_x, adj_y]: [bool; 2],
) -> Result<Value> {
    // Both get the summed axis last.
    let x = if adj_x { b.transpose_matrices(x)? } else { x };
    let y = if adj_y { y } else { b.transpose_matrices(y)? };
    let rows = b.expand_dims(x, -2)?;
    let columns = b.expand_dims(y, -3)?;
    let terms = b.compute(rows * columns)?;
    b.sum(terms, &[-1])
}

/// Whether all elements certainly fit an `i32`, as sizes do.
fn is_narrow(b: &Builder, x: Value) -> bool {
    let fits = |dim: &Dim| match dim.known() {
        Some(number) => number.unsigned_abs() <= i32::MAX as u64,
        None => dim.is_same(*dim),
    };
    b.integers(x)
        .is_some_and(|elements| elements.iter().all(fits))
}

/// Each division in floats gives 22 more bits of the nearest quotient, which is the floor or one above it.
fn floor_quotient(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    let estimate = |rest: Formula| {
        let quotient = cast(rest, DType::F32) / cast(y, DType::F32);
        cast(round(quotient), DType::I64)
    };
    let mut nearest = b.compute(estimate(x.into()))?;
    for _ in 0..2 {
        nearest = b.compute(nearest + estimate(x - nearest * y))?;
    }

    let is_above_floor = not_equal(x - nearest * y, floor_mod(x, y));
    b.compute(nearest - cast(is_above_floor, DType::I64))
}

/// Squares and multiplies. Beyond 63, only an exponent's parity matters to a result that does not overflow.
fn power(b: &mut Builder, mut base: Value, exponent: Value) -> Result<Value> {
    let bounded = minimum(exponent, floor_mod(exponent, 2) + 62);
    let exponent = b.compute(cast(bounded, DType::I32))?;

    let mut result = Formula::from(1);
    for bit in 0..6 {
        let is_set = equal(floor_mod(floor_div(exponent, 1 << bit), 2), 1);
        result = result * select(is_set, base, 1);
        base = b.mul(base, base)?;
    }
    b.compute(result)
}

/// The first index at which `x` equals its `reduction`. ARG_MAX takes the booleans that mark those.
fn first_extreme(
    b: &mut Builder,
    reduction: Op,
    [x, axis]: [Value; 2],
    index_type: DType,
) -> Result<Value> {
    let extreme = b.emit(reduction, &[x, axis])?;
    let is_extreme = b.equal(x, extreme)?;
    b.emit(Op::ArgMax { index_type }, &[is_extreme, axis])
}

/// Combines the rows of each segment by the elementwise `op`.
fn segments(b: &mut Builder, call: Call, op: Op, neutral: i64) -> Result<Value> {
    let (rows, ids, count) = (call.operands[0], call.operands[1], call.operands[2]);

    // The rows with negative ids go to a new first segment. Each segment gets a neutral row, so that none is empty.
    let count = b.reshape(count, &[])?;
    let all = b.add(count, 1)?;
    let ids = b.compute(clamp(ids, -1, count) + 1)?;
    let parts = [b.checked_index(ids, all)?, b.iota(all)?];
    let ids = Ids {
        ids: b.concat(&parts, 0)?,
        count: all,
    };

    let mut dims = b.dims(rows)?;
    dims[0] = b.dims(parts[1])?[0];
    let neutral = b.scalar(b.dtype(rows)?, neutral)?;
    let neutrals = b.broadcast_to(neutral, &dims)?;
    let rows = b.concat(&[rows, neutrals], 0)?;

    let combined = if op == Op::ADD {
        ids.scattered_sums(b, rows)?
    } else {
        ids.combined(b, rows, op)?
    };
    b.slice_axis(combined, 0, 1, count)
}
