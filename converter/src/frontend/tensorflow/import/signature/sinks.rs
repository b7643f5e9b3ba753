//! The outputs of a graph that does not name any: what nothing uses, less what TensorFlow leaves lying.

use cranelift_entity::EntitySet;

use crate::frontend::tensorflow::import::control::Frames;
use crate::frontend::tensorflow::import::graph::{Graph, Node, NodeId, Op, Port};
use crate::frontend::tensorflow::import::registry;

/// The starts of the names of ops that save, restore, initialise, train or report.
const HOUSEKEEPING: [&str; 16] = [
    "Apply",
    "Assign",
    "IsVariableInitialized",
    "MakeIterator",
    "MergeV2Checkpoints",
    "QueueClose",
    "QueueEnqueue",
    "QueueSize",
    "Restore",
    "Save",
    "ShardedFile",
    "SparseApply",
    "VarIsInitializedOp",
    "IteratorToStringHandle",
    "CountUpTo",
    "StridedSliceAssign",
];

pub(super) fn find(graph: &Graph) -> Vec<Port> {
    let mut used = EntitySet::new();
    used.extend(graph.nodes.values().flat_map(|node| node.sources()));
    let lying = left_lying(graph);

    let mut sinks = Vec::new();
    for (id, node) in &graph.nodes {
        if !used.contains(id) && !lying.contains(id) && is_result(graph, node) {
            sinks.extend((0..registry::useful_count(&node.op)).map(|index| id.port(index)));
        }
    }
    sinks
}

fn is_result(graph: &Graph, node: &Node) -> bool {
    match &node.op {
        Op::Constant(_) | Op::Refused(_) | Op::Merge => true,
        Op::Tf(op) if op.is_check() => &*op.name != "Assert",
        Op::Tf(op) => {
            !op.has_effect && !op.name.ends_with("Summary") && &*op.name != "ReadVariableOp"
        }
        Op::Forward => node
            .inputs
            .first()
            .is_some_and(|input| !is_automatic_identity(&node.name, &graph[input.node])),
        _ => false,
    }
}

/// Whether TensorFlow itself, and not the author, put the Identity `name` after `source`.
fn is_automatic_identity(name: &str, source: &Node) -> bool {
    if name.ends_with("/pred_id") || matches!(source.op, Op::Switch(_) | Op::Reference(_)) {
        return true;
    }

    // It wraps every result of a loop or branch, used or not: `while/Identity_2` on `while`.
    let suffix = name.strip_prefix(&*source.name).unwrap_or_default();
    let is_control_flow = source
        .op
        .as_tf()
        .is_none_or(|op| op.attr("body").is_some() || op.attr("Tout").is_some());
    suffix.starts_with("/Identity") && is_control_flow
}

/// The nodes that are inside a loop, and those that do housekeeping or follow it.
fn left_lying(graph: &Graph) -> EntitySet<NodeId> {
    let mut lying = EntitySet::new();
    let Ok(order) = graph.order_of(graph.ids()) else {
        return lying;
    };

    // All that follows a saver's op belongs to the saver, while an assignment may well lead to an output.
    for &id in &order {
        let name = graph[id].op.tf_name();
        let saves =
            name.starts_with("Save") || name.starts_with("Restore") || name == "MergeV2Checkpoints";
        if saves || graph[id].sources().any(|source| lying.contains(source)) {
            lying.insert(id);
        }
    }
    for (id, node) in &graph.nodes {
        if HOUSEKEEPING
            .iter()
            .any(|prefix| node.op.tf_name().starts_with(prefix))
        {
            lying.insert(id);
        }
    }

    if let Ok(frames) = Frames::find(graph, order) {
        lying.extend(graph.ids().filter(|&id| frames.of[id].is_some()));
    }
    lying
}
