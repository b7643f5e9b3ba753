//! Gives ops of early releases the form of their successors.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tflconv_schema::DType;

use super::graph::{Graph, NodeId, Op, Port};
use crate::error::{Result, ensure};
use crate::ir::{Attr, Constant, SourceOp};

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
    op.as_tf()
        .is_some_and(|op| matches!(&*op.name, "TensorArray" | "TensorArrayV2"))
}

/// Rewrites the old TensorArray and Stack ops that need more than a new name.
pub(super) fn upgrade(mut graph: Graph) -> Result<Graph> {
    if !graph.contains(|op| is_old_array(op) || op.as_tf().is_some_and(|op| &*op.name == "Stack")) {
        return Ok(graph);
    }
    start_flows_at_arrays(&mut graph)?;
    for id in graph.ids() {
        let Op::Tf(op) = graph[id].op.clone() else {
            continue;
        };
        let inputs = graph[id].inputs.clone();
        let name = match (&*op.name, &inputs[..]) {
            ("TensorArray" | "TensorArrayV2", _) => "TensorArrayV3",
            ("Stack", []) => {
                let unbounded = integer(&mut graph, id, -1);
                graph[id].inputs.push(unbounded);
                "StackV2"
            }
            ("TensorArrayPack", &[handle, flow]) => {
                let size = helper(
                    &mut graph,
                    id,
                    Op::tf("TensorArraySizeV3", []),
                    [handle, flow],
                );
                insert_indices(&mut graph, id, size);
                "TensorArrayGatherV3"
            }
            ("TensorArrayUnpack", &[_, value, _]) => {
                let shape = helper(&mut graph, id, Op::tf("Shape", []), [value]);
                let zero = integer(&mut graph, id, 0);
                let size = helper(&mut graph, id, Op::tf("Gather", []), [shape, zero]);
                insert_indices(&mut graph, id, size);
                "TensorArrayScatterV3"
            }
            _ => continue,
        };
        graph[id].op = Op::Tf(
            SourceOp {
                name: name.into(),
                ..SourceOp::clone(&op)
            }
            .into(),
        );
    }
    graph.sorted()
}

fn helper(graph: &mut Graph, user: NodeId, op: Op, inputs: impl IntoIterator<Item = Port>) -> Port {
    let name = graph[user].name.clone();
    graph.add(&name, op, inputs).port(0)
}

fn integer(graph: &mut Graph, user: NodeId, value: i64) -> Port {
    helper(
        graph,
        user,
        Op::constant(Constant::from_integers(DType::I32, &[], [value])),
        [],
    )
}

/// Gives an op on a whole array the indices below `size`, after its handle.
fn insert_indices(graph: &mut Graph, user: NodeId, size: Port) {
    let bounds = [integer(graph, user, 0), size, integer(graph, user, 1)];
    let indices = helper(
        graph,
        user,
        Op::tf("Range", [("Tidx", Attr::Type(DType::I32))]),
        bounds,
    );
    graph[user].inputs.insert(1, indices);
}

/// The flow of an old array starts at a constant that has no link to it. Makes it the array's second output.
fn start_flows_at_arrays(graph: &mut Graph) -> Result<()> {
    let mut starts = SecondaryMap::<NodeId, Option<NodeId>>::new();
    let mut arrays = FxHashMap::default();
    for id in graph.ids() {
        let node = &graph[id];
        let is_access = node
            .op
            .as_tf()
            .is_some_and(|op| op.name.starts_with("TensorArray"))
            && node.inputs.len() > 1;
        let mut input_starts = node.inputs.iter().filter_map(|port| starts[port.node]);
        let start = match node.op {
            Op::Tf(_) if is_access => input_starts.next_back(),
            Op::Tf(_) | Op::Constant(_) => None,
            _ => input_starts.next(),
        };
        let handle = node.inputs.first().and_then(|port| starts[port.node]);
        starts[id] = start.or(Some(id));
        if let (true, Some(array), Some(flow)) = (is_access, handle, start)
            && is_old_array(&graph[array].op)
            && matches!(graph[flow].op, Op::Constant(_))
        {
            let is_own = *arrays.entry(flow).or_insert(array) == array;
            ensure!(
                is_own,
                "{} is the flow of several TensorArrays",
                graph.origin(flow)
            );
        }
    }
    for flow in graph.ids() {
        if let Some(array) = arrays.get(&flow) {
            graph[flow].op = Op::Forward;
            graph[flow].inputs = [array.port(1)].into_iter().collect();
        }
    }
    Ok(())
}
