//! Vector approximations of the costly functions, within a few units in the last place.

use rten_simd::ops::BitOps;
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Exp, Ln};
use tflconv_schema::{Op, match_linked};

use super::activations::{ApproximateGelu, Gelu, Logistic, Tanh};
use super::function::{Function, Word, binary};
use crate::buffer::{cast, cast_mut};
use crate::error::Result;
use crate::simd::{Simd, load_part, store_part, unroll};

pub(super) fn function(op: &Op, simd: Simd) -> Option<Box<dyn Function>> {
    Some(match_linked! { op;
        Exp => Box::new(Vectorized(Exp {}, simd)),
        Log => Box::new(Vectorized(Ln {}, simd)),
        Tanh => Box::new(Vectorized(Tanh, simd)),
        Logistic => Box::new(Vectorized(Logistic, simd)),
        Gelu { approximate: false } => Box::new(Vectorized(Gelu, simd)),
        Gelu { approximate: true } => Box::new(Vectorized(ApproximateGelu, simd)),
        Pow => Box::new(Power {
            square: binary(Some(simd), |x: f32, _| x * x),
            cube: binary(Some(simd), |x: f32, _| x * x * x),
            general: binary(None, libm::powf),
        }),
        _ => return None,
    })
}

/// Models mostly raise to a small constant, as in the approximation of GELU.
struct Power {
    square: Box<dyn Function>,
    cube: Box<dyn Function>,
    general: Box<dyn Function>,
}

impl Function for Power {
    fn apply(&self, x: [&[u8]; 3], y: &mut [u8]) -> Result {
        let exponents = cast::<f32>(x[1]);

        // Without an early exit, the comparison is vectorized.
        let is_all = |wanted: f32| {
            exponents
                .iter()
                .fold(true, |all, &exponent| all & (exponent == wanted))
        };
        match exponents.first() {
            Some(2.0) if is_all(2.0) => self.square.apply(x, y),
            Some(3.0) if is_all(3.0) => self.cube.apply(x, y),
            _ => self.general.apply(x, y),
        }
    }

    fn apply_once(&self, a: Word, b: Word, c: Word, y: &mut Word) -> Result {
        self.general.apply_once(a, b, c, y)
    }
}

struct Vectorized<F>(F, Simd);

impl<F: SimdUnaryOp<f32> + Send + Sync> Function for Vectorized<F> {
    fn apply(&self, x: [&[u8]; 3], y: &mut [u8]) -> Result {
        self.1.run(Map(&self.0, cast(x[0]), cast_mut(y)));
        Ok(())
    }

    fn apply_once(&self, a: Word, _: Word, _: Word, y: &mut Word) -> Result {
        self.apply(
            [bytemuck::bytes_of(&(a as u32)), &[], &[]],
            &mut bytemuck::bytes_of_mut(y)[..4],
        )
    }
}

/// The vectors that are mapped at a time, since each is one long chain of dependent operations. V8
/// builds every constant anew in each round, so there more of them share that.
const BATCH: usize = if cfg!(target_family = "wasm") { 8 } else { 2 };

struct Map<'a, F>(&'a F, &'a [f32], &'a mut [f32]);

impl<F: SimdUnaryOp<f32>> SimdOp for Map<'_, F> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self(function, x, y) = self;
        let f = isa.f32();
        let mut x = x.chunks_exact(BATCH * f.len());
        let mut y = y.chunks_exact_mut(BATCH * f.len());
        for (x, y) in (&mut x).zip(&mut y) {
            let mut results = [f.zero(); BATCH];
            unroll!(for v in 0..BATCH {
                results[v] = function.eval(isa, f.load(&x[v * f.len()..]));
            });
            unroll!(for v in 0..BATCH {
                f.store(results[v], &mut y[v * f.len()..]);
            });
        }

        for (x, y) in x
            .remainder()
            .chunks(f.len())
            .zip(y.into_remainder().chunks_mut(f.len()))
        {
            store_part(isa, function.eval(isa, load_part(isa, x)), y);
        }
    }
}
