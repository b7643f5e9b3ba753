//! Sparse tensors: a matrix with the coordinates of each entry, a vector of their values, and a shape.

use smallvec::smallvec;
use tflconv_schema::shape::axis_index;
use tflconv_schema::{DType, Op};

use super::segments::count_in_rows;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::by_id::Ids;
use crate::build::recipes::operands::{
    constant_list, index_scalar, index_vector, narrow_indices, true_positions,
};
use crate::build::recipes::ragged::ascending_order;
use crate::build::recipes::scatter::{Combine, scatter_nd};
use crate::build::recipes::segments::{Segments, count_ids};
use crate::error::{OrRefuse, Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["SparseReshape"], reshape),
    (&["SparseReorder"], |node, b| {
        let [indices, values, shape] = node.inputs()?;
        let rank = length(b, shape)?;
        in_order(b, indices, values, rank)
    }),
    (&["SparseFillEmptyRows"], |node, b| {
        let [indices, values, shape, default] = node.inputs()?;
        let count = b.element(shape, 0)?;
        fill_empty_rows(b, [indices, values, count, default])
    }),
    (&["SparseSlice"], slice),
    (&["SparseConcat"], concat),
    (&["SparseTensorDenseAdd"], |node, b| {
        let [indices, values, shape, dense] = node.inputs()?;
        let indices = with_columns(b, indices, length(b, shape)?)?;
        one(scatter_nd(b, dense, indices, values, Combine::Add))
    }),
    (&["SparseDenseCwiseAdd"], |node, b| {
        with_dense(node, b, Op::ADD)
    }),
    (&["SparseDenseCwiseMul"], |node, b| {
        with_dense(node, b, Op::MUL)
    }),
    (&["SparseDenseCwiseDiv"], |node, b| {
        with_dense(node, b, Op::DIV)
    }),
    (&["SparseReduceSum"], |node, b| {
        reduce(node, b, Op::UnsortedSegmentSum)
    }),
    (&["SparseReduceMax"], |node, b| {
        reduce(node, b, Op::UnsortedSegmentMax)
    }),
    (&["SparseBincount"], bincount),
];

/// The number of sizes in a shape.
fn length(b: &Builder, shape: Value) -> Result<usize> {
    match b.integers(shape) {
        Some(sizes) if b.rank(shape)? == 1 => Ok(sizes.len()),
        _ => bail!("the rank of the sparse tensor must be known"),
    }
}

/// Coordinates whose number the builder knows.
fn with_columns(b: &mut Builder, indices: Value, rank: usize) -> Result<Value> {
    let count = b.dims(indices)?[b.axis(indices, 0)?];
    b.reshape_to(indices, &[count, rank.into()])
}

fn column(b: &mut Builder, indices: Value, axis: usize) -> Result<Value> {
    let axis = b.int(axis as i64);
    b.gather(indices, axis, 1)
}

/// The position of each entry in a dense tensor that has only the given axes.
fn flat_positions(b: &mut Builder, indices: Value, shape: Value, axes: &[usize]) -> Result<Value> {
    let count = b.dims(indices)?[b.axis(indices, 0)?];
    let count = b.sizes(&[count])?;
    let mut positions = b.zeros(DType::I64, count)?;
    for &axis in axes {
        let next = positions * b.element(shape, axis as i64)? + column(b, indices, axis)?;
        positions = b.compute(next)?;
    }
    Ok(positions)
}

fn reshape(node: &Node, b: &mut Builder) -> Result<Values> {
    let [indices, old_shape, wanted] = node.inputs()?;
    let old_axes: Vec<usize> = (0..length(b, old_shape)?).collect();
    let rank = length(b, wanted)?;
    ensure!(rank > 0, "the result needs rank 1");

    // A -1 stands for the size that remains.
    let count = b.product(old_shape)?;
    let given = b.compute(select(less(wanted, 0), 1, wanted))?;
    let given = b.product(given)?;
    let shape = b.compute(select(
        less(wanted, 0),
        floor_div(count, maximum(given, 1)),
        wanted,
    ))?;
    let new_count = b.product(shape)?;
    let fits = b.equal(count, new_count)?;
    let shape = b.check(fits, shape, "the new shape has another number of elements")?;

    let mut rest = flat_positions(b, indices, old_shape, &old_axes)?;
    let mut coordinates = Vec::new();
    for axis in (1..rank as i64).rev() {
        let size = maximum(b.element(shape, axis)?, 1);
        coordinates.insert(0, b.compute(floor_mod(rest, &size))?);
        rest = b.compute(floor_div(rest, size))?;
    }
    coordinates.insert(0, rest);
    Ok(smallvec![b.pack(&coordinates, 1)?, shape])
}

/// Sorts the entries by each coordinate in turn, from the last to the first.
fn in_order(b: &mut Builder, mut indices: Value, mut values: Value, rank: usize) -> Result<Values> {
    for axis in (0..rank).rev() {
        let keys = column(b, indices, axis)?;
        let order = ascending_order(b, keys)?;
        indices = b.gather(indices, order, 0)?;
        values = b.gather(values, order, 0)?;
    }
    Ok(smallvec![indices, values])
}

