//! What `tflconv` tells of a model: the summary of a conversion, `inspect`, and the forecast of shapes.

use std::fs;
use std::process::Command;

use expect_test::expect;
use serde_json::{Value, json};
use tempfile::tempdir;

const COLLATZ: &str = "models/collatz_frames/model.pbtxt";

/// The exit code, standard output and standard error.
fn tflconv(arguments: &[&str]) -> (i32, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_tflconv"))
        .args(arguments)
        .output()
        .unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

#[track_caller]
fn inspect(arguments: &[&str]) -> String {
    let (code, out, err) = tflconv(&[&["inspect"], arguments].concat());
    assert_eq!((code, &*err), (0, ""));
    out
}

fn report(arguments: &[&str]) -> Value {
    serde_json::from_str(&inspect(&[arguments, &["--json"]].concat())).unwrap()
}

fn with_file<T>(content: impl AsRef<[u8]>, action: impl FnOnce(&str) -> T) -> T {
    let folder = tempdir().unwrap();
    let path = folder.path().join("file");
    fs::write(&path, content).unwrap();
    action(path.to_str().unwrap())
}

#[test]
fn a_conversion_ends_with_a_summary_unless_it_is_quiet() {
    with_file("", |out| {
        let (code, printed, summary) = tflconv(&["models/lstm", "-o", out]);
        assert_eq!((code, &*printed), (0, ""));
        assert!(
            summary.contains("1 loop, 6 of 11 loop values pruned\n"),
            "{summary}"
        );
        assert!(
            summary.contains("(frames: f32[?,?,8]) -> (scores: f32[?,3])"),
            "{summary}"
        );
        assert_eq!(
            tflconv(&[COLLATZ, "--quiet", "-o", out]),
            (0, String::new(), String::new())
        );
    });
}

#[test]
fn the_flags_of_tflite_convert_work_or_name_ours() {
    with_file("", |out| {
        let flags = "--enable_v1_converter --graph_def_file=models/map_rows/model.pb --input_arrays=x \
                     --input_shapes=4,3 --output_arrays y --output_file";
        let (code, _, summary) = tflconv(&flags.split(' ').chain([out]).collect::<Vec<_>>());
        assert!(
            code == 0 && summary.contains("(x: f32[4,3]) -> (y: f32[4,3])"),
            "{summary}"
        );
        let flags = "--saved_model_dir=models/lstm --saved_model_tag_set=serve --saved_model_signature_key=serve -o";
        let (code, _, summary) = tflconv(&flags.split(' ').chain([out]).collect::<Vec<_>>());
        assert!(
            code == 0 && summary.contains("  serve (frames"),
            "{summary}"
        );
    });
    let (code, _, message) =
        tflconv(&["--saved_model_dir=models/lstm", "--post_training_quantize"]);
    assert!(
        code == 2 && message.contains("--quantize dynamic"),
        "{message}"
    );
}

#[test]
fn completions_cover_both_commands() {
    let (_, script, _) = tflconv(&["completions", "bash"]);
    assert!(script.contains("--input-shape") && script.contains("--repeat"));
}

#[test]
fn a_source_model_is_described() {
    let text = inspect(&["models/lstm"]);
    // The first line has the size of the converted file, which the golden files pin.
    expect![[r#"
        Signatures serving_default, serve
          input   frames  f32[?,?,8]
          output  scores  f32[?,3]

        Operators: 38
          4 AddV2, 3 MatMul, 3 Mul, 3 Sigmoid, 3 StridedSlice, 2 BiasAdd, 2 Fill, 2 Less, 2 Pack, 2 Shape,
          2 Tanh, 1 LogicalAnd, 1 Softmax, 1 Split, 1 TensorListFromTensor, 1 TensorListGetItem,
          1 TensorListReserve, 1 TensorListSetItem, 1 TensorListStack, 1 Transpose, 1 While

        Weights: 6.6 kB in 4 tensors
            4.1 kB  f32[16,64]  MatMul   lstm/lstm_cell/recurrent_kernel
            2.0 kB  f32[8,64]   MatMul   lstm/lstm_cell/kernel
             256 B  f32[64]     BiasAdd  lstm/lstm_cell/bias
             192 B  f32[16,3]   MatMul   dense/kernel

        Loops: 1
          functional/lstm/while: runs frames.shape[1] times, 21 operators
            carries  i32                 functional/lstm/while/add_1
            carries  i32                 functional/lstm/while/add
            carries  list<1, f32[?,16]>  functional/lstm/while/TensorArrayV2Write/TensorListSetItem
            carries  f32[?,16]           functional/lstm/while/lstm_cell/mul_2
            carries  f32[?,16]           functional/lstm/while/lstm_cell/add_1
    "#]]
    .assert_eq(text.split_once("\n\n").unwrap().1.split_once("\nDynamic").unwrap().0);
}

#[test]
fn trips_are_counted_in_the_source_and_in_the_file() {
    let trips = |arguments: &[&str]| report(arguments)["loops"][0]["trips"].clone();
    assert_eq!(
        trips(&["models/lstm", "--input-shape", "frames=1,50,8"])["count"],
        50
    );
    assert_eq!(
        trips(&["tests/golden/lstm.tflite"])["formula"],
        "frames.shape[1]"
    );
    assert_eq!(
        trips(&["models/dead_value/model.pb"])["text"],
        "runs n times"
    );
    assert_eq!(
        trips(&["tests/golden/collatz_frames.tflite"])["text"],
        "runs until its condition fails"
    );
}

#[test]
fn the_weights_of_a_file_are_named_after_the_nodes_that_read_them() {
    let largest = &report(&["tests/golden/lstm.tflite"])["weights"][0];
    assert_eq!(largest["name"], "functional/lstm/while/lstm_cell/BiasAdd");
}

#[test]
fn unsupported_ops_are_reported_and_drawn() {
    with_file(
        fs::read_to_string(COLLATZ)
            .unwrap()
            .replace("op: \"Mul\"", "op: \"Times\""),
        |model| {
            let expected = json!([{ "op": "Times", "nodes": ["while/cond/mul"], "reason": "Times is not supported" }]);
            assert_eq!(report(&[model])["unsupported"], expected);
            assert!(inspect(&[model, "--svg"]).contains(">not supported</text>"));
        },
    );
}

#[test]
fn a_dynamic_tensor_comes_with_its_cause() {
    let graph = r#"
        node { name: "n" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } }
               attr { key: "shape" value { shape { dim { size: 1 } } } } }
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
               attr { key: "shape" value { shape {} } } }
        node { name: "filled" op: "Fill" input: "n" input: "x" }"#;
    let dynamic = with_file(graph, |model| {
        report(&[model])["tflite"]["dynamic"][0].clone()
    });
    assert_eq!(dynamic["op"], "FILL");
    assert!(
        dynamic["reason"]
            .as_str()
            .unwrap()
            .starts_with("LiteRT sizes it by operand 0")
    );
    // Here the sizes are open too, but follow from the shape of the input.
    assert_eq!(
        report(&["tests/golden/lstm.tflite"])["tflite"]["dynamic"],
        json!([])
    );
}

