//! The `tflconv` command.

mod convert;

use std::process::ExitCode;

use clap::Parser;

/// Converts a TensorFlow model to a .tflite file of builtin operators.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    convert: convert::Arguments,
}

fn main() -> ExitCode {
    match convert::run(Cli::parse().convert) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
