//! `tflconv MODEL`: the conversion itself.

use std::error::Error;
use std::fs;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use tflconv_converter::{Conversion, Progress, convert_observed, stage_names};

use super::host::Readable;
use super::quantize::QuantizeFlags;
use super::source::SourceFlags;
use super::status::{Status, with_status};
use super::stream::StreamFlags;
use super::{Host, print};

const PASSES: &str = "Passes";

#[derive(Args)]
// clap leaves the group of a struct with flattened fields empty, and would never see it as given.
#[group(arg = "model")]
pub struct Arguments {
    /// A GraphDef (.pb or .pbtxt), a .meta file, a SavedModel's folder, an ONNX model, or a .tflite file.
    /// With the Python package, a .keras or .h5 file too
    model: PathBuf,
    /// The file to write: .tflite, an array in .c, .cc or .h, or - for standard output [default: the model's name with .tflite, in the current folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Store the bytes of FILE in the model's metadata, under NAME
    #[arg(long, value_name = "NAME=FILE", value_parser = metadata_entry)]
    metadata: Vec<(String, PathBuf)>,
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

fn metadata_entry(text: &str) -> Result<(String, PathBuf), &'static str> {
    match text.split_once('=') {
        Some((name, file)) if !name.is_empty() && !file.is_empty() => {
            Ok((name.into(), file.into()))
        }
        _ => Err("expected NAME=FILE, such as labels=labels.txt"),
    }
}

impl Arguments {
    /// Also returns the final IR, if that is what is to be written.
    fn convert(
        &self,
        model: &Readable,
        status: &Status,
    ) -> Result<(Conversion, String), Box<dyn Error>> {
        status.set("reading");
        let mut options = self.source.options();
        model.choose_signature(&mut options);
        options.inline = !self.no_inline;
        options.prune = !self.no_prune;
        options.optimize = self.level > 0;
        self.stream.apply(&mut options);
        self.quantize.apply(&mut options)?;
        for (name, file) in &self.metadata {
            let data = fs::read(file)
                .map_err(|error| format!("cannot read {}: {error}", file.display()))?;
            options.metadata.push((name.clone(), data));
        }

        let runs = status.clone();
        options.progress = Some(Progress::new(move |done, total| {
            runs.set(format!("calibrating: run {done} of {total}"))
        }));

        let mut final_ir = String::new();
        let conversion = convert_observed(&model.path, &options, &mut |stage, ir| {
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

    /// The conversion guards the files that it reads itself, but never learns of these.
    fn check_spares_inputs(&self, output: &Path) -> Result<(), Box<dyn Error>> {
        let Ok(existing) = output.canonicalize() else {
            return Ok(());
        };

        let samples = self.quantize.sample_files()?;
        let mut inputs = vec![(&self.model, "part of the model")];
        inputs.extend(samples.iter().map(|file| (file, "a calibration sample")));
        inputs.extend(
            self.metadata
                .iter()
                .map(|(_, file)| (file, "a file of metadata")),
        );
        for (file, what) in inputs {
            if file.canonicalize().is_ok_and(|file| file == existing) {
                return Err(
                    format!("{} is {what}, and would be overwritten", output.display()).into(),
                );
            }
        }
        Ok(())
    }

    fn check_standard_output(&self) -> Result<(), &'static str> {
        if self.emit == Emit::Ir {
            Ok(())
        } else if !self.print_after.is_empty() {
            Err("--print-after and -o - both need standard output")
        } else if io::stdout().is_terminal() {
            Err(
                "a .tflite file is no text for a terminal; redirect standard output, or name a file",
            )
        } else {
            Ok(())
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

pub fn run(arguments: Arguments, host: Host) -> Result<(), Box<dyn Error>> {
    // `None` is standard output.
    let output = match &arguments.output {
        Some(path) if path.as_os_str() == "-" => None,
        Some(path) => Some(path.clone()),
        None if arguments.emit == Emit::Ir => None,
        None => Some(arguments.default_output()),
    };
    match &output {
        Some(path) => arguments.check_spares_inputs(path)?,
        None => arguments.check_standard_output()?,
    }

    let model = host.readable(&arguments.model)?;
    let shows_status = !arguments.quiet && arguments.print_after.is_empty();
    let (conversion, final_ir) =
        with_status(shows_status, |status| arguments.convert(&model, status))?;
    for note in conversion.notes().iter().chain(conversion.skipped()) {
        arguments.say(&format!("note: {note}\n"));
    }

    let name = output.as_deref().unwrap_or("standard output".as_ref());
    let written = match (arguments.emit, &output) {
        (Emit::Tflite, _) => {
            let size = with_status(shows_status, |status| {
                status.set("writing");
                match &output {
                    Some(path) => conversion.save(path),
                    None => write_to_standard_output(&conversion),
                }
            });
            size.map(|size| arguments.say(&conversion.summary(name, size)))
        }
        (Emit::Ir, Some(path)) => {
            conversion.save_with(path, |out| out.write_all(final_ir.as_bytes()))
        }
        (Emit::Ir, None) => return print(&final_ir),
    };
    Ok(written.map_err(|error| format!("cannot write {}: {error}", name.display()))?)
}

fn write_to_standard_output(conversion: &Conversion) -> io::Result<u64> {
    let mut out = BufWriter::new(io::stdout().lock());
    let size = conversion.write(&mut out)?;
    out.flush()?;
    Ok(size)
}

/// For text that is not the command's result, and so not worth failing for.
pub fn print_quietly(text: &str) {
    _ = print(text);
}
