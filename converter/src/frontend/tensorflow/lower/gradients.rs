//! The ops that only gradients use.

use smallvec::smallvec;
use tflconv_schema::shape::axis_index;
use tflconv_schema::{DType, Dim};

use super::activations::{SELU_ALPHA, SELU_SCALE};
use super::window::has_channels_first;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{constant_integer, other_axes, true_positions};
use crate::error::{OrRefuse, Result, bail};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["SigmoidGrad"], formula!(|y, dy| dy * y * (1 - y))),
    (&["TanhGrad"], formula!(|y, dy| dy * (1 - y * y))),
    (&["SqrtGrad"], formula!(|y, dy| dy * 0.5 / y)),
    (&["RsqrtGrad"], formula!(|y, dy| dy * -0.5 * y * y * y)),
    (
        &["ReciprocalGrad", "InvGrad"],
        formula!(|y, dy| -dy * y * y),
    ),
    (
        &["ReluGrad"],
        formula!(|dy, x| select(greater(x, 0), dy, 0)),
    ),
    (
        &["Relu6Grad"],
        formula!(|dy, x| select(greater(x, 0) & less(x, 6), dy, 0)),
    ),
    (&["LeakyReluGrad"], |node, b| {
        let [dy, x] = node.inputs()?;
        let alpha: f32 = node.attr_or("alpha", 0.2)?;
        one(b.compute(select(greater(x, 0), dy, dy * alpha)))
    }),
    (
        &["EluGrad"],
        formula!(|dy, y| select(less(y, 0), dy * (y + 1), dy)),
    ),
    (
        &["SeluGrad"],
        formula!(|dy, y| dy * select(less(y, 0), y + SELU_SCALE * SELU_ALPHA, SELU_SCALE)),
    ),
    (&["SoftplusGrad"], formula!(|dy, x| dy * logistic(x))),
    (&["SoftsignGrad"], formula!(|dy, x| dy / square(abs(x) + 1))),
    (&["BiasAddGrad"], |node, b| {
        let [dy] = node.inputs()?;
        let channel_axis = b.axis(dy, if has_channels_first(node)? { 1 } else { -1 })?;
        one(b.sum(dy, &other_axes(b.rank(dy)?, channel_axis)))
    }),
    (&["BroadcastGradientArgs"], |node, b| {
        let [x, y] = node.inputs()?;
        Ok(smallvec![
            broadcast_axes(b, x, y)?,
            broadcast_axes(b, y, x)?
        ])
    }),
    (&["ConcatOffset"], concat_offsets),
];

/// The axes on which the shape `own` is stretched to meet `other`.
///
/// TensorFlow may also list axes on which both are 1. The sum and the reshape that follow come out the same.
fn broadcast_axes(b: &mut Builder, own: Value, other: Value) -> Result<Value> {
    let (Some(sizes), Some(others)) = (b.integers(own), b.integers(other)) else {
        bail!("the ranks must be known")
    };

    let axes = match known_broadcast_axes(&sizes, &others) {
        Some(axes) => b.ints(&axes),
        None => {
            let new_axes = b.ints(&vec![1; others.len().saturating_sub(sizes.len())]);
            let own = b.cast(own, DType::I32)?;
            let sizes = b.concat(&[new_axes, own], 0)?;
            let is_single = b.equal(sizes, 1)?;
            true_positions(b, is_single)?
        }
    };
    b.cast(axes, b.dtype(own)?)
}

/// `None` if an open size might turn out to be 1, and be stretched.
fn known_broadcast_axes(sizes: &[Dim], others: &[Dim]) -> Option<Vec<i64>> {
    let rank = sizes.len().max(others.len());
    let new_axes = rank - sizes.len();
    let mut axes: Vec<i64> = (0..new_axes as i64).collect();

    for (axis, &size) in (new_axes..).zip(sizes) {
        let other = match (axis + others.len()).checked_sub(rank) {
            Some(at) => others[at],
            None => Dim::Known(1),
        };
        if size == Dim::Known(1) && sizes != others {
            axes.push(axis as i64);
        } else if size.known().is_none() && !size.is_same(other) && other != Dim::Known(1) {
            return None;
        }
    }
    Some(axes)
}

/// Where each part starts in a concatenation, from the shapes of the parts.
fn concat_offsets(node: &Node, b: &mut Builder) -> Result<Values> {
    let &[axis, ref shapes @ ..] = node.operands else {
        bail!("it has no inputs")
    };
    let Some(first) = shapes.first().and_then(|&shape| b.integers(shape)) else {
        bail!("the rank must be known")
    };
    let axis = constant_integer(b, axis, "the axis")?;
    let axis = axis_index(axis, first.len()).or_refuse()?;

    let mut mask = vec![0; first.len()];
    mask[axis] = 1;
    let mask = b.ints(&mask);
    let mask = b.cast(mask, b.dtype(shapes[0])?)?;

    let mut offsets = Values::new();
    let mut offset = b.mul(mask, 0)?;
    for &shape in shapes {
        offsets.push(offset);
        offset = b.compute(offset + shape * mask)?;
    }
    Ok(offsets)
}
