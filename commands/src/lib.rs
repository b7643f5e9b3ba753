//! The command lines, as a library so that the Python package can offer them too. This is not a stable interface.
//!
//! Each `main` takes the arguments, the program's name first, and returns the exit code. A wrong call or
//! `--help` ends the process.

pub mod arrays;

pub mod tflconv;
pub mod tflrun;
