//! A 3 by 3 convolution by Winograd's method, which takes 16 products for a tile of 2 by 2 pixels,
//! not 36.
//!
//! Along one axis, inputs `a b c d` and weights `u v w` give the results `p + q + r` and `q - r -
//! s`, where
//!
//! ```text
//! p = (a - c) u    q = (b + c) (u + v + w) / 2    r = (c - b) (u - v + w) / 2    s = (b - d) w
//! ```
//!
//! Each of the 16 is a group of one matrix product, which sums over the channels.
#![allow(
    clippy::needless_range_loop,
    reason = "loops over constant ranges unroll into registers"
)]

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::convolution::Convolution;
use crate::buffer::{cast, cast_mut};
use crate::error::Result;
use crate::kernels::product::{Arrangement, Finish, Left, Panels};
use crate::kernels::spaces::Spaces;
use crate::kernels::{Kernel, Node};
use crate::simd::{MOST_LANES, Simd, clamp};

const TERMS: usize = 16;
/// The tiles that are multiplied at once, if the image has as many.
const BAND: usize = 48;
/// Fewer do not repay the reading of the larger weights.
const FEWEST_TILES: usize = 16;

impl Convolution {
    pub(super) fn suits_winograd(self, node: &Node) -> bool {
        let [d, h, w] = self.geometry.0;
        let is_usual = [h, w]
            .iter()
            .all(|slide| [slide.taps, slide.stride, slide.dilation] == [3, 1, 1]);
        let is_flat = node.shape(0).len() == 4 && d.taps == 1 && self.group_depth == self.depth;

        // Below this, the transforms cost more than the products that they save.
        let tiles = h.positions.div_ceil(2) * w.positions.div_ceil(2);
        let is_large = self.depth.min(self.channels) >= 32 && tiles >= FEWEST_TILES;
        // Half of each tile would lie outside an image of one line.
        let fills_tiles = h.positions.min(w.positions) > 1;
        is_usual && is_flat && is_large && fills_tiles && node.is_constant(1)
    }

    pub(super) fn winograd(self, node: &Node, simd: Simd) -> Result<Kernel> {
        let [_, h, w] = self.geometry.0;
        let Self {
            depth, channels, ..
        } = self;

        let [down, across] = [h, w].map(|slide| slide.positions.div_ceil(2));
        let band_rows = down.div_ceil((down * across / BAND).max(1));
        // The padding keeps the rows of the left factor out of one another's cache sets.
        let tiles = band_rows * across;
        let stride = TERMS * depth + MOST_LANES;
        let columns = TERMS * channels;
        let spaces = Spaces::new(
            node,
            [stride, columns].map(|row| row.saturating_mul(4 * tiles)),
        )?;

        let arrangement = Arrangement {
            columns,
            groups: TERMS,
            taps: 1,
            depth,
            strides: [depth, 0, 1],
        };
        let panels = Panels::of_derived(node, simd, tiles, arrangement, &|filter, spread| {
            spread_filter(filter, depth, spread);
        })?;
        let zeros = node.scratch::<f32>(depth.max(channels))?;

        Kernel::of(move |x, y: &mut [f32]| {
            let zeros = cast(&zeros);
            let line = w.positions * channels;
            let bias = if x.bytes(2).is_empty() {
                zeros
            } else {
                x.get(2)
            };
            let images = x.get(0).chunks_exact(h.size * w.size * depth);

            for (image, y) in images.zip(y.chunks_exact_mut(h.positions * line)) {
                x.workers.try_parts(y, 2 * band_rows * line, &|band, y| {
                    spaces.lend(|[terms, products]| {
                        let tiles = y.len().div_ceil(2 * line) * across;
                        let terms = &mut cast_mut(terms)[..tiles * stride];
                        let products = &mut cast_mut(products)[..tiles * columns];

                        simd.run(Spread {
                            convolution: &self,
                            image,
                            zeros,
                            first_row: 2 * band * band_rows,
                            terms,
                        });

                        let left = Left {
                            elements: terms,
                            starts: &[],
                            stride,
                            segments: &[0],
                            length: depth,
                        };
                        panels.multiply_packed(
                            left,
                            tiles,
                            Finish::NOTHING,
                            products,
                            x.workers,
                        )?;

                        simd.run(Collect {
                            convolution: &self,
                            products,
                            bias,
                            y,
                        });
                        Ok(())
                    })?
                })?;
            }
            Ok(())
        })
    }
}

