//! Comparisons, selection, casts, and operations on bits.

use tflconv_schema::shape::broadcast;
use tflconv_schema::{DType, Op};

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::bitwise;
use crate::build::recipes::elementary::is_finite;
use crate::error::{Result, ensure};
use crate::ir::Values;

pub(super) const LOWERINGS: Family = &[
    (&["Equal"], |node, b| equality(node, b, Op::Equal)),
    (&["NotEqual"], |node, b| equality(node, b, Op::NotEqual)),
    (&["Less"], builtin!(Op::Less)),
    (&["LessEqual"], builtin!(Op::LessEqual)),
    (&["Greater"], builtin!(Op::Greater)),
    (&["GreaterEqual"], builtin!(Op::GreaterEqual)),
    (&["ApproximateEqual"], |node, b| {
        let [x, y] = node.inputs()?;
        let tolerance: f32 = node.attr_or("tolerance", 1e-5)?;
        one(b.compute(less(abs(x - y), tolerance)))
    }),
    (&["IsNan"], formula!(|x| not_equal(x, x))),
    (&["IsInf"], formula!(|x| equal(abs(x), f64::INFINITY))),
    (&["IsFinite"], formula!(|x| is_finite(x))),
    (&["LogicalAnd"], builtin!(Op::LogicalAnd)),
    (&["LogicalOr"], builtin!(Op::LogicalOr)),
    (&["LogicalNot"], builtin!(Op::LogicalNot)),
    (&["ToBool"], recipe!(Builder::truth(x))),
    (&["Select"], select_rows),
    (&["SelectV2"], builtin!(Op::SelectV2)),
    (&["Cast"], convert),
    (&["Bitcast"], |node, b| {
        let [x] = node.inputs()?;
        let to = node.attr("type")?;
        if b.dtype(x)? == to {
            return one(Ok(x));
        }
        b.emit_all(Op::Bitcast { to }, &[x])
    }),
    (&["BitwiseXor"], builtin!(Op::BitwiseXor)),
    (&["BitwiseAnd"], recipe!(bitwise::and(x, y))),
    (&["BitwiseOr"], recipe!(bitwise::or(x, y))),
    (&["Invert"], formula!(|x| bitwise::not(x))),
    (&["RightShift"], recipe!(bitwise::shift_right(x, count))),
    (&["LeftShift"], recipe!(bitwise::shift_left(x, count))),
    (&["PopulationCount"], |node, b| {
        let [x] = node.inputs()?;
        let count = bitwise::population_count(b, x)?;
        one(b.cast(count, DType::U8))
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

/// A condition of lower rank picks whole rows here, where SELECT_V2 would align it with the last axis.
fn select_rows(node: &Node, b: &mut Builder) -> Result<Values> {
    let [condition, x, y] = node.inputs()?;
    let rank = b.ty(condition)?.rank();
    let broadcasts_alike = rank == Some(0) || (rank.is_some() && rank == b.ty(x)?.rank());

    let op = if broadcasts_alike {
        Op::SelectV2
    } else {
        Op::Select
    };
    b.emit_all(op, &[condition, x, y])
}

fn convert(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    let from = b.dtype(x)?;
    let to: DType = node.attr("DstT")?;

    // CAST rounds, so truncation is refused wherever it would make a difference.
    let has_fraction = |dtype: DType| dtype.is_float() || dtype.is_complex();
    let narrows = has_fraction(from) && has_fraction(to) && from != to && to.size() <= from.size();
    let truncates = node.attr_or("Truncate", false)?;
    ensure!(!(truncates && narrows), "Truncate = true is not supported");
    one(b.cast(x, to))
}
