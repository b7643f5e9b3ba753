//! Activations that sources spell out in several ops.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use tflconv_schema::Op;

use super::Fuser;
use super::algebra::is_near;
use crate::build::formula::{abs, exp};
use crate::build::recipes::elementary::{self, expm1, log1p};
use crate::build::recipes::special::{erf, erfc};
use crate::ir::Value;

/// GELU and hard swish: a multiple of `x` times a gate that depends on `x`.
pub(super) fn gated(f: &mut Fuser, y: Value) -> Option<Value> {
    let (&(Op::MUL | Op::DIV), _) = f.builtin(y)? else {
        return None;
    };
    if !f.is_float(y) {
        return None;
    }
    let (number, factors) = f.factors(y);
    let &[first, second] = &factors[..] else {
        return None;
    };

    for (x, gate) in [(first, second), (second, first)] {
        if let Some(op) = activation_with(f, number, x, gate)
            && f.are_alike(x, y)
        {
            return f.emit(op, &[x]).ok();
        }
    }
    None
}

/// The activation of `x` that is `number * x * gate`.
fn activation_with(f: &mut Fuser, number: f64, x: Value, gate: Value) -> Option<Op> {
    if is_near(number, 0.5) {
        return gelu_with(f, x, gate);
    }

    let [sum] = f.operands(gate, &Op::Relu6)?;
    if is_near(number, 1.0 / 6.0) && f.is_polynomial(sum, x, [3.0, 1.0, 0.0, 0.0]) {
        return Some(Op::HardSwish);
    }
    None
}

/// The GELU that has this gate. The builder shares equal ops, so a formula matches if emitting it adds none.
fn gelu_with(f: &mut Fuser, x: Value, gate: Value) -> Option<Op> {
    const SLOPE: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    const EXACT: Op = Op::Gelu { approximate: false };

    // `erfc(-x / √2)`, whose recipe ends by choosing on the sign of its argument.
    if let Some([is_negative, ..]) = f.operands::<3>(gate, &Op::SelectV2) {
        let [z, _] = f.operands(is_negative, &Op::Less)?;
        if f.is_polynomial(z, x, [0.0, -FRAC_1_SQRT_2, 0.0, 0.0]) && f.compute(erfc(z)) == Ok(gate)
        {
            return Some(EXACT);
        }
        return None;
    }

    // `1 + tanh(inner)`
    let orders = f.either_way(gate, &Op::ADD)?;
    let [curve, _] = orders
        .into_iter()
        .find(|&[_, one]| f.splat_value(one) == Some(1.0))?;
    let [inner] = f.operands(curve, &Op::Tanh)?;
    if f.is_polynomial(inner, x, [0.0, SLOPE, 0.0, SLOPE * 0.044715]) {
        return Some(Op::Gelu { approximate: true });
    }

    // `1 + erf(x / √2)`, whose recipe ends in a TANH too.
    let [z, _] = f.operands(inner, &Op::MUL)?;
    if f.is_polynomial(z, x, [0.0, FRAC_1_SQRT_2, 0.0, 0.0]) && f.compute(erf(z)) == Ok(curve) {
        return Some(EXACT);
    }
    None
}

/// `1 / (1 + exp(-x))`
pub(super) fn logistic(f: &mut Fuser, y: Value) -> Option<Value> {
    let [one, sum] = f.operands(y, &Op::DIV)?;
    for [power, other_one] in f.either_way(sum, &Op::ADD)? {
        if let Some([negated]) = f.operands(power, &Op::Exp)
            && let Some([x]) = f.operands(negated, &Op::Neg)
            && [one, other_one].map(|one| f.splat_value(one)) == [Some(1.0); 2]
            && f.is_float(x)
            && f.are_alike(x, y)
        {
            return f.emit(Op::Logistic, &[x]).ok();
        }
    }
    None
}

/// `select(x > 0, x, below)`, where `below` is that of a leaky ReLU, a PReLU or an ELU.
pub(super) fn by_sign(f: &mut Fuser, y: Value) -> Option<Value> {
    let [is_positive, x, below] = f.operands(y, &Op::SelectV2)?;
    let (Op::Greater | Op::GreaterEqual, &[tested, zero]) = f.builtin(is_positive)? else {
        return None;
    };
    if tested != x || f.splat_value(zero) != Some(0.0) || !f.is_float(x) || !f.are_alike(x, y) {
        return None;
    }
    if is_exponential_part(f, below, is_positive, x) {
        return f.emit(Op::Elu, &[x]).ok();
    }

    let [mut part, slopes] = scaled(f, below)?;
    let slope = f.splat_value(slopes);
    if part != x {
        // A positive factor keeps the sign, so LEAKY_RELU can apply it after the ELU.
        if !is_exponential_part(f, part, is_positive, x) || slope.is_none() {
            return None;
        }
        part = f.emit(Op::Elu, &[x]).ok()?;
    }
    match slope {
        Some(slope) => f
            .emit(
                Op::LeakyRelu {
                    alpha: slope as f32,
                },
                &[part],
            )
            .ok(),
        None => f.emit(Op::Prelu, &[x, slopes]).ok(),
    }
}

