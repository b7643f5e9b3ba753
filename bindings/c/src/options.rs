//! `TfLiteInterpreterOptions`.

use std::ffi::c_void;

use crate::report::{Callback, Reporter, Status};

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub threads: usize,
    pub reporter: Reporter,
    pub is_cancellable: bool,
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterOptionsCreate() -> Box<Options> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterOptionsCopy(options: Option<&Options>) -> Option<Box<Options>> {
    options.copied().map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterOptionsDelete(_: Option<Box<Options>>) {}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterOptionsSetNumThreads(options: Option<&mut Options>, threads: i32) {
    if let Some(options) = options {
        options.threads = threads.try_into().unwrap_or(1);
    }
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterOptionsSetErrorReporter(
    options: Option<&mut Options>,
    callback: Callback,
    user_data: *mut c_void,
) {
    if let Some(options) = options {
        options.reporter = Reporter {
            callback,
            user_data,
        };
    }
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterOptionsEnableCancellation(
    options: Option<&mut Options>,
    enable: bool,
) -> Status {
    let Some(options) = options else {
        return Status::Error;
    };
    options.is_cancellable = enable;
    Status::Ok
}
