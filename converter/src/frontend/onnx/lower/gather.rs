//! Ops that read at indices, or find them. An index may count from the end, and one out of range fails the run.

use tflconv_schema::shape::axis_index;
use tflconv_schema::{DType, Dim, Op};

use super::integers::{as_indices, from_start};
use super::{Family, Node, one, require_rank};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{as_rows, true_positions};
use crate::error::{OrRefuse, Result, bail, ensure};
use crate::ir::{Constant, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Gather"], gather),
    (&["GatherElements"], |node, b| {
        let [x, indices] = node.inputs()?;
        let axis = b.axis(x, node.attr_or("axis", 0)?)?;
        one(gather_elements(b, x, indices, axis))
    }),
    (&["GatherND"], gather_nd),
    (&["Compress"], compress),
    (&["NonZero"], non_zero),
    (&["OneHot"], one_hot),
];

fn gather(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, indices] = node.inputs()?;
    let axis = b.axis(x, node.attr_or("axis", 0)?)?;
    let size = b.size_on(x, axis as i64)?;
    let indices = from_start(b, indices, size)?;
    one(b.gather(x, indices, axis as i32))
}

/// For each of `indices`, the position in the flattened `x` that has its own coordinates, but the
/// index on `axis`.
pub(super) fn flat_positions(
    b: &mut Builder,
    x: Value,
    indices: Value,
    axis: usize,
) -> Result<Value> {
    let dims = b.dims(x)?;
    require_rank(b, indices, dims.len(), "the tensor of indices")?;

    // The part that does not depend on the indices comes first, so that it may fold.
    let mut offsets = Formula::from(0);
    for other in (0..dims.len()).filter(|&other| other != axis) {
        let own = b.positions(indices, other as i64)?;
        let size = b.size(dims[other])?;
        let own = b.checked_index(own, size)?;
        offsets =
            offsets + b.align_left(own, dims.len() - other)? * b.size_of_all(&dims[other + 1..])?;
    }

    let size = b.size(dims[axis])?;
    let indices = from_start(b, indices, size)?;
    let indices = b.checked_index(indices, size)?;
    let stride = b.size_of_all(&dims[axis + 1..])?;
    b.compute(indices * stride + offsets)
}

pub(super) fn gather_elements(
    b: &mut Builder,
    x: Value,
    indices: Value,
    axis: usize,
) -> Result<Value> {
    let positions = flat_positions(b, x, indices, axis)?;
    let flat = b.reshape(x, &[-1])?;
    b.gather(flat, positions, 0)
}

/// Coordinates on the axes of `x` from `first_axis` on, none of which counts from the end.
pub(super) fn coordinates(
    b: &mut Builder,
    x: Value,
    indices: Value,
    first_axis: usize,
) -> Result<(Value, usize)> {
    let dims = b.dims(x)?;
    let Dim::Known(depth) = b.dims(indices)?[b.axis(indices, -1)?] else {
        bail!("the last size of the indices must be known")
    };
    let Some(indexed) = dims.get(first_axis..first_axis + depth as usize) else {
        bail!("the indices are too deep for {}", b[x].ty)
    };

    let sizes = b.sizes(indexed)?;
    Ok((from_start(b, indices, sizes)?, indexed.len()))
}

fn gather_nd(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, indices] = node.inputs()?;
    let batch_dims: i64 = node.attr_or("batch_dims", 0)?;
    ensure!(
        (0..b.rank(indices)? as i64).contains(&batch_dims),
        "batch_dims = {batch_dims} does not fit the indices"
    );
    let batch_dims = batch_dims as usize;
    let (coordinates, depth) = coordinates(b, x, indices, batch_dims)?;

    // GATHER_ND has no batch and checks only the flat position. So the indexed axes become one, for GATHER.
    let dims = b.dims(x)?;
    let (batch, rest) = dims.split_at(batch_dims);
    let (indexed, row) = rest.split_at(depth);
    let limits = b.sizes(indexed)?;
    let coordinates = b.checked_index(coordinates, limits)?;
    let strides = (1..=depth)
        .map(|axis| b.size_of_all(&indexed[axis..]))
        .collect::<Result<Vec<_>>>()?;
    let strides = b.vector(&strides)?;
    let offsets = b.mul(coordinates, strides)?;
    let positions = b.sum(offsets, &[-1])?;

    let merged = b.reshape_groups(x, batch.chunks(1).chain([indexed]).chain(row.chunks(1)))?;
    b.emit_all(
        Op::Gather {
            axis: batch_dims as i32,
            batch_dims: batch_dims as i32,
        },
        &[merged, positions],
    )
}

fn compress(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, condition] = node.inputs()?;
    require_rank(b, condition, 1, "the condition")?;
    let positions = true_positions(b, condition)?;

    match node.optional("axis")? {
        Some(axis) => one(b.gather(x, positions, b.axis(x, axis)? as i32)),
        None => {
            let flat = as_rows(b, x, b.rank(x)?)?;
            one(b.gather(flat, positions, 0))
        }
    }
}

fn non_zero(node: &Node, b: &mut Builder) -> Result<Values> {
    let [mut x] = node.inputs()?;
    if b.rank(x)? == 0 {
        x = b.reshape(x, &[1])?;
    }

    let zero = b.literal(Constant::zero(b.dtype(x)?)?);
    let flags = if b.dtype(x)? == DType::Bool {
        x
    } else {
        b.not_equal(x, zero)?
    };
    let coordinates = b.emit(Op::Where, &[flags])?;
    one(b.transpose_matrices(coordinates))
}

fn one_hot(node: &Node, b: &mut Builder) -> Result<Values> {
    let [indices, depth, values] = node.inputs()?;
    let depth = b.cast(depth, DType::I64)?;
    let depth = as_indices(b, depth)?;
    let depth = b.reshape(depth, &[])?;
    let indices = if b.dtype(indices)?.is_index() {
        indices
    } else {
        b.cast(indices, DType::I64)?
    };
    let indices = from_start(b, indices, depth)?;

    let axis = axis_index(node.attr_or::<i64>("axis", -1)?, b.rank(indices)? + 1).or_refuse()?;
    let op = Op::OneHot { axis: axis as i32 };
    let operands = [indices, depth, b.element(values, 1)?, b.element(values, 0)?];
    b.emit_all(op, &operands)
}
