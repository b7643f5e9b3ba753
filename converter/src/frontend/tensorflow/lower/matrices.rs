//! Matrix products, diagonals and bands.

use tflconv_schema::{DType, Op};

use super::rows::{constant_list, index_scalar};
use super::{Family, Node, einsum, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail, ensure};
use crate::ir::{Constant, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["MatMul"], |node, b| mat_mul(node, b, node.inputs()?)),
    (&["SparseMatMul"], |node, b| {
        // Either operand may be `bf16`, but the product is always `f32`.
        let [x, y] = node.inputs()?;
        let operands = [b.cast(x, DType::F32)?, b.cast(y, DType::F32)?];
        mat_mul(node, b, operands)
    }),
    (
        &["BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"],
        batch_mat_mul,
    ),
    (&["Einsum"], einsum::einsum),
    (&["Cross"], |node, b| {
        let [x, y] = node.inputs()?;
        let next = b.ints(&[1, 2, 0]);
        let previous = b.ints(&[2, 0, 1]);
        let [x1, x2] = [b.gather(x, next, -1)?, b.gather(x, previous, -1)?];
        let [y1, y2] = [b.gather(y, next, -1)?, b.gather(y, previous, -1)?];
        one(b.compute(x1 * y2 - x2 * y1))
    }),
    (&["MatrixBandPart"], |node, b| {
        let [x, below, above] = node.inputs()?;
        let below = index_scalar(b, below)?;
        let above = index_scalar(b, above)?;
        let offsets = Grid::of(b, x)?.offsets();
        let zero = b.literal(Constant::zero(b.dtype(x)?)?);
        let within = |limit: Value, distance: Formula| less(limit, 0) | less_equal(distance, limit);
        one(b.compute(select(
            within(below, -&offsets) & within(above, offsets),
            x,
            zero,
        )))
    }),
    (
        &[
            "MatrixDiag",
            "MatrixDiagV2",
            "MatrixDiagV3",
            "BatchMatrixDiag",
        ],
        matrix_diag,
    ),
    (
        &[
            "MatrixSetDiag",
            "MatrixSetDiagV2",
            "MatrixSetDiagV3",
            "BatchMatrixSetDiag",
        ],
        |node, b| {
            let &[x, diagonals, ref k @ ..] = node.operands else {
                bail!("it needs at least 2 inputs")
            };
            let grid = Grid::of(b, x)?;
            one(Band::new(node, b, k.first())?.place(b, diagonals, grid, x))
        },
    ),
    (
        &[
            "MatrixDiagPart",
            "MatrixDiagPartV2",
            "MatrixDiagPartV3",
            "BatchMatrixDiagPart",
        ],
        matrix_diag_part,
    ),
    (&["Diag"], |node, b| {
        let [x] = node.inputs()?;
        let (dims, flat) = (b.dims(x)?, b.reshape(x, &[-1])?);
        let matrix = b.emit(Op::MatrixDiag, &[flat])?;
        one(b.reshape_to(matrix, &dims.repeat(2)))
    }),
    (&["DiagPart"], |node, b| {
        let dims = b.dims(node.inputs::<1>()?[0])?;
        let (rows, columns) = dims.split_at(dims.len() / 2);
        let matrix = b.reshape_groups(node.operands[0], [rows, columns])?;
        let flat = diagonal(b, matrix, 0)?;
        one(b.reshape_to(flat, rows))
    }),
];

fn mat_mul(node: &Node, b: &mut Builder, [x, y]: [Value; 2]) -> Result<Values> {
    node.ignore(&["grad_a", "grad_b", "a_is_sparse", "b_is_sparse"]);
    one(b.mat_mul(
        x,
        y,
        [
            node.attr_or("transpose_a", false)?,
            node.attr_or("transpose_b", false)?,
        ],
    ))
}

fn batch_mat_mul(node: &Node, b: &mut Builder) -> Result<Values> {
    node.ignore(&["grad_x", "grad_y"]);
    let mut operands = node.inputs::<2>()?;
    let adjoint = [node.attr_or("adj_x", false)?, node.attr_or("adj_y", false)?];
    let dtype = node.attr_or("Tout", b.dtype(operands[0])?)?;
    for (x, is_adjoint) in operands.iter_mut().zip(adjoint) {
        *x = b.cast(*x, dtype)?;
        if is_adjoint {
            *x = b.conjugate(*x)?;
        }
    }
    one(b.mat_mul(operands[0], operands[1], adjoint))
}

/// The sizes of matrices, with each row's number in a column and each column's in a row.
#[derive(Clone, Copy)]
struct Grid {
    height: Value,
    width: Value,
    row: Value,
    column: Value,
}

impl Grid {
    fn new(b: &mut Builder, height: Value, width: Value) -> Result<Self> {
        let row = b.iota(height)?;
        Ok(Self {
            height,
            width,
            row: b.expand_dims(row, 1)?,
            column: b.iota(width)?,
        })
    }

    fn of(b: &mut Builder, matrices: Value) -> Result<Self> {
        let height = b.size_on(matrices, -2)?;
        let width = b.size_on(matrices, -1)?;
        Self::new(b, height, width)
    }

    /// Which diagonal each element is on: positive above the main one.
    fn offsets(self) -> Formula {
        self.column - self.row
    }

    fn diagonal_length(self, offset: impl Into<Formula>) -> Formula {
        let offset = offset.into();
        minimum(
            self.height + minimum(&offset, 0),
            self.width - maximum(&offset, 0),
        )
    }
}

