//! Operations on the bits of integers, and on booleans.
//!
//! LiteRT has next to no arithmetic on `u32` and `u64`, in which JAX draws its random numbers. Where the sign makes no
//! difference, they are read as signed, and stay so from one such op to the next.

use tflconv_schema::{DType, Op};

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::bitwise;
use crate::error::{Result, bail};
use crate::ir::{Constant, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["and"], |node, b| {
        logical_or_bitwise(node, b, Op::LogicalAnd, and)
    }),
    (&["or"], |node, b| {
        logical_or_bitwise(node, b, Op::LogicalOr, bitwise::or)
    }),
    (&["xor"], |node, b| {
        logical_or_bitwise(node, b, Op::NotEqual, |b, x, y| b.compute(xor(x, y)))
    }),
    (&["not"], |node, b| {
        let [x] = node.inputs()?;
        if b.dtype(x)? == DType::Bool {
            return b.emit_all(Op::LogicalNot, &[x]);
        }
        one(on_signed(b, [x], |b, [x]| b.compute(bitwise::not(x))))
    }),
    (&["shift_left"], |node, b| {
        one(on_signed(b, node.inputs()?, shift_left))
    }),
    (&["shift_right_logical"], |node, b| {
        one(on_signed(b, node.inputs()?, shift_in_zeros))
    }),
    (&["shift_right_arithmetic"], |node, b| {
        one(on_signed(b, node.inputs()?, shift_in_signs))
    }),
    (&["popcnt"], |node, b| {
        one(on_signed(b, node.inputs()?, |b, [x]| {
            bitwise::population_count(b, x)
        }))
    }),
    (&["count_leading_zeros"], |node, b| {
        one(on_signed(b, node.inputs()?, leading_zeros))
    }),
    (&["bitcast_convert"], |node, b| {
        let [x] = node.inputs()?;
        one(reinterpret(b, x, node.attr("type")?))
    }),
];

/// The bits of `x` as another type.
pub(super) fn reinterpret(b: &mut Builder, mut x: Value, to: DType) -> Result<Value> {
    if let Some((Op::Bitcast { .. }, &[source])) = b.builtin(x)
        && b.dtype(source)?.size() == b.dtype(x)?.size()
    {
        x = source;
    }
    if b.dtype(x)? == to {
        return Ok(x);
    }
    b.emit(Op::Bitcast { to }, &[x])
}

/// The bits of a `u32` or `u64` as a signed integer. Any other tensor stays as it is.
pub(super) fn signed(b: &mut Builder, x: Value) -> Result<Value> {
    match b.dtype(x)? {
        DType::U32 => reinterpret(b, x, DType::I32),
        DType::U64 => reinterpret(b, x, DType::I64),
        _ => Ok(x),
    }
}

/// Computes on the [`signed`] operands, and gives the result the type of the first.
pub(super) fn on_signed<const N: usize>(
    b: &mut Builder,
    mut operands: [Value; N],
    compute: impl FnOnce(&mut Builder, [Value; N]) -> Result<Value>,
) -> Result<Value> {
    let dtype = b.dtype(operands[0])?;
    for x in &mut operands {
        *x = signed(b, *x)?;
    }

    let result = compute(b, operands)?;
    if b.dtype(result)? == dtype {
        return Ok(result);
    }
    reinterpret(b, result, dtype)
}

fn logical_or_bitwise(
    node: &Node,
    b: &mut Builder,
    logical: Op,
    bitwise: fn(&mut Builder, Value, Value) -> Result<Value>,
) -> Result<Values> {
    let [x, y] = node.inputs()?;
    if b.dtype(x)? == DType::Bool {
        return b.emit_all(logical, &[x, y]);
    }
    one(on_signed(b, [x, y], |b, [x, y]| bitwise(b, x, y)))
}

