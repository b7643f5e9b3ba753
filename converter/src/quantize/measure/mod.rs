//! Runs modules on the samples. Each is exported from a copy, and loaded into the interpreter.

mod calibrate;
mod compare;
mod samples;

use std::fmt::Display;
use std::time::Duration;

use tflconv_schema::Op;
use tflconv_schema::model::Model;

use super::ids::Ids;
use super::range::Ranges;
use crate::error::{Error, Result};
use crate::export::export;
use crate::ir::Module;
use crate::{Options, StreamInfo, target};
pub(super) use compare::Comparison;
use compare::Expected;
use samples::Run;

/// A loop may never end on a sample.
const RUN_LIMIT: Duration = Duration::from_secs(600);

/// A module on each step of its way into the interpreter.
pub(super) struct Executable {
    /// The copy that was exported. It has the values and regions of the original, and some more.
    fitted: Module,
    exported: Model,
    pub loaded: tflconv_runtime::Model,
    /// Of the file, in bytes.
    size: usize,
}

/// The float module in the interpreter, and the samples for it.
pub(super) struct Reference<'a> {
    float: Executable,
    runs: Vec<Run<'a>>,
    /// Whether a run depends on those before it.
    is_stream: bool,
    expected: Expected,
    options: &'a Options,
}

fn failure(error: impl Display) -> Error {
    Error::new(error.to_string())
}

/// The ranges of a module that was never run.
pub(super) fn no_ranges(module: &Module) -> Ranges {
    vec![None; Ids::of(module).count]
}

impl Executable {
    pub fn new(module: &Module, options: &Options) -> Result<Self> {
        let mut fitted = module.clone();
        target::make_subgraphs(&mut fitted, options.target.info());
        let (exported, buffers) = export(&fitted)?;

        let mut file = Vec::new();
        tflconv_schema::write(&exported, &buffers, &mut file).map_err(failure)?;
        let loaded = tflconv_runtime::Model::from_bytes(&file)
            .map_err(|error| failure(error).within("the samples cannot be run"))?;
        Ok(Self {
            fitted,
            exported,
            loaded,
            size: file.len(),
        })
    }

    fn has_operator(&self, is_wanted: impl Fn(&Op) -> bool) -> bool {
        let mut operators = self
            .exported
            .subgraphs
            .iter()
            .flat_map(|graph| &graph.operators);
        operators.any(|operator| is_wanted(&operator.op))
    }
}

impl<'a> Reference<'a> {
    pub fn new(module: &Module, options: &'a Options) -> Result<Self> {
        let float = Executable::new(module, options)?;
        let signatures = float.exported.signatures.iter();
        let subgraphs: Vec<usize> = signatures.map(|signature| signature.subgraph).collect();
        let stream = StreamInfo::of_module(module);
        let mut runs = samples::runs(
            &options.calibration,
            float.loaded.signatures(),
            &subgraphs,
            stream.as_ref(),
        )?;

        let is_stream = float.has_operator(|op| *op == Op::AssignVariable);
        samples::choose_judges(
            &mut runs,
            options.quantization.has_integer_activations(),
            is_stream,
        );

        let mut reference = Self {
            float,
            runs,
            is_stream,
            expected: Expected::default(),
            options,
        };
        reference.expected = Expected::of(&reference)?;
        Ok(reference)
    }

    /// A line on the size of a quantized model, and one on the error of each output.
    pub fn describe(&self, comparison: &Comparison) -> Vec<String> {
        let size = comparison.size;
        let share = size as f64 / self.float.size as f64;
        let judges = self.runs.iter().filter(|run| run.judges);
        let held_out = judges.clone().filter(|run| !run.calibrates).count();
        let basis = match judges.count() {
            count if !self.options.quantization.has_integer_activations() => {
                format!("{count} of the samples")
            }
            _ if held_out == 0 => {
                "the samples that gave the ranges, as there are too few to hold any out".into()
            }
            _ => format!("{held_out} samples that were held out of calibration"),
        };

        let mut lines = vec![format!(
            "quantized to {size} bytes, {share:.2} of the float model, and measured on {basis}"
        )];
        lines.extend(comparison.lines());
        lines
    }

    /// Does `work` on each run, and reports the progress.
    fn for_each_run(&self, runs: &[&Run], mut work: impl FnMut(&Run) -> Result<()>) -> Result<()> {
        for (done, run) in (1..).zip(runs) {
            work(run)?;
            if let Some(progress) = &self.options.progress {
                progress.0(done, runs.len());
            }
        }
        Ok(())
    }
}
