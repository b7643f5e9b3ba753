//! The lowerings of StableHLO's ops, by family. A custom call is named `@target`, and a composite by its name.

mod arithmetic;
mod bits;
mod combiner;
mod complex;
mod convolutions;
mod gather;
mod indexing;
mod matrices;
mod random;
mod reductions;
mod resize;
mod same_padding;
mod scatter;
mod shapes;
mod slices;
mod sorting;
mod special;
mod windows;
pub(crate) mod xla;

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use tflconv_schema::{DType, Dim, Dims};

use crate::build::Builder;
use crate::build::recipes::operands::narrow_indices;
use crate::error::{Result, bail, ensure};
use crate::frontend::lowering::{self, Family, one};
use crate::frontend::node::Node;
use crate::ir::Value;

pub(crate) const FAMILIES: &[(&str, Family)] = &[
    ("Arithmetic, comparisons and casts", arithmetic::LOWERINGS),
    ("Bits and logic", bits::LOWERINGS),
    ("Special functions", special::LOWERINGS),
    ("Shapes and layout", shapes::LOWERINGS),
    ("Slices and padding", slices::LOWERINGS),
    ("Gathering", gather::LOWERINGS),
    ("Scattering", scatter::LOWERINGS),
    ("Reductions", reductions::LOWERINGS),
    ("Windows", windows::LOWERINGS),
    ("Sorting", sorting::LOWERINGS),
    ("Convolutions", convolutions::LOWERINGS),
    ("Matrices and transforms", matrices::LOWERINGS),
    ("Random numbers", random::LOWERINGS),
];

/// The ops that the importer adds.
pub(crate) const OWN: &[(&str, Family)] = &[("", shapes::OWN)];

/// The ops that the importer resolves, or gives the form of another.
const IMPORTED: &[&str] = &[
    "@Sharding",
    "@shape_assertion",
    "call",
    "case",
    "composite",
    "constant",
    "custom_call",
    "dynamic_broadcast_in_dim",
    "dynamic_iota",
    "dynamic_reshape",
    "optimization_barrier",
    "while",
];

/// The StableHLO ops that can be converted: the title of each group, and its ops in alphabetical order.
pub fn supported_stablehlo_ops() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    let imported = ("Control flow, calls and open sizes", IMPORTED.to_vec());
    [imported].into_iter().chain(lowering::catalog(FAMILIES))
}

pub(super) fn is_supported(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        supported_stablehlo_ops()
            .flat_map(|(_, names)| names)
            .collect()
    });
    NAMES.contains(name)
}

/// Whether the op's lowering broadcasts its operands.
pub(super) fn is_elementwise(name: &str) -> bool {
    let mut rows = arithmetic::LOWERINGS.iter().chain(bits::LOWERINGS);
    // A cast to another width adds or drops an axis.
    name != "bitcast_convert" && rows.any(|(names, _)| names.contains(&name))
}

pub(super) fn axis(node: &Node, name: &'static str, rank: usize) -> Result<usize> {
    Ok(checked_axes(&[node.attr(name)?], rank, name)?[0])
}

/// An attribute that lists distinct axes of a tensor of `rank`.
pub(super) fn axes(node: &Node, name: &'static str, rank: usize) -> Result<Vec<usize>> {
    checked_axes(&node.attr_or(name, Vec::new())?, rank, name)
}

/// `what` names the list for the message.
fn checked_axes(listed: &[i64], rank: usize, what: &str) -> Result<Vec<usize>> {
    let mut axes = Vec::new();
    for &axis in listed {
        match usize::try_from(axis) {
            Ok(axis) if axis < rank && !axes.contains(&axis) => axes.push(axis),
            _ => bail!("{what} = {listed:?} does not fit rank {rank}"),
        }
    }
    Ok(axes)
}

/// The axes of a tensor of `rank` that are not listed, in order.
fn other_axes(rank: usize, listed: &[usize]) -> Vec<usize> {
    (0..rank).filter(|axis| !listed.contains(axis)).collect()
}

/// An attribute that lists numbers, as an `i32` vector.
fn vector(node: &Node, b: &mut Builder, name: &'static str) -> Result<Value> {
    let numbers: Vec<i32> = node.attr(name)?;
    Ok(b.ints(&numbers.into_iter().map(i64::from).collect::<Vec<_>>()))
}

/// Indices of any integer type as `i32`. One that does not fit stays out of range.
fn as_indices(b: &mut Builder, mut x: Value) -> Result<Value> {
    if matches!(b.dtype(x)?, DType::U32 | DType::U64) {
        x = b.cast(x, DType::I64)?;
    }
    narrow_indices(b, x)
}

/// The `count` elements of a short tensor of sizes, as `i32` scalars.
fn scalars(b: &mut Builder, x: Value, count: usize) -> Result<Vec<Value>> {
    let x = b.cast(x, DType::I32)?;
    let found = b.ty(x)?.element_count();
    ensure!(
        found == count.into() && b.integers(x).is_some(),
        "it has {found} sizes where it needs {count}"
    );
    (0..count).map(|index| b.traced_element(x, index)).collect()
}

/// As [`scalars`], for sizes that are not negative.
fn as_dims(b: &mut Builder, x: Value, count: usize) -> Result<Dims> {
    let sizes = scalars(b, x, count)?;
    let dims: Dims = sizes.into_iter().map(|size| b.name_size(size)).collect();
    ensure!(
        !dims.iter().any(|dim| matches!(dim, Dim::Known(..0))),
        "a size is negative"
    );
    Ok(dims)
}

/// As [`scalars`], for strides and the like, which must be constant and at least `least`.
fn steps(b: &Builder, x: Value, count: usize, least: i64) -> Result<Vec<i32>> {
    let is_step = |step: &i64| (least..i32::MAX.into()).contains(step);
    match b.constant_integers(x) {
        Some(steps) if steps.len() == count && steps.iter().all(is_step) => {
            Ok(steps.into_iter().map(|step| step as i32).collect())
        }
        _ => bail!("it needs {count} constant strides or dilations of at least {least}"),
    }
}
