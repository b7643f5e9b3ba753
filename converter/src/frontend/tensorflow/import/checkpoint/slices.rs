//! Boxes within a tensor. A checkpoint may store a tensor in pieces, and a variable may be one piece.

use std::ops::Range;

use tflconv_schema::DType;

use crate::error::{Result, bail, ensure};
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

/// `None` if it does not lie within `size`. Without a length, or with -1, it is the whole axis.
fn range(start: i64, length: Option<i64>, size: usize) -> Option<Range<usize>> {
    let length = match length {
        None | Some(-1) => return Some(0..size),
        Some(length) => usize::try_from(length).ok()?,
    };

    let start = usize::try_from(start).ok()?;
    let end = start.checked_add(length)?;
    if end <= size { Some(start..end) } else { None }
}

pub(super) fn from_proto(slice: &TensorSliceProto, shape: &[usize]) -> Result<Slice> {
    let extents = slice.extent.iter().zip(shape);
    let ranges = extents.map(|(extent, &size)| range(extent.start, extent.length, size));
    match ranges.collect() {
        Some(ranges) if slice.extent.len() == shape.len() => Ok(ranges),
        _ => bail!("a slice lies outside the tensor"),
    }
}

/// Reads the notation of restore ops: `5 2 3,2:-` is rows 3 and 4 of a 5 × 2 tensor. Empty means all.
pub(super) fn parse(text: &str, shape: &[usize]) -> Result<Slice> {
    if text.is_empty() {
        return Ok(whole(shape));
    }
    let Some((sizes, extents)) = text.rsplit_once(' ') else {
        bail!("the slice {text:?} is malformed")
    };

    let sizes: Option<Vec<usize>> = sizes.split(' ').map(|size| size.parse().ok()).collect();
    let fits = sizes.as_deref() == Some(shape) && extents.split(':').count() == shape.len();
    let ranges = extents
        .split(':')
        .zip(shape)
        .map(|(extent, &size)| parse_extent(extent, size));
    match ranges.collect() {
        Some(slice) if fits => Ok(slice),
        _ => bail!("the slice {text:?} does not fit the saved shape {shape:?}"),
    }
}

fn parse_extent(text: &str, size: usize) -> Option<Range<usize>> {
    if text == "-" {
        return Some(0..size);
    }
    let (start, length) = text.split_once(',')?;
    range(start.parse().ok()?, Some(length.parse().ok()?), size)
}

/// How the keys of all pieces of the tensor `name` start.
pub(super) fn key_prefix(name: &[u8]) -> Vec<u8> {
    [&[0], name, &[0, 1]].concat()
}

/// The key of a piece's own entry. It is in a code that keeps the order of the name and the numbers.
pub(super) fn key(name: &[u8], slice: &TensorSliceProto) -> Vec<u8> {
    let mut key = key_prefix(name);
    let rank = slice.extent.len().to_be_bytes();
    let digits: Vec<u8> = rank.into_iter().skip_while(|&byte| byte == 0).collect();
    key.push(digits.len() as u8);
    key.extend(digits);

    for extent in &slice.extent {
        push_signed(&mut key, extent.start);
        push_signed(&mut key, extent.length.unwrap_or(-1));
    }
    key
}

/// As many leading bits as there are bytes are flipped, from the sign that they would repeat.
fn push_signed(key: &mut Vec<u8>, number: i64) {
    let bits = 64 - (number ^ (number >> 63)).leading_zeros() as usize;
    let length = bits / 7 + 1;
    let code = i128::from(number) ^ (((1 << length) - 1) << (7 * length));
    key.extend(&code.to_be_bytes()[16 - length..]);
}

pub(super) fn overlap(a: &Slice, b: &Slice) -> Option<Slice> {
    let mut common = Slice::new();
    for (a, b) in a.iter().zip(b) {
        let range = a.start.max(b.start)..a.end.min(b.end);
        if range.is_empty() {
            return None;
        }
        common.push(range);
    }
    Some(common)
}

/// The offset in `outer` of each row of `inner`, a row being a run along the last axis.
fn row_starts(inner: &Slice, outer: &Slice) -> Vec<usize> {
    let mut starts = vec![0];
    for (axis, (range, bounds)) in inner.iter().zip(outer).enumerate() {
        // On the last axis, only the first element starts a row.
        let count = if axis + 1 == inner.len() {
            1
        } else {
            range.len()
        };

        let mut finer = Vec::with_capacity(starts.len() * count);
        for start in starts {
            for index in range.clone().take(count) {
                finer.push(start * bounds.len() + (index - bounds.start));
            }
        }
        starts = finer;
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
    // In the usual case nothing is copied, and the weights stay in the mapped file.
    if let Some((_, piece)) = pieces.iter().find(|(slice, _)| slice == wanted) {
        return Ok(piece.clone());
    }

    let shape = sizes(wanted);
    Constant::checked_count(&shape)?;
    let count = tensor::count(&shape);
    let overlaps = pieces
        .iter()
        .filter_map(|(slice, _)| overlap(slice, wanted));
    let covered = overlaps
        .map(|common| tensor::count(&sizes(&common)))
        .fold(0, usize::saturating_add);
    ensure!(
        covered == count,
        "the saved slices do not make up the tensor"
    );
    let Some(size) = dtype.size() else {
        bail!("slices of type {dtype} are not supported")
    };

    // Slices may share their data, so the size of the file does not bound that of the tensor.
    let mut bytes = Vec::new();
    let has_room = bytes.try_reserve_exact(count.saturating_mul(size)).is_ok();
    ensure!(has_room, "its slices do not fit in memory");
    bytes.resize(count * size, 0);

    // The sizes add up, so an element that is saved twice means that another is missing.
    let mut is_filled = vec![false; count];
    for (slice, piece) in pieces {
        let Some(common) = overlap(slice, wanted) else {
            continue;
        };
        let source = piece.bytes();
        let row = sizes(&common).pop().unwrap_or(1);

        for (from, to) in row_starts(&common, slice)
            .into_iter()
            .zip(row_starts(&common, wanted))
        {
            let filled = &mut is_filled[to..][..row];
            ensure!(!filled.contains(&true), "the saved slices overlap");
            filled.fill(true);
            bytes[to * size..][..row * size].copy_from_slice(&source[from * size..][..row * size]);
        }
    }
    Constant::from_bytes(dtype, &shape, bytes)
}
