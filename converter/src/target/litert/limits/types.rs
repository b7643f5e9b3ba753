//! The types in which elements travel through a kernel that does not take their own.

use tflconv_schema::DType::{
    self, Bf16, Bool, C64, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64,
};
use tflconv_schema::{Class, Op};

use super::{Call, Outcome, doubles, instead, integers};
use crate::build::Builder;
use crate::build::formula::clamp;
use crate::error::{Result, bail};
use crate::ir::{Value, Values};
use crate::target::Kernel;

const TEXT: DType = DType::String;

/// A type that holds every value of another.
#[derive(Clone, Copy)]
enum Carrier {
    /// It holds the same numbers.
    Numbers(DType),
    /// It holds the same bits, which is enough for a move.
    Bits(DType),
}

impl Carrier {
    fn of(dtype: DType, op: &Op, kernel: &Kernel) -> Option<Self> {
        let moves = op.is(Class::Moves);
        Some(match dtype {
            F16 | Bf16 => Self::Numbers(F32),
            Bool | I8 | U8 | I16 | U16 if moves && !kernel.takes(I32) => Self::Numbers(F32),
            Bool | I8 | U8 | I16 | U16 => Self::Numbers(I32),
            U32 => Self::Numbers(I64),
            F64 | U64 if moves => Self::Bits(I64),
            _ => return None,
        })
    }

    fn load(self, b: &mut Builder, x: Value) -> Result<Value> {
        let (Self::Numbers(to) | Self::Bits(to)) = self;
        self.convert(b, x, to)
    }

    fn convert(self, b: &mut Builder, x: Value, to: DType) -> Result<Value> {
        match self {
            Self::Numbers(_) => b.emit(Op::Cast { to }, &[x]),
            Self::Bits(_) => b.emit(Op::Bitcast { to }, &[x]),
        }
    }
}

pub(super) fn fit_type(b: &mut Builder, call: Call, kernel: &Kernel) -> Outcome {
    if let (&Op::Cast { to }, &[x]) = (call.op, call.operands) {
        return fit_cast(b, x, to);
    }
    let Some(types) = kernel.types else {
        return Ok(None);
    };

    let data = call.element_positions();
    let dtype = b.dtype(call.operands[data[0]])?;
    let moves_strings = dtype == TEXT && call.op.is(Class::Moves) && data.len() == 1;
    if moves_strings && !takes_strings(b, call, kernel)? {
        return by_position(b, call, data[0]).map(Some);
    }
    if kernel.takes(dtype) {
        return Ok(None);
    }

    // No type is wider than these, so what the kernel would do is spelled out.
    if dtype.is_index()
        && let Some(results) = integers::expand(b, call)?
    {
        return Ok(Some(results));
    }

    if dtype == F64
        && let Some(results) = doubles::expand(b, call)?
    {
        return Ok(Some(results));
    }

    let Some(carrier) = Carrier::of(dtype, call.op, kernel) else {
        let types: Vec<_> = types.iter().map(DType::to_string).collect();
        let advice = if dtype == F64 {
            "; --narrow-float64 computes it in f32"
        } else {
            ""
        };
        bail!(
            "LiteRT has no {} for {dtype}, only for {}{advice}",
            call.op.name(),
            types.join(", ")
        )
    };
    let mut results = call.emit_changing(b, data, |b, x| carrier.load(b, x))?;

    // The extreme of an empty segment is the end of the type's range.
    if matches!(call.op, Op::UnsortedSegmentMax | Op::UnsortedSegmentMin)
        && let Some((low, high)) = integer_range(dtype)
    {
        results[0] = b.compute(clamp(results[0], low, high))?;
    }
    for (result, ty) in results.iter_mut().zip(call.results) {
        *result = carrier.convert(b, *result, ty.dtype)?;
    }
    Ok(Some(results))
}

/// The least and the greatest value of an integer type of less than 64 bits.
fn integer_range(dtype: DType) -> Option<(i64, i64)> {
    if !dtype.is_integer() {
        return None;
    }
    let count = 1i64 << (8 * dtype.size()?);
    if dtype.is_unsigned() {
        Some((0, count - 1))
    } else {
        Some((-count / 2, count / 2 - 1))
    }
}

fn fit_cast(b: &mut Builder, x: Value, to: DType) -> Outcome {
    let from = b.dtype(x)?;
    match (from, to) {
        // CAST knows no `u64`, whose bits are those of an `i64` for all that integer casts care.
        (U64, _) if to.is_integer() => {
            let signed = b.emit(Op::Bitcast { to: I64 }, &[x])?;
            instead(b.cast(signed, to))
        }
        (_, U64) if from.is_integer() => {
            let signed = b.cast(x, I64)?;
            instead(b.emit(Op::Bitcast { to }, &[signed]))
        }
        (U64 | TEXT, _) | (_, U64 | TEXT) => bail!("LiteRT cannot cast {from} to {to}"),
        (C64 | F32, _) | (_, C64 | F32) => Ok(None),
        // The short floats convert only to and from `f32`.
        (F16 | Bf16, _) | (_, F16 | Bf16) => {
            let floats = b.cast(x, F32)?;
            instead(b.cast(floats, to))
        }
        _ => Ok(None),
    }
}

fn takes_strings(b: &Builder, call: Call, kernel: &Kernel) -> Result<bool> {
    match call.op {
        // GATHER takes strings only as a vector.
        Op::Gather { .. } => Ok(b.rank(call.operands[0])? == 1),
        _ => Ok(kernel.takes(TEXT)),
    }
}

/// Moves the positions of the elements instead, and then gathers the elements.
fn by_position(b: &mut Builder, call: Call, data: usize) -> Result<Values> {
    // A zero of the padding would be taken for the position of the first string.
    if call.op.is(Class::Pads) {
        bail!("LiteRT has no {} for strings", call.op.name());
    }

    let flat = b.reshape(call.operands[data], &[-1])?;
    let moved = call.emit_changing(b, [data], |b, x| {
        let operands = [b.positions(flat, 0)?, b.shape(x)?];
        b.emit(Op::Reshape, &operands)
    })?;
    moved
        .into_iter()
        .map(|positions| b.gather(flat, positions, 0))
        .collect()
}
