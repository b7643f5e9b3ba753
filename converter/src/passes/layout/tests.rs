//! What the pass leaves. The random networks of `tests/operators` check its values.

use expect_test::{Expect, expect};

use super::{has_channels_first, propagate};
use crate::ir::text;
use crate::passes::testing::{check_once, then_prune};

fn check(input: &str, expected: Expect) {
    let pass = then_prune(|module| module.functions.values_mut().try_for_each(propagate));
    check_once(pass, input, expected);
}

#[test]
fn transposes_cancel_across_ops_that_name_axes() {
    check(
        "func @f(%x: f32[2,5,6,3]) {
            %a: f32[2,3,5,6] = tfl.transpose(%x, i32[4](0, 3, 1, 2))
            %b: f32[2,3,5,6] = tfl.mul(%a, f32[3,1,1](1.0, 2.0, 3.0))
            %c: f32[2,3,6,6] = tfl.pad(%b, i32[4,2](0, 0, 0, 0, 1, 0, 0, 0))
            %d: f32[2,6,6,6] = tfl.concatenation(%c, %c) {axis = 1}
            %e: f32[2,6,1,6] = tfl.sum(%d, i32[1](2)) {keep_dims = true}
            %y: f32[2,1,6,6] = tfl.transpose(%e, i32[4](0, 2, 3, 1))
            yield %y
        }",
        expect![[r#"
            func @f(%0: f32[2,5,6,3]) {
              %1: f32[2,5,6,3] = tfl.mul(%0, f32[1,1,1,3](1.0, 2.0, 3.0))
              %2: f32[2,6,6,3] = tfl.pad(%1, i32[4,2](0, 0, 1, 0, 0, 0, 0, 0))
              %3: f32[2,6,6,6] = tfl.concatenation(%2, %2) {axis = 3}
              %4: f32[2,1,6,6] = tfl.sum(%3, i32[1](1)) {keep_dims = true}
              yield %4
            }
        "#]],
    );
}

#[test]
fn positions_are_merged_where_they_lie() {
    check(
        "func @f(%x: f32[2,5,6,3]) {
            %a: f32[2,3,5,6] = tfl.transpose(%x, i32[4](0, 3, 1, 2))
            %b: f32[2,3,30] = tfl.reshape(%a, i32[3](2, 3, 30))
            %y: f32[2,30,3] = tfl.transpose(%b, i32[3](0, 2, 1))
            yield %y
        }",
        expect![[r#"
            func @f(%0: f32[2,5,6,3]) {
              %1: f32[2,30,3] = tfl.reshape(%0, i32[3](2, 30, 3))
              yield %1
            }
        "#]],
    );
}

#[test]
fn a_loop_carries_its_value_as_its_body_wants_it() {
    check(
        "func @f(%x: f32[2,3,5], %go: bool) {
            %y: f32[2,3,5] = tfl.while(%x) cond(%s: f32[2,3,5]) { yield %go } body(%s: f32[2,3,5]) {
                %a: f32[2,5,3] = tfl.transpose(%s, i32[3](0, 2, 1))
                %b: f32[2,5,3] = tfl.softmax(%a) {beta = 1.0}
                %c: f32[2,3,5] = tfl.transpose(%b, i32[3](0, 2, 1))
                yield %c
            }
            yield %y
        }",
        expect![[r#"
            func @f(%0: f32[2,3,5], %1: bool) {
              %2: f32[2,5,3] = tfl.transpose(%0, i32[3](0, 2, 1))
              %3: f32[2,5,3] = tfl.while(%2)
                cond(%4: f32[2,5,3]) {
                  yield %1
                }
                body(%5: f32[2,5,3]) {
                  %6: f32[2,5,3] = tfl.softmax(%5) {beta = 1.0}
                  yield %6
                }
              %7: f32[2,3,5] = tfl.transpose(%3, i32[3](0, 2, 1))
              yield %7
            }
        "#]],
    );
}

#[test]
fn a_function_without_images_is_left_alone() {
    let input =
        "func @f(%x: f32[2,3]) { %y: f32[3,2] = tfl.transpose(%x, i32[2](1, 0)); yield %y }";
    assert!(!has_channels_first(
        &text::parse(input).unwrap().functions["f"]
    ));
}
