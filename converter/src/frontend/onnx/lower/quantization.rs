//! Ops on quantized tensors.
//!
//! All of them compute in floats here, so that every pass sees through them. Weights keep lying on their levels,
//! and activations are rounded by FAKE_QUANT. From these the stage `quantize` makes integer operators again.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use super::convolutions::convolve;
use super::levels::{Levels, along_axis};
use super::matrices::mat_mul;
use super::recurrent::{Operands, lstm};
use super::{Family, Node, one, type_attr};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail, ensure};
use crate::frontend::onnx::quantized::DYNAMIC_CONV;
use crate::ir::{Value, Values};

/// Floats hold every sum of so many products of two digits in base 16.
const MAX_EXACT_DEPTH: i64 = 1 << 16;

pub(super) const LOWERINGS: Family = &[
    (&["QuantizeLinear"], quantize_linear),
    (&["DequantizeLinear"], dequantize_linear),
    (&["DynamicQuantizeLinear"], dynamic_quantize_linear),
    (&["QLinearConv"], quantized_convolution),
    (&["QLinearMatMul"], quantized_mat_mul),
    (&["ConvInteger"], integer_convolution),
    (&["MatMulInteger"], integer_mat_mul),
    (&["com.microsoft.MatMulIntegerToFloat"], |node, b| {
        let ([x, y, x_scale, y_scale], [x_zero, y_zero, bias]) = node.inputs_and_options()?;
        let x = Levels::along(-2, x_scale, x_zero).dequantize(b, x)?;
        let product = times_weights(b, x, y, Levels::along(-1, y_scale, y_zero), bias)?;
        one(b.cast(product, b.dtype(x_scale)?))
    }),
    (&["com.microsoft.DynamicQuantizeMatMul"], |node, b| {
        let ([x, weights, scale], [zero, bias]) = node.inputs_and_options()?;
        one(times_weights(
            b,
            x,
            weights,
            Levels::along(-1, scale, zero),
            bias,
        ))
    }),
    (&["com.microsoft.DynamicQuantizeLSTM"], dynamic_lstm),
];

/// What no file has, but `quantized` makes of several nodes.
pub(super) const FUSED: Family = &[(&[DYNAMIC_CONV], |node, b| {
    let [x, weights, scale, zero] = node.inputs()?;
    let weights = Levels::along(0, scale, Some(zero)).dequantize(b, weights)?;
    one(convolve(node, b, x, weights, None))
})];

fn levels_of(node: &Node, scale: Value, zero: Option<Value>) -> Result<Levels> {
    let block_size: i32 = node.attr_or("block_size", 0)?;
    ensure!(block_size >= 0, "block_size = {block_size} is negative");
    Ok(Levels {
        scale,
        zero,
        axis: node.attr_or("axis", 1)?,
        block_size: block_size.into(),
    })
}

/// The type that `output_dtype` names, where 0 names none.
fn output_type(node: &Node) -> Result<Option<DType>> {
    match node.attr_or("output_dtype", 0)? {
        0 => Ok(None),
        _ => type_attr(node, "output_dtype"),
    }
}

fn quantize_linear(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, scale], [zero]) = node.inputs_and_options()?;
    // It is about 8-bit floats only.
    node.ignore(&["saturate"]);
    let divides_in_f32 = match node.attr_or("precision", 0)? {
        0 => b.dtype(scale)? == DType::F32,
        code => code == 1,
    };
    ensure!(
        divides_in_f32,
        "a division in another type than f32 is not supported"
    );

    let declared = output_type(node)?;
    let dtype = match zero {
        Some(zero) => b.dtype(zero)?,
        None => declared.unwrap_or(DType::U8),
    };
    one(levels_of(node, scale, zero)?.quantize(b, x, dtype))
}

fn dequantize_linear(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([stored, scale], [zero]) = node.inputs_and_options()?;
    let real = levels_of(node, scale, zero)?.dequantize(b, stored)?;
    one(b.cast(real, output_type(node)?.unwrap_or(b.dtype(scale)?)))
}

fn dynamic_quantize_linear(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    let all = b.reshape(x, &[-1])?;
    let least = b.reduce(Op::ReduceMin { keep_dims: false }, all, &[0])?;
    let greatest = b.reduce(Op::ReduceMax { keep_dims: false }, all, &[0])?;

    let low = minimum(least, 0);
    let length = maximum(greatest, 0) - &low;
    let scale = b.compute(select(equal(&length, 0), 1, &length / 255))?;
    let zero = b.compute(cast(round(clamp(-low / scale, 0, 255)), DType::U8))?;
    let stored = Levels::along(0, scale, Some(zero)).quantize(b, x, DType::U8)?;
    Ok(smallvec![stored, scale, zero])
}

fn quantized_convolution(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, x_scale, x_zero, weights, scale, zero, y_scale, y_zero], [bias]) =
        node.inputs_and_options()?;
    let x = Levels::along(1, x_scale, Some(x_zero)).dequantize(b, x)?;
    let weights = Levels::along(0, scale, Some(zero)).dequantize(b, weights)?;
    let bias = match bias {
        Some(bias) => Some(b.compute(cast(bias, DType::F32) * (x_scale * scale))?),
        None => None,
    };

    let y = convolve(node, b, x, weights, bias)?;
    one(Levels::along(1, y_scale, Some(y_zero)).quantize(b, y, b.dtype(y_zero)?))
}

