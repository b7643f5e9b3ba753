//! Converts ONNX models.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use tflconv_fuzz::{convert, mutate, mutate_with, scratch_file};

fuzz_target!(|file: &[u8]| convert(&scratch_file("model.onnx", file)));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_with(mutate::protobuf::mutate_onnx, data, size, max_size, seed)
});
