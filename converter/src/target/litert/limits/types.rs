//! The element types that each kernel takes, and the types in which the others travel.

use tflconv_schema::DType::{
    self, Bf16, Bool, C64, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64,
};
use tflconv_schema::{Op, TensorType};

use super::{Call, Outcome, integers};
use crate::build::Builder;
use crate::build::formula::clamp;
use crate::error::{Result, bail};
use crate::ir::{Value, Values};

const TEXT: DType = DType::String;

pub(super) struct Kernel {
    /// Small integers are listed only where the kernel does not take them for quantized.
    types: &'static [DType],
    /// Whether it merely moves elements, so that any type of the same width would do.
    pub moves: bool,
}

/// `None` for a kernel that takes whatever its shape rule lets through.
pub(super) fn kernel(op: &Op) -> Option<Kernel> {
    use Op::*;
    let moves = |types| Some(Kernel { types, moves: true });
    let computes = |types| {
        Some(Kernel {
            types,
            moves: false,
        })
    };
    match op {
        Shape { .. }
        | Rank
        | Cast { .. }
        | Bitcast { .. }
        | Real
        | Imag
        | ComplexAbs
        | BroadcastArgs => None,
        Hashtable { .. } | HashtableFind | HashtableImport | HashtableSize | CallOnce { .. } => {
            None
        }
        VarHandle { .. } | ReadVariable | AssignVariable | Quantize { .. } | Dequantize => None,
        RandomUniform { .. }
        | RandomStandardNormal { .. }
        | Reshape
        | Squeeze { .. }
        | ExpandDims => None,

        Slice | StridedSlice { .. } | Gather { .. } | GatherNd => {
            moves(&[F32, I32, I64, Bool, I8, U8, I16, TEXT])
        }
        Tile => moves(&[F32, I32, I64, Bool, I8, U8, TEXT]),
        Fill => moves(&[F32, I32, I64, Bool, I8, I16, TEXT]),
        Transpose | BroadcastTo | Concatenation { .. } | ReverseV2 | Select | SelectV2 => {
            moves(&[F32, I32, I64, Bool, I8, U8, I16])
        }
        DynamicUpdateSlice => moves(&[F32, I32, I64, Bool, I8]),
        OneHot { .. } => moves(&[F32, I32, I64, Bool, I8, U8]),
        Unpack { .. } => moves(&[F32, I32, Bool, I8, U8, I16]),
        Pack { .. } | Split { .. } | SplitV { .. } => moves(&[F32, I32, I64, I8, U8, I16]),
        MirrorPad { .. } | SpaceToDepth { .. } | DepthToSpace { .. } | MatrixDiag => {
            moves(&[F32, I32, I64, I8, U8])
        }
        Pad | PadV2 | SpaceToBatchNd | BatchToSpaceNd | ReverseSequence { .. } => {
            moves(&[F32, I32, I64])
        }
        ResizeNearestNeighbor { .. } => moves(&[F32, I8, U8]),

        Add { .. }
        | Sub { .. }
        | Mul { .. }
        | FloorMod
        | Neg
        | Range
        | Cumsum { .. }
        | Bucketize { .. } => computes(&[F32, I32, I64]),
        Sum { .. }
        | Mean { .. }
        | ReduceProd { .. }
        | Less
        | LessEqual
        | Greater
        | GreaterEqual => computes(&[F32, I32, I64]),
        ScatterNd => computes(&[F32, I32, I64]),
        Maximum | Minimum | ReduceMax { .. } | ReduceMin { .. } | TopKV2 | Unique { .. } => {
            computes(&[F32, I32, I64, I8, U8])
        }
        Equal | NotEqual => computes(&[F32, I32, I64, Bool, TEXT]),
        Where => computes(&[F32, I32, I64, Bool]),
        Abs | Sign | Div { .. } | FloorDiv | Pow | SquaredDifference | AddN => {
            computes(&[F32, I32])
        }
        UnsortedSegmentSum | UnsortedSegmentProd | UnsortedSegmentMax | UnsortedSegmentMin => {
            computes(&[F32, I32])
        }
        ArgMax { .. } | ArgMin { .. } => computes(&[F32, I32, Bool, I8, U8]),
        BitwiseXor | RightShift => computes(&[I32, I8, U8, I16, U16, U32]),
        LogicalAnd | LogicalOr | LogicalNot | ReduceAll { .. } | ReduceAny { .. } => {
            computes(&[Bool])
        }
        _ => computes(&[F32]),
    }
}

impl Call<'_> {
    /// The positions of the operands that hold elements, as opposed to sizes, indices or conditions.
    pub(super) fn data(self) -> Vec<usize> {
        use Op::*;
        let all = 0..self.operands.len();
        match self.op {
            Split { .. } | Fill | ScatterNd => vec![1],
            Select | SelectV2 | TransposeConv { .. } | Conv3dTranspose { .. } => {
                all.skip(1).collect()
            }
            OneHot { .. } => vec![2, 3],
            PadV2 => all.step_by(2).collect(),
            DynamicUpdateSlice => vec![0, 1],
            Pack { .. } | Concatenation { .. } | Range | Atan2 | AddN | BatchMatMul { .. } => {
                all.collect()
            }
            FullyConnected { .. } | Conv2d { .. } | DepthwiseConv2d { .. } | Conv3d { .. } => {
                all.collect()
            }
            op if op.is_broadcasting() => all.collect(),
            _ => all.take(1).collect(),
        }
    }
}

