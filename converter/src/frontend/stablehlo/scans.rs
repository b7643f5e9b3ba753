//! Gives the loops of `lax.scan` and `lax.fori_loop` the form that the loop optimiser and streaming know.
//!
//! StableHLO has no lists, and clamps every index. Where the counter shows an index to be in range, the clamp goes,
//! and a buffer that gets one row in each iteration becomes a list:
//!
//! ```text
//! while (i < n) { x = xs[clamp(i, 0, n - 1)]; ys = update(ys, [f(x)], i) }      while (i < n) { l = list.set(l, i, f(xs[i])) }
//! ```

use std::ops::Sub;

use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Dim, Op};

use crate::analysis::loops::{Analysis, base_and_offset, number};
use crate::build::rebuild;
use crate::error::Result;
use crate::frontend::buffers::{Write, carry_as_lists};
use crate::ir::{Constant, Function, OpId, Replacements, Value};

pub(crate) fn recover_scans(func: &mut Function) -> Result<()> {
    let mut replacements = Replacements::default();
    for op in func.ops_in(func.body) {
        for (value, outcome) in foregone_in(func, op) {
            let equal = match outcome {
                Outcome::Value(equal) => equal,
                Outcome::Truth(truth) => {
                    func.add_constant(Constant::from_integers(DType::Bool, &[], [truth.into()]))
                }
            };
            replacements.insert(value, equal);
        }
    }
    func.replace_uses(func.body, &replacements);
    *func = rebuild(func, |r, b, op| r.copy(b, op))?;

    let mut writes = FxHashMap::default();
    for op in func.ops_in(func.body) {
        writes.extend(writes_in(func, op));
    }
    carry_as_lists(func, &writes)
}

/// `times * limit + plus`, in terms of the limit of a loop's counter.
#[derive(Clone, Copy)]
struct Linear {
    times: i64,
    plus: i64,
}

impl Sub for Linear {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            times: self.times.saturating_sub(other.times),
            plus: self.plus.saturating_sub(other.plus),
        }
    }
}

/// An integer that is linear in the counter, by its values in the first and the last iteration.
#[derive(Clone, Copy)]
struct Index([Linear; 2]);

impl Index {
    fn invariant(times: i64, plus: i64) -> Self {
        Self([Linear { times, plus }; 2])
    }

    fn number(number: i64) -> Self {
        Self::invariant(0, number)
    }

    /// Whether `self + gap <= other` in all iterations. The limit is at least 1 where there are any.
    fn precedes(self, other: Self, gap: i64) -> bool {
        let is_enough = |distance: &Linear| {
            distance.times >= 0 && distance.times.saturating_add(distance.plus) >= gap
        };
        (other - self).0.iter().all(is_enough)
    }

    /// Whether an `i32` holds it, whatever the limit. Otherwise it may have wrapped around.
    fn fits(self) -> bool {
        let is_i32 = |end: &Linear, limit: i64| {
            i32::try_from(end.times.saturating_mul(limit).saturating_add(end.plus)).is_ok()
        };
        self.0
            .iter()
            .all(|end| is_i32(end, 1) && is_i32(end, i32::MAX.into()))
    }
}

impl Sub for Index {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self([self.0[0] - other.0[0], self.0[1] - other.0[1]])
    }
}

#[derive(Clone, Copy)]
enum Outcome {
    Value(Value),
    Truth(bool),
}

/// What is known of the indices in the body of one loop.
struct Indices<'a> {
    func: &'a Function,
    known: FxHashMap<Value, Index>,
    foregone: FxHashMap<Value, Outcome>,
}

impl<'a> Indices<'a> {
    fn of(analysis: &Analysis<'a>) -> Option<Self> {
        let func = analysis.func;
        let limit = analysis.bound()?.limit;
        let end = match number(func, limit) {
            Some(limit @ 1..) => Index::number(limit),
            Some(_) => return None,
            None => Index::invariant(1, 0),
        };

        let mut known = FxHashMap::from_iter([(limit, end)]);
        for slot in analysis.slots() {
            if let (Some(1), Some(first)) =
                (analysis.step(slot), number(func, analysis.inits[slot]))
            {
                let last = end - Index::number(1 - first);
                known.insert(
                    analysis.body.args[slot],
                    Index([Index::number(first).0[0], last.0[1]]),
                );
            }
        }
        Some(Self {
            func,
            known,
            foregone: FxHashMap::default(),
        })
    }

    fn get(&self, value: Value) -> Option<Index> {
        if let Some(number) = number(self.func, value) {
            return Some(Index::number(number));
        }
        if let Some(&index) = self.known.get(&value) {
            return Some(index);
        }

        // A size less one may have been computed before the loop.
        let (base, offset) = base_and_offset(self.func, value)?;
        Some(*self.known.get(&base)? - Index::number(-offset))
    }

