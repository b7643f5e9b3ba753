//! Which ops change state, and which call functions.
//!
//! An op with an effect stays although nothing reads its results, so it ends up converted or refused. An op has one
//! unless it is known not to.

use std::sync::Arc;

use tflconv_schema::DType;

use super::graph::{Graph, Op};
use super::registry;
use crate::ir::{Attr, Name, SourceOp};

/// The starts of the names of ops that write a variable, table or stack.
const WRITERS: [&str; 17] = [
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
    "RngReadAndSkip",
    "RngSkip",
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

/// Ops that TensorFlow counts as stateful, though no other op can tell whether they ran. Most draw random numbers
/// from a stream of their own; the rest make a fresh object or read the world.
const UNOBSERVABLE: [&str; 28] = [
    "AllCandidateSampler",
    "CudnnRNN",
    "CudnnRNNV2",
    "CudnnRNNV3",
    "DeviceIndex",
    "Empty",
    "FixedUnigramCandidateSampler",
    "LearnedUnigramCandidateSampler",
    "LogUniformCandidateSampler",
    "Multinomial",
    "NonDeterministicInts",
    "ParameterizedTruncatedNormal",
    "RandomCrop",
    "RandomGamma",
    "RandomPoisson",
    "RandomPoissonV2",
    "RandomShuffle",
    "RandomStandardNormal",
    "RandomUniform",
    "RandomUniformInt",
    "SampleDistortedBoundingBox",
    "SampleDistortedBoundingBoxV2",
    "Stack",
    "StackV2",
    "StatelessRandomGetAlg",
    "Timestamp",
    "TruncatedNormal",
    "UniformCandidateSampler",
];

pub(super) fn is_writer(name: &str) -> bool {
    WRITERS.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether two runs of the op give different results.
pub(super) fn is_random(op: &SourceOp) -> bool {
    let is_sampler = ["Random", "TruncatedNormal", "Multinomial"]
        .iter()
        .any(|word| op.name.contains(word));
    is_sampler && !op.name.starts_with("Stateless")
}

/// The functions that a call, loop or branch runs. The last has the results of the op.
pub(super) fn callees(op: &SourceOp) -> impl Iterator<Item = &Name> {
    let keys: &[&str] = match &*op.name {
        "PartitionedCall" => &["f"],
        "While" | "StatelessWhile" => &["cond", "body"],
        "If" | "StatelessIf" => &["then_branch", "else_branch"],
        "Case" | "StatelessCase" => &["branches"],
        _ => &[],
    };

    let attrs = keys.iter().filter_map(|key| op.attr(key));
    let items = attrs.flat_map(|attr| match attr {
        Attr::List(items) => items,
        single => std::slice::from_ref(single),
    });
    items.filter_map(|item| match item {
        Attr::Function(name) => Some(name),
        _ => None,
    })
}

/// All functions that an op needs: those that it calls, and those that it applies to elements.
pub(super) fn functions(op: &SourceOp) -> impl Iterator<Item = &Name> {
    callees(op).chain(op.lambda_names())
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

/// Gives an effect to each op that is not known to be harmless, such as one that writes a file or fills a queue.
pub(super) fn mark_possible_effects(graph: &mut Graph) {
    for node in graph.nodes.values_mut() {
        if let Op::Tf(op) = &mut node.op
            && !op.has_effect
            && !is_harmless(op)
        {
            Arc::make_mut(op).has_effect = true;
        }
    }
}

/// Makes targets of the nodes that may have an effect, themselves or in a callee, and that nothing waits for.
pub(super) fn await_all(graph: &mut Graph) {
    let awaited = graph.ancestors(graph.roots(), |_| false);
    for id in graph.ids() {
        if !awaited.contains(id)
            && let Op::Tf(op) = &graph[id].op
            && (!is_harmless(op) || callees(op).next().is_some())
        {
            graph.targets.push(id);
        }
    }
}

/// Whether the op itself, leaving aside its callees, may be left out when nothing reads its results.
pub(super) fn is_harmless(op: &SourceOp) -> bool {
    let Some(definition) = registry::find(&op.name) else {
        return false;
    };
    !definition.may_have_effect || is_familiar(op) || UNOBSERVABLE.contains(&&*op.name)
}

fn is_familiar(op: &SourceOp) -> bool {
    READERS.iter().any(|prefix| op.name.starts_with(prefix)) || callees(op).next().is_some()
}

fn declares_handle(op: &Op, index: u32) -> bool {
    match op {
        Op::Handle(_) => true,
        Op::Argument { is_handle, .. } => *is_handle,
        // Calls, loops and branches list the types of their outputs.
        Op::Tf(op) => match op.attr("Tout").or(op.attr("T")) {
            Some(Attr::List(types)) => {
                types.get(index as usize) == Some(&Attr::Type(DType::Resource))
            }
            _ => false,
        },
        _ => false,
    }
}
