//! Integers in loops, branches and variables.

use super::*;

#[test]
fn state_is_wide_and_counters_are_untouched() {
    use DType::{F32, I8, I16, I32};
    let shape = [20, 1, 32];
    let converted = convert_within(
        0.1,
        &recurrent(),
        &shape,
        &options(Quantization::Int8, &shape),
    );
    assert_eq!(
        converted.operand_types("WHILE")[0][..4],
        [F32, I8, I16, I32]
    );
    assert!(
        converted
            .operand_types("FULLY_CONNECTED")
            .iter()
            .all(|types| types[0] != F32 && types[1] == I8)
    );
    assert!(
        converted
            .notes
            .contains("output \"y\" of \"serving_default\" has a relative error of 0.0")
    );
    assert!(
        !converted.notes.contains("stay float"),
        "{}",
        converted.notes
    );
    let model = &converted.model;
    let body = model.subgraphs.last().unwrap();
    for (&argument, &next) in body.inputs.iter().zip(&body.outputs) {
        assert_eq!(
            body.tensors[argument].quantization,
            body.tensors[next].quantization
        );
    }
}

#[test]
fn an_exit_test_keeps_its_precision() {
    let func = "func @f(%x: f32[1]) {
        %first = tfl.abs(%x); %y = tfl.while(%first)
          cond(%a) { %size = tfl.sum(%a, i32(0)); %go = tfl.greater(%size, f32(1e-7)); yield %go }
          body(%a) { %b = tfl.mul(%a, f32(0.7)); yield %b }
        yield %y }";
    let converted = convert_within(1e-6, func, &[1], &options(Quantization::Int8, &[1]));
    assert!(
        converted
            .notes
            .contains("the end of a loop depends on them"),
        "{}",
        converted.notes
    );
}

#[test]
fn a_variable_is_carried_in_integers() {
    let func = "variable @v: f32[8] = f32[8](0.25)
        func @f(%x: f32[8]) { %v: f32[8] = state.read @v(); %y = tfl.add(%v, %x); state.assign @v(%y); yield %y }";
    let converted = convert_within(0.001, func, &[8], &options(Quantization::Int8, &[8]));
    assert_eq!(
        converted.operand_types("ASSIGN_VARIABLE"),
        [[DType::Resource, DType::I16]; 2]
    );
}

#[test]
fn what_a_loop_only_reads_is_converted_before_it() {
    let func = "func @f(%x: f32[2]) { %n, %y = tfl.while(i32(0), f32[2](0.0))
        cond(%k, %sum) { %go = tfl.less(%k, i32(1000)); yield %go }
        body(%k, %sum) { %l = tfl.add(%k, i32(1)); %next = tfl.add(%sum, %x); yield %l, %next }
        yield %y }";
    let options = Options {
        optimize: false,
        ..int8_options(&[2], &[-1.0, 3.0])
    };
    check(
        func,
        &options,
        expect![[r#"
        func @f(%0: f32[2]) {
          %1: i16[2]<0.00018311106:0> = tfl.quantize(%0) {to = i16}
          %2: i32, %3: i16[2]<0.18311106:0> = tfl.while(i32(0), i16[2]<0.18311106:0>(0))
            cond(%4: i32, %5: i16[2]<0.18311106:0>) {
              %6: bool = tfl.less(%4, i32(1000))
              yield %6
            }
            body(%7: i32, %8: i16[2]<0.18311106:0>) {
              %9: i32 = tfl.add(%7, i32(1))
              %10: i16[2]<0.18311106:0> = tfl.add(%8, %1)
              yield %9, %10
            }
          %11: f32[2] = tfl.dequantize(%3)
          yield %11
        }
    "#]],
    );
}

#[test]
fn values_that_swap_slots_have_ranges() {
    let func = "func @f(%x: f32[8]) { %t = tfl.tanh(%x); %u = tfl.abs(%x); %n, %y, %z = tfl.while(i32(0), %t, %u)
        cond(%k, %a, %b) { %go = tfl.less(%k, i32(5)); yield %go }
        body(%k, %a, %b) { %l = tfl.add(%k, i32(1)); yield %l, %b, %a }
        yield %y }";
    let options = Options {
        optimize: false,
        ..options(Quantization::Int8, &[8])
    };
    let converted = convert_within(0.02, func, &[8], &options);
    assert!(!converted.operand_types("WHILE")[0].contains(&DType::F32));
}

#[test]
fn what_only_a_branch_reads_is_converted_in_it() {
    let func =
        "func @f(%x: f32[2]) { %first = tfl.gather(%x, i32(0)); %c = tfl.less(%first, f32(0.0))
        %y = tfl.if(%c) then() { %t = tfl.tanh(%x); yield %t } else() { %s = tfl.sin(%x); yield %s }
        yield %y }";
    let converted = convert(func, &int8_options(&[2], &[-1.0, 3.0])).unwrap();
    assert!(converted.text.find("tfl.if") < converted.text.find("tfl.quantize"));
    assert!((converted.run(&[2], &[-1.0, 3.0])[0] - (-1f32).tanh()).abs() < 0.01);
}
