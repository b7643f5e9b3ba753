//! `tflconv verify` passes what is right, and fails what is wrong.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tflconv_commands::tflconv::judge::{Judge, Judges, Offer, Outcome, Source, Tensors};
use tflconv_commands::tflconv::{Host, main_in};

/// The exit code and all that was printed.
fn verify(arguments: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tflconv"));
    let output = command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .arg("verify")
        .args(arguments.split('|'))
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[track_caller]
fn check(arguments: &str, code: i32, words: &[&str]) {
    let (found, printed) = verify(arguments);
    assert!(
        found == code && words.iter().all(|word| printed.contains(word)),
        "exit {found}: {printed}"
    );
}

const LSTM: &str = "models/lstm|tests/golden/lstm.tflite";

#[test]
fn a_right_file_agrees_with_its_source_and_with_tensorflow() {
    check(
        LSTM,
        0,
        &[
            "8 results agree with a plain conversion",
            "Not shown: that TensorFlow agrees",
        ],
    );
    check(
        &format!("{LSTM}|-i|models/lstm/in1.npz|--expect|models/lstm/out1.npz"),
        0,
        &["the expected outputs"],
    );
    check(
        "models/running_average|tests/golden/running_average.tflite",
        0,
        &["Shown"],
    );
}

#[test]
fn one_changed_weight_is_found() {
    let mut file = fs::read(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/golden/lstm.tflite"
    ))
    .unwrap();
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
    check(
        &format!("{LSTM}|-i|models/lstm/in0.npz|--expect|models/lstm/out1.npz"),
        1,
        &["DIFFERS"],
    );
    check(
        &format!("{LSTM}|-i|models/lstm/in0.npz|--expect|models/lstm/in0.npz"),
        1,
        &["has no such output"],
    );
    check(
        "models/map_rows/model.pb|tests/golden/lstm.tflite",
        1,
        &["does not convert to the inputs and outputs of"],
    );
    check(
        &format!("{LSTM}|-i|a.npz|-i|b.npz|--expect|c.npz"),
        2,
        &["there are 2 runs"],
    );
}

#[test]
fn the_program_alone_says_that_it_is_its_own_judge() {
    let source =
        "The source runs in tflconv's interpreter, as a plain conversion: only the Python package";
    let file = "The file runs in tflconv's interpreter: only the Python package";
    check(LSTM, 0, &[source, file, "how LiteRT runs the file"]);
}

/// Lends a judge of the source that gives the results of one recorded run, whatever it is asked.
struct Recorded(&'static str);

impl Judge for Recorded {
    fn name(&self) -> String {
        self.0.into()
    }

    fn run(&mut self, _: &str, _: &Tensors) -> Outcome<Tensors> {
        Ok(tflconv_commands::arrays::read(self.0.as_ref())?)
    }
}

impl Judges for Recorded {
    fn for_source(&self, _: &Source, _: Duration) -> Outcome<Offer> {
        Ok(Offer::Judge(Box::new(Self(self.0))))
    }

    fn for_file(&self, _: &Path, _: Duration) -> Outcome<Offer> {
        Ok(Offer::Missing("there is none".into()))
    }
}

#[test]
fn a_judge_that_is_lent_decides() {
    let exit_code = |flags: &str, recorded| {
        let line = format!("tflconv|verify|{LSTM}|-i|models/lstm/in1.npz{flags}");
        let host = Host {
            judges: &Recorded(recorded),
            ..Host::NONE
        };
        main_in(host, line.split('|').map(Into::into).collect())
    };
    assert_eq!(exit_code("", "models/lstm/out1.npz"), 0);
    assert_eq!(exit_code("", "models/lstm/out0.npz"), 1);
    assert_eq!(exit_code("|--own-judges", "models/lstm/out0.npz"), 0);
}
