//! Matrix products.

mod direct;
#[cfg(feature = "quantized")]
pub(super) mod integer;
mod multiplier;
#[cfg(feature = "quantized")]
pub(super) mod nibbles;
mod panels;
mod plain;
mod pointwise;
mod row;
mod shallow;
mod tiles;

use tflconv_schema::{DType, Op};

use super::elementwise::bounds;
use super::number::with_types;
use super::walk::{self, Axes, Strides, broadcast_strides, for_each_offset, strides};
use super::{Args, Kernel, Node, Operand};
use crate::error::Result;

pub(super) use multiplier::Multiplier;
pub(super) use panels::{Arrangement, Panels};
pub(super) use pointwise::Pointwise;
pub(crate) use pointwise::with_residual;
pub(super) use tiles::Left;

/// The sizes of `y = a b`, and how the factors are stored.
#[derive(Clone, Copy)]
pub(super) struct Product {
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    /// Whether `a` is stored as `[depth, rows]`.
    pub a_transposed: bool,
    /// The steps in `b` from one row to the next, and from one column to the next.
    pub b_strides: [usize; 2],
}

impl Product {
    /// A product with weights that are stored as `[columns, depth]`.
    pub fn dense(rows: usize, [columns, depth]: [usize; 2]) -> Self {
        Self {
            rows,
            depth,
            columns,
            a_transposed: false,
            b_strides: [1, depth],
        }
    }
}

/// What happens to a sum before it is stored.
#[derive(Clone, Copy)]
pub(super) struct Finish<'a> {
    /// Nothing, or one row for all.
    pub bias: &'a [f32],
    /// Nothing, or as many elements as the result.
    pub residual: &'a [f32],
    pub bounds: [f32; 2],
}

impl<'a> Finish<'a> {
    pub const NOTHING: Self = Self::new(&[], [f32::NEG_INFINITY, f32::INFINITY]);

    pub const fn new(bias: &'a [f32], bounds: [f32; 2]) -> Self {
        Self {
            bias,
            residual: &[],
            bounds,
        }
    }

    #[cfg(feature = "recurrent")]
    pub const fn onto(residual: &'a [f32]) -> Self {
        Self {
            residual,
            ..Self::NOTHING
        }
    }
}

pub fn fully_connected(node: &Node) -> Result<Kernel> {
    let weights = node.dims(1);
    let bounds = bounds(node.op)?;
    let product = Product::dense(node.results[0].count() / weights[0], weights);
    let mut multiplier = Multiplier::new(node, product, Some(1))?;
    Kernel::of(move |x, y| {
        multiplier.run(
            x.get(0),
            x.get(1),
            Finish::new(x.get(2), bounds),
            y,
            x.workers,
        )
    })
}

pub fn batch_mat_mul(node: &Node) -> Result<Kernel> {
    strided_mat_mul(node, &strides(node.shape(1), 1))
}

/// `(a, b, permutation)`: BATCH_MATMUL of `a` and the transpose of `b`, which is never made. Sets
/// the result.
pub(crate) fn mat_mul_transposed(node: &mut Node) -> Result<Kernel> {
    let operands = [node.operands[1], node.operands[2]];
    let mut transpose = Node::new(&Op::Transpose, &operands, node.resources);
    transpose.infer(&[])?;

    // Permuting the strides of `b` has the effect of transposing it.
    let stored = strides(node.shape(1), 1);
    let b_strides: Strides = node
        .consult_axes(2, 1)?
        .iter()
        .map(|&axis| stored[axis])
        .collect();

    let operands = [
        node.operands[0],
        Some(Operand::plain(node.dtype(1), transpose.result(), &[])),
    ];
    let mut product = Node::new(node.op, &operands, node.resources);
    product.infer(&[])?;

    let is_empty = product.results[0].count() == 0;
    let kernel = if is_empty {
        Kernel::of_many(|_, _| Ok(()))
    } else {
        strided_mat_mul(&product, &b_strides)
    };
    node.results = product.results;
    node.claimed = product.claimed;
    kernel
}

fn strided_mat_mul(node: &Node, b_strides: &[isize]) -> Result<Kernel> {
    let &Op::BatchMatMul { adj_x, adj_y, .. } = node.op else {
        unreachable!()
    };
    let split =
        |shape| <[usize]>::split_last_chunk::<2>(shape).expect("the shape rule demands matrices");
    let (a_batch, a) = split(node.shape(0));
    let (b_batch, _) = split(node.shape(1));
    let (batch, &[rows, columns]) = split(node.result());

    let depth = a[usize::from(!adj_x)];
    let matrix_strides =
        [adj_y, !adj_y].map(|is_last| b_strides[b_batch.len() + usize::from(is_last)] as usize);
    let mut product = Product {
        rows,
        depth,
        columns,
        a_transposed: adj_x,
        b_strides: matrix_strides,
    };

    let a_strides = broadcast_strides(a_batch, batch.len(), rows * depth);
    let mut pairs = walk::axes(
        batch,
        &a_strides,
        &walk::broadcast(b_batch, b_strides, batch.len()),
    );
    // Matrices that meet the same `b` are one taller matrix.
    if !adj_x && let Some(&stack) = pairs.last().filter(|axis| axis.to == 0) {
        product.rows *= stack.count;
        pairs.pop();
    }

    if node.dtype(0) == DType::F32 {
        // A single matrix can be packed once for all pairs.
        let weights = if node.count(1) == depth * columns {
            Some(1)
        } else {
            None
        };
        let mut multiplier = Multiplier::new(node, product, weights)?;
        if pairs.is_empty() {
            return Kernel::of(move |x, y| {
                multiplier.run(x.get(0), x.get(1), Finish::NOTHING, y, x.workers)
            });
        }
        return Kernel::of(move |x, y| {
            each_pair(product, &pairs, x, y, |a, b, y| {
                multiplier.run(a, b, Finish::NOTHING, y, x.workers)
            })
        });
    }

    with_types!(node.dtype(0), T => Kernel::of(move |x, y: &mut [T]| {
        each_pair(product, &pairs, x, y, |a, b, y| product.plain(a, b, y, x.workers))
    }), [I32: i32], [F64: f64, I64: i64])
}

/// Calls `multiply(a, b, y)` for each matrix of the result, until one call fails.
fn each_pair<T: bytemuck::Pod>(
    product: Product,
    pairs: &Axes,
    x: Args,
    y: &mut [T],
    mut multiply: impl FnMut(&[T], &[T], &mut [T]) -> Result,
) -> Result {
    let Product {
        rows,
        depth,
        columns,
        ..
    } = product;

    let mut results = y.chunks_exact_mut(rows * columns).enumerate();
    let mut outcome = Ok(());
    for_each_offset(pairs, (0, 0), &mut |a, b| {
        if let (Some((index, y)), Ok(())) = (results.next(), &outcome) {
            let a = &x.get(0)[a..][..rows * depth];
            let b = x.get(1).get(b..).unwrap_or_default();
            outcome = multiply(a, b, y).and_then(|()| x.workers.poll_seldom(index));
        }
    });
    outcome
}
