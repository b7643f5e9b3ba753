//! Finds the lists that TensorFlow's converter has spelled out in tensors, so that the loop optimiser knows them.
//!
//! That converter writes an element by copying the whole list around it:
//!
//! ```text
//! while (...) { x = concat(x[:i], [y], x[i + 1:]) }      while (...) { l = list.set(l, i, y) }
//! ```

use rustc_hash::FxHashMap;
use tflconv_schema::{Activation, DType, Dim, Op};

use crate::analysis::loops::base_and_offset;
use crate::error::Result;
use crate::frontend::buffers::{Write, carry_as_lists};
use crate::ir::{Function, OpId, Value};

pub(crate) fn recover_lists(func: &mut Function) -> Result<()> {
    let ops = func.ops_in(func.body);
    let writes: FxHashMap<OpId, Write> = ops
        .iter()
        .filter_map(|&op| Some((op, as_write(func, op)?)))
        .collect();
    carry_as_lists(func, &writes)
}

fn as_write(func: &Function, op: OpId) -> Option<Write> {
    let op = &func[op];
    let (
        Op::Concatenation {
            axis: 0,
            activation: Activation::None,
        },
        &[before, row, after],
    ) = (op.kind.as_tfl()?, &op.operands[..])
    else {
        return None;
    };
    let (Op::Slice, &[rows, origin, count]) = func.builtin(before)? else {
        return None;
    };
    let (Op::Slice, &[same_rows, start, rest]) = func.builtin(after)? else {
        return None;
    };

    let is_filled_with = |vector: Value, number| {
        func.constant(vector).and_then(|data| data.splat_value()) == Some(number)
    };
    let index = first_entry(func, count, -1)?;
    let next = first_entry(func, start, 0)?;
    let surround_index = rows == same_rows
        && is_filled_with(origin, 0.0)
        && is_filled_with(rest, -1.0)
        && follows(func, index, next);

    let ty = func[row].ty.tensor()?;
    let is_one_row =
        ty.shape.as_ref()?.first() == Some(&Dim::Known(1)) && ty.dtype != DType::String;
    if !surround_index || !is_one_row || func[rows].ty.tensor()?.rank() != ty.rank() {
        return None;
    }
    Some(Write { rows, index, row })
}

/// The `i32` scalar that starts a vector whose other entries are all `rest`.
fn first_entry(func: &Function, mut vector: Value, rest: i64) -> Option<Value> {
    if let (Op::Concatenation { .. }, &[first, others]) = func.builtin(vector)? {
        if func.constant(others)?.splat_value()? != rest as f64 {
            return None;
        }
        vector = first;
    }

    let (Op::Reshape, &[scalar, _]) = func.builtin(vector)? else {
        return None;
    };
    let ty = func[scalar].ty.tensor()?;
    if ty.dtype == DType::I32 && ty.rank() == Some(0) {
        Some(scalar)
    } else {
        None
    }
}

/// Whether `next` is `index + 1`.
fn follows(func: &Function, index: Value, next: Value) -> bool {
    let as_sum = |value| base_and_offset(func, value).unwrap_or((value, 0));
    let (base, offset) = as_sum(index);
    as_sum(next) == (index, 1) || as_sum(next) == (base, offset + 1) || (base, offset) == (next, -1)
}
