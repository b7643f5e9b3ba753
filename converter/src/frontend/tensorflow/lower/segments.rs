//! Ops that combine the rows that share an id.

use tflconv_schema::{DType, Dim, Op};

use super::histogram::histogram;
use super::rows::{index_scalar, narrow_indices};
use super::scatter::{as_rows, count_ids, id_count};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail};
use crate::ir::{Value, Values};

const SUM: Op = Op::UnsortedSegmentSum;

pub(super) const LOWERINGS: Family = &[
    (
        &["UnsortedSegmentSum", "SegmentSum", "SegmentSumV2"],
        |node, b| one(Segments::new(b, node.operands)?.reduce(b, SUM)),
    ),
    (
        &["UnsortedSegmentProd", "SegmentProd", "SegmentProdV2"],
        |node, b| one(Segments::new(b, node.operands)?.reduce(b, Op::UnsortedSegmentProd)),
    ),
    (&["UnsortedSegmentMax", "SegmentMaxV2"], |node, b| {
        one(Segments::new(b, node.operands)?.reduce(b, Op::UnsortedSegmentMax))
    }),
    (&["UnsortedSegmentMin", "SegmentMinV2"], |node, b| {
        one(Segments::new(b, node.operands)?.reduce(b, Op::UnsortedSegmentMin))
    }),
    (&["SegmentMax"], |node, b| {
        Segments::new(b, node.operands)?.by_size(b, Op::UnsortedSegmentMax, zero_if_empty)
    }),
    (&["SegmentMin"], |node, b| {
        Segments::new(b, node.operands)?.by_size(b, Op::UnsortedSegmentMin, zero_if_empty)
    }),
    (&["SegmentMean"], |node, b| {
        Segments::new(b, node.operands)?.by_size(b, SUM, mean)
    }),
    (
        &["SparseSegmentSum", "SparseSegmentSumWithNumSegments"],
        |node, b| one(Segments::of_chosen_rows(node, b)?.reduce(b, SUM)),
    ),
    (
        &["SparseSegmentMean", "SparseSegmentMeanWithNumSegments"],
        |node, b| Segments::of_chosen_rows(node, b)?.by_size(b, SUM, mean),
    ),
    (
        &["SparseSegmentSqrtN", "SparseSegmentSqrtNWithNumSegments"],
        |node, b| {
            Segments::of_chosen_rows(node, b)?
                .by_size(b, SUM, |sum, size| sum * rsqrt(maximum(size, 1)))
        },
    ),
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

struct Segments {
    rows: Value,
    ids: Value,
    count: Value,
}

impl Segments {
    /// From the data, the ids, and their count unless it follows from the highest.
    fn new(b: &mut Builder, operands: &[Value]) -> Result<Self> {
        let &[x, ids, ref count @ ..] = operands else {
            bail!("it needs at least 2 inputs")
        };
        let rows = as_rows(b, x, b.rank(ids)?)?;
        let ids = narrow_indices(b, ids)?;
        let ids = b.reshape(ids, &[-1])?;
        let count = if let [count] = count {
            index_scalar(b, *count)?
        } else {
            id_count(b, ids)?
        };
        Ok(Self { rows, ids, count })
    }

    fn of_chosen_rows(node: &Node, b: &mut Builder) -> Result<Self> {
        node.ignore(&["sparse_gradient"]);
        let &[x, chosen, ref rest @ ..] = node.operands else {
            bail!("it needs at least 3 inputs")
        };
        let rows = b.gather(x, chosen, 0)?;
        Self::new(b, &[&[rows], rest].concat())
    }

    fn reduce(&self, b: &mut Builder, op: Op) -> Result<Value> {
        b.emit(op, &[self.rows, self.ids, self.count])
    }

    /// Reduces each segment, and adjusts the outcome by the number of its rows.
    fn by_size(
        &self,
        b: &mut Builder,
        op: Op,
        adjust: fn(Value, Value) -> Formula,
    ) -> Result<Values> {
        let reduced = self.reduce(b, op)?;
        let sizes = count_ids(b, self.ids, self.count)?;
        let sizes = b.cast(sizes, b.dtype(reduced)?)?;
        let sizes = b.align_left(sizes, b.rank(reduced)?)?;
        one(b.compute(adjust(reduced, sizes)))
    }
}

/// DenseBincount counts each row of a matrix apart.
fn bincount(node: &Node, b: &mut Builder) -> Result<Values> {
    let [values, bins, mut weights] = node.inputs()?;
    let dtype = b.dtype(weights)?;
    let is_binary = node.attr_or("binary_output", false)?;
    let is_counted = b.compute(less(values, cast(bins, b.dtype(values)?)))?;

    // Values beyond the last bin are left out, but a negative one is an error.
    let values = narrow_indices(b, values)?;
    let (capped, limit) = (b.minimum(values, i32::MAX - 1)?, b.int(i32::MAX.into()));
    let mut ids = Formula::from(b.checked_index(capped, limit)?);
    let mut shape = vec![index_scalar(b, bins)?];
    if node.op() == "DenseBincount" && b.rank(values)? == 2 {
        let rows = b.positions(values, 0)?;
        ids = ids + b.expand_dims(rows, 1)? * shape[0];
        shape.insert(0, b.size_on(values, 0)?);
    }
    let ids = b.compute(select(is_counted, ids, -1))?;
    let shape = b.vector(&shape)?;
    if is_binary || b.ty(weights)?.element_count() == Dim::Known(0) {
        weights = b.full_like(ids, 1)?;
    }
    let operands = [weights, ids, b.product(shape)?];
    let totals = Segments::new(b, &operands)?.reduce(b, SUM)?;
    let totals = if is_binary {
        b.minimum(totals, 1)?
    } else {
        totals
    };
    let totals = b.cast(totals, dtype)?;
    b.emit_all(Op::Reshape, &[totals, shape])
}

fn sparse_product(node: &Node, b: &mut Builder) -> Result<Values> {
    let [indices, mut values, shape, mut dense] = node.inputs()?;
    let is_adjoint = node.attr_or("adjoint_a", false)?;
    let indices = b.cast(indices, DType::I32)?;
    let [mut rows, mut columns] = b.unpack(indices, 1)?;
    if is_adjoint {
        (rows, columns, values) = (columns, rows, b.conjugate(values)?);
    }
    if node.attr_or("adjoint_b", false)? {
        dense = b.transpose_matrices(dense)?;
        dense = b.conjugate(dense)?;
    }
    let chosen = b.gather(dense, columns, 0)?;
    let values = b.expand_dims(values, 1)?;
    let operands = [
        b.mul(chosen, values)?,
        rows,
        b.element(shape, is_adjoint.into())?,
    ];
    one(Segments::new(b, &operands)?.reduce(b, SUM))
}
