//! A convolution as a matrix product whose rows are the windows, read in place from a padded input.

use super::convolution::Convolution;
use super::geometry::Slide;
use crate::buffer::{cast, cast_mut};
use crate::error::Result;
use crate::kernels::product::{Arrangement, Finish, Left, Panels};
use crate::kernels::{Kernel, Node};
use crate::simd::Simd;
use crate::workers::{Rows, Workers};

/// The multiplications that take as long as copying an element.
const COPY_COST: usize = 8;

impl Slide {
    /// The size with the padding on both sides.
    fn padded(self) -> usize {
        (self.margin + self.size)
            .max((self.positions - 1) * self.stride + (self.taps - 1) * self.dilation + 1)
    }
}

impl Convolution {
    /// A wide dilation on a small input makes padding far more work than skipping.
    pub(super) fn is_mostly_padding(self) -> bool {
        let product = |size: fn(Slide) -> usize| {
            self.geometry
                .0
                .map(size)
                .into_iter()
                .fold(1, usize::saturating_mul)
        };
        product(Slide::padded) / 64 > product(|slide| slide.size)
    }

    /// The margins are never written, and so stay zero.
    fn pad(self, input: &[f32], padded: &mut [f32], workers: &Workers) -> Result {
        let [d, h, w] = self.geometry.0;
        let width = w.padded() * self.depth;
        let length = w.size * self.depth;
        let inside = |slide: Slide, index: usize| {
            (index % slide.padded())
                .checked_sub(slide.margin)
                .filter(|&index| index < slide.size)
        };

        workers.for_rows(padded, Rows::new(width, COPY_COST), &|first, lines| {
            for (line, target) in (first..).zip(lines.chunks_exact_mut(width)) {
                let plane = line / h.padded();
                if let (Some(z), Some(y)) = (inside(d, plane), inside(h, line)) {
                    let source = (plane / d.padded() * d.size + z) * h.size + y;
                    target[w.margin * self.depth..][..length]
                        .copy_from_slice(&input[source * length..][..length]);
                }
            }
        })
    }

    pub(super) fn as_product(self, node: &Node, simd: Simd) -> Result<Kernel> {
        let Self {
            geometry,
            depth,
            channels,
            group_depth,
            bounds,
            ..
        } = self;
        let [d, h, w] = geometry.0;
        let batch = node.shape(0)[0];
        let pixels = node.results[0].count() / channels;
        let offset = |image: usize, [z, y, x]: [usize; 3]| {
            (((image * d.padded() + z) * h.padded() + y) * w.padded() + x) * depth
        };

        let padded_shape = [batch, d.padded(), h.padded(), w.padded(), depth];
        let is_padded = geometry.0.iter().any(|slide| slide.padded() > slide.size);
        let padded_count = padded_shape.into_iter().fold(1, usize::saturating_mul);
        let mut padded = if is_padded {
            Some(node.scratch::<f32>(padded_count)?)
        } else {
            None
        };

        // Where each window starts. Those of single pixels are evenly apart, and need no list.
        let is_pointwise = geometry
            .0
            .iter()
            .all(|slide| slide.taps == 1 && slide.stride == 1);
        let mut starts = node.scratch::<usize>(if is_pointwise { 0 } else { pixels })?;
        for (pixel, start) in cast_mut(&mut starts).iter_mut().enumerate() {
            let [image, z, y, x] = geometry.locate(pixel);
            *start = offset(image, [z * d.stride, y * h.stride, x * w.stride]);
        }
        // The taps along a row are one segment, if nothing lies between them.
        let joined = if w.dilation == 1 && group_depth == depth {
            w.taps
        } else {
            1
        };
        node.claim::<usize>(geometry.taps() / joined)?;
        let segments = (0..geometry.taps()).step_by(joined).map(|tap| {
            offset(
                0,
                [
                    tap / w.taps / h.taps * d.dilation,
                    tap / w.taps % h.taps * h.dilation,
                    tap % w.taps * w.dilation,
                ],
            )
        });
        let segments: Vec<usize> = segments.collect();

        let groups = depth / group_depth;
        let taps = geometry.taps();
        let strides = self.filter_strides;
        let arrangement = Arrangement {
            columns: channels,
            groups,
            taps,
            depth: group_depth,
            strides,
        };
        let mut panels = Panels::new(node, simd, pixels, arrangement, Some(1))?;

        Kernel::of(move |x, y| {
            let elements = match &mut padded {
                Some(padded) => {
                    self.pad(x.get(0), cast_mut(padded), x.workers)?;
                    cast(padded)
                }
                None => x.get(0),
            };
            let left = Left {
                elements,
                starts: cast(&starts),
                stride: depth,
                segments: &segments,
                length: joined * group_depth,
            };
            panels.multiply(left, x.get(1), Finish::new(x.get(2), bounds), y, x.workers)
        })
    }
}
