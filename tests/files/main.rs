//! The operators that only other converters write, against what `scripts/record_files.py` recorded
//! of stock LiteRT.

#[path = "../operators/case.rs"]
#[allow(dead_code, reason = "only its tensors are needed")]
mod case;
#[path = "../operators/compare.rs"]
mod compare;

use std::io::{BufRead, BufReader};
use std::time::Duration;

use flate2::read::GzDecoder;
use serde_json::Value;
use tflconv::runtime::{Error, ErrorKind, InstructionSet, Interpreter, Model, Options};
use tflconv_schema::Op;
use tflconv_schema::model::{Foreign, Operator};

fn cases() -> impl Iterator<Item = Value> {
    let lines = BufReader::new(GzDecoder::new(&include_bytes!("litert.jsonl.gz")[..])).lines();
    lines.map(|line| line.unwrap().parse().unwrap())
}

fn invoke(interpreter: &mut Interpreter, run: &Value) -> Result<(), Error> {
    let inputs = interpreter.signature().inputs.clone();
    for (input, tensor) in inputs.iter().zip(case::list(&run["inputs"], case::tensor)) {
        interpreter.set_input(&input.name, tensor.view())?;
    }
    interpreter.invoke()
}

#[test]
fn each_gives_the_results_of_litert() {
    for case in cases() {
        let name = &case["name"];
        let model = Model::from_bytes(&case::hex(&case["file"]))
            .unwrap_or_else(|error| panic!("{name}: {error}"));

        for set in InstructionSet::available() {
            let mut options = Options::default();
            options.instruction_set = Some(set);
            let mut interpreter = Interpreter::with_options(&model, &options).unwrap();

            for run in case["runs"].as_array().unwrap() {
                invoke(&mut interpreter, run).unwrap_or_else(|error| panic!("{name}: {error}"));
                let expected = case::list(&run["outputs"], case::tensor);
                for (output, expected) in interpreter.signature().outputs.iter().zip(expected) {
                    let found = interpreter.output(&output.name).unwrap();
                    if let Err(difference) = compare::compare(found, expected.view(), 1e-5) {
                        panic!("{name} on {set:?}: {} {difference}", output.name);
                    }
                }
            }
        }
    }
}

/// `DAMAGE_ROUNDS` asks for a longer search.
#[test]
fn none_panics_when_damaged() {
    let rounds = std::env::var("DAMAGE_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(rounds);
    let mut options = Options::default();
    options.memory_limit = Some(1 << 20);

    let mut successes = 0;
    for case in cases() {
        let sound = case::hex(&case["file"]);
        for _ in 0..rounds {
            // Sizes, axes and indices start at multiples of four.
            let mut file = sound.clone();
            let (words, _) = file.as_chunks_mut::<4>();
            let number = random
                .choice([0, 1, 2, 3, 4, 5, -1, i32::MAX, i32::MIN])
                .unwrap();
            words[random.usize(..words.len())] = number.to_le_bytes();

            let outcome = Model::from_bytes(&file).and_then(|model| {
                let mut interpreter = Interpreter::with_options(&model, &options)?;
                interpreter.set_timeout(Some(Duration::from_secs(1)));
                invoke(&mut interpreter, &case["runs"][0])
            });
            successes += u64::from(outcome.is_ok());
        }
    }
    assert!(successes > rounds);
}

#[test]
fn a_refusal_lists_every_obstacle() {
    let (mut model, _) = tflconv_schema::read(include_bytes!("../golden/lstm.tflite")).unwrap();
    model.subgraphs.truncate(1);
    model.metadata.clear();
    let graph = &mut model.subgraphs[0];
    for tensor in &mut graph.tensors {
        tensor.buffer = None;
    }

    let custom = |name: &str| Operator {
        foreign: Some(Box::new(Foreign::Custom {
            name: name.into(),
            version: 1,
            options: Vec::new(),
        })),
        ..Operator::new(Op::Foreign, Vec::new(), Vec::new())
    };
    let on_floats = Operator::new(Op::LogicalNot, vec![Some(graph.inputs[0])], Vec::new());
    graph.operators = vec![custom("Mfcc"), custom("FlexErf"), custom("Mfcc"), on_floats];

    let mut file = Vec::new();
    tflconv_schema::write(&model, &Vec::<Vec<u8>>::new(), &mut file).unwrap();
    let error = Model::from_bytes(&file).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    expect_test::expect![[r#"
        there are 3 obstacles:
          Mfcc (operator 0 of subgraph 0) and 1 more: this operator is not supported
          FlexErf (operator 1 of subgraph 0): a Flex operator needs TensorFlow; tflconv may make builtins of it
          LOGICAL_NOT (operator 3 of subgraph 0): operand 0 holds f32, but the kernel takes bool"#]].assert_eq(&error.to_string());
}
