//! Ops that read at indices, or find them.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::rows::{constant_integer, constant_list, index_scalar};
use super::scatter::{as_rows, check_index_policy, count_ids};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Gather"], |node, b| {
        node.ignore(&["validate_indices"]);
        b.emit_all(
            Op::Gather {
                axis: 0,
                batch_dims: 0,
            },
            node.operands,
        )
    }),
    (&["GatherV2"], gather),
    (&["GatherNd"], |node, b| {
        check_index_policy(node)?;
        b.emit_all(Op::GatherNd, node.operands)
    }),
    (&["OneHot"], |node, b| {
        let [indices, depth, on, off] = node.inputs()?;
        let depth = index_scalar(b, depth)?;
        b.emit_all(
            Op::OneHot {
                axis: node.attr_or("axis", -1)?,
            },
            &[indices, depth, on, off],
        )
    }),
    (&["Where"], builtin!(Op::Where)),
    (
        &[
            "Unique",
            "UniqueV2",
            "UniqueWithCounts",
            "UniqueWithCountsV2",
        ],
        unique,
    ),
    (&["ListDiff"], |node, b| {
        let [x, excluded] = node.inputs()?;
        let column = b.expand_dims(x, 1)?;
        let differs = b.not_equal(column, excluded)?;
        let is_kept = b.reduce(Op::ReduceAll { keep_dims: false }, differs, &[1])?;
        let kept = true_positions(b, is_kept)?;
        Ok(smallvec![
            b.gather(x, kept, 0)?,
            b.cast(kept, node.attr_or("out_idx", DType::I32)?)?
        ])
    }),
    (&["DynamicPartition"], dynamic_partition),
    (&["Bucketize"], |node, b| {
        b.emit_all(
            Op::Bucketize {
                boundaries: node.attr("boundaries")?,
            },
            node.operands,
        )
    }),
    (&["LowerBound"], |node, b| search_sorted(node, b, Op::Less)),
    (&["UpperBound"], |node, b| {
        search_sorted(node, b, Op::LessEqual)
    }),
    (&["UnravelIndex"], unravel_index),
];

fn gather(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, indices, axis] = node.inputs()?;
    let mut axis = constant_integer(b, axis, "the axis")?;
    let mut batch_dims = node.attr_or("batch_dims", 0)?;
    if batch_dims < 0 {
        batch_dims = b.axis(indices, batch_dims.into())? as i32;
    }
    if b.ty(x)?.rank().is_some() {
        axis = b.axis(x, axis.into())? as i32;
    }
    b.emit_all(Op::Gather { axis, batch_dims }, &[x, indices])
}

/// Where a vector is true.
pub(super) fn true_positions(b: &mut Builder, flags: Value) -> Result<Value> {
    let coordinates = b.emit(Op::Where, &[flags])?;
    b.reshape(coordinates, &[-1])
}

fn unique(node: &Node, b: &mut Builder) -> Result<Values> {
    let x = if node.op().ends_with("V2") {
        node.inputs::<2>()?[0]
    } else {
        node.inputs::<1>()?[0]
    };
    ensure!(b.rank(x)? == 1, "only vectors are supported");
    if let &[_, axes] = node.operands {
        let axes = constant_list(b, axes, "the axis")?;
        ensure!(
            matches!(axes[..], [] | [0 | -1]),
            "a vector has no axis {axes:?}"
        );
    }

    let dtype = node.attr_or("out_idx", DType::I32)?;
    let found = b.emit_all(
        Op::Unique {
            index_type: DType::I32,
        },
        &[x],
    )?;
    let distinct = b.size_on(found[0], 0)?;
    let counts = count_ids(b, found[1], distinct)?;
    Ok(smallvec![
        found[0],
        b.cast(found[1], dtype)?,
        b.cast(counts, dtype)?
    ])
}

fn dynamic_partition(node: &Node, b: &mut Builder) -> Result<Values> {
    const MAX_PARTITIONS: i32 = 1 << 16;
    let ([x, ids], count) = (node.inputs()?, node.attr::<i32>("num_partitions")?);
    ensure!(count <= MAX_PARTITIONS, "{count} partitions are too many");
    let rows = as_rows(b, x, b.rank(ids)?)?;
    let (ids, limit) = (b.reshape(ids, &[-1])?, b.int(count.into()));
    let ids = b.checked_index(ids, limit)?;
    let part = |id: i32| {
        let is_member = b.equal(ids, id)?;
        let members = true_positions(b, is_member)?;
        b.gather(rows, members, 0)
    };
    (0..count).map(part).collect()
}

/// Counts the elements of each sorted row that precede each value, by a binary search in all rows at once.
fn search_sorted(node: &Node, b: &mut Builder, precedes: Op) -> Result<Values> {
    let [sorted, values] = node.inputs()?;
    let (size, shape) = (b.size_on(sorted, 1)?, b.shape(values)?);
    let halve = |b: &mut Builder, state: &[Value]| {
        let (low, span) = (state[0], state[1]);
        let step = b.compute((span + 1) / 2)?;
        let at = b.compute(low + (step - 1))?;
        let probe = b.emit(
            Op::Gather {
                axis: 1,
                batch_dims: 1,
            },
            &[sorted, at],
        )?;
        let is_before = b.binary(precedes.clone(), probe, values)?;
        Ok(smallvec![
            b.compute(select(is_before, low + step, low))?,
            b.sub(span, step)?
        ])
    };
    let mut state: Values = smallvec![b.zeros(DType::I32, shape)?, size];
    while b.splat_value(state[1]).is_some_and(|span| span > 0.0) {
        state = halve(b, &state)?;
    }
    if b.constant(state[1]).is_none() {
        state = b.while_loop(&state, |b, state| b.greater(state[1], 0), halve)?;
    }
    one(b.cast(state[0], node.attr_or("out_type", DType::I32)?))
}

fn unravel_index(node: &Node, b: &mut Builder) -> Result<Values> {
    let [mut rest, sizes] = node.inputs()?;
    let rank = b.integers(sizes).map_or(0, |sizes| sizes.len());
    ensure!(rank > 0, "the number of dimensions must be known");
    let count = b.product(sizes)?;
    rest = b.checked_index(rest, count)?;

    let mut coordinates = Vec::new();
    for axis in (0..rank as i64).rev() {
        let size = b.element(sizes, axis)?;
        coordinates.insert(0, b.compute(floor_mod(rest, size))?);
        rest = b.floor_div(rest, size)?;
    }
    one(b.pack(&coordinates, 0))
}
