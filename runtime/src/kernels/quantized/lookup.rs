//! EMBEDDING_LOOKUP in a table of 4 or 8 bits, which widens only the rows that it picks.

use tflconv_schema::DType;

use super::{RowScales, nibble};
use crate::buffer::cast;
use crate::error::Result;
use crate::kernels::{Kernel, Node};

pub(super) fn lookup(node: &Node) -> Result<Kernel> {
    let ids = node.indices(0);
    let rows = node.shape(1)[0];
    let width = node.results[0].count() / ids.count;
    let has_nibbles = node.dtype(1) == DType::I4;

    let scales = RowScales::new(node)?;
    let RowScales { block, blocks, .. } = scales;
    let scales = scales.copy(node)?;

    Kernel::of(move |x, y: &mut [f32]| {
        let table = x.bytes(1);
        for (pick, y) in y.chunks_exact_mut(width).enumerate() {
            let row = ids.position(x, pick, rows)?;
            let scales: &[f32] = &cast(&scales)[row * blocks..];

            let mut at = row * width;
            for (y, scale) in y.chunks_exact_mut(block).zip(scales) {
                for y in y {
                    let level = if has_nibbles {
                        nibble(table, at)
                    } else {
                        table[at] as i8
                    };
                    *y = f32::from(level) * scale;
                    at += 1;
                }
            }
        }
        Ok(())
    })
}
