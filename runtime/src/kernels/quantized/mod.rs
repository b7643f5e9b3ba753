//! Integers that stand for real numbers.
//!
//! Only the products, the recurrent layers and data movement have kernels for them. Every other
//! operator runs its float kernel between conversions, which fuse with elementwise neighbours.

mod choice;
mod conversion;
pub(super) mod fixed_point;
mod lookup;
mod rows;
mod unsigned;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, Simd as _};
use tflconv_schema::DType;
use tflconv_schema::model::QuantParams;

use super::Declared;
use super::number::Number;
use crate::error::{Result, error};
use crate::simd::{Simd, store_bytes, widened};

pub(super) use choice::choose;
pub(crate) use conversion::{Conversion, convert};
pub(super) use rows::{RowScales, nibble};

/// `real = scale * (stored - zero)`
#[derive(Clone, Copy, Debug)]
pub(super) struct Scaling {
    pub scale: f32,
    pub zero: i32,
}

impl Scaling {
    pub const UNIT: Self = Self {
        scale: 1.0,
        zero: 0,
    };

    /// One pair may serve all channels.
    pub fn of_channel(quantization: &QuantParams, channel: usize) -> Self {
        let QuantParams {
            scales,
            zero_points,
            ..
        } = quantization;
        let zero = *zero_points
            .get(channel)
            .or(zero_points.first())
            .unwrap_or(&0) as i32;
        Self {
            scale: *scales.get(channel).unwrap_or(&scales[0]),
            zero,
        }
    }

    /// The scaling of a tensor that must have exactly one.
    pub fn per_tensor(quantization: Option<&QuantParams>) -> Result<Self> {
        match quantization {
            Some(params) if params.scales.len() == 1 => Ok(Self::of_channel(params, 0)),
            _ => Err(error!(
                Unsupported,
                "a tensor lacks the single scale that the kernel needs"
            )),
        }
    }

    fn of(tensor: Declared) -> Option<Self> {
        if tensor.dtype == DType::F32 {
            Some(Self::UNIT)
        } else {
            Self::per_tensor(tensor.quantization).ok()
        }
    }
}

/// Floats of this size have no fraction, and their low bits count up by one.
const ROUNDER: f32 = (3 << 22) as f32;

/// Takes a real number to the nearest point of a grid of up to 16 bits, in a way that compilers
/// vectorize.
#[derive(Clone, Copy)]
pub(super) struct Rounding {
    factor: f32,
    /// In steps from the zero point.
    bounds: [f32; 2],
    zero: i32,
}

impl Rounding {
    /// `stored` are the least and the greatest integer.
    pub fn new(scaling: Scaling, stored: [i32; 2]) -> Self {
        let bounds = stored.map(|bound| bound as f32 - scaling.zero as f32);
        Self {
            factor: 1.0 / scaling.scale,
            bounds,
            zero: scaling.zero,
        }
    }

    /// For numbers that are counted in steps already, and that an activation clamps to the real
    /// `bounds`.
    pub fn of_steps(self, bounds: [f32; 2]) -> Self {
        let [low, high] = bounds.map(|bound| (bound * self.factor).round());
        Self {
            factor: 1.0,
            bounds: [low.max(self.bounds[0]), high.min(self.bounds[1])],
            ..self
        }
    }

    /// Halves go to the even neighbour, and NaN to the least.
    #[inline(always)]
    pub fn apply(self, real: f32) -> i32 {
        let steps = real * self.factor;
        let [low, high] = self.bounds;
        let raised = if steps > low { steps } else { low };
        let clamped = if raised < high { raised } else { high };

        // After the addition, the low bits are the rounded number. A cast would not be vectorized.
        ((clamped + ROUNDER).to_bits() as i32)
            .wrapping_add(self.zero.wrapping_sub(ROUNDER.to_bits() as i32))
    }

    /// The same for a vector that is counted in steps already.
    #[inline(always)]
    pub fn store_steps<I: Isa>(self, isa: I, steps: I::F32, stored: &mut [i8]) {
        let f = isa.f32();
        let i = isa.i32();
        let [low, high] = self.bounds;
        let clamped = f.min(f.max(steps, f.splat(low)), f.splat(high));
        let rounded = f.add(clamped, f.splat(ROUNDER)).reinterpret_cast();
        store_bytes(
            isa,
            i.add(
                rounded,
                i.splat(self.zero.wrapping_sub(ROUNDER.to_bits() as i32)),
            ),
            stored,
        );
    }

    #[inline(always)]
    pub fn to_bytes(self, reals: &[f32], stored: &mut [i8]) {
        for (stored, &real) in stored.iter_mut().zip(reals) {
            *stored = self.apply(real) as i8;
        }
    }
}

/// Rounds to the grid that spans `reals` and zero. A NaN among them spreads to the scale.
pub(super) fn round_to_bytes(simd: Option<Simd>, reals: &[f32], bytes: &mut [i8]) -> Scaling {
    widened(
        simd,
        #[inline(always)]
        || {
            // As integers, the bits of the floats of one sign are in order of magnitude, with NaN
            // last.
            let (low, high) = reals.iter().fold((1u32 << 31, 0i32), |(low, high), real| {
                (
                    Ord::max(low, real.to_bits()),
                    Ord::max(high, real.to_bits().cast_signed()),
                )
            });

            let [low, high] = [low, high.cast_unsigned()].map(f32::from_bits);
            let scale = Number::max((high - low) / 255.0, f32::MIN_POSITIVE);
            let scaling = Scaling {
                scale,
                zero: BYTES[0] + (0.5 - low / scale) as i32,
            };
            Rounding::new(scaling, BYTES).to_bytes(reals, bytes);
            scaling
        },
    )
}

/// The least and the greatest `i8`.
pub(super) const BYTES: [i32; 2] = [-128, 127];
