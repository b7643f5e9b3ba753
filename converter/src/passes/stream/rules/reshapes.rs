//! Reshapes. Time may move to another axis, merge with the axes around it, and be split from them again.

use tflconv_schema::Op;

use super::{Call, require_one_group};
use crate::error::{Result, bail, ensure};
use crate::passes::stream::fact::{Fact, Form, Probed, product};
use crate::passes::stream::span::{Frames, Span, common};
use crate::passes::stream::state::Fill;
use crate::passes::stream::walk::Walk;

/// The number of sequences in a tensor, and the elements in each frame of one.
fn around(sizes: &[i64], frames: Frames) -> (i64, i64) {
    (
        product(&sizes[..frames.axis]) * frames.groups,
        product(&sizes[frames.axis + 1..]),
    )
}

/// The time axis of a reshape of `count` sequences, and how many of them lie on that axis.
fn place_of_time(result: &Probed, count: i64) -> Result<(usize, i64)> {
    let sizes = result.sizes();
    let axis = match result.growing_axes()[..] {
        [axis] => Some(axis),
        // With one length to go by, it is the first axis that does more than tell the sequences apart.
        [] if result.shapes.len() == 1 => {
            (0..sizes.len()).find(|&axis| product(&sizes[..=axis]) > count)
        }
        _ => None,
    };
    let Some(axis) = axis else {
        bail!("its result has no single time axis")
    };

    let before = product(&sizes[..axis]);
    ensure!(
        before > 0 && count >= before && count % before == 0 && sizes[axis] % (count / before) == 0,
        "it cuts the whole sequence into a fixed number of parts"
    );
    Ok((axis, count / before))
}

impl Walk<'_> {
    /// For an op that groups frames, and fails at some probe: asks for a chunk that fills whole frames of the result.
    pub(in crate::passes::stream) fn ask_for_whole_rows(
        &mut self,
        op: &Op,
        operands: &[Fact],
    ) -> Result<()> {
        let (frames, shape) = match (op, operands[0].as_frames(), operands.get(1)) {
            (Op::Reshape, Some(frames), Some(shape)) => (frames, shape),
            (&Op::SpaceToDepth { block: block @ 1.. }, Some(frames), _) => {
                return self.divide_step(frames.span.step, block.into()).map(drop);
            }
            _ => return Ok(()),
        };
        let shapes = (0..self.plan.probes())
            .map(|probe| shape.integers_at(probe))
            .collect::<Result<Vec<_>>>()?;
        let mut row: i64 = 1;
        for axis in 0..shapes[0].len() {
            if let Some(size @ 1..) = common(shapes.iter().map(|sizes| sizes[axis])) {
                row = row.saturating_mul(size);
            }
        }

        // Beside a size that follows the length, a -1 is no time axis; and without either, nothing grows.
        let has_open_size = shapes[0].contains(&-1) || common(&shapes).is_none();
        if has_open_size {
            let (count, frame) = around(operands[0].ty.sizes(), frames);
            self.divide_step(product(&[count, frame, frames.span.step]), row)?;
        }
        Ok(())
    }

    pub(super) fn reshape(&mut self, x: &Fact, frames: Frames, result: &Probed) -> Result<Form> {
        let (count, frame) = around(x.ty.sizes(), frames);
        let (axis, groups) = place_of_time(result, count)?;
        let mut sizes = result.sizes().to_vec();
        let new_frame = product(&sizes[axis + 1..]);
        ensure!(
            frame > 0 && new_frame > 0 && product(&[frame, new_frame]) <= 1 << 36,
            "its frames are empty, or too large"
        );

        // In elements of one sequence, nothing moves.
        let old = frames.span;
        let step = self.divide_step(old.step * frame, new_frame)?;
        let total = match old.total {
            Some(total) if total * frame % new_frame == 0 => Some(total * frame / new_frame),
            _ => None,
        };
        let span = Span::new(
            self.plan,
            step,
            (old.end * frame).div_euclid(new_frame),
            total,
            old.ready,
        )?;
        let (first, last) = (span.start * new_frame, span.stop * new_frame);
        let from = first.div_euclid(frame);
        let to = -(-last).div_euclid(frame);
        let mut value = self.window(frames, from, to, Fill::Any)?;
        if (from * frame, to * frame) != (first, last) {
            value = self.b.reshape(value, &[count, -1])?;
            value = self
                .b
                .slice_axis(value, 1, first - from * frame, last - first)?;
        }

        sizes[axis] = groups * span.width();
        let value = self.b.reshape(value, &sizes)?;
        let zeros_after = frames.zeros_after * frame / new_frame;
        Ok(Form::Frames(Frames {
            value,
            axis,
            groups,
            span,
            zeros_after,
            is_uniform: frames.is_uniform
                && (frame, groups) == (new_frame, 1)
                && frames.groups == 1,
        }))
    }

    /// The trick of overlap-add: sequences that end in zeros are laid end to end, and cut apart at a shorter length.
    /// Each then starts later than the one before it, after zeros of that one.
    pub(super) fn skew(&mut self, call: Call, frames: Frames) -> Result<Form> {
        const REASON: &str = "it regroups an axis on which time is merged with a batch";
        let (cropped, result) = (&call.data().ty, call.result());
        let Frames {
            axis,
            groups,
            span: old,
            ..
        } = frames;
        let is_split = cropped
            .shapes
            .iter()
            .zip(result.shapes.iter())
            .all(|(before, after)| {
                let mut split = before.clone();
                split.splice(axis..=axis, [groups, before[axis] / groups]);
                split == *after
            });
        ensure!(is_split, "{REASON}");

        // `slice` has made the shift its number of zeros.
        let shift = frames.zeros_after;
        let total = old.total.map(|total| total - shift);
        let span = Span::new(self.plan, old.step, old.end, total, old.ready)?;
        let apart = self.ungrouped(frames)?;
        let reach = shift * (groups - 1);
        let window = self.window(
            apart,
            span.start - reach,
            span.stop,
            Fill::zeros(result.dtype)?,
        )?;

        let mut rows = Vec::new();
        for group in 0..groups {
            let row = self.b.slice_axis(window, axis, group, 1)?;
            rows.push(
                self.b
                    .slice_axis(row, axis + 1, reach - shift * group, span.width())?,
            );
        }
        let value = self.b.concat(&rows, axis as i32)?;
        Ok(Form::Frames(Frames::new(value, axis + 1, span)))
    }

    /// DEPTH_TO_SPACE or SPACE_TO_DEPTH.
    pub(super) fn shuffle(&mut self, call: Call, frames: Frames) -> Result<Form> {
        require_one_group(frames)?;
        let (up, down) = match *call.op {
            Op::DepthToSpace { block } => (i64::from(block), 1),
            Op::SpaceToDepth { block } => (1, i64::from(block)),
            _ => unreachable!("the op shuffles"),
        };
        let Frames {
            axis, span: old, ..
        } = frames;
        let step = self.divide_step(old.step, down)? * up;
        let total = old.scaled_total(
            &call.data().ty.lengths(axis),
            step,
            &call.result().lengths(axis),
        );
        let span = Span::new(
            self.plan,
            step,
            old.end.div_euclid(down) * up,
            total,
            old.ready,
        )?;

        let window = self.window(
            frames,
            span.start * down / up,
            span.stop * down / up,
            Fill::Any,
        )?;
        Ok(Form::Frames(Frames::new(
            self.b.emit(call.op.clone(), &[window])?,
            axis,
            span,
        )))
    }
}
