//! Matrix products.

use tflconv_schema::Op;

use super::elementwise::bounds;
use super::number::{Number, with_types};
use super::walk::{self, broadcast_strides, for_each_offset};
use super::{Kernel, Node};
use crate::error::Result;
use crate::workers::{Rows, Workers};

/// The sizes of `y = a b`, and how the factors are stored.
#[derive(Clone, Copy)]
pub(super) struct Product {
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    /// Whether `a` is stored as `[depth, rows]`.
    pub a_transposed: bool,
    /// Whether `b` is stored as `[columns, depth]`.
    pub b_transposed: bool,
}

impl Product {
    /// The reference. Each element sums its terms in order, whatever the layout.
    pub fn plain<T: Number>(self, a: &[T], b: &[T], y: &mut [T], workers: &Workers) -> Result {
        let Self { rows, depth, columns, .. } = self;
        workers.for_rows(y, Rows::new(columns, depth), &|first, y| {
            for (row, y) in (first..).zip(y.chunks_exact_mut(columns)) {
                let a = |k: usize| if self.a_transposed { a[k * rows + row] } else { a[row * depth + k] };
                y.fill(T::ZERO);
                if self.b_transposed {
                    for (y, b) in y.iter_mut().zip(b.chunks_exact(depth.max(1))) {
                        *y = b.iter().enumerate().fold(T::ZERO, |sum, (k, &b)| sum.add(a(k).mul(b)));
                    }
                } else {
                    for (k, b) in b.chunks_exact(columns).enumerate() {
                        let a = a(k);
                        y.iter_mut().zip(b).for_each(|(y, &b)| *y = y.add(a.mul(b)));
                    }
                }
            }
        })
    }
}

/// Adds `bias`, unless it is empty, to each row of `y`, and clamps.
pub(super) fn finish(y: &mut [f32], bias: &[f32], [low, high]: [f32; 2]) {
    y.iter_mut().zip(bias.iter().cycle()).for_each(|(y, bias)| *y += bias);
    y.iter_mut().for_each(|y| *y = Number::clamp(*y, low, high));
}

pub fn fully_connected(node: &Node) -> Result<Kernel> {
    let ([columns, depth], bounds) = (node.dims(1), bounds(node.op)?);
    let rows = node.results[0].count() / columns;
    let product = Product { rows, depth, columns, a_transposed: false, b_transposed: true };
    Kernel::of(move |x, y| {
        product.plain(x.get(0), x.get(1), y, x.workers)?;
        finish(y, x.get(2), bounds);
        Ok(())
    })
}

pub fn batch_mat_mul(node: &Node) -> Result<Kernel> {
    let &Op::BatchMatMul { adj_x, adj_y, .. } = node.op else { unreachable!() };
    let split = |shape| <[usize]>::split_last_chunk::<2>(shape).expect("the shape rule demands matrices");
    let ((a_batch, a), (b_batch, _), (batch, &[rows, columns])) =
        (split(node.shape(0)), split(node.shape(1)), split(node.result()));
    let depth = a[usize::from(!adj_x)];
    let product = Product { rows, depth, columns, a_transposed: adj_x, b_transposed: adj_y };
    let a_strides = broadcast_strides(a_batch, batch.len(), rows * depth);
    let pairs = walk::axes(batch, &a_strides, &broadcast_strides(b_batch, batch.len(), depth * columns));
    with_types!(node.dtype(0), T => Kernel::of(move |x, y: &mut [T]| {
        let (mut results, mut outcome) = (y.chunks_exact_mut(rows * columns), Ok(()));
        for_each_offset(&pairs, (0, 0), &mut |a, b| {
            if let (Some(y), Ok(())) = (results.next(), &outcome) {
                let (a, b) = (&x.get(0)[a..][..rows * depth], &x.get(1)[b..][..depth * columns]);
                outcome = product.plain(a, b, y, x.workers);
            }
        });
        outcome
    }), [F32: f32], [F64: f64, I32: i32, I64: i64])
}
