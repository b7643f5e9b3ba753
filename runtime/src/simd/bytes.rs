//! Loads and stores of one byte for each lane of 32 bits.
//!
//! The number of lanes tells the instruction set, whose `Isa` proves that the CPU has it. That, and
//! slicing the bytes first, makes each `unsafe` below sound.
#![allow(
    unsafe_code,
    reason = "`rten_simd` has no such instructions, and compilers find them only at times"
)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
#[cfg(target_arch = "x86_64")]
use std::mem::transmute_copy;

use rten_simd::ops::BitOps;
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
