//! Operands and options that a kernel refuses or mishandles, whatever their type and rank.

use tflconv_schema::{Activation, DType, Dim, Op, TensorType};

use super::{Call, Outcome, instead};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail};
use crate::ir::{Constant, Value};

pub(super) fn fit_form(b: &mut Builder, call: Call) -> Outcome {
    let is_empty = |x: Value| b.ty(x).is_ok_and(|ty| ty.element_count() == Dim::Known(0));
    match (call.op, call.operands) {
        // Many kernels divide by a size, or read through the null pointer of an empty tensor.
        _ if is_all_empty(call.results) => {
            let empty = |ty: &TensorType| Constant::zero(ty.dtype)?.repeated(&ty.sizes().unwrap_or_default());
            call.results.iter().map(|ty| Ok(b.literal(empty(ty)?))).collect::<Result<_>>().map(Some)
        }
        (Op::BatchMatMul { .. }, &[x, y]) if is_empty(x) || is_empty(y) => {
            let Some(dims) = &call.results[0].shape else { return Ok(None) };
            let shape = b.sizes(dims)?;
            instead(b.zeros(call.results[0].dtype, shape))
        }
        (Op::Conv2d { .. } | Op::DepthwiseConv2d { .. }, &[x, filter]) => {
            let channels = b.size_on(filter, if matches!(call.op, Op::Conv2d { .. }) { 0 } else { 3 })?;
            let shape = b.vector(&[channels])?;
            let bias = b.zeros(b.dtype(x)?, shape)?;
            instead(b.emit(call.op.clone(), &[x, filter, bias]))
        }
        (op, &[x, ..]) if slides_window(op) && may_be_empty_batch(b, x) => instead(on_some_images(b, call)),
        // A divisor of zero is an error to FLOOR_DIV.
        (Op::FloorDiv, &[x, y]) if b.dtype(x)?.is_float() => instead(b.compute(floor(x / y))),
        // Without XNNPACK, ADD turns infinity into the largest finite number. SUB does not.
        (Op::Add { activation: Activation::None }, &[x, y]) if has_infinity(b, y) => {
            instead(b.compute(x - -y))
        }
        (Op::Add { activation: Activation::None }, &[x, y]) if has_infinity(b, x) => {
            instead(b.compute(y - -x))
        }
        (Op::ReverseV2, &[x, axes]) => reverse(b, x, axes),
        (Op::Gather { .. } | Op::GatherNd | Op::ReverseSequence { .. }, _) => widen_indices(b, call, 1),
        (Op::OneHot { .. }, _) => widen_indices(b, call, 0),
        (Op::Pack { .. }, parts) if call.results[0].rank() == Some(1) => shape_vector(b, parts),
        // A seeded generator starts over whenever its subgraph is prepared, which may be on every iteration.
        (op, operands) if b.is_in_region() => match unseeded(op).filter(|unseeded| unseeded != op) {
            Some(op) => instead(b.emit(op, operands)),
            None => Ok(None),
        },
        _ => Ok(None),
    }
}

fn is_all_empty(results: &[TensorType]) -> bool {
    !results.is_empty() && results.iter().all(|ty| ty.sizes().is_some_and(|sizes| sizes.contains(&0)))
}

fn slides_window(op: &Op) -> bool {
    use Op::*;
    matches!(op, Conv2d { .. } | DepthwiseConv2d { .. } | MaxPool2d { .. } | AveragePool2d { .. })
}

/// Whether the data decide how many images there are, as they do for the crops of a detector.
fn may_be_empty_batch(b: &Builder, x: Value) -> bool {
    let source = b.dims(x).ok().and_then(|dims| b.producer(b.source_of(dims[0])?));
    source.is_some_and(|op| match b[op].kind.as_tfl() {
        Some(Op::Slice | Op::StridedSlice { .. }) => {
            b[op].operands[1..].iter().any(|&x| b.constant(x).is_none())
        }
        builtin => matches!(builtin, None | Some(Op::Where | Op::Unique { .. })),
    })
}

/// XNNPACK leaves the result's shape undefined for a batch of no images, so such a batch gets a blank one.
fn on_some_images(b: &mut Builder, call: Call) -> Result<Value> {
    let count = b.size_on(call.operands[0], 0)?;
    let missing = b.compute(maximum(1 - count, 0))?;
    let results = call.emit_changing(b, [0], |b, x| b.pad_axis(x, 0, missing))?;
    b.slice_axis(results[0], 0, 0, count)
}

fn has_infinity(b: &Builder, x: Value) -> bool {
    let data = b.constant(x).filter(|data| data.dtype() == DType::F32 && data.deferred_steps() == 0);
    let numbers = data.and_then(|data| data.splat().as_ref().unwrap_or(data).floats());
    numbers.is_some_and(|numbers| numbers.iter().any(|number| number.is_infinite()))
}

fn unseeded(op: &Op) -> Option<Op> {
    let (seed, seed2) = (0, 0);
    match op {
        Op::RandomUniform { .. } => Some(Op::RandomUniform { seed, seed2 }),
        Op::RandomStandardNormal { .. } => Some(Op::RandomStandardNormal { seed, seed2 }),
        Op::Multinomial { .. } => Some(Op::Multinomial { seed, seed2 }),
        _ => None,
    }
}

fn widen_indices(b: &mut Builder, call: Call, position: usize) -> Outcome {
    if b.dtype(call.operands[position])?.is_index() {
        return Ok(None);
    }
    call.emit_changing(b, [position], |b, indices| b.cast(indices, DType::I64)).map(Some)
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
    let numbers: Vec<i64> = parts.iter().filter_map(|&part| b.constant_integers(part)).flatten().collect();
    let mut sources = vec![b.ints(&numbers)];
    let mut picks = Vec::new();
    let mut next_number = 0..;
    let length = |b: &Builder, vector: Value| b.integers(vector).map_or(0, |sizes| sizes.len() as i64);
    for &part in parts {
        if b.dtype(part)? != DType::I32 {
            return Ok(None);
        } else if b.constant(part).is_some() {
            picks.extend(next_number.next());
        } else if let Some((Op::Gather { .. }, &[shape, axis])) = b.builtin(part)
            && let (Ok(1), Some(axis)) = (b.rank(shape), b.splat_value(axis))
            && (0..length(b, shape)).contains(&(axis as i64))
        {
            let before = sources.iter().take_while(|&&source| source != shape);
            picks.push(before.map(|&source| length(b, source)).sum::<i64>() + axis as i64);
            if !sources.contains(&shape) {
                sources.push(shape);
            }
        } else {
            return Ok(None);
        }
    }
    let (all, picks) = (b.concat(&sources, 0)?, b.ints(&picks));
    instead(b.gather(all, picks, 0))
}
