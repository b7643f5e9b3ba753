//! Applies a builtin to its operands as they are stored.

use tflconv_schema::shape::slicing::Masks;
use tflconv_schema::{Class, Dim, Dims, Op, Role};

use super::frame::{Frame, axes_moved_by, rearranged};
use super::{one, reshapes};
use crate::build::Builder;
use crate::error::Result;
use crate::ir::{Value, Values};

/// Beyond this rank, several kernels need workarounds that cost more than a transpose.
const MAX_RANK: usize = 5;

/// What an open size is taken for when costs are compared.
const TYPICAL_SIZE: i64 = 8;

/// Whether the results of a builtin have the axes of its data, and it can be told their order.
pub(super) fn keeps_axes(op: &Op) -> bool {
    match op {
        Op::StridedSlice { .. } => {
            Masks::of(op).is_some_and(|masks| masks.ellipsis | masks.new_axis | masks.shrink == 0)
        }
        Op::Concatenation { .. }
        | Op::Split { .. }
        | Op::SplitV { .. }
        | Op::Slice
        | Op::DynamicUpdateSlice
        | Op::Pad
        | Op::PadV2
        | Op::MirrorPad { .. }
        | Op::Tile
        | Op::ReverseV2
        | Op::Cumsum { .. } => true,
        _ => op.is_elementwise() || op.is_broadcasting() || (op.is_reduction() && op.keeps_dims()),
    }
}

/// The results of `op`, if there is a way to them with fewer transposes before it. `wanted` is the
/// frame that suits their readers.
pub(super) fn sink(
    b: &mut Builder,
    op: &Op,
    operands: &[Value],
    wanted: Option<&Frame>,
) -> Result<Option<Values>> {
    let is_plain_tensor = |&x: &Value| b.rank(x).is_ok() && b[x].ty.quant_params().is_none();
    if operands.iter().all(|&x| b.constant(x).is_some())
        || !operands.iter().all(is_plain_tensor)
        || op.is(Class::Resource)
    {
        return Ok(None);
    }
    let Some(result) = b
        .infer(op, operands)?
        .first()
        .and_then(|ty| ty.shape.clone())
    else {
        return Ok(None);
    };

    if let Some(axes) = axes_moved_by(b, op, operands, &result) {
        // A reshape to a computed shape is a check too, unless the builder can prove it right.
        if *op == Op::Transpose
            || b.constant(*operands.last().expect("it has data")).is_some()
            || b.reshape_always_fits(op, operands)
        {
            return rearranged(b, operands[0], &axes).map(one);
        }
    }

    match *op {
        Op::Reshape => Ok(reshapes::sink(b, operands, &result, wanted)?.and_then(one)),
        // Measuring the transposed tensor would keep it alive.
        Op::Shape { index_type } if Frame::of_transposed(b, operands[0]).is_some() => {
            let sizes = b.sizes(&b.dims(operands[0])?)?;
            b.cast(sizes, index_type).map(one)
        }
        Op::Gather {
            axis,
            batch_dims: 0,
        } => gather(b, operands, axis),
        Op::ArgMax { .. } | Op::ArgMin { .. } => reduce(b, op, operands),
        Op::Softmax { .. }
        | Op::LogSoftmax
        | Op::FullyConnected {
            keep_dims: true, ..
        } => on_last_axis(b, op, operands),
        _ if op.is_reduction() => reduce(b, op, operands),
        _ if keeps_axes(op) => in_best_frame(b, op, operands, &result, wanted),
        _ => Ok(None),
    }
}

fn volume(dims: &[Dim]) -> i64 {
    dims.iter()
        .map(|dim| dim.known().unwrap_or(TYPICAL_SIZE))
        .fold(1, i64::saturating_mul)
}

