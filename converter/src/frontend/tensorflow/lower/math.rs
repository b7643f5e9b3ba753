//! Elementwise arithmetic.

use tflconv_schema::{DType, Op};

use super::{Family, Node, one, tensor_lists};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::elementary::{expm1, log1p, sign_or_nan, truncated_div, truncated_mod};
use crate::build::recipes::slices::clamped_slice;
use crate::error::{Result, bail};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Abs"], builtin!(Op::Abs)),
    (&["Neg"], builtin!(Op::Neg)),
    (&["Sign"], recipe!(sign_or_nan(x))),
    (&["Floor"], builtin!(Op::Floor)),
    (&["Ceil"], builtin!(Op::Ceil)),
    (&["Round", "Rint"], |node, b| {
        let [x] = node.inputs()?;
        if b.dtype(x)?.is_integer() {
            return one(Ok(x));
        }
        one(b.compute(round(x)))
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
    (&["TruncateDiv"], recipe!(truncated_div(x, y))),
    (&["TruncateMod", "Mod"], recipe!(truncated_mod(x, y))),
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
    let &[mut sum, ref rest @ ..] = node.operands else {
        bail!("it has no inputs")
    };

    for &x in rest {
        sum = match b[x].ty.list() {
            Some(_) => tensor_lists::add(b, sum, x)?,
            None => add(b, sum, x)?,
        };
    }
    one(Ok(sum))
}

/// The gradient of a slice is zeros around one box. A loop that sums those need only touch the box.
fn add(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    if b.is_in_region() && b[x].ty == b[y].ty {
        for (sum, term) in [(x, y), (y, x)] {
            if let Some((Op::DynamicUpdateSlice, &[background, update, start])) = b.builtin(term)
                && is_zeros(b, background)
                && b.dtype(start)? == DType::I32
            {
                let size = b.shape(update)?;
                let old = clamped_slice(b, sum, start, size)?;
                let new = b.add(old, update)?;
                return b.emit(Op::DynamicUpdateSlice, &[sum, new, start]);
            }
        }
    }
    b.add(x, y)
}

fn is_zeros(b: &Builder, x: Value) -> bool {
    match b.builtin(x) {
        Some((Op::Fill, &[_, element])) => b.splat_value(element) == Some(0.0),
        _ => b.splat_value(x) == Some(0.0),
    }
}

/// Zero where `x` is zero, even if `result` is NaN there.
fn unless_zero(x: Value, result: Formula) -> Formula {
    select(equal(x, 0), 0, result)
}
