//! Finds the frames that each trip of a loop reads.
//!
//! The integers of the body are computed for a few trips at each probe. Only ops that keep them linear in the counter
//! are followed, so that what holds at the first and the last trip holds at all.

use rustc_hash::{FxHashMap, FxHashSet};
use tflconv_schema::{Class, DType, Op, Role};

use super::cuts::{Cut, OtherCuts, cuts, split_cuts};
use crate::analysis::loops::Analysis;
use crate::error::{Result, bail};
use crate::ir::{Constant, Kind, ListOp, OpData, OpId, Value};
use crate::passes::stream::fact::{Fact, product};
use crate::passes::stream::span::{Frames, common};
use crate::passes::stream::walk::Walk;

/// Longer tensors are data, not indices.
const MAX_TRACKED: i64 = 64;

/// An op of the body that takes `count` frames from `first + trip * stride` on.
pub(super) struct Read {
    pub source: Fact,
    pub frames: Frames,
    pub first: i64,
    pub stride: i64,
    pub count: i64,
    pub others: OtherCuts,
    /// Those of its result.
    pub sizes: Vec<i64>,
}

/// What is known of the body of a loop that has a counter.
pub(super) struct Body {
    /// The results of its ops that are the same in all trips, and have been walked before the loop.
    pub hoisted: FxHashSet<Value>,
    /// Each integer that is linear in the counter, at every sample.
    indices: FxHashMap<Value, Vec<Constant>>,
    /// The probe and the trip of each sample. Each probe has `SAMPLES` in a row.
    samples: Vec<(usize, i64)>,
}

const SAMPLES: usize = 3;

impl Body {
    /// The value of an integer that is the same in all trips and at all lengths, as the test of an index is.
    pub fn constant(&self, value: Value) -> Option<&Constant> {
        common(self.indices.get(&value)?)
    }

    pub fn is_outside(&self, analysis: &Analysis, value: Value) -> bool {
        analysis.is_invariant(value) || self.hoisted.contains(&value)
    }
}

fn is_same_in_all_trips(samples: &[Constant]) -> bool {
    samples.chunks(SAMPLES).all(|trips| common(trips).is_some())
}

/// Whether the `result` of `op` on linear `operands` is linear.
fn stays_linear(op: &Op, operands: &[Vec<Constant>], result: &[Constant]) -> bool {
    let is_invariant = |position: usize| is_same_in_all_trips(&operands[position]);
    match op {
        _ if (0..operands.len()).all(is_invariant) => true,
        _ if *op == Op::ADD || *op == Op::SUB || *op == Op::Neg => true,
        _ if *op == Op::MUL => is_invariant(0) || is_invariant(1),
        Op::Cast { to } => to.is_index(),
        // These only ever go one way, so they have not changed in between if they end as they began.
        Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual => is_same_in_all_trips(result),
        Op::FloorDiv => is_invariant(1) && is_same_in_all_trips(result),
        Op::Maximum | Op::Minimum => operands.iter().any(|operand| operand == result),
        _ if op.is(Class::Moves) || op.is_reshape() => (0..operands.len())
            .all(|position| op.role(position) == Some(Role::Data) || is_invariant(position)),
        _ => false,
    }
}

