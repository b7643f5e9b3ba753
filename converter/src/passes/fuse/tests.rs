use expect_test::{Expect, expect};

use super::{fuse_layers, recognize_idioms};
use crate::error::Result;
use crate::frontend::tensorflow::lower::lower;
use crate::ir::Module;
use crate::passes::testing::{self, then_prune};

/// The inputs are in TensorFlow's ops, as authors write them.
fn check(input: &str, expected: Expect) {
    let passes: [fn(&mut Module) -> Result<()>; 3] = [
        lower,
        |module| module.functions.values_mut().try_for_each(recognize_idioms),
        |module| module.functions.values_mut().try_for_each(fuse_layers),
    ];
    let passes = passes.map(then_prune);
    testing::check(
        |module| passes.iter().try_for_each(|pass| pass(module)),
        input,
        expected,
    );
}

#[test]
fn a_batch_norm_and_an_activation_go_into_the_convolution() {
    check(
        r#"func @f(%x: f32[?,4,4,1]) {
            %c = tf.Conv2D(%x, f32[1,1,1,2](1.0, 2.0)) {padding = "SAME", strides = [1, 1, 1, 1]}
            %n = tf.FusedBatchNormV3(%c, f32[2](4.0, 6.0), f32[2](1.0), f32[2](1.0, 2.0), f32[2](4.0))
                {is_training = false, epsilon = 0.0}
            %y = tf.Relu6(%n); yield %y }"#,
        expect![[r#"
            func @f(%0: f32[?0,4,4,1]) {
              %1: f32[?0,4,4,2] = tfl.conv_2d(%0, f32[2,1,1,1](2.0, 6.0), f32[2](-1.0, -5.0)) {stride_w = 1, stride_h = 1, activation = relu6}
              yield %1
            }
        "#]],
    );
}

#[test]
fn a_layer_with_a_second_reader_is_not_computed_twice() {
    check(
        "func @f(%x: f32[1,2]) {
            %p = tf.MatMul(%x, f32[2,2](1.0, 2.0, 3.0, 4.0)); %y = tf.Relu(%p); yield %p, %y }",
        expect![[r#"
            func @f(%0: f32[1,2]) {
              %1: f32[1,2] = tfl.fully_connected(%0, f32[2,2](1.0, 3.0, 2.0, 4.0))
              %2: f32[1,2] = tfl.relu(%1)
              yield %1, %2
            }
        "#]],
    );
}

#[test]
fn a_layer_is_not_drawn_into_a_loop() {
    check(
        "func @f(%x: f32[1,2], %go: bool) {
            %p = tf.MatMul(%x, f32[2,2](1.0, 2.0, 3.0, 4.0))
            %y = tfl.while(%x) cond(%h) { yield %go } body(%h) { %r = tf.Relu(%p); %n = tf.Mul(%r, %h); yield %n }
            yield %y }",
        expect![[r#"
            func @f(%0: f32[1,2], %1: bool) {
              %2: f32[1,2] = tfl.fully_connected(%0, f32[2,2](1.0, 3.0, 2.0, 4.0))
              %3: f32[1,2] = tfl.while(%0)
                cond(%4: f32[1,2]) {
                  yield %1
                }
                body(%5: f32[1,2]) {
                  %6: f32[1,2] = tfl.relu(%2)
                  %7: f32[1,2] = tfl.mul(%6, %5)
                  yield %7
                }
              yield %3
            }
        "#]],
    );
}

#[test]
fn an_infinite_scale_stays_out_of_the_weights() {
    check(
        "func @f(%x: f32[1,2]) {
            %p = tf.MatMul(%x, f32[2,2](0.0, 2.0, 3.0, 4.0)); %y = tf.Mul(%p, f32(inf)); yield %y }",
        expect![[r#"
            func @f(%0: f32[1,2]) {
              %1: f32[1,2] = tfl.fully_connected(%0, f32[2,2](0.0, 3.0, 2.0, 4.0))
              %2: f32[1,2] = tfl.mul(%1, f32(inf))
              yield %2
            }
        "#]],
    );
}

#[test]
fn a_tensordot_with_a_bias_is_one_dense_layer() {
    check(
        "func @f(%x: f32[?,3,2]) {
            %m = tf.Reshape(%x, i32[2](-1, 2)); %p = tf.MatMul(%m, f32[2,2](1.0, 2.0, 3.0, 4.0))
            %s = tf.Shape(%x); %r = tf.Reshape(%p, %s); %y = tf.BiasAdd(%r, f32[2](5.0, 6.0)); yield %y }",
        expect![[r#"
            func @f(%0: f32[?0,3,2]) {
              %1: f32[?0,3,2] = tfl.fully_connected(%0, f32[2,2](1.0, 3.0, 2.0, 4.0), f32[2](5.0, 6.0)) {keep_dims = true}
              yield %1
            }
        "#]],
    );
}

#[test]
fn gelu_is_recognised_with_erf_and_with_erfc() {
    check(
        "func @f(%x: f32[2], %z: f32[2]) {
            %a = tf.RealDiv(%x, f32(1.4142135)); %e = tf.Erf(%a); %g = tf.AddV2(f32(1.0), %e)
            %h = tf.Mul(f32(0.5), %x); %y = tf.Mul(%h, %g)
            %n = tf.Neg(%z); %b = tf.Mul(%n, f32(0.70710677)); %c = tf.Erfc(%b)
            %p = tf.Mul(%z, %c); %w = tf.Mul(%p, f32(0.5)); yield %y, %w }",
        expect![[r#"
            func @f(%0: f32[2], %1: f32[2]) {
              %2: f32[2] = tfl.gelu(%0)
              %3: f32[2] = tfl.gelu(%1)
              yield %2, %3
            }
        "#]],
    );
}

#[test]
fn hard_swish_needs_its_own_constants() {
    check(
        "func @f(%x: f32[2]) {
            %a = tf.AddV2(%x, f32(3.0)); %g = tf.Relu6(%a); %p = tf.Mul(%x, %g); %y = tf.RealDiv(%p, f32(6.0))
            %b = tf.AddV2(%x, f32(2.0)); %h = tf.Relu6(%b); %q = tf.Mul(%x, %h); %z = tf.RealDiv(%q, f32(6.0))
            yield %y, %z }",
        expect![[r#"
            func @f(%0: f32[2]) {
              %1: f32[2] = tfl.hard_swish(%0)
              %2: f32[2] = tfl.add(%0, f32(2.0)) {activation = relu6}
              %3: f32[2] = tfl.mul(%0, %2)
              %4: f32[2] = tfl.div(%3, f32(6.0))
              yield %1, %4
            }
        "#]],
    );
}

#[test]
fn the_prelu_of_keras_is_recognised() {
    check(
        "func @f(%x: f32[3,2]) {
            %p = tf.Relu(%x); %m = tf.Neg(%x); %n = tf.Relu(%m); %s = tf.Mul(f32[2](-0.5, -0.25), %n)
            %y = tf.AddV2(%p, %s); yield %y }",
        expect![[r#"
            func @f(%0: f32[3,2]) {
              %1: f32[3,2] = tfl.prelu(%0, f32[2](0.5, 0.25))
              yield %1
            }
        "#]],
    );
}

#[test]
fn a_convolution_between_batch_rearrangements_is_dilated() {
    check(
        r#"func @f(%x: f32[1,5,5,1], %k: f32[1,3,3,1]) {
            %w = tf.Transpose(%k, i32[4](1, 2, 3, 0))
            %s = tf.SpaceToBatchND(%x, i32[2](2), i32[2,2](2, 3, 2, 3))
            %c = tf.Conv2D(%s, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
            %y = tf.BatchToSpaceND(%c, i32[2](2), i32[2,2](0, 1, 0, 1)); yield %y }"#,
        expect![[r#"
            func @f(%0: f32[1,5,5,1], %1: f32[1,3,3,1]) {
              %2: f32[1,5,5,1] = tfl.conv_2d(%0, %1) {stride_w = 1, stride_h = 1, dilation_w = 2, dilation_h = 2}
              yield %2
            }
        "#]],
    );
}

#[test]
fn transposes_cancel_across_elementwise_ops() {
    check(
        "func @f(%x: f32[4,3,2]) {
            %t = tf.Transpose(%x, i32[3](0, 2, 1)); %s = tf.Mul(%t, f32[2,1](2.0, 3.0)); %a = tf.Tanh(%s)
            %y = tf.Transpose(%a, i32[3](0, 2, 1)); yield %y }",
        expect![[r#"
            func @f(%0: f32[4,3,2]) {
              %1: f32[4,3,2] = tfl.mul(%0, f32[1,1,2](2.0, 3.0))
              %2: f32[4,3,2] = tfl.tanh(%1)
              yield %2
            }
        "#]],
    );
}

#[test]
fn slices_that_tile_an_axis_are_one_split() {
    check(
        "func @f(%x: f32[?,4]) {
            %b = tf.Slice(%x, i32[2](0, 2), i32[2](-1, 2)); %a = tf.Slice(%x, i32[2](0), i32[2](-1, 2))
            %y = tf.Sub(%a, %b); yield %y }",
        expect![[r#"
            func @f(%0: f32[?0,4]) {
              %1: f32[?0,2], %2: f32[?0,2] = tfl.split(i32(1), %0) {count = 2}
              %3: f32[?0,2] = tfl.sub(%1, %2)
              yield %3
            }
        "#]],
    );
}

#[test]
fn only_the_row_that_is_picked_goes_through_the_output_layer() {
    check(
        "func @f(%x: f32[1,5,2]) {
            %p = tfl.fully_connected(%x, f32[3,2](1.0, 2.0, 3.0, 4.0, 5.0, 6.0)) {keep_dims = true}
            %last = tfl.gather(%p, i32(4)) {axis = 1}
            %shifted = tfl.add(%last, f32(1e-9)); %y = tfl.softmax(%shifted) {beta = 1.0}; yield %y }",
        expect![[r#"
            func @f(%0: f32[1,5,2]) {
              %1: f32[1,2] = tfl.gather(%0, i32(4)) {axis = 1}
              %2: f32[1,3] = tfl.fully_connected(%1, f32[3,2](1.0, 2.0, 3.0, 4.0, 5.0, 6.0)) {keep_dims = true}
              %3: f32[1,3] = tfl.softmax(%2) {beta = 1.0}
              yield %3
            }
        "#]],
    );
}

#[test]
fn the_last_true_position_needs_no_list_of_them_all() {
    let text = "func @f(%m: bool[3]) { %all = tfl.where(%m); %y = tfl.reduce_max(%all, i32[2](0, 1)); yield %y }";
    let passes: [fn(&mut Module) -> Result<()>; 2] = [lower, |module| {
        module.functions.values_mut().try_for_each(recognize_idioms)
    }];
    let module = testing::run(
        then_prune(|module| passes.iter().try_for_each(|pass| pass(module))),
        text,
    )
    .unwrap();
    assert!(!module.to_string().contains("where"));

    for (mask, wanted) in [
        ("bool[3](true, true, false)", 1),
        ("bool[3](false)", i64::MIN),
    ] {
        let found = testing::evaluate(module.functions["f"].clone(), &testing::constants(mask));
        assert_eq!(found[0].integers().unwrap(), [wanted]);
    }
}
