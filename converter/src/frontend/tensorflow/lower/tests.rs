//! The values of lowerings, found by folding them on constants. The expected ones are TensorFlow's.

use super::lower;
use crate::ir::{Constant, Kind};
use crate::passes::testing::run;

fn fold(op: &str) -> Result<Constant, String> {
    let module = run(lower, &format!("func @f() {{ %y = {op}; yield %y }}")).unwrap();
    let func = &module.functions["f"];
    let result = func[func.body].yields[0];
    match func.producer(result).map(|op| &func[op].kind) {
        None => Ok(func.constant(result).unwrap().clone()),
        Some(Kind::Refused(Some(error))) => Err(error.to_string()),
        Some(other) => panic!("{op} was left as {other:?}"),
    }
}

/// Each line is an op, `=>`, and its first result.
fn check(cases: &str) {
    for (op, expected) in cases
        .trim()
        .lines()
        .map(|line| line.split_once("=>").unwrap())
    {
        let found = fold(op).unwrap();
        let expected = fold(&format!("tf.AddN({expected})")).unwrap();
        assert_eq!(found.tensor_type(), expected.tensor_type(), "{op}");
        let found = found.floats().unwrap();
        let expected = expected.floats().unwrap();
        let is_close = |(x, y): (&f64, &f64)| {
            x == y || (x / y - 1.0).abs() <= 1e-5 || (*y == 0.0 && x.abs() < 1e-6)
        };
        assert!(
            found.iter().zip(&expected).all(is_close),
            "{op} gives {found:?}"
        );
    }
}

#[test]
fn functions_keep_their_digits_at_the_extremes() {
    check(
        "tf.Expm1(f32[3](1e-10, -200.0, 1.0)) => f32[3](1e-10, -1.0, 1.7182818)
        tf.Log1p(f32[4](1e-10, 0.1, -1.0, inf)) => f32[4](1e-10, 0.09531018, -inf, inf)
        tf.Softplus(f32[3](-30.0, 0.0, 100.0)) => f32[3](9.357623e-14, 0.6931472, 100.0)
        tf.Erf(f32[3](1e-6, -0.5, 1e4)) => f32[3](1.1283792e-6, -0.5204999, 1.0)
        tf.Erfc(f32[2](-1.0, 4.0)) => f32[2](1.8427008, 1.5417258e-8)
        tf.Asinh(f32[3](-1e30, 1e-8, 1.0)) => f32[3](-69.7707, 1e-8, 0.8813736)
        tf.Lgamma(f32[3](-0.5, 0.25, 100.0)) => f32[3](1.2655121, 1.2880225, 359.1342)",
    );
}

#[test]
fn integer_ops_round_and_wrap_as_in_tensorflow() {
    check(
        "tf.TruncateMod(i32[2](-7, 7), i32[2](2, -2)) => i32[2](-1, 1)
        tf.BitwiseAnd(i32[2](-2, 13), i32[2](-3, 7)) => i32[2](-4, 5)
        tf.LeftShift(i32[2](-3, 1), i32[2](2, 40)) => i32[2](-12, -2147483648)",
    );
}

#[test]
fn subscripts_follow_their_masks() {
    let x = "i32[2,3](0, 1, 2, 3, 4, 5)";
    check(&format!(
        "tf.StridedSlice({x}, i32[1](-1), i32[1](0), i32[1](1)) {{shrink_axis_mask = 1}} => i32[3](3, 4, 5)
        tf.StridedSlice({x}, i32[2](0), i32[2](0), i32[2](1, -2)) {{ellipsis_mask = 1, begin_mask = 2}} => i32[2,1](2, 5)
        tf.StridedSlice({x}, i64[2](0, 1), i64[2](0, 9999999999), i64[2](1)) {{new_axis_mask = 1}} => i32[1,1,3](3, 4, 5)
        tf.StridedSliceGrad(i32[1](4), i32[1](3), i32[1](0), i32[1](-2), i32[2](7, 8)) => i32[4](0, 8, 0, 7)"
    ));
}

