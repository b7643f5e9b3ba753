//! Operators that pick rows or elements by index or by condition.

use tflconv_schema::Op;

use crate::error::{Result, ensure};
use crate::kernels::{Integers, Kernel, Node, around, axis_index, count, walk};
use crate::tensor::Shape;

pub fn gather(node: &Node) -> Result<Kernel> {
    let &Op::Gather { axis, batch_dims } = node.op else {
        unreachable!()
    };
    let batch_rank = if batch_dims < 0 {
        axis_index(batch_dims, node.shape(1).len())?
    } else {
        batch_dims as usize
    };
    let axis = axis_index(axis, node.shape(0).len())?;
    gather_rows(
        node,
        0,
        axis,
        node.indices(1),
        count(&node.shape(0)[..batch_rank]),
    )
}

pub fn embedding_lookup(node: &Node) -> Result<Kernel> {
    gather_rows(node, 1, 0, node.indices(0), 1)
}

fn gather_rows(
    node: &Node,
    operand: usize,
    axis: usize,
    indices: Integers,
    batches: usize,
) -> Result<Kernel> {
    let [tables, rows, width] = around(node.shape(operand), axis);
    let width = width * node.element_size();
    let picks = indices.count / batches;

    // A single row, as a loop reads from a list, is a view.
    if operand == 0 && tables == 1 && picks == 1 {
        return Ok(Kernel::Window(Box::new(move |x| {
            Ok(indices.position(x, 0, rows)? * width)
        })));
    }

    Kernel::of(move |x, y: &mut [u8]| {
        for (table, y) in y.chunks_exact_mut(picks * width).enumerate() {
            let source = &x.bytes(operand)[table * rows * width..];
            let first = table / (tables / batches) * picks;
            for (pick, y) in y.chunks_exact_mut(width).enumerate() {
                y.copy_from_slice(
                    &source[indices.position(x, first + pick, rows)? * width..][..width],
                );
            }
        }
        Ok(())
    })
}

pub fn gather_nd(node: &Node) -> Result<Kernel> {
    let (indexed, rest) = node
        .shape(0)
        .split_at(node.shape(1)[node.shape(1).len() - 1]);
    let indexed = Shape::from_slice(indexed);
    let indices = node.indices(1);
    let width = count(rest) * node.element_size();

    Kernel::of(move |x, y: &mut [u8]| {
        for (point, y) in y.chunks_exact_mut(width).enumerate() {
            y.copy_from_slice(
                &x.bytes(0)[indices.flat_position(x, point, &indexed)? * width..][..width],
            );
        }
        Ok(())
    })
}

pub fn one_hot(node: &Node) -> Result<Kernel> {
    let &Op::OneHot { axis } = node.op else {
        unreachable!()
    };
    let [_, depth, inner] = around(node.result(), axis_index(axis, node.result().len())?);
    let indices = node.indices(0);
    let size = node.element_size();
    ensure!(
        node.count(2) == 1 && node.count(3) == 1,
        Operator,
        "on and off must be scalars"
    );

    Kernel::of(move |x, y: &mut [u8]| {
        walk::fill(y, x.bytes(3));
        for at in 0..indices.count {
            // An index out of range leaves its line off, as in TensorFlow.
            if let Ok(hot) = usize::try_from(indices.at(x, at))
                && hot < depth
            {
                y[((at / inner * depth + hot) * inner + at % inner) * size..][..size]
                    .copy_from_slice(x.bytes(2));
            }
        }
        Ok(())
    })
}

/// SELECT, whose condition is about the leading axes.
pub fn select_rows(node: &Node) -> Result<Kernel> {
    let width = node.results[0].byte_count() / node.count(0);
    Kernel::of(move |x, y: &mut [u8]| {
        for (row, (y, &condition)) in y.chunks_exact_mut(width).zip(x.bytes(0)).enumerate() {
            y.copy_from_slice(&x.bytes(if condition == 0 { 2 } else { 1 })[row * width..][..width]);
        }
        Ok(())
    })
}
