//! Ops that work along axes: reductions, running totals and sorting.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use super::math::log1p_exp;
use super::rows::{constant_integer, index_scalar};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Sum"], |node, b| {
        reduce(node, b, |keep_dims| Op::Sum { keep_dims })
    }),
    (&["Mean"], |node, b| {
        reduce(node, b, |keep_dims| Op::Mean { keep_dims })
    }),
    (&["Prod"], |node, b| {
        reduce(node, b, |keep_dims| Op::ReduceProd { keep_dims })
    }),
    (&["Max"], |node, b| {
        reduce(node, b, |keep_dims| Op::ReduceMax { keep_dims })
    }),
    (&["Min"], |node, b| {
        reduce(node, b, |keep_dims| Op::ReduceMin { keep_dims })
    }),
    (&["All"], |node, b| {
        reduce(node, b, |keep_dims| Op::ReduceAll { keep_dims })
    }),
    (&["Any"], |node, b| {
        reduce(node, b, |keep_dims| Op::ReduceAny { keep_dims })
    }),
    (&["EuclideanNorm"], |node, b| {
        let [x, axes] = node.inputs()?;
        let dtype = b.dtype(x)?;
        let magnitude = if dtype.is_complex() {
            Op::ComplexAbs
        } else {
            Op::Abs
        };
        let magnitudes = b.emit(magnitude, &[x])?;
        let operands = [b.compute(square(magnitudes))?, b.cast(axes, DType::I32)?];
        let sum = b.emit(
            Op::Sum {
                keep_dims: node.attr_or("keep_dims", false)?,
            },
            &operands,
        )?;
        one(b.compute(cast(sqrt(sum), dtype)))
    }),
    (&["L2Loss"], |node, b| {
        let [x] = node.inputs()?;
        let squares = b.compute(square(x))?;
        let squares = b.reshape(squares, &[-1])?;
        let sum = b.sum(squares, &[0])?;
        one(b.mul(sum, 0.5))
    }),
    (&["ArgMax"], |node, b| {
        position(node, b, |index_type| Op::ArgMax { index_type })
    }),
    (&["ArgMin"], |node, b| {
        position(node, b, |index_type| Op::ArgMin { index_type })
    }),
    (&["TopK", "TopKV2"], top_k),
    (&["NthElement"], |node, b| {
        let [x, n] = node.inputs()?;
        let size = b.size_on(x, -1)?;
        let from_top = if node.attr_or("reverse", false)? {
            n
        } else {
            b.compute(size - 1 - n)?
        };
        let sorted = b.emit(Op::TopKV2, &[x, size])?;
        one(b.gather(sorted, from_top, -1))
    }),
    (&["InTopK", "InTopKV2"], in_top_k),
    (&["Cumsum"], |node, b| {
        let [x, axis] = node.inputs()?;
        let exclusive = node.attr_or("exclusive", false)?;
        let reverse = node.attr_or("reverse", false)?;
        let axis = index_scalar(b, axis)?;
        b.emit_all(Op::Cumsum { exclusive, reverse }, &[x, axis])
    }),
    (&["Cumprod"], |node, b| scan(node, b, 1.0, |x, y| x * y)),
    (&["CumulativeLogsumexp"], |node, b| {
        scan(node, b, f64::NEG_INFINITY, log_add_exp)
    }),
];

fn reduce(node: &Node, b: &mut Builder, op: fn(bool) -> Op) -> Result<Values> {
    let ([x, axes], keep_dims) = (node.inputs()?, node.attr_or("keep_dims", false)?);
    if b.ty(axes)?.element_count() == Dim::Known(0) {
        return one(Ok(x));
    }
    if b.ty(x)?.rank() == Some(0) {
        // A scalar has no axis to name, so open axes can only be none.
        for axis in b.constant_integers(axes).unwrap_or_default() {
            b.axis(x, axis)?;
        }
        return one(Ok(x));
    }

    let axes = b.cast(axes, DType::I32)?;
    b.emit_all(op(keep_dims), &[x, axes])
}

