//! Arithmetic on a few doubles, spelled out in integers. It gives the very bits that TensorFlow does.
//!
//! Python's `/` on sizes goes through doubles, and a float in their place would now and then move a crop by a pixel.
//! Each operation finds the leading 55 bits or more of its result, with the last one set if any further one is. A
//! CAST to `f64` then rounds that as the hardware would. As in TensorFlow's kernels, subnormal numbers are zero.

use tflconv_schema::DType::{F32, F64, I32, I64};
use tflconv_schema::{Dim, Op};

use super::{Call, Outcome, instead};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::Value;

/// An operation takes some sixty operators, which is for sizes and scalars, and not for layers.
const MAX_ELEMENTS: i64 = 16;

/// The lowest bit of the exponent, and the leading one of a significand.
const UNIT: i64 = 1 << 52;
/// The exponent of a number that equals its significand.
const BIAS: i64 = 1023 + 52;
const INFINITY: i64 = 2047 * UNIT;
const NAN: i64 = INFINITY + UNIT / 2;

pub(super) fn expand(b: &mut Builder, call: Call) -> Outcome {
    if !matches!(call.results[0].element_count(), Dim::Known(..=MAX_ELEMENTS)) {
        return Ok(None);
    }
    match *call.operands {
        [x] => unary(b, call.op, x),
        [x, y] if call.op.is_broadcasting() => binary(b, call.op, x, y),
        _ => Ok(None),
    }
}

fn unary(b: &mut Builder, op: &Op, value: Value) -> Outcome {
    let x = Double::of(b, value)?;
    instead(match op {
        Op::Neg => signed(b, x.magnitude.into(), !x.is_negative),
        Op::Abs => from_bits(b, x.magnitude),
        Op::Square => b.mul(value, value),
        Op::Sqrt => square_root(b, x),
        Op::Floor => whole(b, x, x.is_negative.into()),
        Op::Ceil => whole(b, x, !x.is_negative),
        // From 2^52 on, doubles are whole, so a sum with that rounds.
        Op::Round => {
            let magnitude = from_bits(b, x.magnitude)?;
            let rounded = b.compute(magnitude + UNIT as f64 - UNIT as f64)?;
            let rounded = to_bits(b, rounded)?;
            signed(
                b,
                select(less(x.exponent, BIAS), rounded, x.magnitude),
                x.is_negative.into(),
            )
        }
        _ => return Ok(None),
    })
}

fn binary(b: &mut Builder, op: &Op, left: Value, right: Value) -> Outcome {
    let (x, y) = (Double::of(b, left)?, Double::of(b, right)?);
    let are_numbers = !x.is_nan() & !y.is_nan();
    instead(match op {
        _ if *op == Op::ADD => sum(b, x, y),
        _ if *op == Op::SUB => {
            let is_negative = b.compute(!y.is_negative)?;
            sum(b, x, Double { is_negative, ..y })
        }
        _ if *op == Op::MUL => product(b, x, y),
        _ if *op == Op::DIV => quotient(b, x, y),
        Op::FloorDiv => b.compute(floor(left / right)),
        Op::SquaredDifference => b.compute(square(left - right)),
        Op::Maximum => b.compute(select(
            x.is_nan() | (are_numbers & greater(x.rank(), y.rank())),
            left,
            right,
        )),
        Op::Minimum => b.compute(select(
            x.is_nan() | (are_numbers & less(x.rank(), y.rank())),
            left,
            right,
        )),
        Op::NotEqual => b.compute(!are_numbers | not_equal(x.rank(), y.rank())),
        Op::Equal | Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual => {
            b.compute(are_numbers & Formula::Apply(op.clone(), [x.rank(), y.rank()].into()))
        }
        _ => return Ok(None),
    })
}

/// A number is its significand times `2^(exponent - BIAS)`. All but the sign are `i64`.
#[derive(Clone, Copy)]
struct Double {
    is_negative: Value,
    /// The bits without the sign.
    magnitude: Value,
    exponent: Value,
    /// From 2^52 to below 2^53, even where the number is zero.
    significand: Value,
}

impl Double {
    fn of(b: &mut Builder, x: Value) -> Result<Self> {
        let bits = to_bits(b, x)?;
        let is_negative = b.less(bits, 0)?;
        let magnitude = select(is_negative, bits - i64::MIN, bits);
        let magnitude = b.compute(select(less(&magnitude, UNIT), 0, magnitude))?;
        Ok(Self {
            is_negative,
            magnitude,
            exponent: exponent_of(b, magnitude)?,
            significand: b.compute(floor_mod(magnitude, UNIT) + UNIT)?,
        })
    }

