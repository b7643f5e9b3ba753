//! Rules for operators that work along axes.

use smallvec::smallvec;

use super::{Args, Inferred, axis_index, dims_or_unranked, one, ranked, require, unknown};
use crate::{DType, Dim, TensorType};

pub(crate) fn reduce(x: Args, keep_dims: bool) -> Inferred {
    let input = x.get(0)?;
    over_axes(x, input.dtype, keep_dims)
}

pub(crate) fn arg(x: Args, index_type: DType) -> Inferred {
    require!(index_type.is_index(), "indices cannot be {index_type}");
    x.scalar(1)?;
    over_axes(x, index_type, false)
}

fn over_axes(x: Args, dtype: DType, keep_dims: bool) -> Inferred {
    let dims = dims_or_unranked!(x.get(0)?.shape, dtype);
    if dims.is_empty() {
        return ranked(dtype, dims);
    }
    let axes = x.integers(1)?;
    let Some(known) = axes
        .as_ref()
        .filter(|axes| axes.iter().all(|axis| axis.known().is_some()))
    else {
        // Axes may repeat, so their count gives the rank only if there is one.
        let rank = if keep_dims {
            Some(dims.len())
        } else {
            axes.filter(|axes| axes.len() == 1).map(|_| dims.len() - 1)
        };
        return one(dtype, rank.map(unknown));
    };
    let mut reduced = 0u64;
    require!(dims.len() <= 64, "rank {} is too high", dims.len());
    for axis in known.iter().filter_map(|axis| axis.known()) {
        reduced |= 1 << axis_index(axis, dims.len())?;
    }
    let result = dims
        .iter()
        .enumerate()
        .filter_map(|(axis, &dim)| match reduced >> axis & 1 {
            0 => Some(dim),
            _ => keep_dims.then_some(Dim::Known(1)),
        });
    ranked(dtype, result)
}

pub(crate) fn top_k(x: Args) -> Inferred {
    let (TensorType { dtype, mut shape }, k) = (x.get(0)?, x.scalar(1)?);
    if let Some(dims) = &mut shape {
        let last = axis_index(-1, dims.len())?;
        require!(
            k.known()
                .zip(dims[last].known())
                .is_none_or(|(k, size)| k <= size),
            "k = {k} exceeds {}",
            dims[last]
        );
        dims[last] = k;
    }
    Ok(smallvec![
        TensorType {
            dtype,
            shape: shape.clone()
        },
        TensorType {
            dtype: DType::I32,
            shape
        }
    ])
}
