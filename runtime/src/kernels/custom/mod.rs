//! The custom operators that stock LiteRT runs and published models use.

mod detection;
mod upsampling;

use std::sync::Arc;

use tflconv_schema::DType;
use tflconv_schema::model::Tensor;

use super::ForeignKernel;
use crate::error::{Result, ensure, error, lacking};

/// The kernel takes floats, so the caller converts the operands that are quantized.
pub(crate) fn choose(
    name: &str,
    options: &[u8],
    operands: &[&Tensor],
    results: &[&Tensor],
) -> Result<Arc<dyn ForeignKernel>> {
    for (index, tensor) in operands.iter().enumerate() {
        let is_quantized =
            matches!(tensor.dtype, DType::U8 | DType::I8) && tensor.quantization.is_some();
        if is_quantized && !cfg!(feature = "quantized") {
            return Err(lacking("quantized"));
        }
        ensure!(
            is_quantized || tensor.dtype == DType::F32,
            Unsupported,
            "operand {index} holds {}, but the kernel takes f32 or quantized bytes",
            tensor.dtype
        );
    }
    ensure!(
        results.iter().all(|result| result.dtype == DType::F32),
        Unsupported,
        "its results must be f32"
    );

    match (name, operands, results) {
        (detection::NAME, [_, _, _], [_, _, _, _]) => {
            Ok(Arc::new(detection::Detection::new(options)?))
        }
        (upsampling::NAME, [_, _, _], [result]) => {
            Ok(Arc::new(upsampling::Upsampling::new(options, result)?))
        }
        _ => Err(error!(
            InvalidModel,
            "it has the wrong number of operands or results"
        )),
    }
}
