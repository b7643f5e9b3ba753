//! The reference for matrix products.

use super::{Finish, Product};
use crate::error::Result;
use crate::kernels::number::Number;
use crate::workers::{Rows, Workers};

impl Product {
    /// Each element sums its terms in order, whatever the layout.
    pub(super) fn plain<T: Number>(self, a: &[T], b: &[T], y: &mut [T], workers: &Workers) -> Result {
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

impl Finish<'_> {
    pub fn apply(self, y: &mut [f32]) {
        y.iter_mut().zip(self.bias.iter().cycle()).for_each(|(y, bias)| *y += bias);
        y.iter_mut().for_each(|y| *y = Number::clamp(*y, self.bounds[0], self.bounds[1]));
    }
}
