//! Slices. Along time, one is a shift, a subsampling, the first frames or the latest.

use tflconv_schema::{DType, Op};

use super::cuts::{Cut, cut_others, cuts, split_cuts};
use super::{Call, require_one_group};
use crate::error::{Result, bail, ensure};
use crate::ir::Kind;
use crate::passes::stream::fact::{Fact, Form};
use crate::passes::stream::span::{Frames, Span, ceil_div, common, missing_factor};
use crate::passes::stream::state::Fill;
use crate::passes::stream::walk::Walk;

impl Walk<'_> {
    fn probed_cuts(&self, call: Call) -> Result<Vec<Vec<Cut>>> {
        let mut probed = Vec::new();
        for (probe, sizes) in call.data().ty.shapes.iter().enumerate() {
            let bounds = call.operands[1..]
                .iter()
                .map(|bound| bound.integers_at(probe));
            probed.push(cuts(call.op, sizes, &bounds.collect::<Result<Vec<_>>>()?)?);
        }
        Ok(probed)
    }

    pub(super) fn slice(&mut self, call: Call, frames: Frames) -> Result<Form> {
        let lengths = call.data().ty.lengths(frames.axis);
        let (time, others) = split_cuts(&self.probed_cuts(call)?, frames.axis)?;
        let frames = Frames {
            value: cut_others(&mut self.b, frames.value, &others)?,
            ..frames
        };
        let cut = time[0];
        ensure!(
            cut.stride > 0,
            "it reverses time, and so needs the end of the stream"
        );

        let has_fixed_count = match self.plan.fixed_length {
            Some(_) => cut.count <= 1 || cut.is_from_end,
            None => common(time.iter().map(|cut| cut.count)).is_some(),
        };
        let mut sizes = call.result().sizes().to_vec();
        if has_fixed_count {
            let mut form = self.fixed_frames(frames, &time, &lengths)?;
            if let Form::Steady { value, .. } | Form::Summary { value, .. } = &mut form {
                *value = self.b.reshape(*value, &sizes)?;
            }
            return Ok(form);
        }

        let is_whole = time
            .iter()
            .zip(&lengths)
            .all(|(cut, &length)| cut.count == length);
        if frames.groups > 1 && !is_whole {
            ensure!(
                call.result().rank() == call.data().ty.rank() && cut.becomes == Some(frames.axis),
                "it slices an axis on which time is merged with a batch"
            );
            return crop_groups(frames, &time, &lengths);
        }
        let frames = if is_whole {
            frames
        } else {
            self.shift(frames, &time, &lengths)?
        };
        let axis = cut
            .becomes
            .expect("an axis that is dropped has a fixed count");
        sizes[axis] = frames.groups * frames.span.width();
        Ok(Form::Frames(Frames {
            value: self.b.reshape(frames.value, &sizes)?,
            axis,
            ..frames
        }))
    }

    /// A SPLIT_V along time, as a slice for each part.
    pub(super) fn split_time(&mut self, call: Call, axis: usize) -> Result<Vec<Form>> {
        let rank = call.data().ty.rank();
        let mut begins = vec![vec![0; rank]; self.plan.probes()];
        let mut forms = Vec::new();
        for part in call.results {
            let begin = self.integers_by_probe(DType::I32, &[rank], begins.clone());
            let sizes = self.integers_by_probe(DType::I32, &[rank], part.shapes.to_vec());
            forms.push(
                self.builtin(&Op::Slice, &[call.data().clone(), begin, sizes])?
                    .remove(0)
                    .form,
            );

            for (begin, length) in begins.iter_mut().zip(part.lengths(axis)) {
                begin[axis] += length;
            }
        }
        Ok(forms)
    }

    /// Drops frames at the start, at the end or in between.
    fn shift(&mut self, frames: Frames, time: &[Cut], lengths: &[i64]) -> Result<Frames> {
        let Some((first, stride)) = common(time.iter().map(|cut| (cut.first, cut.stride))) else {
            bail!("where it starts depends on the length of the whole stream")
        };
        let counts: Vec<i64> = time.iter().map(|cut| cut.count).collect();
        let left_over = |probe: usize| lengths[probe] - counts[probe] * stride;
        ensure!(
            (left_over(counts.len() - 1) - left_over(0)).abs() < lengths[0],
            "it takes a share of the whole stream"
        );

        let old = frames.span;
        if (first, stride) == (0, 1) && self.drops_a_remainder(lengths[0], counts[0], old.step) {
            return Ok(Frames::new(frames.value, frames.axis, old));
        }
        let step = self.divide_step(old.step, stride)?;
        let total = old.scaled_total(lengths, step, &counts);
        let span = Span::new(
            self.plan,
            step,
            ceil_div(old.end - first, stride),
            total,
            old.ready,
        )?;
        let from = first + span.start * stride;
        let window = self.window(
            frames,
            from,
            from + (span.width() - 1) * stride + 1,
            Fill::Any,
        )?;
        let value = cut_others(
            &mut self.b,
            window,
            &[(
                frames.axis,
                Cut {
                    first: 0,
                    count: span.width(),
                    ..time[0]
                },
            )],
        )?;
        Ok(Frames::new(value, frames.axis, span))
    }

    /// Whether a model of a fixed `length` keeps `count` frames only so that a reshape can group them, as framing
    /// does. A stream comes in whole groups, and has no such remainder.
    fn drops_a_remainder(&self, length: i64, count: i64, step: i64) -> bool {
        let user = self
            .current
            .and_then(|op| self.uses.only_user(self.old[op].results[0]));
        let Some(user) = user.filter(|&user| self.old[user].kind == Kind::Tfl(Op::Reshape)) else {
            return false;
        };
        let regrouped = self.old[self.old[user].results[0]]
            .ty
            .tensor()
            .and_then(|ty| ty.sizes());
        let is_regrouped = regrouped.is_some_and(|sizes| !sizes.contains(&(count as usize)));
        self.plan.fixed_length.is_some()
            && is_regrouped
            && length - count < step / missing_factor(count, step)
    }

    /// Some frames from the start of the stream, which are kept, or from its end, which are a summary.
    fn fixed_frames(&mut self, frames: Frames, time: &[Cut], lengths: &[i64]) -> Result<Form> {
        require_one_group(frames)?;
        let (cut, span) = (time[0], frames.span);
        let extent = ((cut.count - 1) * cut.stride + 1).max(0);
        let picks = [(frames.axis, Cut { first: 0, ..cut })];

        let from_end = common(
            time.iter()
                .zip(lengths)
                .map(|(cut, length)| length - cut.first),
        );
        let is_from_start = match self.plan.fixed_length {
            Some(_) => !cut.is_from_end && from_end != Some(1),
            None => common(time.iter().map(|cut| cut.first)).is_some(),
        };
        if is_from_start {
            ensure!(
                self.plan.fixed_length.is_none() || cut.first <= lengths[0] / 2,
                "it takes the frames one by one, as an unrolled layer does; export the model with a loop"
            );
            // In the call that settles the last of them, they are at a known place.
            let ready = span.call_with(cut.first + extent - 1);
            let from = cut.first - ready * span.step;
            let window = self.window(frames, from, from + extent, Fill::Any)?;
            let now = cut_others(&mut self.b, window, &picks)?;
            let kept = self.variable(self.zeros_like(now)?)?;
            let value = self.until_call(ready, now, kept.value)?;
            self.store(&kept, value)?;
            return Ok(Form::Steady { value, ready });
        }

        let Some(from_end) = from_end else {
            bail!("the frames that it takes depend on the length of the whole stream")
        };
        self.require_tail(span)?;
        let from = span.stop - from_end;
        let window = self.window(
            frames,
            from,
            from + extent,
            Fill::zeros(self.b.dtype(frames.value)?)?,
        )?;
        let value = cut_others(&mut self.b, window, &picks)?;
        Ok(self.summary(value))
    }

    /// The operands of `table[:length]` with a table that no probe outgrows, or `None` for any other op.
    pub(in crate::passes::stream) fn with_endless_table(
        &self,
        op: &Op,
        operands: &[Fact],
    ) -> Option<Vec<Fact>> {
        const ENDLESS: i64 = 1 << 30;
        let is_table = matches!(operands[0].form, Form::Steady { .. });
        if !matches!(op, Op::Slice | Op::StridedSlice { .. }) || !is_table {
            return None;
        }

        for axis in 0..operands[0].ty.rank() {
            let mut operands = operands.to_vec();
            operands[0] = Fact::new(
                operands[0].form.clone(),
                operands[0].ty.map(|sizes| sizes[axis] = ENDLESS),
            );
            let Ok(probed) = self.probed_cuts(Call {
                op,
                operands: &operands,
                results: &[],
            }) else {
                continue;
            };
            let Ok((time, _)) = split_cuts(&probed, axis) else {
                continue;
            };
            let counts: Vec<i64> = time.iter().map(|cut| cut.count).collect();
            if matches!(self.plan.extrapolate(&counts), Some((_, 1..)))
                && time[0].first < ENDLESS / 2
            {
                return Some(operands);
            }
        }
        None
    }

    /// `table[:length]`, as for learnt positions. `axis` is that of time in the result.
    pub(super) fn slice_of_table(&mut self, call: Call, axis: usize) -> Result<Form> {
        let (table, ready) = call.data().steady()?;
        let probed = self.probed_cuts(call)?;
        let time_axis = probed[0]
            .iter()
            .position(|cut| cut.becomes == Some(axis))
            .expect("the axis comes from the table");
        let (time, others) = split_cuts(&probed, time_axis)?;
        let Some((first, 1)) = common(time.iter().map(|cut| (cut.first, cut.stride))) else {
            bail!("where it starts depends on the length of the whole stream")
        };

        let span = self.free_span(&call.result().lengths(axis), ready)?;
        let table = cut_others(&mut self.b, table, &others)?;
        let table = self.b.slice_axis(table, time_axis, first, -1)?;
        let value = self.read_table(table, time_axis, span)?;
        let mut sizes = call.result().sizes().to_vec();
        sizes[axis] = span.width();
        Ok(Form::Frames(Frames::new(
            self.b.reshape(value, &sizes)?,
            axis,
            span,
        )))
    }
}

/// A slice that drops only zeros at the end of the last of several sequences, the same number for each of them.
fn crop_groups(frames: Frames, time: &[Cut], lengths: &[i64]) -> Result<Form> {
    let dropped = common(
        time.iter()
            .zip(lengths)
            .map(|(cut, length)| (cut.first, cut.stride, length - cut.count)),
    );
    match dropped {
        Some((0, 1, dropped))
            if dropped % frames.groups == 0
                && dropped - dropped / frames.groups <= frames.zeros_after =>
        {
            Ok(Form::Cropped(Frames {
                zeros_after: dropped / frames.groups,
                ..frames
            }))
        }
        _ => bail!("it slices an axis on which time is merged with a batch"),
    }
}
