//! The error bound, and the layers that get more bits for it.

use super::*;

/// A small signal rides on a large offset, which 8 bits cannot resolve.
const OFFSET: &str =
    "func @f(%x: f32[16]) { %high = tfl.add(%x, f32(300.0)); %same = tfl.abs(%high)
    %low = tfl.sub(%same, f32(300.0)); %y = tfl.tanh(%low); yield %y }";

#[test]
fn the_worst_layers_get_more_bits() {
    let converted = convert_within(
        0.08,
        OFFSET,
        &[16],
        &with_samples(20, Quantization::Int8, &[16]),
    );
    assert!(
        converted.notes.contains("layers get more bits: "),
        "{}",
        converted.notes
    );
    assert!(
        converted.notes.contains("4 samples that were held out"),
        "{}",
        converted.notes
    );
    assert_eq!(converted.operand_types("ABS"), [[DType::I16]]);
    assert_eq!(converted.operand_types("TANH"), [[DType::I8]]);
}

#[test]
fn a_tighter_bound_takes_floats() {
    let options = Options {
        max_error: 0.002,
        ..options(Quantization::Int8, &[16])
    };
    let converted = convert_within(0.003, OFFSET, &[16], &options);
    assert_eq!(converted.operand_types("ABS"), [[DType::F32]]);
}

#[test]
fn a_bound_that_cannot_be_met_is_refused() {
    let bytes = Options {
        integer_only: true,
        ..options(Quantization::Int8, &[16])
    };
    assert!(refusal(OFFSET, &bytes).starts_with("with 8-bit integers only, output \"y\""));

    let coarse = Options {
        max_error: 1e-4,
        output_type: EndType::Int8,
        ..options(Quantization::Int8, &[16])
    };
    assert!(refusal(OFFSET, &coarse).starts_with("even with every layer in floats"));
}

#[test]
fn layers_are_kept_float_by_name() {
    let func = "func @f(%x: f32[8]) { %t = tfl.tanh(%x); %y = tfl.abs(%t); yield %y }";
    let keeping = |pattern: &str| Options {
        keep_float: vec![pattern.into()],
        ..options(Quantization::Int8, &[8])
    };
    let converted = convert_within(0.02, func, &[8], &keeping("TA*"));
    assert_eq!(converted.operand_types("TANH"), [[DType::F32]]);
    assert_eq!(converted.operand_types("ABS"), [[DType::I8]]);
    assert!(refusal(func, &keeping("dense")).contains("matches no layer"));
}

#[test]
fn integer_only_has_neither_floats_nor_16_bits() {
    let options = Options {
        integer_only: true,
        ..options(Quantization::Int8, &[8])
    };
    let state = "variable @v: f32[8] = f32[8](0.25)
        func @f(%x: f32[8]) { %v: f32[8] = state.read @v(); %y = tfl.add(%v, %x); state.assign @v(%y); yield %y }";
    assert_eq!(
        convert_within(0.05, state, &[8], &options).operand_types("ADD"),
        [[DType::I8; 2]]
    );

    let sine = "func @f(%x: f32[8]) { %t = tfl.tanh(%x); %y = tfl.sin(%t); yield %y }";
    assert!(refusal(sine, &options).contains("more than 8-bit integers: \"SIN\""));
}

#[test]
fn a_divisor_does_not_round_to_zero() {
    let func = "func @f(%x: f32[8]) { %a = tfl.abs(%x); %d = tfl.add(%a, f32(1e-4)); %y = tfl.div(%x, %d); yield %y }";
    let converted = convert(func, &options(Quantization::Int8, &[8])).unwrap();
    assert_eq!(converted.run(&[8], &[1e-4; 8]), [0.5; 8]);
}
