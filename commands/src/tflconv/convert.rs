//! `tflconv MODEL`: the conversion itself.

use std::error::Error;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use tflconv_converter::{Conversion, Progress, convert_observed, stage_names};

use super::print;
use super::quantize::QuantizeFlags;
use super::source::SourceFlags;
use super::status::{Status, with_status};
use super::stream::StreamFlags;

const PASSES: &str = "Passes";

#[derive(Args)]
// clap leaves the group of a struct with flattened fields empty, and would never see it as given.
#[group(arg = "model")]
pub struct Arguments {
    /// A GraphDef (.pb or .pbtxt), a .meta file, a SavedModel's folder, an ONNX model, or a .tflite file
    model: PathBuf,
    /// The file to write [default: the model's name with .tflite, in the current folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print only errors: no notes, progress or summary
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    source: SourceFlags,

    #[command(flatten)]
    stream: StreamFlags,
    #[command(flatten)]
    quantize: QuantizeFlags,
    /// Keep the functions of loops and branches whole, as subgraphs under their own names
    #[arg(long, help_heading = PASSES)]
    no_inline: bool,
    /// Keep loop values that nothing needs
    #[arg(long, help_heading = PASSES)]
    no_prune: bool,
    /// -O0 leaves out fusions and the loop optimiser
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, help_heading = PASSES)]
    #[arg(value_parser = clap::value_parser!(u8).range(..=1))]
    level: u8,
    /// What to write; the IR goes to standard output unless -o is given
    #[arg(long, value_enum, default_value = "tflite", help_heading = PASSES)]
    emit: Emit,
    /// Print the IR after a pass, to standard output
    #[arg(long, value_name = "PASS", value_parser = PossibleValuesParser::new(stage_names()), help_heading = PASSES)]
    print_after: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    Tflite,
    Ir,
}

impl Arguments {
    /// Also returns the final IR, if that is what is to be written.
    fn convert(&self, status: &Status) -> Result<(Conversion, String), Box<dyn Error>> {
        status.set("reading");
        let mut options = self.source.options();
        options.inline = !self.no_inline;
        options.prune = !self.no_prune;
        options.optimize = self.level > 0;
        self.stream.apply(&mut options);
        self.quantize.apply(&mut options)?;
        let runs = status.clone();
        options.progress = Some(Progress::new(move |done, total| {
            runs.set(format!("calibrating: run {done} of {total}"))
        }));

        let mut final_ir = String::new();
        let conversion = convert_observed(&self.model, &options, &mut |stage, ir| {
            // This is called after a stage, so the one at work is the next.
            let next = stage_names().skip_while(|&name| name != stage).nth(1);
            status.set(format!("converting: {}", next.unwrap_or("export")));

            if self.print_after.iter().any(|wanted| wanted == stage) {
                print_quietly(&ir.to_string());
            }
            if self.emit == Emit::Ir && next.is_none() {
                final_ir = ir.to_string();
            }
        })?;
        Ok((conversion, final_ir))
    }

    fn say(&self, text: &str) {
        if !self.quiet {
            _ = io::stderr().write_all(text.as_bytes());
        }
    }

    fn default_output(&self) -> PathBuf {
        // A folder may be given as `.`, which is no name.
        let model = fs::canonicalize(&self.model).unwrap_or_else(|_| self.model.clone());
        let stem = if model.is_dir() {
            model.file_name()
        } else {
            model.file_stem()
        };
        let mut name = stem.unwrap_or("model".as_ref()).to_owned();
        name.push(".tflite");
        name.into()
    }
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let output = arguments
        .output
        .clone()
        .unwrap_or_else(|| arguments.default_output());
    check_spares_samples(&output, &arguments.quantize.sample_files()?)?;

    let shows_status = !arguments.quiet && arguments.print_after.is_empty();
    let (conversion, final_ir) = with_status(shows_status, |status| arguments.convert(status))?;
    for note in conversion.notes().iter().chain(conversion.skipped()) {
        arguments.say(&format!("note: {note}\n"));
    }

    let written = match (arguments.emit, &arguments.output) {
        (Emit::Tflite, _) => {
            let size = with_status(shows_status, |status| {
                status.set("writing");
                conversion.save(&output)
            });
            size.map(|size| arguments.say(&conversion.summary(&output, size)))
        }
        (Emit::Ir, Some(path)) => {
            conversion.save_with(path, |out| out.write_all(final_ir.as_bytes()))
        }
        (Emit::Ir, None) => return print(&final_ir),
    };
    Ok(written.map_err(|error| format!("cannot write {}: {error}", output.display()))?)
}

/// The conversion guards the model's own files, but never learns where its samples came from.
fn check_spares_samples(output: &Path, samples: &[PathBuf]) -> Result<(), String> {
    let Ok(existing) = output.canonicalize() else {
        return Ok(());
    };
    if samples
        .iter()
        .flat_map(fs::canonicalize)
        .any(|sample| sample == existing)
    {
        return Err(format!(
            "{} is a calibration sample, and would be overwritten",
            output.display()
        ));
    }
    Ok(())
}

/// For text that is not the command's result, and so not worth failing for.
pub fn print_quietly(text: &str) {
    _ = print(text);
}
