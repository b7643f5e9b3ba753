//! What the workarounds for LiteRT's faults emit, and that it has the right values.

use expect_test::{Expect, expect};

use crate::Options;
use crate::ir::Module;
use crate::passes::testing::{self, constants, evaluate, then_prune};

fn fitted(input: &str) -> Module {
    testing::run(
        then_prune(|module| super::fit_kernels(module, &Options::default())),
        input,
    )
    .unwrap()
}

/// The builtins of the fitted function, in order.
fn builtins(input: &str) -> String {
    let func = &fitted(input).functions["f"];
    let names = func[func.body]
        .ops
        .iter()
        .map(|&op| func[op].kind.as_tfl().unwrap().name());
    names.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_gives(input: &str, arguments: &str, expected: &str) {
    let found = evaluate(fitted(input).functions["f"].clone(), &constants(arguments));
    assert_eq!(
        found
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(", "),
        expected
    );
}

fn check_boundaries(input: &str, expected: Expect) {
    testing::check_once(
        |module| super::fit_boundaries(module, &super::LITERT),
        input,
        expected,
    );
}

const NETWORK: &str = "func @f(%x: f32[?,1,?,1]) {
    %a = tfl.conv_2d(%x, f32[1,1,1,1](2.0), f32[1](1.0)) {stride_w = 1, stride_h = 1}
    %b = tfl.tanh(%a)
    %c = tfl.max_pool_2d(%a) {padding = valid, stride_w = 2, stride_h = 1, window_w = 2, window_h = 1}
    yield %c }";

#[test]
fn windows_give_the_true_shape_of_an_empty_result() {
    assert_gives(
        NETWORK,
        "f32[1,1,4,1](1.0, 2.0, 4.0, 3.0)",
        "f32[1,1,2,1](5.0, 9.0)",
    );
    assert_gives(NETWORK, "f32[0,1,4,1]()", "f32[0,1,2,1]()");
    assert_gives(NETWORK, "f32[2,1,1,1](1.0)", "f32[2,1,0,1]()");
    assert_gives(NETWORK, "f32[2,1,0,1]()", "f32[2,1,0,1]()");
}

#[test]
fn a_network_is_padded_and_cropped_once() {
    let layer = "f32[1,1,1,1](2.0), f32[1](1.0)) {stride_w = 1, stride_h = 1}";
    let input = format!(
        "func @f(%x: f32[?,4,4,1]) {{
            %a = tfl.conv_2d(%x, {layer}; %b = tfl.tanh(%a); %c = tfl.conv_2d(%b, {layer}; yield %c }}"
    );
    let builtins = builtins(&input);
    assert!(builtins.contains("PAD CONV_2D"), "{builtins}");
    assert_eq!(
        [
            builtins.matches("PAD").count(),
            builtins
                .rsplit("CONV_2D")
                .next()
                .unwrap()
                .matches("SLICE")
                .count()
        ],
        [1, 1],
        "{builtins}"
    );
}

#[test]
fn a_product_over_nothing_is_zero() {
    let input = "func @f(%x: f32[1,?], %y: f32[?,2]) { %r = tfl.batch_matmul(%x, %y); yield %r }";
    assert_gives(input, "f32[1,0](), f32[0,2]()", "f32[1,2](0.0)");
    assert_gives(
        input,
        "f32[1,1](2.0), f32[1,2](3.0, 4.0)",
        "f32[1,2](6.0, 8.0)",
    );
}

#[test]
fn a_cache_that_was_just_extended_is_not_padded() {
    let input = "func @f(%cache: f32[?,2], %key: f32[1,2]) {
        %keys = tfl.concatenation(%cache, %key); %r = tfl.batch_matmul(%key, %keys) {adj_y = true}; yield %r }";
    assert_eq!(builtins(input), "CONCATENATION BATCH_MATMUL");
}

