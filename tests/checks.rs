//! A run fails where the source's would, and a model means the same on each call.

#[path = "common/graph.rs"]
mod graph;

use std::collections::HashSet;

use tflconv::Options;
use tflconv_runtime::{Interpreter, Model, TensorView};

use crate::graph::*;

fn convert(nodes: &[String], change: impl FnOnce(&mut Options)) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("graph.pbtxt");
    std::fs::write(&path, nodes.concat()).unwrap();

    let mut options = Options::default();
    options.outputs = vec!["y".into()];
    change(&mut options);
    let mut file = Vec::new();
    tflconv::convert(&path, &options)
        .map_err(|error| error.to_string())?
        .write(&mut file)
        .unwrap();
    Ok(file)
}

fn load(nodes: &[String]) -> Interpreter {
    Interpreter::new(&Model::from_bytes(&convert(nodes, |_| {}).unwrap()).unwrap()).unwrap()
}

/// `y` for this `x`, or the error.
fn run(interpreter: &mut Interpreter, shape: &[usize], x: &[f32]) -> Result<Vec<f32>, String> {
    interpreter
        .set_input("x", TensorView::new(shape, x).unwrap())
        .unwrap();
    interpreter.invoke().map_err(|error| error.to_string())?;
    Ok(interpreter
        .output("y")
        .unwrap()
        .elements()
        .unwrap()
        .to_vec())
}

fn float(name: &str, value: f32) -> String {
    constant(name, &format!("dtype: DT_FLOAT float_val: {value}"), &[])
}

fn ints(name: &str, values: &[i32]) -> String {
    constant(
        name,
        &format!("dtype: DT_INT32 int_val: {values:?}"),
        &[values.len() as i64],
    )
}

fn unranked_x() -> String {
    node(
        "x",
        "Placeholder",
        &[
            ("dtype", "type: DT_FLOAT"),
            ("shape", "shape { unknown_rank: true }"),
        ],
    )
}

fn asserting(condition: &str) -> Vec<String> {
    vec![
        input("x", "DT_FLOAT", &[]),
        float("zero", 0.0),
        node("ok", condition, &[]),
        constant(
            "why",
            "dtype: DT_STRING string_val: 'x must be positive:'",
            &[],
        ),
        node("assert", "Assert ok why x", &[]),
        node("y", "Neg x ^assert", &[]),
    ]
}

#[test]
fn an_assert_fails_the_run_with_its_message() {
    let mut model = load(&asserting("Greater x zero"));
    assert_eq!(run(&mut model, &[], &[2.0]), Ok(vec![-2.0]));
    let message = r#"a check failed: x must be positive: ... (node "assert")"#;
    assert_eq!(run(&mut model, &[], &[-2.0]), Err(message.into()));
}

#[test]
fn checks_can_be_dropped() {
    let file = convert(&asserting("Greater x zero"), |options| {
        options.checks = false
    })
    .unwrap();
    let mut model = Interpreter::new(&Model::from_bytes(&file).unwrap()).unwrap();
    assert_eq!(run(&mut model, &[], &[-2.0]), Ok(vec![2.0]));
}

#[test]
fn a_check_that_cannot_be_converted_or_never_holds_names_the_way_out() {
    for (condition, reason) in [
        ("StaticRegexFullMatch x", "StaticRegexFullMatch"),
        ("Greater zero zero", "every run would fail"),
    ] {
        let error = convert(&asserting(condition), |_| {}).unwrap_err();
        assert!(
            error.contains(reason) && error.contains("--no-checks"),
            "{error}"
        );
    }
}

#[test]
fn check_numerics_stops_an_infinity() {
    let mut model = load(&[
        input("x", "DT_FLOAT", &[2]),
        node("inverse", "Reciprocal x", &[]),
        node(
            "checked",
            "CheckNumerics inverse",
            &[("message", "s: 'scores'")],
        ),
        node("y", "Sign checked", &[]),
    ]);
    assert_eq!(run(&mut model, &[2], &[2.0, -4.0]), Ok(vec![1.0, -1.0]));
    assert!(
        run(&mut model, &[2], &[2.0, 0.0])
            .unwrap_err()
            .contains("scores: the tensor has NaN")
    );
}

