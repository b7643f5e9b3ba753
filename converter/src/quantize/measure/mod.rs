//! Runs modules on the samples. Each is exported from a copy, and loaded into the interpreter.

mod calibrate;
mod compare;
mod samples;

use std::fmt::Display;
use std::time::Duration;

use tflconv_runtime::InstructionSet;
use tflconv_schema::model::Model;

use super::ids::Ids;
use super::range::Ranges;
use crate::error::{Error, Result};
use crate::export::export;
use crate::ir::Module;
use crate::{Options, StreamInfo, target};
use compare::Comparison;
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
}

impl<'a> Reference<'a> {
    pub fn new(module: &Module, options: &'a Options) -> Result<Self> {
        let float = Executable::new(module, options)?;
        let signatures = float.exported.signatures.iter();
        let subgraphs: Vec<usize> = signatures.map(|signature| signature.subgraph).collect();
        let stream = StreamInfo::of_module(module);
        let runs = samples::runs(
            &options.calibration,
            float.loaded.signatures(),
            &subgraphs,
            stream.as_ref(),
        )?;
        Ok(Self {
            float,
            runs,
            options,
        })
    }

    /// The largest relative error of one float output of `quantized` on one sample.
    pub fn worst_error(&self, quantized: &Module) -> Result<f64> {
        let quantized = Executable::new(quantized, self.options)?;
        // A result that decides anything must be the same on every CPU.
        let comparison = Comparison::of(self, &quantized.loaded, Some(InstructionSet::Plain))?;
        Ok(comparison.worst)
    }

    /// A line on the size of `quantized`, and one on the error of each output.
    pub fn describe(&self, quantized: &Module) -> Result<Vec<String>> {
        let Executable { loaded, size, .. } = Executable::new(quantized, self.options)?;
        let share = size as f64 / self.float.size as f64;

        let mut lines = vec![format!(
            "quantized to {size} bytes, {share:.2} of the float model"
        )];
        lines.extend(Comparison::of(self, &loaded, None)?.lines(&self.float.loaded));
        Ok(lines)
    }

    /// Does `work` on each run, and reports the progress.
    fn for_each_run(&self, mut work: impl FnMut(&Run) -> Result<()>) -> Result<()> {
        for (done, run) in (1..).zip(&self.runs) {
            work(run)?;
            if let Some(progress) = &self.options.progress {
                progress.0(done, self.runs.len());
            }
        }
        Ok(())
    }
}
