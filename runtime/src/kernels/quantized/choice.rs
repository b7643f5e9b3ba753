//! How an operator runs if one of its tensors is quantized.

use smallvec::SmallVec;
use tflconv_schema::DType::{F32, I4, I8, I16, I32, I64, U8};
use tflconv_schema::{Class, Op, Role};

use crate::error::{Result, ensure};
use crate::kernels::choice::{check_presence, check_results};
use crate::kernels::{Choice, Declared, Prepare, select};

pub(in crate::kernels) fn choose(
    op: &Op,
    operands: &[Option<Declared>],
    results: &[Declared],
) -> Result<Choice> {
    check_presence(op, operands)?;
    if let Some(prepare) = weights_only_kernel(op, operands, results) {
        return Ok(Choice::Kernel(prepare));
    }
    for tensor in operands.iter().flatten().chain(results) {
        let is_usual =
            tensor.quantization.is_none() || matches!(tensor.dtype, I8 | U8 | I16 | I32 | I64);
        ensure!(
            is_usual,
            Unsupported,
            "quantized {} is not supported",
            tensor.dtype
        );
    }

    let choice = match (op, operands, results) {
        (Op::Quantize { .. } | Op::Dequantize, &[Some(from)], &[to]) => {
            check_conversion(from, to)?;
            Choice::Conversion
        }
        // It means the integers, whatever their scale.
        (Op::Cast { .. }, &[Some(from)], _) => {
            Choice::Kernel(select(op, &[Some(Declared::plain(from.dtype))])?)
        }
        _ if super::unsigned::fits(op, operands, results) => {
            Choice::Kernel(super::unsigned::product)
        }
        _ => match integer_kernel(op, operands, results) {
            Some(prepare) => Choice::Kernel(prepare),
            None => return float_kernel(op, operands, results).map(Choice::InFloats),
        },
    };
    check_results(op, operands, results)?;
    Ok(choice)
}

/// The kernels that turn 4-bit weights, or the rows of a table, into floats as they go.
fn weights_only_kernel(
    op: &Op,
    operands: &[Option<Declared>],
    results: &[Declared],
) -> Option<Prepare> {
    let (&[Some(input), Some(weights), ..], [Declared { dtype: F32, .. }]) = (operands, results)
    else {
        return None;
    };
    let params = weights.quantization?;
    let is_by_row = params.scales.len() == 1 || params.axis == 0;
    if !is_by_row || params.zero_points.iter().any(|&zero| zero != 0) {
        return None;
    }

    let bias = operands.get(2).copied().flatten();
    let has_floats = input.dtype == F32 && bias.is_none_or(|bias| bias.dtype == F32);
    match (op, weights.dtype) {
        (
            Op::FullyConnected {
                shuffled_weights: false,
                ..
            },
            I4,
        ) if has_floats => Some(crate::kernels::product::nibbles::fully_connected),
        (Op::EmbeddingLookup, I4 | I8) if input.dtype.is_integer() => Some(super::lookup::lookup),
        _ => None,
    }
}

fn check_conversion(from: Declared, to: Declared) -> Result {
    for Declared {
        dtype,
        quantization,
    } in [from, to]
    {
        ensure!(
            dtype == F32 || quantization.is_some(),
            InvalidModel,
            "a tensor of {dtype} has no scale"
        );
    }

    // Only the way to floats takes a scale for each channel.
    if to.dtype != F32 {
        ensure!(
            is_per_tensor(to),
            Unsupported,
            "its result has several scales"
        );
        ensure!(
            from.dtype == F32 || is_per_tensor(from),
            Unsupported,
            "it has several scales"
        );
    }
    Ok(())
}

