//! Replaces a stream of which only the last row is read by one carried value.
//!
//! ```text
//! while (...) { s = list.push(s, y) }; use(stack(s)[-1])      while (...) { last = y }; use(last)
//! ```
//!
//! The stack becomes one of a single row, so that the transposes between it and the read stay as they are.

use rustc_hash::{FxHashMap, FxHashSet};
use tflconv_schema::Op;
use tflconv_schema::shape::axis_index;
use tflconv_schema::shape::slicing::{Masks, Subscript};

use super::loops_in;
use crate::analysis::loops::{Analysis, Stream, Uses, base_and_offset, number};
use crate::build::{Builder, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, OpId, Value};

pub(crate) fn keep_last(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    let mut by_loop = FxHashMap::<OpId, Vec<Stream>>::default();
    let mut stacks = FxHashSet::default();
    // Each op that takes a last row, with the axis of the rows.
    let mut reads = FxHashMap::default();
    for analysis in loops_in(func) {
        for stream in analysis.streams(&uses) {
            if let Some((read, axis)) = read_of_last_row(func, &stream, &uses) {
                reads.insert(read, axis);
                stacks.insert(stream.stack);
                by_loop.entry(analysis.op).or_default().push(stream);
            }
        }
    }
    if by_loop.is_empty() {
        return Ok(());
    }

    *func = rebuild(func, |r, b, id| {
        if let Some(streams) = by_loop.get(&id)
            && let Some(analysis) = Analysis::of(r.old, id)
        {
            return carry_rows(r, b, &analysis, streams);
        }

        let op = &r.old[id];
        let result = if stacks.contains(&id) {
            let last_row = r.value(b, op.operands[0]);
            b.expand_dims(last_row, 0)?
        } else if let Some(&axis) = reads.get(&id) {
            let one_row = r.value(b, op.operands[0]);
            let zero = b.int(0);
            b.gather(one_row, zero, axis as i32)?
        } else {
            return r.copy(b, id);
        };
        r.define(&op.results, &[result]);
        Ok(())
    })?;
    Ok(())
}

/// The op that takes the last row, and the axis on which it finds the rows, if nothing else reads them.
fn read_of_last_row(func: &Function, stream: &Stream, uses: &Uses) -> Option<(OpId, usize)> {
    let trips = func[stream.stack].operands[1];
    let mut rows = func[stream.stack].results[0];
    let rank = func[rows].ty.tensor()?.rank()?;
    let mut axis = 0;

    loop {
        let id = uses.only_user(rows)?;
        let op = func[id].kind.as_tfl()?;
        let operands = &func[id].operands;
        if operands[0] != rows {
            return None;
        }
        let integers = |position: usize| func.constant(operands[position])?.integers();

        let takes_last = match op {
            Op::Transpose => {
                axis = integers(1)?
                    .iter()
                    .position(|&from| axis_index(from, rank) == Ok(axis))?;
                rows = func[id].results[0];
                continue;
            }
            Op::Gather {
                axis: read,
                batch_dims: 0,
            } => axis_index(*read, rank) == Ok(axis) && is_last(func, operands[1], trips),
            Op::StridedSlice { .. } => {
                let begin = integers(1)?;
                let terms = Masks::of(op)?.subscripts(begin.len(), rank).ok()?;
                is_last_on_axis(&terms, &begin, &integers(3)?, axis)
            }
            _ => false,
        };
        return if takes_last { Some((id, axis)) } else { None };
    }
}

/// Whether a subscript is -1 on `axis`, and takes all of each other axis.
fn is_last_on_axis(terms: &[Subscript], begin: &[i64], strides: &[i64], axis: usize) -> bool {
    terms
        .iter()
        .enumerate()
        .all(|(position, term)| match *term {
            Subscript::Index { entry } => position == axis && begin[entry] == -1,
            Subscript::Range {
                entry,
                has_begin,
                has_end,
            } => position != axis && !has_begin && !has_end && strides[entry] == 1,
            Subscript::All => position != axis,
            Subscript::NewAxis => false,
        })
}

fn is_last(func: &Function, index: Value, trips: Value) -> bool {
    match (number(func, index), number(func, trips)) {
        (Some(index), Some(trips)) => index == trips - 1,
        _ => base_and_offset(func, index) == Some((trips, -1)),
    }
}

/// Gives the loop a slot for the latest row of each stream, whose result then stands for the stream.
fn carry_rows(
    r: &mut Rebuilder,
    b: &mut Builder,
    analysis: &Analysis,
    streams: &[Stream],
) -> Result<()> {
    let mut inits = r.values(b, analysis.inits);
    let first_row = analysis.slots().len();
    for stream in streams {
        let shape = r.value(b, stream.row_shape);
        inits.push(b.zeros(stream.dtype, shape)?);
    }

    let mut results = analysis.with_body(r, b, &inits, |r, b, arguments| {
        let mut yields = r.replay(b, analysis.body_region, arguments)?;
        yields.extend(streams.iter().map(|stream| r.value(b, stream.row)));
        Ok(yields)
    })?;

    for (index, stream) in streams.iter().enumerate() {
        results[stream.slot] = results[first_row + index];
    }
    r.define(analysis.results, &results);
    Ok(())
}
