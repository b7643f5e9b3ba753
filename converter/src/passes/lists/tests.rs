use expect_test::expect;

use super::lower_lists;
use crate::build::rebuild;
use crate::error::Result;
use crate::ir::Module;
use crate::passes::rebuild_each;
use crate::passes::testing::{check, run, then_prune};

fn infer_and_lower(module: &mut Module) -> Result<()> {
    rebuild_each(module, |func| rebuild(func, |r, b, op| r.copy(b, op)))?;
    lower_lists(module)
}

/// What a function of constants yields, once its lists are tensors and everything has folded.
fn evaluate(ops: &str) -> String {
    let text = run(
        then_prune(infer_and_lower),
        &format!("func @f() {{ {ops} }}"),
    )
    .unwrap()
    .to_string();
    text.lines().nth(1).unwrap().trim().to_owned()
}

#[test]
fn a_list_learns_an_open_element_shape_from_a_later_write() {
    let input = "func @f(%x: f32[?,2], %i: i32) {
        %empty = list.new(i32(3)) {dtype = f32}
        %y = tfl.tanh(%x)
        %list = list.set(%empty, i32(1), %y)
        %rows = list.stack(%list); yield %rows }";
    check(
        then_prune(infer_and_lower),
        input,
        expect![[r#"
        func @f(%0: f32[?0,2], %1: i32) {
          %2: f32[?0,2] = tfl.tanh(%0)
          %3: i32[2] = tfl.shape(%0) {index_type = i32}
          %4: i32[3] = tfl.concatenation(i32[1](3), %3)
          %5: f32[3,?0,2] = tfl.fill(%4, f32(0.0))
          %6: f32[1,?0,2] = tfl.reshape(%2, i32[3](1, -1, 2))
          %7: f32[3,?0,2] = tfl.dynamic_update_slice(%5, %6, i32[3](1, 0, 0))
          yield %7
        }
    "#]],
    );
}

#[test]
fn ragged_elements_keep_their_own_shapes() {
    let ops = "%a = list.new(i32(3)) {dtype = i32}
        %b = list.set(%a, i32(2), i32[1,2](1, 2)); %c = list.set(%b, i32(0), i32[2,2](3, 4, 5, 6))
        %d = list.push(%c, i32[0,2]()); %short = list.get(%d, i32(2)); %all, %lengths = list.concat(%d)
        yield %short, %all, %lengths";
    assert_eq!(
        evaluate(ops),
        "yield i32[1,2](1, 2), i32[3,2](3, 4, 5, 6, 1, 2), i32[4](2, 0, 1, 0)"
    );
}

#[test]
fn elements_may_differ_in_rank() {
    let ops =
        "%a = list.new(i32(0)) {dtype = i32}; %b = list.push(%a, i32[2,1](1, 2)); %c = list.push(%b, i32(7))
        %first = list.get(%c, i32(0)); %second = list.get(%c, i32(1)); yield %first, %second";
    assert_eq!(evaluate(ops), "yield i32[2,1](1, 2), i32(7)");
}

#[test]
fn split_pieces_read_back() {
    let ops = "%list = list.split(i32[4](1, 2, 3, 4), i32[3](1, 0, 3))
        %a = list.get(%list, i32(1)); %b = list.get(%list, i32(2)); yield %a, %b";
    assert_eq!(evaluate(ops), "yield i32[0](), i32[3](2, 3, 4)");
}