    fn is_zero(self) -> Formula {
        equal(self.magnitude, 0)
    }

    fn is_infinite(self) -> Formula {
        equal(self.magnitude, INFINITY)
    }

    fn is_nan(self) -> Formula {
        greater(self.magnitude, INFINITY)
    }

    /// An integer that is ordered as the number is.
    fn rank(self) -> Formula {
        select(self.is_negative, -self.magnitude, self.magnitude)
    }
}

fn to_bits(b: &mut Builder, x: impl Into<Formula>) -> Result<Value> {
    let x = b.compute(x)?;
    b.emit(Op::Bitcast { to: I64 }, &[x])
}

fn from_bits(b: &mut Builder, bits: impl Into<Formula>) -> Result<Value> {
    let bits = b.compute(bits)?;
    b.emit(Op::Bitcast { to: F64 }, &[bits])
}

fn signed(b: &mut Builder, magnitude: Formula, is_negative: Formula) -> Result<Value> {
    from_bits(b, select(is_negative, &magnitude + i64::MIN, magnitude))
}

fn exponent_of(b: &mut Builder, magnitude: Value) -> Result<Value> {
    let words = b.emit(Op::Bitcast { to: I32 }, &[magnitude])?;
    let [_, high] = b.unpack(words, -1)?;
    b.compute(cast(floor_div(high, 1 << 20), I64))
}

/// `x >> count`, for a result of at most 53 bits. LiteRT can neither shift nor divide an `i64`, but lowering the
/// exponent of a double does both.
fn shifted(b: &mut Builder, x: impl Into<Formula>, count: u32) -> Result<Value> {
    let x = x.into();
    let bits = to_bits(b, cast(&x - floor_mod(&x, 1i64 << count), F64))?;
    let smaller = from_bits(b, maximum(bits - i64::from(count) * UNIT, 0))?;
    b.cast(smaller, I64)
}

/// Sets the last bit of `truncated` if anything was lost.
fn sticky(truncated: Formula, is_inexact: Formula) -> Formula {
    select(
        is_inexact,
        &truncated - floor_mod(&truncated, 2) + 1,
        truncated,
    )
}

/// The magnitude of the double that is nearest to `digits * 2^power`.
fn rounded(b: &mut Builder, digits: Formula, power: Formula) -> Result<Formula> {
    let bits = to_bits(b, cast(digits, F64))?;
    let exponent = exponent_of(b, bits)? + &power;
    let finite = select(equal(bits, 0) | less(&exponent, 1), 0, bits + power * UNIT);
    Ok(select(less(exponent, 2047), finite, INFINITY))
}

fn sum(b: &mut Builder, x: Double, y: Double) -> Result<Value> {
    /// How far the significand of the larger term is moved up.
    const GUARD: i64 = 9;
    let exponent = b.maximum(x.exponent, y.exponent)?;

    let mut aligned = |term: Double| -> Result<Formula> {
        // Below 1, only the sticky bit is left.
        let own = maximum(term.exponent - exponent + (BIAS + GUARD), 1022);
        let bits = b.compute(select(
            term.is_zero(),
            0,
            (own - 1) * UNIT + term.significand,
        ))?;
        let truncated = cast(from_bits(b, bits)?, I64);
        let is_inexact = not_equal(to_bits(b, cast(&truncated, F64))?, bits);
        let digits = sticky(truncated, is_inexact);
        Ok(select(term.is_negative, -&digits, digits))
    };
    let total = aligned(x)? + aligned(y)?;
    let total = b.compute(total)?;
    let magnitude = rounded(b, maximum(total, -total), exponent - (BIAS + GUARD))?;

    let cancels = x.is_infinite() & y.is_infinite() & not_equal(x.is_negative, y.is_negative);
    let magnitude = select(x.is_infinite() | y.is_infinite(), INFINITY, magnitude);
    let magnitude = select(x.is_nan() | y.is_nan() | cancels, NAN, magnitude);
    signed(
        b,
        magnitude,
        less(total, 0) | (x.is_negative & y.is_negative),
    )
}

