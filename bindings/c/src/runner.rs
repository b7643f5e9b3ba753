//! `TfLiteSignatureRunner`: the tensors of one signature, and the steps that run it.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{ptr, slice};

use tflconv_litert_api::{Graph, Signature, SignatureTensor};
use tflconv_runtime::{Canceller, Model};

use crate::options::Options;
use crate::report::{Failure, Reporter, Result, Status};
use crate::tensor::{Tensor, c_string};

/// What the signatures of one interpreter share.
pub struct Engine {
    pub graph: Graph,
    /// TFLite lets the runners of different signatures be used at once. Here they take turns.
    interpreter: Mutex<tflconv_runtime::Interpreter>,
    pub reporter: Reporter,
    /// `None` unless the options enable cancellation.
    cancellation: Option<(Canceller, Mutex<Phase>)>,
}

/// TFLite cancels only an invocation that is under way, whereas a `Canceller` would also stop the
/// next.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Idle,
    Running,
    Cancelled,
}

impl Engine {
    pub fn new(model: &Model, options: Options) -> Result<Self> {
        let mut settings = tflconv_runtime::Options::default();
        settings.threads = options.threads;
        let interpreter = tflconv_runtime::Interpreter::with_options(model, &settings)?;

        let cancellation = if options.is_cancellable {
            Some((interpreter.canceller(), Mutex::new(Phase::Idle)))
        } else {
            None
        };
        Ok(Self {
            graph: Graph::new(model),
            interpreter: interpreter.into(),
            reporter: options.reporter,
            cancellation,
        })
    }

    pub fn interpreter(&self) -> MutexGuard<'_, tflconv_runtime::Interpreter> {
        self.interpreter
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn cancel(&self) -> Status {
        let Some((canceller, phase)) = &self.cancellation else {
            return Status::Error;
        };
        if let Ok(mut phase) = phase.lock()
            && *phase == Phase::Running
        {
            *phase = Phase::Cancelled;
            canceller.cancel();
        }
        Status::Ok
    }

    fn invoke(&self, interpreter: &mut tflconv_runtime::Interpreter) -> Result {
        let Some((canceller, phase)) = &self.cancellation else {
            return Ok(interpreter.invoke()?);
        };

        // Returns the phase that ends.
        let enter = |next| match phase.lock() {
            Ok(mut phase) => std::mem::replace(&mut *phase, next),
            Err(_) => Phase::Idle,
        };
        enter(Phase::Running);
        let outcome = interpreter.invoke();
        if enter(Phase::Idle) == Phase::Cancelled {
            // It may have come too late for this invocation, and must not stop the next.
            canceller.withdraw();
        }
        Ok(outcome?)
    }
}

/// The interpreter owns its runners, and hands out pointers to them.
pub struct Runner {
    pub engine: Rc<Engine>,
    signature: Signature,
    pub key: CString,
    pub inputs: Vec<Tensor>,
    pub outputs: Vec<Tensor>,
    is_allocated: Cell<bool>,
}

impl Runner {
    pub fn new(engine: &Rc<Engine>, signature: Signature) -> Self {
        let tensors = |declared: &[SignatureTensor]| {
            declared
                .iter()
                .map(|tensor| Tensor::new(tensor, engine.reporter))
                .collect()
        };
        Self {
            engine: engine.clone(),
            key: c_string(&signature.key),
            inputs: tensors(&signature.inputs),
            outputs: tensors(&signature.outputs),
            signature,
            is_allocated: false.into(),
        }
    }

    /// If `is_strict`, only open sizes may change.
    ///
    /// # Safety
    ///
    /// `dims` is null or has `rank` elements.
    pub unsafe fn resize(
        &self,
        input: Option<&Tensor>,
        dims: *const c_int,
        rank: i32,
        is_strict: bool,
    ) -> Status {
        self.engine.reporter.status(|| {
            let input = input.ok_or_else(|| Failure::new("there is no such input"))?;
            let dims = match usize::try_from(rank) {
                Ok(0) => &[],
                // SAFETY: the caller's promise.
                Ok(rank) if !dims.is_null() => unsafe { slice::from_raw_parts(dims, rank) },
                _ => return Err(Failure::new("the shape is null, or its rank is negative")),
            };

            let shape: Option<Vec<usize>> = dims.iter().map(|&size| size.try_into().ok()).collect();
            let Some(shape) = shape else {
                return Err(Failure::new(format!(
                    "the shape {dims:?} has a negative size"
                )));
            };

            if is_strict && !input.declared.admits(&shape) {
                return Err(Failure::new(format!(
                    "input {:?} is declared as {:?}, and cannot become {dims:?}",
                    input.declared.key,
                    input.declared.shape_signature()
                )));
            }

            if input.resize(&shape)? {
                self.is_allocated.set(false);
            }
            Ok(())
        })
    }

