//! Ragged tensors: flat values, and for each ragged axis a partition into rows.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use super::segments::count_in_rows;
use super::sparse::fill_empty_rows;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{index_scalar, narrow_indices};
use crate::build::recipes::ragged::Partition;
use crate::build::recipes::segments::{count_ids, id_count};
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["RaggedTensorToTensor"], to_tensor),
    (&["RaggedTensorToSparse"], to_sparse),
    (&["RaggedGather"], gather),
    (&["RaggedRange"], range),
    (&["RaggedFillEmptyRows"], |node, b| {
        let [rows, values, count, default] = node.inputs()?;
        let indices = b.expand_dims(rows, 1)?;
        let mut results = fill_empty_rows(b, [indices, values, count, default])?;
        results[0] = b.reshape(results[0], &[-1])?;
        Ok(results)
    }),
    (&["RaggedBincount"], |node, b| {
        let [splits, values, bins, weights] = node.inputs()?;
        let partition = from_splits(b, splits)?;
        let [rows, _] = partition.coordinates(b)?;
        let count = b.size_on(partition.starts, 0)?;
        one(count_in_rows(
            node,
            b,
            [values, bins, weights],
            Some([rows, count]),
        ))
    }),
];

fn from_splits(b: &mut Builder, splits: Value) -> Result<Partition> {
    ensure!(b.rank(splits)? == 1, "row splits must be a vector");
    let splits = narrow_indices(b, splits)?;
    Partition::from_splits(b, splits)
}

/// The length of the longest row, or zero.
fn longest(b: &mut Builder, partition: Partition) -> Result<Value> {
    let last_positions = b.sub(partition.lengths, 1)?;
    id_count(b, last_positions)
}

/// The partitions of a `RaggedTensorToTensor`, from the outside in.
fn partitions(node: &Node, b: &mut Builder, tensors: &[Value]) -> Result<Vec<Partition>> {
    let kinds: Vec<&str> = node.attr("row_partition_types")?;
    node.ignore(&["num_row_partition_tensors"]);
    ensure!(
        kinds.len() == tensors.len(),
        "it needs a type for each partition"
    );

    let mut partitions = Vec::new();
    let mut rows = None;
    for (index, (kind, &tensor)) in kinds.into_iter().zip(tensors).enumerate() {
        match (kind, rows) {
            ("FIRST_DIM_SIZE", _) if index == 0 => rows = Some(index_scalar(b, tensor)?),
            ("ROW_SPLITS", _) => {
                let partition = from_splits(b, tensor)?;
                rows = Some(b.sum(partition.lengths, &[0])?);
                partitions.push(partition);
            }
            ("VALUE_ROWIDS", Some(count)) => {
                let ids = narrow_indices(b, tensor)?;
                let lengths = count_ids(b, ids, count)?;
                partitions.push(Partition::from_lengths(b, lengths)?);
                rows = Some(b.size_on(ids, 0)?);
            }
            _ => bail!("the partition type {kind} is not supported at position {index}"),
        }
    }
    ensure!(!partitions.is_empty(), "it has no partition");
    Ok(partitions)
}

/// The size that `shape` asks for on an axis, or else the one that is `needed`.
fn padded_size(b: &mut Builder, shape: Value, axis: usize, needed: Value) -> Result<Value> {
    // A scalar leaves all sizes open.
    if b.rank(shape)? == 0 {
        return Ok(needed);
    }
    let size = b.element(shape, axis as i64)?;
    let size = narrow_indices(b, size)?;
    b.compute(select(less(size, 0), needed, size))
}

/// Finds, axis by axis, which row each place of the result shows. The places of the padding get -1.
fn to_tensor(node: &Node, b: &mut Builder) -> Result<Values> {
    let &[shape, values, default, ref tensors @ ..] = node.operands else {
        bail!("it needs at least 4 inputs")
    };
    let partitions = partitions(node, b, tensors)?;

    let count = b.size_on(partitions[0].lengths, 0)?;
    let height = padded_size(b, shape, 0, count)?;
    let rows = b.iota(height)?;
    let mut sources = b.compute(select(less(rows, count), rows, -1))?;

    for (index, &partition) in partitions.iter().enumerate() {
        let needed = longest(b, partition)?;
        let width = padded_size(b, shape, index + 1, needed)?;
        let columns = b.iota(width)?;

        // A row of the padding is an empty one.
        let empty = b.ints(&[0]);
        let rows = b.expand_dims(sources, -1)?;
        let starts = pick(b, partition.starts, empty, rows)?;
        let lengths = pick(b, partition.lengths, empty, rows)?;
        sources = b.compute(select(less(columns, lengths), starts + columns, -1))?;
    }

    let mut dims = b.dims(values)?;
    ensure!(!dims.is_empty(), "the values need rank 1");
    dims[0] = Dim::Known(1);
    let padding = b.broadcast_to(default, &dims)?;
    one(pick(b, values, padding, sources))
}

