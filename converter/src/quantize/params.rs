//! The integers that stand for a tensor's values, and what kernels demand of them.

use std::sync::Arc;

use tflconv_schema::{Class, DType, Op, TensorType, model};

use super::range::Range;
use crate::ir::Type;

/// 16 bits can spare one for state that grows beyond what calibration saw.
const INT16_HEADROOM: f32 = 2.0;
/// A smaller range is that of zeros, for which any scale will do.
const MIN_RANGE: f32 = 1e-30;
/// The most that a kernel may multiply by as it rescales its result.
const MAX_INT8_MULTIPLIER: f32 = 250.0;
pub(super) const MAX_INT16_MULTIPLIER: f32 = 8000.0;
/// The same for HARD_SWISH, and for products that are summed in 64 bits.
const MAX_SHORT_MULTIPLIER: f32 = 120.0;

/// `real = scale * (stored - zero_point)`, for a whole tensor. A type records it as [`model::QuantParams`],
/// which can also have a scale for each channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct QuantParams {
    pub dtype: DType,
    pub scale: f32,
    pub zero_point: i32,
}

impl QuantParams {
    /// The finest parameters of `dtype` that hold `range`.
    pub fn covering(range: Range, dtype: DType) -> Self {
        let range = if range.length() < MIN_RANGE {
            Range::between(-1.0, 1.0)
        } else {
            range
        };

        // LiteRT wants 16-bit tensors symmetric.
        if dtype == DType::I16 {
            let finest = Self {
                dtype,
                scale: 0.0,
                zero_point: 0,
            };
            return finest.at_least(INT16_HEADROOM * range.magnitude() / 32767.0);
        }

        let scale = range.length() / 255.0;
        let zero_point = (-range.min.min(0.0) / scale).round() as i32;
        Self {
            dtype: DType::U8,
            scale,
            zero_point,
        }
        .with_sign_of(dtype)
    }

    /// The 8-bit parameters for the weights of a product.
    pub fn symmetric(range: Range) -> Self {
        let magnitude = if range.magnitude() < MIN_RANGE {
            1.0
        } else {
            range.magnitude()
        };
        Self {
            dtype: DType::I8,
            scale: magnitude / 127.0,
            zero_point: 0,
        }
    }

    /// The parameters that the kernel of a bounded function demands of its result.
    pub fn fixed_for(op: &Op, dtype: DType) -> Option<Self> {
        let (steps, zero_point) = match (op, dtype) {
            (Op::Logistic | Op::Softmax { .. } | Op::Tanh, DType::I16) => (32768.0, 0),
            (Op::Logistic | Op::Softmax { .. }, _) => (256.0, -128),
            (Op::Tanh | Op::L2Normalization { .. }, _) => (128.0, 0),
            (Op::LogSoftmax, _) => (16.0, 127),
            _ => return None,
        };
        Some(Self {
            dtype,
            scale: 1.0 / steps,
            zero_point,
        })
    }

    /// Parameters that hold all that these do, with steps of at least `scale`.
    pub fn at_least(self, scale: f32) -> Self {
        let mut params = Self {
            scale: self.scale.max(scale),
            ..self
        };

        // On powers of two, 16-bit ADD and SUB turn to another kernel, which refuses most of them.
        if self.dtype == DType::I16 && params.is_power_of_two() {
            params.scale *= 1.01;
        }
        params
    }

    /// With a little more tolerance than the kernels have.
    pub fn is_power_of_two(self) -> bool {
        let exponent = libm::log2f(self.scale);
        (exponent - exponent.round()).abs() < 0.004
    }

    /// The same steps in signed or unsigned bytes.
    pub fn with_sign_of(self, dtype: DType) -> Self {
        let offset = |dtype| if dtype == DType::U8 { 128 } else { 0 };
        let zero_point = self.zero_point - offset(self.dtype) + offset(dtype);
        Self {
            dtype,
            zero_point,
            ..self
        }
    }

    /// The nearest integer, which saturates.
    pub fn encode(self, real: f32) -> i64 {
        let (low, high) = match self.dtype {
            DType::U8 => (0, 255),
            DType::I8 => (-128, 127),
            DType::I16 => (-32768, 32767),
            other => unreachable!("no activation is stored as {other}"),
        };
        let steps = (real / self.scale).round() as i64;
        steps
            .saturating_add(self.zero_point.into())
            .clamp(low, high)
    }

    pub fn decode(self, stored: i64) -> f32 {
        (stored - i64::from(self.zero_point)) as f32 * self.scale
    }

    /// Those of a type that has one scale. `None` if it is not quantized.
    pub fn of(ty: &Type) -> Option<Self> {
        let Type::Quantized(tensor, params) = ty else {
            return None;
        };
        Some(Self {
            dtype: tensor.dtype,
            scale: params.scales[0],
            zero_point: params.zero_points[0] as i32,
        })
    }

    pub fn recorded(self) -> Arc<model::QuantParams> {
        Arc::new(model::QuantParams {
            scales: vec![self.scale],
            zero_points: vec![self.zero_point.into()],
            axis: 0,
            block: None,
        })
    }
}

/// The type of a tensor that has the shape of `like`, and is stored by `params` or else as floats.
pub(super) fn stored_type(like: &Type, params: Option<QuantParams>) -> Type {
    let shape = like.tensor().expect("only tensors are left").shape.clone();
    match params {
        Some(params) => Type::Quantized(
            TensorType {
                dtype: params.dtype,
                shape,
            },
            params.recorded(),
        ),
        None => Type::Tensor(TensorType {
            dtype: DType::F32,
            shape,
        }),
    }
}

/// The least scale of the result of `op`, below which kernels overflow their multipliers, and some abort.
pub(super) fn least_scale(op: &Op, operands: &[QuantParams]) -> f32 {
    let scales = operands.iter().map(|params| params.scale);
    match op {
        Op::HardSwish => operands[0].scale / MAX_SHORT_MULTIPLIER,
        _ if op.is(Class::Product) && operands[0].dtype == DType::I16 => {
            scales.product::<f32>() / MAX_SHORT_MULTIPLIER
        }
        _ if op.is(Class::Product) => scales.product::<f32>() / MAX_INT8_MULTIPLIER,
        Op::Mul { .. } | Op::Prelu => scales.product::<f32>() / MAX_INT8_MULTIPLIER,
        _ if operands[0].dtype == DType::I16 => scales.fold(0.0, f32::max) / MAX_INT16_MULTIPLIER,
        _ => scales.fold(0.0, f32::max) / MAX_INT8_MULTIPLIER,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_hold_the_range_and_zero() {
        let signed = QuantParams::covering(Range::of([1.0, 5.1]), DType::I8);
        assert_eq!(
            [0.0, 5.1, 9.0].map(|real| signed.encode(real)),
            [-128, 127, 127]
        );
        let unsigned = QuantParams::covering(Range::of([-1.0, 3.0]), DType::U8);
        assert_eq!(
            [-1.0, 0.0, 3.0].map(|real| unsigned.encode(real)),
            [0, 64, 255]
        );
    }

    #[test]
    fn an_int16_scale_is_no_power_of_two() {
        let exponent = QuantParams::covering(Range::of([1.0]), DType::I16)
            .scale
            .log2();
        assert!((exponent - exponent.round()).abs() > 0.01);
    }
}