    pub fn allocate(&self) -> Status {
        self.engine.reporter.status(|| {
            if self.is_allocated.get() {
                return Ok(());
            }

            let input_shapes: Vec<_> = self.inputs.iter().map(Tensor::shape).collect();
            let output_shapes = self
                .engine
                .graph
                .output_shapes(&self.signature, &input_shapes);
            for (output, shape) in self.outputs.iter().zip(output_shapes) {
                output.resize(&shape)?;
            }

            for tensor in self.inputs.iter().chain(&self.outputs) {
                tensor.allocate()?;
            }
            self.is_allocated.set(true);
            Ok(())
        })
    }

    pub fn invoke(&self) -> Status {
        self.engine.reporter.status(|| {
            if !self.is_allocated.get() {
                return Err(Failure::new(
                    "the tensors have no memory: call AllocateTensors",
                ));
            }

            let interpreter = &mut *self.engine.interpreter();
            interpreter.select_signature(&self.signature.key)?;
            for input in &self.inputs {
                input.read(|contents| {
                    Ok(interpreter.set_input_of_any_rank(&input.declared.key, contents)?)
                })?;
            }

            self.engine.invoke(interpreter)?;
            for output in &self.outputs {
                output.store(interpreter.output(&output.declared.key)?)?;
            }
            Ok(())
        })
    }
}

/// The item whose key is `name`.
///
/// # Safety
///
/// `name` is null or a C string.
pub unsafe fn find<T>(items: &[T], key: fn(&T) -> &CString, name: *const c_char) -> Option<&T> {
    if name.is_null() {
        return None;
    }

    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) };
    items.iter().find(|item| key(item).as_c_str() == name)
}

fn key_at(tensors: Option<&Vec<Tensor>>, position: i32) -> *const c_char {
    tensors
        .and_then(|tensors| tensors.get(position as usize))
        .map_or(ptr::null(), |tensor| tensor.key.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteSignatureRunnerGetInputCount(runner: Option<&Runner>) -> usize {
    runner.map_or(0, |runner| runner.inputs.len())
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteSignatureRunnerGetOutputCount(runner: Option<&Runner>) -> usize {
    runner.map_or(0, |runner| runner.outputs.len())
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteSignatureRunnerGetInputName(
    runner: Option<&Runner>,
    position: i32,
) -> *const c_char {
    key_at(runner.map(|runner| &runner.inputs), position)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteSignatureRunnerGetOutputName(
    runner: Option<&Runner>,
    position: i32,
) -> *const c_char {
    key_at(runner.map(|runner| &runner.outputs), position)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn TfLiteSignatureRunnerGetInputTensor(
    runner: Option<&Runner>,
    name: *const c_char,
) -> Option<&Tensor> {
    // SAFETY: the caller passes a C string.
    unsafe { find(&runner?.inputs, |tensor| &tensor.key, name) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn TfLiteSignatureRunnerGetOutputTensor(
    runner: Option<&Runner>,
    name: *const c_char,
) -> Option<&Tensor> {
    // SAFETY: the caller passes a C string.
    unsafe { find(&runner?.outputs, |tensor| &tensor.key, name) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn TfLiteSignatureRunnerResizeInputTensor(
    runner: Option<&Runner>,
    name: *const c_char,
    dims: *const c_int,
    rank: i32,
) -> Status {
    let Some(runner) = runner else {
        return Status::Error;
    };
    // SAFETY: the caller passes a C string, and `rank` sizes.
    unsafe {
        runner.resize(
            TfLiteSignatureRunnerGetInputTensor(Some(runner), name),
            dims,
            rank,
            true,
        )
    }
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteSignatureRunnerAllocateTensors(runner: Option<&Runner>) -> Status {
    runner.map_or(Status::Error, Runner::allocate)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteSignatureRunnerInvoke(runner: Option<&Runner>) -> Status {
    runner.map_or(Status::Error, Runner::invoke)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteSignatureRunnerCancel(runner: Option<&Runner>) -> Status {
    runner.map_or(Status::Error, |runner| runner.engine.cancel())
}

/// The runner goes with its interpreter.
#[unsafe(no_mangle)]
extern "C" fn TfLiteSignatureRunnerDelete(_: *const Runner) {}
