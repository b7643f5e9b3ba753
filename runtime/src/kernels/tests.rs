//! The plain kernels against known values. A line reads `OPERATOR: operands => results`, or `=>
//! !message`.

use crate::testing::{assert_close, run, tensor};

#[track_caller]
fn check(table: &str) {
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (call, expected) = line.split_once(" => ").unwrap();
        let (op, operands) = call.split_once(": ").unwrap();
        match (run(op, operands), expected.strip_prefix('!')) {
            (Err(error), Some(message)) => {
                assert!(error.to_string().contains(message), "{line}: {error}")
            }
            (Ok(results), None) => {
                assert_eq!(results.len(), expected.split(';').count(), "{line}");
                for (result, expected) in results.iter().zip(expected.split(';')) {
                    assert_close(result.view(), tensor(expected).view(), line);
                }
            }
            (outcome, _) => panic!("{line}: {outcome:?}"),
        }
    }
}

#[test]
fn operands_broadcast() {
    check(
        "ADD: f32[2,1] 1 2; f32[3] 10 20 30 => f32[2,3] 11 21 31 12 22 32
        SUB activation=relu: i32 2; i32[3] 1 2 3 => i32[3] 1 0 0
        MUL: f32[0,2]; f32[2] 1 2 => f32[0,2]
        ADD_N: i64[1] 1; i64[1] 2; i64[1] 4 => i64[1] 7
        SELECT_V2: bool[2,1] 1 0; i16[2] 1 2; i16 9 => i16[2,2] 1 2 9 9
        SELECT: bool[2] 0 1; i8[2,2] 1 2 3 4; i8[2,2] 5 6 7 8 => i8[2,2] 5 6 3 4
        ADD: f32[2] 1 2; f32[3] 1 2 3 => !do not broadcast",
    );
}

#[test]
fn integers_wrap_and_round_as_in_tensorflow() {
    check(
        "ADD: i32 2147483647; i32 1 => i32 -2147483648
        DIV: i32[2] -7 -2147483648; i32[2] 2 -1 => i32[2] -3 -2147483648
        FLOOR_DIV: i32[3] -7 7 6; i32[3] 2 -2 -2 => i32[3] -4 -4 -3
        FLOOR_MOD: i64[3] -7 7 6; i64[3] 3 -3 -3 => i64[3] 2 -2 0
        FLOOR_MOD: i32 1; i32 0 => !FLOOR_MOD: an integer is divided by zero
        POW: i32[3] 3 -2 0; i32[3] 5 3 0 => i32[3] 243 -8 1
        POW: i32 2; i32 -1 => !negative exponent
        RIGHT_SHIFT: i32[3] -8 8 8; i32[3] 1 40 -1 => i32[3] -4 0 8
        MEAN: i32[2] 2147483647 2147483645; i32 0 => i32 2147483646",
    );
}

#[test]
fn infinity_and_nan_survive() {
    check(
        "ADD: f32[2] inf 1; f32 1 => f32[2] inf 2
        MAXIMUM: f32[2] NaN 1; f32[2] 1 NaN => f32[2] NaN NaN
        RELU6: f32[3] NaN inf -inf => f32[3] NaN 6 0
        LOGISTIC: f32[3] -inf 0 inf => f32[3] 0 0.5 1
        REDUCE_MAX: f32[3] 1 NaN 2; i32 0 => f32 NaN
        REDUCE_MAX: f32[0]; i32 0 => f32 -inf
        ROUND: f32[3] 0.5 1.5 -2.5 => f32[3] 0 2 -2",
    );
}

#[test]
fn casts_reach_every_type() {
    check(
        "CAST to=i32: f32[2] -1.9 2.9 => i32[2] -1 2
        CAST to=bool: f32[3] 0 0.1 NaN => bool[3] 0 1 1
        CAST to=u8: i32[2] -1 256 => u8[2] 255 0
        CAST to=f16: f64[2] 0.5 1e9 => f16[2] 0.5 inf
        CAST to=c64: bool 1 => c64 1 0
        BITCAST to=u8: i16 258 => u8[2] 2 1
        COMPLEX_ABS: c64 3 4 => f32 5
        BUCKETIZE boundaries=[0,2]: f32[3] -1 0 2 => i32[3] 0 1 2",
    );
}

