//! Turns tensors that a loop fills row by row into lists, for the formats that have none.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::analysis::loops::made_by;
use crate::build::{Builder, Part, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, ListOp, OpId, Value, ValueSet, Values};

/// `rows` with the only row of `row` in place of the one at `index`.
pub(super) struct Write {
    pub rows: Value,
    pub index: Value,
    pub row: Value,
}

/// Replaces the ops of `writes` by list ops, and lets the loops around them carry the lists.
pub(super) fn carry_as_lists(func: &mut Function, writes: &FxHashMap<OpId, Write>) -> Result<()> {
    if writes.is_empty() {
        return Ok(());
    }

    // A loop value is a list if its next value is. Inner loops come first, to tell those around them.
    let ops = func.ops_in(func.body);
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

fn set(r: &mut Rebuilder, b: &mut Builder, write: &Write, result: Value) -> Result<()> {
    let [rows, index, row] = [write.rows, write.index, write.row].map(|value| r.value(b, value));

    // The source's write would fail on a row of other sizes, where a list would take it.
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
