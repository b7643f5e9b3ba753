//! DEPTHWISE_CONV_2D on bytes. Floats hold its sums exactly, and multiply faster than wide integers do.

use super::convolution::Convolution;
use super::depthwise::Line;
use crate::buffer::cast_mut;
use crate::error::{Result, ensure};
use crate::kernels::elementwise::bounds;
use crate::kernels::quantized::{BYTES, Grid, Rounding};
use crate::kernels::spaces::Spaces;
use crate::kernels::{Kernel, Node};
use crate::simd::widened;
use crate::workers::LARGE_WORK;

pub fn integer_depthwise(node: &Node) -> Result<Kernel> {
    let convolution = Convolution { bounds: [f32::NEG_INFINITY, f32::INFINITY], ..Convolution::new(node)? };
    let ([_, h, w], Convolution { depth, channels, .. }) = (convolution.geometry.0, convolution);
    ensure!(depth > 0, Operator, "its input has no channels");
    let input = node.grid(0)?;
    let result = Grid::whole(node.quantization)?;
    let simd = node.resources.simd;
    let rounding = Rounding::new(result, BYTES).of_steps(bounds(node.op)?);

    node.claim::<f32>(node.count(1) + 2 * channels)?;
    let filter: Vec<f32> = node.consult::<i8>(1).iter().map(|&weight| weight.into()).collect();
    let bias: Vec<f32> = node.consult::<i32>(2).iter().map(|&bias| bias as f32).collect();
    // Repeated, so that few channels still make a long loop.
    let scales = node.scales(1, channels)?.take(channels * 256usize.div_ceil(channels));
    let scales: Vec<f32> = scales.map(|scale| input.scale * scale / result.scale).collect();

    // The rows of the input that a window spans are kept as floats, in a ring.
    let ring = ((h.taps - 1) * h.dilation + 1).min(h.size).next_power_of_two();
    let wide = w.size.saturating_mul(channels);
    let width = w.positions * channels;
    let spaces = Spaces::new(node, [wide.saturating_mul(4 * ring), 4 * width])?;
    let cost = width.saturating_mul(convolution.geometry.taps());
    Kernel::of(move |x, y: &mut [i8]| {
        let is_large = (y.len() / width).saturating_mul(cost) >= LARGE_WORK;
        let lines = (y.len() / width).div_ceil(if is_large { x.workers.count() } else { 1 });
        let lines = lines.min((LARGE_WORK << 7).div_ceil(cost));
        let part = |part: usize, y: &mut [i8]| {
            spaces.lend(|[rows, sums]| {
                let rows = cast_mut::<f32>(rows);
                let sums = cast_mut::<f32>(sums);
                let mut next = 0;
                for (line, y) in (part * lines..).zip(y.chunks_exact_mut(width)) {
                    let (image, row) = (line / h.positions, line % h.positions);
                    let first = (row * h.stride).saturating_sub(h.margin);
                    let end = (row * h.stride + (h.taps - 1) * h.dilation + 1).saturating_sub(h.margin);
                    for index in if row == 0 { first } else { first.max(next) }..end.min(h.size) {
                        let bytes = &x.get(0)[(image * h.size + index) * w.size * depth..][..w.size * depth];
                        widened(
                            simd,
                            #[inline(always)]
                            || widen(bytes, input.zero, &mut rows[index % ring * wide..][..wide]),
                        );
                    }
                    next = end;
                    let (image, row_mask) = (&*rows, ring - 1);
                    Line { convolution: &convolution, image, row_mask, filter: &filter, bias: &bias, row }
                        .compute(simd, sums);
                    widened(
                        simd,
                        #[inline(always)]
                        || {
                            for (y, sums) in y.chunks_mut(scales.len()).zip(sums.chunks(scales.len())) {
                                narrow(sums, &scales, rounding, y);
                            }
                        },
                    );
                }
            })
        };
        if is_large { x.workers.try_parts(y, lines * width, &part) } else { part(0, y) }
    })
}

/// Repeats each element for each of the filters that read it.
#[inline(always)]
fn widen(bytes: &[i8], zero: i32, floats: &mut [f32]) {
    let float = |byte: i8| (i32::from(byte) - zero) as f32;
    if floats.len() == bytes.len() {
        for (y, &byte) in floats.iter_mut().zip(bytes) {
            *y = float(byte);
        }
    } else {
        floats
            .chunks_exact_mut(floats.len() / bytes.len())
            .zip(bytes)
            .for_each(|(y, &byte)| y.fill(float(byte)));
    }
}

#[inline(always)]
fn narrow(sums: &[f32], scales: &[f32], rounding: Rounding, y: &mut [i8]) {
    for ((y, sum), scale) in y.iter_mut().zip(sums).zip(scales) {
        *y = rounding.apply(sum * scale) as i8;
    }
}
