//! Rewrites a subgraph operator by operator. New tensors go at the end, and [`compact`] drops the unused ones.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use tflconv_schema::model::{Model, Operator, Subgraph, Tensor};
use tflconv_schema::{DType, Op};

use super::weights::Stored;
use crate::export::Buffers;
use crate::ir::Constant;

/// The squared relative error that rounding adds in each layer.
pub(super) type Losses = BTreeMap<String, f64>;

/// What the subgraphs of a model share while they are rewritten.
pub(super) struct Store {
    pub buffers: Buffers,
    pub losses: Losses,
    /// The buffers that GATHER reads. It takes only one scale, so their other readers do with that too.
    tables: FxHashSet<usize>,
}

impl Store {
    pub fn new(model: &Model, buffers: Buffers) -> Self {
        let tables = model.subgraphs.iter().flat_map(|graph| {
            let gathers = graph.operators.iter().filter(|operator| matches!(operator.op, Op::Gather { .. }));
            gathers.filter_map(|gather| graph.tensors[gather.inputs[0]?].buffer)
        });
        Self { buffers, losses: Losses::new(), tables: tables.collect() }
    }

    /// The elements of an `f32` constant.
    pub fn data(&self, tensor: &Tensor) -> Option<Constant> {
        let buffer = tensor.buffer.filter(|_| tensor.dtype == DType::F32)?;
        Some(self.buffers.constant(buffer).reshaped(&tensor.shape))
    }

    /// The axis on which `weights` get a scale for each channel, for an operator that allows it on `axis`.
    pub fn channel_axis(&self, weights: &Tensor, axis: Option<usize>) -> Option<usize> {
        axis.filter(|_| !weights.buffer.is_some_and(|buffer| self.tables.contains(&buffer)))
    }

    pub fn lose(&mut self, layer: &str, loss: f64) {
        *self.losses.entry(layer.into()).or_default() += loss;
    }

    /// Adds a constant that stands for the tensor `like`.
    pub fn add(&mut self, graph: &mut Subgraph, like: usize, stored: Stored) -> usize {
        let tensor = add_like(graph, like);
        graph.tensors[tensor].buffer = self.buffers.index(&stored.data);
        graph.tensors[tensor].dtype = stored.data.dtype();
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
    graph.operators.push(Operator::new(op, vec![Some(operand)], vec![result]));
}

/// What messages call an operator: the name of its result, which is that of the TensorFlow node.
pub(super) fn layer_name<'a>(graph: &'a Subgraph, operator: &Operator) -> &'a str {
    let name = operator.outputs.first().map_or("", |&result| &graph.tensors[result].name);
    if name.is_empty() { operator.op.name() } else { name }
}

/// Drops the tensors and buffers that nothing uses, and points the signatures at their subgraphs' present ends.
pub(super) fn compact(model: &mut Model, old_buffers: &Buffers) -> Buffers {
    let mut buffers = Buffers::default();
    for graph in &mut model.subgraphs {
        let old = std::mem::take(&mut graph.tensors);
        let mut places = vec![None; old.len()];
        let operands = graph
            .operators
            .iter_mut()
            .flat_map(|operator| operator.inputs.iter_mut().flatten().chain(&mut operator.outputs));
        for index in graph.inputs.iter_mut().chain(operands).chain(&mut graph.outputs) {
            *index = *places[*index].get_or_insert_with(|| {
                let buffer =
                    old[*index].buffer.and_then(|buffer| buffers.index(old_buffers.constant(buffer)));
                graph.tensors.push(Tensor { buffer, ..old[*index].clone() });
                graph.tensors.len() - 1
            });
        }
    }
    for signature in &mut model.signatures {
        let graph = &model.subgraphs[signature.subgraph];
        let ends = signature.inputs.iter_mut().chain(&mut signature.outputs);
        ends.zip(graph.inputs.iter().chain(&graph.outputs)).for_each(|(end, &tensor)| end.1 = tensor);
    }
    buffers
}
