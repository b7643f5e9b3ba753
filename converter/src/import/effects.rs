//! Which ops change state, and which call functions.

use std::sync::Arc;

use tflconv_schema::DType;

use super::graph::{Graph, Op};
use crate::ir::{Attr, Name, TfOp};

/// The starts of the names of ops that write a variable, table or stack.
const WRITERS: [&str; 15] = [
    "AssignAddVariableOp",
    "AssignSubVariableOp",
    "AssignVariableOp",
    "DestroyResourceOp",
    "InitializeTable",
    "LookupTableImport",
    "LookupTableInsert",
    "LookupTableRemove",
    "ResourceApply",
    "ResourceCountUpTo",
    "ResourceScatter",
    "ResourceSparseApply",
    "ResourceStridedSliceAssign",
    "StackPop",
    "StackPush",
];

/// The same for ops that take a handle and leave it alone. TensorArrays are ordered by their flow.
const READERS: [&str; 9] = [
    "LookupTableExport",
    "LookupTableFind",
    "LookupTableSize",
    "ReadVariableOp",
    "ResourceGather",
    "TensorArray",
    "VarIsInitializedOp",
    "VariableShape",
    "ZerosLike",
];

pub(super) fn is_writer(name: &str) -> bool {
    WRITERS.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether two runs of the op give different results.
pub(super) fn is_random(op: &TfOp) -> bool {
    let is_sampler = ["Random", "TruncatedNormal", "Multinomial"].iter().any(|word| op.name.contains(word));
    is_sampler && !op.name.starts_with("Stateless")
}

/// The functions that a call, loop or branch runs. The last has the results of the op.
pub(super) fn callees(op: &TfOp) -> impl Iterator<Item = &Name> {
    let keys: &[&str] = match &*op.name {
        "PartitionedCall" => &["f"],
        "While" | "StatelessWhile" => &["cond", "body"],
        "If" | "StatelessIf" => &["then_branch", "else_branch"],
        "Case" | "StatelessCase" => &["branches"],
        _ => &[],
    };
    let attrs = keys.iter().filter_map(|key| op.attr(key));
    let attrs =
        attrs.flat_map(|attr| if let Attr::List(items) = attr { items } else { std::slice::from_ref(attr) });
    attrs.filter_map(|attr| if let Attr::Function(name) = attr { Some(name) } else { None })
}

/// Takes any unfamiliar op that is given a handle to write through it. The graph is sorted.
pub(super) fn mark_unfamiliar_writers(graph: &mut Graph) {
    let aliases = graph.aliases();
    for id in graph.ids() {
        let mut sources = graph[id].inputs.iter().map(|&port| aliases.source(port));
        let takes_handle = sources.any(|port| declares_handle(&graph[port.node].op, port.index));
        if let Op::Tf(op) = &mut graph[id].op
            && takes_handle
            && !op.has_effect
            && !is_familiar(op)
        {
            Arc::make_mut(op).has_effect = true;
        }
    }
}

fn is_familiar(op: &TfOp) -> bool {
    READERS.iter().any(|prefix| op.name.starts_with(prefix)) || callees(op).next().is_some()
}

fn declares_handle(op: &Op, index: u32) -> bool {
    match op {
        Op::Handle(_) | Op::Argument { is_handle: true, .. } => true,
        Op::Tf(op) => match op.attr("Tout").or_else(|| op.attr("T")) {
            Some(Attr::List(types)) => types.get(index as usize) == Some(&Attr::Type(DType::Resource)),
            _ => false,
        },
        _ => false,
    }
}
