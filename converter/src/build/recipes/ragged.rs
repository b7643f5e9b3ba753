//! Rows of different lengths that lie end to end in one tensor, and the order of their elements.

use tflconv_schema::Op;

use super::segments::count_ids;
use crate::build::Builder;
use crate::error::Result;
use crate::ir::Value;

/// How consecutive elements are divided into rows: `i32` vectors with an entry for each row.
#[derive(Clone, Copy)]
pub(crate) struct Partition {
    pub starts: Value,
    pub lengths: Value,
}

impl Partition {
    pub fn from_lengths(b: &mut Builder, lengths: Value) -> Result<Self> {
        let starts = running_sum(b, lengths, true)?;
        Ok(Self { starts, lengths })
    }

    /// From the start of each row and the end of the last.
    pub fn from_splits(b: &mut Builder, splits: Value) -> Result<Self> {
        let count = b.size_on(splits, 0)?;
        let count = b.sub(count, 1)?;
        let rows = b.iota(count)?;
        let following = b.add(rows, 1)?;

        let starts = b.gather(splits, rows, 0)?;
        let ends = b.gather(splits, following, 0)?;
        Ok(Self {
            starts,
            lengths: b.sub(ends, starts)?,
        })
    }

    pub fn splits(self, b: &mut Builder) -> Result<Value> {
        let parts = [b.ints(&[0]), b.add(self.starts, self.lengths)?];
        b.concat(&parts, 0)
    }

    /// For each element, its row and its position in that row.
    pub fn coordinates(self, b: &mut Builder) -> Result<[Value; 2]> {
        let total = b.sum(self.lengths, &[0])?;
        let elements = b.iota(total)?;

        // An element's row is the number of rows that have ended before it.
        let ends = b.add(self.starts, self.lengths)?;
        let places = b.add(total, 1)?;
        let endings = count_ids(b, ends, places)?;
        let rows = running_sum(b, endings, false)?;
        let rows = b.gather(rows, elements, 0)?;

        let starts = b.gather(self.starts, rows, 0)?;
        Ok([rows, b.sub(elements, starts)?])
    }
}

fn running_sum(b: &mut Builder, x: Value, exclusive: bool) -> Result<Value> {
    let axis = b.int(0);
    b.emit(
        Op::Cumsum {
            exclusive,
            reverse: false,
        },
        &[x, axis],
    )
}

/// The positions of a vector's integers from the least to the greatest. Equal ones keep their order.
pub(crate) fn ascending_order(b: &mut Builder, keys: Value) -> Result<Value> {
    let operands = [b.sub(-1, keys)?, b.size_on(keys, 0)?];
    Ok(b.emit_all(Op::TopKV2, &operands)?[1])
}
