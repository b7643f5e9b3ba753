//! Elementwise arithmetic, comparisons, logic and casts.

use tflconv_schema::{DType, Op};

use super::{Family, Node, one, type_attr};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::elementary::*;
use crate::build::recipes::{bitwise, special};
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Abs"], formula!(|x| abs(x))),
    (&["Ceil"], formula!(|x| ceil(x))),
    (&["Floor"], formula!(|x| floor(x))),
    (&["Round"], formula!(|x| round(x))),
    (&["Neg"], formula!(|x| -x)),
    (&["Sign"], recipe!(sign_or_nan(x))),
    (&["Reciprocal"], formula!(|x| 1 / x)),
    (&["Sqrt"], formula!(|x| sqrt(x))),
    (&["Exp"], formula!(|x| exp(x))),
    (&["Log"], formula!(|x| log(x))),
    (&["Erf"], formula!(|x| special::erf(x))),
    (&["Sin"], formula!(|x| sin(x))),
    (&["Cos"], formula!(|x| cos(x))),
    (&["Tan"], formula!(|x| tan(x))),
    (&["Asin"], recipe!(asin(x))),
    (&["Acos"], recipe!(acos(x))),
    (&["Atan"], recipe!(atan(x))),
    (&["Sinh"], formula!(|x| sinh(x))),
    (&["Cosh"], formula!(|x| cosh(x))),
    (&["Asinh"], formula!(|x| asinh(x))),
    (&["Acosh"], formula!(|x| acosh(x))),
    (&["Atanh"], formula!(|x| atanh(x))),
    (&["Add"], formula!(|x, y| x + y)),
    (&["Sub"], formula!(|x, y| x - y)),
    (&["Mul"], formula!(|x, y| x * y)),
    (&["Div"], formula!(|x, y| x / y)),
    (&["Mod"], remainder),
    (&["Pow"], recipe!(power(x, y))),
    (&["Sum"], |node, b| one(combine_all(node, b, Op::ADD))),
    (&["Max"], |node, b| one(combine_all(node, b, Op::Maximum))),
    (&["Min"], |node, b| one(combine_all(node, b, Op::Minimum))),
    (&["Mean"], |node, b| {
        let sum = combine_all(node, b, Op::ADD)?;
        one(b.div(sum, node.operands.len() as i64))
    }),
    (&["Clip"], clip),
    (&["Equal"], formula!(|x, y| equal(x, y))),
    (&["Greater"], formula!(|x, y| greater(x, y))),
    (&["GreaterOrEqual"], formula!(|x, y| greater_equal(x, y))),
    (&["Less"], formula!(|x, y| less(x, y))),
    (&["LessOrEqual"], formula!(|x, y| less_equal(x, y))),
    (&["IsNaN"], formula!(|x| not_equal(x, x))),
    (&["IsInf"], is_infinite),
    (&["Not"], formula!(|x| !x)),
    (&["And"], formula!(|x, y| x & y)),
    (&["Or"], formula!(|x, y| x | y)),
    (&["Xor"], formula!(|x, y| not_equal(x, y))),
    (
        &["Where"],
        formula!(|condition, x, y| select(condition, x, y)),
    ),
    (&["BitwiseNot"], formula!(|x| bitwise::not(x))),
    (&["BitwiseAnd"], recipe!(bitwise::and(x, y))),
    (&["BitwiseOr"], recipe!(bitwise::or(x, y))),
    (&["BitwiseXor"], formula!(|x, y| xor(x, y))),
    (&["BitShift"], bit_shift),
    (&["Cast"], |node, b| {
        let [x] = node.inputs()?;
        let Some(to) = type_attr(node, "to")? else {
            bail!("the attribute to is missing")
        };
        convert(node, b, x, to)
    }),
    (&["CastLike"], |node, b| {
        let [x, like] = node.inputs()?;
        convert(node, b, x, b.dtype(like)?)
    }),
];

fn convert(node: &Node, b: &mut Builder, x: Value, to: DType) -> Result<Values> {
    // These apply only to 8-bit floats.
    node.ignore(&["saturate", "round_mode"]);
    one(b.cast(x, to))
}

fn combine_all(node: &Node, b: &mut Builder, op: Op) -> Result<Value> {
    let Some((&first, others)) = node.operands.split_first() else {
        bail!("it has no inputs")
    };
    others
        .iter()
        .try_fold(first, |all, &x| b.binary(op.clone(), all, x))
}

fn remainder(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, y] = node.inputs()?;
    if node.flag("fmod", false)? {
        return one(truncated_mod(b, x, y));
    }
    ensure!(b.dtype(x)?.is_integer(), "floats need fmod = 1");
    one(b.compute(floor_mod(x, y)))
}

/// The exponent may have another type than the base, whose type the result has.
fn power(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    let dtype = b.dtype(x)?;
    if dtype.is_integer() && b.dtype(y)?.is_integer() {
        let y = b.cast(y, dtype)?;
        return b.emit(Op::Pow, &[x, y]);
    }

    let real = if dtype.is_float() { dtype } else { DType::F32 };
    let operands = [b.cast(x, real)?, b.cast(y, real)?];
    let mut result = b.emit(Op::Pow, &operands)?;
    if dtype.is_integer() {
        // An exact power that was rounded down would lose a whole 1 in the cast.
        let nearest = round(result);
        result = b.compute(select(
            less_equal(abs(&nearest - result), abs(result) * 3e-7),
            &nearest,
            result,
        ))?;
    }
    b.cast(result, dtype)
}

/// If the bounds cross, the upper one wins.
fn clip(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([mut x], bounds) = node.inputs_and_options::<1, 2>()?;
    let dtype = b.dtype(x)?;

    for ((bound, name), op) in bounds
        .into_iter()
        .zip(["min", "max"])
        .zip([Op::Maximum, Op::Minimum])
    {
        let bound = match (bound, node.optional::<f32>(name)?) {
            (Some(bound), _) => b.reshape(bound, &[])?,
            (None, Some(number)) => b.scalar(dtype, number)?,
            (None, None) => continue,
        };
        x = b.binary(op, x, bound)?;
    }
    one(Ok(x))
}

fn is_infinite(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    one(b.compute(
        match [
            node.flag("detect_negative", true)?,
            node.flag("detect_positive", true)?,
        ] {
            [true, true] => equal(abs(x), f64::INFINITY),
            [true, false] => equal(x, f64::NEG_INFINITY),
            [false, true] => equal(x, f64::INFINITY),
            [false, false] => less(x, x),
        },
    ))
}

fn bit_shift(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, count] = node.inputs()?;
    let shifted = match node.attr("direction")? {
        "LEFT" => bitwise::shift_left(b, x, count)?,
        "RIGHT" => bitwise::shift_right(b, x, count)?,
        other => bail!("direction = {other:?} is neither LEFT nor RIGHT"),
    };

    // The recipes clamp the count, but here all bits can leave.
    let width = 8 * b.dtype(x)?.size().expect("the recipes take only integers") as i64;
    one(b.compute(select(less(count, width), shifted, 0)))
}