fn quantized_mat_mul(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, x_scale, x_zero, weights, scale, zero, y_scale, y_zero] = node.inputs()?;
    let x = Levels::along(-2, x_scale, Some(x_zero)).dequantize(b, x)?;
    let y = times_weights(b, x, weights, Levels::along(-1, scale, Some(zero)), None)?;
    one(Levels::along(-1, y_scale, Some(y_zero)).quantize(b, y, b.dtype(y_zero)?))
}

fn times_weights(
    b: &mut Builder,
    x: Value,
    weights: Value,
    levels: Levels,
    bias: Option<Value>,
) -> Result<Value> {
    let weights = levels.dequantize(b, weights)?;
    let product = mat_mul(b, x, weights)?;
    match bias {
        Some(bias) => b.compute(product + cast(bias, DType::F32)),
        None => Ok(product),
    }
}

fn dynamic_lstm(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, weights, recurrent], [bias, lengths, hidden, cell, peepholes, parameters @ ..]) =
        node.inputs_and_options::<3, 9>()?;
    let [Some(scale), zero, Some(recurrent_scale), recurrent_zero] = parameters else {
        bail!("a scale is missing")
    };

    let weights = gate_weights(b, weights, scale, zero)?;
    let recurrent = gate_weights(b, recurrent, recurrent_scale, recurrent_zero)?;
    lstm(
        node,
        b,
        &Operands {
            x,
            weights,
            recurrent,
            bias,
            lengths,
            states: &[hidden, cell],
            peepholes,
        },
    )
}

/// From integers `[directions, inputs, gates * units]` to the floats of a plain LSTM, which has the gates first.
fn gate_weights(
    b: &mut Builder,
    stored: Value,
    scale: Value,
    zero: Option<Value>,
) -> Result<Value> {
    let [Dim::Known(directions @ 1..=2), _, _] = b.dims(stored)?[..] else {
        bail!(
            "the weights are {}, but need one or two matrices",
            b[stored].ty
        )
    };

    // Each direction has one scale, or one for each column.
    let mut matrices = Values::new();
    for direction in 0..directions {
        let zero = zero.map(|zero| b.element(zero, direction)).transpose()?;
        let levels = Levels::along(1, b.element(scale, direction)?, zero);
        let matrix = b.element(stored, direction)?;
        let matrix = levels.dequantize(b, matrix)?;
        matrices.push(b.transpose_matrices(matrix)?);
    }
    b.pack(&matrices, 0)
}

fn integer_convolution(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, weights], [x_zero, zero]) = node.inputs_and_options()?;
    let depth = Dim::product(b.dims(weights)?.get(1..).unwrap_or_default());
    let factors = [centered(b, x, x_zero, 1)?, centered(b, weights, zero, 0)?];
    one(exact_product(b, factors, depth, |b, x, weights| {
        convolve(node, b, x, weights, None)
    }))
}

fn integer_mat_mul(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, y], [x_zero, y_zero]) = node.inputs_and_options()?;
    let rows_axis = b.axis(y, if b.rank(y)? == 1 { -1 } else { -2 })?;
    let depth = match b.dims(y)?[rows_axis] {
        known @ Dim::Known(_) => known,
        _ => b.dims(x)?[b.axis(x, -1)?],
    };
    let factors = [centered(b, x, x_zero, -2)?, centered(b, y, y_zero, -1)?];
    one(exact_product(b, factors, depth, mat_mul))
}

/// Bytes less their zero point, as floats.
fn centered(b: &mut Builder, stored: Value, zero: Option<Value>, axis: i64) -> Result<Value> {
    let dtype = b.dtype(stored)?;
    ensure!(
        matches!(dtype, DType::I8 | DType::U8),
        "a factor is {dtype}, but must be of bytes"
    );
    let whole = b.cast(stored, DType::F32)?;
    let Some(zero) = zero else { return Ok(whole) };
    let zero = along_axis(b, zero, stored, axis)?;
    b.sub(whole, zero)
}

/// The `i32` sums of `depth` products of whole numbers, for which no builtin has a kernel. Floats would round those of
/// whole bytes, so each factor is split in two digits.
fn exact_product(
    b: &mut Builder,
    [x, y]: [Value; 2],
    depth: Dim,
    product: impl Fn(&mut Builder, Value, Value) -> Result<Value>,
) -> Result<Value> {
    ensure!(
        depth.known().is_some_and(|depth| depth <= MAX_EXACT_DEPTH),
        "each sum must have a known number of terms, and at most {MAX_EXACT_DEPTH}"
    );

    let mut sum = Formula::from(0);
    for (x, x_weight) in digits(b, x)? {
        for (y, y_weight) in digits(b, y)? {
            // A fast convolution is only nearly exact.
            let part = round(product(b, x, y)?);
            sum = sum + cast(part, DType::I32) * (x_weight * y_weight);
        }
    }
    b.compute(sum)
}

/// The digits of `x` in base 16, each with what it is worth.
fn digits(b: &mut Builder, x: Value) -> Result<[(Value, i32); 2]> {
    let high = b.compute(floor(x / 16))?;
    let low = b.compute(x - high * 16)?;
    Ok([(high, 16), (low, 1)])
}
