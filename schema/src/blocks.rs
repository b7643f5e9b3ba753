//! Scales for blocks of weights. A file keeps them in a tensor of their own, and a [`Model`] with
//! the tensor that they scale.
//!
//! [`Model`]: crate::model::Model

use std::ops::Range;

use half::f16;

use crate::model::{QuantParams, Tensor};
use crate::{DType, wire};

/// Finds the scales that the tensors of one file name.
pub(crate) struct Reader<'a> {
    file: &'a [u8],
    buffers: &'a [Range<usize>],
    /// How many more scales may be copied. Any number of tensors could name the same ones.
    budget: usize,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a [u8], buffers: &'a [Range<usize>]) -> Self {
        Self {
            file,
            buffers,
            budget: file.len(),
        }
    }

    /// The parameters of `weights`, one of `tensors`. `None` if they are in a form that LiteRT
    /// has no kernel for.
    pub fn params(
        &mut self,
        table: &wire::Blockwise,
        weights: &Tensor,
        tensors: &[Tensor],
    ) -> Option<QuantParams> {
        let named = |index: i32| tensors.get(usize::try_from(index).ok()?);
        let data = |tensor: &Tensor| Some(&self.file[self.buffers[tensor.buffer?].clone()]);

        let block = usize::try_from(table.block_size).ok()?;
        let (DType::I4, &[rows, depth]) = (weights.dtype, &weights.shape[..]) else {
            return None;
        };
        let zero_points = named(table.zero_points).and_then(data).unwrap_or_default();
        let scales = named(table.scales)?;
        if block == 0 || depth % block != 0 || scales.dtype != DType::F16 {
            return None;
        }

        let count = rows.checked_mul(depth / block)?;
        let halves = data(scales)?.as_chunks().0.get(..count)?;
        self.budget = self.budget.checked_sub(count + zero_points.len())?;
        if count == 0 || zero_points.iter().any(|&byte| byte != 0) {
            return None;
        }

        let scales = halves.iter().map(|&half| f16::from_le_bytes(half).to_f32());
        Some(QuantParams {
            scales: scales.collect(),
            zero_points: vec![0],
            axis: 0,
            block: Some(block),
        })
    }
}

/// The buffers of scales, which follow those of the model. Equal ones are stored once.
pub(crate) struct Writer {
    first_buffer: usize,
    pub buffers: Vec<Vec<u8>>,
}

impl Writer {
    pub fn after(buffers: usize) -> Self {
        Self {
            first_buffer: buffers,
            buffers: Vec::new(),
        }
    }

    /// The tensor that holds the scales of `weights`, if it has blocks.
    pub fn scales_of(&mut self, weights: &Tensor) -> Option<Tensor> {
        let params = weights.quantization.as_ref()?;
        let blocks = weights.shape.last()? / params.block?;
        let halves = params.scales.iter().map(|&scale| f16::from_f32(scale));
        let bytes: Vec<u8> = halves.flat_map(f16::to_le_bytes).collect();

        let known = self.buffers.iter().position(|buffer| *buffer == bytes);
        let position = known.unwrap_or(self.buffers.len());
        if known.is_none() {
            self.buffers.push(bytes);
        }

        Some(Tensor {
            name: String::new(),
            dtype: DType::F16,
            shape: vec![weights.shape[0], blocks],
            open: Vec::new(),
            has_rank: true,
            buffer: Some(self.first_buffer + position),
            quantization: None,
            is_variable: false,
            encoding: Default::default(),
        })
    }
}