#[test]
fn reductions_keep_nan_and_know_nothing() {
    let reduce =
        |op: &str| format!("func @f(%x: f32[2,?]) {{ %r = tfl.{op}(%x, i32[1](1)); yield %r }}");
    let rows = "f32[2,2](NaN, 1.0, -inf, inf)";
    assert!(builtins(&reduce("reduce_max")).starts_with("REDUCE_MAX ABS SUM"));
    assert_gives(&reduce("reduce_max"), rows, "f32[2](NaN, inf)");
    assert_gives(&reduce("reduce_min"), rows, "f32[2](NaN, -inf)");
    for (op, neutral) in [
        ("sum", "0.0"),
        ("mean", "NaN"),
        ("reduce_max", "-inf"),
        ("reduce_min", "inf"),
    ] {
        assert!(builtins(&reduce(op)).ends_with("GREATER SELECT_V2"));
        assert_gives(&reduce(op), "f32[2,0]()", &format!("f32[2]({neutral})"));
    }

    let position =
        "func @f(%x: f32[3]) { %r = tfl.arg_max(%x, i32(0)) {index_type = i32}; yield %r }";
    assert_eq!(builtins(position), "EQUAL SELECT_V2 ARG_MAX");
    assert_gives(position, "f32[3](NaN, 2.0, 5.0)", "i32(2)");
}

#[test]
fn an_extreme_pays_for_nan_only_where_it_must() {
    for (operands, expected_builtins, expected) in [
        ("%x, f32(2.0)", "MAXIMUM", "f32[2](NaN, 2.0)"),
        ("%x, f32[2](2.0, 0.0)", "MAXIMUM", "f32[2](NaN, 1.0)"),
        ("%y, %x", "MAXIMUM EQUAL SELECT_V2", "f32[2](NaN, 3.0)"),
        ("%y, f32(2.0)", "MAXIMUM", "f32[1](3.0)"),
        ("%y, %z", "GREATER SELECT_V2 EQUAL SELECT_V2", "f32[1](NaN)"),
    ] {
        let input = format!(
            "func @f(%x: f32[2], %y: f32[1], %z: f32[1]) {{ %r = tfl.maximum({operands}); yield %r }}"
        );
        assert_eq!(builtins(&input), expected_builtins);
        assert_gives(
            &input,
            "f32[2](NaN, 1.0), f32[1](3.0), f32[1](NaN)",
            expected,
        );
    }
}

#[test]
fn an_average_leaves_out_the_padding() {
    let input = "func @f(%x: f32[1,1,3,1]) {
        %r = tfl.average_pool_2d(%x) {stride_w = 1, stride_h = 1, window_w = 2, window_h = 1}; yield %r }";
    assert_eq!(builtins(input), "DEPTHWISE_CONV_2D MUL");
    assert_gives(
        input,
        "f32[1,1,3,1](2.0, 4.0, 8.0)",
        "f32[1,1,3,1](3.0, 6.0, 8.0)",
    );
}

#[test]
fn a_slice_up_to_zero_gets_a_stride_that_xnnpack_declines() {
    let input = "func @f(%x: f32[?]) { %r = tfl.strided_slice(%x, i32[1](0), i32[1](0), i32[1](1)); yield %r }";
    assert!(
        fitted(input)
            .to_string()
            .contains("i32[1](0), i32[1](0), i32[1](2))")
    );
    assert_gives(input, "f32[2](1.0)", "f32[0]()");
}

#[test]
fn a_computed_shape_gets_a_minus_one_only_if_it_must_fit() {
    let reshape = |ty: &str| {
        let input = format!(
            "func @f(%x: {ty}) {{ %s = tfl.shape(%x) {{index_type = i32}}; %n = tfl.gather(%s, i32(0))
                %rows = tfl.mul(%n, i32(2)); %to = tfl.pack(%rows, i32(2)) {{count = 2}}
                %r = tfl.reshape(%x, %to); yield %r }}"
        );
        fitted(&input).to_string().contains("i32[2](-1, 2)")
    };
    assert!(reshape("f32[?,4]"));
    assert!(!reshape("f32[?,?]"));
}

