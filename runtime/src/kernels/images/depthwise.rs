//! Depthwise convolution, with vectors along the channels.
#![allow(clippy::needless_range_loop, reason = "loops over constant ranges unroll into registers")]

use std::ops::Range;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::convolution::Convolution;
use crate::error::Result;
use crate::kernels::Kernel;
use crate::kernels::product::Finish;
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
            let input = x.get::<f32>(0);
            let filter = x.get(1);
            let bias = x.get(2);
            x.workers.for_rows(y, Rows::new(width, 4 * self.geometry.taps()), &|first, y| {
                for (line, y) in (first..).zip(y.chunks_exact_mut(width)) {
                    let image = &input[line / h.positions * h.size * w.size * self.channels..];
                    let (row_mask, row) = (usize::MAX, line % h.positions);
                    Line { convolution: &self, image, row_mask, filter, bias, row }.compute(Some(simd), y);
                }
            })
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
    pub filter: &'a [f32],
    pub bias: &'a [f32],
    pub row: usize,
}

impl<'a> Line<'a> {
    pub fn compute(self, simd: Option<Simd>, y: &mut [f32]) {
        let ([_, h, w], channels) = (self.convolution.geometry.0, self.convolution.channels);
        let is_usual = [h.taps, w.taps, w.dilation] == [3, 3, 1] && w.stride <= 2;
        match simd {
            Some(simd) if is_usual && channels >= simd.lanes() => simd.run(Sliding(self, y)),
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
        let ([_, h, w], channels) = (self.convolution.geometry.0, self.convolution.channels);
        y.fill(0.0);
        for (pixel, y) in y.chunks_exact_mut(channels).enumerate() {
            for (tap_y, tap_x) in h.inside(self.row).flat_map(|y| w.inside(pixel).map(move |x| (y, x))) {
                let input = &self.input(tap_y)[w.index(pixel, tap_x) * channels..];
                let weights = &self.filter[(tap_y * w.taps + tap_x) * channels..];
                y.iter_mut().zip(input).zip(weights).for_each(|((y, x), weight)| *y += x * weight);
            }
        }
        Finish { bias: self.bias, bounds: self.convolution.bounds }.apply(y);
    }
}

/// A window of 3 by 3, the usual one. Its weights stay in registers, and each input is loaded once for a row.
struct Sliding<'a>(Line<'a>, &'a mut [f32]);

impl SimdOp for Sliding<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (Self(line, y), f) = (self, isa.f32());
        let ([_, h, w], channels) = (line.convolution.geometry.0, line.convolution.channels);
        let bounds = [f.splat(line.convolution.bounds[0]), f.splat(line.convolution.bounds[1])];
        let mut rows = [&[][..]; 3];
        let mut coming = [y.as_ptr_range().end; 2];
        for tap in h.inside(line.row) {
            rows[tap] = line.input(tap);
            coming[0] = rows[tap].as_ptr_range().end;
        }
        for block in 0..channels.div_ceil(f.len()) {
            // The last block overlaps the one before, rather than being short.
            let channel = (block * f.len()).min(channels - f.len());
            let bias = if line.bias.is_empty() { f.zero() } else { f.load(&line.bias[channel..]) };
            let mut weights = [[f.zero(); 3]; 3];
            for tap in 0..9 {
                weights[tap % 3][tap / 3] = f.load(&line.filter[tap * channels + channel..]);
            }
            let mut columns =
                Columns { rows, offset: channel.wrapping_sub(w.margin * channels), step: channels };
            let mut sum = weigh(isa, columns.next(isa), weights[0], bias);
            let pixels = y[channel..].chunks_mut(channels);
            // The CPU cannot guess from these strides that the next line goes on where this one ends.
            let mut fetch = |vectors: usize| {
                for v in (0..vectors * f.len()).step_by(16) {
                    f.prefetch(coming[0].wrapping_add(v));
                }
                f.prefetch(coming[1]);
                coming = [coming[0].wrapping_add(vectors * f.len()), coming[1].wrapping_add(f.len())];
            };
            if w.stride == 1 {
                let second = columns.next(isa);
                let mut following = weigh(isa, second, weights[0], bias);
                sum = weigh(isa, second, weights[1], sum);
                for y in pixels {
                    fetch(1);
                    let column = columns.next(isa);
                    f.store(clamp(isa, weigh(isa, column, weights[2], sum), bounds), y);
                    (sum, following) =
                        (weigh(isa, column, weights[1], following), weigh(isa, column, weights[0], bias));
                }
            } else {
                for y in pixels {
                    fetch(4);
                    sum = weigh(isa, columns.next(isa), weights[1], sum);
                    let column = columns.next(isa);
                    f.store(clamp(isa, weigh(isa, column, weights[2], sum), bounds), y);
                    sum = weigh(isa, column, weights[0], bias);
                }
            }
        }
    }
}

/// One vector of channels from each of three rows, pixel after pixel. Whatever lies outside is zero.
struct Columns<'a> {
    rows: [&'a [f32]; 3],
    offset: usize,
    step: usize,
}

impl Columns<'_> {
    #[inline(always)]
    fn next<I: Isa>(&mut self, isa: I) -> [I::F32; 3] {
        let (f, mut column) = (isa.f32(), [isa.f32().zero(); 3]);
        for r in 0..3 {
            if let Some(vector) = self.rows[r].get(self.offset..self.offset.wrapping_add(f.len())) {
                column[r] = f.load(vector);
            }
        }
        self.offset = self.offset.wrapping_add(self.step);
        column
    }
}

#[inline(always)]
fn weigh<I: Isa>(isa: I, column: [I::F32; 3], weights: [I::F32; 3], sum: I::F32) -> I::F32 {
    let f = isa.f32();
    f.mul_add(column[2], weights[2], f.mul_add(column[1], weights[1], f.mul_add(column[0], weights[0], sum)))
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
        let (f, [_, _, w], channels) = (isa.f32(), self.convolution.geometry.0, self.convolution.channels);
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
                store_part(isa, clamp(isa, sums[p][v], [f.splat(low), f.splat(high)]), &mut y[v * f.len()..]);
            }
        }
        count
    }
}
