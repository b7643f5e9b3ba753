//! Products of a short depth, such as the expansions of separable convolutions.
//!
//! Finding the rows of a tile would take a fifth as long as its sums. Here the weights are few
//! enough to stay in the cache, so a few rows meet all panels in turn, and are found just once.
#![allow(
    clippy::needless_range_loop,
    reason = "loops over constant ranges unroll into registers"
)]

use rten_simd::ops::BitOps;
use rten_simd::{Isa, SimdOp};

use super::tiles::{Block, TILE_ROWS, add_step, widest_panel};
use crate::simd::{Simd, clamp};

const MAX_DEPTH: usize = 96;
/// Half of a small second-level cache.
const MAX_WEIGHTS: usize = 64 << 10;

/// Computes the first `rows`, which are whole tiles, for the widest panels. Those come first, and
/// their number is returned. It is 0 if the block is of another kind.
pub(super) fn multiply(simd: Simd, block: &Block, rows: usize, y: &mut [f32]) -> usize {
    let left = block.left;
    let is_dense = left.starts.is_empty() && left.segments == [0] && left.stride == left.length;
    let is_shallow = left.length <= MAX_DEPTH && block.packed.len() <= MAX_WEIGHTS;
    let vectors = widest_panel(simd.lanes(), TILE_ROWS);
    let has_tiles = rows > 0 && block.columns >= vectors * simd.lanes();
    if !has_tiles || !is_dense || !is_shallow || !block.finish.residual.is_empty() {
        return 0;
    }

    let y = &mut y[..rows * block.columns];
    match vectors {
        2 => simd.run(Shallow::<2> { block, y }),
        _ => simd.run(Shallow::<4> { block, y }),
    }
}

struct Shallow<'a, const V: usize> {
    block: &'a Block<'a>,
    y: &'a mut [f32],
}

impl<const V: usize> SimdOp for Shallow<'_, V> {
    type Output = usize;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> usize {
        let Self { block, y } = self;
        let f = isa.f32();

        // The condition is a constant, so no code is made for another width.
        if widest_panel(f.len(), TILE_ROWS) != V {
            unreachable!("the panels have another width");
        }

        let width = V * f.len();
        let count = block.columns / width;
        // Counted in this way, the compiler sees that no step is out of bounds.
        let depth = block.packed[..block.left.length * width]
            .chunks_exact(width)
            .len();
        let bias = block.finish.bias;
        let bounds = [
            f.splat(block.finish.bounds[0]),
            f.splat(block.finish.bounds[1]),
        ];

        let mut left = &block.left.elements[block.first_row * depth..];
        let mut y = y;
        while !y.is_empty() {
            let mut rows = [&[][..]; TILE_ROWS];
            let mut targets: [&mut [f32]; TILE_ROWS] = Default::default();
            for r in 0..TILE_ROWS {
                (rows[r], left) = left.split_at(depth);
                (targets[r], y) = y.split_at_mut(block.columns);
            }

            let mut packed = block.packed;
            for first in (0..count).map(|panel| panel * width) {
                let mut sums = [[f.zero(); V]; TILE_ROWS];
                if !bias.is_empty() {
                    let bias = &bias[first..first + width];
                    for v in 0..V {
                        sums[0][v] = f.load(&bias[v * f.len()..]);
                    }
                    sums = [sums[0]; TILE_ROWS];
                }

                let weights;
                (weights, packed) = packed.split_at(depth * width);
                for (k, weights) in (0..depth).zip(weights.chunks_exact(width)) {
                    add_step(isa, &mut sums, &rows, k, weights);
                }

                for r in 0..TILE_ROWS {
                    let target = &mut targets[r][first..first + width];
                    for v in 0..V {
                        f.store(clamp(isa, sums[r][v], bounds), &mut target[v * f.len()..]);
                    }
                }
            }
        }
        count
    }
}
