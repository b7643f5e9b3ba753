//! Operators that scale each row of the last axis by a measure of that row.

use bytemuck::{cast_slice, cast_slice_mut};
use tflconv_schema::Op;

use super::number::{Number, fold_row};
use super::{Kernel, Node, elementwise};
use crate::error::{Result, ensure};
use crate::simd::widened;
use crate::workers::Rows;

fn width(node: &Node) -> usize {
    node.result().last().copied().unwrap_or(1)
}

fn sum(row: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    fold_row(row, 0.0, term, |a, b| a + b)
}

/// SOFTMAX and LOG_SOFTMAX.
pub fn softmax(node: &Node) -> Result<Kernel> {
    let width = width(node);
    let simd = node.resources.simd;
    let (beta, is_log) = if let Op::Softmax { beta } = *node.op {
        (beta, false)
    } else {
        (1.0, true)
    };
    let exp = elementwise::function(&Op::Exp, node.dtype(0), simd)?;

    Kernel::of(move |x, y: &mut [f32]| {
        let input = x.get::<f32>(0);
        x.workers.for_rows(y, Rows::new(width, 16), &|first, y| {
            let scratch = &mut [0.0; 256];
            widened(
                simd,
                #[inline(always)]
                || {
                    for (x, y) in input[first * width..]
                        .chunks_exact(width)
                        .zip(y.chunks_exact_mut(width))
                    {
                        // Taking away the greatest element keeps the exponentials from overflowing.
                        let max = fold_row(
                            x,
                            f32::NEG_INFINITY,
                            |x| x,
                            |a, b| if a > b { a } else { b },
                        );
                        for (x, y) in x.chunks(scratch.len()).zip(y.chunks_mut(scratch.len())) {
                            let shifted = &mut scratch[..x.len()];
                            for (shifted, x) in shifted.iter_mut().zip(x) {
                                *shifted = (x - max) * beta;
                            }
                            exp.apply([cast_slice(shifted), &[], &[]], cast_slice_mut(y))
                                .expect("EXP is total");
                        }

                        let total = fold_row(y, 0.0, |y| y, f32::add);
                        if is_log {
                            let log = libm::logf(total);
                            for (y, x) in y.iter_mut().zip(x) {
                                *y = x - max - log;
                            }
                        } else {
                            for y in y.iter_mut() {
                                *y *= 1.0 / total;
                            }
                        }
                    }
                },
            );
        })
    })
}

pub fn l2_normalization(node: &Node) -> Result<Kernel> {
    const LEAST_NORM: f32 = 1e-6;
    let width = width(node);

    Kernel::of(move |x, y: &mut [f32]| {
        for (x, y) in x
            .get::<f32>(0)
            .chunks_exact(width)
            .zip(y.chunks_exact_mut(width))
        {
            let norm = Number::max(sum(x, |x| x * x).sqrt(), LEAST_NORM);
            for (y, x) in y.iter_mut().zip(x) {
                *y = x / norm;
            }
        }
        Ok(())
    })
}

pub fn local_response_normalization(node: &Node) -> Result<Kernel> {
    let &Op::LocalResponseNormalization {
        radius,
        bias,
        alpha,
        beta,
    } = node.op
    else {
        unreachable!()
    };

    ensure!(radius >= 0, Operator, "the radius {radius} is negative");
    let width = width(node);
    let radius = radius as usize;

    Kernel::of(move |x, y: &mut [f32]| {
        let input = x.get::<f32>(0);
        x.workers
            .for_rows(y, Rows::new(1, radius.min(width) + 16), &|first, y| {
                for (index, y) in (first..).zip(y) {
                    let row = &input[index / width * width..][..width];
                    let at = index % width;
                    let near = &row[at.saturating_sub(radius)..width.min(at + radius + 1)];
                    *y = row[at] * libm::powf(bias + alpha * sum(near, |x| x * x), -beta);
                }
            })
    })
}
