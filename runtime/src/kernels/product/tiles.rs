//! The inner loops of a product: a few rows by one panel, summed in registers.
#![allow(
    clippy::needless_range_loop,
    reason = "loops over constant ranges unroll into registers"
)]

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::Finish;
use super::panels::Panel;
use super::{row, shallow};
use crate::simd::{MOST_LANES, Simd, clamp, load_part, unroll};

/// Six rows take all 15 registers that V8 has on x86, and leave none for a product that is not fused
/// with its sum.
pub(super) const TILE_ROWS: usize = if cfg!(all(
    target_family = "wasm",
    not(target_feature = "relaxed-simd")
)) {
    4
} else {
    6
};

/// The most vectors across a panel for which the sums of a tile fit the registers. AVX2 has 16, and
/// so has the x86 that WebAssembly may run on. The others have 32.
pub(super) fn widest_panel(lanes: usize, rows: usize) -> usize {
    let has_few_registers = lanes == 8 || cfg!(target_family = "wasm");
    if rows > 2 && has_few_registers { 2 } else { 4 }
}

/// The left factor. A row is made of segments, so that it can be the window of a convolution.
#[derive(Clone, Copy)]
pub(in crate::kernels) struct Left<'a> {
    pub elements: &'a [f32],
    /// Where each row starts. If this is empty, rows are `stride` apart.
    pub starts: &'a [usize],
    pub stride: usize,
    /// Where each segment starts within a row.
    pub segments: &'a [usize],
    /// The elements in a segment.
    pub length: usize,
}

impl<'a> Left<'a> {
    /// A matrix whose rows have `depth` elements.
    pub fn dense(elements: &'a [f32], depth: usize) -> Self {
        Self {
            elements,
            starts: &[],
            stride: depth,
            segments: &[0],
            length: depth,
        }
    }
    #[inline(always)]
    pub(super) fn start(&self, row: usize) -> usize {
        self.starts.get(row).copied().unwrap_or(row * self.stride)
    }
}

/// Some rows of a product by some of its panels.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub left: Left<'a>,
    pub packed: &'a [f32],
    pub panels: &'a [Panel],
    pub finish: Finish<'a>,
    pub first_row: usize,
    pub rows: usize,
    /// The column at which `y` starts, and the columns of the whole product.
    pub first_column: usize,
    pub columns: usize,
    pub is_backward: bool,
}

impl Block<'_> {
    #[inline]
    pub fn compute(&self, simd: Simd, y: &mut [f32]) {
        if self.rows == 1 && self.left.segments.len() == 1 {
            return row::multiply(simd, self, y);
        }
        self.compute_tiles(simd, y);
    }

    fn compute_tiles(&self, simd: Simd, y: &mut [f32]) {
        // Fewer than four rows cannot hide the latency, so a rest of one or two takes from the last
        // tile.
        let spare = if let 1 | 2 = self.rows % TILE_ROWS {
            3
        } else {
            0
        };
        let tiled = self.rows.saturating_sub(spare) / TILE_ROWS * TILE_ROWS;
        let shallow_panels = shallow::multiply(simd, self, tiled, y);

        for turn in 0..self.panels.len() {
            let index = if self.is_backward {
                self.panels.len() - 1 - turn
            } else {
                turn
            };
            let panel = &self.panels[index];
            let mut row = if index < shallow_panels { tiled } else { 0 };

            // Covers the rows up to `$end` with as many tiles of this height as fit.
            macro_rules! strip {
                ($rows:literal until $end:expr) => {
                    if $end - row >= $rows {
                        let block = self;
                        let end = $end;
                        row = match panel.vectors {
                            1 => simd.run(Strip::<$rows, 1> {
                                block,
                                panel,
                                row,
                                end,
                                y,
                            }),
                            2 => simd.run(Strip::<$rows, 2> {
                                block,
                                panel,
                                row,
                                end,
                                y,
                            }),
                            _ => simd.run(Strip::<$rows, 4> {
                                block,
                                panel,
                                row,
                                end,
                                y,
                            }),
                        };
                    }
                };
            }
            if TILE_ROWS == 6 {
                strip!(6 until tiled);
            }
            strip!(4 until self.rows);
            strip!(3 until self.rows);
            strip!(2 until self.rows);
            strip!(1 until self.rows);
            debug_assert_eq!(row, self.rows);
        }
    }
}

/// As many tiles of `R` rows by `V` vectors as fit from `row` to `end`. Returns the next row.
struct Strip<'a, const R: usize, const V: usize> {
    block: &'a Block<'a>,
    panel: &'a Panel,
    row: usize,
    end: usize,
    y: &'a mut [f32],
}

