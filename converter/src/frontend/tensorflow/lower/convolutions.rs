//! Convolutions, and their gradients, of which the one for the input is the transposed convolution.

use tflconv_schema::Dim;

use super::window::Layout;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::recipes::convolutions::{
    convolution, depthwise_convolution, transposed_convolution,
};
use crate::build::recipes::operands::{constant_list, index_vector, table};
use crate::build::recipes::window::{Window, known_sizes};
use crate::error::{Result, bail, ensure};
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
    (&["DepthwiseConv2dNativeBackpropInput"], |node, b| {
        let [shape, filter, x] = node.inputs()?;
        let filter = block_diagonal(b, filter)?;
        input_gradient(node, b, 2, [shape, filter, x])
    }),
    (&["Conv2DBackpropFilter"], filter_gradient),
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

/// A convolution is the product of the input's patches with the filter, so this is one product too.
fn filter_gradient(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, shape, gradient] = node.inputs()?;
    let layout = Layout::of(node, 2)?;
    let window = layout.window(node, "dilations")?;
    let shape = constant_list(b, shape, "the filter's sizes")?;
    let &[height, width, depth, units] = &shape[..] else {
        bail!("the filter needs rank 4")
    };
    let sizes: [i32; 2] = known_sizes(&[height, width].map(Dim::Known))?;

    let x = layout.to_channels_last(b, x)?;
    let gradient = layout.to_channels_last(b, gradient)?;
    let patches = window.patches(b, x, &sizes, None)?;

    let patch_size = height.saturating_mul(width).saturating_mul(depth);
    let patches = b.reshape(patches, &[-1, patch_size])?;
    let gradient = b.reshape(gradient, &[-1, units])?;
    let product = b.mat_mul(patches, gradient, [true, false])?;
    one(b.reshape(product, &shape))
}
