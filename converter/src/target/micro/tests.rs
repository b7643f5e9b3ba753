use expect_test::expect;

use crate::context::Context;
use crate::passes::testing::{constants, evaluate};
use crate::{Options, Target, pipeline};

fn for_micro(func: &str) -> Result<crate::ir::Module, String> {
    let text = format!("signature \"s\" = @f(\"x\", \"y\") -> (\"r\")\n{func}");
    let options = Options {
        target: Target::Micro,
        ..Options::default()
    };
    pipeline::compile_text(&text, &mut Context::new(&options)).map_err(|error| error.to_string())
}

/// Requires that `op` converts, which it would not as it is, and then gives `expected` for the two `operands`.
fn check_values(op: &str, operands: &str, expected: &str) {
    let operands = constants(operands);
    let [x, y] = [0, 1].map(|index| operands[index].tensor_type());
    let module = for_micro(&format!(
        "func @f(%x: {x}, %y: {y}) {{ %r = {op}; yield %r }}"
    ))
    .unwrap();
    assert_eq!(
        evaluate(module.functions["f"].clone(), &operands),
        constants(expected),
        "{op}"
    );
}

#[test]
fn missing_integer_kernels_are_exact() {
    let operands = "i32[4](2147483647, -7, 7, -2147483648), i32[4](-2, 2, 2, 3)";
    check_values(
        "tfl.floor_div(%x, %y)",
        operands,
        "i32[4](-1073741824, -4, 3, -715827883)",
    );
    check_values("tfl.floor_mod(%x, %y)", operands, "i32[4](-1, 1, 1, 1)");
    let operands = "i32[3](2147483647, -16777217, 5), i32[2](1, 0)";
    check_values(
        "tfl.gather(%x, %y)",
        operands,
        "i32[2](-16777217, 2147483647)",
    );
    check_values("tfl.gather(%x, %y)", "i32[3](4, 5, 6), i32(2)", "i32(6)");
    check_values(
        "tfl.select_v2(%x, %y, i32(-3))",
        "bool[2](true, false), i32(2147483647)",
        "i32[2](2147483647, -3)",
    );
}

#[test]
fn missing_operators_are_spelled_out() {
    let operands = "f32[2](-2.0, 0.5), bool[2,2](false, false, true, false)";
    check_values("tfl.sign(%x)", operands, "f32[2](-1.0, 1.0)");
    check_values(
        "tfl.reduce_any(%y, i32(1))",
        operands,
        "bool[2](false, true)",
    );
    check_values(
        "tfl.tile(%x, i32[1](12))",
        operands,
        &format!("f32[24]({})", ["-2.0, 0.5"; 12].join(", ")),
    );
    check_values(
        "tfl.one_hot(%x, i32(3), %y, f32(0.0)) {axis = -1}",
        "i32[1](2), f32(7.0)",
        "f32[1,3](0.0, 0.0, 7.0)",
    );
}

#[test]
fn refusals_say_what_would_help() {
    let messages = [
        "func @f(%x: f32[?0,5], %y: f32) { %r = tfl.add(%x, %y); yield %r }",
        "func @f(%x: f32[5], %y: i32[1]) { %r = tfl.fill(%y, f32(1.0)) at \"ones\"; yield %r }",
        "func @f(%x: f32[5], %y: f32) { %p = tfl.pow(%x, %y) at \"p\"; %r = tfl.cast(%p) {to = i64} at \"c\"; yield %r }",
    ];
    expect![[r#"
        TFLite Micro needs fixed shapes:
          input "x" is f32[?,5]; fix its sizes, as with --input-shape x=1,5
        TFLite Micro needs fixed shapes, but that of node "ones" is f32[?] and depends on the data
        TFLite Micro has no
          CAST to i64, as for node "c"
          POW, as for node "p""#]]
    .assert_eq(&messages.map(|func| for_micro(func).unwrap_err()).join("\n"));
}

#[test]
fn quantized_ops_are_judged_by_their_stored_types() {
    let relu = |ty: &str| {
        for_micro(&format!(
            "func @f(%x: {ty}, %y: f32) {{ %r: {ty} = tfl.relu(%x) at \"r\"; yield %r }}"
        ))
    };
    assert!(relu("i8[4]<0.5:3>").is_ok());
    assert_eq!(
        relu("u8[4]<0.5:3>").unwrap_err(),
        "TFLite Micro has no\n  RELU of quantized u8, as for node \"r\""
    );

    let hybrid = "func @f(%x: f32[1,2], %y: f32) {
        %r: f32[1,1] = tfl.fully_connected(%x, i8[1,2]<0.5:0>(1, 2)) at \"r\"; yield %r }";
    assert!(
        for_micro(hybrid)
            .unwrap_err()
            .contains("FULLY_CONNECTED of floats with quantized weights")
    );
}

#[test]
fn space_to_batch_leaves_the_padding_to_pad() {
    let op = "tfl.space_to_batch_nd(%x, i32[1](2), i32[1,2](1, 0))";
    check_values(op, "f32[1,3,1](1, 2, 3), f32(0)", "f32[2,2,1](0, 2, 1, 3)");

    let text = format!("func @f(%x: f32[1,3,1], %y: f32) {{ %r = {op}; yield %r }}");
    let printed = for_micro(&text).unwrap().to_string();
    assert!(
        printed.contains("tfl.pad(") && printed.contains("i32[1,2](0))"),
        "{printed}"
    );
}
