//! Operators that rearrange, repeat, pad or join tensors.

use tflconv_schema::Op;

use crate::error::{Result, ensure};
use crate::kernels::walk::{self, Strides, Walk, broadcast_strides, strides};
use crate::kernels::{Kernel, Node, around, axis_index, count};
use crate::tensor::Shape;

pub fn reshape(_: &Node) -> Result<Kernel> {
    Kernel::view(0)
}

/// Copies, because a view might not be aligned for the new type.
pub fn bitcast(_: &Node) -> Result<Kernel> {
    Kernel::of(|x, y: &mut [u8]| {
        y.copy_from_slice(x.bytes(0));
        Ok(())
    })
}

/// The result is `shape` read from operand 0 with the strides `from`, starting at `offset`.
pub(super) fn strided(
    node: &Node,
    shape: &[usize],
    from: &[isize],
    offset: usize,
) -> Result<Kernel> {
    let walk = Walk::gathering(shape, from, node.element_size());
    if walk.is_contiguous() {
        return Kernel::view(offset);
    }
    Kernel::of(move |x, y| {
        walk.copy(x.bytes(0), offset, y, 0);
        Ok(())
    })
}

/// The result is operand 0, seen as `shape`, with its axes in `order`.
fn permuted(node: &Node, shape: &[usize], order: &[usize]) -> Result<Kernel> {
    let from = strides(shape, node.element_size());
    let (shape, from): (Shape, Strides) =
        order.iter().map(|&axis| (shape[axis], from[axis])).unzip();
    strided(node, &shape, &from, 0)
}

pub fn transpose(node: &Node) -> Result<Kernel> {
    permuted(node, node.shape(0), &node.consult_axes(1, 0)?)
}

pub fn space_to_depth(node: &Node) -> Result<Kernel> {
    let [batch, height, width, depth] = node.dims(0);
    let result = node.result();

    // Height and width each split into a block's position and a position in the block.
    let shape = [
        batch,
        result[1],
        height / result[1],
        result[2],
        width / result[2],
        depth,
    ];
    permuted(node, &shape, &[0, 1, 3, 2, 4, 5])
}

pub fn depth_to_space(node: &Node) -> Result<Kernel> {
    let [batch, height, width, _] = node.dims(0);
    let result = node.result();
    let block = result[1] / height;
    permuted(
        node,
        &[batch, height, width, block, block, result[3]],
        &[0, 1, 3, 2, 4, 5],
    )
}

pub fn broadcast_to(node: &Node) -> Result<Kernel> {
    let from = broadcast_strides(node.shape(0), node.result().len(), node.element_size());
    strided(node, node.result(), &from, 0)
}

pub fn tile(node: &Node) -> Result<Kernel> {
    let sizes = node.shape(0).iter().zip(node.result());

    // Each axis gets an outer one for its copies, with the stride 0.
    let shape: Shape = sizes
        .flat_map(|(&size, &tiled)| [tiled / size, size])
        .collect();
    let from: Strides = strides(node.shape(0), node.element_size())
        .iter()
        .flat_map(|&step| [0, step])
        .collect();
    strided(node, &shape, &from, 0)
}

pub fn reverse(node: &Node) -> Result<Kernel> {
    let shape = node.shape(0);
    let reversed = node.consult_axes(1, 0)?;

    // A reversed axis is read from its last element, with a negative stride.
    let mut from = strides(shape, node.element_size());
    let mut offset = 0;
    for axis in (0..shape.len()).filter(|axis| reversed.contains(axis)) {
        offset += (shape[axis] - 1) * from[axis] as usize;
        from[axis] = -from[axis];
    }
    strided(node, shape, &from, offset)
}

/// CONCATENATION and PACK.
pub fn join(node: &Node) -> Result<Kernel> {
    let (Op::Concatenation { axis, .. } | Op::Pack { axis, .. }) = *node.op else {
        unreachable!()
    };
    if node.operands.len() == 1 {
        return Kernel::view(0);
    }

    let rows = count(&node.result()[..axis_index(axis, node.result().len())?]);
    let width = |operand| node.count(operand) / rows * node.element_size();
    let parts = (0..node.operands.len()).map(|operand| (operand, width(operand)));
    let parts: Vec<_> = parts.filter(|&(_, width)| width > 0).collect();

    Kernel::of(move |x, mut y: &mut [u8]| {
        for row in 0..rows {
            for &(operand, width) in &parts {
                let part;
                (part, y) = y.split_at_mut(width);
                part.copy_from_slice(&x.bytes(operand)[row * width..][..width]);
            }
        }
        Ok(())
    })
}

