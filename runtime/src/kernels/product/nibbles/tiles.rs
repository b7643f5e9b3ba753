//! The vector kernel for 4-bit weights.
//!
//! A panel has two vectors of columns. Each lane of a vector holds a word of one column as the file
//! has it: 8 levels, raised by 8 so that they need no sign. Its low and its high nibbles are two
//! vectors of bytes, so the input is staged with its even elements before its odd ones.
#![allow(
    clippy::needless_range_loop,
    reason = "loops over constant ranges unroll into registers"
)]

use std::sync::Arc;

use half::f16;
use rten_simd::ops::{BitOps, Extend, IntOps, NumOps, ToFloat};
use rten_simd::{Isa, Simd as _, SimdOp};

use crate::arena::Packed;
use crate::buffer::{cast, cast_mut};
use crate::error::Result;
use crate::kernels::product::Finish;
use crate::kernels::quantized::{RowScales, Scaling, nibble, round_to_bytes};
use crate::kernels::{Kernel, Node};
use crate::simd::{Simd, pair_products, pair_sums, store_part, unroll};
use crate::workers::LARGE_WORK;

/// The elements whose products fit 16 bits in pairs of lanes.
pub(super) const GROUP: usize = 32;
/// The words that a column has for a group.
const WORDS: usize = GROUP / 8;
const RAISE: u32 = 0x8888_8888;
const TILE_ROWS: usize = 4;
/// The rows that stay in the cache while all panels pass.
const BLOCK_ROWS: usize = 16 * TILE_ROWS;
/// How many words ahead the weights are fetched.
const LOOKAHEAD: usize = 512;

#[derive(Clone, Copy)]
struct Sizes {
    columns: usize,
    depth: usize,
    /// The columns of a panel.
    width: usize,
    /// The blocks in a row, and the groups in a block.
    blocks: usize,
    groups: usize,
}

struct Weights {
    sizes: Sizes,
    /// For each panel and group: the words of the first vector, and then those of the second.
    words: Arc<Packed>,
    /// For each panel and block. A row that is one block has 1 here, as `f16` may not hold its scale.
    halves: Arc<Packed>,
    /// For each panel: that scale of a whole row, and then `Σ scale · Σ level`.
    floats: Arc<Packed>,
}

/// The rows of the input, as bytes.
struct Staged {
    /// Each row is padded with zeros to whole groups.
    bytes: Vec<[i8; GROUP]>,
    /// By how much the raised levels make the sum of each block too large.
    surpluses: Vec<i32>,
    scalings: Vec<Scaling>,
}

pub(super) fn kernel(
    node: &Node,
    simd: Simd,
    scales: RowScales,
    bounds: [f32; 2],
) -> Result<Kernel> {
    let [columns, depth] = node.dims(1);
    let rows = node.results[0].count() / columns;
    let sizes = Sizes {
        columns,
        depth,
        width: 2 * simd.lanes(),
        blocks: scales.blocks,
        groups: scales.block.div_ceil(GROUP),
    };
    let weights = Weights::new(node, sizes, scales)?;
    let mut staged = Staged::new(node, sizes, rows)?;

    Kernel::of(move |x, y: &mut [f32]| {
        staged.fill(simd, sizes, x.get(0));
        let compute = |first_row, first_column, y: &mut [f32]| {
            simd.run(Block {
                weights: &weights,
                staged: &staged,
                first_row,
                first_column,
                y,
            });
        };

        if y.len().saturating_mul(depth) < LARGE_WORK {
            compute(0, 0, y);
        } else if rows == 1 {
            // One row cannot be divided, so the threads share the panels.
            let share = columns
                .div_ceil(x.workers.count())
                .next_multiple_of(sizes.width);
            x.workers
                .for_parts(y, share, &|part, y| compute(0, part * share, y))?;
        } else {
            let share = rows
                .div_ceil(x.workers.count())
                .next_multiple_of(TILE_ROWS)
                .min(BLOCK_ROWS);
            x.workers
                .for_parts(y, share * columns, &|part, y| compute(part * share, 0, y))?;
        }

        Finish::new(x.get(2), bounds).apply(y);
        Ok(())
    })
}

