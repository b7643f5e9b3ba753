//! Converts trained models to `.tflite` files. `docs/architecture.md` is the map.

mod advice;
mod analysis;
mod archive;
mod build;
mod context;
mod conversion;
mod error;
mod export;
mod frontend;
mod inspect;
mod ir;
mod options;
mod passes;
mod pipeline;
mod quantize;
mod summary;
mod target;
mod words;

pub use conversion::{Conversion, convert, convert_observed, reprint_ir};
pub use error::Error;
pub use export::write_atomically;
pub use frontend::is_onnx;
pub use frontend::onnx::supported_onnx_ops;
pub use frontend::stablehlo::supported_stablehlo_ops;
pub use frontend::tensorflow::lower::supported_ops;
pub use inspect::{Presentation, inspect};
pub use options::{EndType, Options, Progress, Quantization, Release, Sample, Target};
pub use passes::stream::feed::take_frames;
pub use passes::stream::info::{StreamInfo, StreamInput, StreamOutput, StreamSignature, Timing};
pub use pipeline::stage_names;
