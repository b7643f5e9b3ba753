//! What the commands refuse to do to the user's files, terminal and machine.

#[path = "common/graph.rs"]
mod graph;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::{TempDir, tempdir};

use crate::graph::*;

const TFLCONV: &str = env!("CARGO_BIN_EXE_tflconv");
const TFLRUN: &str = env!("CARGO_BIN_EXE_tflrun");
const LSTM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/models/lstm");
const LSTM_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/lstm.tflite");

fn convert(folder: &TempDir, arguments: &[&str]) -> Output {
    Command::new(TFLCONV)
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap()
}

#[track_caller]
fn assert_refused(output: Output, words: &str) {
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1) && message.contains(words),
        "{}: {message}",
        output.status
    );
}

fn folder_with_graph(nodes: &[String]) -> TempDir {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("model")).unwrap();
    fs::write(folder.path().join("model/graph.pbtxt"), nodes.concat()).unwrap();
    folder
}

const GRAPH: [&str; 3] = ["model/graph.pbtxt", "--outputs", "y"];

#[test]
fn a_small_file_that_asks_for_much_is_told_the_limit() {
    let x = || input("x", "DT_FLOAT", &[1, 40_000]);
    let skipping = (0..3).map(|index| node(&format!("u{index}"), "Unpack x", &[]));
    let cases = [
        (
            vec![constant("y", "dtype: DT_FLOAT", &[0, 1 << 20, 1 << 20])],
            "limit of 2^31 elements",
        ),
        (
            vec![constant("y", "dtype: DT_FLOAT", &[1; 33])],
            "limit of 32 dimensions",
        ),
        (
            vec![
                x(),
                constant("w", "dtype: DT_FLOAT float_val: 2", &[40_000; 2]),
                node("y", "MatMul x w", &[]),
            ],
            "limit of 1 GB",
        ),
        (
            vec![
                x(),
                constant("axes", "dtype: DT_INT32", &[2_000_000_000]),
                node("y", "Sum x axes", &[]),
            ],
            "too long",
        ),
        (
            skipping
                .chain([x(), node("y", "AddN u0:999999 u1:999999 u2:999999", &[])])
                .collect(),
            "unused outputs exceed",
        ),
    ];
    for (nodes, words) in cases {
        assert_refused(convert(&folder_with_graph(&nodes), &GRAPH), words);
    }
}

#[test]
fn a_string_that_is_repeated_often_is_left_to_run_time() {
    let folder = folder_with_graph(&[
        constant(
            "text",
            &format!("dtype: DT_STRING string_val: {:?}", "a".repeat(10_000)),
            &[1],
        ),
        constant("indices", "dtype: DT_INT32", &[100_000]),
        node("y", "Gather text indices", &[]),
    ]);
    assert!(convert(&folder, &GRAPH).status.success());
    assert!(
        fs::metadata(folder.path().join("graph.tflite"))
            .unwrap()
            .len()
            < 20_000
    );
}

#[test]
fn no_file_of_a_saved_model_is_overwritten() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("variables")).unwrap();
    let files = [
        "saved_model.pb",
        "variables/variables.index",
        "variables/variables.data-00000-of-00001",
    ];
    let read_all = |folder: &Path| files.map(|file| fs::read(folder.join(file)).unwrap());
    let contents = read_all(LSTM.as_ref());
    files
        .iter()
        .zip(&contents)
        .for_each(|(file, content)| fs::write(folder.path().join(file), content).unwrap());
    for file in files {
        for emit in ["tflite", "ir"] {
            assert_refused(
                convert(&folder, &[".", "-o", file, "--emit", emit]),
                "would be overwritten",
            );
        }
        assert_refused(
            convert(
                &folder,
                &[LSTM, "--checkpoint", "variables", "-o", files[1]],
            ),
            "would be overwritten",
        );
    }
    assert!(read_all(folder.path()) == contents);
    // An earlier result among them is no part of the model.
    for _ in 0..2 {
        assert!(
            convert(&folder, &[".", "-o", "variables/variables.tflite"])
                .status
                .success()
        );
    }
}

fn folder_with_vocabulary(name: &str) -> TempDir {
    let types = [
        ("key_dtype", "type: DT_STRING"),
        ("value_dtype", "type: DT_INT64"),
    ];
    let folder = folder_with_graph(&[
        input("x", "DT_STRING", &[1]),
        node("table", "HashTableV2", &types),
        constant(
            "file",
            &format!("dtype: DT_STRING string_val: {name:?}"),
            &[],
        ),
        node(
            "fill",
            "InitializeTableFromTextFileV2 table file",
            &[("key_index", "i: -2"), ("value_index", "i: -1")],
        ),
        constant("unknown", "dtype: DT_INT64 int64_val: -1", &[]),
        node("y", "LookupTableFindV2 table x unknown", &[]),
    ]);
    fs::write(folder.path().join("outside.txt"), "private\n").unwrap();
    fs::write(folder.path().join("model/inside.txt"), "public\n").unwrap();
    folder
}

