//! Sequences, which are lists, and optional values, which are present if they have an operand.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use super::integers::{as_sizes, from_start, widen};
use super::{Family, Node, one, type_attr};
use crate::analysis::loops::{made_by, number};
use crate::build::formula::*;
use crate::build::{Builder, Side};
use crate::error::{Result, bail, ensure};
use crate::ir::{Constant, ListOp, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["SequenceEmpty"], |node, b| {
        one(list_of(
            b,
            type_attr(node, "dtype")?.unwrap_or(DType::F32),
            &[],
        ))
    }),
    (&["SequenceConstruct"], |node, b| {
        let Some(&first) = node.operands.first() else {
            bail!("it has no inputs")
        };
        one(list_of(b, b.dtype(first)?, node.operands))
    }),
    (&["SequenceLength"], |node, b| {
        let [list] = node.inputs()?;
        let length = length(b, list)?;
        one(widen(b, length))
    }),
    (&["SequenceAt"], |node, b| {
        let [list, position] = node.inputs()?;
        let position = position_in(b, list, position)?;
        one(element(b, list, position))
    }),
    (&["SequenceInsert"], insert),
    (&["SequenceErase"], erase),
    (&["SplitToSequence"], split),
    (&["ConcatFromSequence"], concat),
    (&["Optional", "OptionalGetElement"], |node, _| {
        Ok(Values::from_slice(&node.inputs::<1>()?))
    }),
    (&["OptionalHasElement"], |node, b| {
        let ([], [value]) = node.inputs_and_options()?;
        one(Ok(b.literal(Constant::from_integers(
            DType::Bool,
            &[],
            [value.is_some().into()],
        ))))
    }),
];

/// Up to this many elements, a list is taken apart without a loop.
const MAX_SPELLED_OUT: i64 = 1 << 10;

fn list_of(b: &mut Builder, dtype: DType, elements: &[Value]) -> Result<Value> {
    let zero = b.int(0);
    let mut list = b.list(ListOp::New(dtype), &[zero])?;
    for &element in elements {
        list = b.list(ListOp::Push, &[list, element])?;
    }
    Ok(list)
}

/// The elements of a list that was built one by one, outside any loop.
fn known_elements(b: &Builder, mut list: Value) -> Option<Vec<Value>> {
    let mut elements = Vec::new();
    while let Some(&[shorter, last]) = made_by(b, list, ListOp::Push) {
        elements.push(last);
        list = shorter;
    }
    elements.reverse();

    if b.list_type(list).ok()?.length == Dim::Known(0) {
        Some(elements)
    } else {
        None
    }
}

fn length(b: &mut Builder, list: Value) -> Result<Value> {
    b.list_type(list)?;
    b.list(ListOp::Length, &[list])
}

fn position_in(b: &mut Builder, list: Value, position: Value) -> Result<Value> {
    let position = b.reshape(position, &[])?;
    let length = length(b, list)?;
    from_start(b, position, length)
}

fn element(b: &mut Builder, list: Value, position: Value) -> Result<Value> {
    if let (Some(elements), Some(position)) = (known_elements(b, list), number(b, position))
        && let Some(&element) = elements.get(position as usize)
    {
        return Ok(element);
    }
    b.list(ListOp::Get, &[list, position])
}

/// A list of `count` elements, each computed from its position.
fn tabulate(
    b: &mut Builder,
    dtype: DType,
    count: Value,
    element: impl Fn(&mut Builder, Value) -> Result<Value>,
) -> Result<Value> {
    if let Some(count @ ..=MAX_SPELLED_OUT) = number(b, count) {
        let mut elements = Vec::new();
        for position in 0..count {
            let position = b.int(position);
            elements.push(element(b, position)?);
        }
        return list_of(b, dtype, &elements);
    }

    let inits = [b.int(0), list_of(b, dtype, &[])?];
    let last = b.while_loop(
        &inits,
        |b, values| b.less(values[0], count),
        |b, values| {
            let element = element(b, values[0])?;
            Ok(smallvec![
                b.add(values[0], 1)?,
                b.list(ListOp::Push, &[values[1], element])?
            ])
        },
    )?;
    Ok(last[1])
}

fn insert(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([list, new], [position]) = node.inputs_and_options()?;
    let length = length(b, list)?;
    let position = match position {
        Some(position) => position_in(b, list, position)?,
        None => length,
    };
    if position == length {
        return one(b.list(ListOp::Push, &[list, new]));
    }

    let count = b.add(length, 1)?;
    let position = b.checked_index(position, count)?;
    one(tabulate(b, b.dtype(new)?, count, |b, at| {
        let is_new = b.equal(at, position)?;
        let results = b.branch(is_new, |b, side| {
            if side == Side::Then {
                return Ok(smallvec![new]);
            }
            let source = b.compute(at - cast(greater(at, position), DType::I32))?;
            one(element(b, list, source))
        })?;
        Ok(results[0])
    }))
}

