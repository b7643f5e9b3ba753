//! `tflconv inspect`: describes or draws a model.

use std::error::Error;
use std::path::PathBuf;

use clap::Args;

use super::print;
use super::source::SourceFlags;
use super::status::with_status;
use crate::inspect::{inspect, is_tflite, picture};

#[derive(Args)]
#[command(after_help = "\
Examples:
  tflconv inspect saved_model/
  tflconv inspect model.tflite --json | jq .tflite.dynamic
  tflconv inspect frozen.pb --outputs logits --svg > frozen.svg")]
pub struct Arguments {
    /// A TensorFlow model or a .tflite file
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
    if is_tflite(&arguments.model) && arguments.source != SourceFlags::default() {
        return Err(
            "a .tflite file is shown whole: inputs, outputs and signatures can be chosen only in its source"
                .into(),
        );
    }
    let text = with_status(true, |status| -> Result<_, Box<dyn Error>> {
        status.set("inspecting");
        let (report, outline) = inspect(&arguments.model, &arguments.source.options())?;
        Ok(match arguments {
            Arguments { json: true, .. } => {
                without_control_codes(&serde_json::to_string_pretty(&report)?) + "\n"
            }
            Arguments { dot: true, .. } => picture::dot(&picture::panels(&outline, &report)),
            Arguments { svg: true, .. } => picture::svg(&picture::panels(&outline, &report))
                .ok_or(
                    "the graph is too large to draw; choose a part with --inputs and --outputs",
                )?,
            _ => report.to_string(),
        })
    })?;
    print(&text)
}

/// JSON's own escapes leave out DEL and the codes after it, on which terminals act too.
fn without_control_codes(json: &str) -> String {
    let escape = |c: char| match c {
        '\x7f'..='\u{9f}' => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    json.chars().map(escape).collect()
}
