//! The error and gamma functions, from approximations good to single precision.

use std::f64::consts::PI;

use super::elementary::polynomial;
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::Value;

/// A minimax fit of `atanh(erf(x))`, with a relative error of 1e-7. Beyond 4 the result is 1 anyway.
pub(crate) fn erf(x: Value) -> Formula {
    const FIT: [f64; 7] = [
        1.128379274,
        0.1027690545,
        -1.918261723e-4,
        -6.197904042e-4,
        8.764025151e-5,
        -5.669101989e-6,
        1.418985194e-7,
    ];
    tanh(x * polynomial(&minimum(x * x, 16), &FIT))
}

/// A least-squares fit of what remains of the logarithm, so the relative error is 1e-6 far into the tail.
pub(crate) fn erfc(x: Value) -> Formula {
    const FIT: [f64; 9] = [
        -1.2652555,
        0.994281192,
        0.42821257,
        -0.185817516,
        0.717268698,
        -1.5615928,
        1.261344794,
        -0.441767618,
        0.053325133,
    ];
    let t = 2 / (abs(x) + 2);
    let tail = exp(polynomial(&t, &FIT) - x * x) * t;
    select(less(x, 0), 2 - &tail, tail)
}

/// The logarithm of the gamma function's magnitude.
pub(crate) fn lgamma(b: &mut Builder, x: Value) -> Result<Value> {
    let reflected = |x, value| PI.ln() - log(abs(sin(angle(x)))) - value;
    with_reflection(b, x, positive_lgamma, reflected)
}

/// The derivative of [`lgamma`].
pub(crate) fn digamma(b: &mut Builder, x: Value) -> Result<Value> {
    let reflected = |x, value| value - PI * cos(angle(x)) / sin(angle(x));
    with_reflection(b, x, positive_digamma, reflected)
}

/// `pi * x` less its whole half turns, which would only cost digits.
fn angle(x: Value) -> Formula {
    (x - round(x)) * PI
}

/// Asymptotic series hold from here on; smaller arguments are stepped up by as much.
const ASYMPTOTIC: i32 = 5;

/// Below one half, the function follows from its value at `1 - x`. `positive` is given an argument of at
/// least one half, and that argument stepped up to where the series holds.
fn with_reflection(
    b: &mut Builder,
    x: Value,
    positive: fn(Value, Value) -> Formula,
    reflected: fn(Value, Value) -> Formula,
) -> Result<Value> {
    let z = b.compute(select(less(x, 0.5), 1 - x, x))?;
    let large = b.compute(select(less(z, ASYMPTOTIC), z + ASYMPTOTIC, z))?;
    let value = b.compute(positive(z, large))?;
    b.compute(select(less(x, 0.5), reflected(x, value), value))
}

fn positive_lgamma(z: Value, large: Value) -> Formula {
    const SERIES: [f64; 3] = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0];
    let series = polynomial(&(1 / (large * large)), &SERIES) / large;
    let stirling = (large - 0.5) * (log(large) - 1) + ((2.0 * PI).ln() - 1.0) / 2.0 + series;

    // Each step up multiplied the gamma function by its argument.
    let steps = (1..ASYMPTOTIC).fold(Formula::from(z), |product, step| product * (z + step));
    stirling - select(less(z, ASYMPTOTIC), log(steps), 0)
}

fn positive_digamma(z: Value, large: Value) -> Formula {
    const SERIES: [f64; 4] = [0.0, 1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0];
    let series = polynomial(&(1 / (large * large)), &SERIES);

    // Each step up added the reciprocal of its argument.
    let steps = (1..ASYMPTOTIC).fold(1 / z, |sum, step| sum + 1 / (z + step));
    log(large) - 0.5 / large - series - select(less(z, ASYMPTOTIC), steps, 0)
}
