//! Products of the oldest quantized files, whose weights are `u8` with a zero point.
//!
//! Such weights need nine bits, which the kernels for bytes lack. But floats hold the integers and
//! their sums exactly up to 2^24, so the float kernel runs on those, and only the sums are scaled.
//! That rounds as XNNPACK does, where scaled operands would drift from it layer by layer.

use tflconv_schema::{Activation, DType, Op};

use super::{Rounding, Scaling};
use crate::buffer::{cast, cast_mut};
use crate::error::Result;
use crate::kernels::elementwise::bounds;
use crate::kernels::{Args, Declared, Kernel, Node, Operand, select};

/// Whether the operands are bytes with one scale each, and perhaps a bias.
pub(super) fn fits(op: &Op, operands: &[Option<Declared>], results: &[Declared]) -> bool {
    let is_bytes = |tensor: Declared| tensor.dtype == DType::U8 && Scaling::of(tensor).is_some();
    let (&[Some(input), Some(weights), ref bias @ ..], &[result]) = (operands, results) else {
        return false;
    };
    matches!(
        op,
        Op::Conv2d { .. } | Op::DepthwiseConv2d { .. } | Op::FullyConnected { .. }
    ) && [input, weights, result].into_iter().all(is_bytes)
        && bias.iter().flatten().all(|bias| bias.dtype == DType::I32)
        && select(op, &[Some(Declared::plain(DType::F32)); 2]).is_ok()
}

pub(super) fn product(node: &Node) -> Result<Kernel> {
    let [input, weights] = [node.scaling(0)?, node.scaling(1)?];
    let result = Scaling::per_tensor(node.quantization)?;
    let factor = input.scale * weights.scale / result.scale;
    let rounding = Rounding::new(result, [0, 255]).of_steps(bounds(node.op)?);

    // The activation clamps real numbers, so it is left to the rounding.
    let mut op = node.op.clone();
    *op.activation_mut().expect("a product has one") = Activation::None;

    let mut levels = node.scratch::<f32>(node.count(1))?;
    centre(node.consult(1), weights, &mut levels);
    let mut bias = node.scratch::<f32>(node.count(2))?;
    for (real, &stored) in cast_mut(&mut bias).iter_mut().zip(node.consult::<i32>(2)) {
        *real = stored as f32;
    }
    let mut centred = node.scratch::<f32>(node.count(0))?;
    let mut sums = node.scratch::<f32>(node.results[0].count())?;

    let floats = |index, bytes| {
        Some(Operand::plain(
            DType::F32,
            node.operand(index)?.shape,
            bytes,
        ))
    };
    let mut operands = [floats(0, &centred), floats(1, &levels), floats(2, &bias)];
    if let Some(weights) = &mut operands[1] {
        // Its packed form is this kernel's own, as it depends on the zero point.
        weights.constant = Some(0);
    }
    let resources = crate::kernels::Resources {
        available: node.resources.available - node.claimed.get(),
        ..crate::kernels::Resources::new(node.resources.simd)
    };
    let mut in_floats = Node::new(&op, &operands, &resources);
    let prepare = select(&op, &[Some(Declared::plain(DType::F32)); 2])?;
    let Kernel::Compute(mut run) = in_floats.prepare(prepare, &[])? else {
        unreachable!("a product computes")
    };
    node.claim::<u8>(in_floats.claimed.get())?;
    drop(in_floats);

    Kernel::of(move |x, y: &mut [u8]| {
        centre(x.bytes(0), input, &mut centred);
        run.call(
            Args::new(&[&centred, &levels, &bias], x.workers),
            &mut [&mut sums],
        )?;
        for (y, sum) in y.iter_mut().zip(cast::<f32>(&sums)) {
            *y = rounding.apply(sum * factor) as u8;
        }
        Ok(())
    })
}

/// Writes the distances of `stored` from the zero point, as floats.
fn centre(stored: &[u8], scaling: Scaling, floats: &mut [u8]) {
    for (float, &stored) in cast_mut(floats).iter_mut().zip(stored) {
        *float = (i32::from(stored) - scaling.zero) as f32;
    }
}
