//! Reductions over sliding windows, which is how JAX writes pooling and running totals, and the gradient of pooling.

use smallvec::smallvec;

use tflconv_schema::{DType, Dim, Dims, Op, Padding};

use super::combiner::Combiner;
use super::reductions::Reduction;
use super::same_padding::{Padded, is_same_padding};
use super::slices::pad;
use super::{Family, Node, as_dims, one, other_axes, scalars, steps, vector};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::by_id::Ids;
use crate::build::recipes::operands::gather_in_rows;
use crate::build::recipes::pooling::{average_pool, max_pool};
use crate::build::recipes::scans::Scan;
use crate::build::recipes::window::{Window, WindowAxis};
use crate::error::{Result, bail, ensure};
use crate::ir::{Lambda, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["reduce_window"], |node, b| {
        let mut operands = Values::from(node.operands);
        for name in [
            "window_dimensions",
            "window_strides",
            "base_dilations",
            "window_dilations",
            "padding",
        ] {
            operands.push(vector(node, b, name)?);
        }
        reduce_window(b, &operands, node.attr("computation")?)
    }),
    (&["@stablehlo.dynamic_reduce_window"], |node, b| {
        reduce_window(b, node.operands, node.attr("computation")?)
    }),
    (&["select_and_scatter"], |node, b| {
        let geometry =
            ["window_dimensions", "window_strides", "padding"].map(|name| vector(node, b, name));
        let [sizes, strides, padding] = geometry;
        one(select_and_scatter(
            node,
            b,
            node.inputs()?,
            [sizes?, strides?, padding?],
        ))
    }),
];

/// A window's geometry, with an entry for each axis of the input.
struct Sliding {
    sizes: Dims,
    strides: Vec<i32>,
    dilations: Vec<i32>,
    /// The padding between the entries of the input, and around them.
    gaps: Vec<i32>,
    margins: Vec<[Value; 2]>,
}

impl Sliding {
    fn new(b: &mut Builder, rank: usize, operands: [Value; 5]) -> Result<Self> {
        let [sizes, strides, base_dilations, dilations, padding] = operands;
        let sizes = as_dims(b, sizes, rank)?;
        ensure!(!sizes.contains(&Dim::Known(0)), "the window is empty");

        Ok(Self {
            sizes,
            strides: steps(b, strides, rank, 1)?,
            dilations: steps(b, dilations, rank, 1)?,
            gaps: steps(b, base_dilations, rank, 1)?
                .into_iter()
                .map(|step| step - 1)
                .collect(),
            margins: scalars(b, padding, 2 * rank)?.as_chunks().0.to_vec(),
        })
    }

    /// The axes on which the result is not simply the input.
    fn moving_axes(&self, b: &Builder) -> Vec<usize> {
        let is_still = |axis: usize| {
            let has_no_margins = self.margins[axis]
                .iter()
                .all(|&margin| b.splat_value(margin) == Some(0.0));
            has_no_margins
                && (self.sizes[axis], self.strides[axis], self.gaps[axis]) == (Dim::Known(1), 1, 0)
        };
        (0..self.sizes.len())
            .filter(|&axis| !is_still(axis))
            .collect()
    }

    /// A running total has a window as long as its axis, which is padded by one less on one side.
    fn as_scan(&self, b: &mut Builder, x: Value) -> Result<Option<Scan>> {
        let [axis] = self.moving_axes(b)[..] else {
            return Ok(None);
        };
        if (self.strides[axis], self.dilations[axis], self.gaps[axis]) != (1, 1, 0) {
            return Ok(None);
        }
        if self.sizes[axis] != b.dims(x)?[axis] {
            return Ok(None);
        }

        let size = b.size(self.sizes[axis])?;
        let [zero, rest] = [b.int(0), b.add(size, -1)?];
        let reverse = match self.margins[axis] {
            margins if margins == [rest, zero] => false,
            margins if margins == [zero, rest] => true,
            _ => return Ok(None),
        };
        Ok(Some(Scan {
            axis,
            exclusive: false,
            reverse,
        }))
    }

    /// Whether the margins are those that a builtin's `same` padding has.
    fn is_same_padding(&self, b: &mut Builder, dims: &[Dim], sizes: &[i32]) -> bool {
        let padded = |axis: usize| Padded {
            size: dims[axis],
            span: sizes[axis].into(),
            stride: self.strides[axis],
            margins: self.margins[axis],
        };
        is_same_padding(b, &(0..dims.len()).map(padded).collect::<Vec<_>>())
    }

