//! Products with weights of one byte. The left factor is bytes too, or floats that are rounded on
//! each run.
//!
//! The sums are exact, and all instruction sets scale them alike, so each gives the same bits.

mod matrix;
#[cfg(test)]
mod tests;
mod tiles;

use std::ops::Range;

use tflconv_schema::DType;

use self::tiles::TILE_ROWS;
use crate::buffer::{cast, cast_mut};
use crate::error::Result;
use crate::kernels::quantized::{Scaling, round_to_bytes};
use crate::kernels::spaces::Spaces;
use crate::kernels::{Args, Kernel, Node};

use crate::tensor::element_size;
use crate::workers::LARGE_WORK;
use matrix::{Matrix, Rows};

/// The working space that a block of rows should not exceed, to stay near the first-level cache.
const BLOCK_BYTES: usize = 32 << 10;

/// `gather(input, zero point, first, target)` makes rows of the left factor, which are all of one
/// entry.
pub(in crate::kernels) type Gather = Box<dyn Fn(&[i8], i8, usize, &mut [i8]) + Send + Sync>;

/// How the input becomes the left factor.
pub(in crate::kernels) struct Source {
    /// The parts of a float input that each get a scale of their own.
    pub entries: usize,
    /// A row has a part for each group of columns.
    pub groups: usize,
    /// `None` if the input is the left factor as it stands.
    pub gather: Option<Gather>,
}

pub fn fully_connected(node: &Node) -> Result<Kernel> {
    product(
        node,
        Source {
            entries: node.results[0].count() / node.shape(1)[0],
            groups: 1,
            gather: None,
        },
    )
}

/// The operands are the input, weights with a row for each column of the result, and a bias or
/// none.
pub(in crate::kernels) fn product(node: &Node, source: Source) -> Result<Kernel> {
    let matrix = Matrix::new(node, source.groups)?;
    let rows = node.results[0].count() / matrix.columns;
    let width = source.groups * matrix.depth;
    let is_hybrid = node.dtype(0) == DType::F32;
    let row_bytes = matrix.columns * element_size(node.dtype(0));

    // Blocks of even size, in whole tiles.
    let block_rows = (BLOCK_BYTES / (2 * width + row_bytes)).max(10 * TILE_ROWS);
    let block_rows = rows
        .div_ceil(rows.div_ceil(block_rows))
        .next_multiple_of(TILE_ROWS)
        .min(rows);

    // A staged element takes up to two bytes, and the last word may reach past the last row.
    let space = [usize::from(source.gather.is_some()) * width, 2 * width];
    let space = space.map(|row| {
        row.saturating_mul(block_rows)
            .saturating_add(size_of::<u64>())
    });

    let simd = node.resources.simd;
    let rows_per_scaling = if is_hybrid {
        rows / source.entries
    } else {
        rows
    };
    let gather = source.gather;
    let spaces = Spaces::new(node, space)?;
    let mut blocks = Blocks {
        matrix,
        gather,
        width,
        row_bytes,
        block_rows,
        rows_per_scaling,
        spaces,
        is_backward: false,
    };

    if !is_hybrid {
        let scalings = [node.scaling(0)?];
        return Kernel::of(move |x, y| blocks.run(x, x.get(0), &scalings, y));
    }

    // Floats are first rounded to bytes, each entry with a scale of its own.

    let mut bytes = node.scratch::<i8>(node.count(0))?;
    let mut scalings = node.list(Scaling::UNIT, source.entries)?;
    let entry = (node.count(0) / source.entries).max(1);
    Kernel::of(move |x, y| {
        let entries = x
            .get(0)
            .chunks(entry)
            .zip(cast_mut(&mut bytes).chunks_mut(entry));
        for (scaling, (reals, bytes)) in scalings.iter_mut().zip(entries) {
            *scaling = round_to_bytes(simd, reals, bytes);
        }
        blocks.run(x, cast(&bytes), &scalings, y)
    })
}

/// Cuts `range` at the multiples of `period`. Each part comes with the number of its period.
pub(in crate::kernels) fn runs(
    range: Range<usize>,
    period: usize,
) -> impl Iterator<Item = (usize, Range<usize>)> {
    (range.start / period..range.end.div_ceil(period)).map(move |index| {
        (
            index,
            range.start.max(index * period)..range.end.min((index + 1) * period),
        )
    })
}

/// Goes through a product by blocks of rows, each in working space of its own thread.
struct Blocks {
    matrix: Matrix,
    gather: Option<Gather>,
    /// The elements in a row of the left factor.
    width: usize,
    /// The bytes in a row of the result.
    row_bytes: usize,
    block_rows: usize,
    rows_per_scaling: usize,
    /// For the gathered rows, and for the same as words.
    spaces: Spaces<2>,
    /// Flips with each run, so that a loop first meets the weights that it left in the cache.
    is_backward: bool,
}

impl Blocks {
    fn run(&mut self, x: Args, input: &[i8], scalings: &[Scaling], y: &mut [u8]) -> Result {
        self.is_backward = !self.is_backward;
        let Self {
            ref matrix,
            width,
            row_bytes,
            block_rows,
            rows_per_scaling,
            is_backward,
            ..
        } = *self;

        let block = |index: usize, y: &mut [u8]| {
            let first = index * block_rows;
            let count = y.len() / row_bytes;
            self.spaces.lend(|[gathered, staged]| {
                let elements = match &self.gather {
                    Some(gather) => {
                        let gathered = cast_mut(&mut gathered[..count * width]);
                        for (entry, rows) in runs(first..first + count, rows_per_scaling) {
                            let target =
                                &mut gathered[(rows.start - first) * width..][..rows.len() * width];
                            gather(input, scalings[entry].zero as i8, rows.start, target);
                        }
                        gathered
                    }
                    None => &input[first * width..][..count * width],
                };

                let rows = Rows {
                    elements,
                    width,
                    first,
                    count,
                    scalings,
                    rows_per_scaling,
                    is_backward,
                };
                matrix.multiply(x, rows, staged, y);
            })
        };

        let length = block_rows * row_bytes;
        let work = (y.len() / row_bytes * matrix.columns).saturating_mul(matrix.depth);
        if work >= LARGE_WORK && y.len() > length {
            return x.workers.try_parts(y, length, &block);
        }
        for (index, y) in y.chunks_mut(length).enumerate() {
            block(index, y)?;
        }
        Ok(())
    }
}
