//! Batch and local response normalization.

use smallvec::smallvec;
use tflconv_schema::Op;

use super::activations::has_channels_first;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (
        &["FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"],
        fused_batch_norm,
    ),
    (&["BatchNormWithGlobalNormalization"], |node, b| {
        let [x, mean, variance, offset, scale] = node.inputs()?;
        let scale = if node.attr("scale_after_normalization")? {
            scale
        } else {
            b.scalar(b.dtype(x)?, 1)?
        };
        one(normalize(
            b,
            x,
            1,
            [scale, offset, mean, variance],
            node.attr("variance_epsilon")?,
        ))
    }),
    (&["LRN"], |node, b| {
        let radius = node.attr_or("depth_radius", 5)?;
        let bias = node.attr_or("bias", 1.0)?;
        let alpha = node.attr_or("alpha", 1.0)?;
        let beta = node.attr_or("beta", 0.5)?;
        b.emit_all(
            Op::LocalResponseNormalization {
                radius,
                bias,
                alpha,
                beta,
            },
            node.operands,
        )
    }),
];

/// One product and one sum, whose other operands are constant if the statistics are. The channels are the
/// first of the last `inner_rank` axes.
fn normalize(
    b: &mut Builder,
    x: Value,
    inner_rank: usize,
    statistics: [Value; 4],
    epsilon: f32,
) -> Result<Value> {
    let [scale, offset, mean, variance] = statistics;
    let factor = b.compute(scale * rsqrt(variance + epsilon))?;
    let shift = b.compute(offset - mean * factor)?;
    let factor = b.align_left(factor, inner_rank)?;
    let shift = b.align_left(shift, inner_rank)?;
    b.compute(x * factor + shift)
}

fn fused_batch_norm(node: &Node, b: &mut Builder) -> Result<Values> {
    let [input, scale, offset, mut mean, mut variance] = node.inputs()?;
    let dtype = b.dtype(scale)?;
    let epsilon = node.attr_or("epsilon", 1e-4)?;
    let x = b.cast(input, dtype)?;
    let weight = node.attr_or("exponential_avg_factor", 1.0f32)?;
    let channels = b.axis(x, if has_channels_first(node)? { 1 } else { -1 })?;
    let (mut dims, mut running) = (b.dims(x)?, [mean, variance]);
    let inner_rank = dims.len() - channels;
    if node.attr_or("is_training", true)? {
        let axes: Vec<i64> = (0..dims.len() as i64)
            .filter(|&axis| axis != channels as i64)
            .collect();
        mean = b.reduce(Op::Mean { keep_dims: false }, x, &axes)?;
        let centre = b.align_left(mean, inner_rank)?;
        let squares = b.emit(Op::SquaredDifference, &[x, centre])?;
        variance = b.reduce(Op::Mean { keep_dims: false }, squares, &axes)?;
        dims.remove(channels);
        let count = cast(b.size_of_all(&dims)?, dtype);
        let unbiased = variance * (&count / maximum(&count - 1, 1));
        let blend = |old: Value, new: Formula| {
            if weight == 1.0 {
                new
            } else {
                old * (1.0 - weight) + new * weight
            }
        };
        running = [
            b.compute(blend(running[0], mean.into()))?,
            b.compute(blend(running[1], unbiased))?,
        ];
    }
    let y = normalize(b, x, inner_rank, [scale, offset, mean, variance], epsilon)?;
    // The last results are scratch space for the gradient.
    Ok(smallvec![
        b.cast(y, b.dtype(input)?)?,
        running[0],
        running[1],
        mean,
        variance,
        variance
    ])
}
