use expect_test::expect;

use super::check;

#[test]
fn merges_on_one_predicate_share_an_if() {
    check(
        "x = input
         p = IsNan x
         same = Identity p
         s = Switch x p
         t = Switch x same
         on = Tanh s:1
         a = Merge s on
         b = Merge on t
         y = AddN a b b:1",
        expect![[r#"
            signature "serving_default" = @main("x") -> ("y")

            func @a_else(%0) {
              yield %0, %0, i32(1)
            }

            func @a_then(%0) {
              %1 = tf.Tanh(%0) at "on"
              yield %1, %1, i32(0)
            }

            func @main(%0: f32[2]) {
              %1 = tf.IsNan(%0) at "p"
              %2, %3, %4 = tf.If(%1, %0) {else_branch = @a_else, then_branch = @a_then} at "a"
              %5 = tf.AddN(%2, %3, %4) at "y"
              yield %5
            }
        "#]],
    );
}

#[test]
fn a_merge_of_three_ways_nests_its_branches() {
    check(
        "x = input
         p = IsInf x
         s = Switch x p
         q = IsFinite s:1
         t = Switch s:1 q
         a = Sin s
         b = Cos t
         y = Merge a b t:1",
        expect![[r#"
            signature "serving_default" = @main("x") -> ("y")

            func @main(%0: f32[2]) {
              %1 = tf.IsInf(%0) at "p"
              %2 = tf.If(%1, %0) {else_branch = @y_else, then_branch = @y_then} at "y"
              yield %2
            }

            func @y_else(%0) {
              %1 = tf.Sin(%0) at "a"
              yield %1
            }

            func @y_else_1(%0) {
              %1 = tf.Cos(%0) at "b"
              yield %1
            }

            func @y_then(%0) {
              %1 = tf.IsFinite(%0) at "q"
              %2 = tf.If(%1, %0) {else_branch = @y_else_1, then_branch = @y_then_1} at "y"
              yield %2
            }

            func @y_then_1(%0) {
              yield %0
            }
        "#]],
    );
}

#[test]
fn a_predicate_that_is_known_leaves_no_branch() {
    check(
        "x = input
         p = false
         s = Switch x p
         train = Exp s:1
         serve = Log s
         y = Merge train serve",
        expect![[r#"
            signature "serving_default" = @main("x") -> ("y")

            func @main(%0: f32[2]) {
              %1 = tf.Log(%0) at "serve"
              yield %1
            }
        "#]],
    );
}

/// The shape of a gradient: the second branch needs the first one's result, and a value from inside it.
const TWO_PARTS: &str = "
    x = input
    p = IsNan x
    s = Switch x p
    inner = Square s:1
    first = Merge s inner
    t = Switch first p
    late = Maximum t:1 inner
    y = Merge t late";

#[test]
fn a_value_from_inside_an_earlier_branch_is_computed_again() {
    check(
        TWO_PARTS,
        expect![[r#"
        signature "serving_default" = @main("x") -> ("y")

        func @first_else(%0) {
          yield %0
        }

        func @first_then(%0) {
          %1 = tf.Square(%0) at "inner"
          yield %1
        }

        func @main(%0: f32[2]) {
          %1 = tf.IsNan(%0) at "p"
          %2 = tf.If(%1, %0) {else_branch = @first_else, then_branch = @first_then} at "first"
          %3 = tf.If(%1, %2, %0) {else_branch = @y_else, then_branch = @y_then} at "y"
          yield %3
        }

        func @y_else(%0, %1) {
          yield %0
        }

        func @y_then(%0, %1) {
          %2 = tf.Square(%1) at "inner"
          %3 = tf.Maximum(%0, %2) at "late"
          yield %3
        }
    "#]],
    );
}

#[test]
fn a_random_value_is_not_computed_again() {
    check(
        &TWO_PARTS.replace("Square", "RandomUniform"),
        expect![[
            r#"error: node "inner": its result is needed in two separate parts of a loop or branch, and it cannot run twice"#
        ]],
    );
}

#[test]
fn a_result_that_may_be_dead_is_refused() {
    check(
        "x = input\n p = IsNan x\n s = Switch x p\n y = Neg s:1",
        expect![[
            r#"error: node "y" has a value in only one branch of a Switch; a Merge must join the branches first"#
        ]],
    );
}

#[test]
fn a_guarded_assert_becomes_a_branch_with_an_effect() {
    check(
        "x = input
         p = IsNan x
         s = Switch p p
         failed = Identity s
         text = AsString x ^failed
         assert = Assert failed text
         late = Identity failed ^assert
         done = Merge late s:1
         y = Neg x ^done",
        expect![[r#"
            signature "serving_default" = @main("x") -> ("y")

            func @done_else(%0, %1) {
              %2 = tf.AsString(%1) at "text"
              tf.Assert!(%0, %2) at "assert"
              yield %0
            }

            func @done_then(%0, %1) {
              yield %0
            }

            func @main(%0: f32[2]) {
              %1 = tf.IsNan(%0) at "p"
              %2 = tf.If(%1, %1, %0) {else_branch = @done_else, then_branch = @done_then} at "done"
              %3 = tf.Neg(%0) at "y"
              yield %3
            }
        "#]],
    );
}
