//! The diagonals and bands of the matrices in the last two axes of a tensor.

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{Constant, Value};

/// The sizes of matrices, with each row's number in a column and each column's in a row.
#[derive(Clone, Copy)]
pub(crate) struct Coordinates {
    pub height: Value,
    pub width: Value,
    pub row: Value,
    pub column: Value,
}

impl Coordinates {
    pub fn new(b: &mut Builder, height: Value, width: Value) -> Result<Self> {
        let row = b.iota(height)?;
        let row = b.expand_dims(row, 1)?;
        let column = b.iota(width)?;
        Ok(Self {
            height,
            width,
            row,
            column,
        })
    }

    pub fn of(b: &mut Builder, matrices: Value) -> Result<Self> {
        let height = b.size_on(matrices, -2)?;
        let width = b.size_on(matrices, -1)?;
        Self::new(b, height, width)
    }

    /// Which diagonal each element is on: positive above the main one.
    pub fn offsets(self) -> Formula {
        self.column - self.row
    }

    /// Negative for a diagonal that lies outside the matrix.
    pub fn diagonal_length(self, offset: impl Into<Formula>) -> Formula {
        let offset = offset.into();
        minimum(
            self.height + minimum(&offset, 0),
            self.width - maximum(&offset, 0),
        )
    }
}

pub(crate) fn flatten_matrices(b: &mut Builder, x: Value) -> Result<Value> {
    let dims = b.dims(x)?;
    let (batch, matrix) = dims.split_at(b.axis(x, -2)?);
    b.reshape_groups(x, batch.chunks(1).chain([matrix]))
}

/// The diagonal of each matrix that lies `offset` above the main one.
pub(crate) fn diagonal(b: &mut Builder, x: Value, offset: i64) -> Result<Value> {
    let matrix = Coordinates::of(b, x)?;
    let length = b.compute(maximum(matrix.diagonal_length(offset), 0))?;
    let steps = b.iota(length)?;

    let flat = flatten_matrices(b, x)?;
    let first = matrix.width * (-offset).max(0) + offset.max(0);
    let at = b.compute(steps * (matrix.width + 1) + first)?;
    b.gather(flat, at, -1)
}

/// Zeroes all but the main diagonal, `below` diagonals below it and `above` above it. A negative count keeps all.
pub(crate) fn band_part(b: &mut Builder, x: Value, below: Value, above: Value) -> Result<Value> {
    let offsets = Coordinates::of(b, x)?.offsets();
    let within = |limit: Value, distance: Formula| less(limit, 0) | less_equal(distance, limit);
    let is_kept = within(below, -&offsets) & within(above, offsets);

    let zero = b.literal(Constant::zero(b.dtype(x)?)?);
    b.compute(select(is_kept, x, zero))
}
