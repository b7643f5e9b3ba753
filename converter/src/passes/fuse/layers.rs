//! Moves what follows a convolution or a dense layer into it, across any reshape between the two.
//!
//! ```text
//! relu(conv(x, w) * scale + shift)      conv(x, w * scale, shift) {activation = relu}
//! ```

use rustc_hash::FxHashMap;
use tflconv_schema::{Activation, Dim, Op};

use super::Fuser;
use crate::ir::{Function, Value, Values};

/// Weights that several layers share are copied to scale them only up to this many bytes.
const MAX_COPIED: usize = 256;

/// Makes each SHAPE read the last elementwise result so far that has the shape of its operand. Otherwise it
/// would be a second reader of every layer that gives rise to an open size.
pub(super) fn measure_later(func: &mut Function) {
    for region in func.regions_in(func.body) {
        if !func[region]
            .ops
            .iter()
            .any(|&op| matches!(func[op].kind.as_tfl(), Some(Op::Shape { .. })))
        {
            continue;
        }
        let mut first = FxHashMap::default();
        let mut last = FxHashMap::default();
        for op in func[region].ops.clone() {
            let (Some(builtin), Some(&x)) = (func[op].kind.as_tfl(), func[op].operands.first())
            else {
                continue;
            };
            let origin = *first.get(&x).unwrap_or(&x);
            if matches!(builtin, Op::Shape { .. }) {
                func[op].operands[0] = *last.get(&origin).unwrap_or(&x);
            } else if builtin.is_elementwise() && func.producer(origin).is_some() {
                let y = func[op].results[0];
                if func[x].ty == func[y].ty
                    && func[x].ty.tensor().is_some_and(|ty| ty.shape.is_some())
                {
                    first.insert(y, origin);
                    last.insert(origin, y);
                }
            }
        }
    }
}

/// The op behind `x`, or behind the reshape that `x` is, if nothing else reads it and it has no activation.
fn source(f: &Fuser, x: Value) -> Option<(Op, Values)> {
    let (mut op, mut operands) = f.sole(x).filter(|_| f.is_float(x))?;
    if op.is_reshape() {
        (op, operands) = f.sole(operands[0])?;
    }
    (*op.activation_mut()? == Activation::None).then_some((op, operands))
}

pub(super) fn activation(f: &mut Fuser, y: Value) -> Option<Value> {
    let (activation, x) = match f.builtin(y)? {
        (Op::Relu, &[x]) => (Activation::Relu, x),
        (Op::Relu6, &[x]) => (Activation::Relu6, x),
        (Op::ReluN1To1, &[x]) => (Activation::ReluN1To1, x),
        _ => return None,
    };
    let (mut op, operands) = source(f, x)?;
    *op.activation_mut()? = activation;
    let fused = f.emit(op, &operands).ok()?;
    reshaped_as(f, fused, x)
}

/// `fused`, which stands for the source of `x`, after any reshape that `x` is.
fn reshaped_as(f: &mut Fuser, fused: Value, x: Value) -> Option<Value> {
    let Some((reshape, mut operands)) = f.sole(x).filter(|(op, _)| op.is_reshape()) else {
        return Some(fused);
    };
    operands[0] = fused;
    f.emit(reshape, &operands).ok()
}

/// A sum, difference, product or quotient with a constant for each channel.
pub(super) fn affine(f: &mut Fuser, y: Value) -> Option<Value> {
    let (op, [x, constant]) = match f.builtin(y)? {
        (op @ &(Op::ADD | Op::MUL), &[constant, x]) if f.constant(constant).is_some() => {
            (op.clone(), [x, constant])
        }
        (op @ &(Op::ADD | Op::MUL | Op::SUB | Op::DIV), &[x, constant]) => {
            (op.clone(), [x, constant])
        }
        _ => return None,
    };
    f.constant(constant).filter(|_| f.are_alike(x, y))?;
    absorb(f, &op, x, constant).or_else(|| {
        // The bias of a recurrent cell follows the sum of two products.
        let orders = f
            .either_way(x, &Op::ADD)
            .filter(|_| op == Op::ADD && f.is_read_once(x))?;
        let (biased, other) = orders
            .into_iter()
            .find_map(|[term, other]| Some((absorb(f, &op, term, constant)?, other)))?;
        f.add(biased, other).ok()
    })
}

/// `x op constant`, computed by the layer that gives `x`.
fn absorb(f: &mut Fuser, op: &Op, x: Value, constant: Value) -> Option<Value> {
    let (layer, mut operands) = source(f, x)?;
    let (channel_axis, bias_position) = match layer {
        Op::FullyConnected { .. } | Op::Conv2d { .. } => (0, 2),
        Op::DepthwiseConv2d { .. } => (3, 2),
        Op::Conv3d { .. } => (4, 2),
        Op::TransposeConv { .. } => (0, 3),
        _ => return None,
    };
    let weights = operands[1];
    let bias = operands.get(bias_position).copied();
    let dims = f.dims(weights).ok()?;
    let mut vector = per_channel(f, constant, x, dims[channel_axis])?;
    let is_scaling = matches!(*op, Op::MUL | Op::DIV);
    let is_tame =
        |number: &f64| number.is_finite() && (!is_scaling || (1e-12..1e12).contains(&number.abs()));
    if !f.constant(vector)?.floats()?.iter().all(is_tame)
        || bias.is_some_and(|bias| f.constant(bias).is_none())
    {
        return None;
    }
    if is_scaling {
        f.constant(weights)
            .filter(|data| f.is_read_once(weights) || data.byte_count() <= MAX_COPIED)?;
        let scales = f.align_left(vector, dims.len() - channel_axis).ok()?;
        operands[1] = f.binary(op.clone(), weights, scales).ok()?;
    }
    operands.truncate(bias_position);
    if bias.is_some() || !is_scaling {
        let old = bias.or_else(|| f.full_like(vector, 0).ok())?;
        vector = f.binary(op.clone(), old, vector).ok()?;
        operands.push(vector);
    }
    let fused = f.emit(layer, &operands).ok()?;
    reshaped_as(f, fused, x)
}

/// The number that `constant` has for each of `channels`, which the last axes of `x` may have between them.
fn per_channel(f: &mut Fuser, constant: Value, x: Value, channels: Dim) -> Option<Value> {
    let data = f.constant(constant)?.clone();
    let dims = f.dims(x).ok()?;
    channels.known()?;
    if let Some(scalar) = data.splat() {
        let scalar = f.literal(scalar);
        return f.broadcast_to(scalar, &[channels]).ok();
    }
    let last_axes = (0..dims.len())
        .rev()
        .map(|axis| &dims[axis..])
        .find(|last| Dim::product(last) == channels)?;
    let sizes: Vec<usize> = data
        .shape()
        .iter()
        .copied()
        .skip_while(|&size| size == 1)
        .collect();
    let trimmed = f.literal(data.reshaped(&sizes));
    let spread = f.broadcast_to(trimmed, last_axes).ok()?;
    f.reshape(spread, &[-1]).ok()
}
