//! Turns TF1's control flow into calls of functions: frames into `While`, and Switch and Merge into `If`
//! and `Case`. Only edges are consulted, never the names of nodes.
//!
//! Each step takes out the outermost constructs of one graph, as graphs of their own. Those are then treated
//! like any other function, so nothing here recurses.

mod batches;
mod branches;
mod frames;
mod guards;
mod loops;
mod outline;

pub(super) use frames::Frames;
pub(super) use outline::Outlined;

use super::graph::{Graph, Op};
use crate::error::Result;

/// Rewrites a sorted graph so that each of its nodes runs exactly once.
pub(super) fn structure(mut graph: Graph, outlined: &mut Outlined) -> Result<Graph> {
    // Loops come first, since they have Switch and Merge nodes too.
    if graph.contains(is_part_of_frame) {
        graph = loops::outline(graph, outlined)?;
    }
    if graph.contains(|op| matches!(op, Op::Switch(_) | Op::Merge | Op::Dead)) {
        graph = branches::outline(graph, outlined)?;
    }
    Ok(graph)
}

fn is_part_of_frame(op: &Op) -> bool {
    matches!(
        op,
        Op::Enter { .. } | Op::Exit | Op::NextIteration | Op::LoopCond
    )
}
