//! The table of builtin operators. A row gives operands, classes, options, code and shape rule.

use std::hash::{Hash, Hasher};

use crate::op::{builtins, operand};
use crate::option_value::OptionValue;
use crate::roles::{Class, Count, Operand, Role};
use crate::shape::window::Window;
use crate::shape::{
    Args, Inferred, ShapeError, elementwise::*, indexing, layout, linear, reduction, slicing,
    window,
};
use crate::{Activation, DType, Padding, wire};

/// Gives the closures in the table their argument type.
fn rule(rule: impl FnOnce(Args) -> Inferred, operands: Args) -> Inferred {
    rule(operands)
}

builtins! {
    // Elementwise, one operand
    Abs(x: Data) [Elementwise] = ABS(101), same;
    Ceil(x: Data) [Elementwise] = CEIL(104), same;
    Cos(x: Data) [Elementwise] = COS(108), same;
    Elu(x: Data) [Elementwise] = ELU(111), same;
    Exp(x: Data) [Elementwise] = EXP(47), same;
    Floor(x: Data) [Elementwise] = FLOOR(8), same;
    Gelu(x: Data) [Elementwise] { approximate: bool } in Gelu(GeluOptions) = GELU(150), same;
    HardSwish(x: Data) [Elementwise] = HARD_SWISH(117), same;
    LeakyRelu(x: Data) [Elementwise] { alpha: f32 } in LeakyRelu(LeakyReluOptions)
        = LEAKY_RELU(98), same;
    Log(x: Data) [Elementwise] = LOG(73), same;
    LogicalNot(x: Data) [Elementwise] = LOGICAL_NOT(87), same;
    Logistic(x: Data) [Elementwise] = LOGISTIC(14), same;
    Neg(x: Data) [Elementwise] = NEG(59), same;
    Relu(x: Data) [Elementwise] = RELU(19), same;
    Relu0To1(x: Data) [Elementwise] = RELU_0_TO_1(152), same;
    Relu6(x: Data) [Elementwise] = RELU6(21), same;
    ReluN1To1(x: Data) [Elementwise] = RELU_N1_TO_1(20), same;
    /// Halves go to the even neighbour.
    Round(x: Data) [Elementwise] = ROUND(116), same;
    Rsqrt(x: Data) [Elementwise] = RSQRT(76), same;
    Sign(x: Data) [Elementwise] = SIGN(158), same;
    Sin(x: Data) [Elementwise] = SIN(66), same;
    Sqrt(x: Data) [Elementwise] = SQRT(75), same;
    Square(x: Data) [Elementwise] = SQUARE(92), same;
    Tanh(x: Data) [Elementwise] = TANH(28), same;
    ZerosLike(x: Data) [Elementwise] = ZEROS_LIKE(93), same;

    // Conversions
    Bitcast(x: Data) -> to = BITCAST(159), |x| bitcast(x, to);
    Bucketize(x: Data) [Elementwise] { boundaries: Vec<f32> } in Bucketize(BucketizeOptions)
        = BUCKETIZE(147), |x| convert(x, DType::I32);
    Cast(x: Data) [Elementwise] -> to = CAST(53), |x| convert(x, to);
    ComplexAbs(x: Data) [Elementwise] = COMPLEX_ABS(135), complex_part;
    Dequantize(x: Data) = DEQUANTIZE(6), |x| convert(x, DType::F32);
    FakeQuant(x: Data) [Elementwise] { min: f32, max: f32, bits: i32, narrow_range: bool }
        in FakeQuant(FakeQuantOptions)
        = FAKE_QUANT(80), same;
    Imag(x: Data) [Elementwise] = IMAG(133), complex_part;
    Quantize(x: Data) -> to = QUANTIZE(114), |x| convert(x, to);
    Real(x: Data) [Elementwise] = REAL(134), complex_part;

    // Elementwise, several operands
    Add(x: Data, y: Data) [Broadcasts] { activation: Activation } in Add(FusedOptions)
        = ADD(0), arithmetic;
    AddN(first: Data, rest: Vec<Data>) = ADD_N(106), alike;
    /// Does not broadcast.
    Atan2(y: Data, x: Data) = ATAN2(156), alike;
    BitwiseXor(x: Data, y: Data) [Broadcasts] = BITWISE_XOR(160), arithmetic;
    /// Integer quotients round toward zero.
    Div(x: Data, y: Data) [Broadcasts] { activation: Activation } in Div(FusedOptions)
        = DIV(42), arithmetic;
    Equal(x: Data, y: Data) [Broadcasts, Compares] = EQUAL(71), comparison;
    FloorDiv(x: Data, y: Data) [Broadcasts] = FLOOR_DIV(90), arithmetic;
    FloorMod(x: Data, y: Data) [Broadcasts] = FLOOR_MOD(95), arithmetic;
    Greater(x: Data, y: Data) [Broadcasts, Compares] = GREATER(61), comparison;
    GreaterEqual(x: Data, y: Data) [Broadcasts, Compares] = GREATER_EQUAL(62), comparison;
    Less(x: Data, y: Data) [Broadcasts, Compares] = LESS(58), comparison;
    LessEqual(x: Data, y: Data) [Broadcasts, Compares] = LESS_EQUAL(63), comparison;
    LogicalAnd(x: Data, y: Data) [Broadcasts] = LOGICAL_AND(86), arithmetic;
    LogicalOr(x: Data, y: Data) [Broadcasts] = LOGICAL_OR(84), arithmetic;
    Maximum(x: Data, y: Data) [Broadcasts] = MAXIMUM(55), arithmetic;
    Minimum(x: Data, y: Data) [Broadcasts] = MINIMUM(57), arithmetic;
    Mul(x: Data, y: Data) [Broadcasts] { activation: Activation } in Mul(FusedOptions)
        = MUL(18), arithmetic;
    NotEqual(x: Data, y: Data) [Broadcasts, Compares] = NOT_EQUAL(72), comparison;
    Pow(x: Data, y: Data) [Broadcasts] = POW(78), arithmetic;
    Prelu(x: Data, slopes: Weights) [Broadcasts] = PRELU(54), arithmetic;
    RightShift(x: Data, y: Data) [Broadcasts] = RIGHT_SHIFT(161), arithmetic;
    /// The condition is a scalar, picks rows, or has the shape of the others.
    Select(condition: Condition, x: Data, y: Data) [Moves] = SELECT(64), select_rows;
    SelectV2(condition: Condition, x: Data, y: Data) [Broadcasts, Moves] = SELECT_V2(123), select;
    SquaredDifference(x: Data, y: Data) [Broadcasts] = SQUARED_DIFFERENCE(99), arithmetic;
    Sub(x: Data, y: Data) [Broadcasts] { activation: Activation } in Sub(FusedOptions)
        = SUB(41), arithmetic;

    // Along axes: `(x, axes)`, or the last axis where there is one operand
    ArgMax(x: Data, axis: Index) { index_type: DType } in ArgMax(IndexOptions)
        = ARG_MAX(56), |x| reduction::arg(x, index_type);
    ArgMin(x: Data, axis: Index) { index_type: DType } in ArgMin(IndexOptions)
        = ARG_MIN(79), |x| reduction::arg(x, index_type);
    Cumsum(x: Data, axis: Index) { exclusive: bool, reverse: bool } in Cumsum(CumsumOptions)
        = CUMSUM(128), same;
    L2Normalization(x: Data) { activation: Activation } in L2Norm(FusedOptions)
        = L2_NORMALIZATION(11), same;
    LocalResponseNormalization(x: Data) { radius: i32, bias: f32, alpha: f32, beta: f32 }
        in LocalResponseNormalization(LocalResponseNormalizationOptions) = LOCAL_RESPONSE_NORMALIZATION(13), same;
    LogSoftmax(x: Data) = LOG_SOFTMAX(50), same;
    Mean(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = MEAN(40), |x| reduction::reduce(x, keep_dims);
    ReduceAll(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_ALL(140), |x| reduction::reduce(x, keep_dims);
    ReduceAny(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_ANY(91), |x| reduction::reduce(x, keep_dims);
    ReduceMax(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_MAX(82), |x| reduction::reduce(x, keep_dims);
    ReduceMin(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_MIN(89), |x| reduction::reduce(x, keep_dims);
    ReduceProd(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = REDUCE_PROD(81), |x| reduction::reduce(x, keep_dims);
    Softmax(x: Data) { beta: f32 } in Softmax(SoftmaxOptions) = SOFTMAX(25), same;
    Sum(x: Data, axes: Index) [Reduces] { keep_dims: bool } in Reducer(ReducerOptions)
        = SUM(74), |x| reduction::reduce(x, keep_dims);
    /// `(x, k)` to values and indices.
    TopKV2(x: Data, k: Index) = TOPK_V2(48), reduction::top_k;

    // Shapes and layout
    BatchToSpaceNd(x: Data, block: Index, crops: Index) [Moves]
        = BATCH_TO_SPACE_ND(37), layout::batch_to_space;
    BroadcastArgs(x: Data, y: Data) = BROADCAST_ARGS(145), layout::broadcast_args;
    BroadcastTo(x: Data, shape: Index) [Moves] = BROADCAST_TO(130), layout::broadcast_to;
    Concatenation(first: Data, rest: Vec<Data>) [Moves] { axis: i32, activation: Activation }
        in Concatenation(ConcatenationOptions)
        = CONCATENATION(2), |x| layout::concatenation(x, axis);
    DepthToSpace(x: Data) [Moves] { block: i32 } in DepthToSpace(BlockOptions)
        = DEPTH_TO_SPACE(5), |x| layout::depth_to_space(x, block);
    ExpandDims(x: Data, axis: Index) [Reshapes] = EXPAND_DIMS(70), layout::expand_dims;
    Fill(shape: Index, value: Data) [Moves] = FILL(94), layout::fill;
    MirrorPad(x: Data, paddings: Index) [Moves] { symmetric: bool } in MirrorPad(MirrorPadOptions)
        = MIRROR_PAD(100), layout::pad;
    Pack(first: Data, rest: Vec<Data>) [Moves] { count: i32, axis: i32 } in Pack(PackOptions)
        = PACK(83), |x| layout::pack(x, count, axis);
    Pad(x: Data, paddings: Index) [Moves, Pads] = PAD(34), layout::pad;
    PadV2(x: Data, paddings: Index, value: Option<Data>) [Moves] = PADV2(60), layout::pad;
    Range(start: Data, limit: Data, step: Data) = RANGE(96), layout::range;
    Rank(x: Data) [Measures] = RANK(110), layout::rank;
    Reshape(x: Data, shape: Option<Index>) [Reshapes] = RESHAPE(22), layout::reshape;
    ReverseSequence(x: Data, lengths: Index) [Moves] { sequence_axis: i32, batch_axis: i32 }
        in ReverseSequence(ReverseSequenceOptions)
        = REVERSE_SEQUENCE(112), same;
    ReverseV2(x: Data, axes: Index) [Moves] = REVERSE_V2(105), same;
    Shape(x: Data) [Measures] { index_type: DType } in Shape(IndexOptions)
        = SHAPE(77), |x| layout::shape(x, index_type);
    SpaceToBatchNd(x: Data, block: Index, paddings: Index) [Moves, Pads]
        = SPACE_TO_BATCH_ND(38), layout::space_to_batch;
    SpaceToDepth(x: Data) [Moves] { block: i32 } in SpaceToDepth(BlockOptions)
        = SPACE_TO_DEPTH(26), |x| layout::space_to_depth(x, block);
    Squeeze(x: Data) [Reshapes] { axes: Vec<i32> } in Squeeze(SqueezeOptions)
        = SQUEEZE(43), |x| layout::squeeze(x, &axes);
    Tile(x: Data, multiples: Index) [Moves] = TILE(69), layout::tile;
    Transpose(x: Data, permutation: Index) [Moves] = TRANSPOSE(39), layout::transpose;

    // Slices
    /// The start is clamped so that the update fits.
    DynamicUpdateSlice(x: Data, update: Data, start: Index) [Moves]
        = DYNAMIC_UPDATE_SLICE(151), slicing::update_slice;
    Slice(x: Data, begin: Index, size: Index) [Moves] = SLICE(65), slicing::slice;
    Split(axis: Index, x: Data) [Moves] { count: i32 } in Split(SplitOptions)
        = SPLIT(49), |x| slicing::split(x, count);
    SplitV(x: Data, sizes: Index, axis: Index) [Moves] { count: i32 } in SplitV(SplitOptions)
        = SPLIT_V(102), |x| slicing::split_sizes(x, count);
    /// With `offset`, `end` counts from `begin`.
    StridedSlice(x: Data, begin: Index, end: Index, strides: Index) [Moves] {
        begin_mask: i32, end_mask: i32, ellipsis_mask: i32, new_axis_mask: i32, shrink_mask: i32, offset: bool,
    } in StridedSlice(StridedSliceOptions) = STRIDED_SLICE(45), |x| {
        let begin = begin_mask;
        let end = end_mask;
        let ellipsis = ellipsis_mask;
        let new_axis = new_axis_mask;
        slicing::strided_slice(x, slicing::Masks { begin, end, ellipsis, new_axis, shrink: shrink_mask, offset })
    };
    Unpack(x: Data) [Moves] { count: i32, axis: i32 } in Unpack(PackOptions)
        = UNPACK(88), |x| slicing::unpack(x, count, axis);

    // Indexing
    EmbeddingLookup(ids: Index, table: Data) [Moves]
        = EMBEDDING_LOOKUP(7), indexing::embedding_lookup;
    Gather(x: Data, indices: Index) [Moves] { axis: i32, batch_dims: i32 } in Gather(GatherOptions)
        = GATHER(36), |x| indexing::gather(x, axis, batch_dims);
    GatherNd(x: Data, indices: Index) [Moves] = GATHER_ND(107), indexing::gather_nd;
    MatrixDiag(diagonal: Data) [Moves, Pads] = MATRIX_DIAG(113), indexing::matrix_diag;
    MatrixSetDiag(x: Data, diagonal: Data) [Moves] = MATRIX_SET_DIAG(115), same;
    /// `(boxes, scores, limit, overlap, least score)` to indices, padded to the limit, and their count.
    NonMaxSuppressionV4(boxes: Data, scores: Data, limit: Index, overlap: Data, least_score: Data)
        = NON_MAX_SUPPRESSION_V4(120), |x| indexing::suppression(x, false);
    /// As V4, with sigma as a last operand and the scores as a second result.
    NonMaxSuppressionV5(boxes: Data, scores: Data, limit: Index, overlap: Data, least_score: Data, sigma: Data) = NON_MAX_SUPPRESSION_V5(121), |x| indexing::suppression(x, true);
    OneHot(indices: Index, depth: Index, on: Data, off: Data) [Moves] { axis: i32 }
        in OneHot(OneHotOptions) = ONE_HOT(85), |x| indexing::one_hot(x, axis);
    /// Updates of one place add up.
    ScatterNd(indices: Index, updates: Data, shape: Index)
        = SCATTER_ND(122), |x| indexing::shaped_by(x, 2, 1);
    SegmentSum(x: Data, sorted_ids: Index) = SEGMENT_SUM(125), indexing::sorted_segments;
    SparseToDense(indices: Index, shape: Index, values: Data, default: Data) { validate: bool }
        in SparseToDense(SparseToDenseOptions)
        = SPARSE_TO_DENSE(68), |x| indexing::shaped_by(x, 1, 2);
    Unique(x: Data) { index_type: DType } in Unique(UniqueOptions)
        = UNIQUE(103), |x| indexing::unique(x, index_type);
    UnsortedSegmentMax(x: Data, ids: Index, count: Index)
        = UNSORTED_SEGMENT_MAX(154), indexing::segments;
    UnsortedSegmentMin(x: Data, ids: Index, count: Index)
        = UNSORTED_SEGMENT_MIN(157), indexing::segments;
    UnsortedSegmentProd(x: Data, ids: Index, count: Index)
        = UNSORTED_SEGMENT_PROD(153), indexing::segments;
    UnsortedSegmentSum(x: Data, ids: Index, count: Index)
        = UNSORTED_SEGMENT_SUM(155), indexing::segments;
    Where(x: Data) = WHERE(109), indexing::coordinates;

    // Products
    BatchMatMul(x: Data, y: Data) [Product] { adj_x: bool, adj_y: bool, asymmetric_inputs: bool }
        in BatchMatMul(BatchMatMulOptions)
        = BATCH_MATMUL(126), |x| linear::batch_mat_mul(x, adj_x, adj_y);
    /// `(x, weights [out, in], bias?)`. Without `keep_dims`, the result is a matrix.
    FullyConnected(x: Data, weights: Weights<0>, bias: Option<Bias>) [Product] {
        activation: Activation, shuffled_weights: bool, keep_dims: bool, asymmetric_inputs: bool,
    } in FullyConnected(FullyConnectedOptions) = FULLY_CONNECTED(9), |x| linear::fully_connected(x, keep_dims);
    Rfft2d(x: Data, lengths: Index) = RFFT2D(131), linear::rfft2d;
    /// `(x, feature weights, time weights, bias?, state)`
    Svdf(x: Data, feature_weights: Weights, time_weights: Weights, bias: Option<Bias>, state: State)
        { rank: i32, activation: Activation, asymmetric_inputs: bool } in Svdf(SvdfOptions)
        = SVDF(27), |x| linear::svdf(x, rank);
    UnidirectionalSequenceLstm(
        x: Data,
        input_i: Option<Weights>, input_f: Weights, input_c: Weights, input_o: Weights,
        recurrent_i: Option<Weights>, recurrent_f: Weights, recurrent_c: Weights, recurrent_o: Weights,
        peephole_i: Option<Weights>, peephole_f: Option<Weights>, peephole_o: Option<Weights>,
        bias_i: Option<Bias>, bias_f: Bias, bias_c: Bias, bias_o: Bias,
        projection: Option<Weights>, projection_bias: Option<Bias>,
        hidden: State, cell: State,
        norm_i: Option<Weights>, norm_f: Option<Weights>,
        norm_c: Option<Weights>, norm_o: Option<Weights>,
    ) {
        activation: Activation, cell_clip: f32, projection_clip: f32, time_major: bool,
        asymmetric_inputs: bool, diagonal: bool,
    } in UnidirectionalSequenceLstm(UnidirectionalSequenceLstmOptions)
        = UNIDIRECTIONAL_SEQUENCE_LSTM(44), linear::sequence_lstm;

    // Windows over images, whose channels come last
    AveragePool2d(x: Data) [Pools] {
        padding: Padding, stride_w: i32, stride_h: i32, window_w: i32, window_h: i32, activation: Activation,
    } in Pool2d(Pool2dOptions) = AVERAGE_POOL_2D(1),
        |x| window::pool(x, Window::new(padding, [stride_h, stride_w], [1, 1])?, [window_h, window_w]);
    /// `(x, filter [out, h, w, in / groups], bias?)`
    Conv2d(x: Data, filter: Weights<0>, bias: Option<Bias>) [Product] {
        padding: Padding, stride_w: i32, stride_h: i32, activation: Activation, dilation_w: i32, dilation_h: i32,
    } in Conv2d(Conv2dOptions) = CONV_2D(3),
        |x| window::conv(x, Window::new(padding, [stride_h, stride_w], [dilation_h, dilation_w])?);
    /// `(x, filter [d, h, w, in, out], bias?)`
    Conv3d(x: Data, filter: Weights, bias: Option<Bias>) [Product] {
        padding: Padding, stride_d: i32, stride_w: i32, stride_h: i32, activation: Activation,
        dilation_d: i32, dilation_w: i32, dilation_h: i32,
    } in Conv3d(Conv3dOptions) = CONV_3D(132), |x| {
        let dilations = [dilation_d, dilation_h, dilation_w];
        window::conv3d(x, Window::new(padding, [stride_d, stride_h, stride_w], dilations)?)
    };
    /// `(result shape, filter [d, h, w, out, in], x, bias?)`
    Conv3dTranspose(shape: Index, filter: Weights, x: Data, bias: Option<Bias>) [Product] {
        padding: Padding, stride_d: i32, stride_w: i32, stride_h: i32, activation: Activation,
        dilation_d: i32, dilation_w: i32, dilation_h: i32,
    } in Conv3d(Conv3dOptions) = CONV_3D_TRANSPOSE(141), |x| window::transposed(x, 5, 3);
    /// `(x, filter [1, h, w, out], bias?)`
    DepthwiseConv2d(x: Data, filter: Weights<3>, bias: Option<Bias>) [Product] {
        padding: Padding, stride_w: i32, stride_h: i32, multiplier: i32, activation: Activation,
        dilation_w: i32, dilation_h: i32,
    } in DepthwiseConv2d(DepthwiseConv2dOptions) = DEPTHWISE_CONV_2D(4),
        |x| window::depthwise(x, Window::new(padding, [stride_h, stride_w], [dilation_h, dilation_w])?);
    L2Pool2d(x: Data) [Pools] {
        padding: Padding, stride_w: i32, stride_h: i32, window_w: i32, window_h: i32, activation: Activation,
    } in Pool2d(Pool2dOptions) = L2_POOL_2D(12),
        |x| window::pool(x, Window::new(padding, [stride_h, stride_w], [1, 1])?, [window_h, window_w]);
    MaxPool2d(x: Data) [Pools] {
        padding: Padding, stride_w: i32, stride_h: i32, window_w: i32, window_h: i32, activation: Activation,
    } in Pool2d(Pool2dOptions) = MAX_POOL_2D(17),
        |x| window::pool(x, Window::new(padding, [stride_h, stride_w], [1, 1])?, [window_h, window_w]);
    ResizeBilinear(x: Data, size: Index) { align_corners: bool, half_pixel_centers: bool }
        in ResizeBilinear(ResizeBilinearOptions)
        = RESIZE_BILINEAR(23), window::resize;
    ResizeNearestNeighbor(x: Data, size: Index) [Moves]
        { align_corners: bool, half_pixel_centers: bool }
        in ResizeNearestNeighbor(ResizeNearestNeighborOptions) = RESIZE_NEAREST_NEIGHBOR(97), window::resize;
    /// `(result shape, filter [out, h, w, in], x, bias?)`
    TransposeConv(shape: Index, filter: Weights<0>, x: Data, bias: Option<Bias>) [Product]
        { padding: Padding, stride_w: i32, stride_h: i32, activation: Activation }
        in TransposeConv(TransposeConvOptions) = TRANSPOSE_CONV(67), |x| window::transposed(x, 4, 0);

    // Random numbers
    /// `(logits, samples)` to 64-bit indices, or to the result's declared type.
    Multinomial(logits: Data, samples: Index) [Random] { seed: i64, seed2: i64 }
        in Random(RandomOptions) = MULTINOMIAL(149), indexing::multinomial;
    RandomStandardNormal(shape: Index) [Random] { seed: i64, seed2: i64 } in Random(RandomOptions)
        = RANDOM_STANDARD_NORMAL(146), layout::random;
    RandomUniform(shape: Index) [Random] { seed: i64, seed2: i64 } in Random(RandomOptions)
        = RANDOM_UNIFORM(148), layout::random;

    // State
    AssignVariable(variable: Handle, value: Data) [Resource] = ASSIGN_VARIABLE(144), no_result;
    Hashtable() [Resource] { id: i32, key_type: DType, value_type: DType }
        in Hashtable(HashtableOptions)
        = HASHTABLE(136), |_| fixed(DType::Resource, &[1]);
    HashtableFind(table: Handle, keys: Key, default: Data) [Resource]
        = HASHTABLE_FIND(137), indexing::lookup;
    HashtableImport(table: Handle, keys: Key, values: Data) [Resource]
        = HASHTABLE_IMPORT(138), no_result;
    HashtableSize(table: Handle) [Resource] = HASHTABLE_SIZE(139), |_| fixed(DType::I64, &[1]);
    ReadVariable(variable: Handle) [Resource] = READ_VARIABLE(143), not_from_operands;
    VarHandle() [Resource] { container: String, name: String } in VarHandle(VarHandleOptions)
        = VAR_HANDLE(142), |_| fixed(DType::Resource, &[]);

    /// An operator without a row, which [`crate::model::Operator::foreign`] describes.
    Foreign(operands: Vec<Data>) = CUSTOM(32), not_from_operands;

    // Control flow
    CallOnce() [ControlFlow] { subgraph: i32 } in CallOnce(CallOnceOptions)
        = CALL_ONCE(129), no_result;
    If(condition: Condition, arguments: Vec<Data>) [ControlFlow]
        { then_subgraph: i32, else_subgraph: i32 } in If(IfOptions) = IF(118), not_from_operands;
    While(values: Vec<Data>) [ControlFlow] { cond_subgraph: i32, body_subgraph: i32 }
        in While(WhileOptions) = WHILE(119), not_from_operands;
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
        206 => "STABLEHLO_COMPOSITE",
        162..=209 => "STABLEHLO",
        _ => return None,
    })
}

impl Op {
    /// Whether each result element depends only on the operand elements at its (broadcast) position.
    pub fn is_elementwise(&self) -> bool {
        self.is(Class::Elementwise) || self.is_broadcasting()
    }

    /// Whether this is elementwise on several operands, which it broadcasts against one another.
    pub fn is_broadcasting(&self) -> bool {
        self.is(Class::Broadcasts)
    }

    pub fn is_comparison(&self) -> bool {
        self.is(Class::Compares)
    }

    pub fn is_reshape(&self) -> bool {
        self.is(Class::Reshapes)
    }

    pub fn is_reduction(&self) -> bool {
        self.is(Class::Reduces)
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
        self.is(Class::Random)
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

    pub const ADD: Op = Op::Add {
        activation: Activation::None,
    };
    pub const SUB: Op = Op::Sub {
        activation: Activation::None,
    };
    pub const MUL: Op = Op::Mul {
        activation: Activation::None,
    };
    pub const DIV: Op = Op::Div {
        activation: Activation::None,
    };
}
