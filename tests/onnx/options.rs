//! Cuts, shapes, layouts, quantization, targets and the other commands.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tflconv::runtime::Model;
use tflconv::{Options, Quantization, Sample, Target};
use tflconv_converter::{Presentation, inspect};

use super::common::{self, Arrays};
use super::encode::*;
use super::{Saved, array};

/// Two convolutions of one pixel: from 2 channels to 3, and back.
fn network() -> Saved {
    let nodes = [
        "mixed = Conv x w",
        "positive = Relu mixed",
        "y = Conv positive v",
    ]
    .map(node);
    let weights = [
        floats("w", &[3, 2, 1, 1], &[1.0, 0.0, 0.0, 1.0, 1.0, -1.0]),
        floats("v", &[2, 3, 1, 1], &[1.0, 1.0, 1.0, 0.0, 2.0, 0.0]),
    ];
    Saved::new(model(
        graph(&[input("x", &[1, 2, -1, -1])], &nodes, "y").with_weights(&weights),
        17,
    ))
}

fn wave(count: usize) -> Vec<f32> {
    (0..count)
        .map(|index| (index as f32 * 0.7).sin() * 0.3)
        .collect()
}

/// An LSTM from 32 features to 16, over any number of steps.
fn lstm() -> Saved {
    let nodes = [node("y = LSTM x w r b").with_int("hidden_size", 16)];
    let weights = [
        floats("w", &[1, 64, 32], &wave(2048)),
        floats("r", &[1, 64, 16], &wave(1024)),
        floats("b", &[1, 128], &wave(128)),
    ];
    Saved::new(model(
        graph(&[input("x", &[-1, 1, 32])], &nodes, "y").with_weights(&weights),
        17,
    ))
}

fn five_steps() -> Arrays {
    array("x", &[5, 1, 32], &wave(160))
}

fn with(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

/// The builtins of the converted file, as text.
fn operators(saved: &Saved, options: &Options) -> String {
    let file = saved.path.with_extension("tflite");
    fs::write(&file, saved.convert(options).unwrap()).unwrap();

    let report: Value = inspect(&file, &Options::default(), Presentation::Json)
        .unwrap()
        .parse()
        .unwrap();
    report["operators"].to_string()
}

#[test]
fn a_model_is_cut_at_the_names_of_tensors() {
    let options = with(|options| {
        options.inputs = vec!["mixed".into()];
        options.outputs = vec!["positive".into()];
    });
    network().assert_gives(
        &options,
        array("mixed", &[1, 3, 1, 1], &[1.0, -2.0, 3.0]),
        array("positive", &[1, 3, 1, 1], &[1.0, 0.0, 3.0]),
    );
}

#[test]
fn channels_that_come_last_need_no_transpose() {
    let saved = network();
    saved.assert_gives(
        &Options::default(),
        array("x", &[1, 2, 1, 2], &[3.0, -1.0, 1.0, 4.0]),
        array("y", &[1, 2, 1, 2], &[6.0, 4.0, 2.0, 8.0]),
    );
    assert!(operators(&saved, &Options::default()).contains("TRANSPOSE"));

    let options = with(|options| options.channels_last = vec!["x".into(), "y".into()]);
    saved.assert_gives(
        &options,
        array("x", &[1, 1, 2, 2], &[3.0, 1.0, -1.0, 4.0]),
        array("y", &[1, 1, 2, 2], &[6.0, 2.0, 4.0, 8.0]),
    );
    assert!(!operators(&saved, &options).contains("TRANSPOSE"));
}

#[test]
fn an_input_shape_is_in_the_order_of_the_source() {
    let options = with(|options| {
        options.input_shapes = vec![("x".into(), vec![Some(1), Some(2), Some(5), None])];
        options.channels_last = vec!["x".into()];
    });

    let file = Model::from_bytes(&network().convert(&options).unwrap()).unwrap();
    let signature = &file.signatures()[0];
    assert_eq!(signature.inputs[0].to_string(), "f32[1,5,?,2]");
    assert_eq!(signature.outputs[0].to_string(), "f32[1,2,5,?]");
}

#[test]
fn an_lstm_gives_the_same_under_each_option_and_fuses_for_micro() {
    let saved = lstm();
    let results =
        |options: &Options| common::run(&saved.convert(options).unwrap(), &[five_steps()]).unwrap();
    let expected = results(&Options::default());
    let micro = with(|options| {
        options.target = Target::Micro;
        options.input_shapes = vec![("x".into(), vec![Some(5), Some(1), Some(32)])];
    });

    let fused = operators(&saved, &micro);
    assert!(
        fused.contains("UNIDIRECTIONAL_SEQUENCE_LSTM") && !fused.contains("WHILE"),
        "{fused}"
    );
    for options in [
        with(|options| options.optimize = false),
        with(|options| options.inline = false),
        with(|options| options.prune = false),
        micro,
    ] {
        common::compare(&results(&options), &expected).unwrap();
    }
}

#[test]
fn a_quantized_lstm_stays_close() {
    let saved = lstm();
    let outputs = |file: &[u8]| {
        common::run(file, &[five_steps()]).unwrap()[0][0]
            .1
            .view()
            .elements::<f32>()
            .unwrap()
            .to_vec()
    };
    let exact = outputs(&saved.convert(&Options::default()).unwrap());

    for mode in [
        Quantization::Float16,
        Quantization::Dynamic,
        Quantization::Int8,
    ] {
        let options = with(|options| {
            options.quantization = mode;
            options.calibration = vec![Sample::new("a wave", five_steps())];
        });
        let found = outputs(&saved.convert(&options).unwrap());
        assert_ne!(found, exact);
        assert!(
            found.iter().zip(&exact).all(|(a, b)| (a - b).abs() < 0.02),
            "{mode:?}: {found:?}"
        );
    }
}

#[test]
fn inspect_shows_the_ops_of_the_source_and_what_is_refused() {
    let nodes = ["a = Relu x", "y = Frobnicate a"].map(node);
    let saved = Saved::new(model(graph(&[input("x", &[2])], &nodes, "y"), 17));
    let report: Value = inspect(&saved.path, &Options::default(), Presentation::Json)
        .unwrap()
        .parse()
        .unwrap();

    assert_eq!(report["format"], "onnx");
    assert!(report["operators"].to_string().contains("Relu"), "{report}");
    assert_eq!(report["unsupported"][0]["op"], "Frobnicate");
}

#[test]
fn verify_moves_the_channels_that_it_is_told_of() {
    let saved = network();
    let file = saved.path.with_extension("tflite");
    let options = with(|options| options.channels_last = vec!["x".into(), "y".into()]);
    fs::write(&file, saved.convert(&options).unwrap()).unwrap();

    let verify = |flag: &str| {
        Command::new(env!("CARGO_BIN_EXE_tflconv"))
            .arg("verify")
            .args([&saved.path, &file])
            .arg(flag)
            .output()
            .unwrap()
    };
    let printed = String::from_utf8(verify("--channels-last=x,y").stdout).unwrap();
    assert!(
        printed.contains("4 results agree") && printed.contains("that ONNX Runtime agrees"),
        "{printed}"
    );
    assert!(!verify("--channels-last=x").status.success());
}
