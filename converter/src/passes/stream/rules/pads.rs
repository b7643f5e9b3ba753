//! Padding and concatenation along time. What comes before the first frame puts a sequence ahead of the input. What
//! comes after the last is only ever part of a tail.

use tflconv_schema::{Activation, Op};

use super::{Call, require_one_group};
use crate::build::formula::{clamp, less};
use crate::error::{Result, bail, ensure};
use crate::ir::{Constant, Value};
use crate::passes::stream::fact::{Fact, Form};
use crate::passes::stream::span::{Frames, Span, common};
use crate::passes::stream::state::Fill;
use crate::passes::stream::walk::Walk;

impl Walk<'_> {
    pub(super) fn pad(&mut self, call: Call, frames: Frames) -> Result<Form> {
        let axis = frames.axis;
        let mut after = Vec::new();
        let mut probed = Vec::new();
        for probe in 0..self.plan.probes() {
            let mut margins = call.operands[1].integers_at(probe)?;
            after.push(std::mem::take(&mut margins[2 * axis + 1]));
            probed.push(margins);
        }
        let Some(mut margins) = common(probed) else {
            bail!("its margins depend on the length of the whole stream")
        };
        let before = std::mem::take(&mut margins[2 * axis]);
        let (filler, ready) = self.steady_values(&call.operands[2..])?;
        ensure!(ready == 0, "it pads with a value from the first frames");

        let mut frames = Frames {
            zeros_after: 0,
            ..frames
        };
        if before != 0 || after.iter().any(|&margin| margin != 0) {
            let fill = match (call.op, &filler[..]) {
                (&Op::MirrorPad { symmetric }, _) => Fill::Mirror { symmetric },
                (_, []) => Fill::zeros(call.result().dtype)?,
                (_, filler) => match self.b.constant(filler[0]).and_then(Constant::splat) {
                    Some(scalar) => Fill::With(scalar),
                    None => bail!("it pads time with a value that is no constant"),
                },
            };
            frames = self.pad_time(call, frames, before, &after, fill)?;
        }

        let margins = self.b.ints(&margins);
        let margins = self.b.reshape(margins, &[-1, 2])?;
        let operands = [&[frames.value, margins], &filler[..]].concat();
        frames.value = self.b.emit(call.op.clone(), &operands)?;
        Ok(Form::Frames(frames))
    }

    /// The span of `frames` between `before` other frames and, at each probe, `after` more.
    fn padded_span(
        &self,
        call: Call,
        frames: Frames,
        before: i64,
        after: &[i64],
        ready: i64,
    ) -> Result<Span> {
        require_one_group(frames)?;
        let length = call.result().sizes()[frames.axis];
        ensure!(
            after[after.len() - 1] - after[0] < length,
            "what it appends grows with the stream"
        );

        let old = frames.span;
        let total = match (old.total, common(after)) {
            (Some(total), Some(after)) => Some(before + total + after),
            _ => None,
        };
        Span::new(
            self.plan,
            old.step,
            old.end + before,
            total,
            old.ready.max(ready),
        )
    }

    fn pad_time(
        &mut self,
        call: Call,
        frames: Frames,
        before: i64,
        after: &[i64],
        fill: Fill,
    ) -> Result<Frames> {
        let ready = match fill {
            Fill::Mirror { symmetric } if before > 0 => {
                frames.span.call_with(before - i64::from(symmetric))
            }
            _ => 0,
        };
        let span = self.padded_span(call, frames, before, after, ready)?;
        let has_zeros = fill == Fill::zeros(call.result().dtype)?;
        let zeros_after = if has_zeros {
            after.iter().copied().min().unwrap_or(0)
        } else {
            0
        };

        // Without a margin at the start, the frames before it need no filling.
        let fill = if before == 0 && span.stop <= frames.span.stop {
            Fill::Any
        } else {
            fill
        };
        let value = self.window(frames, span.start - before, span.stop - before, fill)?;
        Ok(Frames {
            zeros_after,
            ..Frames::new(value, frames.axis, span)
        })
    }

    pub(super) fn concatenate(&mut self, call: Call, axis: usize) -> Result<Form> {
        ensure!(
            call.op.activation() == Some(Activation::None),
            "it has a fused activation"
        );
        let position = call
            .operands
            .iter()
            .position(|fact| fact.as_frames().is_some())
            .expect("an operand has frames");
        let frames = call.operands[position]
            .as_frames()
            .expect("it was found by them");
        let (heads, tails) = (&call.operands[..position], &call.operands[position + 1..]);
        ensure!(
            frames.axis == axis && tails.iter().all(|fact| fact.as_frames().is_none()),
            "it puts one sequence after the end of another"
        );

        let (head_values, ready) = self.steady_values(heads)?;
        let length_at = |parts: &[Fact], probe: usize| {
            parts
                .iter()
                .map(|part| part.ty.shapes[probe][axis])
                .sum::<i64>()
        };
        let before = length_at(heads, 0);
        // Such a head is made to measure, as for a running product, and would be too short for a longer stream.
        ensure!(
            before != call.operands[position].ty.sizes()[axis] || self.plan.fixed_length.is_none(),
            "it puts the sequence after another of the same length"
        );
        let after: Vec<i64> = (0..self.plan.probes())
            .map(|probe| length_at(tails, probe))
            .collect();
        let span = self.padded_span(call, frames, before, &after, ready)?;

        let to = (span.stop - before).min(frames.span.stop);
        let mut value = if before == 0 {
            self.window(frames, span.start, to, Fill::Any)?
        } else {
            let head = self.b.concat(&head_values, axis as i32)?;
            self.after_head(frames, head, span.start - before, to)?
        };
        if span.stop - before > to {
            let mut parts = vec![value];
            for tail in tails {
                parts.push(match tail.as_whole() {
                    Some(value) => value,
                    None => tail.steady()?.0,
                });
            }
            value = self.b.concat(&parts, axis as i32)?;
        }
        Ok(Form::Frames(Frames::new(value, axis, span)))
    }

    /// The frames `from..to` of a sequence whose negative frames are the last ones of `head`.
    fn after_head(&mut self, frames: Frames, head: Value, from: i64, to: i64) -> Result<Value> {
        if let Some(scalar) = self.b.constant(head).and_then(Constant::splat) {
            return self.window(frames, from, to, Fill::With(scalar));
        }
        let window = self.window(frames, from, to, Fill::Any)?;
        let length = self.sizes(head)?[frames.axis];

        let advance = self.advance_up_to(-from, frames.span.step)?;
        let first_call = self.b.ints(&(from..to).collect::<Vec<_>>());
        let positions = self.b.add(first_call, advance)?;
        let indices = self.b.compute(clamp(positions + length, 0, length - 1))?;
        let from_head = self.b.gather(head, indices, frames.axis as i32)?;

        let is_head = self.b.compute(less(positions, 0))?;
        let is_head = self.along(is_head, window, frames.axis)?;
        self.b.select(is_head, from_head, window)
    }
}
