//! Depthwise convolution by the usual window of 3 by 3. Its weights stay in registers, and each
//! input is loaded once for a row of the result.
#![allow(
    clippy::needless_range_loop,
    reason = "loops over constant ranges unroll into registers"
)]

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::convolution::Convolution;
use crate::simd::{Simd, clamp};

/// How the elements of the image and the result are stored. The sums are floats either way.
pub(super) trait Format: Copy {
    type Element;

    /// What lies outside the image.
    fn padding(self) -> f32;
    fn load<I: Isa>(self, isa: I, source: &[Self::Element]) -> I::F32;
    /// For the vector of channels that starts at `channel`.
    fn storer<I: Isa>(self, isa: I, channel: usize) -> impl Fn(I::F32, &mut [Self::Element]);
}

#[derive(Clone, Copy)]
pub(super) struct Floats {
    pub bounds: [f32; 2],
}

impl Format for Floats {
    type Element = f32;

    #[inline(always)]
    fn padding(self) -> f32 {
        0.0
    }

    #[inline(always)]
    fn load<I: Isa>(self, isa: I, source: &[f32]) -> I::F32 {
        isa.f32().load(source)
    }

    #[inline(always)]
    fn storer<I: Isa>(self, isa: I, _: usize) -> impl Fn(I::F32, &mut [f32]) {
        let bounds = [
            isa.f32().splat(self.bounds[0]),
            isa.f32().splat(self.bounds[1]),
        ];
        #[inline(always)]
        move |sums, target| isa.f32().store(clamp(isa, sums, bounds), target)
    }
}

impl Convolution {
    pub(super) fn suits_sliding(&self, simd: Simd) -> bool {
        let [_, h, w] = self.geometry.0;
        [h.taps, w.taps, w.dilation] == [3, 3, 1] && w.stride <= 2 && self.channels >= simd.lanes()
    }
}

/// One row of the result.
pub(super) struct Sliding<'a, F: Format> {
    pub convolution: &'a Convolution,
    pub format: F,
    /// The rows under the window, with as many channels as the result. Those outside the image hold
    /// padding.
    pub rows: [&'a [F::Element]; 3],
    pub filter: &'a [f32],
    pub bias: &'a [f32],
    pub y: &'a mut [F::Element],
}

impl<F: Format> SimdOp for Sliding<'_, F> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self {
            convolution,
            format,
            rows,
            filter,
            bias,
            y,
        } = self;
        let f = isa.f32();
        let [_, _, w] = convolution.geometry.0;
        let channels = convolution.channels;
        // Rows that are known to be equally long share one check of bounds.
        let rows = [
            rows[0],
            &rows[1][..rows[0].len()],
            &rows[2][..rows[0].len()],
        ];
        let mut coming = [rows[2], y].map(|line| line.as_ptr_range().end.cast::<f32>());
        // The CPU cannot guess from these strides that the next line goes on where this one ends.
        // Bytes need less.
        let mut fetch = |vectors: usize| {
            if size_of::<F::Element>() == size_of::<f32>() {
                for v in (0..vectors * f.len()).step_by(16) {
                    f.prefetch(coming[0].wrapping_add(v));
                }
                f.prefetch(coming[1]);
                coming = [
                    coming[0].wrapping_add(vectors * f.len()),
                    coming[1].wrapping_add(f.len()),
                ];
            }
        };

        for block in 0..channels.div_ceil(f.len()) {
            // The last block overlaps the one before, rather than being short.
            let channel = (block * f.len()).min(channels - f.len());
            let bias = if bias.is_empty() {
                f.zero()
            } else {
                f.load(&bias[channel..])
            };

            // By column, since the window moves a column at a time.
            let mut weights = [[f.zero(); 3]; 3];
            for tap in 0..9 {
                weights[tap % 3][tap / 3] = f.load(&filter[tap * channels + channel..]);
            }

            let store = format.storer(isa, channel);
            let offset = channel.wrapping_sub(w.margin * channels);
            let mut columns = Columns {
                format,
                rows,
                offset,
                step: channels,
            };
            let mut sum = weigh(isa, columns.next(isa), weights[0], bias);
            let pixels = y[channel..].chunks_mut(channels);

            // A column is in three windows, so the sums of the next two are always under way.
            if w.stride == 1 {
                let second = columns.next(isa);
                let mut following = weigh(isa, second, weights[0], bias);
                sum = weigh(isa, second, weights[1], sum);
                for y in pixels {
                    fetch(1);
                    let column = columns.next(isa);
                    store(weigh(isa, column, weights[2], sum), y);
                    (sum, following) = (
                        weigh(isa, column, weights[1], following),
                        weigh(isa, column, weights[0], bias),
                    );
                }
            } else {
                // With a stride of 2, the last column of one window is the first of the next.
                for y in pixels {
                    fetch(4);
                    sum = weigh(isa, columns.next(isa), weights[1], sum);
                    let column = columns.next(isa);
                    store(weigh(isa, column, weights[2], sum), y);
                    sum = weigh(isa, column, weights[0], bias);
                }
            }
        }
    }
}

/// One vector of channels from each of three rows, pixel after pixel.
struct Columns<'a, F: Format> {
    format: F,
    rows: [&'a [F::Element]; 3],
    offset: usize,
    step: usize,
}

impl<F: Format> Columns<'_, F> {
    #[inline(always)]
    fn next<I: Isa>(&mut self, isa: I) -> [I::F32; 3] {
        let f = isa.f32();
        let mut column = [f.splat(self.format.padding()); 3];
        let range = self.offset..self.offset.wrapping_add(f.len());

        // In the margin before, the offset has wrapped around, and so is out of range too.
        if self.rows[0].get(range.clone()).is_some() {
            for r in 0..3 {
                column[r] = self.format.load(isa, &self.rows[r][range.clone()]);
            }
        }
        self.offset = self.offset.wrapping_add(self.step);
        column
    }
}

#[inline(always)]
fn weigh<I: Isa>(isa: I, column: [I::F32; 3], weights: [I::F32; 3], sum: I::F32) -> I::F32 {
    let f = isa.f32();
    f.mul_add(
        column[2],
        weights[2],
        f.mul_add(column[1], weights[1], f.mul_add(column[0], weights[0], sum)),
    )
}
