//! Conversions between floats and their stored forms.

use tflconv_schema::model::Quantization;
use tflconv_schema::{DType, Op};

use super::number::integer_at;
use super::{Kernel, Node, around, elementwise};
use crate::buffer::{cast, cast_mut};
use crate::error::{Result, ensure, error};

pub fn widen_halves(node: &Node) -> Result<Kernel> {
    let widen = elementwise::function(&Op::Cast { to: DType::F32 }, node.dtype(0), None)?;
    Kernel::of(move |x, y| widen.apply([x.bytes(0), &[], &[]], y))
}

/// How the elements of one tensor stand for real numbers.
struct Encoding {
    dtype: DType,
    /// The scale and zero point of each channel.
    channels: Vec<(f32, f32)>,
    /// The elements in a row that belong to one channel.
    run: usize,
}

impl Encoding {
    fn new(dtype: DType, shape: &[usize], quantization: Option<&Quantization>) -> Result<Self> {
        if dtype == DType::F32 {
            return Ok(Self { dtype, channels: vec![(1.0, 0.0)], run: usize::MAX });
        }
        ensure!(
            matches!(dtype, DType::I8 | DType::U8 | DType::I16 | DType::I32),
            Unsupported,
            "{dtype} cannot be quantized"
        );
        let Quantization { scales, zero_points, axis } =
            quantization.ok_or_else(|| error!(Operator, "a tensor of {dtype} has no scale"))?;
        let zero_points = zero_points.iter().map(|&zero| zero as f32).cycle().chain(std::iter::repeat(0.0));
        let is_whole = scales.len() == 1;
        ensure!(
            is_whole || shape.get(*axis) == Some(&scales.len()),
            Operator,
            "the scales do not fit axis {axis}"
        );
        let run = if is_whole { usize::MAX } else { around(shape, *axis)[2] };
        Ok(Self { dtype, channels: scales.iter().copied().zip(zero_points).collect(), run })
    }

    fn channel(&self, index: usize) -> (f32, f32) {
        if let [whole] = self.channels[..] {
            whole
        } else {
            self.channels[index / self.run % self.channels.len()]
        }
    }

    fn read(&self, bytes: &[u8], index: usize) -> f32 {
        let (scale, zero) = self.channel(index);
        match self.dtype {
            DType::F32 => cast(bytes)[index],
            dtype => (integer_at(dtype, bytes, index) as f32 - zero) * scale,
        }
    }

    fn write(&self, bytes: &mut [u8], index: usize, real: f32) {
        let (scale, zero) = self.channel(index);
        // The casts saturate.
        let stored = || (real / scale).round() + zero;
        match self.dtype {
            DType::I8 => cast_mut(bytes)[index] = stored() as i8,
            DType::U8 => bytes[index] = stored() as u8,
            DType::I16 => cast_mut(bytes)[index] = stored() as i16,
            DType::I32 => cast_mut(bytes)[index] = stored() as i32,
            _ => cast_mut(bytes)[index] = real,
        }
    }
}

/// QUANTIZE, from floats or from another quantization, and DEQUANTIZE.
pub fn convert(node: &Node) -> Result<Kernel> {
    let from =
        Encoding::new(node.dtype(0), node.shape(0), node.operand(0).and_then(|input| input.quantization))?;
    let (to, count) =
        (Encoding::new(node.results[0].dtype, node.result(), node.quantization)?, node.count(0));
    Kernel::of(move |x, y| {
        (0..count).for_each(|index| to.write(y, index, from.read(x.bytes(0), index)));
        Ok(())
    })
}
