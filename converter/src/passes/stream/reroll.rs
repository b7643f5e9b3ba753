//! Undoes what Keras writes out frame by frame when the length is fixed.
//!
//! ```text
//! pack(f(x[0]), f(x[1]), ...)                 for t in 0..n { y[t] = f(x[t]) }        TimeDistributed
//! a, b, ... = split(x); concat(a, a, b, b...) reshape(tile(x))                        UpSampling1D
//! ```

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tflconv_schema::{Activation, Dim, Op};

use crate::analysis::loops::number;
use crate::build::recipes::cells::{Recurrence, recur};
use crate::build::{Builder, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, ListOp, OpId, Value};

pub(super) fn reroll(func: &mut Function) -> Result<()> {
    *func = rebuild(func, |r, b, id| {
        let op = &r.old[id];
        let rolled = match op.kind.as_tfl() {
            Some(&Op::Pack { axis, .. }) => as_loop(r, b, &op.operands, axis)?,
            Some(&Op::Concatenation {
                axis,
                activation: Activation::None,
            }) => as_repeat(r, b, &op.operands, axis)?,
            _ => None,
        };
        match rolled {
            Some(value) => r.define(&op.results, &[value]),
            None => r.copy(b, id)?,
        }
        Ok(())
    })?;
    Ok(())
}

fn as_repeat(r: &Rebuilder, b: &mut Builder, parts: &[Value], axis: i32) -> Result<Option<Value>> {
    let old = r.old;
    let (Some((Op::Split { .. }, &[split_axis, x])), Some(split)) =
        (old.builtin(parts[0]), old.producer(parts[0]))
    else {
        return Ok(None);
    };
    let pieces = &old[split].results;
    let times = parts.len() / pieces.len();
    let x = r.value(b, x);
    let (Some(split_axis), Ok(mut dims)) = (number(old, split_axis), b.dims(x)) else {
        return Ok(None);
    };
    let axis = b.axis(x, axis.into())?;
    let is_repeated = pieces
        .iter()
        .flat_map(|piece| std::iter::repeat_n(piece, times))
        .eq(parts);
    if !is_repeated || b.axis(x, split_axis)? != axis || dims[axis] != pieces.len().into() {
        return Ok(None);
    }

    let mut multiples = vec![1; dims.len() + 1];
    multiples[axis + 1] = times as i64;
    let operands = [b.expand_dims(x, axis as i64 + 1)?, b.ints(&multiples)];
    let copies = b.emit(Op::Tile, &operands)?;
    dims[axis] = parts.len().into();
    b.reshape_to(copies, &dims).map(Some)
}

/// `value` as one entry of a tensor: that tensor, the axis and the index.
fn as_entry(func: &Function, value: Value) -> Option<(Value, i32, i64)> {
    match func.builtin(value)? {
        (
            &Op::Gather {
                axis,
                batch_dims: 0,
            },
            &[x, index],
        ) => Some((x, axis, number(func, index)?)),
        (&Op::Unpack { axis, .. }, &[x]) => {
            let index = func[func.producer(value)?]
                .results
                .iter()
                .position(|&result| result == value)?;
            Some((x, axis, index as i64))
        }
        _ => None,
    }
}

/// How the first operand of a PACK is computed, as far as that differs from the others.
#[derive(Default, PartialEq)]
struct Template {
    /// The values that are entry 0 of a tensor, with that tensor and the axis.
    entries: Vec<(Value, Value, i32)>,
    /// The ops between those and the operand, each after those that it reads.
    ops: Vec<OpId>,
}

/// Compares the first operand with the one at `index`.
struct Matcher<'a> {
    func: &'a Function,
    index: i64,
    count: usize,
    counterparts: FxHashMap<Value, Value>,
    template: Template,
}

impl Matcher<'_> {
    /// Whether `other` is computed as `first` is, from the entries at its own index.
    fn matches(&mut self, first: Value, other: Value, depth: usize) -> Option<()> {
        const MAX_DEPTH: usize = 1000;
        let func = self.func;
        if let Some(earlier) = self.counterparts.insert(first, other) {
            return if earlier == other { Some(()) } else { None };
        }
        if first == other {
            return Some(());
        }
        if let Some((x, axis, 0)) = as_entry(func, first)
            && as_entry(func, other) == Some((x, axis, self.index))
        {
            let dims = func[x].ty.tensor()?.shape.as_ref()?;
            let size = dims[tflconv_schema::shape::axis_index(axis, dims.len()).ok()?];
            self.template.entries.push((first, x, axis));
            return if size == self.count.into() {
                Some(())
            } else {
                None
            };
        }

        let id = func.producer(first)?;
        let (own, theirs) = (&func[id], &func[func.producer(other)?]);
        let position = own.results.iter().position(|&result| result == first)?;
        let is_alike = own.kind == theirs.kind
            && own.operands.len() == theirs.operands.len()
            && theirs.results.get(position) == Some(&other);
        if !is_alike || !own.kind.is_pure() || depth > MAX_DEPTH {
            return None;
        }
        for (&first, &other) in own.operands.iter().zip(&theirs.operands) {
            self.matches(first, other, depth + 1)?;
        }
        self.template.ops.push(id);
        Some(())
    }
}

fn template_of(func: &Function, parts: &[Value]) -> Option<Template> {
    let mut found = None;
    for (index, &part) in (0..).zip(parts).skip(1) {
        let mut matcher = Matcher {
            func,
            index,
            count: parts.len(),
            counterparts: FxHashMap::default(),
            template: Template::default(),
        };
        matcher.matches(parts[0], part, 0)?;
        if matcher.template.entries.is_empty()
            || found
                .as_ref()
                .is_some_and(|found| *found != matcher.template)
        {
            return None;
        }
        found = Some(matcher.template);
    }
    found
}

fn as_loop(r: &Rebuilder, b: &mut Builder, parts: &[Value], axis: i32) -> Result<Option<Value>> {
    let old = r.old;
    let Some(ty) = old[parts[0]].ty.tensor().filter(|ty| ty.dtype.is_float()) else {
        return Ok(None);
    };
    let (Some(sizes), Some(template)) = (ty.sizes(), template_of(old, parts)) else {
        return Ok(None);
    };

    let count = b.int(parts.len() as i64);
    let shape = b.sizes(
        &sizes
            .iter()
            .map(|&size| Dim::from(size))
            .collect::<Vec<_>>(),
    )?;
    let list = b.list(ListOp::New(ty.dtype), &[count, shape])?;
    let results = recur(b, count, &[], &[list], |b, time, _| {
        // The rebuilder keeps the values of entry 0, which others may read.
        let mut inner = FxHashMap::default();
        for &(entry, x, axis) in &template.entries {
            let x = r.value(b, x);
            inner.insert(entry, b.gather(x, time, axis)?);
        }
        for &id in &template.ops {
            let mut operands = r.values(b, &old[id].operands);
            for (operand, before) in operands.iter_mut().zip(&old[id].operands) {
                *operand = inner.get(before).copied().unwrap_or(*operand);
            }
            let results = r.emit_like(b, &old[id], &operands)?;
            inner.extend(old[id].results.iter().copied().zip(results));
        }
        Ok(Recurrence {
            states: smallvec![],
            outputs: smallvec![inner[&parts[0]]],
        })
    })?;

    let rows = results.outputs[0];
    let axis = b.axis(rows, axis.into())?;
    b.move_axis(rows, 0, axis).map(Some)
}
