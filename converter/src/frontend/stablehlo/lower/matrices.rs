//! Products, linear systems and Fourier transforms. For a CPU, JAX writes the linear algebra as calls of LAPACK.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use super::arithmetic::convert;
use super::resize::as_bilinear;
use super::{Family, Node, checked_axes, one, other_axes};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::diagonals::{Coordinates, diagonal};
use crate::build::recipes::einsum::einsum;
use crate::build::recipes::fourier::{fft, inverse_fft, inverse_real_fft, real_fft};
use crate::build::recipes::operands::{constant_integer, table_size};
use crate::build::recipes::solvers::{
    cholesky, householder_product, householder_qr, lu, solve_triangular,
};
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["dot_general"], |node, b| {
        let batching = [
            node.attr("lhs_batching_dimensions")?,
            node.attr("rhs_batching_dimensions")?,
        ];
        let contracting = [
            node.attr("lhs_contracting_dimensions")?,
            node.attr("rhs_contracting_dimensions")?,
        ];
        one(dot(
            b,
            node.inputs()?,
            batching,
            contracting,
            node.attr("type")?,
        ))
    }),
    (&["fft"], transform),
    (&["cholesky"], |node, b| {
        let [x] = node.inputs()?;
        one(factor(b, x, node.attr("lower")?))
    }),
    (&["@lapack_spotrf_ffi"], |node, b| {
        let [x] = node.inputs()?;
        potrf(b, x, letter(node, "uplo")? == 'L')
    }),
    (&["@lapack_spotrf"], |node, b| {
        let [lower, _, _, x] = node.inputs()?;
        potrf(b, x, constant_integer(b, lower, "uplo")? != 0)
    }),
    (&["@lapack_sgetrf_ffi"], |node, b| {
        let [x] = node.inputs()?;
        getrf(b, x)
    }),
    (&["@lapack_sgetrf"], |node, b| {
        let [_, _, _, x] = node.inputs()?;
        getrf(b, x)
    }),
    (&["@lapack_sgeqrf_ffi", "@Qr"], |node, b| {
        let [x] = node.inputs()?;
        Ok(householder_qr(b, x)?.into_iter().collect())
    }),
    (
        &[
            "@lapack_sorgqr_ffi",
            "@ProductOfElementaryHouseholderReflectors",
        ],
        recipe!(householder_product(x, factors)),
    ),
    (&["triangular_solve"], |node, b| {
        let system = Triangular {
            is_left: node.attr("left_side")?,
            is_lower: node.attr("lower")?,
            is_transposed: node.attr::<&str>("transpose_a")? != "NO_TRANSPOSE",
            has_unit_diagonal: node.attr("unit_diagonal")?,
        };
        one(system.solve(b, node.inputs()?))
    }),
    (&["@lapack_strsm_ffi"], |node, b| {
        // Some releases pass a factor for the right side.
        let ([matrices, sides], [scale]) = node.inputs_and_options()?;
        let sides = match scale {
            Some(scale) => b.mul(sides, scale)?,
            None => sides,
        };
        let system = Triangular {
            is_left: letter(node, "side")? == 'L',
            is_lower: letter(node, "uplo")? == 'L',
            is_transposed: letter(node, "trans_x")? != 'N',
            has_unit_diagonal: letter(node, "diag")? == 'U',
        };
        one(system.solve(b, [matrices, sides]))
    }),
    (&["@blas_strsm"], |node, b| {
        let [
            side,
            lower,
            transpose,
            unit,
            _,
            _,
            _,
            scale,
            matrices,
            sides,
        ] = node.inputs()?;
        let is_set = |flag| Ok(constant_integer(b, flag, "an option")? != 0);
        let system = Triangular {
            is_left: is_set(side)?,
            is_lower: is_set(lower)?,
            is_transposed: is_set(transpose)?,
            has_unit_diagonal: is_set(unit)?,
        };
        let sides = b.mul(sides, scale)?;
        one(system.solve(b, [matrices, sides]))
    }),
];

/// The result has the batching axes, the other axes of the left operand, and those of the right one.
pub(super) fn dot(
    b: &mut Builder,
    mut operands: [Value; 2],
    batching: [Vec<i64>; 2],
    contracting: [Vec<i64>; 2],
    dtype: DType,
) -> Result<Value> {
    ensure!(
        batching[0].len() == batching[1].len() && contracting[0].len() == contracting[1].len(),
        "its axes do not pair up"
    );

    // The axes that the operands share get the first letters.
    let shared_count = batching[0].len() + contracting[0].len();
    let mut letters = '\u{100}'..;
    let shared: Vec<char> = letters.by_ref().take(shared_count).collect();
    let mut output: String = shared[..batching[0].len()].iter().collect();
    let mut terms = Vec::new();
    for side in 0..2 {
        let rank = b.rank(operands[side])?;
        let paired = [&batching[side][..], &contracting[side]].concat();
        let paired = checked_axes(&paired, rank, "the paired axes")?;

        let mut term = vec![' '; rank];
        for (&axis, &letter) in paired.iter().zip(&shared) {
            term[axis] = letter;
        }
        for (axis, letter) in other_axes(rank, &paired).into_iter().zip(&mut letters) {
            term[axis] = letter;
            output.push(letter);
        }
        terms.push(String::from_iter(term));
    }

    if let ([], [axis], [0]) = (&batching[0][..], &contracting[0][..], &contracting[1][..])
        && let Some(enlarged) = as_bilinear(b, operands[0], *axis as usize, operands[1])?
    {
        let enlarged = b.move_axis(enlarged, *axis as usize, 3)?;
        return b.cast(enlarged, dtype);
    }
    if let ([], [0], [axis]) = (&batching[0][..], &contracting[0][..], &contracting[1][..])
        && let Some(enlarged) = as_bilinear(b, operands[1], *axis as usize, operands[0])?
    {
        let enlarged = b.move_axis(enlarged, *axis as usize, 0)?;
        return b.cast(enlarged, dtype);
    }

    // Booleans are counted, and the count is cast back.
    let computed_in = if dtype == DType::Bool {
        DType::I32
    } else {
        dtype
    };
    for x in &mut operands {
        *x = convert(b, *x, computed_in)?;
    }
    let product = einsum(b, &format!("{}->{output}", terms.join(",")), &operands)?;
    b.cast(product, dtype)
}

