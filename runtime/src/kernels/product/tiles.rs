//! The inner loops of a product: a few rows by one panel, summed in registers.
#![allow(clippy::needless_range_loop, reason = "loops over constant ranges unroll into registers")]

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::Finish;
use super::panels::Panel;
use crate::simd::{Simd, clamp, load_part, store_part};

pub(super) const TILE_ROWS: usize = 6;

/// The most vectors across a panel for which the sums of a tile fit the registers. AVX2 has 16, the others 32.
pub(super) fn widest_panel(lanes: usize, rows: usize) -> usize {
    match rows {
        1 => 8,
        3.. if lanes == 8 => 2,
        _ => 4,
    }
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
        for index in 0..self.panels.len() {
            let panel = &self.panels[if self.is_backward { self.panels.len() - 1 - index } else { index }];
            let mut row = 0;
            macro_rules! strip {
                ($rows:literal by $($vectors:literal)|*) => {
                    if self.rows - row >= $rows {
                        row = match panel.vectors {
                            $($vectors => simd.run(Strip::<$rows, $vectors> { block: self, panel, row, y }),)*
                            _ => unreachable!("a panel is no wider than its rows allow"),
                        };
                    }
                };
            }
            strip!(6 by 1 | 2 | 4);
            strip!(4 by 1 | 2 | 4);
            strip!(2 by 1 | 2 | 4);
            strip!(1 by 1 | 2 | 4 | 8);
            debug_assert_eq!(row, self.rows);
        }
    }
}

/// As many tiles of `R` rows by `V` vectors as fit from `row` on. Returns the next row.
struct Strip<'a, const R: usize, const V: usize> {
    block: &'a Block<'a>,
    panel: &'a Panel,
    row: usize,
    y: &'a mut [f32],
}

impl<const R: usize, const V: usize> SimdOp for Strip<'_, R, V> {
    type Output = usize;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> usize {
        let Self { block, panel, mut row, y } = self;
        if widest_panel(isa.f32().len(), R) < V {
            unreachable!("this tile would not fit the registers");
        }
        while row + R <= block.rows {
            let mut sums = block.biases::<I, R, V>(isa, panel, block.first_row + row);
            block.accumulate(isa, panel, block.first_row + row, &mut sums);
            block.store(
                isa,
                panel,
                &sums,
                &mut y[row * block.columns + panel.first_column - block.first_column..],
            );
            row += R;
        }
        row
    }
}

impl Block<'_> {
    #[inline(always)]
    fn biases<I: Isa, const R: usize, const V: usize>(
        &self,
        isa: I,
        panel: &Panel,
        row: usize,
    ) -> [[I::F32; V]; R] {
        let (f, bias) = (isa.f32(), self.finish.bias);
        let mut sums = [[f.zero(); V]; R];
        if bias.len() == self.columns {
            for v in 0..V {
                sums[0][v] = load_part(isa, &bias[panel.first_column + v * f.len()..]);
            }
            return [sums[0]; R];
        }
        if !bias.is_empty() {
            for r in 0..R {
                for v in 0..V {
                    sums[r][v] =
                        load_part(isa, &bias[(row + r) * self.columns + panel.first_column + v * f.len()..]);
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn accumulate<I: Isa, const R: usize, const V: usize>(
        &self,
        isa: I,
        panel: &Panel,
        row: usize,
        sums: &mut [[I::F32; V]; R],
    ) {
        let (f, Left { elements, starts, stride, segments, length }) = (isa.f32(), self.left);
        let width = V * f.len();
        let mut weights = &self.packed[panel.offset..];
        for &segment in segments {
            let mut rows: [&[f32]; R] = [&[]; R];
            for r in 0..R {
                let start = if starts.is_empty() { (row + r) * stride } else { starts[row + r] };
                rows[r] = &elements[start + segment + panel.left_offset..][..length];
            }
            let these;
            (these, weights) = weights.split_at(length * width);
            for (k, weights) in (0..length).zip(these.chunks_exact(width)) {
                let mut vectors = [f.zero(); V];
                for v in 0..V {
                    vectors[v] = f.load(&weights[v * f.len()..]);
                }
                for r in 0..R {
                    let factor = f.splat(rows[r][k]);
                    for v in 0..V {
                        sums[r][v] = f.mul_add(factor, vectors[v], sums[r][v]);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn store<I: Isa, const R: usize, const V: usize>(
        &self,
        isa: I,
        panel: &Panel,
        sums: &[[I::F32; V]; R],
        y: &mut [f32],
    ) {
        let f = isa.f32();
        for r in 0..R {
            let y = &mut y[r * self.columns..][..panel.columns];
            for v in 0..V - 1 {
                f.store(clamp(isa, sums[r][v], self.finish.bounds), &mut y[v * f.len()..]);
            }
            store_part(isa, clamp(isa, sums[r][V - 1], self.finish.bounds), &mut y[(V - 1) * f.len()..]);
        }
    }
}
