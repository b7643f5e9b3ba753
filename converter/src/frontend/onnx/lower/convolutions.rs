//! Convolutions and their transposes.

use tflconv_schema::{Dim, Op, Padding};

use super::padding::Margins;
use super::window::{AutoPad, Geometry, pad_spatial};
use super::{Family, Node, one, require_rank};
use crate::build::Builder;
use crate::build::recipes::convolutions::{convolution, transposed_convolution};
use crate::build::recipes::operands::check_declared;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Conv"], |node, b| {
        let ([x, weights], [bias]) = node.inputs_and_options()?;
        one(convolve(node, b, x, weights, bias))
    }),
    (&["ConvTranspose"], convolve_transposed),
];

fn geometry(node: &Node, b: &Builder, weights: Value) -> Result<Geometry> {
    let dims = b.dims(weights)?;
    let known: Option<Vec<i32>> = dims
        .iter()
        .skip(2)
        .map(|dim| i32::try_from(dim.known()?).ok())
        .collect();
    let Some(taps) = known else {
        bail!("the weights need known sizes, but are {}", b[weights].ty)
    };

    let declared = node.attr_or("kernel_shape", taps.clone())?;
    ensure!(
        declared == taps,
        "kernel_shape = {declared:?}, but the weights are {}",
        b[weights].ty
    );
    Geometry::of(node, taps)
}

/// From `[first, second, taps...]` to `[taps..., second, first]`.
fn taps_first(b: &mut Builder, weights: Value) -> Result<Value> {
    let order: Vec<usize> = (2..b.rank(weights)?).chain([1, 0]).collect();
    b.transpose(weights, &order)
}

/// The recipes take the number of groups from the sizes, so the channels must be known.
fn with_channels(b: &mut Builder, x: Value, channels: Dim) -> Result<Value> {
    let mut dims = b.dims(x)?;
    let last = dims.len() - 1;
    check_declared(dims[last], channels, "the shape of the weights")?;
    if dims[last].known().is_some() || channels.known().is_none() {
        return Ok(x);
    }

    let x = b.check_width(x, channels)?;
    dims[last] = channels;
    b.reshape_to(x, &dims)
}

fn finish(b: &mut Builder, geometry: &Geometry, y: Value, bias: Option<Value>) -> Result<Value> {
    let Some(bias) = bias else {
        return geometry.channels_first(b, y);
    };
    require_rank(b, bias, 1, "the bias")?;
    let y = b.add(y, bias)?;
    geometry.channels_first(b, y)
}

/// The weights are `[output channels, input channels of a group, taps...]`.
pub(super) fn convolve(
    node: &Node,
    b: &mut Builder,
    x: Value,
    weights: Value,
    bias: Option<Value>,
) -> Result<Value> {
    let geometry = geometry(node, b, weights)?;
    let groups: i32 = node.attr_or("group", 1)?;
    let x = geometry.channels_last(b, x)?;
    let x = with_channels(b, x, b.dims(weights)?[1] * Dim::Known(groups.into()))?;

    let margins = geometry.margins(b, x)?;
    let (x, window) = geometry.prepare(b, x, &margins, None)?;
    let filter = taps_first(b, weights)?;
    let y = convolution(b, x, filter, &window)?;
    finish(b, &geometry, y, bias)
}

/// The weights are `[input channels, output channels of a group, taps...]`.
fn convolve_transposed(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, weights], [bias]) = node.inputs_and_options()?;
    let geometry = geometry(node, b, weights)?;
    let groups: i32 = node.attr_or("group", 1)?;
    ensure!(groups > 0, "group = {groups} is not positive");
    let x = geometry.channels_last(b, x)?;
    let x = with_channels(b, x, b.dims(weights)?[0])?;

    // Each position of the input adds a window to the full result, from which margins are then cut.
    let mut full_sizes = Vec::new();
    for (index, axis) in geometry.axes.iter().enumerate() {
        let size = b.size_on(x, index as i64 + 1)?;
        full_sizes.push(b.compute(size * axis.stride + (geometry.span(index) - axis.stride))?);
    }
    let growth = growth(node, b, &geometry, x, &full_sizes)?;

    // The builtin has no groups, and gains nothing without a stride.
    if groups > 1 || geometry.axes.iter().all(|axis| axis.stride == 1) {
        let y = as_convolution(b, &geometry, x, weights, groups, &growth)?;
        return one(finish(b, &geometry, y, bias));
    }

    let filter = taps_first(b, weights)?;
    if is_same_padding(b, &geometry, &growth) {
        let mut sizes = Vec::new();
        for (index, axis) in geometry.axes.iter().enumerate() {
            let size = b.size_on(x, index as i64 + 1)?;
            sizes.push(b.mul(size, axis.stride)?);
        }
        let y = transposed_convolution(b, x, filter, &geometry.window(Padding::Same), &sizes, 1)?;
        return one(finish(b, &geometry, y, bias));
    }

    let y = transposed_convolution(
        b,
        x,
        filter,
        &geometry.window(Padding::Valid),
        &full_sizes,
        1,
    )?;
    // Cropping last lets the bias join the builtin.
    let only_crops = growth
        .iter()
        .flatten()
        .all(|&margin| b.splat_value(margin).is_some_and(|margin| margin <= 0.0));
    let (y, bias) = match bias {
        Some(bias) if only_crops => (b.add(y, bias)?, None),
        _ => (y, bias),
    };
    let y = pad_spatial(b, y, &growth, None)?;
    one(finish(b, &geometry, y, bias))
}

