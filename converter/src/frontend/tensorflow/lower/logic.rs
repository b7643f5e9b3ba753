//! Comparisons, selection, casts, and operations on bits.

use tflconv_schema::shape::broadcast;
use tflconv_schema::{DType, Op};

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail, ensure};
use crate::ir::{Constant, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Equal"], |node, b| equality(node, b, Op::Equal)),
    (&["NotEqual"], |node, b| equality(node, b, Op::NotEqual)),
    (&["Less"], builtin!(Op::Less)),
    (&["LessEqual"], builtin!(Op::LessEqual)),
    (&["Greater"], builtin!(Op::Greater)),
    (&["GreaterEqual"], builtin!(Op::GreaterEqual)),
    (&["ApproximateEqual"], |node, b| {
        let [x, y] = node.inputs()?;
        one(b.compute(less(abs(x - y), node.attr_or("tolerance", 1e-5f32)?)))
    }),
    (&["IsNan"], formula!(|x| not_equal(x, x))),
    (&["IsInf"], formula!(|x| equal(abs(x), f64::INFINITY))),
    (&["IsFinite"], formula!(|x| less(abs(x), f64::INFINITY))),
    (&["LogicalAnd"], builtin!(Op::LogicalAnd)),
    (&["LogicalOr"], builtin!(Op::LogicalOr)),
    (&["LogicalNot"], builtin!(Op::LogicalNot)),
    (&["Select"], |node, b| {
        let [condition, x, y] = node.inputs()?;
        let rank = b.ty(condition)?.rank();
        let broadcasts_alike = rank == Some(0) || (rank.is_some() && rank == b.ty(x)?.rank());
        b.emit_all(
            if broadcasts_alike {
                Op::SelectV2
            } else {
                Op::Select
            },
            &[condition, x, y],
        )
    }),
    (&["SelectV2"], builtin!(Op::SelectV2)),
    (&["Cast"], |node, b| {
        let ([x], to) = (node.inputs()?, node.attr::<DType>("DstT")?);
        let from = b.dtype(x)?;
        let has_fraction = |dtype: DType| dtype.is_float() || dtype.is_complex();
        let narrows =
            has_fraction(from) && has_fraction(to) && from != to && to.size() <= from.size();
        ensure!(
            !(node.attr_or("Truncate", false)? && narrows),
            "Truncate = true is not supported"
        );
        one(b.cast(x, to))
    }),
    (&["Bitcast"], |node, b| {
        let ([x], to) = (node.inputs()?, node.attr("type")?);
        one(if b.dtype(x)? == to {
            Ok(x)
        } else {
            b.emit(Op::Bitcast { to }, &[x])
        })
    }),
    (&["BitwiseXor"], builtin!(Op::BitwiseXor)),
    (&["BitwiseAnd"], |node, b| {
        one(bitwise_and(b, node.inputs()?))
    }),
    (&["BitwiseOr"], |node, b| {
        let [x, y] = node.inputs()?;
        let both = bitwise_and(b, [x, y])?;
        one(b.compute(xor(xor(x, y), both)))
    }),
    (&["Invert"], formula!(|x| xor(x, -1))),
    (&["RightShift"], |node, b| {
        let [x, count] = node.inputs()?;
        let count = shift_count(b, count)?;
        one(b.compute(right_shift(x, count)))
    }),
    (&["LeftShift"], |node, b| {
        let [x, count] = node.inputs()?;
        let (dtype, bits) = (b.dtype(x)?, bit_count(b, x)?);
        let powers = b.literal(Constant::from_integers(
            dtype,
            &[bits],
            (0..bits).map(|bit| 1 << bit),
        ));
        let count = shift_count(b, count)?;
        let count = b.cast(count, DType::I32)?;
        let factor = b.gather(powers, count, 0)?;
        one(b.mul(x, factor))
    }),
    (&["PopulationCount"], |node, b| {
        let [x] = node.inputs()?;
        let bits = (0..bit_count(b, x)? as i64).map(|position| bit(x, position));
        one(b.compute(cast(
            bits.fold(Formula::from(0), |sum, bit| sum + bit),
            DType::U8,
        )))
    }),
];

/// With `incompatible_shape_error` off, shapes that do not broadcast make the operands unequal.
fn equality(node: &Node, b: &mut Builder, op: Op) -> Result<Values> {
    let [x, y] = node.inputs()?;
    if !node.attr_or("incompatible_shape_error", true)?
        && broadcast(&b.ty(x)?.shape, &b.ty(y)?.shape).is_err()
    {
        return one(b.scalar(DType::Bool, i32::from(op == Op::NotEqual)));
    }
    b.emit_all(op, &[x, y])
}

fn bit_count(b: &Builder, x: Value) -> Result<usize> {
    match b.dtype(x)? {
        dtype if dtype.is_integer() => Ok(8 * dtype.size().expect("integers have a size")),
        dtype => bail!("{dtype} is no integer type"),
    }
}

/// TensorFlow clamps a shift to the width of the type.
fn shift_count(b: &mut Builder, count: Value) -> Result<Value> {
    b.compute(clamp(count, 0, bit_count(b, count)? as i64 - 1))
}

fn bit(x: Value, position: i64) -> Formula {
    floor_mod(right_shift(x, position), 2)
}

/// `x + y` is `(x ^ y) + 2 * (x & y)`, which gives all but the top bit of the result.
fn bitwise_and(b: &mut Builder, [x, y]: [Value; 2]) -> Result<Value> {
    let (dtype, bits) = (b.dtype(x)?, bit_count(b, x)?);
    if bits < 32 || dtype == DType::U32 {
        let wide = if bits < 32 { DType::I32 } else { DType::I64 };
        let [x, y] = [b.cast(x, wide)?, b.cast(y, wide)?];
        return b.compute(cast((x + y - xor(x, y)) / 2, dtype));
    }
    ensure!(dtype != DType::U64, "u64 is not supported");
    // The same identity on the halved operands cannot overflow, and leaves only the lowest bit to do.
    let [high_x, high_y] = [x, y].map(|x| floor_div(x, 2));
    b.compute(&high_x + &high_y - xor(&high_x, &high_y) + floor_mod(x, 2) * floor_mod(y, 2))
}
