//! The command lines. They are in the library so that the Python package can offer them too, and are not a
//! stable interface.
//!
//! Each `main` takes the arguments, the program's name first, and returns the exit code. A wrong call or
//! `--help` ends the process.

pub mod tflconv;
pub mod tflrun;
