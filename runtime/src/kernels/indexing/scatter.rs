//! Operators that write at indices.

use tflconv_schema::{DType, Op};

use crate::error::{Result, ensure, error};
use crate::kernels::number::{Number, with_number};
use crate::kernels::{Args, Kernel, Node, count, walk};
use crate::tensor::Shape;

/// Names the row of the result that a row of an operand goes to, if it goes to one.
type Target = Box<dyn Fn(Args, usize) -> Result<Option<usize>> + Send>;

/// Combines each row of operand `rows` into its target.
fn combine_rows<T: Number>(
    rows: usize,
    width: usize,
    (start, combine): (T, fn(T, T) -> T),
    target: Target,
) -> Result<Kernel> {
    Kernel::of(move |x, y: &mut [T]| {
        y.fill(start);
        for (index, row) in x.get::<T>(rows).chunks_exact(width).enumerate() {
            if let Some(target) = target(x, index)? {
                for (y, &x) in y[target * width..].iter_mut().zip(row) {
                    *y = combine(*y, x);
                }
            }
        }
        Ok(())
    })
}

pub fn scatter_nd(node: &Node) -> Result<Kernel> {
    let (depth, points) = node.shape(0).split_last().unwrap_or((&usize::MAX, &[]));

    // The result's first `depth` axes are indexed, and the others make a row of the updates.
    let parts = node.result().split_at_checked(*depth);
    let parts = parts.filter(|(_, row)| points.iter().chain(*row).eq(node.shape(1)));
    let Some((indexed, row)) = parts else {
        return Err(error!(
            Operator,
            "the indices and updates do not fit the result"
        ));
    };

    let indexed = Shape::from_slice(indexed);
    let indices = node.indices(0);
    let target =
        Box::new(move |x: Args, point| indices.flat_position(x, point, &indexed).map(Some));

    with_number!(node.dtype(1), T => {
        let combine = if node.dtype(1) == DType::Bool { <T as Number>::max } else { T::add };
        combine_rows(1, count(row), (T::ZERO, combine), target)
    })
}

/// SEGMENT_SUM and the UNSORTED_SEGMENT operators, which drop the rows of a negative id.
pub fn segments(node: &Node) -> Result<Kernel> {
    let ids = node.indices(1);
    let segments = node.result()[0];
    let width = count(&node.result()[1..]);
    ensure!(
        node.count(0) / width == ids.count,
        Operator,
        "{} ids do not fit the rows",
        ids.count
    );

    let is_sorted = *node.op == Op::SegmentSum;
    let target = Box::new(move |x: Args, row| {
        if !is_sorted && ids.at(x, row) < 0 {
            return Ok(None);
        }
        ids.position(x, row, segments).map(Some)
    });

    with_number!(node.dtype(0), T => {
        let fold: (T, fn(T, T) -> T) = match node.op {
            Op::UnsortedSegmentProd => (T::ONE, T::mul),
            Op::UnsortedSegmentMax => (T::MIN, Number::max),
            Op::UnsortedSegmentMin => (T::MAX, Number::min),
            Op::SegmentSum | Op::UnsortedSegmentSum => (T::ZERO, T::add),
            _ => unreachable!("the table sends no other operator here"),
        };
        combine_rows(0, width, fold, target)
    })
}

pub fn sparse_to_dense(node: &Node) -> Result<Kernel> {
    let shape = Shape::from_slice(node.result());
    let indices = node.indices(0);
    let size = node.element_size();
    let points = node.shape(0).first().copied().unwrap_or(1);

    let has_one_value = node.shape(2).is_empty();
    let fits = indices.count == points * shape.len() && (has_one_value || node.count(2) == points);
    ensure!(
        fits && node.count(3) == 1,
        Operator,
        "the indices, values and default do not fit the result"
    );

    Kernel::of(move |x, y: &mut [u8]| {
        walk::fill(y, x.bytes(3));
        for point in 0..points.min(indices.count.max(1)) {
            let value = &x.bytes(2)[if has_one_value { 0 } else { point * size }..][..size];
            y[indices.flat_position(x, point, &shape)? * size..][..size].copy_from_slice(value);
        }
        Ok(())
    })
}
