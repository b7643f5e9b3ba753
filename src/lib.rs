//! Converts TensorFlow models to TFLite, and runs them.

#[doc(hidden)]
pub mod arrays;