#[test]
fn scatters_combine_repeated_indices() {
    let operands = "f32[3](-inf, 1.0, 2.0), i32[2,1](1), f32[2](5.0, 4.0)";
    check(&format!(
        "tf.TensorScatterUpdate({operands}) => f32[3](-inf, 4.0, 2.0)
        tf.TensorScatterAdd({operands}) => f32[3](-inf, 10.0, 2.0)
        tf.TensorScatterMax({operands}) => f32[3](-inf, 5.0, 2.0)
        tf.SegmentMean(f32[3](1.0, 2.0, 4.0), i32[3](0, 2, 2)) => f32[3](1.0, 0.0, 3.0)"
    ));
}

#[test]
fn scans_and_searches_cover_any_length() {
    check(
        "tf.Cumprod(i32[5](1, 2, 3, 4, 5), i32(0)) {exclusive = true, reverse = true} => i32[5](120, 60, 20, 5, 1)
        tf.LowerBound(i32[1,5](0, 1, 1, 4, 6), i32[1,3](1, 7, -1)) => i32[1,3](1, 5, 0)
        tf.UpperBound(i32[1,5](0, 1, 1, 4, 6), i32[1,3](1, 6, -1)) => i32[1,3](3, 5, 0)",
    );
}

#[test]
fn einsum_contracts_and_takes_diagonals() {
    let x = "f32[2,2](1.0, 2.0, 3.0, 4.0)";
    check(&format!(
        r#"tf.Einsum({x}, {x}) {{equation = "ij,jk->ki"}} => f32[2,2](7.0, 15.0, 10.0, 22.0)
        tf.Einsum({x}, f32[2](1.0, 10.0)) {{equation = "...j,j->..."}} => f32[2](21.0, 43.0)
        tf.Einsum({x}) {{equation = "ii->"}} => f32(5.0)"#
    ));
}

#[test]
fn transforms_take_any_length() {
    check(
        "tf.RFFT(f32[3](1.0, 2.0, 3.0), i32[1](3)) => c64[2](6.0, 0.0, -1.5, 0.8660254)
        tf.IRFFT(c64[3](10.0, 0.0, -2.0, 2.0, -2.0, 0.0), i32[1](4)) => f32[4](1.0, 2.0, 3.0, 4.0)",
    );
}

#[test]
fn stateless_random_numbers_are_those_of_tensorflow() {
    check(
        "tf.StatelessRandomUniform(i32[1](5), i32[2](1, -2)) => f32[5](0.7476804, 0.75662565, 0.84331036, 0.24518633, 0.7087741)",
    );
}

#[test]
fn channels_may_come_first() {
    let x = "f32[1,2,1,2](1.0, 2.0, 3.0, 4.0)";
    let layout = r#"data_format = "NCHW", padding = "VALID", strides = [1, 1, 1, 1]"#;
    check(&format!(
        "tf.Conv2D({x}, f32[1,1,2,1](1.0, 10.0)) {{{layout}}} => f32[1,1,1,2](31.0, 42.0)
        tf.MaxPool({x}) {{{layout}, ksize = [1, 1, 1, 2]}} => f32[1,2,1,1](2.0, 4.0)"
    ));
}

#[test]
fn a_dilated_convolution_can_be_transposed() {
    let attributes = r#"{padding = "VALID", strides = [1, 1, 1, 1], dilations = [1, 1, 2, 1]}"#;
    let operands = "i32[4](1, 1, 4, 1), f32[1,2,1,1](1.0, 10.0), f32[1,1,2,1](2.0, 3.0)";
    check(&format!(
        "tf.Conv2DBackpropInput({operands}) {attributes} => f32[1,1,4,1](2.0, 3.0, 20.0, 30.0)"
    ));
}

#[test]
fn a_refusal_names_the_value_and_what_is_supported() {
    let error = fold(r#"tf.MirrorPad(f32[2](1.0), i32[1,2](1)) {mode = "WRAP"}"#).unwrap_err();
    assert_eq!(
        error,
        r#"MirrorPad: mode = "WRAP" is not supported, only REFLECT, SYMMETRIC"#
    );
}

#[test]
fn a_loop_value_that_changes_its_type_is_refused() {
    let input = r#"func @f(%go: bool) {
        %r = tfl.while(i32(0)) at "loop" cond(%a) { yield %go } body(%a) { yield f32(1.0) }
        yield %r }"#;
    assert_eq!(
        run(lower, input).unwrap_err().to_string(),
        r#"node "loop": one value is both i32 and f32"#
    );
}
