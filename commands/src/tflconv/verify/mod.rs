//! `tflconv verify`: runs a file beside a plain conversion of its source, or against results from TensorFlow.

mod compare;
mod runner;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::error::ErrorKind::WrongNumberOfValues;
use clap::{Args, value_parser};
use tflconv_converter::{Options, convert};
use tflconv_runtime::{Model, Signature, Tensor};

use self::compare::Tolerance;
use self::runner::{Outputs, Runner};
use super::convert::print_quietly;
use crate::arrays;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// How many made-up inputs each signature gets.
const SAMPLES: u64 = 4;

#[derive(Args)]
pub struct Arguments {
    /// The TensorFlow model
    model: PathBuf,
    /// The .tflite file that was made from it, which tells the inputs, outputs and shapes
    file: PathBuf,
    /// The inputs of one run [default: 4 made-up runs of each signature]
    #[arg(short, long = "input", value_name = "IN.npz")]
    inputs: Vec<PathBuf>,
    /// The outputs that TensorFlow gave for the nth -i [default: those of a plain conversion]
    #[arg(long, value_name = "OUT.npz")]
    expect: Vec<PathBuf>,
    /// The signature of the nth -i, or of all; without -i, the signatures to try
    #[arg(long = "signature", value_name = "KEY")]
    signatures: Vec<String>,
    #[command(flatten)]
    tolerance: Tolerance,
    /// Picks the made-up inputs
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "inputs")]
    seed: u32,
    /// Give up a run that takes longer
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = value_parser!(u64).range(1..))]
    timeout: u64,
    /// The tags of the SavedModel's graph [default: serve]
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    tags: Vec<String>,
    /// The checkpoint that has the values of the graph's variables
    #[arg(long, value_name = "PREFIX")]
    checkpoint: Option<PathBuf>,
}

struct Run {
    signature: Signature,
    title: String,
    inputs: Vec<Tensor>,
}

#[derive(Default)]
struct Tally {
    agreeing: usize,
    differing: usize,
    /// Runs and outputs for which there was nothing to compare with.
    unchecked: usize,
}

fn about<E: Error>(path: &Path) -> impl Fn(E) -> String {
    move |error| format!("{}: {error}", path.display())
}

pub fn run(arguments: Arguments) -> Outcome {
    arguments.check_counts();
    let file = Model::open(&arguments.file).map_err(about(&arguments.file))?;
    arguments.model.metadata().map_err(about(&arguments.model))?;
    let timeout = Duration::from_secs(arguments.timeout);
    let mut tested = Runner::fast(&file, timeout)?;
    let mut reference = None;
    if arguments.expect.is_empty() {
        reference = Some(Runner::plain(&arguments.plain_conversion(&file)?, timeout)?);
    }
    let mut tally = Tally::default();
    for (index, run) in arguments.runs(&mut tested)?.into_iter().enumerate() {
        print_quietly(&format!("{:?} on {}\n", run.signature.key, run.title));
        let expected = match &mut reference {
            Some(reference) => reference.run(&run.signature, &run.inputs),
            None => Ok(saved_outputs(&arguments.expect[index], &run.signature)?),
        };
        tally.add(tested.run(&run.signature, &run.inputs), expected, arguments.tolerance)?;
    }
    arguments.conclude(&tally)
}

fn saved_outputs(path: &Path, signature: &Signature) -> Outcome<Outputs> {
    let mut outputs = arrays::read(path).map_err(about(path))?;
    arrays::name_only_array(&mut outputs, &signature.outputs);
    Ok(outputs)
}

impl Arguments {
    fn check_counts(&self) {
        let runs = self.inputs.len().max(self.expect.len());
        let is_complete = |count: usize| count == 0 || count == runs;
        let has_signatures = runs == 0 || self.signatures.len() <= 1 || self.signatures.len() == runs;
        if !(is_complete(self.inputs.len()) && is_complete(self.expect.len()) && has_signatures) {
            let message =
                format!("there are {runs} runs: give -i, --expect and --signature for each, or not at all\n");
            clap::Error::raw(WrongNumberOfValues, message).exit();
        }
    }

