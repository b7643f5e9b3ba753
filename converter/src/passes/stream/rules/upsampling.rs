//! Transposed convolutions and resizing along time. Each runs on a few more frames than are new, and the results that
//! lack a neighbour are cut off.

use tflconv_schema::Op;

use super::windows::Slide;
use super::{Call, require_one_group};
use crate::error::{Result, bail, ensure};
use crate::passes::stream::fact::Form;
use crate::passes::stream::span::{Frames, Span, ceil_div, common};
use crate::passes::stream::state::Fill;
use crate::passes::stream::walk::Walk;

impl Walk<'_> {
    pub(super) fn transposed_convolution(&mut self, call: Call, frames: Frames) -> Result<Form> {
        require_one_group(frames)?;
        let Frames {
            axis, span: old, ..
        } = frames;
        let (filter, filter_ready) = call.operands[1].steady()?;
        let (bias, bias_ready) = self.steady_values(&call.operands[3..])?;
        let slide = Slide::of(call, axis);
        let stride = slide.stride;

        // Frame `i` adds to the results from `i * stride - crop` on.
        let lengths = call
            .data()
            .ty
            .lengths(axis)
            .into_iter()
            .zip(call.result().lengths(axis));
        let geometry = common(lengths.map(|(old, new)| (new - old * stride, slide.margins(new).0)));
        let (Some((excess, crop)), true) = (
            geometry,
            call.result()
                .growing_axes()
                .iter()
                .all(|&growing| growing == axis),
        ) else {
            bail!("the size of its result does not follow the length of the input")
        };
        let total = old.total.map(|total| total * stride + excess);
        let ready = old.ready.max(filter_ready).max(bias_ready);
        let span = Span::new(
            self.plan,
            old.step * stride,
            old.end * stride - crop,
            total,
            ready,
        )?;

        let from =
            ceil_div(span.start + crop - slide.taps + 1, stride).min(span.start.div_euclid(stride));
        let to = ceil_div(span.stop + crop.max(-excess), stride);
        let window = self.window(frames, from, to, Fill::zeros(call.data().ty.dtype)?)?;

        // With the same excess, the kernel crops as much as it does of the whole.
        let mut sizes = call.result().sizes().to_vec();
        sizes[axis] = (to - from) * stride + excess;
        let shape = self.b.ints(&sizes);
        let all = self.b.emit(
            call.op.clone(),
            &[&[shape, filter, window], &bias[..]].concat(),
        )?;
        let value = self
            .b
            .slice_axis(all, axis, span.start - from * stride, span.width())?;
        Ok(Form::Frames(Frames::new(value, axis, span)))
    }

    pub(super) fn resize(&mut self, call: Call, frames: Frames) -> Result<Form> {
        require_one_group(frames)?;
        let Frames {
            axis, span: old, ..
        } = frames;
        let lengths = call
            .data()
            .ty
            .lengths(axis)
            .into_iter()
            .zip(call.result().lengths(axis));
        let Some((factor @ 1.., 0)) = common(lengths.map(|(old, new)| (new / old, new % old)))
        else {
            bail!("it resizes time by a factor that is no whole number")
        };
        ensure!(
            call.result()
                .growing_axes()
                .iter()
                .all(|&growing| growing == axis),
            "its result has two time axes"
        );

        // How many results of a frame do not need the next frame, and whether any needs the one before.
        let (settled, looks_back) = match *call.op {
            _ if factor == 1 => (1, false),
            Op::ResizeNearestNeighbor {
                align_corners: false,
                ..
            } => (factor, false),
            Op::ResizeBilinear {
                align_corners: false,
                half_pixel_centers: false,
            } => (1, false),
            Op::ResizeBilinear {
                align_corners: false,
                half_pixel_centers: true,
            } => (ceil_div(factor, 2), true),
            _ => bail!(
                "it aligns the corners, so each frame depends on the length of the whole stream"
            ),
        };
        let total = old.total.map(|total| total * factor);
        let span = Span::new(
            self.plan,
            old.step * factor,
            (old.end - 1) * factor + settled,
            total,
            old.ready,
        )?;

        // The kernel repeats the edges of what it is given, which is right at the end of a tail.
        let from = span.start.div_euclid(factor) - i64::from(looks_back);
        let to = ceil_div(span.stop - settled, factor) + 1;
        let fill = if looks_back { Fill::Edge } else { Fill::Any };
        let window = self.window(frames, from, to.min(old.stop), fill)?;

        let mut sizes = call.result().sizes().to_vec();
        sizes[axis] = self.sizes(window)?[axis] * factor;
        let size = self.b.ints(&sizes[1..3]);
        let all = self.b.emit(call.op.clone(), &[window, size])?;
        let value = self
            .b
            .slice_axis(all, axis, span.start - from * factor, span.width())?;
        Ok(Form::Frames(Frames::new(value, axis, span)))
    }
}
