//! Dot products of bytes, which each CPU does in a way of its own, and all exactly.
#![allow(unsafe_code, reason = "`rten_simd` has no such instructions")]

#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::*;
#[cfg(target_feature = "simd128")]
use std::arch::wasm32::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use rten_simd::ops::BitOps;
use rten_simd::{Isa, isa};

use super::Simd;

/// How the left factor lies in a word of 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Word {
    /// Two bytes, each widened to 16 bits.
    Pair,
    /// Four bytes.
    #[cfg_attr(
        not(target_arch = "aarch64"),
        allow(dead_code, reason = "only Arm multiplies signed bytes")
    )]
    Signed,
    /// Four bytes, of which each negative one is also added to the sums itself.
    Surplus,
    /// Four bytes, each raised by 128.
    #[cfg_attr(
        not(target_arch = "x86_64"),
        allow(dead_code, reason = "only x86 needs unsigned bytes")
    )]
    Unsigned,
}

impl Word {
    /// The elements that a word holds.
    pub const fn depth(self) -> usize {
        if matches!(self, Self::Pair) { 2 } else { 4 }
    }
}

/// Adds to each lane the products of one word with as many weights of that lane.
///
/// A value of such a type proves that the CPU has its instructions, which makes each `unsafe` below
/// sound.
pub(crate) trait Dot: Copy {
    const WORD: Word;
    type Isa: Isa;
    type Vector: Copy;

    fn isa(self) -> Self::Isa;
    fn splat(self, sum: i32) -> Self::Vector;
    fn load(self, weights: &[i8]) -> Self::Vector;
    fn add(self, sums: Self::Vector, word: i32, weights: Self::Vector) -> Self::Vector;
    fn sums(self, sums: Self::Vector) -> <Self::Isa as Isa>::I32;
}

/// Code for any [`Dot`]. Mark `eval` `#[inline(always)]`.
pub(crate) trait DotOp {
    type Output;

    fn eval<D: Dot>(self, dot: D) -> Self::Output;
}

macro_rules! dots {
    ($(
        #[cfg($cfg:meta)] $name:ident($isa:ty) with $features:literal: $word:ident, $vector:ty = [i32; $lanes:literal];
        |$bytes:ident| $load:expr, |$sums:ident, $left:ident, $weights:ident| $add:expr;
    )*) => {
        /// One of the [`Dot`]s that this CPU has.
        #[derive(Clone, Copy)]
        pub(crate) enum Dots {
            $(#[cfg($cfg)] $name($name),)*
        }

        impl Dots {
            #[inline(always)]
            pub fn run<Op: DotOp>(self, op: Op) -> Op::Output {
                match self {$(
                    #[cfg($cfg)]
                    Self::$name(dot) => {
                        #[target_feature(enable = $features)]
                        fn enabled<Op: DotOp>(dot: $name, op: Op) -> Op::Output {
                            op.eval(dot)
                        }
                        #[allow(unused_unsafe, reason = "in WebAssembly, any feature is safe to call")]
unsafe { enabled(dot, op) }
                    }
                )*}
            }

            /// The form of a word, and the lanes of a vector.
            pub fn layout(self) -> (Word, usize) {
                match self {
                    $(#[cfg($cfg)] Self::$name(_) => (Word::$word, $lanes),)*
                }
            }
        }

        $(
            #[cfg($cfg)]
            #[derive(Clone, Copy)]
            pub(crate) struct $name($isa);

            #[cfg($cfg)]
            #[allow(unused_unsafe, reason = "some loads are safe")]
            impl Dot for $name {
                const WORD: Word = Word::$word;
                type Isa = $isa;
                type Vector = $vector;

                #[inline(always)]
                fn isa(self) -> $isa {
                    self.0
                }

                #[inline(always)]
                fn splat(self, sum: i32) -> $vector {
                    unsafe { std::mem::transmute::<[i32; $lanes], $vector>([sum; $lanes]) }
                }

                #[inline(always)]
                fn load(self, weights: &[i8]) -> $vector {
                    // The slicing checks that all the bytes which are loaded exist.
                    let $bytes = weights[..$lanes * Self::WORD.depth()].as_ptr();
                    unsafe { $load }
                }

                #[inline(always)]
                fn add(self, $sums: $vector, $left: i32, $weights: $vector) -> $vector {
                    unsafe { $add }
                }

                #[inline(always)]
                fn sums(self, sums: $vector) -> <$isa as Isa>::I32 {
                    self.0.i32().load(&unsafe { std::mem::transmute::<$vector, [i32; $lanes]>(sums) })
                }
            }
        )*
    };
}

dots! {
    // The instruction for bytes saturates, so these are widened.
    #[cfg(target_arch = "x86_64")] Avx2(isa::Avx2Isa) with "avx2,fma,f16c": Pair, __m256i = [i32; 8];
    |bytes| _mm256_cvtepi8_epi16(_mm_loadu_si128(bytes.cast())),
    |sums, word, weights| _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_set1_epi32(word), weights));

    // Signs move to the weights, which keeps that instruction in range. A weight's complement
    // stands in for its negative, since negating would compete with the multiplications for the
    // same two pipes of AMD's cores.
    #[cfg(target_arch = "x86_64")] Avx2Signs(isa::Avx2Isa) with "avx2,fma,f16c": Surplus, __m256i = [i32; 8];
    |bytes| _mm256_loadu_si256(bytes.cast()),
    |sums, word, weights| {
        let words = _mm256_set1_epi32(word);
        let flipped = _mm256_xor_si256(weights, _mm256_cmpgt_epi8(_mm256_setzero_si256(), words));
        let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(words), flipped);
        _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
    };

    #[cfg(target_arch = "x86_64")] AvxVnni(isa::Avx2Isa) with "avx2,fma,f16c,avxvnni": Unsigned, __m256i = [i32; 8];
    |bytes| _mm256_loadu_si256(bytes.cast()),
    |sums, word, weights| _mm256_dpbusd_avx_epi32(sums, _mm256_set1_epi32(word), weights);

    // What VNNI computes, so that its form of words is tested on any x86.
    #[cfg(all(test, target_arch = "x86_64"))] SlowVnni(isa::Avx2Isa) with "avx2,fma,f16c": Unsigned, __m256i = [i32; 8];
    |bytes| _mm256_loadu_si256(bytes.cast()),
    |sums, word, weights| [(word & 0x7f7f_7f7f, 1), (word >> 7 & 0x0101_0101, 128)].iter().fold(sums, |sums, part| {
        let pairs = _mm256_maddubs_epi16(_mm256_set1_epi32(part.0), weights);
        _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(part.1)))
    });

    #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
    Avx512Vnni(isa::Avx512Isa) with "avx512f,avx512vl,avx512bw,avx512dq,avx512vnni": Unsigned, __m512i = [i32; 16];
    |bytes| _mm512_loadu_si512(bytes.cast()),
    |sums, word, weights| _mm512_dpbusd_epi32(sums, _mm512_set1_epi32(word), weights);

    #[cfg(target_arch = "aarch64")] Neon(isa::ArmNeonIsa) with "neon": Pair, int32x4_t = [i32; 4];
    |bytes| vreinterpretq_s32_s16(vmovl_s8(vld1_s8(bytes))),
    |sums, word, weights| {
        vpadalq_s16(sums, vmulq_s16(vreinterpretq_s16_s32(vdupq_n_s32(word)), vreinterpretq_s16_s32(weights)))
    };

    #[cfg(target_arch = "aarch64")] NeonDot(isa::ArmNeonIsa) with "neon,dotprod": Signed, int32x4_t = [i32; 4];
    |bytes| vreinterpretq_s32_s8(vld1q_s8(bytes)),
    |sums, word, weights| signed_dot(sums, vdupq_n_s32(word), weights);

    #[cfg(target_feature = "simd128")] Simd128(isa::Wasm32Isa) with "simd128": Pair, v128 = [i32; 4];
    |bytes| i16x8_load_extend_i8x8(bytes),
    |sums, word, weights| i32x4_add(sums, i32x4_dot_i16x8(i32x4_splat(word), weights));
}

