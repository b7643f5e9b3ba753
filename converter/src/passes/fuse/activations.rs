//! Activations that TensorFlow has no op for.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use tflconv_schema::Op;

use super::Fuser;
use super::algebra::is_near;
use crate::build::recipes::special::{erf, erfc};
use crate::ir::Value;

/// GELU and hard swish: a multiple of `x` times a gate that depends on `x`.
pub(super) fn gated(f: &mut Fuser, y: Value) -> Option<Value> {
    f.builtin(y)
        .filter(|(op, _)| matches!(**op, Op::MUL | Op::DIV) && f.is_float(y))?;
    let (number, factors) = f.factors(y);
    let &[first, second] = &factors[..] else {
        return None;
    };
    [(first, second), (second, first)]
        .into_iter()
        .find_map(|(x, gate)| {
            let op = match f.operands(gate, &Op::Relu6) {
                Some([sum])
                    if is_near(number, 1.0 / 6.0)
                        && f.is_polynomial(sum, x, [3.0, 1.0, 0.0, 0.0]) =>
                {
                    Op::HardSwish
                }
                _ if is_near(number, 0.5) => gelu_with(f, x, gate)?,
                _ => return None,
            };
            f.are_alike(x, y).then(|| f.emit(op, &[x]).ok())?
        })
}

/// The GELU that has this gate. The builder shares equal ops, so a formula matches if emitting it adds none.
fn gelu_with(f: &mut Fuser, x: Value, gate: Value) -> Option<Op> {
    const SLOPE: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    if let Some([is_negative, ..]) = f.operands::<3>(gate, &Op::SelectV2) {
        let [z, _] = f.operands(is_negative, &Op::Less)?;
        let is_exact = f.is_polynomial(z, x, [0.0, -FRAC_1_SQRT_2, 0.0, 0.0])
            && f.compute(erfc(z)) == Ok(gate);
        return is_exact.then_some(Op::Gelu { approximate: false });
    }
    let [curve, _] = f
        .either_way(gate, &Op::ADD)?
        .into_iter()
        .find(|&[_, one]| f.splat_value(one) == Some(1.0))?;
    let [inner] = f.operands(curve, &Op::Tanh)?;
    if f.is_polynomial(inner, x, [0.0, SLOPE, 0.0, SLOPE * 0.044715]) {
        return Some(Op::Gelu { approximate: true });
    }
    let [z, _] = f.operands(inner, &Op::MUL)?;
    let is_exact =
        f.is_polynomial(z, x, [0.0, FRAC_1_SQRT_2, 0.0, 0.0]) && f.compute(erf(z)) == Ok(curve);
    is_exact.then_some(Op::Gelu { approximate: false })
}

/// `maximum(x, slope * x)`, `relu(x) + slopes * minimum(x, 0)` and `relu(x) + -slopes * relu(-x)`.
pub(super) fn leaky(f: &mut Fuser, y: Value) -> Option<Value> {
    let scaled = |x: Value| {
        f.either_way(x, &Op::MUL)?
            .into_iter()
            .find(|&[_, by]| f.constant(by).is_some())
    };
    let suits = |x: Value| f.is_float(x) && f.are_alike(x, y);
    if let Some(orders) = f.either_way(y, &Op::Maximum) {
        let (x, slope) = orders.into_iter().find_map(|[x, other]| {
            let [_, slope] = scaled(other).filter(|&[same, _]| same == x && suits(x))?;
            Some((
                x,
                f.splat_value(slope)
                    .filter(|&slope| 0.0 < slope && slope < 1.0)?,
            ))
        })?;
        return f
            .emit(
                Op::LeakyRelu {
                    alpha: slope as f32,
                },
                &[x],
            )
            .ok();
    }
    let (x, slopes, sign) =
        f.either_way(y, &Op::ADD)?
            .into_iter()
            .find_map(|[positive, negative]| {
                let ([x], [part, slopes]) = (f.operands(positive, &Op::Relu)?, scaled(negative)?);
                let sign = match f.operands(part, &Op::Relu) {
                    Some([negated]) => (f.operands(negated, &Op::Neg) == Some([x])).then_some(-1),
                    None => (bound(f, part, &Op::Minimum) == Some((x, 0.0))).then_some(1),
                };
                Some((x, slopes, sign.filter(|_| suits(x))?))
            })?;
    let slopes = f.mul(slopes, sign).ok()?;
    f.emit(Op::Prelu, &[x, slopes]).ok()
}

/// The tensor that `y` is the maximum or minimum of, and the number beside it.
fn bound(f: &Fuser, y: Value, op: &Op) -> Option<(Value, f64)> {
    f.either_way(y, op)?
        .into_iter()
        .find_map(|[x, limit]| Some((x, f.splat_value(limit).filter(|_| f.are_alike(x, y))?)))
}

/// Bounds that a builtin has, and that layers can then take over.
pub(super) fn clamp(f: &mut Fuser, y: Value) -> Option<Value> {
    let lower = |y: Value| {
        bound(f, y, &Op::Maximum).or_else(|| f.operands(y, &Op::Relu).map(|[x]| (x, 0.0)))
    };
    let upper = |y: Value| bound(f, y, &Op::Minimum);
    let (x, low, high) = match (lower(y), upper(y)) {
        (Some((x, low)), _) => upper(x).map_or((x, low, f64::INFINITY), |(x, high)| (x, low, high)),
        (_, Some((x, high))) => lower(x).map(|(x, low)| (x, low, high))?,
        _ => return None,
    };
    let op = match (low, high) {
        (0.0, f64::INFINITY) => Op::Relu,
        (0.0, 6.0) => Op::Relu6,
        (0.0, 1.0) => Op::Relu0To1,
        (-1.0, 1.0) => Op::ReluN1To1,
        _ => return None,
    };
    f.is_float(x).then(|| f.emit(op, &[x]).ok())?
}
