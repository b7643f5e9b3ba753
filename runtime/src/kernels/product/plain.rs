//! The reference for matrix products.

use super::{Finish, Product};
use crate::error::Result;
use crate::kernels::number::Number;
use crate::workers::{Rows, Workers};

impl Product {
    /// Each element sums its terms in order, whatever the layout.
    pub(super) fn plain<T: Number>(
        self,
        a: &[T],
        b: &[T],
        y: &mut [T],
        workers: &Workers,
    ) -> Result {
        let Self {
            rows,
            depth,
            columns,
            b_strides: [depth_stride, column_stride],
            ..
        } = self;
        workers.for_rows(y, Rows::new(columns, depth), &|first, y| {
            for (row, y) in (first..).zip(y.chunks_exact_mut(columns)) {
                let a = |k: usize| {
                    if self.a_transposed {
                        a[k * rows + row]
                    } else {
                        a[row * depth + k]
                    }
                };
                y.fill(T::ZERO);
                if column_stride == 1 {
                    for k in 0..depth {
                        let a = a(k);
                        y.iter_mut()
                            .zip(&b[k * depth_stride..])
                            .for_each(|(y, &b)| *y = y.add(a.mul(b)));
                    }
                } else {
                    for (column, y) in y.iter_mut().enumerate() {
                        (0..depth).for_each(|k| {
                            *y = y.add(a(k).mul(b[column * column_stride + k * depth_stride]))
                        });
                    }
                }
            }
        })
    }
}

impl Finish<'_> {
    pub fn apply(self, y: &mut [f32]) {
        if !self.bias.is_empty() {
            for row in y.chunks_mut(self.bias.len()) {
                row.iter_mut()
                    .zip(self.bias)
                    .for_each(|(y, bias)| *y += bias);
            }
        }
        y.iter_mut()
            .for_each(|y| *y = Number::clamp(*y, self.bounds[0], self.bounds[1]));
    }
}
