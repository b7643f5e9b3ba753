//! Operators that combine the elements along axes.

use tflconv_schema::{DType, Op};

use super::number::{Number, fold_row, store_integer, with_integer, with_number};
use super::walk::{self, Axes, Axis, broadcast_strides, for_each_offset, strides};
use super::{Kernel, Node, around};
use crate::buffer::cast_mut;
use crate::error::{Result, ensure};
use crate::simd::{Simd, widened};
use crate::tensor::Shape;

/// The loops of a reduction, in elements.
struct Loops {
    outer: Axes,
    inner: Axis,
    simd: Option<Simd>,
}

impl Loops {
    fn new(node: &Node) -> Result<Self> {
        let shape = node.shape(0);
        let mut kept = Shape::from_slice(node.shape(0));
        if !shape.is_empty() {
            for axis in node.consult_axes(1, 0)? {
                kept[axis] = 1;
            }
        }

        // The result is broadcast to the input, so a reduced axis has the stride 0 in it.
        let mut outer = walk::axes(
            shape,
            &strides(shape, 1),
            &broadcast_strides(&kept, shape.len(), 1),
        );
        Ok(Self {
            inner: outer.pop().unwrap_or(Axis::ONCE),
            outer,
            simd: node.resources.simd,
        })
    }

    /// `row` folds some elements into one, and `each` folds each into its own.
    fn run<T, A: Copy>(
        &self,
        x: &[T],
        y: &mut [A],
        start: A,
        row: &dyn Fn(&[T], &mut A),
        each: &dyn Fn(&[T], &mut [A]),
    ) {
        y.fill(start);
        for_each_offset(&self.outer, (0, 0), &mut |from, to| {
            let x = &x[from..][..self.inner.count];
            if self.inner.to == 0 {
                row(x, &mut y[to])
            } else {
                each(x, &mut y[to..])
            }
        });
    }

    /// One small loop for each type, whatever the operator.
    fn fold<T: Copy, A: Copy>(&self, x: &[T], y: &mut [A], start: A, f: fn(A, T) -> A) {
        let row = |x: &[T], y: &mut A| *y = x.iter().copied().fold(*y, f);
        self.run(x, y, start, &row, &|x, y| {
            for (y, &x) in y.iter_mut().zip(x) {
                *y = f(*y, x);
            }
        });
    }

    /// Vector loops for each operator.
    fn fold_floats(&self, x: &[f32], y: &mut [f32], start: f32, f: impl Fn(f32, f32) -> f32) {
        let row = |x: &[f32], y: &mut f32| {
            *y = f(
                *y,
                widened(
                    self.simd,
                    #[inline(always)]
                    || fold_row(x, start, |x| x, &f),
                ),
            )
        };

        self.run(x, y, start, &row, &|x, y| {
            widened(
                self.simd,
                #[inline(always)]
                || {
                    for (y, &x) in y.iter_mut().zip(x) {
                        *y = f(*y, x);
                    }
                },
            );
        });
    }
}

/// The result for no elements, and how each element joins it.
fn fold_of<T: Number>(op: &Op) -> (T, fn(T, T) -> T) {
    match op {
        Op::Sum { .. } => (T::ZERO, T::add),
        Op::ReduceProd { .. } => (T::ONE, T::mul),
        Op::ReduceMax { .. } | Op::ReduceAny { .. } => (T::LOWEST, T::max),
        Op::ReduceAll { .. } => (T::ONE, T::min),
        Op::ReduceMin { .. } => (T::HIGHEST, T::min),
        _ => unreachable!("the table sends no other operator here"),
    }
}

