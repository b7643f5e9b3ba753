//! Turns a closure on elements into a function on rows of bytes.

use std::marker::PhantomData;

use bytemuck::Pod;
use tflconv_schema::DType;

use crate::buffer::{cast, cast_mut};
use crate::error::{Error, Result, error};
use crate::kernels::number::Number;
use crate::simd::{Simd, widened};
use crate::tensor::element_size;

/// A single element of up to 8 bytes, in the low bytes.
pub(crate) type Word = u64;

/// An elementwise function of up to three operands. Spare operands are ignored.
pub(crate) trait Function: Send + Sync {
    /// Maps rows that have one number of elements.
    fn apply(&self, x: [&[u8]; 3], y: &mut [u8]) -> Result;

    /// Maps single elements that fit a word, and leaves `y` alone on failure.
    fn apply_once(&self, a: Word, b: Word, c: Word, y: &mut Word) -> Result;
}

#[inline(always)]
fn from_word<T: Pod>(word: Word) -> T {
    bytemuck::pod_read_unaligned(&u128::from(word).to_le_bytes()[..size_of::<T>()])
}

#[inline(always)]
fn to_word<T: Pod>(element: T) -> Word {
    let mut bytes = [0; 16];
    bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&element));
    u128::from_le_bytes(bytes) as Word
}

/// `WIDE` asks for a loop for each instruction set.
struct Unary<T, F, const WIDE: bool>(F, Option<Simd>, PhantomData<fn(T)>);

impl<T: Pod, U: Pod, F: Fn(T) -> U + Send + Sync, const WIDE: bool> Function for Unary<T, F, WIDE> {
    fn apply(&self, x: [&[u8]; 3], y: &mut [u8]) -> Result {
        #[inline(always)]
        fn map<T: Pod, U>(x: &[T], y: &mut [U], f: &impl Fn(T) -> U) {
            for (y, &x) in y.iter_mut().zip(x) {
                *y = f(x);
            }
        }

        let simd = if WIDE { self.1 } else { None };
        widened(
            simd,
            #[inline(always)]
            || map(cast(x[0]), cast_mut(y), &self.0),
        );
        Ok(())
    }

    fn apply_once(&self, a: Word, _: Word, _: Word, y: &mut Word) -> Result {
        *y = to_word(self.0(from_word(a)));
        Ok(())
    }
}

pub(in crate::kernels) fn unary<T: Pod, U: Pod>(
    f: impl Fn(T) -> U + Send + Sync + 'static,
) -> Box<dyn Function> {
    Box::new(Unary::<T, _, false>(f, None, PhantomData))
}

/// With a loop for each instruction set, whatever the type.
pub(in crate::kernels) fn wide_map<T: Pod, U: Pod>(
    simd: Option<Simd>,
    f: impl Fn(T) -> U + Send + Sync + 'static,
) -> Box<dyn Function> {
    Box::new(Unary::<T, _, true>(f, simd, PhantomData))
}

/// For a function so simple that the compiler can vectorize it.
pub(super) fn wide_unary<T: Number, U: Pod>(
    simd: Option<Simd>,
    f: impl Fn(T) -> U + Send + Sync + 'static,
) -> Box<dyn Function> {
    if T::IS_HOT {
        wide_map(simd, f)
    } else if T::IS_COMMON {
        unary(f)
    } else {
        shared_unary(Box::new(move |[x]: [T; 1]| f(x)))
    }
}

struct Binary<T, F> {
    f: F,
    simd: Option<Simd>,
    /// What it means that `f` gives `None`.
    failure: &'static str,
    operands: PhantomData<fn(T)>,
}

#[cold]
fn failed(failure: &str) -> Error {
    error!(Operator, "{failure}")
}