/// Of the frames that `tensors` come in, the one that leaves the fewest elements to transpose, unless that is the plain one.
fn best_frame(
    b: &Builder,
    tensors: &[Value],
    result: &[Dim],
    wanted: Option<&Frame>,
) -> Option<Frame> {
    let rank = result.len();
    let long_axes = || (0..rank).filter(|&axis| result[axis] != Dim::Known(1));
    let plain = Frame::new((0..rank).map(Some).collect(), rank);
    let wanted = wanted.map_or(plain.clone(), |frame| frame.clone().with_axes(long_axes()));

    // Constants are transposed for free.
    let mut stored: Vec<(Dims, Frame)> = Vec::new();
    for &x in tensors.iter().filter(|&&x| b.constant(x).is_none()) {
        stored.push((b.dims(x).ok()?, Frame::of(b, x)?.widened(rank)));
    }
    let cost = |frame: &Frame| {
        let sides = stored
            .iter()
            .map(|(dims, own)| (&dims[..], own))
            .chain([(result, &wanted)]);
        let differing = sides.filter(|(dims, own)| own.order(dims) != frame.order(dims));
        differing
            .map(|(dims, _)| volume(dims))
            .fold(0, i64::saturating_add)
    };

    // Where only axes of size 1 differ, an operand that is stored as it is named sets the frame.
    // Small tensors cannot tell which of their axes is which, and would be reshaped back and forth.
    let has_plain_operand = stored.iter().any(|(_, frame)| frame.is_plain());
    if has_plain_operand && cost(&plain) == 0 {
        return None;
    }

    // Among equals, the frame of the largest operand spares it a reshape.
    let candidates = stored
        .iter()
        .map(|(dims, frame)| (frame.clone().with_axes(long_axes()), volume(dims)));
    let (best, _) =
        candidates.min_by_key(|(frame, size)| (cost(frame), -size, frame.is_plain()))?;
    if best.is_plain() { None } else { Some(best) }
}

fn in_best_frame(
    b: &mut Builder,
    op: &Op,
    operands: &[Value],
    result: &[Dim],
    wanted: Option<&Frame>,
) -> Result<Option<Values>> {
    let is_tensor = |position: &usize| {
        op.role(*position) != Some(Role::Index)
            && b.rank(operands[*position]) != Ok(0)
            && !(*op == Op::PadV2 && *position == 2)
    };
    let positions: Vec<usize> = (0..operands.len()).filter(is_tensor).collect();
    let tensors: Values = positions
        .iter()
        .map(|&position| operands[position])
        .collect();
    let Some(mut frame) = best_frame(b, &tensors, result, wanted) else {
        return Ok(None);
    };

    let is_pointwise = op.is_elementwise() || op.is_broadcasting();
    if !is_pointwise {
        frame = frame.with_all_axes();
    }
    if frame.stored_axes().len() > MAX_RANK.max(result.len()) {
        return Ok(None);
    }

    let mut op = op.clone();
    let mut stored = Values::from(operands);
    if !is_pointwise && !translate_axes(b, &mut op, &mut stored, &frame)? {
        return Ok(None);
    }
    for position in positions {
        stored[position] = frame.enter(b, operands[position])?;
    }

    let results = b.emit_all(op, &stored)?;
    results
        .into_iter()
        .map(|result| frame.leave(b, result))
        .collect::<Result<_>>()
        .map(Some)
}

/// Rewrites the options and operands that name axes, or have an entry for each. Returns whether it could.
fn translate_axes(
    b: &mut Builder,
    op: &mut Op,
    operands: &mut [Value],
    frame: &Frame,
) -> Result<bool> {
    let position = |axis: i64| {
        frame
            .position(axis.rem_euclid(frame.rank() as i64) as usize)
            .expect("the frame has all axes")
    };

    // Each entry is an operand that has a number for each axis, and the number that leaves an axis alone.
    let lists: &[(usize, i64)] = match op {
        Op::Concatenation { axis, .. } => {
            *axis = position((*axis).into()) as i32;
            &[]
        }
        Op::Split { .. } | Op::SplitV { .. } | Op::ReverseV2 | Op::Cumsum { .. } => {
            let at = match op {
                Op::Split { .. } => 0,
                _ => operands.len() - 1,
            };
            let Some(axes) = b.constant_integers(operands[at]) else {
                return Ok(false);
            };
            let axes: Vec<i64> = axes.into_iter().map(|axis| position(axis) as i64).collect();
            let axes = b.ints(&axes);
            operands[at] = b.reshape_to(axes, &b.dims(operands[at])?)?;
            &[]
        }
        Op::StridedSlice {
            begin_mask,
            end_mask,
            ..
        } => {
            for mask in [begin_mask, end_mask] {
                let bits = frame
                    .stored_axes()
                    .iter()
                    .map(|axis| axis.map_or(1, |axis| *mask >> axis & 1));
                *mask = bits
                    .enumerate()
                    .map(|(position, bit)| bit << position)
                    .sum();
            }
            &[(1, 0), (2, 0), (3, 1)]
        }
        Op::Slice => &[(1, 0), (2, 1)],
        Op::DynamicUpdateSlice => &[(2, 0)],
        Op::Tile => &[(1, 1)],
        Op::Pad | Op::PadV2 | Op::MirrorPad { .. } => &[(1, 0)],
        _ => return Ok(false),
    };

    for &(at, neutral) in lists {
        if b.dims(operands[at])?.first() != Some(&frame.rank().into()) {
            return Ok(false);
        }
        operands[at] = per_stored_axis(b, operands[at], frame, neutral)?;
    }
    Ok(true)
}

