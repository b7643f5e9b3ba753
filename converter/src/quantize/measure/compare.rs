//! How the outputs of a quantized model differ from those of the float one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use tflconv_runtime::{InstructionSet, Interpreter, Model, Tensor, TensorInfo, TensorView};
use tflconv_schema::Op;

use super::samples::Run;
use super::{Executable, RUN_LIMIT, Reference, failure};
use crate::error::Result;
use crate::ir::{Constant, Module};
use crate::quantize::params::QuantParams;

/// What the float model does on the samples.
#[derive(Default)]
pub(super) struct Expected {
    /// The outputs of each run that judges.
    outputs: Vec<Vec<Tensor>>,
    longest_run: Duration,
    /// The outputs that differ from themselves, being drawn at random. Nothing can be said of their error.
    random: BTreeSet<Output>,
}

/// The key of a signature, and the name of one of its outputs.
type Output = (String, String);

#[derive(Default)]
pub(in crate::quantize) struct Comparison {
    outputs: BTreeMap<Output, Deviation>,
    /// Why the quantized model did not get through the samples.
    failure: Option<String>,
    /// The largest relative error of one float output in one run.
    pub worst_run: f64,
    /// Of the quantized file, in bytes.
    pub size: usize,
}

/// A result that decides anything must be the same on every CPU.
fn plain_interpreter(model: &Model, timeout: Duration) -> Result<Interpreter> {
    let mut kernels = tflconv_runtime::Options::default();
    kernels.instruction_set = Some(InstructionSet::Plain);
    let mut interpreter = Interpreter::with_options(model, &kernels).map_err(failure)?;
    interpreter.set_timeout(Some(timeout));
    Ok(interpreter)
}

impl Expected {
    pub fn of(reference: &Reference) -> Result<Self> {
        let float = &reference.float.loaded;
        let mut interpreter = plain_interpreter(float, RUN_LIMIT)?;
        let mut expected = Self::default();
        reference.for_each_run(&reference.compared_runs(), |run| {
            let start = Instant::now();
            run.invoke(&mut interpreter, float.signatures(), |_, _| None)?;
            expected.longest_run = expected.longest_run.max(start.elapsed());

            if run.judges {
                let mut outputs = Vec::new();
                for output in &float.signatures()[run.signature].outputs {
                    let view = interpreter.output(&output.name).map_err(failure)?;
                    outputs.push(
                        Tensor::from_bytes(view.dtype(), view.shape(), view.bytes())
                            .map_err(failure)?,
                    );
                }
                expected.outputs.push(outputs);
            }
            Ok(())
        })?;

        if reference.float.has_operator(Op::is_random) {
            let again = expected.compare(reference, &reference.float)?;
            for (output, deviation) in again.outputs {
                if deviation.error > 0.0 {
                    expected.random.insert(output);
                }
            }
        }
        Ok(expected)
    }

    fn compare(&self, reference: &Reference, other: &Executable) -> Result<Comparison> {
        // Rounding may keep a loop from ever meeting its exit test.
        let timeout = Duration::from_secs(10) + 100 * self.longest_run;
        let mut interpreter = plain_interpreter(&other.loaded, timeout)?;
        let signatures = other.loaded.signatures();

        let mut comparison = Comparison {
            size: other.size,
            ..Comparison::default()
        };
        let mut expected = self.outputs.iter();
        let outcome = reference.for_each_run(&reference.compared_runs(), |run| {
            run.invoke(&mut interpreter, signatures, quantized_input)?;
            if !run.judges {
                return Ok(());
            }

            let signature = &signatures[run.signature];
            let wanted = expected.next().expect("the float model had the same runs");
            for (output, wanted) in signature.outputs.iter().zip(wanted) {
                let key = (signature.key.clone(), output.name.clone());
                if !self.random.contains(&key) {
                    let found = interpreter.output(&output.name).map_err(failure)?;
                    comparison.add(key, Deviation::of(wanted.view(), found, output));
                }
            }
            Ok(())
        });

        // More bits may mend this, as they do any other error.
        if let Err(error) = outcome {
            comparison.failure = Some(error.to_string());
            comparison.worst_run = f64::INFINITY;
        }
        Ok(comparison)
    }
}

impl Reference<'_> {
    pub fn compare(&self, quantized: &Module) -> Result<Comparison> {
        self.expected
            .compare(self, &Executable::new(quantized, self.options)?)
    }

    /// The runs that judge, and in a stream also those that lead up to them.
    fn compared_runs(&self) -> Vec<&Run<'_>> {
        self.runs
            .iter()
            .filter(|run| run.judges || self.is_stream)
            .collect()
    }
}

impl Comparison {
    fn add(&mut self, output: Output, deviation: Deviation) {
        if deviation.is_float {
            self.worst_run = self.worst_run.max(deviation.relative());
        }
        self.outputs.entry(output).or_default().add(deviation);
    }

    /// The largest error of an output, over all runs.
    pub fn error(&self) -> f64 {
        if self.failure.is_some() {
            return f64::INFINITY;
        }
        self.outputs
            .values()
            .map(Deviation::relative)
            .fold(0.0, f64::max)
    }

    /// What [`Comparison::error`] comes from, in words.
    pub fn worst_output(&self) -> String {
        let worst = self
            .outputs
            .iter()
            .max_by(|a, b| a.1.relative().total_cmp(&b.1.relative()));
        match (&self.failure, worst) {
            (Some(failure), _) => failure.clone(),
            (None, Some((output, deviation))) => deviation.describe(output),
            (None, None) => "no output can be compared".into(),
        }
    }

    /// A line for each output.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.outputs
            .iter()
            .map(|(output, deviation)| deviation.describe(output))
    }
}

/// The differences of one output from the float model's: sums of squares for floats, and otherwise counts.
#[derive(Default)]
struct Deviation {
    error: f64,
    size: f64,
    is_float: bool,
    has_other_shape: bool,
}

impl Deviation {
    fn of(exact: TensorView, found: TensorView, info: &TensorInfo) -> Self {
        let mut deviation = Self {
            is_float: exact.dtype().is_float(),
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
                    deviation.error += if found.is_nan() {
                        f64::INFINITY
                    } else {
                        (found - exact).powi(2)
                    };
                    deviation.size += exact * exact;
                }
            }
        }

        // Elements cannot be paired then, so all count as wrong.
        if deviation.has_other_shape {
            deviation.size = deviation.size.max(1.0);
            deviation.error = deviation.size;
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
        self.is_float = other.is_float;
        self.has_other_shape |= other.has_other_shape;
    }

    /// The relative L2 error of floats, or the share of other elements that differ.
    fn relative(&self) -> f64 {
        // Where the true values are all zero, the error counts as it is.
        let share = if self.size > 0.0 {
            self.error / self.size
        } else {
            self.error
        };
        if self.is_float { share.sqrt() } else { share }
    }

    fn describe(&self, (signature, name): &Output) -> String {
        let verdict = if self.has_other_shape {
            "has another shape on some samples".into()
        } else if self.is_float {
            format!("has a relative error of {:.4}", self.relative())
        } else {
            format!("differs in {:.1}% of its elements", 100.0 * self.relative())
        };
        format!("output {name:?} of {signature:?} {verdict}")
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
