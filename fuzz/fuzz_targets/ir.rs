//! Parses the IR. Whatever it prints must parse again, and print the same.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use tflconv_converter::reprint_ir;
use tflconv_fuzz::{mutate, mutate_with};

fuzz_target!(|file: &[u8]| {
    if let Ok(printed) = reprint_ir(&String::from_utf8_lossy(file)) {
        assert_eq!(reprint_ir(&printed).as_ref(), Ok(&printed));
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_with(mutate::text::mutate, data, size, max_size, seed)
});
