//! Moves a test that a loop computes for its next iteration into its condition, where `count` sees it.
//!
//! ```text
//! go = 0 < n; while (go) { ...; k += 1; go = k < n }      while (k < n) { ...; k += 1 }
//! ```
//!
//! ONNX's loops have no other way to state a condition.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::{loops_in, rewrite_loops};
use crate::analysis::loops::Analysis;
use crate::build::Part;
use crate::error::Result;
use crate::ir::{Function, OpId, Value};

/// A slot that always holds `moving < limit`, for another slot and an invariant.
struct Flag {
    slot: usize,
    moving: usize,
    limit: Value,
}

pub(crate) fn rotate(func: &mut Function) -> Result<()> {
    let mut found: FxHashMap<OpId, Flag> = FxHashMap::default();
    for analysis in loops_in(func) {
        if let Some(flag) = analysis.slots().find_map(|slot| flag(&analysis, slot)) {
            found.insert(analysis.op, flag);
        }
    }
    if found.is_empty() {
        return Ok(());
    }

    *func = rewrite_loops(func, |r, b, analysis| {
        let Some(flag) = found.get(&analysis.op) else {
            return Ok(false);
        };
        let inits = r.values(b, analysis.inits);
        let limit = r.value(b, flag.limit);

        let results = r.build_loop(b, analysis.op, &inits, |r, b, part, arguments| {
            if part == Part::Body {
                return r.replay(b, analysis.body_region, arguments);
            }
            let mut arguments = arguments.to_vec();
            arguments[flag.slot] = b.less(arguments[flag.moving], limit)?;
            Ok(smallvec![r.replay(b, analysis.cond_region, &arguments)?[0]])
        })?;
        r.define(analysis.results, &results);
        Ok(true)
    })?;
    Ok(())
}

fn flag(analysis: &Analysis, slot: usize) -> Option<Flag> {
    let func = analysis.func;
    let (Op::Less, &[next, compared]) = func.builtin(analysis.body.yields[slot])? else {
        return None;
    };
    if func[next].ty.tensor()?.rank() != Some(0)
        || func[compared].ty != func[next].ty
        || !analysis.is_invariant(compared)
    {
        return None;
    }

    // Some exporters compare a counter and a size as floats, which hold any such number exactly.
    let is_size = |x: Value| matches!(func.builtin(x), Some((Op::Gather { .. }, &[shape, _])) if matches!(func.builtin(shape), Some((Op::Shape { .. }, _))));
    let (next, limit) = match (uncast(func, next), uncast(func, compared)) {
        (Some(next), Some(limit)) if is_size(limit) => (next, limit),
        _ => (next, compared),
    };
    let moving = analysis
        .body
        .yields
        .iter()
        .position(|&value| value == next)?;

    let number = |x: Value| func.constant(x)?.splat_value();
    let first = analysis.inits[moving];
    let holds_at_first = match func.builtin(analysis.inits[slot]) {
        Some((Op::Less, &[left, right])) => {
            right == compared
                && (left == first || number(left).is_some_and(|left| Some(left) == number(first)))
        }
        _ => number(analysis.inits[slot])? == f64::from(number(first)? < number(limit)?),
    };
    if holds_at_first {
        Some(Flag {
            slot,
            moving,
            limit,
        })
    } else {
        None
    }
}

/// The `i32` that `x` is a wider form of.
fn uncast(func: &Function, x: Value) -> Option<Value> {
    match func.builtin(x)? {
        (
            Op::Cast {
                to: DType::F32 | DType::I64,
            },
            &[source],
        ) if func[source].ty.tensor()?.dtype == DType::I32 => Some(source),
        _ => None,
    }
}
