//! The lowerings of TensorFlow's ops, by family.

#[macro_use]
mod rows;

mod activations;
mod audio;
mod by_id;
mod catalog;
mod cells;
mod checks;
mod convolutions;
mod decoding;
mod einsum;
mod fourier;
mod gather;
mod gradients;
mod histogram;
mod images;
mod layout;
mod logic;
mod math;
mod matrices;

mod normalization;
pub(crate) mod philox;
mod pooling;
mod quantization;
mod random;
mod reductions;
mod resampling;
mod scatter;
mod segments;
mod slices;
mod solvers;
pub(crate) mod special;
pub(crate) mod tables;
mod tensor_lists;
mod window;

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use crate::error::Result;
use crate::frontend::lowering::{self, Family, Table, one};
use crate::frontend::node::Node;
use crate::ir::Module;

pub use catalog::supported_ops;
pub(crate) use quantization::fake_quantized;
pub(crate) use special::erf;
pub(crate) use tables::stored_entries;

const FAMILIES: &[(&str, Family)] = &[
    ("Arithmetic", math::LOWERINGS),
    ("Special functions", special::LOWERINGS),
    ("Comparisons, logic and casts", logic::LOWERINGS),
    ("Reductions and scans", reductions::LOWERINGS),
    ("Shapes and layout", layout::LOWERINGS),
    ("Slices", slices::LOWERINGS),
    ("Gathering and searching", gather::LOWERINGS),
    ("Scattering", scatter::LOWERINGS),
    ("Segments", segments::LOWERINGS),
    ("Matrices", matrices::LOWERINGS),
    ("Linear systems", solvers::LOWERINGS),
    ("Activations and losses", activations::LOWERINGS),
    ("Convolutions", convolutions::LOWERINGS),
    ("Pooling and patches", pooling::LOWERINGS),
    ("Normalization", normalization::LOWERINGS),
    ("Recurrent cells", cells::LOWERINGS),
    ("Decoding", decoding::LOWERINGS),
    ("Resizing", resampling::LOWERINGS),
    ("Images", images::LOWERINGS),
    ("Quantization", quantization::LOWERINGS),
    ("Complex numbers and Fourier transforms", fourier::LOWERINGS),
    ("Audio", audio::LOWERINGS),
    ("Random numbers", random::LOWERINGS),
    ("Stateless random numbers", philox::LOWERINGS),
    ("Gradients", gradients::LOWERINGS),
    ("Tensor lists", tensor_lists::LOWERINGS),
    ("Checks", checks::LOWERINGS),
];

pub(crate) fn lower(module: &mut Module) -> Result<()> {
    static TABLE: LazyLock<Table> = LazyLock::new(|| lowering::table(FAMILIES));
    lowering::lower_module(module, &TABLE)
}
