// Written by `cargo codegen`. Do not edit.
// Source: schema/tflite.fbs f290ceb6

const LAYOUTS: &[&[(u16, Field)]] = &[
    &[(0, Field::Scalar(4)), (1, Field::Tables(1)), (2, Field::Tables(2)), (3, Field::Text), (4, Field::Tables(13)), (6, Field::Tables(14)), (7, Field::Tables(15))], // Model
    &[(0, Field::Scalar(1)), (1, Field::Text), (2, Field::Scalar(4)), (3, Field::Scalar(4))], // OperatorCode
    &[(0, Field::Tables(4)), (1, Field::Scalars(4)), (2, Field::Scalars(4)), (3, Field::Tables(3)), (4, Field::Text)], // Subgraph
    &[(0, Field::Scalar(4)), (1, Field::Scalars(4)), (2, Field::Scalars(4)), (3, Field::Union(&[41, 44, 17, 55, 60, 75, 67, 46, 70, 40, 32, 47, 54, 56, 64, 17, 63, 69, 36, 39, 47, 17, 48, 17, 17, 17, 62, 32, 47, 73, 68, 74, 17, 17, 72, 17, 17, 17, 17, 52, 17, 17, 17, 17, 17, 17, 17, 17, 76, 71, 17, 17, 17, 17, 52, 17, 52, 45, 59, 17, 58, 17, 17, 59, 17, 17, 17, 17, 34, 35, 77, 17, 17, 65, 53, 17, 57, 17, 72, 78, 17, 17, 17, 17, 17, 17, 66, 17, 17, 17, 17, 51, 80, 36, 17, 17, 17, 17, 17, 17, 33, 43, 38, 17, 17, 42, 50, 17, 17, 17, 79, 17, 17, 61, 37, 49, 17, 17, 17, 17, 17, 17, 17, 17, 17, 17])), (5, Field::Scalars(1)), (6, Field::Scalar(1)), (7, Field::Scalars(1)), (8, Field::Scalars(4)), (9, Field::Scalar(8)), (10, Field::Scalar(8)), (11, Field::Union(&[17, 17, 17, 17, 17, 17, 30, 17, 17, 28, 17, 17, 31, 17, 17, 27, 17, 17, 29, 17, 26, 17, 25]))], // Operator
    &[(0, Field::Scalars(4)), (1, Field::Scalar(1)), (2, Field::Scalar(4)), (3, Field::Text), (4, Field::Table(5)), (5, Field::Scalar(1)), (6, Field::Table(7)), (7, Field::Scalars(4)), (8, Field::Scalar(1)), (9, Field::Tables(17)), (10, Field::Scalar(4))], // Tensor
    &[(0, Field::Scalars(4)), (1, Field::Scalars(4)), (2, Field::Scalars(4)), (3, Field::Scalars(8)), (4, Field::Union(&[17, 17, 17])), (6, Field::Scalar(4))], // Quantization
    &[], // QuantizationDetails
    &[(0, Field::Scalars(4)), (1, Field::Scalars(4)), (2, Field::Tables(8))], // Sparsity
    &[(0, Field::Scalar(1)), (1, Field::Scalar(4)), (2, Field::Union(&[10, 11, 12])), (4, Field::Union(&[10, 11, 12]))], // SparseLevel
    &[], // Positions
    &[(0, Field::Scalars(4))], // Words
    &[(0, Field::Scalars(2))], // Shorts
    &[(0, Field::Scalars(1))], // Octets
    &[(0, Field::Scalars(1)), (1, Field::Scalar(8)), (2, Field::Scalar(8))], // Buffer
    &[(0, Field::Text), (1, Field::Scalar(4))], // Metadata
    &[(0, Field::Tables(16)), (1, Field::Tables(16)), (2, Field::Text), (4, Field::Scalar(4))], // Signature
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
const ROOT: usize = 0;
