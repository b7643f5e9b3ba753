//! Sees through the many ways of writing one product or polynomial, and has the rules about powers.

use smallvec::{SmallVec, smallvec};
use tflconv_schema::{Activation, Op};

use super::Fuser;
use crate::ir::{Value, Values};

/// Idioms are no deeper than this, and the bound keeps the pass linear.
const MAX_DEPTH: usize = 5;

/// Authors round their constants, often to five digits.
pub(super) fn is_near(found: f64, wanted: f64) -> bool {
    (found - wanted).abs() <= 2e-5 * wanted.abs()
}

/// The coefficients of a polynomial, the lowest first.
pub(super) type Cubic = [f64; 4];

fn times(p: Cubic, q: Cubic) -> Option<Cubic> {
    let coefficient = |power: usize| {
        (0..4)
            .filter_map(|i| Some(p[i] * q.get(power.checked_sub(i)?)?))
            .sum()
    };
    (4..7)
        .all(|power| coefficient(power) == 0.0)
        .then(|| std::array::from_fn(coefficient))
}

impl Fuser<'_> {
    /// `y` as a number times other factors. A value that has other readers is one factor.
    pub(super) fn factors(&self, y: Value) -> (f64, Values) {
        let (mut number, mut factors) = (1.0, Values::new());
        let mut pending: SmallVec<[_; 8]> = smallvec![(y, 0)];
        while let Some((x, depth)) = pending.pop() {
            match self
                .builtin(x)
                .filter(|_| depth == 0 || (depth < MAX_DEPTH && self.is_read_once(x)))
            {
                Some((&Op::MUL, &[left, right])) => {
                    pending.extend([(left, depth + 1), (right, depth + 1)])
                }
                Some((&Op::DIV, &[left, right])) if self.splat_value(right).is_some() => {
                    number /= self.splat_value(right).unwrap_or(1.0);
                    pending.push((left, depth + 1));
                }
                _ => match self.splat_value(x) {
                    Some(value) => number *= value,
                    None => factors.push(x),
                },
            }
        }
        (number, factors)
    }

    /// Whether `y` is this polynomial in `x`.
    pub(super) fn is_polynomial(&self, y: Value, x: Value, wanted: Cubic) -> bool {
        let found = self.polynomial(y, x, MAX_DEPTH);
        found.is_some_and(|found| {
            found
                .into_iter()
                .zip(wanted)
                .all(|(found, wanted)| is_near(found, wanted))
        })
    }

    fn polynomial(&self, y: Value, x: Value, depth: usize) -> Option<Cubic> {
        if y == x {
            return Some([0.0, 1.0, 0.0, 0.0]);
        } else if let Some(number) = self.splat_value(y) {
            return Some([number, 0.0, 0.0, 0.0]);
        }
        let (op, operands) = self.builtin(y)?;
        let part = |index: usize| self.polynomial(operands[index], x, depth.checked_sub(1)?);
        let scaled = |p: Cubic, factor: f64| p.map(|coefficient| coefficient * factor);
        match *op {
            Op::ADD => part(0)
                .zip(part(1))
                .map(|(p, q)| std::array::from_fn(|i| p[i] + q[i])),
            Op::MUL => times(part(0)?, part(1)?),
            Op::DIV => Some(scaled(part(0)?, self.splat_value(operands[1])?.recip())),
            Op::Neg => Some(scaled(part(0)?, -1.0)),
            Op::Square => times(part(0)?, part(0)?),
            _ => None,
        }
    }
}

/// POW is many times slower than a product.
pub(super) fn small_power(f: &mut Fuser, y: Value) -> Option<Value> {
    let [x, exponent] = f
        .operands(y, &Op::Pow)
        .filter(|&[x, _]| f.are_alike(x, y))?;
    match f.splat_value(exponent)? {
        1.0 => Some(x),
        2.0 => f.mul(x, x).ok(),
        3.0 => f.compute(x * x * x).ok(),
        _ => None,
    }
}

pub(super) fn squared_difference(f: &mut Fuser, y: Value) -> Option<Value> {
    let [difference] = f
        .operands(y, &Op::Square)
        .filter(|&[x]| f.is_read_once(x) && f.is_float(x))?;
    let operands: [Value; 2] = f.operands(difference, &Op::SUB)?;
    f.emit(Op::SquaredDifference, &operands).ok()
}

/// `x * rsqrt(maximum(sum(x * x), epsilon))` over the last axis. The builtin's epsilon is fixed, so `x` is
/// scaled down to suit it. Scaling up could make the squares overflow.
pub(super) fn l2_normalization(f: &mut Fuser, y: Value) -> Option<Value> {
    const EPSILON: f64 = 1e-12;
    let (x, epsilon) = f
        .either_way(y, &Op::MUL)?
        .into_iter()
        .find_map(|[x, scale]| {
            let [bounded] = f.operands(scale, &Op::Rsqrt)?;
            let [sum, epsilon] = f.operands(bounded, &Op::Maximum)?;
            let [squares, axes] = f.operands(sum, &Op::Sum { keep_dims: true })?;
            let (&[axis], rank) = (&f.constant_integers(axes)?[..], f.rank(x).ok()?) else {
                return None;
            };
            let fits = f.axis(x, axis).is_ok_and(|axis| axis + 1 == rank)
                && rank <= 4
                && f.is_float(x)
                && f.are_alike(x, y);
            let epsilon = f
                .splat_value(epsilon)
                .filter(|epsilon| (0.99 * EPSILON..=1.0).contains(epsilon))?;
            (fits && f.is_polynomial(squares, x, [0.0, 0.0, 1.0, 0.0])).then_some((x, epsilon))
        })?;
    let x = f.mul(x, (EPSILON / epsilon).sqrt()).ok()?;
    f.emit(
        Op::L2Normalization {
            activation: Activation::None,
        },
        &[x],
    )
    .ok()
}
