//! Matrices in 4 bits.

use std::sync::Arc;

use half::{bf16, f16};
use tflconv_schema::model;

use super::weights::{Stored, floats, with_scales};
use crate::ir::Constant;

/// The weights that share a scale. XNNPACK takes multiples of this.
pub(super) const BLOCK: usize = 32;

/// A matrix with a scale for each row, or for each [`BLOCK`] of a row. `None` if a value is not finite.
pub(super) fn as_nibbles(data: &Constant, has_blocks: bool) -> Option<Stored> {
    let exact = floats(data);
    let grid = if has_blocks {
        Grid::OF_BLOCKS
    } else {
        Grid::OF_ROWS
    };
    let length = if has_blocks { BLOCK } else { data.shape()[1] };

    let mut scales = Vec::with_capacity(exact.len() / length);
    let mut levels = Vec::with_capacity(exact.len());
    let mut error = 0.0;
    let mut size = f64::MIN_POSITIVE;
    for run in exact.chunks(length) {
        let (scale, own_error) = grid.best_scale(run);
        levels.extend(run.iter().map(|&value| grid.level(value / scale) as i8));
        scales.push(scale);
        error += f64::from(own_error);
        size += f64::from(sum(run, |value| value * value));
    }
    if !(error + size).is_finite() {
        return None;
    }

    let stored = Constant::from_nibbles(data.shape(), &levels).ok()?;
    let data = if has_blocks {
        let params = model::QuantParams {
            scales,
            zero_points: vec![0],
            axis: 0,
            block: Some(BLOCK),
        };
        stored.with_quant_params(Some(Arc::new(params)))
    } else {
        with_scales(&stored, scales, 0)
    };
    Some(Stored {
        data,
        loss: error / size,
    })
}

/// What a kernel allows of levels and scales.
#[derive(Clone, Copy)]
struct Grid {
    lowest: f32,
    /// With so few levels, it pays to cut off the largest values for the sake of finer steps.
    /// These are the shares of their range that are tried.
    shares: &'static [f32],
    nearest_scale: fn(f32) -> f32,
}

impl Grid {
    const HIGHEST: f32 = 7.0;

    /// Some kernels for rows have no -8.
    const OF_ROWS: Self = Self {
        lowest: -7.0,
        shares: &[1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4],
        nearest_scale: |scale| scale.max(f32::MIN_POSITIVE),
    };

    /// The file holds these scales as `f16`, and XNNPACK as `bf16`.
    const OF_BLOCKS: Self = Self {
        lowest: -8.0,
        shares: &[1.0, 0.96, 0.92, 0.88, 0.84],
        nearest_scale: |scale| {
            let half = f16::from_f32(bf16::from_f32(scale).to_f32());
            half.max(f16::MIN_POSITIVE_SUBNORMAL).to_f32()
        },
    };

    fn level(self, steps: f32) -> f32 {
        /// A float of this size has no fraction. Unlike `round`, adding it is vectorized.
        const ROUNDER: f32 = (3 << 22) as f32;
        steps.clamp(self.lowest, Self::HIGHEST) + ROUNDER - ROUNDER
    }

    /// The scale at which `run` loses the least, and that squared error.
    fn best_scale(self, run: &[f32]) -> (f32, f32) {
        let needed = |value: f32| (value / Self::HIGHEST).max(value / self.lowest);
        let covering = run.iter().map(|&value| needed(value)).fold(0.0, f32::max);

        let mut best = (covering, f32::INFINITY);
        for share in self.shares {
            let scale = (self.nearest_scale)(covering * share);
            let error = sum(run, |value| {
                (self.level(value / scale) * scale - value).powi(2)
            });
            if error < best.1 {
                best = (scale, error);
            }
        }
        best
    }
}

/// In several lanes, so that it is vectorized.
fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for chunk in chunks {
        for (lane, &value) in lanes.iter_mut().zip(chunk) {
            *lane += term(value);
        }
    }
    lanes
        .into_iter()
        .chain(rest.iter().map(|&value| term(value)))
        .sum()
}

#[cfg(test)]
mod tests {
    use tflconv_schema::DType;

    use super::*;

    #[test]
    fn each_block_has_its_own_scale_and_all_sixteen_levels() {
        let levels = (0..64).map(|at| at % 16 - 8);
        let values = levels
            .clone()
            .enumerate()
            .map(|(at, level)| f64::from(level) * [0.5, 64.0][at / BLOCK]);
        let stored =
            as_nibbles(&Constant::from_floats(DType::F32, &[1, 64], values), true).unwrap();

        assert_eq!(stored.data.nibbles(), levels.collect::<Vec<i8>>());
        assert_eq!(stored.data.ty().quant_params().unwrap().scales, [0.5, 64.0]);
        assert_eq!(stored.loss, 0.0);
    }

    #[test]
    fn a_scale_that_a_half_cannot_hold_is_refused() {
        let huge =
            Constant::from_floats(DType::F32, &[1, 32], (0..32).map(|at| f64::from(at) * 1e6));
        assert!(as_nibbles(&huge, true).is_none());
    }
}
