//! Which input pixels a window covers. A flat image is a volume of depth 1.

use std::ops::Range;

use tflconv_schema::shape::window::Window;
use tflconv_schema::{Dim, Op};

use crate::error::{Error, Result, ensure};

/// One spatial axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slide {
    pub size: usize,
    pub positions: usize,
    pub taps: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The padding before the first element.
    pub margin: usize,
}

impl Slide {
    /// The taps that fall inside the input.
    #[inline]
    pub fn inside(self, position: usize) -> Range<usize> {
        let start = position * self.stride;
        let taps_before = |index: usize| match self.dilation {
            1 => index.saturating_sub(start).min(self.taps),
            dilation => index
                .saturating_sub(start)
                .div_ceil(dilation)
                .min(self.taps),
        };
        taps_before(self.margin)..taps_before(self.margin + self.size)
    }

    /// The input index of a tap. It is huge for a tap in the margin before.
    #[inline]
    pub fn index(self, position: usize, tap: usize) -> usize {
        (position * self.stride + tap * self.dilation).wrapping_sub(self.margin)
    }
}

/// Depth, height and width. Pixels are numbered in row-major order, across the batch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Geometry(pub [Slide; 3]);

impl Geometry {
    /// `input` and `output` are whole shapes, and `taps` the spatial sizes of the window.
    pub fn new(op: &Op, input: &[usize], output: &[usize], taps: &[usize]) -> Result<Self> {
        let window = window(op)?;
        let spatial = |sizes: &[usize], axis: usize| match (axis + sizes.len()).checked_sub(3) {
            Some(at) => sizes[at],
            None => 1,
        };
        let slide = |axis: usize| {
            let [size, positions] =
                [input, output].map(|shape| spatial(&shape[1..shape.len() - 1], axis));
            let taps = spatial(taps, axis);

            let fits = taps > 0
                && window.positions(axis, size.into(), taps.into()) == Dim::from(positions);
            ensure!(
                fits,
                Operator,
                "a window of {taps} does not make {positions} positions of {size}"
            );

            let [stride, dilation] =
                [window.strides[axis], window.dilations[axis]].map(|step| step as usize);
            ensure!(
                taps.saturating_mul(dilation) <= i32::MAX as usize,
                Operator,
                "the window is too wide"
            );

            let margin = window.margins(axis, size as i64, taps as i64).0 as usize;
            Ok(Slide {
                size,
                positions,
                taps,
                stride,
                dilation,
                margin,
            })
        };
        Ok(Self([slide(0)?, slide(1)?, slide(2)?]))
    }

    pub fn taps(&self) -> usize {
        self.0
            .iter()
            .fold(1, |taps, slide| taps.saturating_mul(slide.taps))
    }

    /// The image, depth, row and column of an output pixel.
    #[inline]
    pub fn locate(&self, pixel: usize) -> [usize; 4] {
        let [d, h, w] = self.0.map(|slide| slide.positions);
        [
            pixel / w / h / d,
            pixel / w / h % d,
            pixel / w % h,
            pixel % w,
        ]
    }

    /// Calls `visit(tap, input pixel)` for each tap of an output pixel that is not in the padding.
    #[inline(always)]
    pub fn for_each_tap(&self, pixel: usize, mut visit: impl FnMut(usize, usize)) {
        let [d, h, w] = self.0;
        let [image, z, y, x] = self.locate(pixel);
        for tap_z in d.inside(z) {
            for tap_y in h.inside(y) {
                let row = (image * d.size + d.index(z, tap_z)) * h.size + h.index(y, tap_y);
                for tap_x in w.inside(x) {
                    visit(
                        (tap_z * h.taps + tap_y) * w.taps + tap_x,
                        row * w.size + w.index(x, tap_x),
                    );
                }
            }
        }
    }
}

fn window(op: &Op) -> Result<Window<3>> {
    use Op::*;
    let window = match *op {
        Conv2d {
            padding,
            stride_w,
            stride_h,
            dilation_w,
            dilation_h,
            ..
        }
        | DepthwiseConv2d {
            padding,
            stride_w,
            stride_h,
            dilation_w,
            dilation_h,
            ..
        } => Window::new(
            padding,
            [1, stride_h, stride_w],
            [1, dilation_h, dilation_w],
        ),
        Conv3d {
            padding,
            stride_d,
            stride_w,
            stride_h,
            dilation_d,
            dilation_w,
            dilation_h,
            ..
        }
        | Conv3dTranspose {
            padding,
            stride_d,
            stride_w,
            stride_h,
            dilation_d,
            dilation_w,
            dilation_h,
            ..
        } => Window::new(
            padding,
            [stride_d, stride_h, stride_w],
            [dilation_d, dilation_h, dilation_w],
        ),
        TransposeConv {
            padding,
            stride_w,
            stride_h,
            ..
        }
        | AveragePool2d {
            padding,
            stride_w,
            stride_h,
            ..
        }
        | L2Pool2d {
            padding,
            stride_w,
            stride_h,
            ..
        }
        | MaxPool2d {
            padding,
            stride_w,
            stride_h,
            ..
        } => Window::new(padding, [1, stride_h, stride_w], [1; 3]),
        _ => unreachable!("only windowed operators have a geometry"),
    };
    window.map_err(Error::of_shapes)
}
