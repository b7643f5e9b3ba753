//! What the loop passes know of one loop.

use std::ops::Deref;

use cranelift_entity::SecondaryMap;
use tflconv_schema::{DType, Op, TensorType};

use crate::build::{Builder, Rebuilder};
use crate::error::Result;
use crate::ir::{Function, Kind, ListOp, Loop, OpId, Value, ValueSet};

pub(crate) struct Analysis<'a> {
    pub func: &'a Function,
    pub op: OpId,

    parts: Loop<'a>,
    inside: ValueSet,
    counter: Option<usize>,
}

impl<'a> Deref for Analysis<'a> {
    type Target = Loop<'a>;

    fn deref(&self) -> &Loop<'a> {
        &self.parts
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Bound {
    pub limit: Value,
    pub is_exact: bool,
}

/// A slot that collects one row in each iteration.
pub(crate) struct Stream {
    pub slot: usize,
    pub dtype: DType,
    /// The row, in the body, and its shape, before the loop.
    pub row: Value,
    pub row_shape: Value,
    /// The `list.stack` after the loop, whose second operand is the number of trips.
    pub stack: OpId,
}

/// How often each value of a function is used, and by which op if it is only one.
pub(crate) struct Uses {
    counts: SecondaryMap<Value, u32>,
    last_users: SecondaryMap<Value, Option<OpId>>,
}

impl Uses {
    pub fn of(func: &Function) -> Self {
        let mut last_users = SecondaryMap::new();
        for op in func.ops_in(func.body) {
            func[op]
                .operands
                .iter()
                .for_each(|&value| last_users[value] = Some(op));
        }
        Self {
            counts: func.use_counts(),
            last_users,
        }
    }

    pub fn count(&self, value: Value) -> u32 {
        self.counts[value]
    }

    pub fn only_user(&self, value: Value) -> Option<OpId> {
        self.last_users[value].filter(|_| self.count(value) == 1)
    }
}

/// The operands of the list op that makes `value`, if it is `wanted`.
pub(crate) fn made_by(func: &Function, value: Value, wanted: ListOp) -> Option<&[Value]> {
    func.producer(value)
        .map(|op| &func[op])
        .filter(|op| op.kind == Kind::List(wanted))
        .map(|op| &op.operands[..])
}

/// The number in a constant `i32` scalar.
pub(crate) fn number(func: &Function, value: Value) -> Option<i64> {
    func.constant(value)
        .filter(|_| is_index(func, value))?
        .integers()?
        .pop()
}

fn is_index(func: &Function, value: Value) -> bool {
    func[value].ty.tensor() == Some(&TensorType::new(DType::I32, []))
}

/// `value` as `base + offset`, where that is how it is computed from a constant `offset`.
pub(crate) fn base_and_offset(func: &Function, value: Value) -> Option<(Value, i64)> {
    match func.builtin(value)? {
        (op, &[a, b]) if *op == Op::ADD => number(func, b)
            .map(|b| (a, b))
            .or(number(func, a).map(|a| (b, a))),
        (op, &[a, b]) if *op == Op::SUB => number(func, b).map(|b| (a, -b)),
        _ => None,
    }
}

impl<'a> Analysis<'a> {
    /// `None` unless `op` is a loop that may be changed.
    pub fn of(func: &'a Function, op: OpId) -> Option<Self> {
        let parts = func.as_loop(op).filter(|parts| !parts.is_sealed())?;

        let inside = func.values_in(op);
        let analysis = Self {
            func,
            op,
            parts,
            inside,
            counter: None,
        };
        let counts = |&slot: &usize| {
            analysis.step(slot) == Some(1) && number(func, parts.inits[slot]) == Some(0)
        };
        Some(Self {
            counter: parts.slots().find(counts),
            ..analysis
        })
    }

    /// Whether `value` comes from outside the loop.
    pub fn is_invariant(&self, value: Value) -> bool {
        !self.inside.contains(value)
    }

    /// What each iteration adds to a slot, if it is an `i32` scalar that goes up or down by one.
    pub fn step(&self, slot: usize) -> Option<i64> {
        let (base, step) = base_and_offset(self.func, self.body.yields[slot])?;
        (base == self.body.args[slot] && is_index(self.func, base) && step.abs() == 1)
            .then_some(step)
    }

