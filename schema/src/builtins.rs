//! The table of builtin operators. A row gives the operand count, options, code and shape rule.

use std::hash::{Hash, Hasher};

use crate::op::builtins;
use crate::option_value::OptionValue;
use crate::shape::window::Window;
use crate::shape::{
    Args, Inferred, ShapeError, elementwise::*, indexing, layout, linear, reduction, slicing, window,
};
use crate::{Activation, DType, Padding, wire};

/// Gives the closures in the table their argument type.
fn rule(rule: impl FnOnce(Args) -> Inferred, operands: Args) -> Inferred {
    rule(operands)
}

builtins! {
    // Elementwise, one operand
    Abs(1) = ABS(101), same;
    Ceil(1) = CEIL(104), same;
    Cos(1) = COS(108), same;
    Elu(1) = ELU(111), same;
    Exp(1) = EXP(47), same;
    Floor(1) = FLOOR(8), same;
    Gelu(1) { approximate: bool } in Gelu(GeluOptions) = GELU(150), same;
    HardSwish(1) = HARD_SWISH(117), same;
    LeakyRelu(1) { alpha: f32 } in LeakyRelu(LeakyReluOptions) = LEAKY_RELU(98), same;
    Log(1) = LOG(73), same;
    LogicalNot(1) = LOGICAL_NOT(87), same;
    Logistic(1) = LOGISTIC(14), same;
    Neg(1) = NEG(59), same;
    Relu(1) = RELU(19), same;
    Relu0To1(1) = RELU_0_TO_1(152), same;
    Relu6(1) = RELU6(21), same;
    ReluN1To1(1) = RELU_N1_TO_1(20), same;
    /// Halves go to the even neighbour.
    Round(1) = ROUND(116), same;
    Rsqrt(1) = RSQRT(76), same;
    Sign(1) = SIGN(158), same;
    Sin(1) = SIN(66), same;
    Sqrt(1) = SQRT(75), same;
    Square(1) = SQUARE(92), same;
    Tanh(1) = TANH(28), same;
    ZerosLike(1) = ZEROS_LIKE(93), same;

    // Conversions
    Bitcast(1) -> to = BITCAST(159), |x| bitcast(x, to);
    Bucketize(1) { boundaries: Vec<f32> } in Bucketize(BucketizeOptions)
        = BUCKETIZE(147), |x| convert(x, DType::I32);
    Cast(1) -> to = CAST(53), |x| convert(x, to);
    ComplexAbs(1) = COMPLEX_ABS(135), complex_part;
    Dequantize(1) = DEQUANTIZE(6), |x| convert(x, DType::F32);
    FakeQuant(1) { min: f32, max: f32, bits: i32, narrow_range: bool } in FakeQuant(FakeQuantOptions)
        = FAKE_QUANT(80), same;
    Imag(1) = IMAG(133), complex_part;
    Quantize(1) -> to = QUANTIZE(114), |x| convert(x, to);
    Real(1) = REAL(134), complex_part;

    // Elementwise, several operands
    Add(2) { activation: Activation } in Add(FusedOptions) = ADD(0), arithmetic;
    AddN(1..) = ADD_N(106), alike;
    /// Does not broadcast.
    Atan2(2) = ATAN2(156), alike;
    BitwiseXor(2) = BITWISE_XOR(160), arithmetic;
    /// Integer quotients round toward zero.
    Div(2) { activation: Activation } in Div(FusedOptions) = DIV(42), arithmetic;
    Equal(2) = EQUAL(71), comparison;
    FloorDiv(2) = FLOOR_DIV(90), arithmetic;
    FloorMod(2) = FLOOR_MOD(95), arithmetic;
    Greater(2) = GREATER(61), comparison;
    GreaterEqual(2) = GREATER_EQUAL(62), comparison;
    Less(2) = LESS(58), comparison;
    LessEqual(2) = LESS_EQUAL(63), comparison;
    LogicalAnd(2) = LOGICAL_AND(86), arithmetic;
    LogicalOr(2) = LOGICAL_OR(84), arithmetic;
    Maximum(2) = MAXIMUM(55), arithmetic;
    Minimum(2) = MINIMUM(57), arithmetic;
    Mul(2) { activation: Activation } in Mul(FusedOptions) = MUL(18), arithmetic;
    NotEqual(2) = NOT_EQUAL(72), comparison;
    Pow(2) = POW(78), arithmetic;
    /// `(x, slopes)`
    Prelu(2) = PRELU(54), arithmetic;
    RightShift(2) = RIGHT_SHIFT(161), arithmetic;
    /// `(condition, x, y)`. The condition is a scalar, picks rows, or has the shape of the others.
    Select(3) = SELECT(64), select_rows;
    /// `(condition, x, y)`, all broadcast.
    SelectV2(3) = SELECT_V2(123), select;
    SquaredDifference(2) = SQUARED_DIFFERENCE(99), arithmetic;
    Sub(2) { activation: Activation } in Sub(FusedOptions) = SUB(41), arithmetic;

    // Along axes: `(x, axes)`, or the last axis where there is one operand
    ArgMax(2) { index_type: DType } in ArgMax(IndexOptions) = ARG_MAX(56), |x| reduction::arg(x, index_type);
    ArgMin(2) { index_type: DType } in ArgMin(IndexOptions) = ARG_MIN(79), |x| reduction::arg(x, index_type);
    Cumsum(2) { exclusive: bool, reverse: bool } in Cumsum(CumsumOptions) = CUMSUM(128), same;
    L2Normalization(1) { activation: Activation } in L2Norm(FusedOptions) = L2_NORMALIZATION(11), same;
    LocalResponseNormalization(1) { radius: i32, bias: f32, alpha: f32, beta: f32 }
        in LocalResponseNormalization(LocalResponseNormalizationOptions) = LOCAL_RESPONSE_NORMALIZATION(13), same;
    LogSoftmax(1) = LOG_SOFTMAX(50), same;
    Mean(2) { keep_dims: bool } in Reducer(ReducerOptions) = MEAN(40), |x| reduction::reduce(x, keep_dims);
    ReduceAll(2) { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_ALL(140), |x| reduction::reduce(x, keep_dims);
    ReduceAny(2) { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_ANY(91), |x| reduction::reduce(x, keep_dims);
    ReduceMax(2) { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_MAX(82), |x| reduction::reduce(x, keep_dims);
    ReduceMin(2) { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_MIN(89), |x| reduction::reduce(x, keep_dims);
    ReduceProd(2) { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_PROD(81), |x| reduction::reduce(x, keep_dims);
    Softmax(1) { beta: f32 } in Softmax(SoftmaxOptions) = SOFTMAX(25), same;
    Sum(2) { keep_dims: bool } in Reducer(ReducerOptions) = SUM(74), |x| reduction::reduce(x, keep_dims);
    /// `(x, k)` to values and indices.
    TopKV2(2) = TOPK_V2(48), reduction::top_k;

    // Shapes and layout
    /// `(x, block, crops)`
    BatchToSpaceNd(3) = BATCH_TO_SPACE_ND(37), layout::batch_to_space;
    BroadcastArgs(2) = BROADCAST_ARGS(145), layout::broadcast_args;
    /// `(x, shape)`
    BroadcastTo(2) = BROADCAST_TO(130), layout::broadcast_to;
    Concatenation(1..) { axis: i32, activation: Activation } in Concatenation(ConcatenationOptions)
        = CONCATENATION(2), |x| layout::concatenation(x, axis);
    DepthToSpace(1) { block: i32 } in DepthToSpace(BlockOptions)
        = DEPTH_TO_SPACE(5), |x| layout::depth_to_space(x, block);
    /// `(x, axis)`
    ExpandDims(2) = EXPAND_DIMS(70), layout::expand_dims;
    /// `(shape, value)`
    Fill(2) = FILL(94), layout::fill;
    /// `(x, paddings)`
    MirrorPad(2) { symmetric: bool } in MirrorPad(MirrorPadOptions) = MIRROR_PAD(100), layout::pad;
    Pack(1..) { count: i32, axis: i32 } in Pack(PackOptions) = PACK(83), |x| layout::pack(x, count, axis);
    /// `(x, paddings)`
    Pad(2) = PAD(34), layout::pad;
    /// `(x, paddings, value)`
    PadV2(2..=3) = PADV2(60), layout::pad;
    /// `(start, limit, step)`
    Range(3) = RANGE(96), layout::range;
    Rank(1) = RANK(110), layout::rank;
    /// `(x, shape)`
    Reshape(1..=2) = RESHAPE(22), layout::reshape;
    /// `(x, lengths)`
    ReverseSequence(2) { sequence_axis: i32, batch_axis: i32 } in ReverseSequence(ReverseSequenceOptions)
        = REVERSE_SEQUENCE(112), same;
    /// `(x, axes)`
    ReverseV2(2) = REVERSE_V2(105), same;
    Shape(1) { index_type: DType } in Shape(IndexOptions) = SHAPE(77), |x| layout::shape(x, index_type);
    /// `(x, block, paddings)`
    SpaceToBatchNd(3) = SPACE_TO_BATCH_ND(38), layout::space_to_batch;
    SpaceToDepth(1) { block: i32 } in SpaceToDepth(BlockOptions)
        = SPACE_TO_DEPTH(26), |x| layout::space_to_depth(x, block);
    Squeeze(1) { axes: Vec<i32> } in Squeeze(SqueezeOptions) = SQUEEZE(43), |x| layout::squeeze(x, &axes);
    /// `(x, multiples)`
    Tile(2) = TILE(69), layout::tile;
    /// `(x, permutation)`
    Transpose(2) = TRANSPOSE(39), layout::transpose;

    // Slices
    /// `(x, update, start)`. The start is clamped so that the update fits.
    DynamicUpdateSlice(3) = DYNAMIC_UPDATE_SLICE(151), slicing::update_slice;
    /// `(x, begin, size)`
    Slice(3) = SLICE(65), slicing::slice;
    /// `(axis, x)`
    Split(2) { count: i32 } in Split(SplitOptions) = SPLIT(49), |x| slicing::split(x, count);
    /// `(x, sizes, axis)`
    SplitV(3) { count: i32 } in SplitV(SplitOptions) = SPLIT_V(102), |x| slicing::split_sizes(x, count);
    /// `(x, begin, end, strides)`. With `offset`, `end` counts from `begin`.
    StridedSlice(4) {
        begin_mask: i32, end_mask: i32, ellipsis_mask: i32, new_axis_mask: i32, shrink_mask: i32, offset: bool,
    } in StridedSlice(StridedSliceOptions) = STRIDED_SLICE(45), |x| {
        let begin = begin_mask;
        let end = end_mask;
        let ellipsis = ellipsis_mask;
        let new_axis = new_axis_mask;
        slicing::strided_slice(x, slicing::Masks { begin, end, ellipsis, new_axis, shrink: shrink_mask, offset })
    };
    Unpack(1) { count: i32, axis: i32 } in Unpack(PackOptions) = UNPACK(88), |x| slicing::unpack(x, count, axis);

    // Indexing
    /// `(ids, table)`
    EmbeddingLookup(2) = EMBEDDING_LOOKUP(7), indexing::embedding_lookup;
    /// `(x, indices)`
    Gather(2) { axis: i32, batch_dims: i32 } in Gather(GatherOptions)
        = GATHER(36), |x| indexing::gather(x, axis, batch_dims);
    /// `(x, indices)`
    GatherNd(2) = GATHER_ND(107), indexing::gather_nd;
    MatrixDiag(1) = MATRIX_DIAG(113), indexing::matrix_diag;
    /// `(x, diagonal)`
    MatrixSetDiag(2) = MATRIX_SET_DIAG(115), same;
    /// `(boxes, scores, limit, overlap, least score)` to indices, padded to the limit, and their count.
    NonMaxSuppressionV4(5) = NON_MAX_SUPPRESSION_V4(120), |x| indexing::suppression(x, false);
    /// As V4, with sigma as a last operand and the scores as a second result.
    NonMaxSuppressionV5(6) = NON_MAX_SUPPRESSION_V5(121), |x| indexing::suppression(x, true);
    /// `(indices, depth, on, off)`
    OneHot(4) { axis: i32 } in OneHot(OneHotOptions) = ONE_HOT(85), |x| indexing::one_hot(x, axis);
    /// `(indices, updates, shape)`. Updates of one place add up.
    ScatterNd(3) = SCATTER_ND(122), |x| indexing::shaped_by(x, 2, 1);
    /// `(x, sorted ids)`
    SegmentSum(2) = SEGMENT_SUM(125), indexing::sorted_segments;
    /// `(indices, shape, values, default)`
    SparseToDense(4) { validate: bool } in SparseToDense(SparseToDenseOptions)
        = SPARSE_TO_DENSE(68), |x| indexing::shaped_by(x, 1, 2);
    Unique(1) { index_type: DType } in Unique(UniqueOptions) = UNIQUE(103), |x| indexing::unique(x, index_type);
    /// `(x, ids, count)`, as the three below.
    UnsortedSegmentMax(3) = UNSORTED_SEGMENT_MAX(154), indexing::segments;
    UnsortedSegmentMin(3) = UNSORTED_SEGMENT_MIN(157), indexing::segments;
    UnsortedSegmentProd(3) = UNSORTED_SEGMENT_PROD(153), indexing::segments;
    UnsortedSegmentSum(3) = UNSORTED_SEGMENT_SUM(155), indexing::segments;
    Where(1) = WHERE(109), indexing::coordinates;

    // Products
    BatchMatMul(2) { adj_x: bool, adj_y: bool, asymmetric_inputs: bool } in BatchMatMul(BatchMatMulOptions)
        = BATCH_MATMUL(126), |x| linear::batch_mat_mul(x, adj_x, adj_y);
    /// `(x, weights [out, in], bias?)`. Without `keep_dims`, the result is a matrix.
    FullyConnected(2..=3) {
        activation: Activation, shuffled_weights: bool, keep_dims: bool, asymmetric_inputs: bool,
    } in FullyConnected(FullyConnectedOptions) = FULLY_CONNECTED(9), |x| linear::fully_connected(x, keep_dims);
    /// `(x, lengths)`
    Rfft2d(2) = RFFT2D(131), linear::rfft2d;
    /// `(x, feature weights, time weights, bias?, state)`
    Svdf(5) { rank: i32, activation: Activation, asymmetric_inputs: bool } in Svdf(SvdfOptions)
        = SVDF(27), |x| linear::svdf(x, rank);
    UnidirectionalSequenceLstm(20 | 24) {
        activation: Activation, cell_clip: f32, projection_clip: f32, time_major: bool,
        asymmetric_inputs: bool, diagonal: bool,
    } in UnidirectionalSequenceLstm(UnidirectionalSequenceLstmOptions)
        = UNIDIRECTIONAL_SEQUENCE_LSTM(44), linear::sequence_lstm;

    // Windows over images, whose channels come last
    AveragePool2d(1) {
        padding: Padding, stride_w: i32, stride_h: i32, window_w: i32, window_h: i32, activation: Activation,
    } in Pool2d(Pool2dOptions) = AVERAGE_POOL_2D(1),
        |x| window::pool(x, Window::new(padding, [stride_h, stride_w], [1, 1])?, [window_h, window_w]);
    /// `(x, filter [out, h, w, in / groups], bias?)`
    Conv2d(2..=3) {
        padding: Padding, stride_w: i32, stride_h: i32, activation: Activation, dilation_w: i32, dilation_h: i32,
    } in Conv2d(Conv2dOptions) = CONV_2D(3),
        |x| window::conv(x, Window::new(padding, [stride_h, stride_w], [dilation_h, dilation_w])?);
    /// `(x, filter [d, h, w, in, out], bias?)`
    Conv3d(2..=3) {
        padding: Padding, stride_d: i32, stride_w: i32, stride_h: i32, activation: Activation,
        dilation_d: i32, dilation_w: i32, dilation_h: i32,
    } in Conv3d(Conv3dOptions) = CONV_3D(132), |x| {
        let dilations = [dilation_d, dilation_h, dilation_w];
        window::conv3d(x, Window::new(padding, [stride_d, stride_h, stride_w], dilations)?)
    };
    /// `(result shape, filter [d, h, w, out, in], x, bias?)`
    Conv3dTranspose(3..=4) {
        padding: Padding, stride_d: i32, stride_w: i32, stride_h: i32, activation: Activation,
        dilation_d: i32, dilation_w: i32, dilation_h: i32,
    } in Conv3d(Conv3dOptions) = CONV_3D_TRANSPOSE(141), |x| window::transposed(x, 5, 3);
    /// `(x, filter [1, h, w, out], bias?)`
    DepthwiseConv2d(2..=3) {
        padding: Padding, stride_w: i32, stride_h: i32, multiplier: i32, activation: Activation,
        dilation_w: i32, dilation_h: i32,
    } in DepthwiseConv2d(DepthwiseConv2dOptions) = DEPTHWISE_CONV_2D(4),
        |x| window::depthwise(x, Window::new(padding, [stride_h, stride_w], [dilation_h, dilation_w])?);
    L2Pool2d(1) {
        padding: Padding, stride_w: i32, stride_h: i32, window_w: i32, window_h: i32, activation: Activation,
    } in Pool2d(Pool2dOptions) = L2_POOL_2D(12),
        |x| window::pool(x, Window::new(padding, [stride_h, stride_w], [1, 1])?, [window_h, window_w]);
    MaxPool2d(1) {
        padding: Padding, stride_w: i32, stride_h: i32, window_w: i32, window_h: i32, activation: Activation,
    } in Pool2d(Pool2dOptions) = MAX_POOL_2D(17),
        |x| window::pool(x, Window::new(padding, [stride_h, stride_w], [1, 1])?, [window_h, window_w]);
    /// `(x, size)`
    ResizeBilinear(2) { align_corners: bool, half_pixel_centers: bool } in ResizeBilinear(ResizeBilinearOptions)
        = RESIZE_BILINEAR(23), window::resize;
    /// `(x, size)`
    ResizeNearestNeighbor(2) { align_corners: bool, half_pixel_centers: bool }
        in ResizeNearestNeighbor(ResizeNearestNeighborOptions) = RESIZE_NEAREST_NEIGHBOR(97), window::resize;
    /// `(result shape, filter [out, h, w, in], x, bias?)`
    TransposeConv(3..=4) { padding: Padding, stride_w: i32, stride_h: i32, activation: Activation }
        in TransposeConv(TransposeConvOptions) = TRANSPOSE_CONV(67), |x| window::transposed(x, 4, 0);

    // Random numbers
    /// `(logits, samples)` to 64-bit indices, or to the result's declared type.
    Multinomial(2) { seed: i64, seed2: i64 } in Random(RandomOptions) = MULTINOMIAL(149), indexing::multinomial;
    /// `(shape)`
    RandomStandardNormal(1) { seed: i64, seed2: i64 } in Random(RandomOptions)
        = RANDOM_STANDARD_NORMAL(146), layout::random;
    /// `(shape)`
    RandomUniform(1) { seed: i64, seed2: i64 } in Random(RandomOptions) = RANDOM_UNIFORM(148), layout::random;

    // State
    /// `(handle, value)`
    AssignVariable(2) = ASSIGN_VARIABLE(144), no_result;
    Hashtable(0) { id: i32, key_type: DType, value_type: DType } in Hashtable(HashtableOptions)
        = HASHTABLE(136), |_| fixed(DType::Resource, &[1]);
    /// `(table, keys, default)`
    HashtableFind(3) = HASHTABLE_FIND(137), indexing::lookup;
    /// `(table, keys, values)`
    HashtableImport(3) = HASHTABLE_IMPORT(138), no_result;
    HashtableSize(1) = HASHTABLE_SIZE(139), |_| fixed(DType::I64, &[1]);
    ReadVariable(1) = READ_VARIABLE(143), not_from_operands;
    VarHandle(0) { container: String, name: String } in VarHandle(VarHandleOptions)
        = VAR_HANDLE(142), |_| fixed(DType::Resource, &[]);

    // Control flow
    CallOnce(0) { subgraph: i32 } in CallOnce(CallOnceOptions) = CALL_ONCE(129), no_result;
    /// `(condition, arguments...)`
    If(1..) { then_subgraph: i32, else_subgraph: i32 } in If(IfOptions) = IF(118), not_from_operands;
    While(0..) { cond_subgraph: i32, body_subgraph: i32 } in While(WhileOptions) = WHILE(119), not_from_operands;
}

/// The name of a builtin that is not in the table, for the message that refuses it.
pub(crate) fn name_of_unsupported(code: i32) -> Option<&'static str> {
    Some(match code {
        10 => "HASHTABLE_LOOKUP",
        15 => "LSH_PROJECTION",
        16 => "LSTM",
        24 => "RNN",
        29 => "CONCAT_EMBEDDINGS",
        30 => "SKIP_GRAM",
        31 => "CALL",
        33 => "EMBEDDING_LOOKUP_SPARSE",
        35 => "UNIDIRECTIONAL_SEQUENCE_RNN",
        46 => "BIDIRECTIONAL_SEQUENCE_RNN",
        51 => "DELEGATE",
        52 => "BIDIRECTIONAL_SEQUENCE_LSTM",
        124 => "DENSIFY",
        203 => "DILATE",
        205 => "REDUCE_WINDOW",
        162..=209 => "of the STABLEHLO family",
        _ => return None,
    })
}

impl Op {
    /// Whether each result element depends only on the operand elements at its (broadcast) position.
    pub fn is_elementwise(&self) -> bool {
        use Op::*;
        self.is_broadcasting()
            || matches!(
                self,
                Abs | Ceil | Cos | Elu | Exp | Floor | Gelu { .. } | HardSwish | Log | LogicalNot
            )
            || matches!(self, LeakyRelu { .. } | Logistic | Neg | Relu | Relu0To1 | Relu6 | ReluN1To1 | Round)
            || matches!(self, Rsqrt | Sign | Sin | Sqrt | Square | Tanh | ZerosLike | Bucketize { .. })
            || matches!(self, Cast { .. } | ComplexAbs | FakeQuant { .. } | Imag | Real)
    }

    /// Whether this is elementwise on several operands, which it broadcasts against one another.
    pub fn is_broadcasting(&self) -> bool {
        use Op::*;
        self.is_comparison()
            || matches!(self, Add { .. } | Sub { .. } | Mul { .. } | Div { .. } | FloorDiv | FloorMod | Pow)
            || matches!(self, Maximum | Minimum | SquaredDifference | Prelu | SelectV2)
            || matches!(self, LogicalAnd | LogicalOr | BitwiseXor | RightShift)
    }

    pub fn is_comparison(&self) -> bool {
        use Op::*;
        matches!(self, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
    }

    /// Whether the result has the first operand's elements in their order, under another shape.
    pub fn is_reshape(&self) -> bool {
        matches!(self, Op::Reshape | Op::Squeeze { .. } | Op::ExpandDims)
    }

    /// Whether this is `(x, axes)` to one number for each line of `x` along those axes.
    pub fn is_reduction(&self) -> bool {
        use Op::*;
        matches!(self, Sum { .. } | Mean { .. } | ReduceProd { .. } | ReduceMax { .. } | ReduceMin { .. })
            || matches!(self, ReduceAll { .. } | ReduceAny { .. })
    }

    /// Whether a reduction leaves an axis of size 1 for each that it reduces.
    pub fn keeps_dims(&self) -> bool {
        use Op::*;
        match *self {
            Sum { keep_dims } | Mean { keep_dims } | ReduceProd { keep_dims } => keep_dims,
            ReduceMax { keep_dims } | ReduceMin { keep_dims } => keep_dims,
            ReduceAll { keep_dims } | ReduceAny { keep_dims } => keep_dims,
            _ => false,
        }
    }

    pub fn is_random(&self) -> bool {
        self.seeds().is_some()
    }

    /// The seeds of a random operator. Two zeros ask for fresh ones.
    pub fn seeds(&self) -> Option<[i64; 2]> {
        match *self {
            Op::Multinomial { seed, seed2 }
            | Op::RandomStandardNormal { seed, seed2 }
            | Op::RandomUniform { seed, seed2 } => Some([seed, seed2]),
            _ => None,
        }
    }

    /// The activation that the operator applies to its result, if it has that option.
    pub fn activation_mut(&mut self) -> Option<&mut Activation> {
        use Op::*;
        match self {
            Add { activation } | Sub { activation } | Mul { activation } | Div { activation } => {
                Some(activation)
            }
            FullyConnected { activation, .. }
            | Conv2d { activation, .. }
            | Conv3d { activation, .. }
            | DepthwiseConv2d { activation, .. }
            | TransposeConv { activation, .. }
            | AveragePool2d { activation, .. }
            | MaxPool2d { activation, .. } => Some(activation),
            _ => None,
        }
    }

    /// The operands of the fused LSTM that hold its state, which it overwrites.
    pub const LSTM_STATE: std::ops::Range<usize> = 18..20;

    pub const ADD: Op = Op::Add { activation: Activation::None };
    pub const SUB: Op = Op::Sub { activation: Activation::None };
    pub const MUL: Op = Op::Mul { activation: Activation::None };
    pub const DIV: Op = Op::Div { activation: Activation::None };
}