#[test]
fn elements_are_rearranged() {
    check(
        "TRANSPOSE: i16[2,3] 1 2 3 4 5 6; i32[2] 1 0 => i16[3,2] 1 4 2 5 3 6
        REVERSE_V2: i32[2,2] 1 2 3 4; i32[1] -1 => i32[2,2] 2 1 4 3
        TILE: u8[2,1] 1 2; i32[2] 2 2 => u8[4,2] 1 1 2 2 1 1 2 2
        CONCATENATION axis=1: i32[2,1] 1 2; i32[2,0]; i32[2,1] 3 4 => i32[2,2] 1 3 2 4
        PACK count=2 axis=-1: i32[2] 1 2; i32[2] 3 4 => i32[2,2] 1 3 2 4
        PADV2: i32[1,1] 7; i32[2,2] 1 0 0 1; i32 5 => i32[2,2] 5 5 7 5
        PAD: f32[0]; i32[1,2] 1 1 => f32[2] 0 0
        MIRROR_PAD: i32[3] 1 2 3; i32[1,2] 2 1 => i32[6] 3 2 1 2 3 2
        MIRROR_PAD symmetric=true: i32[2] 1 2; i32[1,2] 2 1 => i32[5] 2 1 1 2 2
        SPACE_TO_BATCH_ND: i32[1,3] 1 2 3; i32[1] 2; i32[1,2] 1 0 => i32[2,2] 0 2 1 3
        BATCH_TO_SPACE_ND: i32[2,2] 0 2 1 3; i32[1] 2; i32[1,2] 1 0 => i32[1,3] 1 2 3
        REVERSE_SEQUENCE sequence_axis=1: i32[2,3] 1 2 3 4 5 6; i32[2] 2 3 => i32[2,3] 2 1 3 6 5 4
        MATRIX_DIAG: i32[2] 1 2 => i32[2,2] 1 0 0 2
        RANGE: f32 0; f32 1; f32 0.4 => f32[3] 0 0.4 0.8",
    );
}

#[test]
fn slices_follow_their_subscripts() {
    check(
        "SLICE: i32[2,3] 1 2 3 4 5 6; i32[2] 0 1; i32[2] -1 1 => i32[2,1] 2 5
        SLICE: i32[2] 1 2; i32[1] 2; i32[1] 1 => !out of range
        STRIDED_SLICE end_mask=1: i32[4] 1 2 3 4; i32[1] -1; i32[1] 0; i32[1] -2 => i32[2] 4 2
        STRIDED_SLICE shrink_mask=2 ellipsis_mask=1: i8[2,2] 1 2 3 4; i32[2] 0 -1; i32[2] 0 0; i32[2] 1 1 => i8[2] 2 4
        DYNAMIC_UPDATE_SLICE: i32[3] 1 2 3; i32[2] 8 9; i32[1] 5 => i32[3] 1 8 9
        SPLIT_V count=2: i32[2,2] 1 2 3 4; i32[2] 1 -1; i32 1 => i32[2,1] 1 3; i32[2,1] 2 4
        UNPACK count=2: i32[2] 1 2 => i32 1; i32 2",
    );
}

#[test]
fn gathers_check_their_indices() {
    check(
        "GATHER axis=1 batch_dims=1: i32[2,2] 1 2 3 4; i64[2] 1 0 => i32[2] 2 3
        GATHER: string[2] up down; i32[3] 1 1 0 => string[3] down down up
        GATHER: f32[2] 1 2; i32 2 => !GATHER: index 2 is out of range for size 2
        GATHER_ND: i32[2,2] 1 2 3 4; i32[2,2] 1 0 0 1 => i32[2] 3 2
        GATHER_ND: i32[2] 1 2; i32[1] -1 => !out of range
        ONE_HOT axis=-1: i32[2] 1 5; i32 2; f32 1; f32 0 => f32[2,2] 0 1 0 0
        EQUAL: string[2] a b; string b => bool[2] 0 1",
    );
}

#[test]
fn axes_are_reduced() {
    check(
        "SUM: f32[2,2,2] 1 2 3 4 5 6 7 8; i32[2] 0 -1 => f32[2] 14 22
        MEAN keep_dims=true: f32[2,2] 1 2 3 4; i32 0 => f32[1,2] 2 3
        REDUCE_ALL: bool[2,0]; i32 1 => bool[2] 1 1
        REDUCE_ANY: bool[2,2] 0 0 0 1; i32 1 => bool[2] 0 1
        ARG_MAX index_type=i64: f32[2,3] 1 3 3 6 5 4; i32 1 => i64[2] 1 0
        CUMSUM exclusive=true reverse=true: i32[3] 1 2 3; i32 0 => i32[3] 5 3 0",
    );
}

