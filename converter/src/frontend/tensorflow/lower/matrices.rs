//! Matrix products, diagonals and bands.

use tflconv_schema::{DType, Op};

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::diagonals::{Coordinates, band_part, diagonal, flatten_matrices};
use crate::build::recipes::einsum::einsum;
use crate::build::recipes::operands::{constant_list, index_scalar};
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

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
    (&["Einsum"], |node, b| {
        one(einsum(b, node.attr("equation")?, node.operands))
    }),
    (&["Cross"], recipe!(cross(x, y))),
    (&["MatrixBandPart"], |node, b| {
        let [x, below, above] = node.inputs()?;
        let below = index_scalar(b, below)?;
        let above = index_scalar(b, above)?;
        one(band_part(b, x, below, above))
    }),
    (&["MatrixDiag", "BatchMatrixDiag"], builtin!(Op::MatrixDiag)),
    (&["MatrixDiagV2", "MatrixDiagV3"], matrix_diag),
    (&["MatrixSetDiag", "BatchMatrixSetDiag"], matrix_set_diag),
    (&["MatrixSetDiagV2", "MatrixSetDiagV3"], matrix_set_diag),
    (&["MatrixDiagPart", "BatchMatrixDiagPart"], |node, b| {
        let [x] = node.inputs()?;
        one(diagonal(b, x, 0))
    }),
    (&["MatrixDiagPartV2", "MatrixDiagPartV3"], matrix_diag_part),
    (&["Diag"], recipe!(diag(x))),
    (&["DiagPart"], recipe!(diag_part(x))),
];

