//! The core of TFLite's C API, on tflconv's interpreter. `include/tflconv.h` has the contract of
//! each function.
//!
//! A pointer that C passes is an `Option` of a reference or a box here, so null is harmless. Each
//! input and output has a buffer of its own, which an invocation copies from or to: its address
//! then stays as it is however the interpreter moves its memory.
#![allow(unsafe_code, reason = "exported names, and pointers from C")]
#![allow(non_snake_case, reason = "the names are TFLite's")]

mod interpreter;
mod model;
mod options;
mod report;
mod runner;
mod tensor;

use std::ffi::{c_char, c_int};

#[unsafe(no_mangle)]
extern "C" fn TfLiteVersion() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "+tflconv\0")
        .as_ptr()
        .cast()
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteSchemaVersion() -> c_int {
    3
}
