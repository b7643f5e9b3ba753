//! Runs the signatures of a model.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tflconv_schema::DType;

use crate::error::{ErrorKind, Result, ensure, error};
use crate::machine::Machine;
use crate::model::{Model, Signature};
use crate::platform::{Instant, has_clock};
use crate::profile::Profile;
use crate::simd::{InstructionSet, Simd};
use crate::tensor::{Layout, Tensor, TensorView};
use crate::workers::Workers;

/// The settings of an [`Interpreter`]. Start from the default, and set the fields that matter.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The threads that share large operators. With 0 or 1, all runs on the calling thread.
    pub threads: usize,
    /// The most bytes for tensors and working space. The default is 4 GiB more than the file's
    /// size.
    pub memory_limit: Option<usize>,
    /// The default is the fastest that the CPU has.
    pub instruction_set: Option<InstructionSet>,
    /// Whether to time each operator for [`Interpreter::profile`], which slows small ones down.
    pub profile: bool,
}

/// The state of one user of a [`Model`]: its inputs, outputs, variables and working memory.
///
/// It can be used again after any error.
pub struct Interpreter {
    model: Model,
    machine: Machine,
    workers: Workers,
    timeout: Option<Duration>,
    signature: usize,
    /// The signature whose outputs are valid, and those of them that hold strings.
    finished: Option<usize>,
    string_outputs: Vec<Option<Tensor>>,
}

/// Stops an interpreter from another thread.
#[derive(Clone, Debug)]
pub struct Canceller(pub(crate) Arc<AtomicBool>);

impl Canceller {
    /// Makes the present invocation fail soon, or the next one if this one finishes first or none
    /// is running.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Takes back a cancellation that no invocation has seen.
    pub fn withdraw(&self) {
        self.0.store(false, Relaxed);
    }
}

impl Interpreter {
    /// An interpreter with the default options.
    pub fn new(model: &Model) -> Result<Self> {
        Self::with_options(model, &Options::default())
    }

    /// An interpreter of the signature `serving_default`, or of the first if there is none of that
    /// name.
    pub fn with_options(model: &Model, options: &Options) -> Result<Self> {
        let set = options
            .instruction_set
            .or(InstructionSet::available().last())
            .unwrap_or(InstructionSet::Plain);
        let simd = Simd::new(set);
        ensure!(
            simd.is_some() || set == InstructionSet::Plain,
            Unsupported,
            "this CPU or this build lacks {set:?}"
        );

        let default_limit = model.0.file().len().saturating_add(u32::MAX as usize);
        let memory_limit = options.memory_limit.unwrap_or(default_limit);
        let mut machine = Machine::new(&model.0, simd, memory_limit)?;
        if options.profile {
            machine.timings = Some(vec![Default::default(); model.0.program.steps.len()]);
        }
        let mut workers = Workers::default();
        workers.set_count(options.threads)?;

        Ok(Self {
            model: model.clone(),
            machine,
            workers,
            timeout: None,
            signature: model.default_signature(),
            finished: None,
            string_outputs: Vec::new(),
        })
    }

    /// An interpreter on the plain kernels that shows its tensors, as for calibration.
    ///
    /// It calls `observer` whenever an operator writes a tensor, or a subgraph is given one as an
    /// input. Strings and resources are not shown. This needs the feature `tooling`.
    #[cfg(any(test, feature = "tooling"))]
    pub fn observed(model: &Model, observer: crate::Observer) -> Result<Self> {
        let options = Options {
            instruction_set: Some(InstructionSet::Plain),
            ..Options::default()
        };

        let mut interpreter = Self::with_options(&model.observed()?, &options)?;
        interpreter.machine.observer = Some(observer);
        Ok(interpreter)
    }

    /// The signature that inputs, outputs and invocations refer to.
    pub fn signature(&self) -> &Signature {
        &self.model.signatures()[self.signature]
    }

    /// Switches to another signature. All signatures share the variables, and each keeps its own
    /// inputs.
    pub fn select_signature(&mut self, key: &str) -> Result {
        let keys = self
            .model
            .signatures()
            .iter()
            .map(|signature| &signature.key);
        self.signature = find("signature", key, keys)?;
        Ok(())
    }

    /// Copies an input, which then holds for all invocations until it is set again.
    ///
    /// Its type and rank must be those declared. As in LiteRT, its sizes may differ even from fixed
    /// ones, for as long as the operators accept them;
    /// [`TensorInfo::admits`](crate::TensorInfo::admits) is strict.
    pub fn set_input(&mut self, name: &str, tensor: TensorView) -> Result {
        self.set(name, tensor, true)
    }

