//! Operands and options that a kernel refuses or mishandles, whatever their type and rank.

use tflconv_schema::shape::slicing::Masks;
use tflconv_schema::{DType, Dim, Op, Role, TensorType};

use super::{Call, Outcome, instead};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail};
use crate::ir::{Constant, Value, Values};

pub(super) fn avoid_quirks(b: &mut Builder, call: Call) -> Outcome {
    match (call.op, call.operands) {
        // Many kernels divide by a size, or read through the null pointer of an empty tensor.
        _ if is_all_empty(call.results) => empty_constants(b, call.results).map(Some),
        // These kernels need a bias.
        (Op::Conv2d { .. } | Op::DepthwiseConv2d { .. }, &[x, filter]) => {
            let axis = call.op.operands()[1]
                .channel_axis
                .expect("a filter has channels");
            let channels = b.size_on(filter, axis as i64)?;
            let shape = b.vector(&[channels])?;
            let bias = b.zeros(b.dtype(x)?, shape)?;
            instead(b.emit(call.op.clone(), &[x, filter, bias]))
        }
        // A divisor of zero is an error to FLOOR_DIV.
        (Op::FloorDiv, &[x, y]) if b.dtype(x)?.is_float() => instead(b.compute(floor(x / y))),
        // Without XNNPACK, ADD turns infinity into the largest finite number. SUB does not.
        (&Op::ADD, &[x, y]) if has_infinity(b, y) => instead(b.compute(x - -y)),
        (&Op::ADD, &[x, y]) if has_infinity(b, x) => instead(b.compute(y - -x)),
        (Op::ReverseV2, &[x, axes]) => reverse(b, x, axes),
        (Op::Gather { .. } | Op::GatherNd | Op::ReverseSequence { .. } | Op::OneHot { .. }, _) => {
            widen_indices(b, call)
        }
        (Op::Pack { .. }, parts) if call.results[0].rank() == Some(1) => shape_vector(b, parts),
        (Op::StridedSlice { .. }, _) => slice_up_to_zero(b, call),
        // A scalar is made by SQUEEZE, which must know the axes.
        (Op::Reshape, &[x, shape])
            if call.results[0].rank() == Some(0) && b.ty(x)?.rank().is_none() =>
        {
            let flat = b.reshape(x, &[-1])?;
            b.emit_verbatim(Op::Reshape, &[flat, shape]).map(Some)
        }
        _ => Ok(None),
    }
}

fn is_all_empty(results: &[TensorType]) -> bool {
    let is_empty = |ty: &TensorType| ty.sizes().is_some_and(|sizes| sizes.contains(&0));
    !results.is_empty() && results.iter().all(is_empty)
}

fn empty_constants(b: &mut Builder, types: &[TensorType]) -> Result<Values> {
    let mut constants = Values::new();
    for ty in types {
        let empty = Constant::zero(ty.dtype)?.repeated(&ty.sizes().unwrap_or_default())?;
        constants.push(b.literal(empty));
    }
    Ok(constants)
}

fn has_infinity(b: &Builder, x: Value) -> bool {
    let Some(data) = b.constant(x) else {
        return false;
    };
    // A deferred constant is weights, and costly to look at.
    if data.dtype() != DType::F32 || data.deferred_steps() > 0 {
        return false;
    }

    let numbers = data.splat().as_ref().unwrap_or(data).floats();
    numbers.is_some_and(|numbers| numbers.iter().any(|number| number.is_infinite()))
}

/// XNNPACK takes an end of 0 for the end of the axis. Nothing lies before 0 whatever the stride, and it declines
/// strides other than 1.
fn slice_up_to_zero(b: &mut Builder, call: Call) -> Outcome {
    let masks = Masks::of(call.op).expect("the op is a strided slice");
    let (Some(ends), Some(mut strides)) = (
        b.constant_integers(call.operands[2]),
        b.constant_integers(call.operands[3]),
    ) else {
        return Ok(None);
    };
    let keeps_axes = masks.ellipsis | masks.new_axis | masks.shrink == 0;
    if !keeps_axes || strides.iter().any(|&stride| stride != 1) {
        return Ok(None);
    }

    let ends_at_zero = |&entry: &usize| ends[entry] == 0 && masks.end >> entry & 1 == 0;
    let Some(entry) = (0..ends.len()).find(ends_at_zero) else {
        return Ok(None);
    };
    strides[entry] = 2;
    call.emit_changing(b, [3], |b, _| Ok(b.ints(&strides)))
        .map(Some)
}

