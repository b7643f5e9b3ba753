//! Recipes: what frameworks have as one op, but LiteRT only as several builtins or with awkward operands.
//!
//! A recipe takes values and plain parameters, and knows no source format. A front end reads its node's
//! attributes, brings the operands into the layout that the recipe states, and calls it. Elementwise recipes
//! return a [`Formula`](super::formula::Formula), so that they compose before anything is emitted.

pub(crate) mod beam_search;
pub(crate) mod bitwise;
pub(crate) mod by_id;
pub(crate) mod cells;
pub(crate) mod convolutions;
pub(crate) mod diagonals;
pub(crate) mod einsum;
pub(crate) mod elementary;
pub(crate) mod fourier;
pub(crate) mod lookup;
pub(crate) mod normalization;
pub(crate) mod operands;
pub(crate) mod philox;
pub(crate) mod pooling;
pub(crate) mod quantization;
pub(crate) mod ragged;
pub(crate) mod resize;
pub(crate) mod scans;
pub(crate) mod scatter;
pub(crate) mod segments;
pub(crate) mod slices;
pub(crate) mod solvers;
pub(crate) mod special;
pub(crate) mod window;

#[cfg(test)]
mod tests;
