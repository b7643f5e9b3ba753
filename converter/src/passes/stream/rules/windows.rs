//! Convolutions and pooling along time. Each runs without padding, on the new frames and as many old ones as it needs.

use tflconv_schema::shape::window::Window;
use tflconv_schema::{Activation, DType, Op, Padding};

use super::{Call, require_one_group};
use crate::error::{Result, bail, ensure};
use crate::passes::stream::fact::Form;
use crate::passes::stream::span::{Frames, Span, common};
use crate::passes::stream::state::Fill;
use crate::passes::stream::walk::Walk;

/// How a window slides along one axis.
#[derive(Clone, Copy)]
pub(super) struct Slide {
    pub padding: Padding,
    pub taps: i64,
    pub stride: i64,
    pub dilation: i64,
}

impl Slide {
    /// That of a convolution or a pooling on a spatial `axis` of its data.
    pub fn of(call: Call, axis: usize) -> Self {
        let filter = || call.operands[1].ty.sizes();
        let on_axis = |steps: &[i32]| i64::from(steps[axis - 1]);
        let (padding, taps, stride, dilation) = match *call.op {
            Op::Conv2d {
                padding,
                stride_w,
                stride_h,
                dilation_w,
                dilation_h,
                ..
            }
            | Op::DepthwiseConv2d {
                padding,
                stride_w,
                stride_h,
                dilation_w,
                dilation_h,
                ..
            } => (
                padding,
                filter()[axis],
                on_axis(&[stride_h, stride_w]),
                on_axis(&[dilation_h, dilation_w]),
            ),
            Op::Conv3d {
                padding,
                stride_d,
                stride_w,
                stride_h,
                dilation_d,
                dilation_w,
                dilation_h,
                ..
            } => (
                padding,
                filter()[axis - 1],
                on_axis(&[stride_d, stride_h, stride_w]),
                on_axis(&[dilation_d, dilation_h, dilation_w]),
            ),
            Op::TransposeConv {
                padding,
                stride_w,
                stride_h,
                ..
            } => (padding, filter()[axis], on_axis(&[stride_h, stride_w]), 1),
            Op::AveragePool2d {
                padding,
                stride_w,
                stride_h,
                window_w,
                window_h,
                ..
            }
            | Op::MaxPool2d {
                padding,
                stride_w,
                stride_h,
                window_w,
                window_h,
                ..
            }
            | Op::L2Pool2d {
                padding,
                stride_w,
                stride_h,
                window_w,
                window_h,
                ..
            } => (
                padding,
                on_axis(&[window_h, window_w]),
                on_axis(&[stride_h, stride_w]),
                1,
            ),
            _ => unreachable!("the op has a window"),
        };
        Self {
            padding,
            taps,
            stride,
            dilation,
        }
    }

    /// The frames that one window covers.
    fn extent(self) -> i64 {
        (self.taps - 1) * self.dilation + 1
    }

    /// The padding before and after an axis of `size`.
    pub fn margins(self, size: i64) -> (i64, i64) {
        if self.padding == Padding::Valid {
            return (0, 0);
        }
        Window {
            padding: self.padding,
            strides: [self.stride],
            dilations: [self.dilation],
        }
        .margins(0, size, self.taps)
    }
}

/// The frames `from..to` of the operand give those of `span`.
struct Reach {
    span: Span,
    from: i64,
    to: i64,
    is_padded: bool,
}

/// `op`, which is a pooling, along only one axis of an image.
fn pooling_along(op: &Op, axis: usize, slide: Slide, new_activation: Activation) -> Op {
    let mut op = op.clone();
    if let Op::AveragePool2d {
        padding,
        stride_w,
        stride_h,
        window_w,
        window_h,
        activation,
    }
    | Op::MaxPool2d {
        padding,
        stride_w,
        stride_h,
        window_w,
        window_h,
        activation,
    }
    | Op::L2Pool2d {
        padding,
        stride_w,
        stride_h,
        window_w,
        window_h,
        activation,
    } = &mut op
    {
        let on_axis = |number: i64| {
            if axis == 1 {
                [number as i32, 1]
            } else {
                [1, number as i32]
            }
        };
        [*stride_h, *stride_w] = on_axis(slide.stride);
        [*window_h, *window_w] = on_axis(slide.taps);
        *padding = slide.padding;
        *activation = new_activation;
    }
    op
}

fn without_padding(op: &Op) -> Op {
    let mut op = op.clone();
    if let Op::Conv2d { padding, .. }
    | Op::DepthwiseConv2d { padding, .. }
    | Op::Conv3d { padding, .. } = &mut op
    {
        *padding = Padding::Valid;
    }
    op
}

