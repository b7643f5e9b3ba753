//! Products with few rows, on a `b` that is not packed.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::Product;
use crate::simd::{Simd, load_part, store_part, sum_lanes};

impl Product {
    /// Whether the rows or the columns of `b` are contiguous.
    pub(super) fn is_direct(self) -> bool {
        self.b_strides.contains(&1)
    }
}

pub(super) fn multiply(simd: Simd, product: Product, a: &[f32], b: &[f32], y: &mut [f32]) {
    let Product {
        depth,
        columns,
        b_strides: [depth_stride, column_stride],
        ..
    } = product;

    // With a single column the roles swap, and `b` is the vector that all rows meet.
    if columns == 1 && depth_stride == 1 {
        return simd.run(Dots {
            vector: &b[..depth],
            matrix: a,
            stride: depth,
            y,
        });
    }

    for (vector, y) in a.chunks_exact(depth).zip(y.chunks_exact_mut(columns)) {
        if depth_stride == 1 {
            simd.run(Dots {
                vector,
                matrix: b,
                stride: column_stride,
                y,
            });
        } else {
            simd.run(Combination {
                vector,
                matrix: b,
                stride: depth_stride,
                y,
            });
        }
    }
}

/// Each element of `y` is the dot product of `vector` and a row of `matrix`.
struct Dots<'a> {
    vector: &'a [f32],
    matrix: &'a [f32],
    stride: usize,
    y: &'a mut [f32],
}

impl SimdOp for Dots<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        // Four rows at a time share each load of the vector.
        let (blocks, rest) = self.y.as_chunks_mut::<4>();
        for (index, y) in blocks.iter_mut().enumerate() {
            dots(
                isa,
                self.vector,
                &self.matrix[4 * index * self.stride..],
                self.stride,
                y,
            );
        }
        for (index, y) in (4 * blocks.len()..).zip(rest) {
            dots(
                isa,
                self.vector,
                &self.matrix[index * self.stride..],
                self.stride,
                std::array::from_mut(y),
            );
        }
    }
}

#[inline(always)]
fn dots<I: Isa, const N: usize>(
    isa: I,
    vector: &[f32],
    matrix: &[f32],
    stride: usize,
    y: &mut [f32; N],
) {
    let f = isa.f32();
    let mut sums = [f.zero(); N];
    let mut rows = [vector; N];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &matrix[index * stride..][..vector.len()];
    }

    let mut at = 0;
    while at + f.len() <= vector.len() {
        for (sum, row) in sums.iter_mut().zip(rows) {
            *sum = f.mul_add(f.load(&vector[at..]), f.load(&row[at..]), *sum);
        }
        at += f.len();
    }

    // The last elements, which do not fill a vector, and then the sum across the lanes.
    for ((y, mut sum), row) in y.iter_mut().zip(sums).zip(rows) {
        if at < vector.len() {
            sum = f.mul_add(
                load_part(isa, &vector[at..]),
                load_part(isa, &row[at..]),
                sum,
            );
        }
        *y = sum_lanes(isa, sum);
    }
}

/// `y` is the sum of the rows of `matrix`, weighted by `vector`.
struct Combination<'a> {
    vector: &'a [f32],
    matrix: &'a [f32],
    stride: usize,
    y: &'a mut [f32],
}

impl SimdOp for Combination<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        const VECTORS: usize = 4;
        let Self {
            vector,
            mut matrix,
            stride,
            y,
        } = self;
        let f = isa.f32();

        // Several sums at a time, so that each need not wait for its own last addition.
        let mut blocks = y.chunks_exact_mut(VECTORS * f.len());
        for y in &mut blocks {
            let mut sums = [f.zero(); VECTORS];
            for (k, &weight) in vector.iter().enumerate() {
                let row = &matrix[k * stride..][..y.len()];
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = f.mul_add(f.splat(weight), f.load(&row[index * f.len()..]), *sum);
                }
            }
            for (index, sum) in sums.into_iter().enumerate() {
                f.store(sum, &mut y[index * f.len()..]);
            }
            matrix = &matrix[y.len()..];
        }

        for y in blocks.into_remainder().chunks_mut(f.len()) {
            let mut sum = f.zero();
            for (k, &weight) in vector.iter().enumerate() {
                // Lanes beyond `y` hold other columns, and are not stored.
                sum = f.mul_add(f.splat(weight), load_part(isa, &matrix[k * stride..]), sum);
            }
            store_part(isa, sum, y);
            matrix = &matrix[y.len()..];
        }
    }
}
