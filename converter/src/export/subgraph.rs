//! Writes one region as a subgraph.

use tflconv_schema::model::{Encoding, Operator, Subgraph, Tensor};
use tflconv_schema::{Op, Role};

use super::{Exporter, Pending};
use crate::ir::{Function, Kind, OpData, OpaqueOp, Signature, Value};

/// A subgraph that is being written, with the values that have a tensor in it.
struct Draft<'a> {
    func: &'a Function,
    graph: Subgraph,
    values: Vec<Value>,
}

impl<'a> Exporter<'a> {
    pub(super) fn subgraph(
        &mut self,
        Pending {
            func,
            region,
            name,
            signature,
        }: Pending<'a>,
    ) -> Subgraph {
        let region = &func[region];
        let mut draft = Draft {
            func,
            graph: Subgraph {
                name,
                ..Subgraph::default()
            },
            values: Vec::new(),
        };

        draft.graph.inputs = self.tensors_of(&mut draft, &region.args);
        for &op in &region.ops {
            let operator = self.operator(&mut draft, &func[op]);
            draft.graph.operators.push(operator);
        }
        draft.graph.outputs = self.tensors_of(&mut draft, &region.yields);

        if let Some(signature) = signature {
            self.name_after(signature, &mut draft.graph);
        }
        for value in draft.values {
            self.tensors[value] = None;
        }
        draft.graph
    }

    fn operator(&mut self, draft: &mut Draft<'a>, op: &'a OpData) -> Operator {
        let func = draft.func;
        let mut inputs = Vec::new();
        for (position, &operand) in op.operands.iter().enumerate() {
            let is_absent = op
                .kind
                .as_operator()
                .is_some_and(|builtin| func.is_absent(builtin, &op.operands, position));
            inputs.push(if is_absent {
                None
            } else {
                Some(self.tensor_of(draft, operand))
            });
        }
        let outputs = self.tensors_of(draft, &op.results);

        let mut operator = Operator::new(self.builtin(func, op), inputs, outputs);
        if let Kind::Opaque(opaque) = &op.kind {
            restore_opaque(&mut operator, opaque, &mut draft.graph.tensors);
        }
        if let Kind::Quantized(Op::UnidirectionalSequenceLstm { .. }) = op.kind {
            add_intermediates(&mut operator, &mut draft.graph.tensors);
        }
        for position in operator.op.positions_of(Role::State, operator.inputs.len()) {
            if let Some(state) = operator.inputs[position] {
                draft.graph.tensors[state].is_variable = true;
            }
        }
        operator
    }

    fn tensors_of(&mut self, draft: &mut Draft, values: &[Value]) -> Vec<usize> {
        values
            .iter()
            .map(|&value| self.tensor_of(draft, value))
            .collect()
    }

    fn tensor_of(&mut self, draft: &mut Draft, value: Value) -> usize {
        if let Some(index) = self.tensors[value] {
            return index;
        }

        let buffer = draft
            .func
            .constant(value)
            .and_then(|constant| self.buffers.index(constant));
        draft.graph.tensors.push(tensor(draft.func, value, buffer));
        draft.values.push(value);
        *self.tensors[value].insert(draft.graph.tensors.len() - 1)
    }

    /// Programs that use no signature find inputs and outputs by the names of their tensors.
    fn name_after(&self, signature: &Signature, graph: &mut Subgraph) {
        let own_names = self.module.attachments.tensor_names.get(&signature.key);
        let sides = [
            (&graph.inputs, &signature.inputs),
            (&graph.outputs, &signature.outputs),
        ];
        for (side, (tensors, keys)) in sides.into_iter().enumerate() {
            for (&index, key) in tensors.iter().zip(keys) {
                let own_name = own_names.and_then(|names| names[side].get(key));
                graph.tensors[index].name = own_name.unwrap_or(key).clone();
            }
        }
    }
}

/// Gives an operator back what the IR has kept aside of it.
fn restore_opaque(operator: &mut Operator, opaque: &OpaqueOp, tensors: &mut Vec<Tensor>) {
    let mut add = |tensor: &Tensor| {
        tensors.push(tensor.clone());
        tensors.len() - 1
    };

    for (position, state) in &opaque.private_operands {
        operator
            .inputs
            .insert(*position, state.as_ref().map(&mut add));
    }
    operator.intermediates = opaque.intermediates.iter().map(add).collect();
    operator.foreign = opaque.foreign.clone().map(Box::new);
}

/// An LSTM on integers needs five empty tensors. Without norms or a projection, LiteRT reads only the parameters of
/// the last, which are those of the result.
fn add_intermediates(lstm: &mut Operator, tensors: &mut Vec<Tensor>) {
    let result = &tensors[lstm.outputs[0]];
    if result.quantization.is_none() {
        return;
    }

    let empty = Tensor {
        name: String::new(),
        shape: vec![0],
        open: Vec::new(),
        ..result.clone()
    };
    lstm.intermediates = (tensors.len()..).take(5).collect();
    tensors.resize(tensors.len() + 5, empty);
}

pub(crate) fn tensor(func: &Function, value: Value, buffer: Option<usize>) -> Tensor {
    let ty = func[value].ty.tensor().expect("only tensors are left");
    let producer = func.producer(value).map(|op| &func[op]);

    // READ_VARIABLE resizes its result only if that is declared as a scalar.
    let is_read = producer.is_some_and(|op| op.kind.as_operator() == Some(&Op::ReadVariable));
    let has_rank = ty.shape.is_some() && !(is_read && ty.sizes().is_none());
    let dims = if has_rank {
        ty.shape.as_deref().unwrap_or_default()
    } else {
        &[]
    };

    let mut open: Vec<bool> = dims.iter().map(|dim| dim.known().is_none()).collect();
    if !open.contains(&true) {
        open.clear();
    }

    Tensor {
        name: producer
            .map(|op| op.origin.name())
            .unwrap_or_default()
            .into(),
        dtype: ty.dtype,
        shape: dims
            .iter()
            .map(|dim| dim.known().unwrap_or(1) as usize)
            .collect(),
        open,
        has_rank,
        buffer,
        quantization: func[value]
            .ty
            .quant_params()
            .map(|params| (**params).clone()),
        is_variable: false,
        encoding: Encoding::Dense,
    }
}