/// Neighbouring diagonals, packed as rows of equal length, the highest first. A single one is a vector.
struct Band {
    low: i64,
    high: i64,
    /// Whether the diagonals above the main one, and those below it, are padded at their start.
    right_aligned: [bool; 2],
}

impl Band {
    fn new(node: &Node, b: &Builder, k: Option<&Value>) -> Result<Self> {
        let (low, high) = match k.map(|&k| constant_list(b, k, "k")).transpose()?.as_deref() {
            None => (0, 0),
            Some(&[k]) => (k, k),
            Some(&[low, high]) if low <= high => (low, high),
            Some(k) => bail!("k = {k:?} is no range of diagonals"),
        };
        let is_sane = |k: i64| k.unsigned_abs() < 1 << 30;
        ensure!(
            is_sane(low) && is_sane(high),
            "the diagonals {low} to {high} lie outside any matrix"
        );

        let alignments = [
            ("RIGHT_LEFT", [true, false]),
            ("LEFT_RIGHT", [false, true]),
            ("LEFT_LEFT", [false, false]),
            ("RIGHT_RIGHT", [true, true]),
        ];
        let right_aligned = if node.op().ends_with("V3") {
            node.choice("align", &alignments)?
        } else {
            [false; 2]
        };
        Ok(Self {
            low,
            high,
            right_aligned,
        })
    }

    fn longest(&self, grid: Grid) -> Formula {
        grid.diagonal_length(0.clamp(self.low, self.high))
    }

    /// The padding before the diagonal at `offset`.
    fn indent(&self, grid: Grid, offset: &Formula) -> Formula {
        let [above, below] = self.right_aligned.map(i32::from);
        (self.longest(grid) - grid.diagonal_length(offset)) * select(less(offset, 0), below, above)
    }

    /// Matrices with `diagonals` on this band, and `background` elsewhere.
    fn place(
        &self,
        b: &mut Builder,
        diagonals: Value,
        grid: Grid,
        background: Value,
    ) -> Result<Value> {
        let offsets = grid.offsets();
        let is_inside = greater_equal(&offsets, self.low) & less_equal(&offsets, self.high);
        let mut at = minimum(grid.row, grid.column);
        let mut packed = diagonals;
        if self.low < self.high {
            at = at
                + self.indent(grid, &offsets)
                + (Formula::from(self.high) - &offsets) * self.longest(grid);
            packed = flatten_matrices(b, diagonals)?;
        }
        let at = b.compute(select(&is_inside, at, 0))?;
        let spread = b.gather(packed, at, -1)?;
        b.compute(select(is_inside, spread, background))
    }
}

fn flatten_matrices(b: &mut Builder, x: Value) -> Result<Value> {
    let dims = b.dims(x)?;
    let (batch, matrix) = dims.split_at(b.axis(x, -2)?);
    b.reshape_groups(x, batch.chunks(1).chain([matrix]))
}

/// The diagonal of each matrix that lies `offset` above the main one.
pub(super) fn diagonal(b: &mut Builder, x: Value, offset: i64) -> Result<Value> {
    let grid = Grid::of(b, x)?;
    let length = b.compute(maximum(grid.diagonal_length(offset), 0))?;
    let steps = b.iota(length)?;
    let flat = flatten_matrices(b, x)?;
    let at =
        b.compute(steps * (grid.width + 1) + (grid.width * (-offset).max(0) + offset.max(0)))?;
    b.gather(flat, at, -1)
}

fn matrix_diag(node: &Node, b: &mut Builder) -> Result<Values> {
    let [diagonals, k, height, width, padding] = match *node.operands {
        [diagonal] => return b.emit_all(Op::MatrixDiag, &[diagonal]),
        _ => node.inputs()?,
    };
    let band = Band::new(node, b, Some(&k))?;
    let is_plain = [(k, 0.0), (height, -1.0), (width, -1.0), (padding, 0.0)];
    if is_plain
        .iter()
        .all(|&(operand, value)| b.splat_value(operand) == Some(value))
    {
        return b.emit_all(Op::MatrixDiag, &[diagonals]);
    }
    let length = b.size_on(diagonals, -1)?;
    let least_height = length - band.high.min(0);
    let least_width = length + band.low.max(0);
    // With neither size given, the matrices are square.
    let side = select(
        less(height, 0) & less(width, 0),
        maximum(&least_height, &least_width),
        0,
    );
    let height = b.compute(maximum(maximum(height, least_height), &side))?;
    let width = b.compute(maximum(maximum(width, least_width), &side))?;
    let grid = Grid::new(b, height, width)?;
    one(band.place(b, diagonals, grid, padding))
}

fn matrix_diag_part(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, k, padding] = match *node.operands {
        [x] => return one(diagonal(b, x, 0)),
        _ => node.inputs()?,
    };
    let band = Band::new(node, b, Some(&k))?;
    let grid = Grid::of(b, x)?;
    if band.low == band.high {
        return one(diagonal(b, x, band.low));
    }
    let count = b.int(band.high - band.low + 1);
    let longest = b.compute(band.longest(grid))?;
    let packed = Grid::new(b, count, longest)?;
    let offset = Formula::from(band.high) - packed.row;
    let step = packed.column - band.indent(grid, &offset);
    let is_inside = greater_equal(&step, 0) & less(&step, grid.diagonal_length(&offset));
    let at = (&step - minimum(&offset, 0)) * grid.width + &step + maximum(&offset, 0);
    let flat = flatten_matrices(b, x)?;
    let at = b.compute(select(&is_inside, at, 0))?;
    let picked = b.gather(flat, at, -1)?;
    one(b.compute(select(is_inside, picked, padding)))
}
