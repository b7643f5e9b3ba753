//! Between real numbers and the integers that ONNX stores for them: `real = (stored - zero) * scale`.

use tflconv_schema::{DType, Dim, Op};

use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::quantization::levels;
use crate::error::{Result, bail, ensure};
use crate::ir::{Constant, Def, Value};

/// The operands that give a tensor's integers their meaning.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    pub scale: Value,
    pub zero: Option<Value>,
    /// The axis along which the two vary, if they have several elements.
    pub axis: i64,
    /// How many positions on that axis share an element, where they vary along the other axes too. Else 0.
    pub block_size: i64,
}

impl Levels {
    pub fn along(axis: i64, scale: Value, zero: Option<Value>) -> Self {
        Self {
            scale,
            zero,
            axis,
            block_size: 0,
        }
    }

    /// The integers for `x`, in the type `dtype`.
    pub fn quantize(&self, b: &mut Builder, x: Value, dtype: DType) -> Result<Value> {
        let bits = match dtype {
            DType::I8 | DType::U8 => 8,
            DType::I16 | DType::U16 => 16,
            _ => bail!("a result of {dtype} is not supported, only one of 8 or 16 bits"),
        };
        let [lowest, highest] = levels(bits, !dtype.is_unsigned())?;
        let x = b.cast(x, DType::F32)?;
        let [scale, zero] = self.spread_both(b, x)?;
        if b.constant(x).is_some() {
            return b.compute(cast(clamp(round(x / scale) + zero, lowest, highest), dtype));
        }

        // Nothing is simplified away yet, so that `rounded` can read these steps back.
        let lowest = b.scalar(DType::F32, lowest)?;
        let highest = b.scalar(DType::F32, highest)?;
        let steps = b.emit_verbatim(Op::DIV, &[x, scale])?[0];
        let steps = b.emit_verbatim(Op::Round, &[steps])?[0];
        let level = b.emit_verbatim(Op::ADD, &[steps, zero])?[0];
        let level = b.emit_verbatim(Op::Minimum, &[level, highest])?[0];
        let level = b.emit_verbatim(Op::Maximum, &[level, lowest])?[0];
        Ok(b.emit_verbatim(Op::Cast { to: dtype }, &[level])?[0])
    }

    /// The `f32` numbers that `stored` stand for.
    pub fn dequantize(&self, b: &mut Builder, stored: Value) -> Result<Value> {
        let stored = in_whole_bytes(b, stored);
        let dtype = b.dtype(stored)?;
        ensure!(dtype.is_integer(), "{dtype} is no quantized type");
        if let Some(weights) = self.dequantize_constant(b, stored)? {
            return Ok(b.literal(weights));
        }

        // Where an activation has levels that an `int8` file can have, a FAKE_QUANT shows them to the quantizer.
        let [scale, zero] = self.spread_both(b, stored)?;
        let real = (cast(stored, DType::F32) - zero) * scale;
        let Some(rounding) = fake_quant(b, dtype, scale, zero) else {
            return b.compute(real);
        };
        if let Some(x) = rounded(b, stored, [scale, zero]) {
            return b.emit(rounding, &[x]);
        }

        let real = b.compute(real)?;
        match b[stored].def {
            Def::Argument(_) => b.emit(rounding, &[real]),
            Def::Result(_) | Def::Constant(_) => Ok(real),
        }
    }

    /// The scale and the zero point as floats that broadcast against `x`.
    fn spread_both(&self, b: &mut Builder, x: Value) -> Result<[Value; 2]> {
        let zero = match self.zero {
            Some(zero) => self.spread(b, zero, x)?,
            None => b.scalar(DType::F32, 0)?,
        };
        Ok([self.spread(b, self.scale, x)?, zero])
    }

    fn spread(&self, b: &mut Builder, parameter: Value, x: Value) -> Result<Value> {
        if self.block_size == 0 {
            return along_axis(b, parameter, x, self.axis);
        }

        let axis = b.axis(x, self.axis)?;
        ensure!(
            b.rank(parameter)? == b.rank(x)?,
            "the scales of blocks must have the rank of the input"
        );
        let size = b.size_on(x, self.axis)?;
        let positions = b.iota(size)?;
        let block_size = b.int(self.block_size);
        let blocks = b.compute(floor_div(positions, block_size))?;

        let parameter = in_whole_bytes(b, parameter);
        let parameter = b.cast(parameter, DType::F32)?;
        b.gather(parameter, blocks, axis as i32)
    }

    /// Folding would not let weights grow like this, but layers and passes know only constant floats as weights.
    fn dequantize_constant(&self, b: &mut Builder, stored: Value) -> Result<Option<Constant>> {
        let zero = self.zero.map(|zero| in_whole_bytes(b, zero));
        let (Some(data), Some(scales)) =
            (b.constant(stored).cloned(), b.constant(self.scale).cloned())
        else {
            return Ok(None);
        };
        let zeros = match zero {
            Some(zero) => b.constant_integers(zero),
            None => Some(vec![0]),
        };
        let (Some(levels), Some(zeros), Some(steps)) = (data.integers(), zeros, scales.floats())
        else {
            return Ok(None);
        };
        if levels.is_empty() || (self.block_size == 0 && scales.shape().len() > 1) {
            return Ok(None);
        }
        if zeros.len() != 1 && zeros.len() != steps.len() {
            return Ok(None);
        }

        let owners = self.owners(b, stored, data.shape(), scales.shape())?;
        b.reserve_constant(data.byte_count())?;
        let reals = levels.iter().enumerate().map(|(position, level)| {
            let owner = owners.of(position);
            let level = level.saturating_sub(zeros[owner % zeros.len()]);
            f64::from(level as f32 * steps[owner] as f32)
        });
        Ok(Some(Constant::from_floats(DType::F32, data.shape(), reals)))
    }