impl Weights {
    fn new(node: &Node, sizes: Sizes, scales: RowScales) -> Result<Self> {
        let Sizes {
            columns,
            depth,
            width,
            blocks,
            groups,
        } = sizes;
        let lanes = width / 2;
        let padded = columns.next_multiple_of(width);
        let row_words = blocks * groups * WORDS;

        let words = node.packed(
            1,
            &[columns, depth, width],
            padded * row_words * 4,
            &|levels, words| {
                let words = cast_mut::<u32>(words);
                for column in 0..columns {
                    let panel = &mut words[column / width * width * row_words..];
                    let start = column % width / lanes * WORDS * lanes + column % lanes;
                    for word in 0..row_words {
                        let at = start + word / WORDS * WORDS * width + word % WORDS * lanes;
                        panel[at] = read_word(
                            levels,
                            column * depth + 8 * word,
                            depth.saturating_sub(8 * word),
                        ) ^ RAISE;
                    }
                }
            },
        )?;

        let key = |part: usize| [scales.key(), columns, depth, width, part];
        let halves = node.packed::<u8>(1, &key(0), padded * blocks * 2, &|_, halves| {
            let halves = cast_mut::<f16>(halves);
            for column in 0..columns {
                for (block, &scale) in scales.of_row(column).iter().enumerate() {
                    let half = if blocks == 1 {
                        f16::ONE
                    } else {
                        f16::from_f32(scale)
                    };
                    halves[(column / width * blocks + block) * width + column % width] = half;
                }
            }
        })?;
        let floats = node.packed(1, &key(1), padded * 2 * 4, &|levels, floats| {
            let floats = cast_mut::<f32>(floats);
            for column in 0..columns {
                let own = scales.of_row(column);
                let at = column / width * 2 * width + column % width;
                floats[at] = if blocks == 1 { own[0] } else { 1.0 };
                for (block, scale) in own.iter().enumerate() {
                    let first = column * depth + block * scales.block;
                    floats[at + width] += sum_of_levels(levels, first, scales.block) as f32 * scale;
                }
            }
        })?;
        Ok(Self {
            sizes,
            words,
            halves,
            floats,
        })
    }
}

/// Up to 8 of `count` levels from the element `first` on, and zeros after them.
#[inline]
fn read_word(levels: &[u8], first: usize, count: usize) -> u32 {
    if count >= 8 && first.is_multiple_of(2) {
        return bytemuck::pod_read_unaligned(&levels[first / 2..][..4]);
    }
    let mut word = 0;
    for at in 0..count.min(8) {
        word |= (nibble(levels, first + at) as u32 & 0xf) << (4 * at);
    }
    word
}

fn sum_of_levels(levels: &[u8], first: usize, count: usize) -> i32 {
    let mut sum = 0i32;
    for done in (0..count).step_by(8) {
        // The multiplication adds the four bytes up in the highest one.
        let word = read_word(levels, first + done, count - done) ^ RAISE;
        let pairs = (word & 0x0f0f_0f0f) + (word >> 4 & 0x0f0f_0f0f);
        sum = sum.wrapping_add((pairs.wrapping_mul(0x0101_0101) >> 24) as i32 - 64);
    }
    sum
}

impl Staged {
    fn new(node: &Node, sizes: Sizes, rows: usize) -> Result<Self> {
        let blocks = rows * sizes.blocks;

        Ok(Self {
            bytes: node.list([0; GROUP], blocks * sizes.groups)?,
            surpluses: node.list(0, blocks)?,
            scalings: node.list(Scaling::UNIT, rows)?,
        })
    }

    fn fill(&mut self, simd: Simd, sizes: Sizes, input: &[f32]) {
        let rows = self.bytes.chunks_exact_mut(sizes.blocks * sizes.groups);
        for ((row, reals), scaling) in rows
            .zip(input.chunks_exact(sizes.depth))
            .zip(&mut self.scalings)
        {
            let (bytes, padding) = row.as_flattened_mut().split_at_mut(sizes.depth);
            *scaling = round_to_bytes(Some(simd), reals, bytes);
            padding.fill(0);
        }

        for (block, surplus) in self
            .bytes
            .chunks_exact_mut(sizes.groups)
            .zip(&mut self.surpluses)
        {
            let bytes = block.as_flattened_mut();
            *surplus = bytes
                .iter()
                .fold(0i32, |sum, &byte| sum.wrapping_add(8 * i32::from(byte)));
            for word in bytes.as_chunks_mut().0 {
                let [a, b, c, d, e, f, g, h] = *word;
                *word = [a, c, e, g, b, d, f, h];
            }
        }
    }
}

/// Whole rows of the result, or a part of its only row.
struct Block<'a> {
    weights: &'a Weights,
    staged: &'a Staged,
    first_row: usize,
    first_column: usize,
    y: &'a mut [f32],
}

