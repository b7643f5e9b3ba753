//! Loads `.tflite` files, and runs them within limits of time and memory.
#![no_main]

use std::time::Duration;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use tflconv::runtime::{Interpreter, Model, Options, TensorInfo};
use tflconv_commands::arrays;
use tflconv_fuzz::{mutate, mutate_with};

fn is_small(input: &TensorInfo) -> bool {
    input.shape.iter().flatten().fold(1, |count: usize, size| {
        count.saturating_mul(size.unwrap_or(5))
    }) <= 1 << 16
}

fn run(file: &[u8]) -> Result<(), arrays::Error> {
    let model = Model::from_bytes(file)?;
    let mut options = Options::default();
    options.memory_limit = Some(1 << 24);
    let mut interpreter = Interpreter::with_options(&model, &options)?;
    interpreter.set_timeout(Some(Duration::from_millis(10)));
    for signature in model
        .signatures()
        .iter()
        .take(2)
        .filter(|signature| signature.inputs.iter().all(is_small))
    {
        interpreter.select_signature(&signature.key)?;
        // The second run has other sizes, and follows whatever error the first one had.
        for seed in 0..2 {
            for (input, array) in signature
                .inputs
                .iter()
                .zip(arrays::sample(signature, seed)?)
            {
                interpreter.set_input(&input.name, array.view())?;
            }
            _ = interpreter.invoke();
        }
    }
    Ok(())
}

fuzz_target!(|file: &[u8]| {
    _ = run(file);
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_with(mutate::tflite::mutate, data, size, max_size, seed)
});
