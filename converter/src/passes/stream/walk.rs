//! One walk through a function, which emits its streamed form under a plan.

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Dim, TensorType};

use super::fact::{Fact, Form, Known, Probed, Sizes};
use super::info::Timing;
use super::prepare::TimeAxes;
use super::search::{Amendment, Failure, Plan, Streamed};
use super::span::{Frames, Span, missing_factor};
use super::state::Fill;
use crate::analysis::loops::Uses;
use crate::build::{Builder, Rebuilder};
use crate::error::{Error, Result, bail, ensure};
use crate::ir::{
    Constant, Function, Kind, OpId, Origin, RegionId, Resource, ResourceId, StateOp, Type, Value,
};

/// Bounds the work on loops that are unrolled.
const MAX_OPS: usize = 1 << 20;

pub(super) struct Walk<'a> {
    pub old: &'a Function,
    pub uses: Uses,
    pub plan: &'a Plan,
    pub b: Builder,
    /// Copies the ops that time does not touch.
    pub r: Rebuilder<'a>,
    facts: SecondaryMap<Value, Option<Fact>>,
    ops_walked: usize,
    /// The old op whose rule is at work.
    pub current: Option<OpId>,

    pub resources: PrimaryMap<ResourceId, Resource>,
    pub assignments: Vec<(ResourceId, Value, Origin)>,
    /// The number of calls before this one, as a scalar.
    pub calls: Value,
    /// The values that have been joined to their past, so that two readers share a variable.
    pub pasts: FxHashMap<(Value, usize, [i64; 2], Constant), Value>,
    pub attention_layers: usize,
    pub notes: Vec<String>,

    /// What the rule that has failed asks for.
    pub amendment: Option<Amendment>,
    /// The factor on the chunk that would make every division of a length exact. It is tried if the walk fails.
    pub uneven_by: i64,
}

pub(super) struct Walked {
    pub func: Function,
    pub resources: PrimaryMap<ResourceId, Resource>,
    pub streamed: Streamed,
}

pub(super) fn walk(
    old: &Function,
    axes: &TimeAxes,
    plan: &Plan,
    resources: &PrimaryMap<ResourceId, Resource>,
) -> Result<Walked, Failure> {
    let mut b = Builder::default();
    let no_calls = b.int(0);
    let mut walk = Walk {
        old,
        uses: Uses::of(old),
        plan,
        b,
        r: Rebuilder::new(old, &|r, b, op| r.copy(b, op)),
        facts: SecondaryMap::new(),
        ops_walked: 0,
        current: None,
        resources: resources.clone(),
        assignments: Vec::new(),
        calls: no_calls,
        pasts: FxHashMap::default(),
        attention_layers: 0,
        notes: Vec::new(),
        amendment: None,
        uneven_by: 1,
    };

    match walk.function(axes) {
        Ok((results, outputs)) => Ok(Walked {
            func: walk.b.finish(&results),
            resources: walk.resources,
            streamed: Streamed {
                chunk: plan.chunk as usize,
                source_length: plan.fixed_length.map(|length| length as usize),
                outputs,
                notes: walk.notes,
            },
        }),
        Err(error) => {
            if walk.amendment.is_none() && walk.uneven_by > 1 {
                walk.amendment = Some(Amendment::Multiply(walk.uneven_by));
            }
            let error = Error::new(format!("cannot stream {error}"));
            Err(Failure {
                error,
                amendment: walk.amendment,
            })
        }
    }
}

