//! Elementwise arithmetic.

use tflconv_schema::Op;

use super::{Family, Node, one, tensor_lists};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Abs"], builtin!(Op::Abs)),
    (&["Neg"], builtin!(Op::Neg)),
    (&["Sign"], builtin!(Op::Sign)),
    (&["Floor"], builtin!(Op::Floor)),
    (&["Ceil"], builtin!(Op::Ceil)),
    (&["Round", "Rint"], |node, b| {
        let [x] = node.inputs()?;
        one(if b.dtype(x)?.is_integer() {
            Ok(x)
        } else {
            b.compute(round(x))
        })
    }),
    (&["Square"], builtin!(Op::Square)),
    (&["Sqrt"], builtin!(Op::Sqrt)),
    (&["Rsqrt"], builtin!(Op::Rsqrt)),
    (&["Reciprocal", "Inv"], formula!(|x| 1 / x)),
    (&["Exp"], builtin!(Op::Exp)),
    (&["Expm1"], formula!(|x| expm1(x))),
    (&["Log"], builtin!(Op::Log)),
    (&["Log1p"], formula!(|x| log1p(x))),
    (&["Sin"], builtin!(Op::Sin)),
    (&["Cos"], builtin!(Op::Cos)),
    (&["Add", "AddV2", "AddN"], add_all),
    (&["AccumulateNV2"], |node, b| {
        node.ignore(&["shape"]);
        add_all(node, b)
    }),
    (&["Sub"], builtin!(Op::SUB)),
    (&["Mul"], builtin!(Op::MUL)),
    (&["Div", "RealDiv"], builtin!(Op::DIV)),
    (&["FloorDiv"], builtin!(Op::FloorDiv)),
    (&["FloorMod"], builtin!(Op::FloorMod)),
    (&["TruncateDiv"], |node, b| {
        let [x, y] = node.inputs()?;
        let q = x / y;
        one(b.compute(if b.dtype(x)?.is_integer() {
            q
        } else {
            select(less(&q, 0), ceil(&q), floor(&q))
        }))
    }),
    (&["TruncateMod", "Mod"], |node, b| {
        let [x, y] = node.inputs()?;
        let is_integer = b.dtype(x)?.is_integer();
        one(b.compute(if is_integer {
            x - x / y * y
        } else {
            sign(x) * floor_mod(abs(x), abs(y))
        }))
    }),
    (&["Pow"], builtin!(Op::Pow)),
    (&["Maximum"], builtin!(Op::Maximum)),
    (&["Minimum"], builtin!(Op::Minimum)),
    (
        &["ClipByValue"],
        formula!(|x, low, high| clamp(x, low, high)),
    ),
    (&["SquaredDifference"], builtin!(Op::SquaredDifference)),
    (&["MulNoNan"], formula!(|x, y| unless_zero(y, x * y))),
    (&["DivNoNan"], formula!(|x, y| unless_zero(y, x / y))),
    (&["Xdivy"], formula!(|x, y| unless_zero(x, x / y))),
    (&["Xlogy"], formula!(|x, y| unless_zero(x, x * log(y)))),
    (&["Xlog1py"], formula!(|x, y| unless_zero(x, x * log1p(y)))),
];

fn add_all(node: &Node, b: &mut Builder) -> Result<Values> {
    let [first, rest @ ..] = node.operands else {
        bail!("it has no inputs")
    };
    let add = |sum: Value, &x: &Value| match b[x].ty.list() {
        Some(_) => tensor_lists::add(b, sum, x),
        None => b.add(sum, x),
    };
    one(rest.iter().try_fold(*first, add))
}

fn unless_zero(x: Value, result: Formula) -> Formula {
    select(equal(x, 0), 0, result)
}

/// An identity that, unlike `exp(x) - 1`, cancels nothing near zero.
pub(super) fn expm1(x: impl Into<Formula>) -> Formula {
    let x = x.into();
    tanh(&x * 0.5) * (exp(&x) + 1)
}

/// Near zero, where the sum would lose digits, this is the series of `2 atanh(x / (2 + x))`.
pub(super) fn log1p(x: impl Into<Formula>) -> Formula {
    let x = x.into();
    let ratio = &x / (&x + 2);
    let series = polynomial(&(&ratio * &ratio), &[2.0, 2.0 / 3.0, 2.0 / 5.0]) * ratio;
    select(less(abs(&x), 0.125), series, log(&x + 1))
}

/// `log(1 + exp(x))` for `x <= 0`. Where the logarithm has lost its digits, the two bounds are close.
pub(super) fn log1p_exp(x: Formula) -> Formula {
    let power = exp(x);
    clamp(log(&power + 1), &power / (&power + 1), power)
}

/// The lowest coefficient comes first.
pub(super) fn polynomial(x: &Formula, coefficients: &[f64]) -> Formula {
    let terms = coefficients
        .iter()
        .rev()
        .map(|&coefficient| Formula::from(coefficient));
    terms
        .reduce(|sum, coefficient| sum * x + coefficient)
        .expect("there are coefficients")
}