fn transform(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    let mut lengths = Vec::new();
    for length in node.attr::<Vec<i64>>("fft_length")? {
        lengths.push(table_size(Dim::Known(length), "fft_length")?);
    }

    one(match node.attr("fft_type")? {
        "FFT" => fft(b, x, lengths.len()),
        "IFFT" => inverse_fft(b, x, lengths.len()),
        "RFFT" => real_fft(b, x, &lengths),
        "IRFFT" => inverse_real_fft(b, x, &lengths),
        other => bail!("fft_type = {other} is not supported"),
    })
}

/// One of LAPACK's options, each of which is a letter.
fn letter(node: &Node, name: &'static str) -> Result<char> {
    Ok(char::from(node.attr::<i64>(name)? as u8))
}

/// The Cholesky factor, from that triangle of `x` alone. It is all NaN unless the matrix is positive definite.
fn factor(b: &mut Builder, x: Value, is_lower: bool) -> Result<Value> {
    let x = if is_lower {
        x
    } else {
        b.transpose_matrices(x)?
    };
    let lower = cholesky(b, x)?;

    let has_failed = fails_on_diagonal(b, lower, |pivots| !greater(pivots, 0))?;
    let has_failed = b.align_left(has_failed, b.rank(x)?)?;
    let lower = b.select(has_failed, f64::NAN, lower)?;
    if is_lower {
        Ok(lower)
    } else {
        b.transpose_matrices(lower)
    }
}

/// For each matrix, whether any entry of its diagonal fails.
fn fails_on_diagonal(
    b: &mut Builder,
    matrices: Value,
    fails: fn(Value) -> Formula,
) -> Result<Value> {
    let pivots = diagonal(b, matrices, 0)?;
    let failures = b.compute(fails(pivots))?;
    b.reduce(Op::ReduceAny { keep_dims: false }, failures, &[-1])
}

/// The factor, and a status of which JAX asks only whether it is zero.
fn potrf(b: &mut Builder, x: Value, is_lower: bool) -> Result<Values> {
    let factor = factor(b, x, is_lower)?;
    let has_failed = fails_on_diagonal(b, factor, |pivots| not_equal(pivots, pivots))?;

    // LAPACK leaves the other triangle as it was.
    let offsets = Coordinates::of(b, x)?.offsets();
    let is_kept = if is_lower {
        greater(offsets, 0)
    } else {
        less(offsets, 0)
    };
    Ok(smallvec![
        b.compute(select(is_kept, x, factor))?,
        b.cast(has_failed, DType::I32)?
    ])
}

/// The LU factors, the exchanges of rows counted from 1, and a status of which JAX asks only whether it is negative.
fn getrf(b: &mut Builder, x: Value) -> Result<Values> {
    let dims = b.dims(x)?;
    let [.., rows, columns] = dims[..] else {
        bail!("it needs a matrix")
    };
    let is_tall =
        matches!((rows, columns), (Dim::Known(rows), Dim::Known(columns)) if rows > columns);
    ensure!(
        !is_tall,
        "a matrix with more rows than columns is not supported"
    );

    let [factors, exchanges] = lu(b, x)?;
    let is_singular = fails_on_diagonal(b, factors, |pivots| equal(pivots, 0))?;
    Ok(smallvec![
        factors,
        b.add(exchanges, 1)?,
        b.cast(is_singular, DType::I32)?
    ])
}

struct Triangular {
    /// Whether the system is `a @ x = y`, and not `x @ a = y`.
    is_left: bool,
    is_lower: bool,
    is_transposed: bool,
    has_unit_diagonal: bool,
}

impl Triangular {
    fn solve(&self, b: &mut Builder, [mut matrices, sides]: [Value; 2]) -> Result<Value> {
        let mut is_lower = self.is_lower;
        if self.has_unit_diagonal {
            let offsets = Coordinates::of(b, matrices)?.offsets();
            matrices = b.compute(select(equal(offsets, 0), 1, matrices))?;
        }

        // `x @ a = y` is the transpose of `a.T @ x.T = y.T`.
        if self.is_transposed == self.is_left {
            matrices = b.transpose_matrices(matrices)?;
            is_lower = !is_lower;
        }
        if self.is_left {
            return solve_triangular(b, matrices, sides, is_lower);
        }
        let sides = b.transpose_matrices(sides)?;
        let solutions = solve_triangular(b, matrices, sides, is_lower)?;
        b.transpose_matrices(solutions)
    }
}
