//! How often a loop runs, in words, as far as the analysis of its exit tests tells.

use serde::Serialize;
use tflconv_schema::{DType, Op};

use super::graph::View;
use crate::analysis::loops::{Analysis, Limit, integer};
use crate::ir::Value;

/// How deep a formula may be before it stops being of help.
const MAX_DEPTH: usize = 2;

#[derive(Serialize)]
pub(super) struct Trips {
    /// The number of iterations, if it is a constant.
    pub count: Option<i64>,
    /// The same as a formula, such as `frames.shape[1]`.
    pub formula: Option<String>,
    /// Whether another test may end the loop sooner.
    pub may_stop_early: bool,
    /// All this in words.
    pub text: String,
}

/// The iterations that one test allows. The more telling kinds come first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Allowed {
    Count(i64),
    Formula(String),
    /// The counter goes to this value, which is known when the loop starts.
    Computed(Value),
}

pub(super) fn trips(view: View, analysis: &Analysis) -> Trips {
    let tests = analysis.tests();
    let limits: Vec<Limit> = tests
        .iter()
        .filter_map(|&test| analysis.limit(test))
        .collect();
    let mut bounds: Vec<Allowed> = limits
        .iter()
        .map(|limit| allowed(view, analysis, limit))
        .collect();

    // TensorFlow often has two counters with one limit, and a limit that only guards against overflow.
    if tests.len() > 1 {
        bounds.retain(|bound| *bound != Allowed::Count(i32::MAX.into()));
    }
    let least = bounds.iter().min();
    let is_settled = |bound: &Allowed| Some(bound) == least || matches!(bound, Allowed::Count(_));
    let may_stop_early = limits.len() < tests.len() || !bounds.iter().all(is_settled);

    let (count, formula) = match least {
        Some(&Allowed::Count(count)) => (Some(count), Some(count.to_string())),
        Some(Allowed::Formula(formula)) => (None, Some(formula.clone())),
        Some(Allowed::Computed(_)) | None => (None, None),
    };
    let text = match (&formula, may_stop_early) {
        (Some(formula), false) => format!("runs {formula} times"),
        (Some(formula), true) => format!("runs at most {formula} times"),
        (None, false) if least.is_some() => {
            "runs a number of times that is computed before it".into()
        }
        (None, _) => "runs until its condition fails".into(),
    };
    Trips {
        count,
        formula,
        may_stop_early,
        text,
    }
}

fn allowed(view: View, analysis: &Analysis, limit: &Limit) -> Allowed {
    // The loop covers the distance from one value up to the other.
    let first = analysis.inits[limit.slot];
    let (from, to) = if limit.stride > 0 {
        (first, limit.limit)
    } else {
        (limit.limit, first)
    };
    let stride = limit.stride.unsigned_abs();
    let extra = i64::from(limit.is_inclusive);

    match (
        number(view, from),
        number(view, to),
        formula(view, to, MAX_DEPTH),
    ) {
        (Some(from), Some(to), _) => {
            let distance = to.saturating_sub(from).saturating_add(extra).max(0);
            Allowed::Count(distance.unsigned_abs().div_ceil(stride) as i64)
        }
        (Some(from), None, Some(to)) if stride == 1 => {
            Allowed::Formula(match extra.saturating_sub(from) {
                0 => to,
                offset @ 1.. => format!("{to} + {offset}"),
                offset => format!("{to} - {}", offset.unsigned_abs()),
            })
        }
        _ => Allowed::Computed(limit.limit),
    }
}

/// Looks through copies, and through the casts between integers with which indices are widened.
fn original(view: View, mut value: Value) -> Value {
    while let Some((op, &[operand, ..])) = view.func.builtin(value)
        && (op.is_reshape() || matches!(op, Op::Cast { .. }))
        && view.func[operand]
            .ty
            .tensor()
            .is_some_and(|ty| ty.dtype.is_integer() || ty.dtype == DType::Bool)
    {
        value = operand;
    }
    value
}

fn number(view: View, value: Value) -> Option<i64> {
    integer(view.func, original(view, value))
}

/// An integer in terms of the inputs.
fn formula(view: View, value: Value, depth: usize) -> Option<String> {
    if let Some(number) = number(view, value) {
        return Some(number.to_string());
    }
    let value = original(view, value);
    let Some((op, operands)) = view.func.builtin(value) else {
        return Some(view.input_key(value)?.into());
    };

    let term = |position: usize| formula(view, *operands.get(position)?, depth.checked_sub(1)?);
    Some(match (op, operands) {
        (Op::StridedSlice { .. } | Op::Slice | Op::Gather { .. }, &[shape, axis, ..]) => {
            let (Op::Shape { .. }, &[tensor]) = view.func.builtin(shape)? else {
                return None;
            };
            size(view, tensor, number(view, axis)?)?
        }
        (Op::Minimum, _) => format!("min({}, {})", term(0)?, term(1)?),
        (Op::Maximum, _) => format!("max({}, {})", term(0)?, term(1)?),
        (Op::Add { .. }, _) => format!("({} + {})", term(0)?, term(1)?),
        (Op::Sub { .. }, _) => format!("({} - {})", term(0)?, term(1)?),
        (Op::Mul { .. }, _) => format!("({} * {})", term(0)?, term(1)?),
        (Op::FloorDiv, _) => format!("({} / {})", term(0)?, term(1)?),
        _ => return None,
    })
}

fn size(view: View, mut tensor: Value, mut axis: i64) -> Option<String> {
    // Recurrent layers put time first.
    if let Some((Op::Transpose, &[operand, order])) = view.func.builtin(tensor) {
        let order = view.func.constant(order)?.integers()?;
        axis = *order.get(usize::try_from(axis).ok()?)?;
        tensor = operand;
    }
    Some(format!("{}.shape[{axis}]", view.input_key(tensor)?))
}
