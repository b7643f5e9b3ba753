//! Batch and local response normalization.

use smallvec::smallvec;
use tflconv_schema::Op;

use super::window::has_channels_first;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::normalization::{BatchNorm, Moments};
use crate::build::recipes::operands::other_axes;
use crate::error::{Result, bail};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (
        &["FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"],
        fused_batch_norm,
    ),
    (
        &[
            "FusedBatchNormGrad",
            "FusedBatchNormGradV2",
            "FusedBatchNormGradV3",
        ],
        batch_norm_gradient,
    ),
    (&["BatchNormWithGlobalNormalization"], global_batch_norm),
    (&["LRN"], |node, b| {
        let op = Op::LocalResponseNormalization {
            radius: node.attr_or("depth_radius", 5)?,
            bias: node.attr_or("bias", 1.0)?,
            alpha: node.attr_or("alpha", 1.0)?,
            beta: node.attr_or("beta", 0.5)?,
        };
        b.emit_all(op, node.operands)
    }),
];

fn global_batch_norm(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, mean, variance, offset, mut scale] = node.inputs()?;
    if !node.attr::<bool>("scale_after_normalization")? {
        scale = b.scalar(b.dtype(x)?, 1)?;
    }

    let norm = BatchNorm {
        channel_axis: b.axis(x, -1)?,
        moments: Moments { mean, variance },
        scale,
        offset,
        epsilon: node.attr("variance_epsilon")?,
    };
    one(norm.apply(b, x))
}

fn fused_batch_norm(node: &Node, b: &mut Builder) -> Result<Values> {
    let [input, scale, offset, mean, variance] = node.inputs()?;
    let epsilon = node.attr_or("epsilon", 1e-4)?;
    let weight = node.attr_or("exponential_avg_factor", 1.0)?;
    let x = b.cast(input, b.dtype(scale)?)?;
    let channel_axis = b.axis(x, if has_channels_first(node)? { 1 } else { -1 })?;

    let mut running = Moments { mean, variance };
    let mut moments = running;
    if node.attr_or("is_training", true)? {
        moments = Moments::of(b, x, channel_axis)?;
        let mut dims = b.dims(x)?;
        dims.remove(channel_axis);
        let count = b.size_of_all(&dims)?;
        running = update_running(b, running, moments, count, weight)?;
    }

    let norm = BatchNorm {
        channel_axis,
        moments,
        scale,
        offset,
        epsilon,
    };
    let y = norm.apply(b, x)?;
    let y = b.cast(y, b.dtype(input)?)?;

    // The last three results are scratch space for the gradient.
    let Moments { mean, variance } = moments;
    Ok(smallvec![
        y,
        running.mean,
        running.variance,
        mean,
        variance,
        variance
    ])
}

/// The gradients for the input, the scale and the offset. `mean` and `variance` are those that normalized the input.
fn batch_norm_gradient(node: &Node, b: &mut Builder) -> Result<Values> {
    let &[dy, input, scale, mean, variance, ..] = node.operands else {
        bail!("it needs at least 5 inputs")
    };
    let epsilon: f32 = node.attr_or("epsilon", 1e-4)?;
    let dtype = b.dtype(scale)?;
    let channel_axis = b.axis(input, if has_channels_first(node)? { 1 } else { -1 })?;
    let last = b.axis(input, -1)?;

    let mut channels_last = |x: Value| {
        let x = b.cast(x, dtype)?;
        b.move_axis(x, channel_axis, last)
    };
    let (dy, x) = (channels_last(dy)?, channels_last(input)?);
    let axes = other_axes(last + 1, last);

    let gain = rsqrt(variance + epsilon);
    let normalized = (x - mean) * &gain;
    let products = b.compute(dy * &normalized)?;
    let for_scale = b.sum(products, &axes)?;
    let for_offset = b.sum(dy, &axes)?;

    // In training, the moments depend on the input too.
    let mut for_normalized = Formula::from(dy);
    if node.attr_or("is_training", true)? {
        let count = cast(b.size_of_all(&b.dims(x)?[..last])?, dtype);
        for_normalized = dy - for_offset / &count - normalized * (for_scale / count);
    }
    let for_input = b.compute(cast(for_normalized * (scale * gain), b.dtype(input)?))?;

    let unused = b.floats(&[0], []);
    Ok(smallvec![
        b.move_axis(for_input, last, channel_axis)?,
        for_scale,
        for_offset,
        unused,
        unused
    ])
}

/// Moves the running moments by `weight` towards those of a batch that has `count` values in each channel.
fn update_running(
    b: &mut Builder,
    running: Moments,
    batch: Moments,
    count: Value,
    weight: f32,
) -> Result<Moments> {
    let count = cast(count, b.dtype(batch.variance)?);
    let unbiased = batch.variance * (&count / maximum(&count - 1, 1));

    // At full weight the old moments may be empty, so they must not be read.
    let blend = |old: Value, new: Formula| {
        if weight == 1.0 {
            new
        } else {
            old * (1.0 - weight) + new * weight
        }
    };
    Ok(Moments {
        mean: b.compute(blend(running.mean, batch.mean.into()))?,
        variance: b.compute(blend(running.variance, unbiased))?,
    })
}
