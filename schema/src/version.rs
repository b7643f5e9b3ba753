//! The version that an operator declares. It tells a runtime which types and options the file relies on.

use crate::model::Tensor;
use crate::{Activation, DType, Op};

/// The lowest version of `op` that takes these operands and gives this first result.
pub(crate) fn version(op: &Op, inputs: &[Option<&Tensor>], output: Option<&Tensor>) -> i32 {
    use DType::{Bf16, Bool, C64, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32};
    use Op::*;

    let input = |index: usize| inputs.get(index).copied().flatten();
    let dtype = |index: usize| input(index).map(|tensor| tensor.dtype);
    let rank = |index: usize| input(index).map_or(0, |tensor| tensor.shape.len());
    let output = output.map(|tensor| tensor.dtype);
    let of = |dtype: Option<DType>, versions: &[(DType, i32)]| {
        versions
            .iter()
            .find(|entry| Some(entry.0) == dtype)
            .map_or(1, |entry| entry.1)
    };
    let by_type = |versions: &[(DType, i32)]| of(dtype(0), versions);
    let when = |needed: bool, version: i32| if needed { version } else { 1 };
    let per_channel = |index| {
        input(index)
            .and_then(|x| x.quantization.as_ref())
            .is_some_and(|q| q.scales.len() > 1)
    };
    let hybrid = dtype(0) == Some(F32) && dtype(1) == Some(I8);
    let broadcasts_rank_5 =
        rank(0).max(rank(1)) > 4 && input(0).map(|x| &x.shape) != input(1).map(|x| &x.shape);

    let needs: &[i32] = match op {
        Abs => &[by_type(&[(I8, 2), (U8, 2), (I16, 4), (I32, 5)])],
        Add { .. } => &[by_type(&[(I8, 2), (I16, 3), (I64, 4)])],
        Sub { .. } => &[
            by_type(&[(I8, 2), (I64, 4), (I16, 5)]),
            when(broadcasts_rank_5, 3),
        ],
        Mul { .. } => &[by_type(&[(I8, 3), (I16, 4), (I64, 5), (C64, 6), (U32, 7)])],
        Div { .. } => &[when(broadcasts_rank_5, 2)],
        Maximum | Minimum => &[by_type(&[(I8, 2), (I16, 4)]), when(broadcasts_rank_5, 3)],
        FloorDiv => &[by_type(&[(F32, 2), (I8, 3), (I16, 3)])],
        FloorMod | Exp | Log | Sqrt | ReduceProd { .. } => &[by_type(&[(I8, 2), (I16, 2)])],
        Sign => &[by_type(&[(I32, 2)])],
        Equal | NotEqual => &[by_type(&[(I8, 2), (DType::String, 3)])],
        Less
        | LessEqual
        | Greater
        | GreaterEqual
        | SquaredDifference
        | Sum { .. }
        | LogSoftmax
        | TopKV2 => &[by_type(&[(I8, 2)])],
        SpaceToDepth { .. }
        | DepthToSpace { .. }
        | SplitV { .. }
        | L2Normalization { .. }
        | Gelu { .. } => &[by_type(&[(I8, 2)])],
        Tanh | Logistic | Relu | Relu6 | Rsqrt | Softmax { .. } | MirrorPad { .. } => {
            &[by_type(&[(I8, 2), (I16, 3)])]
        }
        Mean { .. }
        | ReduceMax { .. }
        | ReduceMin { .. }
        | MaxPool2d { .. }
        | AveragePool2d { .. } => &[by_type(&[(I8, 2), (I16, 3)])],
        LeakyRelu { .. } => &[by_type(&[(I16, 2)])],
        Concatenation { .. } | Pack { .. } => &[by_type(&[(I8, 2), (I16, 3), (U32, 4)])],
        Unpack { .. } => &[by_type(&[(I8, 2), (U8, 2), (Bool, 3), (I16, 4)])],
        Split { .. } => &[of(dtype(1), &[(I8, 2), (I32, 3), (I16, 4)])],
        Select => &[when(rank(0).max(rank(1)) > 4, 3)],
        ArgMax { .. } | ArgMin { .. } => &[by_type(&[(I8, 2), (Bool, 3)])],
        Cast { .. } => {
            let versions = [(U32, 2), (I8, 3), (U16, 4), (F64, 5), (F16, 5), (Bf16, 7)];
            &[by_type(&versions), of(output, &versions)]
        }
        Quantize { .. } => &[of(output, &[(I16, 2)])],
        Dequantize => &[
            by_type(&[(I8, 2), (I16, 3), (F16, 3)]),
            when(per_channel(0), 5),
        ],
        FakeQuant { narrow_range, .. } => &[when(*narrow_range, 2)],
        Transpose => &[
            by_type(&[(I8, 2), (Bool, 3), (I16, 5)]),
            when(rank(0) > 4, 4),
            when(rank(0) > 5, 6),
        ],
        Slice => &[
            by_type(&[(I8, 2), (DType::String, 3), (I16, 4), (U32, 6)]),
            when(rank(0) > 4, 5),
        ],
        StridedSlice {
            ellipsis_mask,
            new_axis_mask,
            offset,
            ..
        } => &[
            by_type(&[(I8, 2), (Bool, 3), (DType::String, 5), (U32, 7)]),
            when(rank(0) > 4, 4),
            when(ellipsis_mask | new_axis_mask != 0, 6),
            when(*offset, 8),
        ],
        DynamicUpdateSlice => &[by_type(&[(F16, 3), (I16, 4)]), of(dtype(2), &[(I64, 2)])],
        Pad | PadV2 => &[
            by_type(&[(I8, 2), (I16, 3), (Bool, 5)]),
            when(rank(0) > 4, 4),
        ],
        ReverseV2 => &[by_type(&[(Bool, 2), (I8, 3)])],
        Tile => &[by_type(&[(DType::String, 2), (I8, 3)])],
        Squeeze { .. } => &[by_type(&[(DType::String, 2)])],
        Fill => &[of(
            dtype(1),
            &[(Bool, 2), (DType::String, 2), (I8, 3), (I16, 3), (F16, 4)],
        )],
        Range => &[by_type(&[(I64, 2)])],
        // LiteRT registers no version 1.
        BroadcastTo => &[2, by_type(&[(I8, 3), (I16, 3)])],
        SpaceToBatchNd | BatchToSpaceNd => &[by_type(&[(I8, 2), (I16, 4)]), when(rank(0) != 4, 3)],
        Gather { batch_dims, .. } => &[
            by_type(&[(I8, 2), (Bool, 3), (I16, 4)]),
            when(*batch_dims != 0, 5),
        ],
        GatherNd => &[by_type(&[(DType::String, 2), (I16, 3), (Bool, 5)])],
        EmbeddingLookup => &[when(per_channel(1), 4)],
        SparseToDense { .. } => &[of(dtype(2), &[(I64, 2), (I8, 3), (U8, 3)])],
        Where => &[when(dtype(0) != Some(Bool), 2)],
        ResizeBilinear {
            half_pixel_centers, ..
        } => &[by_type(&[(I8, 2), (I16, 4)]), when(*half_pixel_centers, 3)],
        ResizeNearestNeighbor {
            align_corners,
            half_pixel_centers,
        } => &[
            by_type(&[(I8, 2), (I16, 4)]),
            when(align_corners | half_pixel_centers, 3),
        ],
        BatchMatMul {
            asymmetric_inputs, ..
        } => &[
            by_type(&[(I8, 2), (I16, 3)]),
            when(hybrid && *asymmetric_inputs, 4),
        ],
        FullyConnected {
            keep_dims,
            asymmetric_inputs,
            ..
        } => &[
            by_type(&[(I8, 4), (I16, 7)]),
            when(hybrid, 3),
            when(*keep_dims, 5),
            when(inputs.len() == 2, 6),
            when(hybrid && *asymmetric_inputs, 9),
            when(hybrid && per_channel(1), 12),
        ],
        Conv2d { .. } => {
            let channels = |index: usize| input(index).and_then(|tensor| tensor.shape.last());
            &[
                by_type(&[(I8, 3), (I16, 4)]),
                when(hybrid, 2),
                when(hybrid && per_channel(1), 5),
                when(rank(0) == 4 && channels(0) > channels(1), 6),
            ]
        }
        DepthwiseConv2d {
            dilation_w,
            dilation_h,
            ..
        } => &[
            by_type(&[(I8, 3), (I16, 5)]),
            when((*dilation_w, *dilation_h) != (1, 1), 2),
            when(hybrid, 4),
            when(hybrid && per_channel(1), 6),
        ],
        TransposeConv { activation, .. } => &[
            of(dtype(1), &[(I8, 2)]),
            when(input(3).is_some(), 3),
            when(*activation != Activation::None, 4),
        ],
        UnidirectionalSequenceLstm {
            asymmetric_inputs, ..
        } => &[when(
            dtype(0) == Some(F32) && dtype(2) == Some(I8),
            if *asymmetric_inputs { 3 } else { 2 },
        )],
        _ => &[],
    };
    needs.iter().copied().max().unwrap_or(1)
}
