//! The activations of recurrent cells and transformers, in few vector operations. Coefficients are
//! minimax fits.

use rten_simd::ops::{BitOps, FloatOps, IntOps, NumOps};
use rten_simd::{Isa, Simd, SimdUnaryOp};

use crate::simd::{clamp, unroll};

/// The coefficients go from the highest power down.
#[inline(always)]
fn polynomial<I: Isa, const N: usize>(isa: I, x: I::F32, coefficients: [f32; N]) -> I::F32 {
    let f = isa.f32();
    let mut sum = isa.f32().splat(coefficients[0]);
    unroll!(for at in 0..N {
        if at > 0 {
            sum = f.mul_add(sum, x, f.splat(coefficients[at]));
        }
    });
    sum
}

/// `(power, rest)` such that `exp(x) = power * (1 + rest)`, for `x` from -87 to 89.
#[inline(always)]
fn split_exp<I: Isa>(isa: I, x: I::F32) -> (I::F32, I::F32) {
    /// Adding it leaves a rounded integer in the low bits, with the bias of an exponent.
    const ROUNDER: f32 = ((3 << 22) + 127) as f32;
    /// The logarithm of 2, in a part whose multiples are exact and the remainder.
    const LN_2: [f32; 2] = [0.693_359_4, -2.121_944_4e-4];
    let f = isa.f32();
    let rounded = f.mul_add(x, f.splat(std::f32::consts::LOG2_E), f.splat(ROUNDER));
    let exponent = f.sub(rounded, f.splat(ROUNDER));

    // What is left of `x` once the multiple of ln 2 is taken away.
    let t = f.mul_add(
        exponent,
        f.splat(-LN_2[1]),
        f.mul_add(exponent, f.splat(-LN_2[0]), x),
    );
    let higher = polynomial(
        isa,
        t,
        [
            0.001_388_251,
            0.008_366_58,
            0.041_667_2,
            0.166_665_43,
            0.499_999_97,
        ],
    );

    // Shifting the rounded integer into the exponent gives the power of two.
    (
        isa.i32()
            .shift_left::<23>(rounded.reinterpret_cast())
            .reinterpret_cast(),
        f.mul_add(f.mul(t, t), higher, t),
    )
}

/// For a softmax, where results below the normal floats do not matter, and are zero.
pub(in crate::kernels) struct Exp;

impl SimdUnaryOp<f32> for Exp {
    #[inline(always)]
    fn eval<I: Isa>(&self, isa: I, x: I::F32) -> I::F32 {
        let f = isa.f32();
        // At the lower bound the power is zero, and at the upper one infinite.
        let (power, rest) = split_exp(isa, clamp(isa, x, [f.splat(-88.0), f.splat(89.0)]));
        f.mul(power, f.add(rest, f.one()))
    }
}

pub(super) struct Logistic;

impl SimdUnaryOp<f32> for Logistic {
    #[inline(always)]
    fn eval<I: Isa>(&self, isa: I, x: I::F32) -> I::F32 {
        let f = isa.f32();
        // At the upper bound the power is infinite, which gives 0.
        let (power, rest) = split_exp(isa, clamp(isa, f.neg(x), [f.splat(-80.0), f.splat(89.0)]));
        f.div(f.one(), f.mul_add(power, f.add(rest, f.one()), f.one()))
    }
}

pub(super) struct Tanh;

impl SimdUnaryOp<f32> for Tanh {
    #[inline(always)]
    fn eval<I: Isa>(&self, isa: I, x: I::F32) -> I::F32 {
        /// From here on TensorFlow and LiteRT give exactly 1, and an ARG_MAX after them sees a tie.
        const SATURATION: f32 = 7.998_811_7;

        let f = isa.f32();

        // Doubling the argument from there on makes the quotient round to 1.
        let factor = f.select(
            f.splat(4.0),
            f.splat(2.0),
            f.ge(f.abs(x), f.splat(SATURATION)),
        );
        let (power, rest) = split_exp(
            isa,
            clamp(isa, f.mul(x, factor), [f.splat(-20.0), f.splat(20.0)]),
        );
        // `exp(2x) - 1`, which keeps its precision near zero, where the power is 1.
        let excess = f.mul_add(power, rest, f.sub(power, f.one()));
        f.div(excess, f.add(excess, f.splat(2.0)))
    }
}

pub(super) struct Gelu;

impl SimdUnaryOp<f32> for Gelu {
    #[inline(always)]
    fn eval<I: Isa>(&self, isa: I, x: I::F32) -> I::F32 {
        /// Beyond this, the normal distribution has less than a rounding error left.
        const REACH: f32 = 5.5;
        const ODD: [f32; 6] = [
            2.274_933_5e-8,
            6.352_132_5e-6,
            1.688_270_7e-4,
            0.004_677_269,
            0.033_852_78,
            0.398_942_23,
        ];
        const EVEN: [f32; 6] = [
            1.197_504_2e-6,
            7.364_798e-5,
            0.001_884_452_6,
            0.028_645_948,
            0.251_522_24,
            1.0,
        ];
        let f = isa.f32();

        // `x` times the normal distribution, which is 1/2 plus an odd rational function.
        let near = f.min(f.splat(REACH), x);
        let square = f.mul(near, near);
        let ratio = f.div(polynomial(isa, square, ODD), polynomial(isa, square, EVEN));
        let share = f.mul_add(near, ratio, f.splat(0.5));
        f.mul(x, f.select(share, f.zero(), f.gt(x, f.splat(-REACH))))
    }
}

pub(super) struct ApproximateGelu;

impl SimdUnaryOp<f32> for ApproximateGelu {
    #[inline(always)]
    fn eval<I: Isa>(&self, isa: I, x: I::F32) -> I::F32 {
        /// `(1 + tanh(y)) / 2` is the logistic function of `2y`.
        const SLOPE: f32 = std::f32::consts::FRAC_2_SQRT_PI * std::f32::consts::SQRT_2;
        let f = isa.f32();
        f.mul(
            x,
            Logistic.eval(
                isa,
                f.mul(x, polynomial(isa, f.mul(x, x), [0.044_715 * SLOPE, SLOPE])),
            ),
        )
    }
}
