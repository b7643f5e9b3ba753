//! Converts TensorFlow models to TFLite, and runs them.
//!
//! ```
//! use tflconv::runtime::{Interpreter, Model, TensorView};
//!
//! # let folder = tempfile::tempdir()?;
//! # let file = folder.path().join("lstm.tflite");
//! tflconv::convert("models/lstm", &tflconv::Options::default())?.save(&file)?;
//!
//! let model = Model::open(&file)?;
//! let mut interpreter = Interpreter::new(&model)?;
//! interpreter.set_input("x", TensorView::new(&[1, 5, 4], &[0.5f32; 20])?)?;
//! interpreter.invoke()?;
//! let scores: &[f32] = interpreter.output("output_0")?.elements()?;
//! assert!(scores.iter().all(|score| score.is_finite()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[doc(hidden)]
pub mod arrays;
#[doc(hidden)]
pub mod cli;

pub use tflconv_converter::{
    Conversion, EndType, Error, Options, Progress, Quantization, Sample, Target, convert,
};
/// The interpreter. An application that only runs models can depend on that crate alone.
pub use tflconv_runtime as runtime;
