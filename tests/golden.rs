//! The samples in `models/`, against the IR and the files in `tests/golden/` and against TensorFlow's results.
//!
//! After a change that is meant to alter the output, `UPDATE_EXPECT=1 cargo test` refreshes the golden files.

mod common;

use std::path::Path;
use std::{env, fs};

use expect_test::expect_file;
use tflconv_converter::Options;

use crate::common::Arrays;

const SHOWN_PASSES: [&str; 3] = ["legalize", "inline", "prune"];

/// `in0.npz`, `in1.npz` and so on, or the same for `out`.
fn arrays(folder: &Path, kind: &str) -> Vec<Arrays> {
    let paths = (0..)
        .map(|run| folder.join(format!("{kind}{run}.npz")))
        .take_while(|path| path.exists());
    paths
        .map(|path| tflconv_commands::arrays::read(&path).unwrap())
        .collect()
}

fn check(name: &str, file: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = root.join("models").join(name);
    let golden = root.join("tests/golden").join(name);
    let mut printed = Vec::new();
    let bytes = common::convert(&folder.join(file), &Options::default(), &mut |pass, ir| {
        printed.extend(
            SHOWN_PASSES
                .contains(&pass)
                .then(|| (format!("{pass}.ir"), ir.to_string())),
        );
    });
    let bytes = bytes.unwrap();

    let inputs = arrays(&folder, "in");
    let expected = arrays(&folder, "out");
    assert!(
        !inputs.is_empty() && inputs.len() == expected.len(),
        "{name} lacks inputs or results"
    );
    common::compare(&common::run(&bytes, &inputs).unwrap(), &expected).unwrap();

    // A file that a release wrote must go on running.
    if let Ok(released) = fs::read(
        root.join("tests/released")
            .join(name)
            .with_extension("tflite"),
    ) {
        common::compare(&common::run(&released, &inputs).unwrap(), &expected).unwrap();
    }

    assert_eq!(printed.len(), SHOWN_PASSES.len());
    for (extension, ir) in printed {
        expect_file![golden.with_extension(extension)].assert_eq(&ir);
    }
    let path = golden.with_extension("tflite");
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(&path, &bytes).unwrap();
    }
    let is_same = fs::read(&path).is_ok_and(|golden| golden == bytes);
    assert!(
        is_same,
        "the bytes differ from {}; if they should, run `UPDATE_EXPECT=1 cargo test`",
        path.display()
    );
}

#[test]
fn a_counted_loop_loses_its_dead_value() {
    check("dead_value", "model.pb");
}

#[test]
fn map_fn_keeps_its_length_open() {
    check("map_rows", "model.pb");
}

#[test]
fn frames_in_a_text_graph_become_a_loop_and_a_branch() {
    check("collatz_frames", "model.pbtxt");
}

#[test]
fn a_variable_written_in_a_loop_lasts_from_run_to_run() {
    check("running_average", "saved_model.pb");
}

#[test]
fn a_keras_lstm_serves_any_batch_and_length() {
    check("lstm", "saved_model.pb");
}

/// `cargo codegen` starts each file that it writes with the checksums of the sources.
#[test]
fn generated_code_is_fresh() {
    for folder in ["schema/generated", "converter/generated"] {
        for file in fs::read_dir(folder).unwrap() {
            let code = fs::read_to_string(file.unwrap().path()).unwrap();
            let sources: Vec<_> = code
                .lines()
                .filter_map(|line| line.strip_prefix("// Source: ")?.split_once(' '))
                .collect();
            assert!(!sources.is_empty(), "a file in {folder} names no source");

            for (source, recorded) in sources {
                let contents = fs::read_to_string(source).unwrap().replace('\r', "");
                let checksum = format!("{:08x}", crc32c::crc32c(contents.as_bytes()));
                assert_eq!(checksum, recorded, "{source} changed: run `cargo codegen`");
            }
        }
    }
}

#[test]
fn the_shapes_of_outputs_are_known_before_a_run() {
    use tflconv_litert_api::{Graph, SignatureTensor};

    for name in ["lstm", "dead_value", "running_average", "collatz_frames"] {
        let shapes = |file: &str, tensors: &[SignatureTensor]| -> Vec<Vec<usize>> {
            let arrays =
                tflconv_commands::arrays::read(&Path::new("models").join(name).join(file)).unwrap();
            let shape = |tensor: &SignatureTensor| {
                let (_, array) = arrays.iter().find(|(key, _)| *key == tensor.key).unwrap();
                array.shape().into()
            };
            tensors.iter().map(shape).collect()
        };

        let model = tflconv_runtime::Model::open(format!("tests/golden/{name}.tflite")).unwrap();
        let graph = Graph::new(&model);
        let signature = &graph.signatures()[0];
        let predicted = graph.output_shapes(signature, &shapes("in1.npz", &signature.inputs));
        assert_eq!(predicted, shapes("out1.npz", &signature.outputs), "{name}");
    }
}
