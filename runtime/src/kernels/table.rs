//! Which kernel runs each operator, and on which element types.

use tflconv_schema::{Activation, DType, Op, match_linked};

#[allow(clippy::wildcard_imports, reason = "the families that this build has")]
use super::*;

/// A kernel, and the types that it takes for the operands that hold elements.
pub(super) struct Row(pub Prepare, pub Types);

/// A set of element types.
pub(super) struct Types {
    /// For messages.
    pub name: &'static str,
    pub contains: fn(DType) -> bool,
}

const fn types(name: &'static str, contains: fn(DType) -> bool) -> Types {
    Types { name, contains }
}

const ANY: Types = types("any fixed type", |dtype| {
    dtype.size().is_some() || dtype == DType::String
});
const SIZED: Types = types("numbers and bool", |dtype| dtype.size().is_some());
const F16: Types = types("f16", |dtype| dtype == DType::F16);
const F32: Types = types("f32", |dtype| dtype == DType::F32);
const BOOL: Types = types("bool", |dtype| dtype == DType::Bool);
const COMPLEX: Types = types("complex numbers", DType::is_complex);
const INTEGERS: Types = types("integers", |dtype| dtype.is_integer() && is_built(dtype));
const FLOATS: Types = types("f32 and f64", |dtype| {
    matches!(dtype, DType::F32 | DType::F64) && is_built(dtype)
});
const NUMBERS: Types = types("f32, f64 and integers", |dtype| {
    (FLOATS.contains)(dtype) || (INTEGERS.contains)(dtype)
});
const ORDERED: Types = types("f32, f64, integers and bool", |dtype| {
    (NUMBERS.contains)(dtype) || dtype == DType::Bool
});
const COMPARABLE: Types = types("f32, f64, integers, bool and strings", |dtype| {
    (ORDERED.contains)(dtype) || dtype == DType::String
});

fn is_built(dtype: DType) -> bool {
    cfg!(feature = "all-types") || matches!(dtype, DType::F32 | DType::I32 | DType::I64)
}

const FACTORS: Types = types("f32, f64, integers and c64", |dtype| {
    (NUMBERS.contains)(dtype) || cfg!(feature = "signal") && dtype == DType::C64
});

/// A row of a family that a Cargo feature can leave out.
macro_rules! feature {
    ($name:literal, $prepare:expr, $types:expr) => {{
        #[cfg(feature = $name)]
        let row = Row($prepare, $types);
        #[cfg(not(feature = $name))]
        let row = lacking($name)?;
        row
    }};
}

#[allow(dead_code, reason = "unused when all features are on")]
pub(super) fn lacking(feature: &str) -> Result<Row> {
    Err(crate::error::lacking(feature))
}

/// The row for an operator with so many operands.
pub(super) fn row(op: &Op, operands: usize) -> Result<Row> {
    match moving(op, operands) {
        Some(prepare) => Ok(Row(prepare, ANY)),
        None => computing(op),
    }
}

/// The kernels that only move elements. They also run on tensors that share one quantization.
pub(super) fn moving(op: &Op, operands: usize) -> Option<Prepare> {
    Some(match_linked! { op;
            Reshape | Squeeze { .. } | ExpandDims => movement::reshape,
            AddN if operands == 1 => movement::reshape,
            Transpose => movement::transpose,
            SpaceToDepth { .. } => movement::space_to_depth,
            DepthToSpace { .. } => movement::depth_to_space,
            BatchToSpaceNd => movement::batch_to_space,
            BroadcastTo => movement::broadcast_to,
            Tile => movement::tile,
            ReverseV2 => movement::reverse,
            ReverseSequence { .. } => movement::reverse_sequence,
            Concatenation { activation: Activation::None, .. } | Pack { .. } => movement::join,
            Pad | PadV2 => movement::pad,
            Dilate => movement::dilate,
    MirrorPad { .. } => movement::mirror_pad,
            Slice => movement::slice,
            StridedSlice { .. } => movement::strided_slice,
            DynamicUpdateSlice => movement::update_slice,
            Split { .. } | SplitV { .. } | Unpack { .. } => movement::split,
            Gather { .. } => movement::gather,
            GatherNd => movement::gather_nd,
            EmbeddingLookup => movement::embedding_lookup,
            MatrixSetDiag => movement::matrix_set_diag,
            Select => movement::select_rows,
            SelectV2 => elementwise::prepare,
            #[cfg(feature = "images")]
            ResizeNearestNeighbor { .. } => images::resize_nearest,
            Fill => movement::fill,
            _ => return None,
        })
}

