//! The elementwise functions of floats, on `libm` so that every CPU gives the same bits.

use tflconv_schema::{Activation, DType, Op, linked, match_linked};

use super::function::{Function, binary, unary, wide_unary};
use crate::error::{Result, ensure, error};
use crate::simd::Simd;

macro_rules! functions {
    ($name:ident, $T:ty) => {
        fn $name(op: &Op, simd: Option<Simd>) -> Option<Box<dyn Function>> {
            type Math = libm::Libm<$T>;
            const SQRT_HALF: $T = std::f64::consts::FRAC_1_SQRT_2 as $T;
            const SQRT_2_OVER_PI: $T = std::f64::consts::FRAC_2_SQRT_PI as $T * SQRT_HALF;
            Some(match_linked! { *op;
                Ceil => wide_unary(simd, <$T>::ceil),
                Floor => wide_unary(simd, <$T>::floor),
                Round => wide_unary(simd, <$T>::round_ties_even),
                Sqrt => wide_unary(simd, <$T>::sqrt),
                Rsqrt => wide_unary(simd, |x: $T| 1.0 / x.sqrt()),
                HardSwish => wide_unary(simd, |x: $T| x * (x + 3.0).clamp(0.0, 6.0) / 6.0),
                LeakyRelu { alpha } => {
                    wide_unary(simd, move |x: $T| if x > 0.0 { x } else { x * <$T>::from(alpha) })
                },
                Sin => unary(Math::sin),
                Cos => unary(Math::cos),
                Atan2 => binary(None, Math::atan2),
                Exp => unary(Math::exp),
                Log => unary(Math::log),
                Tanh => unary(Math::tanh),
                Logistic => unary(|x: $T| 1.0 / (1.0 + Math::exp(-x))),
                Elu => unary(|x: $T| if x < 0.0 { Math::expm1(x) } else { x }),
                Gelu { approximate: false } => unary(|x: $T| 0.5 * x * Math::erfc(-x * SQRT_HALF)),
                Gelu { approximate: true } => {
                    unary(|x: $T| 0.5 * x * (1.0 + Math::tanh(SQRT_2_OVER_PI * (x + 0.044715 * x * x * x))))
                },
                _ => return None,
            })
        }
    };
}
functions!(single, f32);
#[cfg(feature = "all-types")]
functions!(double, f64);

/// `None` if `op` is not peculiar to floats.
pub(super) fn function(
    op: &Op,
    dtype: DType,
    simd: Option<Simd>,
) -> Result<Option<Box<dyn Function>>> {
    Ok(match (op, dtype) {
        (
            &Op::FakeQuant {
                min,
                max,
                bits,
                narrow_range,
            },
            _,
        ) if linked::FakeQuant => Some(fake_quant(min, max, bits, narrow_range)?),
        (_, DType::F32) => single(op, simd),
        #[cfg(feature = "all-types")]
        (_, DType::F64) => double(op, None),
        _ => None,
    })
}

/// Rounds to a grid that is shifted to have a point at zero.
fn fake_quant(min: f32, max: f32, bits: i32, narrow_range: bool) -> Result<Box<dyn Function>> {
    ensure!(
        (2..=16).contains(&bits) && min < max,
        Operator,
        "{bits} bits cannot span {min} to {max}"
    );

    let first = f32::from(u8::from(narrow_range));
    let last = ((1 << bits) - 1) as f32;
    let scale = (max - min) / (last - first);
    let zero = (first - min / scale).clamp(first, last).round();
    let low = (first - zero) * scale;
    let high = (last - zero) * scale;

    Ok(unary(move |x: f32| {
        ((x.max(low).min(high) - low) * (1.0 / scale) + 0.5).floor() * scale + low
    }))
}

/// The operator that does what a fused activation does.
pub(in crate::kernels) fn activation(activation: Activation) -> Option<Op> {
    match activation {
        Activation::None => None,
        Activation::Relu => Some(Op::Relu),
        Activation::ReluN1To1 => Some(Op::ReluN1To1),
        Activation::Relu6 => Some(Op::Relu6),
        Activation::Tanh => Some(Op::Tanh),
    }
}

/// The range to which the fused activation of `op` clamps.
pub(in crate::kernels) fn bounds(op: &Op) -> Result<[f32; 2]> {
    match op.activation() {
        None | Some(Activation::None) => Ok([f32::NEG_INFINITY, f32::INFINITY]),
        Some(Activation::Relu) => Ok([0.0, f32::INFINITY]),
        Some(Activation::ReluN1To1) => Ok([-1.0, 1.0]),
        Some(Activation::Relu6) => Ok([0.0, 6.0]),
        Some(Activation::Tanh) => Err(error!(Unsupported, "a fused tanh is not supported")),
    }
}