impl SimdOp for Block<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(mut self, isa: I) {
        let Sizes { columns, width, .. } = self.weights.sizes;
        let rows = self.y.len().div_ceil(columns);

        for column in (0..columns.min(self.y.len())).step_by(width) {
            let mut row = 0;
            while row + TILE_ROWS <= rows {
                self.tile::<I, TILE_ROWS>(isa, row, column);
                row += TILE_ROWS;
            }
            for row in row..rows {
                self.tile::<I, 1>(isa, row, column);
            }
        }
    }
}

impl Block<'_> {
    /// `R` rows by one panel, from a place in `y`.
    #[inline(always)]
    fn tile<I: Isa, const R: usize>(&mut self, isa: I, row: usize, column: usize) {
        let f = isa.f32();
        let i = isa.i32();
        let Sizes {
            columns,
            blocks,
            groups,
            ..
        } = self.weights.sizes;
        let lanes = f.len();
        let width = 2 * lanes;
        let first_column = self.first_column + column;
        let first_row = self.first_row + row;

        let words: &[i32] = &cast(&self.weights.words)[first_column * blocks * groups * WORDS..];
        let mut words = words.chunks_exact(WORDS * width);
        let halves: &[i16] = &cast(&self.weights.halves)[first_column * blocks..][..blocks * width];

        let mut totals = [[f.zero(); 2]; R];
        for (block, halves) in halves.chunks_exact(width).enumerate() {
            let mut sums = [[i.zero(); 2]; R];
            let mut bytes = [&[][..]; R];
            unroll!(for r in 0..R {
                let at = (first_row + r) * blocks + block;
                sums[r] = [i.splat(self.staged.surpluses[at].wrapping_neg()); 2];
                bytes[r] = &self.staged.bytes[at * groups..][..groups];
            });

            for (group, words) in (0..groups).zip(&mut words) {
                for line in (0..words.len()).step_by(16) {
                    i.prefetch(words.as_ptr().wrapping_add(LOOKAHEAD + line));
                }
                add_group::<I, R, 0>(isa, &mut sums, &bytes, group, words);
                add_group::<I, R, 1>(isa, &mut sums, &bytes, group, words);
            }

            let halves = isa.i16().load(halves).reinterpret_cast();
            let scales = [isa.f16().extend_low(halves), isa.f16().extend_high(halves)];
            unroll!(for r in 0..R {
                for v in 0..2 {
                    totals[r][v] = f.add(totals[r][v], f.mul(i.to_float(sums[r][v]), scales[v]));
                }
            });
        }

        let floats: &[f32] = &cast(&self.weights.floats)[2 * first_column..][..2 * width];
        let end = columns.min(self.y.len());
        unroll!(for r in 0..R {
            let Scaling { scale, zero } = self.staged.scalings[first_row + r];
            let y = &mut self.y[(row + r) * columns..][..end];
            for v in 0..2 {
                let total = f.mul(totals[r][v], f.load(&floats[v * lanes..]));
                let offset = f.mul(f.splat(zero as f32), f.load(&floats[width + v * lanes..]));
                let real = f.mul(f.sub(total, offset), f.splat(scale));
                store_part(isa, real, &mut y[end.min(column + v * lanes)..]);
            }
        });
    }
}

/// Adds the products of one group of each row with vector `V` of a panel.
#[inline(always)]
fn add_group<I: Isa, const R: usize, const V: usize>(
    isa: I,
    sums: &mut [[I::I32; 2]; R],
    bytes: &[&[[i8; GROUP]]; R],
    group: usize,
    words: &[i32],
) {
    let i = isa.i32();
    let short = isa.i16();
    let mask = i.splat(0x0f0f_0f0f);

    let mut pairs = [short.zero(); R];
    unroll!(for word in 0..WORDS {
        let both = i.load(&words[(V * WORDS + word) * i.len()..]);
        let low = i.and(both, mask).reinterpret_cast();
        let high = i.and(i.shift_right::<4>(both), mask).reinterpret_cast();
        unroll!(for r in 0..R {
            let [even, odd]: [i32; 2] = bytemuck::pod_read_unaligned(bytemuck::cast_slice(
                &bytes[r][group][8 * word..][..8],
            ));
            let even = pair_products(isa, low, i.splat(even).reinterpret_cast());
            let odd = pair_products(isa, high, i.splat(odd).reinterpret_cast());
            pairs[r] = short.add(pairs[r], short.add(even, odd));
        });
    });

    unroll!(for r in 0..R {
        sums[r][V] = i.add(sums[r][V], pair_sums(isa, pairs[r]));
    });
}
