//! Moves work that only a loop's results need to after the loop.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite_loops;
use super::stacked::{can_stack, emit_stacked, is_product, typical_count};
use crate::analysis::loops::{Analysis, Stream, Uses, made_by};
use crate::build::{Builder, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, ListOp, OpId, Size, Value, VisibleSizes};

/// The last ops behind the row of a stream, which can be applied to all rows at once instead.
struct Tail {
    stream: Stream,
    /// The value that those ops start from, and its shape.
    source: Value,
    source_sizes: Vec<Size>,
    ops: Vec<OpId>,
}

/// ```text
/// while (...) { s = list.push(s, softmax(h @ w)) }      while (...) { s = list.push(s, h) }
/// use(stack(s))                                         use(softmax(stack(s) @ w))
/// ```
pub(crate) fn sink_rows(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    let mut tails = FxHashMap::default();
    VisibleSizes::walk(func, |op, visible| {
        let Some(analysis) = Analysis::of(func, op) else {
            return;
        };
        let found = analysis
            .streams(&uses)
            .into_iter()
            .filter_map(|stream| tail(&analysis, stream, &uses, visible));
        let found: Vec<Tail> = found.collect();
        tails.extend((!found.is_empty()).then_some((op, found)));
    });
    if tails.is_empty() {
        return Ok(());
    }
    let by_stack: FxHashMap<OpId, &Tail> = tails
        .values()
        .flatten()
        .map(|tail| (tail.stream.stack, tail))
        .collect();
    *func = rebuild(func, |r, b, id| {
        match (
            tails.get(&id).zip(Analysis::of(r.old, id)),
            by_stack.get(&id),
        ) {
            (Some((tails, analysis)), _) => stream_sources(r, b, &analysis, tails),
            (_, Some(tail)) => finish_rows(r, b, tail),
            _ => r.copy(b, id),
        }
    })?;
    Ok(())
}

/// Collecting what a product reads, not what it gives, may take this many times the memory.
const MAX_GROWTH: i64 = 16;

fn tail(analysis: &Analysis, stream: Stream, uses: &Uses, visible: &VisibleSizes) -> Option<Tail> {
    let func = analysis.func;
    let varies = |value: Value| !analysis.is_invariant(value);
    let mut source = stream.row;
    let mut ops = Vec::new();
    let mut best = None;
    while let Some(id) = func
        .producer(source)
        .filter(|_| varies(source) && uses.count(source) == 1)
    {
        let mut varying = func[id].operands.iter().filter(|&&operand| varies(operand));
        let (Some(&next), None, true) = (
            varying.next(),
            varying.next(),
            can_stack(func, &func[id], varies),
        ) else {
            break;
        };
        ops.push(id);
        source = next;
        if is_product(&func[id])
            && typical_count(func, source) / MAX_GROWTH <= typical_count(func, stream.row)
            && let Some(sizes) = visible.of(func[source].ty.tensor()?.shape.as_ref()?)
        {
            best = Some((source, sizes, ops.len()));
        }
    }
    let (source, source_sizes, count) = best?;
    ops.truncate(count);
    ops.reverse();
    Some(Tail {
        stream,
        source,
        source_sizes,
        ops,
    })
}

fn stream_sources(
    r: &mut Rebuilder,
    b: &mut Builder,
    analysis: &Analysis,
    tails: &[Tail],
) -> Result<()> {
    let mut inits = r.values(b, analysis.inits);
    let own = analysis.slots().len();
    for tail in tails {
        let dtype = r.old[tail.source]
            .ty
            .tensor()
            .expect("a stacked value is a tensor")
            .dtype;
        let operands = [b.int(0), r.sizes(b, &tail.source_sizes)?];
        inits.push(b.list(ListOp::New(dtype), &operands)?);
    }
    let mut results = analysis.with_body(r, b, &inits, |r, b, arguments| {
        let mut yields = r.replay(b, analysis.body_region, arguments)?;
        for (tail, &stream) in tails.iter().zip(&arguments[own..]) {
            let source = r.value(b, tail.source);
            yields.push(b.list(ListOp::Push, &[stream, source])?);
        }
        Ok(yields)
    })?;
    tails
        .iter()
        .enumerate()
        .for_each(|(index, tail)| results[tail.stream.slot] = results[own + index]);
    r.define(analysis.results, &results);
    Ok(())
}

