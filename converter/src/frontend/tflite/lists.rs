//! Finds the lists that TensorFlow's converter has spelled out in tensors, so that the loop optimiser knows them.
//!
//! That converter writes an element by copying the whole list around it:
//!
//! ```text
//! while (...) { x = concat(x[:i], [y], x[i + 1:]) }      while (...) { l = list.set(l, i, y) }
//! ```

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tflconv_schema::{Activation, DType, Dim, Op};

use crate::analysis::loops::{base_and_offset, made_by};
use crate::build::{Builder, Part, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, ListOp, OpId, Value, ValueSet, Values};

/// `rows` with the only row of `row` in place of the one at `index`.
struct Write {
    rows: Value,
    index: Value,
    row: Value,
}

pub(crate) fn recover_lists(func: &mut Function) -> Result<()> {
    let ops = func.ops_in(func.body);
    let writes: FxHashMap<OpId, Write> = ops
        .iter()
        .filter_map(|&op| Some((op, as_write(func, op)?)))
        .collect();
    if writes.is_empty() {
        return Ok(());
    }

    // A loop value is a list if its next value is. Inner loops come first, to tell those around them.
    let mut lists: ValueSet = writes.keys().map(|&op| func[op].results[0]).collect();
    for parts in ops.iter().rev().filter_map(|&op| func.as_loop(op)) {
        for slot in parts.slots() {
            let has_rows = matches!(
                func[parts.inits[slot]].ty.tensor().and_then(|ty| ty.rank()),
                Some(1..)
            );
            if lists.contains(parts.body.yields[slot]) && has_rows && !parts.is_sealed() {
                lists.insert(parts.results[slot]);
            }
        }
    }

    // Each list is stacked wherever it is read. `as_list` cancels that against the next write.
    *func = rebuild(func, |r, b, op| {
        let results = &r.old[op].results;
        match writes.get(&op) {
            Some(write) => set(r, b, write, results[0]),
            None if results.iter().any(|&result| lists.contains(result)) => {
                carry_lists(r, b, op, &lists)
            }
            None => r.copy(b, op),
        }
    })?;
    Ok(())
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

fn set(r: &mut Rebuilder, b: &mut Builder, write: &Write, result: Value) -> Result<()> {
    let [rows, index, row] = [write.rows, write.index, write.row].map(|value| r.value(b, value));

    // The concatenation would fail on a row of other sizes, where a list would take it.
    let element = b.reshape_to(row, &b.dims(rows)?[1..])?;
    let list = as_list(b, rows)?;
    let list = b.list(ListOp::Set, &[list, index, element])?;

    r.define(&[result], &[b.list(ListOp::Stack, &[list])?]);
    Ok(())
}

/// The rows of a tensor as a list, which is the one that they were stacked from if there is one.
fn as_list(b: &mut Builder, rows: Value) -> Result<Value> {
    let list = b.list(ListOp::FromTensor, &[rows])?;
    match made_by(b, rows, ListOp::Stack) {
        Some(&[stacked]) if b[stacked].ty == b[list].ty => Ok(stacked),
        _ => Ok(list),
    }
}

fn stacked(b: &mut Builder, list: Value) -> Result<Value> {
    b.list(ListOp::Stack, &[list])
}

fn carry_lists(r: &mut Rebuilder, b: &mut Builder, op: OpId, lists: &ValueSet) -> Result<()> {
    let parts = r.old.as_loop(op).expect("only writes and loops give lists");
    let convert = |b: &mut Builder,
                   values: &[Value],
                   change: fn(&mut Builder, Value) -> Result<Value>|
     -> Result<Values> {
        let mut converted = smallvec![];
        for (&value, &result) in values.iter().zip(parts.results) {
            converted.push(if lists.contains(result) {
                change(b, value)?
            } else {
                value
            });
        }
        Ok(converted)
    };

    let inits = r.values(b, parts.inits);
    let inits = convert(b, &inits, as_list)?;
    let results = r.build_loop(b, op, &inits, |r, b, part, arguments| {
        let arguments = convert(b, arguments, stacked)?;
        if part == Part::Cond {
            return r.replay(b, parts.cond_region, &arguments);
        }
        let yields = r.replay(b, parts.body_region, &arguments)?;
        convert(b, &yields, as_list)
    })?;

    r.define(parts.results, &convert(b, &results, stacked)?);
    Ok(())
}
