//! `TfLiteInterpreter`. Its own tensors are those of the signature that leads to the first
//! subgraph.

use std::ffi::{c_char, c_int};
use std::ptr;
use std::rc::Rc;

use tflconv_litert_api::SignatureTensor;
use tflconv_runtime::Model;

use crate::options::Options;
use crate::report::{Failure, Status};
use crate::runner::{Engine, Runner, find};
use crate::tensor::Tensor;

pub struct Interpreter {
    runners: Vec<Runner>,
    primary: usize,
    /// The numbers of the primary runner's tensors in their subgraph.
    input_indices: Vec<c_int>,
    output_indices: Vec<c_int>,
}

fn primary(interpreter: Option<&Interpreter>) -> Option<&Runner> {
    interpreter.map(|interpreter| &interpreter.runners[interpreter.primary])
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterCreate(
    model: Option<&Model>,
    options: Option<&Options>,
) -> Option<Box<Interpreter>> {
    let options = options.copied().unwrap_or_default();
    let create = || {
        let model = model.ok_or_else(|| Failure::new("the model is null"))?;
        let engine = Rc::new(Engine::new(model, options)?);

        let signatures = engine.graph.signatures();
        let primary = tflconv_litert_api::primary(&signatures).map_err(Failure::new)?;
        let indices = |tensors: &[SignatureTensor]| {
            tensors.iter().map(|tensor| tensor.index as c_int).collect()
        };
        let input_indices = indices(&signatures[primary].inputs);
        let output_indices = indices(&signatures[primary].outputs);

        let runners = signatures
            .into_iter()
            .map(|signature| Runner::new(&engine, signature))
            .collect();
        Ok(Box::new(Interpreter {
            runners,
            primary,
            input_indices,
            output_indices,
        }))
    };
    options.reporter.guard(create).ok()
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterDelete(_: Option<Box<Interpreter>>) {}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterGetInputTensorCount(interpreter: Option<&Interpreter>) -> i32 {
    primary(interpreter).map_or(0, |runner| runner.inputs.len() as i32)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterGetOutputTensorCount(interpreter: Option<&Interpreter>) -> i32 {
    primary(interpreter).map_or(0, |runner| runner.outputs.len() as i32)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterInputTensorIndices(
    interpreter: Option<&Interpreter>,
) -> *const c_int {
    interpreter.map_or(ptr::null(), |interpreter| {
        interpreter.input_indices.as_ptr()
    })
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterOutputTensorIndices(
    interpreter: Option<&Interpreter>,
) -> *const c_int {
    interpreter.map_or(ptr::null(), |interpreter| {
        interpreter.output_indices.as_ptr()
    })
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterGetInputTensor(
    interpreter: Option<&Interpreter>,
    position: i32,
) -> Option<&Tensor> {
    primary(interpreter)?.inputs.get(position as usize)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterGetOutputTensor(
    interpreter: Option<&Interpreter>,
    position: i32,
) -> Option<&Tensor> {
    primary(interpreter)?.outputs.get(position as usize)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn TfLiteInterpreterResizeInputTensor(
    interpreter: Option<&Interpreter>,
    position: i32,
    dims: *const c_int,
    rank: i32,
) -> Status {
    let Some(runner) = primary(interpreter) else {
        return Status::Error;
    };
    // SAFETY: the caller passes `rank` sizes.
    unsafe { runner.resize(runner.inputs.get(position as usize), dims, rank, false) }
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterAllocateTensors(interpreter: Option<&Interpreter>) -> Status {
    primary(interpreter).map_or(Status::Error, Runner::allocate)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterInvoke(interpreter: Option<&Interpreter>) -> Status {
    primary(interpreter).map_or(Status::Error, Runner::invoke)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterCancel(interpreter: Option<&Interpreter>) -> Status {
    primary(interpreter).map_or(Status::Error, |runner| runner.engine.cancel())
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterResetVariableTensors(interpreter: Option<&Interpreter>) -> Status {
    let Some(Runner { engine, .. }) = primary(interpreter) else {
        return Status::Error;
    };
    engine.reporter.status(|| Ok(engine.interpreter().reset()?))
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterGetSignatureCount(interpreter: Option<&Interpreter>) -> i32 {
    interpreter.map_or(0, |interpreter| interpreter.runners.len() as i32)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteInterpreterGetSignatureKey(
    interpreter: Option<&Interpreter>,
    position: i32,
) -> *const c_char {
    let runner = interpreter.and_then(|interpreter| interpreter.runners.get(position as usize));
    runner.map_or(ptr::null(), |runner| runner.key.as_ptr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn TfLiteInterpreterGetSignatureRunner(
    interpreter: Option<&Interpreter>,
    key: *const c_char,
) -> Option<&Runner> {
    if key.is_null() {
        return primary(interpreter);
    }
    // SAFETY: the caller passes a C string.
    unsafe { find(&interpreter?.runners, |runner| &runner.key, key) }
}
