//! `.tflite` files as a source: our own, and ones that are built here as other converters write them.

#[path = "../common/mod.rs"]
mod common;
mod draft;
mod kept;
mod loops;

use std::fs;
use std::path::Path;

use tempfile::NamedTempFile;
use tflconv_commands::arrays;
use tflconv_converter::{Options, Presentation, Quantization, inspect};
use tflconv_runtime::Tensor;
use tflconv_schema::DType::{F32, I8};
use tflconv_schema::model::Model;
use tflconv_schema::{Activation, Op};

use crate::common::Arrays;
use crate::draft::Draft;

fn saved(file: &[u8]) -> NamedTempFile {
    let saved = NamedTempFile::new().unwrap();
    fs::write(&saved, file).unwrap();
    saved
}

fn convert_with(file: &[u8], choose: impl FnOnce(&mut Options)) -> Result<Vec<u8>, String> {
    let mut options = Options::default();
    choose(&mut options);
    common::convert(saved(file).path(), &options, &mut |_, _| {})
}

fn convert(file: &[u8]) -> Result<Vec<u8>, String> {
    convert_with(file, |_| {})
}

fn report(file: &[u8]) -> serde_json::Value {
    let json = inspect(saved(file).path(), &Options::default(), Presentation::Json);
    serde_json::from_str(&json.unwrap()).unwrap()
}

fn read(file: &[u8]) -> Model {
    tflconv_schema::read(file).unwrap().0
}

fn floats(name: &str, shape: &[usize], values: &[f32]) -> (String, Tensor) {
    let bytes: Vec<u8> = values.iter().flat_map(|x| x.to_le_bytes()).collect();
    (name.into(), Tensor::from_bytes(F32, shape, &bytes).unwrap())
}

#[track_caller]
fn assert_gives(file: &[u8], inputs: Arrays, outputs: Arrays) {
    common::compare(&common::run(file, &[inputs]).unwrap(), &[outputs]).unwrap();
}

#[track_caller]
fn assert_refused(outcome: Result<Vec<u8>, String>, words: &[&str]) {
    let message = outcome.map(|_| ()).unwrap_err();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn our_own_files_give_tensorflows_results_again() {
    let mut count = 0;
    for entry in ["tests/golden", "tests/released"]
        .into_iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap())
    {
        let path = entry.unwrap().path();
        if path.extension() != Some("tflite".as_ref()) {
            continue;
        }

        let sample = Path::new("models").join(path.file_stem().unwrap());
        let [inputs, expected] = ["in", "out"].map(|kind| {
            [0, 1].map(|run| arrays::read(&sample.join(format!("{kind}{run}.npz"))).unwrap())
        });
        let old = fs::read(&path).unwrap();
        for optimize in [true, false] {
            let new = convert_with(&old, |options| options.optimize = optimize).unwrap();
            let outcome = common::compare(&common::run(&new, &inputs).unwrap(), &expected);
            assert_eq!(outcome, Ok(()), "{}", path.display());
            assert_eq!(report(&new)["signatures"], report(&old)["signatures"]);
        }
        count += 1;
    }
    assert!(count >= 8);
}

#[test]
fn a_flex_operator_becomes_builtins() {
    let mut draft = Draft::new();
    let x = draft.input("x", F32, &[2]);
    let y = draft.flex("Softsign", &[x], "y");
    draft.outputs(&[y]);

    let file = convert(&draft.bytes()).unwrap();
    assert_gives(
        &file,
        vec![floats("x", &[2], &[1.0, -3.0])],
        vec![floats("y", &[2], &[0.5, -0.75])],
    );
}

#[test]
fn flex_operators_without_builtins_are_all_named() {
    let mut draft = Draft::new();
    let x = draft.input("x", tflconv_schema::DType::String, &[2]);
    let lower = draft.flex("StringLower", &[x], "lower");
    let stripped = draft.flex("StringStrip", &[lower], "stripped");
    draft.outputs(&[stripped]);

    let file = draft.bytes();
    assert_refused(convert(&file), &["StringLower", "\"lower\"", "StringStrip"]);
    let listed = &report(&file)["unsupported"];
    assert_eq!(
        [&listed[0]["op"], &listed[1]["op"]],
        ["FlexStringLower", "FlexStringStrip"]
    );
}

