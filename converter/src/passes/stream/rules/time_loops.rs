//! Loops over time. One runs for the frames of a call, and its values live on in variables.
//!
//! ```text
//! h = h0; for t in 0..len(x) { h = f(h, x[t]) }        h = read(v); for t in 0..chunk { h = f(h, x[t]) }; assign(v, h)
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;
use tflconv_schema::{Dim, Op};

use super::loop_reads::{Body, Read};
use super::slices::cut_others;
use crate::analysis::loops::{Analysis, made_by, number};
use crate::build::formula::{greater_equal, maximum};
use crate::build::{Builder, Rebuilder};
use crate::error::{Error, OrRefuse, Result, bail, ensure};
use crate::ir::{Constant, ListOp, OpId, Value, Values};
use crate::passes::stream::fact::{AtProbe, Fact, Form, Probed};
use crate::passes::stream::span::{Frames, Span, common};
use crate::passes::stream::state::Fill;
use crate::passes::stream::walk::Walk;

/// What a slot of the loop is for.
#[derive(Clone, Copy)]
enum Slot {
    Counter,
    /// A tensor that each trip updates.
    State,
    /// A list that gains this value of the body in each trip.
    Rows(Value),
    /// A list of one element, which each trip replaces by this value.
    Latest(Value),
}

