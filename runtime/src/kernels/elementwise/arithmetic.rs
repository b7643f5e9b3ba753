//! The elementwise functions that integers have too.

use tflconv_schema::{DType, Op, match_linked};

use super::function::{Function, binary, logical, partial, unary, wide_unary};
use crate::error::{Result, error};
use crate::kernels::number::{Number, with_integer, with_number};
use crate::simd::Simd;

pub(super) fn function(op: &Op, dtype: DType, simd: Option<Simd>) -> Result<Box<dyn Function>> {
    match_linked! { op;
            LogicalNot => Ok(unary(|x: u8| u8::from(x == 0))),
            LogicalAnd => Ok(logical(|a: u8, b: u8| u8::from(a != 0 && b != 0))),
            LogicalOr => Ok(logical(|a: u8, b: u8| u8::from(a != 0 || b != 0))),
            BitwiseXor => with_integer!(dtype, T => Ok(binary(None, |a: T, b: T| a ^ b))),
            RightShift => {
                with_integer!(dtype, T => Ok(binary(None, |a: T, b: T| a >> Ord::clamp(b, 0, T::BITS as T - 1))))
            },
            #[cfg(feature = "signal")]
            Mul { .. } if dtype == DType::C64 => Ok(binary(None, complex_product)),
    _ => with_number!(dtype, T => numeric::<T>(op, simd)),
        }
}

/// Each word holds a real and an imaginary part.
#[cfg(feature = "signal")]
fn complex_product(x: i64, y: i64) -> i64 {
    let [[a, b], [c, d]]: [[f32; 2]; 2] = bytemuck::cast([x, y]);
    bytemuck::cast([a * c - b * d, a * d + b * c])
}

fn numeric<T: Number>(op: &Op, simd: Option<Simd>) -> Result<Box<dyn Function>> {
    const BY_ZERO: &str = "an integer is divided by zero";
    let clamp = |low: T, high: T| wide_unary(simd, move |x: T| x.clamp(low, high));
    Ok(match_linked! { op;
        Abs => wide_unary(simd, T::abs),
        Neg => wide_unary(simd, T::neg),
        Square => wide_unary(simd, |x: T| x.mul(x)),
        Sign => wide_unary(simd, |x: T| match x {
            _ if x > T::ZERO => T::ONE,
            _ if x < T::ZERO => T::ONE.neg(),
            _ => x,
        }),
        Relu => clamp(T::ZERO, T::HIGHEST),
        Relu6 => clamp(T::ZERO, T::from_i64(6)),
        Relu0To1 => clamp(T::ZERO, T::ONE),
        ReluN1To1 => clamp(T::ONE.neg().min(T::ZERO), T::ONE),

        Add { .. } | AddN => binary(simd, T::add),
        Sub { .. } => binary(simd, T::sub),
        Mul { .. } => binary(simd, T::mul),
        Div { .. } => partial(simd, BY_ZERO, T::div),
        FloorDiv => partial(simd, BY_ZERO, T::floor_div),
        FloorMod => partial(None, BY_ZERO, T::floor_mod),
        Pow => partial(None, "an integer has a negative exponent", T::pow),
        Maximum => binary(simd, T::max),
        Minimum => binary(simd, T::min),
        SquaredDifference => binary(simd, |a: T, b: T| a.sub(b).mul(a.sub(b))),
        Prelu => binary(simd, |x: T, slope: T| if x < T::ZERO { x.mul(slope) } else { x }),

        Equal => binary(simd, |a: T, b: T| u8::from(a == b)),
        NotEqual => binary(simd, |a: T, b: T| u8::from(a != b)),
        Less => binary(simd, |a: T, b: T| u8::from(a < b)),
        LessEqual => binary(simd, |a: T, b: T| u8::from(a <= b)),
        Greater => binary(simd, |a: T, b: T| u8::from(a > b)),
        GreaterEqual => binary(simd, |a: T, b: T| u8::from(a >= b)),
        _ => return Err(error!(Unsupported, "it is not defined on this element type")),
    })
}