fn erase(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([list], [position]) = node.inputs_and_options()?;
    let length = length(b, list)?;
    let count = b.sub(length, 1)?;
    let position = match position {
        Some(position) => position_in(b, list, position)?,
        None => count,
    };
    let is_last = position == count;
    let position = b.checked_index(position, length)?;
    if is_last && number(b, count).is_none() {
        return one(b.list(ListOp::Shrink, &[list, position]));
    }
    one(tabulate(b, b.list_type(list)?.dtype, count, |b, at| {
        let source = b.compute(at + cast(greater_equal(at, position), DType::I32))?;
        element(b, list, source)
    }))
}

fn split(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x], [mut lengths]) = node.inputs_and_options()?;
    let axis = b.axis(x, node.attr_or("axis", 0)?)?;
    let keeps_axis = node.flag("keepdims", true)?;
    let dtype = b.dtype(x)?;
    let size = b.size_on(x, axis as i64)?;

    // The standard ignores `keepdims` beside a length. ONNX Runtime does not for a scalar, and PyTorch's
    // `unbind` relies on that.
    if let Some(length) = lengths
        && b.rank(length)? == 0
    {
        if b.splat_value(length) == Some(1.0) {
            lengths = None;
        } else {
            ensure!(
                keeps_axis || b.splat_value(length).is_some(),
                "keepdims = 0 needs a constant length"
            );
        }
    }

    let Some(lengths) = lengths else {
        let mut rows = b.move_axis(x, axis, 0)?;
        if keeps_axis {
            rows = b.expand_dims(rows, axis as i64 + 1)?;
        }
        return one(b.list(ListOp::FromTensor, &[rows]));
    };

    // One number is the length of all parts but the last.
    let lengths = as_sizes(b, lengths)?;
    if b.rank(lengths)? == 0 {
        let count = b.compute(floor_div(size + lengths - 1, lengths))?;
        return one(tabulate(b, dtype, count, |b, at| {
            let start = b.mul(at, lengths)?;
            let length = b.compute(minimum(lengths, size - start))?;
            b.slice_axis(x, axis, start, length)
        }));
    }

    let first_axis = b.int(0);
    let starts = b.emit(
        Op::Cumsum {
            exclusive: true,
            reverse: false,
        },
        &[lengths, first_axis],
    )?;
    let total = b.sum(lengths, &[0])?;
    let adds_up = b.equal(total, size)?;
    let count = b.size_on(lengths, 0)?;
    let count = b.check(
        adds_up,
        count,
        "the lengths of the parts do not add up to the size",
    )?;
    one(tabulate(b, dtype, count, |b, at| {
        let start = b.gather(starts, at, 0)?;
        let length = b.gather(lengths, at, 0)?;
        b.slice_axis(x, axis, start, length)
    }))
}

fn concat(node: &Node, b: &mut Builder) -> Result<Values> {
    let [list] = node.inputs()?;
    let axis: i32 = node.attr("axis")?;
    let adds_axis = node.flag("new_axis", false)?;
    let element = b.list_type(list)?.element.clone().flatten();

    if let Some(elements) = known_elements(b, list) {
        ensure!(!elements.is_empty(), "the sequence is empty");
        return one(if adds_axis {
            b.pack(&elements, axis)
        } else {
            b.concat(&elements, axis)
        });
    }

    let is_uniform = element.is_some_and(|dims| !dims.contains(&Dim::Unknown));
    if !adds_axis && !is_uniform {
        return one(concat_ragged(b, list, axis.into()));
    }

    let rows = b.list(ListOp::Stack, &[list])?;
    if adds_axis {
        return one(b.move_axis(rows, 0, b.axis(rows, axis.into())?));
    }

    // The axis of the rows goes before the one that it is merged with.
    let position = b.axis(
        rows,
        if axis < 0 {
            axis.into()
        } else {
            i64::from(axis) + 1
        },
    )?;
    ensure!(position > 0, "axis {axis} is out of range");
    let moved = b.move_axis(rows, 0, position - 1)?;
    let dims = b.dims(moved)?;
    let groups = dims[..position - 1]
        .chunks(1)
        .chain([&dims[position - 1..=position]])
        .chain(dims[position + 1..].chunks(1));
    one(b.reshape_groups(moved, groups))
}

/// Lists can join their elements only on the first axis, so another one is moved there and back.
fn concat_ragged(b: &mut Builder, list: Value, axis: i64) -> Result<Value> {
    if axis == 0 {
        return b.list(ListOp::Concat, &[list]);
    }

    let count = length(b, list)?;
    let moved = tabulate(b, b.list_type(list)?.dtype, count, |b, at| {
        let element = b.list(ListOp::Get, &[list, at])?;
        b.move_axis(element, b.axis(element, axis)?, 0)
    })?;
    let joined = b.list(ListOp::Concat, &[moved])?;
    b.move_axis(joined, 0, b.axis(joined, axis)?)
}
