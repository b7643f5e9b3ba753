//! The kernels of TFLite Micro: a line for each builtin that it has.

use tflconv_schema::DType::{self, Bool, F32, I8, I16, I32, I64, U8};
use tflconv_schema::Op;

use crate::target::kernel::OpClass::{self, Arithmetic, Float, Move, Product, Search, Steep};
use crate::target::kernel::{ANY_RANK, INT8, INT8_16, Kernel};

/// Most kernels go wrong beyond this rank.
const HIGHEST_RANK: usize = 5;

const fn of(types: &'static [DType]) -> Kernel {
    Kernel::of(types).rank(HIGHEST_RANK)
}

const FLOATS: Kernel = of(&[F32]);
const BOOLS: Kernel = of(&[Bool]);
const NUMBERS_32: Kernel = of(&[F32, I32]);
const NUMBERS: Kernel = of(&[F32, I32, I64]);
const ALL_32: Kernel = of(&[F32, I32, Bool]);
const ALL: Kernel = of(&[F32, I32, I64, Bool]);
const VARIABLE: Kernel = Kernel::ANY.quantized(Float, INT8_16);

pub(super) fn kernel(op: &Op) -> Option<Kernel> {
    use Op::*;
    Some(match op {
        // Elementwise, one operand
        Abs => FLOATS.quantized(Arithmetic, INT8_16),
        Ceil => FLOATS,
        Cos => FLOATS,
        Elu => FLOATS.quantized(Arithmetic, INT8),
        Exp => FLOATS,
        Floor => FLOATS,
        HardSwish => FLOATS.quantized(Arithmetic, INT8),
        LeakyRelu { .. } => FLOATS.quantized(Arithmetic, INT8_16),
        Log => FLOATS,
        LogicalNot => BOOLS,
        Logistic => FLOATS.quantized(Arithmetic, INT8_16),
        Neg => FLOATS,
        Relu => FLOATS.quantized(Arithmetic, INT8_16),
        // This kernel only clamps, and does not rescale.
        Relu6 => FLOATS.quantized(Move, INT8_16),
        Round => FLOATS,
        Rsqrt => FLOATS.quantized(Steep, INT8),
        Sin => FLOATS,
        Sqrt => FLOATS,
        Square => FLOATS,
        Tanh => FLOATS.quantized(Arithmetic, INT8_16),
        ZerosLike => NUMBERS,

        // Conversions
        Cast { .. } => ALL_32.quantized(Float, INT8_16),
        Dequantize => of(&[]).quantized(Float, &[I8, I16, U8]),
        Quantize { .. } => FLOATS.quantized(Float, &[I8, I16, U8]),

        // Elementwise, several operands
        Add { .. } => NUMBERS_32.broadcast_rank(4).quantized(Arithmetic, INT8_16),
        AddN => FLOATS.quantized(Float, INT8),
        Div { .. } => NUMBERS_32.broadcast_rank(4).quantized(Float, INT8),
        Equal => ALL.broadcast_rank(4).quantized(Float, INT8),
        FloorDiv => FLOATS.broadcast_rank(4),
        FloorMod => FLOATS.broadcast_rank(4),
        Greater => NUMBERS.broadcast_rank(4).quantized(Float, INT8),
        GreaterEqual => NUMBERS.broadcast_rank(4).quantized(Float, INT8),
        Less => NUMBERS.broadcast_rank(4).quantized(Float, INT8),
        LessEqual => NUMBERS.broadcast_rank(4).quantized(Float, INT8),
        LogicalAnd => BOOLS.broadcast_rank(4),
        LogicalOr => BOOLS.broadcast_rank(4),
        Maximum => NUMBERS.broadcast_rank(4).quantized(Move, INT8_16),
        Minimum => NUMBERS.broadcast_rank(4).quantized(Move, INT8_16),
        Mul { .. } => NUMBERS_32.broadcast_rank(4).quantized(Arithmetic, INT8_16),
        NotEqual => ALL.broadcast_rank(4).quantized(Float, INT8),
        Prelu => FLOATS.broadcast_rank(4).quantized(Arithmetic, INT8),
        SelectV2 => FLOATS.broadcast_rank(4).quantized(Move, INT8_16),
        SquaredDifference => NUMBERS_32.broadcast_rank(4).quantized(Float, INT8_16),
        Sub { .. } => NUMBERS_32.broadcast_rank(4).quantized(Arithmetic, INT8_16),

        // Along axes
        ArgMax { .. } => FLOATS.quantized(Search, INT8),
        ArgMin { .. } => FLOATS.quantized(Search, INT8),
        Cumsum { .. } => FLOATS,
        L2Normalization { .. } => FLOATS.quantized(Arithmetic, INT8),
        LogSoftmax => FLOATS.quantized(Arithmetic, INT8),
        Mean { .. } => FLOATS.quantized(Arithmetic, INT8_16),
        ReduceMax { .. } => FLOATS.quantized(Move, INT8),
        ReduceMin { .. } => FLOATS.quantized(Move, INT8),
        Softmax { .. } => FLOATS.quantized(Arithmetic, INT8_16),
        Sum { .. } => FLOATS.quantized(Arithmetic, INT8_16),

        // Shapes and layout
        BatchToSpaceNd => FLOATS.quantized(Move, INT8),
        BroadcastTo => ALL.constant_indices().quantized(Move, INT8_16),
        Concatenation { .. } => ALL.quantized(Move, INT8_16),
        DepthToSpace { .. } => FLOATS.quantized(Move, INT8),
        ExpandDims => NUMBERS_32
            .rank(ANY_RANK)
            .constant_indices()
            .quantized(Move, INT8_16),
        Fill => NUMBERS_32.constant_indices().quantized(Move, INT8),
        MirrorPad { .. } => FLOATS.constant_indices().quantized(Move, INT8),
        Pack { .. } => NUMBERS.quantized(Move, INT8_16),
        Pad => NUMBERS_32.constant_indices().quantized(Move, INT8_16),
        PadV2 => NUMBERS_32.constant_indices().quantized(Move, INT8_16),
        Reshape => ALL.rank(ANY_RANK).quantized(Move, INT8_16),
        ReverseV2 => ALL.quantized(Move, INT8_16),
        Shape { .. } => ALL.quantized(OpClass::Shape, &[I8, I16, U8]),
        // Its integer kernel pads with 0, not with the zero point.
        SpaceToBatchNd => FLOATS,
        SpaceToDepth { .. } => FLOATS.quantized(Move, INT8),
        Squeeze { .. } => ALL.rank(ANY_RANK).quantized(Move, INT8_16),
        Transpose => FLOATS.constant_indices().quantized(Move, INT8_16),

        // Slices and indexing
        DynamicUpdateSlice => NUMBERS_32.quantized(Move, INT8_16),
        Gather { .. } => FLOATS.quantized(Move, INT8),
        GatherNd => FLOATS.quantized(Move, INT8),
        Slice => ALL_32.quantized(Move, INT8_16),
        Split { .. } => NUMBERS_32.constant_indices().quantized(Move, INT8_16),
        SplitV { .. } => NUMBERS_32.constant_indices().quantized(Move, INT8_16),
        StridedSlice { .. } => ALL_32.rank(4).constant_indices().quantized(Move, INT8_16),
        Unpack { .. } => NUMBERS_32.quantized(Move, INT8_16),
        EmbeddingLookup => FLOATS.quantized(Float, INT8),

        // Products
        BatchMatMul { .. } => FLOATS.quantized(Product, INT8_16),
        FullyConnected { .. } => FLOATS.quantized(Product, INT8_16),
        Svdf { .. } => FLOATS.quantized(Float, INT8),
        UnidirectionalSequenceLstm { .. } => FLOATS.quantized(OpClass::Recurrent, INT8_16),

        // Windows over images
        AveragePool2d { .. } => FLOATS.quantized(Move, INT8_16),
        Conv2d { .. } => FLOATS.quantized(Product, INT8_16),
        DepthwiseConv2d { .. } => FLOATS.quantized(Product, INT8_16),
        L2Pool2d { .. } => FLOATS,
        MaxPool2d { .. } => FLOATS.quantized(Move, INT8_16),
        ResizeBilinear { .. } => FLOATS.constant_indices().quantized(Move, INT8),
        ResizeNearestNeighbor { .. } => FLOATS.constant_indices().quantized(Move, INT8),
        TransposeConv { .. } => FLOATS.constant_indices().quantized(Product, INT8_16),

        // State and control flow
        AssignVariable => VARIABLE,
        ReadVariable => VARIABLE,
        VarHandle { .. } => Kernel::ANY,
        CallOnce { .. } => Kernel::ANY,
        If { .. } => Kernel::ANY,
        While { .. } => Kernel::ANY,

        _ => return None,
    })
}
