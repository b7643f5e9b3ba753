//! Operators that find or rank elements.

use std::cmp::Ordering;

use tflconv_schema::DType;

use crate::buffer::{cast, cast_mut};
use crate::error::Result;
use crate::kernels::number::{Number, store_integer, with_number};
use crate::kernels::{Kernel, Node};
use crate::tensor::{Shape, element_size};

/// A total order, in which NaN is the greatest.
fn compare<T: Number>(a: T, b: T) -> Ordering {
    a.partial_cmp(&b)
        .unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

/// Fills `order` with the positions, of which the `count` least come first and in order. Ties go by
/// position.
///
/// The comparison is dynamic so that one copy of the sorting code serves all types.
fn rank(order: &mut [usize], count: usize, compare: &dyn Fn(usize, usize) -> Ordering) {
    let stable = |a: &usize, b: &usize| compare(*a, *b).then(a.cmp(b));
    for (position, slot) in order.iter_mut().enumerate() {
        *slot = position;
    }

    if count < order.len() {
        order.select_nth_unstable_by(count, stable);
    }
    order[..count].sort_unstable_by(stable);
}

/// WHERE.
pub fn coordinates(node: &Node) -> Result<Kernel> {
    let shape = Shape::from_slice(node.shape(0));
    with_number!(node.dtype(0), T => Kernel::of(move |x, y: &mut [i64]| {
        let found = x.get::<T>(0).iter().enumerate().filter(|(_, x)| **x != T::ZERO);
        for (point, (mut rest, _)) in y.chunks_exact_mut(shape.len()).zip(found) {
            for (index, &size) in point.iter_mut().zip(&shape).rev() {
                (*index, rest) = ((rest % size) as i64, rest / size);
            }
        }
        Ok(())
    }))
}

/// How the elements of one type are ordered, so that the kernels below need no copy for each type.
#[derive(Clone, Copy)]
pub(super) struct Order {
    size: usize,
    compare: fn(&[u8], usize, usize) -> Ordering,
    /// Unlike `compare`, it takes each NaN for another value.
    are_equal: fn(&[u8], usize, usize) -> bool,
}

impl Order {
    pub fn of(dtype: DType) -> Result<Self> {
        with_number!(dtype, T => Ok(Self {
            size: size_of::<T>(),
            compare: |x, a, b| compare(cast::<T>(x)[a], cast(x)[b]),
            are_equal: |x, a, b| cast::<T>(x)[a] == cast::<T>(x)[b],
        }))
    }

    fn copy(self, x: &[u8], from: usize, y: &mut [u8], to: usize) {
        y[to * self.size..][..self.size].copy_from_slice(&x[from * self.size..][..self.size]);
    }

    /// Counts the distinct elements. `scratch` has two slots for each element; its second half gets
    /// the position at which each first occurs.
    pub fn first_occurrences(self, x: &[u8], scratch: &mut [usize]) -> usize {
        let count = x.len() / self.size;
        let (order, firsts) = scratch.split_at_mut(count);
        rank(order, count, &|a, b| (self.compare)(x, a, b));

        // Ties went by position, so each group starts with its first occurrence.
        let mut distinct = 0;
        for group in order.chunk_by(|&a, &b| (self.are_equal)(x, a, b)) {
            for &position in group {
                firsts[position] = group[0];
            }
            distinct += 1;
        }
        distinct
    }
}

pub fn unique(node: &Node) -> Result<Kernel> {
    let count = node.count(0);
    let order = Order::of(node.dtype(0))?;
    let index_size = element_size(node.results[1].dtype);
    let mut scratch = node.scratch::<[usize; 2]>(count)?;

    Kernel::of_many(move |x, y| {
        let x = x.bytes(0);
        let scratch = cast_mut(&mut scratch);
        order.first_occurrences(x, scratch);

        // The sorted order is needed no more, so its half of the space takes the ids.
        let (ids, firsts) = scratch.split_at_mut(count);
        let mut distinct = 0;
        for (position, &first) in firsts.iter().enumerate() {
            if first == position {
                ids[position] = distinct;
                order.copy(x, position, y[0], distinct);
                distinct += 1;
            }
            store_integer(y[1], index_size, position, ids[first]);
        }
        Ok(())
    })
}

pub fn top_k(node: &Node) -> Result<Kernel> {
    let [width, k] = [node.shape(0), node.result()].map(|shape| shape[shape.len() - 1]);
    let order = Order::of(node.dtype(0))?;
    let mut scratch = node.scratch::<usize>(width)?;
    let index_size = element_size(node.results[1].dtype);

    Kernel::of_many(move |x, y| {
        for (row, x) in x.bytes(0).chunks_exact(width * order.size).enumerate() {
            rank(cast_mut(&mut scratch), k, &|a, b| (order.compare)(x, b, a));
            for (at, &position) in (row * k..).zip(&cast::<usize>(&scratch)[..k]) {
                order.copy(x, position, y[0], at);
                store_integer(y[1], index_size, at, position);
            }
        }
        Ok(())
    })
}