    /// As [`Interpreter::set_input`], but the rank is free too, as it is after LiteRT's resize. This
    /// needs the feature `tooling`.
    #[cfg(feature = "tooling")]
    pub fn set_input_of_any_rank(&mut self, name: &str, tensor: TensorView) -> Result {
        self.set(name, tensor, false)
    }

    fn set(&mut self, name: &str, tensor: TensorView, keeps_rank: bool) -> Result {
        let inputs = &self.signature().inputs;
        let position = find("input", name, inputs.iter().map(|input| &input.name))?;

        let wanted = &inputs[position];
        let has_rank = wanted
            .shape
            .as_ref()
            .is_none_or(|sizes| sizes.len() == tensor.shape.len());
        if wanted.dtype != tensor.dtype || keeps_rank && !has_rank {
            let found = Layout::new(tensor.dtype, tensor.shape)?;
            return Err(error!(
                InvalidInput,
                "input {name:?} is {found}, but the model expects {wanted}"
            ));
        }

        let id = self.model.0.program.entries[self.signature].inputs[position];
        self.machine.set(&self.model.0, id, tensor)
    }

    /// Computes the outputs from the inputs.
    pub fn invoke(&mut self) -> Result {
        let model = &*self.model.0;
        let machine = &mut self.machine;
        let workers = &mut self.workers;
        let entry = &model.program.entries[self.signature];
        let signature = &self.model.signatures()[self.signature];

        self.finished = None;
        for (&id, input) in entry.inputs.iter().zip(&signature.inputs) {
            ensure!(
                machine.is_set(id),
                InvalidInput,
                "input {:?} is missing: the model expects {input}",
                input.name
            );
        }

        let needs_clock = self.timeout.is_some() || machine.timings.is_some();
        ensure!(
            has_clock() || !needs_clock,
            Unsupported,
            "this platform has no clock"
        );

        workers.revive()?;
        workers.deadline = self
            .timeout
            .and_then(|timeout| Instant::now().checked_add(timeout));
        if let Err(error) = workers.enter(&mut || machine.run(model, entry, workers)) {
            // A cancellation stops one invocation only.
            if error.kind() == ErrorKind::Cancelled {
                workers.cancelled.store(false, Relaxed);
            }
            return Err(error);
        }

        // The machine holds strings as ids, so a view needs a packed copy.
        self.string_outputs.clear();
        for (&id, output) in entry.outputs.iter().zip(&signature.outputs) {
            self.string_outputs.push(match output.dtype {
                DType::String => Some(machine.get_strings(model, id)?),
                _ => None,
            });
        }

        self.finished = Some(self.signature);
        Ok(())
    }

    /// An output of the last invocation, which must have succeeded, and been of this signature.
    pub fn output(&self, name: &str) -> Result<TensorView<'_>> {
        let outputs = &self.signature().outputs;
        let position = find("output", name, outputs.iter().map(|output| &output.name))?;
        ensure!(
            self.finished == Some(self.signature),
            InvalidInput,
            "output {name:?} has not been computed"
        );

        let id = self.model.0.program.entries[self.signature].outputs[position];
        match &self.string_outputs[position] {
            Some(strings) => Ok(strings.view()),
            None => Ok(self.machine.get(&self.model.0, id)),
        }
    }

    /// Puts variables, hash tables, recurrent state and seeded random numbers back to their start.
    pub fn reset(&mut self) -> Result {
        self.machine.reset(&self.model.0)
    }

    /// Limits the time of each later invocation.
    pub fn set_timeout(&mut self, timeout: Option<Duration>) {
        self.timeout = timeout;
    }

    /// A handle with which another thread can stop an invocation.
    pub fn canceller(&self) -> Canceller {
        Canceller(self.workers.cancelled.clone())
    }

    /// Where the time of all invocations went, if [`Options::profile`] was set.
    pub fn profile(&self) -> Option<Profile> {
        self.machine
            .timings
            .as_ref()
            .map(|timings| Profile::new(&self.model.0, timings))
    }
}

impl fmt::Debug for Interpreter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Interpreter")
            .field("signature", self.signature())
            .finish_non_exhaustive()
    }
}

fn find<'a>(
    what: &str,
    name: &str,
    names: impl Iterator<Item = &'a String> + Clone,
) -> Result<usize> {
    let position = names.clone().position(|known| known == name);
    position.ok_or_else(|| {
        error!(
            InvalidInput,
            "there is no {what} {name:?}; the model has {:?}",
            names.collect::<Vec<_>>()
        )
    })
}
