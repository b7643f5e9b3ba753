//! Which kernel runs each operator, and on which types.

use tflconv_schema::model::QuantParams;
use tflconv_schema::shape::Operands;
use tflconv_schema::{Activation, DType, Dims, Op, TensorType, match_linked};

#[allow(clippy::wildcard_imports, reason = "the families that this build has")]
use super::*;
use crate::error::ensure;

/// What a file says of a tensor before anything runs.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    pub dtype: DType,
    pub quantization: Option<&'a QuantParams>,
}

impl Declared<'_> {
    pub fn plain(dtype: DType) -> Self {
        Self {
            dtype,
            quantization: None,
        }
    }
}

/// A set of element types, with its name for messages.
struct Types(&'static str, fn(DType) -> bool);

const ANY: Types = Types("any fixed type", |dtype| {
    dtype.size().is_some() || dtype == DType::String
});
const F32: Types = Types("f32", |dtype| dtype == DType::F32);
const BOOL: Types = Types("bool", |dtype| dtype == DType::Bool);
const COMPLEX: Types = Types("complex numbers", DType::is_complex);
const INTEGERS: Types = Types("integers", |dtype| dtype.is_integer() && is_built(dtype));
const FLOATS: Types = Types("f32 and f64", |dtype| {
    matches!(dtype, DType::F32 | DType::F64) && is_built(dtype)
});
const NUMBERS: Types = Types("f32, f64 and integers", |dtype| {
    FLOATS.1(dtype) || INTEGERS.1(dtype)
});
const ORDERED: Types = Types("f32, f64, integers and bool", |dtype| {
    NUMBERS.1(dtype) || dtype == DType::Bool
});
const COMPARABLE: Types = Types("f32, f64, integers, bool and strings", |dtype| {
    ORDERED.1(dtype) || dtype == DType::String
});
const SIZED: Types = Types("numbers and bool", |dtype| dtype.size().is_some());

fn is_built(dtype: DType) -> bool {
    cfg!(feature = "all-types") || matches!(dtype, DType::F32 | DType::I32 | DType::I64)
}

/// A kernel, its element types, and a letter for each operand, of which the last repeats.
///
/// `T` has the element type, `I` holds integers, `F` is `f32` and `B` is `bool`. Lower case may be absent.
struct Row(Prepare, Types, &'static str);

/// The rows of a family that a Cargo feature can leave out.
macro_rules! feature {
    ($name:literal, $row:expr) => {{
        #[cfg(feature = $name)]
        let row = $row;
        #[cfg(not(feature = $name))]
        let row = lacking($name)?;
        row
    }};
}

#[allow(dead_code, reason = "unused when all features are on")]
fn lacking(feature: &str) -> Result<Row> {
    Err(error!(
        Unsupported,
        "this build lacks the feature `{feature}`"
    ))
}

/// The operators that only move elements. They also run on quantized tensors that share one quantization.
fn moving(op: &Op, operands: usize) -> Option<Row> {
    let row = |prepare, roles| Some(Row(prepare, ANY, roles));
    match_linked! { op;
        Reshape | Squeeze { .. } | ExpandDims => row(movement::reshape, "TI"),
        AddN if operands == 1 => row(movement::reshape, "T"),
        Transpose => row(movement::transpose, "TI"),
        SpaceToDepth { .. } => row(movement::space_to_depth, "T"),
        DepthToSpace { .. } => row(movement::depth_to_space, "T"),
        BatchToSpaceNd => row(movement::batch_to_space, "TI"),
        BroadcastTo => row(movement::broadcast_to, "TI"),
        Tile => row(movement::tile, "TI"),
        ReverseV2 => row(movement::reverse, "TI"),
        ReverseSequence { .. } => row(movement::reverse_sequence, "TI"),
        Concatenation { activation: Activation::None, .. } | Pack { .. } => row(movement::join, "T"),
        Pad | PadV2 => row(movement::pad, "TIt"),
        MirrorPad { .. } => row(movement::mirror_pad, "TI"),
        Slice => row(movement::slice, "TI"),
        StridedSlice { .. } => row(movement::strided_slice, "TI"),
        DynamicUpdateSlice => row(movement::update_slice, "TTI"),
        Split { .. } => row(movement::split, "IT"),
        SplitV { .. } | Unpack { .. } => row(movement::split, "TI"),
        Gather { .. } => row(movement::gather, "TI"),
        GatherNd => row(movement::gather_nd, "TI"),
        EmbeddingLookup => row(movement::embedding_lookup, "IT"),
        MatrixSetDiag => row(movement::matrix_set_diag, "T"),
        Select => row(movement::select_rows, "BT"),
        SelectV2 => row(elementwise::prepare, "BT"),
        #[cfg(feature = "images")]
        ResizeNearestNeighbor { .. } => row(images::resize_nearest, "TI"),
        Fill => row(movement::fill, "IT"),
        _ => None,
    }
}

/// The operators that compute, on tensors that are not quantized.
fn computing(op: &Op) -> Result<Row> {
    let elementwise = |types| Row(elementwise::prepare, types, "T");
    Ok(match_linked! { op;
        Ceil | Floor | Round | Sqrt | Rsqrt | Sin | Cos | Atan2 | Exp | Log => elementwise(FLOATS),
        Tanh | Logistic | Elu | Gelu { .. } | HardSwish | LeakyRelu { .. } => elementwise(FLOATS),
        Abs | Neg | Sign | Square | Relu | Relu6 | Relu0To1 | ReluN1To1 | Prelu => elementwise(NUMBERS),
        Add { .. } | Sub { .. } | Mul { .. } | Div { .. } | AddN | SquaredDifference => elementwise(NUMBERS),
        FloorDiv | FloorMod | Pow | Bucketize { .. } => elementwise(NUMBERS),
        Maximum | Minimum | Less | LessEqual | Greater | GreaterEqual => elementwise(ORDERED),
        Equal | NotEqual => elementwise(COMPARABLE),
        LogicalNot | LogicalAnd | LogicalOr => elementwise(BOOL),
        BitwiseXor | RightShift => elementwise(INTEGERS),
        Real | Imag | ComplexAbs => elementwise(COMPLEX),
        FakeQuant { .. } => elementwise(F32),
        Cast { .. } => elementwise(SIZED),
        Bitcast { .. } => Row(movement::bitcast, SIZED, "T"),

        Shape { .. } => Row(movement::shape, ANY, "T"),
        Rank => Row(movement::rank, ANY, "T"),
        BroadcastArgs => Row(movement::broadcast_args, INTEGERS, "T"),
        ZerosLike => Row(movement::zeros, ANY, "T"),
        Range => Row(movement::range, NUMBERS, "T"),
        SpaceToBatchNd => Row(movement::space_to_batch, ANY, "TI"),
        MatrixDiag => Row(movement::matrix_diag, ANY, "T"),
        OneHot { .. } => Row(movement::one_hot, ANY, "IIT"),

        FullyConnected { shuffled_weights: false, .. } => Row(product::fully_connected, F32, "TTt"),
        BatchMatMul { .. } => Row(product::batch_mat_mul, NUMBERS, "T"),

        Sum { .. } | ReduceProd { .. } | ReduceMax { .. } | ReduceMin { .. } =>
            feature!("reductions", Row(reduction::reduce, NUMBERS, "TI")),
        ReduceAll { .. } | ReduceAny { .. } => feature!("reductions", Row(reduction::reduce, BOOL, "TI")),
        Mean { .. } => feature!("reductions", Row(reduction::mean, NUMBERS, "TI")),
        ArgMax { .. } | ArgMin { .. } => feature!("reductions", Row(reduction::extreme_index, ORDERED, "TI")),
        Cumsum { .. } => feature!("reductions", Row(reduction::cumsum, NUMBERS, "TI")),

        Softmax { .. } | LogSoftmax => Row(normalization::softmax, F32, "T"),
        L2Normalization { activation: Activation::None } => Row(normalization::l2_normalization, F32, "T"),
        LocalResponseNormalization { .. } => Row(normalization::local_response_normalization, F32, "T"),

        Conv2d { .. } | Conv3d { .. } | DepthwiseConv2d { .. } =>
            feature!("images", Row(images::convolution, F32, "TTt")),
        TransposeConv { .. } | Conv3dTranspose { .. } =>
            feature!("images", Row(images::transposed_convolution, F32, "ITTt")),
        AveragePool2d { .. } | L2Pool2d { .. } | MaxPool2d { .. } =>
            feature!("images", Row(images::pool, F32, "T")),
        ResizeBilinear { .. } => feature!("images", Row(images::resize_bilinear, F32, "TI")),
        #[cfg(not(feature = "images"))]
        ResizeNearestNeighbor { .. } => lacking("images")?,

        ScatterNd => feature!("indexing", Row(indexing::scatter_nd, ORDERED, "ITI")),
        SparseToDense { .. } => feature!("indexing", Row(indexing::sparse_to_dense, ANY, "IIT")),
        SegmentSum | UnsortedSegmentSum | UnsortedSegmentProd | UnsortedSegmentMax | UnsortedSegmentMin =>
            feature!("indexing", Row(indexing::segments, NUMBERS, "TI")),
        Where => feature!("indexing", Row(indexing::coordinates, ORDERED, "T")),
        Unique { .. } => feature!("indexing", Row(indexing::unique, COMPARABLE, "T")),
        TopKV2 => feature!("indexing", Row(indexing::top_k, NUMBERS, "TI")),
        NonMaxSuppressionV4 | NonMaxSuppressionV5 =>
            feature!("indexing", Row(indexing::suppression, F32, "TTIT")),

        RandomUniform { .. } | RandomStandardNormal { .. } =>
            feature!("random", Row(random::sample, F32, "I")),
        Multinomial { .. } => feature!("random", Row(random::multinomial, F32, "TI")),
        Rfft2d => feature!("signal", Row(signal::rfft2d, F32, "TI")),
        Svdf { .. } => feature!("recurrent", Row(recurrent::svdf, F32, "TTTtT")),
        UnidirectionalSequenceLstm { diagonal: false, .. } =>
            feature!("recurrent", Row(recurrent::lstm, F32, "TtTTTtTTTttttTTTt")),

        Dequantize => Row(elementwise::prepare, Types("f16", |dtype| dtype == DType::F16), "T"),
        _ => return Err(error!(Unsupported, "it is not supported in this form")),
    })
}

/// How an operator of a file runs.
#[derive(Clone, Copy)]
pub(crate) enum Choice {
    Kernel(Prepare),
    /// On a float kernel, with conversions for its quantized operands and results.
    #[cfg(feature = "quantized")]
    InFloats(Prepare),
    /// It is such a conversion.
    #[cfg(feature = "quantized")]
    Conversion,
}

/// Checks an operator's declared types and picks its kernel, or says why there is none.
pub(crate) fn choose(
    op: &Op,
    operands: &[Option<Declared>],
    results: &[Declared],
) -> Result<Choice> {
    let mut quantizations = operands
        .iter()
        .flatten()
        .chain(results)
        .filter_map(|tensor| tensor.quantization);
    let is_plain = quantizations.next().is_none_or(|first| {
        let is_alike = first.scales.len() == 1 && quantizations.all(|other| other == first);
        let keeps_type = results.iter().all(|result| result.dtype != DType::F32);
        matches!(op, Op::Shape { .. } | Op::Rank)
            || is_alike && keeps_type && moving(op, operands.len()).is_some()
    });
    if !is_plain {
        #[cfg(feature = "quantized")]
        return quantized::choose(op, operands, results);
        #[cfg(not(feature = "quantized"))]
        lacking("quantized")?;
    }
    let prepare = select(op, operands)?;
    check_results(op, operands, results).map(|()| Choice::Kernel(prepare))
}

/// The kernel for an operator that takes its operands for what they hold.
pub(crate) fn select(op: &Op, operands: &[Option<Declared>]) -> Result<Prepare> {
    ensure!(
        op.takes(operands.len()),
        InvalidModel,
        "{} operands are the wrong number",
        operands.len()
    );
    moving(op, operands.len())
        .map_or_else(|| computing(op), Ok)?
        .check(operands)
}

impl Row {
    fn check(self, operands: &[Option<Declared>]) -> Result<Prepare> {
        let Self(prepare, Types(supported, supports), roles) = self;
        let mut element_type = None;
        for (index, operand) in operands.iter().enumerate() {
            let role = roles.as_bytes()[index.min(roles.len() - 1)];
            let Some(Declared { dtype, .. }) = *operand else {
                ensure!(
                    role.is_ascii_lowercase(),
                    InvalidModel,
                    "operand {index} is missing"
                );
                continue;
            };
            let (fits, wanted) = match role.to_ascii_uppercase() {
                b'I' => (dtype.is_integer(), "integers"),
                b'F' => (dtype == DType::F32, F32.0),
                b'B' => (dtype == DType::Bool, BOOL.0),
                _ if *element_type.get_or_insert(dtype) != dtype => {
                    (false, "the type of the other operands")
                }
                _ => (supports(dtype), supported),
            };
            ensure!(
                fits,
                Unsupported,
                "operand {index} holds {dtype}, but the kernel takes {wanted}"
            );
        }
        Ok(prepare)
    }
}

/// Whether two runs on the same operands can differ.
pub(crate) fn has_state(op: &Op) -> bool {
    op.is_random() || !state_operands(op).is_empty()
}

/// The operands that the operator changes, for its next run to read.
pub(crate) fn state_operands(op: &Op) -> &'static [usize] {
    match op {
        Op::UnidirectionalSequenceLstm { .. } => &[18, 19],
        Op::Svdf { .. } => &[4],
        _ => &[],
    }
}

/// Checks that the results are declared with the number and the types that the kernel writes.
pub(crate) fn check_results(
    op: &Op,
    operands: &[Option<Declared>],
    results: &[Declared],
) -> Result {
    struct Unranked<'a>(&'a [Option<Declared<'a>>]);

    impl Operands for Unranked<'_> {
        fn count(&self) -> usize {
            self.0.len()
        }

        fn tensor_type(&self, index: usize) -> Option<TensorType> {
            self.0[index].map(|operand| TensorType::unranked(operand.dtype))
        }

        fn integers(&self, _: usize) -> Option<Dims> {
            None
        }
    }

    let inferred = op.infer(&Unranked(operands))?;
    ensure!(
        inferred.len() == results.len(),
        InvalidModel,
        "it has {} results, not {}",
        inferred.len(),
        results.len()
    );
    for (index, (wanted, found)) in inferred.iter().zip(results).enumerate() {
        let (wanted, found) = (wanted.dtype, found.dtype);
        let is_free_index = matches!((op, index), (Op::Multinomial { .. }, 0) | (Op::TopKV2, 1));
        let fits = wanted == found || is_free_index && (found.is_index() || found == DType::I16);
        ensure!(
            fits,
            Unsupported,
            "result {index} is declared {found}, but would hold {wanted}"
        );
    }
    Ok(())
}
