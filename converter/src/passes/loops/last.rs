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

use crate::analysis::loops::{Analysis, Stream, Uses, base_and_offset, number};
use crate::build::{Builder, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, OpId, Value};

pub(crate) fn keep_last(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    let (mut loops, mut stacks, mut reads) = (
        FxHashMap::<_, Vec<_>>::default(),
        FxHashSet::default(),
        FxHashMap::default(),
    );
    for analysis in func
        .ops_in(func.body)
        .into_iter()
        .filter_map(|op| Analysis::of(func, op))
    {
        for stream in analysis.streams(&uses) {
            if let Some((read, axis)) = read_of_last_row(func, &stream, &uses) {
                reads.insert(read, axis);
                stacks.insert(stream.stack);
                loops.entry(analysis.op).or_default().push(stream);
            }
        }
    }
    if loops.is_empty() {
        return Ok(());
    }
    *func = rebuild(func, |r, b, id| {
        let op = &r.old[id];
        if let (Some(streams), Some(analysis)) = (loops.get(&id), Analysis::of(r.old, id)) {
            return carry_rows(r, b, &analysis, streams);
        }
        if !stacks.contains(&id) && !reads.contains_key(&id) {
            return r.copy(b, id);
        }
        let (x, zero) = (r.value(b, op.operands[0]), b.int(0));
        let result = reads
            .get(&id)
            .map_or(Ok(x), |&axis| b.gather(x, zero, axis as i32))?;
        let result = if stacks.contains(&id) {
            b.expand_dims(x, 0)?
        } else {
            result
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
    let mut axis = 0;
    let rank = func[rows].ty.tensor()?.rank()?;
    loop {
        let id = uses
            .only_user(rows)
            .filter(|&user| func[user].operands[0] == rows)?;
        let op = func[id].kind.as_tfl()?;
        let operands = &func[id].operands;
        let integers = |index: usize| func.constant(operands[index])?.integers();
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
                let (begin, strides) = (integers(1)?, integers(3)?);
                let terms = Masks::of(op)?.subscripts(begin.len(), rank).ok()?;
                terms
                    .iter()
                    .enumerate()
                    .all(|(position, term)| match *term {
                        Subscript::Index { entry } => position == axis && begin[entry] == -1,
                        Subscript::Range {
                            entry,
                            has_begin: false,
                            has_end: false,
                        } => position != axis && strides[entry] == 1,
                        term => position != axis && term == Subscript::All,
                    })
            }
            _ => false,
        };
        return takes_last.then_some((id, axis));
    }
}

fn is_last(func: &Function, index: Value, trips: Value) -> bool {
    base_and_offset(func, index) == Some((trips, -1))
        || number(func, index)
            .zip(number(func, trips))
            .is_some_and(|(index, trips)| index == trips - 1)
}

fn carry_rows(
    r: &mut Rebuilder,
    b: &mut Builder,
    analysis: &Analysis,
    streams: &[Stream],
) -> Result<()> {
    let mut inits = r.values(b, analysis.inits);
    let own = analysis.slots().len();
    for stream in streams {
        let shape = r.value(b, stream.row_shape);
        inits.push(b.zeros(stream.dtype, shape)?);
    }
    let mut results = analysis.with_body(r, b, &inits, |r, b, arguments| {
        let mut yields = r.replay(b, analysis.body_region, arguments)?;
        yields.extend(streams.iter().map(|stream| r.value(b, stream.row)));
        Ok(yields)
    })?;
    streams
        .iter()
        .enumerate()
        .for_each(|(index, stream)| results[stream.slot] = results[own + index]);
    r.define(analysis.results, &results);
    Ok(())
}
