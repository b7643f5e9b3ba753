//! Pooling, and other ops that look at windows or blocks of an image.

use smallvec::smallvec;
use tflconv_schema::{Activation, DType, Dim, Op, Padding};

use super::rows::{constant_list, index_vector};
use super::scatter::as_rows;
use super::window::{Window, known_sizes};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["MaxPool", "MaxPoolV2"], |node, b| {
        let (x, window, sizes) = pooling_window::<2>(node, b)?;
        let lowest = lowest(b, x)?;
        let x = window.input(b, x, Some(lowest))?;
        let y = window_maxima(b, window, x, sizes)?;
        one(window.in_own_layout(b, y))
    }),
    (&["AvgPool"], |node, b| pool::<2>(node, b, average_pool)),
    (&["MaxPool3D"], |node, b| pool::<3>(node, b, max_pool)),
    (&["AvgPool3D"], |node, b| pool::<3>(node, b, average_pool)),
    (&["MaxPoolWithArgmax"], max_pool_with_positions),
    (&["Dilation2D"], dilation),
    (&["ExtractImagePatches"], extract_patches::<2>),
    (&["ExtractVolumePatches"], extract_patches::<3>),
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

/// Makes the builtin from the padding, the strides and the window's size.
type Pool = fn(Padding, [i32; 2], [i32; 2]) -> Op;

fn max_pool(
    padding: Padding,
    [stride_h, stride_w]: [i32; 2],
    [window_h, window_w]: [i32; 2],
) -> Op {
    Op::MaxPool2d {
        padding,
        stride_w,
        stride_h,
        window_w,
        window_h,
        activation: Activation::None,
    }
}

fn average_pool(
    padding: Padding,
    [stride_h, stride_w]: [i32; 2],
    [window_h, window_w]: [i32; 2],
) -> Op {
    Op::AveragePool2d {
        padding,
        stride_w,
        stride_h,
        window_w,
        window_h,
        activation: Activation::None,
    }
}

/// The image, the window and its size.
fn pooling_window<const N: usize>(
    node: &Node,
    b: &Builder,
) -> Result<(Value, Window<N>, [i32; N])> {
    let (x, sizes, strides) = match *node.operands {
        [x, sizes, strides] => (
            x,
            constant_list(b, sizes, "ksize")?,
            constant_list(b, strides, "strides")?,
        ),
        _ => (
            node.inputs::<1>()?[0],
            node.attr("ksize")?,
            node.attr("strides")?,
        ),
    };
    let mut window = Window::new(node)?;
    window.strides = window.steps(&strides, "strides")?;
    Ok((x, window, window.steps(&sizes, "ksize")?))
}

/// What can never be the maximum of a window.
fn lowest(b: &mut Builder, x: Value) -> Result<Value> {
    let dtype = b.dtype(x)?;
    match dtype.size().filter(|_| dtype.is_integer()) {
        Some(_) if dtype.is_unsigned() => b.scalar(dtype, 0),
        Some(size) => b.scalar(dtype, -1i64 << (8 * size - 1)),
        None => b.scalar(dtype, f64::NEG_INFINITY),
    }
}

/// The builtin takes integers only as quantized floats, so for them each window is gathered and reduced.
fn window_maxima(b: &mut Builder, window: Window<2>, x: Value, sizes: [i32; 2]) -> Result<Value> {
    ensure!(b.rank(x)? == 4, "the input needs rank 4");
    if !b.dtype(x)?.is_integer() {
        return b.emit(max_pool(window.padding, window.strides, sizes), &[x]);
    }

    let lowest = lowest(b, x)?;
    let patches = window.patches(b, x, sizes, Some(lowest))?;
    b.reduce(Op::ReduceMax { keep_dims: false }, patches, &[3])
}

