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

use super::rewrite_loops;
use crate::analysis::loops::{Analysis, Uses, base_and_offset, made_by};
use crate::build::{Builder, Rebuilder};
use crate::error::Result;
use crate::ir::{Function, ListOp, OpId, Size, Value, VisibleSizes};

struct Writes {
    slot: usize,
    row: Value,
    row_sizes: Vec<Size>,
    /// The index, with the ops that compute it and its direction; `None` for a push.
    place: Option<(Value, Vec<OpId>, i64)>,
    grows: bool,
}

pub(crate) fn collect(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    let mut found = FxHashMap::default();
    VisibleSizes::walk(func, |op, visible| {
        let Some(analysis) = Analysis::of(func, op) else {
            return;
        };
        let writes: Vec<Writes> = analysis
            .slots()
            .filter_map(|slot| writes(&analysis, slot, &uses, visible))
            .collect();
        found.extend((!writes.is_empty()).then_some((op, writes)));
    });
    if !found.is_empty() {
        *func = rewrite_loops(func, |r, b, analysis| {
            found.get(&analysis.op).map_or(Ok(false), |writes| {
                collect_loop(r, b, analysis, writes).map(|()| true)
            })
        })?;
    }
    Ok(())
}

fn writes(analysis: &Analysis, slot: usize, uses: &Uses, visible: &VisibleSizes) -> Option<Writes> {
    let func = analysis.func;
    let last = analysis.body.yields[slot];
    let (list, row, place, grows) = match (
        made_by(func, last, ListOp::Push),
        made_by(func, last, ListOp::Set),
    ) {
        (Some(&[list, row]), _) => (list, row, None, true),
        (_, Some(&[list, index, row])) => {
            let (ops, direction) = analysis.progression(index)?;
            let is_just_enough =
                |length: Value| base_and_offset(func, length) == Some((index, 1)) && direction == 1;
            let grown = made_by(func, list, ListOp::Grow)
                .filter(|grow| uses.count(list) == 1 && is_just_enough(grow[1]));
            (
                grown.map_or(list, |grow| grow[0]),
                row,
                Some((index, ops, direction)),
                grown.is_some(),
            )
        }
        _ => return None,
    };
    let ty = func[row]
        .ty
        .tensor()
        .filter(|ty| ty.dtype != DType::String)?;
    let row_sizes = visible.of(ty.shape.as_ref()?)?;
    (list == analysis.body.args[slot] && analysis.is_only_updated(slot, uses)).then_some(Writes {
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
    let own = analysis.slots().len();
    for writes in all_writes {
        let dtype = b.list_type(inits[writes.slot])?.dtype;
        let shape = r.sizes(b, &writes.row_sizes)?;
        inits.push(b.list(ListOp::New(dtype), &[zero, shape])?);
    }
    // A counter of its own, which `merge` drops again if the loop has one.
    inits.push(zero);
    let mut results = analysis.with_body(r, b, &inits, |r, b, arguments| {
        let mut yields = r.replay(b, analysis.body_region, arguments)?;
        for (writes, &stream) in all_writes.iter().zip(&arguments[own..]) {
            let row = r.value(b, writes.row);
            yields[writes.slot] = arguments[writes.slot];
            yields.push(b.list(ListOp::Push, &[stream, row])?);
        }
        yields.push(b.add(arguments[arguments.len() - 1], 1)?);
        Ok(yields)
    })?;
    let counted = results[analysis.counter().unwrap_or(inits.len() - 1)];
    let limit = analysis
        .bound()
        .filter(|bound| bound.is_exact)
        .map(|bound| r.value(b, bound.limit));
    for (index, writes) in all_writes.iter().enumerate() {
        let list = inits[writes.slot];
        let trips = match limit {
            Some(limit) if limit == b.list(ListOp::Length, &[list])? => limit,
            Some(limit) => b.maximum(limit, 0)?,
            None => counted,
        };
        let rows = b.list(ListOp::Stack, &[results[own + index], trips])?;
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
        Some((index, ops, _)) => analysis.first_value(r, b, *index, ops)?,
        None => b.list(ListOp::Length, &[list])?,
    };
    if let Some((_, _, -1)) = writes.place {
        let (end, first_axis) = (b.add(start, 1)?, b.ints(&[0]));
        (start, rows) = (
            b.sub(end, trips)?,
            b.emit(Op::ReverseV2, &[rows, first_axis])?,
        );
    }
    if writes.grows
        && b.list_type(list)?.length == Dim::Known(0)
        && b.splat_value(start) == Some(0.0)
    {
        return b.list(ListOp::FromTensor, &[rows]);
    }
    if writes.grows {
        let (end, any) = (b.add(start, trips)?, b.minimum(trips, 1)?);
        let length = b.mul(end, any)?;
        list = b.list(ListOp::Grow, &[list, length])?;
    }
    b.list(ListOp::SetRows, &[list, start, rows])
}