pub(super) fn fit_type(b: &mut Builder, call: Call) -> Outcome {
    if let (&Op::Cast { to }, &[x]) = (call.op, call.operands) {
        return fit_cast(b, x, to);
    }
    let (Some(kernel), data) = (kernel(call.op), call.data()) else {
        return Ok(None);
    };
    let dtype = b.dtype(call.operands[data[0]])?;
    let takes = |dtype| kernel.types.contains(&dtype);
    if dtype == TEXT && kernel.moves && data.len() == 1 && !takes_strings(b, call, takes(TEXT))? {
        return by_position(b, call, data[0]).map(Some);
    }
    if takes(dtype) {
        return Ok(None);
    }
    if dtype.is_index()
        && let Some(results) = integers::expand(b, call)?
    {
        return Ok(Some(results));
    }
    let (carrier, keeps_bits) = match dtype {
        F16 | Bf16 => (F32, false),
        Bool | I8 | U8 | I16 | U16 => (
            if kernel.moves && !takes(I32) {
                F32
            } else {
                I32
            },
            false,
        ),
        U32 => (I64, false),
        F64 | U64 if kernel.moves => (I64, true),
        _ => {
            let types: Vec<_> = kernel.types.iter().map(DType::to_string).collect();
            bail!(
                "LiteRT has no {} for {dtype}, only for {}",
                call.op.name(),
                types.join(", ")
            )
        }
    };
    let convert = |b: &mut Builder, x, to| {
        b.emit(
            if keeps_bits {
                Op::Bitcast { to }
            } else {
                Op::Cast { to }
            },
            &[x],
        )
    };
    let mut results = call.emit_changing(b, data, |b, x| convert(b, x, carrier))?;
    // The extreme of an empty segment is the end of the type's range.
    if let (Op::UnsortedSegmentMax | Op::UnsortedSegmentMin, Some((low, high))) =
        (call.op, integer_range(dtype))
    {
        results[0] = b.compute(clamp(results[0], low, high))?;
    }
    let restore = |(x, ty): (Value, &TensorType)| convert(b, x, ty.dtype);
    results
        .into_iter()
        .zip(call.results)
        .map(restore)
        .collect::<Result<_>>()
        .map(Some)
}

fn integer_range(dtype: DType) -> Option<(i64, i64)> {
    let count = 1i64 << (8 * dtype.size().filter(|_| dtype.is_integer())?);
    Some(if dtype.is_unsigned() {
        (0, count - 1)
    } else {
        (-count / 2, count / 2 - 1)
    })
}

/// CAST knows no `u64`, whose bits are those of an `i64` for all that integer casts care.
fn fit_cast(b: &mut Builder, x: Value, to: DType) -> Outcome {
    let from = b.dtype(x)?;
    let result = match (from, to) {
        (U64, _) if to.is_integer() => b
            .emit(Op::Bitcast { to: I64 }, &[x])
            .and_then(|x| b.cast(x, to)),
        (_, U64) if from.is_integer() => b
            .cast(x, I64)
            .and_then(|x| b.emit(Op::Bitcast { to }, &[x])),
        (U64 | TEXT, _) | (_, U64 | TEXT) => bail!("LiteRT cannot cast {from} to {to}"),
        (C64, _) | (_, C64) | (F32, _) | (_, F32) => return Ok(None),
        (F16 | Bf16, _) | (_, F16 | Bf16) => b.cast(x, F32).and_then(|x| b.cast(x, to)),
        _ => return Ok(None),
    };
    super::instead(result)
}

/// GATHER takes strings only as a vector.
fn takes_strings(b: &Builder, call: Call, has_kernel: bool) -> Result<bool> {
    Ok(has_kernel && (!matches!(call.op, Op::Gather { .. }) || b.rank(call.operands[0])? == 1))
}

/// Moves the positions of the elements instead, and then gathers the elements.
fn by_position(b: &mut Builder, call: Call, data: usize) -> Result<Values> {
    if matches!(call.op, Op::Pad | Op::MatrixDiag | Op::SpaceToBatchNd) {
        bail!("LiteRT has no {} for strings", call.op.name());
    }
    let flat = b.reshape(call.operands[data], &[-1])?;
    let moved = call.emit_changing(b, [data], |b, x| {
        let operands = [b.positions(flat, 0)?, b.shape(x)?];
        b.emit(Op::Reshape, &operands)
    })?;
    moved
        .into_iter()
        .map(|positions| b.gather(flat, positions, 0))
        .collect()
}
