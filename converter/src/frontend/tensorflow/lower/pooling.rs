//! Pooling and its gradients, and other ops that look at windows or blocks of an image.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::window::Layout;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{constant_list, index_vector, narrow_indices};
use crate::build::recipes::pooling::{
    average_pool, average_pool_gradient, lowest, max_pool, positions_of_maxima, unpool,
};
use crate::build::recipes::window::{Window, known_sizes};
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["MaxPool", "MaxPoolV2"], |node, b| {
        pool(node, b, 2, max_pool)
    }),
    (&["AvgPool"], |node, b| pool(node, b, 2, average_pool)),
    (&["MaxPool3D"], |node, b| pool(node, b, 3, max_pool)),
    (&["AvgPool3D"], |node, b| pool(node, b, 3, average_pool)),
    (&["MaxPoolWithArgmax"], max_pool_with_positions),
    (&["MaxPoolGrad", "MaxPoolGradV2"], max_gradient),
    (&["MaxPoolGradWithArgmax"], gradient_at_positions),
    (&["MaxPool3DGrad"], max_gradient_of_volume),
    (&["AvgPoolGrad"], |node, b| average_gradient(node, b, 2)),
    (&["AvgPool3DGrad"], |node, b| average_gradient(node, b, 3)),
    (&["Dilation2D"], dilation),
    (&["ExtractImagePatches"], |node, b| {
        extract_patches(node, b, 2)
    }),
    (&["ExtractVolumePatches"], |node, b| {
        extract_patches(node, b, 3)
    }),
    (&["SpaceToDepth"], |node, b| {
        trade_depth(node, b, |block| Op::SpaceToDepth { block })
    }),
    (&["DepthToSpace"], |node, b| {
        trade_depth(node, b, |block| Op::DepthToSpace { block })
    }),
    (&["SpaceToBatch", "SpaceToBatchND"], |node, b| {
        trade_batch(node, b, Op::SpaceToBatchNd)
    }),
    (&["BatchToSpace", "BatchToSpaceND"], |node, b| {
        trade_batch(node, b, Op::BatchToSpaceNd)
    }),
];

/// The attributes of a pooling op.
struct Pooling {
    layout: Layout,
    window: Window,
    sizes: Vec<i32>,
}

impl Pooling {
    /// Also returns the op's `N` tensors.
    fn of<const N: usize>(
        node: &Node,
        b: &Builder,
        spatial_rank: usize,
    ) -> Result<(Self, [Value; N])> {
        // The second versions have as operands what the others have as attributes.
        let (tensors, sizes, strides) = match node.operands.split_first_chunk() {
            Some((&tensors, &[sizes, strides])) => (
                tensors,
                constant_list(b, sizes, "ksize")?,
                constant_list(b, strides, "strides")?,
            ),
            _ => (node.inputs()?, node.attr("ksize")?, node.attr("strides")?),
        };

        let layout = Layout::of(node, spatial_rank)?;
        let pooling = Self {
            layout,
            window: layout.window_with_strides(node, &strides)?,
            sizes: layout.steps(&sizes, "ksize")?,
        };
        Ok((pooling, tensors))
    }
}

fn pool(
    node: &Node,
    b: &mut Builder,
    spatial_rank: usize,
    recipe: fn(&mut Builder, Value, &Window, &[i32]) -> Result<Value>,
) -> Result<Values> {
    let (pooling, [x]) = Pooling::of(node, b, spatial_rank)?;
    let x = pooling.layout.to_channels_last(b, x)?;
    let y = recipe(b, x, &pooling.window, &pooling.sizes)?;
    one(pooling.layout.restore(b, y))
}

fn max_pool_with_positions(node: &Node, b: &mut Builder) -> Result<Values> {
    let (
        Pooling {
            layout,
            window,
            sizes,
        },
        [x],
    ) = Pooling::of(node, b, 2)?;
    ensure!(
        !window.has_margins() && !layout.has_channels_first,
        "only the layout NHWC is supported, without explicit_paddings"
    );
    let counts_batch = node.attr_or("include_batch_in_index", false)?;
    let index_type = node.attr_or("Targmax", DType::I64)?;

    let maxima = max_pool(b, x, &window, &sizes)?;
    let positions = positions_of_maxima(b, x, maxima, &window, &sizes, counts_batch)?;
    Ok(smallvec![maxima, b.cast(positions, index_type)?])
}

/// Each gradient goes to the first of its window's largest entries.
fn max_gradient(node: &Node, b: &mut Builder) -> Result<Values> {
    let (
        Pooling {
            layout,
            window,
            sizes,
        },
        [x, _, gradients],
    ) = Pooling::of(node, b, 2)?;
    let x = layout.to_channels_last(b, x)?;
    let gradients = layout.to_channels_last(b, gradients)?;

    let maxima = max_pool(b, x, &window, &sizes)?;
    let positions = positions_of_maxima(b, x, maxima, &window, &sizes, true)?;
    let sums = unpool(b, x, positions, gradients)?;
    one(layout.restore(b, sums))
}

