//! Converts TensorFlow models to `.tflite` files.
#![allow(dead_code, unused_imports)]

mod error;
mod ir;
mod options;

pub use error::Error;
pub use options::Options;
