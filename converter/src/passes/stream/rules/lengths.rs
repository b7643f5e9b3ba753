//! Values that depend on the length of the input: sizes, checks on them, and the sequences that are made from them.

use std::rc::Rc;

use tflconv_schema::{DType, Op};

use super::Call;
use crate::build::formula::{less, maximum};
use crate::error::{Error, Result, bail, ensure};
use crate::ir::{Constant, Name, Value};
use crate::passes::stream::fact::{Fact, Form, Known, Probed};
use crate::passes::stream::span::{Frames, Span, common, missing_factor};
use crate::passes::stream::walk::Walk;

impl Walk<'_> {
    /// The fact for a value of a fixed size that is `values` at the probes.
    pub(super) fn sized(&mut self, known: Rc<Known>, values: Vec<Constant>) -> Fact {
        let sizes: Vec<i64> = values[0].shape().iter().map(|&size| size as i64).collect();
        let ty = Probed {
            dtype: values[0].dtype(),
            shapes: vec![sizes; values.len()].into(),
        };
        // A transformed weight equals another only if both were made alike, which constants at the probes are.
        if let Some(constant) = common(values) {
            return self.constant(constant);
        }

        let error = Error::new(format!(
            "each frame needs the result of {}, which depends on the length of the whole stream",
            self.b.origin
        ));
        Fact {
            form: Form::Length(error),
            ty,
            known: Some(known),
        }
    }

    /// An integer tensor of the shape `sizes`, with these elements at the probes.
    pub(super) fn integers_by_probe(
        &mut self,
        dtype: DType,
        sizes: &[usize],
        elements: Vec<Vec<i64>>,
    ) -> Fact {
        let values: Vec<Constant> = elements
            .into_iter()
            .map(|elements| Constant::from_integers(dtype, sizes, elements))
            .collect();
        self.sized(Known::given(values.clone()), values)
    }

    pub(super) fn length_by_probe(&mut self, lengths: Vec<i64>) -> Fact {
        self.integers_by_probe(
            DType::I32,
            &[],
            lengths.into_iter().map(|length| vec![length]).collect(),
        )
    }

    /// SHAPE or RANK.
    pub(in crate::passes::stream) fn measure(
        &mut self,
        op: &Op,
        operand: &Probed,
        result: &Probed,
    ) -> Fact {
        if *op == Op::Rank {
            return self.length_by_probe(vec![operand.rank() as i64; self.plan.probes()]);
        }
        self.integers_by_probe(result.dtype, &[operand.rank()], operand.shapes.to_vec())
    }

    /// The results of an op that have fixed sizes, if they can be computed at every probe.
    pub(in crate::passes::stream) fn size_arithmetic(
        &mut self,
        op: &Op,
        operands: &[Fact],
        known: &[Option<Rc<Known>>],
    ) -> Option<Vec<Fact>> {
        let mut facts = Vec::new();
        for known in known {
            let known = known.as_ref()?;
            facts.push(self.sized(known.clone(), known.at_all_probes().ok()?));
        }
        if matches!(op, Op::FloorDiv | Op::FloorMod | Op::Div { .. }) {
            self.note_division(&operands[0], &operands[1]);
        }
        Some(facts)
    }

    /// A length that is divided may be meant to divide evenly. A number that does not grow is no length.
    fn note_division(&mut self, dividend: &Fact, divisor: &Fact) -> Option<()> {
        let [_, slopes] = self.as_progression(&dividend.known.as_ref()?.at_all_probes().ok()?)?;
        let divisors = divisor.known.as_ref()?.at(0).ok()?.floats()?;
        for (slope, &divisor) in slopes.floats()?.into_iter().zip(divisors.iter().cycle()) {
            if divisor.fract() == 0.0 && divisor >= 1.0 {
                let factor = missing_factor(
                    (slope as i64).saturating_mul(self.uneven_by),
                    divisor as i64,
                );
                self.uneven_by = self.uneven_by.saturating_mul(factor);
            }
        }
        Some(())
    }

    /// `fact`, but as a summary if it is a length: what it would be if the input ended with this call.
    pub(in crate::passes::stream) fn as_of_now(&mut self, fact: &Fact) -> Result<Fact> {
        let (Form::Length(error), Some(known)) = (&fact.form, &fact.known) else {
            return Ok(fact.clone());
        };
        if !fact.ty.growing_axes().is_empty() {
            return Err(error.clone());
        }
        let value = self.emit_known(known)?;
        Ok(self.whole(self.summary(value)))
    }

    fn emit_known(&mut self, known: &Known) -> Result<Value> {
        let values = known.at_all_probes()?;
        if let Some(constant) = common(&values) {
            return Ok(self.b.literal(constant.clone()));
        }
        if let Some([first, slope]) = self.as_progression(&values) {
            let calls = self.b.cast(self.calls, values[0].dtype())?;
            let [first, slope] = [first, slope].map(|constant| self.b.literal(constant));
            return self.b.compute(calls * slope + first);
        }

        let Some(recipe) = known
            .recipe
            .as_ref()
            .filter(|recipe| recipe.ty.growing_axes().is_empty())
        else {
            bail!("it needs a number that does not grow evenly with the input")
        };
        let mut operands = Vec::new();
        for operand in &recipe.operands {
            operands.push(self.emit_known(operand)?);
        }
        Ok(self.b.emit_all(recipe.op.clone(), &operands)?[recipe.result])
    }

    /// The value at the first call and what each call adds, for whole numbers that grow evenly.
    fn as_progression(&self, values: &[Constant]) -> Option<[Constant; 2]> {
        let (dtype, shape) = (
            values[0].dtype(),
            common(values.iter().map(Constant::shape))?,
        );
        let numbers: Vec<Vec<f64>> = values.iter().map(Constant::floats).collect::<Option<_>>()?;
        let is_number = dtype.is_index() || dtype == DType::F32;
        if !is_number || numbers.iter().flatten().any(|number| number.fract() != 0.0) {
            return None;
        }

        let mut firsts = Vec::new();
        let mut slopes = Vec::new();
        for element in 0..values[0].count() {
            let probed: Vec<i64> = numbers.iter().map(|all| all[element] as i64).collect();
            let (first, slope) = self.plan.extrapolate(&probed)?;
            firsts.push(first);
            slopes.push(slope);
        }
        Some([firsts, slopes].map(|elements| Constant::from_integers(dtype, shape, elements)))
    }

    pub(in crate::passes::stream) fn check(
        &mut self,
        condition: &Fact,
        checked: &Fact,
        message: &Name,
    ) -> Result<Fact> {
        // A condition that holds at every probe has become the constant `true`.
        let Some(condition) = condition.as_whole() else {
            bail!("it checks the length of the input: {message}")
        };
        if self
            .b
            .splat_value(condition)
            .is_some_and(|truth| truth != 0.0)
        {
            return Ok(checked.clone());
        }

        let mut form = checked.form.clone();
        match &mut form {
            Form::Steady { value, .. }
            | Form::Summary { value, .. }
            | Form::Frames(Frames { value, .. }) => {
                *value = self.b.check(condition, *value, message.clone())?;
            }
            _ => bail!("it is a check that no call could make: {message}"),
        }
        Ok(Fact::new(form, checked.ty.clone()))
    }

    /// The span of a sequence that depends on no frame, and has `lengths` at the probes.
    pub(super) fn free_span(&self, lengths: &[i64], ready: i64) -> Result<Span> {
        match self.plan.extrapolate(lengths) {
            Some((total, step @ 1..)) => Span::new(self.plan, step, total, Some(total), ready),
            _ => bail!("its length does not grow evenly with the input"),
        }
    }

    /// An op that has no frames in its operands, and a time axis in its result.
    pub(super) fn generate(&mut self, call: Call) -> Result<Form> {
        let (op, operands) = (call.op, call.operands);
        if *op != Op::Range {
            call.data().steady()?;
        }
        let [axis] = call.result().growing_axes()[..] else {
            bail!("its result has no single time axis")
        };
        let lengths = call.result().lengths(axis);

        let (value, span) = match op {
            Op::Range => {
                let (bounds, ready) =
                    self.steady_values(&[operands[0].clone(), operands[2].clone()])?;
                let span = self.free_span(&lengths, ready)?;
                let positions = self.positions(span.start, span.stop, span.step)?;
                let positions = self.b.cast(positions, call.result().dtype)?;
                (self.b.compute(positions * bounds[1] + bounds[0])?, span)
            }
            Op::Fill | Op::BroadcastTo | Op::Tile => {
                let (frame, ready) = call.data().steady()?;
                let span = self.free_span(&lengths, ready)?;
                (self.repeat(call, frame, axis, span)?, span)
            }
            Op::Slice | Op::StridedSlice { .. } => return self.slice_of_table(call, axis),
            _ => bail!("there is no rule for how {} makes a sequence", op.name()),
        };
        Ok(Form::Frames(Frames {
            is_uniform: *op != Op::Range,
            ..Frames::new(value, axis, span)
        }))
    }

    fn repeat(&mut self, call: Call, frame: Value, axis: usize, span: Span) -> Result<Value> {
        if *call.op == Op::Tile {
            ensure!(
                call.data().ty.sizes()[axis] == 1,
                "it repeats several frames in turn"
            );
            let mut multiples = call.operands[1].integers_at(0)?;
            multiples[axis] = span.width();
            let multiples = self.b.ints(&multiples);
            return self.b.emit(Op::Tile, &[frame, multiples]);
        }

        let mut sizes = call.result().sizes().to_vec();
        sizes[axis] = span.width();
        let shape = self.b.ints(&sizes);
        self.b.emit(Op::BroadcastTo, &[frame, shape])
    }

    /// The frames of `span` from a steady `table` that has them all on `axis`. A call fails once it has run out.
    pub(super) fn read_table(&mut self, table: Value, axis: usize, span: Span) -> Result<Value> {
        let length = self.sizes(table)?[axis];
        self.notes.push(format!(
            "{} has a table of {length} frames, so a longer stream fails",
            self.b.origin
        ));

        let positions = self.positions(span.start, span.stop, span.step)?;
        let fits = self.b.compute(less(
            self.calls,
            (length - span.stop).div_euclid(span.step) + 1,
        ))?;
        let indices = self.b.compute(maximum(positions, 0))?;
        let indices = self.b.check(
            fits,
            indices,
            "the stream is longer than the model's table of positions",
        )?;
        self.b.gather(table, indices, axis as i32)
    }
}
