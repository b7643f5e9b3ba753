//! Masks and biases of attention, which must be the same for every query.

use std::ops::Range;

use tflconv_schema::{DType, Op};

use crate::ir::Constant;
use crate::passes::stream::span::{Span, common};

/// A tensor with two time axes, of which each element depends only on the distance from the query to the key.
pub(super) struct Diagonals {
    dtype: DType,
    /// Those of the other axes.
    sizes: Vec<usize>,
    /// The greatest distance either way.
    reach: i64,
    /// For each entry on the other axes, the number at each distance.
    lines: Vec<Vec<f64>>,
}

impl Diagonals {
    pub fn of(constant: &Constant, query_axis: usize, key_axis: usize) -> Option<Self> {
        let shape = constant.shape();
        let length = common([shape[query_axis], shape[key_axis]])?;
        let mut order: Vec<usize> = (0..shape.len())
            .filter(|axis| ![query_axis, key_axis].contains(axis))
            .collect();
        let sizes = order.iter().map(|&axis| shape[axis]).collect();
        order.extend([query_axis, key_axis]);
        let order = Constant::from_integers(
            DType::I32,
            &[order.len()],
            order.into_iter().map(|axis| axis as i64),
        );
        let numbers =
            Constant::evaluate(&Op::Transpose, &[constant.clone(), order]).ok()?[0].floats()?;

        let mut lines = Vec::new();
        for matrix in numbers.chunks(length * length) {
            let rows: Vec<&[f64]> = matrix.chunks(length).collect();
            if rows
                .windows(2)
                .any(|pair| pair[0][..length - 1] != pair[1][1..])
            {
                return None;
            }
            let past = rows[1..].iter().rev().map(|row| row[0]);
            lines.push(past.chain(rows[0].iter().copied()).collect());
        }
        Some(Self {
            dtype: constant.dtype(),
            sizes,
            reach: length as i64 - 1,
            lines,
        })
    }

    /// The least and the greatest distance at which `hides` does not hold everywhere, if they lie within the tensor.
    pub fn visible(&self, hides: impl Fn(f64) -> bool) -> (Option<i64>, Option<i64>) {
        let is_visible = |distance: &i64| {
            self.lines
                .iter()
                .any(|line| !hides(line[(distance + self.reach) as usize]))
        };
        let distances: Vec<i64> = (-self.reach..=self.reach).filter(is_visible).collect();
        let within = |distance: Option<&i64>| {
            distance
                .copied()
                .filter(|distance| distance.abs() < self.reach)
        };
        (within(distances.first()), within(distances.last()))
    }

    /// The part for these queries and keys, which are on the last axes.
    pub fn part(&self, queries: Span, keys: &Range<i64>) -> Constant {
        let mut numbers = Vec::new();
        for line in &self.lines {
            for query in queries.start..queries.stop {
                let places = keys
                    .clone()
                    .map(|key| (key - query).clamp(-self.reach, self.reach) + self.reach);
                numbers.extend(places.map(|place| line[place as usize]));
            }
        }
        let shape = [
            &self.sizes[..],
            &[queries.width() as usize, keys.clone().count()],
        ]
        .concat();
        Constant::from_floats(self.dtype, &shape, numbers)
    }
}
