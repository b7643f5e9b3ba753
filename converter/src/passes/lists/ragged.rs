//! The general form of a list: elements of any shape, which need not be known before they are written.
//!
//! Row `i` of the first matrix starts with the flattened values of element `i`. Row `i` of the second is its
//! *header*, `[1 + rank, sizes...]`, or all zeros if it is unwritten. Both widen when a write needs it.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op, Shape};

use super::forms::Form;
use crate::build::Builder;
use crate::build::recipes::ragged::Partition;
use crate::error::Result;
use crate::ir::{ListOp, Value, Values};

const MAXIMUM: Op = Op::ReduceMax { keep_dims: false };

/// A list of which no element is written yet.
pub(super) fn unwritten(
    b: &mut Builder,
    dtype: DType,
    length: Value,
    form: Form,
) -> Result<Values> {
    let rank = match form {
        Form::Ragged(Some(rank)) => rank as i64,
        _ => 0,
    };
    let mut zeros = |dtype: DType, width: i64| {
        let width = b.int(width);
        let shape = b.vector(&[length, width])?;
        b.zeros(dtype, shape)
    };
    Ok(smallvec![zeros(dtype, 1)?, zeros(DType::I32, 1 + rank)?])
}

fn header(b: &mut Builder, shape: Value) -> Result<Value> {
    let rank = b.shape(shape)?;
    let first = b.add(rank, 1)?;
    b.concat(&[first, shape], 0)
}

pub(super) fn from_element(b: &mut Builder, element: Value) -> Result<Values> {
    let shape = b.shape(element)?;
    let header = header(b, shape)?;
    Ok(smallvec![
        b.reshape(element, &[1, -1])?,
        b.reshape(header, &[1, -1])?
    ])
}

pub(super) fn from_rows(b: &mut Builder, rows: Value) -> Result<Values> {
    let dims = b.dims(rows)?;
    let length = b.size(dims[0])?;
    let shape = b.sizes(&dims[1..])?;
    let count = b.product(shape)?;
    let matrix = b.vector(&[length, count])?;
    Ok(smallvec![
        b.emit(Op::Reshape, &[rows, matrix])?,
        repeated_header(b, shape, length)?
    ])
}

fn repeated_header(b: &mut Builder, shape: Value, length: Value) -> Result<Value> {
    let header = header(b, shape)?;
    let width = b.size_on(header, 0)?;
    let matrix = b.vector(&[length, width])?;
    b.emit(Op::BroadcastTo, &[header, matrix])
}

pub(super) fn at_least_as_wide(b: &mut Builder, matrix: Value, other: Value) -> Result<Value> {
    let width = b.size_on(other, 1)?;
    b.grow_axis(matrix, 1, width)
}

/// The list of consecutive pieces of `x`, which have the given lengths on its first axis.
pub(super) fn split(b: &mut Builder, x: Value, lengths: Value) -> Result<Values> {
    let dims = b.dims(x)?;
    let inner = b.sizes(&dims[1..])?;
    let count = b.dims(lengths)?[0];
    let parts = [
        b.expand_dims(lengths, 1)?,
        b.broadcast_to(inner, &[count, (dims.len() - 1).into()])?,
    ];
    let shapes = b.concat(&parts, 1)?;
    let flat = b.reshape(x, &[-1])?;
    unflatten(b, flat, shapes)
}

/// The list of consecutive pieces of a vector, which have the shapes in the rows of a matrix.
pub(super) fn unflatten(b: &mut Builder, flat: Value, shapes: Value) -> Result<Values> {
    let sizes = b.reduce(Op::ReduceProd { keep_dims: false }, shapes, &[1])?;
    let starts = Partition::from_lengths(b, sizes)?.starts;
    let widest = largest(b, sizes)?;
    let width = b.maximum(widest, 1)?;

    // Short rows run on into the next piece, and the last into one added zero.
    let starts = b.expand_dims(starts, 1)?;
    let offsets = b.iota(width)?;
    let total = b.size_on(flat, 0)?;
    let positions = b.add(starts, offsets)?;
    let positions = b.minimum(positions, total)?;
    let padded = b.add(total, 1)?;
    let flat = b.grow_axis(flat, 0, padded)?;

    let rank = b.size_on(shapes, 1)?;
    let first = b.add(rank, 1)?;
    let firsts = b.broadcast_to(first, &[b.dims(shapes)?[0], Dim::Known(1)])?;
    Ok(smallvec![
        b.gather(flat, positions, 0)?,
        b.concat(&[firsts, shapes], 1)?
    ])
}

