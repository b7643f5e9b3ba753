//! Runs a `.tflite` file on inputs from NumPy files.

mod print;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::arrays;
use clap::error::ErrorKind::WrongNumberOfValues;
use clap::{CommandFactory, Parser, value_parser};
use tflconv_converter::StreamInfo;
use tflconv_runtime::{ErrorKind, InstructionSet, Interpreter, Model, Options, TensorView};
use tflconv_schema::TensorType;

/// Runs a .tflite file.
///
/// The nth --signature, -i and -o make the nth run. All runs share one interpreter, so that
/// variables keep their values.
#[derive(Parser)]
#[command(name = "tflrun", version, arg_required_else_help = true)]
#[command(after_help = "\
Examples:
  tflrun model.tflite -i inputs.npz
  tflrun model.tflite -i a.npz -o a.out.npz -i b.npz -o b.out.npz
  tflrun model.tflite -i inputs.npz --repeat 100 --profile")]
struct Arguments {
    /// The .tflite file
    file: PathBuf,
    /// The signature to run; a single one serves every run [default: serving_default, or the first]
    #[arg(long = "signature", value_name = "KEY")]
    signatures: Vec<String>,
    /// A .npz file with an array named for each input, or a .npy file for a single input
    #[arg(short, long = "input", value_name = "IN.npz")]
    inputs: Vec<PathBuf>,
    /// Where to save the outputs [default: print them, abridged]
    #[arg(short, long = "output", value_name = "OUT.npz")]
    outputs: Vec<PathBuf>,
    /// Feed each whole input to a file made with --stream, a chunk at a time, and join the outputs
    #[arg(long, requires = "inputs")]
    stream: bool,
    /// Invoke each run this many times in all
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..))]
    repeat: u64,
    /// Threads for large operators
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1024))]
    threads: u16,
    /// Stop an invocation that takes longer
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Print the time by operator and by loop
    #[arg(long)]
    profile: bool,
}

pub(super) fn command() -> clap::Command {
    Arguments::command()
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse().map(Duration::try_from_secs_f64) {
        Ok(Ok(duration)) if !duration.is_zero() => Ok(duration),
        _ => Err("expected a positive number"),
    }
}

/// A message for the user.
type Outcome<T = ()> = Result<T, String>;

fn about<E: Display>(path: &Path) -> impl Fn(E) -> String {
    move |error| format!("{}: {error}", path.display())
}

pub fn main(arguments: Vec<OsString>) -> u8 {
    let arguments = Arguments::parse_from(arguments);
    let signatures = arguments.signatures.len();
    let inputs = arguments.inputs.len();
    let outputs = arguments.outputs.len();
    let runs = signatures.max(inputs).max(outputs).max(1);

    let is_complete = |count: usize| count == 0 || count == runs;
    let has_signatures = is_complete(signatures) || signatures == 1;
    if !(has_signatures && is_complete(inputs) && is_complete(outputs)) {
        let message = format!(
            "there are {runs} runs: give --signature, -i and -o for each of them, or not at all"
        );
        Arguments::command()
            .error(WrongNumberOfValues, message)
            .exit();
    }

    match arguments.execute(runs) {
        Ok(()) => 0,
        Err(message) => {
            _ = writeln!(io::stderr(), "error: {message}");
            1
        }
    }
}

/// The instruction set that `TFLRUN_ISA` asks for, to compare kernels.
fn instruction_set() -> Outcome<Option<InstructionSet>> {
    let Some(wanted) = std::env::var_os("TFLRUN_ISA") else {
        return Ok(None);
    };

    let mut names = Vec::new();
    for set in InstructionSet::available() {
        let name = format!("{set:?}").to_lowercase();
        if wanted == name.as_str() {
            return Ok(Some(set));
        }
        names.push(name);
    }
    Err(format!(
        "TFLRUN_ISA is {wanted:?}, but this CPU has {names:?}"
    ))
}

impl Arguments {
    fn refuse_overwriting(&self) -> Outcome {
        let sources: Vec<_> = self
            .inputs
            .iter()
            .chain([&self.file])
            .filter_map(|path| path.canonicalize().ok())
            .collect();

        for output in &self.outputs {
            if output
                .canonicalize()
                .is_ok_and(|path| sources.contains(&path))
            {
                return Err(about(output)(
                    "it is an input too, and would be overwritten",
                ));
            }
        }
        Ok(())
    }

