//! Which release of the runtime first had each version of a builtin.

use tflconv_schema::model::{Model, Tensor};
use tflconv_schema::{DType, Op};

use crate::Release;

/// The oldest release that loads `op` with these operands.
pub(crate) fn first_release(op: &Op, operands: &[Option<&Tensor>]) -> Release {
    // This came without a new version, at some time after 2.14. Older kernels load it, and then fail.
    if matches!((op, operands), (Op::Sum { .. }, [Some(x), ..]) if x.dtype == DType::I16) {
        return Release::new(21);
    }

    // Nor did scales for blocks get one.
    let has_blocks = |x: &&Tensor| {
        x.quantization
            .as_ref()
            .is_some_and(|params| params.block.is_some())
    };
    if operands.iter().flatten().any(has_blocks) {
        return Release::new(21);
    }

    // A runtime that has a version has all before it, even where those came later.
    let versions = minor_releases(op.name())
        .iter()
        .take(op.version(operands) as usize);
    Release::new(versions.copied().max().unwrap_or(0))
}

/// The oldest release that loads a model, and an operator that needs it.
pub(crate) fn needed_release(model: &Model) -> (Release, &'static str) {
    let mut needed = (Release::new(0), "");
    for graph in &model.subgraphs {
        for operator in &graph.operators {
            let operands: Vec<_> = operator
                .inputs
                .iter()
                .map(|input| input.map(|x| &graph.tensors[x]))
                .collect();
            needed = needed.max((first_release(&operator.op, &operands), operator.op.name()));
        }
    }
    needed
}

