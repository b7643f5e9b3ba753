//! Padding, dilation and upsampling of images, which sources often spell out in other ops.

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
            *padding = new_padding;
            [*dilation_h, *dilation_w] = self.dilations;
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

    // Two margins for each of the batch, the rows, the columns and the channels.
    let mut margins = vec![0; 8];
    for axis in 0..2 {
        let size = match dims[axis + 1].known() {
            Some(size) => size,
            // With a stride of 1, the margins are those of any size.
            None if conv.strides[axis] == 1 => 1,
            None => return None,
        };
        (margins[2 * axis + 2], margins[2 * axis + 3]) =
            window.margins(axis, size, conv.taps[axis]);
    }

    if f.constant_integers(paddings)? != margins {
        return None;
    }
    conv.emit(f, x, Padding::Same)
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

    // A convolution over one axis is given a flat second one, between the two moves.
    let (result, flat) = match flat_axis(f, batched) {
        Some((result, axis)) => (result, Some(axis)),
        None => (batched, None),
    };
    let mut conv = Convolution::of(f, result)?;
    if conv.strides != [1, 1] || conv.dilations != [1, 1] {
        return None;
    }

    let mut spread = conv.operands[0];
    if let Some(axis) = flat {
        let (source, added_axis) = flat_axis(f, spread)?;
        if added_axis != axis || conv.taps[axis - 1] != 1 {
            return None;
        }
        spread = source;
    }
    let [x, spread_block, paddings] = f.operands(spread, &Op::SpaceToBatchNd)?;
    if spread_block != block {
        return None;
    }

    // What is padded at the end only to be cropped again can be left out.
    let margins = constant_difference(f, paddings, crops, 4)?;
    let mut margins = f.constant_integers(margins)?;
    let mut rates = f.constant_integers(block)?;
    let mut image = x;
    if let Some(axis) = flat
        && rates.len() == 1
    {
        image = f.expand_dims(x, axis as i64).ok()?;
        rates.insert(axis - 1, 1);
        margins.splice(2 * axis - 2..2 * axis - 2, [0, 0]);
    }
    let &[rate_h, rate_w] = &rates[..] else {
        return None;
    };
    conv.dilations = [rate_h as i32, rate_w as i32];

    let margins = [&[0, 0], &margins[..], &[0, 0]].concat();
    let margins: Vec<Value> = margins.into_iter().map(|margin| f.int(margin)).collect();
    let padded = f.pad(image, &margins, None).ok()?;
    let dilated = conv.emit(f, padded, Padding::Valid)?;
    let dilated = same_padding(f, dilated).unwrap_or(dilated);

    let Some(axis) = flat else {
        return Some(dilated);
    };
    let axes = vec![axis as i32];
    f.emit(Op::Squeeze { axes }, &[dilated]).ok()
}

/// `x - y` for integer tensors that are computed alike, if it is a constant.
fn constant_difference(f: &mut Fuser, x: Value, y: Value, depth: usize) -> Option<Value> {
    if x == y {
        return f.full_like(x, 0).ok();
    }
    if f.constant(x).is_some() && f.constant(y).is_some() {
        return f.sub(x, y).ok();
    }
    for [term, rest] in f.either_way(x, &Op::ADD).into_iter().flatten() {
        if term == y {
            return if f.are_alike(rest, y) {
                Some(rest)
            } else {
                None
            };
        }
    }

    // The difference of two moves that are alike is that move of the differences.
    let (op, left) = f.builtin(x)?;
    let (other, right) = f.builtin(y)?;
    let moved = match op {
        _ if op != other => return None,
        Op::Pack { .. } => left.len(),
        Op::Gather { .. } | Op::Reshape if left[1] == *right.get(1)? => 1,
        _ => return None,
    };

    let op = op.clone();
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

    // The repeat is a TILE of a new axis, which a reshape then merges with the one before it.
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
    let [image, size] = match f.operands(x, &RESIZE) {
        Some([image, size]) if f.dims(image).is_ok_and(|own| own[axis] == dims[axis]) => {
            [image, size]
        }
        _ => [x, f.sizes(&dims[1..3]).ok()?],
    };
    let factors = f.ints(&factors);
    let size = f.mul(size, factors).ok()?;
    f.emit(RESIZE, &[image, size]).ok()
}
