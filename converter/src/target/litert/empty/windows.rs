//! Stand-ins for the input of a sliding window, which explicit margins often lie around.

use tflconv_schema::{Dim, Op};

use super::kernels::LeastSizes;
use super::{StandIns, reshape_stand_in, sizes};
use crate::build::Builder;
use crate::error::Result;
use crate::ir::Value;

impl StandIns {
    /// If `x` is a PAD whose margins are one short of the window, the same PAD of a stand-in.
    ///
    /// That is no stand-in for `x`, which is never empty. But it differs from `x` only if the window's result is
    /// empty, and it saves a crop and a pad in each layer of a causal network.
    pub(super) fn pad_inside_margins(
        &self,
        b: &mut Builder,
        x: Value,
        least: &LeastSizes,
    ) -> Result<Option<Value>> {
        // A convolution over one axis gets its second by a reshape.
        let padded = match b.builtin(x) {
            Some((op, from)) if op.is_reshape() && super::keeps_emptiness(b, op, from) => from[0],
            _ => x,
        };
        let Some((Op::Pad, &[source, margins])) = b.builtin(padded) else {
            return Ok(None);
        };

        let one_entry_is_enough = |(axis, dim): (usize, Dim)| {
            let least = least.of(0, axis);
            let (_, least_of_source) = without_margins(b, dim, least);
            least_of_source == 1 || dim.known().is_some_and(|size| size >= least)
        };
        if b.constant(margins).is_none()
            || !b.dims(x)?.into_iter().enumerate().all(one_entry_is_enough)
        {
            return Ok(None);
        }

        let stand_in = match self.of.get(&source) {
            Some(&stand_in) => stand_in,
            None => sizes::pad(b, source, &vec![1; b.rank(source)?], 0)?,
        };
        let stand_in = b.emit(Op::Pad, &[stand_in, margins])?;
        reshape_stand_in(b, padded, stand_in, &b.ty(x)?.clone()).map(Some)
    }
}

/// The true size on `axis` of a window's result, given that of its stand-in `padded`.
pub(super) fn positions(
    b: &mut Builder,
    op: &Op,
    dim: Dim,
    least: i64,
    padded: Value,
    axis: usize,
) -> Result<Value> {
    let (source, least_of_source) = without_margins(b, dim, least);
    if least_of_source == 1 && has_unit_strides(op) {
        return b.size(source);
    }

    // It has as many positions as on the stand-in, unless it does not fit at all.
    let count = b.size_on(padded, axis as i64)?;
    if least_of_source <= 0 {
        return Ok(count);
    }
    let fits = sizes::reaches(b, source, least_of_source)?;
    b.mul(count, fits)
}

/// The size that a constant PAD made `dim` of, and what is left of `least` once its margins are taken off.
fn without_margins(b: &Builder, dim: Dim, least: i64) -> (Dim, i64) {
    match unpadded(b, dim) {
        Some((source, margins)) => (source, least - margins),
        None => (dim, least),
    }
}

/// The size that a constant PAD made `dim` of, and how much it added.
fn unpadded(b: &Builder, dim: Dim) -> Option<(Dim, i64)> {
    let padded = b.source_of(dim)?;
    let (Op::Pad, &[source, margins]) = b.builtin(padded)? else {
        return None;
    };

    let axis = b
        .dims(padded)
        .ok()?
        .iter()
        .position(|&other| other == dim)?;
    let margins = b.constant_integers(margins)?;
    Some((
        b.dims(source).ok()?[axis],
        margins[2 * axis] + margins[2 * axis + 1],
    ))
}

fn has_unit_strides(op: &Op) -> bool {
    matches!(
        op,
        Op::Conv2d {
            stride_w: 1,
            stride_h: 1,
            ..
        } | Op::DepthwiseConv2d {
            stride_w: 1,
            stride_h: 1,
            ..
        }
    )
}
