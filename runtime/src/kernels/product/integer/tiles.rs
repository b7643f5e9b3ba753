//! The inner loops of an integer product: a few rows by one panel, summed in registers.
#![allow(
    clippy::needless_range_loop,
    reason = "loops over constant ranges unroll into registers"
)]

use rten_simd::Isa;
use rten_simd::ops::{BitOps, NumOps, ToFloat};

use super::matrix::{Matrix, Output, Rows, raise};
use crate::buffer::cast_mut;
use crate::error::Result;
use crate::kernels::Node;
use crate::kernels::product::panels::{Arrangement, Panel};
use crate::kernels::product::tiles::{copy_rows, store, widest_panel};
use crate::simd::{Dot, DotOp, Dots, MOST_LANES, Word, clamp, unroll};

/// In WebAssembly, each product needs a register before it joins its sum, and six rows would spill.
pub(super) const TILE_ROWS: usize = if cfg!(target_family = "wasm") { 4 } else { 6 };

/// Weights are cut into panels. For each word of a row, a panel has the weights of each column side
/// by side.
pub(super) struct Tiling {
    dots: Dots,
    pub word: Word,
    pub lanes: usize,
    pub widest: usize,
    panels: Vec<Panel>,
    /// The bytes of all panels.
    pub size: usize,
}

impl Tiling {
    pub fn new(
        node: &Node,
        dots: Dots,
        rows: usize,
        [columns, groups, depth]: [usize; 3],
    ) -> Result<Self> {
        let (word, lanes) = dots.layout();
        let widest = widest_panel(lanes, rows);
        node.claim::<Panel>(columns / lanes + groups)?;

        let padded = depth.next_multiple_of(word.depth());
        let arrangement = Arrangement {
            columns,
            groups,
            taps: 1,
            depth: padded,
            strides: [0; 3],
        };
        let (mut panels, size) = arrangement.cut(lanes, widest);

        // The rows of the left factor are not padded, so its groups lie closer together.
        for panel in panels.iter_mut() {
            panel.left_offset = panel.left_offset / padded * depth;
        }
        Ok(Self {
            dots,
            word,
            lanes,
            widest,
            panels,
            size,
        })
    }

    /// The padding stays zero, so a word may reach past the end of its row.
    pub fn pack(&self, weights: &[i8], depth: usize, packed: &mut [i8]) {
        fn scatter<const N: usize>(row: &[i8], packed: &mut [i8], width: usize) {
            let (words, rest) = row.as_chunks::<N>();
            let packed = packed.as_chunks_mut::<N>().0;
            for (packed, word) in packed.iter_mut().step_by(width).zip(words) {
                *packed = *word;
            }
            if !rest.is_empty() {
                packed[words.len() * width][..rest.len()].copy_from_slice(rest);
            }
        }

        let scatter = if self.word == Word::Pair {
            scatter::<2>
        } else {
            scatter::<4>
        };
        for panel in &self.panels {
            for column in 0..panel.columns {
                let row = &weights[(panel.first_column + column) * depth..][..depth];
                scatter(
                    row,
                    &mut packed[panel.offset + column * self.word.depth()..],
                    panel.vectors * self.lanes,
                );
            }
        }
    }
}

pub(super) fn multiply(
    matrix: &Matrix,
    tiling: &Tiling,
    packed: &[i8],
    rows: Rows,
    staged: &mut [u8],
    y: &mut [u8],
) {
    let Tiling {
        dots, ref panels, ..
    } = *tiling;
    let surplus = dots.run(Stage(rows.elements, staged));

    let block = Block {
        matrix,
        packed,
        rows,
        staged,
        surplus,
    };

    for index in 0..panels.len() {
        let panel = &panels[if rows.is_backward {
            panels.len() - 1 - index
        } else {
            index
        }];
        let mut row = 0;

        macro_rules! strip {
            ($rows:tt by $($vectors:literal)|*) => {
                if rows.count - row >= $rows {
                    row = match panel.vectors {
                        $($vectors => dots.run(Strip::<$rows, $vectors> { block: &block, panel, row, y }),)*
                        _ => unreachable!("a panel is no wider than its rows allow"),
                    };
                }
            };
        }
        strip!(TILE_ROWS by 1 | 2 | 4);
        strip!(1 by 1 | 2 | 4);
        debug_assert_eq!(row, rows.count);
    }
}

/// Puts bytes into the form of words. Returns by how much the sums of a single row will be too
/// large.
struct Stage<'a>(&'a [i8], &'a mut [u8]);

impl DotOp for Stage<'_> {
    type Output = i32;

    #[inline(always)]
    fn eval<D: Dot>(self, _: D) -> i32 {
        let Self(bytes, staged) = self;
        if D::WORD == Word::Pair {
            for (staged, &byte) in cast_mut::<i16>(&mut staged[..2 * bytes.len()])
                .iter_mut()
                .zip(bytes)
            {
                *staged = byte.into();
            }
        } else {
            for (staged, &byte) in staged.iter_mut().zip(bytes) {
                *staged = (i32::from(byte) + raise(D::WORD)) as u8;
            }
        }

        if D::WORD != Word::Surplus {
            return 0;
        }
        // The last word may have bytes to spare.
        staged[bytes.len()..][..3].fill(0);
        bytes
            .iter()
            .fold(0, |sum: i32, &byte| sum.wrapping_add(byte.min(0).into()))
    }
}