/// Emits an op that reads the list. `element` is what its type says of the elements.
pub(super) fn read(
    b: &mut Builder,
    op: ListOp,
    list: [Value; 2],
    operands: &[Value],
    element: &Shape,
) -> Result<Values> {
    let [mut values, mut headers] = list;
    // As in TensorFlow, an unwritten element has the shape of the written ones.
    let usual = largest(b, headers)?;
    match op {
        ListOp::Concat => return concat(b, list, usual, element),
        ListOp::ElementShape => return Ok(smallvec![shape_in(b, usual, element)?]),
        ListOp::Get | ListOp::Gather => {
            values = b.gather(values, operands[0], 0)?;
            headers = b.gather(headers, operands[0], 0)?;
        }
        ListOp::Stack => {}
        _ => unreachable!("{op:?} reads no elements"),
    }

    // One element leaves vectors, and several leave matrices.
    let last_axis = usize::from(op != ListOp::Get);
    let ranks = b.slice_axis(headers, last_axis, 0, 1)?;
    let is_written = b.greater(ranks, 0)?;
    let headers = b.select(is_written, headers, usual)?;
    let header = if op == ListOp::Get {
        headers
    } else {
        common_header(b, headers, usual)?
    };

    // The rows are cut, or filled with zeros, to the number of elements in that shape.
    let mut shape = shape_in(b, header, element)?;
    let count = b.product(shape)?;
    let values = b.grow_axis(values, last_axis, count)?;
    let values = b.slice_axis(values, last_axis, 0, count)?;
    if op != ListOp::Get {
        let length = b.sizes(&b.dims(values)?[..1])?;
        shape = b.concat(&[length, shape], 0)?;
    }
    Ok(smallvec![b.emit(Op::Reshape, &[values, shape])?])
}

/// The largest entry of each column, or zero if there is no row.
pub(super) fn largest(b: &mut Builder, headers: Value) -> Result<Value> {
    let length = b.size_on(headers, 0)?;
    let length = b.add(length, 1)?;
    let headers = b.grow_axis(headers, 0, length)?;
    b.reduce(MAXIMUM, headers, &[0])
}

/// The header that all rows have, by way of an op that fails if they differ; or `otherwise` without rows.
fn common_header(b: &mut Builder, headers: Value, otherwise: Value) -> Result<Value> {
    let header = largest(b, headers)?;
    let gaps = b.sub(header, headers)?;
    let gaps = largest(b, gaps)?;
    let gap = b.reduce(MAXIMUM, gaps, &[0])?;

    // Only a gap of zero is an index below 1.
    let one = b.int(1);
    let length = b.size_on(headers, 0)?;
    let zero = b.checked_index(gap, one)?;
    let has_rows = b.greater(length, 0)?;
    let header = b.add(header, zero)?;
    b.select(has_rows, header, otherwise)
}

/// The shape in a header, with the sizes that `element` knows as constants.
fn shape_in(b: &mut Builder, header: Value, element: &Shape) -> Result<Value> {
    let Some(dims) = element else {
        let first = b.element(header, 0)?;
        let rank = b.sub(first, 1)?;
        let rank = b.maximum(rank, 0)?;
        return b.slice_axis(header, 0, 1, rank);
    };

    let sizes = dims.iter().zip(1..).map(|(dim, column)| match dim {
        Dim::Known(size) => Ok(b.int(*size)),
        _ => b.element(header, column),
    });
    let sizes = sizes.collect::<Result<Vec<_>>>()?;
    b.vector(&sizes)
}

/// The elements joined on their first axis, and the size of each on that axis.
fn concat(
    b: &mut Builder,
    [values, headers]: [Value; 2],
    usual: Value,
    element: &Shape,
) -> Result<Values> {
    let shape = shape_in(b, usual, element)?;
    let first_axis = b.int(1);
    let inner = b.slice_axis(shape, 0, 1, -1)?;
    let stride = b.product(inner)?;
    let lengths = b.gather(headers, first_axis, 1)?;
    let sizes = b.mul(lengths, stride)?;

    // Picks from each row the part that holds its element.
    let width = b.size_on(values, 1)?;
    let sizes = b.expand_dims(sizes, 1)?;
    let offsets = b.iota(width)?;
    let is_used = b.less(offsets, sizes)?;
    let is_used = b.reshape(is_used, &[-1])?;
    let flat = b.reshape(values, &[-1])?;
    let positions = b.emit(Op::Where, &[is_used])?;
    let used = b.gather(flat, positions, 0)?;

    let total = b.reduce(Op::Sum { keep_dims: true }, lengths, &[0])?;
    let shape = b.concat(&[total, inner], 0)?;
    Ok(smallvec![b.emit(Op::Reshape, &[used, shape])?, lengths])
}
