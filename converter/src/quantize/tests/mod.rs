//! What the tests of the quantizer share.

mod activations;
mod bound;
mod control_flow;
mod lstm;
mod weights;

use expect_test::{Expect, expect};
use tflconv_runtime::{Interpreter, Tensor, TensorView};
use tflconv_schema::model::{Model, Operator};
use tflconv_schema::{BufferSource, Op};

use super::*;
use crate::export::{Buffers, export};
use crate::{Sample, Target, pipeline};

/// Numbers between -1 and 1 that follow no pattern.
fn noise(count: usize, seed: usize) -> Vec<f32> {
    (0..count)
        .map(|index| ((index * index + seed * 31 + index * seed) as f32).sin())
        .collect()
}

fn weights(rows: usize, columns: usize) -> String {
    let values: Vec<_> = noise(rows * columns, rows)
        .iter()
        .map(|value| format!("{:?}", value / 3.0))
        .collect();
    format!("f32[{rows},{columns}]({})", values.join(", "))
}

fn tensor(shape: &[usize], values: &[f32]) -> Tensor {
    Tensor::from_bytes(DType::F32, shape, bytemuck::cast_slice(values)).unwrap()
}

fn options(quantization: Quantization, shape: &[usize]) -> Options {
    let sample = |seed| {
        Sample::positional(
            format!("s{seed}"),
            vec![tensor(shape, &noise(shape.iter().product(), seed))],
        )
    };
    Options {
        quantization,
        calibration: (0..4).map(sample).collect(),
        ..Options::default()
    }
}

struct Converted {
    /// The IR after the stage `quantize`.
    text: String,
    model: Model,
    buffers: Buffers,
    notes: String,
}

fn convert(func: &str, options: &Options) -> Result<Converted> {
    let source = format!("signature \"serving_default\" = @f(\"x\") -> (\"y\")\n{func}");
    check_options(options)?;

    let mut text = String::new();
    let mut observer = |stage: &str, module: &Module| {
        if stage == "quantize" {
            text = module.to_string();
        }
    };
    let mut cx = Context::new(options).observed_by(&mut observer);
    let module = pipeline::compile_text(&source, &mut cx)?;
    let notes = cx.notes.join("\n");

    let (model, buffers) = export(&module)?;
    Ok(Converted {
        text,
        model,
        buffers,
        notes,
    })
}

/// Compares the IR after the stage `quantize`, less its signature, with `expected`.
fn check(func: &str, options: &Options, expected: Expect) {
    let text = convert(func, options).unwrap().text;
    assert_eq!(crate::ir::text::parse(&text).unwrap().to_string(), text);
    expected.assert_eq(&text[text.find("func").unwrap()..]);
}

impl Converted {
    fn load(&self) -> tflconv_runtime::Model {
        let mut file = Vec::new();
        tflconv_schema::write(&self.model, &self.buffers, &mut file).unwrap();
        tflconv_runtime::Model::from_bytes(&file).unwrap()
    }
    fn run(&self, shape: &[usize], x: &[f32]) -> Vec<f32> {
        let mut interpreter = Interpreter::new(&self.load()).unwrap();
        interpreter
            .set_input("x", TensorView::new(shape, x).unwrap())
            .unwrap();
        interpreter.invoke().unwrap();
        interpreter
            .output("y")
            .unwrap()
            .elements()
            .unwrap()
            .to_vec()
    }

    /// The operand types of each operator of that name.
    fn operand_types(&self, name: &str) -> Vec<Vec<DType>> {
        let types = self.model.subgraphs.iter().flat_map(|graph| {
            let types = |operator: &Operator| {
                operator
                    .inputs
                    .iter()
                    .flatten()
                    .map(|&x| graph.tensors[x].dtype)
                    .collect()
            };
            graph
                .operators
                .iter()
                .filter(|operator| operator.op.name() == name)
                .map(types)
        });
        types.collect()
    }
}

/// Converts `func`, and requires its result on a sample to be near the float model's.
fn convert_within(limit: f32, func: &str, shape: &[usize], options: &Options) -> Converted {
    let converted = convert(func, options).unwrap();
    let x = noise(shape.iter().product(), 1);
    let exact = convert(func, &Options::default()).unwrap().run(shape, &x);
    let found = converted.run(shape, &x);
    let error: f32 = exact
        .iter()
        .zip(found)
        .map(|(exact, found)| (exact - found).powi(2))
        .sum();
    let error = (error / exact.iter().map(|value| value * value).sum::<f32>()).sqrt();
    assert!(error < limit, "the relative error is {error}");
    converted
}

/// A cell that adds up small terms, beside a float counter. It uses one matrix before and in the loop.
fn recurrent() -> String {
    format!(
        "func @f(%x: f32[20,1,32]) {{
           %w = {}
           %k, %t, %h, %c = tfl.while(i32(0), f32(0.0), f32[1,32](0.0), f32[1,32](0.0))
             cond(%k, %t, %h, %c) {{ %go = tfl.less(%t, f32(9.9)); yield %go }}
             body(%k, %t, %h, %c) {{
               %row = tfl.gather(%x, %k); %a = tfl.fully_connected(%row, %w); %b = tfl.fully_connected(%h, %w)
               %sum = tfl.add(%a, %b); %gate = tfl.logistic(%sum); %term = tfl.mul(%gate, %row)
               %d = tfl.add(%c, %term); %g = tfl.tanh(%d)
               %l = tfl.add(%k, i32(1)); %u = tfl.add(%t, f32(0.5)); yield %l, %u, %g, %d }}
           %y = tfl.fully_connected(%h, %w); yield %y }}",
        weights(32, 32)
    )
}

/// One sample, of values that give round scales.
fn int8_options(shape: &[usize], x: &[f32]) -> Options {
    let calibration = vec![Sample::positional("s", vec![tensor(shape, x)])];
    Options {
        quantization: Quantization::Int8,
        calibration,
        ..Options::default()
    }
}

fn with_samples(count: usize, quantization: Quantization, shape: &[usize]) -> Options {
    let sample = |seed| {
        Sample::positional(
            format!("s{seed}"),
            vec![tensor(shape, &noise(shape.iter().product(), seed))],
        )
    };
    Options {
        quantization,
        calibration: (0..count).map(sample).collect(),
        ..Options::default()
    }
}

fn refusal(func: &str, options: &Options) -> String {
    convert(func, options)
        .err()
        .expect("it is refused")
        .to_string()
}
