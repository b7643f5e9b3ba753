//! Padding, where a negative margin crops.

use tflconv_schema::shape::slicing::Masks;
use tflconv_schema::{DType, Op};

use super::integers::{as_indices, as_sizes, is_natural, scalars};
use super::{Family, Node, axis_positions, constant_input_or_attr, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::slices::Subscripts;
use crate::error::{Result, ensure};
use crate::ir::{Constant, Value, Values};

pub(super) const LOWERINGS: Family = &[(&["Pad"], pad), (&["CenterCropPad"], center_crop_pad)];

/// The `i32` scalars that say how much to add before and after one axis.
pub(super) type Margins = [Value; 2];

#[derive(Clone, Copy)]
pub(super) enum Mode {
    /// This scalar, or zero.
    Constant(Option<Value>),
    Reflect,
    Edge,
    Wrap,
}

fn pad(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x], [pads, value, axes]) = node.inputs_and_options()?;
    let pads = match pads {
        Some(pads) => as_sizes(b, pads)?,
        None => {
            let pads: Vec<i64> = node.attr("pads")?;
            let pads = b.literal(Constant::from_integers(DType::I64, &[pads.len()], pads));
            as_indices(b, pads)?
        }
    };
    let pads = scalars(b, pads, "the pads")?;

    let rank = b.rank(x)?;
    let axes = constant_input_or_attr(node, b, axes, "axes")?
        .unwrap_or_else(|| (0..rank as i64).collect());
    ensure!(
        pads.len() == 2 * axes.len(),
        "it has {} pads for {} axes",
        pads.len(),
        axes.len()
    );
    let mut margins = vec![[b.int(0); 2]; rank];
    for (entry, axis) in axis_positions(b, x, &axes)?.into_iter().enumerate() {
        margins[axis] = [pads[entry], pads[entry + axes.len()]];
    }

    let value = match (value, node.optional::<f32>("value")?) {
        (Some(value), _) if b.constant(value).is_some_and(|value| value.count() == 0) => None,
        (Some(value), _) => Some(b.reshape(value, &[])?),
        (None, Some(number)) => Some(b.scalar(b.dtype(x)?, number)?),
        (None, None) => None,
    };
    let value = value.filter(|&value| b.splat_value(value) != Some(0.0));
    let modes = [
        ("constant", Mode::Constant(value)),
        ("reflect", Mode::Reflect),
        ("edge", Mode::Edge),
        ("wrap", Mode::Wrap),
    ];
    one(pad_or_crop(b, x, &margins, node.choice("mode", &modes)?))
}

/// Crops first, so that what is added follows from what is left.
pub(super) fn pad_or_crop(
    b: &mut Builder,
    mut x: Value,
    margins: &[Margins],
    mode: Mode,
) -> Result<Value> {
    let mut added = Vec::new();
    for (axis, &[before, after]) in margins.iter().enumerate() {
        if is_natural(b, before) && is_natural(b, after) {
            added.extend([before, after]);
            continue;
        }

        x = crop(b, x, axis, [before, after])?;
        added.extend([b.maximum(before, 0)?, b.maximum(after, 0)?]);
    }

    match mode {
        Mode::Constant(value) => b.pad(x, &added, value),
        Mode::Reflect => {
            let paddings = b.vector(&added)?;
            let paddings = b.reshape(paddings, &[-1, 2])?;
            b.emit(Op::MirrorPad { symmetric: false }, &[x, paddings])
        }
        Mode::Edge => pad_by_gathering(b, x, &added, |position, size| clamp(position, 0, size - 1)),
        Mode::Wrap => pad_by_gathering(b, x, &added, floor_mod),
    }
}

/// Takes off what the negative ones of two margins say.
fn crop(b: &mut Builder, x: Value, axis: usize, [before, after]: Margins) -> Result<Value> {
    let rank = b.rank(x)?;
    let mut begin = vec![b.int(0); rank];
    let mut end = begin.clone();
    let mut masks = Masks {
        end: (1 << rank) - 1,
        ..Masks::default()
    };
    begin[axis] = b.compute(maximum(-before, 0))?;

    // A negative end counts from the end by itself, but 0 does not.
    if !is_natural(b, after) {
        masks.end ^= 1 << axis;
        end[axis] = b.compute(select(less(after, 0), after, i32::MAX))?;
    }

    let vectors = [b.vector(&begin)?, b.vector(&end)?, b.ints(&vec![1; rank])];
    Subscripts::new(b, vectors, masks)?.take(b, x)
}

/// `source` gives, for a position beyond an axis of a size, the one within that it repeats.
fn pad_by_gathering(
    b: &mut Builder,
    mut x: Value,
    added: &[Value],
    source: fn(Formula, Value) -> Formula,
) -> Result<Value> {
    for (axis, margins) in added.chunks(2).enumerate() {
        if margins
            .iter()
            .all(|&margin| b.splat_value(margin) == Some(0.0))
        {
            continue;
        }

        let size = b.size_on(x, axis as i64)?;
        let padded_size = b.compute(size + margins[0] + margins[1])?;
        let positions = b.iota(padded_size)?;
        let sources = b.compute(source(positions - margins[0], size))?;
        x = b.gather(x, sources, axis as i32)?;
    }
    Ok(x)
}

/// An odd difference takes one more from the end, or adds one more there.
fn center_crop_pad(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, shape] = node.inputs()?;
    let shape = as_sizes(b, shape)?;
    let sizes = scalars(b, shape, "the shape")?;
    let rank = b.rank(x)?;
    let axes = node.attr_or("axes", (0..rank as i64).collect::<Vec<_>>())?;
    ensure!(
        sizes.len() == axes.len(),
        "it has {} sizes for {} axes",
        sizes.len(),
        axes.len()
    );

    let mut margins = vec![[b.int(0); 2]; rank];
    for (axis, size) in axis_positions(b, x, &axes)?.into_iter().zip(sizes) {
        let growth = size - b.size_on(x, axis as i64)?;
        let before = b.compute(&growth / 2)?;
        margins[axis] = [before, b.compute(growth - before)?];
    }
    one(pad_or_crop(b, x, &margins, Mode::Constant(None)))
}
