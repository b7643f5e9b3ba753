//! Convolutions and their transposes over 1 to 3 spatial axes. Inputs and results have their channels last.

use tflconv_schema::{Activation, Dim, Op};

use super::window::{Window, drop_lifted_axis, known_sizes};
use crate::build::Builder;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

/// The filter is `[taps..., input channels of a group, output channels]`, and so implies the number of groups.
pub(crate) fn convolution(
    b: &mut Builder,
    x: Value,
    filter: Value,
    window: &Window,
) -> Result<Value> {
    window.check(b, filter, "the filter")?;
    window.check(b, x, "the input")?;
    if window.axes.len() == 1 {
        let x = b.expand_dims(x, 1)?;
        let filter = b.expand_dims(filter, 0)?;
        let y = convolution(b, x, filter, &window.lifted())?;
        return drop_lifted_axis(b, y);
    }

    let x = prepared_input(b, x, filter, window)?;
    if window.axes.len() == 2 {
        conv_2d(b, x, filter, window)
    } else {
        conv_3d(b, x, filter, window)
    }
}

/// Convolves each channel of an image apart. The filter is `[height, width, channels, multiplier]`.
pub(crate) fn depthwise_convolution(
    b: &mut Builder,
    x: Value,
    filter: Value,
    window: &Window,
) -> Result<Value> {
    window.check(b, filter, "the filter")?;
    window.check(b, x, "the input")?;
    let x = prepared_input(b, x, filter, window)?;
    depthwise_2d(b, x, filter, window)
}

fn prepared_input(b: &mut Builder, x: Value, filter: Value, window: &Window) -> Result<Value> {
    let x = window.add_margins(b, x, None)?;
    // Groups are made from known sizes, so open channels must be those of the filter.
    b.check_width(x, b.dims(filter)?[window.axes.len()])
}

/// How many groups of channels a filter convolves apart.
fn group_count(b: &Builder, x: Value, filter: Value) -> Result<i64> {
    let channels = b.dims(x)?[b.axis(x, -1)?];
    let group_channels = b.dims(filter)?[b.axis(filter, -2)?];
    match (channels, group_channels) {
        (Dim::Known(all), Dim::Known(each @ 1..)) => Ok(all / each),
        _ => Ok(1),
    }
}

fn conv_2d(b: &mut Builder, x: Value, filter: Value, window: &Window) -> Result<Value> {
    let dims = b.dims(filter)?;
    let groups = group_count(b, x, filter)?;

    // CONV_2D takes groups too, but groups of one channel have a faster kernel.
    if groups > 1 && dims[2] == Dim::Known(1) {
        let filter = b.reshape_to(
            filter,
            &[dims[0], dims[1], Dim::Known(groups), Dim::Known(-1)],
        )?;
        return depthwise_2d(b, x, filter, window);
    }

    let [height, width] = [window.axes[0], window.axes[1]];
    let op = Op::Conv2d {
        padding: window.padding,
        stride_w: width.stride,
        stride_h: height.stride,
        activation: Activation::None,
        dilation_w: width.dilation,
        dilation_h: height.dilation,
    };
    let filter = b.transpose(filter, &[3, 0, 1, 2])?;
    b.emit(op, &[x, filter])
}

fn depthwise_2d(b: &mut Builder, x: Value, filter: Value, window: &Window) -> Result<Value> {
    let [height, width] = window.axes[..] else {
        bail!("a depthwise convolution needs 2 spatial axes")
    };
    let dims = b.dims(filter)?;
    let [multiplier] = known_sizes(&dims[3..])?;

    let op = Op::DepthwiseConv2d {
        padding: window.padding,
        stride_w: width.stride,
        stride_h: height.stride,
        multiplier,
        activation: Activation::None,
        dilation_w: width.dilation,
        dilation_h: height.dilation,
    };
    let filter = b.reshape_groups(filter, [&[], &dims[..1], &dims[1..2], &dims[2..]])?;
    b.emit(op, &[x, filter])
}

fn conv_3d(b: &mut Builder, x: Value, filter: Value, window: &Window) -> Result<Value> {
    let [depth, height, width] = [window.axes[0], window.axes[1], window.axes[2]];
    let op = Op::Conv3d {
        padding: window.padding,
        stride_d: depth.stride,
        stride_w: width.stride,
        stride_h: height.stride,
        activation: Activation::None,
        dilation_d: depth.dilation,
        dilation_w: width.dilation,
        dilation_h: height.dilation,
    };

    let groups = group_count(b, x, filter)? as i32;
    by_group(b, x, filter, groups, |b, x, filter| {
        b.emit(op.clone(), &[x, filter])
    })
}