pub fn pad(node: &Node) -> Result<Kernel> {
    if node.shape(0) == node.result() {
        return Kernel::view(0);
    }
    let to = strides(node.result(), node.element_size());
    let before = node.consult_integers(1).into_iter().step_by(2);
    let offset = before
        .zip(&to)
        .map(|(margin, &step)| margin as usize * step as usize)
        .sum();
    let walk = Walk::scattering(node.shape(0), &to, node.element_size());

    // Without a value to pad with, it is the integer that stands for zero.
    let zero = node
        .quantization
        .and_then(|quantization| quantization.zero_points.first());
    let zero = i128::from(*zero.unwrap_or(&0)).to_le_bytes();
    let size = node.element_size();

    Kernel::of(move |x, y: &mut [u8]| {
        walk::fill(
            y,
            if x.bytes(2).is_empty() {
                &zero[..size]
            } else {
                x.bytes(2)
            },
        );
        walk.copy(x.bytes(0), 0, y, offset);
        Ok(())
    })
}

pub fn dilate(node: &Node) -> Result<Kernel> {
    ensure!(node.count(2) == 1, Operator, "its filler must be a scalar");

    let mut to = strides(node.result(), node.element_size());
    for ((stride, dilation), &size) in to
        .iter_mut()
        .zip(node.consult_integers(1))
        .zip(node.shape(0))
    {
        // The result's size bounds the dilation only of an axis that has a gap.
        if size > 1 {
            *stride *= dilation as isize;
        }
    }
    let walk = Walk::scattering(node.shape(0), &to, node.element_size());

    Kernel::of(move |x, y: &mut [u8]| {
        walk::fill(y, x.bytes(2));
        walk.copy(x.bytes(0), 0, y, 0);
        Ok(())
    })
}

pub fn mirror_pad(node: &Node) -> Result<Kernel> {
    // The symmetric form repeats the element at the edge.
    let edge = i64::from(matches!(node.op, Op::MirrorPad { symmetric: true }));
    let shape = Shape::from_slice(node.shape(0));
    let margins = node.consult_integers(1);
    for (&margin, &size) in margins
        .iter()
        .zip(shape.iter().flat_map(|size| [size, size]))
    {
        ensure!(
            margin < size as i64 + edge,
            Operator,
            "a margin of {margin} cannot mirror {size} elements"
        );
    }

    // The axes after the last padded one are copied whole.
    let padded_rank = match margins.iter().rposition(|&margin| margin != 0) {
        Some(last) => last / 2 + 1,
        None => 0,
    };
    remapped(node, padded_rank, move |point| {
        for (axis, index) in point.iter_mut().enumerate() {
            let inside = *index - margins[2 * axis];
            let last = shape[axis] as i64 - 1;
            *index = match inside {
                ..0 => -inside - edge,
                _ if inside > last => 2 * last - inside + edge,
                _ => inside,
            };
        }
    })
}

pub fn space_to_batch(node: &Node) -> Result<Kernel> {
    let batch = node.shape(0)[0] as i64;
    let blocks = node.consult_integers(1);
    let margins = node.consult_integers(2);
    remapped(node, blocks.len() + 1, move |point| {
        // The result's batch index has the position within the block above the input's.
        let mut phase = point[0] / batch;
        point[0] %= batch;
        for (axis, &block) in blocks.iter().enumerate().rev() {
            point[axis + 1] = point[axis + 1] * block + phase % block - margins[2 * axis];
            phase /= block;
        }
    })
}

pub fn batch_to_space(node: &Node) -> Result<Kernel> {
    let batch = node.result()[0] as i64;
    let blocks = node.consult_integers(1);
    let crops = node.consult_integers(2);
    remapped(node, blocks.len() + 1, move |point| {
        // The inverse of `space_to_batch`.
        let mut phase = 0;
        for (axis, &block) in blocks.iter().enumerate() {
            let uncropped = point[axis + 1] + crops[2 * axis];
            (phase, point[axis + 1]) = (phase * block + uncropped % block, uncropped / block);
        }
        point[0] += phase * batch;
    })
}

