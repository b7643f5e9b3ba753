//! A small interpreter for `.tflite` files.
#![allow(dead_code)]

mod buffer;
mod error;
mod kernels;
#[doc(hidden)]
pub mod plain;
mod simd;
mod strings;
mod tensor;
#[cfg(test)]
mod testing;
mod workers;

pub use error::{Error, ErrorKind};
pub use tensor::{Element, Tensor, TensorView};
pub use tflconv_schema::DType;
