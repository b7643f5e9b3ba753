//! A product of one row, as in each step of a recurrence. It is as fast as the cache can deliver
//! the weights.
#![allow(
    clippy::needless_range_loop,
    reason = "loops over constant ranges unroll into registers"
)]

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::panels::Panel;
use super::tiles::Block;
use crate::simd::{clamp, load_part, store_part, unroll};

/// How many floats ahead the weights are fetched.
const LOOKAHEAD: usize = 512;

/// A block whose only row is one segment.
pub(super) struct Row<'a>(pub &'a Block<'a>, pub &'a mut [f32]);

impl SimdOp for Row<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self(block, y) = self;
        for index in 0..block.panels.len() {
            let panel = block.panel(index);
            let next = block.panel((index + 1).min(block.panels.len() - 1));
            let y = &mut y[panel.first_column - block.first_column..][..panel.columns];
            match panel.vectors {
                8 => multiply::<I, 8>(isa, block, [panel, next], y),
                4 => multiply::<I, 4>(isa, block, [panel, next], y),
                2 => multiply::<I, 2>(isa, block, [panel, next], y),
                _ => multiply::<I, 1>(isa, block, [panel, next], y),
            }
        }
    }
}

#[inline(always)]
fn multiply<I: Isa, const V: usize>(
    isa: I,
    block: &Block,
    [panel, next]: [&Panel; 2],
    y: &mut [f32],
) {
    let f = isa.f32();
    let left = &block.left;
    let width = V * f.len();
    let mut sums = [f.zero(); V];

    let row = &left.elements[left.start(block.first_row) + left.segments[0] + panel.left_offset..]
        [..left.length];
    let weights = &block.packed[panel.offset..][..row.len() * width];

    if !block.finish.bias.is_empty() {
        for v in 0..V {
            sums[v] = load_part(isa, &block.finish.bias[panel.first_column + v * f.len()..]);
        }
    }
    // Near its end, a panel fetches the start of the next, which may lie before it.
    let turn = row.len().saturating_sub(LOOKAHEAD / width);
    for (range, ahead) in [
        (0..turn, panel.offset + LOOKAHEAD),
        (turn..row.len(), next.offset),
    ] {
        let mut ahead = block.packed.as_ptr().wrapping_add(ahead);
        for (weights, &factor) in weights[range.start * width..]
            .chunks_exact(width)
            .zip(&row[range])
        {
            unroll!(for v in 0..V {
                if (v * f.len()).is_multiple_of(16) {
                    f.prefetch(ahead.wrapping_add(v * f.len()));
                }
                sums[v] = f.mul_add(f.splat(factor), f.load(&weights[v * f.len()..]), sums[v]);
            });
            ahead = ahead.wrapping_add(width);
        }
    }

    if !block.finish.residual.is_empty() {
        let residual =
            &block.finish.residual[block.first_row * block.columns + panel.first_column..];
        for v in 0..V {
            sums[v] = f.add(sums[v], load_part(isa, &residual[v * f.len()..]));
        }
    }

    let bounds = [
        f.splat(block.finish.bounds[0]),
        f.splat(block.finish.bounds[1]),
    ];

    // Only the last vector can reach beyond the columns.
    for v in 0..V - 1 {
        f.store(clamp(isa, sums[v], bounds), &mut y[v * f.len()..]);
    }
    store_part(
        isa,
        clamp(isa, sums[V - 1], bounds),
        &mut y[(V - 1) * f.len()..],
    );
}
