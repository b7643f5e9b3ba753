//! Reduces the rows that share an id. A row with a negative id is left out.

use tflconv_schema::Op;

use super::operands::{as_rows, index_scalar, narrow_indices};
use crate::build::Builder;
use crate::build::formula::Formula;
use crate::error::Result;
use crate::ir::Value;

pub(crate) struct Segments {
    rows: Value,
    ids: Value,
    count: Value,
}

impl Segments {
    /// `ids` has the shape of the first axes of `x`. Without a `count`, the highest id is that of the last segment.
    pub fn new(b: &mut Builder, x: Value, ids: Value, count: Option<Value>) -> Result<Self> {
        let rows = as_rows(b, x, b.rank(ids)?)?;
        let ids = narrow_indices(b, ids)?;
        let ids = b.reshape(ids, &[-1])?;
        let count = match count {
            Some(count) => index_scalar(b, count)?,
            None => id_count(b, ids)?,
        };
        Ok(Self { rows, ids, count })
    }

    /// `op` is one of the UNSORTED_SEGMENT builtins.
    pub fn reduce(&self, b: &mut Builder, op: Op) -> Result<Value> {
        b.emit(op, &[self.rows, self.ids, self.count])
    }

    /// Reduces each segment, and adjusts the outcome by the number of its rows.
    pub fn reduce_by_size(
        &self,
        b: &mut Builder,
        op: Op,
        adjust: fn(Value, Value) -> Formula,
    ) -> Result<Value> {
        let reduced = self.reduce(b, op)?;
        let sizes = count_ids(b, self.ids, self.count)?;
        let sizes = b.cast(sizes, b.dtype(reduced)?)?;
        let sizes = b.align_left(sizes, b.rank(reduced)?)?;
        b.compute(adjust(reduced, sizes))
    }
}

/// How often each of `0..count` occurs in a vector.
pub(crate) fn count_ids(b: &mut Builder, ids: Value, count: Value) -> Result<Value> {
    let ones = b.full_like(ids, 1)?;
    b.emit(Op::UnsortedSegmentSum, &[ones, ids, count])
}

/// One more than the largest of a vector of ids, which may be empty.
pub(crate) fn id_count(b: &mut Builder, ids: Value) -> Result<Value> {
    let none = b.ints(&[-1]);
    let ids = b.concat(&[ids, none], 0)?;
    let highest = b.reduce(Op::ReduceMax { keep_dims: false }, ids, &[0])?;
    let highest = index_scalar(b, highest)?;
    b.add(highest, 1)
}