/// A volume is pooled in each plane, and then across the planes.
fn pool<const N: usize>(node: &Node, b: &mut Builder, builtin: Pool) -> Result<Values> {
    let (x, window, sizes) = pooling_window::<N>(node, b)?;
    let lowest = lowest(b, x)?;
    let x = window.input(b, x, Some(lowest))?;
    let dims = b.dims(x)?;
    let in_plane = |all: [i32; N]| [all[N - 2], all[N - 1]];
    let planes = as_rows(b, x, N - 1)?;
    let mut y = b.emit(
        builtin(window.padding, in_plane(window.strides), in_plane(sizes)),
        &[planes],
    )?;
    if N == 3 {
        let plane = b.dims(y)?;
        y = b.reshape_groups(y, [&dims[..1], &dims[1..2], &plane[1..3], &plane[3..]])?;
        y = b.emit(
            builtin(window.padding, [window.strides[0], 1], [sizes[0], 1]),
            &[y],
        )?;
        y = b.reshape_to(y, &[&b.dims(y)?[..2], &plane[1..]].concat())?;
    }
    one(window.in_own_layout(b, y))
}

fn max_pool_with_positions(node: &Node, b: &mut Builder) -> Result<Values> {
    let (x, window, sizes) = pooling_window::<2>(node, b)?;
    let is_plain = window.margins == [[0; 2]; 2] && window.order().is_sorted();
    ensure!(
        is_plain,
        "only the layout NHWC is supported, without explicit_paddings"
    );
    let (dims, lowest) = (b.dims(x)?, lowest(b, x)?);
    let maxima = window_maxima(b, window, x, sizes)?;
    let counted = &dims[usize::from(!node.attr_or("include_batch_in_index", false)?)..];
    let count = b.size_of_all(counted)?;
    let positions = b.iota(count)?;
    let positions = b.reshape_to(positions, &[Dim::Known(-1), dims[1], dims[2], dims[3]])?;
    let beyond = b.int(i32::MAX.into());
    let values = window.patches(b, x, sizes, Some(lowest))?;
    let positions = window.patches(b, positions, sizes, Some(beyond))?;
    let targets = b.expand_dims(maxima, 3)?;
    let is_maximum = b.equal(values, targets)?;
    let candidates = b.select(is_maximum, positions, beyond)?;
    let first = b.reduce(Op::ReduceMin { keep_dims: false }, candidates, &[3])?;
    Ok(smallvec![
        maxima,
        b.cast(first, node.attr_or("Targmax", DType::I64)?)?
    ])
}

fn dilation(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x, filter], window) = (node.inputs()?, Window::<2>::of(node, "rates")?);
    let [height, width, depth] = known_sizes(&b.dims(filter)?)?;
    ensure!(b.dtype(x)?.is_float(), "only floats are supported");
    let lowest = lowest(b, x)?;
    let patches = window.patches(b, x, [height, width], Some(lowest))?;
    let filter = b.reshape(filter, &[-1, depth.into()])?;
    let sums = b.add(patches, filter)?;
    one(b.reduce(Op::ReduceMax { keep_dims: false }, sums, &[3]))
}

fn extract_patches<const N: usize>(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x], window) = (node.inputs()?, Window::<N>::of(node, "rates")?);
    let x = window.input(b, x, None)?;
    let patches = window.patches(
        b,
        x,
        window.steps(&node.attr::<Vec<_>>("ksizes")?, "ksizes")?,
        None,
    )?;
    let dims = b.dims(patches)?;
    one(b.reshape_groups(patches, dims[..=N].chunks(1).chain([&dims[N + 1..]])))
}

fn trade_depth(node: &Node, b: &mut Builder, op: fn(i32) -> Op) -> Result<Values> {
    let ([x], channels) = (
        node.inputs()?,
        node.choice("data_format", &[("NHWC", 3), ("NCHW", 1)])?,
    );
    ensure!(b.rank(x)? == 4, "the input needs rank 4");
    let x = b.move_axis(x, channels, 3)?;
    let y = b.emit(op(node.attr("block_size")?), &[x])?;
    one(b.move_axis(y, 3, channels))
}

fn trade_batch(node: &Node, b: &mut Builder, op: Op) -> Result<Values> {
    let [x, block, margins] = match *node.operands {
        [x, margins] => [
            x,
            b.ints(&[node.attr::<i32>("block_size")?.into(); 2]),
            margins,
        ],
        _ => node.inputs()?,
    };
    let operands = [x, index_vector(b, block)?, b.cast(margins, DType::I32)?];
    b.emit_all(op, &operands)
}