fn mat_mul(node: &Node, b: &mut Builder, [x, y]: [Value; 2]) -> Result<Values> {
    node.ignore(&["grad_a", "grad_b", "a_is_sparse", "b_is_sparse"]);
    let transposes_x = node.attr_or("transpose_a", false)?;
    let transposes_y = node.attr_or("transpose_b", false)?;
    one(b.mat_mul(x, y, [transposes_x, transposes_y]))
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

fn cross(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    let next = b.ints(&[1, 2, 0]);
    let previous = b.ints(&[2, 0, 1]);
    let [x1, x2] = [b.gather(x, next, -1)?, b.gather(x, previous, -1)?];
    let [y1, y2] = [b.gather(y, next, -1)?, b.gather(y, previous, -1)?];
    b.compute(x1 * y2 - x2 * y1)
}

/// A tensor of twice the rank, whose two halves of axes are the rows and the columns of one matrix.
fn diag(b: &mut Builder, x: Value) -> Result<Value> {
    let dims = b.dims(x)?;
    let flat = b.reshape(x, &[-1])?;
    let matrix = b.emit(Op::MatrixDiag, &[flat])?;
    b.reshape_to(matrix, &dims.repeat(2))
}

fn diag_part(b: &mut Builder, x: Value) -> Result<Value> {
    let dims = b.dims(x)?;
    let (rows, columns) = dims.split_at(dims.len() / 2);
    let matrix = b.reshape_groups(x, [rows, columns])?;
    let flat = diagonal(b, matrix, 0)?;
    b.reshape_to(flat, rows)
}

/// Neighbouring diagonals, packed as rows of equal length, the highest first. A single one is a vector.
struct Band {
    low: i64,
    high: i64,
    /// Whether the diagonals above the main one, and those below it, are padded at their start.
    right_aligned: [bool; 2],
}

impl Band {
    /// `k` has the offset of one diagonal, or of the lowest and the highest. Without it, this is the main one.
    fn new(node: &Node, b: &Builder, k: Option<Value>) -> Result<Self> {
        let offsets = match k {
            Some(k) => constant_list(b, k, "k")?,
            None => vec![0],
        };
        let (low, high) = match offsets[..] {
            [k] => (k, k),
            [low, high] if low <= high => (low, high),
            _ => bail!("k = {offsets:?} is no range of diagonals"),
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

    /// The length of the diagonal that is nearest to the main one.
    fn longest(&self, matrix: Coordinates) -> Formula {
        matrix.diagonal_length(0.clamp(self.low, self.high))
    }

    /// The padding before the diagonal at `offset`.
    fn indent(&self, matrix: Coordinates, offset: &Formula) -> Formula {
        let [above, below] = self.right_aligned.map(i32::from);
        let padding = self.longest(matrix) - matrix.diagonal_length(offset);
        padding * select(less(offset, 0), below, above)
    }

    /// Matrices with `diagonals` on this band, and `background` elsewhere.
    fn place(
        &self,
        b: &mut Builder,
        diagonals: Value,
        matrix: Coordinates,
        background: Value,
    ) -> Result<Value> {
        let offsets = matrix.offsets();
        let is_inside = greater_equal(&offsets, self.low) & less_equal(&offsets, self.high);

        // Where each element of a matrix stands among the packed diagonals.
        let mut at = minimum(matrix.row, matrix.column);
        let mut packed = diagonals;
        if self.low < self.high {
            let row_start = (Formula::from(self.high) - &offsets) * self.longest(matrix);
            at = at + self.indent(matrix, &offsets) + row_start;
            packed = flatten_matrices(b, diagonals)?;
        }

        let at = b.compute(select(&is_inside, at, 0))?;
        let spread = b.gather(packed, at, -1)?;
        b.compute(select(is_inside, spread, background))
    }
}

fn matrix_diag(node: &Node, b: &mut Builder) -> Result<Values> {
    let [diagonals, k, height, width, padding] = node.inputs()?;
    let band = Band::new(node, b, Some(k))?;
    let defaults = [(k, 0.0), (height, -1.0), (width, -1.0), (padding, 0.0)];
    if defaults
        .iter()
        .all(|&(operand, value)| b.splat_value(operand) == Some(value))
    {
        return b.emit_all(Op::MatrixDiag, &[diagonals]);
    }

    let length = b.size_on(diagonals, -1)?;
    let least_height = length - band.high.min(0);
    let least_width = length + band.low.max(0);

    // With neither size given, the matrices are square.
    let is_square = less(height, 0) & less(width, 0);
    let side = select(is_square, maximum(&least_height, &least_width), 0);
    let height = b.compute(maximum(maximum(height, least_height), &side))?;
    let width = b.compute(maximum(maximum(width, least_width), &side))?;

    let matrix = Coordinates::new(b, height, width)?;
    one(band.place(b, diagonals, matrix, padding))
}

fn matrix_set_diag(node: &Node, b: &mut Builder) -> Result<Values> {
    let &[x, diagonals, ref k @ ..] = node.operands else {
        bail!("it needs at least 2 inputs")
    };
    let band = Band::new(node, b, k.first().copied())?;
    let matrix = Coordinates::of(b, x)?;
    one(band.place(b, diagonals, matrix, x))
}

fn matrix_diag_part(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, k, padding] = node.inputs()?;
    let band = Band::new(node, b, Some(k))?;
    if band.low == band.high {
        return one(diagonal(b, x, band.low));
    }

    let matrix = Coordinates::of(b, x)?;
    let count = b.int(band.high - band.low + 1);
    let longest = b.compute(band.longest(matrix))?;
    let packed = Coordinates::new(b, count, longest)?;

    // Where each packed element stands in a matrix: on which diagonal, and how far along it.
    let offset = Formula::from(band.high) - packed.row;
    let step = packed.column - band.indent(matrix, &offset);
    let is_inside = greater_equal(&step, 0) & less(&step, matrix.diagonal_length(&offset));
    let at = (&step - minimum(&offset, 0)) * matrix.width + &step + maximum(&offset, 0);

    let flat = flatten_matrices(b, x)?;
    let at = b.compute(select(&is_inside, at, 0))?;
    let picked = b.gather(flat, at, -1)?;
    one(b.compute(select(is_inside, picked, padding)))
}