fn finish_rows(r: &mut Rebuilder, b: &mut Builder, tail: &Tail) -> Result<()> {
    let (old, stack) = (r.old, &r.old[tail.stream.stack]);
    let operands = r.values(b, &stack.operands);
    let mut row = tail.source;
    let mut rows = b.list(ListOp::Stack, &operands)?;
    for op in tail.ops.iter().map(|&op| &old[op]) {
        b.origin = op.origin.clone();
        let operands = op
            .operands
            .iter()
            .map(|&operand| {
                if operand == row {
                    rows
                } else {
                    r.value(b, operand)
                }
            })
            .collect();
        rows = emit_stacked(b, old, op, operands, |operand| operand == row)?;
        row = op.results[0];
    }
    r.define(&stack.results, &[rows]);
    Ok(())
}

/// A value that no iteration reads, and that follows from what the others yield, is computed once at the end.
///
/// ```text
/// while (...) { h = f(h); y = g(h) }      while (...) { h = f(h) }; y = g(h)
/// ```
pub(crate) fn sink_results(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    *func = rewrite_loops(func, |r, b, analysis| {
        if !analysis.runs_at_least_once() {
            return Ok(false);
        }
        let (old, body) = (r.old, analysis.body);
        // Writing one place of a list again and again leaves no trace of the earlier writes.
        let overwrites = |slot: usize| {
            let write = made_by(old, body.yields[slot], ListOp::Set)
                .filter(|_| analysis.is_only_updated(slot, &uses));
            write
                .is_some_and(|write| write[0] == body.args[slot] && analysis.is_invariant(write[1]))
        };
        let is_unread =
            |slot: usize| uses.count(body.args[slot]) + uses.count(analysis.cond.args[slot]) == 0;
        let (unread, carried): (Vec<usize>, Vec<usize>) = analysis
            .slots()
            .partition(|&slot| is_unread(slot) || overwrites(slot));
        let mut known: FxHashSet<Value> = carried.iter().map(|&slot| body.yields[slot]).collect();
        known.extend(unread.iter().map(|&slot| body.args[slot]));
        let mut ops = Vec::new();
        for (&id, op) in body
            .ops
            .iter()
            .map(|id| (id, &old[*id]))
            .filter(|(_, op)| op.kind.is_pure())
        {
            let follows = op
                .operands
                .iter()
                .all(|operand| known.contains(operand) || analysis.is_invariant(*operand));
            if follows && !op.results.iter().any(|result| known.contains(result)) {
                known.extend(op.results.iter().copied());
                ops.push(id);
            }
        }
        let is_sunk = |slot: &usize| {
            known.contains(&body.yields[*slot]) || analysis.is_invariant(body.yields[*slot])
        };
        let sunk: Vec<usize> = unread.iter().copied().filter(is_sunk).collect();
        if sunk.is_empty() {
            return Ok(false);
        }
        r.copy(b, analysis.op)?;
        let inits = r.values(b, analysis.inits);
        let mut results = r.values(b, analysis.results);
        unread
            .iter()
            .for_each(|&slot| r.define(&[body.args[slot]], &[inits[slot]]));
        let computed = carried
            .iter()
            .filter(|&&slot| !analysis.is_invariant(body.yields[slot]));
        computed.for_each(|&slot| r.define(&[body.yields[slot]], &[results[slot]]));
        r.replay_ops(b, &ops)?;
        sunk.into_iter()
            .for_each(|slot| results[slot] = r.value(b, body.yields[slot]));
        r.define(analysis.results, &results);
        Ok(true)
    })?;
    Ok(())
}
