//! Converts a SavedModel with any index to its variables.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use tflconv_fuzz::{convert, mutate, mutate_with, scratch_file};

const GRAPH: &[u8] = include_bytes!("../../models/running_average/saved_model.pb");
const SHARD: &[u8] =
    include_bytes!("../../models/running_average/variables/variables.data-00000-of-00001");

fuzz_target!(|file: &[u8]| {
    scratch_file("variables/variables.index", file);
    scratch_file("variables/variables.data-00000-of-00001", SHARD);
    convert(&scratch_file("saved_model.pb", GRAPH));
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_with(mutate::checkpoint::mutate, data, size, max_size, seed)
});
