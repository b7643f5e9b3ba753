//! Reshapes, transposes, pads and broadcasts that the ops beside them can do without.

use tflconv_schema::shape::broadcast;
use tflconv_schema::{Activation, Dim, Op};

use super::Fuser;
use crate::ir::{Value, Values};

/// Tensordot flattens the input of a dense layer to a matrix, and restores the axes afterwards.
pub(super) fn dense_on_any_rank(f: &mut Fuser, y: Value) -> Option<Value> {
    let (
        Op::FullyConnected {
            activation: Activation::None,
            ..
        },
        operands,
    ) = f.sole(f.reshaped(y)?)?
    else {
        return None;
    };
    let x = f.reshaped(operands[0])?;

    let inputs = f.dims(x).ok()?;
    let outputs = f.dims(y).ok()?;
    let (&depth, input_rows) = inputs.split_last()?;
    let (&units, output_rows) = outputs.split_last()?;
    if input_rows != output_rows || f.dims(operands[1]).ok()?[..] != [units, depth] {
        return None;
    }

    f.dense(x, operands[1], operands.get(2).copied()).ok()
}

/// The source of `x` and its permutation, if `x` is transposed.
fn transposed(f: &Fuser, x: Value) -> Option<(Value, Vec<usize>)> {
    let [source, order] = f.operands(x, &Op::Transpose)?;
    Some((source, f.permutation(order)?))
}

/// A product can transpose its matrices itself, and becomes a dense layer once its weights are constant.
pub(super) fn matrix_product(f: &mut Fuser, y: Value) -> Option<Value> {
    let (&Op::BatchMatMul { adj_x, adj_y, .. }, &[left, right]) = f.builtin(y)? else {
        return None;
    };
    let (left, adj_x) = without_transpose(f, left, adj_x);
    let (right, adj_y) = without_transpose(f, right, adj_y);
    f.mat_mul(left, right, [adj_x, adj_y]).ok()
}

/// A factor and whether it is adjoint, with any transpose of just its matrices taken into the latter.
fn without_transpose(f: &Fuser, x: Value, is_adjoint: bool) -> (Value, bool) {
    if let Some((source, order)) = transposed(f, x)
        && f.is_read_once(x)
        && (0..order.len() - 2).all(|axis| order[axis] == axis)
    {
        return (source, !is_adjoint);
    }
    (x, is_adjoint)
}

pub(super) fn double_pad(f: &mut Fuser, y: Value) -> Option<Value> {
    let [padded, outer] = f.operands(y, &Op::Pad)?;
    let [x, inner] = f.operands(padded, &Op::Pad)?;
    if f.constant(outer).is_none() || f.constant(inner).is_none() {
        return None;
    }
    let both = f.add(inner, outer).ok()?;
    f.emit(Op::Pad, &[x, both]).ok()
}

/// An operand need not be stretched to a shape that the other one has. SELECT_V2 is much slower without.
pub(super) fn implicit_broadcast(f: &mut Fuser, y: Value) -> Option<Value> {
    let (op, &[left, right]) = f.builtin(y)? else {
        return None;
    };
    // PRELU stretches only its slopes.
    if !op.is_broadcasting() || *op == Op::Prelu {
        return None;
    }

    let operands = match unstretched(f, left, right, y) {
        Some(left) => [left, right],
        None => [left, unstretched(f, right, left, y)?],
    };
    let op = op.clone();
    f.emit(op, &operands).ok()
}

/// What was stretched to make `x`, if broadcasting that against `other` still gives the shape of `y`.
fn unstretched(f: &Fuser, x: Value, other: Value, y: Value) -> Option<Value> {
    let source = match f.builtin(x)? {
        (Op::BroadcastTo | Op::Tile, &[source, _]) | (Op::Fill, &[_, source]) => source,
        _ => return None,
    };

    // TILE can also repeat a longer axis, which no broadcast does.
    let own = f.dims(source).ok()?;
    let full = f.dims(x).ok()?;
    let mut axes = own.iter().rev().zip(full.iter().rev());
    if !axes.all(|(own, full)| own == full || *own == Dim::Known(1)) {
        return None;
    }

    let shape = broadcast(&Some(own), &f.ty(other).ok()?.shape).ok()??;
    if shape == f.dims(y).ok()? {
        Some(source)
    } else {
        None
    }
}

/// Moves a transpose past an op that does not mind the order of axes, to where its inverse may cancel it.
pub(super) fn sink_transpose(f: &mut Fuser, y: Value) -> Option<Value> {
    let (op, operands) = f.builtin(y)?;
    // How many operands, from the first, have the axes of the result.
    let moved = match op {
        Op::Pad | Op::PadV2 | Op::MirrorPad { .. } => 1,
        Op::Concatenation { .. } => operands.len(),
        _ if op.is_elementwise() && *op != Op::Prelu => operands.len(),
        _ => return None,
    };

    let mut candidates = operands[..moved].iter().filter(|&&x| f.is_read_once(x));
    let (_, order) = candidates.find_map(|&x| transposed(f, x))?;
    let mut inverse: Vec<usize> = (0..order.len()).collect();
    inverse.sort_by_key(|&axis| order[axis]);

    let mut op = op.clone();
    let mut operands = Values::from(operands);
    for x in &mut operands[..moved] {
        *x = untransposed(f, *x, &order, &inverse)?;
    }

    // What names axes must follow them: the axis of a join, or the rows of the margins.
    if let Op::Concatenation { axis, .. } = &mut op {
        *axis = order[f.axis(y, (*axis).into()).ok()?] as i32;
    } else if moved < operands.len() {
        let rows = f.ints(&inverse.iter().map(|&axis| axis as i64).collect::<Vec<_>>());
        f.constant(operands[1])?;
        operands[1] = f.gather(operands[1], rows, 0).ok()?;
    }

    let inner = f.emit(op, &operands).ok()?;
    f.transpose(inner, &order).ok()
}

/// What gives `x` when it is transposed by `order`, if that takes no op at run time.
fn untransposed(f: &mut Fuser, x: Value, order: &[usize], inverse: &[usize]) -> Option<Value> {
    if f.rank(x) == Ok(0) {
        return Some(x);
    }
    let Some(data) = f.constant(x) else {
        let (source, own_order) = transposed(f, x)?;
        return if own_order == order {
            Some(source)
        } else {
            None
        };
    };

    // A constant is transposed now, once it has all the axes that broadcasting would give it.
    let missing = order.len().checked_sub(data.shape().len())?;
    let aligned = data.reshaped(&[&vec![1; missing], data.shape()].concat());
    let aligned = f.literal(aligned);
    f.transpose(aligned, inverse).ok()
}
