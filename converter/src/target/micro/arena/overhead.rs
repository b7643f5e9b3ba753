//! What TFLite Micro keeps in the arena beside the tensors.
//!
//! The sizes are those of its reference kernels on a 64-bit host, so a 32-bit device needs a little
//! less. `scripts/check_arena.py` holds them against the real thing.

use rustc_hash::FxHashSet;
use tflconv_schema::model::{Model, Operator, Subgraph};
use tflconv_schema::{DType, Op};

use super::{ALIGNMENT, size_of};

/// The allocator and the planner themselves.
const FIXED: u64 = 800;
const PER_SUBGRAPH: u64 = 32;
const PER_TENSOR: u64 = 24;
const PER_OPERATOR: u64 = 64;
/// The whole description of an input or an output, with its quantization.
const PER_END: u64 = 128;
const PER_VARIABLE: u64 = 48;
/// While it plans, Micro keeps a note of each tensor where the tensors will be, and a second of
/// each that needs memory.
const NOTE: u64 = 32;
const SECOND_NOTE: u64 = 40;
/// What one operator may take there while it is prepared, beside the zero points of its channels.
const PREPARING: u64 = 512;

/// `tensors` is the size of the plan.
pub(super) fn arena_size(model: &Model, tensors: u64) -> u64 {
    let mut lasting = FIXED + PER_VARIABLE * variable_count(model) as u64;
    let mut planning = 0;
    let mut preparing = 0;
    let mut variables = FxHashSet::default();

    for graph in &model.subgraphs {
        lasting += PER_SUBGRAPH;
        for tensor in &graph.tensors {
            lasting += PER_TENSOR
                + if tensor.is_variable {
                    size_of(tensor)
                } else {
                    0
                };
            let needs_memory = tensor.buffer.is_none() && tensor.dtype != DType::Resource;
            planning += NOTE + if needs_memory { SECOND_NOTE } else { 0 };
        }

        let mut handles = vec![None; graph.tensors.len()];
        for operator in &graph.operators {
            lasting += PER_OPERATOR + kernel_data(graph, operator);
            if scratch_size(graph, operator) > 0 {
                planning += 4 * (NOTE + SECOND_NOTE);
            }

            let operands = operator.inputs.iter().flatten().chain(&operator.outputs);
            let channels = operands.map(|&tensor| {
                graph.tensors[tensor]
                    .quantization
                    .as_ref()
                    .map_or(0, |params| params.scales.len())
            });
            preparing = preparing.max(channels.map(|count| PER_END + 4 * count as u64).sum());

            match (&operator.op, &operator.inputs[..], &operator.outputs[..]) {
                (Op::VarHandle { .. }, _, &[handle]) => handles[handle] = Some(&operator.op),
                (Op::AssignVariable, &[Some(handle), Some(value)], _)
                    if variables.insert(handles[handle]) =>
                {
                    lasting += size_of(&graph.tensors[value]);
                }
                _ => {}
            }
        }
    }

    let ends = model
        .subgraphs
        .first()
        .map_or(0, |main| main.inputs.len() + main.outputs.len());
    let size = lasting + PER_END * ends as u64 + tensors.max(planning).max(PREPARING + preparing);
    // Other releases differ by a few bytes here and there.
    (size + size / 50).next_multiple_of(4 * ALIGNMENT)
}

pub(crate) fn variable_count(model: &Model) -> usize {
    let operators = model.subgraphs.iter().flat_map(|graph| &graph.operators);
    let handles = operators
        .map(|operator| &operator.op)
        .filter(|op| matches!(op, Op::VarHandle { .. }));
    handles.collect::<FxHashSet<_>>().len()
}

/// An operator's options, and what its kernel works out once.
fn kernel_data(graph: &Subgraph, operator: &Operator) -> u64 {
    let operand = |position: usize| Some(&graph.tensors[(*operator.inputs.get(position)?)?]);
    let copy_of = |position| operand(position).map_or(0, |tensor| 64 + size_of(tensor));
    // A multiplier and a shift for each channel.
    let factors = |axis: usize| {
        let channels = operand(1).and_then(|weights| weights.shape.get(axis));
        2 * (4 * *channels.unwrap_or(&0) as u64).next_multiple_of(ALIGNMENT)
    };
    let is_per_channel = operand(1)
        .and_then(|weights| weights.quantization.as_ref())
        .is_some_and(|params| params.scales.len() > 1);

    match operator.op {
        Op::Conv2d { .. } => 128 + factors(0),
        Op::TransposeConv { .. } => 176 + factors(0),
        Op::DepthwiseConv2d { .. } => 128 + factors(3),
        Op::FullyConnected { .. } => 112 + if is_per_channel { factors(0) } else { 0 },
        // It keeps turned copies of its operands for good.
        Op::BatchMatMul { adj_x, adj_y, .. } => {
            96 + if adj_x { copy_of(0) } else { 0 } + if adj_y { 0 } else { copy_of(1) }
        }
        // Two tables of 513 entries.
        Op::Softmax { .. } if operand(0).is_some_and(|x| x.dtype == DType::I16) => 96 + 2 * 1040,
        Op::Elu => 272,
        Op::UnidirectionalSequenceLstm { .. } => 832,
        Op::StridedSlice { .. } | Op::Softmax { .. } | Op::Svdf { .. } => 128,
        Op::Pad
        | Op::PadV2
        | Op::AveragePool2d { .. }
        | Op::MaxPool2d { .. }
        | Op::L2Pool2d { .. } => 96,
        Op::Reshape
        | Op::Squeeze { .. }
        | Op::VarHandle { .. }
        | Op::Mul { .. }
        | Op::Concatenation { .. } => 56,
        Op::Logistic | Op::Tanh | Op::AssignVariable | Op::Split { .. } | Op::SplitV { .. } => 24,
        Op::Pack { .. }
        | Op::Unpack { .. }
        | Op::Gather { .. }
        | Op::While { .. }
        | Op::If { .. } => 24,
        Op::ReadVariable | Op::Slice | Op::Transpose | Op::DynamicUpdateSlice | Op::Fill => 0,
        _ => 80,
    }
}

/// The working space that a kernel asks for.
pub(super) fn scratch_size(graph: &Subgraph, operator: &Operator) -> u64 {
    let operand = |position: usize| Some(&graph.tensors[(*operator.inputs.get(position)?)?]);
    let result = operator
        .outputs
        .first()
        .map(|&result| &graph.tensors[result]);
    // Integers are summed in four times their width.
    let sums = match result {
        Some(result) if result.quantization.is_some() => 4 * size_of(result),
        _ => 0,
    };

    match &operator.op {
        Op::UnidirectionalSequenceLstm { .. } => 4 * operand(19).map_or(0, size_of),
        Op::Svdf { rank, .. } => {
            4 * (u64::from(rank.unsigned_abs()).min(1 << 16) + 1) * result.map_or(0, size_of)
        }
        Op::TransposeConv { .. } => sums,
        Op::AddN | Op::MirrorPad { .. } => 64 + 8 * operator.inputs.len() as u64,
        op if op.is_reduction() => 64 + sums,
        // It is unpacked for each run.
        _ => match operand(1) {
            Some(weights) if weights.dtype == DType::I4 => {
                size_of(&tflconv_schema::model::Tensor {
                    dtype: DType::I8,
                    ..weights.clone()
                })
            }
            _ => 0,
        },
    }
}
