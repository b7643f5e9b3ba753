//! Runs a file on real numbers, whether or not its inputs and outputs are quantized.

use tflconv_runtime::{DType, Signature, Tensor, TensorInfo, TensorView};

use super::judge::{Judge, Outcome, Tensors};
use crate::arrays::cast;

/// The signature with floats for its quantized inputs.
pub fn with_real_inputs(signature: &Signature) -> Signature {
    let mut signature = signature.clone();
    for input in signature
        .inputs
        .iter_mut()
        .filter(|input| quantization(input).is_some())
    {
        input.dtype = DType::F32;
    }
    signature
}

/// `signature` is the file's, and `inputs` are in its order.
pub fn run(judge: &mut dyn Judge, signature: &Signature, mut inputs: Tensors) -> Outcome<Tensors> {
    for (info, (_, tensor)) in signature.inputs.iter().zip(&mut inputs) {
        if let Some(params) = quantization(info) {
            *tensor = quantize(tensor.view(), info.dtype, params)?;
        }
    }

    let mut outputs = judge.run(&signature.key, &inputs)?;
    for (name, tensor) in &mut outputs {
        let info = signature.outputs.iter().find(|info| info.name == *name);
        if let Some(params) = info.and_then(quantization) {
            *tensor = dequantize(tensor.view(), params)?;
        }
    }
    Ok(outputs)
}

/// The scale and the zero point.
fn quantization(info: &TensorInfo) -> Option<(f32, f32)> {
    if !info.dtype.is_integer() {
        return None;
    }
    let (scale, zero_point) = info.quantization?;
    Some((scale, zero_point as f32))
}

fn quantize(array: TensorView, dtype: DType, (scale, zero_point): (f32, f32)) -> Outcome<Tensor> {
    let levels = 256f32.powi(dtype.size().unwrap_or(1) as i32);
    let lowest = if dtype.is_unsigned() {
        0.0
    } else {
        -levels / 2.0
    };

    let store = |x: &f32| ((x / scale).round() + zero_point).clamp(lowest, lowest + levels - 1.0);
    let stored: Vec<f32> = array.elements()?.iter().map(store).collect();
    Ok(cast(TensorView::new(array.shape(), &stored)?, dtype)?)
}

fn dequantize(array: TensorView, (scale, zero_point): (f32, f32)) -> Outcome<Tensor> {
    let stored = cast(array, DType::F32)?;
    let numbers = stored
        .view()
        .elements::<f32>()?
        .iter()
        .map(|x| (x - zero_point) * scale);
    let bytes: Vec<u8> = numbers.flat_map(f32::to_le_bytes).collect();
    Ok(Tensor::from_bytes(DType::F32, array.shape(), &bytes)?)
}