/// Whether the builtin can cut the margins itself, which leaves a stride of positions for each one of the input.
fn is_same_padding(b: &Builder, geometry: &Geometry, growth: &[Margins]) -> bool {
    growth.iter().enumerate().all(|(index, margins)| {
        let excess = geometry.span(index) - geometry.axes[index].stride;
        let cuts = [excess / 2, excess - excess / 2];
        excess >= 0
            && margins.map(|margin| b.splat_value(margin)) == cuts.map(|cut| Some(-f64::from(cut)))
    })
}

/// What the result has more than the full one, before and after each axis. Usually that is negative.
fn growth(
    node: &Node,
    b: &mut Builder,
    geometry: &Geometry,
    x: Value,
    full_sizes: &[Value],
) -> Result<Vec<Margins>> {
    let count = full_sizes.len();
    let extras: Vec<i32> = node.attr_or("output_padding", vec![0; count])?;
    let shape: Option<Vec<i32>> = node.optional("output_shape")?;
    ensure!(
        extras.len() == count && shape.as_ref().is_none_or(|shape| shape.len() >= count),
        "output_padding or output_shape does not fit {count} spatial axes"
    );

    let mut growth = Vec::new();
    for (index, axis) in geometry.axes.iter().enumerate() {
        let wanted = match &shape {
            Some(shape) => Some(b.int(shape[shape.len() - count + index].into())),
            None if geometry.auto_pad == AutoPad::Explicit => None,
            None => {
                let size = b.size_on(x, index as i64 + 1)?;
                Some(b.mul(size, axis.stride)?)
            }
        };

        let [before, after] = match wanted {
            None => axis.margins.map(|margin| b.int(margin.into())),
            // A result that is too short is padded at its end.
            Some(wanted) => {
                let excess = b.compute(full_sizes[index] + extras[index] - wanted)?;
                let cut = b.maximum(excess, 0)?;
                let [before, _] = geometry.auto_pad.split(b, cut)?;
                [before, b.sub(excess, before)?]
            }
        };
        growth.push([b.sub(0, before)?, b.sub(extras[index], after)?]);
    }
    Ok(growth)
}

/// The same sums are a plain convolution, with the taps reversed, of an input that has zeros between its positions.
fn as_convolution(
    b: &mut Builder,
    geometry: &Geometry,
    mut x: Value,
    weights: Value,
    groups: i32,
    growth: &[Margins],
) -> Result<Value> {
    let mut margins = Vec::new();
    for (index, (axis, &[before, after])) in geometry.axes.iter().zip(growth).enumerate() {
        x = spread(b, x, index + 1, axis.stride)?;
        // Spreading has put zeros after the last position too.
        let reach = geometry.span(index) - 1;
        margins.push([
            b.add(before, reach)?,
            b.add(after, reach - (axis.stride - 1))?,
        ]);
    }

    // Within each group, the input and output channels change places.
    let dims = b.dims(weights)?;
    let [Dim::Known(inputs), Dim::Known(outputs)] = dims[..2] else {
        bail!("the weights need known sizes")
    };
    let taps = Dim::product(&dims[2..]);
    let each = Dim::Known(inputs / i64::from(groups));
    let filter = b.reshape_to(
        weights,
        &[Dim::Known(groups.into()), each, Dim::Known(outputs), taps],
    )?;
    let last_axis = b.ints(&[3]);
    let filter = b.emit(Op::ReverseV2, &[filter, last_axis])?;
    let filter = b.transpose(filter, &[3, 1, 0, 2])?;
    let filter = b.reshape_to(
        filter,
        &[&dims[2..], &[each, Dim::Known(outputs * i64::from(groups))]].concat(),
    )?;

    let mut dense = Geometry {
        taps: geometry.taps.clone(),
        axes: geometry.axes.clone(),
        auto_pad: AutoPad::Explicit,
    };
    for axis in &mut dense.axes {
        axis.stride = 1;
    }
    let (x, window) = dense.prepare(b, x, &margins, None)?;
    convolution(b, x, filter, &window)
}

/// Puts `stride - 1` zeros after each position on `axis`.
fn spread(b: &mut Builder, x: Value, axis: usize, stride: i32) -> Result<Value> {
    if stride == 1 {
        return Ok(x);
    }

    let dims = b.dims(x)?;
    let rows = b.reshape_groups(x, [&dims[..=axis], &[], &dims[axis + 1..]])?;
    let rows = b.pad_axis(rows, 1, stride - 1)?;
    let merged = [dims[axis], Dim::Known(stride.into())];
    b.reshape_groups(
        rows,
        dims[..axis]
            .chunks(1)
            .chain([&merged[..]])
            .chain(dims[axis + 1..].chunks(1)),
    )
}