#[test]
fn a_view_that_would_be_overwritten_gets_a_second_reader() {
    check_boundaries(
        "func @f(%x: i32[3]) {
            %a: i32[3] = tfl.neg(%x); %b: i32[3] = tfl.add(%a, i32(1)); %c: i32[3,1] = tfl.reshape(%b, i32[2](3, 1))
            %d: i32[3,1] = tfl.sub(%c, i32(1)); %e: i32[3,3] = tfl.maximum(%d, %b); yield %e }",
        expect![[r#"
            func @f(%0: i32[3]) {
              %1: i32[3] = tfl.neg(%0)
              %2: i32[3] = tfl.add(%1, i32(1))
              %3: i32[3,1] = tfl.reshape(%2, i32[2](3, 1))
              %4: i32[2] = tfl.shape(%3) {index_type = i32}
              %5: i32[3,1] = tfl.sub(%3, i32(1))
              %6: i32[3,3] = tfl.maximum(%5, %2)
              yield %6
            }
        "#]],
    );
}

#[test]
fn no_copy_of_what_may_be_empty_spans_a_partition() {
    check_boundaries(
        "func @f(%x: f32[?0,2]) {
            %a: f32[?0,2,1] = tfl.reshape(%x, i32[3](-1, 2, 1)); %b: f32[?0,4] = tfl.concatenation(%x, %x) {axis = 1}
            %t: f32[?0,2] = tfl.tanh(%x); %inside: f32[?0,1,2] = tfl.reshape(%t, i32[3](-1, 1, 2))
            yield %a, %b, %inside }",
        expect![[r#"
            func @f(%0: f32[?0,2]) {
              %1: i32[3] = tfl.gather(i32[1,3](-1, 2, 1), i32(0))
              %2: f32[?0,2,1] = tfl.reshape(%0, %1)
              %3: f32[?0,0] = tfl.strided_slice(%0, i32[2](0), i32[2](0), i32[2](1, 2)) {end_mask = 1}
              %4: f32[?0,4] = tfl.concatenation(%0, %0, %3, %3, %3, %3) {axis = 1}
              %5: f32[?0,2] = tfl.tanh(%0)
              %6: i32[3] = tfl.gather(i32[1,3](-1, 1, 2), i32(0))
              %7: f32[?0,1,2] = tfl.reshape(%5, %6)
              yield %2, %4, %7
            }
        "#]],
    );
}

#[test]
fn every_builtin_has_a_line_in_the_table() {
    use tflconv_schema::Op;

    let op_named = |name| {
        Op::from_text(name, &[])
            .or(Op::from_text(name, &[("to", "f32")]))
            .unwrap()
    };
    let mut missing = Op::NAMES.to_vec();
    missing.retain(|name| super::table::kernel(&op_named(name)).is_none());
    assert_eq!(missing, ["CUSTOM"]);
}

#[test]
fn attention_to_no_keys_is_zero_even_if_all_are_masked() {
    let attention = "func @f(%q: f32[1,2], %v: f32[?,2]) {
        %s = tfl.batch_matmul(%q, %v) {adj_y = true}; %masked = tfl.add(%s, f32(-inf))
        %p = tfl.softmax(%masked) {beta = 1.0}; %y = tfl.batch_matmul(%p, %v); yield %y }";
    assert!(builtins(attention).contains("SOFTMAX BATCH_MATMUL"));
    assert_gives(attention, "f32[1,2](1.0), f32[0,2]()", "f32[1,2](0.0)");
    assert_gives(
        &attention.replace("-inf", "2.0"),
        "f32[1,2](0.0), f32[2,2](1.0, 2.0, 3.0, 6.0)",
        "f32[1,2](2.0, 4.0)",
    );
}
