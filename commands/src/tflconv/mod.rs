//! The `tflconv` command.

mod convert;
mod host;
mod inspect;
mod legacy;
mod quantize;
mod source;
mod status;
mod stream;
mod verify;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
pub use host::Host;
pub use verify::judge;

/// Converts a TensorFlow or ONNX model to a .tflite file of builtin operators.
#[derive(Parser)]
#[command(name = "tflconv", version, arg_required_else_help = true)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(after_help = "\
Examples:
  tflconv saved_model/ -o model.tflite
  tflconv model.onnx --channels-last image
  tflconv frozen.pb --inputs audio --outputs scores --input-shape 'audio=1,?,40'
  tflconv saved_model/ --quantize int8 --calibration samples/
  tflconv inspect model.tflite

The flags of tflite_convert work too, such as --saved_model_dir and --output_file.")]
struct Cli {
    #[command(flatten)]
    convert: Option<convert::Arguments>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Describe or draw a source model or a .tflite file
    Inspect(inspect::Arguments),
    /// Check that a .tflite file computes what its source does
    Verify(verify::Arguments),
    /// List the TensorFlow and ONNX ops that can be converted
    Ops,
    /// Print a script that completes tflconv and tflrun in a shell
    #[command(after_help = "Example:\n  source <(tflconv completions bash)")]
    Completions { shell: Shell },
}

/// A reader that has gone away, such as `head`, is not an error.
fn print(text: &str) -> Result<(), Box<dyn Error>> {
    let mut out = io::stdout();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot print: {error}").into())
        }
        _ => Ok(()),
    }
}

fn list_of_ops() -> String {
    let tensorflow = tflconv_converter::supported_ops().map(|group| ("TensorFlow", group));
    let onnx = tflconv_converter::supported_onnx_ops().map(|group| ("ONNX", group));

    let stablehlo = tflconv_converter::supported_stablehlo_ops().map(|group| ("StableHLO", group));

    tensorflow
        .chain(onnx)
        .chain(stablehlo)
        .map(|(format, (title, names))| format!("{format}: {title}\n  {}\n", names.join("\n  ")))
        .collect()
}

fn completions(shell: Shell) -> String {
    let mut both = completion_script(shell, "tflconv", Cli::command());
    for line in completion_script(shell, "tflrun", super::tflrun::command()).lines() {
        // PowerShell allows these only at the start of a script.
        if !line.starts_with("using namespace") {
            both += line;
            both += "\n";
        }
    }
    both
}

fn completion_script(shell: Shell, name: &str, mut command: clap::Command) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, name, &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

pub fn main(arguments: Vec<OsString>) -> u8 {
    main_in(Host::NONE, arguments)
}

/// As [`main`], for a caller that has other frameworks at hand.
pub fn main_in(host: Host, arguments: Vec<OsString>) -> u8 {
    let arguments = legacy::translate(arguments).unwrap_or_else(|message| {
        Cli::command()
            .error(ErrorKind::UnknownArgument, message)
            .exit()
    });
    let cli = Cli::parse_from(arguments);

    let outcome = match cli.command {
        None => convert::run(
            cli.convert
                .expect("without a subcommand, the model is required"),
            host,
        ),
        Some(Command::Inspect(arguments)) => inspect::run(arguments, host),
        Some(Command::Verify(arguments)) => verify::run(arguments, host),
        Some(Command::Ops) => print(&list_of_ops()),
        Some(Command::Completions { shell }) => print(&completions(shell)),
    };

    match outcome {
        Ok(()) => 0,
        Err(error) => {
            _ = writeln!(io::stderr(), "error: {error}");
            1
        }
    }
}
