//! Work that decoding loops spell out, and need not do.

use tflconv_schema::{DType, Dim, Op};

use super::Fuser;
use crate::ir::{Constant, Value};

/// A decoder gives all positions of its prompt to its output layer, and then picks the last.
pub(super) fn picked_row(f: &mut Fuser, y: Value) -> Option<Value> {
    let (
        &Op::Gather {
            axis,
            batch_dims: 0,
        },
        &[rows, index],
    ) = f.builtin(y)?
    else {
        return None;
    };
    let (
        Op::FullyConnected {
            activation,
            shuffled_weights: false,
            keep_dims: true,
            ..
        },
        mut operands,
    ) = f.sole(rows)?
    else {
        return None;
    };
    let axis = f.axis(rows, axis.into()).ok()?;
    if f.rank(index) != Ok(0) || axis + 1 == f.rank(rows).ok()? || f.rank(rows) == Ok(2) {
        return None;
    }

    operands[0] = f.gather(operands[0], index, axis as i32).ok()?;
    let dense = Op::FullyConnected {
        activation,
        shuffled_weights: false,
        keep_dims: true,
        asymmetric_inputs: false,
    };
    f.emit(dense, &operands).ok()
}

/// A softmax does not change if one number is added to all its logits. A large one would cost them digits.
pub(super) fn shifted_softmax(f: &mut Fuser, y: Value) -> Option<Value> {
    let (op @ Op::Softmax { .. }, &[logits]) = f.builtin(y)? else {
        return None;
    };
    let op = op.clone();
    for [x, shift] in f.either_way(logits, &Op::ADD)? {
        if f.splat_value(shift).is_some_and(|shift| shift.abs() <= 1.0) && f.are_alike(x, logits) {
            return f.emit(op, &[x]).ok();
        }
    }
    None
}

/// The first or last position at which a vector is true, without the dynamic tensor that lists them all.
pub(super) fn extreme_position(f: &mut Fuser, y: Value) -> Option<Value> {
    const MAX_POSITIONS: i64 = 1 << 14;

    let (op, &[listed, axes]) = f.builtin(y)? else {
        return None;
    };
    let (reduction, of_nothing) = match op {
        Op::ReduceMax { .. } => (Op::ReduceMax { keep_dims: false }, i64::MIN),
        Op::ReduceMin { .. } => (Op::ReduceMin { keep_dims: false }, i64::MAX),
        _ => return None,
    };
    let [mask] = f.operands(listed, &Op::Where)?;
    let [Dim::Known(count @ 1..=MAX_POSITIONS)] = f.dims(mask).ok()?[..] else {
        return None;
    };
    if f.dtype(mask) != Ok(DType::Bool) || !f.constant_integers(axes)?.contains(&0) {
        return None;
    }

    let positions = f.literal(Constant::from_integers(
        DType::I64,
        &[count as usize],
        0..count,
    ));
    let of_nothing = f.literal(Constant::from_integers(DType::I64, &[], [of_nothing]));
    let candidates = f.select(mask, positions, of_nothing).ok()?;
    let extreme = f.reduce(reduction, candidates, &[0]).ok()?;
    let dims = f.dims(y).ok()?;
    f.reshape_to(extreme, &dims).ok()
}
