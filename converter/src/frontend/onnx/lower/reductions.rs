//! Ops that work along axes: reductions, running sums and sorting.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use super::integers::{as_indices, as_sizes, widen};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::elementary::is_finite;
use crate::build::recipes::operands::{index_scalar, index_vector};
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["ReduceSum"], |node, b| {
        reduce(node, b, |b, over, x| over.sum(b, x))
    }),
    (&["ReduceMean"], |node, b| {
        reduce(node, b, |b, over, x| {
            over.apply(b, |keep_dims| Op::Mean { keep_dims }, x)
        })
    }),
    (&["ReduceProd"], |node, b| {
        reduce(node, b, |b, over, x| {
            over.apply(b, |keep_dims| Op::ReduceProd { keep_dims }, x)
        })
    }),
    (&["ReduceMax"], |node, b| {
        reduce(node, b, |b, over, x| match b.dtype(x)? {
            DType::Bool => over.apply(b, |keep_dims| Op::ReduceAny { keep_dims }, x),
            _ => over.apply(b, |keep_dims| Op::ReduceMax { keep_dims }, x),
        })
    }),
    (&["ReduceMin"], |node, b| {
        reduce(node, b, |b, over, x| match b.dtype(x)? {
            DType::Bool => over.apply(b, |keep_dims| Op::ReduceAll { keep_dims }, x),
            _ => over.apply(b, |keep_dims| Op::ReduceMin { keep_dims }, x),
        })
    }),
    (&["ReduceL1"], |node, b| {
        reduce(node, b, |b, over, x| over.sum(b, abs(x)))
    }),
    (&["ReduceSumSquare"], |node, b| {
        reduce(node, b, |b, over, x| over.sum(b, x * x))
    }),
    (&["ReduceL2"], |node, b| {
        reduce(node, b, |b, over, x| {
            let sum = over.sum(b, x * x)?;
            b.compute(sqrt(sum))
        })
    }),
    (&["ReduceLogSum"], |node, b| {
        reduce(node, b, |b, over, x| {
            let sum = over.sum(b, x)?;
            b.compute(log(sum))
        })
    }),
    (&["ReduceLogSumExp"], |node, b| reduce(node, b, log_sum_exp)),
    (&["ArgMax"], |node, b| {
        position(
            node,
            b,
            Op::ArgMax {
                index_type: DType::I32,
            },
        )
    }),
    (&["ArgMin"], |node, b| {
        position(
            node,
            b,
            Op::ArgMin {
                index_type: DType::I32,
            },
        )
    }),
    (&["CumSum"], |node, b| {
        let [x, axis] = node.inputs()?;
        let op = Op::Cumsum {
            exclusive: node.flag("exclusive", false)?,
            reverse: node.flag("reverse", false)?,
        };
        let axis = index_scalar(b, axis)?;
        b.emit_all(op, &[x, axis])
    }),
    (&["TopK"], top_k),
];

/// What a reduction runs over. Without axes, it leaves each element alone.
#[derive(Clone, Copy)]
struct Over {
    axes: Option<Value>,
    keep_dims: bool,
}

impl Over {
    fn apply(self, b: &mut Builder, op: fn(bool) -> Op, x: impl Into<Formula>) -> Result<Value> {
        let x = b.compute(x)?;
        match self.axes {
            Some(axes) => b.emit(op(self.keep_dims), &[x, axes]),
            None => Ok(x),
        }
    }

    fn sum(self, b: &mut Builder, x: impl Into<Formula>) -> Result<Value> {
        self.apply(b, |keep_dims| Op::Sum { keep_dims }, x)
    }
}

fn reduce(
    node: &Node,
    b: &mut Builder,
    reduction: fn(&mut Builder, Over, Value) -> Result<Value>,
) -> Result<Values> {
    let ([x], [input]) = node.inputs_and_options()?;
    let keep_dims = node.flag("keepdims", true)?;
    let none_means_all = !node.flag("noop_with_empty_axes", false)?;
    let listed = match input {
        Some(axes) => index_vector(b, axes)?,
        None => b.ints(&node.attr_or("axes", Vec::new())?),
    };

    let axes = match b.dims(listed)?[0] {
        _ if b.ty(x)?.rank() == Some(0) => None,
        Dim::Known(0) if none_means_all => {
            let rank = b.emit(Op::Rank, &[x])?;
            Some(b.iota(rank)?)
        }
        Dim::Known(0) => None,
        count => {
            ensure!(count.known().is_some(), "the number of axes must be known");
            Some(listed)
        }
    };
    one(reduction(b, Over { axes, keep_dims }, x))
}

/// The largest element is taken out first, so that no power overflows.
fn log_sum_exp(b: &mut Builder, over: Over, x: Value) -> Result<Value> {
    let kept = Over {
        keep_dims: true,
        ..over
    };
    let largest = kept.apply(b, |keep_dims| Op::ReduceMax { keep_dims }, x)?;
    let shift = b.compute(select(is_finite(largest), largest, 0))?;

    let sum = kept.sum(b, exp(x - shift))?;
    // Each axis has one element by now, so this only drops them.
    over.apply(b, |keep_dims| Op::ReduceMax { keep_dims }, log(sum) + shift)
}

fn position(node: &Node, b: &mut Builder, op: Op) -> Result<Values> {
    let [x] = node.inputs()?;
    let axis = b.axis(x, node.attr_or("axis", 0)?)? as i64;
    let axis_operand = b.int(axis);

    // The builtins find the first of equal elements.
    let mut found = if node.flag("select_last_index", false)? {
        let axes = b.ints(&[axis]);
        let reversed = b.emit(Op::ReverseV2, &[x, axes])?;
        let from_end = b.emit(op, &[reversed, axis_operand])?;
        let size = b.size_on(x, axis)?;
        b.compute(size - 1 - from_end)?
    } else {
        b.emit(op, &[x, axis_operand])?
    };

    if node.flag("keepdims", true)? {
        found = b.expand_dims(found, axis)?;
    }
    one(widen(b, found))
}

fn top_k(node: &Node, b: &mut Builder) -> Result<Values> {
    // A sorted result is one of the orders that `sorted = 0` allows.
    node.ignore(&["sorted"]);
    let ([x], [k]) = node.inputs_and_options()?;
    let k = match k {
        Some(k) if b.constant(k).is_some() => as_indices(b, k)?,
        Some(k) => as_sizes(b, k)?,
        None => b.int(node.attr::<i32>("k")?.into()),
    };
    let k = b.reshape(k, &[])?;
    let axis = b.axis(x, node.attr_or("axis", -1)?)?;
    let last = b.rank(x)? - 1;

    // The builtin finds the largest. This turns the order around, and is its own inverse.
    let is_largest = node.flag("largest", true)?;
    let ordered = |b: &mut Builder, x: Value| match b.dtype(x)? {
        _ if is_largest => Ok(x),
        dtype if dtype.is_integer() => b.sub(-1, x),
        _ => b.compute(-x),
    };

    let rows = b.move_axis(x, axis, last)?;
    let rows = ordered(b, rows)?;
    let top = b.emit_all(Op::TopKV2, &[rows, k])?;
    let values = ordered(b, top[0])?;
    let positions = b.move_axis(top[1], last, axis)?;
    Ok(smallvec![
        b.move_axis(values, last, axis)?,
        widen(b, positions)?
    ])
}
