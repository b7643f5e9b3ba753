//! Functions that no builtin computes, from identities and approximations good to single precision.

use std::f64::consts::{LN_2, PI};

use super::math::{log1p, polynomial};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{Value, Values};

/// From here on, 1 is lost beside the square of a number.
const HUGE: f64 = 1e4;

pub(super) const LOWERINGS: Family = &[
    (&["Tan"], formula!(|x| sin(x) / cos(x))),
    (&["Atan2"], |node, b| {
        let [y, x] = node.inputs()?;
        one(b.atan2(y, x))
    }),
    (&["Atan"], |node, b| {
        angle(node, b, |x| [x.into(), 1.into()])
    }),
    (&["Asin"], |node, b| {
        angle(node, b, |x| [x.into(), sqrt((1 - x) * (1 + x))])
    }),
    (&["Acos"], |node, b| {
        angle(node, b, |x| [sqrt((1 - x) * (1 + x)), x.into()])
    }),
    (&["Sinh"], formula!(|x| tanh(x) * cosh(x))),
    (&["Cosh"], formula!(|x| cosh(x))),
    (
        &["Asinh"],
        formula!(|x| sign(x) * area(abs(x), abs(x) + x * x / (1 + sqrt(1 + x * x)))),
    ),
    (
        &["Acosh"],
        formula!(|x| area(x.into(), x - 1 + sqrt(x - 1) * sqrt(x + 1))),
    ),
    (&["Atanh"], formula!(|x| (log1p(x) - log1p(-x)) * 0.5)),
    (&["Erf"], formula!(|x| erf(x))),
    (&["Erfc"], formula!(|x| erfc(x))),
    (&["Lgamma"], |node, b| {
        let mirrored = |x, value| PI.ln() - log(abs(sin(fraction(x) * PI))) - value;
        gamma_family(node, b, log_gamma, mirrored)
    }),
    (&["Digamma"], |node, b| {
        let mirrored = |x, value| value - PI * cos(fraction(x) * PI) / sin(fraction(x) * PI);
        gamma_family(node, b, digamma, mirrored)
    }),
];

fn angle(node: &Node, b: &mut Builder, sides: fn(Value) -> [Formula; 2]) -> Result<Values> {
    let [x] = node.inputs()?;
    let [opposite, adjacent] = b.compute_parts(sides(x))?;
    let adjacent = b.cast(adjacent, b.dtype(x)?)?;
    one(b.atan2(opposite, adjacent))
}

/// Halving inside the exponential keeps it finite for as long as the result is.
fn cosh(x: Value) -> Formula {
    exp(x - LN_2) + exp(-LN_2 - x)
}

/// An inverse hyperbolic function, which is `log(1 + excess)` and tends to `log(2 x)`.
fn area(x: Formula, excess: Formula) -> Formula {
    select(greater(&x, HUGE), log(&x) + LN_2, log1p(excess))
}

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

fn fraction(x: Value) -> Formula {
    x - round(x)
}

/// Asymptotic series hold from here on; smaller arguments are stepped up by as much.
const ASYMPTOTIC: i32 = 5;

/// Below one half, the function follows from its value at `1 - x`.
fn gamma_family(
    node: &Node,
    b: &mut Builder,
    function: fn(Value, Value) -> Formula,
    mirrored: fn(Value, Value) -> Formula,
) -> Result<Values> {
    let [x] = node.inputs()?;
    let z = b.compute(select(less(x, 0.5), 1 - x, x))?;
    let large = b.compute(select(less(z, ASYMPTOTIC), z + ASYMPTOTIC, z))?;
    let value = b.compute(function(z, large))?;
    one(b.compute(select(less(x, 0.5), mirrored(x, value), value)))
}

fn log_gamma(z: Value, large: Value) -> Formula {
    let series = polynomial(
        &(1 / (large * large)),
        &[1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0],
    ) / large;
    let steps = (1..ASYMPTOTIC).fold(Formula::from(z), |product, step| product * (z + step));
    (large - 0.5) * (log(large) - 1) + ((2.0 * PI).ln() - 1.0) / 2.0 + series
        - select(less(z, ASYMPTOTIC), log(steps), 0)
}

fn digamma(z: Value, large: Value) -> Formula {
    let series = polynomial(
        &(1 / (large * large)),
        &[0.0, 1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0],
    );
    let steps = (1..ASYMPTOTIC).fold(1 / z, |sum, step| sum + 1 / (z + step));
    log(large) - 0.5 / large - series - select(less(z, ASYMPTOTIC), steps, 0)
}
