//! Gives ops of early releases the form of their successors.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tflconv_schema::DType;

use super::graph::{Graph, NodeId, Op, Port};
use crate::error::{Result, ensure};
use crate::ir::{Attr, Constant};

/// The name under which the rest of the converter knows an op with the same inputs and outputs.
pub(super) fn present_name(name: &str) -> &str {
    match name {
        "StatefulPartitionedCall" => "PartitionedCall",
        "_If" => "If",
        "_While" => "While",
        "InitializeTable" => "InitializeTableV2",
        "InitializeTableFromTextFile" => "InitializeTableFromTextFileV2",
        "LookupTableFind" => "LookupTableFindV2",
        "LookupTableImport" => "LookupTableImportV2",
        "LookupTableSize" => "LookupTableSizeV2",
        "StackPop" => "StackPopV2",
        "StackPush" => "StackPushV2",
        "TensorArrayConcat" | "TensorArrayConcatV2" => "TensorArrayConcatV3",
        "TensorArrayGather" | "TensorArrayGatherV2" => "TensorArrayGatherV3",
        "TensorArrayGrad" | "TensorArrayGradV2" => "TensorArrayGradV3",
        "TensorArrayRead" | "TensorArrayReadV2" => "TensorArrayReadV3",
        "TensorArrayScatter" | "TensorArrayScatterV2" => "TensorArrayScatterV3",
        "TensorArraySize" | "TensorArraySizeV2" => "TensorArraySizeV3",
        "TensorArraySplit" | "TensorArraySplitV2" => "TensorArraySplitV3",
        "TensorArrayWrite" | "TensorArrayWriteV2" => "TensorArrayWriteV3",
        _ => name,
    }
}

fn is_old_array(op: &Op) -> bool {
    matches!(op.tf_name(), "TensorArray" | "TensorArrayV2")
}

/// Rewrites the old TensorArray and Stack ops that need more than a new name.
pub(super) fn upgrade(mut graph: Graph) -> Result<Graph> {
    if !graph.contains(|op| is_old_array(op) || op.tf_name() == "Stack") {
        return Ok(graph);
    }

    start_flows_at_arrays(&mut graph)?;
    for id in graph.ids() {
        if let Some(name) = add_new_inputs(&mut graph, id)
            && let Op::Tf(op) = &mut graph[id].op
        {
            Arc::make_mut(op).name = name.into();
        }
    }
    graph.sorted()
}

/// Gives an old op the inputs that its successor has, and returns the name of that.
fn add_new_inputs(graph: &mut Graph, id: NodeId) -> Option<&'static str> {
    match (graph[id].op.tf_name(), &graph[id].inputs[..]) {
        ("TensorArray" | "TensorArrayV2", _) => Some("TensorArrayV3"),
        ("Stack", []) => {
            let unbounded = integer(graph, id, -1);
            graph[id].inputs.push(unbounded);
            Some("StackV2")
        }
        ("TensorArrayPack", &[handle, flow]) => {
            let size = add_for(graph, id, Op::tf("TensorArraySizeV3", []), [handle, flow]);
            insert_indices(graph, id, size);
            Some("TensorArrayGatherV3")
        }
        ("TensorArrayUnpack", &[_, value, _]) => {
            let shape = add_for(graph, id, Op::tf("Shape", []), [value]);
            let zero = integer(graph, id, 0);
            let size = add_for(graph, id, Op::tf("Gather", []), [shape, zero]);
            insert_indices(graph, id, size);
            Some("TensorArrayScatterV3")
        }
        _ => None,
    }
}

/// Adds a node under the name of the one that needs it, which is the name that messages should show.
fn add_for(
    graph: &mut Graph,
    user: NodeId,
    op: Op,
    inputs: impl IntoIterator<Item = Port>,
) -> Port {
    let name = graph[user].name.clone();
    graph.add(&name, op, inputs).port(0)
}

fn integer(graph: &mut Graph, user: NodeId, value: i64) -> Port {
    let constant = Constant::from_integers(DType::I32, &[], [value]);
    add_for(graph, user, Op::constant(constant), [])
}

/// Gives an op on a whole array the indices below `size`, after its handle.
fn insert_indices(graph: &mut Graph, user: NodeId, size: Port) {
    let bounds = [integer(graph, user, 0), size, integer(graph, user, 1)];
    let range = Op::tf("Range", [("Tidx", Attr::Type(DType::I32))]);
    let indices = add_for(graph, user, range, bounds);
    graph[user].inputs.insert(1, indices);
}

/// The flow of an old array starts at a constant that has no link to it. Makes it the array's second output.
fn start_flows_at_arrays(graph: &mut Graph) -> Result<()> {
    // Where the output of each node began, before it was passed on, or through the ops of an array.
    let mut starts = SecondaryMap::<NodeId, Option<NodeId>>::new();
    let mut arrays = FxHashMap::default();
    for (id, node) in &graph.nodes {
        // An access takes the handle first and the flow last.
        let is_access = node.op.tf_name().starts_with("TensorArray") && node.inputs.len() > 1;
        let mut input_starts = node.inputs.iter().filter_map(|port| starts[port.node]);
        let start = match node.op {
            Op::Tf(_) if is_access => input_starts.next_back(),
            Op::Tf(_) | Op::Constant(_) => None,
            _ => input_starts.next(),
        };

        if is_access
            && let (Some(array), Some(flow)) = (starts[node.inputs[0].node], start)
            && is_old_array(&graph[array].op)
            && matches!(graph[flow].op, Op::Constant(_))
        {
            let owner = *arrays.entry(flow).or_insert(array);
            ensure!(
                owner == array,
                "{} is the flow of several TensorArrays",
                graph.origin(flow)
            );
        }
        starts[id] = start.or(Some(id));
    }

    for flow in graph.ids() {
        if let Some(array) = arrays.get(&flow) {
            graph[flow].op = Op::Forward;
            graph[flow].inputs = smallvec![array.port(1)];
        }
    }
    Ok(())
}
