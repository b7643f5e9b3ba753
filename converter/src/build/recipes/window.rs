//! The geometry of a window that slides over the spatial axes of `[batch, positions..., channels]`.

use tflconv_schema::{Dim, Op, Padding};

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail, ensure};
use crate::ir::Value;

#[derive(Clone)]
pub(crate) struct Window {
    /// `Same` pads until there is a window for each stride, with the odd entry at the end. It comes on top of
    /// any margins, so it is `Valid` where those are all the padding.
    pub padding: Padding,
    /// One for each spatial axis.
    pub axes: Vec<WindowAxis>,
}

#[derive(Clone, Copy)]
pub(crate) struct WindowAxis {
    pub stride: i32,
    pub dilation: i32,
    /// The explicit padding before and after the input.
    pub margins: [i32; 2],
}

impl WindowAxis {
    /// Visits every position, with neighbouring taps and without margins.
    pub const DENSE: Self = Self {
        stride: 1,
        dilation: 1,
        margins: [0, 0],
    };
}

impl Window {
    pub fn has_margins(&self) -> bool {
        self.axes.iter().any(|axis| axis.margins != [0, 0])
    }

    /// Fails unless the window makes sense, and `x` has an axis for each of its own and two more.
    pub(super) fn check(&self, b: &Builder, x: Value, what: &str) -> Result<()> {
        let count = self.axes.len();
        ensure!(
            (1..=3).contains(&count),
            "{count} spatial axes are not supported, only 1 to 3"
        );
        ensure!(b.rank(x)? == count + 2, "{what} needs rank {}", count + 2);

        for &WindowAxis {
            stride,
            dilation,
            margins,
        } in &self.axes
        {
            ensure!(
                stride > 0 && dilation > 0,
                "the stride {stride} and the dilation {dilation} must be positive"
            );
            ensure!(
                margins[0] >= 0 && margins[1] >= 0,
                "the padding {margins:?} must not be negative"
            );
        }
        Ok(())
    }

    /// The same window on an input with a new first spatial axis of size 1. No builtin has only one axis.
    pub(super) fn lifted(&self) -> Self {
        let mut lifted = self.clone();
        lifted.axes.insert(0, WindowAxis::DENSE);
        lifted
    }

    /// `x` with its margins, which hold `value` or zeros.
    pub(super) fn add_margins(
        &self,
        b: &mut Builder,
        x: Value,
        value: Option<Value>,
    ) -> Result<Value> {
        let mut margins = vec![b.int(0); 2];
        for axis in &self.axes {
            margins.extend(axis.margins.map(|margin| b.int(margin.into())));
        }
        margins.extend([b.int(0); 2]);
        b.pad(x, &margins, value)
    }

    /// What each window of `sizes` covers of `x`, as `[batch, positions..., taps, channels]`. A tap in the
    /// padding reads `outside`, or zero.
    pub fn patches(
        &self,
        b: &mut Builder,
        x: Value,
        sizes: &[i32],
        outside: Option<Value>,
    ) -> Result<Value> {
        self.check(b, x, "the input")?;
        self.check_sizes(sizes)?;
        let x = self.add_margins(b, x, outside)?;

        let count = self.axes.len();
        let mut padding = vec![b.int(0); 2 * count + 4];
        let mut picks = Vec::new();
        for (index, (axis, &taps)) in self.axes.iter().zip(sizes).enumerate() {
            let size = b.size_on(x, index as i64 + 1)?;
            let reach = i64::from(taps - 1) * i64::from(axis.dilation);
            let starts = match self.padding {
                Padding::Same => size.into(),
                Padding::Valid => maximum(size - reach, 0),
            };
            let windows = b.compute(floor_div(starts + (axis.stride - 1), axis.stride))?;

            if self.padding == Padding::Same {
                let total = maximum((windows - 1) * axis.stride + (reach + 1) - size, 0);
                let before = b.compute(floor_div(&total, 2))?;
                padding[2 * index + 2] = before;
                padding[2 * index + 3] = b.compute(total - before)?;
            }
            picks.push(axis.tap_positions(b, windows, taps)?);
        }

        // Each gather turns one axis into two, so the last comes first.
        let mut x = b.pad(x, &padding, outside)?;
        for (index, &picks) in picks.iter().enumerate().rev() {
            x = b.gather(x, picks, index as i32 + 1)?;
        }

        // Positions and taps now alternate.
        let mut order = vec![0];
        order.extend((0..count).map(|index| 2 * index + 1));
        order.extend((0..count).map(|index| 2 * index + 2));
        order.push(2 * count + 1);
        let x = b.transpose(x, &order)?;

        let dims = b.dims(x)?;
        let (outer, taps_and_channels) = dims.split_at(count + 1);
        b.reshape_groups(x, outer.chunks(1).chain(taps_and_channels.chunks(count)))
    }

