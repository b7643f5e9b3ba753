//! Convolutions, and their gradients, of which the one for the input is the transposed convolution.

use tflconv_schema::Dim;

use super::window::Layout;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::recipes::convolutions::{
    convolution, depthwise_convolution, transposed_convolution,
};
use crate::build::recipes::operands::{as_rows, constant_list, index_vector, table};
use crate::build::recipes::window::{Window, known_sizes};
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Conv2D"], |node, b| convolve(node, b, 2, convolution)),
    (&["Conv3D"], |node, b| convolve(node, b, 3, convolution)),
    (&["DepthwiseConv2dNative"], |node, b| {
        convolve(node, b, 2, depthwise_convolution)
    }),
    (&["Conv2DBackpropInput"], |node, b| {
        input_gradient(node, b, 2, node.inputs()?)
    }),
    (&["Conv3DBackpropInputV2"], |node, b| {
        input_gradient(node, b, 3, node.inputs()?)
    }),
    (
        &["DepthwiseConv2dNativeBackpropInput"],
        depthwise_input_gradient,
    ),
    (&["Conv2DBackpropFilter"], |node, b| {
        filter_gradient(node, b, 2)
    }),
    (&["Conv3DBackpropFilterV2"], |node, b| {
        filter_gradient(node, b, 3)
    }),
    (
        &["DepthwiseConv2dNativeBackpropFilter"],
        depthwise_filter_gradient,
    ),
];

fn convolve(
    node: &Node,
    b: &mut Builder,
    spatial_rank: usize,
    recipe: fn(&mut Builder, Value, Value, &Window) -> Result<Value>,
) -> Result<Values> {
    let [x, filter] = node.inputs()?;
    let layout = Layout::of(node, spatial_rank)?;
    let window = layout.window(node, "dilations")?;

    let x = layout.to_channels_last(b, x)?;
    let y = recipe(b, x, filter, &window)?;
    one(layout.restore(b, y))
}

fn input_gradient(
    node: &Node,
    b: &mut Builder,
    spatial_rank: usize,
    [shape, filter, x]: [Value; 3],
) -> Result<Values> {
    let layout = Layout::of(node, spatial_rank)?;
    let window = layout.window(node, "dilations")?;
    let x = layout.to_channels_last(b, x)?;

    // The shape has either every axis, in the op's layout, or only the spatial ones.
    let shape = index_vector(b, shape)?;
    let mut spatial_axes: Vec<usize> = (0..spatial_rank).collect();
    if b.dims(shape)?[0] != Dim::from(spatial_rank) {
        let order = layout.order();
        spatial_axes = order[1..=spatial_rank].to_vec();

        let declared = b.integers(shape).unwrap_or_default();
        if let Some(&Dim::Known(channels)) = declared.get(order[spatial_rank + 1]) {
            ensure!(
                b.int(channels) == b.size_on(filter, -2)?,
                "groups are not supported"
            );
        }
    }

    let mut sizes = Vec::new();
    for axis in spatial_axes {
        sizes.push(b.element(shape, axis as i64)?);
    }
    let y = transposed_convolution(b, x, filter, &window, &sizes, 1)?;
    one(layout.restore(b, y))
}

fn depthwise_input_gradient(node: &Node, b: &mut Builder) -> Result<Values> {
    /// Up to here, a full convolution is the faster, for all its products with zero.
    const FEW_CHANNELS: i32 = 32;
    let [shape, filter, gradient] = node.inputs()?;
    let [height, width, depth, multiplier] = known_sizes(&b.dims(filter)?)?;
    if depth <= FEW_CHANNELS {
        let filter = block_diagonal(b, filter)?;
        return input_gradient(node, b, 2, [shape, filter, gradient]);
    }

    let layout = Layout::of(node, 2)?;
    let window = layout.window(node, "dilations")?;
    let shape = index_vector(b, shape)?;
    let extent = layout.extent(b, shape)?;

    // Each tap hands back its share of each gradient.
    let gradient = layout.to_channels_last(b, gradient)?;
    let channels = [depth, multiplier].map(|size| Dim::Known(size.into()));
    let dims = [&b.dims(gradient)?[..3], &[Dim::Known(1)], &channels].concat();
    let gradient = b.reshape_to(gradient, &dims)?;
    let filter = b.reshape(filter, &[-1, depth.into(), multiplier.into()])?;
    let terms = b.mul(gradient, filter)?;
    let patches = b.sum(terms, &[5])?;

    let sums = window.spread(b, patches, &extent, &[height, width])?;
    one(layout.restore(b, sums))
}

/// The filter of the full convolution that equals a depthwise one.
fn block_diagonal(b: &mut Builder, filter: Value) -> Result<Value> {
    let sizes = known_sizes(&b.dims(filter)?)?;
    let [height, width, depth, multiplier] = sizes.map(|size| size as usize);
    let mask = table(b, [depth, depth * multiplier], |from, to| {
        f64::from(to / multiplier == from)
    })?;

    let filter = b.reshape(filter, &[height as i64, width as i64, 1, -1])?;
    b.mul(filter, mask)
}

/// The operands of a filter's gradient, with the windows of all samples on one axis.
struct FilterGradient {
    /// `[windows, taps, channels]`
    patches: Value,
    /// `[windows, channels of the result]`
    gradient: Value,
    shape: Vec<i64>,
}

impl FilterGradient {
    fn of(node: &Node, b: &mut Builder, spatial_rank: usize) -> Result<Self> {
        let [x, shape, gradient] = node.inputs()?;
        let layout = Layout::of(node, spatial_rank)?;
        let window = layout.window(node, "dilations")?;
        let shape = constant_list(b, shape, "the filter's sizes")?;
        let is_size = |size: &i64| (1..=i32::MAX.into()).contains(size);
        ensure!(
            shape.len() == spatial_rank + 2 && shape.iter().all(is_size),
            "the filter needs {} positive sizes",
            spatial_rank + 2
        );
        let sizes: Vec<i32> = shape[..spatial_rank]
            .iter()
            .map(|&size| size as i32)
            .collect();

        let x = layout.to_channels_last(b, x)?;
        let patches = window.patches(b, x, &sizes, None)?;
        let gradient = layout.to_channels_last(b, gradient)?;
        Ok(Self {
            patches: as_rows(b, patches, spatial_rank + 1)?,
            gradient: as_rows(b, gradient, spatial_rank + 1)?,
            shape,
        })
    }
}

/// A convolution is the product of the input's patches with the filter, so this is one product too.
fn filter_gradient(node: &Node, b: &mut Builder, spatial_rank: usize) -> Result<Values> {
    let FilterGradient {
        patches,
        gradient,
        shape,
    } = FilterGradient::of(node, b, spatial_rank)?;
    let dims = b.dims(patches)?;
    let has_groups = dims[2]
        .known()
        .is_some_and(|depth| depth != shape[spatial_rank]);
    ensure!(!has_groups, "groups are not supported");

    let patches = b.reshape_groups(patches, [&dims[..1], &dims[1..]])?;
    let product = b.mat_mul(patches, gradient, [true, false])?;
    one(b.reshape(product, &shape))
}

fn depthwise_filter_gradient(node: &Node, b: &mut Builder) -> Result<Values> {
    let FilterGradient {
        patches,
        gradient,
        shape,
    } = FilterGradient::of(node, b, 2)?;
    let patches = b.expand_dims(patches, 3)?;
    let gradient = b.reshape(gradient, &[-1, 1, shape[2], shape[3]])?;
    let terms = b.mul(patches, gradient)?;
    let sums = b.sum(terms, &[0])?;
    one(b.reshape(sums, &shape))
}
