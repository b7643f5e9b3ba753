//! Sorting, by TOPK_V2 on the keys that the comparison turns out to compare. It keeps equal ones in order.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::arithmetic::total_order;
use super::combiner::Combiner;
use super::{Family, Node, axis};
use crate::build::Builder;

use crate::error::{Error, Result, bail, ensure};
use crate::ir::{Function, Lambda, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["sort"], |node, b| {
        ensure!(!node.operands.is_empty(), "it has no inputs");
        let axis = b.axis(node.operands[0], node.attr("dimension")?)?;
        let second_counts = node.optional::<i64>("second_counts_along")? == Some(axis as i64);

        let order = order(b, node.operands, axis, node.attr("computation")?, None)?;
        let mut results = reorder(b, node.operands, axis, order)?;
        if second_counts {
            let positions = b.move_axis(order, b.rank(order)? - 1, axis)?;
            results[1] = b.cast(positions, b.dtype(results[1])?)?;
        }
        Ok(results)
    }),
    (&["chlo.top_k", "@mhlo.topk"], |node, b| {
        let [x] = node.inputs()?;
        ensure!(
            node.attr_or("largest", true)?,
            "largest = false is not supported"
        );
        let count = b.int(node.attr::<i32>("k")?.into());
        top_k(b, x, count)
    }),
    (&["@stablehlo.dynamic_top_k"], |node, b| {
        let [x, count] = node.inputs()?;
        let count = b.cast(count, DType::I32)?;
        top_k(b, x, count)
    }),
    (&["@ApproxTopK"], approximate_top_k),
];

/// XLA ranks floats in their total order, where a NaN has a place. TOPK_V2 gives it none, and may then misplace the numbers too.
fn top_k(b: &mut Builder, x: Value, count: Value) -> Result<Values> {
    if !b.dtype(x)?.is_float() {
        return b.emit_all(Op::TopKV2, &[x, count]);
    }
    let ranks = total_order(b, x)?;
    let positions = b.emit_all(Op::TopKV2, &[ranks, count])?[1];
    Ok(smallvec![pick(b, x, positions)?, positions])
}

/// The exact result is a valid approximation, and is what XLA gives on a CPU.
fn approximate_top_k(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, positions, _, _] = node.inputs()?;
    node.ignore(&[
        "is_fallback",
        "recall_target",
        "reduction_input_size_override",
    ]);
    ensure!(
        node.attr_or("aggregate_to_topk", true)?,
        "aggregate_to_topk = false is not supported"
    );
    let axis = axis(node, "reduction_dim", b.rank(x)?)?;
    let count = b.int(node.attr::<i32>("top_k")?.into());

    let order = order(
        b,
        &[x, positions],
        axis,
        node.attr("computation")?,
        Some(count),
    )?;
    reorder(b, &[x, positions], axis, order)
}

/// The positions on `axis` that sort the inputs, on the last axis of the result: all, or the first `count`.
pub(super) fn order(
    b: &mut Builder,
    inputs: &[Value],
    axis: usize,
    lambda: &Lambda,
    count: Option<Value>,
) -> Result<Value> {
    for &x in inputs {
        ensure!(
            b.rank(x)? == b.rank(inputs[0])?,
            "its inputs differ in rank"
        );
    }

    // The comparison takes two elements of each input in turn.
    let pairs: Values = inputs.iter().flat_map(|&x| [x, x]).collect();
    let comparison = Combiner::new(b, lambda, &pairs, 1)?;
    let Some(levels) = levels(comparison.function()) else {
        return Err(unknown_comparison());
    };

    // Sorting by the least significant key first leaves ties of the others in its order.
    let mut order = None;
    for (depth, level) in levels.iter().enumerate().rev() {
        let key = level.key(b, &comparison, &pairs)?;
        let mut key = b.move_axis(key, axis, b.rank(key)? - 1)?;
        if let Some(order) = order {
            key = pick(b, key, order)?;
        }

        let count = if depth == 0 { count } else { None };
        let positions = sorted_positions(b, key, level.descends, count)?;
        order = Some(match order {
            Some(order) => pick(b, order, positions)?,
            None => positions,
        });
    }
    Ok(order.expect("a comparison has a level"))
}

