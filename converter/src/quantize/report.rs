//! What quantizing has cost, in words.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tflconv_runtime::{InstructionSet, Interpreter, Model, Tensor, TensorInfo, TensorView};
use tflconv_schema::DType;

use super::calibrate::RUN_LIMIT;
use super::edit::Losses;
use super::grid::Grid;
use super::plan::{Obstacle, Plan};
use super::samples::{Run, for_each_run};
use crate::Options;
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
    fn of(exact: TensorView, found: TensorView, info: &TensorInfo) -> Self {
        let mut deviation = Self {
            has_other_shape: exact.shape() != found.shape(),
            ..Self::default()
        };
        let (scale, zero) = info
            .quantization
            .map_or((1.0, 0.0), |(scale, zero)| (f64::from(scale), zero as f64));
        if let (Ok(exact), Ok(found)) = (exact.strings(), found.strings()) {
            let wrong = exact
                .iter()
                .zip(found)
                .filter(|(exact, found)| *exact != found)
                .count();
            return Self {
                error: wrong as f64,
                size: exact.len() as f64,
                ..deviation
            };
        }
        for (exact_value, value) in numbers(exact).into_iter().zip(numbers(found)) {
            let difference = (value - zero) * scale - exact_value;
            if !exact.dtype().is_float() {
                deviation.error += f64::from(difference != 0.0);
                deviation.size += 1.0;
            } else if exact_value.is_finite() {
                deviation.error += difference * difference;
                deviation.size += exact_value * exact_value;
            }
        }
        deviation
    }

    fn add(&mut self, other: Self) {
        self.error += other.error;
        self.size += other.size;
        self.has_other_shape |= other.has_other_shape;
    }

    /// Where the true values are all zero, the error counts as it is.
    fn share(&self) -> f64 {
        if self.size > 0.0 {
            self.error / self.size
        } else {
            self.error
        }
    }

    fn describe(&self, dtype: DType) -> String {
        match dtype.is_float() {
            _ if self.has_other_shape => "has another shape on some samples".into(),
            true => format!("has a relative error of {:.4}", self.share().sqrt()),
            false => format!("differs in {:.1}% of its elements", 100.0 * self.share()),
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
    let grid = Grid {
        dtype: input.dtype,
        scale,
        zero: zero as i32,
    };
    let bytes: Vec<u8> = array
        .view()
        .elements::<f32>()
        .ok()?
        .iter()
        .map(|&real| grid.encode(real) as u8)
        .collect();
    Tensor::from_bytes(input.dtype, array.shape(), &bytes).ok()
}

/// How the outputs of a quantized model differ from those of the float one.
#[derive(Default)]
pub(super) struct Comparison {
    /// By the positions of the signature and the output.
    outputs: BTreeMap<(usize, usize), Deviation>,
    /// The largest relative error of one float output in one run.
    pub worst: f64,
}

impl Comparison {
    /// Runs both models side by side. A result that decides anything must come from the plain kernels.
    pub fn of(
        models: [&Model; 2],
        instruction_set: Option<InstructionSet>,
        runs: &[Run],
        options: &Options,
    ) -> Result<Self> {
        let failed = |error: tflconv_runtime::Error| Error::new(error.to_string());
        let mut kernels = tflconv_runtime::Options::default();
        kernels.instruction_set = instruction_set;
        let [float, quantized] = models;
        let mut exact = Interpreter::with_options(float, &kernels).map_err(failed)?;
        let mut rounded = Interpreter::with_options(quantized, &kernels).map_err(failed)?;
        exact.set_timeout(Some(RUN_LIMIT));
        let mut comparison = Self::default();
        for_each_run(runs, options, |run| {
            let start = Instant::now();
            run.invoke(&mut exact, float.signatures(), |_, _| None)?;
            // Rounding may keep a loop from ever meeting its exit test.
            rounded.set_timeout(Some(Duration::from_secs(10) + 1000 * start.elapsed()));
            run.invoke(&mut rounded, quantized.signatures(), quantized_input)
                .map_err(|error| error.within("once quantized"))?;
            for (position, output) in quantized.signatures()[run.signature]
                .outputs
                .iter()
                .enumerate()
            {
                let [exact, found] = [&exact, &rounded]
                    .map(|interpreter| interpreter.output(&output.name).map_err(failed));
                let (exact, found) = (exact?, found?);
                let deviation = Deviation::of(exact, found, output);
                if exact.dtype().is_float() {
                    comparison.worst = comparison.worst.max(deviation.share().sqrt());
                }
                comparison
                    .outputs
                    .entry((run.signature, position))
                    .or_default()
                    .add(deviation);
            }
            Ok(())
        })?;
        Ok(comparison)
    }

    /// A line for each output.
    pub fn lines(&self, float: &Model) -> impl Iterator<Item = String> {
        self.outputs
            .iter()
            .map(|(&(signature, position), deviation)| {
                let signature = &float.signatures()[signature];
                let output = &signature.outputs[position];
                format!(
                    "output {:?} of {:?} {}",
                    output.name,
                    signature.key,
                    deviation.describe(output.dtype)
                )
            })
    }
}

pub(super) fn worst_layers(losses: &Losses) -> Option<String> {
    let mut layers: Vec<_> = losses.iter().filter(|(_, loss)| **loss > 0.0).collect();
    layers.sort_by(|a, b| b.1.total_cmp(a.1));
    let shown: Vec<_> = layers
        .iter()
        .take(LAYERS_SHOWN)
        .map(|(name, loss)| format!("{name:?} ({:.4})", loss.sqrt()))
        .collect();
    (!shown.is_empty()).then(|| {
        format!(
            "rounding adds the most relative error in {}",
            shown.join(", ")
        )
    })
}

/// A line for each reason why operators stay in floats.
pub(super) fn floats(plan: &Plan) -> Vec<String> {
    let mut by_reason = BTreeMap::<Obstacle, Vec<String>>::new();
    for (&(obstacle, builtin), layers) in &plan.floats {
        let more = if layers.len() > 1 {
            format!(" and {} more", layers.len() - 1)
        } else {
            String::new()
        };
        by_reason
            .entry(obstacle)
            .or_default()
            .push(format!("{builtin} ({:?}{more})", layers[0]));
    }
    let lines = by_reason.into_iter().map(|(obstacle, builtins)| {
        let reason = match obstacle {
            Obstacle::NoKernel => "there is no integer kernel",
            Obstacle::NoSpan => "no sample or FakeQuant node gave a range",
            Obstacle::SteersLoop => "the end of a loop depends on them",
            Obstacle::Values => "integers cannot hold the range",
        };
        format!("these stay float, as {reason}: {}", builtins.join(", "))
    });
    lines.collect()
}
