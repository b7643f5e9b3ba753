//! Ops that write at indices, or combine the rows that share one.

use tflconv_schema::{Dim, Op};

use super::by_id::Ids;
use super::rows::{index_scalar, index_vector, narrow_indices};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["ScatterNd"], |node, b| {
        let [indices, updates, shape] = node.inputs()?;
        let shape = index_vector(b, shape)?;
        let zeros = b.zeros(b.dtype(updates)?, shape)?;
        Scatter::new(node, b, [zeros, indices, updates])?.add(b, |_, sums| sums.into())
    }),
    (&["TensorScatterUpdate"], update),
    (
        &["TensorScatterAdd", "ScatterNdNonAliasingAdd"],
        |node, b| Scatter::new(node, b, node.inputs()?)?.add(b, |x, sums| x + sums),
    ),
    (&["TensorScatterSub"], |node, b| {
        Scatter::new(node, b, node.inputs()?)?.add(b, |x, sums| x - sums)
    }),
    (&["TensorScatterMax"], |node, b| {
        Scatter::new(node, b, node.inputs()?)?.keep_extremes(b, true)
    }),
    (&["TensorScatterMin"], |node, b| {
        Scatter::new(node, b, node.inputs()?)?.keep_extremes(b, false)
    }),
    (&["InplaceUpdate"], |node, b| {
        Scatter::of_rows(node, b)?.replace(b)
    }),
    (&["InplaceAdd"], |node, b| {
        Scatter::of_rows(node, b)?.add(b, |x, sums| x + sums)
    }),
    (&["InplaceSub"], |node, b| {
        Scatter::of_rows(node, b)?.add(b, |x, sums| x - sums)
    }),
    (&["SparseToDense"], sparse_to_dense),
    (&["DynamicStitch", "ParallelDynamicStitch"], dynamic_stitch),
    (&["InvertPermutation"], |node, b| {
        let [permutation] = node.inputs()?;
        let ids = narrow_indices(b, permutation)?;
        let count = b.size_on(ids, 0)?;
        let ids = b.checked_index(ids, count)?;

        // A repeated entry leaves another one out, which then fails the check.
        let inverse = Ids { ids, count }.last_positions(b)?;
        let inverse = b.checked_index(inverse, count)?;
        one(b.cast(inverse, b.dtype(permutation)?))
    }),
];

pub(super) fn check_index_policy(node: &Node) -> Result<()> {
    node.choice(
        "bad_indices_policy",
        &[("", ()), ("DEFAULT", ()), ("ERROR", ())],
    )
}

/// Merges the first `axes` axes of `x` into one, which is new if there are none.
pub(super) fn as_rows(b: &mut Builder, x: Value, axes: usize) -> Result<Value> {
    let dims = b.dims(x)?;
    let Some((outer, row)) = dims.split_at_checked(axes) else {
        bail!("{} needs rank {axes}", b[x].ty)
    };
    b.reshape_groups(x, [outer].into_iter().chain(row.chunks(1)))
}

/// How often each of `0..count` occurs in a vector.
pub(super) fn count_ids(b: &mut Builder, ids: Value, count: Value) -> Result<Value> {
    let ones = b.full_like(ids, 1)?;
    b.emit(Op::UnsortedSegmentSum, &[ones, ids, count])
}

/// `x` with row `ids[i]` replaced by `updates[i]`. Of several updates to one row, the last counts.
pub(super) fn replace_rows(b: &mut Builder, x: Value, ids: Value, updates: Value) -> Result<Value> {
    let count = b.size_on(x, 0)?;
    let own = b.positions(x, 0)?;
    let latest = Ids { ids, count }.last_positions(b)?;
    let all = b.concat(&[x, updates], 0)?;
    let sources = b.compute(select(less(latest, 0), own, latest + count))?;
    b.gather(all, sources, 0)
}

/// The operands of a scatter, with the indexed axes merged into one.
struct Scatter {
    target: Value,
    rows: Value,
    ids: Value,
    updates: Value,
}

/// Indices as a matrix with a row for each update, checked against the shape of `x`, and their depth.
fn coordinates(b: &mut Builder, x: Value, indices: Value) -> Result<(Value, usize)> {
    let (dims, index_dims) = (b.dims(x)?, b.dims(indices)?);
    let Some((Dim::Known(depth), outer)) = index_dims.split_last() else {
        bail!("the last dimension of the indices must be known")
    };
    let Some(indexed) = dims.get(..*depth as usize) else {
        bail!("the indices are too deep for {}", b[x].ty)
    };
    let indices = narrow_indices(b, indices)?;
    let limits = b.sizes(indexed)?;
    let indices = as_rows(b, indices, outer.len())?;
    Ok((b.checked_index(indices, limits)?, indexed.len()))
}

impl Scatter {
    fn new(node: &Node, b: &mut Builder, [target, indices, updates]: [Value; 3]) -> Result<Self> {
        check_index_policy(node)?;
        let (dims, (indices, depth)) = (b.dims(target)?, coordinates(b, target, indices)?);
        let strides = (1..=depth)
            .map(|axis| b.size_of_all(&dims[axis..depth]))
            .collect::<Result<Vec<_>>>()?;
        let strides = b.vector(&strides)?;
        let offsets = b.mul(indices, strides)?;
        let ids = if depth == 1 {
            b.reshape(offsets, &[-1])?
        } else {
            b.sum(offsets, &[1])?
        };
        let update_dims = [&b.dims(indices)?[..1], &dims[depth..]].concat();
        // A single update serves all indices.
        let updates = match b.rank(updates)? {
            0 => b.broadcast_to(updates, &update_dims)?,
            _ => b.reshape_to(updates, &update_dims)?,
        };
        Ok(Self {
            target,
            rows: as_rows(b, target, depth)?,
            ids,
            updates,
        })
    }

