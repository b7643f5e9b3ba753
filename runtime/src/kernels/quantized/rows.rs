//! Symmetric weights that have a scale for each row, or for each block of a row.

use std::sync::Arc;

use tflconv_schema::model::QuantParams;

use crate::arena::Packed;
use crate::buffer::cast_mut;
use crate::error::{Result, ensure};
use crate::kernels::Node;

/// The element at `index` of 4-bit data, where the low bits of a byte come first.
#[inline(always)]
pub(in crate::kernels) fn nibble(data: &[u8], index: usize) -> i8 {
    let byte = data[index / 2] as i8;
    if index.is_multiple_of(2) {
        byte << 4 >> 4
    } else {
        byte >> 4
    }
}

/// The scales of operand 1.
#[derive(Clone, Copy)]
pub(in crate::kernels) struct RowScales<'a> {
    params: &'a QuantParams,
    rows: usize,
    /// The elements that share a scale: a whole row, unless there are blocks.
    pub block: usize,
    /// How many scales a row has.
    pub blocks: usize,
}

impl<'a> RowScales<'a> {
    pub fn new(node: &Node<'a>) -> Result<Self> {
        let operand = node.operand(1).expect("the weights are present");
        let params = operand.quantization.expect("the weights are quantized");
        let rows = operand.shape[0];
        let width = node.count(1) / rows.max(1);

        let block = params.block.unwrap_or(width).max(1);
        let blocks = width.div_ceil(block).max(1);
        let is_per_tensor = params.scales.len() == 1 && params.block.is_none();
        let fits = width.is_multiple_of(block) && params.scales.len() == rows * blocks;
        ensure!(
            fits || is_per_tensor,
            Operator,
            "its scales do not fit its weights"
        );
        Ok(Self {
            params,
            rows,
            block,
            blocks,
        })
    }

    pub fn of_row(self, row: usize) -> &'a [f32] {
        match &self.params.scales[..] {
            all @ [_] => all,
            all => &all[row * self.blocks..][..self.blocks],
        }
    }

    /// Tells apart the tensors of a model that share their data, but perhaps not their scales.
    pub fn key(self) -> usize {
        std::ptr::from_ref(self.params).addr()
    }

    /// All scales, row after row, for a kernel to keep.
    pub fn copy(self, node: &Node) -> Result<Arc<Packed>> {
        let size = self.rows * self.blocks * size_of::<f32>();
        node.packed::<u8>(1, &[self.key(), self.rows], size, &|_, target| {
            for (row, target) in cast_mut(target).chunks_exact_mut(self.blocks).enumerate() {
                target.copy_from_slice(self.of_row(row));
            }
        })
    }
}