/// `y = -(x * x)`, with the square under the name `middle`.
fn negated_square(middle: &str) -> Vec<u8> {
    let mut draft = Draft::new();
    let x = draft.input("x", F32, &[2]);
    let absolute = draft.apply(Op::Abs, &[x], "absolute", F32, &[2]);
    let square = draft.apply(Op::Square, &[absolute], middle, F32, &[2]);
    let y = draft.apply(Op::Neg, &[square], "y", F32, &[2]);
    draft.outputs(&[y]);
    draft.bytes()
}

#[test]
fn a_file_is_cut_at_the_names_of_its_tensors() {
    let file = negated_square("square");
    let head = convert_with(&file, |options| options.outputs = vec!["square".into()]).unwrap();
    assert_gives(
        &head,
        vec![floats("x", &[2], &[2.0, -3.0])],
        vec![floats("square", &[2], &[4.0, 9.0])],
    );

    let tail = convert_with(&file, |options| {
        options.inputs = vec!["square".into()];
        options.input_shapes = vec![("square".into(), vec![None])];
    });
    let inputs = vec![floats("square", &[3], &[1.0, 2.0, 3.0])];
    assert_gives(
        &tail.unwrap(),
        inputs,
        vec![floats("y", &[3], &[-1.0, -2.0, -3.0])],
    );
}

#[test]
fn a_cut_needs_a_name_that_one_tensor_has() {
    let cut_at =
        |file: &[u8], name: &str| convert_with(file, |options| options.outputs = vec![name.into()]);
    assert_refused(
        cut_at(&negated_square("square"), "sqare"),
        &["did you mean \"square\""],
    );
    assert_refused(
        cut_at(&negated_square("absolute"), "absolute"),
        &["several tensors", "\"absolute\""],
    );
}

#[test]
fn a_quantized_file_keeps_its_scales_and_its_integers() {
    let mut draft = Draft::new();
    let x = draft.input("x", I8, &[1, 2]);
    let weights = draft.constant(I8, &[2, 2], vec![1, 2, 3, 4]);
    let op = Op::FullyConnected {
        activation: Activation::None,
        shuffled_weights: false,
        keep_dims: false,
        asymmetric_inputs: false,
    };
    let y = draft.apply(op, &[x, weights], "y", I8, &[1, 2]);
    draft.outputs(&[y]);
    draft.quantize(x, 0.5, 2);
    draft.quantize(weights, 0.25, 0);
    draft.quantize(y, 0.25, 10);

    // The input stands for [2, 4], so the result is [2.5, 5.5].
    let file = convert(&draft.bytes()).unwrap();
    let bytes = |name: &str, values: [u8; 2]| {
        vec![(
            name.into(),
            Tensor::from_bytes(I8, &[1, 2], &values).unwrap(),
        )]
    };
    assert_gives(&file, bytes("x", [6, 10]), bytes("y", [20, 32]));

    let graph = &read(&file).subgraphs[0];
    assert_eq!(graph.tensors[graph.inputs[0]], draft.graph().tensors[x]);
    assert_eq!(graph.tensors[graph.outputs[0]], draft.graph().tensors[y]);
}

#[test]
fn a_reshape_that_can_never_fit_fails_when_it_runs() {
    let mut draft = Draft::new();
    let x = draft.input("x", F32, &[1, 2]);
    draft.graph().tensors[x].open = vec![true, false];
    let scalar = draft.integers(&[0], &[]);
    let y = draft.apply(Op::Reshape, &[x, scalar], "y", F32, &[]);
    draft.outputs(&[y]);

    let file = convert(&draft.bytes()).unwrap();
    assert!(common::run(&file, &[vec![floats("x", &[1, 2], &[1.0, 2.0])]]).is_err());
}

#[test]
fn a_float_file_can_be_quantized() {
    let old = fs::read("tests/golden/lstm.tflite").unwrap();
    let new = convert_with(&old, |options| options.quantization = Quantization::Dynamic).unwrap();
    assert!(report(&new)["weights"].to_string().contains("i8[64,16]"));

    let [inputs, expected] = ["in0", "out0"]
        .map(|name| arrays::read(format!("models/lstm/{name}.npz").as_ref()).unwrap());
    let found = common::run(&new, &[inputs]).unwrap();
    let [found, expected] =
        [&found[0], &expected].map(|arrays| arrays[0].1.view().elements::<f32>().unwrap());
    assert_eq!(found.len(), expected.len());
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 0.01),
        "{found:?}"
    );
}
