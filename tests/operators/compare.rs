//! Compares a result with TensorFlow's. Floats may differ by the tolerance, and all else must be equal.

use tflconv::runtime::{DType, TensorView};
use tflconv_commands::arrays::cast;

pub fn compare(found: TensorView, expected: TensorView, tolerance: f64) -> Result<(), String> {
    let dtype = expected.dtype();
    if (found.dtype(), found.shape()) != (dtype, expected.shape()) {
        return Err(format!("is {found:?}, not {expected:?}"));
    }
    if found.bytes() == expected.bytes() {
        return Ok(());
    }
    if dtype == DType::String {
        return Err(format!(
            "is {:?}, not {:?}",
            found.strings(),
            expected.strings()
        ));
    }

    let (found, expected) = (numbers(found), numbers(expected));
    let is_inexact = dtype.is_float() || dtype.is_complex();
    let mut pairs = found.iter().zip(&expected);
    if is_inexact && pairs.all(|(&x, &y)| is_close(x, y, tolerance)) {
        return Ok(());
    }
    Err(format!("is {found:.6?}, not {expected:.6?}"))
}

fn is_close(found: f64, expected: f64, tolerance: f64) -> bool {
    if expected.is_finite() {
        (found - expected).abs() <= tolerance * (1.0 + expected.abs())
    } else {
        found == expected || (found.is_nan() && expected.is_nan())
    }
}

/// A complex number counts as two.
fn numbers(tensor: TensorView) -> Vec<f64> {
    if tensor.dtype() == DType::C64 {
        let (parts, _) = tensor.bytes().as_chunks();
        return parts
            .iter()
            .map(|&part| f32::from_le_bytes(part).into())
            .collect();
    }

    let doubles = cast(tensor, DType::F64).unwrap();
    doubles.view().elements().unwrap().to_vec()
}
