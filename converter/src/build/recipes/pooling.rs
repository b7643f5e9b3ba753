//! Pooling over 1 to 3 spatial axes. Inputs and results have their channels last, and padding never counts.

use tflconv_schema::{Activation, Dim, Op, Padding};

use super::by_id::Ids;
use super::operands::as_rows;
use super::window::{Window, WindowAxis, drop_lifted_axis};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, ensure};
use crate::ir::Value;

#[derive(Clone, Copy)]
enum Pool {
    Max,
    Average,
}

/// The largest entry of each window of `sizes`.
pub(crate) fn max_pool(b: &mut Builder, x: Value, window: &Window, sizes: &[i32]) -> Result<Value> {
    window.check(b, x, "the input")?;
    window.check_sizes(sizes)?;
    let lowest = lowest(b, x)?;

    // The builtin takes integers only as quantized floats.
    if b.dtype(x)?.is_integer() || is_dilated(window) {
        let patches = window.patches(b, x, sizes, Some(lowest))?;
        return b.reduce(
            Op::ReduceMax { keep_dims: false },
            patches,
            &[taps_axis(window)],
        );
    }

    let x = window.add_margins(b, x, Some(lowest))?;
    Pool::Max.apply(b, x, window, sizes)
}

/// The mean of the entries of `x` in each window of `sizes`. To count margins as zeros, pad `x` first.
pub(crate) fn average_pool(
    b: &mut Builder,
    x: Value,
    window: &Window,
    sizes: &[i32],
) -> Result<Value> {
    window.check(b, x, "the input")?;
    window.check_sizes(sizes)?;
    if !window.has_margins() && !is_dilated(window) {
        return Pool::Average.apply(b, x, window, sizes);
    }

    // Pooling ones in the same way gives the share of each window that lies inside the input.
    let mut dims = b.dims(x)?;
    dims[0] = Dim::Known(1);
    dims[sizes.len() + 1] = Dim::Known(1);
    let one = b.scalar(b.dtype(x)?, 1)?;
    let ones = b.broadcast_to(one, &dims)?;

    let means = mean_with_zeros(b, x, window, sizes)?;
    let shares = mean_with_zeros(b, ones, window, sizes)?;
    b.div(means, shares)
}

fn mean_with_zeros(b: &mut Builder, x: Value, window: &Window, sizes: &[i32]) -> Result<Value> {
    if is_dilated(window) {
        let patches = window.patches(b, x, sizes, None)?;
        return b.reduce(Op::Mean { keep_dims: false }, patches, &[taps_axis(window)]);
    }

    let x = window.add_margins(b, x, None)?;
    Pool::Average.apply(b, x, window, sizes)
}

/// Where in `x` each window first has its entry of `maxima`, as a position in the flattened tensor, or in the
/// flattened sample unless `counts_batch`.
pub(crate) fn positions_of_maxima(
    b: &mut Builder,
    x: Value,
    maxima: Value,
    window: &Window,
    sizes: &[i32],
    counts_batch: bool,
) -> Result<Value> {
    window.check(b, x, "the input")?;
    let mut dims = b.dims(x)?;
    let count = b.size_of_all(if counts_batch { &dims } else { &dims[1..] })?;
    let positions = b.iota(count)?;
    dims[0] = Dim::Known(-1);
    let positions = b.reshape_to(positions, &dims)?;

    let lowest = lowest(b, x)?;
    let beyond = b.int(i32::MAX.into());
    let values = window.patches(b, x, sizes, Some(lowest))?;
    let positions = window.patches(b, positions, sizes, Some(beyond))?;

    let targets = b.expand_dims(maxima, taps_axis(window))?;
    let is_maximum = b.equal(values, targets)?;
    let candidates = b.select(is_maximum, positions, beyond)?;
    b.reduce(
        Op::ReduceMin { keep_dims: false },
        candidates,
        &[taps_axis(window)],
    )
}

/// A tensor like `x` that has, at each flattened position, the sum of the `gradients` whose `positions` name it.
/// A window of NaNs has no maximum, and a position beyond the end. Its gradient is dropped.
pub(crate) fn unpool(
    b: &mut Builder,
    x: Value,
    positions: Value,
    gradients: Value,
) -> Result<Value> {
    let size = b.element_count(x)?;
    let positions = b.reshape(positions, &[-1])?;
    let ids = Ids {
        ids: b.minimum(positions, size)?,
        count: b.add(size, 1)?,
    };

    let gradients = b.reshape(gradients, &[-1])?;
    let sums = ids.sums(b, gradients)?;
    let sums = b.slice_axis(sums, 0, 0, size)?;
    b.reshape_to(sums, &b.dims(x)?)
}

