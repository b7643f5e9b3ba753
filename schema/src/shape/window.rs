//! Rules for convolutions, pooling and resizing, and the geometry of a sliding window.

use super::linear::bias;
use super::{Args, Inferred, Result, agree, divide, ranked, require, unknown};
use crate::{Dim, Padding};

/// How a window slides over `N` spatial axes. Strides and dilations are positive.
#[derive(Clone, Copy, Debug)]
pub struct Window<const N: usize> {
    pub padding: Padding,
    pub strides: [i64; N],
    pub dilations: [i64; N],
}

impl<const N: usize> Window<N> {
    pub fn new(padding: Padding, strides: [i32; N], dilations: [i32; N]) -> Result<Self> {
        require!(
            strides.iter().chain(&dilations).all(|&step| step > 0),
            "strides and dilations must be positive"
        );
        Ok(Self {
            padding,
            strides: strides.map(i64::from),
            dilations: dilations.map(i64::from),
        })
    }

    /// The distance that `taps` taps cover.
    fn span(&self, axis: usize, taps: Dim) -> Dim {
        taps.map(|taps| {
            (taps - 1)
                .saturating_mul(self.dilations[axis])
                .saturating_add(1)
        })
    }

    /// The number of positions of a window of `taps` on an axis of `size`.
    pub fn positions(&self, axis: usize, size: Dim, taps: Dim) -> Dim {
        let starts = match self.padding {
            Padding::Same => size,
            Padding::Valid => size - (self.span(axis, taps) - Dim::Known(1)),
        };
        match starts.div_ceil(self.strides[axis]) {
            Dim::Known(count) => Dim::Known(count.max(0)),
            open => open,
        }
    }

    /// The padding before and after an axis of `size`. An odd element goes after.
    pub fn margins(&self, axis: usize, size: i64, taps: i64) -> (i64, i64) {
        let size = Dim::Known(size);
        let taps = Dim::Known(taps);
        let last_start =
            (self.positions(axis, size, taps) - Dim::Known(1)) * Dim::Known(self.strides[axis]);
        let total = (last_start + self.span(axis, taps) - size)
            .known()
            .unwrap_or(0)
            .max(0);
        (total / 2, total - total / 2)
    }
}

fn image(x: Args, window: Window<2>, taps: [Dim; 2], channels: Dim) -> Inferred {
    let [batch, height, width, _] = x.dims(0)?;
    require!(
        taps.iter()
            .all(|taps| taps.known().is_none_or(|taps| taps > 0)),
        "the window is empty"
    );
    ranked(
        x.get(0)?.dtype,
        [
            batch,
            window.positions(0, height, taps[0]),
            window.positions(1, width, taps[1]),
            channels,
        ],
    )
}

pub(crate) fn pool(x: Args, window: Window<2>, taps: [i32; 2]) -> Inferred {
    image(
        x,
        window,
        taps.map(|taps| Dim::Known(taps.into())),
        x.dims::<4>(0)?[3],
    )
}

pub(crate) fn conv(x: Args, window: Window<2>) -> Inferred {
    let [.., depth] = x.dims::<4>(0)?;
    let [channels, height, width, group_depth] = x.dims(1)?;

    // The input's channels, and then the result's, must fall into whole groups.
    if let Some(group_depth) = group_depth.known()
        && let Some(groups) = divide(depth, group_depth)?.known()
    {
        divide(channels, groups)?;
    }
    image(x, window, [height, width], bias(x, 2, channels)?)
}

pub(crate) fn depthwise(x: Args, window: Window<2>) -> Inferred {
    let [.., depth] = x.dims::<4>(0)?;
    let [one, height, width, channels] = x.dims(1)?;
    agree(one, Dim::Known(1))?;
    if let Some(depth) = depth.known() {
        divide(channels, depth)?;
    }
    image(x, window, [height, width], bias(x, 2, channels)?)
}

pub(crate) fn conv3d(x: Args, window: Window<3>) -> Inferred {
    let [batch, sizes @ .., depth] = x.dims::<5>(0)?;
    let [taps @ .., filter_depth, channels] = x.dims::<5>(1)?;
    agree(depth, filter_depth)?;

    let positions = (0..3).map(|axis| window.positions(axis, sizes[axis], taps[axis]));
    ranked(
        x.get(0)?.dtype,
        [batch]
            .into_iter()
            .chain(positions)
            .chain([bias(x, 2, channels)?]),
    )
}

/// A transposed convolution of `rank`, whose filter has the result's channels on `channel_axis`.
pub(crate) fn transposed(x: Args, rank: usize, channel_axis: usize) -> Inferred {
    let mut dims = x.exactly(0, rank)?;
    let input = x.get(2)?;
    let [filter, sizes] =
        [x.get(1)?.shape, input.shape].map(|shape| shape.unwrap_or_else(|| unknown(rank)));
    require!(
        filter.len() == rank && sizes.len() == rank,
        "the input and the filter need rank {rank}"
    );

    agree(sizes[rank - 1], filter[rank - 1])?;
    dims[0] = agree(sizes[0], dims[0])?;
    dims[rank - 1] = bias(x, 3, agree(dims[rank - 1], filter[channel_axis])?)?;
    ranked(input.dtype, dims)
}

pub(crate) fn resize(x: Args) -> Inferred {
    let [batch, _, _, channels] = x.dims(0)?;
    let size = x.exactly(1, 2)?;
    ranked(x.get(0)?.dtype, [batch, size[0], size[1], channels])
}
