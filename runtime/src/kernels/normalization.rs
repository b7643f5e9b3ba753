//! Operators that scale each row of the last axis by a measure of that row.

use tflconv_schema::Op;

use super::group::Parts;
use super::number::{Number, fold_row};
use super::{Kernel, Node};
use crate::error::{Result, ensure};
use crate::simd::widened;

use crate::workers::Rows;

fn width(node: &Node) -> usize {
    node.result().last().copied().unwrap_or(1)
}

#[inline(always)]
fn sum(row: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    fold_row(row, 0.0, term, |a, b| a + b)
}

/// The shortcut for a group on `(x, epsilon, gains?, biases?)` that gives `x / sqrt(mean(x²) +
/// epsilon) * gains + biases`. If it has a second MEAN, the mean is first taken from `x`.
pub(crate) fn layer_norm(parts: &Parts) -> Result<Option<Kernel>> {
    let node = parts.node;
    let Some((&width, rows)) = node.shape(0).split_last() else {
        return Ok(None);
    };

    let means = (0..parts.count()).filter(|&member| matches!(parts.op(member), Op::Mean { .. }));
    let is_by_row = |member: usize| parts.result(member).shape.split_last() == Some((&1, rows));
    let is_row =
        |index: usize| node.operand(index).is_none() || node.shape(index).last() == Some(&width);
    if !means.clone().all(is_by_row) || !is_row(2) || !is_row(3) {
        return Ok(None);
    }

    let is_centred = means.count() > 1;
    let simd = node.resources.simd;
    let kernel = Kernel::of(move |x, y: &mut [f32]| {
        let input = x.get::<f32>(0);
        let epsilon = x.get::<f32>(1)[0];
        let [gains, biases] = [2, 3].map(|index| x.get::<f32>(index));

        x.workers.for_rows(y, Rows::new(width, 16), &|first, y| {
            let rows = input[first * width..].chunks_exact(width);
            widened(
                simd,
                #[inline(always)]
                || {
                    for (x, y) in rows.zip(y.chunks_exact_mut(width)) {
                        let mean = if is_centred {
                            sum(x, |x| x) / width as f32
                        } else {
                            0.0
                        };
                        let variance = sum(x, |x| (x - mean) * (x - mean)) / width as f32;
                        let scale = 1.0 / (variance + epsilon).sqrt();

                        for (y, x) in y.iter_mut().zip(x) {
                            *y = (x - mean) * scale;
                        }
                        for (y, gain) in y.iter_mut().zip(gains) {
                            *y *= gain;
                        }
                        for (y, bias) in y.iter_mut().zip(biases) {
                            *y += bias;
                        }
                    }
                },
            );
        })
    });
    kernel.map(Some)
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
