//! Forms of MAXIMUM, MINIMUM and AVERAGE_POOL_2D that pass a NaN on.

use tflconv_schema::shape::window::Window;
use tflconv_schema::{Activation, DType, Dim, Op, Padding};

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{OrRefuse, Result};
use crate::ir::{Constant, Value};

/// XNNPACK has direct depthwise kernels for this many taps.
const MAX_TAPS: i64 = 25;

/// MAXIMUM and MINIMUM pass on a NaN only from their second operand.
pub(super) fn extreme(b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Option<Value>> {
    let (Op::Maximum | Op::Minimum, &[x, y]) = (op, operands) else {
        return Ok(None);
    };
    if b.dtype(x)? != DType::F32 {
        return Ok(None);
    }

    // The first operand should be one that XNNPACK leaves there. Next best is a constant, whose test for
    // NaN folds away, and then one of the whole shape, since SELECT_V2 is slow where it broadcasts.
    let result_type = &b.infer(op, operands)?[0];
    let merit = |first, second| {
        let is_whole = b.ty(first).is_ok_and(|ty| ty == result_type);
        (
            stays_first(b, first, second),
            b.constant(first).is_some(),
            is_whole,
        )
    };
    let [first, second] = if merit(y, x) > merit(x, y) {
        [y, x]
    } else {
        [x, y]
    };

    let unless_nan = match op {
        _ if stays_first(b, first, second) => b.emit(op.clone(), &[first, second])?,
        Op::Maximum => b.compute(select(greater(first, second), first, second))?,
        _ => b.compute(select(less(first, second), first, second))?,
    };
    b.compute(select(equal(first, first), unless_nan, first))
        .map(Some)
}

/// XNNPACK exchanges the operands where the first has rows of one element. But of a single constant it
/// makes a bound, which passes a NaN on. Where that constant adds axes, it may lose them or the NaN.
fn stays_first(b: &Builder, first: Value, second: Value) -> bool {
    let is_single = |x| b.constant(x).is_some_and(|constant| constant.count() == 1);
    let rank = |x| b.rank(x).unwrap_or(0);
    let adds_axes = |x, other| is_single(x) && rank(x) > rank(other);
    if adds_axes(first, second) || adds_axes(second, first) {
        return false;
    }
    is_single(first) || matches!(b.dims(first).as_deref(), Ok([.., Dim::Known(2..)]))
}

/// XNNPACK's average pooling clamps a NaN away. Its MEAN and its depthwise convolution do not, and cost no more.
pub(super) fn average_pool(b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Option<Value>> {
    let &Op::AveragePool2d {
        padding,
        stride_w,
        stride_h,
        window_w,
        window_h,
        activation,
    } = op
    else {
        return Ok(None);
    };
    let x = operands[0];
    if b.dtype(x)? != DType::F32 {
        return Ok(None);
    }
    let Ok(&[_, height, width, Dim::Known(channels)]) = b.dims(x).as_deref() else {
        return Ok(None);
    };

    let sizes = [height, width];
    let taps = [window_h, window_w].map(i64::from);

    let window = Window::new(padding, [stride_h, stride_w], [1, 1]).or_refuse()?;
    let [Some(rows), Some(columns)] =
        [0, 1].map(|axis| taps_inside(window, axis, sizes[axis], taps[axis]))
    else {
        return Ok(None);
    };

    let is_global = sizes == taps.map(Dim::Known) && padding == Padding::Valid;
    if is_global && activation == Activation::None {
        return b.reduce(Op::Mean { keep_dims: true }, x, &[1, 2]).map(Some);
    }
    if taps[0] * taps[1] > MAX_TAPS || channels == 0 {
        return Ok(None);
    }

    let count = (taps[0] * taps[1]) as f64;
    let shape = [1, taps[0], taps[1], channels].map(|size| size as usize);
    let filter = b.literal(Constant::from_floats(DType::F32, &[], [1.0 / count]).repeated(&shape)?);
    let depthwise = |activation| Op::DepthwiseConv2d {
        padding,
        stride_w,
        stride_h,
        multiplier: 1,
        activation,
        dilation_w: 1,
        dilation_h: 1,
    };

    let has_no_padding = rows.iter().all(|&inside| inside == taps[0])
        && columns.iter().all(|&inside| inside == taps[1]);
    if has_no_padding {
        return b.emit(depthwise(activation), &[x, filter]).map(Some);
    }

    // The padding does not count towards an average.
    let mut shares = Vec::new();
    for row in &rows {
        shares.extend(columns.iter().map(|column| count / (row * column) as f64));
    }
    let shares = b.floats(&[rows.len(), columns.len(), 1], shares);
    let padded_averages = b.emit(depthwise(Activation::None), &[x, filter])?;
    b.emit(Op::Mul { activation }, &[padded_averages, shares])
        .map(Some)
}

/// How many taps lie inside the image, for each position of the window on an axis, or once for all of them.
fn taps_inside(window: Window<2>, axis: usize, size: Dim, taps: i64) -> Option<Vec<i64>> {
    /// Bounds the table of a larger image.
    const MAX_SIZE: i64 = 512;

    if window.padding == Padding::Valid {
        return Some(vec![taps]);
    }
    let Dim::Known(size @ 1..=MAX_SIZE) = size else {
        return None;
    };
    let (before, _) = window.margins(axis, size, taps);
    let positions = window
        .positions(axis, Dim::Known(size), Dim::Known(taps))
        .known()?;
    let starts = (0..positions).map(|position| position * window.strides[axis] - before);
    let inside = |start: i64| (start + taps).min(size) - start.max(0);
    Some(starts.map(inside).collect())
}
