//! Lets Ctrl-C stop a run.
//!
//! Python handles a signal only on its main thread, and only when asked. So a run goes on another
//! thread while the calling one keeps asking.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use tflconv::runtime::Interpreter;

use crate::array::exception;

/// A run that is shorter is over before anyone would notice that it ignores Ctrl-C.
pub const PATIENCE: Duration = Duration::from_millis(50);

/// Invokes, unless a signal's handler raises an exception meanwhile. The caller must be detached.
pub fn invoke(interpreter: &mut Interpreter) -> PyResult<()> {
    let canceller = interpreter.canceller();
    let (sender, outcome) = mpsc::channel();

    let result = thread::scope(|scope| {
        thread::Builder::new()
            .spawn_scoped(scope, move || _ = sender.send(interpreter.invoke()))?;
        loop {
            match outcome.recv_timeout(PATIENCE) {
                Ok(result) => return result.map_err(exception),
                // The scope passes the thread's panic on.
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Err(RecvTimeoutError::Timeout) => {
                    Python::attach(|py| py.check_signals()).inspect_err(|_| canceller.cancel())?;
                }
            }
        }
    });

    // It may have come too late for this run, and must not stop the next.
    canceller.withdraw();
    result
}