impl<const R: usize, const V: usize> SimdOp for Strip<'_, R, V> {
    type Output = usize;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> usize {
        let Self {
            block,
            panel,
            mut row,
            end,
            y,
        } = self;

        // The condition is a constant, so no code is made for such a tile.
        if widest_panel(isa.f32().len(), R) < V {
            unreachable!("this tile would not fit the registers");
        }

        let f = isa.f32();
        let mut biases = [isa.f32().zero(); V];
        if !block.finish.bias.is_empty() {
            for v in 0..V {
                biases[v] = load_part(isa, &block.finish.bias[panel.first_column + v * f.len()..]);
            }
        }

        let is_bounded = block.finish.bounds != Finish::NOTHING.bounds;

        while row + R <= end {
            let y = &mut y[row * block.columns + panel.first_column - block.first_column..];
            // With a short depth, stores that miss the cache would take longer than the sums.
            for r in 0..R {
                for v in (0..V * f.len()).step_by(16) {
                    f.prefetch(y.as_ptr().wrapping_add((R + r) * block.columns + v));
                }
            }

            let place = (block.first_row + row) * block.columns + panel.first_column;
            let residual = block.finish.residual.get(place..).unwrap_or_default();
            if !residual.is_empty() {
                for r in 0..R {
                    for v in (0..V * f.len()).step_by(16) {
                        f.prefetch(residual.as_ptr().wrapping_add((R + r) * block.columns + v));
                    }
                }
            }

            let mut sums = block.accumulate::<I, R, V>(isa, panel, row, biases);
            if !residual.is_empty() {
                unroll!(for r in 0..R {
                    let residual = &residual[r * block.columns..];
                    unroll!(for v in 0..V {
                        sums[r][v] = f.add(sums[r][v], load_part(isa, &residual[v * f.len()..]));
                    });
                });
            }
            if is_bounded {
                let bounds = [
                    f.splat(block.finish.bounds[0]),
                    f.splat(block.finish.bounds[1]),
                ];
                for r in 0..R {
                    for v in 0..V {
                        sums[r][v] = clamp(isa, sums[r][v], bounds);
                    }
                }
            }

            // A panel with padding goes by way of a buffer, so that the stores stay whole vectors.
            if panel.columns == V * f.len() {
                store(isa, sums, y, block.columns);
            } else {
                let mut whole = [[[0.0; MOST_LANES]; V]; R];
                let whole = whole.as_flattened_mut().as_flattened_mut();
                let stride = V * f.len();
                store(isa, sums, whole, stride);
                copy_rows(
                    &whole[..R * stride],
                    stride,
                    y,
                    block.columns,
                    panel.columns,
                );
            }
            row += R;
        }
        row
    }
}

impl Block<'_> {
    #[inline(always)]
    fn accumulate<I: Isa, const R: usize, const V: usize>(
        &self,
        isa: I,
        panel: &Panel,
        row: usize,
        biases: [I::F32; V],
    ) -> [[I::F32; V]; R] {
        let f = isa.f32();
        let Left {
            elements,
            starts,
            stride,
            segments,
            length,
        } = self.left;
        let width = V * f.len();
        let first_row = self.first_row + row;
        let mut sums = [biases; R];

        let starts: [usize; R] = match starts.get(first_row..).and_then(<[usize]>::first_chunk) {
            Some(starts) => *starts,
            None => std::array::from_fn(|r| (first_row + r) * stride),
        };
        let mut weights = &self.packed[panel.offset..];
        // The first four tiles each fetch a quarter of the next panel, which hides the wait for
        // memory.
        let size = segments.len() * length * width;
        let mut ahead = weights
            .as_ptr()
            .wrapping_add(size + (row / R).min(3) * size / 4);

        for &segment in segments {
            let these;
            (these, weights) = weights.split_at(length * width);
            let steps = these.chunks_exact(width);

            // Rows that are cut to the number of steps need no check of bounds in them.
            let elements = &elements[segment + panel.left_offset..];
            let mut rows = [&[][..]; R];
            for r in 0..R {
                rows[r] = &elements[starts[r]..][..steps.len()];
            }

            for (k, weights) in (0..steps.len()).zip(steps) {
                f.prefetch(ahead);
                ahead = ahead.wrapping_add(width / 4);
                add_step(isa, &mut sums, &rows, k, weights);
            }
        }
        sums
    }
}

/// Step `k` in depth, which loads a row of the panel once, and uses it for all rows of the tile.
#[inline(always)]
pub(super) fn add_step<I: Isa, const R: usize, const V: usize>(
    isa: I,
    sums: &mut [[I::F32; V]; R],
    rows: &[&[f32]; R],
    k: usize,
    weights: &[f32],
) {
    let f = isa.f32();
    let mut vectors = [f.zero(); V];
    unroll!(for v in 0..V {
        vectors[v] = f.load(&weights[v * f.len()..]);
    });
    unroll!(for r in 0..R {
        let factor = f.splat(rows[r][k]);
        unroll!(for v in 0..V {
            sums[r][v] = f.mul_add(factor, vectors[v], sums[r][v]);
        });
    });
}

#[inline(always)]
pub(super) fn store<I: Isa, const R: usize, const V: usize>(
    isa: I,
    tile: [[I::F32; V]; R],
    y: &mut [f32],
    stride: usize,
) {
    let f = isa.f32();
    for r in 0..R {
        let y = &mut y[r * stride..][..V * f.len()];
        for v in 0..V {
            f.store(tile[r][v], &mut y[v * f.len()..]);
        }
    }
}

/// Stores the `columns` of a tile that exist.
#[inline(never)]
pub(super) fn copy_rows<T: Copy>(
    tile: &[T],
    width: usize,
    y: &mut [T],
    stride: usize,
    columns: usize,
) {
    for (index, row) in tile.chunks_exact(width).enumerate() {
        y[index * stride..][..columns].copy_from_slice(&row[..columns]);
    }
}
