//! The table of builtin operators. `op.rs` explains the form of a row.
//!
//! A version tells a runtime which types and options a file relies on. The numbers are LiteRT's.

use std::hash::{Hash, Hasher};

use crate::DType::{Bf16, Bool, C64, F16, F32, F64, I4, I8, I16, I32, I64, U8, U16, U32};
use crate::declared::{Declared, bias_type, broadcast_beyond_rank_4, hybrid};
use crate::op::{builtins, operand};
use crate::option_value::OptionValue;
use crate::roles::{Class, Count, Operand, Role};
use crate::shape::slicing::Masks;
use crate::shape::window::Window;
use crate::shape::{
    Args, Inferred, ShapeError, elementwise::*, features, indexing, layout, linear, recurrent,
    reduction, slicing, window,
};
use crate::{Activation, Combiner, DType, LshKind, Padding, wire};

/// Gives the closures in the table their argument type.
fn rule(rule: impl FnOnce(Args) -> Inferred, operands: Args) -> Inferred {
    rule(operands)
}

builtins! {
    // Elementwise, one operand
    Abs(x: Data) [Elementwise] = ABS(101), same,
        versions { 2: x.is_any([I8, U8]), 4: x.is(I16), 5: x.is(I32) };
    Ceil(x: Data) [Elementwise] = CEIL(104), same, versions {};
    Cos(x: Data) [Elementwise] = COS(108), same, versions {};
    Elu(x: Data) [Elementwise] = ELU(111), same, versions {};
    Exp(x: Data) [Elementwise] = EXP(47), same, versions { 2: x.is_any([I8, I16]) };
    Floor(x: Data) [Elementwise] = FLOOR(8), same, versions {};
    Gelu(x: Data) [Elementwise] { approximate: bool } in Gelu(GeluOptions)
        = GELU(150), same, versions { 2: x.is(I8) };
    HardSwish(x: Data) [Elementwise] = HARD_SWISH(117), same, versions {};
    LeakyRelu(x: Data) [Elementwise] { alpha: f32 } in LeakyRelu(LeakyReluOptions)
        = LEAKY_RELU(98), same, versions { 2: x.is(I16) };
    Log(x: Data) [Elementwise] = LOG(73), same, versions { 2: x.is_any([I8, I16]) };
    LogicalNot(x: Data) [Elementwise] = LOGICAL_NOT(87), same, versions {};
    Logistic(x: Data) [Elementwise] = LOGISTIC(14), same, versions { 2: x.is(I8), 3: x.is(I16) };
    Neg(x: Data) [Elementwise] = NEG(59), same, versions {};
    Relu(x: Data) [Elementwise] = RELU(19), same, versions { 2: x.is(I8), 3: x.is(I16) };
    Relu0To1(x: Data) [Elementwise] = RELU_0_TO_1(152), same, versions {};
    Relu6(x: Data) [Elementwise] = RELU6(21), same, versions { 2: x.is(I8), 3: x.is(I16) };
    ReluN1To1(x: Data) [Elementwise] = RELU_N1_TO_1(20), same, versions {};
    /// Halves go to the even neighbour.
    Round(x: Data) [Elementwise] = ROUND(116), same, versions {};
    Rsqrt(x: Data) [Elementwise] = RSQRT(76), same, versions { 2: x.is(I8), 3: x.is(I16) };
    Sign(x: Data) [Elementwise] = SIGN(158), same, versions { 2: x.is(I32) };
    Sin(x: Data) [Elementwise] = SIN(66), same, versions {};
    Sqrt(x: Data) [Elementwise] = SQRT(75), same, versions { 2: x.is_any([I8, I16]) };
    Square(x: Data) [Elementwise] = SQUARE(92), same, versions {};
    Tanh(x: Data) [Elementwise] = TANH(28), same, versions { 2: x.is(I8), 3: x.is(I16) };
    ZerosLike(x: Data) [Elementwise] = ZEROS_LIKE(93), same, versions {};

    // Conversions
    Bitcast(x: Data) -> to = BITCAST(159), |x| bitcast(x, to), versions {};
    Bucketize(x: Data) [Elementwise] { boundaries: Vec<f32> } in Bucketize(BucketizeOptions)
        = BUCKETIZE(147), |x| convert(x, I32), versions {};
    Cast(x: Data) [Elementwise] -> to = CAST(53), |x| convert(x, to),
        versions {
            2: x.is(U32) || to == U32,
            3: x.is(I8) || to == I8,
            4: x.is(U16) || to == U16,
            5: x.is(F64) || to == F64,
            5: x.is(F16) || to == F16,
            6: x.is(I4),
            7: x.is(Bf16) || to == Bf16,
        };
    ComplexAbs(x: Data) [Elementwise] = COMPLEX_ABS(135), complex_part, versions {};
    Dequantize(x: Data) = DEQUANTIZE(6), |x| convert(x, F32),
        versions { 2: x.is(I8), 3: x.is_any([I16, F16]), 5: x.is_per_channel(), 6: x.is(I4) };
    FakeQuant(x: Data) [Elementwise] { min: f32, max: f32, bits: i32, narrow_range: bool }
        in FakeQuant(FakeQuantOptions)
        = FAKE_QUANT(80), same, versions { 2: narrow_range };
    Imag(x: Data) [Elementwise] = IMAG(133), complex_part, versions {};
    Quantize(x: Data) -> to = QUANTIZE(114), |x| convert(x, to),
        versions { 2: to == I16, 4: x.is(I4) || to == I4 };
    Real(x: Data) [Elementwise] = REAL(134), complex_part, versions {};

    // Elementwise, several operands
    Add(x: Data, y: Data) [Broadcasts] { activation: Activation } in Add(AdditiveOptions)
        = ADD(0), arithmetic,
        versions { 2: x.is(I8), 3: x.is(I16), 4: x.is(I64) };
    AddN(first: Data, rest: Vec<Data>) = ADD_N(106), alike, versions {};
    /// Does not broadcast.
    Atan2(y: Data, x: Data) = ATAN2(156), alike, versions {};
    BitwiseXor(x: Data, y: Data) [Broadcasts] = BITWISE_XOR(160), arithmetic, versions {};
    /// Integer quotients round toward zero.
    Div(x: Data, y: Data) [Broadcasts] { activation: Activation } in Div(FusedOptions)
        = DIV(42), arithmetic, versions { 2: broadcast_beyond_rank_4(x, y) };
    Equal(x: Data, y: Data) [Broadcasts, Compares] = EQUAL(71), comparison,
        versions { 2: x.is(I8), 3: x.is(DType::String) };
    FloorDiv(x: Data, y: Data) [Broadcasts] = FLOOR_DIV(90), arithmetic,
        versions { 2: x.is(F32), 3: x.is_any([I8, I16]) };
    FloorMod(x: Data, y: Data) [Broadcasts] = FLOOR_MOD(95), arithmetic,
        versions { 2: x.is_any([I8, I16]) };
    Greater(x: Data, y: Data) [Broadcasts, Compares] = GREATER(61), comparison,
        versions { 2: x.is(I8) };
    GreaterEqual(x: Data, y: Data) [Broadcasts, Compares] = GREATER_EQUAL(62), comparison,
        versions { 2: x.is(I8) };
    Less(x: Data, y: Data) [Broadcasts, Compares] = LESS(58), comparison, versions { 2: x.is(I8) };
    LessEqual(x: Data, y: Data) [Broadcasts, Compares] = LESS_EQUAL(63), comparison,
        versions { 2: x.is(I8) };
    LogicalAnd(x: Data, y: Data) [Broadcasts] = LOGICAL_AND(86), arithmetic, versions {};
    LogicalOr(x: Data, y: Data) [Broadcasts] = LOGICAL_OR(84), arithmetic, versions {};
    Maximum(x: Data, y: Data) [Broadcasts] = MAXIMUM(55), arithmetic,
        versions { 2: x.is(I8), 3: broadcast_beyond_rank_4(x, y), 4: x.is(I16) };
    Minimum(x: Data, y: Data) [Broadcasts] = MINIMUM(57), arithmetic,
        versions { 2: x.is(I8), 3: broadcast_beyond_rank_4(x, y), 4: x.is(I16) };
    Mul(x: Data, y: Data) [Broadcasts] { activation: Activation } in Mul(FusedOptions)
        = MUL(18), arithmetic,
        versions { 3: x.is(I8), 4: x.is(I16), 5: x.is(I64), 6: x.is(C64), 7: x.is(U32) };
    NotEqual(x: Data, y: Data) [Broadcasts, Compares] = NOT_EQUAL(72), comparison,
        versions { 2: x.is(I8), 3: x.is(DType::String) };
    Pow(x: Data, y: Data) [Broadcasts] = POW(78), arithmetic, versions {};
    Prelu(x: Data, slopes: Weights) [Broadcasts] = PRELU(54), arithmetic, versions {};
    RightShift(x: Data, y: Data) [Broadcasts] = RIGHT_SHIFT(161), arithmetic, versions {};
    /// The condition is a scalar, picks rows, or has the shape of the others.
    Select(condition: Condition, x: Data, y: Data) [Moves] = SELECT(64), select_rows,
        versions { 3: condition.rank() > 4 || x.rank() > 4 };
    SelectV2(condition: Condition, x: Data, y: Data) [Broadcasts, Moves] = SELECT_V2(123), select,
        versions {};
    SquaredDifference(x: Data, y: Data) [Broadcasts] = SQUARED_DIFFERENCE(99), arithmetic,
        versions { 2: x.is(I8) };
    Sub(x: Data, y: Data) [Broadcasts] { activation: Activation } in Sub(AdditiveOptions)
        = SUB(41), arithmetic,
        versions { 2: x.is(I8), 3: broadcast_beyond_rank_4(x, y), 4: x.is(I64), 5: x.is(I16) };

    // Along axes: `(x, axes)`, or the last axis where there is one operand
    ArgMax(x: Data, axis: Index) { index_type: DType } in ArgMax(IndexOptions)
        = ARG_MAX(56), |x| reduction::arg(x, index_type),
        versions { 2: x.is(I8), 3: x.is(Bool) };
    ArgMin(x: Data, axis: Index) { index_type: DType } in ArgMin(IndexOptions)
        = ARG_MIN(79), |x| reduction::arg(x, index_type),
        versions { 2: x.is(I8), 3: x.is(Bool) };
    Cumsum(x: Data, axis: Index) { exclusive: bool, reverse: bool } in Cumsum(CumsumOptions)
        = CUMSUM(128), same, versions {};
    L2Normalization(x: Data) { activation: Activation } in L2Norm(FusedOptions)
        = L2_NORMALIZATION(11), same, versions { 2: x.is(I8) };
    LocalResponseNormalization(x: Data) { radius: i32, bias: f32, alpha: f32, beta: f32 }
        in LocalResponseNormalization(LocalResponseNormalizationOptions)
        = LOCAL_RESPONSE_NORMALIZATION(13), same, versions {};
    LogSoftmax(x: Data) = LOG_SOFTMAX(50), same, versions { 2: x.is(I8) };
    Mean(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = MEAN(40), |x| reduction::reduce(x, keep_dims),
        versions { 2: x.is(I8), 3: x.is(I16) };
    ReduceAll(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_ALL(140), |x| reduction::reduce(x, keep_dims), versions {};
    ReduceAny(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_ANY(91), |x| reduction::reduce(x, keep_dims), versions {};
    ReduceMax(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_MAX(82), |x| reduction::reduce(x, keep_dims),
        versions { 2: x.is(I8), 3: x.is(I16) };
    ReduceMin(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_MIN(89), |x| reduction::reduce(x, keep_dims),
        versions { 2: x.is(I8), 3: x.is(I16) };
    ReduceProd(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_PROD(81), |x| reduction::reduce(x, keep_dims),
        versions { 2: x.is_any([I8, I16]) };
    Softmax(x: Data) { beta: f32 } in Softmax(SoftmaxOptions)
        = SOFTMAX(25), same, versions { 2: x.is(I8), 3: x.is(I16) };
    Sum(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = SUM(74), |x| reduction::reduce(x, keep_dims), versions { 2: x.is(I8) };
    /// `(x, k)` to values and indices.
    TopKV2(x: Data, k: Index) = TOPK_V2(48), reduction::top_k, versions { 2: x.is(I8) };

    // Shapes and layout
    BatchToSpaceNd(x: Data, block: Index, crops: Index) [Moves]
        = BATCH_TO_SPACE_ND(37), layout::batch_to_space,
        versions { 2: x.is(I8), 3: x.rank() != 4, 4: x.is(I16) };
    BroadcastArgs(x: Data, y: Data) = BROADCAST_ARGS(145), layout::broadcast_args, versions {};
    /// LiteRT registers no version 1.
    BroadcastTo(x: Data, shape: Index) [Moves] = BROADCAST_TO(130), layout::broadcast_to,
        versions { 2: true, 3: x.is_any([I8, I16]) };
    Concatenation(first: Data, rest: Vec<Data>) [Moves] { axis: i32, activation: Activation }
        in Concatenation(ConcatenationOptions)
        = CONCATENATION(2), |x| layout::concatenation(x, axis),
        versions { 2: first.is(I8), 3: first.is(I16), 4: first.is(U32) };
    DepthToSpace(x: Data) [Moves] { block: i32 } in DepthToSpace(BlockOptions)
        = DEPTH_TO_SPACE(5), |x| layout::depth_to_space(x, block),
        versions { 2: x.is(I8) };
    /// Spreads the elements apart, with `value` between them.
    Dilate(x: Data, dilations: Index, value: Data) [Moves] = DILATE(203), layout::dilate,
        versions {};
    ExpandDims(x: Data, axis: Index) [Reshapes] = EXPAND_DIMS(70), layout::expand_dims, versions {};
    Fill(shape: Index, value: Data) [Moves] = FILL(94), layout::fill,
        versions {
            2: value.is_any([Bool, DType::String]),
            3: value.is_any([I8, I16]),
            4: value.is(F16),
        };
    MirrorPad(x: Data, paddings: Index) [Moves] { symmetric: bool } in MirrorPad(MirrorPadOptions)
        = MIRROR_PAD(100), layout::pad, versions { 2: x.is(I8), 3: x.is(I16) };
    Pack(first: Data, rest: Vec<Data>) [Moves] { count: i32, axis: i32 } in Pack(PackOptions)
        = PACK(83), |x| layout::pack(x, count, axis),
        versions { 2: first.is(I8), 3: first.is(I16), 4: first.is(U32) };
    Pad(x: Data, paddings: Index) [Moves, Pads] = PAD(34), layout::pad,
        versions { 2: x.is(I8), 3: x.is(I16), 4: x.rank() > 4, 5: x.is(Bool) };
    PadV2(x: Data, paddings: Index, value: Option<Data>) [Moves] = PADV2(60), layout::pad,
        versions { 2: x.is(I8), 3: x.is(I16), 4: x.rank() > 4, 5: x.is(Bool) };
    Range(start: Data, limit: Data, step: Data) = RANGE(96), layout::range,
        versions { 2: start.is(I64) };
    Rank(x: Data) [Measures] = RANK(110), layout::rank, versions {};
    Reshape(x: Data, shape: Option<Index>) [Reshapes] = RESHAPE(22), layout::reshape, versions {};
    ReverseSequence(x: Data, lengths: Index) [Moves] { sequence_axis: i32, batch_axis: i32 }
        in ReverseSequence(ReverseSequenceOptions)
        = REVERSE_SEQUENCE(112), same, versions {};
    ReverseV2(x: Data, axes: Index) [Moves] = REVERSE_V2(105), same,
        versions { 2: x.is(Bool), 3: x.is(I8) };
    Shape(x: Data) [Measures] { index_type: DType } in Shape(IndexOptions)
        = SHAPE(77), |x| layout::shape(x, index_type), versions {};
    SpaceToBatchNd(x: Data, block: Index, paddings: Index) [Moves, Pads]
        = SPACE_TO_BATCH_ND(38), layout::space_to_batch,
        versions { 2: x.is(I8), 3: x.rank() != 4, 4: x.is(I16) };
    SpaceToDepth(x: Data) [Moves] { block: i32 } in SpaceToDepth(BlockOptions)
        = SPACE_TO_DEPTH(26), |x| layout::space_to_depth(x, block),
        versions { 2: x.is(I8) };
    Squeeze(x: Data) [Reshapes] { axes: Vec<i32> } in Squeeze(SqueezeOptions)
        = SQUEEZE(43), |x| layout::squeeze(x, &axes),
        versions { 2: x.is(DType::String) };
    Tile(x: Data, multiples: Index) [Moves] = TILE(69), layout::tile,
        versions { 2: x.is(DType::String), 3: x.is(I8) };
    Transpose(x: Data, permutation: Index) [Moves] = TRANSPOSE(39), layout::transpose,
        versions { 2: x.is(I8), 3: x.is(Bool), 4: x.rank() > 4, 5: x.is(I16), 6: x.rank() > 5 };

    // Slices
    /// The start is clamped so that the update fits.
    DynamicUpdateSlice(x: Data, update: Data, start: Index) [Moves]
        = DYNAMIC_UPDATE_SLICE(151), slicing::update_slice,
        versions { 2: start.is(I64), 3: x.is(F16), 4: x.is(I16) };
    Slice(x: Data, begin: Index, size: Index) [Moves] = SLICE(65), slicing::slice,
        versions {
            2: x.is(I8),
            3: x.is(DType::String),
            4: x.is(I16),
            5: x.rank() > 4,
            6: x.is(U32),
        };
    Split(axis: Index, x: Data) [Moves] { count: i32 } in Split(SplitOptions)
        = SPLIT(49), |x| slicing::split(x, count),
        versions { 2: x.is(I8), 3: x.is(I32), 4: x.is(I16) };
    SplitV(x: Data, sizes: Index, axis: Index) [Moves] { count: i32 } in SplitV(SplitOptions)
        = SPLIT_V(102), |x| slicing::split_sizes(x, count),
        versions { 2: x.is(I8) };
    /// With `offset`, `end` counts from `begin`.
    StridedSlice(x: Data, begin: Index, end: Index, strides: Index) [Moves] {
        begin_mask: i32, end_mask: i32, ellipsis_mask: i32, new_axis_mask: i32, shrink_mask: i32,
        offset: bool,
    } in StridedSlice(StridedSliceOptions) = STRIDED_SLICE(45),
        |x| slicing::strided_slice(x, Masks { begin: begin_mask, end: end_mask,
            ellipsis: ellipsis_mask, new_axis: new_axis_mask, shrink: shrink_mask, offset }),
        versions {
            2: x.is(I8),
            3: x.is(Bool),
            4: x.rank() > 4,
            5: x.is(DType::String),
            6: ellipsis_mask != 0 || new_axis_mask != 0,
            7: x.is(U32),
            8: offset,
        };
    Unpack(x: Data) [Moves] { count: i32, axis: i32 } in Unpack(PackOptions)
        = UNPACK(88), |x| slicing::unpack(x, count, axis),
        versions { 2: x.is_any([I8, U8]), 3: x.is(Bool), 4: x.is(I16) };

    // Indexing
    EmbeddingLookup(ids: Index, table: Data) [Moves]
        = EMBEDDING_LOOKUP(7), indexing::embedding_lookup,
        versions { 4: table.is_per_channel() || table.is(I4) };
    Gather(x: Data, indices: Index) [Moves] { axis: i32, batch_dims: i32 } in Gather(GatherOptions)
        = GATHER(36), |x| indexing::gather(x, axis, batch_dims),
        versions { 2: x.is(I8), 3: x.is(Bool), 4: x.is(I16), 5: batch_dims != 0, 7: x.is(I4) };
    GatherNd(x: Data, indices: Index) [Moves] = GATHER_ND(107), indexing::gather_nd,
        versions { 2: x.is(DType::String), 3: x.is(I16), 5: x.is(Bool) };
    MatrixDiag(diagonal: Data) [Moves, Pads] = MATRIX_DIAG(113), indexing::matrix_diag, versions {};
    MatrixSetDiag(x: Data, diagonal: Data) [Moves] = MATRIX_SET_DIAG(115), same, versions {};
    /// Gives indices, padded to the limit, and their count.
    NonMaxSuppressionV4(boxes: Data, scores: Data, limit: Index, overlap: Data, least_score: Data)
        = NON_MAX_SUPPRESSION_V4(120), |x| indexing::suppression(x, false), versions {};
    /// As V4, with sigma as a last operand and the scores as a second result.
    NonMaxSuppressionV5(
        boxes: Data, scores: Data, limit: Index, overlap: Data, least_score: Data, sigma: Data,
    )
        = NON_MAX_SUPPRESSION_V5(121), |x| indexing::suppression(x, true), versions {};
    OneHot(indices: Index, depth: Index, on: Data, off: Data) [Moves] { axis: i32 }
        in OneHot(OneHotOptions)
        = ONE_HOT(85), |x| indexing::one_hot(x, axis), versions {};
    /// Updates of one place add up.
    ScatterNd(indices: Index, updates: Data, shape: Index)
        = SCATTER_ND(122), |x| indexing::shaped_by(x, 2, 1), versions {};
    SegmentSum(x: Data, sorted_ids: Index) = SEGMENT_SUM(125), indexing::sorted_segments,
        versions {};
    SparseToDense(indices: Index, shape: Index, values: Data, default: Data) { validate: bool }
        in SparseToDense(SparseToDenseOptions)
        = SPARSE_TO_DENSE(68), |x| indexing::shaped_by(x, 1, 2),
        versions { 2: values.is(I64), 3: values.is_any([I8, U8]) };
    Unique(x: Data) { index_type: DType } in Unique(UniqueOptions)
        = UNIQUE(103), |x| indexing::unique(x, index_type), versions {};
    UnsortedSegmentMax(x: Data, ids: Index, count: Index)
        = UNSORTED_SEGMENT_MAX(154), indexing::segments, versions {};
    UnsortedSegmentMin(x: Data, ids: Index, count: Index)
        = UNSORTED_SEGMENT_MIN(157), indexing::segments, versions {};
    UnsortedSegmentProd(x: Data, ids: Index, count: Index)
        = UNSORTED_SEGMENT_PROD(153), indexing::segments, versions {};
    UnsortedSegmentSum(x: Data, ids: Index, count: Index)
        = UNSORTED_SEGMENT_SUM(155), indexing::segments, versions {};
    Where(x: Data) = WHERE(109), indexing::coordinates, versions { 2: !x.is(Bool) };

    // Products
    BatchMatMul(x: Data, y: Data) [Product] { adj_x: bool, adj_y: bool, asymmetric_inputs: bool }
        in BatchMatMul(BatchMatMulOptions)
        = BATCH_MATMUL(126), |x| linear::batch_mat_mul(x, adj_x, adj_y),
        versions { 2: x.is(I8), 3: x.is(I16), 4: hybrid(x, y) && asymmetric_inputs };
    /// `(x, weights [out, in], bias?)`. Without `keep_dims`, the result is a matrix.
    FullyConnected(x: Data, weights: Weights<0>, bias: Option<Bias>) [Product]
        { activation: Activation, shuffled_weights: bool, keep_dims: bool, asymmetric_inputs: bool }
        in FullyConnected(FullyConnectedOptions)
        = FULLY_CONNECTED(9), |x| linear::fully_connected(x, keep_dims),
        versions {
            2: shuffled_weights,
            3: hybrid(x, weights),
            4: x.is(I8),
            5: keep_dims,
            6: bias.is_left_out(),
            7: x.is(I16),
            9: hybrid(x, weights) && asymmetric_inputs,
            10: weights.is(I4),
            // A 32-bit bias needs no new version: the default kernels always read it as such.
            11: bias_type(x, weights, bias) == Some(I64),
            12: hybrid(x, weights) && weights.is_per_channel(),
            13: x.is(I16) && weights.is(I4),
        };
    Rfft2d(x: Data, lengths: Index) = RFFT2D(131), linear::rfft2d, versions {};

    // Recurrent layers. An LSTM's gates are i (input), f (forget), c (candidate) and o (output).
    /// LiteRT needs all 48 operands to be listed, absent or not.
    BidirectionalSequenceLstm(
        x: Data, fw_input_i: Option<Weights>, fw_input_f: Weights, fw_input_c: Weights,
        fw_input_o: Weights, fw_recurrent_i: Option<Weights>, fw_recurrent_f: Weights,
        fw_recurrent_c: Weights, fw_recurrent_o: Weights, fw_peephole_i: Option<Weights>,
        fw_peephole_f: Option<Weights>, fw_peephole_o: Option<Weights>, fw_bias_i: Option<Bias>,
        fw_bias_f: Bias, fw_bias_c: Bias, fw_bias_o: Bias, fw_projection: Option<Weights>,
        fw_projection_bias: Option<Bias>, bw_input_i: Option<Weights>, bw_input_f: Weights,
        bw_input_c: Weights, bw_input_o: Weights, bw_recurrent_i: Option<Weights>,
        bw_recurrent_f: Weights, bw_recurrent_c: Weights, bw_recurrent_o: Weights,
        bw_peephole_i: Option<Weights>, bw_peephole_f: Option<Weights>,
        bw_peephole_o: Option<Weights>, bw_bias_i: Option<Bias>, bw_bias_f: Bias, bw_bias_c: Bias,
        bw_bias_o: Bias, bw_projection: Option<Weights>, bw_projection_bias: Option<Bias>,
        fw_hidden: State, fw_cell: State, bw_hidden: State, bw_cell: State, aux: Option<Data>,
        fw_aux_i: Option<Weights>, fw_aux_f: Option<Weights>, fw_aux_c: Option<Weights>,
        fw_aux_o: Option<Weights>, bw_aux_i: Option<Weights>, bw_aux_f: Option<Weights>,
        bw_aux_c: Option<Weights>, bw_aux_o: Option<Weights>,
    ) {
        activation: Activation, cell_clip: f32, projection_clip: f32, merge_outputs: bool,
        time_major: bool, asymmetric_inputs: bool,
    } in BidirectionalSequenceLstm(BidirectionalSequenceLstmOptions)
        = BIDIRECTIONAL_SEQUENCE_LSTM(52), |x| recurrent::bidirectional_lstm(x, merge_outputs),
        versions { 2: hybrid(x, fw_input_f), 3: hybrid(x, fw_input_f) && asymmetric_inputs };
    /// LiteRT needs all 12 operands to be listed, absent or not.
    BidirectionalSequenceRnn(
        x: Data, fw_weights: Weights, fw_recurrent: Weights, fw_bias: Bias, fw_hidden: State,
        bw_weights: Weights, bw_recurrent: Weights, bw_bias: Bias, bw_hidden: State,
        aux: Option<Data>, fw_aux: Option<Weights>, bw_aux: Option<Weights>,
    ) { time_major: bool, activation: Activation, merge_outputs: bool, asymmetric_inputs: bool }
        in BidirectionalSequenceRnn(BidirectionalSequenceRnnOptions)
        = BIDIRECTIONAL_SEQUENCE_RNN(46), |x| recurrent::bidirectional_rnn(x, merge_outputs),
        versions { 2: hybrid(x, fw_weights), 3: hybrid(x, fw_weights) && asymmetric_inputs };
    /// One step. The `basic` form has five other operands, and does not fit this row.
    Lstm(
        x: Data, input_i: Option<Weights>, input_f: Weights, input_c: Weights, input_o: Weights,
        recurrent_i: Option<Weights>, recurrent_f: Weights, recurrent_c: Weights,
        recurrent_o: Weights, peephole_i: Option<Weights>, peephole_f: Option<Weights>,
        peephole_o: Option<Weights>, bias_i: Option<Bias>, bias_f: Bias, bias_c: Bias, bias_o: Bias,
        projection: Option<Weights>, projection_bias: Option<Bias>, hidden: State, cell: State,
        norm_i: Option<Weights>, norm_f: Option<Weights>, norm_c: Option<Weights>,
        norm_o: Option<Weights>,
    ) {
        activation: Activation, cell_clip: f32, projection_clip: f32, basic: bool,
        asymmetric_inputs: bool,
    } in Lstm(LstmOptions)
        = LSTM(16), |x| recurrent::lstm(x, basic),
        versions { 2: basic, 3: hybrid(x, input_f), 4: hybrid(x, input_f) && asymmetric_inputs };
    /// One step.
    Rnn(x: Data, weights: Weights, recurrent: Weights, bias: Bias, hidden: State)
        { activation: Activation, asymmetric_inputs: bool } in Rnn(RnnOptions)
        = RNN(24), recurrent::rnn,
        versions { 2: hybrid(x, weights), 3: hybrid(x, weights) && asymmetric_inputs };
    Svdf(x: Data, feature_weights: Weights, time_weights: Weights, bias: Option<Bias>, state: State)
        { rank: i32, activation: Activation, asymmetric_inputs: bool } in Svdf(SvdfOptions)
        = SVDF(27), |x| recurrent::svdf(x, rank),
        versions {
            2: hybrid(x, feature_weights),
            3: x.is(I8),
            4: hybrid(x, feature_weights) && asymmetric_inputs,
        };
    UnidirectionalSequenceLstm(
        x: Data, input_i: Option<Weights>, input_f: Weights, input_c: Weights, input_o: Weights,
        recurrent_i: Option<Weights>, recurrent_f: Weights, recurrent_c: Weights,
        recurrent_o: Weights, peephole_i: Option<Weights>, peephole_f: Option<Weights>,
        peephole_o: Option<Weights>, bias_i: Option<Bias>, bias_f: Bias, bias_c: Bias, bias_o: Bias,
        projection: Option<Weights>, projection_bias: Option<Bias>, hidden: State, cell: State,
        norm_i: Option<Weights>, norm_f: Option<Weights>, norm_c: Option<Weights>,
        norm_o: Option<Weights>,
    ) {
        activation: Activation, cell_clip: f32, projection_clip: f32, time_major: bool,
        asymmetric_inputs: bool, diagonal: bool,
    } in UnidirectionalSequenceLstm(UnidirectionalSequenceLstmOptions)
        = UNIDIRECTIONAL_SEQUENCE_LSTM(44), recurrent::sequence_lstm,
        versions { 2: hybrid(x, input_f), 3: hybrid(x, input_f) && asymmetric_inputs, 4: diagonal };
    UnidirectionalSequenceRnn(
        x: Data, weights: Weights, recurrent: Weights, bias: Bias, hidden: State,
    ) { time_major: bool, activation: Activation, asymmetric_inputs: bool }
        in SequenceRnn(SequenceRnnOptions)
        = UNIDIRECTIONAL_SEQUENCE_RNN(35), recurrent::sequence_rnn,
        versions { 2: hybrid(x, weights), 3: hybrid(x, weights) && asymmetric_inputs };

    // Features of text
    /// Combines the rows of `table` that a sparse tensor of ids picks along its last axis.
    EmbeddingLookupSparse(ids: Index, indices: Index, shape: Index, weights: Data, table: Data)
        { combiner: Combiner } in EmbeddingLookupSparse(CombinerOptions)
        = EMBEDDING_LOOKUP_SPARSE(33), features::sparse_lookup, versions {};
    /// Gives the row of each wanted key, and whether there is one. The keys are sorted.
    HashtableLookup(wanted: Key, keys: Key, values: Data)
        = HASHTABLE_LOOKUP(10), features::table_lookup, versions {};
    /// Hashes the bytes of `x`, whatever their type.
    LshProjection(seeds: Weights, x: Key, weights: Option<Data>) { kind: LshKind }
        in LshProjection(LshProjectionOptions)
        = LSH_PROJECTION(15), |x| features::lsh_projection(x, kind), versions {};
    SkipGram(sentence: Data) { size: i32, max_skip: i32, include_shorter: bool }
        in SkipGram(SkipGramOptions)
        = SKIP_GRAM(30), features::skip_gram, versions {};

    // Windows over images, whose channels come last
    AveragePool2d(x: Data) [Pools] {
        padding: Padding, stride_w: i32, stride_h: i32, window_w: i32, window_h: i32,
        activation: Activation,
    } in Pool2d(Pool2dOptions) = AVERAGE_POOL_2D(1),
        |x| window::pool(x, Window::new(padding, [stride_h, stride_w], [1, 1])?, [window_h,
            window_w]), versions { 2: x.is(I8), 3: x.is(I16) };
    /// `(x, filter [out, h, w, in / groups], bias?)`
    Conv2d(x: Data, filter: Weights<0>, bias: Option<Bias>) [Product] {
        padding: Padding, stride_w: i32, stride_h: i32, activation: Activation, dilation_w: i32,
        dilation_h: i32,
    } in Conv2d(Conv2dOptions) = CONV_2D(3),
        |x| window::conv(x, Window::new(padding, [stride_h, stride_w], [dilation_h, dilation_w])?),
        versions {
            2: hybrid(x, filter),
            3: x.is(I8),
            4: x.is(I16),
            5: hybrid(x, filter) && filter.is_per_channel(),
            6: x.rank() == 4 && x.last_size() > filter.last_size(),
            7: filter.is(I4),
            8: bias_type(x, filter, bias).is_some(),
        };
    /// `(x, filter [d, h, w, in, out], bias?)`
    Conv3d(x: Data, filter: Weights, bias: Option<Bias>) [Product] {
        padding: Padding, stride_d: i32, stride_w: i32, stride_h: i32, activation: Activation,
        dilation_d: i32, dilation_w: i32, dilation_h: i32,
    } in Conv3d(Conv3dOptions) = CONV_3D(132),
        |x| window::conv3d(x, Window::new(padding, [stride_d, stride_h, stride_w], [dilation_d,
            dilation_h, dilation_w])?), versions {};
    /// `(result shape, filter [d, h, w, out, in], x, bias?)`
    Conv3dTranspose(shape: Index, filter: Weights, x: Data, bias: Option<Bias>) [Product] {
        padding: Padding, stride_d: i32, stride_w: i32, stride_h: i32, activation: Activation,
        dilation_d: i32, dilation_w: i32, dilation_h: i32,
    } in Conv3d(Conv3dOptions)
        = CONV_3D_TRANSPOSE(141), |x| window::transposed(x, 5, 3), versions {};
    /// `(x, filter [1, h, w, out], bias?)`
    DepthwiseConv2d(x: Data, filter: Weights<3>, bias: Option<Bias>) [Product] {
        padding: Padding, stride_w: i32, stride_h: i32, multiplier: i32, activation: Activation,
        dilation_w: i32, dilation_h: i32,
    } in DepthwiseConv2d(DepthwiseConv2dOptions) = DEPTHWISE_CONV_2D(4),
        |x| window::depthwise(x, Window::new(padding, [stride_h, stride_w], [dilation_h,
            dilation_w])?),
        versions {
            2: dilation_w != 1 || dilation_h != 1,
            3: x.is(I8),
            4: hybrid(x, filter),
            5: x.is(I16),
            6: hybrid(x, filter) && filter.is_per_channel(),
            7: filter.is(I4),
        };
    L2Pool2d(x: Data) [Pools] {
        padding: Padding, stride_w: i32, stride_h: i32, window_w: i32, window_h: i32,
        activation: Activation,
    } in Pool2d(Pool2dOptions) = L2_POOL_2D(12),
        |x| window::pool(x, Window::new(padding, [stride_h, stride_w], [1, 1])?, [window_h,
            window_w]), versions {};
    MaxPool2d(x: Data) [Pools] {
        padding: Padding, stride_w: i32, stride_h: i32, window_w: i32, window_h: i32,
        activation: Activation,
    } in Pool2d(Pool2dOptions) = MAX_POOL_2D(17),
        |x| window::pool(x, Window::new(padding, [stride_h, stride_w], [1, 1])?, [window_h,
            window_w]), versions { 2: x.is(I8), 3: x.is(I16) };
    ResizeBilinear(x: Data, size: Index) { align_corners: bool, half_pixel_centers: bool }
        in ResizeBilinear(ResizeBilinearOptions)
        = RESIZE_BILINEAR(23), window::resize,
        versions { 2: x.is(I8), 3: half_pixel_centers, 4: x.is(I16) };
    ResizeNearestNeighbor(x: Data, size: Index) [Moves]
        { align_corners: bool, half_pixel_centers: bool }
        in ResizeNearestNeighbor(ResizeNearestNeighborOptions)
        = RESIZE_NEAREST_NEIGHBOR(97), window::resize,
        versions { 2: x.is(I8), 3: align_corners || half_pixel_centers, 4: x.is(I16) };
    /// `(result shape, filter [out, h, w, in], x, bias?)`
    TransposeConv(shape: Index, filter: Weights<0>, x: Data, bias: Option<Bias>) [Product]
        { padding: Padding, stride_w: i32, stride_h: i32, activation: Activation }
        in TransposeConv(TransposeConvOptions)
        = TRANSPOSE_CONV(67), |x| window::transposed(x, 4, 0),
        versions {
            2: filter.is(I8),
            3: bias.is_present(),
            4: activation != Activation::None,
            5: bias_type(x, filter, bias).is_some(),
        };

    // Random numbers
    /// `(logits, samples)` to 64-bit indices, or to the result's declared type.
    Multinomial(logits: Data, samples: Index) [Random] { seed: i64, seed2: i64 }
        in Random(RandomOptions)
        = MULTINOMIAL(149), indexing::multinomial, versions {};
    RandomStandardNormal(shape: Index) [Random] { seed: i64, seed2: i64 } in Random(RandomOptions)
        = RANDOM_STANDARD_NORMAL(146), layout::random, versions {};
    RandomUniform(shape: Index) [Random] { seed: i64, seed2: i64 } in Random(RandomOptions)
        = RANDOM_UNIFORM(148), layout::random, versions {};

    // State
    AssignVariable(variable: Handle, value: Data) [Resource] = ASSIGN_VARIABLE(144), no_result,
        versions {};
    Hashtable() [Resource] { id: i32, key_type: DType, value_type: DType }
        in Hashtable(HashtableOptions)
        = HASHTABLE(136), |_| fixed(DType::Resource, &[1]), versions {};
    HashtableFind(table: Handle, keys: Key, default: Data) [Resource]
        = HASHTABLE_FIND(137), indexing::lookup, versions {};
    HashtableImport(table: Handle, keys: Key, values: Data) [Resource]
        = HASHTABLE_IMPORT(138), no_result, versions {};
    HashtableSize(table: Handle) [Resource] = HASHTABLE_SIZE(139), |_| fixed(I64, &[1]),
        versions {};
    ReadVariable(variable: Handle) [Resource] = READ_VARIABLE(143), not_from_operands, versions {};
    VarHandle() [Resource] { container: String, name: String } in VarHandle(VarHandleOptions)
        = VAR_HANDLE(142), |_| fixed(DType::Resource, &[]), versions {};

    /// An operator without a row, which [`crate::model::Operator::foreign`] describes.
    Foreign(operands: Vec<Data>) = CUSTOM(32), not_from_operands, versions {};

    // Control flow
    CallOnce() [ControlFlow] { subgraph: i32 } in CallOnce(CallOnceOptions)
        = CALL_ONCE(129), no_result, versions {};
    If(condition: Condition, arguments: Vec<Data>) [ControlFlow]
        { then_subgraph: i32, else_subgraph: i32 } in If(IfOptions)
        = IF(118), not_from_operands, versions {};
    While(values: Vec<Data>) [ControlFlow] { cond_subgraph: i32, body_subgraph: i32 }
        in While(WhileOptions)
        = WHILE(119), not_from_operands, versions {};
}