/// Long multiplication, in two digits of 26 bits and more.
fn product(b: &mut Builder, x: Double, y: Double) -> Result<Value> {
    const DIGIT: i64 = 1 << 26;
    let (x_high, y_high) = (
        shifted(b, x.significand, 26)?,
        shifted(b, y.significand, 26)?,
    );
    let (x_low, y_low) = (
        floor_mod(x.significand, DIGIT),
        floor_mod(y.significand, DIGIT),
    );

    let low = &x_low * &y_low;
    let middle = x_high * y_low + x_low * y_high + shifted(b, &low, 26)?;
    let leading = x_high * y_high * (1 << 8) + shifted(b, &middle, 18)?;
    let is_inexact = not_equal(floor_mod(low, DIGIT) + floor_mod(middle, 1 << 18), 0);
    let power = x.exponent + y.exponent + (26 + 18 - 2 * BIAS);
    let magnitude = rounded(b, sticky(leading, is_inexact), power)?;

    let is_zero = x.is_zero() | y.is_zero();
    let is_infinite = x.is_infinite() | y.is_infinite();
    with_exceptions(b, [x, y], magnitude, is_zero, is_infinite)
}

/// Long division, in which floats estimate three digits of 19 bits. The terms of a remainder wrap around, but it fits.
fn quotient(b: &mut Builder, x: Double, y: Double) -> Result<Value> {
    const DIGIT: i32 = 1 << 19;
    let mut rest = x.significand;
    let mut digits = b.scalar(I64, 0)?;
    for _ in 0..3 {
        let digit = cast(
            round(cast(rest, F32) / cast(y.significand, F32) * DIGIT),
            I64,
        );
        rest = b.compute(rest * DIGIT - &digit * y.significand)?;
        digits = b.compute(digits * DIGIT + digit)?;
    }
    let magnitude = rounded(b, settled(digits, rest), x.exponent - y.exponent - 3 * 19)?;

    let is_zero = x.is_zero() | y.is_infinite();
    let is_infinite = x.is_infinite() | y.is_zero();
    with_exceptions(b, [x, y], magnitude, is_zero, is_infinite)
}

/// Gives a product or a quotient its sign, and its value where an operand is zero or not finite.
fn with_exceptions(
    b: &mut Builder,
    [x, y]: [Double; 2],
    magnitude: Formula,
    is_zero: Formula,
    is_infinite: Formula,
) -> Result<Value> {
    let is_nan = x.is_nan() | y.is_nan() | (&is_zero & &is_infinite);
    let magnitude = select(
        is_nan,
        NAN,
        select(is_zero, 0, select(is_infinite, INFINITY, magnitude)),
    );
    signed(b, magnitude, not_equal(x.is_negative, y.is_negative))
}

/// The leading bits of an exact result, from an estimate that is less than 1 off, and a rest with the sign of its error.
fn settled(estimate: Value, rest: Value) -> Formula {
    sticky(estimate - cast(less(rest, 0), I64), not_equal(rest, 0))
}

/// Two steps of Newton's method, each of which appends bits to the root.
fn square_root(b: &mut Builder, x: Double) -> Result<Value> {
    const STEPS: [i64; 2] = [15, 14];
    let is_odd = floor_mod(x.exponent - BIAS, 2);
    let radicand = x.significand * (&is_odd + 1);

    let mut root = b.compute(cast(sqrt(cast(&radicand, F32)), I64))?;
    let mut rest = b.compute(radicand - root * root)?;
    for bits in STEPS {
        let gain = 1i64 << bits;
        let step = cast(round(cast(rest, F32) / cast(root, F32) * (gain / 2)), I64);
        rest = b.compute(rest * (gain * gain) - &step * (root * (2 * gain) + &step))?;
        root = b.compute(root * gain + step)?;
    }

    let half = cast(floor_div(cast(x.exponent - BIAS, I32), 2), I64);
    let magnitude = rounded(b, settled(root, rest), half - STEPS.iter().sum::<i64>())?;
    let magnitude = select(
        x.is_zero() | greater_equal(x.magnitude, INFINITY),
        x.magnitude,
        magnitude,
    );
    signed(
        b,
        select(x.is_negative & !x.is_zero(), NAN, magnitude),
        x.is_negative.into(),
    )
}

/// Drops the fraction, and moves away from zero if there was one and `rounds_away`.
fn whole(b: &mut Builder, x: Double, rounds_away: Formula) -> Result<Value> {
    let has_fraction_bits = less(x.exponent, BIAS);
    let small = b.compute(select(&has_fraction_bits, x.magnitude, 0))?;
    let truncated = cast(from_bits(b, small)?, I64);
    let is_inexact = not_equal(to_bits(b, cast(&truncated, F64))?, small);

    let magnitude = to_bits(
        b,
        cast(truncated + cast(is_inexact & rounds_away, I64), F64),
    )?;
    signed(
        b,
        select(has_fraction_bits, magnitude, x.magnitude),
        x.is_negative.into(),
    )
}
