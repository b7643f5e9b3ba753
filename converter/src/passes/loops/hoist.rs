//! Moves work that is the same in every iteration to before the loop.
//!
//! A condition always runs. A body may not, so an op leaves it only if it cannot fail or the loop is sure to run.

use rustc_hash::FxHashSet;
use tflconv_schema::shape::axis_index;
use tflconv_schema::{Dim, Op};

use super::analysis::Analysis;
use crate::error::Result;
use crate::ir::{Function, Kind, ListOp, OpData, OpId, Value};

pub(super) fn hoist(func: &mut Function) -> Result<()> {
    // Inner regions first, so that an op can leave several loops.
    for region in func.regions_in(func.body).into_iter().rev() {
        let mut ops = Vec::new();
        for op in func[region].ops.clone() {
            let hoisted = Analysis::of(func, op).map(|analysis| invariant_ops(&analysis)).unwrap_or_default();
            let is_hoisted: FxHashSet<OpId> = hoisted.iter().copied().collect();
            for inner in func[op].regions.clone() {
                func[inner].ops.retain(|op| !is_hoisted.contains(op));
            }
            ops.extend(hoisted.into_iter().chain([op]));
        }
        func[region].ops = ops;
    }
    Ok(())
}

fn invariant_ops(analysis: &Analysis) -> Vec<OpId> {
    let (func, mut ops, mut values) = (analysis.func, Vec::new(), FxHashSet::default());
    for (region, is_sure_to_run) in [(analysis.cond, true), (analysis.body, analysis.runs_at_least_once())] {
        for &id in &region.ops {
            let op = &func[id];
            let is_invariant =
                op.operands.iter().all(|operand| analysis.is_invariant(*operand) || values.contains(operand));
            // A new list stays beside the writes that tell its element shape.
            let is_movable = op.kind.is_pure() && !matches!(op.kind, Kind::List(ListOp::New(_)));
            if is_invariant && is_movable && (is_sure_to_run || cannot_fail(func, op)) {
                values.extend(op.results.iter().copied());
                ops.push(id);
            }
        }
    }
    ops
}

/// Errs on the side of "it can".
fn cannot_fail(func: &Function, op: &OpData) -> bool {
    let Kind::Tfl(builtin) = &op.kind else { return op.kind == Kind::List(ListOp::Length) };
    let dims = |value: Value| func[value].ty.tensor().and_then(|ty| ty.shape.as_deref());
    let Some(shapes) = op.operands.iter().map(|&operand| dims(operand)).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let is_fixed = |dims: &[Dim]| dims.iter().all(|dim| dim.known().is_some());
    let (all_fixed, constant) =
        (shapes.iter().all(|dims| is_fixed(dims)), |index: usize| func.constant(op.operands[index]));
    let rest_constant = (1..op.operands.len()).all(|index| constant(index).is_some());
    let is_float = func[op.results[0]].ty.tensor().is_some_and(|ty| ty.dtype.is_float());
    match builtin {
        Op::Div { .. } | Op::FloorDiv | Op::FloorMod | Op::Pow if !is_float || *builtin == Op::FloorDiv => {
            shapes[1].is_empty()
                && constant(1).and_then(|data| data.splat_value()).is_some_and(|number| number > 0.0)
        }
        _ if builtin.is_elementwise() => {
            let result = dims(op.results[0]).unwrap_or_default();
            let broadcasts = |dims: &&[Dim]| {
                dims.iter().rev().zip(result.iter().rev()).all(|(a, b)| a == b || *a == Dim::Known(1))
            };
            shapes.iter().all(broadcasts)
        }
        Op::Shape { .. } | Op::Softmax { .. } | Op::LogSoftmax => true,
        Op::Transpose
        | Op::ExpandDims
        | Op::Sum { .. }
        | Op::Mean { .. }
        | Op::ReduceMax { .. }
        | Op::ReduceProd { .. } => rest_constant,
        Op::FullyConnected { keep_dims, .. } => {
            (*keep_dims || shapes[0].len() == 2)
                && shapes[0].last() == shapes[1].last()
                && shapes[1..].iter().all(|dims| is_fixed(dims))
        }
        Op::Gather { axis, batch_dims: 0 } => {
            let size =
                axis_index(*axis, shapes[0].len()).ok().and_then(|axis| shapes[0][axis].known()).unwrap_or(0);
            constant(1)
                .and_then(|data| data.integers())
                .is_some_and(|picks| picks.iter().all(|pick| (0..size).contains(pick)))
        }
        Op::Reshape | Op::Tile | Op::Pad | Op::Conv2d { .. } | Op::Unpack { .. } => {
            all_fixed && rest_constant
        }
        Op::Pack { .. } | Op::Concatenation { .. } | Op::BatchMatMul { .. } => all_fixed,
        _ => false,
    }
}