    /// From a vector of rows, which wrap around.
    fn of_rows(node: &Node, b: &mut Builder) -> Result<Self> {
        let [rows, ids, updates] = node.inputs()?;
        let count = b.size_on(rows, 0)?;
        Ok(Self {
            target: rows,
            rows,
            ids: b.compute(floor_mod(ids, maximum(count, 1)))?,
            updates,
        })
    }

    fn replace(self, b: &mut Builder) -> Result<Values> {
        let rows = replace_rows(b, self.rows, self.ids, self.updates)?;
        one(b.reshape_to(rows, &b.dims(self.target)?))
    }

    fn ids(&self, b: &mut Builder) -> Result<Ids> {
        Ok(Ids {
            ids: self.ids,
            count: b.size_on(self.rows, 0)?,
        })
    }

    /// Sums the updates of each row, and merges the sum with the row.
    fn add(self, b: &mut Builder, merge: fn(Value, Value) -> Formula) -> Result<Values> {
        let sums = self.ids(b)?.sums(b, self.updates)?;
        let merged = b.compute(merge(self.rows, sums))?;
        one(b.reshape_to(merged, &b.dims(self.target)?))
    }

    fn keep_extremes(self, b: &mut Builder, is_largest: bool) -> Result<Values> {
        let ids = self.ids(b)?;
        let extremes = ids.extremes(b, self.updates, is_largest)?;
        let merged = if is_largest {
            maximum(self.rows, extremes)
        } else {
            minimum(self.rows, extremes)
        };

        // A row without updates has no extreme, and stays as it is.
        let ones = b.full_like(self.ids, 1)?;
        let hits = ids.sums(b, ones)?;
        let hits = b.align_left(hits, b.rank(self.rows)?)?;
        let merged = b.compute(select(greater(hits, 0), merged, self.rows))?;
        one(b.reshape_to(merged, &b.dims(self.target)?))
    }

    /// Makes the run fail unless the ids are strictly ascending.
    fn require_ascending(&mut self, b: &mut Builder) -> Result<()> {
        let before_first = b.ints(&[-1]);
        let extended = b.concat(&[before_first, self.ids], 0)?;
        let positions = b.positions(self.ids, 0)?;
        let least = b.gather(extended, positions, 0)? + 1;

        let gaps = b.compute(self.ids - &least)?;
        let limit = b.int(i32::MAX.into());
        let gaps = b.checked_index(gaps, limit)?;
        self.ids = b.compute(least + gaps)?;
        Ok(())
    }
}

fn update(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, indices, updates] = node.inputs()?;
    let (coordinates, depth) = coordinates(b, x, indices)?;
    if b.dims(coordinates)?[0] != Dim::Known(1) || b.rank(updates)? + depth < b.rank(x)? {
        return Scatter::new(node, b, [x, indices, updates])?.replace(b);
    }
    check_index_policy(node)?;
    let mut dims = b.dims(x)?;
    dims[..depth].fill(Dim::Known(1));
    let start = [
        b.reshape(coordinates, &[-1])?,
        b.ints(&vec![0; dims.len() - depth]),
    ];
    let operands = [x, b.reshape_to(updates, &dims)?, b.concat(&start, 0)?];
    b.emit_all(Op::DynamicUpdateSlice, &operands)
}

fn sparse_to_dense(node: &Node, b: &mut Builder) -> Result<Values> {
    let [indices, shape, values, default] = node.inputs()?;
    let indices = if b.rank(indices)? < 2 {
        b.reshape(indices, &[-1, 1])?
    } else {
        indices
    };
    let shape = index_vector(b, shape)?;
    let background = b.emit(Op::Fill, &[shape, default])?;

    let mut scatter = Scatter::new(node, b, [background, indices, values])?;
    if node.attr_or("validate_indices", true)? {
        scatter.require_ascending(b)?;
    }
    scatter.replace(b)
}

/// One more than the largest of a vector of ids, which may be empty.
pub(super) fn id_count(b: &mut Builder, ids: Value) -> Result<Value> {
    let none = b.ints(&[-1]);
    let ids = b.concat(&[ids, none], 0)?;
    let highest = b.reduce(Op::ReduceMax { keep_dims: false }, ids, &[0])?;
    let highest = index_scalar(b, highest)?;
    b.add(highest, 1)
}

fn dynamic_stitch(node: &Node, b: &mut Builder) -> Result<Values> {
    let (indices, data) = node.operands.split_at(node.operands.len() / 2);
    ensure!(
        indices.len() == data.len(),
        "it needs indices for each part"
    );
    let (mut ids, mut rows) = (Vec::new(), Vec::new());
    for (&indices, &data) in indices.iter().zip(data) {
        ids.push(b.reshape(indices, &[-1])?);
        rows.push(as_rows(b, data, b.rank(indices)?)?);
    }
    let (ids, rows) = (b.concat(&ids, 0)?, b.concat(&rows, 0)?);
    let count = id_count(b, ids)?;
    let numbers = b.positions(ids, 0)?;
    let latest = b.emit(Op::UnsortedSegmentMax, &[numbers, ids, count])?;
    // TensorFlow leaves a row that no index names undefined.
    let sources = b.maximum(latest, 0)?;
    one(b.gather(rows, sources, 0))
}
