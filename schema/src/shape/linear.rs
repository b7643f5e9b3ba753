//! Rules for matrix products and transforms.

use super::{
    Args, Inferred, Result, agree, axis_index, broadcast, dims_or_unranked, divide, ranked, require,
};
use crate::{DType, Dim, Dims};

/// Checks that the optional operand `index` has one element for each of `channels`.
pub(super) fn bias(x: Args, index: usize, channels: Dim) -> Result<Dim> {
    match x.optional(index) {
        Some(bias) => agree(channels, bias.element_count()),
        None => Ok(channels),
    }
}

pub(crate) fn fully_connected(x: Args, keep_dims: bool) -> Inferred {
    let input = x.get(0)?;
    let [units, depth] = x.dims(1)?;
    let units = bias(x, 2, units)?;

    if keep_dims {
        let mut dims = dims_or_unranked!(input.shape, input.dtype);
        agree(dims.remove(axis_index(-1, dims.len())?), depth)?;
        return ranked(input.dtype, dims.into_iter().chain([units]));
    }

    // The input is cut into rows of `depth`, whatever its own shape.
    let rows = match (input.shape.as_deref(), depth.known()) {
        (Some([rows @ .., last]), _) if last.is_same(depth) => Dim::product(rows),
        (_, Some(depth)) if input.element_count().known().is_some() => {
            divide(input.element_count(), depth)?
        }
        _ => Dim::Unknown,
    };
    ranked(input.dtype, [rows, units])
}

pub(crate) fn batch_mat_mul(x: Args, adj_x: bool, adj_y: bool) -> Inferred {
    let left = x.get(0)?;
    let right = x.get(1)?;
    let (left_dims, right_dims) = dims_or_unranked!(left.shape.zip(right.shape), left.dtype);

    let split = |dims: &[Dim], adjoint: bool| {
        require!(
            dims.len() >= 2,
            "an operand of rank {} is no matrix",
            dims.len()
        );
        let (batch, matrix) = dims.split_at(dims.len() - 2);
        Ok((
            Some(Dims::from(batch)),
            matrix[usize::from(adjoint)],
            matrix[usize::from(!adjoint)],
        ))
    };

    let (left_batch, rows, left_depth) = split(&left_dims, adj_x)?;
    let (right_batch, right_depth, columns) = split(&right_dims, adj_y)?;
    agree(left_depth, right_depth)?;

    let mut dims = broadcast(&left_batch, &right_batch)?.unwrap_or_default();
    dims.extend([rows, columns]);
    ranked(left.dtype, dims)
}

pub(crate) fn rfft2d(x: Args) -> Inferred {
    let mut dims = dims_or_unranked!(x.get(0)?.shape, DType::C64);
    let batch = axis_index(-2, dims.len())?;
    let lengths = x.exactly(1, 2)?;

    // The spectrum of real numbers is symmetric, so half of the last axis is left out.
    dims[batch] = lengths[0];
    dims[batch + 1] = lengths[1].map(|length| length / 2 + 1);
    ranked(DType::C64, dims)
}
