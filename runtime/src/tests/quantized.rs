use super::*;
use crate::ErrorKind;
use crate::program::{Action, Method};

#[test]
fn a_chain_of_quantized_operators_rounds_at_each_and_is_one_step() {
    let text = "graph a b -> y
        a: i8[4]@0.5,-1; b: i16[4]@0.25,0; narrow: i8[4]@1,2; sum: i8[4]@2,100; y: f32[4]
        narrow = QUANTIZE to=i8 (b); sum = ADD activation=relu (a narrow); y = DEQUANTIZE(sum)";
    let model = load(text).unwrap();
    let kernels = model
        .0
        .program
        .steps
        .iter()
        .filter_map(|step| match &step.action {
            Action::Apply { method, .. } => Some(matches!(method, Method::Fused(_))),
            _ => None,
        });
    assert_eq!(kernels.collect::<Vec<_>>(), [true]);
    check(
        &mut start(text),
        "i8[4] 2 -21 127 0; i16[4] 8 4 400 0",
        "f32[4] 4 0 54 0",
    );
}

#[test]
fn a_cast_keeps_the_integers() {
    let text = "graph x -> y; x: i8[2]@0.5,-7; y: i16[2]@0.5,0; y = CAST to=i16 (x)";
    check(&mut start(text), "i8[2] 1 -128", "i16[2] 1 -128");
}

#[test]
fn padding_is_the_zero_point() {
    let text =
        "graph x -> y; x: i8[2]@0.5,-7; y: i8[4]@0.5,-7; margins: i32[1,2] 1 1; y = PAD(x margins)";
    check(&mut start(text), "i8[2] 1 2", "i8[4] -7 1 2 -7");
}

#[test]
fn a_subgraph_reads_its_arguments_by_its_own_scales() {
    let mut model = start(
        "graph c x -> y
            c: bool; x: i8[3]@1,0; y: f32[3]; y = IF then_subgraph=1 else_subgraph=1 (c x)
        graph x -> y
            x: i8[3]@0.5,1; y: f32[3]; y = DEQUANTIZE(x)",
    );
    check(&mut model, "bool 1; i8[3] 1 2 3", "f32[3] 0 0.5 1");
}

#[test]
fn a_product_of_bytes_follows_weights_that_are_fed() {
    let mut model = start(
        "graph x w -> y; x: i8[1,2]@0.5,1; w: i8[2,2]@2,0; b: i32[2]@1,0 10 -100; y: i8[1,2]@2,-5
        y = FULLY_CONNECTED activation=relu (x w b)",
    );
    check(&mut model, "i8[1,2] 3 5; i8[2,2] 1 2 3 4", "i8[1,2] 5 -5");
    check(
        &mut model,
        "i8[1,2] 3 5; i8[2,2] 127 127 50 1",
        "i8[1,2] 127 -3",
    );
}

#[test]
fn a_dynamic_range_product_scales_each_row_by_itself() {
    let mut model =
        start("graph x -> y; x y: f32[3,2]; w: i8[2,2]@0.5,0 2 0 2 -4; y = FULLY_CONNECTED(x w -)");
    check(
        &mut model,
        "f32[4,2] 255 1 -0.254 0.001 0 0 NaN 1",
        "f32[4,2] 255 253 -0.254 -0.256 0 0 NaN NaN",
    );
}

#[test]
fn forms_without_a_meaning_are_refused() {
    for text in [
        "x: i8[2]@0.5,3; y: i8[2]@0.5,3; y = ZEROS_LIKE(x)",
        "x: i8[2]@0.5,0; y: i8[2]@1,0; axes: i32[1] 0; y = REVERSE_V2(x axes)",
        "x: f32[1,1]; w: u8[1,1]@1,0 200; y: f32[1,1]; y = FULLY_CONNECTED(x w -)",
    ] {
        assert_eq!(
            load(&format!("graph x -> y; {text}")).unwrap_err().kind(),
            ErrorKind::Unsupported,
            "{text}"
        );
    }
}
