//! The values that a tensor takes, and the integers that stand for them.

use tflconv_schema::DType;
use tflconv_schema::model::QuantParams;

/// Beyond this, LiteRT's 16-bit TANH overflows. Such values are mostly masks, which no grid could hold anyway.
const MAX_MAGNITUDE: f32 = 60_000.0;
/// 16 bits can spare one for state that grows beyond what calibration saw.
const WIDE_HEADROOM: f32 = 2.0;

/// What was seen of a tensor. The default is that of an empty one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub min: f32,
    pub max: f32,
    sum_of_squares: f64,
    count: u64,
}

impl Default for Span {
    fn default() -> Self {
        Self::between(f32::INFINITY, f32::NEG_INFINITY)
    }
}

impl Span {
    pub fn between(min: f32, max: f32) -> Self {
        Self {
            min,
            max,
            sum_of_squares: 0.0,
            count: 0,
        }
    }

    pub fn of(values: impl IntoIterator<Item = f32>) -> Self {
        let mut span = Self::default();
        for value in values {
            span.min = span.min.min(value);
            span.max = if value.is_nan() {
                f32::INFINITY
            } else {
                span.max.max(value)
            };
            span.sum_of_squares += f64::from(value) * f64::from(value);
            span.count += 1;
        }
        span
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sum_of_squares: self.sum_of_squares + other.sum_of_squares,
            count: self.count + other.count,
        }
    }

    /// The length of the interval that holds the values and zero, which every grid has.
    pub fn length(self) -> f32 {
        self.max.max(0.0) - self.min.min(0.0)
    }

    fn magnitude(self) -> f32 {
        self.max.max(-self.min).max(0.0)
    }

    pub fn fits_integers(self) -> bool {
        self.magnitude() <= MAX_MAGNITUDE
    }
}

/// `real = scale * (stored - zero)`
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grid {
    pub dtype: DType,
    pub scale: f32,
    pub zero: i32,
}

impl Grid {
    /// The finest grid of `dtype` that holds `span`. LiteRT wants 16-bit grids symmetric.
    pub fn covering(span: Span, dtype: DType) -> Self {
        let span = if span.length() < 1e-30 {
            Span::between(-1.0, 1.0)
        } else {
            span
        };
        if dtype == DType::I16 {
            return Self {
                dtype,
                scale: 0.0,
                zero: 0,
            }
            .at_least(WIDE_HEADROOM * span.magnitude() / 32767.0);
        }
        let scale = span.length() / 255.0;
        let zero = (-span.min.min(0.0) / scale).round() as i32;
        Self {
            dtype,
            scale,
            zero: if dtype == DType::U8 { zero } else { zero - 128 },
        }
    }

    /// The 8-bit grid for the weights of a product.
    pub fn symmetric(span: Span) -> Self {
        let magnitude = if span.magnitude() < 1e-30 {
            1.0
        } else {
            span.magnitude()
        };
        Self {
            dtype: DType::I8,
            scale: magnitude / 127.0,
            zero: 0,
        }
    }

    /// A grid that holds all that this one does, with steps of at least `scale`.
    pub fn at_least(self, scale: f32) -> Self {
        let scale = self.scale.max(scale);
        // On powers of two, 16-bit ADD and SUB turn to another kernel, which refuses most of them.
        let exponent = libm::log2f(scale);
        let is_power_of_two = (exponent - exponent.round()).abs() < 0.004;
        Self {
            scale: if self.dtype == DType::I16 && is_power_of_two {
                scale * 1.01
            } else {
                scale
            },
            ..self
        }
    }

    /// The nearest integer, which saturates.
    pub fn encode(self, real: f32) -> i64 {
        let (low, high) = match self.dtype {
            DType::U8 => (0, 255),
            DType::I8 => (-128, 127),
            _ => (-32768, 32767),
        };
        ((real / self.scale).round() as i64)
            .saturating_add(self.zero.into())
            .clamp(low, high)
    }

    /// The squared error of rounding, relative to the values in `span`.
    pub fn loss(self, span: Span) -> f64 {
        let noise = f64::from(self.scale).powi(2) / 12.0 * span.count as f64;
        if span.sum_of_squares > 0.0 {
            noise / span.sum_of_squares
        } else {
            0.0
        }
    }

    pub fn of(dtype: DType, quantization: &QuantParams) -> Self {
        Self {
            dtype,
            scale: quantization.scales[0],
            zero: quantization.zero_points[0] as i32,
        }
    }

    pub fn quantization(self) -> QuantParams {
        QuantParams {
            scales: vec![self.scale],
            zero_points: vec![self.zero.into()],
            axis: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_holds_the_span_and_zero() {
        let grid = Grid::covering(Span::of([1.0, 5.1]), DType::I8);
        assert_eq!(
            [0.0, 5.1, 9.0].map(|real| grid.encode(real)),
            [-128, 127, 127]
        );
        let grid = Grid::covering(Span::of([-1.0, 3.0]), DType::U8);
        assert_eq!([-1.0, 0.0, 3.0].map(|real| grid.encode(real)), [0, 64, 255]);
    }

    #[test]
    fn a_wide_grid_is_no_power_of_two() {
        let exponent = Grid::covering(Span::of([1.0]), DType::I16).scale.log2();
        assert!((exponent - exponent.round()).abs() > 0.01);
    }

    #[test]
    fn masks_and_nan_do_not_fit() {
        assert!(
            !Span::of([0.0, -1e9]).fits_integers() && !Span::of([f32::NAN, 1.0]).fits_integers()
        );
        assert!(Span::default().fits_integers());
    }
}
