//! Moves work that only a loop's results need to after the loop.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite_loops;
use super::stacked::{can_stack, emit_stacked, is_product, typical_count};
use crate::analysis::loops::{Analysis, Stream, Uses, made_by};
use crate::build::{Builder, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, ListOp, OpId, Size, Value, VisibleSizes};

/// Collecting what a product reads, not what it gives, may take this many times the memory.
const MAX_GROWTH: i64 = 16;

/// The last ops behind the row of a stream, which can be applied to all rows at once instead.
struct Tail {
    stream: Stream,
    /// The value that those ops start from, and its shape.
    source: Value,
    source_sizes: Vec<Size>,
    ops: Vec<OpId>,
}

/// Applies a product at the end of a stream's row once, to all rows.
///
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
        let streams = analysis.streams(&uses).into_iter();
        let found: Vec<Tail> = streams
            .filter_map(|stream| tail(&analysis, stream, &uses, visible))
            .collect();
        if !found.is_empty() {
            tails.insert(op, found);
        }
    });
    if tails.is_empty() {
        return Ok(());
    }

    let all = tails.values().flatten();
    let by_stack: FxHashMap<OpId, &Tail> = all.map(|tail| (tail.stream.stack, tail)).collect();
    *func = rebuild(func, |r, b, id| {
        if let Some(tails) = tails.get(&id)
            && let Some(analysis) = Analysis::of(r.old, id)
        {
            stream_sources(r, b, &analysis, tails)
        } else if let Some(tail) = by_stack.get(&id) {
            finish_rows(r, b, tail)
        } else {
            r.copy(b, id)
        }
    })?;
    Ok(())
}

/// The longest tail that starts with a product.
fn tail(analysis: &Analysis, stream: Stream, uses: &Uses, visible: &VisibleSizes) -> Option<Tail> {
    let func = analysis.func;
    let varies = |value: Value| !analysis.is_invariant(value);

    // Walks back from the row, along ops that have one varying operand and no other reader.
    let mut source = stream.row;
    let mut ops = Vec::new();
    let mut best = None;
    while varies(source)
        && uses.count(source) == 1
        && let Some(id) = func.producer(source)
    {
        let mut varying = func[id].operands.iter().filter(|&&x| varies(x));
        let (Some(&next), None) = (varying.next(), varying.next()) else {
            break;
        };
        if !can_stack(func, &func[id], varies) {
            break;
        }
        ops.push(id);
        source = next;

        let is_small = typical_count(func, source) / MAX_GROWTH <= typical_count(func, stream.row);
        if is_product(&func[id])
            && is_small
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

/// Gives the loop a stream of each tail's source, whose result then stands for the old stream.
fn stream_sources(
    r: &mut Rebuilder,
    b: &mut Builder,
    analysis: &Analysis,
    tails: &[Tail],
) -> Result<()> {
    let mut inits = r.values(b, analysis.inits);
    let first_stream = analysis.slots().len();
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
        for (tail, &stream) in tails.iter().zip(&arguments[first_stream..]) {
            let source = r.value(b, tail.source);
            yields.push(b.list(ListOp::Push, &[stream, source])?);
        }
        Ok(yields)
    })?;

    for (index, tail) in tails.iter().enumerate() {
        results[tail.stream.slot] = results[first_stream + index];
    }
    r.define(analysis.results, &results);
    Ok(())
}

/// Stands for the stream's `list.stack`: the tail, applied to the stacked sources.
fn finish_rows(r: &mut Rebuilder, b: &mut Builder, tail: &Tail) -> Result<()> {
    let old = r.old;
    let stack = &old[tail.stream.stack];
    let operands = r.values(b, &stack.operands);
    let mut row = tail.source;
    let mut rows = b.list(ListOp::Stack, &operands)?;

    for &op in &tail.ops {
        let op = &old[op];
        b.origin = op.origin.clone();
        let stacked = |&x: &Value| if x == row { rows } else { r.value(b, x) };
        let operands = op.operands.iter().map(stacked).collect();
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
        sink_loop_results(r, b, analysis, &uses)
    })?;
    Ok(())
}

/// Whether no iteration depends on what the one before it left in `slot`.
fn is_unread(analysis: &Analysis, slot: usize, uses: &Uses) -> bool {
    let argument = analysis.body.args[slot];
    if uses.count(argument) + uses.count(analysis.cond.args[slot]) == 0 {
        return true;
    }

    // Writing one place of a list again and again leaves no trace of the earlier writes.
    match made_by(analysis.func, analysis.body.yields[slot], ListOp::Set) {
        Some(&[list, index, _]) => {
            list == argument && analysis.is_invariant(index) && analysis.is_only_updated(slot, uses)
        }
        _ => false,
    }
}

/// The ops of the body that need only invariants and `known` values, to which their results are added.
fn ops_following(analysis: &Analysis, known: &mut FxHashSet<Value>) -> Vec<OpId> {
    let mut ops = Vec::new();
    for &id in &analysis.body.ops {
        let op = &analysis.func[id];
        let follows = op
            .operands
            .iter()
            .all(|&x| known.contains(&x) || analysis.is_invariant(x));
        let is_known = op.results.iter().any(|y| known.contains(y));
        if op.kind.is_pure() && follows && !is_known {
            known.extend(op.results.iter().copied());
            ops.push(id);
        }
    }
    ops
}

fn sink_loop_results(
    r: &mut Rebuilder,
    b: &mut Builder,
    analysis: &Analysis,
    uses: &Uses,
) -> Result<bool> {
    // Otherwise the result may have to be the initial value.
    if !analysis.runs_at_least_once() {
        return Ok(false);
    }

    let body = analysis.body;
    let (unread, carried): (Vec<usize>, Vec<usize>) = analysis
        .slots()
        .partition(|&slot| is_unread(analysis, slot, uses));
    let mut known: FxHashSet<Value> = carried.iter().map(|&slot| body.yields[slot]).collect();
    known.extend(unread.iter().map(|&slot| body.args[slot]));
    let ops = ops_following(analysis, &mut known);

    let mut sunk = unread.clone();
    sunk.retain(|&slot| {
        known.contains(&body.yields[slot]) || analysis.is_invariant(body.yields[slot])
    });
    if sunk.is_empty() {
        return Ok(false);
    }

    // The loop stays whole. Its sunk slots lose their readers, and are pruned.
    r.copy(b, analysis.op)?;
    let inits = r.values(b, analysis.inits);
    let mut results = r.values(b, analysis.results);

    // The ops run once more, on what the last iteration yielded.
    for &slot in &unread {
        r.define(&[body.args[slot]], &[inits[slot]]);
    }
    for &slot in &carried {
        if !analysis.is_invariant(body.yields[slot]) {
            r.define(&[body.yields[slot]], &[results[slot]]);
        }
    }
    r.replay_ops(b, &ops)?;

    for slot in sunk {
        results[slot] = r.value(b, body.yields[slot]);
    }
    r.define(analysis.results, &results);
    Ok(true)
}