    /// The source, converted to the same ends as `file`, without any optimisation.
    fn plain_conversion(&self, file: &Model) -> Outcome<Model> {
        let mut options = Options::default();
        options.optimize = false;
        options.tags = self.tags.clone();
        options.checkpoint = self.checkpoint.clone();
        options.signatures = file.signatures().iter().map(|signature| signature.key.clone()).collect();
        // Only a file with one signature can have been cut.
        if let [only] = file.signatures() {
            options.inputs = only.inputs.iter().map(|input| input.name.clone()).collect();
            options.outputs = only.outputs.iter().map(|output| output.name.clone()).collect();
        }
        let inputs = || file.signatures().iter().flat_map(|signature| &signature.inputs);
        for input in inputs() {
            if inputs().all(|other| other.name != input.name || other.shape == input.shape) {
                options.input_shapes.extend(input.shape.clone().map(|shape| (input.name.clone(), shape)));
            }
        }
        let conversion = convert(&self.model, &options).map_err(|error| {
            format!("the model does not convert to the ends of {}: {error}", self.file.display())
        })?;
        let mut bytes = Vec::new();
        conversion.write(&mut bytes)?;
        Ok(Model::from_bytes(&bytes)?)
    }

    fn runs(&self, tested: &mut Runner) -> Outcome<Vec<Run>> {
        let mut runs = Vec::new();
        for index in 0..self.inputs.len().max(self.expect.len()) {
            let signature = tested.signature(self.signatures.get(index).or(self.signatures.first()))?;
            let (title, given) = match self.inputs.get(index) {
                Some(path) => (path.display().to_string(), arrays::read(path).map_err(about(path))?),
                None => ("no inputs".into(), Vec::new()),
            };
            let inputs =
                arrays::inputs_for(&signature, given).map_err(|error| format!("{title}: {error}"))?;
            runs.push(Run { signature, title, inputs });
        }
        if !runs.is_empty() {
            return Ok(runs);
        }
        let keys = if self.signatures.is_empty() { tested.keys() } else { self.signatures.clone() };
        // The signatures take turns, so that each sees the state that the others leave.
        for sample in 0..SAMPLES {
            for key in &keys {
                let signature = tested.signature(Some(key))?;
                let inputs = arrays::sample(&signature, u64::from(self.seed) * SAMPLES + sample)?;
                runs.push(Run { signature, title: format!("made-up inputs {}", sample + 1), inputs });
            }
        }
        Ok(runs)
    }

    fn conclude(&self, &Tally { agreeing, differing, unchecked }: &Tally) -> Outcome {
        let judge = if self.expect.is_empty() { "a plain conversion" } else { "the expected outputs" };
        if differing > 0 {
            let count = agreeing + differing;
            return Err(format!(
                "{differing} of {count} results differ from {judge}. Quantized files need a wider --rtol and \
                 --atol, and random ops never agree"
            )
            .into());
        }
        if agreeing == 0 {
            let advice =
                if self.inputs.is_empty() { "; give inputs that the model accepts with -i" } else { "" };
            return Err(format!("nothing could be compared{advice}").into());
        }
        let mut unproved = String::from("other inputs, and how LiteRT runs the file");
        if self.expect.is_empty() {
            unproved.insert_str(
                0,
                "that TensorFlow agrees (both sides were converted by tflconv; use --expect), ",
            );
        }
        if unchecked > 0 {
            unproved.insert_str(0, &format!("the {unchecked} marked \"not compared\", "));
        }
        let tolerance = self.tolerance;
        print_quietly(&format!(
            "\nShown: {agreeing} results agree with {judge}, within {tolerance}.\nNot shown: {unproved}.\n"
        ));
        Ok(())
    }
}

impl Tally {
    fn add(&mut self, found: Outcome<Outputs>, expected: Outcome<Outputs>, tolerance: Tolerance) -> Outcome {
        let (found, expected) = match (found, expected) {
            (Ok(found), Ok(expected)) => (found, expected),
            (Err(error), Ok(_)) => {
                self.differing += 1;
                print_quietly(&format!("  DIFFERS: the file fails: {error}\n"));
                return Ok(());
            }
            (_, Err(error)) => {
                self.unchecked += 1;
                print_quietly(&format!("  not compared: the plain conversion fails: {error}\n"));
                return Ok(());
            }
        };
        for (name, found) in &found {
            let verdict = match expected.iter().find(|(key, _)| key == name) {
                Some((_, expected)) => {
                    let comparison = compare::compare(found.view(), expected.view(), tolerance)?;
                    *if comparison.agrees() { &mut self.agreeing } else { &mut self.differing } += 1;
                    comparison.to_string()
                }
                None => {
                    self.unchecked += 1;
                    "not compared: no such output is expected".into()
                }
            };
            print_quietly(&format!("  {name:?}: {found:?}: {verdict}\n"));
        }
        for (name, _) in expected.iter().filter(|(name, _)| found.iter().all(|(key, _)| key != name)) {
            self.differing += 1;
            print_quietly(&format!("  {name:?}: DIFFERS: the file has no such output\n"));
        }
        Ok(())
    }
}