/// The kernel to run between conversions from and to the quantized tensors.
fn float_kernel(op: &Op, operands: &[Option<Declared>], results: &[Declared]) -> Result<Prepare> {
    let is_hybrid = results.iter().all(|result| result.dtype == F32);
    // In the oldest hybrid files, `u8` weights hold signed bytes.
    let is_ambiguous = is_hybrid && operands.iter().flatten().any(|operand| operand.dtype == U8);
    let has_usual_results = results.iter().all(|&result| {
        result.quantization.is_none()
            || is_per_tensor(result) && matches!(result.dtype, I8 | U8 | I16)
    });
    // A state is changed in place, so no conversion can stand between it and the kernel.
    let has_quantized_state = op
        .positions_of(Role::State, operands.len())
        .any(|position| operands[position].is_some_and(|state| state.quantization.is_some()));
    ensure!(
        acts_on_reals(op, is_hybrid) && !is_ambiguous && has_usual_results && !has_quantized_state,
        Unsupported,
        "this quantized form is not supported"
    );

    let operands: SmallVec<[_; 4]> = operands
        .iter()
        .map(|operand| operand.map(as_real))
        .collect();
    let results: SmallVec<[_; 2]> = results.iter().copied().map(as_real).collect();
    let prepare = select(op, &operands)?;
    check_results(op, &operands, &results)?;
    Ok(prepare)
}

fn as_real(tensor: Declared) -> Declared {
    match tensor.quantization {
        Some(_) => Declared::plain(F32),
        None => tensor,
    }
}

fn is_per_tensor(tensor: Declared) -> bool {
    tensor
        .quantization
        .is_some_and(|params| params.scales.len() == 1)
}

/// Whether the operator means the real numbers, and not the integers. If not, it is refused.
fn acts_on_reals(op: &Op, is_hybrid: bool) -> bool {
    use Op::*;

    // LiteRT's recurrences on integers round at each step, in ways that floats would not follow.
    if op.position_of(Role::State).is_some() {
        return is_hybrid;
    }

    match op {
        ZerosLike | Bucketize { .. } | BitwiseXor | RightShift => false,
        // LiteRT has no quantized form of these to agree with.
        Conv3d { .. } | Conv3dTranspose { .. } | L2Pool2d { .. } => false,
        EmbeddingLookup => is_hybrid,
        Softmax { .. } | LogSoftmax | L2Normalization { .. } => true,
        ArgMax { .. } | ArgMin { .. } | TopKV2 => true,
        ResizeBilinear { .. } | SpaceToBatchNd | Concatenation { .. } | AddN => true,
        _ => {
            op.is_elementwise() || op.is_reduction() || op.is(Class::Product) || op.is(Class::Pools)
        }
    }
}

/// The kernels that multiply integers.
fn integer_kernel(op: &Op, operands: &[Option<Declared>], results: &[Declared]) -> Option<Prepare> {
    let (&[Some(input), weights, ..], &[result]) = (operands, results) else {
        return None;
    };

    let is_bytes = |tensor: Declared| tensor.dtype == I8 && is_per_tensor(tensor);
    let is_integer = is_bytes(input) && is_bytes(result);
    let is_hybrid = input.dtype == F32 && result.dtype == F32;

    let bias = operands.get(2).copied().flatten();
    let bias_is = |dtype| bias.is_none_or(|bias| bias.dtype == dtype);
    let is_product = weights.is_some_and(|weights| are_symmetric_bytes(op, weights))
        && (is_integer && bias_is(I32) || is_hybrid && bias_is(F32));

    match op {
        Op::FullyConnected {
            shuffled_weights: false,
            ..
        } if is_product => Some(crate::kernels::product::integer::fully_connected),
        #[cfg(feature = "images")]
        Op::Conv2d { .. } if is_product => Some(crate::kernels::images::integer_convolution),
        #[cfg(feature = "images")]
        Op::DepthwiseConv2d { .. } if is_product && is_integer => {
            Some(crate::kernels::images::integer_depthwise)
        }
        #[cfg(feature = "recurrent")]
        _ if is_integer => crate::kernels::recurrent::integer_kernel(op, operands),
        _ => None,
    }
}

/// Whether operand 1 is `i8` without zero points, with one scale for all or one for each channel.
fn are_symmetric_bytes(op: &Op, weights: Declared) -> bool {
    let (I8, Some(params)) = (weights.dtype, weights.quantization) else {
        return false;
    };
    let channel_axis = op.operand(1).and_then(|operand| operand.channel_axis);
    let fits_channels = params.scales.len() == 1 || channel_axis == Some(params.axis);
    fits_channels && params.zero_points.iter().all(|&zero| zero == 0)
}