/// The rows of `x` at `indices`, and the single row of `otherwise` for -1.
fn pick(b: &mut Builder, x: Value, otherwise: Value, indices: Value) -> Result<Value> {
    let rows = b.concat(&[otherwise, x], 0)?;
    let indices = b.add(indices, 1)?;
    b.gather(rows, indices, 0)
}

fn to_sparse(node: &Node, b: &mut Builder) -> Result<Values> {
    node.ignore(&["RAGGED_RANK"]);
    let [splits @ .., values] = node.operands else {
        bail!("it has no inputs")
    };
    let mut partitions = splits
        .iter()
        .map(|&splits| from_splits(b, splits))
        .collect::<Result<Vec<_>>>()?;
    ensure!(!partitions.is_empty(), "it has no partition");

    let mut sizes = vec![b.size_on(partitions[0].lengths, 0)?];
    for &partition in &partitions {
        sizes.push(longest(b, partition)?);
    }

    // A dense axis of the values is one whose rows are equally long.
    let dims = b.dims(*values)?;
    for axis in 1..dims.len() {
        let rows = b.size_of_all(&dims[..axis])?;
        let operands = [b.vector(&[rows])?, b.size(dims[axis])?];
        let lengths = b.emit(Op::Fill, &operands)?;
        partitions.push(Partition::from_lengths(b, lengths)?);
        sizes.push(operands[1]);
    }

    // From the inside out, each element's row is itself an element of the axis before.
    let flat = b.reshape(*values, &[-1])?;
    let mut elements = b.positions(flat, 0)?;
    let mut coordinates = Vec::new();
    for partition in partitions.into_iter().rev() {
        let [rows, columns] = partition.coordinates(b)?;
        coordinates.insert(0, b.gather(columns, elements, 0)?);
        elements = b.gather(rows, elements, 0)?;
    }
    coordinates.insert(0, elements);

    let indices = b.pack(&coordinates, 1)?;
    let shape = b.vector(&sizes)?;
    Ok(smallvec![
        b.cast(indices, DType::I64)?,
        flat,
        b.cast(shape, DType::I64)?
    ])
}

fn gather(node: &Node, b: &mut Builder) -> Result<Values> {
    node.ignore(&["PARAMS_RAGGED_RANK", "OUTPUT_RAGGED_RANK"]);
    let &[ref all_splits @ .., values, indices] = node.operands else {
        bail!("it needs at least 3 inputs")
    };
    let dtype = node.attr_or("Tsplits", DType::I64)?;

    // The axes of the indices come first, and their rows are equally long.
    let mut results = Values::new();
    let dims = b.dims(indices)?;
    for axis in 1..dims.len() {
        let rows = b.size_of_all(&dims[..axis])?;
        let count = b.add(rows, 1)?;
        let splits = b.iota(count)? * b.size(dims[axis])?;
        results.push(b.compute(cast(splits, dtype))?);
    }

    let chosen = narrow_indices(b, indices)?;
    let mut chosen = b.reshape(chosen, &[-1])?;
    for &splits in all_splits {
        let old = from_splits(b, splits)?;
        let lengths = b.gather(old.lengths, chosen, 0)?;
        let new = Partition::from_lengths(b, lengths)?;
        let splits = new.splits(b)?;
        results.push(b.cast(splits, dtype)?);

        let [rows, columns] = new.coordinates(b)?;
        let starts = b.gather(old.starts, chosen, 0)?;
        let starts = b.gather(starts, rows, 0)?;
        chosen = b.add(starts, columns)?;
    }
    results.push(b.gather(values, chosen, 0)?);
    Ok(results)
}

fn range(node: &Node, b: &mut Builder) -> Result<Values> {
    let [starts, limits, steps] = node.inputs()?;
    let dtype = b.dtype(starts)?;
    let counts = if dtype.is_integer() {
        -floor_div(starts - limits, steps)
    } else {
        ceil((limits - starts) / steps)
    };
    let counts = b.compute(cast(maximum(counts, 0), DType::I32))?;
    let counts = b.reshape(counts, &[-1])?;
    let partition = Partition::from_lengths(b, counts)?;
    let [rows, columns] = partition.coordinates(b)?;

    let mut for_each_element = |x: Value| {
        let x = b.broadcast_to(x, &b.dims(counts)?)?;
        b.gather(x, rows, 0)
    };
    let values = for_each_element(starts)? + cast(columns, dtype) * for_each_element(steps)?;

    let splits = partition.splits(b)?;
    let splits = b.cast(splits, node.attr_or("Tsplits", DType::I64)?)?;
    Ok(smallvec![splits, b.compute(values)?])
}
