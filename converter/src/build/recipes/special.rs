//! The error, gamma and modified Bessel functions, from approximations good to single precision.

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

/// `exp(-|x|)` times the modified Bessel function of order 0. A least-squares fit, with a relative error of 1e-6.
pub(crate) fn bessel_i0e(x: Value) -> Formula {
    const FIT: [f64; 15] = [
        0.595227208,
        -0.381002845,
        0.384170285,
        -0.354767624,
        0.158163353,
        0.105564862,
        -0.123231842,
        -0.0713033856,
        0.0847244402,
        0.0602267707,
        -0.0500633883,
        -0.0333231591,
        0.0207031423,
        0.00805167377,
        -0.00419701381,
    ];
    bessel_fit(x, &FIT)
}

/// As [`bessel_i0e`], of order 1.
pub(crate) fn bessel_i1e(x: Value) -> Formula {
    const FIT: [f64; 15] = [
        0.964249731,
        -1.05339674,
        0.70005605,
        -0.11113776,
        -0.254719024,
        0.0976085136,
        0.164230289,
        -0.0362612527,
        -0.138799348,
        -0.00518435455,
        0.100599795,
        0.0133557997,
        -0.0472638051,
        -0.00455168117,
        0.010156044,
    ];
    bessel_fit(x, &FIT) * (x / (abs(x) + 3))
}

/// Both fall off as `1 / sqrt(|x|)`. What remains is a polynomial, once all magnitudes are mapped to -1..1.
fn bessel_fit(x: Value, fit: &[f64]) -> Formula {
    let shifted = abs(x) + 3;
    polynomial(&(1 - 6 / &shifted), fit) / sqrt(shifted)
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