#[test]
fn matrices_multiply() {
    check(
        "FULLY_CONNECTED activation=relu: f32[1,2] 1 2; f32[2,2] 1 2 -3 -4; f32[2] 1 1 => f32[1,2] 6 0
        BATCH_MATMUL adj_x=true: f32[2,2,1] 1 2 3 4; f32[2,2] 1 0 1 1 => f32[2,1,2] 3 2 7 4
        BATCH_MATMUL: f32[1,0]; f32[0,2] => f32[1,2] 0 0",
    );
}

#[test]
fn windows_slide() {
    check(
        "CONV_2D stride_w=1 stride_h=1: f32[1,1,3,1] 1 2 3; f32[1,1,2,1] 1 10; f32[1] 0.5 => f32[1,1,3,1] 21.5 32.5 3.5
        CONV_2D stride_w=1 stride_h=1: f32[1,1,1,2] 1 2; f32[2,1,1,1] 3 4 => f32[1,1,1,2] 3 8
        DEPTHWISE_CONV_2D stride_w=1 stride_h=1: f32[1,1,1,2] 1 2; f32[1,1,1,4] 1 2 3 4 => f32[1,1,1,4] 1 2 6 8
        CONV_3D stride_d=1 stride_w=1 stride_h=1 padding=valid: f32[1,2,1,1,1] 1 2; f32[2,1,1,1,1] 3 4 => f32[1,1,1,1,1] 11
        TRANSPOSE_CONV stride_w=2 stride_h=1 padding=valid: i32[4] 1 1 5 1; f32[1,1,3,1] 1 2 3; f32[1,1,2,1] 1 10 => f32[1,1,5,1] 1 2 13 20 30
        AVERAGE_POOL_2D stride_w=2 stride_h=1 window_w=2 window_h=1: f32[1,1,3,1] 1 2 3 => f32[1,1,2,1] 1.5 3
        L2_POOL_2D stride_w=2 stride_h=1 window_w=2 window_h=1: f32[1,1,2,1] 1 7 => f32[1,1,1,1] 5
        RESIZE_BILINEAR half_pixel_centers=true: f32[1,1,2,1] 0 4; i32[2] 1 4 => f32[1,1,4,1] 0 1 3 4
        RESIZE_NEAREST_NEIGHBOR align_corners=true: u8[1,1,2,1] 5 6; i32[2] 1 3 => u8[1,1,3,1] 5 6 6",
    );
}

#[test]
fn rows_are_normalized() {
    check(
        "SOFTMAX beta=1: f32[3] 1000 1000 -inf => f32[3] 0.5 0.5 0
        LOG_SOFTMAX: f32[2] 0 0 => f32[2] -0.693147 -0.693147
        L2_NORMALIZATION: f32[2,2] 3 4 0 0 => f32[2,2] 0.6 0.8 0 0
        LOCAL_RESPONSE_NORMALIZATION radius=1 bias=0 alpha=1 beta=1: f32[3] 1 1 2 => f32[3] 0.5 0.166667 0.4
        RFFT2D: f32[2,3] 1 2 3 0 0 0; i32[2] 1 4 => c64[1,3] 6 0 -2 -2 2 0",
    );
}

#[test]
fn elements_are_scattered_and_searched() {
    check(
        "SCATTER_ND: i32[3,1] 2 0 2; f32[3] 1 2 3; i32[1] 3 => f32[3] 2 0 4
        SCATTER_ND: i32[1,1] 3; f32[1] 1; i32[1] 3 => !out of range
        SPARSE_TO_DENSE: i32[1,2] 1 0; i32[2] 2 2; i32 7; i32 -1 => i32[2,2] -1 -1 7 -1
        SEGMENT_SUM: i32[3] 1 2 3; i32[3] 0 0 2 => i32[3] 3 0 3
        UNSORTED_SEGMENT_PROD: i32[3] 2 3 4; i32[3] 1 -1 1; i32 2 => i32[2] 1 8
        WHERE: bool[2,2] 0 1 1 0 => i64[2,2] 0 1 1 0
        UNIQUE: f32[4] 5 1 5 0 => f32[3] 5 1 0; i32[4] 0 1 0 2
        TOPK_V2: f32[4] 1 3 3 2; i32 3 => f32[3] 3 3 2; i32[3] 1 2 3
        NON_MAX_SUPPRESSION_V4: f32[3,4] 0 0 1 1 0 0 1 0.9 2 2 3 3; f32[3] 0.5 0.9 0.1; i32 3; f32 0.5; f32 0 => i32[3] 1 2 0; i32 2",
    );
}
