//! Functions of complex numbers, in terms of the exponential and the logarithm that the targets spell out.

use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::elementary::{cosh, sinh};
use crate::error::Result;
use crate::ir::Value;

pub(super) fn power(b: &mut Builder, z: Value, exponent: Value) -> Result<Value> {
    // The logarithm of zero would make a NaN of each of its powers.
    let of_zero = cast(equal(exponent, 0), b.dtype(z)?);
    b.compute(select(equal(z, 0), of_zero, exp(exponent * log(z))))
}

pub(super) fn inverse_root(b: &mut Builder, z: Value) -> Result<Value> {
    b.compute(1 / sqrt(z))
}

pub(super) fn sine(b: &mut Builder, z: Value) -> Result<Value> {
    let [x, y] = b.parts(z)?;
    join(b, [sin(x) * cosh(y), cos(x) * sinh(y)])
}

pub(super) fn cosine(b: &mut Builder, z: Value) -> Result<Value> {
    let [x, y] = b.parts(z)?;
    join(b, [cos(x) * cosh(y), -sin(x) * sinh(y)])
}

/// The sum formula of the tangent, which stays finite however large the real part is.
pub(super) fn hyperbolic_tangent(b: &mut Builder, z: Value) -> Result<Value> {
    let [x, y] = b.parts(z)?;
    let above = join(b, [tanh(x) * cos(y), sin(y)])?;
    let below = join(b, [cos(y), tanh(x) * sin(y)])?;
    b.div(above, below)
}

fn join(b: &mut Builder, parts: [Formula; 2]) -> Result<Value> {
    let parts = b.compute_parts(parts)?;
    b.complex(parts)
}
