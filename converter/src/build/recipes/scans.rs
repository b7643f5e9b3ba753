//! Running totals other than sums, and searches in sorted rows. Both take a logarithmic number of rounds, which
//! are unrolled where the size is known, and a loop elsewhere.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::elementary::log_add_exp;
use super::operands::gather_in_rows;
use crate::build::formula::*;
use crate::build::{Builder, Operand};
use crate::error::Result;
use crate::ir::{Value, Values};

#[derive(Clone, Copy)]
pub(crate) struct Scan {
    pub axis: usize,
    /// Whether a total leaves out the element at its own position.
    pub exclusive: bool,
    pub reverse: bool,
}

impl Scan {
    pub fn product(self, b: &mut Builder, x: Value) -> Result<Value> {
        self.run(b, x, 1.0, |x, y| x * y)
    }

    pub fn log_sum_exp(self, b: &mut Builder, x: Value) -> Result<Value> {
        self.run(b, x, f64::NEG_INFINITY, log_add_exp)
    }

    /// `combine` must be associative and commutative. Each round doubles the span that an element covers.
    pub fn run(
        self,
        b: &mut Builder,
        x: Value,
        neutral: f64,
        combine: fn(Value, Value) -> Formula,
    ) -> Result<Value> {
        self.run_with(b, x, neutral, |b, x, y| b.compute(combine(x, y)))
    }

    /// As [`Scan::run`], for a `combine` that is no formula, and a `neutral` that may be a scalar.
    pub fn run_with(
        self,
        b: &mut Builder,
        x: Value,
        neutral: impl Into<Operand>,
        combine: impl Fn(&mut Builder, Value, Value) -> Result<Value>,
    ) -> Result<Value> {
        let size = b.size_on(x, self.axis as i64)?;
        let neutrals = b.full_like(x, neutral)?;
        let positions = b.iota(size)?;

        // A gather keeps its shape when the distance varies, which a slice would not.
        let shift = |b: &mut Builder, x: Value, distance: Value| {
            let (parts, picks) = if self.reverse {
                ([x, neutrals], positions + distance)
            } else {
                ([neutrals, x], positions + size - distance)
            };
            let padded = b.concat(&parts, self.axis as i32)?;
            let picks = b.compute(picks)?;
            b.gather(padded, picks, self.axis as i32)
        };
        let round = |b: &mut Builder, state: &[Value]| {
            let (totals, span) = (state[0], state[1]);
            let earlier = shift(b, totals, span)?;
            let totals = combine(b, totals, earlier)?;
            Ok(smallvec![totals, b.mul(span, 2)?])
        };

        let span = b.int(1);
        let first = if self.exclusive {
            shift(b, x, span)?
        } else {
            x
        };
        let mut state: Values = smallvec![first, span];
        if let Some(size) = b.dims(x)?[self.axis].known() {
            for _ in 0..(size as u64).next_power_of_two().ilog2() {
                state = round(b, &state)?;
            }
        } else {
            state = b.while_loop(&state, |b, state| b.less(state[1], size), round)?;
        }
        b.reshape_to(state[0], &b.dims(x)?)
    }
}

/// Counts the elements of each row of `sorted` that precede each entry in the same row of `values`, by a binary
/// search in all rows at once. `precedes` is LESS or LESS_EQUAL.
pub(crate) fn search_sorted(
    b: &mut Builder,
    sorted: Value,
    values: Value,
    precedes: Op,
) -> Result<Value> {
    let size = b.size_on(sorted, 1)?;
    let shape = b.shape(values)?;

    // The span shrinks alike whichever half is taken, so one scalar serves all searches.
    let halve = |b: &mut Builder, state: &[Value]| {
        let (low, span) = (state[0], state[1]);
        let step = b.compute((span + 1) / 2)?;
        let at = b.compute(low + (step - 1))?;
        let probe = gather_in_rows(b, sorted, at)?;
        let is_before = b.binary(precedes.clone(), probe, values)?;
        let low = b.compute(select(is_before, low + step, low))?;
        Ok(smallvec![low, b.sub(span, step)?])
    };

    let mut state: Values = smallvec![b.zeros(DType::I32, shape)?, size];
    while b.splat_value(state[1]).is_some_and(|span| span > 0.0) {
        state = halve(b, &state)?;
    }
    if b.constant(state[1]).is_none() {
        state = b.while_loop(&state, |b, state| b.greater(state[1], 0), halve)?;
    }
    Ok(state[0])
}