impl Walk<'_> {
    /// Walks the invariant ops of a loop with `trips` at the probes, and follows its counter.
    pub(super) fn examine_body(
        &mut self,
        analysis: &Analysis,
        counter: usize,
        trips: &[i64],
    ) -> Result<Body> {
        let mut samples = Vec::new();
        for (probe, &trips) in trips.iter().enumerate() {
            let numbers: [i64; SAMPLES] = [0, 1, trips - 1];
            samples.extend(numbers.map(|trip| (probe, trip)));
        }
        let counts = samples
            .iter()
            .map(|&(_, trip)| Constant::from_integers(DType::I32, &[], [trip]))
            .collect();
        let indices = FxHashMap::from_iter([(analysis.body.args[counter], counts)]);
        let mut body = Body {
            hoisted: FxHashSet::default(),
            indices,
            samples,
        };

        for &id in &analysis.body.ops {
            let op = &self.old[id];
            let is_movable = op.kind.is_pure() && !matches!(op.kind, Kind::List(ListOp::New(_)));
            if is_movable
                && op
                    .operands
                    .iter()
                    .all(|&operand| body.is_outside(analysis, operand))
            {
                self.op(id)?;
                body.hoisted.extend(&op.results);
            } else if let Some(samples) = self.follow(analysis, &body, op) {
                body.indices.insert(op.results[0], samples);
            }
        }
        self.b.origin = self.old[analysis.op].origin.clone();
        Ok(body)
    }

    /// A short integer tensor of the body or from outside it, at every sample.
    fn sampled(&mut self, analysis: &Analysis, body: &Body, value: Value) -> Option<Vec<Constant>> {
        if !body.is_outside(analysis, value) {
            return body.indices.get(&value).cloned();
        }
        let fact = self.fact(value);
        let is_index = fact.ty.dtype.is_index() || fact.ty.dtype == DType::Bool;
        if !is_index || product(fact.ty.sizes()) > MAX_TRACKED || !fact.ty.growing_axes().is_empty()
        {
            return None;
        }
        let known = fact.known?;
        body.samples
            .iter()
            .map(|&(probe, _)| known.at(probe).ok())
            .collect()
    }

    fn follow(&mut self, analysis: &Analysis, body: &Body, op: &OpData) -> Option<Vec<Constant>> {
        let operands = op
            .operands
            .iter()
            .map(|&operand| self.sampled(analysis, body, operand));
        let operands: Vec<Vec<Constant>> = operands.collect::<Option<_>>()?;
        if let Kind::Check(_) = op.kind {
            let holds = common(&operands[0])?.splat_value() == Some(1.0);
            return if holds {
                Some(operands[1].clone())
            } else {
                None
            };
        }

        let (builtin, &[result]) = (op.kind.as_tfl()?, &op.results[..]) else {
            return None;
        };
        let ty = self.old[result].ty.tensor()?;
        if ty.element_count().known()? > MAX_TRACKED
            || !(ty.dtype.is_index() || ty.dtype == DType::Bool)
        {
            return None;
        }
        let mut samples = Vec::new();
        for sample in 0..body.samples.len() {
            let at_sample: Vec<Constant> = operands
                .iter()
                .map(|operand| operand[sample].clone())
                .collect();
            samples.push(Constant::evaluate(builtin, &at_sample).ok()?.pop()?);
        }
        if stays_linear(builtin, &operands, &samples) {
            Some(samples)
        } else {
            None
        }
    }

    /// The op `id` of the body as a read, if it slices a sequence from outside at a place that moves with the counter.
    pub(super) fn read_of(
        &mut self,
        analysis: &Analysis,
        body: &Body,
        id: OpId,
    ) -> Result<Option<Read>> {
        let op = &self.old[id];
        let builtin = match &op.kind {
            Kind::List(ListOp::Get) => &Op::Gather {
                axis: 0,
                batch_dims: 0,
            },
            Kind::Tfl(
                builtin @ (Op::Gather { batch_dims: 0, .. } | Op::Slice | Op::StridedSlice { .. }),
            ) => builtin,
            _ => return Ok(None),
        };
        if !body.is_outside(analysis, op.operands[0]) || body.hoisted.contains(&op.results[0]) {
            return Ok(None);
        }
        let source = self.fact(op.operands[0]);
        let bounds = op.operands[1..]
            .iter()
            .map(|&bound| self.sampled(analysis, body, bound));
        let (Some(frames), Some(bounds)) = (source.as_frames(), bounds.collect::<Option<Vec<_>>>())
        else {
            return Ok(None);
        };
        if matches!(builtin, Op::Gather { .. }) && bounds[0][0].count() != 1 {
            return Ok(None);
        }

        let mut sampled = Vec::new();
        for (sample, &(probe, _)) in body.samples.iter().enumerate() {
            let bounds: Vec<Vec<i64>> = bounds
                .iter()
                .map(|bound| bound[sample].integers().unwrap_or_default())
                .collect();
            sampled.push(cuts(builtin, &source.ty.shapes[probe], &bounds)?);
        }
        let time_cuts = sampled
            .iter()
            .map(|cuts| cuts[frames.axis])
            .collect::<Vec<_>>();
        if time_cuts
            .chunks(SAMPLES)
            .all(|trips| common(trips).is_some())
        {
            return Ok(None);
        }

        let (time, others) = split_cuts(&sampled, frames.axis)?;
        let Cut { first, count, .. } = time[0];
        let stride = time[1].first - first;
        let is_even = |(cut, &(_, trip)): (&Cut, &(usize, i64))| {
            (cut.first, cut.count, cut.stride) == (first + trip * stride, count, 1)
        };
        if stride < 0 {
            bail!("it runs backward in time, and so needs the end of the stream");
        }
        if stride == 0 || frames.groups > 1 || !time.iter().zip(&body.samples).all(is_even) {
            bail!(
                "the frames that {} reads do not move on evenly with its trips",
                op.origin
            );
        }

        let at_first_trip: Vec<Fact> = bounds
            .iter()
            .map(|bound| self.constant(bound[0].clone()))
            .collect();
        let sizes = self.sizes_at_first_probe(
            builtin,
            &[std::slice::from_ref(&source), &at_first_trip[..]].concat(),
        )?;
        Ok(Some(Read {
            source,
            frames,
            first,
            stride,
            count,
            others,
            sizes,
        }))
    }
}
