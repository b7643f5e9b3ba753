//! Vector code: written once against `rten_simd`, compiled for each instruction set, picked at run
//! time.

#[cfg(feature = "quantized")]
mod bytes;
#[cfg(feature = "quantized")]
mod dots;
mod vectors;

use rten_simd::ops::BitOps;
use rten_simd::{Isa, SimdOp, isa};

#[cfg(all(feature = "quantized", feature = "images"))]
pub(crate) use bytes::load_bytes;
#[cfg(feature = "quantized")]
pub(crate) use bytes::{pair_products, pair_sums, store_bytes};
#[cfg(feature = "quantized")]
pub(crate) use dots::{Dot, DotOp, Dots, Word};
pub(crate) use vectors::{MOST_LANES, clamp, load_part, store_part, sum_lanes, unroll};

/// The kernels that an interpreter uses for floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstructionSet {
    /// The reference kernels, which are slow, and give the same bits on every CPU.
    Plain,
    /// Arm's 128-bit vectors.
    Neon,
    /// x86-64's 256-bit vectors, with FMA.
    Avx2,
    /// x86-64's 512-bit vectors.
    Avx512,
    /// WebAssembly's 128-bit vectors, in a build with the target feature `simd128`.
    Simd128,
}

impl InstructionSet {
    /// Those that this CPU has, the fastest last.
    pub fn available() -> impl Iterator<Item = Self> {
        let all = [
            Self::Plain,
            Self::Neon,
            Self::Avx2,
            Self::Avx512,
            Self::Simd128,
        ];
        all.into_iter()
            .filter(|&set| set == Self::Plain || Simd::new(set).is_some())
    }
}

/// Proof that the CPU has an instruction set.
#[derive(Clone, Copy)]
pub(crate) enum Simd {
    #[cfg(target_arch = "x86_64")]
    Avx2(isa::Avx2Isa),
    #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
    Avx512(isa::Avx512Isa),
    #[cfg(target_arch = "aarch64")]
    Neon(isa::ArmNeonIsa),
    #[cfg(target_feature = "simd128")]
    Simd128(isa::Wasm32Isa),
    /// Never made: it lets the vector kernels compile on other targets.
    #[cfg(not(any(
        target_arch = "x86_64",
        target_arch = "aarch64",
        target_feature = "simd128"
    )))]
    #[allow(dead_code, reason = "see above")]
    Emulated(isa::GenericIsa),
}

impl Simd {
    pub fn new(set: InstructionSet) -> Option<Self> {
        match set {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => isa::Avx2Isa::new().map(Self::Avx2),
            #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
            InstructionSet::Avx512 => isa::Avx512Isa::new().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => isa::ArmNeonIsa::new().map(Self::Neon),
            #[cfg(target_feature = "simd128")]
            InstructionSet::Simd128 => isa::Wasm32Isa::new().map(Self::Simd128),
            _ => None,
        }
    }

    /// The floats in a vector.
    pub fn lanes(self) -> usize {
        struct Lanes;

        impl SimdOp for Lanes {
            type Output = usize;

            fn eval<I: Isa>(self, isa: I) -> usize {
                isa.f32().len()
            }
        }
        self.run(Lanes)
    }

    /// Evaluates `op`, which gets the instructions only where it is inlined all the way down.
    ///
    /// `rten_simd` has such a function, but cannot be told which instruction set to use.
    #[inline(always)]
    #[allow(
        unsafe_code,
        reason = "calls functions that are compiled for optional CPU features"
    )]
    pub fn run<Op: SimdOp>(self, op: Op) -> Op::Output {
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx,avx2,fma,f16c")]
        fn avx2<Op: SimdOp>(isa: isa::Avx2Isa, op: Op) -> Op::Output {
            op.eval(isa)
        }

        #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
        #[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,f16c")]
        fn avx512<Op: SimdOp>(isa: isa::Avx512Isa, op: Op) -> Op::Output {
            op.eval(isa)
        }

        #[cfg(not(target_arch = "x86_64"))]
        #[inline(never)]
        fn outlined<Op: SimdOp>(isa: impl Isa, op: Op) -> Op::Output {
            op.eval(isa)
        }

        match self {
            // SAFETY: `isa` can only be made on a CPU that has the features which `avx2` enables.
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(isa) => unsafe { avx2(isa, op) },
            // SAFETY: likewise for `avx512`.
            #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
            Self::Avx512(isa) => unsafe { avx512(isa, op) },
            #[cfg(target_arch = "aarch64")]
            Self::Neon(isa) => outlined(isa, op),
            #[cfg(target_feature = "simd128")]
            Self::Simd128(isa) => outlined(isa, op),
            #[cfg(not(any(
                target_arch = "x86_64",
                target_arch = "aarch64",
                target_feature = "simd128"
            )))]
            Self::Emulated(isa) => outlined(isa, op),
        }
    }
}

/// Runs a plain loop, which the compiler may widen to 256 bits on x86. The bits stay the same.
///
/// Such loops wait for memory, so a third copy for AVX-512 would only add size. Mark the closure
/// `#[inline(always)]`.
#[inline(always)]
#[allow(
    unsafe_code,
    reason = "calls a function that is compiled for optional CPU features"
)]
pub(crate) fn widened<R>(simd: Option<Simd>, code: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx,avx2,fma,f16c")]
    fn avx2<R>(code: impl FnOnce() -> R) -> R {
        code()
    }

    match simd {
        // SAFETY: each instruction set of x86 includes these features.
        #[cfg(target_arch = "x86_64")]
        Some(_) => unsafe { avx2(code) },
        _ => code(),
    }
}
