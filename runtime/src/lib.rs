//! A small, fast interpreter for `.tflite` files.
//!
//! ```no_run
//! use tflconv_runtime::{Interpreter, Model, TensorView};
//!
//! let model = Model::open("keywords.tflite")?;
//! let mut interpreter = Interpreter::new(&model)?;
//! interpreter.set_input("audio", TensorView::new(&[1, 100, 40], &[0.0f32; 4000])?)?;
//! interpreter.invoke()?;
//! let scores: &[f32] = interpreter.output("scores")?.elements()?;
//! # Ok::<(), tflconv_runtime::Error>(())
//! ```
#![warn(missing_docs)]
#![cfg_attr(
    not(feature = "all-kernels"),
    allow(unused, reason = "helpers of the kernels that are left out")
)]
#![cfg_attr(
    not(any(
        target_arch = "x86_64",
        target_arch = "aarch64",
        target_feature = "simd128"
    )),
    allow(unused, reason = "other CPUs have no vector kernels")
)]

mod arena;
mod buffer;

mod error;
mod interpreter;
mod kernels;
mod machine;
mod model;
#[cfg(feature = "quantized")]
mod nibbles;
#[cfg(any(test, feature = "tooling"))]
pub mod plain;
mod platform;
mod profile;
mod program;
mod simd;
#[cfg(feature = "sparse")]
mod sparse;
mod strings;
mod tensor;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
#[cfg(feature = "threads")]
mod threads;
mod weights;
mod workers;

pub use error::{Error, ErrorKind};
pub use interpreter::{Canceller, Interpreter, Options};
#[cfg(any(test, feature = "tooling"))]
pub use machine::Observer;
pub use model::{Model, Signature, TensorInfo};
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use platform::Platform;
pub use profile::Profile;
pub use simd::InstructionSet;
pub use tensor::{Element, Tensor, TensorView};
pub use tflconv_schema::DType;
