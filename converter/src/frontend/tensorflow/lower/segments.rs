//! Ops that combine the rows that share an id.

use tflconv_schema::{DType, Dim, Op};

use super::histogram::histogram;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{index_scalar, narrow_indices};
use crate::build::recipes::segments::{Segments, count_ids};
use crate::error::{Result, bail};
use crate::ir::{Value, Values};

const SUM: Op = Op::UnsortedSegmentSum;
const PRODUCT: Op = Op::UnsortedSegmentProd;
const MAX: Op = Op::UnsortedSegmentMax;
const MIN: Op = Op::UnsortedSegmentMin;

pub(super) const LOWERINGS: Family = &[
    (
        &["UnsortedSegmentSum", "SegmentSum", "SegmentSumV2"],
        |node, b| one(all_rows(node, b)?.reduce(b, SUM)),
    ),
    (
        &["UnsortedSegmentProd", "SegmentProd", "SegmentProdV2"],
        |node, b| one(all_rows(node, b)?.reduce(b, PRODUCT)),
    ),
    (&["UnsortedSegmentMax", "SegmentMaxV2"], |node, b| {
        one(all_rows(node, b)?.reduce(b, MAX))
    }),
    (&["UnsortedSegmentMin", "SegmentMinV2"], |node, b| {
        one(all_rows(node, b)?.reduce(b, MIN))
    }),
    (&["SegmentMax"], |node, b| {
        one(all_rows(node, b)?.reduce_by_size(b, MAX, zero_if_empty))
    }),
    (&["SegmentMin"], |node, b| {
        one(all_rows(node, b)?.reduce_by_size(b, MIN, zero_if_empty))
    }),
    (&["SegmentMean"], |node, b| {
        one(all_rows(node, b)?.reduce_by_size(b, SUM, mean))
    }),
    (
        &["SparseSegmentSum", "SparseSegmentSumWithNumSegments"],
        |node, b| one(chosen_rows(node, b)?.reduce(b, SUM)),
    ),
    (
        &["SparseSegmentMean", "SparseSegmentMeanWithNumSegments"],
        |node, b| one(chosen_rows(node, b)?.reduce_by_size(b, SUM, mean)),
    ),
    (
        &["SparseSegmentSqrtN", "SparseSegmentSqrtNWithNumSegments"],
        |node, b| one(chosen_rows(node, b)?.reduce_by_size(b, SUM, over_root)),
    ),
    (&["SparseSegmentSumGrad"], |node, b| {
        chosen_rows_gradient(node, b, |sum, _| sum.into())
    }),
    (&["SparseSegmentMeanGrad"], |node, b| {
        chosen_rows_gradient(node, b, mean)
    }),
    (&["SparseSegmentSqrtNGrad"], |node, b| {
        chosen_rows_gradient(node, b, over_root)
    }),
    (&["Bincount", "DenseBincount"], bincount),
    (&["HistogramFixedWidth"], histogram),
    (&["SparseTensorDenseMatMul"], sparse_product),
];

fn zero_if_empty(extreme: Value, size: Value) -> Formula {
    select(equal(size, 0), 0, extreme)
}

fn mean(sum: Value, size: Value) -> Formula {
    sum / maximum(size, 1)
}

fn over_root(sum: Value, size: Value) -> Formula {
    sum * rsqrt(maximum(size, 1))
}

fn all_rows(node: &Node, b: &mut Builder) -> Result<Segments> {
    let &[x, ids, ref count @ ..] = node.operands else {
        bail!("it needs at least 2 inputs")
    };
    Segments::new(b, x, ids, count.first().copied())
}

fn chosen_rows(node: &Node, b: &mut Builder) -> Result<Segments> {
    node.ignore(&["sparse_gradient"]);
    let &[x, chosen, ids, ref count @ ..] = node.operands else {
        bail!("it needs at least 3 inputs")
    };
    let rows = b.gather(x, chosen, 0)?;
    Segments::new(b, rows, ids, count.first().copied())
}

