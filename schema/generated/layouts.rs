// Written by `cargo codegen`. Do not edit.
// Source: schema/tflite.fbs 70f87ca2

const LAYOUTS: &[&[(u16, Field)]] = &[
    &[(0, Field::Scalar(4)), (1, Field::Tables(1)), (2, Field::Tables(2)), (3, Field::Text), (4, Field::Tables(14)), (6, Field::Tables(15)), (7, Field::Tables(16))], // Model
    &[(0, Field::Scalar(1)), (1, Field::Text), (2, Field::Scalar(4)), (3, Field::Scalar(4))], // OperatorCode
    &[(0, Field::Tables(4)), (1, Field::Scalars(4)), (2, Field::Scalars(4)), (3, Field::Tables(3)), (4, Field::Text)], // Subgraph
    &[(0, Field::Scalar(4)), (1, Field::Scalars(4)), (2, Field::Scalars(4)), (3, Field::Union(0)), (5, Field::Scalars(1)), (6, Field::Scalar(1)), (7, Field::Scalars(1)), (8, Field::Scalars(4)), (9, Field::Scalar(8)), (10, Field::Scalar(8)), (11, Field::Union(1))], // Operator
    &[(0, Field::Scalars(4)), (1, Field::Scalar(1)), (2, Field::Scalar(4)), (3, Field::Text), (4, Field::Table(5)), (5, Field::Scalar(1)), (6, Field::Table(8)), (7, Field::Scalars(4)), (8, Field::Scalar(1)), (9, Field::Tables(18)), (10, Field::Scalar(4))], // Tensor
    &[(0, Field::Scalars(4)), (1, Field::Scalars(4)), (2, Field::Scalars(4)), (3, Field::Scalars(8)), (4, Field::Union(2)), (6, Field::Scalar(4))], // Quantization
    &[], // QuantizationDetails
    &[(0, Field::Scalar(4)), (1, Field::Scalar(4)), (2, Field::Scalar(4))], // Blockwise
    &[(0, Field::Scalars(4)), (1, Field::Scalars(4)), (2, Field::Tables(9))], // Sparsity
    &[(0, Field::Scalar(1)), (1, Field::Scalar(4)), (2, Field::Union(3)), (4, Field::Union(4))], // SparseLevel
    &[], // Positions
    &[(0, Field::Scalars(4))], // Words
    &[(0, Field::Scalars(2))], // Shorts
    &[(0, Field::Scalars(1))], // Octets
    &[(0, Field::Scalars(1)), (1, Field::Scalar(8)), (2, Field::Scalar(8))], // Buffer
    &[(0, Field::Text), (1, Field::Scalar(4))], // Metadata
    &[(0, Field::Tables(17)), (1, Field::Tables(17)), (2, Field::Text), (4, Field::Scalar(4))], // Signature
    &[(0, Field::Text), (1, Field::Scalar(4))], // NamedTensor
    &[], // Unread
    &[], // DType
    &[], // Padding
    &[], // Activation
    &[], // Combiner
    &[], // LshKind
    &[], // Options
    &[], // LaterOptions
    &[(0, Field::Scalars(4))], // HloCaseOptions
    &[(0, Field::Text), (1, Field::Scalar(4))], // HloCompositeOptions
    &[(0, Field::Scalars(8)), (1, Field::Scalars(8)), (2, Field::Scalars(8)), (3, Field::Scalar(8)), (4, Field::Scalars(8))], // HloGatherOptions
    &[(0, Field::Scalars(8)), (1, Field::Scalars(8)), (2, Field::Scalars(8))], // HloPadOptions
    &[(0, Field::Scalar(1))], // HloRandomOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalars(8)), (2, Field::Scalars(8)), (3, Field::Scalars(8)), (4, Field::Scalar(8)), (5, Field::Scalar(1)), (6, Field::Scalar(4))], // HloScatterOptions
    &[(0, Field::Scalars(8)), (1, Field::Scalars(8)), (2, Field::Scalars(8)), (3, Field::Scalars(8)), (4, Field::Scalars(8)), (5, Field::Scalar(4))], // HloWindowOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(1))], // AdditiveOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(1)), (2, Field::Scalar(1))], // BatchMatMulOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(4)), (2, Field::Scalar(4)), (3, Field::Scalar(1)), (4, Field::Scalar(1)), (5, Field::Scalar(1))], // BidirectionalSequenceLstmOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(1)), (2, Field::Scalar(1)), (3, Field::Scalar(1))], // BidirectionalSequenceRnnOptions
    &[(0, Field::Scalar(4))], // BlockOptions
    &[(0, Field::Scalars(4))], // BucketizeOptions
    &[(0, Field::Scalar(4))], // CallOnceOptions
    &[(0, Field::Scalar(1))], // CombinerOptions
    &[(0, Field::Scalar(4)), (1, Field::Scalar(1))], // ConcatenationOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(4)), (2, Field::Scalar(4)), (3, Field::Scalar(1)), (4, Field::Scalar(4)), (5, Field::Scalar(4)), (6, Field::Scalar(1))], // Conv2dOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(4)), (2, Field::Scalar(4)), (3, Field::Scalar(4)), (4, Field::Scalar(1)), (5, Field::Scalar(4)), (6, Field::Scalar(4)), (7, Field::Scalar(4))], // Conv3dOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(1))], // CumsumOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(4)), (2, Field::Scalar(4)), (3, Field::Scalar(4)), (4, Field::Scalar(1)), (5, Field::Scalar(4)), (6, Field::Scalar(4))], // DepthwiseConv2dOptions
    &[(0, Field::Scalar(4)), (1, Field::Scalar(4)), (2, Field::Scalar(4)), (3, Field::Scalar(1))], // FakeQuantOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(1)), (2, Field::Scalar(1)), (3, Field::Scalar(1)), (4, Field::Scalar(1)), (5, Field::Scalars(1))], // FullyConnectedOptions
    &[(0, Field::Scalar(1))], // FusedOptions
    &[(0, Field::Scalar(4)), (1, Field::Scalar(4))], // GatherOptions
    &[(0, Field::Scalar(1))], // GeluOptions
    &[(0, Field::Scalar(4)), (1, Field::Scalar(1)), (2, Field::Scalar(1))], // HashtableOptions
    &[(0, Field::Scalar(4)), (1, Field::Scalar(4))], // IfOptions
    &[(0, Field::Scalar(1))], // IndexOptions
    &[(0, Field::Scalar(4))], // LeakyReluOptions
    &[(0, Field::Scalar(4)), (1, Field::Scalar(4)), (2, Field::Scalar(4)), (3, Field::Scalar(4))], // LocalResponseNormalizationOptions
    &[(0, Field::Scalar(1))], // LshProjectionOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(4)), (2, Field::Scalar(4)), (3, Field::Scalar(1)), (4, Field::Scalar(1))], // LstmOptions
    &[(0, Field::Scalar(1))], // MirrorPadOptions
    &[(0, Field::Scalar(4))], // OneHotOptions
    &[(0, Field::Scalar(4)), (1, Field::Scalar(4))], // PackOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(4)), (2, Field::Scalar(4)), (3, Field::Scalar(4)), (4, Field::Scalar(4)), (5, Field::Scalar(1))], // Pool2dOptions
    &[(0, Field::Scalar(8)), (1, Field::Scalar(8))], // RandomOptions
    &[(0, Field::Scalar(1))], // ReducerOptions
    &[(0, Field::Scalars(4))], // ReshapeOptions
    &[(2, Field::Scalar(1)), (3, Field::Scalar(1))], // ResizeBilinearOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(1))], // ResizeNearestNeighborOptions
    &[(0, Field::Scalar(4)), (1, Field::Scalar(4))], // ReverseSequenceOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(1))], // RnnOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(1)), (2, Field::Scalar(1))], // SequenceRnnOptions
    &[(0, Field::Scalar(4)), (1, Field::Scalar(4)), (2, Field::Scalar(1))], // SkipGramOptions
    &[(0, Field::Scalar(4))], // SoftmaxOptions
    &[(0, Field::Scalar(1))], // SparseToDenseOptions
    &[(0, Field::Scalar(4))], // SplitOptions
    &[(0, Field::Scalars(4))], // SqueezeOptions
    &[(0, Field::Scalar(4)), (1, Field::Scalar(4)), (2, Field::Scalar(4)), (3, Field::Scalar(4)), (4, Field::Scalar(4)), (5, Field::Scalar(1))], // StridedSliceOptions
    &[(0, Field::Scalar(4)), (1, Field::Scalar(1)), (2, Field::Scalar(1))], // SvdfOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(4)), (2, Field::Scalar(4)), (3, Field::Scalar(1)), (4, Field::Scalar(1))], // TransposeConvOptions
    &[(0, Field::Scalar(1)), (1, Field::Scalar(4)), (2, Field::Scalar(4)), (3, Field::Scalar(1)), (4, Field::Scalar(1)), (5, Field::Scalar(1))], // UnidirectionalSequenceLstmOptions
    &[(0, Field::Scalar(1))], // UniqueOptions
    &[(0, Field::Text), (1, Field::Text)], // VarHandleOptions
    &[(0, Field::Scalar(4)), (1, Field::Scalar(4))], // WhileOptions
];
const UNIONS: &[&[u8]] = &[
    &[42, 45, 18, 56, 61, 76, 68, 47, 71, 41, 33, 48, 55, 57, 65, 18, 64, 70, 37, 40, 48, 18, 49, 18, 18, 18, 63, 33, 48, 74, 69, 75, 18, 18, 73, 18, 18, 18, 18, 53, 18, 18, 18, 18, 18, 18, 18, 18, 77, 72, 18, 18, 18, 18, 53, 18, 53, 46, 60, 18, 59, 18, 18, 60, 18, 18, 18, 18, 35, 36, 78, 18, 18, 66, 54, 18, 58, 18, 73, 79, 18, 18, 18, 18, 18, 18, 67, 18, 18, 18, 18, 52, 81, 37, 18, 18, 18, 18, 18, 18, 34, 44, 39, 18, 18, 43, 51, 18, 18, 18, 80, 18, 18, 62, 38, 50, 18, 18, 18, 18, 18, 18, 18, 18, 18, 18],
    &[18, 18, 18, 18, 18, 18, 31, 18, 18, 29, 18, 18, 32, 18, 18, 28, 18, 18, 30, 18, 27, 18, 26],
    &[18, 7, 18],
    &[11, 12, 13],
    &[11, 12, 13],
];
const ROOT: u8 = 0;
