//! Arithmetic on single elements, as TensorFlow defines it: integers wrap, and NaN spreads.

use bytemuck::Pod;
use tflconv_schema::DType;

use crate::buffer::cast;
use crate::error::{Error, error};

pub(super) trait Number: Pod + PartialOrd + Send + Sync {
    const ZERO: Self;
    const ONE: Self;
    const LOWEST: Self;
    const HIGHEST: Self;
    /// Whether the type is common enough to deserve a loop for each operator. The others share one.
    const IS_COMMON: bool;
    /// Whether it deserves those loops for each instruction set too.
    const IS_HOT: bool = false;

    fn from_i64(value: i64) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn neg(self) -> Self;
    fn abs(self) -> Self;
    /// `None` for an integer division by zero, as in the next two.
    fn div(self, other: Self) -> Option<Self>;
    fn floor_div(self, other: Self) -> Option<Self>;
    fn floor_mod(self, other: Self) -> Option<Self>;
    /// `None` for a negative integer exponent.
    fn pow(self, exponent: Self) -> Option<Self>;

    #[inline(always)]
    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    /// A NaN in `other` is passed on by adding it. Merely choosing it would compile to a masked store in
    /// a loop that updates `self` in memory, which takes five times as long on AMD's cores.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        let larger = if self < other { other } else { self };
        if other.is_nan() {
            self.add(other)
        } else {
            larger
        }
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        let smaller = if self > other { other } else { self };
        if other.is_nan() {
            self.add(other)
        } else {
            smaller
        }
    }

    /// Keeps a NaN.
    #[inline(always)]
    fn clamp(self, low: Self, high: Self) -> Self {
        let raised = if self < low { low } else { self };
        if raised > high { high } else { raised }
    }

    /// Whether a remainder and its divisor have opposite signs, so that the quotient was rounded
    /// up.
    #[inline(always)]
    fn opposes(self, divisor: Self) -> bool {
        self != Self::ZERO && (self < Self::ZERO) != (divisor < Self::ZERO)
    }
}

/// Methods that are one expression each.
macro_rules! methods {
    ($($name:ident($($argument:ident),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($($argument: Self),*) -> $result {
            $body
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;
            const IS_COMMON: bool = Self::MIN != 0 && Self::BITS >= 32;

            fn from_i64(value: i64) -> Self {
                value as Self
            }

            methods! {
                add(self, other) -> Self = self.wrapping_add(other);
                sub(self, other) -> Self = self.wrapping_sub(other);
                mul(self, other) -> Self = self.wrapping_mul(other);
                neg(self) -> Self = self.wrapping_neg();
                abs(self) -> Self = if self < Self::ZERO { self.wrapping_neg() } else { self };
                }

            #[inline(always)]
            fn div(self, other: Self) -> Option<Self> {
                if other == 0 { None } else { Some(self.wrapping_div(other)) }
            }

            #[inline(always)]
            fn floor_div(self, other: Self) -> Option<Self> {
                let quotient = Number::div(self, other)?;
                let was_rounded_up = self.wrapping_rem(other).opposes(other);
                Some(quotient - Self::from(was_rounded_up))
            }

            #[inline(always)]
            fn floor_mod(self, other: Self) -> Option<Self> {
                if other == 0 {
                    return None;
                }
                let remainder = self.wrapping_rem(other);
                Some(if remainder.opposes(other) { remainder + other } else { remainder })
            }

            // `wrapping_pow` takes only 32 bits of exponent.
            #[inline(always)]
            fn pow(self, exponent: Self) -> Option<Self> {
                let exponent = u64::try_from(exponent).ok()?;
                let mut power: Self = 1;
                for bit in (0..u64::BITS - exponent.leading_zeros()).rev() {
                    power = power.mul(power);
                    if exponent >> bit & 1 == 1 {
                        power = power.mul(self);
                    }
                }
                Some(power)
            }
        }
    )*};
}
integers!(i8, i16, i32, i64, u8, u16, u32, u64);

macro_rules! floats {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;
            const IS_COMMON: bool = Self::IS_HOT;
            const IS_HOT: bool = size_of::<Self>() == 4;

            fn from_i64(value: i64) -> Self {
                value as Self
            }

            methods! {
                add(self, other) -> Self = self + other;
                sub(self, other) -> Self = self - other;
                mul(self, other) -> Self = self * other;
                neg(self) -> Self = -self;
                abs(self) -> Self = self.abs();
                div(self, other) -> Option<Self> = Some(self / other);
                floor_div(self, other) -> Option<Self> = Some((self / other).floor());
                floor_mod(self, other) -> Option<Self> = {
                    let remainder = libm::Libm::<Self>::fmod(self, other);
                    Some(if remainder.opposes(other) { remainder + other } else { remainder })
                };
                pow(self, exponent) -> Option<Self> = Some(libm::Libm::<Self>::pow(self, exponent));
            }
        }
    )*};
}
floats!(f32, f64);

