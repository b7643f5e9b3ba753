//! The exports of the WebAssembly module. `lib/instance.ts` is their other side.
//!
//! An instance of the module holds one model, so JavaScript's collector frees all of it at once,
//! and there are no handles. Whatever is larger than a number crosses in the [`Mailbox`]. A call
//! returns the size of its answer there, or if it fails, the complement of the size of its message.
#![cfg(target_family = "wasm")]
#![allow(unsafe_code, reason = "names the module's exports and imports")]

mod description;
mod mailbox;

use std::cell::RefCell;
use std::time::Duration;

use mailbox::Mailbox;
use tflconv_runtime::{DType, Interpreter, Model, Options, Platform, TensorView};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn milliseconds() -> f64;
    /// From 0 to 1.
    safe fn random() -> f64;
}

#[derive(Default)]
struct State {
    mailbox: Mailbox,
    loaded: Option<(Model, Interpreter)>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

/// Runs a call whose answer is in the mailbox.
fn answer(call: impl FnOnce(&mut State) -> Outcome<usize>) -> i32 {
    STATE.with_borrow_mut(|state| match call(state) {
        Ok(size) => size as i32,
        Err(error) => {
            !(state
                .mailbox
                .write(error.to_string().as_bytes())
                .unwrap_or(0) as i32)
        }
    })
}

fn with_model(call: impl FnOnce(&mut Mailbox, &Model, &mut Interpreter) -> Outcome<usize>) -> i32 {
    answer(|state| {
        let (model, interpreter) = state.loaded.as_mut().ok_or("no model is loaded")?;
        call(&mut state.mailbox, model, interpreter)
    })
}

/// Where the mailbox is, until the next call.
#[unsafe(no_mangle)]
extern "C" fn address() -> *mut u8 {
    STATE.with_borrow_mut(|state| state.mailbox.address())
}

#[unsafe(no_mangle)]
extern "C" fn reserve(size: usize) -> i32 {
    answer(|state| state.mailbox.reserve(size).map(|()| 0))
}

/// Takes the file, and answers with its signatures as JSON. Each limit may be infinite.
#[unsafe(no_mangle)]
extern "C" fn load(size: usize, memory_limit: f64, timeout: f64) -> i32 {
    Platform {
        clock: || Duration::from_millis(milliseconds() as u64),
        entropy: || random().to_bits().rotate_left(32) ^ random().to_bits(),
    }
    .lend();

    answer(|state| {
        let model = Model::from_static(state.mailbox.keep(size))?;
        let mut options = Options::default();
        options.memory_limit = Some(memory_limit as usize);
        let mut interpreter = Interpreter::with_options(&model, &options)?;
        interpreter.set_timeout(Duration::try_from_secs_f64(timeout / 1e3).ok());

        let description = description::json(model.signatures());
        state.loaded = Some((model, interpreter));
        state.mailbox.write(description.as_bytes())
    })
}

/// Takes a name, and answers with that entry of the metadata. It fails if there is none.
#[unsafe(no_mangle)]
extern "C" fn metadata(size: usize) -> i32 {
    with_model(|mailbox, model, _| {
        let entry = model.metadata(str::from_utf8(mailbox.contents(size))?);
        mailbox.write(entry.ok_or("")?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn select(signature: usize) -> i32 {
    with_model(|_, model, interpreter| {
        interpreter.select_signature(&model.signatures()[signature].key)?;
        Ok(0)
    })
}

/// Takes a tensor for an input of the selected signature.
#[unsafe(no_mangle)]
extern "C" fn set_input(signature: usize, position: usize, size: usize) -> i32 {
    with_model(|mailbox, model, interpreter| {
        let input = &model.signatures()[signature].inputs[position];
        if input.dtype == DType::Bool {
            // Kernels compare booleans by their bytes.
            for byte in mailbox.contents(size) {
                *byte = u8::from(*byte != 0);
            }
        }

        let (shape, bytes) = mailbox.tensor(size);
        if !input.admits(shape) {
            return Err(format!(
                "input {:?} has the shape {shape:?}, but the model expects {input}",
                input.name
            )
            .into());
        }
        interpreter.set_input(
            &input.name,
            TensorView::from_bytes(input.dtype, shape, bytes)?,
        )?;
        Ok(0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn invoke() -> i32 {
    with_model(|_, _, interpreter| Ok(interpreter.invoke().map(|()| 0)?))
}

/// Answers with a tensor.
#[unsafe(no_mangle)]
extern "C" fn get_output(position: usize) -> i32 {
    with_model(|mailbox, _, interpreter| {
        let tensor = interpreter.output(&interpreter.signature().outputs[position].name)?;
        mailbox.write_tensor(tensor)
    })
}

#[unsafe(no_mangle)]
extern "C" fn reset() -> i32 {
    with_model(|_, _, interpreter| Ok(interpreter.reset().map(|()| 0)?))
}