/// The kernels that compute, on tensors that are not quantized.
fn computing(op: &Op) -> Result<Row> {
    let elementwise = |types| Row(elementwise::prepare, types);
    Ok(match_linked! { op;
        Ceil | Floor | Round | Sqrt | Rsqrt | Sin | Cos | Atan2 | Exp | Log => elementwise(FLOATS),
        Tanh | Logistic | Elu | Gelu { .. } | HardSwish | LeakyRelu { .. } => elementwise(FLOATS),
        Abs | Neg | Sign | Square | SquaredDifference => elementwise(NUMBERS),
        Relu | Relu6 | Relu0To1 | ReluN1To1 | Prelu => elementwise(NUMBERS),
        Add { .. } | Sub { .. } | Div { .. } | AddN => elementwise(NUMBERS),
        Mul { .. } => elementwise(FACTORS),
        FloorDiv | FloorMod | Pow | Bucketize { .. } => elementwise(NUMBERS),
        Maximum | Minimum | Less | LessEqual | Greater | GreaterEqual => elementwise(ORDERED),
        Equal | NotEqual => elementwise(COMPARABLE),
        LogicalNot | LogicalAnd | LogicalOr => elementwise(BOOL),
        BitwiseXor | RightShift => elementwise(INTEGERS),
        Real | Imag | ComplexAbs => elementwise(COMPLEX),
        FakeQuant { .. } => elementwise(F32),
        Cast { .. } => elementwise(SIZED),
        Dequantize => elementwise(F16),

        Bitcast { .. } => Row(movement::bitcast, SIZED),
        Shape { .. } => Row(movement::shape, ANY),
        Rank => Row(movement::rank, ANY),
        BroadcastArgs => Row(movement::broadcast_args, INTEGERS),
        ZerosLike => Row(movement::zeros, ANY),
        Range => Row(movement::range, NUMBERS),
        SpaceToBatchNd => Row(movement::space_to_batch, ANY),
        MatrixDiag => Row(movement::matrix_diag, ANY),
        OneHot { .. } => Row(movement::one_hot, ANY),

        FullyConnected { shuffled_weights: false, .. } => Row(product::fully_connected, F32),
        BatchMatMul { .. } => Row(product::batch_mat_mul, NUMBERS),

        Sum { .. } | ReduceProd { .. } | ReduceMax { .. } | ReduceMin { .. } =>
            feature!("reductions", reduction::reduce, NUMBERS),
        ReduceAll { .. } | ReduceAny { .. } => feature!("reductions", reduction::reduce, BOOL),
        Mean { .. } => feature!("reductions", reduction::mean, NUMBERS),
        ArgMax { .. } | ArgMin { .. } => feature!("reductions", reduction::extreme_index, ORDERED),
        Cumsum { .. } => feature!("reductions", reduction::cumsum, NUMBERS),

        Softmax { .. } | LogSoftmax => Row(softmax::softmax, F32),
        L2Normalization { activation: Activation::None } =>
            Row(normalization::l2_normalization, F32),
        LocalResponseNormalization { .. } => Row(normalization::local_response_normalization, F32),

        Conv2d { .. } | Conv3d { .. } | DepthwiseConv2d { .. } =>
            feature!("images", images::convolution, F32),
        TransposeConv { .. } | Conv3dTranspose { .. } =>
            feature!("images", images::transposed_convolution, F32),
        AveragePool2d { .. } | L2Pool2d { .. } | MaxPool2d { .. } =>
            feature!("images", images::pool, F32),
        ResizeBilinear { .. } => feature!("images", images::resize_bilinear, F32),
        #[cfg(not(feature = "images"))]
        ResizeNearestNeighbor { .. } => lacking("images")?,

        ScatterNd => feature!("indexing", indexing::scatter_nd, ORDERED),
        SparseToDense { .. } => feature!("indexing", indexing::sparse_to_dense, ANY),
        SegmentSum | UnsortedSegmentSum | UnsortedSegmentProd | UnsortedSegmentMax
            | UnsortedSegmentMin => feature!("indexing", indexing::segments, NUMBERS),
        Where => feature!("indexing", indexing::coordinates, ORDERED),
        Unique { .. } => feature!("indexing", indexing::unique, COMPARABLE),
        TopKV2 => feature!("indexing", indexing::top_k, NUMBERS),
        NonMaxSuppressionV4 | NonMaxSuppressionV5 =>
            feature!("indexing", indexing::suppression, F32),

        RandomUniform { .. } | RandomStandardNormal { .. } =>
            feature!("random", random::sample, F32),
        Multinomial { .. } => feature!("random", random::multinomial, F32),

        Rfft2d => feature!("signal", signal::rfft2d, F32),

        Svdf { .. } => feature!("recurrent", recurrent::svdf, F32),
        Lstm { basic: false, .. } | UnidirectionalSequenceLstm { diagonal: false, .. }
            | BidirectionalSequenceLstm { .. } => feature!("recurrent", recurrent::lstm, F32),
        Rnn { .. } | UnidirectionalSequenceRnn { .. } | BidirectionalSequenceRnn { .. } =>
            feature!("recurrent", recurrent::rnn, F32),

        // A test lists the operators that end here, so that a new one is not overlooked.
        _ => return Err(error!(Unsupported, "there is no kernel for it in this form")),
    })
}

#[cfg(all(test, feature = "all-kernels"))]
mod tests {
    use tflconv_schema::Class;

    use super::*;

    #[test]
    fn only_these_operators_lack_a_kernel() {
        let mut lacking = Vec::new();
        for name in Op::NAMES {
            let op = Op::from_text(name, &[])
                .or(Op::from_text(name, &[("to", "f32")]))
                .unwrap();
            // The machine runs these itself, and QUANTIZE always has a quantized tensor.
            let needs_none =
                op.is(Class::ControlFlow) || op.is(Class::Resource) || *name == "QUANTIZE";
            if !needs_none && row(&op, 2).is_err() {
                lacking.push(*name);
            }
        }

        let expected = "EMBEDDING_LOOKUP_SPARSE HASHTABLE_LOOKUP LSH_PROJECTION SKIP_GRAM CUSTOM";
        assert_eq!(lacking.join(" "), expected);
    }
}
