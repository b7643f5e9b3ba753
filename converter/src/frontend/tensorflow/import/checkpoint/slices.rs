//! Boxes within a tensor. A checkpoint may store a tensor in pieces, and a variable may be one piece.

use std::ops::Range;

use tflconv_schema::DType;

use crate::error::{Error, Result, bail, ensure};
use crate::frontend::tensorflow::import::proto::TensorSliceProto;
use crate::frontend::tensorflow::import::tensor;
use crate::ir::Constant;

/// A range on each axis.
pub(super) type Slice = Vec<Range<usize>>;

pub(super) fn whole(shape: &[usize]) -> Slice {
    shape.iter().map(|&size| 0..size).collect()
}

pub(super) fn sizes(slice: &Slice) -> Vec<usize> {
    slice.iter().map(Range::len).collect()
}

fn range(start: i64, length: Option<i64>, size: usize) -> Option<Range<usize>> {
    let Some(length) = length.filter(|&length| length != -1) else {
        return Some(0..size);
    };
    let start = usize::try_from(start).ok()?;
    Some(start..start.checked_add(length.try_into().ok()?)?).filter(|range| range.end <= size)
}

pub(super) fn from_proto(slice: &TensorSliceProto, shape: &[usize]) -> Result<Slice> {
    let ranges = slice
        .extent
        .iter()
        .zip(shape)
        .map(|(extent, &size)| range(extent.start, extent.length, size));
    let ranges = ranges
        .collect::<Option<Slice>>()
        .filter(|_| slice.extent.len() == shape.len());
    ranges.ok_or_else(|| Error::new("a slice lies outside the tensor"))
}

/// Reads the notation of restore ops: `5 2 3,2:-` is rows 3 and 4 of a 5 × 2 tensor. Empty means all.
pub(super) fn parse(text: &str, shape: &[usize]) -> Result<Slice> {
    if text.is_empty() {
        return Ok(whole(shape));
    }
    let Some((full, extents)) = text.rsplit_once(' ') else {
        bail!("the slice {text:?} is malformed")
    };

    let extent = |(extent, &size): (&str, &usize)| match extent.split_once(',') {
        Some((start, length)) => range(start.parse().ok()?, Some(length.parse().ok()?), size),
        None => (extent == "-").then_some(0..size),
    };
    let is_same_shape = full
        .split(' ')
        .map(|size| size.parse().ok())
        .eq(shape.iter().copied().map(Some));
    match extents
        .split(':')
        .zip(shape)
        .map(extent)
        .collect::<Option<Slice>>()
    {
        Some(slice) if is_same_shape && extents.split(':').count() == shape.len() => Ok(slice),
        _ => bail!("the slice {text:?} does not fit the saved shape {shape:?}"),
    }
}

/// The key of a piece's own entry. It is in a code that keeps the order of the name and the numbers.
pub(super) fn key(name: &[u8], slice: &TensorSliceProto) -> Vec<u8> {
    let mut key = [&[0], name, &[0, 1]].concat();
    let rank: Vec<u8> = slice
        .extent
        .len()
        .to_be_bytes()
        .into_iter()
        .skip_while(|&byte| byte == 0)
        .collect();
    key.push(rank.len() as u8);
    key.extend(rank);
    for number in slice
        .extent
        .iter()
        .flat_map(|extent| [extent.start, extent.length.unwrap_or(-1)])
    {
        // As many leading bits as there are bytes are flipped, from the sign that they would repeat.
        let bits = 64 - (number ^ (number >> 63)).leading_zeros() as usize;
        let length = bits / 7 + 1;
        let code = i128::from(number) ^ (((1 << length) - 1) << (7 * length));
        key.extend(&code.to_be_bytes()[16 - length..]);
    }
    key
}

pub(super) fn overlap(a: &Slice, b: &Slice) -> Option<Slice> {
    let common = a
        .iter()
        .zip(b)
        .map(|(a, b)| a.start.max(b.start)..a.end.min(b.end));
    common
        .map(|range| (!range.is_empty()).then_some(range))
        .collect()
}

/// The offset in `outer` of each row of `inner`, a row being a run along the last axis.
fn row_starts(inner: &Slice, outer: &Slice) -> Vec<usize> {
    let mut starts = vec![0];
    for (axis, (range, bounds)) in inner.iter().zip(outer).enumerate() {
        let count = if axis + 1 == inner.len() {
            1
        } else {
            range.len()
        };
        let indices = range.clone().take(count).map(|index| index - bounds.start);
        starts = starts
            .iter()
            .flat_map(|start| {
                indices
                    .clone()
                    .map(move |index| start * bounds.len() + index)
            })
            .collect();
    }
    starts
}

/// The `wanted` part of a tensor, from the pieces that overlap it.
pub(super) fn assemble(
    dtype: DType,
    wanted: &Slice,
    pieces: &[(Slice, Constant)],
) -> Result<Constant> {
    for (slice, piece) in pieces {
        ensure!(
            piece.dtype() == dtype && piece.shape() == sizes(slice),
            "a slice has the wrong type or shape"
        );
    }
    if let Some((_, piece)) = pieces.iter().find(|(slice, _)| slice == wanted) {
        return Ok(piece.clone());
    }
    let shape = sizes(wanted);
    Constant::checked_count(&shape)?;
    let commons = || {
        pieces
            .iter()
            .filter_map(|piece| Some((overlap(&piece.0, wanted)?, piece)))
    };
    let covered = commons()
        .map(|(common, _)| tensor::count(&sizes(&common)))
        .fold(0, usize::saturating_add);
    ensure!(
        covered == tensor::count(&shape),
        "the saved slices do not make up the tensor"
    );
    let Some(size) = dtype.size() else {
        bail!("slices of type {dtype} are not supported")
    };
    // Slices may share their data, so the size of the file does not bound that of the tensor.
    let mut bytes = Vec::new();
    ensure!(
        bytes
            .try_reserve_exact(covered.saturating_mul(size))
            .is_ok(),
        "its slices do not fit in memory"
    );
    bytes.resize(covered * size, 0);

    // The sizes add up, so an element that is saved twice means that another is missing.
    let mut is_filled = vec![false; covered];
    for (common, (slice, piece)) in commons() {
        let source = piece.bytes();
        let count = common.last().map_or(1, Range::len);
        let length = count * size;
        for (from, to) in row_starts(&common, slice)
            .into_iter()
            .zip(row_starts(&common, wanted))
        {
            ensure!(
                !is_filled[to..][..count].contains(&true),
                "the saved slices overlap"
            );
            is_filled[to..][..count].fill(true);
            bytes[to * size..][..length].copy_from_slice(&source[from * size..][..length]);
        }
    }
    Constant::from_bytes(dtype, &shape, bytes)
}
