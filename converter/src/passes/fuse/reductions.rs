//! Means, variances, softmax and average pooling, which JAX spells out in sums and maxima.

use tflconv_schema::{Dim, Op};

use super::Fuser;
use crate::ir::Value;

/// A reduction over constant axes.
struct Reduction {
    op: Op,
    x: Value,
    axes: Value,
    /// The axes, counted from the front.
    positions: Vec<usize>,
}

impl Reduction {
    fn of(f: &Fuser, y: Value) -> Option<Self> {
        let (op, &[x, axes]) = f.builtin(y)? else {
            return None;
        };
        if !op.is_reduction() {
            return None;
        }

        let listed = f.constant_integers(axes)?.into_iter();
        Some(Self {
            op: op.clone(),
            x,
            axes,
            positions: listed
                .map(|axis| f.axis(x, axis).ok())
                .collect::<Option<_>>()?,
        })
    }
}

/// A reshape after a reduction, which may put back the axes that the reduction has dropped.
pub(super) fn kept_axes(f: &mut Fuser, y: Value) -> Option<Value> {
    let reduced = f.reshaped(y)?;
    let Reduction { op, x, axes, .. } = Reduction::of(f, reduced)?;
    if op.keeps_dims() {
        return None;
    }
    let keep_dims = true;
    let op = match op {
        Op::Mean { .. } => Op::Mean { keep_dims },
        Op::ReduceMax { .. } => Op::ReduceMax { keep_dims },
        Op::ReduceMin { .. } => Op::ReduceMin { keep_dims },
        Op::Sum { .. } => Op::Sum { keep_dims },
        _ => return None,
    };

    let value_count = f.value_count();
    let kept = f.emit(op, &[x, axes]).ok()?;
    let was_there = f.value_count() == value_count;

    // With other readers the reduction would run twice, unless it is there in this form already.
    if f.are_alike(kept, y) && (was_there || f.is_read_once(reduced)) {
        return Some(kept);
    }
    match f.builtin(y)? {
        (Op::Reshape, &[_, shape]) if was_there => f.emit(Op::Reshape, &[kept, shape]).ok(),
        _ => None,
    }
}

/// A sum over the number of its terms.
pub(super) fn mean(f: &mut Fuser, y: Value) -> Option<Value> {
    let [total, divisor] = f.operands(y, &Op::DIV)?;
    let sum = Reduction::of(f, total)?;
    let Op::Sum { keep_dims } = sum.op else {
        return None;
    };

    let dims = f.dims(sum.x).ok()?;
    let summed = (0..dims.len()).filter(|axis| sum.positions.contains(axis));
    let count = Dim::product(&summed.map(|axis| dims[axis]).collect::<Vec<_>>()).known()?;
    let is_mean = count > 0 && f.splat_value(divisor) == Some(count as f64);
    if !is_mean || !f.is_float(y) || !f.is_read_once(total) || !f.are_alike(total, y) {
        return None;
    }
    f.emit(Op::Mean { keep_dims }, &[sum.x, sum.axes]).ok()
}

/// `relu(mean(x * x) - mean(x) * mean(x))`. About the mean it takes fewer ops, and loses fewer digits.
pub(super) fn variance(f: &mut Fuser, y: Value) -> Option<Value> {
    let [difference] = f.operands(y, &Op::Relu)?;
    let [mean_square, squared_mean] = f.operands(difference, &Op::SUB)?;
    let [mean, same_mean] = f.operands(squared_mean, &Op::MUL)?;
    let (first, second) = (Reduction::of(f, mean)?, Reduction::of(f, mean_square)?);

    let are_means =
        matches!(first.op, Op::Mean { .. }) && (&first.op, first.axes) == (&second.op, second.axes);
    if !are_means || mean != same_mean || f.operands(second.x, &Op::MUL) != Some([first.x; 2]) {
        return None;
    }

    let centre = f
        .emit(Op::Mean { keep_dims: true }, &[first.x, first.axes])
        .ok()?;
    let squares = f.emit(Op::SquaredDifference, &[first.x, centre]).ok()?;
    f.emit(first.op, &[squares, first.axes]).ok()
}

/// The operand of `y`, if `op` reduces it over the last axis.
fn over_last_axis(f: &Fuser, y: Value, op: &Op) -> Option<Value> {
    let reduction = Reduction::of(f, y)?;
    let last = f.axis(reduction.x, -1).ok()?;
    if reduction.op == *op && reduction.positions == [last] {
        Some(reduction.x)
    } else {
        None
    }
}

/// Whether `shift` is a maximum, and the same along the last axis. Any such shift cancels in a softmax, so it does
/// not matter how `vmap` has moved its axes.
fn is_maximum_of_rows(f: &Fuser, mut shift: Value) -> bool {
    const MAX_MOVES: usize = 4;
    if !matches!(f.dims(shift).as_deref(), Ok([.., Dim::Known(1)])) {
        return false;
    }

    for _ in 0..MAX_MOVES {
        match f.builtin(shift) {
            Some((Op::ReduceMax { .. }, _)) => return true,
            Some((op, operands)) if op.is_reshape() || *op == Op::Transpose => shift = operands[0],
            _ => break,
        }
    }
    false
}

/// `x`, if `total` is `sum(exp(x - max(x)))`. Also returns that difference, and its exponential.
fn logits(f: &Fuser, total: Value) -> Option<[Value; 3]> {
    let powers = over_last_axis(f, total, &Op::Sum { keep_dims: true })?;
    let [shifted] = f.operands(powers, &Op::Exp)?;
    let [x, largest] = f.operands(shifted, &Op::SUB)?;
    if !is_maximum_of_rows(f, largest) || !f.is_float(x) || !f.are_alike(x, shifted) {
        return None;
    }
    Some([x, shifted, powers])
}

pub(super) fn softmax(f: &mut Fuser, y: Value) -> Option<Value> {
    let [dividend, total] = f.operands(y, &Op::DIV)?;
    let [x, _, powers] = logits(f, total)?;
    if dividend != powers {
        return None;
    }
    f.emit(Op::Softmax { beta: 1.0 }, &[x]).ok()
}

pub(super) fn log_softmax(f: &mut Fuser, y: Value) -> Option<Value> {
    let [minuend, logarithm] = f.operands(y, &Op::SUB)?;
    let [total] = f.operands(logarithm, &Op::Log)?;
    let [x, shifted, _] = logits(f, total)?;
    if minuend != shifted {
        return None;
    }
    f.emit(Op::LogSoftmax, &[x]).ok()
}

/// No builtin sums over windows, so that is their mean times their size, by which the source then divides.
pub(super) fn average_pool(f: &mut Fuser, y: Value) -> Option<Value> {
    let [sums, divisor] = f.operands(y, &Op::DIV)?;
    let [means, size] = f.operands(sums, &Op::MUL)?;
    let pooled = f.reshaped(means).unwrap_or(means);

    let is_pooled = matches!(f.builtin(pooled)?, (Op::AveragePool2d { .. }, _));
    if is_pooled && f.splat_value(divisor)? == f.splat_value(size)? && f.are_alike(means, y) {
        Some(means)
    } else {
        None
    }
}
