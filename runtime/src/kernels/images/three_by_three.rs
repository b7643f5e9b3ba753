//! Depthwise convolution by the usual window of 3 by 3. A run of neighbouring pixels shares each load
//! of an input or a weight, and goes through the channels, so that memory is read in order.
#![allow(
    clippy::needless_range_loop,
    reason = "loops over constant ranges unroll into registers"
)]

use std::ops::Range;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::convolution::Convolution;
use crate::simd::{Simd, clamp, unroll};

/// The rows and the columns of the image under a run.
const ROWS: usize = 3;
const COLUMNS: usize = 9;

/// The pixels of a run.
const fn pixels(stride: usize) -> usize {
    (COLUMNS - 3) / stride + 1
}

/// How the elements of the image and the result are stored. The sums are floats either way.
pub(super) trait Format: Copy {
    type Element;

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
    pub(super) fn is_three_by_three(&self, simd: Simd) -> bool {
        let [_, h, w] = self.geometry.0;
        [h.taps, w.taps, w.dilation] == [3, 3, 1]
            && w.stride <= 2
            && w.positions >= pixels(w.stride)
            && self.channels >= simd.lanes()
    }
}

/// One row of the result.
pub(super) struct ThreeByThree<'a, F: Format> {
    pub convolution: &'a Convolution,
    pub format: F,
    /// The rows under the window, with as many channels as the result. One that would add only
    /// zeros may be absent.
    pub rows: [Option<&'a [F::Element]>; 3],
    /// A row of what lies outside the image.
    pub padding: &'a [F::Element],
    pub filter: &'a [f32],
    pub bias: &'a [f32],
    pub y: &'a mut [F::Element],
}

impl<F: Format> ThreeByThree<'_, F> {
    pub fn compute(self, simd: Simd) {
        match self.convolution.geometry.0[2].stride {
            1 => simd.run(Runs::<F, { pixels(1) }, 1>(self)),
            _ => simd.run(Runs::<F, { pixels(2) }, 2>(self)),
        }
    }
}

/// Runs of `P` pixels, at the stride `S`.
struct Runs<'a, F: Format, const P: usize, const S: usize>(ThreeByThree<'a, F>);

impl<F: Format, const P: usize, const S: usize> SimdOp for Runs<'_, F, P, S> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ThreeByThree {
            convolution,
            format,
            rows,
            padding,
            filter,
            bias,
            y,
        } = self.0;
        let f = isa.f32();
        let [_, _, w] = convolution.geometry.0;
        let channels = convolution.channels;

        // Every slice below has the length `channels`, so one check of bounds serves them all.
        let mut taps = [[filter; 3]; 3];
        for tap in 0..9 {
            taps[tap / 3][tap % 3] = &filter[tap * channels..][..channels];
        }

        // The last run overlaps the one before, rather than being short, and so does the last block
        // of channels.
        for run in 0..w.positions.div_ceil(P) {
            let first = (run * P).min(w.positions - P);
            let mut inputs = [[&padding[..channels]; COLUMNS]; 3];
            for c in 0..COLUMNS {
                let column = w.index(first, c);
                if column < w.size {
                    for r in 0..3 {
                        inputs[r][c] = &rows[r].unwrap_or(padding)[column * channels..][..channels];
                    }
                }
            }

            let mut targets: [&mut [F::Element]; P] = std::array::from_fn(|_| Default::default());
            let mut rest = &mut y[first * channels..];
            for target in &mut targets {
                (*target, rest) = rest.split_at_mut(channels);
            }

            for block in 0..channels.div_ceil(f.len()) {
                let channel = (block * f.len()).min(channels - f.len());
                let mut sums = [f.zero(); P];
                if !bias.is_empty() {
                    sums = [f.load(&bias[channel..]); P];
                }

                // In WebAssembly, these branches also keep all rows from being loaded before any is
                // summed, which would spill.
                unroll!(for r in 0..ROWS {
                    if rows[r].is_some() {
                        add_row::<I, F, P, S>(
                            isa,
                            format,
                            &mut sums,
                            &inputs[r],
                            &taps[r],
                            channel..channels,
                        );
                    }
                });

                // No store has a condition, or the compiler would move each sum's products into it.
                let store = format.storer(isa, channel);
                unroll!(for p in 0..P {
                    store(sums[p], &mut targets[p][channel..channels]);
                });
            }
        }
    }
}

/// Adds one row of the window, for the first vector of `channels`.
#[inline(always)]
fn add_row<I: Isa, F: Format, const P: usize, const S: usize>(
    isa: I,
    format: F,
    sums: &mut [I::F32; P],
    inputs: &[&[F::Element]; COLUMNS],
    taps: &[&[f32]; 3],
    channels: Range<usize>,
) {
    let f = isa.f32();
    let mut weights = [f.zero(); 3];
    for tap in 0..3 {
        weights[tap] = f.load(&taps[tap][channels.clone()]);
    }

    // Each input is in up to three windows, whose sums need not wait for one another.
    for column in 0..COLUMNS {
        let input = format.load(isa, &inputs[column][channels.clone()]);
        unroll!(for p in 0..P {
            if let Some(&weight) = weights.get(column.wrapping_sub(p * S)) {
                sums[p] = f.mul_add(input, weight, sums[p]);
            }
        });
    }
}
