//! SOFTMAX and LOG_SOFTMAX.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, Simd as _, SimdOp, SimdUnaryOp};
use tflconv_schema::Op;

use super::elementwise::Exp;
use super::number::fold_row;
use super::{Kernel, Node};
use crate::error::Result;
use crate::simd::{Simd, load_part, store_part, sum_lanes, widened};
use crate::workers::Rows;

pub fn softmax(node: &Node) -> Result<Kernel> {
    let width = node.result().last().copied().unwrap_or(1);
    let simd = node.resources.simd;
    let (beta, is_log) = match *node.op {
        Op::Softmax { beta } => (beta, false),
        _ => (1.0, true),
    };

    Kernel::of(move |x, y: &mut [f32]| {
        let input = x.get::<f32>(0);
        x.workers.for_rows(y, Rows::new(width, 16), &|first, y| {
            let rows = input[first * width..].chunks_exact(width);
            for (x, y) in rows.zip(y.chunks_exact_mut(width)) {
                y.copy_from_slice(x);
                let Exponentials { max, total } = exponentiate(simd, y, beta);

                if is_log {
                    let log = libm::logf(total);
                    for (y, x) in y.iter_mut().zip(x) {
                        *y = x - max - log;
                    }
                } else {
                    scale(simd, y, 1.0 / total);
                }
            }
        })
    })
}

pub(super) fn scale(simd: Option<Simd>, row: &mut [f32], factor: f32) {
    widened(
        simd,
        #[inline(always)]
        || {
            for x in row {
                *x *= factor;
            }
        },
    );
}

pub(super) struct Exponentials {
    /// The greatest element before.
    pub max: f32,
    /// The sum afterwards.
    pub total: f32,
}

/// Replaces each `x` with `exp(beta * (x - max))`, which cannot overflow.
pub(super) fn exponentiate(simd: Option<Simd>, row: &mut [f32], beta: f32) -> Exponentials {
    if let Some(simd) = simd {
        return simd.run(Exponentiate { row, beta });
    }

    let max = fold_row(row, f32::NEG_INFINITY, |x| x, greater);
    for x in row.iter_mut() {
        *x = libm::expf((*x - max) * beta);
    }
    let total = fold_row(row, 0.0, |x| x, |a, b| a + b);
    Exponentials { max, total }
}

/// It may lose a NaN, which spreads through the sum anyway.
#[inline(always)]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

struct Exponentiate<'a> {
    row: &'a mut [f32],
    beta: f32,
}

impl SimdOp for Exponentiate<'_> {
    type Output = Exponentials;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Exponentials {
        let f = isa.f32();
        let (whole, rest) = self.row.split_at_mut(self.row.len() / f.len() * f.len());
        let is_inside = f.first_n_mask(rest.len());
        let last = f.select(load_part(isa, rest), f.splat(f32::NEG_INFINITY), is_inside);

        // Two chains, since each comparison waits for the one before.
        let mut maxima = [last; 2];
        for x in whole.chunks_exact(f.len()) {
            maxima = [maxima[1], f.max(maxima[0], f.load(x))];
        }
        let lanes = f.max(maxima[0], maxima[1]).to_array();
        let max = lanes.into_iter().fold(f32::NEG_INFINITY, greater);

        let shift = f.splat(max);
        let beta = f.splat(self.beta);
        let mut total = f.zero();
        for x in whole.chunks_exact_mut(f.len()) {
            let power = Exp.eval(isa, f.mul(f.sub(f.load(x), shift), beta));
            f.store(power, x);
            total = f.add(total, power);
        }
        if !rest.is_empty() {
            let power = Exp.eval(isa, f.mul(f.sub(last, shift), beta));
            store_part(isa, power, rest);
            total = f.add(total, f.select(power, f.zero(), is_inside));
        }
        Exponentials {
            max,
            total: sum_lanes(isa, total),
        }
    }
}
