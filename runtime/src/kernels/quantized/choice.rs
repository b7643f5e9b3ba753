//! How an operator runs if one of its tensors is quantized.

use smallvec::SmallVec;
use tflconv_schema::DType::{F32, I8, I16, I32, I64, U8};
use tflconv_schema::Op;
use tflconv_schema::model::QuantParams;

use crate::error::{Result, ensure};
use crate::kernels::{Choice, Declared, Prepare, check_results, select, state_operands};

pub(in crate::kernels) fn choose(
    op: &Op,
    operands: &[Option<Declared>],
    results: &[Declared],
) -> Result<Choice> {
    for tensor in operands
        .iter()
        .flatten()
        .chain(results)
        .filter(|tensor| tensor.quantization.is_some())
    {
        let is_usual = matches!(tensor.dtype, I8 | U8 | I16 | I32 | I64);
        ensure!(
            is_usual,
            Unsupported,
            "quantized {} is not supported",
            tensor.dtype
        );
    }
    if let (Op::Quantize { .. } | Op::Dequantize, &[Some(from)], &[to]) = (op, operands, results) {
        check_results(op, operands, results)?;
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
        ensure!(
            to.dtype == F32 || is_whole(to),
            Unsupported,
            "its result has several scales"
        );
        ensure!(
            to.dtype == F32 || from.dtype == F32 || is_whole(from),
            Unsupported,
            "it has several scales"
        );
        return Ok(Choice::Conversion);
    }
    if let (Op::Cast { .. }, &[Some(from)]) = (op, operands) {
        // It means the integers, whatever their scale.
        let prepare = select(op, &[Some(Declared::plain(from.dtype))])?;
        return check_results(op, operands, results).map(|()| Choice::Kernel(prepare));
    }
    if let Some(prepare) = integer_kernel(op, operands, results) {
        return check_results(op, operands, results).map(|()| Choice::Kernel(prepare));
    }
    let is_hybrid = results.iter().all(|result| result.dtype == F32);
    // In the oldest hybrid files, `u8` weights hold signed bytes.
    let is_clear = !is_hybrid || operands.iter().flatten().all(|operand| operand.dtype != U8);
    let is_narrow = |&result: &Declared| is_whole(result) && matches!(result.dtype, I8 | U8 | I16);
    let has_usual_results = results
        .iter()
        .all(|result| result.quantization.is_none() || is_narrow(result));
    let is_quantized = |&index: &usize| {
        operands
            .get(index)
            .copied()
            .flatten()
            .is_some_and(|x| x.quantization.is_some())
    };
    let has_float_state = !state_operands(op).iter().any(is_quantized);
    let is_supported =
        acts_on_reals(op, is_hybrid) && is_clear && has_usual_results && has_float_state;
    ensure!(
        is_supported,
        Unsupported,
        "this quantized form is not supported"
    );
    let real = |tensor| {
        if let Declared {
            quantization: Some(_),
            ..
        } = tensor
        {
            Declared::plain(F32)
        } else {
            tensor
        }
    };
    let operands: SmallVec<[_; 4]> = operands.iter().map(|operand| operand.map(real)).collect();
    let results: SmallVec<[_; 2]> = results.iter().copied().map(real).collect();
    let prepare = select(op, &operands)?;
    check_results(op, &operands, &results).map(|()| Choice::InFloats(prepare))
}

fn is_whole(tensor: Declared) -> bool {
    tensor
        .quantization
        .is_some_and(|quantization| quantization.scales.len() == 1)
}

/// Whether the operator means the real numbers, and not the integers.
fn acts_on_reals(op: &Op, is_hybrid: bool) -> bool {
    use Op::*;
    match op {
        ZerosLike | Bucketize { .. } | BitwiseXor | RightShift => false,
        UnidirectionalSequenceLstm { .. } | Svdf { .. } | EmbeddingLookup => is_hybrid,
        FullyConnected { .. } | BatchMatMul { .. } => true,
        Conv2d { .. } | DepthwiseConv2d { .. } | TransposeConv { .. } => true,
        AveragePool2d { .. } | MaxPool2d { .. } | ResizeBilinear { .. } | SpaceToBatchNd => true,
        Softmax { .. }
        | LogSoftmax
        | L2Normalization { .. }
        | ArgMax { .. }
        | ArgMin { .. }
        | TopKV2 => true,
        Mean { .. } | Sum { .. } | ReduceProd { .. } | ReduceMax { .. } | ReduceMin { .. } => true,
        Concatenation { .. } | AddN => true,
        _ => op.is_elementwise(),
    }
}

/// The kernels that multiply integers.
fn integer_kernel(op: &Op, operands: &[Option<Declared>], results: &[Declared]) -> Option<Prepare> {
    let (&[Some(input), weights, ..], &[result]) = (operands, results) else {
        return None;
    };
    let is_bytes = |tensor: Declared| tensor.dtype == I8 && is_whole(tensor);
    let bias_is = |dtype| {
        operands
            .get(2)
            .copied()
            .flatten()
            .is_none_or(|bias| bias.dtype == dtype)
    };
    let is_integer = is_bytes(input) && is_bytes(result);
    let is_hybrid = input.dtype == F32 && result.dtype == F32;
    let is_symmetric = weights
        .filter(|weights| weights.dtype == I8)
        .and_then(|weights| weights.quantization);
    let is_symmetric = is_symmetric.is_some_and(
        |QuantParams {
             scales,
             zero_points,
             axis,
         }| {
            let channel_axis = if matches!(op, Op::DepthwiseConv2d { .. }) {
                3
            } else {
                0
            };
            (scales.len() == 1 || *axis == channel_axis)
                && zero_points.iter().all(|&zero| zero == 0)
        },
    );
    let is_product = is_symmetric && (is_integer && bias_is(I32) || is_hybrid && bias_is(F32));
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
