//! The runtimes that `verify` asks for results, and how a caller supplies its own.
//!
//! A fault that both sides share cannot show, so the best judges are not ours: the source's
//! framework, and stock LiteRT. This crate links neither. The Python package finds them, and lends
//! them through [`Judges`].

use std::error::Error;
use std::path::Path;
use std::time::Duration;

use tflconv_runtime::{Signature, Tensor};

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The inputs or the outputs of a run, by name.
pub type Tensors = Vec<(String, Tensor)>;

/// A runtime that has loaded one model. Variables keep their values from run to run.
pub trait Judge {
    /// Completes "The file runs in", as in `LiteRT 2.3.0`.
    fn name(&self) -> String;

    /// Runs the signature `key`. A crash or a run beyond the time limit is an error like any other.
    fn run(&mut self, key: &str, inputs: &Tensors) -> Outcome<Tensors>;
}

/// A source model, and the part of it that was converted.
pub struct Source<'a> {
    /// The runtime that it was made for: `TensorFlow` or `ONNX Runtime`.
    pub framework: &'static str,
    pub path: &'a Path,
    pub tags: &'a [String],
    pub checkpoint: Option<&'a Path>,
    /// Those of the converted file. A tensor is named by its key in the source's signature, or else
    /// as in the graph.
    pub signatures: &'a [Signature],
}

pub enum Offer {
    Judge(Box<dyn Judge>),
    /// Why there is none, as in `LiteRT is not installed`. Our interpreter then stands in.
    Missing(String),
}

/// Finds the judges. Each is given the time limit of a run.
pub trait Judges {
    /// The framework that the source was made for.
    fn for_source(&self, source: &Source, timeout: Duration) -> Outcome<Offer>;

    /// Stock LiteRT. If that is there and cannot load the file, the file is at fault, and this is
    /// an error.
    fn for_file(&self, file: &Path, timeout: Duration) -> Outcome<Offer>;
}

/// What the program has by itself.
pub(in crate::tflconv) struct NoJudges;

impl Judges for NoJudges {
    fn for_source(&self, source: &Source, _: Duration) -> Outcome<Offer> {
        Ok(Offer::Missing(format!(
            "only the Python package's tflconv can use {}",
            source.framework
        )))
    }

    fn for_file(&self, _: &Path, _: Duration) -> Outcome<Offer> {
        Ok(Offer::Missing(
            "only the Python package's tflconv can use LiteRT".into(),
        ))
    }
}