    /// The position that each tap reads in the flattened spatial axes of an input with the `i32` scalars `extent`,
    /// or -1 in the padding, as `[1, positions..., taps, 1]`.
    pub fn tap_ids(&self, b: &mut Builder, extent: &[Value], sizes: &[i32]) -> Result<Value> {
        let one = b.int(1);
        let shape = b.vector(&[&[one], extent, &[one]].concat())?;
        let count = b.product(shape)?;
        let ids = b.iota(count)?;
        let ids = b.emit(Op::Reshape, &[ids, shape])?;
        let outside = b.int(-1);
        self.patches(b, ids, sizes, Some(outside))
    }

    /// The transpose of [`Window::patches`]: each position of the input gets the sum of the taps that read it.
    pub fn spread(
        &self,
        b: &mut Builder,
        patches: Value,
        extent: &[Value],
        sizes: &[i32],
    ) -> Result<Value> {
        let ids = self.tap_ids(b, extent, sizes)?;
        let ids = b.reshape(ids, &[-1])?;
        let shape = b.vector(extent)?;
        let count = b.product(shape)?;

        let dims = b.dims(patches)?;
        let last = dims.len() - 1;
        let rows = b.reshape_groups(patches, [&dims[..1], &dims[1..last], &dims[last..]])?;
        let rows = b.transpose(rows, &[1, 0, 2])?;
        let sums = b.emit(Op::UnsortedSegmentSum, &[rows, ids, count])?;
        let sums = b.transpose(sums, &[1, 0, 2])?;

        let (batch, channels) = (b.size(dims[0])?, b.size(dims[last])?);
        let shape = b.vector(&[&[batch], extent, &[channels]].concat())?;
        b.emit(Op::Reshape, &[sums, shape])
    }

    pub(super) fn check_sizes(&self, sizes: &[i32]) -> Result<()> {
        ensure!(
            sizes.len() == self.axes.len() && sizes.iter().all(|&size| size > 0),
            "the window {sizes:?} needs {} positive sizes",
            self.axes.len()
        );
        Ok(())
    }
}

impl WindowAxis {
    /// A matrix with a row for each window and a column for each tap, holding the position that the tap reads.
    pub fn tap_positions(self, b: &mut Builder, windows: Value, taps: i32) -> Result<Value> {
        let taps = b.int(taps.into());
        let windows = b.iota(windows)?;
        let taps = b.iota(taps)?;
        let windows = b.expand_dims(windows, 1)?;
        b.compute(windows * self.stride + taps * self.dilation)
    }
}

/// Removes the axis that a [lifted](Window::lifted) window added to a result.
pub(super) fn drop_lifted_axis(b: &mut Builder, y: Value) -> Result<Value> {
    let mut dims = b.dims(y)?;
    dims.remove(1);
    b.reshape_to(y, &dims)
}

/// The sizes of a filter or a window, which must be known.
pub(crate) fn known_sizes<const N: usize>(dims: &[Dim]) -> Result<[i32; N]> {
    let sizes: Vec<i32> = dims
        .iter()
        .filter_map(|dim| i32::try_from(dim.known()?).ok())
        .collect();
    match <[i32; N]>::try_from(sizes) {
        Ok(sizes) if dims.len() == N && sizes.iter().all(|&size| size > 0) => Ok(sizes),
        _ => bail!("the filter needs {N} known, positive sizes"),
    }
}
