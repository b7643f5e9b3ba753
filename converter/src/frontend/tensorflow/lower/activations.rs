//! Activations, biases, softmax and the losses built on it.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::window::has_channels_first;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::elementary::{selu, softplus, softsign};
use crate::build::recipes::operands::gather_in_rows;
use crate::error::Result;
use crate::ir::{Value, Values};

pub(super) const SELU_SCALE: f64 = 1.0507009873554805;
pub(super) const SELU_ALPHA: f64 = 1.6732632423543772;
const SOFTMAX: Op = Op::Softmax { beta: 1.0 };

pub(super) const LOWERINGS: Family = &[
    (&["Relu"], builtin!(Op::Relu)),
    (&["Relu6"], builtin!(Op::Relu6)),
    (&["LeakyRelu"], |node, b| {
        let alpha = node.attr_or("alpha", 0.2)?;
        b.emit_all(Op::LeakyRelu { alpha }, node.operands)
    }),
    (&["Elu"], builtin!(Op::Elu)),
    (&["Selu"], |node, b| {
        let [x] = node.inputs()?;
        one(selu(b, x, SELU_ALPHA as f32, SELU_SCALE))
    }),
    (&["Sigmoid"], builtin!(Op::Logistic)),
    (&["Tanh"], builtin!(Op::Tanh)),
    (&["Softplus"], formula!(|x| softplus(x))),
    (&["Softsign"], formula!(|x| softsign(x))),
    (&["Softmax"], builtin!(SOFTMAX)),
    (&["LogSoftmax"], builtin!(Op::LogSoftmax)),
    (&["BiasAdd", "BiasAddV1"], bias_add),
    (&["SoftmaxCrossEntropyWithLogits"], cross_entropy),
    (
        &["SparseSoftmaxCrossEntropyWithLogits"],
        sparse_cross_entropy,
    ),
];

fn bias_add(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, mut bias] = node.inputs()?;
    if has_channels_first(node)? {
        bias = b.align_left(bias, b.rank(x)?.saturating_sub(1))?;
    }
    one(b.add(x, bias))
}

fn cross_entropy(node: &Node, b: &mut Builder) -> Result<Values> {
    let [logits, labels] = node.inputs()?;
    let log_probabilities = b.emit(Op::LogSoftmax, &[logits])?;
    let terms = b.compute(labels * -log_probabilities)?;
    let loss = b.sum(terms, &[1])?;
    Ok(smallvec![loss, loss_gradient(b, logits, labels)?])
}

fn sparse_cross_entropy(node: &Node, b: &mut Builder) -> Result<Values> {
    let [logits, labels] = node.inputs()?;
    let log_probabilities = b.emit(Op::LogSoftmax, &[logits])?;
    let labels = b.cast(labels, DType::I32)?;
    let labels = b.expand_dims(labels, 1)?;
    let picked = gather_in_rows(b, log_probabilities, labels)?;
    let picked = b.reshape(picked, &[-1])?;

    let classes = b.positions(logits, 1)?;
    let one_hot = b.compute(cast(equal(labels, classes), b.dtype(logits)?))?;
    let loss = b.compute(-picked)?;
    Ok(smallvec![loss, loss_gradient(b, logits, one_hot)?])
}

fn loss_gradient(b: &mut Builder, logits: Value, labels: Value) -> Result<Value> {
    let probabilities = b.emit(SOFTMAX, &[logits])?;
    b.sub(probabilities, labels)
}
