use expect_test::expect;

use super::promote;
use crate::passes::testing::{check, then_prune};

#[test]
fn a_variable_is_read_and_assigned_once_around_its_loop() {
    let input = "variable @total: f32 = f32(1.0)  variable @gain: f32 = f32(3.0)
        func @f(%go) {
          %t = state.handle @total(); %g = state.handle @gain()
          %h = tfl.while(%t)
            cond(%h) { yield %go }
            body(%h) {
              tfl.if(%go) then() { %x = tf.ReadVariableOp(%g); tf.AssignAddVariableOp!(%h, %x); yield } else() { yield }
              yield %h }
          %y = tf.ReadVariableOp(%t); yield %y }";
    check(
        then_prune(promote),
        input,
        expect![[r#"
            variable @total: f32 = f32(1.0)

            func @f(%0) {
              %1: f32 = state.read @total()
              %2 = tfl.while(%1)
                cond(%3) {
                  yield %0
                }
                body(%4) {
                  %5 = tfl.if(%0)
                    then() {
                      %6 = tf.AddV2(%4, f32(3.0))
                      yield %6
                    }
                    else() {
                      yield %4
                    }
                  yield %5
                }
              state.assign @total(%2) at "total"
              yield %2
            }
        "#]],
    );
}

#[test]
fn a_condition_that_writes_runs_once_more_than_the_body() {
    let input = "variable @n: i32 = i32(0)
        func @f() {
          %h = state.handle @n()
          tfl.while() cond() { tf.AssignAddVariableOp!(%h, i32(1)); %n = tf.ReadVariableOp(%h); %go = tf.Less(%n, i32(4)); yield %go }
            body() { yield }
          yield }";
    check(
        then_prune(promote),
        input,
        expect![[r#"
        variable @n: i32 = i32(0)

        func @f() {
          %0: i32 = state.read @n()
          %1 = tf.AddV2(%0, i32(1))
          %2 = tf.Less(%1, i32(4))
          %3, %4 = tfl.while(%1, %2)
            cond(%5, %6) {
              yield %6
            }
            body(%7, %8) {
              %9 = tf.AddV2(%7, i32(1))
              %10 = tf.Less(%9, i32(4))
              yield %9, %10
            }
          state.assign @n(%3) at "n"
          yield
        }
    "#]],
    );
}

#[test]
fn a_tensor_array_becomes_a_carried_list() {
    let input = "func @f(%n, %x) {
          %a, %flow = tf.TensorArrayV3(%n) {dtype = f32, element_shape = shape[?,2]}
          %end = tfl.while(%flow)
            cond(%f) { yield %n }
            body(%f) { %g = tf.TensorArrayWriteV3(%a, %n, %x, %f); yield %g }
          %y = tf.TensorArrayReadV3(%a, i32(0), %end); yield %y }";
    check(
        then_prune(promote),
        input,
        expect![[r#"
        func @f(%0, %1) {
          %2 = tf.TensorListReserve(i32[2](-1, 2), %0) {element_dtype = f32}
          %3 = tfl.while(%2)
            cond(%4) {
              yield %0
            }
            body(%5) {
              %6 = tf.TensorListSetItem(%5, %0, %1) {resize_if_index_out_of_bounds = false}
              yield %6
            }
          %7 = tf.TensorListGetItem(%3, i32(0), i32[2](-1, 2))
          yield %7
        }
    "#]],
    );
}

#[test]
fn a_write_through_a_handle_chosen_at_run_time_is_refused_even_if_unused() {
    let input = "variable @a: f32 = f32(1.0)  variable @b: f32 = f32(2.0)
        func @f(%c) {
          %a = state.handle @a(); %b = state.handle @b()
          %h = tfl.if(%c) then() { yield %a } else() { yield %b }
          tf.AssignVariableOp!(%h, f32(0.0)); yield }";
    check(
        then_prune(promote),
        input,
        expect![[r#"
            func @f(%0) {
              refused() {why = "AssignVariableOp: a variable, table or array that is chosen at run time is not supported"}
              refused() {why = "AssignVariableOp: a variable, table or array that is chosen at run time is not supported"}
              yield
            }
        "#]],
    );
}
