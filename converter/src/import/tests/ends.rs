use expect_test::expect;

use super::{check, graph, import, nodes, options};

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
        note: the input "gain" has no known rank and is taken for a scalar; see --input-shape
        signature "serving_default" = @main("x", "gain") -> ("best", "best:1")

        func @main(%0: f32[2], %1: f32) {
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
    .assert_eq(&import(graph(GRAPH), &options(&["head/logits:0", "x"], &["best:1"])));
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
    .assert_eq(&["head/logist", "logits", "nothing", "x:1"].map(refusal).concat());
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
    check("y = Neg lost", expect![[r#"error: node "y": the input "lost" is not in the graph"#]]);
}

fn with_function(body: &str, result: &str) -> String {
    let function = format!(
        r#"signature {{ name: "f" input_arg {{ name: "a" }} output_arg {{ name: "r" }} }} {} ret {{ key: "r" value: "{result}" }}"#,
        nodes("node_def", body)
    );
    let text = graph("x = input\n y = f x") + &format!("library {{ function {{ {function} }} }}");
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
    .assert_eq(&with_function("top = TopKV2 a a\n parts = Split top:indices:0", "parts:output:1"));
}

#[test]
fn recursion_is_refused() {
    expect![[r#"error: node "again" in "f": recursion is not supported, and "f" calls itself"#]]
        .assert_eq(&with_function("again = f a", "again:r:0"));
}
