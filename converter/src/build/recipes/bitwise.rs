//! Operations on the bits of integers. The only builtins are BITWISE_XOR and RIGHT_SHIFT.

use tflconv_schema::DType;

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail, ensure};
use crate::ir::{Constant, Value};

pub(crate) fn not(x: Value) -> Formula {
    xor(x, -1)
}

/// `x + y` is `(x ^ y) + 2 * (x & y)`, which gives all but the top bit of the result.
pub(crate) fn and(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    let dtype = b.dtype(x)?;
    let bits = bit_count(b, x)?;
    ensure!(dtype != DType::U64, "u64 is not supported");

    // In a wider type, the top bit is not lost.
    if bits < 32 || dtype == DType::U32 {
        let wide = if bits < 32 { DType::I32 } else { DType::I64 };
        let x = b.cast(x, wide)?;
        let y = b.cast(y, wide)?;
        return b.compute(cast((x + y - xor(x, y)) / 2, dtype));
    }

    // The same identity on the halved operands cannot overflow, and leaves only the lowest bit to do.
    let [high_x, high_y] = [x, y].map(|x| floor_div(x, 2));
    b.compute(&high_x + &high_y - xor(&high_x, &high_y) + floor_mod(x, 2) * floor_mod(y, 2))
}

pub(crate) fn or(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    let both = and(b, x, y)?;
    b.compute(xor(xor(x, y), both))
}

/// Signed integers keep their sign. The count is clamped to less than the width of the type.
pub(crate) fn shift_right(b: &mut Builder, x: Value, count: Value) -> Result<Value> {
    let count = clamped_count(b, count)?;
    b.compute(right_shift(x, count))
}

/// A product with a power of two, which wraps around. The count is clamped as for [`shift_right`].
pub(crate) fn shift_left(b: &mut Builder, x: Value, count: Value) -> Result<Value> {
    let bits = bit_count(b, x)?;
    let powers = Constant::from_integers(b.dtype(x)?, &[bits], (0..bits).map(|bit| 1 << bit));
    let powers = b.literal(powers);

    let count = clamped_count(b, count)?;
    let count = b.cast(count, DType::I32)?;
    let factor = b.gather(powers, count, 0)?;
    b.mul(x, factor)
}

/// How many bits are set, in the type of `x`.
pub(crate) fn population_count(b: &mut Builder, x: Value) -> Result<Value> {
    let mut count = Formula::from(0);
    for position in 0..bit_count(b, x)? as i64 {
        count = count + floor_mod(right_shift(x, position), 2);
    }
    b.compute(count)
}

fn bit_count(b: &Builder, x: Value) -> Result<usize> {
    match b.dtype(x)? {
        dtype if dtype.is_integer() => Ok(8 * dtype.size().expect("integers have a size")),
        dtype => bail!("{dtype} is no integer type"),
    }
}

fn clamped_count(b: &mut Builder, count: Value) -> Result<Value> {
    b.compute(clamp(count, 0, bit_count(b, count)? as i64 - 1))
}
