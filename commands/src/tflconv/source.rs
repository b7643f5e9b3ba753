//! The flags that say which part of a source model is meant.

use std::path::PathBuf;

use clap::Args;
use tflconv_converter::Options;

type InputShape = (String, Vec<Option<usize>>);

#[derive(Args)]
#[command(next_help_heading = "Inputs and outputs")]
pub struct SourceFlags {
    /// The tensors to feed, as NODE or NODE:PORT [default: the placeholders that the outputs need]
    #[arg(long, value_name = "A,B:1", value_delimiter = ',')]
    inputs: Vec<String>,
    /// The tensors to compute [default: those of the signatures, or the graph's sinks]
    #[arg(long, value_name = "X,Y:1", value_delimiter = ',')]
    outputs: Vec<String>,
    /// The shape of an input; ? leaves a size open
    #[arg(long, value_name = "NAME=1,?,40", value_parser = input_shape)]
    input_shape: Vec<InputShape>,
    /// A SavedModel signature to take [default: all]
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
}

fn input_shape(text: &str) -> Result<InputShape, String> {
    let (name, sizes) = text
        .rsplit_once('=')
        .ok_or("expected NAME=SIZES, such as x=1,?,40")?;
    let size = |size: &str| match size.trim() {
        "?" | "-1" | "None" => Ok(None),
        size => size
            .parse::<u32>()
            .map(|size| Some(size as usize))
            .map_err(|_| format!("{size:?} is not a size or ?")),
    };
    let sizes = sizes
        .split(',')
        .filter(|_| !sizes.trim().is_empty())
        .map(size);
    Ok((name.into(), sizes.collect::<Result<_, _>>()?))
}

impl SourceFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        (options.inputs, options.outputs) = (self.inputs.clone(), self.outputs.clone());
        options.input_shapes = self.input_shape.clone();
        (options.signatures, options.tags) = (self.signature.clone(), self.tags.clone());
        options.checkpoint = self.checkpoint.clone();
        options.checks = !self.no_checks;
        options
    }
}
