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
        expect![[]],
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
        expect![[]],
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
        expect![[]],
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
