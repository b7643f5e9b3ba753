//! The outputs of a graph that does not name any: what nothing uses, less what TensorFlow leaves lying.

use cranelift_entity::EntitySet;

use crate::frontend::tensorflow::import::control::Frames;
use crate::frontend::tensorflow::import::graph::{Graph, NodeId, Op, Port};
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
    let sinks = graph
        .ids()
        .filter(|&id| !used.contains(id) && !lying.contains(id) && is_result(graph, id));
    let count = |id: NodeId| registry::useful_count(&graph[id].op);
    sinks
        .flat_map(|id| (0..count(id)).map(move |index| id.port(index)))
        .collect()
}

fn is_result(graph: &Graph, id: NodeId) -> bool {
    let node = &graph[id];
    match &node.op {
        Op::Constant(_) | Op::Refused(_) | Op::Merge => true,
        Op::Tf(op) if op.is_check() => &*op.name != "Assert",
        Op::Tf(op) => {
            !op.has_effect && !op.name.ends_with("Summary") && &*op.name != "ReadVariableOp"
        }
        Op::Forward => node.inputs.first().is_some_and(|input| {
            let source = &graph[input.node];
            // TensorFlow wraps every result of a loop or branch, used or not: `while/Identity_2` on `while`.
            let wrapper = node
                .name
                .strip_prefix(&*source.name)
                .and_then(|rest| rest.strip_prefix("/Identity"));
            let is_control_flow = source
                .op
                .as_tf()
                .is_none_or(|op| op.attr("body").is_some() || op.attr("Tout").is_some());
            let is_wrapper = wrapper.is_some() && is_control_flow;
            !is_wrapper
                && !node.name.ends_with("/pred_id")
                && !matches!(source.op, Op::Switch(_) | Op::Reference(_))
        }),
        _ => false,
    }
}

/// The nodes that are inside a loop, and those that do housekeeping or follow it.
fn left_lying(graph: &Graph) -> EntitySet<NodeId> {
    let mut lying = EntitySet::new();
    let Ok(order) = graph.order_of(graph.ids()) else {
        return lying;
    };
    for &id in &order {
        let name = graph[id].op.as_tf().map_or("", |op| &op.name);
        let saves =
            name.starts_with("Save") || name.starts_with("Restore") || name == "MergeV2Checkpoints";
        if saves || graph[id].sources().any(|source| lying.contains(source)) {
            lying.insert(id);
        }
    }
    let is_housekeeping = |name: &str| HOUSEKEEPING.iter().any(|prefix| name.starts_with(prefix));
    lying.extend(graph.ids().filter(|&id| {
        graph[id]
            .op
            .as_tf()
            .is_some_and(|op| is_housekeeping(&op.name))
    }));
    if let Ok(frames) = Frames::find(graph, order) {
        lying.extend(graph.ids().filter(|&id| frames.of[id].is_some()));
    }
    lying
}
