use expect_test::expect;

use super::{check, graph, import, library, options, saved_model, signature};
use crate::Options;

/// What a whole conversion says of a graph whose output waits for the node `side`.
fn refusal(side: &str) -> Option<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        graph(&format!("x = input\n side = {side}\n y = Neg x ^side")),
    )
    .unwrap();
    crate::convert(&file, &options(&[], &["y"]))
        .err()
        .map(|error| error.to_string())
}

#[test]
fn an_effect_that_cannot_be_kept_is_refused_by_name() {
    for op in [
        "Save",
        "SaveV2",
        "WriteFile",
        "QueueEnqueue",
        "PyFunc",
        "Abort",
        "BatchFunction",
        "Custom",
    ] {
        assert_eq!(
            refusal(&format!("{op} x")),
            Some(format!("{op} is not supported (node \"side\")"))
        );
    }
}

#[test]
fn an_op_whose_run_nothing_can_observe_is_left_out() {
    for op in ["RandomGamma", "Timestamp", "DecodeJpeg"] {
        assert_eq!(refusal(&format!("{op} x")), None);
    }
}

#[test]
fn a_missing_control_input_is_an_error() {
    check(
        "y = 1 ^update",
        expect![[r#"error: node "y": the control input "update" is not in the graph"#]],
    );
}

#[test]
fn only_a_direct_call_runs_effects_that_nothing_waits_for() {
    let keeps_effect = |call: &str| {
        let text =
            graph(&format!("x = input\n y = {call}")) + &library("loose = WriteFile a a", "a");
        let module = import(text, &options(&[], &["y"]));
        assert!(module.contains("func @f"), "{module}");
        module.contains("tf.WriteFile!")
    };
    assert!(keeps_effect("f x"));
    assert!(!keeps_effect(
        r#"StatefulPartitionedCall x | f=func{name:"f"}"#
    ));
}

#[test]
fn a_signature_without_outputs_runs_its_function() {
    let body = "v = VarHandleOp | dtype=type:DT_FLOAT\n set = AssignVariableOp v a\n done = Identity a ^set";
    let calls = r#"x = input
        other = input
        other_call = StatefulPartitionedCall other | f=func{name:"f"}
        call = StatefulPartitionedCall x | f=func{name:"f"}"#;
    let nodes = graph(calls) + &library(body, "done:output:0");
    let model = |objects: &str| {
        let rest =
            signature("set", &[("x", "x")], &[]) + &format!("object_graph_def {{ {objects} }}");
        import(saved_model(&nodes, &rest), &Options::default())
    };

    expect![[r#"
        variable @f/v: f32[*]
        signature "set" = @main("x") -> ()

        func @f(%0) {
          %1 = state.handle @f/v() at "v"
          tf.AssignVariableOp!(%1, %0) at "set"
          yield %0
        }

        func @main(%0: f32[2]) {
          %1 = tf.PartitionedCall(%0) {f = @f} at "call"
          yield
        }
    "#]]
    .assert_eq(&model(
        r#"nodes { children { node_id: 1 local_name: "signatures" } }
           nodes { children { node_id: 2 local_name: "set" } }
           nodes { bare_concrete_function { concrete_function_name: "f" } }"#,
    ));
    expect![[
        r#"error: signature "set": it has no outputs, and the file does not say which function it runs"#
    ]]
    .assert_eq(&model(""));
}
