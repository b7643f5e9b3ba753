//! The lowerings of ONNX's ops, by family.
//!
//! A lowering keeps ONNX's layout, in which channels come first, and transposes around the builtins
//! that want them last. The stage `layout` removes those transposes.

mod activations;
mod attention;
mod control;
mod convolutions;
mod detection;
mod fused;
mod gather;
mod integers;
mod levels;
mod losses;
mod math;
mod matrices;
mod normalization;
mod padding;
mod pooling;
mod quantization;
mod random;
mod recurrent;
mod reductions;
mod resize;
mod sampling;
mod scatter;
mod sequences;
mod shapes;
mod signals;
mod slices;
mod window;

use std::sync::LazyLock;

use tflconv_schema::shape::ShapeError;
use tflconv_schema::{DType, Dims};

use super::import::dtype;
use crate::build::Builder;
use crate::build::recipes::operands::constant_list;
use crate::error::{OrRefuse, Result, ensure};
use crate::frontend::lowering::{self, Family, Table, one};
use crate::frontend::node::Node;
use crate::ir::{Module, Value};

const FAMILIES: &[(&str, Family)] = &[
    ("Arithmetic, logic and casts", math::LOWERINGS),
    ("Activations", activations::LOWERINGS),
    ("Reductions and sorting", reductions::LOWERINGS),
    ("Shapes and layout", shapes::LOWERINGS),
    ("Slices", slices::LOWERINGS),
    ("Padding", padding::LOWERINGS),
    ("Gathering", gather::LOWERINGS),
    ("Scattering", scatter::LOWERINGS),
    ("Matrices", matrices::LOWERINGS),
    ("Convolutions", convolutions::LOWERINGS),
    ("Pooling", pooling::LOWERINGS),
    ("Normalization", normalization::LOWERINGS),
    ("Recurrent layers", recurrent::LOWERINGS),
    ("Attention", attention::LOWERINGS),
    ("Quantization", quantization::LOWERINGS),
    ("Resizing", resize::LOWERINGS),
    ("Sampling", sampling::LOWERINGS),
    ("Detection", detection::LOWERINGS),
    ("Signals", signals::LOWERINGS),
    ("Losses", losses::LOWERINGS),
    ("Random numbers", random::LOWERINGS),
    ("Sequences and optional values", sequences::LOWERINGS),
    ("ONNX Runtime's fused ops", fused::LOWERINGS),
];

pub(super) fn lower(module: &mut Module) -> Result<()> {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        let mut table = lowering::table(FAMILIES);
        table.extend(lowering::table(&[
            ("Steps of loops", control::LOWERINGS),
            ("Fused nodes", quantization::FUSED),
        ]));
        table
    });

    lowering::lower_module(module, &TABLE, Some(integers::in_32_bits))
}

/// The ONNX ops that can be converted: the title of each group, and its ops in alphabetical order.
pub fn supported_onnx_ops() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    let imported = (
        "Constants and control flow",
        vec!["Constant", "Identity", "If", "Loop", "Scan"],
    );
    [imported].into_iter().chain(lowering::catalog(FAMILIES))
}

/// The element type that an attribute names by its code.
fn type_attr(node: &Node, name: &'static str) -> Result<Option<DType>> {
    node.optional(name)?.map(dtype).transpose()
}

/// A list that newer opsets take as an input, and older ones as the attribute `name`.
fn constant_input_or_attr(
    node: &Node,
    b: &Builder,
    input: Option<Value>,
    name: &'static str,
) -> Result<Option<Vec<i64>>> {
    match input {
        Some(list) => constant_list(b, list, name).map(Some),
        None => node.optional(name),
    }
}

/// The dimensions of `x`, which must have `N` of them.
fn dims_of_rank<const N: usize>(b: &Builder, x: Value, what: &str) -> Result<Dims> {
    require_rank(b, x, N, what)?;
    b.dims(x)
}

/// The source fails on any other rank too, which is what a shape error says.
fn require_rank(b: &Builder, x: Value, rank: usize, what: &str) -> Result<()> {
    if b.rank(x)? != rank {
        return Err(ShapeError(format!(
            "{what} is {}, but needs rank {rank}",
            b[x].ty
        )))
        .or_refuse();
    }
    Ok(())
}

/// Axes of `x` that may count from its end, as distinct positions.
fn axis_positions(b: &Builder, x: Value, axes: &[i64]) -> Result<Vec<usize>> {
    let mut positions = Vec::new();
    for &axis in axes {
        let position = b.axis(x, axis)?;
        ensure!(!positions.contains(&position), "axis {axis} is named twice");
        positions.push(position);
    }
    Ok(positions)
}

/// Before opset 7 a few ops had other defaults and other ways to broadcast.
fn require_opset_7(node: &Node) -> Result<()> {
    ensure!(
        node.opset()? >= 7,
        "opset {} is not supported for it, only 7 and later",
        node.opset()?
    );
    Ok(())
}
