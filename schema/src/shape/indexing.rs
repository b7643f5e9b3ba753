//! Rules for operators that read or write at indices.

use smallvec::smallvec;

use super::{Args, Inferred, Result, agree, axis_index, dims_or_unranked, one, ranked, require};
use crate::{DType, Dim, Shape, TensorType};

fn indices(x: Args, index: usize) -> Result<Shape> {
    let indices = x.get(index)?;
    require!(
        indices.dtype.is_integer(),
        "the indices are {indices}, but must be integers"
    );
    Ok(indices.shape)
}

pub(crate) fn gather(x: Args, axis: i32, batch_dims: i32) -> Inferred {
    let input = x.get(0)?;
    let (mut dims, picks) = dims_or_unranked!(input.shape.zip(indices(x, 1)?), input.dtype);
    let axis = axis_index(axis, dims.len())?;

    let batch = if batch_dims < 0 {
        axis_index(batch_dims, picks.len())?
    } else {
        batch_dims as usize
    };
    require!(
        batch <= axis.min(picks.len()),
        "{batch} batch dimensions are too many"
    );
    for index in 0..batch {
        dims[index] = agree(dims[index], picks[index])?;
    }

    // The axis gives way to those of the indices, less the batch, which the input has already.
    dims.remove(axis);
    dims.insert_from_slice(axis, &picks[batch..]);
    ranked(input.dtype, dims)
}

pub(crate) fn gather_nd(x: Args) -> Inferred {
    let input = x.get(0)?;
    let (dims, mut picks) = dims_or_unranked!(input.shape.zip(indices(x, 1)?), input.dtype);

    let depth = picks.remove(axis_index(-1, picks.len())?);
    let depth = dims_or_unranked!(depth.known(), input.dtype) as usize;
    require!(
        depth <= dims.len(),
        "indices of depth {depth} exceed rank {}",
        dims.len()
    );
    ranked(input.dtype, picks.iter().chain(&dims[depth..]).copied())
}

/// The table's rows, as floats if the table is quantized and the result is declared so.
pub(crate) fn embedding_lookup(x: Args) -> Inferred {
    indices(x, 0)?;
    with_rows(x.get(1)?, x.dims::<1>(0)?[0], 1)
}

/// `input` with its first `replaced` axes replaced by one of `rows`.
fn with_rows(input: TensorType, rows: Dim, replaced: usize) -> Inferred {
    let dims = dims_or_unranked!(&input.shape, input.dtype);
    require!(
        replaced <= dims.len(),
        "{input} needs at least rank {replaced}"
    );
    ranked(
        input.dtype,
        [rows].into_iter().chain(dims[replaced..].iter().copied()),
    )
}

/// One operand gives the shape, and another the element type.
pub(crate) fn shaped_by(x: Args, shape: usize, values: usize) -> Inferred {
    indices(x, 0)?;
    one(x.get(values)?.dtype, x.integers(shape)?)
}

pub(crate) fn one_hot(x: Args, axis: i32) -> Inferred {
    let dtype = x.matching(3, 2)?.dtype;
    let mut dims = dims_or_unranked!(indices(x, 0)?, dtype);
    dims.insert(axis_index(axis, dims.len() + 1)?, x.scalar(1)?);
    ranked(dtype, dims)
}

pub(crate) fn coordinates(x: Args) -> Inferred {
    ranked(DType::I64, [Dim::Unknown, super::rank_of(&x.get(0)?)])
}

pub(crate) fn unique(x: Args, index_type: DType) -> Inferred {
    require!(index_type.is_index(), "indices cannot be {index_type}");
    Ok(smallvec![
        TensorType::new(x.get(0)?.dtype, [Dim::Unknown]),
        TensorType::new(index_type, x.dims::<1>(0)?)
    ])
}

pub(crate) fn sorted_segments(x: Args) -> Inferred {
    indices(x, 1)?;
    with_rows(x.get(0)?, Dim::Unknown, 1)
}

pub(crate) fn segments(x: Args) -> Inferred {
    let input = x.get(0)?;
    let ids = dims_or_unranked!(indices(x, 1)?, input.dtype);
    for (&size, &id_size) in input.shape.iter().flatten().zip(&ids) {
        agree(size, id_size)?;
    }
    with_rows(input, x.scalar(2)?, ids.len())
}

pub(crate) fn matrix_diag(x: Args) -> Inferred {
    let input = x.get(0)?;
    let mut dims = dims_or_unranked!(input.shape, input.dtype);
    dims.push(dims[axis_index(-1, dims.len())?]);
    ranked(input.dtype, dims)
}

pub(crate) fn suppression(x: Args, with_scores: bool) -> Inferred {
    let [boxes, corners] = x.dims(0)?;
    let [scores] = x.dims(1)?;
    let limit = x.scalar(2)?;
    agree(boxes, scores)?;
    agree(corners, Dim::Known(4))?;

    let mut results: super::ResultTypes = smallvec![TensorType::new(DType::I32, [limit])];
    if with_scores {
        results.push(TensorType::new(DType::F32, [limit]));
    }
    results.push(TensorType::new(DType::I32, []));
    Ok(results)
}

pub(crate) fn multinomial(x: Args) -> Inferred {
    let [batch, _] = x.dims(0)?;
    ranked(DType::I64, [batch, x.scalar(1)?])
}

pub(crate) fn lookup(x: Args) -> Inferred {
    one(x.get(2)?.dtype, x.get(1)?.shape)
}
