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
    let weights = f.dims(operands[1]).ok()?;
    let (inputs, outputs) = (f.dims(x).ok()?, f.dims(y).ok()?);
    let ((depth, rows), (units, same_rows)) = (inputs.split_last()?, outputs.split_last()?);
    (rows == same_rows && [*units, *depth] == weights[..])
        .then(|| f.dense(x, operands[1], operands.get(2).copied()).ok())?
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
    let [(left, adj_x), (right, adj_y)] = [(left, adj_x), (right, adj_y)].map(|(x, is_adjoint)| {
        let swaps_matrices = |order: &[usize]| (0..order.len() - 2).all(|axis| order[axis] == axis);
        match transposed(f, x).filter(|(_, order)| f.is_read_once(x) && swaps_matrices(order)) {
            Some((source, _)) => (source, !is_adjoint),
            None => (x, is_adjoint),
        }
    });
    f.mat_mul(left, right, [adj_x, adj_y]).ok()
}

pub(super) fn double_pad(f: &mut Fuser, y: Value) -> Option<Value> {
    let [padded, outer] = f.operands(y, &Op::Pad)?;
    let [x, inner] = f.operands(padded, &Op::Pad)?;
    f.constant(outer).and(f.constant(inner))?;
    let both = f.add(inner, outer).ok()?;
    f.emit(Op::Pad, &[x, both]).ok()
}

/// An operand need not be stretched to a shape that the other one has. SELECT_V2 is much slower without.
pub(super) fn implicit_broadcast(f: &mut Fuser, y: Value) -> Option<Value> {
    let (op, &[left, right]) = f
        .builtin(y)
        .filter(|(op, _)| op.is_broadcasting() && **op != Op::Prelu)?
    else {
        return None;
    };
    let unstretched = |x: Value, other: Value| {
        let source = match f.builtin(x)? {
            (Op::BroadcastTo | Op::Tile, &[source, _]) | (Op::Fill, &[_, source]) => source,
            _ => return None,
        };
        let (own, full) = (f.dims(source).ok()?, f.dims(x).ok()?);
        let only_stretches = own
            .iter()
            .rev()
            .zip(full.iter().rev())
            .all(|(own, full)| own == full || *own == Dim::Known(1));
        let shape = broadcast(&Some(own), &f.ty(other).ok()?.shape).ok()?;
        (only_stretches && shape == Some(f.dims(y).ok()?)).then_some(source)
    };
    let operands = unstretched(left, right)
        .map(|left| [left, right])
        .or_else(|| Some([left, unstretched(right, left)?]))?;
    let op = op.clone();
    f.emit(op, &operands).ok()
}

/// Moves a transpose past an op that does not mind the order of axes, to where its inverse may cancel it.
pub(super) fn sink_transpose(f: &mut Fuser, y: Value) -> Option<Value> {
    let (op, operands) = f.builtin(y)?;
    let moved = match op {
        Op::Pad | Op::PadV2 | Op::MirrorPad { .. } => 1,
        Op::Concatenation { .. } => operands.len(),
        _ if op.is_elementwise() && *op != Op::Prelu => operands.len(),
        _ => return None,
    };
    let (_, order) = operands[..moved]
        .iter()
        .filter(|&&x| f.is_read_once(x))
        .find_map(|&x| transposed(f, x))?;
    let mut inverse: Vec<usize> = (0..order.len()).collect();
    inverse.sort_by_key(|&axis| order[axis]);
    let mut op = op.clone();
    let mut operands = Values::from(operands);
    for x in &mut operands[..moved] {
        *x = untransposed(f, *x, &order, &inverse)?;
    }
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
        return transposed(f, x)
            .filter(|found| found.1 == order)
            .map(|found| found.0);
    };
    let sizes = [
        &vec![1; order.len().checked_sub(data.shape().len())?],
        data.shape(),
    ]
    .concat();
    let aligned = data.reshaped(&sizes);
    let aligned = f.literal(aligned);
    f.transpose(aligned, inverse).ok()
}
