//! `tflconv verify`: runs a file and its source on the same inputs, each in the best judge that
//! there is.

mod channels;
mod compare;
pub mod judge;
mod own;
mod quantized;
mod streamed;
mod tally;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::error::ErrorKind::WrongNumberOfValues;
use clap::{Args, value_parser};
use tflconv_runtime::{Model, Signature, Tensor};

use self::compare::Tolerance;
use self::judge::{Judge, Judges, Offer, Outcome, Source, Tensors};
use self::own::OwnJudge;
use self::tally::Tally;
use super::Host;
use super::convert::print_quietly;
use crate::arrays;

/// How many made-up inputs each signature gets.
const SAMPLES: u64 = 4;

#[derive(Args)]
pub struct Arguments {
    /// The source model
    model: PathBuf,
    /// The .tflite file that was made from it, which tells the inputs, outputs and shapes
    file: PathBuf,
    /// The inputs of one run [default: 4 made-up runs of each signature]
    #[arg(short, long = "input", value_name = "IN.npz")]
    inputs: Vec<PathBuf>,
    /// The outputs that the source gave for the nth -i [default: those of the source]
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
    /// Run both sides on tflconv's interpreter, even where the source's framework and LiteRT are installed
    #[arg(long)]
    own_judges: bool,
    /// An input or output that was converted with --channels-last
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    channels_last: Vec<String>,
    /// The tags of the SavedModel's graph [default: serve]
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    tags: Vec<String>,
    /// The checkpoint that has the values of the graph's variables
    #[arg(long, value_name = "PREFIX")]
    checkpoint: Option<PathBuf>,
}

struct Run<'a> {
    signature: &'a Signature,
    title: String,
    inputs: Vec<Tensor>,
}

/// The judge of the source or of the file.
struct Side {
    judge: Box<dyn Judge>,
    /// Whether our interpreter stands in.
    is_own: bool,
}

fn about<E: Display>(path: &Path) -> impl Fn(E) -> String {
    move |error| format!("{}: {error}", path.display())
}

pub fn run(arguments: Arguments, host: Host) -> Outcome {
    arguments.check_counts();
    let file = Model::open(&arguments.file).map_err(about(&arguments.file))?;
    arguments
        .model
        .metadata()
        .map_err(about(&arguments.model))?;
    let signatures = streamed::signatures_to_run(&file);
    let mut runs = arguments.given_runs(&signatures)?;
    if runs.is_empty() {
        runs = arguments.made_up_runs(&signatures)?;
    }

    // The export of a Keras file must outlive the judges.
    let readable;
    let mut reference = None;
    if arguments.expect.is_empty() {
        readable = host.readable(&arguments.model)?;
        reference = Some(arguments.source_side(&readable.path, &file, host.judges)?);
    }
    let mut tested = arguments.file_side(&file, host.judges)?;
    print_quietly("\n");

    let mut tally = Tally::default();
    for (index, run) in runs.into_iter().enumerate() {
        let Run {
            signature,
            title,
            inputs,
        } = run;
        print_quietly(&format!("{:?} on {title}\n", signature.key));
        let inputs: Tensors = signature
            .inputs
            .iter()
            .map(|input| input.name.clone())
            .zip(inputs)
            .collect();

        let mut expected = match &mut reference {
            Some(reference) => channels::run(
                &mut *reference.judge,
                &signature.key,
                &inputs,
                &arguments.channels_last,
            ),
            None => Ok(saved_outputs(&arguments.expect[index], signature)?),
        };
        let found = streamed::run(
            &mut *tested.judge,
            &file,
            &signature.key,
            inputs,
            &mut expected,
        );
        tally.add(found, expected, arguments.tolerance)?;
    }

    arguments.conclude(&tally, reference.as_ref(), &tested)
}

fn saved_outputs(path: &Path, signature: &Signature) -> Outcome<Tensors> {
    let mut outputs = arrays::read(path).map_err(about(path))?;
    arrays::name_only_array(&mut outputs, &signature.outputs);
    Ok(outputs)
}

/// The signature `key`, or else the one that `tflrun` would take.
fn find_signature<'a>(all: &'a [Signature], key: Option<&String>) -> Outcome<&'a Signature> {
    let found = match key {
        Some(key) => all.iter().find(|signature| signature.key == *key),
        None => all
            .iter()
            .find(|signature| signature.key == "serving_default")
            .or(all.first()),
    };

    let keys: Vec<&String> = all.iter().map(|signature| &signature.key).collect();
    Ok(found.ok_or_else(|| format!("there is no such signature; the file has {keys:?}"))?)
}

impl Side {
    /// Takes the judge that is offered, or else `own`, and tells the user which it is.
    fn choose(
        subject: &str,
        offer: Offer,
        own: impl FnOnce() -> Outcome<OwnJudge>,
    ) -> Outcome<Self> {
        match offer {
            Offer::Judge(judge) => {
                print_quietly(&format!("The {subject} runs in {}.\n", judge.name()));
                Ok(Self {
                    judge,
                    is_own: false,
                })
            }
            Offer::Missing(reason) => {
                let judge = own()?;
                print_quietly(&format!(
                    "The {subject} runs in {}: {reason}.\n",
                    judge.name()
                ));
                Ok(Self {
                    judge: Box::new(judge),
                    is_own: true,
                })
            }
        }
    }
}

