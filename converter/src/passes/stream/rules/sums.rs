//! Reductions and running sums along time. A variable holds the result for the frames before those of the call.

use tflconv_schema::{DType, Op};

use super::{Call, require_one_group};
use crate::build::formula::{cast, maximum};
use crate::error::{Result, ensure};
use crate::ir::Constant;
use crate::passes::stream::fact::{Form, product};
use crate::passes::stream::span::Frames;
use crate::passes::stream::state::Fill;
use crate::passes::stream::walk::Walk;

impl Walk<'_> {
    pub(super) fn reduce(&mut self, call: Call, frames: Frames) -> Result<Form> {
        let Frames { axis, span, .. } = frames;
        self.require_tail(span)?;
        let mut axes = call.axes(1)?;
        axes.sort_unstable();
        axes.dedup();
        let dtype = call.result().dtype;

        // What joins two partial results, and the number that changes none.
        let keep_dims = call.op.keeps_dims();
        let (partial, join, neutral) = match call.op {
            Op::Sum { .. } | Op::Mean { .. } => (Op::Sum { keep_dims }, Op::ADD, Some(0)),
            Op::ReduceProd { .. } => (call.op.clone(), Op::MUL, Some(1)),
            Op::ReduceAll { .. } => (call.op.clone(), Op::LogicalAnd, Some(1)),
            Op::ReduceAny { .. } => (call.op.clone(), Op::LogicalOr, Some(0)),
            // An infinity would ruin the range of a quantized model, and counting a frame twice does no harm.
            Op::ReduceMax { .. } => (call.op.clone(), Op::Maximum, None),
            Op::ReduceMin { .. } => (call.op.clone(), Op::Minimum, None),
            _ => unreachable!("the op is a reduction"),
        };
        ensure!(!dtype.is_complex(), "it reduces complex numbers");
        let scalar = Constant::from_integers(dtype, &[], [neutral.unwrap_or(0)]);
        let fill = if neutral.is_some() {
            Fill::With(scalar.clone())
        } else {
            Fill::Edge
        };
        let reduced: Vec<i64> = axes.iter().map(|&axis| axis as i64).collect();

        // The next call sees all frames again but the first `step`, so only those go into the variable.
        let past = self.variable(self.filled(&scalar, call.result().sizes())?)?;
        let mut with_past = |to: i64, last_call_without: i64| {
            let window = self.window(frames, span.start, to, fill.clone())?;
            let new = self.b.reduce(partial.clone(), window, &reduced)?;
            let joined = self.b.emit(join.clone(), &[past.value, new])?;
            self.until_call(last_call_without, new, joined)
        };
        let last_call_without = if neutral.is_some() {
            -1
        } else {
            span.first_call()
        };
        let next = with_past(span.start + span.step, last_call_without)?;
        let mut value = with_past(span.stop, last_call_without)?;
        self.store(&past, next)?;

        if neutral.is_none() {
            let first_call = (1 - span.stop + span.step - 1).div_euclid(span.step);
            value = self.zero_before_call(first_call, value)?;
        }
        if let Op::Mean { .. } = call.op {
            ensure!(dtype == DType::F32, "it is a mean of {dtype}");
            let sizes = call.data().ty.sizes();
            let others: Vec<i64> = axes
                .iter()
                .filter(|&&other| other != axis)
                .map(|&other| sizes[other])
                .collect();
            let length = maximum(cast(self.calls, DType::F32) * span.step + span.stop, 1);
            value = self
                .b
                .compute(value / (length * (product(&others) * frames.groups)))?;
        }
        Ok(self.summary(value))
    }

    pub(super) fn running_sum(&mut self, call: Call, frames: Frames) -> Result<Form> {
        require_one_group(frames)?;
        ensure!(
            matches!(call.op, Op::Cumsum { reverse: false, .. }),
            "it sums from the last frame backward, and so needs the end of the stream"
        );
        let Frames { axis, span, .. } = frames;
        let x = self.aligned(frames, span, Fill::zeros(call.result().dtype)?)?;

        let leaving = self.b.slice_axis(x, axis, 0, span.step)?;
        let leaving = self
            .b
            .reduce(Op::Sum { keep_dims: true }, leaving, &[axis as i64])?;
        let past = self.variable(self.zeros_like(leaving)?)?;
        let next = self.b.add(past.value, leaving)?;
        self.store(&past, next)?;

        let axis_operand = self.b.int(axis as i64);
        let sums = self.b.emit(call.op.clone(), &[x, axis_operand])?;
        Ok(Form::Frames(Frames::new(
            self.b.add(sums, past.value)?,
            axis,
            span,
        )))
    }
}