#[test]
fn a_product_does_not_regroup_its_operand() {
    let weights = constant("w", "dtype: DT_FLOAT float_val: [1, 2, 3, 4]", &[4, 1]);
    let mut model = load(&[
        input("x", "DT_FLOAT", &[-1, -1]),
        weights,
        node("y", "MatMul x w", &[]),
    ]);
    assert_eq!(run(&mut model, &[1, 4], &[1.0; 4]), Ok(vec![10.0]));
    assert!(
        run(&mut model, &[2, 2], &[1.0; 4])
            .unwrap_err()
            .contains("does not fit the weights")
    );
}

#[test]
fn a_reshape_to_a_scalar_needs_one_element() {
    let mut model = load(&[
        input("x", "DT_FLOAT", &[-1]),
        ints("none", &[]),
        node("y", "Reshape x none", &[]),
    ]);
    assert_eq!(run(&mut model, &[1], &[3.0]), Ok(vec![3.0]));
    assert!(run(&mut model, &[2], &[3.0, 4.0]).is_err());
}

#[test]
fn an_unknown_rank_stays_open_where_the_ops_allow() {
    let [zero, one] = [0, 1].map(|n| {
        constant(
            &format!("i{n}"),
            &format!("dtype: DT_INT32 int_val: {n}"),
            &[],
        )
    });
    let mut model = load(&[
        unranked_x(),
        zero,
        one,
        node("rank", "Rank x", &[]),
        node("axes", "Range i0 rank i1", &[]),
        node("mean", "Mean x axes", &[]),
        node("y", "Sub x mean", &[]),
    ]);
    assert_eq!(
        run(&mut model, &[3], &[1.0, 2.0, 3.0]),
        Ok(vec![-1.0, 0.0, 1.0])
    );
    assert_eq!(run(&mut model, &[2, 1], &[1.0, 3.0]), Ok(vec![-1.0, 1.0]));
}

#[test]
fn an_input_that_is_taken_for_a_scalar_must_be_one() {
    let mut model = load(&[unranked_x(), node("y", "Pack x x", &[])]);
    assert_eq!(run(&mut model, &[], &[3.0]), Ok(vec![3.0, 3.0]));
    assert!(
        run(&mut model, &[1], &[3.0])
            .unwrap_err()
            .contains("must be a scalar")
    );

    let error = convert(&[unranked_x(), node("y", "MatMul x x", &[])], |_| {}).unwrap_err();
    assert!(error.contains("--input-shape 'x="), "{error}");
}

fn seeded_draw(sizes: &[i64]) -> Interpreter {
    let attrs = [
        ("dtype", "type: DT_FLOAT"),
        ("seed", "i: 7"),
        ("seed2", "i: 9"),
    ];
    load(&[
        input("x", "DT_FLOAT", sizes),
        node("shape", "Shape x", &[]),
        node("y", "RandomUniform shape", &attrs),
    ])
}

#[test]
fn a_seeded_stream_that_is_spelled_out_is_that_of_the_builtin() {
    let (mut builtin, mut spelled_out) = (seeded_draw(&[5]), seeded_draw(&[-1]));
    let draws = [(); 2].map(|()| run(&mut builtin, &[5], &[0.0; 5]));
    assert_ne!(draws[0], draws[1]);
    assert_eq!(
        [(); 2].map(|()| run(&mut spelled_out, &[5], &[0.0; 5])),
        draws
    );
}

#[test]
fn seeded_classes_follow_their_logits() {
    let mut model = load(&[
        input("x", "DT_FLOAT", &[1, -1]),
        constant("count", "dtype: DT_INT32 int_val: 4000", &[]),
        node("classes", "Multinomial x count", &[("seed", "i: 7")]),
        node("y", "Cast classes", &[("DstT", "type: DT_FLOAT")]),
    ]);
    let shares = [0.1, 0.0, 0.2, 0.7, 0.0];
    let classes = run(&mut model, &[1, 5], &shares.map(f32::ln)).unwrap();
    for (class, share) in shares.into_iter().enumerate() {
        let found = classes
            .iter()
            .filter(|&&drawn| drawn == class as f32)
            .count() as f32
            / 4000.0;
        assert!(
            (found - share).abs() <= 0.15 * share,
            "class {class} has the share {found}"
        );
    }
}

#[test]
fn every_tensor_has_a_name_of_its_own() {
    let (model, _) = tflconv_schema::read(include_bytes!("golden/lstm.tflite")).unwrap();
    let mut names = HashSet::new();
    for tensor in model.subgraphs.iter().flat_map(|graph| &graph.tensors) {
        assert!(
            !tensor.name.is_empty() && names.insert(&tensor.name),
            "{:?}",
            tensor.name
        );
    }
}
