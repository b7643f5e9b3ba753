//! Layers whose results are large, and are read just once by the next.
//!
//! ```text
//! ADD(pointwise(x), residual)
//! ADD(pointwise(DEPTHWISE_CONV_2D(pointwise(x))), residual)     with or without each of the three
//! ```
//!
//! A pointwise layer is a dense one, or a convolution of 1 by 1.

use smallvec::smallvec;
use tflconv_schema::{Activation, DType, Op};

use super::{Graph, Replacement};
use crate::kernels;
use crate::program::{ABSENT, ValueId};

/// The floats of an image that no longer fits the second-level cache beside its neighbours.
#[cfg(feature = "images")]
const LARGE_IMAGE: usize = 128 << 10;

pub(super) fn layers(graph: &Graph, result: ValueId) -> Replacement {
    if graph.info(result).dtype != DType::F32 || graph.info(result).is_constant() {
        return None;
    }

    let (last, residual) = match graph.producer(result)? {
        (Op::Add { activation }, &[left, right]) => {
            let is_clamp = matches!(
                activation,
                Activation::None | Activation::Relu | Activation::Relu6
            );
            let mut orders = [(right, left), (left, right)].into_iter();
            orders.find(|&(term, other)| is_clamp && takes_residual(graph, term, other))?
        }
        _ => (result, ABSENT),
    };

    #[cfg(feature = "images")]
    if let Some(input) = separable_input(graph, last) {
        return graph.group(
            ("(separable convolution)", kernels::separable),
            result,
            smallvec![input, residual],
        );
    }
    if residual == ABSENT {
        return None;
    }
    let (op, operands) = graph.producer(last)?;
    graph.group(
        (op.name(), kernels::with_residual),
        result,
        smallvec![operands[0], residual],
    )
}

fn takes_residual(graph: &Graph, term: ValueId, residual: ValueId) -> bool {
    let count = |value: ValueId| graph.declared_count(value);
    let has_no_activation = graph
        .sole(term)
        .is_some_and(|(op, _)| op.clone().activation_mut() == Some(&mut Activation::None));

    // An open size is declared as 1, so a row of biases may look as large as a batch.
    let open_axes = |value: ValueId| {
        graph
            .declared(value)
            .map(|tensor| tensor.open.iter().filter(|&&open| open).count())
    };
    has_no_activation
        && pointwise_input(graph, term).is_some()
        && count(term) == count(residual)
        && open_axes(term) == open_axes(residual)
}

/// The input of the layer that gives `value`, if that is pointwise.
fn pointwise_input(graph: &Graph, value: ValueId) -> Option<ValueId> {
    let (op, operands) = graph.producer(value)?;
    let is_pointwise = match op {
        Op::FullyConnected { .. } => true,
        Op::Conv2d {
            stride_h: 1,
            stride_w: 1,
            ..
        } => {
            let depth = *graph.declared(operands[0])?.shape.last()?;
            graph.declared(operands[1])?.shape.get(1..) == Some(&[1, 1, depth])
        }
        _ => false,
    };
    if is_pointwise && has_float_constants(graph, operands) {
        Some(operands[0])
    } else {
        None
    }
}

fn has_float_constants(graph: &Graph, operands: &[ValueId]) -> bool {
    let parameters = &operands[1..];
    graph.info(parameters[0]).dtype == DType::F32
        && parameters
            .iter()
            .all(|&value| graph.info(value).is_constant())
}

/// The input of the depthwise convolution and its pointwise neighbours that give `last`.
#[cfg(feature = "images")]
fn separable_input(graph: &Graph, last: ValueId) -> Option<ValueId> {
    let through_convolution = |value: ValueId| match graph.producer(value)? {
        (Op::Conv2d { .. }, _) => pointwise_input(graph, value),
        _ => None,
    };

    let filtered = through_convolution(last)
        .filter(|&value| graph.sole(value).is_some())
        .unwrap_or(last);
    let (
        Op::DepthwiseConv2d {
            multiplier: ..=1,
            dilation_h: 1,
            ..
        },
        operands,
    ) = graph.producer(filtered)?
    else {
        return None;
    };
    let expanded = operands[0];
    if !has_float_constants(graph, operands) || graph.declared_count(expanded)? < LARGE_IMAGE {
        return None;
    }

    match through_convolution(expanded) {
        Some(input) if graph.sole(expanded).is_some() => Some(input),
        _ if filtered != last => Some(expanded),
        _ => None,
    }
}
