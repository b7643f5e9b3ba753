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
        let columns = rows[0]
            .chunks_exact(channels)
            .zip(rows[1].chunks_exact(channels))
            .zip(rows[2].chunks_exact(channels));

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
            let padding = [f.splat(format.padding()); 3];
            let mut columns = columns.clone();
            let mut pixels = y.chunks_exact_mut(channels);

            // The window starts in the margin, if there is one.
            let first = match w.margin {
                0 => load(isa, format, columns.next(), channel),
                _ => padding,
            };
            let mut sum = weigh(isa, first, weights[0], bias);

            // A column is in three windows, so the sums of the next two are always under way.
            if w.stride == 1 {
                let second = load(isa, format, columns.next(), channel);
                let mut following = weigh(isa, second, weights[0], bias);
                sum = weigh(isa, second, weights[1], sum);

                for (column, y) in columns.zip(&mut pixels) {
                    let column = load(isa, format, Some(column), channel);
                    store(weigh(isa, column, weights[2], sum), &mut y[channel..]);
                    sum = weigh(isa, column, weights[1], following);
                    following = weigh(isa, column, weights[0], bias);
                }

                // The last window may reach into the margin after the image.
                if let Some(y) = pixels.next() {
                    store(weigh(isa, padding, weights[2], sum), &mut y[channel..]);
                }
            } else {
                // With a stride of 2, the last column of one window is the first of the next.
                for y in pixels {
                    let column = load(isa, format, columns.next(), channel);
                    sum = weigh(isa, column, weights[1], sum);
                    let column = load(isa, format, columns.next(), channel);
                    store(weigh(isa, column, weights[2], sum), &mut y[channel..]);
                    sum = weigh(isa, column, weights[0], bias);
                }
            }
        }
    }
}

/// The channels of a pixel in each of three rows.
type Column<'a, T> = ((&'a [T], &'a [T]), &'a [T]);

/// One vector of channels from each row. Beyond the image there is no column.
#[inline(always)]
fn load<I: Isa, F: Format>(
    isa: I,
    format: F,
    column: Option<Column<F::Element>>,
    channel: usize,
) -> [I::F32; 3] {
    match column {
        Some(((top, middle), bottom)) => [
            format.load(isa, &top[channel..]),
            format.load(isa, &middle[channel..]),
            format.load(isa, &bottom[channel..]),
        ],
        None => [isa.f32().splat(format.padding()); 3],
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
