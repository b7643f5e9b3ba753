//! `tflconv inspect`: describes or draws a model.

use std::error::Error;
use std::path::PathBuf;

use clap::Args;
use tflconv_converter::{Presentation, inspect};

use super::source::SourceFlags;
use super::status::with_status;
use super::{Host, print};

#[derive(Args)]
#[command(after_help = "\
Examples:
  tflconv inspect saved_model/
  tflconv inspect model.tflite --json | jq .tflite.dynamic
  tflconv inspect frozen.pb --outputs logits --svg > frozen.svg")]
pub struct Arguments {
    /// A TensorFlow or ONNX model, or a .tflite file
    model: PathBuf,
    /// Print the report as JSON, with nothing left out
    #[arg(long, group = "form")]
    json: bool,
    /// Print a drawing of the graph, as SVG
    #[arg(long, group = "form")]
    svg: bool,
    /// Print the graph for Graphviz
    #[arg(long, group = "form")]
    dot: bool,
    #[command(flatten)]
    source: SourceFlags,
}

pub fn run(arguments: Arguments, host: Host) -> Result<(), Box<dyn Error>> {
    let presentation = match arguments {
        Arguments { json: true, .. } => Presentation::Json,
        Arguments { svg: true, .. } => Presentation::Svg,
        Arguments { dot: true, .. } => Presentation::Dot,
        _ => Presentation::Text,
    };

    let model = host.readable(&arguments.model)?;
    let mut options = arguments.source.options();
    model.choose_signature(&mut options);

    let text = with_status(true, |status| {
        status.set("inspecting");
        inspect(&model.path, &options, presentation)
    })?;
    print(&text)
}
