//! The values that a tensor takes.

use super::weights::floats;
use crate::ir::Constant;

/// Beyond this, LiteRT's 16-bit TANH overflows. Such values are mostly masks, which no integers could hold anyway.
const MAX_MAGNITUDE: f32 = 60_000.0;

/// What was seen of a tensor. The default is that of an empty one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range {
    pub min: f32,
    pub max: f32,
    sum_of_squares: f64,
    count: u64,
}

/// The range of each value, by its id; `None` where no run came by.
pub(super) type Ranges = Vec<Option<Range>>;

impl Default for Range {
    fn default() -> Self {
        Self::between(f32::INFINITY, f32::NEG_INFINITY)
    }
}

impl Range {
    pub fn between(min: f32, max: f32) -> Self {
        Self {
            min,
            max,
            sum_of_squares: 0.0,
            count: 0,
        }
    }

    pub fn of(values: impl IntoIterator<Item = f32>) -> Self {
        let mut range = Self::default();
        for value in values {
            range.min = range.min.min(value);
            // `max` would pass over a NaN, which integers hold as little as infinity.
            range.max = if value.is_nan() {
                f32::INFINITY
            } else {
                range.max.max(value)
            };
            range.sum_of_squares += f64::from(value) * f64::from(value);
            range.count += 1;
        }
        range
    }

    pub fn of_constant(data: &Constant) -> Self {
        // A splat may be far larger than memory.
        Self::of(floats(data.splat().as_ref().unwrap_or(data)))
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sum_of_squares: self.sum_of_squares + other.sum_of_squares,
            count: self.count + other.count,
        }
    }

    /// The length of the interval that holds the values and zero, which a quantized type always has.
    pub fn length(self) -> f32 {
        self.max.max(0.0) - self.min.min(0.0)
    }

    pub fn magnitude(self) -> f32 {
        self.max.max(-self.min).max(0.0)
    }

    pub fn fits_integers(self) -> bool {
        self.magnitude() <= MAX_MAGNITUDE
    }

    /// The squared error of rounding to steps of `scale`, relative to the values.
    pub fn loss(self, scale: f32) -> f64 {
        // The variance of an error that is spread evenly over one step.
        let noise = f64::from(scale).powi(2) / 12.0 * self.count as f64;
        if self.sum_of_squares > 0.0 {
            noise / self.sum_of_squares
        } else {
            0.0
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_and_nan_do_not_fit() {
        assert!(!Range::of([0.0, -1e9]).fits_integers());
        assert!(!Range::of([f32::NAN, 1.0]).fits_integers());
        assert!(Range::default().fits_integers());
    }
}