/// For each version from 1 on, the N of release 2.N. Whatever is older than that counts as 2.0.
fn minor_releases(builtin: &str) -> &'static [u32] {
    match builtin {
        "ABS" => &[0, 4, 5, 6, 12],
        "ADD" => &[0, 0, 4, 6, 13, 23],
        "ARG_MAX" => &[0, 0, 9],
        "ARG_MIN" => &[0, 0, 9],
        "ASSIGN_VARIABLE" => &[6],
        "ATAN2" => &[10],
        "AVERAGE_POOL_2D" => &[0, 0, 3],
        "BATCH_MATMUL" => &[3, 3, 4, 5],
        "BATCH_TO_SPACE_ND" => &[0, 0, 3, 12],
        "BIDIRECTIONAL_SEQUENCE_RNN" => &[0, 0, 3],
        "BITCAST" => &[13],
        "BITWISE_XOR" => &[13],
        "BROADCAST_ARGS" => &[6],
        "BROADCAST_TO" => &[5, 5, 5, 23],
        "BUCKETIZE" => &[8],
        "CALL_ONCE" => &[5],
        "CAST" => &[0, 7, 8, 9, 12, 15, 17, 21, 23],
        "COMPLEX_ABS" => &[5],
        "CONCATENATION" => &[0, 0, 3, 14, 21, 23, 23],
        "CONV_2D" => &[0, 0, 0, 3, 4, 9, 11, 15],
        "CONV_3D" => &[5],
        "CONV_3D_TRANSPOSE" => &[6],
        "COS" => &[0, 23],
        "CUMSUM" => &[4],
        "DEPTHWISE_CONV_2D" => &[0, 0, 0, 2, 3, 3, 11],
        "DEPTH_TO_SPACE" => &[1, 5],
        "DEQUANTIZE" => &[0, 0, 0, 2, 7, 18, 21, 22, 23],
        "DILATE" => &[15],
        "DIV" => &[0, 3],
        "DYNAMIC_UPDATE_SLICE" => &[9, 17, 19, 20, 21, 22],
        "EMBEDDING_LOOKUP" => &[0, 0, 0, 18, 21],
        "EQUAL" => &[0, 0, 3, 13, 21],
        "EXP" => &[0, 12],
        "FILL" => &[0, 3, 5, 12, 23],
        "FLOOR_DIV" => &[0, 0, 13],
        "FLOOR_MOD" => &[0, 13],
        "FULLY_CONNECTED" => &[0, 0, 0, 0, 0, 1, 3, 3, 3, 11, 15, 17, 18, 21],
        "GATHER" => &[0, 0, 0, 4, 5, 13, 15, 23],
        "GATHER_ND" => &[0, 3, 5, 13, 16, 23],
        "GELU" => &[9, 9, 23],
        "GREATER_EQUAL" => &[0, 0, 13],
        "HASHTABLE" => &[5],
        "HASHTABLE_FIND" => &[5],
        "HASHTABLE_IMPORT" => &[5],
        "HASHTABLE_SIZE" => &[5],
        "IMAG" => &[5],
        "LEAKY_RELU" => &[0, 3],
        "LESS" => &[0, 0, 13],
        "LOG" => &[0, 15],
        "LOGISTIC" => &[0, 0, 3],
        "LSTM" => &[0, 0, 0, 3],
        "MAXIMUM" => &[0, 0, 3, 3],
        "MAX_POOL_2D" => &[0, 0, 3],
        "MEAN" => &[0, 0, 4],
        "MINIMUM" => &[0, 0, 3, 3],
        "MIRROR_PAD" => &[0, 3, 12],
        "MUL" => &[0, 0, 0, 3, 6, 11, 13, 23],
        "MULTINOMIAL" => &[8],
        "NON_MAX_SUPPRESSION_V4" => &[1],
        "NON_MAX_SUPPRESSION_V5" => &[1],
        "NOT_EQUAL" => &[0, 0, 3, 21],
        "PACK" => &[0, 0, 3, 13, 23],
        "PAD" => &[0, 0, 4, 6, 20, 23],
        "PADV2" => &[0, 0, 4, 6, 20, 23],
        "QUANTIZE" => &[0, 0, 7, 21, 21, 21],
        "RANDOM_STANDARD_NORMAL" => &[8],
        "RANDOM_UNIFORM" => &[8],
        "RANGE" => &[0, 14],
        "READ_VARIABLE" => &[6],
        "REAL" => &[5],
        "REDUCE_ALL" => &[6],
        "REDUCE_MAX" => &[0, 0, 5],
        "REDUCE_MIN" => &[0, 0, 5],
        "REDUCE_PROD" => &[0, 6],
        "RELU" => &[0, 1, 5],
        "RELU6" => &[0, 0, 5],
        "RELU_0_TO_1" => &[10],
        "RESIZE_BILINEAR" => &[0, 0, 2, 5],
        "RESIZE_NEAREST_NEIGHBOR" => &[0, 0, 3, 4],
        "REVERSE_V2" => &[0, 2, 5, 23],
        "RFFT2D" => &[5],
        "RIGHT_SHIFT" => &[13],
        "RNN" => &[0, 0, 3],
        "RSQRT" => &[0, 5, 15],
        "SCATTER_ND" => &[1],
        "SEGMENT_SUM" => &[2],
        "SELECT" => &[0, 0, 12, 12],
        "SELECT_V2" => &[2, 12],
        "SIGN" => &[11, 12],
        "SIN" => &[0, 23],
        "SLICE" => &[0, 0, 0, 4, 5, 14, 21, 23],
        "SOFTMAX" => &[0, 0, 3, 23],
        "SPACE_TO_BATCH_ND" => &[0, 0, 3, 12],
        "SPLIT" => &[0, 0, 0, 3, 23],
        "SPLIT_V" => &[0, 3, 23],
        "SQRT" => &[0, 21],
        "SQUARED_DIFFERENCE" => &[0, 5],
        "SQUEEZE" => &[0, 5],
        "STRIDED_SLICE" => &[0, 0, 1, 2, 5, 6, 14, 14],
        "SUB" => &[0, 0, 3, 4, 4],
        "SVDF" => &[0, 0, 2, 3],
        "TANH" => &[0, 0, 3],
        "TILE" => &[0, 2, 8],
        "TOPK_V2" => &[0, 0, 13],
        "TRANSPOSE" => &[0, 0, 0, 3, 4, 12, 15, 22, 23],
        "TRANSPOSE_CONV" => &[0, 2, 3, 13, 15],
        "UNIDIRECTIONAL_SEQUENCE_LSTM" => &[0, 0, 3, 12],
        "UNIDIRECTIONAL_SEQUENCE_RNN" => &[0, 0, 3],
        "UNPACK" => &[0, 0, 2, 3, 22, 23],
        "UNSORTED_SEGMENT_MAX" => &[10],
        "UNSORTED_SEGMENT_MIN" => &[11],
        "UNSORTED_SEGMENT_PROD" => &[10],
        "UNSORTED_SEGMENT_SUM" => &[10],
        "VAR_HANDLE" => &[6],
        "WHERE" => &[0, 8],
        _ => &[],
    }
}
