//! The elementary functions and activations that no builtin computes, in forms that keep their digits.

use std::f64::consts::LN_2;

use tflconv_schema::{DType, Op};

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::Value;

/// The lowest coefficient comes first.
pub(crate) fn polynomial(x: &Formula, coefficients: &[f64]) -> Formula {
    let (&highest, lower) = coefficients.split_last().expect("there are coefficients");
    let mut sum = Formula::from(highest);
    for &coefficient in lower.iter().rev() {
        sum = sum * x + coefficient;
    }
    sum
}

/// LiteRT's SIGN makes zero of a NaN, which every framework passes on.
pub(crate) fn sign_or_nan(b: &mut Builder, x: Value) -> Result<Value> {
    if !b.dtype(x)?.is_float() {
        return b.compute(sign(x));
    }
    // No kernel compares doubles, and a NaN survives the cast.
    let single = b.cast(x, DType::F32)?;
    b.compute(select(equal(single, single), sign(x), x))
}

/// An identity that, unlike `exp(x) - 1`, cancels nothing near zero.
pub(crate) fn expm1(x: impl Into<Formula>) -> Formula {
    let x = x.into();
    tanh(&x * 0.5) * (exp(&x) + 1)
}

/// Near zero, where the sum would lose digits, this is the series of `2 atanh(x / (2 + x))`.
pub(crate) fn log1p(x: impl Into<Formula>) -> Formula {
    let x = x.into();
    let ratio = &x / (&x + 2);
    let series = polynomial(&(&ratio * &ratio), &[2.0, 2.0 / 3.0, 2.0 / 5.0]) * ratio;
    select(less(abs(&x), 0.125), series, log(&x + 1))
}

/// `log(1 + exp(x))` for `x <= 0`. Where the logarithm has lost its digits, the two bounds are close.
fn log1p_exp(x: Formula) -> Formula {
    let power = exp(x);
    clamp(log(&power + 1), &power / (&power + 1), power)
}

/// `log(exp(x) + exp(y))`, without overflow.
pub(crate) fn log_add_exp(x: Value, y: Value) -> Formula {
    let larger = maximum(x, y);
    // The difference of two equal infinities would be NaN.
    let gap = select(equal(x, y), 0, minimum(x, y) - &larger);

    // LiteRT's ADD clamps its result to the finite numbers, so an infinity must go around it.
    select(
        equal(abs(&larger), f64::INFINITY),
        &larger,
        &larger + log1p_exp(gap),
    )
}

pub(crate) fn softplus(x: Value) -> Formula {
    relu(x) + log1p_exp(-abs(x))
}

pub(crate) fn softsign(x: Value) -> Formula {
    x / (abs(x) + 1)
}

/// `scale * x` above zero, and `scale * alpha * (exp(x) - 1)` below.
pub(crate) fn selu(b: &mut Builder, x: Value, alpha: f32, scale: f64) -> Result<Value> {
    // ELU has no `alpha`, but LEAKY_RELU scales just the part that needs it.
    let exponential = b.emit(Op::Elu, &[x])?;
    let leaky = b.emit(Op::LeakyRelu { alpha }, &[exponential])?;
    b.mul(leaky, scale)
}

pub(crate) fn tan(x: Value) -> Formula {
    sin(x) / cos(x)
}

pub(crate) fn atan(b: &mut Builder, x: Value) -> Result<Value> {
    let one = b.scalar(b.dtype(x)?, 1)?;
    b.atan2(x, one)
}

pub(crate) fn asin(b: &mut Builder, x: Value) -> Result<Value> {
    let cosine = b.compute(other_leg(x))?;
    b.atan2(x, cosine)
}

pub(crate) fn acos(b: &mut Builder, x: Value) -> Result<Value> {
    let sine = b.compute(other_leg(x))?;
    b.atan2(sine, x)
}

/// `sqrt(1 - x * x)`, factored so that nothing cancels near 1.
fn other_leg(x: Value) -> Formula {
    sqrt((1 - x) * (1 + x))
}

/// A difference of exponentials would cancel near zero.
pub(crate) fn sinh(x: Value) -> Formula {
    tanh(x) * cosh(x)
}

/// Halving inside the exponential keeps it finite for as long as the result is.
pub(crate) fn cosh(x: Value) -> Formula {
    exp(x - LN_2) + exp(-LN_2 - x)
}

pub(crate) fn asinh(x: Value) -> Formula {
    let excess = abs(x) + x * x / (1 + sqrt(1 + x * x));
    sign(x) * area_function(abs(x), excess)
}

pub(crate) fn acosh(x: Value) -> Formula {
    area_function(x.into(), x - 1 + sqrt(x - 1) * sqrt(x + 1))
}

pub(crate) fn atanh(x: Value) -> Formula {
    (log1p(x) - log1p(-x)) * 0.5
}

/// An inverse hyperbolic function, which is `log(1 + excess)` and tends to `log(2 x)`.
fn area_function(x: Formula, excess: Formula) -> Formula {
    // From here on, 1 is lost beside the square of a number, and that square may overflow.
    const HUGE: f64 = 1e4;
    select(greater(&x, HUGE), log(&x) + LN_2, log1p(excess))
}

/// The quotient, rounded towards zero.
pub(crate) fn truncated_div(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    let quotient = x / y;
    if b.dtype(x)?.is_integer() {
        return b.compute(quotient);
    }
    b.compute(select(
        less(&quotient, 0),
        ceil(&quotient),
        floor(&quotient),
    ))
}

/// The remainder that has the sign of `x`, as C's `%` and `fmod` give.
pub(crate) fn truncated_mod(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    if b.dtype(x)?.is_integer() {
        return b.compute(x - x / y * y);
    }
    b.compute(sign(x) * floor_mod(abs(x), abs(y)))
}

pub(crate) fn is_finite(x: Value) -> Formula {
    less(abs(x), f64::INFINITY)
}
