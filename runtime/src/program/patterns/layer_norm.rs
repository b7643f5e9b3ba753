//! Layer normalization over the last axis, in the two ways that it is spelled out.
//!
//! ```text
//! d * r * gains + biases                             where d = x - mean(x), or else just x
//! x * (r * gains) + (biases - mean(x) * (r * gains))
//! ```
//!
//! `r` is `rsqrt(mean(d²) + epsilon)`. The gains and the biases may be missing.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::{Graph, Replacement};
use crate::kernels;
use crate::program::{ABSENT, ValueId};

#[derive(Clone, Copy)]
struct Norm {
    x: ValueId,
    /// `ABSENT` if the mean is not taken away.
    mean: ValueId,
    epsilon: ValueId,
    gains: ValueId,
}

pub(super) fn layer_norm(graph: &Graph, result: ValueId) -> Replacement {
    if graph.info(result).dtype != DType::F32 || graph.info(result).is_constant() {
        return None;
    }

    let (norm, biases) = match graph.either_way(result, &Op::ADD) {
        Some(orders) => orders
            .into_iter()
            .find_map(|[term, other]| with_biases(graph, term, other))?,
        None => (scaled(graph, result)?, ABSENT),
    };
    let operands = smallvec![norm.x, norm.epsilon, norm.gains, biases];
    graph.group(("(layer norm)", kernels::layer_norm), result, operands)
}

/// The normalization and the biases whose sum is `term + other`.
fn with_biases(graph: &Graph, term: ValueId, other: ValueId) -> Option<(Norm, ValueId)> {
    graph.sole(term)?;
    if let Some(norm) = scaled(graph, term) {
        return if is_row(graph, other, norm.x) {
            Some((norm, other))
        } else {
            None
        };
    }

    let [biases, shift] = graph.operands(other, &Op::SUB)?;
    for [x, factor] in graph.either_way(term, &Op::MUL)? {
        if let Some(norm) = factor_of(graph, factor)
            && norm.x == x
            && graph
                .either_way(shift, &Op::MUL)?
                .contains(&[norm.mean, factor])
            && is_row(graph, biases, x)
        {
            return Some((norm, biases));
        }
    }
    None
}

/// `y` as `d * r`, with any gains on either factor or on both together.
fn scaled(graph: &Graph, y: ValueId) -> Option<Norm> {
    if let Some(norm) = with_one_factor(graph, y) {
        return Some(norm);
    }

    for [inner, gains] in graph.either_way(y, &Op::MUL)? {
        if graph.sole(inner).is_some()
            && let Some(norm @ Norm { gains: ABSENT, .. }) = with_one_factor(graph, inner)
            && is_row(graph, gains, norm.x)
        {
            return Some(Norm { gains, ..norm });
        }
    }
    None
}

/// `y` as `d * r`, `d * (r * gains)` or `d / sqrt(...)`.
fn with_one_factor(graph: &Graph, y: ValueId) -> Option<Norm> {
    let scales = |norm: &Norm, d: ValueId| match norm.mean {
        ABSENT => d == norm.x,
        mean => graph.operands(d, &Op::SUB) == Some([norm.x, mean]),
    };

    if let Some([d, divisor]) = graph.operands(y, &Op::DIV) {
        return root_of_variance(graph, divisor, &Op::Sqrt).filter(|norm| scales(norm, d));
    }
    let mut orders = graph.either_way(y, &Op::MUL)?.into_iter();
    orders.find_map(|[d, factor]| factor_of(graph, factor).filter(|norm| scales(norm, d)))
}

/// `factor` as `r` or `r * gains`.
fn factor_of(graph: &Graph, factor: ValueId) -> Option<Norm> {
    let Some(orders) = graph.either_way(factor, &Op::MUL) else {
        return root_of_variance(graph, factor, &Op::Rsqrt);
    };
    for [r, gains] in orders {
        if let Some(norm) = root_of_variance(graph, r, &Op::Rsqrt)
            && is_row(graph, gains, norm.x)
        {
            return Some(Norm { gains, ..norm });
        }
    }
    None
}

/// `y` as `root(mean(d²) + epsilon)`.
fn root_of_variance(graph: &Graph, y: ValueId, root: &Op) -> Option<Norm> {
    graph.sole(y)?;
    let [sum] = graph.operands(y, root)?;
    let mut orders = graph.either_way(sum, &Op::ADD)?.into_iter();
    let (squares, epsilon) =
        orders.find_map(|[variance, epsilon]| Some((averaged(graph, variance)?, epsilon)))?;

    let (x, mean) = match graph.producer(squares)? {
        (Op::SquaredDifference, &[x, mean]) => (x, mean),
        (Op::Square, &[d]) => split_mean(graph, d),
        (&Op::MUL, &[d, same]) if d == same => split_mean(graph, d),
        _ => return None,
    };
    let declared = graph.declared(epsilon)?;
    let is_scalar = declared.open.is_empty()
        && declared.shape.iter().all(|&size| size == 1)
        && declared.shape.len() <= graph.declared(x)?.shape.len()
        && graph.info(epsilon).is_constant();
    if !is_scalar || width(graph, x).is_none() || mean != ABSENT && averaged(graph, mean) != Some(x)
    {
        return None;
    }
    Some(Norm {
        x,
        mean,
        epsilon,
        gains: ABSENT,
    })
}

/// `x` and its mean, if `d` is their difference, and otherwise `d` alone.
fn split_mean(graph: &Graph, d: ValueId) -> (ValueId, ValueId) {
    match graph.operands(d, &Op::SUB) {
        Some([x, mean]) if averaged(graph, mean) == Some(x) => (x, mean),
        _ => (d, ABSENT),
    }
}

/// What `mean` is the mean of, if that is over the last axis alone.
fn averaged(graph: &Graph, mean: ValueId) -> Option<ValueId> {
    let [x, axes] = graph.operands(mean, &Op::Mean { keep_dims: true })?;
    let last = graph.declared(x)?.shape.len().checked_sub(1)? as i32;
    if graph.integers(axes)?.eq([-1]) || graph.integers(axes)?.eq([last]) {
        Some(x)
    } else {
        None
    }
}

/// The size of the last axis, if the file fixes it.
fn width(graph: &Graph, value: ValueId) -> Option<usize> {
    let declared = graph.declared(value)?;
    match declared.shape.last() {
        Some(&width @ 2..) if declared.open.last() != Some(&true) => Some(width),
        _ => None,
    }
}

/// Whether `value` is a constant with one element for each position on the last axis of `x`.
fn is_row(graph: &Graph, value: ValueId, x: ValueId) -> bool {
    let (Some(own), Some(whole)) = (graph.declared(value), graph.declared(x)) else {
        return false;
    };
    let is_vector = own.shape.iter().rev().skip(1).all(|&size| size == 1);
    graph.info(value).is_constant()
        && is_vector
        && own.shape.len() <= whole.shape.len()
        && width(graph, value) == width(graph, x)
}