    fn owners(
        &self,
        b: &Builder,
        stored: Value,
        shape: &[usize],
        scales: &[usize],
    ) -> Result<Owners> {
        if scales.iter().all(|&size| size == 1) {
            return Ok(Owners::One);
        }

        let axis = b.axis(stored, self.axis)?;
        let size = shape[axis];
        let run = shape[axis + 1..].iter().product();
        if self.block_size == 0 {
            ensure!(
                scales == [size],
                "there are {scales:?} scales for an axis of {size}"
            );
            return Ok(Owners::Channels { size, run });
        }

        let block = self.block_size as usize;
        let mut wanted = shape.to_vec();
        wanted[axis] = size.div_ceil(block);
        ensure!(
            scales == wanted,
            "the scales have the shape {scales:?}, but the blocks {wanted:?}"
        );
        Ok(Owners::Blocks { size, run, block })
    }
}

/// Which scale each element has. The axis has `size` positions, which lie `run` elements apart.
enum Owners {
    One,
    Channels {
        size: usize,
        run: usize,
    },
    Blocks {
        size: usize,
        run: usize,
        block: usize,
    },
}

impl Owners {
    fn of(&self, position: usize) -> usize {
        match *self {
            Self::One => 0,
            Self::Channels { size, run } => position / run % size,
            Self::Blocks { size, run, block } => {
                let outer = position / run / size;
                let along = position / run % size;
                (outer * size.div_ceil(block) + along / block) * run + position % run
            }
        }
    }
}

/// A scale or zero point as floats that broadcast against `x`. A vector lies along `axis`.
pub(super) fn along_axis(b: &mut Builder, parameter: Value, x: Value, axis: i64) -> Result<Value> {
    let parameter = in_whole_bytes(b, parameter);
    let parameter = b.cast(parameter, DType::F32)?;
    match b.dims(parameter)?[..] {
        [] | [Dim::Known(1)] => b.reshape(parameter, &[]),
        [_] => b.align_left(parameter, b.rank(x)? - b.axis(x, axis)?),
        _ => Ok(parameter),
    }
}

/// A constant of 4-bit integers as bytes. Any other value stays as it is.
fn in_whole_bytes(b: &mut Builder, value: Value) -> Value {
    let (Some(data), Some(params)) = (b.constant(value), b[value].ty.quant_params()) else {
        return value;
    };

    // The low bits come first. A signed shift extends the sign.
    let bytes = data.bytes();
    let signed = bytes
        .iter()
        .flat_map(|&byte| [byte << 4, byte])
        .map(|high| high as i8 >> 4);
    let numbers = signed
        .take(data.count())
        .map(|level| i64::from(level) - params.zero_points[0]);
    let unpacked = Constant::from_integers(DType::I8, data.shape(), numbers);
    b.literal(unpacked)
}

/// The op that rounds to the same levels, if there are 256 of them for the whole tensor.
fn fake_quant(b: &Builder, dtype: DType, scale: Value, zero: Value) -> Option<Op> {
    let lowest = match dtype {
        DType::I8 => -128.0,
        DType::U8 => 0.0,
        _ => return None,
    };
    if b.rank(scale) != Ok(0) || b.rank(zero) != Ok(0) {
        return None;
    }

    let scale = b.splat_value(scale)?;
    let below_zero = b.splat_value(zero)? - lowest;
    if !(1e-20..1e20).contains(&scale) || !(0.0..=255.0).contains(&below_zero) {
        return None;
    }
    let min = (-below_zero * scale) as f32;
    let max = ((255.0 - below_zero) * scale) as f32;
    Some(Op::FakeQuant {
        min,
        max,
        bits: 8,
        narrow_range: false,
    })
}

/// The floats that [`Levels::quantize`] has made `stored` of, if it did so with this scale and zero point.
fn rounded(b: &Builder, stored: Value, [scale, zero]: [Value; 2]) -> Option<Value> {
    let (&Op::Cast { to }, &[level]) = b.builtin(stored)? else {
        return None;
    };
    let (Op::Maximum, &[level, lowest]) = b.builtin(level)? else {
        return None;
    };
    let (Op::Minimum, &[level, highest]) = b.builtin(level)? else {
        return None;
    };
    let (&Op::ADD, &[steps, added]) = b.builtin(level)? else {
        return None;
    };
    let (Op::Round, &[steps]) = b.builtin(steps)? else {
        return None;
    };
    let (&Op::DIV, &[x, divisor]) = b.builtin(steps)? else {
        return None;
    };

    let bounds = [b.splat_value(lowest)?, b.splat_value(highest)?];
    if added == zero && divisor == scale && Ok(bounds) == levels(8, !to.is_unsigned()) {
        Some(x)
    } else {
        None
    }
}
