//! `tflconv verify` passes what is right, and fails what is wrong.

use std::fs;
use std::process::Command;

/// The exit code and all that was printed.
fn verify(arguments: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tflconv"));
    let output = command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .arg("verify")
        .args(arguments.split('|'))
        .output()
        .unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn check(arguments: &str, code: i32, words: &[&str]) {
    let (found, printed) = verify(arguments);
    assert!(found == code && words.iter().all(|word| printed.contains(word)), "exit {found}: {printed}");
}

const LSTM: &str = "models/lstm|tests/golden/lstm.tflite";

#[test]
fn a_right_file_agrees_with_its_source_and_with_tensorflow() {
    check(LSTM, 0, &["8 results agree with a plain conversion", "Not shown: that TensorFlow agrees"]);
    check(
        &format!("{LSTM}|-i|models/lstm/in1.npz|--expect|models/lstm/out1.npz"),
        0,
        &["the expected outputs"],
    );
    check("models/running_average|tests/golden/running_average.tflite", 0, &["Shown"]);
}

#[test]
fn one_changed_weight_is_found() {
    let mut file = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/lstm.tflite")).unwrap();
    let (_, buffers) = tflconv_schema::read(&file).unwrap();
    let weights = buffers.iter().max_by_key(|buffer| buffer.len()).unwrap();
    file[weights.start..][..4].copy_from_slice(&9f32.to_le_bytes());
    let changed = tempfile::NamedTempFile::new().unwrap();
    fs::write(&changed, file).unwrap();
    check(
        &format!("models/lstm|{}", changed.path().display()),
        1,
        &["DIFFERS in", "differ from a plain conversion"],
    );
}

#[test]
fn other_results_and_other_models_are_not_passed() {
    check(&format!("{LSTM}|-i|models/lstm/in0.npz|--expect|models/lstm/out1.npz"), 1, &["DIFFERS"]);
    check(&format!("{LSTM}|-i|models/lstm/in0.npz|--expect|models/lstm/in0.npz"), 1, &["has no such output"]);
    check("models/map_rows/model.pb|tests/golden/lstm.tflite", 1, &["does not convert to the ends of"]);
    check(&format!("{LSTM}|-i|a.npz|-i|b.npz|--expect|c.npz"), 2, &["there are 2 runs"]);
}
