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

                // Whichever loop reads `b` in order goes inside.
                if column_stride == 1 {
                    for k in 0..depth {
                        let a = a(k);
                        for (y, &b) in y.iter_mut().zip(&b[k * depth_stride..]) {
                            *y = y.add(a.mul(b));
                        }
                    }
                } else {
                    for (column, y) in y.iter_mut().enumerate() {
                        for k in 0..depth {
                            *y = y.add(a(k).mul(b[column * column_stride + k * depth_stride]));
                        }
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
                for (y, bias) in row.iter_mut().zip(self.bias) {
                    *y += bias;
                }
            }
        }

        for (y, residual) in y.iter_mut().zip(self.residual) {
            *y += residual;
        }

        for y in y.iter_mut() {
            *y = Number::clamp(*y, self.bounds[0], self.bounds[1]);
        }
    }
}
