//! Emits the trips that a loop over time makes in one call.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::cuts::cut_others;
use super::loop_reads::Read;
use crate::analysis::loops::Analysis;
use crate::build::formula::{greater_equal, maximum};
use crate::build::{Builder, Rebuilder};
use crate::error::{Result, ensure};
use crate::ir::{Constant, ListOp, OpId, Value, Values};
use crate::passes::stream::span::Span;
use crate::passes::stream::state::Fill;
use crate::passes::stream::walk::Walk;

/// A loop over time, as far as it is the same for all runs of trips.
pub(super) struct TimeLoop<'a> {
    pub analysis: &'a Analysis<'a>,
    pub counter: usize,
    pub span: Span,
    /// The ops of the body that the carried values and the rows need, in order.
    pub ops: Vec<OpId>,
    pub reads: FxHashMap<OpId, Read>,
    /// Values of the body that need not be computed.
    pub constants: FxHashMap<Value, Constant>,
    pub needs_counter: bool,
    /// For each value that the new loop carries: its argument in the old body, if it has one, and its next value.
    pub carried: Vec<(Option<Value>, Value)>,
    pub rows: Vec<Value>,
}

/// What a run of trips reads, beside the carried values.
struct Inputs {
    windows: FxHashMap<OpId, Value>,
    /// The number of its first trip in the whole sequence.
    position: Value,
    /// How many of its trips come before the first frame, if any can.
    idle_trips: Option<Value>,
}

impl Walk<'_> {
    /// Emits the trips of one call. Returns the carried values after the last, and the rows of all.
    pub(super) fn run_call(
        &mut self,
        plan: &TimeLoop,
        firsts: &[Value],
    ) -> Result<(Values, Values)> {
        let span = plan.span;
        let mut variables = Vec::new();
        let mut values = Values::new();
        for &first in firsts {
            let constant = self.b.constant(first).cloned();
            let last_call_without = if constant.is_some() {
                -1
            } else {
                span.first_call()
            };
            let variable = match constant {
                Some(constant) => self.variable(constant)?,
                None => self.variable(self.zeros_like(first)?)?,
            };
            values.push(self.until_call(last_call_without, first, variable.value)?);
            variables.push(variable);
        }

        // The next call starts `step` trips on, and makes any later ones again.
        let middle = span.start + span.step;
        let (mut values, mut stacks) = self.run_trips(plan, span.start, middle, values)?;
        for (variable, &value) in variables.iter().zip(&values) {
            self.store(variable, value)?;
        }
        if span.stop > middle {
            let more;
            (values, more) = self.run_trips(plan, middle, span.stop, values)?;
            for (stack, more) in stacks.iter_mut().zip(more) {
                *stack = self.b.concat(&[*stack, more], 0)?;
            }
        }
        Ok((values, stacks))
    }

    fn inputs_of_trips(&mut self, plan: &TimeLoop, from: i64, to: i64) -> Result<Inputs> {
        let step = plan.span.step;
        let mut windows = FxHashMap::default();
        for (&op, read) in plan
            .ops
            .iter()
            .filter_map(|op| plan.reads.get_key_value(op))
        {
            // Integers may serve as indices, on which a trip before the first frame must not fail.
            let dtype = read.source.ty.dtype;
            let fill = if dtype.is_integer() {
                Fill::zeros(dtype)?
            } else {
                Fill::Any
            };
            let last = read.first + (to - 1) * read.stride;
            let window = self.window(
                read.frames,
                read.first + from * read.stride,
                last + read.count,
                fill,
            )?;
            windows.insert(op, cut_others(&mut self.b, window, &read.others)?);
        }

        let position = self.b.compute(self.calls * step + from)?;
        let mut idle_trips = None;
        if from < 0 {
            let advance = self.advance_up_to(-from, step)?;
            idle_trips = Some(self.b.sub(-from, advance)?);
        }
        Ok(Inputs {
            windows,
            position,
            idle_trips,
        })
    }

    /// Emits the trips `from..to`. Returns the carried values after them, and their stacked rows.
    fn run_trips(
        &mut self,
        plan: &TimeLoop,
        from: i64,
        to: i64,
        values: Values,
    ) -> Result<(Values, Values)> {
        let inputs = self.inputs_of_trips(plan, from, to)?;
        let (r, b) = (&mut self.r, &mut self.b);

        // One trip needs no loop. For more it shows the shapes of the rows, and is then left unused.
        let zero = b.int(0);
        let (next, rows) = plan.trip(r, b, &inputs, zero, &values)?;
        if to - from == 1 {
            let stacks = rows
                .into_iter()
                .map(|row| b.expand_dims(row, 0))
                .collect::<Result<_>>()?;
            return Ok((next, stacks));
        }

        let mut inits: Values = smallvec![zero];
        inits.extend(values.iter().copied());
        for row in rows {
            let shape = b.shape(row)?;
            inits.push(b.list(ListOp::New(b.dtype(row)?), &[zero, shape])?);
        }
        let lists = 1 + values.len();
        let count = b.int(to - from);
        let results = b.while_loop(
            &inits,
            |b, slots| b.less(slots[0], count),
            |b, slots| {
                let (mut next, rows) = plan.trip(r, b, &inputs, slots[0], &slots[1..lists])?;
                next.insert(0, b.add(slots[0], 1)?);
                for (&list, row) in slots[lists..].iter().zip(rows) {
                    next.push(b.list(ListOp::Push, &[list, row])?);
                }
                Ok(next)
            },
        )?;

        let stacks = results[lists..]
            .iter()
            .map(|&list| b.list(ListOp::Stack, &[list, count]));
        Ok((results[1..lists].into(), stacks.collect::<Result<_>>()?))
    }
}

impl TimeLoop<'_> {
    /// Emits the trip with the number `trip` in its run. Returns the next carried values, and the rows.
    fn trip(
        &self,
        r: &mut Rebuilder,
        b: &mut Builder,
        inputs: &Inputs,
        trip: Value,
        values: &[Value],
    ) -> Result<(Values, Values)> {
        for (&(argument, _), &value) in self.carried.iter().zip(values) {
            r.define(argument.as_slice(), &[value]);
        }
        if self.needs_counter {
            let position = b.compute(maximum(inputs.position + trip, 0))?;
            r.define(&[self.analysis.body.args[self.counter]], &[position]);
        }
        for op in &self.analysis.body.ops {
            if let [result] = r.old[*op].results[..]
                && let Some(constant) = self.constants.get(&result)
            {
                r.define(&[result], &[b.literal(constant.clone())]);
            }
        }

        for &op in &self.ops {
            let Some(read) = self.reads.get(&op) else {
                r.replay_ops(b, &[op])?;
                continue;
            };
            let first = b.mul(trip, read.stride)?;
            let frames = match read.count {
                1 => b.gather(inputs.windows[&op], first, read.frames.axis as i32)?,
                count => b.slice_axis(inputs.windows[&op], read.frames.axis, first, count)?,
            };
            let value = b.reshape(frames, &read.sizes)?;
            r.define(&r.old[op].results, &[value]);
        }

        let mut next = Values::new();
        for (&(_, yielded), &before) in self.carried.iter().zip(values) {
            let mut value = r.value(b, yielded);
            ensure!(
                b.ty(value)? == b.ty(before)?,
                "it is a loop over time with a value whose size changes"
            );
            if let Some(idle_trips) = inputs.idle_trips {
                let is_real = b.compute(greater_equal(trip, idle_trips))?;
                value = b.select(is_real, value, before)?;
            }
            next.push(value);
        }
        Ok((next, r.values(b, &self.rows)))
    }
}