impl Walk<'_> {
    /// Returns the new results, and when each arrives.
    fn function(&mut self, axes: &TimeAxes) -> Result<(Vec<Value>, Vec<Option<Timing>>)> {
        let body = &self.old[self.old.body];
        let mut arguments = Vec::new();
        for (&argument, &axis) in body.args.iter().zip(axes) {
            arguments.push(
                self.input(argument, axis)
                    .map_err(|error| error.within("an input"))?,
            );
        }
        self.calls = self.count_calls()?;
        let facts = self.region(self.old.body, arguments)?;

        let mut results = Vec::new();
        let mut timings = Vec::new();
        for (fact, &old) in facts.iter().zip(&body.yields) {
            if let Some(op) = self.old.producer(old) {
                self.b.origin = self.old[op].origin.clone();
            }
            let (result, timing) = self
                .output(fact)
                .map_err(|error| error.within(&self.b.origin))?;
            results.push(result);
            timings.push(timing);
        }

        for (id, value, origin) in std::mem::take(&mut self.assignments) {
            self.b.origin = origin;
            self.b
                .append(Kind::State(StateOp::Assign, id), &[value], []);
        }
        Ok((results, timings))
    }

    fn input(&mut self, argument: Value, axis: Option<usize>) -> Result<Fact> {
        let old_type = &self.old[argument].ty;
        let Some(axis) = axis else {
            let value = self.b.argument(old_type.without_symbols());
            return Ok(self.whole(Form::Steady { value, ready: 0 }));
        };
        let Type::Tensor(TensorType {
            dtype,
            shape: Some(dims),
        }) = old_type
        else {
            bail!("it is quantized; stream the float model, and quantize that")
        };

        let with_length = |length: i64| {
            let mut sizes: Sizes = dims.iter().map(|dim| dim.known().unwrap_or(1)).collect();
            sizes[axis] = length;
            sizes
        };
        let chunk = self.plan.chunk;
        let dims = with_length(chunk).into_iter().map(Dim::Known);
        let value = self.b.argument(TensorType::new(*dtype, dims).into());
        let frames = Frames::new(
            value,
            axis,
            Span::new(self.plan, chunk, chunk, Some(chunk), 0)?,
        );
        let shapes = self.plan.lengths().into_iter().map(with_length).collect();
        Ok(Fact::new(
            Form::Frames(frames),
            Probed {
                dtype: *dtype,
                shapes,
            },
        ))
    }

    fn output(&mut self, fact: &Fact) -> Result<(Value, Option<Timing>)> {
        let Some(frames) = fact.as_frames() else {
            let whole = self.as_of_now(fact)?;
            if let Form::Summary { value, .. } = whole.form {
                return Ok((value, None));
            }
            let (value, ready) = whole.steady()?;
            return Ok((self.zero_before_call(ready, value)?, None));
        };
        ensure!(
            frames.groups == 1,
            "it is an output on which time is merged with a batch"
        );

        let Span { start, step, .. } = frames.span;
        let value = self.window(frames, start, start + step, Fill::zeros(fact.ty.dtype)?)?;
        Ok((
            value,
            Some(Timing {
                axis: frames.axis,
                frames: step as usize,
                delay: -start as usize,
            }),
        ))
    }

    /// Walks the ops of an old region in place, and returns what it yields.
    pub(super) fn region(&mut self, region: RegionId, arguments: Vec<Fact>) -> Result<Vec<Fact>> {
        let region = &self.old[region];
        self.define(&region.args, arguments);
        for &op in &region.ops {
            self.op(op)?;
        }
        Ok(self.facts(&region.yields))
    }

    fn define(&mut self, old: &[Value], facts: Vec<Fact>) {
        for (&old, fact) in old.iter().zip(facts) {
            self.facts[old] = Some(fact);
        }
    }

    pub(super) fn fact(&mut self, old: Value) -> Fact {
        match self.old.constant(old) {
            Some(constant) => self.constant(constant.clone()),
            None => self.facts[old]
                .clone()
                .expect("definitions come before uses"),
        }
    }

    pub(super) fn facts(&mut self, old: &[Value]) -> Vec<Fact> {
        old.iter().map(|&value| self.fact(value)).collect()
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Fact {
        let value = self.b.literal(constant);
        self.whole(Form::Steady { value, ready: 0 })
    }

    /// The fact for a steady value or a summary, whose type is the same at every length.
    pub(super) fn whole(&self, form: Form) -> Fact {
        let (Form::Steady { value, .. } | Form::Summary { value, .. }) = form else {
            unreachable!("only these forms hold a value as it is")
        };
        let probes = self.plan.probes();
        let dtype = match self.b[value].ty.list() {
            Some(list) => list.dtype,
            None => self.b.dtype(value).unwrap_or(DType::Resource),
        };
        let shapes = match self.sizes(value) {
            Ok(sizes) => vec![sizes; probes].into(),
            Err(_) => Rc::default(),
        };

        let ty = Probed { dtype, shapes };
        match self.b.constant(value) {
            Some(constant) => Fact {
                form: Form::Steady { value, ready: 0 },
                ty,
                known: Some(Known::given(vec![constant.clone(); probes])),
            },
            None => Fact::new(form, ty),
        }
    }

    /// The form of a `value` that is computed from the steady values and summaries in `sources`.
    pub(super) fn derived(&self, value: Value, sources: &[Fact]) -> Fact {
        let mut latest = 0;
        for source in sources {
            match &source.form {
                Form::Summary { origin, .. } => {
                    return self.whole(Form::Summary {
                        value,
                        origin: origin.clone(),
                    });
                }
                Form::Steady { ready, .. } => latest = latest.max(*ready),
                _ => unreachable!("the sources are whole values"),
            }
        }
        self.whole(Form::Steady {
            value,
            ready: latest,
        })
    }

    pub(super) fn op(&mut self, id: OpId) -> Result<()> {
        let op = &self.old[id];
        self.b.origin = op.origin.clone();
        self.current = Some(id);
        let results = self
            .results_of(id)
            .map_err(|error| error.within(&op.origin))?;
        self.define(&op.results, results);
        Ok(())
    }

    fn results_of(&mut self, id: OpId) -> Result<Vec<Fact>> {
        self.ops_walked += 1;
        ensure!(
            self.ops_walked <= MAX_OPS,
            "its loops unroll to more than {MAX_OPS} operators"
        );

        let op = &self.old[id];
        let operands = self.facts(&op.operands);
        let captures = self.facts(&self.old.captures(id));
        let is_timeless = operands
            .iter()
            .chain(&captures)
            .all(|fact| fact.as_whole().is_some());
        match &op.kind {
            Kind::Check(message) => Ok(vec![self.check(&operands[0], &operands[1], message)?]),
            _ if is_timeless => self.copy(id),
            Kind::Tfl(builtin) => self.builtin(builtin, &operands),
            Kind::List(list_op) => self.list(*list_op, &operands),
            Kind::While => self.while_loop(id, operands),
            Kind::If => self.branch(id, &operands[0]),
            Kind::Quantized(_) => {
                bail!("it is quantized; stream the float model, and quantize that")
            }
            _ => bail!("there is no rule for how it treats time"),
        }
    }

    /// Emits an op as it is. A length that it reads becomes the length so far.
    pub(super) fn copy(&mut self, id: OpId) -> Result<Vec<Fact>> {
        let op = &self.old[id];
        let mut sources = Vec::new();
        for old in op.operands.iter().copied().chain(self.old.captures(id)) {
            let fact = self.fact(old);
            let fact = self.as_of_now(&fact)?;
            let Some(value) = fact.as_whole() else {
                return Err(fact.steady().expect_err("it is not whole"));
            };
            if self.old.constant(old).is_none() {
                self.r.define(&[old], &[value]);
            }
            sources.push(fact);
        }

        self.r.copy(&mut self.b, id)?;
        let results = self.r.values(&mut self.b, &op.results);
        Ok(results
            .into_iter()
            .map(|value| self.derived(value, &sources))
            .collect())
    }

    /// Fails, and has the walk made again under an amended plan. The reason is for a plan that cannot be amended.
    pub(super) fn amend<T>(&mut self, amendment: Amendment, reason: &str) -> Result<T> {
        self.amendment = Some(amendment);
        Err(Error::new(reason))
    }

    /// `step / stride`, for which the chunk may have to grow.
    pub(super) fn divide_step(&mut self, step: i64, stride: i64) -> Result<i64> {
        match missing_factor(step, stride) {
            1 => Ok(step / stride),
            factor => self.amend(
                Amendment::Multiply(factor),
                "no chunk of a usable size fits the strides",
            ),
        }
    }

    /// An axis of one frame could not be told from one that is broadcast.
    pub(super) fn require_frames(&mut self, length: i64) -> Result<()> {
        if length < 2 {
            return self.amend(
                Amendment::Stretch,
                "it leaves fewer than two frames of the whole sequence",
            );
        }
        Ok(())
    }

    /// Makes sure that `span` ends with the last frame so far.
    pub(super) fn require_tail(&mut self, span: Span) -> Result<()> {
        const REASON: &str =
            "it sums up a sequence whose length does not grow evenly with the input";
        match span.total {
            Some(total) if total == span.stop => Ok(()),
            Some(_) => self.amend(Amendment::Tails, REASON),
            None => bail!("{REASON}"),
        }
    }
}
