//! Ops that read at indices, or find them.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::scatter::check_index_policy;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{
    as_rows, constant_integer, constant_list, index_scalar, true_positions,
};
use crate::build::recipes::scans::search_sorted;
use crate::build::recipes::segments::{count_ids, id_count};
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Gather"], |node, b| {
        node.ignore(&["validate_indices"]);
        let [x, indices] = node.inputs()?;
        one(b.gather(x, indices, 0))
    }),
    (&["GatherV2"], gather),
    (&["GatherNd"], |node, b| {
        check_index_policy(node)?;
        b.emit_all(Op::GatherNd, node.operands)
    }),
    (&["OneHot"], |node, b| {
        let [indices, depth, on, off] = node.inputs()?;
        let axis = node.attr_or("axis", -1)?;
        let depth = index_scalar(b, depth)?;
        b.emit_all(Op::OneHot { axis }, &[indices, depth, on, off])
    }),
    (&["Where"], builtin!(Op::Where)),
    (&["Unique", "UniqueWithCounts"], unique),
    (&["UniqueV2", "UniqueWithCountsV2"], unique),
    (&["ListDiff"], list_diff),
    (&["DynamicPartition"], dynamic_partition),
    (&["Bucketize"], |node, b| {
        let boundaries = node.attr("boundaries")?;
        b.emit_all(Op::Bucketize { boundaries }, node.operands)
    }),
    (&["LowerBound"], |node, b| bound(node, b, Op::Less)),
    (&["UpperBound"], |node, b| bound(node, b, Op::LessEqual)),
    (&["UnravelIndex"], unravel_index),
];

fn gather(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, indices, axis] = node.inputs()?;
    let mut axis = constant_integer(b, axis, "the axis")?;
    let mut batch_dims = node.attr_or("batch_dims", 0)?;

    // A negative `batch_dims` counts from the last axis of the indices, not of `x`.
    if batch_dims < 0 {
        batch_dims = b.axis(indices, batch_dims.into())? as i32;
    }
    if b.ty(x)?.rank().is_some() {
        axis = b.axis(x, axis.into())? as i32;
    }
    b.emit_all(Op::Gather { axis, batch_dims }, &[x, indices])
}

fn unique(node: &Node, b: &mut Builder) -> Result<Values> {
    let (x, axes) = if node.op().ends_with("V2") {
        let [x, axes] = node.inputs()?;
        (x, constant_list(b, axes, "the axis")?)
    } else {
        let [x] = node.inputs()?;
        (x, Vec::new())
    };
    ensure!(b.rank(x)? == 1, "only vectors are supported");
    ensure!(
        matches!(axes[..], [] | [0 | -1]),
        "a vector has no axis {axes:?}"
    );

    let op = Op::Unique {
        index_type: DType::I32,
    };
    let found = b.emit_all(op, &[x])?;
    let (distinct, ids) = (found[0], found[1]);
    let count = b.size_on(distinct, 0)?;
    let counts = count_ids(b, ids, count)?;

    let dtype = node.attr_or("out_idx", DType::I32)?;
    Ok(smallvec![
        distinct,
        b.cast(ids, dtype)?,
        b.cast(counts, dtype)?
    ])
}

fn list_diff(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, excluded] = node.inputs()?;
    let dtype = node.attr_or("out_idx", DType::I32)?;

    let is_kept = if b.dtype(x)? == DType::String {
        // No builtin orders or numbers strings, so each is compared with all.
        let column = b.expand_dims(x, 1)?;
        let differs = b.not_equal(column, excluded)?;
        b.reduce(Op::ReduceAll { keep_dims: false }, differs, &[1])?
    } else {
        is_missing_from(b, x, excluded)?
    };
    let kept = true_positions(b, is_kept)?;
    Ok(smallvec![b.gather(x, kept, 0)?, b.cast(kept, dtype)?])
}

/// UNIQUE numbers values as it first meets them. So if it meets `others` first, those that they lack come after.
fn is_missing_from(b: &mut Builder, x: Value, others: Value) -> Result<Value> {
    // A NaN equals nothing, and would upset the kernel's order.
    let are_numbers = b.equal(others, others)?;
    let numbers = true_positions(b, are_numbers)?;
    let others = b.gather(others, numbers, 0)?;
    let is_nan = not_equal(x, x);
    let x = b.compute(select(&is_nan, 0, x))?;

    let all = b.concat(&[others, x], 0)?;
    let ids = b.emit_all(
        Op::Unique {
            index_type: DType::I32,
        },
        &[all],
    )?[1];
    let count = b.size_on(others, 0)?;
    let of_others = b.slice_axis(ids, 0, 0, count)?;
    let positions = b.positions(x, 0)?;
    let positions = b.add(positions, count)?;
    let own = b.gather(ids, positions, 0)?;
    let first_new = id_count(b, of_others)?;
    b.compute(is_nan | greater_equal(own, first_new))
}

fn dynamic_partition(node: &Node, b: &mut Builder) -> Result<Values> {
    const MAX_PARTITIONS: i32 = 1 << 16;
    let [x, ids] = node.inputs()?;
    let count: i32 = node.attr("num_partitions")?;
    ensure!(count <= MAX_PARTITIONS, "{count} partitions are too many");

    let rows = as_rows(b, x, b.rank(ids)?)?;
    let ids = b.reshape(ids, &[-1])?;
    let limit = b.int(count.into());
    let ids = b.checked_index(ids, limit)?;

    let mut partitions = Values::new();
    for id in 0..count {
        let is_member = b.equal(ids, id)?;
        let members = true_positions(b, is_member)?;
        partitions.push(b.gather(rows, members, 0)?);
    }
    Ok(partitions)
}

fn bound(node: &Node, b: &mut Builder, precedes: Op) -> Result<Values> {
    let [sorted, values] = node.inputs()?;
    let positions = search_sorted(b, sorted, values, precedes)?;
    one(b.cast(positions, node.attr_or("out_type", DType::I32)?))
}

fn unravel_index(node: &Node, b: &mut Builder) -> Result<Values> {
    let [index, sizes] = node.inputs()?;
    let rank = b.integers(sizes).unwrap_or_default().len();
    ensure!(rank > 0, "the number of dimensions must be known");
    let count = b.product(sizes)?;
    let mut rest = b.checked_index(index, count)?;

    let mut coordinates = Vec::new();
    for axis in (0..rank as i64).rev() {
        let size = b.element(sizes, axis)?;
        coordinates.insert(0, b.compute(floor_mod(rest, size))?);
        rest = b.floor_div(rest, size)?;
    }
    one(b.pack(&coordinates, 0))
}