#[test]
fn drawings_nest_regions_and_keep_odd_names_as_text() {
    with_file(
        fs::read_to_string(COLLATZ)
            .unwrap()
            .replace("while/mod", r#"<a & \"b\">\001"#),
        |model| {
            let svg = inspect(&[model, "--svg"]);
            let dot = inspect(&[model, "--dot"]);
            assert!(
                svg.contains(r">&lt;a &amp; &quot;b&quot;&gt;\u{1}</text>"),
                "{svg}"
            );
            assert!(
                dot.contains(r">&lt;a &amp; &quot;b&quot;&gt;\\u{1}</font>"),
                "{dot}"
            );
            // The signature, the loop with its two regions, and the branch with its two.
            assert_eq!(dot.matches("subgraph cluster").count(), 7);
            let groups_around = |label: &str| {
                let before = svg.split_once(label).unwrap().0;
                before.matches("<g ").count() - before.matches("</g>").count()
            };
            assert!(groups_around(">start<") < groups_around(">FloorMod<"));
            assert!(groups_around(">FloorMod<") < groups_around(">FloorDiv<"));
        },
    );
}

#[test]
fn a_damaged_file_is_described_or_refused() {
    let whole = fs::read("tests/golden/collatz_frames.tflite").unwrap();
    for position in (8..whole.len()).step_by(52) {
        let mut file = whole.clone();
        file[position] ^= 1;
        let (code, _, message) = with_file(file, |file| tflconv(&["inspect", file, "--svg"]));
        assert!(code <= 1, "at byte {position}: {message}");
    }
}