/// Kernels take no indices of less than 32 bits.
fn widen_indices(b: &mut Builder, call: Call) -> Outcome {
    let position = call
        .op
        .position_of(Role::Index)
        .expect("the op has indices");
    if b.dtype(call.operands[position])?.is_index() {
        return Ok(None);
    }
    call.emit_changing(b, [position], |b, indices| b.cast(indices, DType::I64))
        .map(Some)
}

/// REVERSE_V2 takes only neighbouring axes, so it gets one at a time.
fn reverse(b: &mut Builder, mut x: Value, axes: Value) -> Outcome {
    let Some(count) = b.integers(axes).map(|axes| axes.len() as i64) else {
        bail!("the number of reversed axes must be known")
    };
    if count == 1 {
        return Ok(None);
    }
    for entry in 0..count {
        let axis = b.slice_axis(axes, 0, entry, 1)?;
        x = b.emit(Op::ReverseV2, &[x, axis])?;
    }
    instead(Ok(x))
}

/// LiteRT evaluates SHAPE, CONCATENATION and GATHER while it plans, but not PACK. A shape that is picked
/// from other shapes and constants therefore leaves the tensors that are made to it static.
fn shape_vector(b: &mut Builder, parts: &[Value]) -> Outcome {
    if b.dtype(parts[0])? != DType::I32 {
        return Ok(None);
    }

    // The vectors to pick from: first the constant parts, and then each shape that a part is read off.
    let numbers: Vec<i64> = parts
        .iter()
        .filter_map(|&part| b.constant_integers(part))
        .flatten()
        .collect();
    let mut sources = vec![b.ints(&numbers)];
    let mut picks = Vec::new();
    let mut next_number = 0;
    for &part in parts {
        if b.constant(part).is_some() {
            picks.push(next_number);
            next_number += 1;
        } else if let Some((shape, axis)) = entry_of_shape(b, part) {
            let before = sources.iter().take_while(|&&source| source != shape);
            picks.push(before.map(|&source| length(b, source)).sum::<i64>() + axis);
            if !sources.contains(&shape) {
                sources.push(shape);
            }
        } else {
            return join_sizes(b, parts);
        }
    }

    let all = b.concat(&sources, 0)?;
    let picks = b.ints(&picks);
    instead(b.gather(all, picks, 0))
}

/// The length of a short vector of integers, and zero for any other.
fn length(b: &Builder, vector: Value) -> i64 {
    b.integers(vector).unwrap_or_default().len() as i64
}

/// The short vector that `size` is gathered from, and its constant position there.
fn entry_of_shape(b: &Builder, size: Value) -> Option<(Value, i64)> {
    let (Op::Gather { .. }, &[shape, axis]) = b.builtin(size)? else {
        return None;
    };
    let axis = b.splat_value(axis)? as i64;
    if b.rank(shape) != Ok(1) || !(0..length(b, shape)).contains(&axis) {
        return None;
    }
    Some((shape, axis))
}

/// The same for sizes that are computed, and not merely read off a shape.
fn join_sizes(b: &mut Builder, parts: &[Value]) -> Outcome {
    let is_size = |&part: &Value| {
        b.integers(part)
            .is_some_and(|known| known[0] != Dim::Unknown)
    };
    if !parts.iter().all(is_size) {
        return Ok(None);
    }
    let vectors = parts
        .iter()
        .map(|&part| b.reshape(part, &[1]))
        .collect::<Result<Vec<_>>>()?;
    instead(b.concat(&vectors, 0))
}