#[test]
fn an_asset_comes_from_the_models_folder_only() {
    let inside = folder_with_vocabulary("/where/it/was/trained/inside.txt");
    assert!(convert(&inside, &GRAPH).status.success());
    assert_refused(
        convert(&inside, &[&GRAPH[..], &["-o", "model/inside.txt"]].concat()),
        "would be overwritten",
    );
    for name in [
        "../outside.txt",
        inside.path().join("outside.txt").to_str().unwrap(),
    ] {
        assert_refused(
            convert(&folder_with_vocabulary(name), &GRAPH),
            "\"outside.txt\" is missing",
        );
    }
    #[cfg(unix)]
    {
        let linked = folder_with_vocabulary("link.txt");
        std::os::unix::fs::symlink("../outside.txt", linked.path().join("model/link.txt")).unwrap();
        assert_refused(convert(&linked, &GRAPH), "leads out of the model's folder");
    }
}

#[test]
fn a_checkpoint_file_names_no_other_folder() {
    let folder = tempdir().unwrap();
    fs::write(
        folder.path().join("checkpoint"),
        format!("model_checkpoint_path: \"{LSTM}/variables/variables\""),
    )
    .unwrap();
    assert_refused(
        convert(&folder, &[LSTM, "--checkpoint", "."]),
        "is not in its folder",
    );
}

#[test]
fn control_codes_in_names_are_escaped() {
    let odd = r#"node { name: "y" op: "A\302\233B" attr { key: "\033[2J" value { s: "\033" } } }"#;
    let output = convert(
        &folder_with_graph(&[odd.into()]),
        &[&GRAPH[..], &["--print-after", "import"]].concat(),
    );
    assert!(
        String::from_utf8_lossy(&output.stdout).contains(r#"tf.A\u{9b}B!() {\u{1b}[2J = "\x1b"}"#)
    );
    assert_refused(output, r"A\u{9b}B is not supported");

    let odd = folder_with_graph(
        &[
            input("a\u{9b}", "DT_FLOAT", &[]),
            node("y", "Neg a\u{9b}", &[]),
        ]
        .map(|text| text.replace("\\u{9b}", "\u{9b}")),
    );
    let report = convert(&odd, &["inspect", GRAPH[0], "--json"]).stdout;
    assert!(String::from_utf8_lossy(&report).contains(r#""a\u009b""#));
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let inputs = format!("{LSTM}/in0.npz");
    let calls: [(&str, &[&str], i32); 6] = [
        (TFLCONV, &["ops"], 0),
        (TFLCONV, &[LSTM, "--emit", "ir"], 0),
        (TFLCONV, &["verify", LSTM, LSTM_FILE], 0),
        (TFLCONV, &["missing.pb"], 1),
        (TFLRUN, &[LSTM_FILE, "-i", &inputs, "--profile"], 0),
        (TFLRUN, &["missing.tflite"], 1),
    ];
    for (program, arguments, code) in calls {
        let (_, closed) = std::io::pipe().unwrap();
        let status = Command::new(program)
            .args(arguments)
            .stdout(closed.try_clone().unwrap())
            .stderr(closed)
            .status();
        assert_eq!(status.unwrap().code(), Some(code), "{arguments:?}");
    }
}

/// A limit on the size of files kills the writer, or acts as a full disk if the signal is ignored.
#[test]
#[cfg(target_os = "linux")]
fn a_write_that_is_cut_short_leaves_the_earlier_file_alone() {
    for (setup, code) in [("trap '' XFSZ", Some(1)), ("ulimit -c 0", None)] {
        for emit in ["tflite", "ir"] {
            let folder = tempdir().unwrap();
            fs::write(folder.path().join("out"), "earlier").unwrap();
            let script = format!("{setup}; ulimit -f 1; exec \"$@\"");
            let arguments = [
                "-c", &script, "sh", TFLCONV, LSTM, "--emit", emit, "-o", "out",
            ];
            let output = Command::new("sh")
                .current_dir(&folder)
                .args(arguments)
                .output()
                .unwrap();
            assert_eq!(output.status.code(), code);
            assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"earlier");
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        }
    }
    assert_refused(
        convert(&tempdir().unwrap(), &[LSTM, "-o", "no/such/folder"]),
        "cannot write no/such/folder",
    );
}