    fn visit(&mut self, op: OpId) -> Option<(Value, Outcome)> {
        let func = self.func;
        let (builtin, &[result]) = (func[op].kind.as_tfl()?, &func[op].results[..]) else {
            return None;
        };
        let operands = &func[op].operands;

        if let (&(Op::ADD | Op::SUB), &[x, y]) = (builtin, &operands[..]) {
            let (x, y) = (self.get(x)?, self.get(y)?);
            let negated = if *builtin == Op::ADD {
                Index::number(0) - y
            } else {
                y
            };
            self.known.insert(result, x - negated);
            return None;
        }

        let outcome = self.outcome(builtin, operands)?;
        if let Outcome::Value(equal) = outcome
            && let Some(index) = self.get(equal)
        {
            self.known.insert(result, index);
        }
        self.foregone.insert(result, outcome);
        Some((result, outcome))
    }

    fn outcome(&self, op: &Op, operands: &[Value]) -> Option<Outcome> {
        if let (Op::SelectV2, &[condition, x, y]) = (op, operands) {
            let Outcome::Truth(truth) = *self.foregone.get(&condition)? else {
                return None;
            };
            let chosen = if truth { x } else { y };
            self.get(x).and(self.get(y))?;
            return Some(Outcome::Value(chosen));
        }

        let &[left, right] = operands else {
            return None;
        };
        let (x, y) = (self.get(left)?, self.get(right)?);
        if !x.fits() || !y.fits() {
            return None;
        }
        Some(match op {
            Op::Minimum if x.precedes(y, 0) => Outcome::Value(left),
            Op::Minimum if y.precedes(x, 0) => Outcome::Value(right),
            Op::Maximum if y.precedes(x, 0) => Outcome::Value(left),
            Op::Maximum if x.precedes(y, 0) => Outcome::Value(right),
            Op::Less if y.precedes(x, 0) => Outcome::Truth(false),
            Op::Less if x.precedes(y, 1) => Outcome::Truth(true),
            Op::Equal if x.precedes(y, 0) && y.precedes(x, 0) => Outcome::Truth(true),
            _ => return None,
        })
    }
}

/// The results of the clamps and tests in the loop `op` that are a foregone conclusion.
fn foregone_in(func: &Function, op: OpId) -> Vec<(Value, Outcome)> {
    let Some(analysis) = Analysis::of(func, op) else {
        return Vec::new();
    };
    let Some(mut indices) = Indices::of(&analysis) else {
        return Vec::new();
    };
    let ops = func.ops_in(analysis.body_region).into_iter();
    ops.filter_map(|op| indices.visit(op)).collect()
}

/// The ops with which the loop `op` updates a row of one of its values in each iteration.
fn writes_in(func: &Function, op: OpId) -> Vec<(OpId, Write)> {
    let Some(analysis) = Analysis::of(func, op) else {
        return Vec::new();
    };
    let Some(mut indices) = Indices::of(&analysis) else {
        return Vec::new();
    };
    for &op in &analysis.body.ops {
        indices.visit(op);
    }
    analysis
        .slots()
        .filter_map(|slot| write(&analysis, &indices, slot))
        .collect()
}

fn write(analysis: &Analysis, indices: &Indices, slot: usize) -> Option<(OpId, Write)> {
    let func = analysis.func;
    let next = analysis.body.yields[slot];
    let (Op::DynamicUpdateSlice, &[rows, row, start]) = func.builtin(next)? else {
        return None;
    };
    let index = match func.builtin(start)? {
        (Op::Reshape, &[index, _]) => index,
        (Op::Pack { .. }, &[index, ref others @ ..])
            if others.iter().all(|&x| number(func, x) == Some(0)) =>
        {
            index
        }
        _ => return None,
    };

    let dims = |x: Value| func[x].ty.tensor()?.shape.as_deref()?.split_first();
    let ((&length, element), (&Dim::Known(1), written)) = (dims(rows)?, dims(row)?) else {
        return None;
    };
    let fills_row =
        element.len() == written.len() && element.iter().zip(written).all(|(a, b)| a.is_same(*b));
    if rows != analysis.body.args[slot] || !fills_row {
        return None;
    }

    // A list fails on an index that the update would clamp.
    let length = match length {
        Dim::Known(length) => Index::number(length),
        open if is_size(func, analysis.bound()?.limit, open) => Index::invariant(1, 0),
        _ => return None,
    };
    let place = indices.get(index)?;
    if !Index::number(0).precedes(place, 0) || !place.precedes(length, 1) {
        return None;
    }
    Some((func.producer(next)?, Write { rows, index, row }))
}

/// Whether `size` is read off a tensor's shape where that has `dim`.
fn is_size(func: &Function, size: Value, dim: Dim) -> bool {
    if let Some((Op::Gather { .. }, &[shape, axis])) = func.builtin(size)
        && let Some((Op::Shape { .. }, &[tensor])) = func.builtin(shape)
        && let Some(axis) = number(func, axis)
        && let Some(dims) = func[tensor].ty.tensor().and_then(|ty| ty.shape.as_ref())
    {
        return dims.get(axis as usize).is_some_and(|own| own.is_same(dim));
    }
    false
}
