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
            if let Some(analysis) = Analysis::of(func, op) {
                let hoisted = invariant_ops(&analysis);
                let is_hoisted: FxHashSet<OpId> = hoisted.iter().copied().collect();
                for inner in func[op].regions.clone() {
                    func[inner].ops.retain(|op| !is_hoisted.contains(op));
                }
                ops.extend(hoisted);
            }
            ops.push(op);
        }
        func[region].ops = ops;
    }
    Ok(())
}

/// The ops that may leave the loop, in order.
fn invariant_ops(analysis: &Analysis) -> Vec<OpId> {
    let func = analysis.func;
    let mut ops = Vec::new();
    let mut values = FxHashSet::default();

    let regions = [
        (analysis.cond, true),
        (analysis.body, analysis.runs_at_least_once()),
    ];
    for (region, is_sure_to_run) in regions {
        for &id in &region.ops {
            let op = &func[id];
            let is_invariant = op
                .operands
                .iter()
                .all(|operand| analysis.is_invariant(*operand) || values.contains(operand));
            if is_invariant && is_movable(&op.kind) && (is_sure_to_run || cannot_fail(func, op)) {
                values.extend(op.results.iter().copied());
                ops.push(id);
            }
        }
    }
    ops
}

fn is_movable(kind: &Kind) -> bool {
    match kind {
        // A new list stays beside the writes that tell its element shape.
        Kind::List(ListOp::New(_)) => false,
        // A delegate folds the DEQUANTIZE of weights only in the subgraph of their reader.
        Kind::Quantized(Op::Dequantize) => false,
        _ => kind.is_pure(),
    }
}
