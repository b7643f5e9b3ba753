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
    let known: Option<Vec<i64>> = axes
        .as_ref()
        .and_then(|axes| axes.iter().map(|axis| axis.known()).collect());
    let Some(known) = known else {
        // Axes may repeat, so their count gives the rank only if there is one.
        return match axes.as_deref() {
            _ if keep_dims => ranked(dtype, unknown(dims.len())),
            Some([_]) => ranked(dtype, unknown(dims.len() - 1)),
            _ => one(dtype, None),
        };
    };

    require!(dims.len() <= 64, "rank {} is too high", dims.len());
    let mut reduced = 0u64;
    for axis in known {
        reduced |= 1 << axis_index(axis, dims.len())?;
    }

    let mut result = crate::Dims::new();
    for (axis, &dim) in dims.iter().enumerate() {
        if reduced >> axis & 1 == 0 {
            result.push(dim);
        } else if keep_dims {
            result.push(Dim::Known(1));
        }
    }
    ranked(dtype, result)
}

pub(crate) fn top_k(x: Args) -> Inferred {
    let TensorType { dtype, mut shape } = x.get(0)?;
    let k = x.scalar(1)?;
    if let Some(dims) = &mut shape {
        let last = axis_index(-1, dims.len())?;
        require!(
            !super::exceeds(k, dims[last]),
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