struct Block<'a> {
    matrix: &'a Matrix,
    packed: &'a [i8],
    rows: Rows<'a>,
    staged: &'a [u8],
    surplus: i32,
}

/// As many tiles of `R` rows by `V` vectors as fit from `row` on. Returns the next row.
struct Strip<'a, const R: usize, const V: usize> {
    block: &'a Block<'a>,
    panel: &'a Panel,
    row: usize,
    y: &'a mut [u8],
}

impl<const R: usize, const V: usize> DotOp for Strip<'_, R, V> {
    type Output = usize;

    #[inline(always)]
    fn eval<D: Dot>(self, dot: D) -> usize {
        let Self {
            block,
            panel,
            mut row,
            y,
        } = self;
        let isa = dot.isa();
        let f = isa.f32();
        let i = isa.i32();
        let &Matrix {
            columns,
            ref output,
            ..
        } = block.matrix;
        let first = panel.first_column;
        let lanes = f.len();

        // The condition is a constant, so no code is made for such a tile.
        if widest_panel(lanes, R) < V {
            unreachable!("this tile would not fit the registers");
        }

        let width = V * lanes;
        let offsets = &block.matrix.offsets[first..][..width];
        let scales = &block.matrix.scales[first..][..width];

        while row + R <= block.rows.count {
            let sums = block.accumulate::<D, R, V>(dot, panel, row);
            match *output {
                Output::Bytes(rounding) => {
                    let y = &mut cast_mut(y)[row * columns + first..];

                    // A panel with padding goes by way of a buffer, so that the stores stay whole
                    // vectors.
                    let mut whole = [[[0; MOST_LANES]; V]; R];
                    let whole = &mut whole.as_flattened_mut().as_flattened_mut()[..R * width];
                    let is_whole = panel.columns == width;
                    let (target, stride) = if is_whole {
                        (&mut *y, columns)
                    } else {
                        (&mut *whole, width)
                    };

                    unroll!(for r in 0..R {
                        let target = &mut target[r * stride..][..width];
                        unroll!(for v in 0..V {
                            let sum = i.add(dot.sums(sums[r][v]), i.load(&offsets[v * lanes..]));
                            let steps = f.mul(i.to_float(sum), f.load(&scales[v * lanes..]));
                            rounding.store_steps(isa, steps, &mut target[v * lanes..]);
                        });
                    });
                    if !is_whole {
                        copy_rows(whole, width, y, columns, panel.columns);
                    }
                }
                Output::Floats { ref biases, bounds } => {
                    let y = &mut cast_mut(y)[row * columns + first..];
                    let biases = &biases[first..][..width];
                    let bounds = [f.splat(bounds[0]), f.splat(bounds[1])];

                    let mut products = [[f.zero(); V]; R];
                    unroll!(for r in 0..R {
                        let scaling = block.rows.scaling(row + r);
                        let zero = i.splat(scaling.zero + raise(D::WORD));
                        let step = f.splat(scaling.scale);
                        for v in 0..V {
                            let sum = i.sub(
                                dot.sums(sums[r][v]),
                                i.mul(zero, i.load(&offsets[v * lanes..])),
                            );
                            let real =
                                f.mul(i.to_float(sum), f.mul(f.load(&scales[v * lanes..]), step));
                            products[r][v] =
                                clamp(isa, f.add(real, f.load(&biases[v * lanes..])), bounds);
                        }
                    });

                    if panel.columns == width {
                        store(isa, products, y, columns);
                    } else {
                        let mut whole = [[[0.0; MOST_LANES]; V]; R];
                        let whole = &mut whole.as_flattened_mut().as_flattened_mut()[..R * width];
                        store(isa, products, whole, width);
                        copy_rows(whole, width, y, columns, panel.columns);
                    }
                }
            }
            row += R;
        }
        row
    }
}

impl Block<'_> {
    #[inline(always)]
    fn accumulate<D: Dot, const R: usize, const V: usize>(
        &self,
        dot: D,
        panel: &Panel,
        row: usize,
    ) -> [[D::Vector; V]; R] {
        let words = self.matrix.depth.div_ceil(D::WORD.depth());
        let element_size = 4 / D::WORD.depth();
        let vector_size = dot.isa().i32().len() * D::WORD.depth();

        let mut rows = [&[][..]; R];
        for r in 0..R {
            let start = ((row + r) * self.rows.width + panel.left_offset) * element_size;
            rows[r] = &self.staged[start..].as_chunks::<4>().0[..words];
        }

        let mut sums = [[dot.splat(self.surplus.wrapping_neg()); V]; R];
        let weights =
            self.packed[panel.offset..][..words * V * vector_size].chunks_exact(V * vector_size);
        // Fetching ahead would cost a single row more in instructions than it saves in waiting.
        for (k, (_, weights)) in rows[0].iter().zip(weights).enumerate() {
            let mut vectors = [dot.splat(0); V];
            for v in 0..V {
                vectors[v] = dot.load(&weights[v * vector_size..]);
            }
            for r in 0..R {
                for v in 0..V {
                    sums[r][v] = dot.add(sums[r][v], i32::from_le_bytes(rows[r][k]), vectors[v]);
                }
            }
        }
        sums
    }
}
