//! The lowerings of TensorFlow's ops, by family.

mod activations;
mod audio;
mod catalog;
mod cells;
mod checks;
mod convolutions;
mod decoding;
mod detection;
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
mod optimizers;
mod pooling;
mod quantization;
mod ragged;
mod random;
mod reductions;
mod resize;
mod scatter;
mod segments;
mod slices;
mod solvers;
mod sparse;
mod special;
mod stateless_random;
mod tensor_lists;
mod warps;
mod window;

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use crate::error::Result;
use crate::frontend::lowering::{self, Family, Table, one};
use crate::frontend::node::Node;
use crate::frontend::stablehlo;
use crate::ir::Module;

pub use catalog::supported_ops;
pub(super) use optimizers::updated_variables;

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
    ("Sparse tensors", sparse::LOWERINGS),
    ("Ragged tensors", ragged::LOWERINGS),
    ("Matrices", matrices::LOWERINGS),
    ("Linear systems", solvers::LOWERINGS),
    ("Activations and losses", activations::LOWERINGS),
    ("Convolutions", convolutions::LOWERINGS),
    ("Pooling and patches", pooling::LOWERINGS),
    ("Normalization", normalization::LOWERINGS),
    ("Recurrent cells", cells::LOWERINGS),
    ("Decoding", decoding::LOWERINGS),
    ("Resizing", resize::LOWERINGS),
    ("Images", images::LOWERINGS),
    ("Crops and warps", warps::LOWERINGS),
    ("Detection", detection::LOWERINGS),
    ("Quantization", quantization::LOWERINGS),
    ("Complex numbers and Fourier transforms", fourier::LOWERINGS),
    ("Audio", audio::LOWERINGS),
    ("Random numbers", random::LOWERINGS),
    ("Stateless random numbers", stateless_random::LOWERINGS),
    ("Gradients", gradients::LOWERINGS),
    ("Optimizers", optimizers::LOWERINGS),
    ("Tensor lists", tensor_lists::LOWERINGS),
    ("Checks", checks::LOWERINGS),
    ("XLA", stablehlo::lower::xla::LOWERINGS),
];

pub(crate) fn lower(module: &mut Module) -> Result<()> {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        lowering::table(&[FAMILIES, stablehlo::lower::FAMILIES, stablehlo::lower::OWN].concat())
    });
    lowering::lower_module(module, &TABLE, None)
}
