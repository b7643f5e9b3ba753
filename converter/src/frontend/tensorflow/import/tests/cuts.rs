//! Cuts inside functions, the advice that names them, and `--narrow-float64`: from a graph to its numbers.

use expect_test::expect;
use tflconv_runtime::{Element, Interpreter, Model, TensorView};

use super::{graph, library, options, saved_model};
use crate::Options;

const WEIGHTS: &str =
    "Const | value=tensor{dtype:DT_FLOAT,tensor_shape{dim{size:2}},float_val:[2,3]}";
const TEXT: &str = "Placeholder | dtype=type:DT_STRING shape=shape{dim{size:2}}";

fn convert(content: &str, options: &Options) -> Result<Vec<u8>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let conversion = crate::convert(file.path(), options).map_err(|error| error.to_string())?;

    let mut bytes = Vec::new();
    conversion.write(&mut bytes).unwrap();
    Ok(bytes)
}

fn run<T: Element>(content: &str, options: &Options, input: [T; 2]) -> Vec<T> {
    let model = Model::from_bytes(&convert(content, options).unwrap()).unwrap();
    let mut interpreter = Interpreter::new(&model).unwrap();
    interpreter
        .set_input(&options.inputs[0], TensorView::new(&[2], &input).unwrap())
        .unwrap();
    interpreter.invoke().unwrap();
    interpreter
        .output(&options.outputs[0])
        .unwrap()
        .elements()
        .unwrap()
        .to_vec()
}

/// Parses text, which it also checks, scales the numbers, and prints them.
fn text_to_text(calls: &str) -> String {
    let body = format!(
        r#"empty = ""
        filled = NotEqual a empty:output:0
        first = 0
        all = All filled:z:0 first:output:0
        check = Assert all:output:0 a
        numbers = StringToNumber a ^check | out_type=type:DT_FLOAT _output_shapes=list{{shape{{dim{{size:2}}}}}}
        weights = {WEIGHTS}
        scaled = Mul numbers:output:0 weights:output:0 ^check
        printed = AsString scaled:z:0"#
    );
    graph(&format!("text = {TEXT}\n{calls}")) + &library(&body, "printed:output:0")
}

const CALL: &str = r#"y = PartitionedCall text | f=func{name:"f"}"#;

#[test]
fn a_node_in_a_function_has_several_names() {
    for names in [
        ["numbers", "scaled"],
        ["y/numbers", "y/scaled:0"],
        ["f/numbers", "f/scaled"],
    ] {
        let output = run(
            &text_to_text(CALL),
            &options(&names[..1], &names[1..]),
            [1.0f32, 10.0],
        );
        assert_eq!(output, [2.0, 30.0]);
    }
}

#[test]
fn a_name_that_two_calls_have_needs_its_path() {
    let model = text_to_text(&format!(
        "{CALL}\nz = PartitionedCall y | f=func{{name:\"f\"}}"
    ));
    let error = convert(&model, &options(&["numbers"], &["scaled"])).unwrap_err();
    expect![[r#"--inputs: "numbers" may be "z/numbers", "y/numbers"; give more of its path"#]]
        .assert_eq(&error);
    assert!(convert(&model, &options(&["z/numbers"], &["z/scaled"])).is_ok());
}

#[test]
fn a_refusal_names_the_cut_that_converts() {
    let error = convert(&text_to_text(CALL), &options(&[], &["y"])).unwrap_err();
    expect![[r#"
        several things cannot be converted:
          StringToNumber is not supported (node "numbers" in "f")
          AsString is not supported (node "printed" in "f")
        to cut off what does not convert, pass --inputs numbers --outputs scaled"#]]
    .assert_eq(&error);
}

#[test]
fn the_features_of_a_parser_become_inputs() {
    let shapes = "dense_shapes=list{shape{dim{size:2}},shape{dim{size:1}}}";
    let model = graph(&format!(
        "text = {TEXT}
        parse = ParseExampleV2 text | Tdense=list{{type:[DT_FLOAT,DT_FLOAT]}} {shapes}
        sum = AddV2 parse parse:1
        weights = {WEIGHTS}
        y = Mul sum weights"
    ));
    expect![[r#"
        ParseExampleV2 is not supported (node "parse")
        to cut off what does not convert, pass --inputs parse,parse:1 --outputs y"#]]
    .assert_eq(&convert(&model, &options(&[], &["y"])).unwrap_err());
}

#[test]
fn a_refusal_names_the_signatures_that_convert() {
    let signature = |key: &str| {
        let ends = format!(
            r#"inputs {{ key: "x" value {{ name: "x:0" }} }} outputs {{ key: "y" value {{ name: "{key}:0" }} }}"#
        );
        format!(r#"signature_def {{ key: "{key}" value {{ {ends} }} }}"#)
    };
    let nodes = graph("x = input\nplain = Tanh x\nprinted = AsString plain");
    let model = saved_model(&nodes, &(signature("plain") + &signature("printed")));
    expect![[r#"
        AsString is not supported (node "printed")
        to leave out the signatures that do not convert, pass --signature plain
        to cut off what does not convert, pass --signature printed --outputs plain"#]]
    .assert_eq(&convert(&model, &Options::default()).unwrap_err());
}

#[test]
fn doubles_are_narrowed_between_the_ends_on_request() {
    let model = graph(
        "x = Placeholder | dtype=type:DT_DOUBLE shape=shape{dim{size:-1}}
        half = Const | value=tensor{dtype:DT_DOUBLE,double_val:0.5}
        scaled = Mul x half
        y = Exp scaled",
    );
    let mut options = options(&["x"], &["y"]);
    assert!(
        convert(&model, &options)
            .unwrap_err()
            .contains("--narrow-float64")
    );

    options.narrow_float64 = true;
    let output = run(&model, &options, [0.0f64, 2.0]);
    for (found, expected) in output.iter().zip([1.0, 1f64.exp()]) {
        assert!((found - expected).abs() < 1e-6, "{found}");
    }
}
