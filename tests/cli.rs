//! The two commands, as a user meets them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::{TempDir, tempdir};

const TFLCONV: &str = env!("CARGO_BIN_EXE_tflconv");
const TFLRUN: &str = env!("CARGO_BIN_EXE_tflrun");

fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn run(program: &str, folder: &TempDir, file: &Path, flags: &[&str]) -> Output {
    Command::new(program)
        .current_dir(folder)
        .arg(file)
        .args(flags)
        .output()
        .unwrap()
}

fn folder_with(name: &str, content: impl AsRef<[u8]>) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    folder
}

/// Requires exit 1, a short message with all of `words`, and that an earlier output is all that is left.
#[track_caller]
fn assert_refused(model: &Path, flags: &[&str], words: &[&str]) {
    let folder = folder_with("out.tflite", "earlier");
    let output = run(
        TFLCONV,
        &folder,
        model,
        &[flags, &["-o", "out.tflite"]].concat(),
    );
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(
        words.iter().all(|word| message.contains(word)) && message.lines().count() <= 6,
        "{message}"
    );
    assert_eq!(
        fs::read(folder.path().join("out.tflite")).unwrap(),
        b"earlier"
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[track_caller]
fn assert_content_refused(content: impl AsRef<[u8]>, words: &[&str]) {
    assert_refused(
        &folder_with("model.pb", content).path().join("model.pb"),
        &[],
        words,
    );
}

#[test]
fn a_missing_file_is_named() {
    assert_refused(Path::new("nowhere.pb"), &[], &["cannot read", "nowhere.pb"]);
}

#[test]
fn a_truncated_file_is_refused() {
    let whole = fs::read(project_file("models/dead_value/model.pb")).unwrap();
    assert_content_refused(&whole[..whole.len() - 100], &["model.pb", "cut short"]);
}

#[test]
fn another_format_is_told_what_it_is() {
    assert_refused(
        &project_file("models/lstm/variables/variables.index"),
        &[],
        &["--checkpoint"],
    );
    assert_refused(&project_file("models"), &[], &["not a SavedModel"]);
}

#[test]
fn an_unknown_name_gets_the_known_ones() {
    assert_refused(
        &project_file("models/collatz_frames/model.pbtxt"),
        &["--outputs", "stpes"],
        &["stpes", "\"steps\""],
    );
    assert_refused(
        &project_file("models/lstm"),
        &["--signature", "predict"],
        &["predict", "serving_default"],
    );
    assert_refused(
        &project_file("models/lstm"),
        &["--input-shape", "x=1"],
        &["\"x\"", "frames"],
    );
}

#[test]
fn unsupported_ops_are_listed_at_once_with_their_nodes() {
    let text = fs::read_to_string(project_file("models/collatz_frames/model.pbtxt")).unwrap();
    let text = text
        .replace("op: \"FloorMod\"", "op: \"Remainder\"")
        .replace("op: \"Mul\"", "op: \"Times\"");
    assert_content_refused(text, &["Remainder", "while/mod", "Times", "while/cond/mul"]);
}

#[test]
fn a_saved_model_without_its_data_names_the_shard() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("variables")).unwrap();
    for file in ["saved_model.pb", "variables/variables.index"] {
        fs::copy(
            project_file("models/lstm").join(file),
            folder.path().join(file),
        )
        .unwrap();
    }
    assert_refused(folder.path(), &[], &["variables.data-00000-of-00001"]);
}

#[test]
fn the_model_is_never_overwritten() {
    let model = fs::read(project_file("models/dead_value/model.pb")).unwrap();
    let folder = folder_with("model.pb", &model);
    assert_eq!(
        run(TFLCONV, &folder, "model.pb".as_ref(), &["-o", "./model.pb"])
            .status
            .code(),
        Some(1)
    );
    assert_eq!(fs::read(folder.path().join("model.pb")).unwrap(), model);
}

#[test]
fn a_wrong_call_exits_with_2() {
    for program in [TFLCONV, TFLRUN] {
        assert_eq!(
            run(
                program,
                &tempdir().unwrap(),
                "file".as_ref(),
                &["--no-such-flag"]
            )
            .status
            .code(),
            Some(2)
        );
    }
}

