//! HistogramFixedWidth.
//!
//! TensorFlow finds a value's bin in doubles, as `(x - low) / (high / bins - low / bins)`, and their rounding
//! decides where a value on an edge goes. LiteRT has no arithmetic on doubles, so this does the same steps in
//! fixed point on `i64`. A cast to `f64` and back rounds such a number as a double would be rounded. Where a
//! step loses bits it rounds to odd, so that the later rounding cannot mistake the result for a tie.

use tflconv_schema::{DType, Op};

use super::{Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::index_scalar;
use crate::build::recipes::segments::count_ids;
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

/// The integer that stands for the leading bit of the range's larger end.
const ONE: f64 = (1u64 << 58) as f64;
/// Up to here, a quotient in floats is less than half a bin off.
const MAX_BINS: i64 = 1 << 20;

pub(super) fn histogram(node: &Node, b: &mut Builder) -> Result<Values> {
    let [values, range, bins] = node.inputs()?;
    let dtype = b.dtype(values)?;
    ensure!(
        dtype == DType::F32 || dtype.is_index(),
        "values of type {dtype} are not supported"
    );
    let values = b.reshape(values, &[-1])?;
    let [low, high] = b.unpack(range, 0)?;

    // An empty range fails the run, as it does in TensorFlow.
    let bins = index_scalar(b, bins)?;
    let last = b.compute(select(less(low, high), bins - 1, -1))?;
    let limit = b.int(MAX_BINS);
    let last = b.checked_index(last, limit)?;
    let bins = b.add(last, 1)?;

    let [low_scale, high_scale] = [scale_of(b, low)?, scale_of(b, high)?];
    let scale = b.maximum(low_scale, high_scale)?;
    let high_share = share(b, high, scale, bins)?;
    let low_share = share(b, low, scale, bins)?;
    let step = b.compute(as_double(high_share - low_share))?;

    let inside = b.compute(clamp(values, low, high))?;
    let offsets = fixed_point(b, inside, scale)? - fixed_point(b, low, scale)?;
    let offsets = b.compute(as_double(offsets))?;
    let ids = quotient(b, offsets, step, bins)?;

    // A NaN is an error too, so it gets a bin that does not exist.
    let ids = b.compute(select(equal(values, values), minimum(ids, last), bins))?;
    let counts = count_ids(b, ids, bins)?;
    one(b.cast(counts, node.attr_or("dtype", DType::I32)?))
}

fn as_double(x: Formula) -> Formula {
    cast(cast(x, DType::F64), DType::I64)
}

fn to_odd(rounded_down: Formula, is_exact: Formula) -> Formula {
    let odd = 1 - floor_mod(&rounded_down, 2) + &rounded_down;
    select(is_exact, rounded_down, odd)
}

/// Divides by `power`, a float that is a power of two and at least 1.
fn shifted_right(x: Formula, power: Formula) -> Formula {
    let divisor = cast(minimum(power, ONE * 16.0), DType::I64);
    to_odd(floor_div(&x, &divisor), equal(floor_mod(x, divisor), 0))
}

/// The largest power of two that does not exceed a positive number, as a float.
fn leading_bit(b: &mut Builder, x: impl Into<Formula>) -> Result<Value> {
    const FRACTIONS: i32 = 1 << 23;
    let x = b.compute(cast(x, DType::F32))?;
    let bits = b.emit(Op::Bitcast { to: DType::I32 }, &[x])?;
    let exponent = b.compute(bits - floor_mod(bits, FRACTIONS))?;
    b.emit(Op::Bitcast { to: DType::F32 }, &[exponent])
}

fn scale_of(b: &mut Builder, x: Value) -> Result<Value> {
    let least = if b.dtype(x)?.is_integer() {
        1.0
    } else {
        f32::MIN_POSITIVE
    };
    leading_bit(b, maximum(abs(cast(x, DType::F32)), least))
}

/// `x` in units of `scale / ONE`.
fn fixed_point(b: &mut Builder, x: Value, scale: Value) -> Result<Value> {
    if b.dtype(x)?.is_float() {
        let scaled = x / scale * ONE;
        let whole = floor(&scaled);
        return b.compute(to_odd(cast(&whole, DType::I64), equal(whole, scaled)));
    }

    // The doubles that lie nearest to larger integers do not fit an `i64`.
    const LARGEST: i64 = i64::MAX - 1023;
    let x = as_double(minimum(cast(x, DType::I64), LARGEST));
    let raised = x * cast(maximum(ONE / scale, 1), DType::I64);
    b.compute(shifted_right(raised, maximum(scale / ONE, 1)))
}

/// The double `end / bins` in units of `scale / ONE`, times the leading bit of `bins` to keep its digits.
fn share(b: &mut Builder, end: Value, scale: Value, bins: Value) -> Result<Value> {
    // A double is rounded at its own scale, however small it is beside the other end.
    let own_scale = scale_of(b, end)?;
    let end = fixed_point(b, end, own_scale)?;
    let gain = cast(leading_bit(b, bins)?, DType::I64);
    let bins = cast(bins, DType::I64);

    let rest = floor_mod(end, &bins) * &gain;
    let share = floor_div(end, &bins) * gain + floor_div(&rest, &bins);
    let share = as_double(to_odd(share, equal(floor_mod(rest, bins), 0)));
    b.compute(shifted_right(share, scale / own_scale))
}

/// The whole part of the doubles `offsets / step`, where `step` has the gain of [`share`].
fn quotient(b: &mut Builder, offsets: Value, step: Value, bins: Value) -> Result<Value> {
    let gain = leading_bit(b, bins)?;
    let estimate = cast(offsets, DType::F32) / cast(step, DType::F32) * gain;
    let nearest = b.compute(maximum(round(estimate), 1))?;

    // How far each value lies below its nearest edge. The product is split so that it cannot overflow.
    const FAR: i64 = 1 << 34;
    let gain = cast(gain, DType::I64);
    let edge = cast(nearest, DType::I64);
    let coarse = clamp(&edge * floor_div(step, &gain) - offsets, -FAR * 64, FAR);
    let gap = clamp(coarse * &gain + edge * floor_mod(step, gain), 0, FAR);

    // The quotient rounds up to the edge if `gap / step` is at most `binade / 2^53`, half a unit in its last place.
    let binade = leading_bit(b, nearest - 0.5)?;
    let scaled_gap = gap * cast((1 << 23) / binade, DType::I64);
    let is_below = greater(scaled_gap, floor_div(step, 1 << 30));
    b.compute(cast(nearest, DType::I32) - cast(is_below, DType::I32))
}
