//! TensorList ops, to the list ops of the IR. TensorArrays and stacks arrive here as these too.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Shape};

use super::{Family, Node, one};
use crate::analysis::loops::made_by;
use crate::build::Builder;
use crate::build::recipes::operands::{check_declared, index_scalar};
use crate::build::recipes::segments::id_count;
use crate::error::{Result, bail, ensure};
use crate::ir::{Kind, ListOp, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["EmptyTensorList"], |node, b| {
        let [shape, _limit] = node.inputs()?;
        let zero = b.int(0);
        one(new(b, node.attr("element_dtype")?, zero, shape))
    }),
    (&["TensorListReserve"], |node, b| {
        let [shape, length] = node.inputs()?;
        one(new(b, node.attr("element_dtype")?, length, shape))
    }),
    (&["TensorListFromTensor"], |node, b| {
        let [x, _shape] = node.inputs()?;
        one(b.list(ListOp::FromTensor, &[x]))
    }),
    (&["TensorListSplit"], |node, b| {
        let [x, _shape, lengths] = node.inputs()?;
        let lengths = b.cast(lengths, DType::I32)?;
        one(b.list(ListOp::Split, &[x, lengths]))
    }),
    (&["TensorListLength"], |node, b| {
        one(b.list(ListOp::Length, &node.inputs::<1>()?))
    }),
    (&["TensorListElementShape"], element_shape),
    (&["TensorListResize"], |node, b| {
        let [list, length] = node.inputs()?;
        let length = index_scalar(b, length)?;
        one(b.list(ListOp::Resize, &[list, length]))
    }),
    (&["TensorListGetItem"], |node, b| {
        let [list, at, shape] = node.inputs()?;
        let at = index_scalar(b, at)?;
        read(b, ListOp::Get, &[list, at], shape)
    }),
    (&["TensorListGather"], |node, b| {
        let [list, indices, shape] = node.inputs()?;
        read(b, ListOp::Gather, &[list, indices], shape)
    }),
    (&["TensorListStack"], stack),
    (&["TensorListConcat", "TensorListConcatV2"], concat),
    (&["TensorListSetItem"], set_item),
    (&["TensorListPushBack"], |node, b| {
        one(b.list(ListOp::Push, &node.inputs::<2>()?))
    }),
    (&["TensorListPopBack"], pop_back),
    (
        &["TensorListScatter", "TensorListScatterV2"],
        scatter_into_new,
    ),
    (
        &["TensorListScatterIntoExistingList"],
        recipe!(scatter(list, x, indices)),
    ),
];

/// What an `element_shape` operand says: the scalar -1 stands for any rank, and a -1 within for any size.
fn declared_shape(b: &Builder, shape: Value) -> Result<Shape> {
    let (Some(1), Some(mut dims)) = (b.ty(shape)?.rank(), b.integers(shape)) else {
        return Ok(None);
    };

    for dim in &mut dims {
        if let Dim::Known(..0) = dim {
            *dim = Dim::Unknown;
        }
    }
    Ok(Some(dims))
}

fn new(b: &mut Builder, dtype: DType, length: Value, shape: Value) -> Result<Value> {
    ensure!(
        dtype != DType::Variant && dtype != DType::Resource,
        "lists of {dtype} are not supported"
    );
    let length = index_scalar(b, length)?;
    let element = declared_shape(b, shape)?;
    unwritten_list(b, dtype, length, element)
}

/// A shape that is only partly known is learnt from the writes.
fn unwritten_list(b: &mut Builder, dtype: DType, length: Value, element: Shape) -> Result<Value> {
    let mut operands = vec![length];
    if let Some(dims) = element
        && !dims.contains(&Dim::Unknown)
    {
        operands.push(b.sizes(&dims)?);
    }
    b.list(ListOp::New(dtype), &operands)
}

fn read(b: &mut Builder, op: ListOp, operands: &[Value], shape: Value) -> Result<Values> {
    let expected = declared_shape(b, shape)?;

    // A read that gives the whole shape at run time needs no write to have told it.
    if op == ListOp::Get
        && b.constant(shape).is_none()
        && expected.is_some()
        && b.is_unwritten(operands[0])?
    {
        return one(b.zeros(b.list_type(operands[0])?.dtype, shape));
    }
    b.list_expecting(op, operands, &expected)
}

fn element_shape(node: &Node, b: &mut Builder) -> Result<Values> {
    let [list] = node.inputs()?;
    let shape = if b.is_unwritten(list)? {
        b.int(-1)
    } else {
        b.list(ListOp::ElementShape, &[list])?
    };
    one(b.cast(shape, node.attr("shape_type")?))
}

fn stack(node: &Node, b: &mut Builder) -> Result<Values> {
    let [list, shape] = node.inputs()?;

    // TensorFlow fails on any other length, so it is safe to build on this one.
    let length = node.attr_or("num_elements", -1)?;
    let mut operands = vec![list];
    if length >= 0 {
        let found = b.list_type(list)?.length;
        check_declared(found, Dim::Known(length), "num_elements")?;
        if found.known().is_none() {
            operands.push(b.int(length));
        }
    }
    read(b, ListOp::Stack, &operands, shape)
}