fn gradient_at_positions(node: &Node, b: &mut Builder) -> Result<Values> {
    node.ignore(&["ksize", "strides", "padding"]);
    let [x, gradients, positions] = node.inputs()?;
    let dims = b.dims(x)?;
    let [_, sample @ ..] = &dims[..] else {
        bail!("the input needs rank 4")
    };

    let mut positions = narrow_indices(b, positions)?;
    if !node.attr_or("include_batch_in_index", false)? {
        let samples = b.positions(x, 0)?;
        let samples = b.align_left(samples, dims.len())?;
        let size = b.size_of_all(sample)?;
        positions = b.compute(positions + samples * size)?;
    }

    let count = b.size_of_all(&dims)?;
    let positions = b.checked_index(positions, count)?;
    one(unpool(b, x, positions, gradients))
}

/// In a volume, TensorFlow gives the whole gradient to every entry that is close to its window's largest.
fn max_gradient_of_volume(node: &Node, b: &mut Builder) -> Result<Values> {
    const CLOSE: f64 = 1e-5;
    let (
        Pooling {
            layout,
            window,
            sizes,
        },
        [x, maxima, gradients],
    ) = Pooling::of(node, b, 3)?;
    let shape = b.shape(x)?;
    let extent = layout.extent(b, shape)?;

    let mut for_all_taps = |y: Value| {
        let y = layout.to_channels_last(b, y)?;
        b.expand_dims(y, 4)
    };
    let (maxima, gradients) = (for_all_taps(maxima)?, for_all_taps(gradients)?);
    let x = layout.to_channels_last(b, x)?;
    let patches = window.patches(b, x, &sizes, None)?;

    let shares = b.compute(select(less(abs(patches - maxima), CLOSE), gradients, 0))?;
    let sums = window.spread(b, shares, &extent, &sizes)?;
    one(layout.restore(b, sums))
}

fn average_gradient(node: &Node, b: &mut Builder, spatial_rank: usize) -> Result<Values> {
    let (
        Pooling {
            layout,
            window,
            sizes,
        },
        [shape, gradients],
    ) = Pooling::of(node, b, spatial_rank)?;
    let shape = index_vector(b, shape)?;
    let extent = layout.extent(b, shape)?;

    let gradients = layout.to_channels_last(b, gradients)?;
    let sums = average_pool_gradient(b, gradients, &window, &extent, &sizes)?;
    one(layout.restore(b, sums))
}

/// The morphological dilation: the largest sum of a tap and its weight.
fn dilation(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, filter] = node.inputs()?;
    let window = Layout::of(node, 2)?.window(node, "rates")?;
    let [height, width, depth] = known_sizes(&b.dims(filter)?)?;
    ensure!(b.dtype(x)?.is_float(), "only floats are supported");

    let lowest = lowest(b, x)?;
    let patches = window.patches(b, x, &[height, width], Some(lowest))?;
    let filter = b.reshape(filter, &[-1, depth.into()])?;
    let sums = b.add(patches, filter)?;
    one(b.reduce(Op::ReduceMax { keep_dims: false }, sums, &[3]))
}

fn extract_patches(node: &Node, b: &mut Builder, spatial_rank: usize) -> Result<Values> {
    let [x] = node.inputs()?;
    let layout = Layout::of(node, spatial_rank)?;
    let window = layout.window(node, "rates")?;
    let sizes = layout.steps(&node.attr::<Vec<_>>("ksizes")?, "ksizes")?;

    let x = layout.to_channels_last(b, x)?;
    let patches = window.patches(b, x, &sizes, None)?;
    let dims = b.dims(patches)?;
    let (outer, patch) = dims.split_at(spatial_rank + 1);
    one(b.reshape_groups(patches, outer.chunks(1).chain([patch])))
}

fn trade_depth(node: &Node, b: &mut Builder, op: fn(i32) -> Op) -> Result<Values> {
    let [x] = node.inputs()?;
    let channel_axis = node.choice("data_format", &[("NHWC", 3), ("NCHW", 1)])?;
    ensure!(b.rank(x)? == 4, "the input needs rank 4");

    let x = b.move_axis(x, channel_axis, 3)?;
    let y = b.emit(op(node.attr("block_size")?), &[x])?;
    one(b.move_axis(y, 3, channel_axis))
}

fn trade_batch(node: &Node, b: &mut Builder, op: Op) -> Result<Values> {
    // The older ops have square blocks, whose size is an attribute.
    let [x, block, margins] = if let [x, margins] = *node.operands {
        let side: i32 = node.attr("block_size")?;
        [x, b.ints(&[side.into(); 2]), margins]
    } else {
        node.inputs()?
    };

    let operands = [x, index_vector(b, block)?, b.cast(margins, DType::I32)?];
    b.emit_all(op, &operands)
}
