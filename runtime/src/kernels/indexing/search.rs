//! Operators that find or rank elements.

use std::cmp::Ordering;

use crate::buffer::{cast, cast_mut};
use crate::error::Result;
use crate::kernels::number::{Number, store_integer, with_number};
use crate::kernels::{Kernel, Node};
use crate::tensor::{Shape, element_size};

/// A total order, in which NaN is the greatest.
fn compare<T: Number>(a: T, b: T) -> Ordering {
    a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

/// Fills `order` with the positions, of which the `count` least come first and in order. Ties go by position.
///
/// The comparison is dynamic so that one copy of the sorting code serves all types.
fn rank(order: &mut [usize], count: usize, compare: &dyn Fn(usize, usize) -> Ordering) {
    let stable = |a: &usize, b: &usize| compare(*a, *b).then(a.cmp(b));
    order.iter_mut().enumerate().for_each(|(position, slot)| *slot = position);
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

/// Counts the distinct elements. `scratch` has two slots for each element; its second half gets the position
/// at which each first occurs.
pub(super) fn first_occurrences<T: Number>(x: &[T], scratch: &mut [usize]) -> usize {
    let (order, firsts) = scratch.split_at_mut(x.len());
    rank(order, x.len(), &|a, b| compare(x[a], x[b]));
    let groups = order.chunk_by(|&a, &b| x[a] == x[b]);
    groups.inspect(|group| group.iter().for_each(|&position| firsts[position] = group[0])).count()
}

pub fn unique(node: &Node) -> Result<Kernel> {
    let count = node.count(0);
    let index_size = element_size(node.results[1].dtype);
    let mut scratch = node.scratch::<[usize; 2]>(count)?;
    with_number!(node.dtype(0), T => Kernel::of_many(move |x, y| {
        let (x, scratch) = (x.get::<T>(0), cast_mut(&mut scratch));
        first_occurrences(x, scratch);
        let ((ids, firsts), mut distinct) = (scratch.split_at_mut(count), 0);
        for (position, &first) in firsts.iter().enumerate() {
            if first == position {
                (ids[position], cast_mut(y[0])[distinct]) = (distinct, x[position]);
                distinct += 1;
            }
            store_integer(y[1], index_size, position, ids[first]);
        }
        Ok(())
    }))
}

pub fn top_k(node: &Node) -> Result<Kernel> {
    let [width, k] = [node.shape(0), node.result()].map(|shape| shape[shape.len() - 1]);
    let mut scratch = node.scratch::<usize>(width)?;
    let index_size = element_size(node.results[1].dtype);
    with_number!(node.dtype(0), T => Kernel::of_many(move |x, y| {
        for (row, x) in x.get::<T>(0).chunks_exact(width).enumerate() {
            rank(cast_mut(&mut scratch), k, &|a, b| compare(x[b], x[a]));
            for (at, &position) in (row * k..).zip(&cast::<usize>(&scratch)[..k]) {
                cast_mut(y[0])[at] = x[position];
                store_integer(y[1], index_size, at, position);
            }
        }
        Ok(())
    }))
}