fn unknown_comparison() -> Error {
    Error::new("only a comparison of keys, one after another, is supported")
}

/// The positions on the last axis that sort `key`: all, or the first `count`.
pub(super) fn sorted_positions(
    b: &mut Builder,
    key: Value,
    descends: bool,
    count: Option<Value>,
) -> Result<Value> {
    let key = match b.dtype(key)? {
        dtype if dtype.is_float() || dtype.is_index() => key,
        DType::U32 => b.cast(key, DType::I64)?,
        DType::Bool | DType::I8 | DType::U8 | DType::I16 | DType::U16 => b.cast(key, DType::I32)?,
        dtype => bail!("{dtype} cannot be sorted"),
    };

    // TOPK_V2 sorts downwards. The lowest integer has no negative, but has a complement.
    let key = match (descends, b.dtype(key)?.is_float()) {
        (true, _) => key,
        (false, true) => b.compute(-key)?,
        (false, false) => b.compute(-1 - key)?,
    };
    let count = match count {
        Some(count) => count,
        None => b.size_on(key, -1)?,
    };
    Ok(b.emit_all(Op::TopKV2, &[key, count])?[1])
}

/// Picks on the last axis.
fn pick(b: &mut Builder, x: Value, positions: Value) -> Result<Value> {
    let last = b.axis(x, -1)? as i32;
    let op = Op::Gather {
        axis: last,
        batch_dims: last,
    };
    b.emit(op, &[x, positions])
}

/// Each input, with its entries on `axis` in an [`order`].
pub(super) fn reorder(
    b: &mut Builder,
    inputs: &[Value],
    axis: usize,
    order: Value,
) -> Result<Values> {
    let mut results = smallvec![];
    for &x in inputs {
        ensure!(b.rank(x)? == b.rank(order)?, "its inputs differ in rank");
        let last = b.rank(x)? - 1;
        let rows = b.move_axis(x, axis, last)?;
        let sorted = pick(b, rows, order)?;
        results.push(b.move_axis(sorted, last, axis)?);
    }
    Ok(results)
}

/// A strict comparison within the function, which decides unless an earlier one has.
struct Level {
    sides: [Value; 2],
    descends: bool,
}

/// The levels of `x1 < y1 || (x1 == y1 && (x2 < y2 || ...))`.
fn levels(func: &Function) -> Option<Vec<Level>> {
    let level = |value: Value| match func.builtin(value)? {
        (op @ (Op::Less | Op::Greater), &[x, y]) => Some(Level {
            sides: [x, y],
            descends: *op == Op::Greater,
        }),
        _ => None,
    };

    let mut levels = Vec::new();
    let mut verdict = func[func.body].yields[0];
    while let Some((Op::LogicalOr, &[decides, ties])) = func.builtin(verdict) {
        let level = level(decides)?;
        let (Op::LogicalAnd, &[are_equal, rest]) = func.builtin(ties)? else {
            return None;
        };
        if func.builtin(are_equal)? != (&Op::Equal, &level.sides[..]) {
            return None;
        }
        levels.push(level);
        verdict = rest;
    }
    levels.push(level(verdict)?);
    Some(levels)
}

impl Level {
    /// The key of each element. The two sides must be one function, of the first and of the second element.
    fn key(&self, b: &mut Builder, comparison: &Combiner, pairs: &[Value]) -> Result<Value> {
        let sides = comparison.giving(&self.sides);

        // With the first element in the place of the second, the right side must give what the left one did.
        let mut scratch = Builder::default();
        let arguments = sides.new_arguments(&mut scratch);
        let mut shifted = sides.new_arguments(&mut scratch);
        for first in (0..arguments.len()).step_by(2) {
            shifted[first + 1] = arguments[first];
        }
        if sides.apply(&mut scratch, &arguments)?[0] != sides.apply(&mut scratch, &shifted)?[1] {
            return Err(unknown_comparison());
        }

        Ok(sides.apply(b, pairs)?[0])
    }
}
