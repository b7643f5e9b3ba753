//! Our own interpreter as a judge, for where there is no better one.

use std::time::Duration;

use tflconv_converter::{Options, convert};
use tflconv_runtime::{InstructionSet, Interpreter, Model, Tensor};

use super::judge::{Judge, Outcome, Source, Tensors};

pub struct OwnJudge {
    name: &'static str,
    interpreter: Interpreter,
}

impl OwnJudge {
    /// On the kernels that `tflrun` uses.
    pub fn for_file(file: &Model, timeout: Duration) -> Outcome<Self> {
        Self::new("tflconv's interpreter", file, None, timeout)
    }

    /// Without any optimisation and on the plain kernels, so that a fault in those shows.
    pub fn for_source(source: &Source, timeout: Duration) -> Outcome<Self> {
        let name = "tflconv's interpreter, as a plain conversion";
        Self::new(
            name,
            &plain_conversion(source)?,
            Some(InstructionSet::Plain),
            timeout,
        )
    }

    fn new(
        name: &'static str,
        model: &Model,
        instruction_set: Option<InstructionSet>,
        timeout: Duration,
    ) -> Outcome<Self> {
        let mut options = tflconv_runtime::Options::default();
        options.instruction_set = instruction_set;

        let mut interpreter = Interpreter::with_options(model, &options)?;
        interpreter.set_timeout(Some(timeout));
        Ok(Self { name, interpreter })
    }
}

impl Judge for OwnJudge {
    fn name(&self) -> String {
        self.name.into()
    }

    fn run(&mut self, key: &str, inputs: &Tensors) -> Outcome<Tensors> {
        self.interpreter.select_signature(key)?;
        for (name, tensor) in inputs {
            self.interpreter.set_input(name, tensor.view())?;
        }
        self.interpreter.invoke()?;

        let mut outputs = Tensors::new();
        for info in &self.interpreter.signature().outputs {
            let output = self.interpreter.output(&info.name)?;
            outputs.push((
                info.name.clone(),
                Tensor::from_bytes(output.dtype(), output.shape(), output.bytes())?,
            ));
        }
        Ok(outputs)
    }
}

/// The source, converted to the same inputs and outputs as the file.
fn plain_conversion(source: &Source) -> Outcome<Model> {
    let mut options = Options::default();
    options.optimize = false;
    options.tags = source.tags.to_vec();
    options.checkpoint = source.checkpoint.map(Into::into);
    options.signatures = source
        .signatures
        .iter()
        .map(|signature| signature.key.clone())
        .collect();

    // Only a file with one signature can have been cut.
    if let [only] = source.signatures {
        options.inputs = only.inputs.iter().map(|input| input.name.clone()).collect();
        options.outputs = only
            .outputs
            .iter()
            .map(|output| output.name.clone())
            .collect();
    }

    let inputs = || {
        source
            .signatures
            .iter()
            .flat_map(|signature| &signature.inputs)
    };
    for input in inputs() {
        // A shape applies to every input of its name, so the signatures must agree on it.
        let is_agreed =
            inputs().all(|other| other.name != input.name || other.shape == input.shape);
        if is_agreed && let Some(shape) = &input.shape {
            options
                .input_shapes
                .push((input.name.clone(), shape.clone()));
        }
    }

    let mut bytes = Vec::new();
    convert(source.path, &options)?.write(&mut bytes)?;
    Ok(Model::from_bytes(&bytes)?)
}
