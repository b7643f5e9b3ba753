//! What passes through a conversion untouched.

use std::fs;

use tflconv_commands::arrays;
use tflconv_converter::Options;

use tflconv_schema::DType::{Bool, F32, U8};
use tflconv_schema::{Activation, Op};

use crate::draft::Draft;
use crate::{assert_refused, common, convert, convert_with, floats, read, report, saved};

fn with_custom_operator() -> Draft {
    let mut draft = Draft::new();
    let x = draft.input("x", F32, &[2]);
    let blurred = draft.custom("Blur", b"\xffradius", &[x], "blurred");
    let y = draft.apply(Op::Neg, &[blurred], "y", F32, &[2]);
    draft.outputs(&[y]);
    draft
}

#[test]
fn a_custom_operator_stays_and_the_summary_says_so() {
    let mut draft = with_custom_operator();
    let source = saved(&draft.bytes());
    let conversion = tflconv::convert(source.path(), &Options::default()).unwrap();
    let mut file = Vec::new();
    let size = conversion.write(&mut file).unwrap();

    let operators = &read(&file).subgraphs[0].operators;
    assert_eq!(operators[0].foreign, draft.graph().operators[0].foreign);
    assert_eq!(operators[0].outputs[0], operators[1].inputs[0].unwrap());

    let summary = conversion.summary("new.tflite".as_ref(), size);
    assert!(
        summary.contains("the custom operator Blur is kept"),
        "{summary}"
    );
    assert_eq!(report(&file)["unsupported"][0]["op"], "Blur");
}

#[test]
fn the_shapes_around_a_custom_operator_cannot_change() {
    let outcome = convert_with(&with_custom_operator().bytes(), |options| {
        options.input_shapes = vec![("x".into(), vec![Some(3)])];
    });
    assert_refused(outcome, &["--input-shape", "Blur"]);
}

#[test]
fn a_copy_to_another_scale_keeps_its_integers() {
    let mut draft = Draft::new();
    let x = draft.input("x", U8, &[1, 2]);
    let copy = draft.apply(Op::Squeeze { axes: vec![0] }, &[x], "copy", U8, &[2]);
    let y = draft.apply(Op::Dequantize, &[copy], "y", F32, &[2]);
    draft.outputs(&[y]);
    draft.quantize(x, 1.0, 0);
    draft.quantize(copy, 0.5, 2);

    let graph = &read(&convert(&draft.bytes()).unwrap()).subgraphs[0];
    assert_eq!(graph.operators, draft.graph().operators);
    assert_eq!(graph.tensors, draft.graph().tensors);
}

/// An RNN whose state is the sum of its inputs so far, while that is positive.
fn add_accumulator(draft: &mut Draft) {
    let x = draft.input("x", F32, &[1, 1, 1]);
    let one = draft.floats(&[1, 1], &[1.0]);
    let bias = draft.floats(&[1], &[0.0]);
    let state = draft.tensor("state", F32, &[1, 1]);
    draft.graph().tensors[state].is_variable = true;

    let op = Op::UnidirectionalSequenceRnn {
        time_major: true,
        activation: Activation::Relu,
        asymmetric_inputs: false,
    };
    let sum = draft.apply(op, &[x, one, one, bias, state], "sum", F32, &[1, 1, 1]);
    draft.outputs(&[sum]);
}

#[test]
fn the_state_of_a_fused_operator_lasts_from_run_to_run() {
    let mut draft = Draft::new();
    add_accumulator(&mut draft);

    let runs =
        |name, values: [f32; 2]| values.map(|value| vec![floats(name, &[1, 1, 1], &[value])]);
    let found = common::run(&convert(&draft.bytes()).unwrap(), &runs("x", [2.0, 3.0])).unwrap();
    common::compare(&found, &runs("sum", [2.0, 5.0])).unwrap();
}

#[test]
fn a_state_that_two_branches_share_is_not_split() {
    let mut draft = Draft::new();
    let condition = draft.input("condition", Bool, &[]);
    let x = draft.input("x", F32, &[1, 1, 1]);
    let y = draft.apply(
        Op::If {
            then_subgraph: 1,
            else_subgraph: 1,
        },
        &[condition, x],
        "y",
        F32,
        &[1, 1, 1],
    );
    draft.outputs(&[y]);
    draft.begin("shared");
    add_accumulator(&mut draft);

    assert_refused(convert(&draft.bytes()), &["\"state\""]);
}

fn metadata(file: &[u8]) -> Vec<(String, &[u8])> {
    let (model, buffers) = tflconv_schema::read(file).unwrap();
    let entries = model
        .metadata
        .into_iter()
        .filter(|(name, _)| name != "min_runtime_version");
    entries
        .map(|(name, buffer)| (name, &file[buffers[buffer.unwrap()].clone()]))
        .collect()
}

#[test]
fn metadata_stays_while_it_describes_the_file() {
    let mut draft = with_custom_operator();
    draft.metadata("TFLITE_METADATA", b"inputs and outputs");
    draft.metadata("OfflineMemoryAllocation", b"by tensor index");
    draft.metadata("author", b"someone");
    let old = draft.bytes();
    let [described, _, author] = metadata(&old).try_into().unwrap();

    assert_eq!(
        metadata(&convert(&old).unwrap()),
        [described, author.clone()]
    );
    let cut = convert_with(&old, |options| options.outputs = vec!["blurred".into()]);
    assert_eq!(metadata(&cut.unwrap()), [author]);
}

#[test]
fn the_runtime_version_is_that_of_the_new_file() {
    let mut draft = with_custom_operator();
    draft.metadata("min_runtime_version", b"2.99.0");
    let file = convert(&draft.bytes()).unwrap();

    let (model, buffers) = tflconv_schema::read(&file).unwrap();
    let [(name, Some(buffer))] = &model.metadata[..] else {
        panic!("{:?}", model.metadata)
    };
    assert_eq!(name, "min_runtime_version");
    assert_eq!(
        &file[buffers[*buffer].clone()],
        b"2.0.0\0\0\0\0\0\0\0\0\0\0\0"
    );
}

#[test]
fn attached_files_stay_with_offsets_from_the_new_start() {
    // A `.npz` file is a zip archive.
    let archive = fs::read("models/lstm/in0.npz").unwrap();
    let old = [with_custom_operator().bytes(), archive.clone()].concat();
    let new = convert(&old).unwrap();
    let start = new.len() - archive.len();

    // The last record has the offset of the directory, whose first entry has that of its file.
    let offset_at = |at: usize| u32::from_le_bytes(*new[at..].first_chunk().unwrap()) as usize;
    let directory = offset_at(new.len() - 6);
    assert!(new[directory..].starts_with(b"PK\x01\x02"));
    assert_eq!(offset_at(directory + 42), start);

    let moved = saved(&[b"PK", &new[2..]].concat());
    let [found, expected] =
        [moved.path(), "models/lstm/in0.npz".as_ref()].map(|path| [arrays::read(path).unwrap()]);
    common::compare(&found, &expected).unwrap();
}
