//! The ops that only gradients use.

use tflconv_schema::shape::axis_index;
use tflconv_schema::{DType, Dim, Op};

use super::activations::{SELU_ALPHA, SELU_SCALE, has_channels_first};
use super::rows::constant_integer;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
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
        one(b.compute(select(
            greater(x, 0),
            dy,
            dy * node.attr_or("alpha", 0.2f32)?,
        )))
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
        let channels = b.axis(dy, if has_channels_first(node)? { 1 } else { -1 })? as i64;
        one(b.sum(
            dy,
            &(0..b.rank(dy)? as i64)
                .filter(|&axis| axis != channels)
                .collect::<Vec<_>>(),
        ))
    }),
    (&["BroadcastGradientArgs"], |node, b| {
        let [x, y] = node.inputs()?;
        [(x, y), (y, x)]
            .into_iter()
            .map(|(own, other)| broadcast_axes(b, own, other))
            .collect()
    }),
    (&["ConcatOffset"], concat_offsets),
];

/// The axes on which the shape `own` is stretched to meet `other`.
///
/// TensorFlow may also list axes on which both are 1. The sum and the reshape that follow come out the same.
fn broadcast_axes(b: &mut Builder, own: Value, other: Value) -> Result<Value> {
    let Some((sizes, others)) = b.integers(own).zip(b.integers(other)) else {
        bail!("the ranks must be known")
    };
    let rank = sizes.len().max(others.len());
    let dtype = b.dtype(own)?;
    let mut axes = (0..(rank - sizes.len()) as i64).collect::<Vec<_>>();
    let mut is_certain = true;
    for (axis, &size) in (axes.len()..).zip(&sizes) {
        let other = (axis + others.len())
            .checked_sub(rank)
            .map_or(Dim::Known(1), |at| others[at]);
        match size {
            Dim::Known(1) if sizes != others => axes.push(axis as i64),
            _ => {
                is_certain &=
                    size.known().is_some() || size.is_same(other) || other == Dim::Known(1)
            }
        }
    }
    let axes = if is_certain {
        b.ints(&axes)
    } else {
        let parts = [
            b.ints(&vec![1; rank - sizes.len()]),
            b.cast(own, DType::I32)?,
        ];
        let sizes = b.concat(&parts, 0)?;
        let is_single = b.equal(sizes, 1)?;
        let axes = b.emit(Op::Where, &[is_single])?;
        b.reshape(axes, &[-1])?
    };
    b.cast(axes, dtype)
}

fn concat_offsets(node: &Node, b: &mut Builder) -> Result<Values> {
    let &[axis, ref shapes @ ..] = node.operands else {
        bail!("it has no inputs")
    };
    let Some(rank) = shapes
        .first()
        .and_then(|&shape| b.integers(shape))
        .map(|sizes| sizes.len() as i64)
    else {
        bail!("the rank must be known")
    };
    let axis =
        axis_index(constant_integer(b, axis, "the axis")?, rank as usize).or_refuse()? as i64;
    let mask = b.ints(
        &(0..rank)
            .map(|at| i64::from(at == axis))
            .collect::<Vec<_>>(),
    );
    let mask = b.cast(mask, b.dtype(shapes[0])?)?;
    let mut offsets = Values::from_elem(b.mul(mask, 0)?, 1);
    for &shape in shapes {
        offsets.push(b.compute(offsets[offsets.len() - 1] + shape * mask)?);
    }
    Ok(offsets)
}