    pub fn counter(&self) -> Option<usize> {
        self.counter
    }

    /// The values that must all be true for the loop to go on.
    pub fn tests(&self) -> Vec<Value> {
        let mut pending = self.cond.yields.clone();
        let mut tests = Vec::new();
        let mut seen = ValueSet::default();
        while let Some(value) = pending.pop() {
            match self.func.builtin(value) {
                _ if !seen.insert(value) => {}
                Some((Op::LogicalAnd, &[a, b])) if !self.is_invariant(value) => {
                    pending.extend([b, a])
                }
                _ => tests.push(value),
            }
        }
        tests
    }

    pub fn bound(&self) -> Option<Bound> {
        let counter = self.cond.args[self.counter()?];
        let tests = self.tests();
        tests
            .iter()
            .find_map(|&test| match self.func.builtin(test)? {
                (Op::Less, &[left, limit])
                    if left == counter
                        && self.is_invariant(limit)
                        && is_index(self.func, limit) =>
                {
                    Some(Bound {
                        limit,
                        is_exact: tests.len() == 1,
                    })
                }
                _ => None,
            })
    }

    /// The number of iterations, if it is a constant.
    pub fn trips(&self) -> Option<i64> {
        number(
            self.func,
            self.bound().filter(|bound| bound.is_exact)?.limit,
        )
        .map(|limit| limit.max(0))
    }

    pub fn runs_at_least_once(&self) -> bool {
        self.trips().is_some_and(|trips| trips > 0)
    }

    /// For a value of the body that is the counter plus or minus invariants: the ops that compute it, in
    /// order, and whether it goes up (1) or down (-1).
    pub fn progression(&self, mut value: Value) -> Option<(Vec<OpId>, i64)> {
        let counter = self.body.args[self.counter()?];
        let mut ops = Vec::new();
        let mut direction = 1;
        while value != counter {
            let (op, &[a, b]) = self
                .func
                .builtin(value)
                .filter(|_| is_index(self.func, value))?
            else {
                return None;
            };
            ops.push(self.func.producer(value)?);
            value = match (self.is_invariant(a), self.is_invariant(b)) {
                _ if *op != Op::ADD && *op != Op::SUB => return None,
                (false, true) => a,
                (true, false) => b,
                _ => return None,
            };
            direction *= if *op == Op::SUB && value == b { -1 } else { 1 };
        }
        ops.reverse();
        Some((ops, direction))
    }

    /// Emits, outside the loop, the first value of a progression.
    pub fn first_value(
        &self,
        r: &mut Rebuilder,
        b: &mut Builder,
        value: Value,
        ops: &[OpId],
    ) -> Result<Value> {
        let counter = self.counter().expect("a progression has a counter");
        r.define(&[self.body.args[counter]], &[b.int(0)]);
        r.replay_ops(b, ops)?;
        Ok(r.value(b, value))
    }

    /// Whether the only thing that happens to a slot's argument is one use in the body.
    pub fn is_only_updated(&self, slot: usize, uses: &Uses) -> bool {
        uses.count(self.cond.args[slot]) == 0
            && uses.count(self.body.args[slot]) == 1
            && uses.count(self.body.yields[slot]) == 1
    }

    pub fn streams(&self, uses: &Uses) -> Vec<Stream> {
        let stream = |slot: usize| {
            let func = self.func;
            let dtype = self.func[self.inits[slot]].ty.list()?.dtype;
            let &[length, row_shape] = made_by(func, self.inits[slot], ListOp::New(dtype))? else {
                return None;
            };
            let &[list, row] = made_by(func, self.body.yields[slot], ListOp::Push)? else {
                return None;
            };
            let stack = uses.only_user(self.results[slot])?;
            let is_stacked =
                func[stack].kind == Kind::List(ListOp::Stack) && func[stack].operands.len() == 2;
            let is_stream = number(func, length) == Some(0)
                && list == self.body.args[slot]
                && self.is_only_updated(slot, uses);
            let is_uniform = func[self.results[slot]].ty.list()?.element
                == func[self.inits[slot]].ty.list()?.element;
            (is_stream && is_stacked && is_uniform).then_some(Stream {
                slot,
                dtype,
                row,
                row_shape,
                stack,
            })
        };
        self.slots().filter_map(stream).collect()
    }
}
