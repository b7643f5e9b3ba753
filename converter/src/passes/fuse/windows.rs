//! Padding, dilation and upsampling of images, which TensorFlow often spells out in other ops.

use tflconv_schema::shape::window::Window;
use tflconv_schema::{Dim, Op, Padding};

use super::Fuser;
use crate::ir::{Value, Values};

/// A two-dimensional convolution without padding.
struct Convolution {
    op: Op,
    operands: Values,
    strides: [i32; 2],
    dilations: [i32; 2],
    taps: [i64; 2],
}

impl Convolution {
    fn of(f: &Fuser, y: Value) -> Option<Self> {
        let (op, operands) = f.builtin(y)?;
        let (Op::Conv2d {
            padding: Padding::Valid,
            stride_w,
            stride_h,
            dilation_w,
            dilation_h,
            ..
        }
        | Op::DepthwiseConv2d {
            padding: Padding::Valid,
            stride_w,
            stride_h,
            dilation_w,
            dilation_h,
            ..
        }) = *op
        else {
            return None;
        };
        let filter = f.dims(operands[1]).ok()?;
        let strides = [stride_h, stride_w];
        let dilations = [dilation_h, dilation_w];
        let taps = [filter[1].known()?, filter[2].known()?];
        Some(Self {
            op: op.clone(),
            operands: operands.into(),
            strides,
            dilations,
            taps,
        })
    }

    fn emit(mut self, f: &mut Fuser, x: Value, new_padding: Padding) -> Option<Value> {
        if let Op::Conv2d {
            padding,
            dilation_w,
            dilation_h,
            ..
        }
        | Op::DepthwiseConv2d {
            padding,
            dilation_w,
            dilation_h,
            ..
        } = &mut self.op
        {
            (*padding, [*dilation_h, *dilation_w]) = (new_padding, self.dilations);
        }
        self.operands[0] = x;
        f.emit(self.op, &self.operands).ok()
    }
}

/// A PAD of just the margins that `same` padding has.
pub(super) fn same_padding(f: &mut Fuser, y: Value) -> Option<Value> {
    let conv = Convolution::of(f, y)?;
    let [x, paddings] = f.operands(conv.operands[0], &Op::Pad)?;
    let dims = f.dims(x).ok()?;
    let window = Window::new(Padding::Same, conv.strides, conv.dilations).ok()?;
    let mut margins = vec![0; 8];
    for axis in 0..2 {
        // With a stride of 1, the margins are those of any size.
        let size = dims[axis + 1]
            .known()
            .or((conv.strides[axis] == 1).then_some(1))?;
        (margins[2 * axis + 2], margins[2 * axis + 3]) =
            window.margins(axis, size, conv.taps[axis]);
    }
    (f.constant_integers(paddings)? == margins).then(|| conv.emit(f, x, Padding::Same))?
}

/// The source of `x` and the position of the axis of size 1, if `x` merely adds or drops a spatial one.
fn flat_axis(f: &Fuser, x: Value) -> Option<(Value, usize)> {
    let source = f.reshaped(x)?;
    let mut shapes = [f.dims(x).ok()?, f.dims(source).ok()?];
    shapes.sort_by_key(|dims| dims.len());
    let [short, long] = shapes;
    let is_extra = |&axis: &usize| {
        long.get(axis) == Some(&Dim::Known(1))
            && [&long[..axis], &long[axis + 1..]].concat() == short[..]
    };
    Some((source, (1..3).find(is_extra)?))
}

