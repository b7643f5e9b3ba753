//! Which builtins have integer kernels, and what those ask of their tensors.

use tflconv_schema::{DType, Op};

use super::grid::Grid;
use crate::Target;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kernel {
    /// Multiplies 8-bit operands and sums in 32 bits.
    Product(Product),
    /// Takes operands on any grids, and gives a result on any grid unless [`fixed_grid`] has one.
    Arithmetic {
        has_wide: bool,
    },
    /// Has a pole at or near zero, so that a grid serves only for values well away from there.
    Steep,
    /// Selects or averages, so that operands and results are all on one grid.
    Move {
        has_wide: bool,
    },
    /// FAKE_QUANT, which names its grid.
    Rounding,
    /// Has no float result, and reads 8-bit integers as well as floats.
    Search,
    /// Reads no elements.
    Shape,
    Float,
}

/// The positions of a product's operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Product {
    pub input: usize,
    pub weights: usize,
    pub bias: usize,
    /// The axis of the weights on which each index may have its own scale.
    pub channel_axis: Option<usize>,
}

impl Product {
    pub fn of(op: &Op) -> Option<Self> {
        let usual = |channel_axis| Self {
            input: 0,
            weights: 1,
            bias: 2,
            channel_axis,
        };
        match op {
            Op::FullyConnected { .. } | Op::Conv2d { .. } => Some(usual(Some(0))),
            Op::DepthwiseConv2d { .. } => Some(usual(Some(3))),
            Op::BatchMatMul { .. } => Some(usual(None)),
            Op::TransposeConv { .. } => Some(Self {
                input: 2,
                bias: 3,
                ..usual(Some(0))
            }),
            _ => None,
        }
    }
}

impl Kernel {
    pub fn of(op: &Op, target: Target) -> Self {
        use Op::*;
        let is_litert = target == Target::LiteRt;
        match op {
            Add { .. } | Sub { .. } | Mul { .. } | Mean { .. } | Sum { .. } | Abs => Self::WIDE,
            Exp | Relu6 if is_litert => Self::WIDE,
            // Micro's kernel only clamps, and does not rescale.
            Relu6 => Self::WIDE_MOVE,
            Relu | LeakyRelu { .. } | Tanh | Logistic | Softmax { .. } => Self::WIDE,
            HardSwish | Prelu | Elu | LogSoftmax | L2Normalization { .. } => Self::NARROW,
            Relu0To1 | ReluN1To1 | Gelu { .. } if is_litert => Self::NARROW,
            Rsqrt => Self::Steep,
            Sqrt | Log if is_litert => Self::Steep,
            Reshape | Squeeze { .. } | ExpandDims | Slice | StridedSlice { .. } | Pad | PadV2 => {
                Self::WIDE_MOVE
            }
            Concatenation { .. } | Pack { .. } | Unpack { .. } | Split { .. } | SplitV { .. } => {
                Self::WIDE_MOVE
            }
            Transpose | BroadcastTo | ReverseV2 | Select | SelectV2 | DynamicUpdateSlice => {
                Self::WIDE_MOVE
            }
            Maximum | Minimum | MaxPool2d { .. } | AveragePool2d { .. } => Self::WIDE_MOVE,
            Gather { .. } | GatherNd | Fill | ReduceMax { .. } | ReduceMin { .. } => Self::Move {
                has_wide: is_litert,
            },
            Tile | MirrorPad { .. } | SpaceToDepth { .. } | DepthToSpace { .. } => {
                Self::NARROW_MOVE
            }
            SpaceToBatchNd
            | BatchToSpaceNd
            | ResizeBilinear { .. }
            | ResizeNearestNeighbor { .. } => Self::NARROW_MOVE,
            FakeQuant { .. } => Self::Rounding,
            ArgMax { .. } | ArgMin { .. } => Self::Search,
            Shape { .. } | Rank => Self::Shape,
            _ => Product::of(op).map_or(Self::Float, Self::Product),
        }
    }

    const WIDE: Self = Self::Arithmetic { has_wide: true };
    const NARROW: Self = Self::Arithmetic { has_wide: false };
    pub const WIDE_MOVE: Self = Self::Move { has_wide: true };
    const NARROW_MOVE: Self = Self::Move { has_wide: false };
}

/// The grid that the kernel of a bounded function demands of its result.
pub(super) fn fixed_grid(op: &Op, dtype: DType) -> Option<Grid> {
    let (steps, zero) = match (op, dtype) {
        (Op::Logistic | Op::Softmax { .. } | Op::Tanh, DType::I16) => (32768.0, 0),
        (Op::Logistic | Op::Softmax { .. }, _) => (256.0, -128),
        (Op::Tanh | Op::L2Normalization { .. }, _) => (128.0, 0),
        (Op::LogSoftmax, _) => (16.0, 127),
        _ => return None,
    };
    Some(Grid {
        dtype,
        scale: 1.0 / steps,
        zero,
    })
}

/// The least scale of a result, below which kernels overflow their multipliers, and some abort.
pub(super) fn least_scale(op: &Op, operands: &[Grid]) -> f32 {
    let largest = operands
        .iter()
        .fold(0.0f32, |scale, grid| scale.max(grid.scale));
    match op {
        Op::Mul { .. } | Op::Prelu => {
            operands.iter().map(|grid| grid.scale).product::<f32>() / 250.0
        }
        _ if operands[0].dtype == DType::I16 => largest / 8000.0,
        _ => largest / 250.0,
    }
}