impl Arguments {
    fn check_counts(&self) {
        let runs = self.inputs.len().max(self.expect.len());
        let is_complete = |count: usize| count == 0 || count == runs;
        let has_signatures =
            runs == 0 || self.signatures.len() <= 1 || self.signatures.len() == runs;
        if !(is_complete(self.inputs.len()) && is_complete(self.expect.len()) && has_signatures) {
            let message = format!(
                "there are {runs} runs: give -i, --expect and --signature for each, or not at all\n"
            );
            clap::Error::raw(WrongNumberOfValues, message).exit();
        }
    }

    fn framework(&self) -> &'static str {
        if tflconv_converter::is_onnx(&self.model) {
            "ONNX Runtime"
        } else {
            "TensorFlow"
        }
    }

    fn source_side(&self, path: &Path, file: &Model, judges: &dyn Judges) -> Outcome<Side> {
        let timeout = Duration::from_secs(self.timeout);
        let source = Source {
            framework: self.framework(),
            path,
            tags: &self.tags,
            checkpoint: self.checkpoint.as_deref(),
            signatures: &channels::source_signatures(
                &streamed::source_signatures(file),
                &self.channels_last,
            )?,
        };

        let offer = self.offer(|| judges.for_source(&source, timeout))?;
        Side::choose("source", offer, || {
            OwnJudge::for_source(&source, timeout).map_err(|error| {
                format!(
                    "the model does not convert to the inputs and outputs of {}: {error}",
                    self.file.display()
                )
                .into()
            })
        })
    }

    fn file_side(&self, file: &Model, judges: &dyn Judges) -> Outcome<Side> {
        let timeout = Duration::from_secs(self.timeout);
        let offer = self
            .offer(|| judges.for_file(&self.file, timeout))
            .map_err(about(&self.file))?;
        Side::choose("file", offer, || OwnJudge::for_file(file, timeout))
    }

    fn offer(&self, ask: impl FnOnce() -> Outcome<Offer>) -> Outcome<Offer> {
        if self.own_judges {
            Ok(Offer::Missing("--own-judges asks for that".into()))
        } else {
            ask()
        }
    }

    fn given_runs<'a>(&self, all: &'a [Signature]) -> Outcome<Vec<Run<'a>>> {
        let mut runs = Vec::new();
        for index in 0..self.inputs.len().max(self.expect.len()) {
            let signature =
                find_signature(all, self.signatures.get(index).or(self.signatures.first()))?;
            let (title, given) = match self.inputs.get(index) {
                Some(path) => (
                    path.display().to_string(),
                    arrays::read(path).map_err(about(path))?,
                ),
                None => ("no inputs".into(), Vec::new()),
            };
            let inputs = arrays::inputs_for(&quantized::with_real_inputs(signature), given)
                .map_err(|error| format!("{title}: {error}"))?;
            runs.push(Run {
                signature,
                title,
                inputs,
            });
        }
        Ok(runs)
    }

    fn made_up_runs<'a>(&self, all: &'a [Signature]) -> Outcome<Vec<Run<'a>>> {
        let mut signatures: Vec<&Signature> = all.iter().collect();
        if !self.signatures.is_empty() {
            signatures = self
                .signatures
                .iter()
                .map(|key| find_signature(all, Some(key)))
                .collect::<Outcome<_>>()?;
        }

        // The signatures take turns, so that each sees the state that the others leave.
        let mut runs = Vec::new();
        for sample in 0..SAMPLES {
            for &signature in &signatures {
                let seed = u64::from(self.seed) * SAMPLES + sample;
                let inputs = arrays::sample(&quantized::with_real_inputs(signature), seed)?;
                runs.push(Run {
                    signature,
                    title: format!("made-up inputs {}", sample + 1),
                    inputs,
                });
            }
        }
        Ok(runs)
    }

    fn conclude(&self, tally: &Tally, reference: Option<&Side>, tested: &Side) -> Outcome {
        let &Tally {
            agreeing,
            differing,
            unchecked,
        } = tally;
        let standard = match reference {
            None => "the expected outputs".into(),
            Some(Side { is_own: true, .. }) => "a plain conversion".into(),
            Some(Side { judge, .. }) => judge.name(),
        };

        if differing > 0 {
            let count = agreeing + differing;
            return Err(format!(
                "{differing} of {count} results differ from {standard}. Quantized files need a wider --rtol and \
                 --atol, and random ops never agree"
            )
            .into());
        }

        if agreeing == 0 {
            let advice = if self.inputs.is_empty() {
                "; give inputs that the model accepts with -i"
            } else {
                ""
            };
            return Err(format!("nothing could be compared{advice}").into());
        }

        let mut unproved = Vec::new();
        if unchecked > 0 {
            unproved.push(format!("the {unchecked} marked \"not compared\""));
        }
        if reference.is_some_and(|reference| reference.is_own) {
            unproved.push(format!(
                "that {} agrees (both sides were converted by tflconv; use --expect)",
                self.framework()
            ));
        }
        if tested.is_own {
            unproved.push("how LiteRT runs the file".into());
        }
        unproved.push("other inputs".into());

        let tolerance = self.tolerance;
        let unproved = unproved.join("; ");
        print_quietly(&format!(
            "\nShown: {agreeing} results agree with {standard}, within {tolerance}.\nNot shown: {unproved}.\n"
        ));
        Ok(())
    }
}