impl Walk<'_> {
    fn reach(&mut self, call: Call, frames: Frames, ready: i64) -> Result<Reach> {
        require_one_group(frames)?;
        let slide = Slide::of(call, frames.axis);
        let old = frames.span;
        let step = self.divide_step(old.step, slide.stride)?;
        let margins = call
            .data()
            .ty
            .lengths(frames.axis)
            .into_iter()
            .map(|length| slide.margins(length));
        let Some((before, after)) = common(margins) else {
            bail!("its padding depends on the length of the whole stream")
        };

        let windows_in =
            |frames: i64| (before + frames - slide.extent()).div_euclid(slide.stride) + 1;
        let total = old.total.map(|total| windows_in(total + after));
        let span = Span::new(
            self.plan,
            step,
            windows_in(old.end),
            total,
            old.ready.max(ready),
        )?;
        Ok(Reach {
            span,
            from: span.start * slide.stride - before,
            to: (span.stop - 1) * slide.stride - before + slide.extent(),
            is_padded: (before, after) != (0, 0),
        })
    }

    pub(super) fn convolve(&mut self, call: Call, frames: Frames) -> Result<Form> {
        let (parameters, ready) = self.steady_values(&call.operands[1..])?;
        let reach = self.reach(call, frames, ready)?;
        let fill = if reach.is_padded {
            Fill::zeros(call.data().ty.dtype)?
        } else {
            Fill::Any
        };
        let window = self.window(frames, reach.from, reach.to, fill)?;

        // The op has one padding for all axes, so that of the others is spelt out.
        let sizes = call.data().ty.sizes();
        let mut margins = vec![self.b.int(0); 2 * sizes.len()];
        for axis in (1..sizes.len() - 1).filter(|&axis| axis != frames.axis) {
            let (before, after) = Slide::of(call, axis).margins(sizes[axis]);
            margins[2 * axis] = self.b.int(before);
            margins[2 * axis + 1] = self.b.int(after);
        }
        let padded = self.b.pad(window, &margins, None)?;

        let value = self.b.emit(
            without_padding(call.op),
            &[&[padded], &parameters[..]].concat(),
        )?;
        Ok(Form::Frames(Frames::new(value, frames.axis, reach.span)))
    }

    /// Padding has no value that pooling ignores, so time is pooled first, and the other axis after it.
    pub(super) fn pool(&mut self, call: Call, frames: Frames) -> Result<Form> {
        let axis = frames.axis;
        let reach = self.reach(call, frames, 0)?;
        let fill = match call.op {
            _ if !reach.is_padded => Fill::Any,
            // A window that has padding also has the frame at the edge.
            Op::MaxPool2d { .. } => Fill::Edge,
            _ => Fill::zeros(call.data().ty.dtype)?,
        };
        let is_diluted = matches!(fill, Fill::With(_));
        let window = self.window(frames, reach.from, reach.to, fill)?;

        let activation = call.op.activation().expect("pooling has an activation");
        let across = Slide::of(call, 3 - axis);
        let is_last = (across.taps, across.stride) == (1, 1)
            && (!is_diluted || activation == Activation::None);
        let along = Slide {
            padding: Padding::Valid,
            ..Slide::of(call, axis)
        };
        let along = pooling_along(
            call.op,
            axis,
            along,
            if is_last {
                activation
            } else {
                Activation::None
            },
        );
        let mut value = self.b.emit(along.clone(), &[window])?;

        if is_diluted {
            // The same pooling of ones and zeros says how much of each window is real.
            let exist = self.exist(reach.from, reach.to, frames.span.step)?;
            let exist = self.b.cast(exist, DType::F32)?;
            let count = (reach.to - reach.from) as usize;
            let has_come = self.b.floats(
                &[count],
                (reach.from..reach.to).map(|frame| f64::from(frame < frames.span.stop)),
            );
            let real = self.b.mul(exist, has_come)?;
            let real = self.b.reshape(
                real,
                if axis == 1 {
                    &[1, -1, 1, 1]
                } else {
                    &[1, 1, -1, 1]
                },
            )?;
            let share = self.b.emit(along, &[real])?;
            let share = self
                .b
                .maximum(share, 0.5 / Slide::of(call, axis).taps as f64)?;
            ensure!(
                call.data().ty.dtype == DType::F32,
                "it averages integers over padding"
            );
            value = self.b.div(value, share)?;
        }
        if !is_last {
            value = self.b.emit(
                pooling_along(call.op, 3 - axis, across, activation),
                &[value],
            )?;
        }
        Ok(Form::Frames(Frames::new(value, axis, reach.span)))
    }
}