/// Each chosen row gets the gradient of its segment, which is scaled as the segment's sum was.
fn chosen_rows_gradient(
    node: &Node,
    b: &mut Builder,
    scale: fn(Value, Value) -> Formula,
) -> Result<Values> {
    let [gradients, chosen, ids, height] = node.inputs()?;
    let ids = narrow_indices(b, ids)?;
    let count = b.size_on(gradients, 0)?;
    let sizes = count_ids(b, ids, count)?;
    let sizes = b.cast(sizes, b.dtype(gradients)?)?;
    let sizes = b.align_left(sizes, b.rank(gradients)?)?;

    let scaled = b.compute(scale(gradients, sizes))?;
    let rows = b.gather(scaled, ids, 0)?;
    one(Segments::new(b, rows, chosen, Some(height))?.reduce(b, SUM))
}

fn bincount(node: &Node, b: &mut Builder) -> Result<Values> {
    let [values, bins, weights] = node.inputs()?;

    // DenseBincount counts each row of a matrix apart.
    let mut rows = None;
    if node.op() == "DenseBincount" && b.rank(values)? == 2 {
        let ids = b.positions(values, 0)?;
        rows = Some([b.expand_dims(ids, 1)?, b.size_on(values, 0)?]);
    }
    one(count_in_rows(node, b, [values, bins, weights], rows))
}

/// `rows` has the row of each value and the number of rows, if each is to have bins of its own.
pub(super) fn count_in_rows(
    node: &Node,
    b: &mut Builder,
    [values, bins, mut weights]: [Value; 3],
    rows: Option<[Value; 2]>,
) -> Result<Value> {
    let dtype = b.dtype(weights)?;
    let is_binary = node.attr_or("binary_output", false)?;

    // Values beyond the last bin are left out, but a negative one is an error.
    let is_counted = b.compute(less(values, cast(bins, b.dtype(values)?)))?;
    let values = narrow_indices(b, values)?;
    let capped = b.minimum(values, i32::MAX - 1)?;
    let limit = b.int(i32::MAX.into());
    let mut ids = Formula::from(b.checked_index(capped, limit)?);

    let bins = index_scalar(b, bins)?;
    let mut shape = vec![bins];
    if let Some([row, count]) = rows {
        ids = ids + row * bins;
        shape.insert(0, count);
    }
    let ids = b.compute(select(is_counted, ids, -1))?;
    let shape = b.vector(&shape)?;

    if is_binary || b.ty(weights)?.element_count() == Dim::Known(0) {
        weights = b.full_like(ids, 1)?;
    }
    let count = b.product(shape)?;
    let mut totals = Segments::new(b, weights, ids, Some(count))?.reduce(b, SUM)?;
    if is_binary {
        totals = b.minimum(totals, 1)?;
    }

    let totals = b.cast(totals, dtype)?;
    b.emit(Op::Reshape, &[totals, shape])
}

/// Each entry of the sparse matrix scales a row of the dense one, and adds that to a row of the result.
fn sparse_product(node: &Node, b: &mut Builder) -> Result<Values> {
    let [indices, mut values, shape, mut dense] = node.inputs()?;
    let indices = b.cast(indices, DType::I32)?;
    let [mut rows, mut columns] = b.unpack(indices, 1)?;

    let is_adjoint = node.attr_or("adjoint_a", false)?;
    if is_adjoint {
        std::mem::swap(&mut rows, &mut columns);
        values = b.conjugate(values)?;
    }
    if node.attr_or("adjoint_b", false)? {
        dense = b.transpose_matrices(dense)?;
        dense = b.conjugate(dense)?;
    }

    let chosen = b.gather(dense, columns, 0)?;
    let values = b.expand_dims(values, 1)?;
    let terms = b.mul(chosen, values)?;
    let height = b.element(shape, if is_adjoint { 1 } else { 0 })?;
    one(Segments::new(b, terms, rows, Some(height))?.reduce(b, SUM))
}
