//! The text form of the IR, which parses back.
//!
//! ```text
//! variable @total: f32[2] = f32[2](1.0, 2.0)
//! signature "serving_default" = @main("x") -> ("y")
//!
//! func @main(%0: f32[?0]) {
//!   %1: i32, %2: f32[?0] = tfl.while(i32(0), %0) at "while"
//!     cond(%3: i32, %4: f32[?0]) {
//!       %5: bool = tfl.less(%3, i32(10))
//!       yield %5
//!     }
//!     body(%6: i32, %7: f32[?0]) { ... }
//!   yield %2
//! }
//! ```
//!
//! A constant is its type and its elements; a single element fills the tensor. Long constants are named at
//! the top of their function. Commas and semicolons are optional, and `//` starts a comment.

mod lexer;
mod literal;
mod parse;
mod print;

pub(crate) use parse::parse;

use super::{ListOp, StateOp};

/// `ListOp::New` is left out, as it has an option.
const LIST_OPS: [(&str, ListOp); 16] = [
    ("from_tensor", ListOp::FromTensor),
    ("split", ListOp::Split),
    ("length", ListOp::Length),
    ("element_shape", ListOp::ElementShape),
    ("get", ListOp::Get),
    ("set", ListOp::Set),
    ("push", ListOp::Push),
    ("resize", ListOp::Resize),
    ("grow", ListOp::Grow),
    ("shrink", ListOp::Shrink),
    ("set_rows", ListOp::SetRows),
    ("scatter", ListOp::Scatter),
    ("unflatten", ListOp::Unflatten),
    ("stack", ListOp::Stack),
    ("gather", ListOp::Gather),
    ("concat", ListOp::Concat),
];

const STATE_OPS: [(&str, StateOp); 4] = [
    ("handle", StateOp::Handle),
    ("read", StateOp::Read),
    ("assign", StateOp::Assign),
    ("lookup", StateOp::Lookup),
];

#[cfg(test)]
mod tests {
    use super::parse;
    use crate::ir::verify;

    const EVERYTHING: &str = r#"variable @total: f32[2] = f32[2](1.0, -inf)
variable @"odd name": i64[?]
table @ids: i64 = string[2]("up", "\xff\"") -> i64[2](7)
signature "serving_default" = @main("x") -> ("y", "z")

func @main(%0: f32[?0,3]) {
  %c0 = f32[3,3](1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1e-9)
  %1 = state.handle @total()
  tf.AssignVariableOp!(%1, f32[2](0.0)) {dtype = f32} at "assign"
  %2 = tf.Odd(%0) {a = [1, 2.0, true, "s"], b = shape[?,2], c = c64(1.0, 2.0), d = @main, e = opaque "x"}
  %3: list<?, f32[unset]> = list.new(i32(4)) {dtype = f32}
  %4: i32, %5: list<?, f32[*]> = tfl.while(i32(0), %3) at "loop"
    cond(%6: i32, %7) {
      %8: bool = tfl.less(%6, i32(10))
      yield %8
    }
    body @main(%9: i32, %10) {
      %11 = tfl.fully_connected(%0, %c0) {activation = relu, keep_dims = true}
      %12 = list.set(%10, %9, %11)
      yield %9, %12
    }
  %13 = tfl.if(bool(true))
    then() {
      %14 = call @main(%0)
      yield %14
    }
    else() {
      %15 = tfl.squeeze(%0) {axes = [0, -1]}
      yield %15
    }
  yield %4, %13
}
"#;

    #[test]
    fn every_construct_prints_as_it_was_parsed() {
        let module = parse(EVERYTHING).unwrap();
        verify(&module).unwrap();
        assert_eq!(module.to_string(), EVERYTHING);
    }

    #[test]
    fn a_prefix_of_a_module_never_panics() {
        let whole_items =
            (0..EVERYTHING.len()).filter(|&length| parse(&EVERYTHING[..length]).is_ok());
        assert!(whole_items.count() < EVERYTHING.len() / 10);
    }

    #[test]
    fn errors_give_the_line() {
        let error = parse("func @f() {\n  yield %missing\n}").unwrap_err();
        assert_eq!(error.to_string(), "line 2: %missing is not defined");
    }

    #[test]
    fn the_name_of_an_option_is_not_quoted() {
        let error = parse("func @f() { %a = tf.A() {\"a b\" = 1}; yield %a }").unwrap_err();
        assert!(
            error.to_string().contains("expected the name of an option"),
            "{error}"
        );
    }

    #[test]
    fn the_verifier_refuses_a_value_outside_its_region() {
        let text = "func @f() { %r = tfl.if(bool(true)) then() { %a = tf.A() yield %a } else() { yield %a } yield %r }";
        let error = verify(&parse(text).unwrap()).unwrap_err();
        assert_eq!(
            error.to_string(),
            "@f: an unnamed node: a value is used where it is not defined"
        );
    }
}
