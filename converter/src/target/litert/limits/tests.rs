use expect_test::{Expect, expect};

use crate::Options;
use crate::error::Result;
use crate::ir::Module;
use crate::passes::testing::{self, constants, evaluate, then_prune};

fn fit_kernels(module: &mut Module) -> Result<()> {
    crate::target::litert::fit_kernels(module, &Options::default())
}

fn check(input: &str, expected: Expect) {
    testing::check_once(then_prune(fit_kernels), input, expected);
}

/// Requires a workaround for `op` on arguments like `operands`, and that it gives `expected` for them.
fn check_values(op: &str, operands: &str, expected: &str) {
    let operands = constants(operands);
    let arguments = operands
        .iter()
        .zip(["%x", "%y"])
        .map(|(data, name)| format!("{name}: {}", data.tensor_type()));
    let input = format!(
        "func @f({}) {{ %r = {op}; yield %r }}",
        arguments.collect::<Vec<_>>().join(", ")
    );
    let func = testing::run(then_prune(fit_kernels), &input)
        .unwrap()
        .functions["f"]
        .clone();
    assert!(func[func.body].ops.len() > 1, "{op} was left as it is");
    assert_eq!(evaluate(func, &operands), constants(expected), "{op}");
}

#[test]
fn long_integers_are_divided_exactly() {
    let operands = "i64[4](9223372036854775807, -9223372036854775807, 7, -6), i64[4](3, 10, -2, 3)";
    check_values(
        "tfl.floor_div(%x, %y)",
        operands,
        "i64[4](3074457345618258602, -922337203685477581, -4, -2)",
    );
    check_values(
        "tfl.div(%x, %y)",
        operands,
        "i64[4](3074457345618258602, -922337203685477580, -3, -2)",
    );
}

#[test]
fn other_missing_integer_kernels_are_spelled_out() {
    check_values(
        "tfl.pow(%x, %y)",
        "i64[3](3, -1, 0), i64[3](39, 101, 0)",
        "i64[3](4052555153018976267, -1, 1)",
    );
    check_values(
        "tfl.right_shift(%x, %y)",
        "i64(-4294967297), i64[3](0, 32, 63)",
        "i64[3](-4294967297, -2, -1)",
    );
    check_values(
        "tfl.arg_max(%x, i32(0)) {index_type = i32}",
        "i64[3](4294967296, 4294967297, 5)",
        "i32(1)",
    );
    check_values(
        "tfl.batch_matmul(%x, %y)",
        "i32[1,2](1, 2), i32[2,2](3, 4, 5, 6)",
        "i32[1,2](13, 16)",
    );
}

#[test]
fn bytes_wrap_around() {
    check_values(
        "tfl.add(%x, %y)",
        "u8[2](200, 1), u8(100)",
        "u8[2](44, 101)",
    );
}

#[test]
fn complex_numbers_are_multiplied_by_parts() {
    check_values(
        "tfl.mul(%x, %y)",
        "c64[1](1.0, 2.0), c64[1](3.0, 4.0)",
        "c64[1](-5.0, 10.0)",
    );
}

#[test]
fn high_ranks_keep_their_values() {
    let x = "i32[2,1,1,1,1,2,2](0, 1, 2, 3, 4, 5, 6, 7)";
    check_values(
        "tfl.transpose(%x, i32[7](6, 1, 2, 3, 4, 0, 5))",
        x,
        "i32[2,1,1,1,1,2,2](0, 2, 4, 6, 1, 3, 5, 7)",
    );
    let slice = "tfl.slice(%x, i32[7](1, 0, 0, 0, 0, 0, 1), i32[7](1, 1, 1, 1, 1, 2, 1))";
    check_values(slice, x, "i32[1,1,1,1,1,2,1](5, 7)");
}

#[test]
fn axes_that_broadcast_alike_are_merged() {
    check(
        "func @f(%x: f32[?,3,4,5,6], %y: f32[5,6]) { %r = tfl.less(%x, %y); yield %r }",
        expect![[r#"
        func @f(%0: f32[?0,3,4,5,6], %1: f32[5,6]) {
          %2: f32[?1,30] = tfl.reshape(%0, i32[2](-1, 30))
          %3: f32[1,30] = tfl.reshape(%1, i32[2](1, 30))
          %4: bool[?1,30] = tfl.less(%2, %3)
          %5: bool[?0,3,4,5,6] = tfl.reshape(%4, i32[5](-1, 3, 4, 5, 6))
          yield %5
        }
    "#]],
    );
}

#[test]
fn booleans_are_packed_as_integers() {
    check(
        "func @f(%x: bool, %y: bool) { %r = tfl.pack(%x, %y) {count = 2}; yield %r }",
        expect![[r#"
        func @f(%0: bool, %1: bool) {
          %2: i32 = tfl.cast(%0) {to = i32}
          %3: i32 = tfl.cast(%1) {to = i32}
          %4: i32[2] = tfl.pack(%2, %3) {count = 2}
          %5: bool[2] = tfl.cast(%4) {to = bool}
          yield %5
        }
    "#]],
    );
}

#[test]
fn an_infinite_constant_is_subtracted() {
    check(
        "func @f(%x: f32[2]) { %r = tfl.add(%x, f32[2](0.0, -inf)); yield %r }",
        expect![[r#"
        func @f(%0: f32[2]) {
          %1: f32[2] = tfl.sub(%0, f32[2](-0.0, inf))
          yield %1
        }
    "#]],
    );
}

#[test]
fn double_precision_arithmetic_is_refused() {
    let error = testing::run(
        fit_kernels,
        r#"func @f(%x: f64[2]) { %r = tfl.exp(%x) at "e"; yield %r }"#,
    );
    assert_eq!(
        error.unwrap_err().to_string(),
        r#"node "e": LiteRT has no EXP for f64, only for f32; --narrow-float64 computes it in f32"#
    );
}

#[test]
fn only_a_sum_that_may_be_of_no_floats_selects_a_zero() {
    let input = "func @f(%x: f32[?,2]) { %r = tfl.sum(%x, i32(0)); %s = tfl.sum(%x, i32(1)); yield %r, %s }";
    check(
        input,
        expect![[r#"
            func @f(%0: f32[?0,2]) {
              %1: f32[2] = tfl.sum(%0, i32(0))
              %2: i32[2] = tfl.shape(%0) {index_type = i32}
              %3: i32 = tfl.reduce_prod(%2, i32[1](0))
              %4: bool = tfl.greater(%3, i32(0))
              %5: f32[2] = tfl.select_v2(%4, %1, f32(0.0))
              %6: f32[?0] = tfl.sum(%0, i32(1))
              yield %5, %6
            }
        "#]],
    );
}
