//! Converts TensorFlow models to `.tflite` files.

mod analysis;
mod build;
mod context;
mod conversion;
mod error;
mod export;
mod frontend;
mod ir;
mod options;
mod passes;
mod pipeline;
mod quantize;
#[doc(hidden)]
pub mod survey;
mod target;

pub use conversion::{Conversion, convert, convert_observed, reprint_ir};
pub use error::Error;
#[doc(hidden)]
pub use export::write_atomically;
pub use frontend::tensorflow::lower::supported_ops;
pub use options::{EndType, Options, Progress, Quantization, Sample, Target};
pub use pipeline::stage_names;
