//! Sees through the many ways of writing one product or polynomial, and has the rules about powers.

use smallvec::{SmallVec, smallvec};
use tflconv_schema::{Activation, DType, Op};

use super::Fuser;
use crate::build::formula::{not_equal, select, sign};
use crate::ir::{Value, Values};

/// Idioms are no deeper than this, and the bound keeps the pass linear.
const MAX_DEPTH: usize = 5;

/// Authors round their constants, often to five digits.
pub(super) fn is_near(found: f64, wanted: f64) -> bool {
    (found - wanted).abs() <= 2e-5 * wanted.abs()
}

/// The coefficients of a polynomial, the lowest first.
pub(super) type Cubic = [f64; 4];

/// `None` if the product is of a higher degree.
fn times(p: Cubic, q: Cubic) -> Option<Cubic> {
    let mut product = [0.0; 7];
    for (i, p) in p.iter().enumerate() {
        for (j, q) in q.iter().enumerate() {
            product[i + j] += p * q;
        }
    }
    match product {
        [a, b, c, d, 0.0, 0.0, 0.0] => Some([a, b, c, d]),
        _ => None,
    }
}

impl Fuser<'_> {
    /// `y` as a number times other factors. A value that has other readers is one factor.
    pub(super) fn factors(&self, y: Value) -> (f64, Values) {
        let mut number = 1.0;
        let mut factors = Values::new();
        let mut pending: SmallVec<[_; 8]> = smallvec![(y, 0)];

        while let Some((x, depth)) = pending.pop() {
            let may_split = depth == 0 || (depth < MAX_DEPTH && self.is_read_once(x));
            if may_split && let Some([left, right]) = self.operands(x, &Op::MUL) {
                pending.extend([(left, depth + 1), (right, depth + 1)]);
            } else if may_split
                && let Some([left, right]) = self.operands(x, &Op::DIV)
                && let Some(divisor) = self.splat_value(right)
            {
                number /= divisor;
                pending.push((left, depth + 1));
            } else if let Some(value) = self.splat_value(x) {
                number *= value;
            } else {
                factors.push(x);
            }
        }
        (number, factors)
    }

    /// Whether `y` is this polynomial in `x`.
    pub(super) fn is_polynomial(&self, y: Value, x: Value, wanted: Cubic) -> bool {
        let Some(found) = self.polynomial(y, x, MAX_DEPTH) else {
            return false;
        };
        (0..found.len()).all(|power| is_near(found[power], wanted[power]))
    }

    fn polynomial(&self, y: Value, x: Value, depth: usize) -> Option<Cubic> {
        if y == x {
            return Some([0.0, 1.0, 0.0, 0.0]);
        }
        if let Some(number) = self.splat_value(y) {
            return Some([number, 0.0, 0.0, 0.0]);
        }

        let (op, operands) = self.builtin(y)?;
        let part = |index: usize| self.polynomial(operands[index], x, depth.checked_sub(1)?);
        let scaled = |p: Cubic, factor: f64| p.map(|coefficient| coefficient * factor);
        match *op {
            Op::ADD => {
                let terms = [part(0)?, part(1)?];
                Some(std::array::from_fn(|power| {
                    terms[0][power] + terms[1][power]
                }))
            }
            Op::MUL => times(part(0)?, part(1)?),
            Op::DIV => Some(scaled(part(0)?, self.splat_value(operands[1])?.recip())),
            Op::Neg => Some(scaled(part(0)?, -1.0)),
            Op::Square => times(part(0)?, part(0)?),
            _ => None,
        }
    }
}

/// A quotient that is rounded towards zero, and then corrected where that is not down: JAX's `//`.
pub(super) fn floor_division(f: &mut Fuser, y: Value) -> Option<Value> {
    let [_, _, quotient] = f.operands(y, &Op::SelectV2)?;
    let [x, divisor] = f.operands(quotient, &Op::DIV)?;
    if f.dtype(y) != Ok(DType::I32) || f.splat_value(divisor)? <= 0.0 {
        return None;
    }

    let is_above = not_equal(sign(x), 1) & not_equal(x - quotient * divisor, 0);
    if f.compute(select(is_above, quotient - 1, quotient)) != Ok(y) {
        return None;
    }
    f.floor_div(x, divisor).ok()
}

/// POW is many times slower than a product.
pub(super) fn small_power(f: &mut Fuser, y: Value) -> Option<Value> {
    let [x, exponent] = f.operands(y, &Op::Pow)?;
    if !f.are_alike(x, y) {
        return None;
    }
    match f.splat_value(exponent)? {
        1.0 => Some(x),
        2.0 => f.mul(x, x).ok(),
        3.0 => f.compute(x * x * x).ok(),
        _ => None,
    }
}

pub(super) fn squared_difference(f: &mut Fuser, y: Value) -> Option<Value> {
    let [difference] = f.operands(y, &Op::Square)?;
    if !f.is_read_once(difference) || !f.is_float(difference) {
        return None;
    }
    let operands: [Value; 2] = f.operands(difference, &Op::SUB)?;
    f.emit(Op::SquaredDifference, &operands).ok()
}

/// `x * rsqrt(maximum(sum(x * x), epsilon))` over the last axis. The builtin's epsilon is fixed, so `x` is
/// scaled down to suit it. Scaling up could make the squares overflow.
pub(super) fn l2_normalization(f: &mut Fuser, y: Value) -> Option<Value> {
    const EPSILON: f64 = 1e-12;
    const HIGHEST_RANK: usize = 4;

    for [x, scale] in f.either_way(y, &Op::MUL)? {
        let Some(epsilon) = epsilon_of_inverse_norm(f, scale, x) else {
            continue;
        };
        let has_kernel = f.is_float(x) && f.rank(x).is_ok_and(|rank| rank <= HIGHEST_RANK);
        // An `f32` holds the builtin's own epsilon only nearly.
        if has_kernel && f.are_alike(x, y) && (0.99 * EPSILON..=1.0).contains(&epsilon) {
            let x = f.mul(x, (EPSILON / epsilon).sqrt()).ok()?;
            return f
                .emit(
                    Op::L2Normalization {
                        activation: Activation::None,
                    },
                    &[x],
                )
                .ok();
        }
    }
    None
}

/// `epsilon`, if `scale` is `rsqrt(maximum(sum(x * x), epsilon))` over the last axis.
fn epsilon_of_inverse_norm(f: &Fuser, scale: Value, x: Value) -> Option<f64> {
    let [bounded] = f.operands(scale, &Op::Rsqrt)?;
    let [sum, epsilon] = f.operands(bounded, &Op::Maximum)?;
    let [squares, axes] = f.operands(sum, &Op::Sum { keep_dims: true })?;
    let [axis] = f.constant_integers(axes)?[..] else {
        return None;
    };

    let is_last_axis = f.axis(x, axis).ok()? + 1 == f.rank(x).ok()?;
    if !is_last_axis || !f.is_polynomial(squares, x, [0.0, 0.0, 1.0, 0.0]) {
        return None;
    }
    f.splat_value(epsilon)
}
