//! The kernels of LiteRT 2.3 and of TensorFlow 2.21: a line for each builtin, with the lower limit
//! where the two differ.
//!
//! Small integers are listed as plain types only where the kernel does not take them for quantized.

use tflconv_schema::DType::{self, Bool, F32, F64, I8, I16, I32, I64, U8, U16, U32};
use tflconv_schema::Op;

use crate::target::kernel::OpClass::{self, Arithmetic, Move, Product, Search, Steep};
use crate::target::kernel::{INT8, INT8_16, Kernel};

/// Beyond this rank, XNNPACK fails on some operators instead of leaving them to the plain kernels.
pub(super) const XNNPACK_RANK: usize = 6;

const TEXT: DType = DType::String;

const ANY: Kernel = Kernel::ANY;
const FLOATS: Kernel = Kernel::of(&[F32]);
const BOOLS: Kernel = Kernel::of(&[Bool]);
const NUMBERS_32: Kernel = Kernel::of(&[F32, I32]);
const NUMBERS: Kernel = Kernel::of(&[F32, I32, I64]);
const WITH_BYTES: Kernel = Kernel::of(&[F32, I32, I64, I8, U8]);
const WITH_SHORTS: Kernel = Kernel::of(&[F32, I32, I64, I8, U8, I16]);
const WITH_BOOLS: Kernel = Kernel::of(&[F32, I32, I64, Bool, I8, U8, I16]);
const WITH_STRINGS: Kernel = Kernel::of(&[F32, I32, I64, Bool, I8, U8, I16, TEXT]);
const EQUALITY: Kernel = Kernel::of(&[F32, I32, I64, Bool, TEXT]);
const BITS: Kernel = Kernel::of(&[I32, I8, U8, I16, U16, U32]);
const SEARCH: Kernel = Kernel::of(&[F32, I32, Bool, I8, U8]);
/// An elementwise function of floats.
const FUNCTION: Kernel = FLOATS.rank(XNNPACK_RANK);

