//! What is known of one loop: its counters, its exit tests and the rows that it collects.
//!
//! - A loop's *counter* is an `i32` value that runs 0, 1, 2... Its *bound* is the `n` in an exit
//!   test `counter < n`, and is *exact* if nothing else can end the loop.
//! - A *stream* is a list that starts empty, gains one row in each iteration, and is stacked after the loop.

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

/// An exit test that holds until a slot, which moves by a constant stride, reaches or passes an invariant.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub test: Value,
    pub slot: usize,
    pub stride: i64,
    pub limit: Value,
    /// Whether the loop still runs when the slot equals the limit.
    pub is_inclusive: bool,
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
            for &operand in &func[op].operands {
                last_users[operand] = Some(op);
            }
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
        if self.count(value) == 1 {
            self.last_users[value]
        } else {
            None
        }
    }
}

/// The operands of the list op that makes `value`, if it is `wanted`.
pub(crate) fn made_by(func: &Function, value: Value, wanted: ListOp) -> Option<&[Value]> {
    let op = &func[func.producer(value)?];
    if op.kind == Kind::List(wanted) {
        Some(&op.operands)
    } else {
        None
    }
}

/// The number in a constant `i32` scalar.
pub(crate) fn number(func: &Function, value: Value) -> Option<i64> {
    if is_index(func, value) {
        integer(func, value)
    } else {
        None
    }
}

/// The only element of a constant of any integer type.
pub(crate) fn integer(func: &Function, value: Value) -> Option<i64> {
    let constant = func.constant(value)?;
    if constant.count() != 1 {
        return None;
    }
    constant.integers()?.pop()
}

fn is_index(func: &Function, value: Value) -> bool {
    func[value].ty.tensor() == Some(&TensorType::new(DType::I32, []))
}

/// An `i32` scalar as `base + offset`, where that is how it is computed from a constant `offset`.
pub(crate) fn base_and_offset(func: &Function, value: Value) -> Option<(Value, i64)> {
    split_sum(func, value, number)
}

fn split_sum(
    func: &Function,
    value: Value,
    constant: fn(&Function, Value) -> Option<i64>,
) -> Option<(Value, i64)> {
    let (op, &[left, right]) = func.builtin(value)? else {
        return None;
    };
    match (constant(func, left), constant(func, right)) {
        (_, Some(offset)) if *op == Op::ADD => Some((left, offset)),
        (Some(offset), _) if *op == Op::ADD => Some((right, offset)),
        (_, Some(offset)) if *op == Op::SUB => Some((left, offset.checked_neg()?)),
        _ => None,
    }
}

impl<'a> Analysis<'a> {
    /// `None` unless `op` is a loop that may be changed.
    pub fn of(func: &'a Function, op: OpId) -> Option<Self> {
        if func.as_loop(op)?.is_sealed() {
            return None;
        }
        Self::of_any(func, op)
    }

    /// `None` unless `op` is a loop.
    pub fn of_any(func: &'a Function, op: OpId) -> Option<Self> {
        let parts = func.as_loop(op)?;
        let mut analysis = Self {
            func,
            op,
            parts,
            inside: func.values_in(op),
            counter: None,
        };

        let counts = |slot: usize| {
            analysis.step(slot) == Some(1) && number(func, parts.inits[slot]) == Some(0)
        };
        analysis.counter = parts.slots().find(|&slot| counts(slot));
        Some(analysis)
    }

    /// Whether `value` comes from outside the loop.
    pub fn is_invariant(&self, value: Value) -> bool {
        !self.inside.contains(value)
    }

    /// The integer that each iteration adds to a slot.
    pub fn stride(&self, slot: usize) -> Option<i64> {
        let (base, stride) = split_sum(self.func, self.body.yields[slot], integer)?;
        if base == self.body.args[slot] {
            Some(stride)
        } else {
            None
        }
    }

