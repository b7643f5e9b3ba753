//! Pads and crops by sizes that are known only at run time.
//!
//! LiteRT evaluates SHAPE, GATHER, MUL and a few others while it plans, but not MINIMUM or SUB, which would make every
//! tensor after them dynamic. It does clamp the bounds of a slice, so sizes are compared by measuring one.

use tflconv_schema::shape::slicing::Masks;
use tflconv_schema::{DType, Dim, Op};

use crate::build::Builder;
use crate::error::Result;
use crate::ir::{Constant, Value};

/// How many joins and pads are followed back to find a lower bound.
const MAX_DEPTH: usize = 4;
/// How many parts of each join are.
const MAX_PARTS: usize = 8;

/// A size that `dim` certainly reaches.
pub(super) fn lower_bound(b: &Builder, dim: Dim) -> i64 {
    lower_bound_within(b, dim, MAX_DEPTH).unwrap_or(0)
}

fn lower_bound_within(b: &Builder, dim: Dim, depth: usize) -> Option<i64> {
    if let Some(size) = dim.known() {
        return Some(size);
    }

    let first = b.source_of(dim)?;
    let axis = b.dims(first).ok()?.iter().position(|&other| other == dim)?;
    let of = |x: Value| lower_bound_within(b, b.dims(x).ok()?[axis], depth.checked_sub(1)?);

    match b.builtin(first)? {
        (Op::Concatenation { .. }, parts) => Some(
            parts
                .iter()
                .take(MAX_PARTS)
                .filter_map(|&part| of(part))
                .sum(),
        ),
        (Op::Pad | Op::PadV2 | Op::MirrorPad { .. }, &[x, margins, ..]) => {
            let margins = b.constant_integers(margins)?;
            // XNNPACK merges a PAD into the convolution after it, which then sees the empty operand.
            let unpadded @ 1.. = of(x)? else {
                return None;
            };
            Some(unpadded + margins[2 * axis] + margins[2 * axis + 1])
        }
        _ => None,
    }
}

/// `x` with zeros appended until it has the `least` size on each axis. Every size of it is `at_least` already.
pub(super) fn pad(b: &mut Builder, x: Value, least: &[i64], at_least: i64) -> Result<Value> {
    let mut margins = vec![b.int(0); 2 * least.len()];
    let mut is_padded = false;
    for (axis, (dim, &least)) in b.dims(x)?.into_iter().zip(least).enumerate() {
        if lower_bound(b, dim).max(at_least) < least {
            margins[2 * axis + 1] = shortfall(b, dim, least)?;
            is_padded = true;
        }
    }
    if is_padded {
        b.pad(x, &margins, None)
    } else {
        Ok(x)
    }
}

/// The first entries of `x` on each axis, as many as `dims` says.
pub(super) fn crop(b: &mut Builder, x: Value, dims: &[Dim]) -> Result<Value> {
    let found = b.dims(x)?;
    if found[..] == *dims {
        return Ok(x);
    }

    let mut ends = Vec::new();
    let mut whole_axes = 0;
    for (axis, (&wanted, found)) in dims.iter().zip(found).enumerate() {
        if wanted == found {
            whole_axes |= 1 << axis;
            ends.push(b.int(0));
        } else {
            ends.push(b.size(wanted)?);
        }
    }

    // SLICE is dynamic on any operand that has an open size.
    let operands = [
        x,
        b.ints(&vec![0; dims.len()]),
        b.vector(&ends)?,
        b.ints(&vec![1; dims.len()]),
    ];
    let masks = Masks {
        end: whole_axes,
        ..Masks::default()
    };
    let cropped = b.emit(masks.to_op(), &operands)?;
    b.assume_dims(cropped, dims);
    Ok(cropped)
}

/// `x`, or zeros in its place if `dim` is 0. Unlike a product with zero, cropping it all and padding
/// it again also clears a NaN.
pub(super) fn clear_if_empty(b: &mut Builder, x: Value, dim: Dim) -> Result<Value> {
    let dims = b.dims(x)?;
    let last = dims.len() - 1;
    let width = b.size(dims[last])?;
    let [is_kept, is_cleared] = [reaches(b, dim, 1)?, shortfall(b, dim, 1)?];

    let kept = b.mul(width, is_kept)?;
    let mut cropped_dims = dims.clone();
    cropped_dims[last] = b.name_size(kept);
    let cropped = crop(b, x, &cropped_dims)?;

    let mut margins = vec![b.int(0); 2 * dims.len()];
    margins[2 * last + 1] = b.mul(width, is_cleared)?;
    let cleared = b.pad(cropped, &margins, None)?;
    b.assume_dims(cleared, &dims);
    Ok(cleared)
}

/// `max(least - size, 0)`
fn shortfall(b: &mut Builder, dim: Dim, least: i64) -> Result<Value> {
    slice_length(b, least, [dim, Dim::Known(least)])
}

/// 1 if `dim` is at least `least`, and otherwise 0.
pub(super) fn reaches(b: &mut Builder, dim: Dim, least: i64) -> Result<Value> {
    slice_length(b, least, [Dim::Known(least - 1), dim])
}

/// The length of `x[begin:end]`, for an `x` of `length`.
fn slice_length(b: &mut Builder, length: i64, [begin, end]: [Dim; 2]) -> Result<Value> {
    let x = b.literal(Constant::zero(DType::I32)?.repeated(&[length as usize])?);
    let operands = [x, b.sizes(&[begin])?, b.sizes(&[end])?, b.ints(&[1])];
    let part = b.emit(Masks::default().to_op(), &operands)?;
    b.size_on(part, 0)
}

/// The size that `operands` broadcast to on an axis that is counted from the end, from 1.
pub(super) fn broadcast(b: &mut Builder, operands: &[Value], from_end: usize) -> Result<Value> {
    let mut sizes = Vec::new();
    for &x in operands {
        let dims = b.dims(x)?;
        if let Some(axis) = dims.len().checked_sub(from_end) {
            sizes.push(b.sizes(&dims[axis..=axis])?);
        }
    }

    let mut common = sizes[0];
    for &size in &sizes[1..] {
        common = b.emit(Op::BroadcastArgs, &[common, size])?;
    }
    // GATHER of the only element would be simplified to a SQUEEZE, which is not evaluated ahead.
    b.product(common)
}
