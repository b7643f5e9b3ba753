//! Forms of MAXIMUM, MINIMUM and AVERAGE_POOL_2D that pass a NaN on, and cost no more than those that drop it.

use tflconv_schema::shape::window::Window;
use tflconv_schema::{Activation, DType, Dim, Op, Padding};

use crate::build::Builder;
use crate::error::{OrRefuse, Result};
use crate::ir::{Constant, Value};

/// XNNPACK has direct depthwise kernels for this many taps.
const MAX_TAPS: i64 = 25;

/// The result of `op`, if it has such a form.
pub(super) fn keep_nan(b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Option<Value>> {
    match (op, operands) {
        // A NaN comes through only from the second operand.
        (Op::Maximum | Op::Minimum, &[x, bound])
            if b.dtype(x)? == DType::F32 && b.constant(bound).is_some() =>
        {
            b.emit(op.clone(), &[bound, x]).map(Some)
        }
        (Op::AveragePool2d { .. }, &[x]) if b.dtype(x)? == DType::F32 => average_pool(b, op, x),
        _ => Ok(None),
    }
}

/// XNNPACK's average pooling clamps a NaN away. Its MEAN and its depthwise convolution do not.
fn average_pool(b: &mut Builder, op: &Op, x: Value) -> Result<Option<Value>> {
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
