//! `TfLiteModel`.

use std::ffi::{CStr, c_char, c_void};
use std::path::Path;

use tflconv_runtime::Model;

use crate::report::{Callback, Failure, Reporter, Result};

#[unsafe(no_mangle)]
unsafe extern "C" fn TfLiteModelCreate(data: *const u8, size: usize) -> Option<Box<Model>> {
    // SAFETY: the contract is the same.
    unsafe { TfLiteModelCreateWithErrorReporter(data, size, None, std::ptr::null_mut()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn TfLiteModelCreateWithErrorReporter(
    data: *const u8,
    size: usize,
    callback: Callback,
    user_data: *mut c_void,
) -> Option<Box<Model>> {
    let reporter = Reporter {
        callback,
        user_data,
    };
    create(reporter, data.is_null(), || {
        // SAFETY: the caller keeps the bytes unchanged while the model and its interpreters live.
        let bytes = unsafe { std::slice::from_raw_parts(data, size) };
        Ok(Model::from_static(bytes)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn TfLiteModelCreateFromFile(path: *const c_char) -> Option<Box<Model>> {
    // SAFETY: the contract is the same.
    unsafe { TfLiteModelCreateFromFileWithErrorReporter(path, None, std::ptr::null_mut()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn TfLiteModelCreateFromFileWithErrorReporter(
    path: *const c_char,
    callback: Callback,
    user_data: *mut c_void,
) -> Option<Box<Model>> {
    let reporter = Reporter {
        callback,
        user_data,
    };
    create(reporter, path.is_null(), || {
        // SAFETY: the caller passes a C string.
        let path = as_path(unsafe { CStr::from_ptr(path) })?;
        Model::open(path).map_err(|error| Failure::new(format!("{}: {error}", path.display())))
    })
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteModelDelete(_: Option<Box<Model>>) {}

fn create(
    reporter: Reporter,
    is_null: bool,
    load: impl FnOnce() -> Result<Model>,
) -> Option<Box<Model>> {
    let model = reporter.guard(|| {
        if is_null {
            return Err(Failure::new("the model is null"));
        }
        load()
    });
    model.ok().map(Box::new)
}

#[cfg(unix)]
fn as_path(text: &CStr) -> Result<&Path> {
    use std::os::unix::ffi::OsStrExt;
    Ok(std::ffi::OsStr::from_bytes(text.to_bytes()).as_ref())
}

#[cfg(not(unix))]
fn as_path(text: &CStr) -> Result<&Path> {
    text.to_str()
        .map(Path::new)
        .map_err(|_| Failure::new("the path is not UTF-8"))
}