fn and(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    // A mask of the low bits leaves a remainder.
    for [x, mask] in [[x, y], [y, x]] {
        if b.rank(mask)? > 0 || b.dtype(x)? != DType::I32 {
            continue;
        }
        match b.constant_integers(mask).as_deref() {
            Some([-1]) => return Ok(x),
            Some(&[mask @ 0..0x4000_0000]) if mask & (mask + 1) == 0 => {
                return b.compute(floor_mod(x, mask + 1));
            }
            _ => {}
        }
    }
    bitwise::and(b, x, y)
}

fn width(b: &Builder, x: Value) -> Result<i64> {
    match b.dtype(x)? {
        dtype if dtype.is_integer() => Ok(8 * dtype.size().expect("integers have a size") as i64),
        dtype => bail!("{dtype} is no integer type"),
    }
}

/// The count of a shift as an `i32`. One that is negative or beyond the width shifts out all bits, as the width does.
fn shift_count(b: &mut Builder, count: Value) -> Result<Value> {
    let width = width(b, count)?;
    b.compute(cast(
        select(less(count, 0), width, minimum(count, width)),
        DType::I32,
    ))
}

/// `2 ** exponent` in the type of `x`, which wraps around to zero at its width.
fn power_of_two(b: &mut Builder, x: Value, exponent: Value) -> Result<Value> {
    let width = width(b, x)?;
    let powers = (0..width).map(|bit| 1 << bit).chain([0]);
    let powers = b.literal(Constant::from_integers(
        b.dtype(x)?,
        &[width as usize + 1],
        powers,
    ));
    b.gather(powers, exponent, 0)
}

fn shift_left(b: &mut Builder, [x, count]: [Value; 2]) -> Result<Value> {
    let count = shift_count(b, count)?;
    let factor = power_of_two(b, x, count)?;
    b.mul(x, factor)
}

/// RIGHT_SHIFT of `x` read as `dtype`, by less than its width.
fn shift_as(b: &mut Builder, x: Value, count: Value, dtype: DType) -> Result<Value> {
    let count = b.compute(cast(minimum(count, width(b, x)? - 1), dtype))?;
    let bits = reinterpret(b, x, dtype)?;
    let shifted = b.compute(right_shift(bits, count))?;
    reinterpret(b, shifted, b.dtype(x)?)
}

fn shift_in_signs(b: &mut Builder, [x, count]: [Value; 2]) -> Result<Value> {
    let count = shift_count(b, count)?;
    let dtype = match b.dtype(x)? {
        DType::U8 => DType::I8,
        DType::U16 => DType::I16,
        dtype => dtype,
    };
    shift_as(b, x, count, dtype)
}

fn shift_in_zeros(b: &mut Builder, [x, count]: [Value; 2]) -> Result<Value> {
    let width = width(b, x)?;
    let count = shift_count(b, count)?;
    let unsigned = match width {
        8 => DType::U8,
        16 => DType::U16,
        32 => DType::U32,
        // No kernel shifts a `u64`. The ones that a negative `i64` shifts in are carried out again.
        _ => {
            let shifted = shift_as(b, x, count, DType::I64)?;
            let kept = b.sub(width, count)?;
            let carry = power_of_two(b, x, kept)?;
            return b.compute(shifted + select(less(x, 0), carry, 0));
        }
    };

    let shifted = shift_as(b, x, count, unsigned)?;
    b.compute(shifted * cast(less(count, width), b.dtype(x)?))
}

/// The width less the number of powers of two that `x` reaches. A negative number reaches all.
fn leading_zeros(b: &mut Builder, [x]: [Value; 1]) -> Result<Value> {
    let dtype = b.dtype(x)?;
    let width = width(b, x)?;
    let count = width - i64::from(!dtype.is_unsigned());
    let powers = Constant::from_integers(dtype, &[count as usize], (0..count).map(|bit| 1 << bit));
    let powers = b.literal(powers);

    let column = b.expand_dims(x, -1)?;
    let reached = b.compute(cast(greater_equal(column, powers), DType::I32))?;
    let reached = b.sum(reached, &[-1])?;
    b.compute(cast(
        select(less(x, 0), 0, Formula::from(width) - reached),
        dtype,
    ))
}
