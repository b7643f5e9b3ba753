//! The elementwise functions that integers have too.

use tflconv_schema::{DType, Op};

use super::function::{Function, binary, logical, partial, unary, wide_unary};
use crate::error::{Result, error};
use crate::kernels::number::{Number, with_integer, with_number};
use crate::simd::Simd;

pub(super) fn function(op: &Op, dtype: DType, simd: Option<Simd>) -> Result<Box<dyn Function>> {
    match op {
        Op::LogicalNot => Ok(unary(|x: u8| u8::from(x == 0))),
        Op::LogicalAnd => Ok(logical(|a: u8, b: u8| u8::from(a != 0 && b != 0))),
        Op::LogicalOr => Ok(logical(|a: u8, b: u8| u8::from(a != 0 || b != 0))),
        Op::BitwiseXor => with_integer!(dtype, T => Ok(binary(None, |a: T, b: T| a ^ b))),
        Op::RightShift => {
            with_integer!(dtype, T => Ok(binary(None, |a: T, b: T| a >> Ord::clamp(b, 0, T::BITS as T - 1))))
        }
        _ => with_number!(dtype, T => numeric::<T>(op, simd)),
    }
}

fn numeric<T: Number>(op: &Op, simd: Option<Simd>) -> Result<Box<dyn Function>> {
    const BY_ZERO: &str = "an integer is divided by zero";
    let clamp = |low: T, high: T| wide_unary(simd, move |x: T| x.clamp(low, high));
    Ok(match op {
        Op::Abs => wide_unary(simd, T::abs),
        Op::Neg => wide_unary(simd, T::neg),
        Op::Square => wide_unary(simd, |x: T| x.mul(x)),
        Op::Sign => wide_unary(simd, |x: T| match x {
            _ if x > T::ZERO => T::ONE,
            _ if x < T::ZERO => T::ONE.neg(),
            _ => x,
        }),
        Op::Relu => clamp(T::ZERO, T::HIGHEST),
        Op::Relu6 => clamp(T::ZERO, T::from_i64(6)),
        Op::Relu0To1 => clamp(T::ZERO, T::ONE),
        Op::ReluN1To1 => clamp(T::ONE.neg().min(T::ZERO), T::ONE),

        Op::Add { .. } | Op::AddN => binary(simd, T::add),
        Op::Sub { .. } => binary(simd, T::sub),
        Op::Mul { .. } => binary(simd, T::mul),
        Op::Div { .. } => partial(simd, BY_ZERO, T::div),
        Op::FloorDiv => partial(simd, BY_ZERO, T::floor_div),
        Op::FloorMod => partial(None, BY_ZERO, T::floor_mod),
        Op::Pow => partial(None, "an integer has a negative exponent", T::pow),
        Op::Maximum => binary(simd, T::max),
        Op::Minimum => binary(simd, T::min),
        Op::SquaredDifference => binary(simd, |a: T, b: T| a.sub(b).mul(a.sub(b))),
        Op::Prelu => binary(simd, |x: T, slope: T| if x < T::ZERO { x.mul(slope) } else { x }),

        Op::Equal => binary(simd, |a: T, b: T| u8::from(a == b)),
        Op::NotEqual => binary(simd, |a: T, b: T| u8::from(a != b)),
        Op::Less => binary(simd, |a: T, b: T| u8::from(a < b)),
        Op::LessEqual => binary(simd, |a: T, b: T| u8::from(a <= b)),
        Op::Greater => binary(simd, |a: T, b: T| u8::from(a > b)),
        Op::GreaterEqual => binary(simd, |a: T, b: T| u8::from(a >= b)),
        _ => return Err(error!(Unsupported, "it is not defined on this element type")),
    })
}