fn position(node: &Node, b: &mut Builder, op: fn(DType) -> Op) -> Result<Values> {
    let ([x, axis], dtype) = (node.inputs()?, node.attr_or("output_type", DType::I64)?);
    let axis = index_scalar(b, axis)?;
    let found = b.emit(
        op(if dtype.is_index() { dtype } else { DType::I32 }),
        &[x, axis],
    )?;
    one(b.cast(found, dtype))
}

/// The first operands, and `k`, which older versions of an op have as an attribute.
fn with_k<const N: usize>(node: &Node, b: &mut Builder) -> Result<([Value; N], Value)> {
    match node.operands.split_first_chunk() {
        Some((operands, &[k])) => Ok((*operands, index_scalar(b, k)?)),
        _ => Ok((node.inputs()?, b.int(node.attr::<i32>("k")?.into()))),
    }
}

fn top_k(node: &Node, b: &mut Builder) -> Result<Values> {
    // A sorted result is one of the orders that `sorted = false` allows.
    node.ignore(&["sorted", "is_stable"]);
    let ([x], k) = with_k(node, b)?;
    let top = b.emit_all(Op::TopKV2, &[x, k])?;
    Ok(smallvec![
        top[0],
        b.cast(top[1], node.attr_or("index_type", DType::I32)?)?
    ])
}

/// A target is inside if it is in range, all scores are finite, and fewer than `k` beat its own.
fn in_top_k(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([scores, targets], k) = with_k(node, b)?;
    let targets = b.cast(targets, DType::I32)?;
    let classes = b.size_on(scores, 1)?;
    let nearest = b.compute(clamp(targets, 0, classes - 1))?;
    let column = b.expand_dims(nearest, 1)?;
    let own = b.emit(
        Op::Gather {
            axis: 1,
            batch_dims: 1,
        },
        &[scores, column],
    )?;
    let is_finite = less(abs(scores), f64::INFINITY);
    let rivals = b.compute(select(
        is_finite,
        cast(greater(scores, own), DType::I32),
        minimum(k, classes),
    ))?;
    let rivals = b.sum(rivals, &[1])?;
    one(b.compute(less(rivals, minimum(k, classes)) & equal(nearest, targets)))
}

fn log_add_exp(x: Value, y: Value) -> Formula {
    let larger = maximum(x, y);
    let gap = select(equal(x, y), 0, minimum(x, y) - &larger);
    larger + log1p_exp(gap)
}

/// A running total of an associative operation. Each round doubles the span that an element covers.
fn scan(
    node: &Node,
    b: &mut Builder,
    neutral: f64,
    combine: fn(Value, Value) -> Formula,
) -> Result<Values> {
    let [x, axis] = node.inputs()?;
    let axis = b.axis(x, constant_integer(b, axis, "the axis")?.into())?;
    let reverse = node.attr_or("reverse", false)?;
    let size = b.size_on(x, axis as i64)?;
    let neutrals = b.full_like(x, neutral)?;
    let positions = b.iota(size)?;
    let shift = |b: &mut Builder, x: Value, distance: Value| {
        let (parts, picks) = match reverse {
            false => ([neutrals, x], positions + size - distance),
            true => ([x, neutrals], positions + distance),
        };
        let padded = b.concat(&parts, axis as i32)?;
        let picks = b.compute(picks)?;
        b.gather(padded, picks, axis as i32)
    };
    let round = |b: &mut Builder, state: &[Value]| {
        let earlier = shift(b, state[0], state[1])?;
        Ok(smallvec![
            b.compute(combine(state[0], earlier))?,
            b.mul(state[1], 2)?
        ])
    };
    let step = b.int(1);
    let first = if node.attr_or("exclusive", false)? {
        shift(b, x, step)?
    } else {
        x
    };
    let mut state: Values = smallvec![first, step];
    match b.dims(x)?[axis].known() {
        Some(size) => {
            for _ in 0..(size as u64).next_power_of_two().ilog2() {
                state = round(b, &state)?;
            }
        }
        None => state = b.while_loop(&state, |b, state| b.less(state[1], size), round)?,
    }
    one(b.reshape_to(state[0], &b.dims(x)?))
}