/// For builtins without groups: splits the last axes of `x` and `filter`, and joins what `convolve` makes of
/// each pair.
fn by_group(
    b: &mut Builder,
    x: Value,
    filter: Value,
    groups: i32,
    convolve: impl Fn(&mut Builder, Value, Value) -> Result<Value>,
) -> Result<Value> {
    let last_axis = b.axis(x, -1)? as i32;
    let axis = b.int(last_axis.into());
    let inputs = b.emit_all(Op::Split { count: groups }, &[axis, x])?;
    let filters = b.emit_all(Op::Split { count: groups }, &[axis, filter])?;

    let mut results = Values::new();
    for (x, filter) in inputs.into_iter().zip(filters) {
        results.push(convolve(b, x, filter)?);
    }
    b.concat(&results, last_axis)
}

/// The gradient of [`convolution`] with respect to an input whose spatial axes have the `i32` scalars `sizes`.
///
/// The filter is that of the forward convolution: `[taps..., result channels of a group, channels of x]`.
pub(crate) fn transposed_convolution(
    b: &mut Builder,
    x: Value,
    mut filter: Value,
    window: &Window,
    sizes: &[Value],
    groups: i32,
) -> Result<Value> {
    window.check(b, filter, "the filter")?;
    window.check(b, x, "the input")?;
    ensure!(
        sizes.len() == window.axes.len(),
        "it needs a size for each spatial axis"
    );
    if let [length] = *sizes {
        let x = b.expand_dims(x, 1)?;
        let filter = b.expand_dims(filter, 0)?;
        let sizes = [b.int(1), length];
        let y = transposed_convolution(b, x, filter, &window.lifted(), &sizes, groups)?;
        return drop_lifted_axis(b, y);
    }

    // The builtins have neither margins nor dilations. Margins are computed with the rest and then cut off.
    let mut shape = vec![b.size_on(x, 0)?];
    for (index, axis) in window.axes.iter().enumerate() {
        let [before, after] = axis.margins.map(i64::from);
        shape.push(b.add(sizes[index], before + after)?);
        filter = dilate(b, filter, index, axis.dilation)?;
    }
    shape.push(b.size_on(filter, -2)?);
    let shape = b.vector(&shape)?;

    let mut y = by_group(b, x, filter, groups, |b, x, filter| {
        if window.axes.len() == 2 {
            transposed_2d(b, x, filter, window, shape)
        } else {
            transposed_3d(b, x, filter, window, shape)
        }
    })?;

    for (index, axis) in window.axes.iter().enumerate() {
        if axis.margins != [0, 0] {
            y = b.slice_axis(y, index + 1, axis.margins[0], sizes[index])?;
        }
    }
    Ok(y)
}

fn transposed_2d(
    b: &mut Builder,
    x: Value,
    filter: Value,
    window: &Window,
    shape: Value,
) -> Result<Value> {
    let op = Op::TransposeConv {
        padding: window.padding,
        stride_w: window.axes[1].stride,
        stride_h: window.axes[0].stride,
        activation: Activation::None,
    };
    let filter = b.transpose(filter, &[2, 0, 1, 3])?;
    b.emit(op, &[shape, filter, x])
}

fn transposed_3d(
    b: &mut Builder,
    x: Value,
    filter: Value,
    window: &Window,
    shape: Value,
) -> Result<Value> {
    let op = Op::Conv3dTranspose {
        padding: window.padding,
        stride_d: window.axes[0].stride,
        stride_w: window.axes[2].stride,
        stride_h: window.axes[1].stride,
        activation: Activation::None,
        dilation_d: 1,
        dilation_w: 1,
        dilation_h: 1,
    };
    b.emit(op, &[shape, filter, x])
}

/// Puts `rate - 1` zeros between the taps of a filter on `axis`.
fn dilate(b: &mut Builder, filter: Value, axis: usize, rate: i32) -> Result<Value> {
    if rate == 1 {
        return Ok(filter);
    }

    // One zero is appended, which every position between the taps reads.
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
