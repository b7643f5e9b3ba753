//! DEPTHWISE_CONV_2D on bytes. Floats hold its sums exactly, and multiply faster than wide integers
//! do.

use rten_simd::Isa;
use rten_simd::ops::{BitOps, NumOps, ToFloat};

use super::convolution::Convolution;
use super::depthwise::Line;
use super::three_by_three::{Format, ThreeByThree};
use crate::buffer::{cast, cast_mut};
use crate::error::{Result, ensure};
use crate::kernels::elementwise::bounds;
use crate::kernels::quantized::{BYTES, Rounding, Scaling};
use crate::kernels::spaces::Spaces;
use crate::kernels::{Kernel, Node};
use crate::simd::{Simd, load_bytes, widened};
use crate::workers::{LARGE_WORK, Rows};

struct Depthwise {
    convolution: Convolution,
    filter: Vec<f32>,
    bias: Vec<f32>,
    /// The input's zero point.
    zero: i32,
    /// From a sum to steps of the result. They repeat, so that few channels still make a long loop.
    scales: Vec<f32>,
    rounding: Rounding,
}

pub fn integer_depthwise(node: &Node) -> Result<Kernel> {
    let convolution = Convolution {
        bounds: [f32::NEG_INFINITY, f32::INFINITY],
        ..Convolution::new(node)?
    };
    let Convolution {
        depth, channels, ..
    } = convolution;
    ensure!(depth > 0, Operator, "its input has no channels");

    let input = node.scaling(0)?;
    let result = Scaling::per_tensor(node.quantization)?;
    node.claim::<f32>(node.count(1) + 2 * channels)?;
    let scales = node
        .scales(1, channels)?
        .take(channels * 256usize.div_ceil(channels));

    let depthwise = Depthwise {
        convolution,
        filter: node
            .consult::<i8>(1)
            .iter()
            .map(|&weight| weight.into())
            .collect(),
        bias: node
            .consult::<i32>(2)
            .iter()
            .map(|&bias| bias as f32)
            .collect(),
        zero: input.zero,
        scales: scales
            .map(|scale| input.scale * scale / result.scale)
            .collect(),
        rounding: Rounding::new(result, BYTES).of_steps(bounds(node.op)?),
    };

    match node.resources.simd {
        Some(simd) if depth == channels && convolution.is_three_by_three(simd) => {
            three_by_three(depthwise, node, simd)
        }
        _ => by_floats(depthwise, node),
    }
}

/// The bytes become floats as they are loaded. The bias takes the zero point away.
fn three_by_three(mut depthwise: Depthwise, node: &Node, simd: Simd) -> Result<Kernel> {
    let [_, h, w] = depthwise.convolution.geometry.0;
    let channels = depthwise.convolution.channels;
    depthwise.bias.resize(channels, 0.0);
    for weights in depthwise.filter.chunks_exact(channels) {
        for (bias, weight) in depthwise.bias.iter_mut().zip(weights) {
            *bias -= depthwise.zero as f32 * weight;
        }
    }

    let wide = w.size * channels;
    let width = w.positions * channels;
    node.claim::<i8>(wide)?;
    let padding = vec![depthwise.zero as i8; wide];

    Kernel::of(move |x, y: &mut [i8]| {
        let Depthwise {
            ref convolution,
            ref filter,
            ref bias,
            ref scales,
            rounding,
            ..
        } = depthwise;
        let format = Bytes { scales, rounding };
        x.workers.for_rows(
            y,
            Rows::new(width, 4 * convolution.geometry.taps()),
            &|first, y| {
                for (line, y) in (first..).zip(y.chunks_exact_mut(width)) {
                    let image = line / h.positions;
                    let row = line % h.positions;
                    let mut rows = [Some(&padding[..]); 3];
                    for tap in h.inside(row) {
                        rows[tap] =
                            Some(&x.get(0)[(image * h.size + h.index(row, tap)) * wide..][..wide]);
                    }
                    ThreeByThree {
                        convolution,
                        format,
                        rows,
                        padding: &padding,
                        filter,
                        bias,
                        y,
                    }
                    .compute(simd);
                }
            },
        )
    })
}

#[derive(Clone, Copy)]
struct Bytes<'a> {
    scales: &'a [f32],
    rounding: Rounding,
}

impl Format for Bytes<'_> {
    type Element = i8;

    #[inline(always)]
    fn load<I: Isa>(self, isa: I, source: &[i8]) -> I::F32 {
        isa.i32().to_float(load_bytes(isa, source))
    }

    #[inline(always)]
    fn storer<I: Isa>(self, isa: I, channel: usize) -> impl Fn(I::F32, &mut [i8]) {
        let scales = isa.f32().load(&self.scales[channel..]);
        #[inline(always)]
        move |sums, target| {
            self.rounding
                .store_steps(isa, isa.f32().mul(sums, scales), target)
        }
    }
}

/// Any window. The rows of the input that it spans are kept as floats, in a ring.
fn by_floats(depthwise: Depthwise, node: &Node) -> Result<Kernel> {
    let Depthwise {
        convolution,
        filter,
        bias,
        zero,
        scales,
        rounding,
    } = depthwise;
    let [_, h, w] = convolution.geometry.0;
    let Convolution {
        depth, channels, ..
    } = convolution;
    let simd = node.resources.simd;

    // A power of two, so that a mask finds a row's place.
    let ring = ((h.taps - 1) * h.dilation + 1)
        .min(h.size)
        .next_power_of_two();
    let wide = w.size.saturating_mul(channels);
    let width = w.positions * channels;
    let spaces = Spaces::new(node, [wide.saturating_mul(4 * ring), 4 * width])?;
    let zeros = node.scratch::<f32>(wide)?;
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
                    let image = line / h.positions;
                    let row = line % h.positions;
                    let first = (row * h.stride).saturating_sub(h.margin);
                    let end =
                        (row * h.stride + (h.taps - 1) * h.dilation + 1).saturating_sub(h.margin);

                    // Within an image, the ring still has the rows that the last line read.
                    let first_new = if row == 0 { first } else { first.max(next) };
                    for index in first_new..end.min(h.size) {
                        let bytes = &x.get(0)[(image * h.size + index) * w.size * depth..]
                            [..w.size * depth];
                        widened(
                            simd,
                            #[inline(always)]
                            || widen(bytes, zero, &mut rows[index % ring * wide..][..wide]),
                        );
                    }
                    next = end;

                    let image = &*rows;
                    let row_mask = ring - 1;
                    let zeros = cast(&zeros);
                    Line {
                        convolution: &convolution,
                        image,
                        row_mask,
                        zeros,
                        filter: &filter,
                        bias: &bias,
                        row,
                    }
                    .compute(simd, sums);

                    widened(
                        simd,
                        #[inline(always)]
                        || {
                            for (y, sums) in
                                y.chunks_mut(scales.len()).zip(sums.chunks(scales.len()))
                            {
                                narrow(sums, &scales, rounding, y);
                            }
                        },
                    );
                }
            })
        };

        if is_large {
            x.workers.try_parts(y, lines * width, &part)
        } else {
            part(0, y)
        }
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
        for (y, &byte) in floats
            .chunks_exact_mut(floats.len() / bytes.len())
            .zip(bytes)
        {
            y.fill(float(byte));
        }
    }
}

#[inline(always)]
fn narrow(sums: &[f32], scales: &[f32], rounding: Rounding, y: &mut [i8]) {
    for ((y, sum), scale) in y.iter_mut().zip(sums).zip(scales) {
        *y = rounding.apply(sum * scale) as i8;
    }
}
