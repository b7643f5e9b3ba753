//! Ops that write at indices.

use tflconv_schema::Op;

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::by_id::Ids;
use crate::build::recipes::operands::{as_rows, index_vector, narrow_indices};
use crate::build::recipes::scatter::{Combine, Scatter, scatter_nd};
use crate::build::recipes::segments::id_count;
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["ScatterNd"], into_zeros),
    (&["TensorScatterUpdate"], |node, b| {
        into_tensor(node, b, Combine::Replace)
    }),
    (
        &["TensorScatterAdd", "ScatterNdNonAliasingAdd"],
        |node, b| into_tensor(node, b, Combine::Add),
    ),
    (&["TensorScatterSub"], |node, b| {
        into_tensor(node, b, Combine::Subtract)
    }),
    (&["TensorScatterMax"], |node, b| {
        into_tensor(node, b, Combine::Maximum)
    }),
    (&["TensorScatterMin"], |node, b| {
        into_tensor(node, b, Combine::Minimum)
    }),
    (&["InplaceUpdate"], |node, b| {
        into_rows(node, b, Combine::Replace)
    }),
    (&["InplaceAdd"], |node, b| into_rows(node, b, Combine::Add)),
    (&["InplaceSub"], |node, b| {
        into_rows(node, b, Combine::Subtract)
    }),
    (&["SparseToDense"], sparse_to_dense),
    (&["DynamicStitch", "ParallelDynamicStitch"], dynamic_stitch),
    (&["InvertPermutation"], recipe!(invert(permutation))),
];

/// An index out of range fails the run, so the policy that ignores it is refused.
pub(super) fn check_index_policy(node: &Node) -> Result<()> {
    let failing = [("", ()), ("DEFAULT", ()), ("ERROR", ())];
    node.choice("bad_indices_policy", &failing)
}

fn into_zeros(node: &Node, b: &mut Builder) -> Result<Values> {
    let [indices, updates, shape] = node.inputs()?;
    check_index_policy(node)?;

    let shape = index_vector(b, shape)?;
    let zeros = b.zeros(b.dtype(updates)?, shape)?;
    one(Scatter::new(b, zeros, indices, updates)?.sums(b))
}

fn into_tensor(node: &Node, b: &mut Builder, combine: Combine) -> Result<Values> {
    let [target, indices, updates] = node.inputs()?;
    check_index_policy(node)?;
    one(scatter_nd(b, target, indices, updates, combine))
}

/// The ids of the Inplace ops wrap around.
fn into_rows(node: &Node, b: &mut Builder, combine: Combine) -> Result<Values> {
    let [target, ids, updates] = node.inputs()?;
    let count = b.size_on(target, 0)?;
    let ids = b.compute(floor_mod(ids, maximum(count, 1)))?;
    one(Scatter::of_rows(target, ids, updates).apply(b, combine))
}

fn sparse_to_dense(node: &Node, b: &mut Builder) -> Result<Values> {
    let [mut indices, shape, values, default] = node.inputs()?;
    if b.rank(indices)? < 2 {
        indices = b.reshape(indices, &[-1, 1])?;
    }
    let shape = index_vector(b, shape)?;
    let background = b.emit(Op::Fill, &[shape, default])?;

    let mut scatter = Scatter::new(b, background, indices, values)?;
    if node.attr_or("validate_indices", true)? {
        scatter.require_ascending(b)?;
    }
    one(scatter.apply(b, Combine::Replace))
}

fn dynamic_stitch(node: &Node, b: &mut Builder) -> Result<Values> {
    let (indices, data) = node.operands.split_at(node.operands.len() / 2);
    ensure!(
        indices.len() == data.len(),
        "it needs indices for each part"
    );

    let mut ids = Vec::new();
    let mut rows = Vec::new();
    for (&indices, &data) in indices.iter().zip(data) {
        ids.push(b.reshape(indices, &[-1])?);
        rows.push(as_rows(b, data, b.rank(indices)?)?);
    }
    let ids = b.concat(&ids, 0)?;
    let rows = b.concat(&rows, 0)?;

    // Of several rows with one id, the last counts. TensorFlow leaves a row that no id names undefined.
    let count = id_count(b, ids)?;
    let positions = b.positions(ids, 0)?;
    let latest = b.emit(Op::UnsortedSegmentMax, &[positions, ids, count])?;
    let sources = b.maximum(latest, 0)?;
    one(b.gather(rows, sources, 0))
}

fn invert(b: &mut Builder, permutation: Value) -> Result<Value> {
    let ids = narrow_indices(b, permutation)?;
    let count = b.size_on(ids, 0)?;
    let ids = b.checked_index(ids, count)?;

    // A repeated entry leaves another one out, which then fails the check.
    let inverse = Ids { ids, count }.last_positions(b)?;
    let inverse = b.checked_index(inverse, count)?;
    b.cast(inverse, b.dtype(permutation)?)
}
