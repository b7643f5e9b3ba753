//! Operators that make a tensor from a few numbers.

use tflconv_schema::DType;

use crate::buffer::cast;
use crate::error::{Result, ensure};
use crate::kernels::number::{Number, store_integer, with_number};
use crate::kernels::{Kernel, Node, walk};
use crate::tensor::Shape;

pub fn shape(node: &Node) -> Result<Kernel> {
    integers(Shape::from_slice(node.shape(0)), node)
}

pub fn rank(node: &Node) -> Result<Kernel> {
    integers(Shape::from_slice(&[node.shape(0).len()]), node)
}

pub fn broadcast_args(node: &Node) -> Result<Kernel> {
    let a = node.consult_integers(0);
    let b = node.consult_integers(1);

    // The shapes line up at their ends, and the shape rule has checked that they fit.
    let mut sizes = Shape::from_elem(1, node.result()[0]);
    for shape in [a, b] {
        for (size, &given) in sizes.iter_mut().rev().zip(shape.iter().rev()) {
            if *size == 1 {
                *size = given as usize;
            }
        }
    }
    integers(sizes, node)
}

fn integers(values: Shape, node: &Node) -> Result<Kernel> {
    let size = node.element_size();
    Kernel::of(move |_, y| {
        for (index, &value) in values.iter().enumerate() {
            store_integer(y, size, index, value);
        }
        Ok(())
    })
}

pub fn fill(_: &Node) -> Result<Kernel> {
    Kernel::of(|x, y| {
        walk::fill(y, x.bytes(1));
        Ok(())
    })
}

pub fn zeros(_: &Node) -> Result<Kernel> {
    Kernel::of(|_, y: &mut [u8]| {
        y.fill(0);
        Ok(())
    })
}

pub fn range(node: &Node) -> Result<Kernel> {
    with_number!(node.dtype(0), T => Kernel::of(|x, y: &mut [T]| {
        let start = x.get::<T>(0)[0];
        let step = x.get::<T>(2)[0];
        for (y, index) in y.iter_mut().zip(0..) {
            *y = start.add(step.mul(T::from_i64(index)));
        }
        Ok(())
    }))
}

/// The length of a range of floats.
pub fn range_length(node: &Node) -> Result<usize> {
    ensure!(
        (0..3).all(|index| node.count(index) == 1),
        Operator,
        "its bounds must be scalars"
    );

    // In the operands' own precision, which decides whether a last element fits.
    let bounds = [0, 1, 2].map(|index| node.consult::<u8>(index));
    let length = if node.dtype(0) == DType::F32 {
        let [start, limit, step] = bounds.map(|bytes| cast::<f32>(bytes)[0]);
        f64::from((limit - start) / step)
    } else {
        let [start, limit, step] = bounds.map(|bytes| cast::<f64>(bytes)[0]);
        (limit - start) / step
    };

    ensure!(
        (0.0..=f64::from(i32::MAX)).contains(&length),
        Operator,
        "a range cannot have {length} steps"
    );
    Ok(length.ceil() as usize)
}
