//! Convolutions, and their gradients, of which the one for the input is the transposed convolution.

use tflconv_schema::{Activation, Dim, Op};

use super::rows::{constant_list, index_vector, table};
use super::window::{Window, known_sizes};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Conv2D"], |node, b| convolve(node, b, conv2d)),
    (&["DepthwiseConv2dNative"], |node, b| {
        convolve(node, b, depthwise)
    }),
    (&["Conv3D"], |node, b| convolve(node, b, conv3d)),
    (&["Conv2DBackpropInput"], |node, b| {
        transposed(node, b, node.inputs()?, transposed2d)
    }),
    (&["Conv3DBackpropInputV2"], |node, b| {
        transposed(node, b, node.inputs()?, transposed3d)
    }),
    (&["DepthwiseConv2dNativeBackpropInput"], |node, b| {
        let [shape, filter, x] = node.inputs()?;
        let filter = block_diagonal(b, filter)?;
        transposed(node, b, [shape, filter, x], transposed2d)
    }),
    (&["Conv2DBackpropFilter"], filter_gradient),
];

const NONE: Activation = Activation::None;

fn convolve<const N: usize>(
    node: &Node,
    b: &mut Builder,
    builtin: fn(&mut Builder, Window<N>, Value, Value) -> Result<Value>,
) -> Result<Values> {
    let ([x, filter], window) = (node.inputs()?, Window::of(node, "dilations")?);
    ensure!(b.rank(filter)? == N + 2, "the filter needs rank {}", N + 2);
    let x = window.input(b, x, None)?;
    // Groups are made from known sizes, so open channels must be those of the filter.
    let x = b.check_width(x, b.dims(filter)?[N])?;
    let y = builtin(b, window, x, filter)?;
    one(window.in_own_layout(b, y))
}

/// How many groups of channels a filter convolves apart.
fn group_count(b: &Builder, x: Value, filter: Value) -> Result<i64> {
    let depths = (
        b.dims(x)?[b.axis(x, -1)?],
        b.dims(filter)?[b.axis(filter, -2)?],
    );
    Ok(if let (Dim::Known(all), Dim::Known(each @ 1..)) = depths {
        all / each
    } else {
        1
    })
}

fn conv2d(b: &mut Builder, window: Window<2>, x: Value, filter: Value) -> Result<Value> {
    let dims = b.dims(filter)?;
    let groups = group_count(b, x, filter)?;
    if groups > 1 && dims[2] == Dim::Known(1) {
        let filter = b.reshape_to(
            filter,
            &[dims[0], dims[1], Dim::Known(groups), Dim::Known(-1)],
        )?;
        return depthwise(b, window, x, filter);
    }
    let Window {
        padding,
        strides: [stride_h, stride_w],
        dilations: [dilation_h, dilation_w],
        ..
    } = window;
    let filter = b.transpose(filter, &[3, 0, 1, 2])?;
    b.emit(
        Op::Conv2d {
            padding,
            stride_w,
            stride_h,
            activation: NONE,
            dilation_w,
            dilation_h,
        },
        &[x, filter],
    )
}

fn depthwise(b: &mut Builder, window: Window<2>, x: Value, filter: Value) -> Result<Value> {
    let Window {
        padding,
        strides: [stride_h, stride_w],
        dilations: [dilation_h, dilation_w],
        ..
    } = window;
    let dims = b.dims(filter)?;
    let ([multiplier], activation) = (known_sizes(&dims[3..])?, NONE);
    let filter = b.reshape_groups(filter, [&[], &dims[..1], &dims[1..2], &dims[2..]])?;
    let op = Op::DepthwiseConv2d {
        padding,
        stride_w,
        stride_h,
        multiplier,
        activation,
        dilation_w,
        dilation_h,
    };
    b.emit(op, &[x, filter])
}

fn conv3d(b: &mut Builder, window: Window<3>, x: Value, filter: Value) -> Result<Value> {
    let Window {
        padding,
        strides: [stride_d, stride_h, stride_w],
        ..
    } = window;
    let ([dilation_d, dilation_h, dilation_w], activation) = (window.dilations, NONE);
    let op = Op::Conv3d {
        padding,
        stride_d,
        stride_w,
        stride_h,
        activation,
        dilation_d,
        dilation_w,
        dilation_h,
    };
    let split = Op::Split {
        count: group_count(b, x, filter)? as i32,
    };
    let channels = b.int(4);
    let inputs = b.emit_all(split.clone(), &[channels, x])?;
    let filters = b.emit_all(split, &[channels, filter])?;
    let groups = inputs
        .into_iter()
        .zip(filters)
        .map(|(x, filter)| b.emit(op.clone(), &[x, filter]));
    let groups = groups.collect::<Result<Values>>()?;
    b.concat(&groups, 4)
}

