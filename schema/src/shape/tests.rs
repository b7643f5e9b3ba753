use super::*;
use crate::Dim::{Known, Symbol, Unknown};

/// Each operand is a type, with its elements if it is a small integer tensor.
struct Given(Vec<(TensorType, Option<Dims>)>);

impl Operands for Given {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn tensor_type(&self, index: usize) -> Option<TensorType> {
        Some(self.0[index].0.clone())
    }

    fn integers(&self, index: usize) -> Option<Dims> {
        self.0[index].1.clone()
    }
}

fn floats(dims: &[Dim]) -> (TensorType, Option<Dims>) {
    (TensorType::new(DType::F32, dims.iter().copied()), None)
}

fn vector(values: &[Dim]) -> (TensorType, Option<Dims>) {
    (
        TensorType::fixed(DType::I32, &[values.len()]),
        Some(values.into()),
    )
}

fn infer<const N: usize>(op: Op, operands: [(TensorType, Option<Dims>); N]) -> String {
    op.infer(&Given(operands.into()))
        .map_or_else(|error| error.0, |types| types[0].to_string())
}

#[test]
fn broadcasting_keeps_a_symbol_only_where_it_is_certain() {
    let sum = |a: &[Dim], b: &[Dim]| infer(Op::ADD, [floats(a), floats(b)]);
    assert_eq!(sum(&[Symbol(0), Known(3)], &[Known(3)]), "f32[?0,3]");
    assert_eq!(sum(&[Symbol(0)], &[Symbol(1)]), "f32[?]");
    assert_eq!(sum(&[Symbol(0)], &[Known(4)]), "f32[4]");
    assert_eq!(
        sum(&[Known(2)], &[Known(3)]),
        "the sizes 2 and 3 do not broadcast"
    );
}

#[test]
fn reshape_cancels_symbols() {
    let x = || floats(&[Symbol(0), Known(6), Known(4)]);
    assert_eq!(
        infer(Op::Reshape, [x(), vector(&[Known(-1), Known(24)])]),
        "f32[?0,24]"
    );
    assert_eq!(
        infer(Op::Reshape, [x(), vector(&[Symbol(0), Known(-1)])]),
        "f32[?0,24]"
    );
    assert_eq!(
        infer(Op::Reshape, [x(), vector(&[Known(-1), Known(4)])]),
        "f32[?,4]"
    );
    assert_eq!(
        infer(Op::Reshape, [x(), vector(&[Unknown, Known(-1)])]),
        "f32[?,?]"
    );
}

#[test]
fn a_slice_with_an_unknown_start_keeps_its_size() {
    let operands = [
        floats(&[Symbol(0), Known(4)]),
        vector(&[Unknown, Known(1)]),
        vector(&[Known(1), Known(-1)]),
    ];
    assert_eq!(infer(Op::Slice, operands), "f32[1,3]");
}

#[test]
fn ranges_clamp_as_in_numpy() {
    assert_eq!(slicing::resolve_range(5, Some(-99), Some(99), 2), (0, 3));
    assert_eq!(slicing::resolve_range(5, None, None, -1), (4, 5));
    assert_eq!(slicing::resolve_range(5, Some(-1), Some(0), -3), (4, 2));
    assert_eq!(slicing::resolve_range(5, Some(3), Some(1), 1).1, 0);
}

#[test]
fn impossible_sizes_are_refused() {
    let fill = infer(Op::Fill, [vector(&[Known(-2)]), floats(&[])]);
    assert_eq!(fill, "the result f32[-2] is impossible");
}

/// The types of all results, for operands of fixed sizes.
fn results(name: &str, options: &[(&str, &str)], shapes: &[&[usize]]) -> String {
    let operands = shapes
        .iter()
        .map(|sizes| (TensorType::fixed(DType::F32, sizes), None));
    match Op::from_text(name, options)
        .unwrap()
        .infer(&Given(operands.collect()))
    {
        Ok(types) => types
            .iter()
            .map(TensorType::to_string)
            .collect::<Vec<_>>()
            .join(" "),
        Err(error) => error.0,
    }
}

#[test]
fn a_recurrent_layer_is_as_wide_as_its_state() {
    let forward: [&[usize]; 4] = [&[4, 3], &[4, 4], &[4], &[2, 4]];
    let backward: [&[usize]; 4] = [&[6, 3], &[6, 6], &[6], &[2, 6]];
    assert_eq!(
        results("RNN", &[], &[&[&[2, 3][..]][..], &forward].concat()),
        "f32[2,4]"
    );

    let both = [&[&[2, 5, 3][..]][..], &forward, &backward].concat();
    let name = "BIDIRECTIONAL_SEQUENCE_RNN";
    assert_eq!(results(name, &[], &both), "f32[2,5,4] f32[2,5,6]");
    assert_eq!(
        results(name, &[("merge_outputs", "true")], &both),
        "f32[2,5,10]"
    );

    let mut lstm: [&[usize]; 48] = [&[2, 3]; 48];
    lstm[8] = &[4, 7];
    lstm[25] = &[4, 9];
    assert_eq!(results("LSTM", &[], &lstm[..20]), "f32[2,7]");
    assert_eq!(
        results("LSTM", &[], &lstm[..22]),
        "it has 22 operands, but needs 20 or 24"
    );
    lstm[0] = &[2, 5, 3];
    assert_eq!(
        results("BIDIRECTIONAL_SEQUENCE_LSTM", &[], &lstm),
        "f32[2,5,7] f32[2,5,9]"
    );
}

#[test]
fn lookups_and_dilations_have_the_sizes_of_litert() {
    assert_eq!(
        results("HASHTABLE_LOOKUP", &[], &[&[2], &[5], &[5, 3]]),
        "f32[2,3] u8[2]"
    );
    assert_eq!(
        results("LSH_PROJECTION", &[("kind", "dense")], &[&[3, 2], &[5]]),
        "i32[6]"
    );

    let unused = || floats(&[Known(3)]);
    let shape = vector(&[Known(2), Known(9)]);
    let table = floats(&[Known(10), Known(4)]);
    let lookup = Op::from_text("EMBEDDING_LOOKUP_SPARSE", &[]).unwrap();
    assert_eq!(
        infer(lookup, [unused(), unused(), shape, unused(), table]),
        "f32[2,4]"
    );

    let operands = [
        floats(&[Symbol(0), Known(3)]),
        vector(&[Known(1), Known(2)]),
        floats(&[]),
    ];
    assert_eq!(infer(Op::Dilate, operands), "f32[?0,5]");
}
