//! Converts TensorFlow and ONNX models to TFLite, and runs them.
//!
//! [`convert`] takes a model's path and the [`Options`] of the command line. [`runtime`] is the interpreter.
//!
//! ```
//! use tflconv::runtime::{Interpreter, Model, TensorView};
//!
//! # let folder = tempfile::tempdir()?;
//! # let file = folder.path().join("lstm.tflite");
//! tflconv::convert("models/lstm", &tflconv::Options::default())?.save(&file)?;
//!
//! let mut interpreter = Interpreter::new(&Model::open(&file)?)?;
//! interpreter.set_input("frames", TensorView::new(&[1, 5, 8], &[0.5f32; 40])?)?;
//! interpreter.invoke()?;
//! let scores: &[f32] = interpreter.output("scores")?.elements()?;
//! assert!((scores.iter().sum::<f32>() - 1.0).abs() < 1e-5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Options start from their default. This fixes the batch size, quantizes, and keeps the file in memory:
//!
//! ```
//! use tflconv::runtime::{DType, Model, Tensor};
//! use tflconv::{EndType, Options, Quantization, Sample};
//!
//! let frames: Vec<u8> = (0..40).flat_map(|i| (i as f32).sin().to_le_bytes()).collect();
//! let frames = Tensor::from_bytes(DType::F32, &[1, 5, 8], &frames)?;
//!
//! let mut options = Options::default();
//! options.input_shapes.push(("frames".into(), vec![Some(1), None, Some(8)]));
//! options.quantization = Quantization::Int8;
//! options.calibration.push(Sample::positional("a typical input", vec![frames]));
//! options.input_type = EndType::Int8;
//!
//! let mut file = Vec::new();
//! tflconv::convert("models/lstm", &options)?.write(&mut file)?;
//! assert_eq!(Model::from_bytes(&file)?.signatures()[0].inputs[0].to_string(), "i8[1,?,8]");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

pub use tflconv_converter::{
    Conversion, EndType, Error, Options, Progress, Quantization, Release, Sample, StreamInfo,
    StreamInput, StreamOutput, StreamSignature, Target, Timing, convert,
};
/// The interpreter. An application that only runs models can depend on that crate alone.
pub use tflconv_runtime as runtime;

#[cfg(doctest)]
#[doc = include_str!("../docs/deploying.md")]
struct Manual;
