//! Loads, stores and products of bytes.
//!
//! The number of lanes tells the instruction set, whose `Isa` proves that the CPU has it. That, and
//! slicing the bytes first, makes each `unsafe` below sound.
#![allow(
    unsafe_code,
    reason = "`rten_simd` has no such instructions, and compilers find them only at times"
)]

#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use std::mem::transmute_copy;

use rten_simd::ops::{BitOps, IntOps, NumOps};
use rten_simd::{Isa, Simd};

use super::MOST_LANES;

#[cfg_attr(
    not(feature = "images"),
    allow(dead_code, reason = "only depthwise convolution needs it")
)]
#[inline(always)]
pub(crate) fn load_bytes<I: Isa>(isa: I, source: &[i8]) -> I::I32 {
    let source = &source[..isa.i32().len()];
    match source.len() {
        #[cfg(target_arch = "x86_64")]
        16 => unsafe {
            transmute_copy(&_mm512_cvtepi8_epi32(_mm_loadu_si128(
                source.as_ptr().cast(),
            )))
        },
        #[cfg(target_arch = "x86_64")]
        8 => unsafe {
            transmute_copy(&_mm256_cvtepi8_epi32(_mm_loadl_epi64(
                source.as_ptr().cast(),
            )))
        },
        _ => {
            let mut lanes = [0; MOST_LANES];
            for (lane, &byte) in lanes.iter_mut().zip(source) {
                *lane = byte.into();
            }
            isa.i32().load(&lanes)
        }
    }
}

/// Each lane must fit a byte.
#[inline(always)]
pub(crate) fn store_bytes<I: Isa>(isa: I, vector: I::I32, target: &mut [i8]) {
    let target = &mut target[..isa.i32().len()];
    match target.len() {
        #[cfg(target_arch = "x86_64")]
        16 => unsafe {
            _mm_storeu_si128(
                target.as_mut_ptr().cast(),
                _mm512_cvtepi32_epi8(transmute_copy(&vector)),
            )
        },
        #[cfg(target_arch = "x86_64")]
        8 => unsafe {
            let vector: __m256i = transmute_copy(&vector);
            let halves = _mm_packs_epi32(
                _mm256_castsi256_si128(vector),
                _mm256_extracti128_si256::<1>(vector),
            );
            _mm_storel_epi64(target.as_mut_ptr().cast(), _mm_packs_epi16(halves, halves));
        },
        _ => {
            for (byte, lane) in target.iter_mut().zip(vector.to_array()) {
                *byte = lane as i8;
            }
        }
    }
}

/// For each lane of 16 bits, the sum of the products of its two bytes in `levels`, which are below
/// 16, with its two signed bytes in `bytes`.
#[inline(always)]
pub(crate) fn pair_products<I: Isa>(isa: I, levels: I::I16, bytes: I::I16) -> I::I16 {
    let i = isa.i16();
    match isa.i32().len() {
        #[cfg(target_arch = "x86_64")]
        16 => unsafe {
            transmute_copy(&_mm512_maddubs_epi16(
                transmute_copy(&levels),
                transmute_copy(&bytes),
            ))
        },
        #[cfg(target_arch = "x86_64")]
        8 => unsafe {
            transmute_copy(&_mm256_maddubs_epi16(
                transmute_copy(&levels),
                transmute_copy(&bytes),
            ))
        },
        #[cfg(target_arch = "aarch64")]
        4 => unsafe {
            let [a, b]: [int8x16_t; 2] = [transmute_copy(&levels), transmute_copy(&bytes)];
            transmute_copy(&vpaddq_s16(
                vmull_s8(vget_low_s8(a), vget_low_s8(b)),
                vmull_high_s8(a, b),
            ))
        },
        _ => {
            let low = i.mul(
                i.and(levels, i.splat(0xff)),
                i.shift_right::<8>(i.shift_left::<8>(bytes)),
            );
            i.mul_add(i.shift_right::<8>(levels), i.shift_right::<8>(bytes), low)
        }
    }
}

/// Each lane of 32 bits as the sum of its two halves.
#[inline(always)]
pub(crate) fn pair_sums<I: Isa>(isa: I, halves: I::I16) -> I::I32 {
    let i = isa.i32();
    match i.len() {
        #[cfg(target_arch = "x86_64")]
        16 => unsafe {
            transmute_copy(&_mm512_madd_epi16(
                transmute_copy(&halves),
                _mm512_set1_epi16(1),
            ))
        },
        #[cfg(target_arch = "x86_64")]
        8 => unsafe {
            transmute_copy(&_mm256_madd_epi16(
                transmute_copy(&halves),
                _mm256_set1_epi16(1),
            ))
        },
        _ => {
            let words: I::I32 = halves.reinterpret_cast();
            i.add(
                i.shift_right::<16>(words),
                i.shift_right::<16>(i.shift_left::<16>(words)),
            )
        }
    }
}
