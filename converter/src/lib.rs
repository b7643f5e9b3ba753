//! Converts TensorFlow models to `.tflite` files.

mod build;
mod conversion;
mod error;
mod export;
mod import;
mod ir;
mod lower;
mod options;
mod passes;
mod pipeline;
mod quantize;
#[doc(hidden)]
pub mod survey;

pub use conversion::{Conversion, convert, convert_observed, reprint_ir, stage_names};
pub use error::Error;
#[doc(hidden)]
pub use export::write_atomically;
pub use lower::supported_ops;
pub use options::{EndType, Options, Progress, Quantization, Sample, Target};
