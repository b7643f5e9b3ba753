use expect_test::expect;

use prost::Message;

use super::{check, graph, import, import_in, library, options, saved_model, signature};
use crate::Options;
use crate::frontend::tensorflow::import::proto::{KerasMetadata, KerasObject};

const GRAPH: &str = "
    x = input
    unused = input
    gain = Placeholder | dtype=type:DT_FLOAT
    head/logits = Mul x gain | T=type:DT_FLOAT _output_shapes=list{shape{dim{size:-1}}}
    best = TopKV2 head/logits x
    file = \"model\"
    save = SaveV2 file x
    saved = Identity file ^save
";

#[test]
fn the_sinks_and_their_placeholders_are_the_default_ends() {
    expect![[r#"
        note: outputs: "best", "best:1"; choose others with --outputs
        signature "serving_default" = @main("x", "gain") -> ("best", "best:1")

        func @main(%0: f32[2], %1: f32[*]) {
          %2 = tf.Mul(%0, %1) {T = f32} at "head/logits"
          %3, %4 = tf.TopKV2(%2, %0) at "best"
          yield %3, %4
        }
    "#]]
    .assert_eq(&import(graph(GRAPH), &options(&[], &[])));
}

#[test]
fn a_cut_takes_its_type_from_the_node() {
    expect![[r#"
        signature "serving_default" = @main("head/logits:0", "x") -> ("best:1")

        func @main(%0: f32[?], %1: f32[2]) {
          %2, %3 = tf.TopKV2(%0, %1) at "best"
          yield %3
        }
    "#]]
    .assert_eq(&import(
        graph(GRAPH),
        &options(&["head/logits:0", "x"], &["best:1"]),
    ));
}

#[test]
fn an_unknown_name_gets_the_near_one() {
    let refusal = |name| import(graph(GRAPH), &options(&[], &[name])) + "\n";
    expect![[r#"
        error: --outputs: there is no node "head/logist"; did you mean "head/logits"?
        error: --outputs: there is no node "logits"; did you mean "head/logits"?
        error: --outputs: there is no node "nothing"
        error: node "x" has no output 1
    "#]]
    .assert_eq(
        &["head/logist", "logits", "nothing", "x:1"]
            .map(refusal)
            .concat(),
    );
}

#[test]
fn a_missing_node_is_an_error_only_if_it_is_needed() {
    check(
        "a = Neg lost\n y = 1",
        expect![[r#"
        signature "serving_default" = @main() -> ("y")

        func @main() {
          yield i32(1)
        }
    "#]],
    );
    check(
        "y = Neg lost",
        expect![[r#"error: node "y": the input "lost" is not in the graph"#]],
    );
}

fn with_function(body: &str, result: &str) -> String {
    let text = graph("x = input\n y = f x") + &library(body, result);
    import(text, &options(&[], &["y"]))
}

#[test]
fn outputs_in_a_function_are_found_by_name() {
    expect![[r#"
        signature "serving_default" = @main("x") -> ("y")

        func @f(%0) {
          %1, %2 = tf.TopKV2(%0, %0) at "top"
          %3, %4 = tf.Split(%2) at "parts"
          yield %4
        }

        func @main(%0: f32[2]) {
          %1 = tf.PartitionedCall(%0) {f = @f} at "y"
          yield %1
        }
    "#]]
    .assert_eq(&with_function(
        "top = TopKV2 a a\n parts = Split top:indices:0",
        "parts:output:1",
    ));
}

#[test]
fn recursion_is_refused() {
    expect![[r#"error: node "again" in "f": recursion is not supported, and "f" calls itself"#]]
        .assert_eq(&with_function("again = f a", "again:r:0"));
}

#[test]
fn the_gradient_of_a_cross_entropy_is_its_second_output() {
    for op in [
        "SoftmaxCrossEntropyWithLogits",
        "SparseSoftmaxCrossEntropyWithLogits",
    ] {
        let text = with_function(&format!("both = {op} a a"), "both:backprop:0");
        assert!(
            text.contains(&format!("%1, %2 = tf.{op}(%0, %0) at \"both\"\n  yield %2")),
            "{text}"
        );
    }
}

#[test]
fn an_output_that_an_op_lacks_is_an_error() {
    let refusal = |input| {
        with_function(
            &format!("top = TopKV2 a a\n one = Neg a\n y = Neg {input}"),
            "y:y:0",
        ) + "\n"
    };
    expect![[r#"
        error: node "y" in "f": the input "top:output:0" is not in the graph
        error: node "y" in "f": the input "top:values:1" is not in the graph
        error: node "y" in "f": the input "one:z:0" is not in the graph
    "#]]
    .assert_eq(
        &["top:output:0", "top:values:1", "one:z:0"]
            .map(refusal)
            .concat(),
    );
}

#[test]
fn two_different_functions_may_not_share_a_name() {
    let text = graph("x = input\n y = f x")
        + &library("y = Neg a", "y:y:0")
        + &library("y = Abs a", "y:y:0");
    expect![[r#"error: the file has two different functions named "f""#]]
        .assert_eq(&import(text, &options(&[], &["y"])));
}

#[test]
fn no_signature_and_no_end_is_passed_over() {
    let nodes = graph("x = input\n y = Neg x\n z = Abs x");
    let two = signature("a", &[("in", "x")], &[("out", "y")])
        + &signature("b", &[("in", "x")], &[("out", "z")]);
    let sparse = signature("a", &[("in", "x")], &[("out", "y"), ("ragged", "")]);
    let twice = signature("a", &[("in", "x"), ("again", "x")], &[("out", "y")]);

    let results = [
        import(saved_model(&nodes, &two), &options(&["x"], &[])),
        import(saved_model(&nodes, &two), &options(&[], &["out"])),
        import(saved_model(&nodes, &sparse), &options(&["x"], &[])),
        import(saved_model(&nodes, &twice), &Options::default()),
        import(
            &nodes,
            &Options {
                tags: vec!["train".into()],
                ..Options::default()
            },
        ),
    ];
    expect![[r#"
        error: the model has the signatures "a", "b"; say with --signature which one is meant
        error: the model has the signatures "a", "b"; say with --signature which one is meant
        error: signature "a": "ragged" is a sparse or composite tensor; name its parts with --inputs and --outputs
        error: signature "a": the inputs "again" and "in" are one tensor; choose one with --inputs
        error: model: --tags picks a graph of a SavedModel, and this file has a single graph without those tags"#]].assert_eq(&results.join("\n"));
}

/// The first line of the IR of a TF2 model whose outputs have the given keys, and are the nodes of the same names.
fn order_of_outputs(keys: &[&str], keras_description: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let root = KerasObject {
        node_path: "root".into(),
        metadata: keras_description.to_owned().into(),
    };
    let metadata = KerasMetadata { nodes: vec![root] }.encode_to_vec();
    std::fs::write(folder.path().join("keras_metadata.pb"), metadata).unwrap();

    let lines: String = keys
        .iter()
        .map(|key| format!("{key} = {key:?}\n"))
        .collect();
    let outputs: Vec<_> = keys.iter().map(|&key| (key, key)).collect();
    let rest = signature("s", &[], &outputs) + "object_graph_def {}";
    import_in(
        folder.path(),
        saved_model(&graph(&lines), &rest),
        &Options::default(),
    )
}

#[test]
fn keras_outputs_come_in_the_authors_order() {
    let description = r#"{"config": {"layers": [{"max": Infinity, "output_layers": [["inner", 0, 0]]}],
        "output_layers": [["yaw", 0, 0], [["lstm", 0, 0], ["pitch", 0, 0]], ["lstm", 0, 1]]}}"#;
    expect![[r#"
        signature "s" = @main() -> ("yaw", "lstm", "pitch", "lstm_1")

        func @main() {
          yield string("yaw"), string("lstm"), string("pitch"), string("lstm_1")
        }
    "#]]
    .assert_eq(&order_of_outputs(
        &["lstm", "lstm_1", "pitch", "yaw"],
        description,
    ));
    expect![[r#"
        signature "s" = @main() -> ("output_1", "output_2", "output_10")

        func @main() {
          yield string("output_1"), string("output_2"), string("output_10")
        }
    "#]]
    .assert_eq(&order_of_outputs(
        &["output_1", "output_10", "output_2"],
        "{}",
    ));
}
