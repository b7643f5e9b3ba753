//! Depthwise convolution, with vectors along the channels.
#![allow(
    clippy::needless_range_loop,
    reason = "loops over constant ranges unroll into registers"
)]

use std::ops::Range;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::convolution::Convolution;
use super::three_by_three::{Floats, ThreeByThree};
use crate::buffer::cast;
use crate::error::Result;
use crate::kernels::product::Finish;
use crate::kernels::{Kernel, Node};
use crate::simd::{Simd, clamp, load_part, store_part};
use crate::workers::Rows;

/// Pixels that share each load of a weight.
const PIXELS: usize = 4;

impl Convolution {
    /// Each channel has one filter.
    pub(super) fn depthwise(self, node: &Node, simd: Simd) -> Result<Kernel> {
        let [_, h, w] = self.geometry.0;
        let width = w.positions * self.channels;
        let zeros = node.scratch::<f32>(w.size * self.channels)?;

        Kernel::of(move |x, y: &mut [f32]| {
            let input = x.get::<f32>(0);
            let filter = x.get(1);
            let bias = x.get(2);
            let zeros = cast(&zeros);
            x.workers.for_rows(
                y,
                Rows::new(width, 4 * self.geometry.taps()),
                &|first, y| {
                    for (line, y) in (first..).zip(y.chunks_exact_mut(width)) {
                        let image = &input[line / h.positions * h.size * w.size * self.channels..];

                        // The whole image is there, not a ring of its rows.
                        let row_mask = usize::MAX;
                        let row = line % h.positions;
                        Line {
                            convolution: &self,
                            image,
                            row_mask,
                            zeros,
                            filter,
                            bias,
                            row,
                        }
                        .compute(Some(simd), y);
                    }
                },
            )
        })
    }
}

/// One row of the result.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub convolution: &'a Convolution,
    /// With as many channels as the result. It holds each row at the index that the mask leaves.
    pub image: &'a [f32],
    pub row_mask: usize,
    /// As long as a row of the image.
    pub zeros: &'a [f32],
    pub filter: &'a [f32],
    pub bias: &'a [f32],
    pub row: usize,
}

impl<'a> Line<'a> {
    pub fn compute(self, simd: Option<Simd>, y: &mut [f32]) {
        let Self {
            convolution,
            filter,
            bias,
            ..
        } = self;
        match simd {
            Some(simd) if convolution.is_three_by_three(simd) => {
                let mut rows = [None; 3];
                for tap in convolution.geometry.0[1].inside(self.row) {
                    rows[tap] = Some(self.input(tap));
                }
                let format = Floats {
                    bounds: convolution.bounds,
                };
                ThreeByThree {
                    convolution,
                    format,
                    rows,
                    padding: self.zeros,
                    filter,
                    bias,
                    y,
                }
                .compute(simd);
            }
            Some(simd) => simd.run(Tiled(self, y)),
            None => self.plain(y),
        }
    }

    /// The row of the image under a tap.
    #[inline(always)]
    fn input(self, tap: usize) -> &'a [f32] {
        let [_, h, w] = self.convolution.geometry.0;
        let width = w.size * self.convolution.channels;
        &self.image[(h.index(self.row, tap) & self.row_mask) * width..][..width]
    }

    fn plain(self, y: &mut [f32]) {
        let [_, h, w] = self.convolution.geometry.0;
        let channels = self.convolution.channels;

        y.fill(0.0);
        for (pixel, y) in y.chunks_exact_mut(channels).enumerate() {
            for (tap_y, tap_x) in h
                .inside(self.row)
                .flat_map(|y| w.inside(pixel).map(move |x| (y, x)))
            {
                let input = &self.input(tap_y)[w.index(pixel, tap_x) * channels..];
                let weights = &self.filter[(tap_y * w.taps + tap_x) * channels..];
                for ((y, x), weight) in y.iter_mut().zip(input).zip(weights) {
                    *y += x * weight;
                }
            }
        }

        Finish::new(self.bias, self.convolution.bounds).apply(y);
    }
}

/// Any window.
struct Tiled<'a>(Line<'a>, &'a mut [f32]);

/// The taps that neighbouring pixels all have inside the image, and the first of those pixels.
struct Patch {
    rows: Range<usize>,
    columns: Range<usize>,
    pixel: usize,
}

impl SimdOp for Tiled<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self(line, y) = self;
        let lanes = isa.f32().len();
        let [_, h, w] = line.convolution.geometry.0;
        let channels = line.convolution.channels;

        let mut pixel = 0;
        while pixel < w.positions {
            let patch = Patch {
                rows: h.inside(line.row),
                columns: w.inside(pixel),
                pixel,
            };

            // Away from the edges, neighbours have the same taps and are done together. A pixel
            // that is alone takes more channels instead.
            let is_run =
                pixel + PIXELS <= w.positions && w.inside(pixel + PIXELS - 1) == patch.columns;
            let y = &mut y[pixel * channels..];
            let mut channel = 0;
            if is_run {
                while channel + 2 * lanes <= channels {
                    channel += line.tile::<I, PIXELS, 2>(isa, &patch, channel, 2 * lanes, y);
                }
                while channel < channels {
                    channel += line.tile::<I, PIXELS, 1>(
                        isa,
                        &patch,
                        channel,
                        lanes.min(channels - channel),
                        y,
                    );
                }
            } else {
                while channel + 6 * lanes <= channels {
                    channel += line.tile::<I, 1, 6>(isa, &patch, channel, 6 * lanes, y);
                }
                while channel < channels {
                    channel += line.tile::<I, 1, 1>(
                        isa,
                        &patch,
                        channel,
                        lanes.min(channels - channel),
                        y,
                    );
                }
            }
            pixel += if is_run { PIXELS } else { 1 };
        }
    }
}

impl Line<'_> {
    /// Computes `count` channels, which fill `V` vectors, of `P` pixels. Returns `count`.
    #[inline(always)]
    fn tile<I: Isa, const P: usize, const V: usize>(
        self,
        isa: I,
        patch: &Patch,
        channel: usize,
        count: usize,
        y: &mut [f32],
    ) -> usize {
        let f = isa.f32();
        let [_, _, w] = self.convolution.geometry.0;
        let channels = self.convolution.channels;

        let mut sums = [[f.zero(); V]; P];
        if !self.bias.is_empty() {
            for v in 0..V {
                sums[0][v] = load_part(isa, &self.bias[channel..][..count][v * f.len()..]);
            }
            sums = [sums[0]; P];
        }

        let step = w.stride * channels;
        for tap_y in patch.rows.clone() {
            let input = &self.input(tap_y)[channel..];
            let filter = &self.filter[tap_y * w.taps * channels + channel..];
            for tap_x in patch.columns.clone() {
                let weights = &filter[tap_x * channels..][..count];
                let first = w.index(patch.pixel, tap_x) * channels;
                for p in 0..P {
                    let input = &input[first + p * step..first + p * step + count];
                    for v in 0..V {
                        let x = load_part(isa, &input[v * f.len()..]);
                        let weight = load_part(isa, &weights[v * f.len()..]);
                        sums[p][v] = f.mul_add(x, weight, sums[p][v]);
                    }
                }
            }
        }

        let [low, high] = self.convolution.bounds;
        for p in 0..P {
            let y = &mut y[p * channels + channel..][..count];
            for v in 0..V {
                store_part(
                    isa,
                    clamp(isa, sums[p][v], [f.splat(low), f.splat(high)]),
                    &mut y[v * f.len()..],
                );
            }
        }
        count
    }
}
