//! What JAX spells out becomes the builtins of a Keras model, and a scan streams. `tests/operators` has the values.

#[path = "operators/case.rs"]
#[allow(dead_code, reason = "only some fields are needed")]
mod case;

use std::fs;
use std::process::Command;

use case::Case;
use tflconv::Options;
use tflconv::runtime::{Interpreter, Model, TensorView};

fn recorded(name: &str) -> Case {
    let family = name.split('.').nth(1).unwrap();
    let mut cases = case::read(&format!("jax_{family}")).into_iter();
    cases.find(|case| case.name == name).unwrap()
}

fn graph<'a>(case: &'a Case, form: &str) -> &'a [u8] {
    &case.graphs.iter().find(|(own, _)| own == form).unwrap().1
}

/// What `tflconv --emit ir` prints, be it the IR or an error.
fn convert(graph: &[u8], flags: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.pbtxt");
    fs::write(&path, graph).unwrap();

    let mut command = Command::new(env!("CARGO_BIN_EXE_tflconv"));
    let output = command
        .arg(path)
        .args(["--emit", "ir"])
        .args(flags)
        .output()
        .unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// Requires each of `builtins` to occur so many times.
#[track_caller]
fn check_counts(name: &str, form: &str, builtins: &[(&str, usize)]) {
    let ir = convert(graph(&recorded(name), form), &[]);
    for &(builtin, count) in builtins {
        assert_eq!(
            ir.matches(&format!("tfl.{builtin}(")).count(),
            count,
            "{builtin} in\n{ir}"
        );
    }
}

#[test]
fn activations_become_their_builtins() {
    let builtins = [
        ("gelu", 2),
        ("softmax", 1),
        ("log_softmax", 1),
        ("logistic", 1),
        ("hard_swish", 1),
        ("elu", 1),
    ];
    check_counts("jax.elements.activations.1", "top level", &builtins);
}

#[test]
fn attention_and_norms_need_no_sums() {
    check_counts(
        "jax.programs.Attention.1",
        "top level",
        &[("softmax", 1), ("mean", 3), ("sum", 0)],
    );
    check_counts(
        "jax.layers.attention.1",
        "open sizes",
        &[("softmax", 1), ("exp", 0)],
    );
}

#[test]
fn an_image_is_enlarged_by_the_resize_builtins() {
    let ir = convert(
        graph(&recorded("jax.indexing.resize.1"), "top level"),
        &["--outputs", "y0,y1"],
    );
    let builtins: Vec<&str> = ir
        .split("tfl.")
        .skip(1)
        .map(|rest| rest.split('(').next().unwrap())
        .collect();
    assert_eq!(builtins, ["resize_nearest_neighbor", "resize_bilinear"]);
}

#[test]
fn margins_that_follow_from_open_sizes_are_same_padding() {
    check_counts(
        "jax.programs.Conv.2",
        "open sizes",
        &[("conv_2d", 2), ("padv2", 0), ("floor_div", 0), ("div", 0)],
    );
}

#[test]
fn a_recurrent_cell_has_one_product_in_its_loop_and_one_before() {
    check_counts(
        "jax.programs.RNN.1",
        "top level",
        &[("while", 2), ("fully_connected", 4), ("minimum", 0)],
    );
}

#[test]
fn a_scan_streams_a_frame_at_a_time() {
    let case = recorded("jax.programs.scan.1");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.pbtxt");
    fs::write(&path, graph(&case, "open sizes")).unwrap();

    let mut options = Options::default();
    options.outputs = vec!["y1".into()];
    options.input_shapes = vec![("x0".into(), vec![None, Some(2), Some(3)])];
    options.stream = vec![("x0".into(), 0)];
    let mut file = Vec::new();
    tflconv::convert(&path, &options)
        .unwrap()
        .write(&mut file)
        .unwrap();

    let model = Model::from_bytes(&file).unwrap();
    let mut interpreter = Interpreter::new(&model).unwrap();
    let frames = case.inputs[0]
        .1
        .view()
        .elements::<f32>()
        .unwrap()
        .chunks(2 * 3);
    let states = case.outputs[1]
        .view()
        .elements::<f32>()
        .unwrap()
        .chunks(2 * 4);
    for (frame, expected) in frames.zip(states) {
        interpreter
            .set_input("x0", TensorView::new(&[1, 2, 3], frame).unwrap())
            .unwrap();
        interpreter.invoke().unwrap();

        let found = interpreter.output("y1").unwrap().elements::<f32>().unwrap();
        assert_eq!(found.len(), expected.len());
        assert!(
            found
                .iter()
                .zip(expected)
                .all(|(x, y)| (x - y).abs() < 1e-5),
            "{found:?} is not {expected:?}"
        );
    }
}

#[test]
fn what_is_damaged_or_too_new_is_named() {
    let case = recorded("jax.indexing.gather.1");
    let text = str::from_utf8(graph(&case, "top level")).unwrap();
    let escaped = |bytes: &[u8]| {
        bytes
            .iter()
            .map(|byte| format!("\\{byte:03o}"))
            .collect::<String>()
    };

    let changes: [(&[u8], &[u8], &str); 4] = [
        (
            b"ML\xefR",
            b"ml\xefR",
            "XlaCallModule: the module is not MLIR bytecode",
        ),
        (
            b"\xefR\x0d",
            b"\xefR\x0f",
            "is in version 7 of MLIR's bytecode",
        ),
        (
            b"gather_v2",
            b"gather",
            "XlaCallModule: the module is damaged",
        ),
        (
            b"gather_v2",
            b"gather_v9",
            "version 9 of gather, from StableHLO_v1.15.0, is not supported",
        ),
    ];
    for (old, new, words) in changes {
        let message = convert(text.replace(&escaped(old), &escaped(new)).as_bytes(), &[]);
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_size_that_was_exported_as_a_number_cannot_be_opened() {
    let case = recorded("jax.programs.scan.1");
    let text = str::from_utf8(graph(&case, "top level")).unwrap();
    let message = convert(text.replace("size: 7", "size: 8").as_bytes(), &[]);
    assert!(
        message.contains("exported for f32[7,2,3], but is given f32[8,2,3]"),
        "{message}"
    );
}
