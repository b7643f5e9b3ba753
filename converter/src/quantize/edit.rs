//! Rewrites a subgraph operator by operator. New tensors go at the end, and [`compact`] drops the unused ones.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use tflconv_schema::model::{Model, Operator, Subgraph, Tensor};
use tflconv_schema::{DType, Op};

use super::weights::{Layout, Stored};
use crate::export::Buffers;
use crate::ir::Constant;

/// The squared relative error that rounding adds in each layer.
pub(super) type Losses = BTreeMap<String, f64>;

/// What the subgraphs of a model share while they are rewritten.
#[derive(Clone)]
pub(super) struct Store {
    pub buffers: Buffers,
    pub losses: Losses,
    /// The buffers that GATHER reads. It takes only one scale, so their other readers do with that too.
    tables: FxHashSet<usize>,
    /// The buffers that are the weights of a FULLY_CONNECTED in a loop.
    recurring: FxHashSet<usize>,
}

/// The buffers at `position` among the operands of the operators that pass the test.
fn buffers_read(
    graph: &Subgraph,
    position: usize,
    is_reader: fn(&Op) -> bool,
) -> impl Iterator<Item = usize> {
    let readers = graph
        .operators
        .iter()
        .filter(move |operator| is_reader(&operator.op));
    readers.filter_map(move |reader| graph.tensors[reader.inputs[position]?].buffer)
}

impl Store {
    pub fn new(model: &Model, buffers: Buffers) -> Self {
        let operators = model.subgraphs.iter().flat_map(|graph| &graph.operators);
        let bodies = operators.filter_map(|operator| match operator.op {
            Op::While { body_subgraph, .. } => Some(&model.subgraphs[body_subgraph as usize]),
            _ => None,
        });
        let tables = model
            .subgraphs
            .iter()
            .flat_map(|graph| buffers_read(graph, 0, |op| matches!(op, Op::Gather { .. })));
        let recurring = bodies
            .flat_map(|body| buffers_read(body, 1, |op| matches!(op, Op::FullyConnected { .. })));
        Self {
            buffers,
            losses: Losses::new(),
            tables: tables.collect(),
            recurring: recurring.collect(),
        }
    }

    /// The elements of an `f32` constant.
    pub fn data(&self, tensor: &Tensor) -> Option<Constant> {
        let buffer = tensor.buffer.filter(|_| tensor.dtype == DType::F32)?;
        Some(self.buffers.constant(buffer).reshaped(&tensor.shape))
    }

    /// The layout of `weights` for an operator that allows a scale for each index on `axis`. It goes by the buffer,
    /// so that all readers can share the bytes.
    pub fn layout(&self, weights: &Tensor, axis: Option<usize>) -> Layout {
        let is_among = |buffers: &FxHashSet<usize>| {
            weights
                .buffer
                .is_some_and(|buffer| buffers.contains(&buffer))
        };
        match is_among(&self.tables) {
            true => Layout::default(),
            false => Layout {
                axis,
                recurs: is_among(&self.recurring) && weights.shape.len() == 2,
            },
        }
    }

    pub fn lose(&mut self, layer: &str, loss: f64) {
        *self.losses.entry(layer.into()).or_default() += loss;
    }

    /// Adds a constant that stands for the tensor `like`.
    pub fn add(&mut self, graph: &mut Subgraph, like: usize, stored: Stored) -> usize {
        let tensor = add_like(graph, like);
        graph.tensors[tensor].buffer = self.buffers.index(&stored.data);
        graph.tensors[tensor].dtype = stored.data.dtype();
        graph.tensors[tensor].shape = stored.data.shape().into();
        graph.tensors[tensor].open.clear();
        graph.tensors[tensor].has_rank = true;
        graph.tensors[tensor].quantization = stored.quantization;
        tensor
    }
}

/// Adds an `f32` tensor that has the shape of `like`, and neither name nor data.
pub(super) fn add_like(graph: &mut Subgraph, like: usize) -> usize {
    let like = graph.tensors[like].clone();
    graph.tensors.push(Tensor {
        name: String::new(),
        dtype: DType::F32,
        buffer: None,
        quantization: None,
        ..like
    });
    graph.tensors.len() - 1
}

pub(super) fn push_unary(graph: &mut Subgraph, op: Op, operand: usize, result: usize) {
    graph
        .operators
        .push(Operator::new(op, vec![Some(operand)], vec![result]));
}

/// What messages call an operator: the name of its result, which is that of the TensorFlow node.
pub(super) fn layer_name<'a>(graph: &'a Subgraph, operator: &Operator) -> &'a str {
    let name = operator
        .outputs
        .first()
        .map_or("", |&result| &graph.tensors[result].name);
    if name.is_empty() {
        operator.op.name()
    } else {
        name
    }
}

/// Drops the tensors and buffers that nothing uses, and points the signatures at their subgraphs' present ends.
pub(super) fn compact(model: &mut Model, old_buffers: &Buffers) -> Buffers {
    let mut buffers = Buffers::default();
    for graph in &mut model.subgraphs {
        let old = std::mem::take(&mut graph.tensors);
        let mut places = vec![None; old.len()];
        let operands = graph.operators.iter_mut().flat_map(|operator| {
            operator
                .inputs
                .iter_mut()
                .flatten()
                .chain(&mut operator.outputs)
        });
        for index in graph
            .inputs
            .iter_mut()
            .chain(operands)
            .chain(&mut graph.outputs)
        {
            *index = *places[*index].get_or_insert_with(|| {
                let buffer = old[*index]
                    .buffer
                    .and_then(|buffer| buffers.index(old_buffers.constant(buffer)));
                graph.tensors.push(Tensor {
                    buffer,
                    ..old[*index].clone()
                });
                graph.tensors.len() - 1
            });
        }
    }
    for signature in &mut model.signatures {
        let graph = &model.subgraphs[signature.subgraph];
        let ends = signature.inputs.iter_mut().chain(&mut signature.outputs);
        ends.zip(graph.inputs.iter().chain(&graph.outputs))
            .for_each(|(end, &tensor)| end.1 = tensor);
    }
    buffers
}
