//! Batch normalization.

use tflconv_schema::Op;

use super::operands::other_axes;
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::Value;

/// Vectors with an entry for each channel.
#[derive(Clone, Copy)]
pub(crate) struct Moments {
    pub mean: Value,
    pub variance: Value,
}

impl Moments {
    /// Over all axes but `channel_axis`. The variance is the biased one.
    pub fn of(b: &mut Builder, x: Value, channel_axis: usize) -> Result<Self> {
        const MEAN: Op = Op::Mean { keep_dims: false };
        let rank = b.rank(x)?;
        let axes = other_axes(rank, channel_axis);

        let mean = b.reduce(MEAN, x, &axes)?;
        let centre = b.align_left(mean, rank - channel_axis)?;
        let squares = b.emit(Op::SquaredDifference, &[x, centre])?;
        let variance = b.reduce(MEAN, squares, &axes)?;
        Ok(Self { mean, variance })
    }
}

/// `(x - mean) / sqrt(variance + epsilon) * scale + offset`, for each channel.
pub(crate) struct BatchNorm {
    pub channel_axis: usize,
    pub moments: Moments,
    pub scale: Value,
    pub offset: Value,
    pub epsilon: f32,
}

impl BatchNorm {
    /// One product and one sum, whose other operands are constant if the moments are.
    pub fn apply(&self, b: &mut Builder, x: Value) -> Result<Value> {
        let factor = b.compute(self.scale * rsqrt(self.moments.variance + self.epsilon))?;
        let shift = b.compute(self.offset - self.moments.mean * factor)?;

        let inner_rank = b.rank(x)? - self.channel_axis;
        let factor = b.align_left(factor, inner_rank)?;
        let shift = b.align_left(shift, inner_rank)?;
        b.compute(x * factor + shift)
    }
}