    /// What each window covers of a tensor that has its padding. Each moving axis is followed by a new one that
    /// runs over the window; those are returned too.
    fn patches(&self, b: &mut Builder, mut x: Value) -> Result<(Value, Vec<usize>)> {
        let moving = self.moving_axes(b);
        for &axis in moving.iter().rev() {
            let (stride, dilation) = (self.strides[axis], self.dilations[axis]);
            let (size, taps) = (b.size_on(x, axis as i64)?, b.size(self.sizes[axis])?);
            let count = b.compute(maximum(
                floor_div(size - (taps - 1) * dilation - 1, stride) + 1,
                0,
            ))?;

            let (windows, taps) = (b.iota(count)?, b.iota(taps)?);
            let windows = b.expand_dims(windows, 1)?;
            let places = b.compute(windows * stride + taps * dilation)?;
            x = b.gather(x, places, axis as i32)?;
        }

        let tap_axes = moving
            .iter()
            .enumerate()
            .map(|(earlier, axis)| axis + earlier + 1);
        Ok((x, tap_axes.collect()))
    }

    /// A matrix with a row for each window of `x`, which is padded with `outside`.
    fn rows(&self, b: &mut Builder, x: Value, outside: Value) -> Result<Value> {
        let padded = pad(b, x, outside, &self.margins, &self.gaps)?;
        let (patches, tap_axes) = self.patches(b, padded)?;
        let window_axes = other_axes(b.rank(patches)?, &tap_axes);
        let patches = b.transpose(patches, &[&window_axes[..], &tap_axes].concat())?;

        let dims = b.dims(patches)?;
        let (windows, taps) = dims.split_at(window_axes.len());
        b.reshape_groups(patches, [windows, taps])
    }
}

/// The operands are the inputs, their initial values, and the five of [`Sliding::new`].
pub(super) fn reduce_window(
    b: &mut Builder,
    operands: &[Value],
    lambda: &Lambda,
) -> Result<Values> {
    let Some((operands, &geometry)) = operands.split_last_chunk() else {
        bail!("it has too few inputs")
    };
    let reduction = Reduction::new(b, operands, lambda)?;
    let sliding = Sliding::new(b, b.rank(reduction.inputs[0])?, geometry)?;

    if let [x] = reduction.inputs[..] {
        if let Some(scan) = sliding.as_scan(b, x)?
            && let Some(totals) = running_totals(b, &reduction, scan)?
        {
            return Ok(smallvec![totals]);
        }
        if let Some(pooled) = pool(b, &reduction, &sliding)? {
            return Ok(smallvec![pooled]);
        }
    }

    let mut inputs = Values::new();
    let mut tap_axes = Vec::new();
    for (&x, &init) in reduction.inputs.iter().zip(&reduction.inits) {
        let padded = pad(b, x, init, &sliding.margins, &sliding.gaps)?;
        let patches;
        (patches, tap_axes) = sliding.patches(b, padded)?;
        inputs.push(patches);
    }
    reduction.over(b, &inputs, &tap_axes)
}

fn running_totals(b: &mut Builder, reduction: &Reduction, scan: Scan) -> Result<Option<Value>> {
    let (x, init) = (reduction.inputs[0], reduction.inits[0]);
    let builtin = reduction.combiner.as_builtin();
    if builtin.is_some() && !reduction.starts_neutral(b) {
        return Ok(None);
    }

    if builtin == Some(Op::ADD) {
        let op = Op::Cumsum {
            exclusive: false,
            reverse: scan.reverse,
        };
        let axis = b.int(scan.axis as i64);
        return b.emit(op, &[x, axis]).map(Some);
    }

    // XLA may use the initial value any number of times, so that of another function is neutral too.
    let combine = |b: &mut Builder, x, y| Ok(reduction.combiner.apply(b, &[x, y])?[0]);
    scan.run_with(b, x, init, combine).map(Some)
}

/// A maximum or a sum of floats over at most three axes, by the pooling builtins.
fn pool(b: &mut Builder, reduction: &Reduction, sliding: &Sliding) -> Result<Option<Value>> {
    let (mut x, init) = (reduction.inputs[0], reduction.inits[0]);
    let Some(op @ (Op::ADD | Op::Maximum)) = reduction.combiner.as_builtin() else {
        return Ok(None);
    };
    let is_dense =
        sliding.dilations.iter().all(|&step| step == 1) && sliding.gaps.iter().all(|&gap| gap == 0);
    let sizes: Option<Vec<i32>> = sliding
        .sizes
        .iter()
        .map(|size| Some(size.known()? as i32))
        .collect();
    let (Some(mut sizes), Some(layout)) = (sizes, Layout::of(&sliding.moving_axes(b), b.rank(x)?))
    else {
        return Ok(None);
    };
    if !is_dense || !b.dtype(x)?.is_float() || !reduction.starts_neutral(b) {
        return Ok(None);
    }

    // AVERAGE_POOL_2D would leave its own padding out of the count.
    let mut padding = Padding::Valid;
    let has_margins = sliding
        .margins
        .iter()
        .flatten()
        .any(|&margin| b.splat_value(margin) != Some(0.0));
    if has_margins && op == Op::Maximum && sliding.is_same_padding(b, &b.dims(x)?, &sizes) {
        padding = Padding::Same;
    } else {
        x = pad(b, x, init, &sliding.margins, &sliding.gaps)?;
    }

    let spatial = layout.spatial_axes(sizes.len());
    let axes = sliding.strides[spatial.clone()]
        .iter()
        .map(|&stride| WindowAxis {
            stride,
            ..WindowAxis::DENSE
        });
    let window = Window {
        padding,
        axes: axes.collect(),
    };
    sizes = sizes[spatial].to_vec();

    let image = layout.as_image(b, x)?;
    let pooled = if op == Op::Maximum {
        max_pool(b, image, &window, &sizes)?
    } else {
        average_pool(b, image, &window, &sizes)?
    };
    let pooled = layout.restore(b, pooled)?;
    if op == Op::Maximum {
        return Ok(Some(pooled));
    }
    let count: f64 = sizes.into_iter().map(f64::from).product();
    b.mul(pooled, count).map(Some)
}