    /// The stride of an `i32` scalar that goes up or down by one.
    pub fn step(&self, slot: usize) -> Option<i64> {
        let is_scalar = is_index(self.func, self.body.args[slot])
            && is_index(self.func, self.body.yields[slot]);
        match self.stride(slot)? {
            step @ (1 | -1) if is_scalar => Some(step),
            _ => None,
        }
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
            if !seen.insert(value) {
                continue;
            }
            match self.func.builtin(value) {
                Some((Op::LogicalAnd, &[a, b])) if !self.is_invariant(value) => {
                    pending.extend([b, a])
                }
                // Files have such copies, which the builder would remove.
                Some((Op::Cast { .. }, &[x])) if self.func[x].ty == self.func[value].ty => {
                    pending.push(x)
                }
                _ => tests.push(value),
            }
        }
        tests
    }

    /// `test` as a limit on a slot, if it is one.
    pub fn limit(&self, test: Value) -> Option<Limit> {
        let (op, &[left, right]) = self.func.builtin(test)? else {
            return None;
        };
        let (low, high) = match op {
            Op::Less | Op::LessEqual => (left, right),
            Op::Greater | Op::GreaterEqual => (right, left),
            _ => return None,
        };
        let (moving, limit, direction) = if self.is_invariant(high) {
            (low, high, 1)
        } else {
            (high, low, -1)
        };

        let slot = self
            .cond
            .args
            .iter()
            .position(|&argument| argument == moving)?;
        let stride = self.stride(slot)?;
        if !self.is_invariant(limit) || stride.signum() != direction {
            return None;
        }

        let is_inclusive = matches!(op, Op::LessEqual | Op::GreaterEqual);
        Some(Limit {
            test,
            slot,
            stride,
            limit,
            is_inclusive,
        })
    }

    /// The limits on `i32` scalars that go up or down by one.
    pub fn unit_limits(&self) -> Vec<Limit> {
        let mut limits: Vec<Limit> = self
            .tests()
            .into_iter()
            .filter_map(|test| self.limit(test))
            .collect();
        limits.retain(|limit| self.step(limit.slot).is_some() && is_index(self.func, limit.limit));
        limits
    }

    pub fn bound(&self) -> Option<Bound> {
        let counter = self.counter()?;
        let limit = self
            .unit_limits()
            .into_iter()
            .find(|limit| limit.slot == counter && !limit.is_inclusive)?;
        Some(Bound {
            limit: limit.limit,
            is_exact: self.tests().len() == 1,
        })
    }

    /// The number of iterations, if it is a constant.
    pub fn trips(&self) -> Option<i64> {
        let Bound {
            limit,
            is_exact: true,
        } = self.bound()?
        else {
            return None;
        };
        Some(number(self.func, limit)?.max(0))
    }

    /// The most iterations that there can be, if a constant limits them.
    pub fn most_trips(&self) -> Option<i64> {
        number(self.func, self.bound()?.limit)
    }

    /// Whether the condition may be evaluated more often than the source does, as it draws no random numbers.
    pub fn has_repeatable_condition(&self) -> bool {
        let func = self.func;
        let mut ops = func.ops_in(self.cond_region).into_iter();
        ops.all(|op| func[op].kind.is_pure() || !func[op].regions.is_empty())
    }

    pub fn runs_at_least_once(&self) -> bool {
        matches!(self.trips(), Some(1..))
    }

    /// For a value of the body that is the counter plus or minus invariants: the ops that compute it, in order, and whether it goes up (1) or down (-1).
    pub fn progression(&self, mut value: Value) -> Option<(Vec<OpId>, i64)> {
        let counter = self.body.args[self.counter()?];
        let mut ops = Vec::new();
        let mut direction = 1;
        while value != counter {
            let (op, &[left, right]) = self.func.builtin(value)? else {
                return None;
            };
            if !is_index(self.func, value) || (*op != Op::ADD && *op != Op::SUB) {
                return None;
            }
            ops.push(self.func.producer(value)?);

            value = match (self.is_invariant(left), self.is_invariant(right)) {
                (false, true) => left,
                (true, false) => right,
                _ => return None,
            };
            if *op == Op::SUB && value == right {
                direction = -direction;
            }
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
        self.slots()
            .filter_map(|slot| self.stream(slot, uses))
            .collect()
    }

    fn stream(&self, slot: usize, uses: &Uses) -> Option<Stream> {
        let func = self.func;
        let first = func[self.inits[slot]].ty.list()?;
        let dtype = first.dtype;
        let &[length, row_shape] = made_by(func, self.inits[slot], ListOp::New(dtype))? else {
            return None;
        };
        let &[list, row] = made_by(func, self.body.yields[slot], ListOp::Push)? else {
            return None;
        };
        let stack = uses.only_user(self.results[slot])?;

        let starts_empty = number(func, length) == Some(0);
        let only_gains_rows = list == self.body.args[slot] && self.is_only_updated(slot, uses);
        let is_uniform = func[self.results[slot]].ty.list()?.element == first.element;
        let is_stacked =
            func[stack].kind == Kind::List(ListOp::Stack) && func[stack].operands.len() == 2;
        if !(starts_empty && only_gains_rows && is_uniform && is_stacked) {
            return None;
        }
        Some(Stream {
            slot,
            dtype,
            row,
            row_shape,
            stack,
        })
    }
}
