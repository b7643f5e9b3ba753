//! FULLY_CONNECTED of floats with 4-bit weights, which stay packed.
//!
//! Each row of the input is rounded to bytes, with a step and a zero point. A result is then
//!
//! ```text
//! (Σ scale · Σ byte · level  -  zero · Σ scale · Σ level) · step + bias
//! ```
//!
//! where the outer sums go over the blocks, and the inner ones over a block. Those are exact, and
//! no instruction set fuses the others, so each gives the same bits.

#[cfg(test)]
mod tests;
mod tiles;

use super::Finish;
use crate::buffer::{cast, cast_mut};
use crate::error::Result;
use crate::kernels::elementwise::bounds;
use crate::kernels::quantized::{RowScales, nibble, round_to_bytes};
use crate::kernels::spaces::Spaces;
use crate::kernels::{Kernel, Node};

pub fn fully_connected(node: &Node) -> Result<Kernel> {
    let [_, depth] = node.dims(1);
    let scales = RowScales::new(node)?;
    let bounds = bounds(node.op)?;

    let has_whole_groups = scales.blocks == 1 || scales.block.is_multiple_of(tiles::GROUP);
    match node.resources.simd {
        Some(simd) if depth > 0 && has_whole_groups => tiles::kernel(node, simd, scales, bounds),
        _ => plain(node, scales, bounds),
    }
}

fn plain(node: &Node, scales: RowScales, bounds: [f32; 2]) -> Result<Kernel> {
    let [columns, depth] = node.dims(1);
    let RowScales { block, blocks, .. } = scales;
    let scales = scales.copy(node)?;
    let spaces = Spaces::new(node, [depth])?;

    Kernel::of(move |x, y: &mut [f32]| {
        let levels = x.bytes(1);
        x.workers.try_parts(y, columns, &|row, y| {
            spaces.lend(|[bytes]| {
                let bytes = cast_mut(bytes);
                let scaling = round_to_bytes(None, &x.get(0)[row * depth..][..depth], bytes);

                for (column, y) in y.iter_mut().enumerate() {
                    let scales: &[f32] = &cast(&scales)[column * blocks..][..blocks];
                    let mut total = 0.0;
                    let mut offset = 0.0;
                    let mut at = column * depth;
                    for (bytes, scale) in bytes.chunks_exact(block).zip(scales) {
                        let mut products = 0i32;
                        let mut sum = 0i32;
                        for &byte in bytes {
                            let level = i32::from(nibble(levels, at));
                            products = products.wrapping_add(level * i32::from(byte));
                            sum = sum.wrapping_add(level);
                            at += 1;
                        }
                        total += products as f32 * scale;
                        offset += sum as f32 * scale;
                    }
                    *y = (total - scaling.zero as f32 * offset) * scaling.scale;
                }
                Finish::new(x.get(2), bounds).apply(y);
            })
        })
    })
}