/// `source` turns a point on the first `rank` axes of the result into the point of operand 0 that
/// it copies. A point outside the operand gives zeros.
fn remapped(
    node: &Node,
    rank: usize,
    source: impl Fn(&mut [i64]) + Send + 'static,
) -> Result<Kernel> {
    let shape = Shape::from_slice(&node.shape(0)[..rank]);
    let result = Shape::from_slice(&node.result()[..rank]);
    let width = count(&node.result()[rank..]) * node.element_size();
    let mut point = vec![0; rank];

    Kernel::of(move |x, y: &mut [u8]| {
        for (mut rest, y) in y.chunks_exact_mut(width).enumerate() {
            for (index, &size) in point.iter_mut().zip(&result).rev() {
                (*index, rest) = ((rest % size) as i64, rest / size);
            }
            source(&mut point);
            match row_of(&point, &shape) {
                Some(row) => y.copy_from_slice(&x.bytes(0)[row * width..][..width]),
                None => y.fill(0),
            }
        }
        Ok(())
    })
}

/// The row-major position of `point`, if it lies inside `shape`.
#[inline]
fn row_of(point: &[i64], shape: &[usize]) -> Option<usize> {
    let mut row = 0;
    for (&index, &size) in point.iter().zip(shape) {
        if !(0..size as i64).contains(&index) {
            return None;
        }
        row = row * size + index as usize;
    }
    Some(row)
}

pub fn reverse_sequence(node: &Node) -> Result<Kernel> {
    let &Op::ReverseSequence {
        sequence_axis,
        batch_axis,
    } = node.op
    else {
        unreachable!()
    };
    let shape = node.shape(0);
    let lengths = node.indices(1);
    let sequence_axis = axis_index(sequence_axis, shape.len())?;
    let batch_axis = axis_index(batch_axis, shape.len())?;
    let [_, steps, step_size] = around(shape, sequence_axis);
    let [_, batch, entry_size] = around(shape, batch_axis);

    ensure!(
        sequence_axis != batch_axis,
        Operator,
        "the sequence axis is the batch axis"
    );
    ensure!(
        lengths.count == batch,
        Operator,
        "{} lengths do not fit a batch of {batch}",
        lengths.count
    );

    // What lies inside both axes moves as a whole.
    let row_size = step_size.min(entry_size);
    let step_rows = step_size / row_size;
    let entry_rows = entry_size / row_size;
    let width = row_size * node.element_size();

    Kernel::of(move |x, y: &mut [u8]| {
        for (row, y) in y.chunks_exact_mut(width).enumerate() {
            let step = row / step_rows % steps;
            let length = lengths.position(x, row / entry_rows % batch, steps + 1)?;
            let source = if step < length {
                row - step * step_rows + (length - 1 - step) * step_rows
            } else {
                row
            };
            y.copy_from_slice(&x.bytes(0)[source * width..][..width]);
        }
        Ok(())
    })
}

pub fn matrix_diag(node: &Node) -> Result<Kernel> {
    let diagonal = diagonal(node, 0)?;
    Kernel::of(move |x, y: &mut [u8]| {
        y.fill(0);
        diagonal.copy(x.bytes(0), 0, y, 0);
        Ok(())
    })
}

pub fn matrix_set_diag(node: &Node) -> Result<Kernel> {
    let diagonal = diagonal(node, 1)?;
    Kernel::updating(move |x, y| {
        diagonal.copy(x.bytes(1), 0, y, 0);
        Ok(())
    })
}

/// Copies `operand` onto the diagonals of the result.
fn diagonal(node: &Node, operand: usize) -> Result<Walk> {
    let result = node.result();
    let size = node.element_size();
    let [matrices, rows, columns] = around(result, axis_index(-2, result.len())?);
    let shape = [matrices, rows.min(columns)];
    ensure!(
        node.count(operand) == count(&shape),
        Operator,
        "the diagonal does not fit the matrices"
    );

    Ok(Walk::scattering(
        &shape,
        &[rows * columns, columns + 1].map(|step| (step * size) as isize),
        size,
    ))
}