/// Explicit margins are computed with the rest and then cut off.
fn transposed<const N: usize>(
    node: &Node,
    b: &mut Builder,
    [shape, mut filter, x]: [Value; 3],
    builtin: fn(&mut Builder, Window<N>, [Value; 3]) -> Result<Value>,
) -> Result<Values> {
    let window = Window::<N>::of(node, "dilations")?;
    let x = window.with_channels_last(b, x)?;
    let shape = index_vector(b, shape)?;
    ensure!(b.rank(filter)? == N + 2, "the filter needs rank {}", N + 2);
    let is_spatial_only = b.dims(shape)?[0] == Dim::from(N);
    let mut sizes = Vec::new();
    let mut padded = vec![b.size_on(x, 0)?];
    for (axis, [before, after]) in window.margins.into_iter().enumerate() {
        sizes.push(b.element(
            shape,
            if is_spatial_only {
                axis
            } else {
                window.order()[axis + 1]
            } as i64,
        )?);
        padded.push(b.add(sizes[axis], i64::from(before) + i64::from(after))?);
        filter = dilate(b, filter, axis, window.dilations[axis])?;
    }
    padded.push(b.size_on(filter, -2)?);
    let depth = b
        .integers(shape)
        .filter(|_| !is_spatial_only)
        .and_then(|all| all.get(window.order()[N + 1])?.known());
    ensure!(
        depth.is_none_or(|depth| b.int(depth) == padded[N + 1]),
        "groups are not supported"
    );
    let padded = b.vector(&padded)?;
    let mut y = builtin(b, window, [padded, filter, x])?;
    for (axis, margins) in window
        .margins
        .into_iter()
        .enumerate()
        .filter(|(_, margins)| *margins != [0, 0])
    {
        y = b.slice_axis(y, axis + 1, margins[0], sizes[axis])?;
    }
    one(window.in_own_layout(b, y))
}

fn transposed2d(
    b: &mut Builder,
    window: Window<2>,
    [shape, filter, x]: [Value; 3],
) -> Result<Value> {
    let Window {
        padding,
        strides: [stride_h, stride_w],
        ..
    } = window;
    let filter = b.transpose(filter, &[2, 0, 1, 3])?;
    b.emit(
        Op::TransposeConv {
            padding,
            stride_w,
            stride_h,
            activation: NONE,
        },
        &[shape, filter, x],
    )
}

fn transposed3d(b: &mut Builder, window: Window<3>, operands: [Value; 3]) -> Result<Value> {
    let Window {
        padding,
        strides: [stride_d, stride_h, stride_w],
        ..
    } = window;
    let ([dilation_d, dilation_h, dilation_w], activation) = ([1; 3], NONE);
    b.emit(
        Op::Conv3dTranspose {
            padding,
            stride_d,
            stride_w,
            stride_h,
            activation,
            dilation_d,
            dilation_w,
            dilation_h,
        },
        &operands,
    )
}

/// Puts `rate - 1` zeros between the taps of a filter on `axis`.
fn dilate(b: &mut Builder, filter: Value, axis: usize, rate: i32) -> Result<Value> {
    if rate == 1 {
        return Ok(filter);
    }
    let taps = b.size_on(filter, axis as i64)?;
    let padded = b.pad_axis(filter, axis, 1)?;
    let span = b.compute((taps - 1) * rate + 1)?;
    let at = b.iota(span)?;
    let tap = b.floor_div(at, rate)?;
    let start = b.mul(tap, rate)?;
    let is_tap = b.equal(start, at)?;
    let sources = b.select(is_tap, tap, taps)?;
    b.gather(padded, sources, axis as i32)
}

/// The filter of the full convolution that equals a depthwise one.
fn block_diagonal(b: &mut Builder, filter: Value) -> Result<Value> {
    let [height, width, depth, multiplier] =
        known_sizes(&b.dims(filter)?)?.map(|size| size as usize);
    let mask = table(b, [depth, depth * multiplier], |from, to| {
        f64::from(to / multiplier == from)
    })?;
    let filter = b.reshape(filter, &[height as i64, width as i64, 1, -1])?;
    b.mul(filter, mask)
}

fn filter_gradient(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, shape, gradient], window) = (node.inputs()?, Window::<2>::of(node, "dilations")?);
    let shape = constant_list(b, shape, "the filter's sizes")?;
    let &[height, width, depth, units] = &shape[..] else {
        bail!("the filter needs rank 4")
    };
    let x = window.input(b, x, None)?;
    let gradient = window.with_channels_last(b, gradient)?;
    let patches = window.patches(b, x, known_sizes(&[height, width].map(Dim::Known))?, None)?;
    let patches = b.reshape(
        patches,
        &[-1, height.saturating_mul(width).saturating_mul(depth)],
    )?;
    let gradient = b.reshape(gradient, &[-1, units])?;
    let product = b.mat_mul(patches, gradient, [true, false])?;
    one(b.reshape(product, &shape))
}
