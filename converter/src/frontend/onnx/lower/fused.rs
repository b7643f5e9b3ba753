//! The ops that ONNX Runtime's optimiser leaves in the models that it saves.

use smallvec::smallvec;
use tflconv_schema::Op;

use super::convolutions::convolve;
use super::matrices::mat_mul;
use super::normalization::{Standardized, root_mean_square_norm, scale_by_root_mean_square};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (
        &["com.microsoft.Gelu", "com.microsoft.BiasGelu"],
        |node, b| gelu(node, b, false),
    ),
    (&["com.microsoft.FastGelu"], |node, b| gelu(node, b, true)),
    (&["com.microsoft.QuickGelu"], |node, b| {
        let [x] = node.inputs()?;
        let scaled = b.mul(x, node.attr_or("alpha", 1.702f32)?)?;
        let gate = b.emit(Op::Logistic, &[scaled])?;
        one(b.mul(x, gate))
    }),
    (&["com.microsoft.FusedMatMul"], fused_mat_mul),
    (&["com.microsoft.FusedConv"], fused_conv),
    (&["com.microsoft.SkipLayerNormalization"], skip_layer_norm),
    (
        &["com.microsoft.SkipSimplifiedLayerNormalization"],
        skip_root_mean_square_norm,
    ),
    // This one is in the standard domain, though not in the standard.
    (&["SimplifiedLayerNormalization"], root_mean_square_norm),
];

const SKIP_EPSILON: f32 = 1e-12;

fn plus(b: &mut Builder, x: Value, addend: Option<Value>) -> Result<Value> {
    match addend {
        Some(addend) => b.add(x, addend),
        None => Ok(x),
    }
}

fn gelu(node: &Node, b: &mut Builder, approximate: bool) -> Result<Values> {
    let ([x], [bias]) = node.inputs_and_options()?;
    let x = plus(b, x, bias)?;
    b.emit_all(Op::Gelu { approximate }, &[x])
}

fn fused_mat_mul(node: &Node, b: &mut Builder) -> Result<Values> {
    for name in ["transBatchA", "transBatchB"] {
        ensure!(!node.flag(name, false)?, "{name} = 1 is not supported");
    }

    let mut operands = node.inputs::<2>()?;
    for (operand, name) in operands.iter_mut().zip(["transA", "transB"]) {
        // A vector is its own transpose.
        let rank = b.rank(*operand)?;
        if node.flag(name, false)? && rank >= 2 {
            *operand = b.move_axis(*operand, rank - 1, rank - 2)?;
        }
    }

    let product = mat_mul(b, operands[0], operands[1])?;
    one(b.mul(product, node.attr_or("alpha", 1.0f32)?))
}

fn fused_conv(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, weights], [bias, residual]) = node.inputs_and_options()?;
    let y = convolve(node, b, x, weights, bias)?;
    let y = plus(b, y, residual)?;

    let parameters: Vec<f32> = node.attr_or("activation_params", Vec::new())?;
    one(match (node.attr_or("activation", "")?, &parameters[..]) {
        ("", []) => Ok(y),
        ("Relu", []) => b.emit(Op::Relu, &[y]),
        ("Tanh", []) => b.emit(Op::Tanh, &[y]),
        ("Sigmoid", []) => b.emit(Op::Logistic, &[y]),
        ("LeakyRelu", &[alpha]) => b.emit(Op::LeakyRelu { alpha }, &[y]),
        ("Clip", &[low, high]) => b.compute(minimum(maximum(y, low), high)),
        ("HardSigmoid", &[alpha, beta]) => b.compute(minimum(maximum(y * alpha + beta, 0), 1)),
        (name, _) => bail!("activation = {name:?} with {parameters:?} is not supported"),
    })
}

fn skip_layer_norm(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, skip, scale], [offset, bias]) = node.inputs_and_options()?;
    let sum = b.add(x, skip)?;
    let sum = plus(b, sum, bias)?;

    let last = b.axis(sum, -1)? as i64;
    let standardized = Standardized::of(b, sum, &[last], node.attr_or("epsilon", SKIP_EPSILON)?)?;
    let scaled = b.mul(standardized.normal, scale)?;
    Ok(smallvec![
        plus(b, scaled, offset)?,
        standardized.mean,
        standardized.inverse_deviation,
        sum
    ])
}

fn skip_root_mean_square_norm(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, skip, scale], [bias]) = node.inputs_and_options()?;
    let sum = b.add(x, skip)?;
    let sum = plus(b, sum, bias)?;

    let last = b.axis(sum, -1)? as i64;
    let epsilon = node.attr_or("epsilon", SKIP_EPSILON)?;
    let y = scale_by_root_mean_square(b, sum, scale, &[last], epsilon)?;

    // The moments are for training. This form takes the mean to be zero.
    let squares = b.mul(sum, sum)?;
    let mean_square = b.reduce(Op::Mean { keep_dims: true }, squares, &[last])?;
    let shape = b.shape(mean_square)?;
    let mean = b.zeros(b.dtype(mean_square)?, shape)?;
    Ok(smallvec![
        y,
        mean,
        b.compute(rsqrt(mean_square + epsilon))?,
        sum
    ])
}
