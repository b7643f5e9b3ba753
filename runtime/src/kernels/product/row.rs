//! A product of one row, as in each step of a recurrence. It is as fast as the cache or the memory
//! can deliver the weights.
//!
//! A CPU fetches only so far ahead of each place that it reads. So neighbouring panels are read side
//! by side, which draws a third more from memory than one panel does.
#![allow(
    clippy::needless_range_loop,
    reason = "loops over constant ranges unroll into registers"
)]

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::panels::Panel;
use super::tiles::Block;
use crate::simd::{MOST_LANES, Simd, clamp, load_part, store_part, unroll};

/// The vectors across a panel that is cut for one row. The compiler may load those of a much wider
/// one in any order, which would hide from the CPU where the reading goes.
pub(super) const VECTORS: usize = if cfg!(target_family = "wasm") { 4 } else { 2 };

/// The panels that are read side by side. WebAssembly spends more instructions on each step, and so
/// shares them among as many sums as fit the registers.
const STREAMS: usize = if cfg!(target_family = "wasm") { 3 } else { 4 };

/// How many floats ahead a hint points.
const LOOKAHEAD: usize = 256;

/// For a block whose only row is one segment.
pub(super) fn multiply(simd: Simd, block: &Block, y: &mut [f32]) {
    let mut runs = block.panels.chunks(STREAMS);
    if block.is_backward {
        while let Some(panels) = runs.next_back() {
            side_by_side(simd, block, panels, y);
        }
    }
    for panels in runs {
        side_by_side(simd, block, panels, y);
    }
}

fn side_by_side(simd: Simd, block: &Block, panels: &[Panel], y: &mut [f32]) {
    match (panels.len(), panels[0].vectors) {
        (1, 1) => simd.run(Row::<1, 1> { block, panels, y }),
        (1, 2) => simd.run(Row::<2, 2> { block, panels, y }),
        (1, _) => simd.run(Row::<4, 4> { block, panels, y }),
        (2, _) if are_alike(panels) => {
            simd.run(Row::<VECTORS, { 2 * VECTORS }> { block, panels, y })
        }
        (STREAMS, _) if are_alike(panels) => {
            simd.run(Row::<VECTORS, { STREAMS * VECTORS }> { block, panels, y })
        }
        (count, _) => {
            for half in panels.chunks(count.div_ceil(2)) {
                side_by_side(simd, block, half, y);
            }
        }
    }
}

/// Whether they have the width for one row, and meet the same elements of it.
fn are_alike(panels: &[Panel]) -> bool {
    panels
        .iter()
        .all(|panel| panel.vectors == VECTORS && panel.left_offset == panels[0].left_offset)
}

/// Neighbouring panels of `W` vectors each, and `V` in all.
struct Row<'a, const W: usize, const V: usize> {
    block: &'a Block<'a>,
    panels: &'a [Panel],
    y: &'a mut [f32],
}

impl<const W: usize, const V: usize> SimdOp for Row<'_, W, V> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { block, panels, y } = self;
        let f = isa.f32();
        let width = W * f.len();
        let first = &panels[0];
        let columns = (V - W) * f.len() + panels[V / W - 1].columns;
        let y = &mut y[first.first_column - block.first_column..][..columns];

        let left = &block.left;
        let start = left.start(block.first_row) + left.segments[0] + first.left_offset;
        let row = &left.elements[start..][..left.length];
        // Where there are fewer than four panels, the spare streams are never read.
        let stream = |index: usize| {
            let panel = &panels[index.min(V / W - 1)];
            block.packed[panel.offset..].chunks_exact(width)
        };
        let streams = stream(0).zip(stream(1)).zip(stream(2).zip(stream(3)));

        let mut sums = [f.zero(); V];
        if !block.finish.bias.is_empty() {
            add(isa, &mut sums, &block.finish.bias[first.first_column..]);
        }
        for (&factor, ((a, b), (c, d))) in row.iter().zip(streams) {
            let factor = f.splat(factor);
            unroll!(for v in 0..V {
                let weights = [a, b, c, d][v / W];
                // Hints pay where a vector is a whole line of the cache. With AVX2 they cost a tenth.
                if f.len() == MOST_LANES {
                    f.prefetch(weights.as_ptr().wrapping_add(LOOKAHEAD + v % W * f.len()));
                }
                sums[v] = f.mul_add(factor, f.load(&weights[v % W * f.len()..]), sums[v]);
            });
        }
        if !block.finish.residual.is_empty() {
            let place = block.first_row * block.columns + first.first_column;
            add(isa, &mut sums, &block.finish.residual[place..]);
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
}

#[inline(always)]
fn add<I: Isa, const V: usize>(isa: I, sums: &mut [I::F32; V], terms: &[f32]) {
    let f = isa.f32();
    let (whole, last) = terms.split_at((V - 1) * f.len());
    for v in 0..V - 1 {
        sums[v] = f.add(sums[v], f.load(&whole[v * f.len()..]));
    }
    sums[V - 1] = f.add(sums[V - 1], load_part(isa, last));
}
