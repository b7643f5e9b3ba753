//! Writes a decoder's cache of keys or values in place.
//!
//! ```text
//! all = concat(cache, new)                        all = update(cache, new, n)
//! attend(all)                                     attend(all)
//! cache = update(all[:n], all[n:], step)          cache = update(all, all[n:], step)
//! ```
//!
//! The cache gets spare rows after its `n`, to hold the newest entry. Between `all` and the write, a
//! beam search may reorder it.

use rustc_hash::FxHashMap;
use tflconv_schema::{Activation, Op};

use super::loops_in;
use crate::analysis::loops::{Analysis, Uses};
use crate::build::{Builder, Part, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, OpId, Value};

/// A loop value that is written in this way.
#[derive(Clone, Copy)]
struct Cache {
    slot: usize,
    join: OpId,
    axis: usize,
    rows: i64,
    spare_rows: i64,
    /// The write that gives the next cache: into the first rows of `all`, an update at a start.
    write: [Value; 3],
}

pub(crate) fn write_caches_in_place(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    let mut by_loop: FxHashMap<OpId, Vec<Cache>> = FxHashMap::default();
    let mut by_join = FxHashMap::default();
    for analysis in loops_in(func) {
        for cache in analysis
            .slots()
            .filter_map(|slot| cache(&analysis, slot, &uses))
        {
            by_loop.entry(analysis.op).or_default().push(cache);
            by_join.insert(cache.join, cache);
        }
    }
    if by_loop.is_empty() {
        return Ok(());
    }

    *func = rebuild(func, |r, b, op| {
        match (by_loop.get(&op), by_join.get(&op)) {
            (Some(caches), _) => rebuild_loop(r, b, op, caches),
            (_, Some(cache)) => cache.append(r, b),
            _ => r.copy(b, op),
        }
    })?;
    Ok(())
}

fn cache(analysis: &Analysis, slot: usize, uses: &Uses) -> Option<Cache> {
    let func = analysis.func;
    let old = analysis.body.args[slot];
    let size = |x: Value, axis: usize| func[x].ty.tensor()?.shape.as_ref()?[axis].known();

    let (Op::DynamicUpdateSlice, &[kept, update, start]) =
        func.builtin(analysis.body.yields[slot])?
    else {
        return None;
    };
    let (Op::Slice, &[all, begin, _]) = func.builtin(kept)? else {
        return None;
    };
    if func.constant(begin)?.splat_value() != Some(0.0) || uses.count(analysis.cond.args[slot]) > 0
    {
        return None;
    }

    for &join in &analysis.body.ops {
        if let Some(&Op::Concatenation {
            axis,
            activation: Activation::None,
        }) = func[join].kind.as_tfl()
            && let &[first, new] = &func[join].operands[..]
            && first == old
            && func[func[join].results[0]].ty == func[all].ty
            && func[kept].ty == func[old].ty
        {
            let axis = axis.rem_euclid(func[old].ty.tensor()?.rank()? as i32) as usize;
            size(update, axis)?;
            return Some(Cache {
                slot,
                join,
                axis,
                rows: size(old, axis)?,
                spare_rows: size(new, axis).filter(|&rows| rows > 0)?,
                write: [all, update, start],
            });
        }
    }
    None
}

fn rebuild_loop(r: &mut Rebuilder, b: &mut Builder, op: OpId, caches: &[Cache]) -> Result<()> {
    let parts = r.old.as_loop(op).expect("the op is a loop");
    let without_spare_rows = |b: &mut Builder, values: &[Value]| -> Result<Vec<Value>> {
        let mut values = values.to_vec();
        for cache in caches {
            values[cache.slot] = cache.first_rows(b, values[cache.slot])?;
        }
        Ok(values)
    };

    let mut inits = r.values(b, parts.inits);
    for cache in caches {
        inits[cache.slot] = b.pad_axis(inits[cache.slot], cache.axis, cache.spare_rows)?;
    }

    let results = r.build_loop(b, op, &inits, |r, b, part, arguments| {
        let arguments = without_spare_rows(b, arguments)?;
        if part == Part::Cond {
            return r.replay(b, parts.cond_region, &arguments);
        }

        let mut yields = r.replay(b, parts.body_region, &arguments)?;
        for cache in caches {
            yields[cache.slot] = cache.write_next(r, b)?;
        }
        Ok(yields)
    })?;

    r.define(parts.results, &without_spare_rows(b, &results)?);
    Ok(())
}

impl Cache {
    /// A vector that has `own` for the cache's axis, and `others` for the rest of the axes of `x`.
    fn per_axis(&self, b: &mut Builder, x: Value, own: i64, others: i64) -> Result<Value> {
        let mut numbers = vec![others; b.rank(x)?];
        numbers[self.axis] = own;
        Ok(b.ints(&numbers))
    }

    fn first_rows(&self, b: &mut Builder, x: Value) -> Result<Value> {
        let operands = [
            x,
            self.per_axis(b, x, 0, 0)?,
            self.per_axis(b, x, self.rows, -1)?,
        ];
        b.emit(Op::Slice, &operands)
    }

    /// Stands for the join, whose first operand is now the first rows of what the loop carries.
    fn append(&self, r: &mut Rebuilder, b: &mut Builder) -> Result<()> {
        let join = &r.old[self.join];
        let operands = r.values(b, &join.operands);
        let Some((Op::Slice, &[carried, ..])) = b.builtin(operands[0]) else {
            return r.copy(b, self.join);
        };

        let start = self.per_axis(b, carried, self.rows, 0)?;
        let all = b.emit(Op::DynamicUpdateSlice, &[carried, operands[1], start])?;
        r.define(&join.results, &[all]);
        Ok(())
    }

    fn write_next(&self, r: &mut Rebuilder, b: &mut Builder) -> Result<Value> {
        let [all, update, start] = self.write.map(|old| r.value(b, old));

        // A start is clamped so that the update fits, which must not count the spare rows.
        let length = b.dims(update)?[self.axis]
            .known()
            .expect("a cache's update has a fixed length");
        let last = self.per_axis(b, all, self.rows - length, i32::MAX.into())?;
        let last = b.cast(last, b.dtype(start)?)?;
        let start = b.minimum(start, last)?;
        b.emit(Op::DynamicUpdateSlice, &[all, update, start])
    }
}
