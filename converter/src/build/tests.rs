use expect_test::{Expect, expect};

use super::rebuild;
use crate::ir::Module;
use crate::passes::rebuild_each;
use crate::passes::testing::{self, then_prune};

/// Sends every op of `input` through the builder.
fn check(input: &str, expected: Expect) {
    let infer =
        |module: &mut Module| rebuild_each(module, |func| rebuild(func, |r, b, op| r.copy(b, op)));
    testing::check_once(then_prune(infer), input, expected);
}

#[test]
fn an_open_size_is_followed_through_shape_arithmetic() {
    let input = "func @f(%x: f32[?,4]) {
        %y = tfl.tanh(%x); %shape = tfl.shape(%y) {index_type = i32}
        %batch = tfl.gather(%shape, i32(0)); %width = tfl.gather(%shape, i32(1)); %wide = tfl.mul(%width, i32(2))
        %sizes = tfl.pack(%batch, %wide) {count = 2}; %zeros = tfl.fill(%sizes, f32(0.0)); yield %zeros }";
    check(
        input,
        expect![[r#"
            func @f(%0: f32[?0,4]) {
              %1: i32[2] = tfl.shape(%0) {index_type = i32}
              %2: i32 = tfl.gather(%1, i32(0))
              %3: i32[2] = tfl.pack(%2, i32(8)) {count = 2}
              %4: f32[?0,8] = tfl.fill(%3, f32(0.0))
              yield %4
            }
        "#]],
    );
}

#[test]
fn only_the_sizes_that_change_in_a_loop_are_open() {
    let input = "func @f(%x: f32[?,3], %go: bool) {
        %grown, %same = tfl.while(f32[0,3](), %x)
          cond(%a, %b) { yield %go }
          body(%a, %b) { %more = tfl.concatenation(%a, %b); %next = tfl.tanh(%b); yield %more, %next }
        yield %grown, %same }";
    check(
        input,
        expect![[r#"
        func @f(%0: f32[?0,3], %1: bool) {
          %2: f32[?4,3], %3: f32[?0,3] = tfl.while(f32[0,3](), %0)
            cond(%4: f32[?3,3], %5: f32[?0,3]) {
              yield %1
            }
            body(%6: f32[?1,3], %7: f32[?0,3]) {
              %8: f32[?2,3] = tfl.concatenation(%6, %7)
              %9: f32[?0,3] = tfl.tanh(%7)
              yield %8, %9
            }
          yield %2, %3
        }
    "#]],
    );
}

#[test]
fn a_body_that_fits_only_later_iterations_is_built_for_open_sizes() {
    let input = "func @f(%go: bool) {
        %r = tfl.while(f32[0]())
          cond(%a) { yield %go }
          body(%a) {
            %last = tfl.if(%go) then() { %s = tfl.slice(%a, i32[1](0), i32[1](1)); yield %s } else() { yield f32[1](1.0) }
            %more = tfl.concatenation(%a, %last); yield %more }
        yield %r }";
    check(
        input,
        expect![[r#"
        func @f(%0: bool) {
          %1: f32[?3] = tfl.while(f32[0]())
            cond(%2: f32[?2]) {
              yield %0
            }
            body(%3: f32[?0]) {
              %4: f32[1] = tfl.if(%0)
                then() {
                  %5: f32[1] = tfl.slice(%3, i32[1](0), i32[1](1))
                  yield %5
                }
                else() {
                  yield f32[1](1.0)
                }
              %6: f32[?1] = tfl.concatenation(%3, %4)
              yield %6
            }
          yield %1
        }
    "#]],
    );
}

#[test]
fn a_branch_on_a_constant_is_not_built_and_a_failing_op_is_not_folded() {
    let input = "func @f() {
        %go = tfl.less(i32(1), i32(2))
        %r = tfl.if(%go) then() { %a = tfl.gather(i32[2](1, 2), i32(5)); yield %a } else() { %b = tfl.add(i32(1), f32(1.0)); yield %b }
        yield %r }";
    check(
        input,
        expect![[r#"
        func @f() {
          %0: i32 = tfl.gather(i32[2](1, 2), i32(5))
          yield %0
        }
    "#]],
    );
}

#[test]
fn folding_does_not_grow_a_constant_beyond_its_budget() {
    let input = "func @f() {
        %ones = tfl.fill(i32[2](30000), f32(1.0)); %twos = tfl.add(%ones, %ones)
        %long = tfl.tile(f32[2](1.0, 2.0), i32[1](1000000)); yield %twos, %long }";
    check(
        input,
        expect![[r#"
        func @f() {
          %0: f32[2000000] = tfl.tile(f32[2](1.0, 2.0), i32[1](1000000))
          yield f32[30000,30000](2.0), %0
        }
    "#]],
    );
}

#[test]
fn deep_nesting_of_growing_values_takes_little_time() {
    let nest = |inner: String, level: usize| {
        format!(
            "%r{level} = tfl.while(f32[0]()) cond(%c) {{ yield %go }} body(%a{level}) {{ {inner}
             %n = tfl.concatenation(%a{level}, %r{}); yield %n }}",
            level - 1
        )
    };
    let input = format!(
        "func @f(%r0: f32[1], %go: bool) {{ {} yield %r60 }}",
        (1..=60).fold(String::new(), nest)
    );
    let infer =
        |module: &mut Module| rebuild_each(module, |func| rebuild(func, |r, b, op| r.copy(b, op)));
    assert_eq!(
        testing::run(infer, &input)
            .unwrap()
            .to_string()
            .matches("tfl.while")
            .count(),
        60
    );
}
