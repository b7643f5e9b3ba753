//! Loads and stores that may be shorter than a vector.

use rten_simd::ops::BitOps;
#[cfg(not(target_feature = "simd128"))]
use rten_simd::ops::NumOps;
use rten_simd::{Isa, Simd};

/// The floats in the widest vector.
pub(crate) const MOST_LANES: usize = 16;

/// The first lanes of `source`, padded with zeros.
#[inline(always)]
pub(crate) fn load_part<I: Isa>(isa: I, source: &[f32]) -> I::F32 {
    let f = isa.f32();
    if source.len() >= f.len() {
        f.load(source)
    } else if cfg!(target_family = "wasm") {
        // It has no masked load, and an emulated one goes through memory.
        let lane = |index| source.get(index).copied().unwrap_or(0.0);
        f.load(&[lane(0), lane(1), lane(2), 0.0])
    } else {
        f.load_pad(source).0
    }
}

/// Stores as many lanes as fit. A masked store would be slower on AMD's cores.
#[inline(always)]
pub(crate) fn store_part<I: Isa>(isa: I, vector: I::F32, target: &mut [f32]) {
    let f = isa.f32();
    if target.len() >= f.len() {
        return f.store(vector, target);
    }

    // The bits of the length say which pieces to copy, and each is a single move.
    let lanes = vector.to_array();
    let mut done = 0;
    for piece in [8, 4, 2, 1] {
        if piece < f.len() && target.len() & piece != 0 {
            target[done..][..piece].copy_from_slice(&lanes.as_ref()[done..][..piece]);
            done += piece;
        }
    }
}

/// Keeps a NaN: where one operand is NaN, x86 gives the second, and Arm gives NaN.
#[inline(always)]
pub(crate) fn clamp<I: Isa>(isa: I, vector: I::F32, [low, high]: [I::F32; 2]) -> I::F32 {
    // WebAssembly's usual extremes take eight instructions each on x86, and these take one.
    #[cfg(target_feature = "simd128")]
    {
        use std::arch::wasm32::{f32x4, f32x4_extract_lane as lane, f32x4_pmax, f32x4_pmin};

        let [vector, low, high] = [vector, low, high].map(|lanes| {
            let lanes = lanes.to_array();
            f32x4(lanes[0], lanes[1], lanes[2], lanes[3])
        });
        let y = f32x4_pmin(f32x4_pmax(vector, low), high);
        isa.f32()
            .load(&[lane::<0>(y), lane::<1>(y), lane::<2>(y), lane::<3>(y)])
    }
    #[cfg(not(target_feature = "simd128"))]
    isa.f32().min(high, isa.f32().max(low, vector))
}

/// The sum of all lanes, by halving, which is a few shuffles rather than a chain of additions.
#[inline(always)]
pub(crate) fn sum_lanes<I: Isa>(isa: I, vector: I::F32) -> f32 {
    let mut lanes = [0.0; MOST_LANES];
    isa.f32().store(vector, &mut lanes);
    for half in [8, 4, 2, 1] {
        if half < isa.f32().len() {
            for lane in 0..half {
                lanes[lane] += lanes[lane + half];
            }
        }
    }
    lanes[0]
}

/// A loop of up to 12 rounds, written out so that its vectors stay in registers even in a build for
/// size.
macro_rules! unroll {
    (for $index:ident in 0..$count:ident $body:block) => {
        const { assert!($count <= 12) };
        unroll!($index, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11)
    };
    ($index:ident, $count:ident, $body:block, $($round:literal)*) => {$(
        #[allow(unconditional_panic, reason = "the rounds beyond the count never run")]
        if const { $round < $count } {
            let $index: usize = $round;
            $body
        }
    )*};
}
pub(crate) use unroll;