/// Where the batch and the channels of a pooled tensor are.
#[derive(Clone, Copy)]
enum Layout {
    ChannelsFirst,
    /// Either may be missing.
    ChannelsLast {
        has_batch: bool,
        has_channels: bool,
    },
}

impl Layout {
    fn of(moving: &[usize], rank: usize) -> Option<Self> {
        let (&first, &last) = (moving.first()?, moving.last()?);
        let layout = if first >= 2 && last == rank - 1 {
            Self::ChannelsFirst
        } else {
            Self::ChannelsLast {
                has_batch: first > 0,
                has_channels: last < rank - 1,
            }
        };
        if layout.spatial_axes(rank).len() > 3 {
            return None;
        }
        Some(layout)
    }

    fn spatial_axes(self, rank: usize) -> std::ops::Range<usize> {
        match self {
            Self::ChannelsFirst => 2..rank,
            Self::ChannelsLast {
                has_batch,
                has_channels,
            } => usize::from(has_batch)..rank - usize::from(has_channels),
        }
    }

    fn as_image(self, b: &mut Builder, mut x: Value) -> Result<Value> {
        let Self::ChannelsLast {
            has_batch,
            has_channels,
        } = self
        else {
            return b.move_axis(x, 1, b.rank(x)? - 1);
        };
        if !has_batch {
            x = b.expand_dims(x, 0)?;
        }
        if !has_channels {
            x = b.expand_dims(x, -1)?;
        }
        Ok(x)
    }

    fn restore(self, b: &mut Builder, image: Value) -> Result<Value> {
        let dims = b.dims(image)?;
        let Self::ChannelsLast {
            has_batch,
            has_channels,
        } = self
        else {
            return b.move_axis(image, dims.len() - 1, 1);
        };
        b.reshape_to(
            image,
            &dims[usize::from(!has_batch)..dims.len() - usize::from(!has_channels)],
        )
    }
}

/// Adds each entry of `source` where its window of `x` first has its maximum or minimum.
pub(super) fn select_and_scatter(
    node: &Node,
    b: &mut Builder,
    [x, source, init]: [Value; 3],
    [sizes, strides, padding]: [Value; 3],
) -> Result<Value> {
    let index_type = DType::I32;
    let (search, outside) = match Combiner::new(b, node.attr("select")?, &[x, x], 1)?.as_builtin() {
        Some(Op::GreaterEqual) => (Op::ArgMax { index_type }, f64::NEG_INFINITY),
        Some(Op::LessEqual) => (Op::ArgMin { index_type }, f64::INFINITY),
        _ => bail!("it can select only by >= or <="),
    };
    let scatter = Combiner::new(b, node.attr("scatter")?, &[init, source], 1)?;
    ensure!(
        scatter.as_builtin() == Some(Op::ADD) && b.dtype(x)?.is_float(),
        "it can only add floats"
    );

    let dims = b.dims(x)?;
    let ones = b.ints(&vec![1; dims.len()]);
    let sliding = Sliding::new(b, dims.len(), [sizes, strides, ones, ones, padding])?;

    let count = b.size_of_all(&dims)?;
    let positions = b.iota(count)?;
    let positions = b.reshape_to(positions, &dims)?;
    let positions = sliding.rows(b, positions, count)?;
    let outside = b.scalar(b.dtype(x)?, outside)?;
    let values = sliding.rows(b, x, outside)?;

    let last_axis = b.int(1);
    let taps = b.emit(search, &[values, last_axis])?;
    let ids = gather_in_rows(b, positions, taps)?;

    // What is selected in the padding goes to a spare entry.
    let source = b.reshape(source, &[-1])?;
    let with_spare = b.add(count, 1)?;
    let sums = Ids {
        ids,
        count: with_spare,
    }
    .sums(b, source)?;
    let sums = b.slice_axis(sums, 0, 0, count)?;
    let sums = b.reshape_to(sums, &dims)?;
    if b.splat_value(init) == Some(0.0) {
        return Ok(sums);
    }
    b.add(sums, init)
}