/// Its intrinsic is not stable.
#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "dotprod")]
#[inline]
fn signed_dot(mut sums: int32x4_t, a: int32x4_t, b: int32x4_t) -> int32x4_t {
    // SAFETY: the instruction touches only these registers.
    unsafe {
        std::arch::asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) sums, in(vreg) a, in(vreg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

impl Dots {
    /// The best for a single row, which has no others to share the cost of widening the weights
    /// with.
    pub fn for_one_row(self) -> Self {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(Avx2(isa)) => Self::Avx2Signs(Avx2Signs(isa)),
            _ => self,
        }
    }

    /// Those that go with `simd` on this CPU, the fastest last.
    pub fn available(simd: Simd) -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let all = {
            let narrow = isa::Avx2Isa::new();

            [
                #[cfg(test)]
                narrow.map(|isa| Self::SlowVnni(SlowVnni(isa))),
                narrow.map(|isa| Self::Avx2(Avx2(isa))),
                narrow
                    .filter(|_| is_x86_feature_detected!("avxvnni"))
                    .map(|isa| Self::AvxVnni(AvxVnni(isa))),
                match simd {
                    #[cfg(feature = "avx512")]
                    Simd::Avx512(isa) if is_x86_feature_detected!("avx512vnni") => {
                        Some(Self::Avx512Vnni(Avx512Vnni(isa)))
                    }
                    _ => None,
                },
            ]
        };
        #[cfg(target_arch = "aarch64")]
        let all = {
            let Simd::Neon(isa) = simd;
            let has_dot = std::arch::is_aarch64_feature_detected!("dotprod");
            [
                Some(Self::Neon(Neon(isa))),
                has_dot.then_some(Self::NeonDot(NeonDot(isa))),
            ]
        };
        #[cfg(target_feature = "simd128")]
        let all = {
            let Simd::Simd128(isa) = simd;
            [Some(Self::Simd128(Simd128(isa)))]
        };
        #[cfg(not(any(
            target_arch = "x86_64",
            target_arch = "aarch64",
            target_feature = "simd128"
        )))]
        let all = [None];
        all.into_iter().flatten()
    }
}
