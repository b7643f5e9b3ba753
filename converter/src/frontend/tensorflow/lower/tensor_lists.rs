//! TensorList ops, to the list ops of the IR. TensorArrays and stacks arrive here as these too.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Shape};

use super::rows::check_declared;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::error::{Result, bail, ensure};
use crate::ir::{Kind, ListOp, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["EmptyTensorList"], |node, b| {
        let ([shape, _limit], zero) = (node.inputs()?, b.int(0));
        one(new(b, node.attr("element_dtype")?, zero, shape))
    }),
    (&["TensorListReserve"], |node, b| {
        let [shape, length] = node.inputs()?;
        one(new(b, node.attr("element_dtype")?, length, shape))
    }),
    (&["TensorListFromTensor"], |node, b| {
        one(b.list(ListOp::FromTensor, &node.inputs::<2>()?[..1]))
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
        let length = index(b, length)?;
        one(b.list(ListOp::Resize, &[list, length]))
    }),
    (&["TensorListGetItem"], |node, b| {
        let [list, at, shape] = node.inputs()?;
        let at = index(b, at)?;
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
    (&["TensorListScatter", "TensorListScatterV2"], |node, b| {
        let &[x, indices, shape, ref length @ ..] = node.operands else {
            bail!("it needs at least 3 inputs")
        };
        let length = if let [length] = length {
            b.maximum(*length, 0)?
        } else {
            b.int(0)
        };
        let list = new(b, b.dtype(x)?, length, shape)?;
        one(scatter(b, list, x, indices))
    }),
    (&["TensorListScatterIntoExistingList"], |node, b| {
        let [list, x, indices] = node.inputs()?;
        one(scatter(b, list, x, indices))
    }),
];

/// What an `element_shape` operand says: the scalar -1 stands for any rank, and a -1 within for any size.
fn declared_shape(b: &Builder, shape: Value) -> Result<Shape> {
    let is_vector = b.ty(shape)?.rank() == Some(1);
    let open = |dim: Dim| {
        if dim.known().is_some_and(|size| size < 0) {
            Dim::Unknown
        } else {
            dim
        }
    };
    Ok(b.integers(shape)
        .filter(|_| is_vector)
        .map(|dims| dims.into_iter().map(open).collect()))
}

fn index(b: &mut Builder, x: Value) -> Result<Value> {
    let x = b.cast(x, DType::I32)?;
    b.reshape(x, &[])
}

/// A shape that is only partly declared is learnt from the writes.
fn new(b: &mut Builder, dtype: DType, length: Value, shape: Value) -> Result<Value> {
    ensure!(
        dtype != DType::Variant && dtype != DType::Resource,
        "lists of {dtype} are not supported"
    );
    let mut operands = vec![index(b, length)?];
    if let Some(dims) = declared_shape(b, shape)?.filter(|dims| !dims.contains(&Dim::Unknown)) {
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
    let at = index(b, at)?;
    if node.attr_or("resize_if_index_out_of_bounds", false)? {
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
    Ok(smallvec![b.list(ListOp::Resize, &[list, rest])?, item])
}

/// Writes the rows of `x` at `indices`, and grows the list as far as they need.
fn scatter(b: &mut Builder, list: Value, x: Value, indices: Value) -> Result<Value> {
    let (count, zero) = (b.size_on(x, 0)?, b.int(0));
    if b.counts_up(indices, |_, _| true) {
        if b.producer(list)
            .is_some_and(|op| matches!(b[op].kind, Kind::List(ListOp::New(_))))
        {
            let rows = b.list(ListOp::FromTensor, &[x])?;
            let length = b.list(ListOp::Length, &[list])?;
            return if length == zero {
                Ok(rows)
            } else {
                b.list(ListOp::Grow, &[rows, length])
            };
        }
        let list = b.list(ListOp::Grow, &[list, count])?;
        return b.list(ListOp::SetRows, &[list, zero, x]);
    }
    let needed = super::scatter::id_count(b, indices)?;
    let list = b.list(ListOp::Grow, &[list, needed])?;
    let write = |b: &mut Builder, values: &[Value]| {
        let at = b.gather(indices, values[0], 0)?;
        let row = b.gather(x, values[0], 0)?;
        Ok(smallvec![
            b.add(values[0], 1)?,
            b.list(ListOp::Set, &[values[1], at, row])?
        ])
    };
    Ok(b.while_loop(&[zero, list], |b, values| b.less(values[0], count), write)?[1])
}

/// `ZerosLike` of a list, as gradients start from.
pub(super) fn zeros_like(b: &mut Builder, list: Value) -> Result<Value> {
    let ty = b.list_type(list)?.clone();
    let length = b.list(ListOp::Length, &[list])?;
    let mut operands = vec![length];
    if let Some(dims) = ty
        .element
        .flatten()
        .filter(|dims| !dims.contains(&Dim::Unknown))
    {
        operands.push(b.sizes(&dims)?);
    }
    b.list(ListOp::New(ty.dtype), &operands)
}

/// The sum of two lists, element by element, as gradients accumulate.
pub(super) fn add(b: &mut Builder, left: Value, right: Value) -> Result<Value> {
    for (zeros, other) in [(left, right), (right, left)] {
        if b.is_unwritten(zeros)? {
            return Ok(other);
        }
    }
    let left = b.list(ListOp::Stack, &[left])?;
    let right = b.list(ListOp::Stack, &[right])?;
    let sum = b.add(left, right)?;
    b.list(ListOp::FromTensor, &[sum])
}
