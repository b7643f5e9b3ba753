//! Vector approximations of the costly functions, within a few units in the last place.

use rten_simd::ops::BitOps;
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{ApproxGelu, Exp, Gelu, Ln, Sigmoid, Tanh};
use tflconv_schema::Op;

use super::function::{Function, Word};
use crate::buffer::{cast, cast_mut};
use crate::error::Result;
use crate::simd::{Simd, load_part, store_part};

pub(super) fn function(op: &Op, simd: Simd) -> Option<Box<dyn Function>> {
    Some(match op {
        Op::Exp => Box::new(Vectorized(Exp {}, simd)),
        Op::Log => Box::new(Vectorized(Ln {}, simd)),
        Op::Tanh => Box::new(Vectorized(Tanh {}, simd)),
        Op::Logistic => Box::new(Vectorized(Sigmoid {}, simd)),
        Op::Gelu { approximate: false } => Box::new(Vectorized(Gelu {}, simd)),
        Op::Gelu { approximate: true } => Box::new(Vectorized(ApproxGelu {}, simd)),
        _ => return None,
    })
}

struct Vectorized<F>(F, Simd);

impl<F: SimdUnaryOp<f32> + Send + Sync> Function for Vectorized<F> {
    fn apply(&self, x: [&[u8]; 3], y: &mut [u8]) -> Result {
        self.1.run(Map(&self.0, cast(x[0]), cast_mut(y)));
        Ok(())
    }

    fn apply_once(&self, a: Word, _: Word, _: Word, y: &mut Word) -> Result {
        self.apply([bytemuck::bytes_of(&(a as u32)), &[], &[]], &mut bytemuck::bytes_of_mut(y)[..4])
    }
}

struct Map<'a, F>(&'a F, &'a [f32], &'a mut [f32]);

impl<F: SimdUnaryOp<f32>> SimdOp for Map<'_, F> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (Self(function, x, y), f) = (self, isa.f32());
        // Two at a time, since each is one long chain of dependent operations.
        let (mut x, mut y) = (x.chunks_exact(2 * f.len()), y.chunks_exact_mut(2 * f.len()));
        for (x, y) in (&mut x).zip(&mut y) {
            let (first, second) = (function.eval(isa, f.load(x)), function.eval(isa, f.load(&x[f.len()..])));
            f.store(first, y);
            f.store(second, &mut y[f.len()..]);
        }
        for (x, y) in x.remainder().chunks(f.len()).zip(y.into_remainder().chunks_mut(f.len())) {
            store_part(isa, function.eval(isa, load_part(isa, x)), y);
        }
    }
}
