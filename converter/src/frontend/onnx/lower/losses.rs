//! The losses of classifiers, whose scores are `[batch, classes, positions...]`.

use smallvec::smallvec;
use tflconv_schema::Op;

use super::gather::gather_elements;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::Value;

pub(super) const LOWERINGS: Family = &[
    (&["NegativeLogLikelihoodLoss"], |node, b| {
        let ([log_probabilities, labels], [weights]) = node.inputs_and_options()?;
        one(likelihood_loss(node, b, log_probabilities, labels, weights))
    }),
    (&["SoftmaxCrossEntropyLoss"], |node, b| {
        let ([scores, labels], [weights]) = node.inputs_and_options()?;
        let last = b.rank(scores)?.max(b.axis(scores, 1)? + 1) - 1;
        let moved = b.move_axis(scores, 1, last)?;
        let moved = b.emit(Op::LogSoftmax, &[moved])?;
        let log_probabilities = b.move_axis(moved, last, 1)?;
        Ok(smallvec![
            likelihood_loss(node, b, log_probabilities, labels, weights)?,
            log_probabilities
        ])
    }),
];

#[derive(Clone, Copy)]
enum Reduction {
    Mean,
    Sum,
    None,
}

fn likelihood_loss(
    node: &Node,
    b: &mut Builder,
    log_probabilities: Value,
    labels: Value,
    class_weights: Option<Value>,
) -> Result<Value> {
    let is_ignored = match node.optional::<i64>("ignore_index")? {
        Some(ignored) => equal(labels, ignored),
        None => less(labels, labels),
    };
    let classes = b.compute(select(&is_ignored, 0, labels))?;

    let indices = b.expand_dims(classes, 1)?;
    let picked = gather_elements(b, log_probabilities, indices, b.axis(log_probabilities, 1)?)?;
    let picked = b.reshape_to(picked, &b.dims(labels)?)?;
    let weights = match class_weights {
        Some(weights) => b.gather(weights, classes, 0)?,
        None => b.full_like(picked, 1)?,
    };
    let losses = b.compute(select(&is_ignored, 0, -picked * weights))?;
    let weights = b.compute(select(is_ignored, 0, weights))?;

    let all_axes: Vec<i64> = (0..b.rank(losses)? as i64).collect();
    match node.choice(
        "reduction",
        &[
            ("mean", Reduction::Mean),
            ("sum", Reduction::Sum),
            ("none", Reduction::None),
        ],
    )? {
        Reduction::None => Ok(losses),
        Reduction::Sum => b.sum(losses, &all_axes),
        Reduction::Mean => {
            let sums = [b.sum(losses, &all_axes)?, b.sum(weights, &all_axes)?];
            b.div(sums[0], sums[1])
        }
    }
}
