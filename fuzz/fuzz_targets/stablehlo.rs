//! Converts text graphs that hold a StableHLO module.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use tflconv_fuzz::{convert, mutate, mutate_with, scratch_file};

fuzz_target!(|file: &[u8]| convert(&scratch_file("model.pbtxt", file)));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_with(mutate::stablehlo::mutate, data, size, max_size, seed)
});
