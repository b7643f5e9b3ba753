//! The modes that shrink the weights and leave activations as floats.

use rustc_hash::FxHashMap;
use tflconv_schema::model::{Operator, Subgraph};
use tflconv_schema::{DType, Op};

use super::edit::{Store, add_like, layer_name, push_unary};
use super::kernels::Product;
use super::weights::{Layout, Stored, as_bytes, as_halves};
use crate::ir::Constant;

/// Smaller constants would not pay for the tables that describe them.
const MIN_HALVES: usize = 128;
const MIN_BYTES: usize = 512;

/// A channel with fewer weights is hardly larger than its scale, and has too few errors for them to average out.
const MIN_CHANNEL: usize = 16;

/// Stores large constants as `f16`. Runtimes widen them once.
pub(super) fn to_float16(graph: &mut Subgraph, store: &mut Store) {
    let mut widened = FxHashMap::default();
    for mut operator in std::mem::take(&mut graph.operators) {
        // A table of boundaries, or a value that is tested for, must stay exact.
        let positions = if operator.op.is_comparison() {
            0
        } else {
            operator.inputs.len()
        };
        for position in 0..positions {
            let Some(operand) = operator.inputs[position] else {
                continue;
            };
            let stand_in = widened.entry(operand).or_insert_with(|| {
                let halves = shrink(graph, store, &operator, operand, MIN_HALVES, as_halves)?;
                Some(widen(graph, halves))
            });
            operator.inputs[position] = stand_in.or(Some(operand));
        }
        graph.operators.push(operator);
    }
}

/// Stores the weights of products, and tables that are gathered from, as bytes.
pub(super) fn to_dynamic(graph: &mut Subgraph, store: &mut Store) {
    let mut shrunk = FxHashMap::default();
    for operator in std::mem::take(&mut graph.operators) {
        let found = weights_of(graph, store, &operator).and_then(|(position, weights, layout)| {
            let bytes = shrunk.entry((weights, layout)).or_insert_with(|| {
                shrink(graph, store, &operator, weights, MIN_BYTES, |data| {
                    as_bytes(data, layout, &[])
                })
            });
            Some((position, (*bytes)?))
        });
        match found {
            Some((position, bytes)) => read_bytes(graph, operator, position, bytes),
            None => graph.operators.push(operator),
        }
    }
}

/// The position among the operands, the tensor and the layout.
fn weights_of(
    graph: &Subgraph,
    store: &Store,
    operator: &Operator,
) -> Option<(usize, usize, Layout)> {
    let (position, axis) = match &operator.op {
        Op::Gather { .. } => (0, None),
        Op::Conv3d { .. } | Op::Conv3dTranspose { .. } => (1, None),
        op => Product::of(op).map(|product| (product.weights, product.channel_axis))?,
    };
    let weights = operator.inputs[position]?;
    let layout = store.layout(&graph.tensors[weights], axis);
    let shape = &graph.tensors[weights].shape;
    let channels = layout.axis.map_or(Some(&1), |axis| shape.get(axis))?;
    (shape.iter().product::<usize>() >= channels * MIN_CHANNEL)
        .then_some((position, weights, layout))
}

/// Emits `operator` with `bytes` as its operand at `position`.
fn read_bytes(graph: &mut Subgraph, mut operator: Operator, position: usize, bytes: usize) {
    operator.inputs[position] = Some(bytes);
    let is_per_channel = graph.tensors[bytes]
        .quantization
        .as_ref()
        .is_some_and(|q| q.scales.len() > 1);
    match &mut operator.op {
        Op::FullyConnected {
            asymmetric_inputs, ..
        } => *asymmetric_inputs = true,
        Op::Conv2d { .. } | Op::DepthwiseConv2d { .. } if is_per_channel => {}
        Op::Gather { .. } => {
            let result = operator.outputs[0];
            let rows = add_like(graph, result);
            graph.tensors[rows].dtype = DType::I8;
            graph.tensors[rows].quantization = graph.tensors[bytes].quantization.clone();
            graph.operators.push(Operator {
                outputs: vec![rows],
                ..operator
            });
            return push_unary(graph, Op::Dequantize, rows, result);
        }
        _ => operator.inputs[position] = Some(widen(graph, bytes)),
    }
    graph.operators.push(operator);
}

/// Adds what `convert` makes of `operand`, if that is an `f32` constant of at least `min_count` elements.
fn shrink(
    graph: &mut Subgraph,
    store: &mut Store,
    reader: &Operator,
    operand: usize,
    min_count: usize,
    convert: impl Fn(&Constant) -> Option<Stored>,
) -> Option<usize> {
    let stored = convert(
        &store
            .data(&graph.tensors[operand])
            .filter(|data| data.count() >= min_count)?,
    )?;
    store.lose(layer_name(graph, reader), stored.loss);
    Some(store.add(graph, operand, stored))
}

fn widen(graph: &mut Subgraph, stored: usize) -> usize {
    let floats = add_like(graph, stored);
    push_unary(graph, Op::Dequantize, stored, floats);
    floats
}
