//! Normalization over batches, channels, groups and layers.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use super::shapes::on_image;
use super::{Family, Node, one, require_opset_7};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::normalization::{BatchNorm, Moments};
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["BatchNormalization"], batch_norm),
    (&["InstanceNormalization"], |node, b| {
        let [x, scale, offset] = node.inputs()?;
        b.axis(x, 2)?;
        let normal = Standardized::of(b, x, &axes_from(b, x, 2)?, epsilon(node)?)?.normal;
        one(per_channel(b, normal, scale, offset))
    }),
    (&["GroupNormalization"], group_norm),
    (&["LayerNormalization"], layer_norm),
    (&["RMSNormalization"], root_mean_square_norm),
    (&["MeanVarianceNormalization"], |node, b| {
        let [x] = node.inputs()?;
        let axes = node.attr_or("axes", vec![0, 2, 3])?;
        let centred = x - b.reduce(MEAN, x, &axes)?;
        let squares = b.compute(square(&centred))?;
        let variance = b.reduce(MEAN, squares, &axes)?;
        one(b.compute(centred / (sqrt(variance) + 1e-9)))
    }),
    (&["LpNormalization"], lp_norm),
    (&["LRN"], local_response),
];

const MEAN: Op = Op::Mean { keep_dims: true };

fn epsilon(node: &Node) -> Result<f32> {
    // Moments are always computed in single precision.
    node.ignore(&["stash_type"]);
    node.attr_or("epsilon", 1e-5)
}

fn axes_from(b: &Builder, x: Value, first: usize) -> Result<Vec<i64>> {
    Ok((first as i64..b.rank(x)? as i64).collect())
}

/// A tensor less its mean, over its deviation.
pub(super) struct Standardized {
    pub normal: Value,
    pub mean: Value,
    pub inverse_deviation: Value,
}

impl Standardized {
    pub fn of(b: &mut Builder, input: Value, axes: &[i64], epsilon: f32) -> Result<Self> {
        let x = b.cast(input, DType::F32)?;
        let mean = b.reduce(MEAN, x, axes)?;
        let centred = b.sub(x, mean)?;
        let squares = b.mul(centred, centred)?;
        let variance = b.reduce(MEAN, squares, axes)?;

        let inverse_deviation = b.compute(rsqrt(variance + epsilon))?;
        let normal = b.compute(cast(centred * inverse_deviation, b.dtype(input)?))?;
        Ok(Self {
            normal,
            mean,
            inverse_deviation,
        })
    }
}

/// `x * scale + offset`, with vectors that run along axis 1.
fn per_channel(b: &mut Builder, x: Value, scale: Value, offset: Value) -> Result<Value> {
    let inner_rank = b.rank(x)? - 1;
    let scale = b.align_left(scale, inner_rank)?;
    let offset = b.align_left(offset, inner_rank)?;
    b.compute(x * scale + offset)
}

fn batch_norm(node: &Node, b: &mut Builder) -> Result<Values> {
    require_opset_7(node)?;
    ensure!(node.flag("spatial", true)?, "spatial = 0 is not supported");
    let [x, parameters @ ..] = node.inputs::<5>()?;
    let momentum: f32 = node.attr_or("momentum", 0.9)?;

    let dtype = b.dtype(x)?;
    let mut cast = parameters;
    for parameter in &mut cast {
        *parameter = b.cast(*parameter, dtype)?;
    }
    let [scale, offset, mean, variance] = cast;

    let is_training = node.flag("training_mode", false)?;
    ensure!(
        is_training || node.result_count == 1,
        "the outputs for training need opset 14 or later"
    );
    let channel_axis = b.axis(x, 1)?;
    let moments = if is_training {
        Moments::of(b, x, channel_axis)?
    } else {
        Moments { mean, variance }
    };
    let y = BatchNorm {
        channel_axis,
        moments,
        scale,
        offset,
        epsilon: epsilon(node)?,
    }
    .apply(b, x)?;
    if !is_training {
        return Ok(smallvec![y]);
    }

    let mut running = |old: Value, new: Value| b.compute(old * momentum + new * (1.0 - momentum));
    Ok(smallvec![
        y,
        running(mean, moments.mean)?,
        running(variance, moments.variance)?
    ])
}

fn group_norm(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, scale, offset] = node.inputs()?;
    let groups = Dim::Known(node.attr::<i32>("num_groups")?.into());
    let dims = b.dims(x)?;
    b.axis(x, 1)?;

    let grouped = b.reshape_to(
        x,
        &[&[dims[0], groups, Dim::Known(-1)], &dims[2..]].concat(),
    )?;
    let mut normal =
        Standardized::of(b, grouped, &axes_from(b, grouped, 2)?, epsilon(node)?)?.normal;

    // Before opset 21, each group has one scale, and not each channel.
    if node.opset()? < 21 {
        normal = per_channel(b, normal, scale, offset)?;
        return one(b.reshape_to(normal, &dims));
    }
    let normal = b.reshape_to(normal, &dims)?;
    one(per_channel(b, normal, scale, offset))
}

fn layer_norm(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, scale], [offset]) = node.inputs_and_options()?;
    let axes = axes_from(b, x, b.axis(x, node.attr_or("axis", -1)?)?)?;
    let Standardized {
        normal,
        mean,
        inverse_deviation,
    } = Standardized::of(b, x, &axes, epsilon(node)?)?;

    let mut y = b.mul(normal, scale)?;
    if let Some(offset) = offset {
        y = b.add(y, offset)?;
    }
    Ok(smallvec![y, mean, inverse_deviation])
}

pub(super) fn root_mean_square_norm(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, scale] = node.inputs()?;
    let axes = axes_from(b, x, b.axis(x, node.attr_or("axis", -1)?)?)?;

    one(scale_by_root_mean_square(
        b,
        x,
        scale,
        &axes,
        epsilon(node)?,
    ))
}

pub(super) fn scale_by_root_mean_square(
    b: &mut Builder,
    x: Value,
    scale: Value,
    axes: &[i64],
    epsilon: f32,
) -> Result<Value> {
    let x = b.cast(x, DType::F32)?;
    let squares = b.mul(x, x)?;
    let mean = b.reduce(MEAN, squares, axes)?;
    b.compute(cast(x * rsqrt(mean + epsilon), b.dtype(scale)?) * scale)
}

fn lp_norm(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    let axis = node.attr_or("axis", -1)?;
    let p: i64 = node.attr_or("p", 2)?;
    ensure!(p == 1 || p == 2, "p = {p} is not supported, only 1 and 2");

    let terms = b.compute(if p == 1 { abs(x) } else { x * x })?;
    let sum = b.reduce(
        Op::Sum { keep_dims: true },
        terms,
        &[b.axis(x, axis)? as i64],
    )?;
    let norm = if p == 1 { sum.into() } else { sqrt(sum) };
    one(b.compute(x / select(equal(&norm, 0), 1, &norm)))
}

fn local_response(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    let size: i32 = node.attr("size")?;
    ensure!(
        size > 0 && size % 2 == 1,
        "size = {size} is not supported, only odd ones"
    );

    let op = Op::LocalResponseNormalization {
        radius: size / 2,
        bias: node.attr_or("bias", 1.0)?,
        alpha: node.attr_or("alpha", 1e-4f32)? / size as f32,
        beta: node.attr_or("beta", 0.75)?,
    };
    one(on_image(b, x, op))
}
