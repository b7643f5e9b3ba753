//! Moves what follows a convolution or a dense layer into it, across any reshape between the two.
//!
//! ```text
//! relu(conv(x, w) * scale + shift)      conv(x, w * scale, shift) {activation = relu}
//! ```

use rustc_hash::FxHashMap;
use tflconv_schema::{Activation, Dim, Op, Role};

use super::Fuser;
use crate::ir::{Function, RegionId, Value, Values};

/// Weights that several layers share are copied to scale them only up to this many bytes.
const MAX_COPIED: usize = 256;

/// Makes each SHAPE read the last elementwise result so far that has the shape of its operand. Otherwise it
/// would be a second reader of every layer that gives rise to an open size.
pub(super) fn measure_later(func: &mut Function) {
    for region in func.regions_in(func.body) {
        let mut builtins = func[region].ops.iter().map(|&op| func[op].kind.as_tfl());
        if builtins.any(|builtin| matches!(builtin, Some(Op::Shape { .. }))) {
            measure_later_in(func, region);
        }
    }
}

fn measure_later_in(func: &mut Function, region: RegionId) {
    // For chains of elementwise ops that keep a shape: where that of each value starts, and where each ends so far.
    let mut starts = FxHashMap::default();
    let mut ends = FxHashMap::default();

    for op in func[region].ops.clone() {
        let (Some(builtin), Some(&x)) = (func[op].kind.as_tfl(), func[op].operands.first()) else {
            continue;
        };
        let start = *starts.get(&x).unwrap_or(&x);

        if matches!(builtin, Op::Shape { .. }) {
            func[op].operands[0] = *ends.get(&start).unwrap_or(&x);
        } else if builtin.is_elementwise() && func.producer(start).is_some() {
            let y = func[op].results[0];
            let has_rank = func[x].ty.tensor().is_some_and(|ty| ty.shape.is_some());
            if has_rank && func[x].ty == func[y].ty {
                starts.insert(y, start);
                ends.insert(start, y);
            }
        }
    }
}

/// The op behind `x`, or behind the reshape that `x` is, if nothing else reads it and it has no activation.
fn source(f: &Fuser, x: Value) -> Option<(Op, Values)> {
    if !f.is_float(x) {
        return None;
    }

    let (mut op, mut operands) = f.sole(x)?;
    if op.is_reshape() {
        (op, operands) = f.sole(operands[0])?;
    }
    match op.activation_mut()? {
        Activation::None => Some((op, operands)),
        _ => None,
    }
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
    match f.sole(x) {
        Some((reshape, mut operands)) if reshape.is_reshape() => {
            operands[0] = fused;
            f.emit(reshape, &operands).ok()
        }
        _ => Some(fused),
    }
}

/// A sum, difference, product or quotient with a constant for each channel.
pub(super) fn affine(f: &mut Fuser, y: Value) -> Option<Value> {
    let (op, &[left, right]) = f.builtin(y)? else {
        return None;
    };
    let op = op.clone();
    let (x, constant) = match op {
        Op::ADD | Op::MUL if f.constant(left).is_some() => (right, left),
        Op::ADD | Op::MUL | Op::SUB | Op::DIV if f.constant(right).is_some() => (left, right),
        _ => return None,
    };
    if !f.are_alike(x, y) {
        return None;
    }
    if let Some(fused) = absorb(f, &op, x, constant) {
        return Some(fused);
    }

    // The bias of a recurrent cell follows the sum of two products.
    if op == Op::ADD && f.is_read_once(x) {
        for [term, other] in f.either_way(x, &Op::ADD)? {
            if let Some(biased) = absorb(f, &op, term, constant) {
                return f.add(biased, other).ok();
            }
        }
    }
    None
}

/// The axis of a layer's weights that has its output channels.
fn channel_axis(layer: &Op) -> Option<usize> {
    match layer {
        // Its row names none, as its kernel takes no scale for each channel.
        Op::Conv3d { .. } => Some(4),
        _ => {
            layer
                .operand(layer.position_of(Role::Weights)?)?
                .channel_axis
        }
    }
}

/// `x op constant`, computed by the layer that gives `x`.
fn absorb(f: &mut Fuser, op: &Op, x: Value, constant: Value) -> Option<Value> {
    let (layer, mut operands) = source(f, x)?;
    let channel_axis = channel_axis(&layer)?;
    let weights_position = layer.position_of(Role::Weights)?;
    let bias_position = layer.position_of(Role::Bias)?;
    let weights = operands[weights_position];
    let bias = operands.get(bias_position).copied();

    let dims = f.dims(weights).ok()?;
    let vector = per_channel(f, constant, x, dims[channel_axis])?;

    // An extreme scale could make weights overflow or vanish where the results would not.
    let is_scaling = matches!(*op, Op::MUL | Op::DIV);
    let is_tame =
        |number: &f64| number.is_finite() && (!is_scaling || (1e-12..1e12).contains(&number.abs()));
    let has_computed_bias = bias.is_some_and(|bias| f.constant(bias).is_none());
    if has_computed_bias || !f.constant(vector)?.floats()?.iter().all(is_tame) {
        return None;
    }

    if is_scaling {
        if f.constant(weights)?.byte_count() > MAX_COPIED && !f.is_read_once(weights) {
            return None;
        }
        let scales = f.align_left(vector, dims.len() - channel_axis).ok()?;
        operands[weights_position] = f.binary(op.clone(), weights, scales).ok()?;
    }

    operands.truncate(bias_position);
    if bias.is_some() || !is_scaling {
        let old = match bias {
            Some(bias) => bias,
            None => f.full_like(vector, 0).ok()?,
        };
        operands.push(f.binary(op.clone(), old, vector).ok()?);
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

    let mut suffixes = (0..dims.len()).rev().map(|axis| &dims[axis..]);
    let last_axes = suffixes.find(|suffix| Dim::product(suffix) == channels)?;

    // Without its leading ones, a constant that varies only along those axes broadcasts to them.
    let ones = data.shape().iter().take_while(|&&size| size == 1).count();
    let sizes = &data.shape()[ones..];
    let trimmed = f.literal(data.reshaped(sizes));
    let spread = f.broadcast_to(trimmed, last_axes).ok()?;
    f.reshape(spread, &[-1]).ok()
}
