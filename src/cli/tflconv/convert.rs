//! `tflconv MODEL`: the conversion itself.

use std::error::Error;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use tflconv_converter::{Options, convert_observed, stage_names};

type InputShape = (String, Vec<Option<usize>>);

#[derive(Args)]
// clap leaves the group of a struct with flattened fields empty, and would never see it as given.
#[group(arg = "model")]
pub struct Arguments {
    /// A GraphDef (.pb or .pbtxt), a .meta file, or a SavedModel's folder
    model: PathBuf,
    /// The file to write [default: the model's name with .tflite, in the current folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The tensors to feed, as NODE or NODE:PORT [default: the placeholders that the outputs need]
    #[arg(long, value_name = "A,B:1", value_delimiter = ',')]
    inputs: Vec<String>,
    /// The tensors to compute [default: those of the signatures, or the graph's sinks]
    #[arg(long, value_name = "X,Y:1", value_delimiter = ',')]
    outputs: Vec<String>,
    /// The shape of an input; ? leaves a size open
    #[arg(long, value_name = "NAME=1,?,40", value_parser = input_shape)]
    input_shape: Vec<InputShape>,
    /// A SavedModel signature to convert [default: all]
    #[arg(long, value_name = "KEY")]
    signature: Vec<String>,
    /// The tags of the SavedModel's graph [default: serve]
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    tags: Vec<String>,
    /// The checkpoint that has the values of the graph's variables
    #[arg(long, value_name = "PREFIX")]
    checkpoint: Option<PathBuf>,
    /// Keep the functions of loops and branches whole, as subgraphs under their own names
    #[arg(long)]
    no_inline: bool,
    /// Keep loop values that nothing needs
    #[arg(long)]
    no_prune: bool,
    /// -O0 leaves out fusions and the loop optimiser
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, value_parser = clap::value_parser!(u8).range(..=1))]
    level: u8,
    /// What to write; the IR goes to standard output unless -o is given
    #[arg(long, value_enum, default_value = "tflite")]
    emit: Emit,
    /// Print the IR after a pass, to standard output
    #[arg(long, value_name = "PASS", value_parser = PossibleValuesParser::new(stage_names()))]
    print_after: Vec<String>,
    #[command(flatten)]
    quantize: super::quantize::QuantizeFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    Tflite,
    Ir,
}

fn input_shape(text: &str) -> Result<InputShape, String> {
    let (name, sizes) = text.rsplit_once('=').ok_or("expected NAME=SIZES, such as x=1,?,40")?;
    let size = |size: &str| match size.trim() {
        "?" | "-1" | "None" => Ok(None),
        size => size
            .parse::<u32>()
            .map(|size| Some(size as usize))
            .map_err(|_| format!("{size:?} is not a size or ?")),
    };
    let sizes = sizes.split(',').filter(|_| !sizes.trim().is_empty()).map(size);
    Ok((name.into(), sizes.collect::<Result<_, _>>()?))
}

impl Arguments {
    fn options(&self) -> Options {
        let mut options = Options::default();
        (options.inputs, options.outputs) = (self.inputs.clone(), self.outputs.clone());
        options.input_shapes = self.input_shape.clone();
        (options.signatures, options.tags) = (self.signature.clone(), self.tags.clone());
        options.checkpoint = self.checkpoint.clone();
        (options.inline, options.prune, options.optimize) = (!self.no_inline, !self.no_prune, self.level > 0);
        options
    }

    fn default_output(&self) -> PathBuf {
        let model = fs::canonicalize(&self.model).unwrap_or_else(|_| self.model.clone());
        let stem = if model.is_dir() { model.file_name() } else { model.file_stem() };
        let mut name = stem.unwrap_or("model".as_ref()).to_owned();
        name.push(".tflite");
        name.into()
    }
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let output = arguments.output.clone().unwrap_or_else(|| arguments.default_output());
    let (last_stage, mut final_ir) = (stage_names().last(), String::new());
    let mut options = arguments.options();
    arguments.quantize.apply(&mut options)?;
    let conversion = convert_observed(&arguments.model, &options, &mut |stage, ir| {
        if arguments.print_after.iter().any(|wanted| wanted == stage) {
            print_quietly(&ir.to_string());
        }
        if arguments.emit == Emit::Ir && Some(stage) == last_stage {
            final_ir = ir.to_string();
        }
    })?;
    conversion.notes().iter().for_each(|note| _ = writeln!(io::stderr(), "note: {note}"));
    let written = match (arguments.emit, &arguments.output) {
        (Emit::Tflite, _) => conversion.save(&output).map(drop),
        (Emit::Ir, Some(path)) => conversion.save_with(path, |out| out.write_all(final_ir.as_bytes())),
        (Emit::Ir, None) => {
            print_quietly(&final_ir);
            Ok(())
        }
    };
    Ok(written.map_err(|error| format!("cannot write {}: {error}", output.display()))?)
}

/// A reader that has gone away, such as `head`, is not an error.
pub fn print_quietly(text: &str) {
    _ = io::stdout().write_all(text.as_bytes());
}