/// Whether `part` is `expm1(x)` wherever `x` is not positive. Its recipe ends in a product with a TANH.
fn is_exponential_part(f: &mut Fuser, part: Value, is_positive: Value, x: Value) -> bool {
    let Some([curve, _]) = f.operands(part, &Op::MUL) else {
        return false;
    };
    if f.operands::<1>(curve, &Op::Tanh).is_none() {
        return false;
    }
    f.select(is_positive, 0, x)
        .and_then(|negative| f.compute(expm1(negative)))
        == Ok(part)
}

/// `logaddexp(x, 0)`, which is `select(is_nan(x - 0), x + 0, relu(x) + log1p(exp(-abs(x - 0))))`.
pub(super) fn softplus(f: &mut Fuser, y: Value) -> Option<Value> {
    let [is_nan, if_nan, sum] = f.operands(y, &Op::SelectV2)?;
    let [gap, same_gap] = f.operands(is_nan, &Op::NotEqual)?;
    let [x, zero] = f.operands(gap, &Op::SUB)?;
    let [larger, rest] = f.operands(sum, &Op::ADD)?;

    let is_about_zero = f.splat_value(zero) == Some(0.0)
        && gap == same_gap
        && f.operands(if_nan, &Op::ADD) == Some([x, zero])
        && f.operands(larger, &Op::Relu) == Some([x]);
    if !is_about_zero || !f.are_alike(x, y) || f.compute(log1p(exp(-abs(gap)))) != Ok(rest) {
        return None;
    }
    f.compute(elementary::softplus(x)).ok()
}

/// `[x, factor]`, if `y` is `x` times a constant.
fn scaled(f: &Fuser, y: Value) -> Option<[Value; 2]> {
    let orders = f.either_way(y, &Op::MUL)?;
    orders
        .into_iter()
        .find(|&[_, factor]| f.constant(factor).is_some())
}

/// `maximum(x, slope * x)`
pub(super) fn leaky_relu(f: &mut Fuser, y: Value) -> Option<Value> {
    for [x, other] in f.either_way(y, &Op::Maximum)? {
        if let Some([same, slope]) = scaled(f, other)
            && same == x
            && f.is_float(x)
            && f.are_alike(x, y)
            && let Some(slope) = f.splat_value(slope)
            && 0.0 < slope
            && slope < 1.0
        {
            return f
                .emit(
                    Op::LeakyRelu {
                        alpha: slope as f32,
                    },
                    &[x],
                )
                .ok();
        }
    }
    None
}

/// `relu(x) + slopes * minimum(x, 0)` and `relu(x) + -slopes * relu(-x)`.
pub(super) fn prelu(f: &mut Fuser, y: Value) -> Option<Value> {
    for [positive, negative] in f.either_way(y, &Op::ADD)? {
        if let Some([x]) = f.operands(positive, &Op::Relu)
            && let Some([part, slopes]) = scaled(f, negative)
            && let Some(sign) = sign_of_negative_part(f, part, x)
            && f.is_float(x)
            && f.are_alike(x, y)
        {
            let slopes = f.mul(slopes, sign).ok()?;
            return f.emit(Op::Prelu, &[x, slopes]).ok();
        }
    }
    None
}

/// 1 if `part` is `minimum(x, 0)`, and -1 if it is `relu(-x)`.
fn sign_of_negative_part(f: &Fuser, part: Value, x: Value) -> Option<i32> {
    match f.operands(part, &Op::Relu) {
        Some([negated]) if f.operands(negated, &Op::Neg) == Some([x]) => Some(-1),
        None if bound(f, part, &Op::Minimum) == Some((x, 0.0)) => Some(1),
        _ => None,
    }
}

/// The tensor that `y` is the maximum or minimum of, and the number beside it.
fn bound(f: &Fuser, y: Value, op: &Op) -> Option<(Value, f64)> {
    for [x, limit] in f.either_way(y, op)? {
        if let Some(limit) = f.splat_value(limit)
            && f.are_alike(x, y)
        {
            return Some((x, limit));
        }
    }
    None
}

fn lower_bound(f: &Fuser, y: Value) -> Option<(Value, f64)> {
    match f.operands(y, &Op::Relu) {
        Some([x]) => Some((x, 0.0)),
        None => bound(f, y, &Op::Maximum),
    }
}

/// Bounds that a builtin has, and that layers can then take over.
pub(super) fn clamp(f: &mut Fuser, y: Value) -> Option<Value> {
    // Either bound may be the outer one, and only the upper may be missing.
    let (x, low, high) = if let Some((inner, low)) = lower_bound(f, y) {
        let (x, high) = bound(f, inner, &Op::Minimum).unwrap_or((inner, f64::INFINITY));
        (x, low, high)
    } else {
        let (inner, high) = bound(f, y, &Op::Minimum)?;
        let (x, low) = lower_bound(f, inner)?;
        (x, low, high)
    };
    if !f.is_float(x) {
        return None;
    }

    let op = match (low, high) {
        (0.0, f64::INFINITY) => Op::Relu,
        (0.0, 6.0) => Op::Relu6,
        (0.0, 1.0) => Op::Relu0To1,
        (-1.0, 1.0) => Op::ReluN1To1,
        _ => return None,
    };
    f.emit(op, &[x]).ok()
}
