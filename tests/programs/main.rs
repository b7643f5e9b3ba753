//! Random programs give the same results whichever passes run.
//!
//! That TensorFlow agrees too is checked by `scripts/random_programs.py`, on the same programs.

#[path = "../common/mod.rs"]
mod common;
mod generator;
mod text;

use tflconv_converter::Options;
use tflconv_runtime::{DType, Tensor};

use crate::common::Arrays;
use crate::generator::{Program, WIDTH};

const SEEDS: std::ops::Range<u64> = 0..150;

fn inputs(program: &Program) -> Vec<Arrays> {
    let floats = |shape: &[usize], phase: i32| {
        let values = (0..shape.iter().product())
            .map(|index: usize| (index as f32 * 1.7 + phase as f32).sin());
        Tensor::from_bytes(
            DType::F32,
            shape,
            &values.flat_map(f32::to_le_bytes).collect::<Vec<_>>(),
        )
        .unwrap()
    };
    let run = |(n, length, batch): (i32, usize, usize)| {
        let batch = program.batch.unwrap_or(batch);
        let count = Tensor::from_bytes(DType::I32, &[], &n.to_le_bytes()).unwrap();
        vec![
            ("n".into(), count),
            ("h".into(), floats(&[batch, WIDTH], n)),
            ("xs".into(), floats(&[length, batch, WIDTH], -n)),
        ]
    };
    [(3, 4, 2), (0, 1, 1), (6, 3, 3)].map(run).into()
}

fn check(seed: u64) -> Result<(), String> {
    let program = Program::generate(seed);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.pbtxt");
    std::fs::write(&path, &program.text).unwrap();
    let results = |(inline, prune, optimize)| {
        let mut options = Options::default();
        (options.inline, options.prune, options.optimize) = (inline, prune, optimize);
        options.inputs = ["n", "h", "xs"].map(String::from).into();
        let file = common::convert(&path, &options, &mut |_, _| {})?;
        common::run(&file, &inputs(&program)).map_err(|error| error.to_string())
    };
    let plain =
        results((true, false, false)).map_err(|error| format!("-O0 --no-prune: {error}"))?;
    let variants = [
        ("the default options", (true, true, true)),
        ("-O0", (true, true, false)),
        ("--no-prune", (true, false, true)),
        ("--no-inline", (false, true, true)),
    ];
    variants.into_iter().try_for_each(|(name, passes)| {
        results(passes)
            .and_then(|found| common::compare(&found, &plain))
            .map_err(|error| format!("{name}: {error}"))
    })
}

#[test]
fn the_pass_options_agree_with_one_another() {
    let failures: Vec<String> = SEEDS
        .filter_map(|seed| Some(format!("seed {seed}, {}", check(seed).err()?)))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
