//! `tflconv inspect`: describes or draws a model.

use std::error::Error;
use std::path::PathBuf;

use clap::Args;
use tflconv_converter::{Presentation, inspect};

use super::print;
use super::source::SourceFlags;
use super::status::with_status;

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

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let presentation = match arguments {
        Arguments { json: true, .. } => Presentation::Json,
        Arguments { svg: true, .. } => Presentation::Svg,
        Arguments { dot: true, .. } => Presentation::Dot,
        _ => Presentation::Text,
    };

    let text = with_status(true, |status| {
        status.set("inspecting");
        inspect(&arguments.model, &arguments.source.options(), presentation)
    })?;
    print(&text)
}
