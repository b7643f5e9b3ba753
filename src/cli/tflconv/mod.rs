//! The `tflconv` command.

mod convert;
mod quantize;
mod verify;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::{Parser, Subcommand};

/// Converts a TensorFlow model to a .tflite file of builtin operators.
#[derive(Parser)]
#[command(name = "tflconv", version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Cli {
    #[command(flatten)]
    convert: Option<convert::Arguments>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// List the TensorFlow ops that can be converted
    Ops,
    /// Check that a .tflite file computes what its source does
    Verify(verify::Arguments),
}

fn list_ops() {
    for (title, names) in tflconv_converter::supported_ops() {
        convert::print_quietly(&format!("{title}\n  {}\n", names.join("\n  ")));
    }
}

pub fn main(arguments: Vec<OsString>) -> u8 {
    let cli = Cli::parse_from(arguments);
    let outcome = match cli.command {
        None => convert::run(cli.convert.expect("without a subcommand, the model is required")),
        Some(Command::Verify(arguments)) => verify::run(arguments),
        Some(Command::Ops) => {
            list_ops();
            Ok(())
        }
    };
    match outcome {
        Ok(()) => 0,
        Err(error) => {
            _ = writeln!(io::stderr(), "error: {error}");
            1
        }
    }
}