/// The rows of `list`, which has one for each axis, in the order of the frame.
fn per_stored_axis(b: &mut Builder, list: Value, frame: &Frame, neutral: i64) -> Result<Value> {
    let filler = b.scalar(b.dtype(list)?, neutral)?;
    let filler = b.broadcast_to(filler, &b.dims(list)?[1..])?;

    let mut rows = Values::new();
    for axis in frame.stored_axes() {
        rows.push(match axis {
            Some(axis) => b.element(list, *axis as i64)?,
            None => filler,
        });
    }
    b.pack(&rows, 0)
}

/// The frame of a single operand that is stored otherwise than it is named, with a place for each axis.
fn whole_frame(b: &Builder, x: Value) -> Option<Frame> {
    b.producer(x)?;
    Some(Frame::of_transposed(b, x)?.with_all_axes())
        .filter(|frame| frame.stored_axes().len() <= MAX_RANK)
}

/// Also ARG_MAX and ARG_MIN.
fn reduce(b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Option<Values>> {
    let (Some(frame), Some(axes)) = (
        whole_frame(b, operands[0]),
        b.constant_integers(operands[1]),
    ) else {
        return Ok(None);
    };
    if frame.order(&b.dims(operands[0])?).is_sorted() && axes == [b.rank(operands[0])? as i64 - 1] {
        return Ok(None);
    }

    let mut axes: Vec<usize> = axes
        .into_iter()
        .map(|axis| b.axis(operands[0], axis))
        .collect::<Result<_>>()?;
    axes.sort_unstable();
    axes.dedup();

    let mut positions: Vec<i64> = axes
        .iter()
        .filter_map(|&axis| Some(frame.position(axis)? as i64))
        .collect();
    positions.sort_unstable();
    let positions = if op.is_reduction() {
        b.ints(&positions)
    } else {
        b.int(positions[0])
    };
    let x = frame.enter(b, operands[0])?;
    let y = b.emit(op.clone(), &[x, positions])?;

    let frame = if op.keeps_dims() {
        frame
    } else {
        frame.after_dropping(&axes)
    };
    frame.leave(b, y).map(one)
}

fn gather(b: &mut Builder, operands: &[Value], axis: i32) -> Result<Option<Values>> {
    let (x, indices) = (operands[0], operands[1]);
    let (Some(frame), 0..=1) = (whole_frame(b, x), b.rank(indices)?) else {
        return Ok(None);
    };
    let axis = b.axis(x, axis.into())?;
    let position = frame.position(axis).expect("the frame has all axes");

    let stored = frame.enter(b, x)?;
    let y = b.gather(stored, indices, position as i32)?;
    let frame = if b.rank(indices)? == 0 {
        frame.after_dropping(&[axis])
    } else {
        frame
    };
    frame.leave(b, y).map(one)
}

/// For an op that works on the last axis, and does not mind the order of the others.
fn on_last_axis(b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Option<Values>> {
    let Some(frame) = whole_frame(b, operands[0]).map(Frame::without_extra_axes) else {
        return Ok(None);
    };
    if frame.is_plain() || frame.stored_axes().last() != Some(&Some(frame.rank() - 1)) {
        return Ok(None);
    }

    let mut stored = Values::from(operands);
    stored[0] = frame.enter(b, operands[0])?;
    let y = b.emit(op.clone(), &stored)?;
    frame.leave(b, y).map(one)
}
