//! External and sparse data, functions, and models that cannot be converted.

use std::fs;

use tflconv::Options;

use super::encode::*;
use super::{Saved, array};

/// `y = x + w`, on two floats.
fn sum() -> Message {
    graph(&[input("x", &[2])], &[node("y = Add x w")], "y")
}

fn sum_with_external(location: &str, offset: &str) -> Saved {
    Saved::new(model(
        sum().with_weights(&[external("w", location, offset)]),
        17,
    ))
}

#[track_caller]
fn assert_adds(saved: &Saved, weights: [f32; 2]) {
    let sums = weights.map(|weight| weight + 1.0);
    saved.assert_gives(
        &Options::default(),
        array("x", &[2], &[1.0; 2]),
        array("y", &[2], &sums),
    );
}

#[test]
fn all_that_is_wrong_is_named_at_once() {
    let nodes = [
        "a = Frobnicate x",
        "b = com.example.Twist x",
        "c = Add x w",
        "unused = Unheard x",
        "y = Sum a b c",
    ]
    .map(node);
    let graph =
        graph(&[input("x", &[2])], &nodes, "y").with_weights(&[external("w", "gone.bin", "0")]);

    let saved = Saved::new(model(graph, 17));
    saved.assert_refused(&[
        "Frobnicate",
        "node \"a\"",
        "com.example.Twist",
        "node \"b\"",
        "\"gone.bin\"",
        "is missing",
        "node \"w\"",
    ]);
    assert!(
        !saved
            .convert(&Options::default())
            .unwrap_err()
            .contains("Unheard")
    );
}

#[test]
fn a_newer_opset_is_named_with_its_nodes() {
    let graph = graph(
        &[input("x", &[2])],
        &["a = Relu x", "y = Tanh a"].map(node),
        "y",
    );
    Saved::new(model(graph, 99)).assert_refused(&[
        "opset 99",
        "Relu",
        "node \"a\"",
        "Tanh",
        "node \"y\"",
    ]);
}

#[test]
fn external_data_are_read_at_any_offset_and_never_overwritten() {
    let saved = sum_with_external("data/weights.bin", "3");
    let data = saved.path.with_file_name("data/weights.bin");
    fs::create_dir(data.parent().unwrap()).unwrap();
    fs::write(&data, [vec![0; 3], float_bytes(&[5.0, 7.0, 9.0])].concat()).unwrap();

    assert_adds(&saved, [5.0, 7.0]);
    assert!(
        tflconv::convert(&saved.path, &Options::default())
            .unwrap()
            .save(&data)
            .is_err()
    );
}

#[test]
fn external_data_must_lie_within_their_file() {
    for (offset, words) in [
        ("1", "cut short"),
        ("18446744073709551615", "cut short"),
        ("-4", "no number"),
    ] {
        let saved = sum_with_external("weights.bin", offset);
        fs::write(saved.path.with_file_name("weights.bin"), [0; 8]).unwrap();
        saved.assert_refused(&[words]);
    }
    sum_with_external(".", "0").assert_refused(&["not a regular file"]);
}

#[test]
fn external_data_are_read_only_from_the_folder_of_the_model() {
    let saved = sum_with_external("../private.bin", "0");
    let private = saved.outside.path().join("private.bin");
    fs::write(&private, [0; 8]).unwrap();

    saved.assert_refused(&["outside the model's folder"]);
    sum_with_external(private.to_str().unwrap(), "0")
        .assert_refused(&["outside the model's folder"]);
}

#[cfg(unix)]
#[test]
fn a_link_may_lead_only_to_where_the_model_lies() {
    use std::os::unix::fs::symlink;

    let saved = sum_with_external("weights.bin", "0");
    let blobs = saved.outside.path().join("blobs");
    fs::create_dir(&blobs).unwrap();
    fs::write(blobs.join("1"), float_bytes(&[5.0, 7.0])).unwrap();
    symlink(blobs.join("1"), saved.path.with_file_name("weights.bin")).unwrap();
    saved.assert_refused(&["outside the model's folder"]);

    // As in a download cache.
    fs::rename(&saved.path, blobs.join("2")).unwrap();
    symlink(blobs.join("2"), &saved.path).unwrap();
    assert_adds(&saved, [5.0, 7.0]);
}

#[test]
fn sparse_initializers_become_dense() {
    let with = |indices, sizes: &[i64]| {
        Saved::new(model(
            sum().with_sparse(floats("w", &[1], &[4.0]), indices, sizes),
            17,
        ))
    };

    assert_adds(&with(integers("", &[1], &[1]), &[2]), [0.0, 4.0]);
    with(integers("", &[1, 2], &[1, 0]), &[2, 2]).assert_gives(
        &Options::default(),
        array("x", &[2], &[1.0, 2.0]),
        array("y", &[2, 2], &[1.0, 2.0, 5.0, 2.0]),
    );
    with(integers("", &[1], &[2]), &[2]).assert_refused(&["out of range"]);
    with(integers("", &[1], &[0]), &[1 << 29, 2]).assert_refused(&["beyond the limit"]);
}

fn calling_f0() -> Message {
    model(
        graph(&[input("x", &[2])], &[node("y = local.f0 x")], "y"),
        17,
    )
}

#[test]
fn recursion_is_refused() {
    let model = calling_f0()
        .with_function("f0", &["c = local.f1 a", "b = local.f1 c"].map(node))
        .with_function("f1", &[node("b = local.f0 a")]);
    Saved::new(model).assert_refused(&["calls itself"]);
}

/// Each of `depth` functions calls the next through `body`, which is given its name.
fn chain_of_calls(depth: usize, body: impl Fn(&str) -> Vec<Message>) -> Saved {
    let mut model = calling_f0();
    for level in 0..depth {
        model = model.with_function(
            &format!("f{level}"),
            &body(&format!("local.f{}", level + 1)),
        );
    }
    Saved::new(model.with_function(&format!("f{depth}"), &[node("b = Identity a")]))
}

#[test]
fn calls_nest_and_multiply_within_limits() {
    let once = |next: &str| vec![node(&format!("b = {next} a"))];
    assert_adds(&chain_of_calls(150, once), [0.0; 2]);
    chain_of_calls(5000, once).assert_refused(&["nest more than"]);

    let twice = |next: &str| {
        vec![
            node(&format!("c = {next} a")),
            node(&format!("b = {next} c")),
        ]
    };
    chain_of_calls(60, twice).assert_refused(&["grow beyond the limit"]);
}

#[test]
fn branches_nest_within_a_limit() {
    let nested = |depth: usize| {
        let mut inner = node("y = Neg x");
        for _ in 0..depth {
            inner = node("y = If go")
                .with_graph("then_branch", graph(&[], &[inner], "y"))
                .with_graph("else_branch", graph(&[], &[], "x"));
        }
        Saved::new(model(
            graph(&[input("x", &[2]), flag("go")], &[inner], "y"),
            17,
        ))
    };

    nested(30).convert(&Options::default()).unwrap();
    nested(500).assert_refused(&["nest beyond the limit"]);
}