/// Gives each of `count` rows that has no entry one at its start. Returns the indices and the values by row, which
/// rows were empty, and where each old entry is now.
pub(super) fn fill_empty_rows(
    b: &mut Builder,
    [indices, values, count, default]: [Value; 4],
) -> Result<Values> {
    let count = index_scalar(b, count)?;
    let rows = column(b, indices, 0)?;
    let rows = narrow_indices(b, rows)?;
    let rows = b.checked_index(rows, count)?;
    let sizes = count_ids(b, rows, count)?;
    let is_empty = b.equal(sizes, 0)?;

    let empty_rows = b.emit(Op::Where, &[is_empty])?;
    let axes = b.positions(indices, 1)?;
    let new_indices = b.compute(empty_rows * cast(equal(axes, 0), DType::I64))?;
    let new_values = b.broadcast_to(default, &b.dims(empty_rows)?[..1])?;
    let all_indices = b.concat(&[indices, new_indices], 0)?;
    let all_values = b.concat(&[values, new_values], 0)?;

    let all_rows = column(b, all_indices, 0)?;
    let order = ascending_order(b, all_rows)?;
    let places = Ids {
        ids: order,
        count: b.size_on(order, 0)?,
    }
    .last_positions(b)?;
    let old = b.positions(rows, 0)?;
    let places = b.gather(places, old, 0)?;
    Ok(smallvec![
        b.gather(all_indices, order, 0)?,
        b.gather(all_values, order, 0)?,
        is_empty,
        b.cast(places, DType::I64)?
    ])
}

fn slice(node: &Node, b: &mut Builder) -> Result<Values> {
    let [indices, values, shape, start, size] = node.inputs()?;
    let moved = b.sub(indices, start)?;
    let is_inside = b.compute(greater_equal(moved, 0) & less(moved, size))?;
    let is_inside = b.reduce(Op::ReduceAll { keep_dims: false }, is_inside, &[1])?;
    let kept = true_positions(b, is_inside)?;
    Ok(smallvec![
        b.gather(moved, kept, 0)?,
        b.gather(values, kept, 0)?,
        b.compute(clamp(shape - start, 0, size))?
    ])
}

fn concat(node: &Node, b: &mut Builder) -> Result<Values> {
    let count = node.operands.len() / 3;
    ensure!(
        count > 0 && node.operands.len() == 3 * count,
        "it needs indices, values and a shape for each part"
    );
    let (all_indices, rest) = node.operands.split_at(count);
    let (all_values, shapes) = rest.split_at(count);
    let rank = length(b, shapes[0])?;
    let axis = axis_index(node.attr::<i64>("concat_dim")?, rank).or_refuse()?;

    let mut mask = vec![0; rank];
    mask[axis] = 1;
    let mask = cast(b.ints(&mask), DType::I64);

    let mut offset = b.full_like(shapes[0], 0)?;
    let mut moved = Vec::new();
    for (&indices, &shape) in all_indices.iter().zip(shapes) {
        moved.push(b.add(indices, offset)?);
        offset = b.compute(offset + shape * &mask)?;
    }

    let indices = b.concat(&moved, 0)?;
    let values = b.concat(all_values, 0)?;
    let mut results = in_order(b, indices, values, rank)?;
    results.push(b.compute(shapes[0] * (1 - mask) + offset)?);
    Ok(results)
}

/// Combines each entry with the element of a dense tensor that broadcasts to its place.
fn with_dense(node: &Node, b: &mut Builder, op: Op) -> Result<Values> {
    let [indices, values, shape, dense] = node.inputs()?;
    let dense_rank = b.rank(dense)?;
    let Some(first_axis) = length(b, shape)?.checked_sub(dense_rank) else {
        bail!("the dense tensor has the higher rank")
    };

    let mut others = dense;
    if dense_rank > 0 {
        let coordinates = b.slice_axis(indices, 1, first_axis as i64, dense_rank as i64)?;
        let is_stretched = equal(b.shape(dense)?, 1);
        let coordinates = b.compute(select(is_stretched, 0, coordinates))?;
        let coordinates = with_columns(b, coordinates, dense_rank)?;
        others = b.emit(Op::GatherNd, &[dense, coordinates])?;
    }
    one(b.binary(op, values, others))
}

/// The result is dense, and has zeros where no entry lands.
fn reduce(node: &Node, b: &mut Builder, op: Op) -> Result<Values> {
    let [indices, values, shape, axes] = node.inputs()?;
    let keeps_dims = node.attr_or("keep_dims", false)?;
    let rank = length(b, shape)?;
    let mut kept: Vec<usize> = (0..rank).collect();
    for axis in constant_list(b, axes, "the axes")? {
        let axis = axis_index(axis, rank).or_refuse()?;
        kept.retain(|&other| other != axis);
    }

    let narrow_shape = index_vector(b, shape)?;
    let mut sizes = Vec::new();
    for axis in 0..rank {
        if kept.contains(&axis) {
            sizes.push(b.element(narrow_shape, axis as i64)?);
        } else if keeps_dims {
            sizes.push(b.int(1));
        }
    }
    let result_shape = b.vector(&sizes)?;
    let count = b.product(result_shape)?;

    let ids = flat_positions(b, indices, shape, &kept)?;
    let segments = Segments::new(b, values, ids, Some(count))?;
    let reduced =
        segments.reduce_by_size(b, op, |reduced, size| select(equal(size, 0), 0, reduced))?;
    b.emit_all(Op::Reshape, &[reduced, result_shape])
}

fn bincount(node: &Node, b: &mut Builder) -> Result<Values> {
    let [indices, values, shape, bins, weights] = node.inputs()?;
    let mut rows = None;
    if length(b, shape)? > 1 {
        let ids = column(b, indices, 0)?;
        let count = b.element(shape, 0)?;
        let (ids, count) = (narrow_indices(b, ids)?, index_scalar(b, count)?);
        rows = Some([b.checked_index(ids, count)?, count]);
    }
    one(count_in_rows(node, b, [values, bins, weights], rows))
}