    fn execute(&self, runs: usize) -> Outcome {
        self.refuse_overwriting()?;

        let mut options = Options::default();
        options.threads = self.threads.into();
        options.profile = self.profile;
        options.instruction_set = instruction_set()?;

        let model = Model::open(&self.file).map_err(about(&self.file))?;
        let mut interpreter =
            Interpreter::with_options(&model, &options).map_err(about(&self.file))?;
        interpreter.set_timeout(self.timeout);

        for run in 0..runs {
            if let Some(key) = self.signatures.get(run).or(self.signatures.first()) {
                interpreter
                    .select_signature(key)
                    .map_err(about(&self.file))?;
            }
            if self.stream {
                self.feed(&model, &mut interpreter, run)?;
                continue;
            }

            self.invoke(&mut interpreter, run)?;
            let mut outputs = Vec::new();
            for info in &interpreter.signature().outputs {
                let tensor = interpreter.output(&info.name).map_err(about(&self.file))?;
                outputs.push((info.name.as_str(), tensor));
            }
            self.report(outputs, run)?;
        }
        if let Some(profile) = interpreter.profile() {
            _ = write!(io::stderr(), "{profile}");
        }
        Ok(())
    }

    /// Runs one stream, from its reset to its last chunk.
    fn feed(&self, model: &Model, interpreter: &mut Interpreter, run: usize) -> Outcome {
        let Some(stream) = StreamInfo::of_file(model.bytes()) else {
            return Err(about(&self.file)("it was not converted with --stream"));
        };
        let signature = stream.without_state(interpreter.signature());
        let path = &self.inputs[run];
        let arrays = arrays::read(path)
            .and_then(|arrays| arrays::inputs_for(&signature, arrays))
            .map_err(about(path))?;
        let names = signature.inputs.iter().map(|input| input.name.clone());
        let inputs: Vec<_> = names.zip(arrays).collect();

        let mut outputs = Vec::new();
        for _ in 0..self.repeat {
            outputs = stream
                .run(interpreter, &signature.key, &inputs)
                .map_err(about(path))?;
        }
        let views = outputs
            .iter()
            .map(|(name, tensor)| (name.as_str(), tensor.view()));
        self.report(views.collect(), run)
    }

    fn invoke(&self, interpreter: &mut Interpreter, run: usize) -> Outcome {
        let signature = interpreter.signature().clone();
        let inputs = match self.inputs.get(run) {
            Some(path) => arrays::read(path)
                .and_then(|arrays| arrays::inputs_for(&signature, arrays))
                .map_err(about(path))?,
            None if signature.inputs.is_empty() => Vec::new(),
            None => {
                return Err(format!(
                    "give the inputs with -i: the model expects {}",
                    arrays::expectation(&signature)
                ));
            }
        };

        // Other sizes than the declared ones often work. If they do not, they are the likely cause.
        let mut misfits = String::new();
        for (info, tensor) in signature.inputs.iter().zip(inputs) {
            interpreter
                .set_input(&info.name, tensor.view())
                .map_err(about(&self.inputs[run]))?;
            if !info.admits(tensor.shape()) {
                let found = TensorType::fixed(tensor.dtype(), tensor.shape());
                misfits += &format!(
                    "\ninput {:?} is {found}, but the model expects {info}",
                    info.name
                );
            }
        }

        for _ in 0..self.repeat {
            if let Err(error) = interpreter.invoke() {
                let likely_cause = if error.kind() == ErrorKind::Operator {
                    &misfits
                } else {
                    ""
                };
                return Err(about(&self.file)(error) + likely_cause);
            }
        }
        Ok(())
    }

    fn report(&self, outputs: Vec<(&str, TensorView)>, run: usize) -> Outcome {
        if let Some(path) = self.outputs.get(run) {
            return arrays::write(path, &outputs).map_err(about(path));
        }

        for (name, tensor) in outputs {
            let text = print::abridged(tensor).map_err(about(&self.file))?;
            match writeln!(io::stdout(), "{}: {tensor:?} = {text}", name.escape_debug()) {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                    return Err(format!("cannot print: {error}"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
