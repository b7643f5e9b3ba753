//! What quantizing has cost, in words.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tflconv_runtime::{Interpreter, Model, Tensor, TensorInfo, TensorView};
use tflconv_schema::DType;

use super::calibrate::RUN_LIMIT;
use super::edit::Losses;
use super::grid::Grid;
use super::plan::{Obstacle, Plan};
use super::samples::Run;
use crate::error::{Error, Result};
use crate::ir::Constant;

const LAYERS_SHOWN: usize = 3;

/// The differences of one output from the float model's.
#[derive(Default)]
struct Deviation {
    error: f64,
    size: f64,
    has_other_shape: bool,
}

impl Deviation {
    fn add(&mut self, exact: TensorView, found: TensorView, info: &TensorInfo) {
        self.has_other_shape |= exact.shape() != found.shape();
        let (scale, zero) =
            info.quantization.map_or((1.0, 0.0), |(scale, zero)| (f64::from(scale), zero as f64));
        for (exact_value, value) in numbers(exact).into_iter().zip(numbers(found)) {
            let difference = (value - zero) * scale - exact_value;
            if !exact.dtype().is_float() {
                self.error += f64::from(difference != 0.0);
                self.size += 1.0;
            } else if exact_value.is_finite() {
                self.error += difference * difference;
                self.size += exact_value * exact_value;
            }
        }
    }

    fn describe(&self, dtype: DType) -> String {
        let share = self.error / self.size.max(f64::MIN_POSITIVE);
        match dtype.is_float() {
            _ if self.has_other_shape => "has another shape on some samples".into(),
            true => format!("has a relative error of {:.4}", share.sqrt()),
            false => format!("differs in {:.1}% of its elements", 100.0 * share),
        }
    }
}

fn numbers(tensor: TensorView) -> Vec<f64> {
    let data = Constant::from_bytes(tensor.dtype(), tensor.shape(), tensor.bytes().to_vec());
    data.ok().and_then(|data| data.floats()).unwrap_or_default()
}

/// The integers that stand for `array`, if the model takes such.
fn quantized_input(array: &Tensor, input: &TensorInfo) -> Option<Tensor> {
    let (scale, zero) = input.quantization?;
    let grid = Grid { dtype: input.dtype, scale, zero: zero as i32 };
    let bytes: Vec<u8> =
        array.view().elements::<f32>().ok()?.iter().map(|&real| grid.encode(real) as u8).collect();
    Tensor::from_bytes(input.dtype, array.shape(), &bytes).ok()
}

/// Runs both models side by side, and gives a line for each output.
pub(super) fn errors(
    float: &Model,
    quantized: &Model,
    runs: &[Run],
    mut after_each: impl FnMut(),
) -> Result<Vec<String>> {
    let failed = |error: tflconv_runtime::Error| Error::new(error.to_string());
    let mut exact = Interpreter::new(float).map_err(failed)?;
    let mut rounded = Interpreter::new(quantized).map_err(failed)?;
    exact.set_timeout(Some(RUN_LIMIT));
    let mut deviations = BTreeMap::<(usize, usize), Deviation>::new();
    for run in runs {
        let start = Instant::now();
        run.invoke(&mut exact, float.signatures(), |_, _| None)?;
        // Rounding may keep a loop from ever meeting its exit test.
        rounded.set_timeout(Some(Duration::from_secs(10) + 1000 * start.elapsed()));
        run.invoke(&mut rounded, quantized.signatures(), quantized_input)
            .map_err(|error| error.within("once quantized"))?;
        for (position, output) in quantized.signatures()[run.signature].outputs.iter().enumerate() {
            let (exact, found) =
                (exact.output(&output.name).map_err(failed)?, rounded.output(&output.name).map_err(failed)?);
            deviations.entry((run.signature, position)).or_default().add(exact, found, output);
        }
        after_each();
    }
    let lines = deviations.into_iter().filter(|(_, deviation)| deviation.size > 0.0 || deviation.error > 0.0);
    let lines = lines.map(|((signature, position), deviation)| {
        let signature = &float.signatures()[signature];
        let output = &signature.outputs[position];
        format!("output {:?} of {:?} {}", output.name, signature.key, deviation.describe(output.dtype))
    });
    Ok(lines.collect())
}

pub(super) fn worst_layers(losses: &Losses) -> Option<String> {
    let mut layers: Vec<_> = losses.iter().filter(|(_, loss)| **loss > 0.0).collect();
    layers.sort_by(|a, b| b.1.total_cmp(a.1));
    let shown: Vec<_> = layers
        .iter()
        .take(LAYERS_SHOWN)
        .map(|(name, loss)| format!("{name:?} ({:.4})", loss.sqrt()))
        .collect();
    (!shown.is_empty()).then(|| format!("rounding adds the most relative error in {}", shown.join(", ")))
}

/// A line for each reason why operators stay in floats.
pub(super) fn floats(plan: &Plan) -> Vec<String> {
    let mut by_reason = BTreeMap::<Obstacle, Vec<String>>::new();
    for (&(obstacle, builtin), layers) in &plan.floats {
        let more = if layers.len() > 1 { format!(" and {} more", layers.len() - 1) } else { String::new() };
        by_reason.entry(obstacle).or_default().push(format!("{builtin} ({:?}{more})", layers[0]));
    }
    let lines = by_reason.into_iter().map(|(obstacle, builtins)| {
        let reason = match obstacle {
            Obstacle::NoKernel => "there is no integer kernel",
            Obstacle::NoSpan => "no sample or FakeQuant node gave a range",
            Obstacle::Values => "integers cannot hold the range",
        };
        format!("these stay float, as {reason}: {}", builtins.join(", "))
    });
    lines.collect()
}
