//! Rules for the operators with which old text models make their features.

use smallvec::smallvec;

use super::{Args, Inferred, ShapeError, agree, dims_or_unranked, ranked, require};
use crate::{DType, Dim, LshKind, TensorType};

/// The last axis of the ids is combined away, and the first axis of the table is picked from.
pub(crate) fn sparse_lookup(x: Args) -> Inferred {
    let table = dims_or_unranked!(x.get(4)?.shape, DType::F32);
    let mut dims = dims_or_unranked!(x.integers(2)?, DType::F32);
    require!(table.len() >= 2, "the table needs at least rank 2");
    require!(!dims.is_empty(), "the ids need at least rank 1");

    dims.pop();
    dims.extend_from_slice(&table[1..]);
    ranked(DType::F32, dims)
}

pub(crate) fn table_lookup(x: Args) -> Inferred {
    let [wanted] = x.dims(0)?;
    let [keys] = x.dims(1)?;

    let mut rows = x.get(2)?;
    if let Some(dims) = &mut rows.shape {
        require!(!dims.is_empty(), "the values need at least rank 1");
        agree(dims[0], keys)?;
        dims[0] = wanted;
    }
    Ok(smallvec![rows, TensorType::new(DType::U8, [wanted])])
}

pub(crate) fn lsh_projection(x: Args, kind: LshKind) -> Inferred {
    let [hashes, bits] = x.dims(0)?;
    match kind {
        LshKind::Sparse => ranked(DType::I32, [hashes]),
        LshKind::Dense => ranked(DType::I32, [hashes * bits]),
        LshKind::Unknown => Err(ShapeError("it is neither sparse nor dense".into())),
    }
}

pub(crate) fn skip_gram(x: Args) -> Inferred {
    let sentence = x.get(0)?;
    require!(
        sentence.dtype == DType::String,
        "{sentence} is not a string"
    );
    ranked(DType::String, [Dim::Unknown])
}