pub(super) fn kernel(op: &Op) -> Option<Kernel> {
    use Op::*;
    Some(match op {
        // Elementwise, one operand
        Abs => NUMBERS_32.rank(XNNPACK_RANK).quantized(Arithmetic, INT8_16),
        Ceil => FUNCTION,
        Cos => FUNCTION,
        Elu => FUNCTION.quantized(Arithmetic, INT8),
        Exp => FUNCTION.quantized(Arithmetic, INT8_16),
        Floor => FUNCTION,
        Gelu { .. } => FUNCTION.quantized(Arithmetic, INT8),
        HardSwish => FUNCTION.quantized(Arithmetic, INT8),
        LeakyRelu { .. } => FUNCTION.quantized(Arithmetic, INT8_16),
        Log => FUNCTION.quantized(Steep, INT8),
        LogicalNot => BOOLS.rank(XNNPACK_RANK),
        Logistic => FUNCTION.quantized(Arithmetic, INT8_16),
        Neg => NUMBERS.rank(XNNPACK_RANK),
        Relu => FUNCTION.quantized(Arithmetic, INT8_16),
        Relu0To1 => FUNCTION.quantized(Arithmetic, INT8),
        Relu6 => FUNCTION.quantized(Arithmetic, INT8_16),
        ReluN1To1 => FUNCTION.quantized(Arithmetic, INT8),
        Round => FUNCTION,
        Rsqrt => FUNCTION.quantized(Steep, INT8),
        Sign => Kernel::of(&[F32, F64, I32]).rank(XNNPACK_RANK),
        Sin => FUNCTION,
        Sqrt => FUNCTION.quantized(Steep, INT8),
        Square => FUNCTION,
        Tanh => FUNCTION.quantized(Arithmetic, INT8_16),
        ZerosLike => NUMBERS.rank(XNNPACK_RANK),

        // Conversions
        Bitcast { .. } => ANY,
        Bucketize { .. } => NUMBERS.rank(XNNPACK_RANK),
        Cast { .. } => ANY.rank(XNNPACK_RANK),
        ComplexAbs => ANY.rank(XNNPACK_RANK),
        Dequantize => ANY,
        FakeQuant { .. } => FUNCTION,
        Imag => ANY.rank(XNNPACK_RANK),
        Quantize { .. } => ANY,
        Real => ANY.rank(XNNPACK_RANK),

        // Elementwise, several operands
        Add { .. } => NUMBERS.rank(6).quantized(Arithmetic, INT8_16),
        AddN => NUMBERS_32,
        Atan2 => Kernel::of(&[F32, F64]),
        BitwiseXor => BITS.rank(4),
        Div { .. } => NUMBERS_32.rank(5),
        Equal => EQUALITY.rank(4),
        FloorDiv => NUMBERS_32.rank(4),
        FloorMod => NUMBERS.rank(4),
        Greater => NUMBERS.rank(4),
        GreaterEqual => NUMBERS.rank(4),
        Less => NUMBERS.rank(4),
        LessEqual => NUMBERS.rank(4),
        LogicalAnd => BOOLS.rank(4),
        LogicalOr => BOOLS.rank(4),
        Maximum => WITH_BYTES.rank(5).quantized(Move, INT8_16),
        Minimum => WITH_BYTES.rank(5).quantized(Move, INT8_16),
        Mul { .. } => NUMBERS.rank(6).quantized(Arithmetic, INT8_16),
        NotEqual => EQUALITY.rank(4),
        Pow => NUMBERS_32.rank(4),
        Prelu => FLOATS.rank(4).quantized(Arithmetic, INT8),
        RightShift => BITS.rank(4),
        Select => WITH_BOOLS.quantized(Move, INT8_16),
        SelectV2 => WITH_BOOLS.rank(5).quantized(Move, INT8_16),
        SquaredDifference => NUMBERS_32.rank(4),
        Sub { .. } => NUMBERS.rank(6).quantized(Arithmetic, INT8_16),

        // Along axes
        ArgMax { .. } => SEARCH.quantized(Search, INT8),
        ArgMin { .. } => SEARCH.quantized(Search, INT8),
        Cumsum { .. } => NUMBERS,
        L2Normalization { .. } => FLOATS.quantized(Arithmetic, INT8),
        LocalResponseNormalization { .. } => FLOATS,
        LogSoftmax => FLOATS.quantized(Arithmetic, INT8),
        Mean { .. } => NUMBERS.rank(XNNPACK_RANK).quantized(Arithmetic, INT8_16),
        ReduceAll { .. } => BOOLS,
        ReduceAny { .. } => BOOLS,
        ReduceMax { .. } => WITH_BYTES.rank(XNNPACK_RANK).quantized(Move, INT8_16),
        ReduceMin { .. } => WITH_BYTES.rank(XNNPACK_RANK).quantized(Move, INT8_16),
        ReduceProd { .. } => NUMBERS,
        Softmax { .. } => FLOATS.rank(XNNPACK_RANK).quantized(Arithmetic, INT8_16),
        Sum { .. } => NUMBERS.rank(XNNPACK_RANK).quantized(Arithmetic, INT8_16),
        TopKV2 => WITH_BYTES,

        // Shapes and layout
        BatchToSpaceNd => NUMBERS.quantized(Move, INT8),
        BroadcastArgs => ANY,
        BroadcastTo => WITH_BOOLS.rank(8).quantized(Move, INT8_16),
        Concatenation { .. } => WITH_BOOLS.rank(XNNPACK_RANK).quantized(Move, INT8_16),
        DepthToSpace { .. } => WITH_BYTES.quantized(Move, INT8),
        Dilate => ANY,
        ExpandDims => ANY.quantized(Move, INT8_16),
        Fill => Kernel::of(&[F32, I32, I64, Bool, I8, I16, TEXT]).quantized(Move, INT8_16),
        MirrorPad { .. } => WITH_BYTES.rank(5).quantized(Move, INT8),
        Pack { .. } => WITH_SHORTS.quantized(Move, INT8_16),
        Pad => NUMBERS.rank(5).quantized(Move, INT8_16),
        PadV2 => NUMBERS.rank(5).quantized(Move, INT8_16),
        Range => NUMBERS,
        Rank => ANY.quantized(OpClass::Shape, INT8_16),
        Reshape => ANY.quantized(Move, INT8_16),
        ReverseSequence { .. } => NUMBERS,
        ReverseV2 => WITH_BOOLS.rank(8).quantized(Move, INT8_16),
        Shape { .. } => ANY.quantized(OpClass::Shape, INT8_16),
        SpaceToBatchNd => NUMBERS.quantized(Move, INT8),
        SpaceToDepth { .. } => WITH_BYTES.quantized(Move, INT8),
        Squeeze { .. } => ANY.quantized(Move, INT8_16),
        Tile => Kernel::of(&[F32, I32, I64, Bool, I8, U8, TEXT]).quantized(Move, INT8),
        Transpose => WITH_BOOLS.rank(6).quantized(Move, INT8_16),

        // Slices
        DynamicUpdateSlice => Kernel::of(&[F32, I32, I64, Bool, I8])
            .rank(8)
            .quantized(Move, INT8_16),
        Slice => WITH_STRINGS.rank(5).quantized(Move, INT8_16),
        Split { .. } => WITH_SHORTS.rank(XNNPACK_RANK).quantized(Move, INT8_16),
        SplitV { .. } => WITH_SHORTS.quantized(Move, INT8_16),
        StridedSlice { .. } => WITH_STRINGS.rank(5).quantized(Move, INT8_16),
        Unpack { .. } => Kernel::of(&[F32, I32, Bool, I8, U8, I16]).quantized(Move, INT8_16),

        // Indexing
        EmbeddingLookup => WITH_BOOLS,
        Gather { .. } => WITH_STRINGS.quantized(Move, INT8_16),
        GatherNd => WITH_STRINGS.quantized(Move, INT8_16),
        MatrixDiag => WITH_BYTES,
        MatrixSetDiag => WITH_SHORTS,
        NonMaxSuppressionV4 => FLOATS,
        NonMaxSuppressionV5 => FLOATS,
        OneHot { .. } => Kernel::of(&[F32, I32, I64, Bool, I8, U8]),
        ScatterNd => NUMBERS,
        SegmentSum => NUMBERS_32,
        SparseToDense { .. } => WITH_BYTES,
        Unique { .. } => WITH_BYTES,
        UnsortedSegmentMax => NUMBERS_32,
        UnsortedSegmentMin => NUMBERS_32,
        UnsortedSegmentProd => NUMBERS_32,
        UnsortedSegmentSum => NUMBERS_32,
        Where => Kernel::of(&[F32, I32, I64, Bool]),

        // Products
        BatchMatMul { .. } => FLOATS.rank(5).quantized(Product, INT8),
        FullyConnected { .. } => FLOATS.quantized(Product, INT8_16),
        Rfft2d => FLOATS,

        // Recurrent layers
        BidirectionalSequenceLstm { .. } => FLOATS,
        BidirectionalSequenceRnn { .. } => FLOATS,
        Lstm { .. } => FLOATS,
        Rnn { .. } => FLOATS,
        Svdf { .. } => FLOATS,
        UnidirectionalSequenceLstm { .. } => FLOATS,
        UnidirectionalSequenceRnn { .. } => FLOATS,

        // Features of text
        EmbeddingLookupSparse { .. } => FLOATS,
        HashtableLookup => ANY,
        LshProjection { .. } => ANY,
        SkipGram { .. } => Kernel::of(&[TEXT]),

        // Windows over images
        AveragePool2d { .. } => FLOATS.quantized(Move, INT8_16),
        Conv2d { .. } => FLOATS.quantized(Product, INT8_16),
        Conv3d { .. } => FLOATS,
        Conv3dTranspose { .. } => FLOATS,
        DepthwiseConv2d { .. } => FLOATS.quantized(Product, INT8_16),
        L2Pool2d { .. } => FLOATS,
        MaxPool2d { .. } => FLOATS.quantized(Move, INT8_16),
        ResizeBilinear { .. } => FLOATS.quantized(Move, INT8),
        ResizeNearestNeighbor { .. } => Kernel::of(&[F32, I8, U8]).quantized(Move, INT8),
        TransposeConv { .. } => FLOATS.quantized(Product, INT8_16),

        // Random numbers
        Multinomial { .. } => FLOATS,
        RandomStandardNormal { .. } => ANY,
        RandomUniform { .. } => ANY,

        // State and control flow
        AssignVariable => ANY,
        Hashtable { .. } => ANY,
        HashtableFind => ANY,
        HashtableImport => ANY,
        HashtableSize => ANY,
        ReadVariable => ANY,
        VarHandle { .. } => ANY,
        CallOnce { .. } => ANY,
        If { .. } => ANY,
        While { .. } => ANY,

        Foreign => return None,
    })
}
