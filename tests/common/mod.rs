//! Converting, running and comparing, for the tests that use the library.

use std::fmt::Display;
use std::path::Path;

use tflconv_converter::{Options, convert_observed};
use tflconv_runtime::{DType, Interpreter, Model, Tensor};

pub type Arrays = Vec<(String, Tensor)>;

/// The bytes of the converted model. `observe` sees the IR after each pass.
pub fn convert(
    model: &Path,
    options: &Options,
    observe: &mut (dyn FnMut(&str, &dyn Display) + Send),
) -> Result<Vec<u8>, String> {
    let conversion =
        convert_observed(model, options, observe).map_err(|error| error.to_string())?;
    assert_eq!(conversion.skipped(), [""; 0]);

    let mut bytes = Vec::new();
    conversion
        .write(&mut bytes)
        .map_err(|error| error.to_string())?;
    Ok(bytes)
}

/// The outputs of each run. The runs share one interpreter, so variables keep their values.
pub fn run(file: &[u8], runs: &[Arrays]) -> Result<Vec<Arrays>, tflconv_runtime::Error> {
    let mut interpreter = Interpreter::new(&Model::from_bytes(file)?)?;
    let names: Vec<String> = interpreter
        .signature()
        .outputs
        .iter()
        .map(|output| output.name.clone())
        .collect();
    let mut results = Vec::new();
    for inputs in runs {
        inputs
            .iter()
            .try_for_each(|(name, tensor)| interpreter.set_input(name, tensor.view()))?;
        interpreter.invoke()?;
        let copy = |name: &String| {
            let output = interpreter.output(name)?;
            Ok((
                name.clone(),
                Tensor::from_bytes(output.dtype(), output.shape(), output.bytes())?,
            ))
        };
        results.push(
            names
                .iter()
                .map(copy)
                .collect::<Result<_, tflconv_runtime::Error>>()?,
        );
    }
    Ok(results)
}

/// Floats may differ by rounding, and all else must be equal.
pub fn compare(found: &[Arrays], expected: &[Arrays]) -> Result<(), String> {
    for (run, (found, expected)) in found.iter().zip(expected).enumerate() {
        if found.len() != expected.len() {
            return Err(format!(
                "run {run} has {} outputs, not {}",
                found.len(),
                expected.len()
            ));
        }
        for (name, expected) in expected {
            let found = found
                .iter()
                .find(|(key, _)| key == name)
                .map(|(_, tensor)| tensor);
            if !found.is_some_and(|found| is_close(found, expected)) {
                return Err(format!(
                    "in run {run}, {name} is {found:?}, not {expected:?}"
                ));
            }
        }
    }
    Ok(())
}

fn is_close(found: &Tensor, expected: &Tensor) -> bool {
    let [a, b] =
        [found, expected].map(|tensor| tensor.view().elements::<f32>().unwrap_or_default());
    (found.dtype(), found.shape()) == (expected.dtype(), expected.shape())
        && (found.dtype() == DType::F32 || found.bytes() == expected.bytes())
        && a.iter()
            .zip(b)
            .all(|(a, b)| (a - b).abs() <= 1e-4 * (1.0 + b.abs()))
}