/// From `[channels, 3, 3, depth]` to `[4, 4, channels, depth]`, which holds zeros.
fn spread_filter(filter: &[f32], depth: usize, spread: &mut [f32]) {
    const SHARES: [[f32; 3]; 4] = [
        [1.0, 0.0, 0.0],
        [0.5, 0.5, 0.5],
        [0.5, -0.5, 0.5],
        [0.0, 0.0, 1.0],
    ];

    for (term, matrix) in spread.chunks_exact_mut(filter.len() / 9).enumerate() {
        for (y, taps) in matrix
            .chunks_exact_mut(depth)
            .zip(filter.chunks_exact(9 * depth))
        {
            for (tap, weights) in taps.chunks_exact(depth).enumerate() {
                let share = SHARES[term / 4][tap / 3] * SHARES[term % 4][tap % 3];
                if share != 0.0 {
                    for (y, weight) in y.iter_mut().zip(weights) {
                        *y += share * weight;
                    }
                }
            }
        }
    }
}

/// Where the vectors of `count` channels start. The last overlaps the one before, rather than being
/// short.
#[inline(always)]
fn blocks(count: usize, lanes: usize) -> impl Iterator<Item = usize> {
    (0..count.div_ceil(lanes)).map(move |block| (block * lanes).min(count - lanes))
}

/// Makes a row of the left factor from the 4 by 4 pixels of each tile.
struct Spread<'a> {
    convolution: &'a Convolution,
    image: &'a [f32],
    zeros: &'a [f32],
    first_row: usize,
    terms: &'a mut [f32],
}

impl SimdOp for Spread<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        #[inline(always)]
        fn spread<I: Isa>(isa: I, [a, b, c, d]: [I::F32; 4]) -> [I::F32; 4] {
            let f = isa.f32();
            [f.sub(a, c), f.add(b, c), f.sub(c, b), f.sub(b, d)]
        }

        let f = isa.f32();
        let [_, h, w] = self.convolution.geometry.0;
        let depth = self.convolution.depth;
        let across = w.positions.div_ceil(2);
        for (tile, terms) in self
            .terms
            .chunks_exact_mut(TERMS * depth + MOST_LANES)
            .enumerate()
        {
            // A pixel in the padding reads zeros.
            let mut pixels = [&self.zeros[..depth]; TERMS];
            for at in 0..TERMS {
                let y = h.index(self.first_row + tile / across * 2, at / 4);
                let x = w.index(tile % across * 2, at % 4);
                if y < h.size && x < w.size {
                    pixels[at] = &self.image[(y * w.size + x) * depth..][..depth];
                }
            }

            // The transform is applied along the rows, and then along the columns.
            for channel in blocks(depth, f.len()) {
                let mut rows = [[f.zero(); 4]; 4];
                for r in 0..4 {
                    for c in 0..4 {
                        rows[r][c] = f.load(&pixels[4 * r + c][..depth][channel..]);
                    }
                    rows[r] = spread(isa, rows[r]);
                }
                for c in 0..4 {
                    let column = spread(isa, [rows[0][c], rows[1][c], rows[2][c], rows[3][c]]);
                    for r in 0..4 {
                        f.store(column[r], &mut terms[(4 * r + c) * depth + channel..]);
                    }
                }
            }
        }
    }
}

/// Makes the 2 by 2 pixels of each tile from its products.
struct Collect<'a> {
    convolution: &'a Convolution,
    products: &'a [f32],
    bias: &'a [f32],
    y: &'a mut [f32],
}

impl SimdOp for Collect<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        #[inline(always)]
        fn collect<I: Isa>(isa: I, [p, q, r, s]: [I::F32; 4]) -> [I::F32; 2] {
            let f = isa.f32();
            [f.add(f.add(p, q), r), f.sub(f.sub(q, r), s)]
        }

        let f = isa.f32();
        let &Convolution {
            geometry,
            channels,
            bounds,
            ..
        } = self.convolution;
        let width = geometry.0[2].positions;
        let bounds = [f.splat(bounds[0]), f.splat(bounds[1])];

        for (tile, products) in self.products.chunks_exact(TERMS * channels).enumerate() {
            let y = tile / width.div_ceil(2) * 2;
            let x = tile % width.div_ceil(2) * 2;
            let pixels = &mut self.y[(y * width + x) * channels..];
            let is_inside = [true, x + 1 < width];

            for channel in blocks(channels, f.len()) {
                let mut rows = [[f.zero(); 2]; 4];
                let bias = f.load(&self.bias[channel..]);
                for r in 0..4 {
                    let mut row = [f.zero(); 4];
                    for c in 0..4 {
                        row[c] = f.load(&products[(4 * r + c) * channels + channel..]);
                    }
                    rows[r] = collect(isa, row);
                }

                // With an odd size, the last tiles reach beyond the result.
                for c in 0..2 {
                    let column = collect(isa, [rows[0][c], rows[1][c], rows[2][c], rows[3][c]]);
                    for r in 0..2 {
                        let at = (r * width + c) * channels + channel;
                        if is_inside[c] && at < pixels.len() {
                            f.store(
                                clamp(isa, f.add(column[r], bias), bounds),
                                &mut pixels[at..],
                            );
                        }
                    }
                }
            }
        }
    }
}
