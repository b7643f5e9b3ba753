//! Loops over time. One runs for the frames of a call, and its values live on in variables.
//!
//! ```text
//! h = h0; for t in 0..len(x) { h = f(h, x[t]) }        h = read(v); for t in 0..chunk { h = f(h, x[t]) }; assign(v, h)
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use tflconv_schema::{Dim, Op};

use super::loop_reads::{Body, Read};
use super::trips::TimeLoop;
use crate::analysis::loops::{Analysis, made_by, number};
use crate::error::{Error, OrRefuse, Result, bail, ensure};
use crate::ir::{Constant, ListOp, OpId, Value};
use crate::passes::stream::fact::{AtProbe, Fact, Form, Probed};
use crate::passes::stream::span::{Frames, Span, common};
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
}