/// A convolution between SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND is one that is dilated by the block.
pub(super) fn dilation(f: &mut Fuser, y: Value) -> Option<Value> {
    let [batched, block, crops] = f.operands(y, &Op::BatchToSpaceNd)?;
    let (result, flat) =
        flat_axis(f, batched).map_or((batched, None), |(result, axis)| (result, Some(axis)));
    let mut conv =
        Convolution::of(f, result).filter(|conv| [conv.strides, conv.dilations] == [[1; 2]; 2])?;
    let spread = match flat {
        Some(axis) => {
            flat_axis(f, conv.operands[0])
                .filter(|found| found.1 == axis && conv.taps[axis - 1] == 1)?
                .0
        }
        None => conv.operands[0],
    };
    let [x, _, paddings] = f
        .operands(spread, &Op::SpaceToBatchNd)
        .filter(|found| found[1] == block)?;
    // What is padded at the end only to be cropped again can be left out.
    let margins = constant_difference(f, paddings, crops, 4)?;
    let mut margins = f.constant_integers(margins)?;
    let mut rates = f.constant_integers(block)?;
    let mut image = x;
    if let Some(axis) = flat.filter(|_| rates.len() == 1) {
        image = f.expand_dims(x, axis as i64).ok()?;
        rates.insert(axis - 1, 1);
        margins.splice(2 * axis - 2..2 * axis - 2, [0, 0]);
    }
    let &[rate_h, rate_w] = &rates[..] else {
        return None;
    };
    conv.dilations = [rate_h as i32, rate_w as i32];
    let margins: Vec<Value> = [&[0, 0], &margins[..], &[0, 0]]
        .concat()
        .into_iter()
        .map(|margin| f.int(margin))
        .collect();
    let padded = f.pad(image, &margins, None).ok()?;
    let dilated = conv.emit(f, padded, Padding::Valid)?;
    let dilated = same_padding(f, dilated).unwrap_or(dilated);
    match flat {
        Some(axis) => f
            .emit(
                Op::Squeeze {
                    axes: vec![axis as i32],
                },
                &[dilated],
            )
            .ok(),
        None => Some(dilated),
    }
}

/// `x - y` for integer tensors that are computed alike, if it is a constant.
fn constant_difference(f: &mut Fuser, x: Value, y: Value, depth: usize) -> Option<Value> {
    if x == y {
        return f.full_like(x, 0).ok();
    } else if f.constant(x).and(f.constant(y)).is_some() {
        return f.sub(x, y).ok();
    } else if let Some([_, rest]) = f
        .either_way(x, &Op::ADD)
        .into_iter()
        .flatten()
        .find(|terms| terms[0] == y)
    {
        return f.are_alike(rest, y).then_some(rest);
    }
    let ((op, left), (other, right)) = (f.builtin(x)?, f.builtin(y)?);
    let moved = match op {
        Op::Pack { .. } => left.len(),
        Op::Gather { .. } | Op::Reshape if left[1] == *right.get(1)? => 1,
        _ => return None,
    };
    let op = (op == other).then(|| op.clone())?;
    let mut operands = Values::from(left);
    let right = Values::from(right);
    for index in 0..moved {
        operands[index] =
            constant_difference(f, operands[index], right[index], depth.checked_sub(1)?)?;
    }
    f.emit(op, &operands).ok()
}

/// Repeating each row or column of an image is a nearest-neighbour resize. With samples at the centres of
/// pixels, no rounding error can pick the wrong one.
pub(super) fn upsampling(f: &mut Fuser, y: Value) -> Option<Value> {
    const RESIZE: Op = Op::ResizeNearestNeighbor {
        align_corners: false,
        half_pixel_centers: true,
    };
    let [spread, multiples] = f.operands(f.reshaped(y)?, &Op::Tile)?;
    let mut dims = f.dims(spread).ok()?;
    let x = f.reshaped(spread)?;
    let (axis, factors) = match f.constant_integers(multiples)?[..] {
        [1, 1, times @ (1..), 1, 1] => (1, [times, 1]),
        [1, 1, 1, times @ (1..), 1] => (2, [1, times]),
        _ => return None,
    };
    let single = dims.remove(axis + 1);
    let result = f.dims(y).ok()?;
    let keeps_others =
        result.len() == 4 && (0..4).all(|other| other == axis || result[other] == dims[other]);
    if single != Dim::Known(1) || f.dims(x).ok()? != dims || !keeps_others || !f.is_float(x) {
        return None;
    }
    // An earlier resize can do this axis too, if it left it alone.
    let earlier = f
        .operands(x, &RESIZE)
        .filter(|&[image, _]| f.dims(image).is_ok_and(|own| own[axis] == dims[axis]));
    let [image, size] = earlier.or_else(|| Some([x, f.sizes(&dims[1..3]).ok()?]))?;
    let factors = f.ints(&factors);
    let size = f.mul(size, factors).ok()?;
    f.emit(RESIZE, &[image, size]).ok()
}