impl<T: Number, U: Pod, F: Fn(T, T) -> Option<U> + Send + Sync> Function for Binary<T, F> {
    fn apply(&self, x: [&[u8]; 3], y: &mut [u8]) -> Result {
        #[inline(always)]
        fn map<T: Pod, U>(
            a: &[T],
            b: &[T],
            y: &mut [U],
            f: &impl Fn(T, T) -> Option<U>,
        ) -> Option<()> {
            for ((y, &a), &b) in y.iter_mut().zip(a).zip(b) {
                *y = f(a, b)?;
            }
            Some(())
        }

        let simd = if T::IS_HOT { self.simd } else { None };
        widened(
            simd,
            #[inline(always)]
            || map(cast(x[0]), cast(x[1]), cast_mut(y), &self.f),
        )
        .ok_or_else(|| failed(self.failure))
    }

    fn apply_once(&self, a: Word, b: Word, _: Word, y: &mut Word) -> Result {
        *y = to_word((self.f)(from_word(a), from_word(b)).ok_or_else(|| failed(self.failure))?);
        Ok(())
    }
}

pub(super) fn binary<T: Number, U: Pod>(
    simd: Option<Simd>,
    f: impl Fn(T, T) -> U + Send + Sync + 'static,
) -> Box<dyn Function> {
    partial(simd, "", move |a, b| Some(f(a, b)))
}

/// A binary function that is not defined everywhere.
pub(super) fn partial<T: Number, U: Pod>(
    simd: Option<Simd>,
    failure: &'static str,
    f: impl Fn(T, T) -> Option<U> + Send + Sync + 'static,
) -> Box<dyn Function> {
    if T::IS_COMMON {
        return Box::new(Binary {
            f,
            simd,
            failure,
            operands: PhantomData,
        });
    }
    shared_binary(failure, Box::new(move |[a, b]: [T; 2]| f(a, b)))
}

/// A closure behind a pointer, so that one loop serves all functions of a rare type. `dyn Fn` would
/// bring two more methods for each, and there are hundreds.
trait Call<X, Y>: Send + Sync {
    fn call(&self, x: X) -> Y;
}

impl<X, Y, F: Fn(X) -> Y + Send + Sync> Call<X, Y> for F {
    fn call(&self, x: X) -> Y {
        self(x)
    }
}

#[inline(never)]
fn shared_unary<T: Pod, U: Pod>(f: Box<dyn Call<[T; 1], U>>) -> Box<dyn Function> {
    unary(move |x| f.call([x]))
}

#[inline(never)]
fn shared_binary<T: Number, U: Pod>(
    failure: &'static str,
    f: Box<dyn Call<[T; 2], Option<U>>>,
) -> Box<dyn Function> {
    Box::new(Binary {
        f: move |a, b| f.call([a, b]),
        simd: None,
        failure,
        operands: PhantomData,
    })
}

/// Booleans are common, though the bytes that hold them are not.
pub(super) fn logical(f: impl Fn(u8, u8) -> u8 + Send + Sync + 'static) -> Box<dyn Function> {
    Box::new(Binary {
        f: move |a, b| Some(f(a, b)),
        simd: None,
        failure: "",
        operands: PhantomData,
    })
}

struct Select<T>(PhantomData<fn(T)>);

impl<T: Pod> Function for Select<T> {
    fn apply(&self, [conditions, a, b]: [&[u8]; 3], y: &mut [u8]) -> Result {
        let count = conditions.len();
        let a = &cast::<T>(a)[..count];
        let b = &cast::<T>(b)[..count];
        let y = &mut cast_mut::<T>(y)[..count];
        for at in 0..count {
            // Both are loaded first, so that the compiler blends vectors rather than branching.
            let a = a[at];
            let b = b[at];
            y[at] = std::hint::select_unpredictable(conditions[at] == 0, b, a);
        }
        Ok(())
    }

    fn apply_once(&self, condition: Word, a: Word, b: Word, y: &mut Word) -> Result {
        *y = if condition as u8 == 0 { b } else { a };
        Ok(())
    }
}

pub(super) fn select(dtype: DType) -> Box<dyn Function> {
    match element_size(dtype) {
        1 => Box::new(Select::<u8>(PhantomData)),
        2 => Box::new(Select::<u16>(PhantomData)),
        4 => Box::new(Select::<u32>(PhantomData)),
        8 => Box::new(Select::<u64>(PhantomData)),
        _ => Box::new(Select::<[u64; 2]>(PhantomData)),
    }
}
