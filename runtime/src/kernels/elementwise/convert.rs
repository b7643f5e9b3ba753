//! Elementwise functions that change the element type.

use bytemuck::Pod;
use half::{bf16, f16};
use tflconv_schema::{DType, Op};

use super::function::{Function, Word, unary};
use crate::error::Result;
use crate::kernels::number::with_types;
use crate::tensor::element_size;

/// A value of any type, held exactly.
#[derive(Clone, Copy)]
enum Exact {
    Signed(i64),
    Unsigned(u64),
    Single(f32),
    Complex(f64, f64),
}

trait Convert: Pod {
    fn exact(self) -> Exact;
    fn nearest(value: Exact) -> Self;
}

macro_rules! convert {
    ($($ty:ty: |$this:ident| $exact:expr, |$value:ident| $nearest:expr;)*) => {$(
        impl Convert for $ty {
            #[inline(always)]
            fn exact(self) -> Exact {
                let $this = self;
                $exact
            }

            #[inline(always)]
            fn nearest($value: Exact) -> Self {
                $nearest
            }
        }
    )*};
}

/// Floats go by way of `$via`, so that they wrap around a narrow integer as they do in TensorFlow.
macro_rules! primitive {
    ($value:ident via $via:ty) => {
        match $value {
            Exact::Signed(value) => value as Self,
            Exact::Unsigned(value) => value as Self,
            Exact::Single(value) => value as $via as Self,
            Exact::Complex(value, _) => value as $via as Self,
        }
    };
}

/// A boolean: one byte, told apart from `u8`.
type Truth = [u8; 1];

convert! {
    i8: |x| Exact::Signed(x.into()), |x| primitive!(x via i32);
    i16: |x| Exact::Signed(x.into()), |x| primitive!(x via i32);
    i32: |x| Exact::Signed(x.into()), |x| primitive!(x via i32);
    i64: |x| Exact::Signed(x), |x| primitive!(x via i64);
    u8: |x| Exact::Signed(x.into()), |x| primitive!(x via i32);
    u16: |x| Exact::Signed(x.into()), |x| primitive!(x via i32);
    u32: |x| Exact::Signed(x.into()), |x| primitive!(x via i64);
    u64: |x| Exact::Unsigned(x), |x| primitive!(x via u64);
    f32: |x| Exact::Single(x), |x| primitive!(x via f32);
    f64: |x| Exact::Complex(x, 0.0), |x| primitive!(x via f64);
    f16: |x| Exact::Single(x.to_f32_const()), |x| Self::from_f32_const(f32::nearest(x));
    bf16: |x| Exact::Single(x.to_f32()), |x| Self::from_f32(f32::nearest(x));
    Truth: |x| Exact::Signed((x != [0]).into()), |x| [u8::from(<[f64; 2]>::nearest(x) != [0.0; 2])];
    [f32; 2]: |x| Exact::Complex(x[0].into(), x[1].into()), |x| <[f64; 2]>::nearest(x).map(|part| part as f32);
    [f64; 2]: |x| Exact::Complex(x[0], x[1]), |x| match x {
        Exact::Complex(real, imaginary) => [real, imaginary],
        _ => [f64::nearest(x), 0.0],
    };
}

macro_rules! with_convertible {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_types!($dtype, $T => $body, [F32: f32, I32: i32, I64: i64, Bool: Truth], [
            F16: f16, Bf16: bf16, F64: f64, I8: i8, I16: i16, U8: u8, U16: u16, U32: u32, U64: u64,
            C64: [f32; 2], C128: [f64; 2]
        ])
    };
}

/// The common pairs have a loop each.
pub(super) fn cast(from: DType, to: DType) -> Result<Box<dyn Function>> {
    macro_rules! with_common {
        ($dtype:expr, $T:ident => $body:expr) => {
            with_types!($dtype, $T => $body, [F32: f32, I32: i32, I64: i64, Bool: Truth], [])
        };
    }
    match (from, to) {
        (DType::F16, DType::F32) => Ok(unary(f16::to_f32_const)),
        (DType::U8, DType::F32) => Ok(unary(|x: u8| f32::from(x))),
        _ => {
            with_common!(from, T => with_common!(to, U => Ok(unary(|x: T| U::nearest(x.exact())))))
                .or_else(|_| Ok(Box::new(AnyCast::new(from, to)?)))
        }
    }
}

struct AnyCast {
    read: fn(&[u8]) -> Exact,
    write: fn(Exact, &mut [u8]),
    sizes: [usize; 2],
}

impl AnyCast {
    fn new(from: DType, to: DType) -> Result<Self> {
        Ok(Self {
            read: with_convertible!(from, T => Ok((|x| bytemuck::pod_read_unaligned::<T>(x).exact()) as fn(&[u8]) -> _))?,
            write: with_convertible!(to, T => Ok((|x, y| *bytemuck::from_bytes_mut(y) = T::nearest(x)) as fn(_, &mut [u8])))?,
            sizes: [from, to].map(element_size),
        })
    }
}

impl Function for AnyCast {
    fn apply(&self, x: [&[u8]; 3], y: &mut [u8]) -> Result {
        let pairs = x[0]
            .chunks_exact(self.sizes[0])
            .zip(y.chunks_exact_mut(self.sizes[1]));
        for (x, y) in pairs {
            (self.write)((self.read)(x), y);
        }
        Ok(())
    }

    fn apply_once(&self, a: Word, _: Word, _: Word, y: &mut Word) -> Result {
        self.apply(
            [&a.to_le_bytes()[..self.sizes[0]], &[], &[]],
            bytemuck::bytes_of_mut(y),
        )
    }
}

pub(super) fn complex_part(op: &Op, dtype: DType) -> Result<Box<dyn Function>> {
    with_types!(dtype, T => Ok(match op {
        Op::Real => unary(|x: [T; 2]| x[0]),
        Op::Imag => unary(|x: [T; 2]| x[1]),
        _ => unary(|x: [T; 2]| libm::Libm::<T>::hypot(x[0], x[1])),
    }), [C64: f32], [C128: f64])
}

pub(super) fn bucketize(boundaries: &[f32], dtype: DType) -> Result<Box<dyn Function>> {
    let boundaries = boundaries.to_vec();
    with_types!(dtype, T => Ok(unary(move |x: T| {
        // As in C++, an integer is compared with a float as a float.
        let x = if dtype == DType::F64 { f64::nearest(x.exact()) } else { f32::nearest(x.exact()).into() };
        boundaries.partition_point(|&boundary| x >= boundary.into() || x.is_nan()) as i32
    })), [F32: f32, I32: i32, I64: i64], [F64: f64])
}