/// A loop over time, as far as it is the same for all runs of trips.
struct TimeLoop<'a> {
    analysis: &'a Analysis<'a>,
    counter: usize,
    span: Span,
    /// The ops of the body that the carried values and the rows need, in order.
    ops: Vec<OpId>,
    reads: FxHashMap<OpId, Read>,
    /// Values of the body that need not be computed.
    constants: FxHashMap<Value, Constant>,
    needs_counter: bool,
    /// For each value that the new loop carries: its argument in the old body, if it has one, and its next value.
    carried: Vec<(Option<Value>, Value)>,
    rows: Vec<Value>,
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
    pub(in crate::passes::stream) fn while_loop(
        &mut self,
        id: OpId,
        inits: Vec<Fact>,
    ) -> Result<Vec<Fact>> {
        let Some(analysis) = Analysis::of(self.old, id) else {
            bail!("a loop that --no-inline keeps whole cannot be streamed")
        };
        let trips = match analysis.bound() {
            Some(bound) if bound.is_exact => {
                let limit = self.fact(bound.limit);
                self.scalars(&limit).ok()
            }
            _ => None,
        };
        let (Some(counter), Some(trips)) = (analysis.counter(), trips) else {
            return if self.reads_no_frames(id) {
                self.copy(id)
            } else {
                self.unroll(id, inits)
            };
        };

        let has_fixed_trips = common(&trips).is_some();
        if has_fixed_trips && trips[0] < 2 {
            return self.unroll(id, inits);
        }
        self.require_frames(trips[0])?;
        let body = self.examine_body(&analysis, counter, &trips)?;
        let mut reads = FxHashMap::default();
        for &op in &analysis.body.ops {
            if let Some(read) = self.read_of(&analysis, &body, op)? {
                reads.insert(op, read);
            }
        }

        if has_fixed_trips && reads.is_empty() {
            return self.unroll(id, inits);
        }
        ensure!(
            !has_fixed_trips || self.plan.fixed_length.is_some(),
            "it runs over {} frames whatever the length of the input; give the input that length with --input-shape",
            trips[0]
        );
        self.loop_over_time(&analysis, &body, reads, &inits, trips)
    }

    pub(super) fn sizes_at_first_probe(&self, op: &Op, operands: &[Fact]) -> Result<Vec<i64>> {
        let types = op
            .infer(&AtProbe {
                op,
                operands,
                probe: 0,
            })
            .or_refuse()?;
        let sizes = types[0]
            .sizes()
            .ok_or_else(|| Error::new("the size of a frame depends on the data"))?;
        Ok(sizes.into_iter().map(|size| size as i64).collect())
    }

    fn slots(&self, analysis: &Analysis) -> Result<Vec<Slot>> {
        let streams = analysis.streams(&self.uses);
        let mut slots = Vec::new();
        for slot in analysis.slots() {
            let argument = analysis.body.args[slot];
            let Some(list) = self.old[argument].ty.list() else {
                slots.push(if analysis.counter() == Some(slot) {
                    Slot::Counter
                } else {
                    Slot::State
                });
                continue;
            };

            let stream = streams.iter().find(|stream| stream.slot == slot);
            let has_one_place =
                list.length == Dim::Known(1) && analysis.is_only_updated(slot, &self.uses);
            slots.push(
                match (
                    stream,
                    made_by(self.old, analysis.body.yields[slot], ListOp::Set),
                ) {
                    (Some(stream), _) => Slot::Rows(stream.row),
                    (_, Some(&[list, index, row]))
                        if has_one_place
                            && list == argument
                            && number(self.old, index) == Some(0) =>
                    {
                        Slot::Latest(row)
                    }
                    _ => bail!(
                        "it is a loop over time that reads its own list, or writes it out of order"
                    ),
                },
            );
        }
        Ok(slots)
    }

    fn loop_over_time(
        &mut self,
        analysis: &Analysis,
        body: &Body,
        reads: FxHashMap<OpId, Read>,
        inits: &[Fact],
        trips: Vec<i64>,
    ) -> Result<Vec<Fact>> {
        let slots = self.slots(analysis)?;
        let mut carried = Vec::new();
        let mut firsts = Vec::new();
        let mut rows = Vec::new();
        let mut ready = 0;
        for (index, &slot) in slots.iter().enumerate() {
            match slot {
                Slot::Counter => {}
                Slot::Rows(row) => rows.push(row),
                Slot::State => {
                    let (first, first_ready) = inits[index].steady()?;
                    carried.push((Some(analysis.body.args[index]), analysis.body.yields[index]));
                    firsts.push(first);
                    ready = ready.max(first_ready);
                }
                Slot::Latest(row) => {
                    let ty = self.old[row].ty.tensor().expect("an element is a tensor");
                    let Some(sizes) = ty.sizes() else {
                        bail!("the size of its result is not fixed")
                    };
                    carried.push((None, row));
                    firsts.push(self.b.literal(Constant::zero(ty.dtype)?.repeated(&sizes)?));
                }
            }
        }

        let counter = analysis.counter().expect("a loop over time has a counter");
        let any_span = Span::new(self.plan, 1, 1, None, 0)?;
        let constants = FxHashMap::default();
        let mut plan = TimeLoop {
            analysis,
            counter,
            span: any_span,
            ops: Vec::new(),
            reads,
            constants,
            needs_counter: false,
            carried,
            rows,
        };
        ready = ready.max(self.select_ops(&mut plan, body)?);
        plan.span = self.trip_span(&plan, &trips, ready)?;

        let (finals, stacks) = self.run_call(&plan, &firsts)?;
        let mut finals = finals.into_iter();
        let mut stacks = stacks.into_iter();
        let mut results = Vec::new();
        for (slot, &old) in slots.into_iter().zip(analysis.results) {
            results.push(match slot {
                Slot::Counter => self.length_by_probe(trips.clone()),
                Slot::Rows(_) => self.stacked(
                    stacks.next().expect("each list has a stack"),
                    plan.span,
                    &trips,
                )?,
                Slot::State | Slot::Latest(_) => {
                    let mut value = finals.next().expect("each carried value has an end");
                    if self.uses.count(old) > 0 {
                        self.require_tail(plan.span)?;
                    }
                    if let Slot::Latest(_) = slot {
                        let rows = self.b.expand_dims(value, 0)?;
                        value = self.b.list(ListOp::FromTensor, &[rows])?;
                    }
                    self.whole(self.summary(value))
                }
            });
        }
        Ok(results)
    }

    fn stacked(&self, value: Value, span: Span, trips: &[i64]) -> Result<Fact> {
        let sizes = self.sizes(value)?;
        let shapes = trips
            .iter()
            .map(|&trips| [&[trips], &sizes[1..]].concat())
            .collect();
        Ok(Fact::new(
            Form::Frames(Frames::new(value, 0, span)),
            Probed {
                dtype: self.b.dtype(value)?,
                shapes,
            },
        ))
    }

    /// Finds the ops that the new body needs, and hands the rebuilder what they read from outside. Returns the call
    /// from which all that is right.
    fn select_ops(&mut self, plan: &mut TimeLoop, body: &Body) -> Result<i64> {
        let analysis = plan.analysis;
        let mut needed: Vec<Value> = plan
            .carried
            .iter()
            .map(|&(_, next)| next)
            .chain(plan.rows.iter().copied())
            .collect();
        let mut is_needed: FxHashSet<Value> = needed.iter().copied().collect();
        for &id in analysis.body.ops.iter().rev() {
            let op = &self.old[id];
            if !op
                .results
                .iter()
                .any(|result| is_needed.contains(result) && !body.hoisted.contains(result))
            {
                continue;
            }
            if let Some(constant) = body.constant(op.results[0]) {
                plan.constants.insert(op.results[0], constant.clone());
                continue;
            }

            plan.ops.push(id);
            if !plan.reads.contains_key(&id) {
                let read = op.operands.iter().copied().chain(self.old.captures(id));
                needed.extend(read.filter(|&value| is_needed.insert(value)));
            }
        }
        plan.ops.reverse();
        plan.needs_counter = is_needed.contains(&analysis.body.args[plan.counter]);

        let mut latest = 0;
        for old in needed {
            if !body.is_outside(analysis, old) || self.old.constant(old).is_some() {
                continue;
            }
            let fact = self.fact(old);
            ensure!(
                fact.as_frames().is_none(),
                "it is a loop over time of which each trip reads the whole sequence"
            );
            let (value, ready) = fact.steady()?;
            self.r.define(&[old], &[value]);
            latest = latest.max(ready);
        }
        Ok(latest)
    }

    /// The trips that each call can make.
    fn trip_span(&mut self, plan: &TimeLoop, trips: &[i64], mut ready: i64) -> Result<Span> {
        let reads: Vec<&Read> = plan
            .ops
            .iter()
            .filter_map(|op| plan.reads.get(op))
            .collect();
        if reads.is_empty() {
            return self.free_span(trips, ready);
        }

        let mut steps = Vec::new();
        let mut totals = Vec::new();
        let mut end = i64::MAX;
        for read in reads {
            let span = read.frames.span;
            let step = self.divide_step(span.step, read.stride)?;
            steps.push(step);
            totals.push(span.scaled_total(&read.source.ty.lengths(read.frames.axis), step, trips));
            end = end.min((span.end - read.first - read.count).div_euclid(read.stride) + 1);
            ready = ready.max(span.ready);
        }
        let Some(step) = common(steps) else {
            bail!("it reads sequences of different rates")
        };
        Span::new(self.plan, step, end, common(totals).flatten(), ready)
    }

    /// Emits the trips of one call. Returns the carried values after the last, and the rows of all.
    fn run_call(&mut self, plan: &TimeLoop, firsts: &[Value]) -> Result<(Values, Values)> {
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
