//! Moves work that is the same in every iteration to before the loop.
//!
//! A condition always runs. A body may not, so an op leaves it only if it cannot fail or the loop is sure to run.

use rustc_hash::FxHashSet;
use tflconv_schema::Op;

use crate::analysis::loops::Analysis;
use crate::analysis::speculation::cannot_fail;
use crate::error::Result;
use crate::ir::{Function, Kind, ListOp, OpId};

pub(crate) fn hoist(func: &mut Function) -> Result<()> {
    // Inner regions first, so that an op can leave several loops.
    for region in func.regions_in(func.body).into_iter().rev() {
        let mut ops = Vec::new();
        for op in func[region].ops.clone() {
            let hoisted = Analysis::of(func, op)
                .map(|analysis| invariant_ops(&analysis))
                .unwrap_or_default();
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
    let func = analysis.func;
    let mut ops = Vec::new();
    let mut values = FxHashSet::default();
    for (region, is_sure_to_run) in [
        (analysis.cond, true),
        (analysis.body, analysis.runs_at_least_once()),
    ] {
        for &id in &region.ops {
            let op = &func[id];
            let is_invariant = op
                .operands
                .iter()
                .all(|operand| analysis.is_invariant(*operand) || values.contains(operand));
            // A new list stays beside the writes that tell its element shape.
            // A delegate folds the DEQUANTIZE of weights only in the subgraph of their reader.
            let is_movable = op.kind.is_pure()
                && !matches!(
                    op.kind,
                    Kind::List(ListOp::New(_)) | Kind::Quantized(Op::Dequantize)
                );
            if is_invariant && is_movable && (is_sure_to_run || cannot_fail(func, op)) {
                values.extend(op.results.iter().copied());
                ops.push(id);
            }
        }
    }
    ops
}