pub fn reduce(node: &Node) -> Result<Kernel> {
    fn on_floats(
        loops: Loops,
        start: f32,
        f: impl Fn(f32, f32) -> f32 + Send + 'static,
    ) -> Result<Kernel> {
        Kernel::of(move |x, y| {
            loops.fold_floats(x.get(0), y, start, &f);
            Ok(())
        })
    }

    let loops = Loops::new(node)?;
    match (node.op, node.dtype(0)) {
        (Op::Sum { .. }, DType::F32) => on_floats(loops, 0.0, f32::add),
        (Op::ReduceMax { .. }, DType::F32) => on_floats(loops, f32::LOWEST, Number::max),
        (Op::ReduceMin { .. }, DType::F32) => on_floats(loops, f32::HIGHEST, Number::min),
        (op, dtype) => with_number!(dtype, T => {
            let (start, f) = fold_of::<T>(op);
            Kernel::of(move |x, y| {
                loops.fold(x.get(0), y, start, f);
                Ok(())
            })
        }),
    }
}

pub fn mean(node: &Node) -> Result<Kernel> {
    let loops = Loops::new(node)?;
    let results = node.results[0].count();
    let count = (node.count(0) / results) as i64;

    if node.dtype(0) == DType::F32 {
        return Kernel::of(move |x, y| {
            loops.fold_floats(x.get(0), y, 0.0, f32::add);
            for y in y.iter_mut() {
                *y /= count as f32;
            }
            Ok(())
        });
    }

    if node.dtype(0) == DType::F64 {
        return Kernel::of(move |x, y| {
            loops.fold(x.get(0), y, 0.0, f64::add);
            for y in y.iter_mut() {
                *y /= count as f64;
            }
            Ok(())
        });
    }
    // TensorFlow sums integers in 64 bits.
    let mut sums = node.scratch::<i64>(results)?;
    with_integer!(node.dtype(0), T => Kernel::of(move |x, y: &mut [T]| {
        let sums = cast_mut::<i64>(&mut sums);
        loops.fold(x.get(0), sums, 0, |sum: i64, x: T| sum.wrapping_add(i128::from(x) as i64));
        for (y, sum) in y.iter_mut().zip(sums) {
            *y = T::from_i64(sum.checked_div(count).unwrap_or(0));
        }
        Ok(())
    }))
}

/// ARG_MAX and ARG_MIN. The first of equal elements wins.
pub fn extreme_index(node: &Node) -> Result<Kernel> {
    let [_, size, inner] = around(node.shape(0), node.consult_axis(1, 0)?);
    ensure!(size > 0, Operator, "an empty axis has no extreme");
    let index_size = node.element_size();
    let is_max = matches!(node.op, Op::ArgMax { .. });
    let results = node.results[0].count();

    with_number!(node.dtype(0), T => Kernel::of(move |x, y: &mut [u8]| {
        for result in 0..results {
            let line = &x.get::<T>(0)[result / inner * size * inner + result % inner..];
            let mut best = (0, if is_max { T::LOWEST } else { T::HIGHEST });
            for (index, &element) in line.iter().step_by(inner).take(size).enumerate() {
                let is_better = if is_max { element > best.1 } else { element < best.1 };
                if is_better {
                    best = (index, element);
                }
            }
            store_integer(y, index_size, result, best.0);
        }
        Ok(())
    }))
}

pub fn cumsum(node: &Node) -> Result<Kernel> {
    let &Op::Cumsum { exclusive, reverse } = node.op else {
        unreachable!()
    };
    let [_, size, inner] = around(node.shape(0), node.consult_axis(1, 0)?);
    let row = move |step: usize| inner * if reverse { size - 1 - step } else { step };

    with_number!(node.dtype(0), T => Kernel::of(move |x, y: &mut [T]| {
        for (x, y) in x.get::<T>(0).chunks_exact(size * inner).zip(y.chunks_exact_mut(size * inner)) {
            for at in 0..inner {
                y[row(0) + at] = if exclusive { T::ZERO } else { x[row(0) + at] };
            }
            for step in 1..size {
                let from = row(step - 1);
                let to = row(step);
                let added = if exclusive { from } else { to };
                for at in 0..inner {
                    y[to + at] = y[from + at].add(x[added + at]);
                }
            }
        }
        Ok(())
    }))
}