/// Evaluates `$body` with `$T` as the Rust type of a numeric `$dtype`. Booleans are `u8`, strings
/// `i64`.
macro_rules! with_number {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::kernels::number::with_types!($dtype, $T => $body,
            [F32: f32, I32: i32, I64: i64, String: i64, Bool: u8],
            [F64: f64, I8: i8, I16: i16, U8: u8, U16: u16, U32: u32, U64: u64])
    };
}

macro_rules! with_integer {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::kernels::number::with_types!($dtype, $T => $body,
            [I32: i32, I64: i64], [I8: i8, I16: i16, U8: u8, U16: u16, U32: u32, U64: u64])
    };
}

/// The same for a list of common types, and a list of those that need the feature `all-types`.
macro_rules! with_types {
    ($dtype:expr, $T:ident => $body:expr, [$($common:ident: $a:ty),*], [$($rare:ident: $b:ty),*]) => {
        match $dtype {
            $(tflconv_schema::DType::$common => { type $T = $a; $body })*
            $(#[cfg(feature = "all-types")] tflconv_schema::DType::$rare => { type $T = $b; $body })*
            other => Err($crate::kernels::number::unsupported(other)),
        }
    };
}
pub(super) use {with_integer, with_number, with_types};

pub(super) fn unsupported(dtype: DType) -> Error {
    error!(Unsupported, "{dtype} elements are not supported")
}

#[inline]
pub(super) fn integer_at(dtype: DType, bytes: &[u8], index: usize) -> i64 {
    match dtype {
        DType::I32 => cast::<i32>(bytes)[index].into(),
        DType::I64 => cast::<i64>(bytes)[index],
        _ => rare_integer_at(dtype, bytes, index),
    }
}

fn rare_integer_at(dtype: DType, bytes: &[u8], index: usize) -> i64 {
    match dtype {
        DType::I8 => cast::<i8>(bytes)[index].into(),
        DType::I16 => cast::<i16>(bytes)[index].into(),
        DType::U16 => cast::<u16>(bytes)[index].into(),
        DType::U32 => cast::<u32>(bytes)[index].into(),
        DType::U64 => cast::<u64>(bytes)[index].try_into().unwrap_or(i64::MAX),
        _ => bytes[index].into(),
    }
}

/// Stores the low bytes of `value` as element `index` of `size` bytes.
#[inline]
pub(super) fn store_integer(bytes: &mut [u8], size: usize, index: usize, value: usize) {
    bytes[index * size..][..size].copy_from_slice(&(value as u64).to_le_bytes()[..size]);
}

/// Combines a row in independent lanes, which is both faster and more accurate than one chain.
#[inline(always)]
pub(super) fn fold_row<T: Copy, A: Copy>(
    x: &[T],
    start: A,
    widen: impl Fn(T) -> A,
    f: impl Fn(A, A) -> A,
) -> A {
    const LANES: usize = 32;
    let (blocks, rest) = x.as_chunks::<LANES>();

    let mut lanes = [start; LANES];
    if !blocks.is_empty() {
        for block in blocks {
            for lane in 0..LANES {
                lanes[lane] = f(lanes[lane], widen(block[lane]));
            }
        }

        for half in [16, 8, 4, 2, 1] {
            for lane in 0..half {
                lanes[lane] = f(lanes[lane], lanes[lane + half]);
            }
        }
    }

    rest.iter().fold(lanes[0], |total, &x| f(total, widen(x)))
}