#[test]
fn the_ir_after_a_pass_goes_to_standard_output() {
    let model = project_file("models/dead_value/model.pb");
    let print = |flags: &[&str]| {
        let output = run(
            TFLCONV,
            &tempdir().unwrap(),
            &model,
            &[&["--print-after", "prune"], flags].concat(),
        );
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(print(&[]).contains("tf.Tanh") && !print(&[]).contains("tf.Sin"));
    assert!(print(&["--no-prune"]).contains("tf.Sin"));
}

#[test]
fn a_converted_sample_runs() {
    let folder = tempdir().unwrap();
    assert!(
        run(
            TFLCONV,
            &folder,
            &project_file("models/collatz_frames/model.pbtxt"),
            &[]
        )
        .status
        .success()
    );
    let input = project_file("models/collatz_frames/in0.npz");
    let output = run(
        TFLRUN,
        &folder,
        "model.tflite".as_ref(),
        &["-i", input.to_str().unwrap()],
    );
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(
        printed.contains("steps") && printed.contains("111"),
        "{printed}"
    );
}

#[test]
fn a_file_with_metadata_goes_to_standard_output() {
    let folder = folder_with("labels.txt", "yes\nno\n");
    let model = project_file("models/lstm");
    let output = run(
        TFLCONV,
        &folder,
        &model,
        &["--metadata", "labels=labels.txt", "-o", "-"],
    );
    assert!(output.stderr.starts_with(b"wrote standard output: "));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    let (file, buffers) = tflconv_schema::read(&output.stdout).unwrap();
    let (_, buffer) = file
        .metadata
        .iter()
        .find(|(name, _)| name == "labels")
        .unwrap();
    assert_eq!(
        &output.stdout[buffers[buffer.unwrap()].clone()],
        b"yes\nno\n"
    );

    assert_refused(
        &model,
        &["--metadata", "labels=nowhere"],
        &["cannot read nowhere"],
    );
    assert_refused(
        &model,
        &["--metadata", "old=out.tflite"],
        &["would be overwritten"],
    );
    let own = format!("min_runtime_version={}", project_file("LICENSE").display());
    assert_refused(&model, &["--metadata", &own], &["the converter's own"]);
}

#[test]
fn a_file_for_micro_is_written_as_c() {
    let folder = folder_with("mine.h", "mine");
    let model = project_file("models/running_average");
    let write = |name: &str| {
        let flags = [
            "--target",
            "micro",
            "--input-shape",
            "samples=4,2",
            "-o",
            name,
        ];
        String::from_utf8(run(TFLCONV, &folder, &model, &flags).stderr).unwrap()
    };
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();

    let summary = write("2-mean.tflite");
    let arena = summary
        .split("an arena of ")
        .nth(1)
        .unwrap()
        .split(' ')
        .next()
        .unwrap();
    let report = run(TFLCONV, &folder, "inspect".as_ref(), &["2-mean.tflite"]).stdout;
    assert!(
        String::from_utf8(report)
            .unwrap()
            .contains(&format!("an arena of {arena} bytes"))
    );

    for name in ["2-mean.cc", "2-mean.cc", "alone.h"] {
        assert!(write(name).starts_with("wrote"));
        let text = read(name);
        let digits = text.split("0x").skip(1);
        let bytes: Vec<u8> = digits
            .map(|rest| u8::from_str_radix(&rest[..2], 16).unwrap())
            .collect();
        assert_eq!(
            bytes,
            fs::read(folder.path().join("2-mean.tflite")).unwrap()
        );
    }
    for line in [
        &format!("MODEL_2_MEAN_ARENA_SIZE {arena}\n"),
        "MODEL_2_MEAN_VARIABLE_COUNT 1\n",
        "resolver.AddWhile()",
    ] {
        assert!(read("2-mean.h").contains(line), "{line}");
    }

    assert!(write("mine.c").contains("would replace mine.h"));
    assert!(read("mine.h") == "mine" && !folder.path().join("mine.c").exists());
}
