//! The flags that say which part of a source model is meant.

use std::path::PathBuf;

use clap::Args;
use tflconv_converter::Options;

type InputShape = (String, Vec<Option<usize>>);

#[derive(Args)]
#[command(next_help_heading = "Inputs and outputs")]
pub struct SourceFlags {
    /// The tensors to feed, by name or as NODE:PORT [default: the model's inputs that the outputs need]
    #[arg(long, value_name = "A,B:1", value_delimiter = ',')]
    inputs: Vec<String>,
    /// The tensors to compute [default: those of the signatures, or the graph's sinks]
    #[arg(long, value_name = "X,Y:1", value_delimiter = ',')]
    outputs: Vec<String>,
    /// The shape of an input; ? leaves a size open
    #[arg(long, value_name = "NAME=1,?,40", value_parser = input_shape)]
    input_shape: Vec<InputShape>,
    /// An input or output whose channels, on axis 1 in the source, come last in the file
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    channels_last: Vec<String>,
    /// A signature to take [default: all]
    #[arg(long, value_name = "KEY")]
    signature: Vec<String>,
    /// The tags of the SavedModel's graph [default: serve]
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    tags: Vec<String>,
    /// The checkpoint that has the values of the graph's variables
    #[arg(long, value_name = "PREFIX")]
    checkpoint: Option<PathBuf>,
    /// Drop Assert and CheckNumerics nodes, which otherwise fail a run that breaks them
    #[arg(long)]
    no_checks: bool,
    /// Compute in float32 what the model computes in float64. Inputs and outputs keep their types
    #[arg(long)]
    narrow_float64: bool,
}

fn input_shape(text: &str) -> Result<InputShape, String> {
    let (name, sizes) = text
        .rsplit_once('=')
        .ok_or("expected NAME=SIZES, such as x=1,?,40")?;
    // A scalar has no sizes.
    if sizes.trim().is_empty() {
        return Ok((name.into(), Vec::new()));
    }

    let sizes = sizes.split(',').map(str::trim).map(size);
    Ok((name.into(), sizes.collect::<Result<_, _>>()?))
}

fn size(text: &str) -> Result<Option<usize>, String> {
    if matches!(text, "?" | "-1" | "None") {
        return Ok(None);
    }
    match text.parse::<u32>() {
        Ok(size) => Ok(Some(size as usize)),
        Err(_) => Err(format!("{text:?} is not a size or ?")),
    }
}

impl SourceFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.inputs = self.inputs.clone();
        options.outputs = self.outputs.clone();
        options.input_shapes = self.input_shape.clone();
        options.signatures = self.signature.clone();
        options.tags = self.tags.clone();
        options.channels_last = self.channels_last.clone();
        options.checkpoint = self.checkpoint.clone();
        options.checks = !self.no_checks;
        options.narrow_float64 = self.narrow_float64;
        options
    }
}
