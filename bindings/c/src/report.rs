//! How failures and panics become a status and a message.

use std::ffi::{CString, c_char, c_void};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tflconv_runtime::ErrorKind;

/// `TfLiteStatus`.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum Status {
    Ok = 0,
    Error = 1,
    Cancelled = 8,
}

pub struct Failure {
    status: Status,
    message: String,
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            status: Status::Error,
            message: message.into(),
        }
    }
}

impl From<tflconv_runtime::Error> for Failure {
    fn from(error: tflconv_runtime::Error) -> Self {
        let status = if error.kind() == ErrorKind::Cancelled {
            Status::Cancelled
        } else {
            Status::Error
        };
        Self {
            status,
            message: error.to_string(),
        }
    }
}

/// The last parameter is a `va_list`, which x86, ARM and RISC-V all pass as one pointer.
pub type Callback = Option<unsafe extern "C" fn(*mut c_void, *const c_char, *mut c_void)>;

/// Where messages go: to a function of the caller's, or else to standard error.
#[derive(Clone, Copy, Default)]
pub struct Reporter {
    pub callback: Callback,
    pub user_data: *mut c_void,
}

impl Reporter {
    /// Runs `work`, and reports its failure or panic.
    pub fn guard<T>(self, work: impl FnOnce() -> Result<T>) -> std::result::Result<T, Status> {
        let failure = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(failure)) => failure,
            Err(_) => Failure::new("tflconv has a bug, and panicked"),
        };
        self.report(&failure.message);
        Err(failure.status)
    }

    pub fn status(self, work: impl FnOnce() -> Result) -> Status {
        self.guard(work).err().unwrap_or(Status::Ok)
    }

    fn report(self, message: &str) {
        let Some(callback) = self.callback else {
            _ = writeln!(std::io::stderr(), "ERROR: {message}");
            return;
        };
        // Stable Rust cannot make a `va_list`, so the whole message is the format, and needs no
        // arguments.
        let format =
            CString::new(message.replace('%', "%%").replace('\0', "?")).unwrap_or_default();
        let mut no_arguments = [0u64; 4];
        // SAFETY: the caller promised a function of this type. It may copy the list, which is as
        // large as any platform's, but the format gives it no reason to take anything from it.
        unsafe {
            callback(
                self.user_data,
                format.as_ptr(),
                no_arguments.as_mut_ptr().cast(),
            )
        }
    }
}
