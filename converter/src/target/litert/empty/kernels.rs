//! Which kernels cannot take an empty operand, and which ops pass emptiness on.

use tflconv_schema::{Dim, Dims, Op, Padding};

use super::sizes::lower_bound;
use crate::build::Builder;
use crate::ir::Value;

/// For some operands, by position: the least size that the kernel takes on each axis.
#[derive(Default)]
pub(super) struct LeastSizes(Vec<(usize, Vec<i64>)>);

impl LeastSizes {
    /// The least size of an operand on one axis.
    pub fn of(&self, operand: usize, axis: usize) -> i64 {
        match self.0.iter().find(|(position, _)| *position == operand) {
            Some((_, sizes)) => sizes[axis],
            None => 0,
        }
    }

    pub fn may_fall_short(&self, b: &Builder, operands: &[Value]) -> bool {
        for (position, sizes) in &self.0 {
            let dims = b.dims(operands[*position]).unwrap_or_default();
            let mut axes = dims.iter().zip(sizes);
            if axes.any(|(&dim, &least)| lower_bound(b, dim) < least) {
                return true;
            }
        }
        false
    }
}

/// `None` for a kernel that takes any sizes, and for operands of unknown rank.
pub(super) fn least_sizes(b: &Builder, op: &Op, operands: &[Value]) -> Option<LeastSizes> {
    let dims = |position: usize| b.dims(*operands.get(position)?).ok();
    let of_first = |sizes: Vec<i64>| Some(LeastSizes(vec![(0, sizes)]));
    let rank = b.ty(*operands.first()?).ok()?.rank()?;

    match *op {
        // XNNPACK fails, or leaves the result's shape undefined. Its pooling gives one row where the window does not fit.
        Op::Conv2d {
            padding,
            dilation_h,
            dilation_w,
            ..
        }
        | Op::DepthwiseConv2d {
            padding,
            dilation_h,
            dilation_w,
            ..
        } => of_first(one_window(
            padding,
            &dims(1)?[1..3],
            &[dilation_h, dilation_w],
        )?),
        Op::Conv3d {
            padding,
            dilation_d,
            dilation_h,
            dilation_w,
            ..
        } => of_first(one_window(
            padding,
            &dims(1)?[..3],
            &[dilation_d, dilation_h, dilation_w],
        )?),
        Op::MaxPool2d {
            padding,
            window_h,
            window_w,
            ..
        }
        | Op::AveragePool2d {
            padding,
            window_h,
            window_w,
            ..
        } => {
            let taps = [window_h, window_w].map(|taps| Dim::Known(taps.into()));
            of_first(one_window(padding, &taps, &[1, 1])?)
        }
        Op::SpaceToDepth { block } => of_first(vec![1, block.into(), block.into(), 1]),
        Op::DepthToSpace { .. } => of_first(vec![1; 4]),
        Op::TransposeConv { .. } if dims(2).is_some() => {
            Some(LeastSizes(vec![(2, vec![0, 1, 1, 0])]))
        }

        // XNNPACK fails on an empty matrix, and on an empty batch that is broadcast.
        Op::BatchMatMul { .. } => {
            let both = [dims(0)?, dims(1)?];
            let [left, right] = both.each_ref().map(|dims| &dims[..dims.len() - 2]);
            let least_batch = i64::from(left != right);
            let least = |dims: &Dims| [vec![least_batch; dims.len() - 2], vec![1, 1]].concat();
            Some(LeastSizes(both.iter().map(least).enumerate().collect()))
        }

        // The plain kernels crash on an empty row.
        Op::Softmax { .. } | Op::LogSoftmax => {
            of_first((1..=rank).map(|axis| i64::from(axis == rank)).collect())
        }
        // It needs entries on the axes after the one that it reverses.
        Op::ReverseV2 => {
            let reversed = b.constant_integers(operands[1])?;
            let first = reversed
                .iter()
                .filter_map(|&axis| b.axis(operands[0], axis).ok())
                .min()?;
            of_first((0..rank).map(|axis| i64::from(axis > first)).collect())
        }

        // It refuses an empty axis even if that is not to be padded.
        Op::MirrorPad { .. } => {
            let margins = b.constant_integers(operands[1])?;
            let least = margins.chunks(2).map(|pair| i64::from(pair == [0, 0]));
            of_first(least.collect())
        }
        _ => None,
    }
}

/// The smallest batch of images on which a window has a position.
fn one_window(padding: Padding, taps: &[Dim], dilations: &[i32]) -> Option<Vec<i64>> {
    let mut sizes = vec![1];
    for (taps, &dilation) in taps.iter().zip(dilations) {
        sizes.push(match padding {
            Padding::Same => 1,
            Padding::Valid => (taps.known()? - 1) * i64::from(dilation) + 1,
        });
    }
    sizes.push(1);
    Some(sizes)
}

/// Whether `op` takes any values, and its results are empty whenever one of its operands is.
pub(super) fn keeps_emptiness(b: &Builder, op: &Op, operands: &[Value]) -> bool {
    if !takes_any_values(b, op, operands) {
        return false;
    }

    let shapes: Result<Vec<Dims>, _> = operands.iter().map(|&x| b.dims(x)).collect();
    let (Ok(shapes), Ok(types)) = (shapes, b.infer(op, operands)) else {
        return false;
    };
    types.iter().all(|ty| match &ty.shape {
        Some(result) => is_empty_just_when_operands_are(op, &shapes, result),
        None => false,
    })
}

/// Whether `op` cannot fail on the made-up values of a stand-in.
fn takes_any_values(b: &Builder, op: &Op, operands: &[Value]) -> bool {
    use Op::*;
    let has_constants_from =
        |first: usize| operands[first..].iter().all(|&x| b.constant(x).is_some());

    match op {
        Div { .. } | FloorDiv | FloorMod | Pow => {
            b.dtype(operands[0]).is_ok_and(|dtype| dtype.is_float())
        }
        Concatenation { .. } | Pack { .. } | Unpack { .. } | Split { .. } | AddN => true,
        L2Normalization { .. } | LocalResponseNormalization { .. } | FullyConnected { .. } => true,
        Transpose | Slice | StridedSlice { .. } | SplitV { .. } | Pad | PadV2 | Tile => {
            has_constants_from(1)
        }
        ResizeBilinear { .. } | ResizeNearestNeighbor { .. } | ArgMax { .. } | ArgMin { .. } => {
            has_constants_from(1)
        }
        _ if op.is_reshape() => b.reshape_always_fits(op, operands),
        _ => op.is_elementwise() || (op.is_reduction() && has_constants_from(1)),
    }
}

/// That holds if no size is known to be zero, and the result has the open sizes of the operands and no others.
fn is_empty_just_when_operands_are(op: &Op, operands: &[Dims], result: &Dims) -> bool {
    let has_zero = |dims: &Dims| dims.contains(&Dim::Known(0));
    if has_zero(result) || operands.iter().any(has_zero) {
        return false;
    }
    // Only broadcasting, where either of two sizes may be 1, gives a new size that can be computed.
    if result.contains(&Dim::Unknown) {
        return op.is_broadcasting();
    }

    let open = |dims: &Dims| -> Dims {
        dims.iter()
            .copied()
            .filter(|dim| dim.known().is_none())
            .collect()
    };
    if op.is_reshape() && open(result).len() != open(&operands[0]).len() {
        return false;
    }

    let keeps_all = operands
        .iter()
        .flat_map(open)
        .all(|dim| result.contains(&dim));
    let is_new = |dim: &Dim| !operands.iter().any(|dims| dims.contains(dim));
    keeps_all && !open(result).iter().any(is_new)
}
