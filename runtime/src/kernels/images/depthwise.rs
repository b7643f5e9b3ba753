//! Depthwise convolution, with vectors along the channels.
#![allow(clippy::needless_range_loop, reason = "loops over constant ranges unroll into registers")]

use std::ops::Range;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::convolution::Convolution;
use crate::error::Result;
use crate::kernels::Kernel;
use crate::simd::{Simd, clamp, load_part, store_part};
use crate::workers::Rows;

/// Pixels that share each load of a weight.
const PIXELS: usize = 4;

impl Convolution {
    /// Each channel has one filter.
    pub(super) fn depthwise(self, simd: Simd) -> Result<Kernel> {
        let [_, h, w] = self.geometry.0;
        let width = w.positions * self.channels;
        Kernel::of(move |x, y: &mut [f32]| {
            let (input, filter, bias) = (x.get::<f32>(0), x.get(1), x.get(2));
            x.workers.for_rows(y, Rows::new(width, 4 * self.geometry.taps()), &|first, y| {
                for (line, y) in (first..).zip(y.chunks_exact_mut(width)) {
                    let image = &input[line / h.positions * h.size * w.size * self.channels..];
                    simd.run(
                        (Line { convolution: &self, image, filter, bias, row: line % h.positions })
                            .writing(y),
                    );
                }
            })
        })
    }
}

/// One row of the result.
#[derive(Clone, Copy)]
struct Line<'a> {
    convolution: &'a Convolution,
    image: &'a [f32],
    filter: &'a [f32],
    bias: &'a [f32],
    row: usize,
}

struct Writing<'a>(Line<'a>, &'a mut [f32]);

/// The taps that neighbouring pixels all have inside the image, and the first of those pixels.
struct Patch {
    rows: Range<usize>,
    columns: Range<usize>,
    pixel: usize,
}

impl SimdOp for Writing<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (Self(line, y), lanes) = (self, isa.f32().len());
        let ([_, h, w], channels) = (line.convolution.geometry.0, line.convolution.channels);
        let mut pixel = 0;
        while pixel < w.positions {
            let patch = Patch { rows: h.inside(line.row), columns: w.inside(pixel), pixel };
            let is_run = pixel + PIXELS <= w.positions && w.inside(pixel + PIXELS - 1) == patch.columns;
            let (y, mut channel) = (&mut y[pixel * channels..], 0);
            if is_run {
                while channel + 2 * lanes <= channels {
                    channel += line.tile::<I, PIXELS, 2>(isa, &patch, channel, 2 * lanes, y);
                }
                while channel < channels {
                    channel +=
                        line.tile::<I, PIXELS, 1>(isa, &patch, channel, lanes.min(channels - channel), y);
                }
            } else {
                while channel + 6 * lanes <= channels {
                    channel += line.tile::<I, 1, 6>(isa, &patch, channel, 6 * lanes, y);
                }
                while channel < channels {
                    channel += line.tile::<I, 1, 1>(isa, &patch, channel, lanes.min(channels - channel), y);
                }
            }
            pixel += if is_run { PIXELS } else { 1 };
        }
    }
}

impl<'a> Line<'a> {
    fn writing(self, y: &'a mut [f32]) -> Writing<'a> {
        Writing(self, y)
    }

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
        let (f, [_, h, w], channels) = (isa.f32(), self.convolution.geometry.0, self.convolution.channels);
        let mut sums = [[f.zero(); V]; P];
        if !self.bias.is_empty() {
            for v in 0..V {
                sums[0][v] = load_part(isa, &self.bias[channel..][..count][v * f.len()..]);
            }
            sums = [sums[0]; P];
        }
        let step = w.stride * channels;
        for tap_y in patch.rows.clone() {
            let input = &self.image[h.index(self.row, tap_y) * w.size * channels + channel..];
            let filter = &self.filter[tap_y * w.taps * channels + channel..];
            for tap_x in patch.columns.clone() {
                let (weights, first) =
                    (&filter[tap_x * channels..][..count], w.index(patch.pixel, tap_x) * channels);
                for p in 0..P {
                    let input = &input[first + p * step..first + p * step + count];
                    for v in 0..V {
                        let (x, weight) =
                            (load_part(isa, &input[v * f.len()..]), load_part(isa, &weights[v * f.len()..]));
                        sums[p][v] = f.mul_add(x, weight, sums[p][v]);
                    }
                }
            }
        }
        for p in 0..P {
            let y = &mut y[p * channels + channel..][..count];
            for v in 0..V {
                store_part(isa, clamp(isa, sums[p][v], self.convolution.bounds), &mut y[v * f.len()..]);
            }
        }
        count
    }
}
