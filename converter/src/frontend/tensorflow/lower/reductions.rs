//! Ops that work along axes: reductions, running totals and sorting.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::elementary::is_finite;
use crate::build::recipes::operands::{constant_integer, gather_in_rows, index_scalar};
use crate::build::recipes::scans::Scan;
use crate::error::{Result, ensure};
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
    (&["EuclideanNorm"], euclidean_norm),
    (&["L2Loss"], recipe!(l2_loss(x))),
    (&["ArgMax"], |node, b| {
        position(node, b, |index_type| Op::ArgMax { index_type })
    }),
    (&["ArgMin"], |node, b| {
        position(node, b, |index_type| Op::ArgMin { index_type })
    }),
    (&["TopK", "TopKV2"], top_k),
    (&["ApproxTopK"], approximate_top_k),
    (&["NthElement"], nth_element),
    (&["InTopK", "InTopKV2"], in_top_k),
    (&["Cumsum"], |node, b| {
        let [x, axis] = node.inputs()?;
        let exclusive = node.attr_or("exclusive", false)?;
        let reverse = node.attr_or("reverse", false)?;
        let axis = index_scalar(b, axis)?;
        b.emit_all(Op::Cumsum { exclusive, reverse }, &[x, axis])
    }),
    (&["Cumprod"], |node, b| scan(node, b, Scan::product)),
    (&["CumulativeLogsumexp"], |node, b| {
        scan(node, b, Scan::log_sum_exp)
    }),
];

fn reduce(node: &Node, b: &mut Builder, op: fn(bool) -> Op) -> Result<Values> {
    let [x, axes] = node.inputs()?;
    let keep_dims = node.attr_or("keep_dims", false)?;
    if b.ty(axes)?.element_count() == Dim::Known(0) {
        return one(Ok(x));
    }

    // A scalar has no axis to name, so open axes can only be none.
    if b.ty(x)?.rank() == Some(0) {
        for axis in b.constant_integers(axes).unwrap_or_default() {
            b.axis(x, axis)?;
        }
        return one(Ok(x));
    }

    let axes = b.cast(axes, DType::I32)?;
    b.emit_all(op(keep_dims), &[x, axes])
}

/// The norm of complex numbers is real, but has their type.
fn euclidean_norm(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, axes] = node.inputs()?;
    let keep_dims = node.attr_or("keep_dims", false)?;
    let dtype = b.dtype(x)?;

    let magnitude = if dtype.is_complex() {
        Op::ComplexAbs
    } else {
        Op::Abs
    };
    let magnitudes = b.emit(magnitude, &[x])?;
    let squares = b.compute(square(magnitudes))?;
    let axes = b.cast(axes, DType::I32)?;
    let sum = b.emit(Op::Sum { keep_dims }, &[squares, axes])?;
    one(b.compute(cast(sqrt(sum), dtype)))
}

fn l2_loss(b: &mut Builder, x: Value) -> Result<Value> {
    let squares = b.compute(square(x))?;
    let squares = b.reshape(squares, &[-1])?;
    let sum = b.sum(squares, &[0])?;
    b.mul(sum, 0.5)
}

fn position(node: &Node, b: &mut Builder, op: fn(DType) -> Op) -> Result<Values> {
    let [x, axis] = node.inputs()?;
    let dtype = node.attr_or("output_type", DType::I64)?;
    let axis = index_scalar(b, axis)?;

    // The builtins give only `i32` and `i64`.
    let index_type = if dtype.is_index() { dtype } else { DType::I32 };
    let found = b.emit(op(index_type), &[x, axis])?;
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
    let index_type = node.attr_or("index_type", DType::I32)?;

    let top = b.emit_all(Op::TopKV2, &[x, k])?;
    Ok(smallvec![top[0], b.cast(top[1], index_type)?])
}

/// The exact answer meets every target for the recall, and is what XLA gives on a CPU.
fn approximate_top_k(node: &Node, b: &mut Builder) -> Result<Values> {
    node.ignore(&["recall_target", "reduction_input_size_override"]);
    ensure!(
        node.attr_or("aggregate_to_topk", true)?,
        "aggregate_to_topk = false is not supported, as it leaves the number of results to the device"
    );
    let [x] = node.inputs()?;
    let k = b.int(node.attr::<i32>("k")?.into());
    let axis = b.axis(x, node.attr_or("reduction_dimension", -1)?)?;
    let last = b.axis(x, -1)?;
    let sign = if node.attr_or("is_max_k", true)? {
        1
    } else {
        -1
    };

    let x = b.move_axis(x, axis, last)?;
    let keys = b.mul(x, sign)?;
    let top = b.emit_all(Op::TopKV2, &[keys, k])?;
    let values = b.mul(top[0], sign)?;
    Ok(smallvec![
        b.move_axis(values, last, axis)?,
        b.move_axis(top[1], last, axis)?
    ])
}

fn nth_element(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, n] = node.inputs()?;
    let size = b.size_on(x, -1)?;
    let from_top = if node.attr_or("reverse", false)? {
        n
    } else {
        b.compute(size - 1 - n)?
    };

    let descending = b.emit(Op::TopKV2, &[x, size])?;
    one(b.gather(descending, from_top, -1))
}

/// A target is inside if it is in range, all scores are finite, and fewer than `k` beat its own.
fn in_top_k(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([scores, targets], k) = with_k(node, b)?;
    let targets = b.cast(targets, DType::I32)?;
    let classes = b.size_on(scores, 1)?;

    let nearest = b.compute(clamp(targets, 0, classes - 1))?;
    let column = b.expand_dims(nearest, 1)?;
    let own = gather_in_rows(b, scores, column)?;

    // One score that is not finite counts for enough rivals to put the target outside.
    let places = minimum(k, classes);
    let beats = cast(greater(scores, own), DType::I32);
    let rivals = b.compute(select(is_finite(scores), beats, &places))?;
    let rivals = b.sum(rivals, &[1])?;
    one(b.compute(less(rivals, places) & equal(nearest, targets)))
}

fn scan(
    node: &Node,
    b: &mut Builder,
    total: fn(Scan, &mut Builder, Value) -> Result<Value>,
) -> Result<Values> {
    let [x, axis] = node.inputs()?;
    let axis = constant_integer(b, axis, "the axis")?;
    let scan = Scan {
        axis: b.axis(x, axis.into())?,
        exclusive: node.attr_or("exclusive", false)?,
        reverse: node.attr_or("reverse", false)?,
    };
    one(total(scan, b, x))
}