/// The gradient of [`average_pool`] for an input whose spatial axes have the `i32` scalars `extent`.
pub(crate) fn average_pool_gradient(
    b: &mut Builder,
    gradients: Value,
    window: &Window,
    extent: &[Value],
    sizes: &[i32],
) -> Result<Value> {
    window.check(b, gradients, "the gradient")?;
    let axis = taps_axis(window);
    let ids = window.tap_ids(b, extent, sizes)?;
    let is_inside = b.compute(cast(greater_equal(ids, 0), b.dtype(gradients)?))?;
    let counts = b.sum(is_inside, &[axis])?;

    let shares = b.div(gradients, counts)?;
    let shares = b.expand_dims(shares, axis)?;
    let mut dims = b.dims(shares)?;
    dims[axis as usize] = b.dims(ids)?[axis as usize];
    let patches = b.broadcast_to(shares, &dims)?;
    window.spread(b, patches, extent, sizes)
}

/// A scalar of the type of `x` that no other value is below.
pub(crate) fn lowest(b: &mut Builder, x: Value) -> Result<Value> {
    let dtype = b.dtype(x)?;
    match dtype.size() {
        Some(_) if dtype.is_unsigned() => b.scalar(dtype, 0),
        Some(size) if dtype.is_integer() => b.scalar(dtype, -1i64 << (8 * size - 1)),
        _ => b.scalar(dtype, f64::NEG_INFINITY),
    }
}

fn is_dilated(window: &Window) -> bool {
    window.axes.iter().any(|axis| axis.dilation != 1)
}

/// The axis of the [patches](Window::patches) that runs over one window.
fn taps_axis(window: &Window) -> i64 {
    window.axes.len() as i64 + 1
}

impl Pool {
    /// Pools an input that has its margins already. The builtins have two spatial axes.
    fn apply(self, b: &mut Builder, x: Value, window: &Window, sizes: &[i32]) -> Result<Value> {
        ensure!(b.dtype(x)?.is_float(), "only floats are supported");
        let padding = window.padding;
        match (&window.axes[..], sizes) {
            (&[axis], &[size]) => {
                let x = b.expand_dims(x, 1)?;
                let y = b.emit(
                    self.builtin(padding, [WindowAxis::DENSE, axis], [1, size]),
                    &[x],
                )?;
                drop_lifted_axis(b, y)
            }
            (&[rows, columns], &[height, width]) => b.emit(
                self.builtin(padding, [rows, columns], [height, width]),
                &[x],
            ),
            _ => self.apply_to_volume(b, x, window, sizes),
        }
    }

    /// A volume is pooled in each plane, and then across the planes.
    fn apply_to_volume(
        self,
        b: &mut Builder,
        x: Value,
        window: &Window,
        sizes: &[i32],
    ) -> Result<Value> {
        let axes = &window.axes;
        let in_plane = self.builtin(window.padding, [axes[1], axes[2]], [sizes[1], sizes[2]]);
        let across = self.builtin(window.padding, [axes[0], WindowAxis::DENSE], [sizes[0], 1]);

        let dims = b.dims(x)?;
        let planes = as_rows(b, x, 2)?;
        let planes = b.emit(in_plane, &[planes])?;

        let plane = b.dims(planes)?;
        let stacks =
            b.reshape_groups(planes, [&dims[..1], &dims[1..2], &plane[1..3], &plane[3..]])?;
        let y = b.emit(across, &[stacks])?;
        b.reshape_to(y, &[&b.dims(y)?[..2], &plane[1..]].concat())
    }

    fn builtin(
        self,
        padding: Padding,
        axes: [WindowAxis; 2],
        [window_h, window_w]: [i32; 2],
    ) -> Op {
        let [stride_h, stride_w] = axes.map(|axis| axis.stride);
        let activation = Activation::None;
        match self {
            Self::Max => Op::MaxPool2d {
                padding,
                stride_w,
                stride_h,
                window_w,
                window_h,
                activation,
            },
            Self::Average => Op::AveragePool2d {
                padding,
                stride_w,
                stride_h,
                window_w,
                window_h,
                activation,
            },
        }
    }
}
