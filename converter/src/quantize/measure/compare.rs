//! How the outputs of a quantized model differ from those of the float one.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tflconv_runtime::{InstructionSet, Interpreter, Model, Tensor, TensorInfo, TensorView};
use tflconv_schema::DType;

use super::{RUN_LIMIT, Reference, failure};
use crate::error::Result;
use crate::ir::Constant;
use crate::quantize::params::QuantParams;

#[derive(Default)]
pub(super) struct Comparison {
    /// By the positions of the signature and the output.
    outputs: BTreeMap<(usize, usize), Deviation>,
    /// The largest relative error of one float output in one run.
    pub worst: f64,
}

impl Comparison {
    /// Runs both models side by side, on the given kernels or else on the fastest.
    pub fn of(
        reference: &Reference,
        quantized: &Model,
        instruction_set: Option<InstructionSet>,
    ) -> Result<Self> {
        let float = &reference.float.loaded;
        let mut kernels = tflconv_runtime::Options::default();
        kernels.instruction_set = instruction_set;
        let mut exact = Interpreter::with_options(float, &kernels).map_err(failure)?;
        let mut rounded = Interpreter::with_options(quantized, &kernels).map_err(failure)?;
        exact.set_timeout(Some(RUN_LIMIT));

        let mut comparison = Self::default();
        reference.for_each_run(|run| {
            let start = Instant::now();
            run.invoke(&mut exact, float.signatures(), |_, _| None)?;

            // Rounding may keep a loop from ever meeting its exit test.
            rounded.set_timeout(Some(Duration::from_secs(10) + 1000 * start.elapsed()));
            run.invoke(&mut rounded, quantized.signatures(), quantized_input)
                .map_err(|error| error.within("once quantized"))?;

            let outputs = &quantized.signatures()[run.signature].outputs;
            for (position, output) in outputs.iter().enumerate() {
                let wanted = exact.output(&output.name).map_err(failure)?;
                let found = rounded.output(&output.name).map_err(failure)?;
                let deviation = Deviation::of(wanted, found, output);
                if wanted.dtype().is_float() {
                    comparison.worst = comparison.worst.max(deviation.share().sqrt());
                }
                let total = comparison
                    .outputs
                    .entry((run.signature, position))
                    .or_default();
                total.add(deviation);
            }
            Ok(())
        })?;
        Ok(comparison)
    }

    /// A line for each output.
    pub fn lines(&self, float: &Model) -> Vec<String> {
        let mut lines = Vec::new();
        for (&(signature, position), deviation) in &self.outputs {
            let signature = &float.signatures()[signature];
            let output = &signature.outputs[position];
            let verdict = deviation.describe(output.dtype);
            lines.push(format!(
                "output {:?} of {:?} {verdict}",
                output.name, signature.key
            ));
        }
        lines
    }
}

/// The differences of one output from the float model's: sums of squares for floats, and otherwise counts.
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

        if let (Ok(exact), Ok(found)) = (exact.strings(), found.strings()) {
            for (exact, found) in exact.iter().zip(found) {
                deviation.count(*exact != found);
            }
        } else if !exact.dtype().is_float() {
            for (exact, found) in numbers(exact).into_iter().zip(numbers(found)) {
                deviation.count(exact != found);
            }
        } else {
            let (scale, zero_point) = info.quantization.unwrap_or((1.0, 0));
            for (exact, stored) in numbers(exact).into_iter().zip(numbers(found)) {
                if exact.is_finite() {
                    let found = (stored - zero_point as f64) * f64::from(scale);
                    deviation.error += (found - exact).powi(2);
                    deviation.size += exact * exact;
                }
            }
        }
        deviation
    }

    fn count(&mut self, differs: bool) {
        self.error += f64::from(differs);
        self.size += 1.0;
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
        if self.has_other_shape {
            "has another shape on some samples".into()
        } else if dtype.is_float() {
            format!("has a relative error of {:.4}", self.share().sqrt())
        } else {
            format!("differs in {:.1}% of its elements", 100.0 * self.share())
        }
    }
}

fn numbers(tensor: TensorView) -> Vec<f64> {
    let data = Constant::from_bytes(tensor.dtype(), tensor.shape(), tensor.bytes().to_vec());
    data.ok().and_then(|data| data.floats()).unwrap_or_default()
}

/// The bytes that stand for the floats in `array`, if the model takes such.
fn quantized_input(array: &Tensor, input: &TensorInfo) -> Option<Tensor> {
    let (scale, zero_point) = input.quantization?;
    let params = QuantParams {
        dtype: input.dtype,
        scale,
        zero_point: zero_point as i32,
    };

    let reals = array.view().elements::<f32>().ok()?;
    let bytes: Vec<u8> = reals
        .iter()
        .map(|&real| params.encode(real) as u8)
        .collect();
    Tensor::from_bytes(input.dtype, array.shape(), &bytes).ok()
}
