//! Converts TensorFlow models to `.tflite` files.
#![allow(dead_code, unused_imports)]

mod build;
mod error;
mod import;
mod ir;
mod lower;
mod options;

pub use error::Error;
pub use options::Options;
