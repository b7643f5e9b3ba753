//! `TfLiteSignatureRunner`: the tensors of one signature, and the steps that run it.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_int};
use std::rc::Rc;
use std::sync::Mutex;
use std::{ptr, slice};

use tflconv_runtime::compat::{End, Entry, output_shapes};
use tflconv_runtime::{Canceller, Model};

use crate::options::Options;
use crate::report::{Failure, Reporter, Result, Status};
use crate::tensor::{Tensor, c_string};

/// What the signatures of one interpreter share.
pub struct Engine {
    pub model: Model,
    pub interpreter: RefCell<tflconv_runtime::Interpreter>,
    pub reporter: Reporter,
    /// `None` unless the options enable cancellation. It is the only part that another thread touches.
    cancellation: Option<(Canceller, Mutex<Phase>)>,
}

/// TFLite cancels only an invocation that is under way, whereas a `Canceller` would also stop the next.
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
        let cancellation = options
            .is_cancellable
            .then(|| (interpreter.canceller(), Mutex::new(Phase::Idle)));
        Ok(Self {
            model: model.clone(),
            interpreter: interpreter.into(),
            reporter: options.reporter,
            cancellation,
        })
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
        let enter = |next| {
            phase.lock().map_or(Phase::Idle, |mut phase| {
                std::mem::replace(&mut *phase, next)
            })
        };
        enter(Phase::Running);
        let outcome = interpreter.invoke();
        if enter(Phase::Idle) == Phase::Cancelled {
            tflconv_runtime::compat::withdraw(canceller);
        }
        Ok(outcome?)
    }
}

/// The interpreter owns its runners, and hands out pointers to them.
pub struct Runner {
    pub engine: Rc<Engine>,
    entry: Entry,
    pub key: CString,
    pub inputs: Vec<Tensor>,
    pub outputs: Vec<Tensor>,
    is_allocated: Cell<bool>,
}

impl Runner {
    pub fn new(engine: &Rc<Engine>, entry: Entry) -> Self {
        let tensors = |ends: &[End]| {
            ends.iter()
                .map(|end| Tensor::new(end, engine.reporter))
                .collect()
        };
        let key = c_string(&entry.key);
        let inputs = tensors(&entry.inputs);
        let outputs = tensors(&entry.outputs);
        Self {
            engine: engine.clone(),
            entry,
            key,
            inputs,
            outputs,
            is_allocated: false.into(),
        }
    }

    /// # Safety
    ///
    /// `dims` is null or has `rank` elements.
    pub unsafe fn resize(&self, input: Option<&Tensor>, dims: *const c_int, rank: i32) -> Status {
        self.engine.reporter.status(|| {
            let input = input.ok_or_else(|| Failure::new("there is no such input"))?;
            let dims = match usize::try_from(rank) {
                Ok(0) => &[],
                // SAFETY: the caller's promise.
                Ok(rank) if !dims.is_null() => unsafe { slice::from_raw_parts(dims, rank) },
                _ => return Err(Failure::new("the shape is null, or its rank is negative")),
            };
            let shape: Option<Vec<usize>> = dims.iter().map(|&size| size.try_into().ok()).collect();
            if input.resize(
                &shape.ok_or_else(|| {
                    Failure::new(format!("the shape {dims:?} has a negative size"))
                })?,
            )? {
                self.is_allocated.set(false);
            }
            Ok(())
        })
    }

    pub fn allocate(&self) -> Status {
        self.engine.reporter.status(|| {
            if !self.is_allocated.get() {
                let shapes: Vec<_> = self.inputs.iter().map(Tensor::shape).collect();
                for (output, shape) in self.outputs.iter().zip(output_shapes(
                    &self.engine.model,
                    &self.entry,
                    &shapes,
                )?) {
                    output.resize(&shape)?;
                }
                self.inputs
                    .iter()
                    .chain(&self.outputs)
                    .try_for_each(Tensor::allocate)?;
                self.is_allocated.set(true);
            }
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
            let interpreter = &mut *self.engine.interpreter.borrow_mut();
            interpreter.select_signature(&self.entry.key)?;
            for input in &self.inputs {
                input.read(|contents| Ok(interpreter.set_input(&input.end.key, contents)?))?;
            }
            self.engine.invoke(interpreter)?;
            self.outputs
                .iter()
                .try_for_each(|output| output.store(interpreter.output(&output.end.key)?))
        })
    }
}

/// The item whose key is `name`.
///
/// # Safety
///
/// `name` is null or a C string.
pub unsafe fn find<T>(items: &[T], key: fn(&T) -> &CString, name: *const c_char) -> Option<&T> {
    // SAFETY: the caller's promise.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })?;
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
