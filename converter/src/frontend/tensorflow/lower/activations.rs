//! Activations, biases, softmax and the losses built on it.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::math::log1p_exp;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{Value, Values};

pub(super) const SELU_SCALE: f64 = 1.0507009873554805;
pub(super) const SELU_ALPHA: f64 = 1.6732632423543772;
const SOFTMAX: Op = Op::Softmax { beta: 1.0 };

pub(super) const LOWERINGS: Family = &[
    (&["Relu"], builtin!(Op::Relu)),
    (&["Relu6"], builtin!(Op::Relu6)),
    (&["LeakyRelu"], |node, b| {
        b.emit_all(
            Op::LeakyRelu {
                alpha: node.attr_or("alpha", 0.2)?,
            },
            node.operands,
        )
    }),
    (&["Elu"], builtin!(Op::Elu)),
    (&["Selu"], |node, b| {
        let exponential = b.emit(Op::Elu, node.operands)?;
        let leaky = b.emit(
            Op::LeakyRelu {
                alpha: SELU_ALPHA as f32,
            },
            &[exponential],
        )?;
        one(b.mul(leaky, SELU_SCALE))
    }),
    (&["Sigmoid"], builtin!(Op::Logistic)),
    (&["Tanh"], builtin!(Op::Tanh)),
    (&["Softplus"], formula!(|x| relu(x) + log1p_exp(-abs(x)))),
    (&["Softsign"], formula!(|x| x / (abs(x) + 1))),
    (&["Softmax"], builtin!(SOFTMAX)),
    (&["LogSoftmax"], builtin!(Op::LogSoftmax)),
    (&["BiasAdd", "BiasAddV1"], |node, b| {
        let [x, mut bias] = node.inputs()?;
        if has_channels_first(node)? {
            bias = b.align_left(bias, b.rank(x)?.saturating_sub(1))?;
        }
        one(b.add(x, bias))
    }),
    (&["SoftmaxCrossEntropyWithLogits"], |node, b| {
        let [logits, labels] = node.inputs()?;
        let log_chances = b.emit(Op::LogSoftmax, &[logits])?;
        let terms = b.compute(labels * -log_chances)?;
        Ok(smallvec![
            b.sum(terms, &[1])?,
            loss_gradient(b, logits, labels)?
        ])
    }),
    (
        &["SparseSoftmaxCrossEntropyWithLogits"],
        sparse_cross_entropy,
    ),
];

pub(super) fn has_channels_first(node: &Node) -> Result<bool> {
    node.choice(
        "data_format",
        &[
            ("NHWC", false),
            ("NCHW", true),
            ("NDHWC", false),
            ("NCDHW", true),
        ],
    )
}

fn loss_gradient(b: &mut Builder, logits: Value, labels: Value) -> Result<Value> {
    let chances = b.emit(SOFTMAX, &[logits])?;
    b.sub(chances, labels)
}

fn sparse_cross_entropy(node: &Node, b: &mut Builder) -> Result<Values> {
    let [logits, labels] = node.inputs()?;
    let log_chances = b.emit(Op::LogSoftmax, &[logits])?;
    let labels = b.cast(labels, DType::I32)?;
    let labels = b.expand_dims(labels, 1)?;
    let picked = b.emit(
        Op::Gather {
            axis: 1,
            batch_dims: 1,
        },
        &[log_chances, labels],
    )?;
    let picked = b.reshape(picked, &[-1])?;
    let classes = b.positions(logits, 1)?;
    let hot = b.compute(cast(equal(labels, classes), b.dtype(logits)?))?;
    Ok(smallvec![
        b.compute(-picked)?,
        loss_gradient(b, logits, hot)?
    ])
}
