//! Whatever is done to their files, both commands end in time, with a result or with exit 1 and a message.
//!
//! `DAMAGE_CASES=FIRST..END` picks the cases, and `DAMAGE_MODELS` a folder of samples like `models/`.

#[path = "../operators/case.rs"]
#[allow(dead_code, reason = "only the models are needed")]
mod case;
mod mutate;

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;
use tflconv::runtime::{ErrorKind, Model, Tensor};
use tflconv::{Options, Quantization, Sample};
use tflconv_commands::arrays;

const TFLCONV: &str = env!("CARGO_BIN_EXE_tflconv");
const TFLRUN: &str = env!("CARGO_BIN_EXE_tflrun");
const DEADLINE: Duration = Duration::from_secs(60);

const CONVERSION_FLAGS: [&str; 7] = [
    "-O0",
    "--no-inline",
    "--no-prune",
    "--print-after=import",
    "--quantize=dynamic",
    "--quantize=float16",
    "--target=micro",
];

fn cases() -> Range<u64> {
    let Ok(range) = std::env::var("DAMAGE_CASES") else {
        return 0..300;
    };
    let (first, end) = range.split_once("..").expect("DAMAGE_CASES is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths
}

fn samples() -> Vec<PathBuf> {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("models");
    let folder = std::env::var_os("DAMAGE_MODELS").map_or(own, PathBuf::from);
    entries(&folder)
        .into_iter()
        .filter(|path| path.is_dir())
        .collect()
}

fn model_in(sample: &Path) -> PathBuf {
    let files = ["model.pb", "model.pbtxt"].map(|name| sample.join(name));
    files
        .into_iter()
        .find(|file| file.exists())
        .unwrap_or(sample.into())
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
}

/// Copies the files of a sample that the converter may read, and lists the copies.
fn copy_model(from: &Path, to: &Path, copies: &mut Vec<PathBuf>) {
    for path in entries(from) {
        let copy = to.join(path.file_name().unwrap());
        if path.is_dir() {
            fs::create_dir(&copy).unwrap();
            copy_model(&path, &copy, copies);
        } else if !has_extension(&path, &["npz", "tflite", "json"]) {
            fs::write(&copy, fs::read(&path).unwrap()).unwrap();
            copies.push(copy);
        }
    }
}

/// Changes a file a few times, mostly in ways that suit its format.
fn damage(path: &Path, rng: &mut Rng) {
    let suited: mutate::Mutator = match path.extension().and_then(|extension| extension.to_str()) {
        Some("pb") => mutate::protobuf::mutate,
        Some("onnx") => mutate::protobuf::mutate_onnx,
        Some("pbtxt") => mutate::text::mutate,
        Some("index") => mutate::checkpoint::mutate,
        Some("tflite") => mutate::tflite::mutate,
        _ => mutate::bytes,
    };
    let mut file = fs::read(path).unwrap();
    for _ in 0..rng.usize(1..=3) {
        let mutator = if rng.u8(..8) == 0 {
            mutate::bytes
        } else {
            suited
        };
        let changed = (0..20).find_map(|_| mutator(&file, rng).filter(|changed| *changed != file));
        file = changed
            .or_else(|| mutate::bytes(&file, rng))
            .unwrap_or_default();
    }
    fs::write(path, file).unwrap();
}

/// Gives one input other sizes, and elements that are any bits.
fn distort_inputs(path: &Path, rng: &mut Rng) {
    let mut inputs = arrays::read(path).unwrap();
    let Some((_, input)) = rng.choice(&mut inputs) else {
        return;
    };
    let Some(element_size) = input.dtype().size() else {
        return;
    };
    let shape: Vec<_> = input
        .shape()
        .iter()
        .map(|&size| if rng.bool() { size } else { rng.usize(..4) })
        .collect();
    let mut bytes = vec![0; shape.iter().product::<usize>() * element_size];
    rng.fill(&mut bytes);
    *input = Tensor::from_bytes(input.dtype(), &shape, &bytes).unwrap();
    arrays::write(
        path,
        &inputs
            .iter()
            .map(|(name, input)| (&**name, input.view()))
            .collect::<Vec<_>>(),
    )
    .unwrap();
}

/// Whether the command gave a result, or else how it misbehaved.
fn run(command: &mut Command, folder: &Path) -> Result<bool, String> {
    let log = folder.join("log");
    let printed = File::create(&log).unwrap();
    command
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(printed.try_clone().unwrap())
        .stderr(printed);
    let mut child = command.spawn().unwrap();
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() && start.elapsed() < DEADLINE {
        std::thread::sleep(start.elapsed() / 4 + Duration::from_millis(1));
    }
    _ = child.kill();
    let status = child.wait().unwrap();
    let printed = String::from_utf8_lossy(&fs::read(log).unwrap()).into_owned();
    let last_words: Vec<&str> = printed.lines().rev().take(3).collect();
    match status.code() {
        _ if printed.contains(|c: char| c.is_control() && c != '\n') => {
            Err("it printed a control code".into())
        }
        Some(0) => Ok(true),
        Some(1) if printed.contains("error: ") && !printed.contains("internal error") => Ok(false),
        _ => Err(format!("{status}: {:.400}", last_words.join(" | "))),
    }
}

fn inspect(model: &Path, folder: &Path, rng: &mut Rng) -> Result<bool, String> {
    let form = rng
        .choice([None, None, Some("--json"), Some("--svg"), Some("--dot")])
        .unwrap();
    run(
        Command::new(TFLCONV).arg("inspect").arg(model).args(form),
        folder,
    )
}

/// Mostly converts the model, which must give a valid file or none.
fn convert(model: &Path, folder: &Path, rng: &mut Rng) -> Result<bool, String> {
    if rng.u8(..10) == 0 {
        return inspect(model, folder, rng);
    }

    let mut command = Command::new(TFLCONV);
    command.arg(model).args(["-o", "out.tflite"]);
    if rng.bool() {
        command.arg(rng.choice(CONVERSION_FLAGS).unwrap());
    }
    let has_result = run(&mut command, folder)?;

    match Model::open(folder.join("out.tflite")).map_err(|error| (error.kind(), error)) {
        Err((ErrorKind::InvalidModel, error)) => Err(format!("its result is invalid: {error}")),
        Err((ErrorKind::Io, _)) if !has_result => Ok(false),
        _ if has_result => Ok(true),
        _ => Err("a refusal left a file".into()),
    }
}

/// The samples as we convert them, in floats and quantized, and the files that they come with. Each has its inputs.
fn tflite_files() -> Vec<(Vec<u8>, PathBuf)> {
    let mut files = Vec::new();
    for sample in samples() {
        let inputs = sample.join("in0.npz");
        let mut quantized = Options::default();
        quantized.quantization = Quantization::Int8;
        if let Ok(arrays) = arrays::read(&inputs) {
            quantized.calibration.push(Sample::new("in0", arrays));
        }

        for options in [Options::default(), quantized] {
            if let Ok(conversion) = tflconv::convert(model_in(&sample), &options) {
                let mut converted = Vec::new();
                conversion.write(&mut converted).unwrap();
                files.push((converted, inputs.clone()));
            }
        }
        for path in entries(&sample) {
            if has_extension(&path, &["tflite"]) {
                files.push((fs::read(path).unwrap(), inputs.clone()));
            }
        }
    }
    files
}

/// Tries each case in a folder of its own, which is kept if the case fails.
fn check(case: impl Fn(&Path, &mut Rng) -> Result<bool, String>) {
    let (mut results, mut refusals, mut failures) = (0, 0, 0);
    for seed in cases() {
        let folder = tempfile::tempdir().unwrap();
        match case(folder.path(), &mut Rng::with_seed(seed)) {
            Ok(true) => results += 1,
            Ok(false) => refusals += 1,
            Err(failure) => {
                failures += 1;
                println!(
                    "case {seed}, kept in {}: {failure}",
                    folder.keep().display()
                );
            }
        }
    }
    println!("{results} results, {refusals} refusals, {failures} failures");
    assert_eq!(failures, 0);
    // Damage that is always or never noticed would test little.
    assert!(results.min(refusals) >= cases().count() / 20);
}

#[test]
fn the_converter_survives_damaged_models() {
    let samples = samples();
    check(|folder, rng| {
        let sample = rng.choice(&samples).unwrap();
        let mut files = Vec::new();
        copy_model(sample, folder, &mut files);
        let graph = files
            .iter()
            .find(|file| has_extension(file, &["pb", "pbtxt"]));
        damage(
            graph.filter(|_| rng.bool()).or(rng.choice(&files)).unwrap(),
            rng,
        );
        convert(&model_in(folder), folder, rng)
    });
}

#[test]
fn the_converter_survives_damaged_onnx_models() {
    let families = [
        "onnx_tensors",
        "onnx_layers",
        "onnx_programs",
        "onnx_layouts",
        "onnx_fused",
    ]
    .map(case::read);

    check(|folder, rng| {
        let family = rng.choice(&families).unwrap();
        let case = rng.choice(family).unwrap();
        let (_, model) = rng.choice(&case.graphs).unwrap();

        let copy = folder.join("model.onnx");
        fs::write(&copy, model).unwrap();
        damage(&copy, rng);
        convert(&copy, folder, rng)
    });
}

#[test]
fn the_converter_survives_damaged_stablehlo() {
    let families = [
        "jax_elements",
        "jax_indexing",
        "jax_layers",
        "jax_programs",
        "jax_older",
    ]
    .map(case::read);

    check(|folder, rng| {
        let family = rng.choice(&families).unwrap();
        let case = rng.choice(family).unwrap();
        let (_, graph) = rng.choice(&case.graphs).unwrap();

        let mut graph = graph.clone();
        for _ in 0..rng.usize(1..=3) {
            graph = mutate::stablehlo::mutate(&graph, rng).unwrap_or(graph);
        }
        let copy = folder.join("model.pbtxt");
        fs::write(&copy, graph).unwrap();
        convert(&copy, folder, rng)
    });
}

#[test]
fn the_converter_survives_damaged_tflite_files() {
    let files = tflite_files();
    check(|folder, rng| {
        let (file, _) = rng.choice(&files).unwrap();
        let copy = folder.join("model.tflite");
        fs::write(&copy, file).unwrap();
        damage(&copy, rng);
        convert(&copy, folder, rng)
    });
}

#[test]
fn the_interpreter_survives_damaged_models_and_inputs() {
    let models = tflite_files();
    check(|folder, rng| {
        let (model, inputs) = rng.choice(&models).unwrap();
        let [model_copy, inputs_copy] = ["model.tflite", "in.npz"].map(|name| folder.join(name));
        fs::write(&model_copy, model).unwrap();
        fs::write(&inputs_copy, fs::read(inputs).unwrap()).unwrap();
        match rng.u8(..10) {
            0 => damage(&inputs_copy, rng),
            1 => distort_inputs(&inputs_copy, rng),
            _ => damage(&model_copy, rng),
        }
        if rng.u8(..10) == 0 {
            return inspect(&model_copy, folder, rng);
        }
        let flags = rng
            .choice(["--repeat=3", "--profile", "--threads=2", "--output=out.npz"])
            .unwrap();
        run(
            Command::new(TFLRUN).args(["model.tflite", "-i", "in.npz", "--timeout=0.2", flags]),
            folder,
        )
    });
}
