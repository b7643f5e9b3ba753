//! Made-up inputs for a signature.

use fastrand::Rng;
use tflconv_runtime::{DType, Signature, Tensor, TensorInfo, TensorView};

use super::{Error, Result, cast};

const MAX_ELEMENTS: usize = 1 << 26;

/// An array for each input, in order. Equal seeds give equal arrays.
///
/// Floats lie between -1 and 1. Integers are often counts or indices, so they lie between 0 and the
/// seed's size, which is 1 to 5. All open dimensions get that size, since some of them may have to
/// agree.
pub fn sample(signature: &Signature, seed: u64) -> Result<Vec<Tensor>> {
    let mut rng = Rng::with_seed(seed);
    let size = [3, 1, 5, 2][seed as usize % 4];
    signature
        .inputs
        .iter()
        .map(|input| array(input, size, &mut rng))
        .collect()
}

fn array(input: &TensorInfo, open_size: usize, rng: &mut Rng) -> Result<Tensor> {
    let shape: Vec<usize> = input
        .shape
        .iter()
        .flatten()
        .map(|size| size.unwrap_or(open_size))
        .collect();
    let count = shape
        .iter()
        .fold(1, |count: usize, &size| count.saturating_mul(size));
    if count > MAX_ELEMENTS {
        return Err(Error::Refused(format!(
            "input {:?} is {input}, which is too large to make up",
            input.name
        )));
    }

    if input.dtype == DType::String {
        let words: Vec<_> = (0..count)
            .map(|_| ["", "a", "the", "0"][rng.usize(..4)])
            .collect();
        return Ok(Tensor::from_strings(&shape, &words)?);
    }

    let number = |_| match input.dtype {
        DType::Bool => rng.u8(..2).into(),
        DType::U8 => rng.u8(..).into(),
        DType::I8 => rng.i8(..).into(),
        dtype if dtype.is_integer() && shape.is_empty() => rng.u8(..=open_size as u8).into(),
        dtype if dtype.is_integer() => rng.u8(..open_size as u8).into(),
        _ => 2.0 * rng.f32() - 1.0,
    };
    let numbers: Vec<f32> = (0..count).map(number).collect();
    cast(TensorView::new(&shape, &numbers)?, input.dtype)
}
