//! Turns a list that gets one element in each iteration, at consecutive places, into a stream.
//!
//! ```text
//! while (...) { out = list.set(out, n - 1 - k, y) }      while (...) { s = list.push(s, y) }
//!                                                        out = list.set_rows(out, n - trips, reverse(stack(s)))
//! ```
//!
//! When the rows fill the whole list, as they usually do, the builder drops the old list altogether.

use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Dim, Op};

use super::{exact_bound, rewrite_loops};
use crate::analysis::loops::{Analysis, Uses, base_and_offset, made_by};
use crate::build::{Builder, Rebuilder};
use crate::error::Result;
use crate::ir::{Function, ListOp, OpId, Size, Value, VisibleSizes};

/// What a loop does to the list in one slot.
struct Writes {
    slot: usize,
    row: Value,
    row_sizes: Vec<Size>,
    /// `None` for a push.
    place: Option<Place>,
    /// Whether each write makes the list as long as it needs.
    grows: bool,
}

/// An index that moves on by one in each iteration.
struct Place {
    index: Value,
    /// The ops that compute it from the counter.
    ops: Vec<OpId>,
    descends: bool,
}

pub(crate) fn collect(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    let mut by_loop = FxHashMap::default();
    VisibleSizes::walk(func, |op, visible| {
        let Some(analysis) = Analysis::of(func, op) else {
            return;
        };
        let writes: Vec<Writes> = analysis
            .slots()
            .filter_map(|slot| writes(&analysis, slot, &uses, visible))
            .collect();
        if !writes.is_empty() {
            by_loop.insert(op, writes);
        }
    });
    if by_loop.is_empty() {
        return Ok(());
    }

    *func = rewrite_loops(func, |r, b, analysis| {
        let Some(writes) = by_loop.get(&analysis.op) else {
            return Ok(false);
        };
        collect_loop(r, b, analysis, writes)?;
        Ok(true)
    })?;
    Ok(())
}

fn writes(analysis: &Analysis, slot: usize, uses: &Uses, visible: &VisibleSizes) -> Option<Writes> {
    let func = analysis.func;
    let next = analysis.body.yields[slot];
    let mut place = None;
    let mut grows = true;
    let (list, row) = if let Some(&[list, row]) = made_by(func, next, ListOp::Push) {
        (list, row)
    } else if let Some(&[list, index, row]) = made_by(func, next, ListOp::Set) {
        let (ops, direction) = analysis.progression(index)?;
        place = Some(Place {
            index,
            ops,
            descends: direction < 0,
        });

        // A TensorArray of dynamic size is grown to `index + 1` before each write.
        let is_just_enough =
            |length| base_and_offset(func, length) == Some((index, 1)) && direction > 0;
        match made_by(func, list, ListOp::Grow) {
            Some(&[shorter, length]) if uses.count(list) == 1 && is_just_enough(length) => {
                (shorter, row)
            }
            _ => {
                grows = false;
                (list, row)
            }
        }
    } else {
        return None;
    };
    if list != analysis.body.args[slot] || !analysis.is_only_updated(slot, uses) {
        return None;
    }

    // A stream is kept in a buffer, whose size must be known before the loop.
    let ty = func[row].ty.tensor()?;
    if ty.dtype == DType::String {
        return None;
    }
    let row_sizes = visible.of(ty.shape.as_ref()?)?;
    Some(Writes {
        slot,
        row,
        row_sizes,
        place,
        grows,
    })
}

fn collect_loop(
    r: &mut Rebuilder,
    b: &mut Builder,
    analysis: &Analysis,
    all_writes: &[Writes],
) -> Result<()> {
    let mut inits = r.values(b, analysis.inits);
    let zero = b.int(0);
    let first_stream = analysis.slots().len();
    for writes in all_writes {
        let dtype = b.list_type(inits[writes.slot])?.dtype;
        let shape = r.sizes(b, &writes.row_sizes)?;
        inits.push(b.list(ListOp::New(dtype), &[zero, shape])?);
    }
    // A counter of its own, which `merge` drops again if the loop has one.
    inits.push(zero);

    let mut results = analysis.with_body(r, b, &inits, |r, b, arguments| {
        let mut yields = r.replay(b, analysis.body_region, arguments)?;
        for (writes, &stream) in all_writes.iter().zip(&arguments[first_stream..]) {
            let row = r.value(b, writes.row);
            yields[writes.slot] = arguments[writes.slot];
            yields.push(b.list(ListOp::Push, &[stream, row])?);
        }
        yields.push(b.add(arguments[arguments.len() - 1], 1)?);
        Ok(yields)
    })?;

    let counted = results[analysis.counter().unwrap_or(inits.len() - 1)];
    let limit = exact_bound(analysis).map(|limit| r.value(b, limit));
    for (index, writes) in all_writes.iter().enumerate() {
        let list = inits[writes.slot];
        let trips = match limit {
            // A length is never negative. As the same value, it lets the builder see that the rows fill the list.
            Some(limit) if limit == b.list(ListOp::Length, &[list])? => limit,
            Some(limit) => b.maximum(limit, 0)?,
            None => counted,
        };
        let rows = b.list(ListOp::Stack, &[results[first_stream + index], trips])?;
        results[writes.slot] = write_rows(r, b, analysis, writes, [list, rows, trips])?;
    }
    r.define(analysis.results, &results);
    Ok(())
}

/// Does to `list`, after the loop, what all its iterations would have done.
fn write_rows(
    r: &mut Rebuilder,
    b: &mut Builder,
    analysis: &Analysis,
    writes: &Writes,
    [mut list, mut rows, trips]: [Value; 3],
) -> Result<Value> {
    let mut start = match &writes.place {
        Some(place) => analysis.first_value(r, b, place.index, &place.ops)?,
        None => b.list(ListOp::Length, &[list])?,
    };
    if writes.place.as_ref().is_some_and(|place| place.descends) {
        let end = b.add(start, 1)?;
        start = b.sub(end, trips)?;
        let first_axis = b.ints(&[0]);
        rows = b.emit(Op::ReverseV2, &[rows, first_axis])?;
    }

    if writes.grows {
        let starts_empty = b.list_type(list)?.length == Dim::Known(0);
        if starts_empty && b.splat_value(start) == Some(0.0) {
            return b.list(ListOp::FromTensor, &[rows]);
        }

        // A loop that never ran has not grown the list up to `start`.
        let end = b.add(start, trips)?;
        let has_run = b.minimum(trips, 1)?;
        let length = b.mul(end, has_run)?;
        list = b.list(ListOp::Grow, &[list, length])?;
    }
    b.list(ListOp::SetRows, &[list, start, rows])
}
