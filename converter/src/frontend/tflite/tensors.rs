//! The types and the constants of a file's tensors.

use std::sync::Arc;

use bytes::Bytes;
use tflconv_schema::DType;
use tflconv_schema::model::{Encoding, QuantParams, Tensor};
use tflconv_schema::shape::MAX_RANK;

use crate::error::{Error, Result, bail, ensure};
use crate::ir::{Constant, Type};

/// Zeros cost a sparse file nothing, so it may hold only this many bytes for each that it stores.
const MAX_SPARSE_GROWTH: usize = 1 << 10;

pub(super) fn ty(tensor: &Tensor) -> Result<Type> {
    if let Encoding::Unknown(what) = tensor.encoding {
        bail!("{what} is not supported");
    }
    ensure!(
        tensor.shape.len() <= MAX_RANK,
        "it exceeds the limit of {MAX_RANK} dimensions"
    );

    Ok(match quant_params(tensor)? {
        Some(params) => Type::Quantized(tensor.declared_type(), params),
        None => Type::Tensor(tensor.declared_type()),
    })
}

fn quant_params(tensor: &Tensor) -> Result<Option<Arc<QuantParams>>> {
    let Some(mut params) = tensor.quantization.clone() else {
        return Ok(None);
    };

    // Converters leave such parameters on tensors that are not quantized, where kernels ignore them.
    let is_stored_as_integers = tensor.dtype.is_integer() || tensor.dtype == DType::I4;
    if !is_stored_as_integers || params.scales == [0.0] {
        return Ok(None);
    }

    // The reader has checked the scales of blocks against the shape.
    if params.block.is_some() {
        return Ok(Some(Arc::new(params)));
    }

    // Some converters give a bias the axis of its weights.
    let count = params.scales.len();
    if count == 1 || tensor.shape.len() == 1 {
        params.axis = 0;
    }
    ensure!(
        count == 1 || tensor.shape.get(params.axis) == Some(&count),
        "its scales do not fit axis {}",
        params.axis
    );
    ensure!(
        params
            .scales
            .iter()
            .all(|scale| scale.is_finite() && *scale >= 0.0),
        "a scale is negative or not finite"
    );

    match params.zero_points[..] {
        [] => params.zero_points = vec![0; count],
        [zero] => params.zero_points = vec![zero; count],
        _ => ensure!(
            params.zero_points.len() == count,
            "its zero points are not one for each scale"
        ),
    }
    let range = match tensor.dtype {
        DType::I4 => -8..=7,
        DType::I8 => -128..=127,
        DType::U8 => 0..=255,
        _ => -32768..=32767,
    };
    ensure!(
        params.zero_points.iter().all(|zero| range.contains(zero)),
        "a zero point is out of range"
    );
    Ok(Some(Arc::new(params)))
}

/// The constant that has `data` for its buffer. A sparse one becomes dense.
pub(super) fn constant(tensor: &Tensor, mut data: Bytes) -> Result<Constant> {
    let quant_params = ty(tensor)?.quant_params().cloned();
    let count = Constant::checked_count(&tensor.shape)?;

    match (&tensor.encoding, tensor.dtype.size()) {
        (Encoding::Sparse(sparsity), Some(width)) => {
            ensure!(
                count * width <= MAX_SPARSE_GROWTH * (data.len() + MAX_SPARSE_GROWTH),
                "it is too sparse to be made dense"
            );
            let dense = sparsity.densify(&tensor.shape, width, &data);
            data = dense
                .ok_or_else(|| Error::new("its sparse encoding is damaged"))?
                .into();
        }
        (Encoding::Sparse(_), None) => bail!("sparse {} is not supported", tensor.dtype),
        // A buffer may be longer than its tensor.
        (_, Some(width)) => data.truncate(count * width),
        (_, None) if tensor.dtype == DType::I4 => data.truncate(count.div_ceil(2)),
        (_, None) if count == 0 && tensor.dtype == DType::String => {
            return Constant::from_strings::<&str>(&tensor.shape, &[]);
        }
        (_, None) => {}
    }
    Ok(Constant::from_bytes(tensor.dtype, &tensor.shape, data)?.with_quant_params(quant_params))
}