fn concat(node: &Node, b: &mut Builder) -> Result<Values> {
    let expected = match *node.operands {
        [_] => node.attr_or("element_shape", None)?,
        [_, shape, leading_sizes] => {
            let is_empty = b.ty(leading_sizes)?.element_count() == Dim::Known(0);
            ensure!(
                is_empty,
                "sizes for unwritten elements (leading_dims) are not supported"
            );
            declared_shape(b, shape)?
        }
        _ => bail!("it needs 1 or 3 inputs"),
    };

    let results = b.list_expecting(ListOp::Concat, &node.operands[..1], &expected)?;
    Ok(smallvec![results[0], b.cast(results[1], DType::I64)?])
}

fn set_item(node: &Node, b: &mut Builder) -> Result<Values> {
    let [mut list, at, item] = node.inputs()?;
    let at = index_scalar(b, at)?;

    if node.attr_or("resize_if_index_out_of_bounds", false)? {
        // A write at the very end is a push, which the loop optimiser can collect.
        if at == b.list(ListOp::Length, &[list])? {
            return one(b.list(ListOp::Push, &[list, item]));
        }
        let length = b.add(at, 1)?;
        list = b.list(ListOp::Grow, &[list, length])?;
    }
    one(b.list(ListOp::Set, &[list, at, item]))
}

fn pop_back(node: &Node, b: &mut Builder) -> Result<Values> {
    let [list, shape] = node.inputs()?;
    let length = b.list(ListOp::Length, &[list])?;
    let last = b.sub(length, 1)?;
    let item = read(b, ListOp::Get, &[list, last], shape)?[0];

    // On an empty list it is the read that fails, and only if it runs.
    let rest = b.maximum(last, 0)?;
    Ok(smallvec![b.list(ListOp::Shrink, &[list, rest])?, item])
}

fn scatter_into_new(node: &Node, b: &mut Builder) -> Result<Values> {
    let &[x, indices, shape, ref length @ ..] = node.operands else {
        bail!("it needs at least 3 inputs")
    };

    // A length of -1 leaves it to the indices.
    let length = match length.first() {
        Some(&length) => b.maximum(length, 0)?,
        None => b.int(0),
    };
    let list = new(b, b.dtype(x)?, length, shape)?;
    one(scatter(b, list, x, indices))
}

/// Writes the rows of `x` at `indices`, and grows the list as far as they need.
fn scatter(b: &mut Builder, list: Value, x: Value, indices: Value) -> Result<Value> {
    let count = b.size_on(x, 0)?;
    // This is how `TensorArray.unstack` writes, and it needs no indices.
    if b.counts_up(indices, |_, _| true) {
        return write_first_rows(b, list, x, count);
    }

    let needed = id_count(b, indices)?;
    let list = b.list(ListOp::Grow, &[list, needed])?;
    let rows = b.list(ListOp::FromTensor, &[x])?;
    b.list(ListOp::Scatter, &[list, indices, rows])
}

fn is_new(b: &Builder, list: Value) -> bool {
    b.producer(list)
        .is_some_and(|op| matches!(b[op].kind, Kind::List(ListOp::New(_))))
}

fn write_first_rows(b: &mut Builder, list: Value, x: Value, count: Value) -> Result<Value> {
    let zero = b.int(0);
    if !is_new(b, list) {
        let list = b.list(ListOp::Grow, &[list, count])?;
        return b.list(ListOp::SetRows, &[list, zero, x]);
    }

    // Of a new list, only the length counts.
    let rows = b.list(ListOp::FromTensor, &[x])?;
    let length = b.list(ListOp::Length, &[list])?;
    if length == zero {
        return Ok(rows);
    }
    b.list(ListOp::Grow, &[rows, length])
}

/// `ZerosLike` of a list, as gradients start from.
pub(super) fn zeros_like(b: &mut Builder, list: Value) -> Result<Value> {
    let ty = b.list_type(list)?.clone();
    let length = b.list(ListOp::Length, &[list])?;
    unwritten_list(b, ty.dtype, length, ty.element.flatten())
}

/// The sum of two lists, element by element, as gradients accumulate.
pub(super) fn add(b: &mut Builder, left: Value, right: Value) -> Result<Value> {
    for (zeros, other) in [(left, right), (right, left)] {
        if b.is_unwritten(zeros)? {
            return Ok(other);
        }
    }

    // The gradient of a read is a list with one element, and the sum with that touches only its place.
    for (sum, term) in [(left, right), (right, left)] {
        if let Some(&[zeros, at, element]) = made_by(b, term, ListOp::Set)
            && is_new(b, zeros)
        {
            let old = b.list(ListOp::Get, &[sum, at])?;
            let new = b.add(old, element)?;
            return b.list(ListOp::Set, &[sum, at, new]);
        }
    }

    let left = b.list(ListOp::Stack, &[left])?;
    let right = b.list(ListOp::Stack, &[right])?;
    let sum = b.add(left, right)?;
    b.list(ListOp::FromTensor, &[sum])
}
