mod bound;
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

#[test]
fn weights_shrink_in_every_subgraph_and_are_stored_once() {
    use DType::{F16, F32, I8};
    let shape = [20, 1, 32];
    let halves = convert_within(
        0.002,
        &recurrent(),
        &shape,
        &options(Quantization::Float16, &shape),
    );
    assert_eq!(halves.operand_types("DEQUANTIZE"), [[F16]; 2]);
    let bytes = convert_within(
        0.04,
        &recurrent(),
        &shape,
        &options(Quantization::Dynamic, &shape),
    );
    assert_eq!(bytes.operand_types("FULLY_CONNECTED"), [[F32, I8]; 3]);
    for (converted, size) in [(halves, 2048), (bytes, 1024)] {
        let sizes = converted.buffers.sizes();
        assert_eq!(
            sizes
                .into_iter()
                .filter(|&size| size >= 1024)
                .collect::<Vec<_>>(),
            [size]
        );
    }
}

#[test]
fn state_is_wide_and_counters_are_untouched() {
    use DType::{F32, I8, I16, I32};
    let shape = [20, 1, 32];
    let converted = convert_within(
        0.1,
        &recurrent(),
        &shape,
        &options(Quantization::Int8, &shape),
    );
    assert_eq!(
        converted.operand_types("WHILE")[0][..4],
        [F32, I8, I16, I32]
    );
    assert!(
        converted
            .operand_types("FULLY_CONNECTED")
            .iter()
            .all(|types| types[0] != F32 && types[1] == I8)
    );
    assert!(
        converted
            .notes
            .contains("output \"y\" of \"serving_default\" has a relative error of 0.0")
    );
    assert!(
        !converted.notes.contains("stay float"),
        "{}",
        converted.notes
    );
    let model = &converted.model;
    let body = model.subgraphs.last().unwrap();
    for (&argument, &next) in body.inputs.iter().zip(&body.outputs) {
        assert_eq!(
            body.tensors[argument].quantization,
            body.tensors[next].quantization
        );
    }
}

#[test]
fn what_stays_float_is_reported_with_its_reason() {
    let func = "func @f(%x: f32[8]) {
        %s = tfl.sin(%x); %first = tfl.gather(%x, i32(0)); %rare = tfl.greater(%first, f32(5.0))
        %y = tfl.if(%rare) then() { %t = tfl.tanh(%s); yield %t } else() { %m = tfl.mul(%s, f32(1e9)); yield %m }
        yield %y }";
    let converted = convert_within(1e-6, func, &[8], &options(Quantization::Int8, &[8]));
    for line in [
        "no integer kernel: GREATER",
        "SIN",
        "gave a range: TANH",
        "cannot hold the range: MUL",
    ] {
        assert!(
            converted.notes.contains(line),
            "{line:?} is not in {}",
            converted.notes
        );
    }
    assert_eq!(converted.run(&[8], &[6.0; 8]), [6f32.sin().tanh(); 8]);
}

#[test]
fn an_exit_test_keeps_its_precision() {
    let func = "func @f(%x: f32[1]) {
        %first = tfl.abs(%x); %y = tfl.while(%first)
          cond(%a) { %size = tfl.sum(%a, i32(0)); %go = tfl.greater(%size, f32(1e-7)); yield %go }
          body(%a) { %b = tfl.mul(%a, f32(0.7)); yield %b }
        yield %y }";
    let converted = convert_within(1e-6, func, &[1], &options(Quantization::Int8, &[1]));
    assert!(
        converted
            .notes
            .contains("the end of a loop depends on them"),
        "{}",
        converted.notes
    );
}

#[test]
fn a_sum_that_may_be_of_nothing_stays_float() {
    let func = "func @f(%x: f32[?,2]) { %y = tfl.sum(%x, i32(0)); yield %y }";
    let converted = convert_within(1e-6, func, &[3, 2], &options(Quantization::Int8, &[3, 2]));
    assert_eq!(converted.operand_types("SUM"), [[DType::F32, DType::I32]]);
}

#[test]
fn small_probabilities_get_more_bits() {
    let func =
        "func @f(%x: f32[8]) { %low = tfl.sub(%x, f32(6.0)); %y = tfl.logistic(%low); yield %y }";
    convert_within(0.03, func, &[8], &options(Quantization::Int8, &[8]));
}

#[test]
fn a_mask_does_not_coarsen_the_logits() {
    let func = "func @f(%x: f32[1,4]) {
        %scaled = tfl.mul(%x, f32(2.0)); %masked = tfl.add(%scaled, f32[4](0.0, -200.0, 0.0, 0.0))
        %y = tfl.softmax(%masked) {beta = 1.0}; yield %y }";
    convert_within(0.04, func, &[1, 4], &options(Quantization::Int8, &[1, 4]));
}

#[test]
fn a_variable_is_carried_in_integers() {
    let func = "variable @v: f32[8] = f32[8](0.25)
        func @f(%x: f32[8]) { %v: f32[8] = state.read @v(); %y = tfl.add(%v, %x); state.assign @v(%y); yield %y }";
    let converted = convert_within(0.001, func, &[8], &options(Quantization::Int8, &[8]));
    assert_eq!(
        converted.operand_types("ASSIGN_VARIABLE"),
        [[DType::Resource, DType::I16]; 2]
    );
}

#[test]
fn fake_quant_gives_the_grids_without_samples() {
    let func = "func @f(%x: f32[1,2]) {
        %a = tfl.fake_quant(%x) {min = -1.28, max = 1.27, bits = 8}
        %b = tfl.fully_connected(%a, f32[2,2](1.27, 0.5, -1.27, 1.0))
        %y = tfl.fake_quant(%b) {min = 0.0, max = 0.51, bits = 8}; yield %y }";
    let options = Options {
        quantization: Quantization::Int8,
        ..Options::default()
    };
    let converted = convert(func, &options).unwrap();
    let graph = &converted.model.subgraphs[0];
    let names: Vec<_> = graph
        .operators
        .iter()
        .map(|operator| operator.op.name())
        .collect();
    assert_eq!(names, ["QUANTIZE", "FULLY_CONNECTED", "DEQUANTIZE"]);
    let found = converted.run(&[1, 2], &[0.2, 0.1]);
    assert!(
        (found[0] - 0.304).abs() < 1e-6 && found[1] == 0.0,
        "{found:?}"
    );
}

#[test]
fn relu6_keeps_its_grid_on_micro() {
    let func = "func @f(%x: f32[8]) { %t = tfl.abs(%x); %y = tfl.relu6(%t); yield %y }";
    let options = Options {
        target: Target::Micro,
        ..options(Quantization::Int8, &[8])
    };
    let converted = convert_within(0.02, func, &[8], &options);
    let graph = &converted.model.subgraphs[0];
    let relu6 = graph
        .operators
        .iter()
        .find(|operator| operator.op == Op::Relu6)
        .unwrap();
    let [operand, result] =
        [relu6.inputs[0].unwrap(), relu6.outputs[0]].map(|x| &graph.tensors[x].quantization);
    assert!(operand.is_some() && operand == result);
}

#[test]
fn bytes_are_widened_without_quantize() {
    let func = "variable @v: f32[1,2] = f32[1,2](0.25)
        func @f(%x: f32[1,2]) {
          %h = tfl.fully_connected(%x, f32[2,2](1.0, -0.5, -1.0, 0.5)) {activation = relu}
          %v: f32[1,2] = state.read @v(); %y = tfl.add(%v, %h); state.assign @v(%y); yield %y }";
    let converted = convert_within(0.02, func, &[1, 2], &options(Quantization::Int8, &[1, 2]));
    assert_eq!(converted.operand_types("QUANTIZE"), [[DType::F32]]);
    assert_eq!(converted.operand_types("CAST"), [[DType::I8]]);
}

#[test]
fn ends_become_integers_on_request() {
    let func = "func @f(%x: f32[8]) { %y = tfl.logistic(%x); yield %y }";
    let options = Options {
        input_type: EndType::Uint8,
        output_type: EndType::Int8,
        ..options(Quantization::Int8, &[8])
    };
    let converted = convert(func, &options).unwrap();
    let model = converted.load();
    let signature = &model.signatures()[0];
    assert_eq!(
        (&*signature.inputs[0].name, signature.inputs[0].dtype),
        ("x", DType::U8)
    );
    assert_eq!(
        (
            signature.outputs[0].dtype,
            signature.outputs[0].quantization
        ),
        (DType::I8, Some((1.0 / 256.0, -128)))
    );
    assert!(
        converted.notes.contains("relative error of 0.00"),
        "{}",
        converted.notes
    );
}

#[test]
fn bad_samples_are_refused_by_file_and_tensor() {
    let refusal = |arrays: Option<Vec<(&str, Tensor)>>| {
        let sample = |arrays: Vec<(&str, Tensor)>| {
            Sample::new(
                "a.npz",
                arrays.into_iter().map(|(key, x)| (key.into(), x)).collect(),
            )
        };
        let options = Options {
            quantization: Quantization::Int8,
            calibration: arrays.map(sample).into_iter().collect(),
            ..Options::default()
        };
        convert(
            "func @f(%x: f32[2]) { %y = tfl.tanh(%x); yield %y }",
            &options,
        )
        .err()
        .unwrap()
        .to_string()
    };
    let messages = [
        refusal(None),
        refusal(Some(vec![])),
        refusal(Some(vec![("z", tensor(&[2], &[0.0; 2]))])),
        refusal(Some(vec![("x", tensor(&[3], &[0.0; 3]))])),
        refusal(Some(vec![("x", tensor(&[2], &[0.0, f32::NAN]))])),
        refusal(Some(vec![(
            "x",
            Tensor::from_bytes(DType::U8, &[2], &[0; 2]).unwrap(),
        )])),
    ];
    expect![[r#"
        --quantize int8 needs typical inputs, given with --calibration, or a model with FakeQuant nodes
        calibration sample a.npz: it has no arrays, but "serving_default" takes "x": f32[2]
        calibration sample a.npz: it has the arrays ["z"], but "serving_default" takes "x": f32[2]
        calibration sample a.npz: input "x" is f32[3], but the model expects f32[2]
        calibration sample a.npz: input "x" has a value that is not finite
        calibration sample a.npz: input "x" is u8[2], but the model expects f32[2]"#]]
    .assert_eq(&messages.join("\n"));
}

#[test]
fn float16_widens_in_the_region_that_reads() {
    let func = "func @f(%x: f32[1,128]) { %y = tfl.while(%x)
        cond(%a) { %low = tfl.less(%a, f32[1,128](9.0)); %go = tfl.reduce_all(%low, i32[2](0, 1)); yield %go }
        body(%a) { %b = tfl.fully_connected(%a, f32[128,128](0.5)); yield %b }
        yield %y }";
    let options = Options {
        quantization: Quantization::Float16,
        ..Options::default()
    };
    check(
        func,
        &options,
        expect![[r#"
        func @f(%0: f32[1,128]) {
          %1: f32[1,128] = tfl.while(%0)
            cond(%2: f32[1,128]) {
              %3: bool[1,128] = tfl.less(%2, f32(9.0))
              %4: bool = tfl.reduce_all(%3, i32[2](0, 1))
              yield %4
            }
            body(%5: f32[1,128]) {
              %6: f32[128,128] = tfl.dequantize(f16[128,128](0.5))
              %7: f32[1,128] = tfl.fully_connected(%5, %6)
              yield %7
            }
          yield %1
        }
    "#]],
    );
}

#[test]
fn dynamic_weights_are_read_as_bytes_and_tables_widened_by_the_row() {
    let func = "func @f(%x: i32[3]) { %rows = tfl.gather(f32[16,256](0.25), %x); yield %rows }";
    let table = format!("f32[2,256]({})", ["127.0, -1.0"; 256].join(", "));
    let func = func.replace("f32[16,256](0.25)", &table).replace(
        "yield %rows",
        "%y = tfl.fully_connected(%rows, f32[2,256](254.0)); yield %y",
    );
    let options = Options {
        quantization: Quantization::Dynamic,
        ..Options::default()
    };
    let text = convert(&func, &options).unwrap().text;
    let text = text.replace(&["127, -1"; 256].join(", "), "127, -1, ...");
    expect![[r#"
        signature "serving_default" = @f("x") -> ("y")

        func @f(%0: i32[3]) {
          %c0 = i8[2,256]<1.0:0>(127, -1, ...)
          %1: i8[3,256]<1.0:0> = tfl.gather(%c0, %0)
          %2: f32[3,256] = tfl.dequantize(%1)
          %3: f32[3,1] = tfl.gather(f32[2,1](1.0), %0)
          %4: f32[3,256] = tfl.mul(%2, %3)
          %5: f32[3,2] = tfl.fully_connected(%4, i8[2,256]<axis 0, 2.0:0, 2.0:0>(127)) {asymmetric_inputs = true}
          yield %5
        }
    "#]].assert_eq(&text);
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

#[test]
fn int8_converts_at_the_edges_of_what_has_integer_kernels() {
    let func = "func @f(%x: f32[1,2]) {
        %a = tfl.fully_connected(%x, f32[2,2](127.0, 0.0, 0.0, 63.5), f32[2](0.0, 127.5))
        %b = tfl.sin(%a); %y = tfl.reshape(%b, i32[1](2)); yield %y }";
    check(
        func,
        &int8_options(&[1, 2], &[0.0, 255.0]),
        expect![[r#"
        func @f(%0: f32[1,2]) {
          %1: i8[1,2]<1.0:-128> = tfl.quantize(%0) {to = i8}
          %2: i8[1,2]<64.0:-128> = tfl.fully_connected(%1, i8[2,2]<axis 0, 1.0:0, 0.5:0>(127, 0, 0, 127), i32[2]<axis 0, 1.0:0, 0.5:0>(0, 255))
          %3: f32[1,2] = tfl.dequantize(%2)
          %4: f32[1,2] = tfl.sin(%3)
          %5: f32[2] = tfl.reshape(%4, i32[1](2))
          yield %5
        }
    "#]],
    );
}

#[test]
fn what_a_loop_only_reads_is_converted_before_it() {
    let func = "func @f(%x: f32[2]) { %n, %y = tfl.while(i32(0), f32[2](0.0))
        cond(%k, %sum) { %go = tfl.less(%k, i32(1000)); yield %go }
        body(%k, %sum) { %l = tfl.add(%k, i32(1)); %next = tfl.add(%sum, %x); yield %l, %next }
        yield %y }";
    let options = Options {
        optimize: false,
        ..int8_options(&[2], &[-1.0, 3.0])
    };
    check(
        func,
        &options,
        expect![[r#"
        func @f(%0: f32[2]) {
          %1: i16[2]<0.00018311106:0> = tfl.quantize(%0) {to = i16}
          %2: i32, %3: i16[2]<0.18311106:0> = tfl.while(i32(0), i16[2]<0.18311106:0>(0))
            cond(%4: i32, %5: i16[2]<0.18311106:0>) {
              %6: bool = tfl.less(%4, i32(1000))
              yield %6
            }
            body(%7: i32, %8: i16[2]<0.18311106:0>) {
              %9: i32 = tfl.add(%7, i32(1))
              %10: i16[2]<0.18311106:0> = tfl.add(%8, %1)
              yield %9, %10
            }
          %11: f32[2] = tfl.dequantize(%3)
          yield %11
        }
    "#]],
    );
}

#[test]
fn values_that_swap_slots_have_ranges() {
    let func = "func @f(%x: f32[8]) { %t = tfl.tanh(%x); %u = tfl.abs(%x); %n, %y, %z = tfl.while(i32(0), %t, %u)
        cond(%k, %a, %b) { %go = tfl.less(%k, i32(5)); yield %go }
        body(%k, %a, %b) { %l = tfl.add(%k, i32(1)); yield %l, %b, %a }
        yield %y }";
    let options = Options {
        optimize: false,
        ..options(Quantization::Int8, &[8])
    };
    let converted = convert_within(0.02, func, &[8], &options);
    assert!(!converted.operand_types("WHILE")[0].contains(&DType::F32));
}

#[test]
fn what_is_quantized_already_keeps_its_numbers() {
    let func = "func @f(%x: f32[2]) {
        %q: u8[2]<0.5:3> = tfl.quantize(%x) {to = u8}; %r: u8[2]<0.25:0> = tfl.relu(%q)
        %d: f32[2] = tfl.dequantize(%r); %y = tfl.sin(%d); yield %y }";
    let plain = convert(func, &Options::default()).unwrap();
    for mode in [
        Quantization::Float16,
        Quantization::Dynamic,
        Quantization::Int8,
    ] {
        let converted = convert(func, &options(mode, &[2])).unwrap();
        assert_eq!(converted.text, plain.text);
        assert_eq!(converted.run(&[2], &[-1.0, 1.1]), [0.0, 1f32.sin()]);
    }
}

#[test]
fn what_only_a_branch_reads_is_converted_in_it() {
    let func =
        "func @f(%x: f32[2]) { %first = tfl.gather(%x, i32(0)); %c = tfl.less(%first, f32(0.0))
        %y = tfl.if(%c) then() { %t = tfl.tanh(%x); yield %t } else() { %s = tfl.sin(%x); yield %s }
        yield %y }";
    let converted = convert(func, &int8_options(&[2], &[-1.0, 3.0])).unwrap();
    assert!(converted.text.find("tfl.if") < converted.text.find("tfl.quantize"));
    assert!((converted.run(&[2], &[-1.0, 3.0])[0] - (-1f32).tanh()).abs() < 0.01);
}

/// A small signal rides on a large offset, which 8 bits cannot resolve.
const OFFSET: &str =
    "func @f(%x: f32[16]) { %high = tfl.add(%x, f32(300.0)); %same = tfl.abs(%high)
    %low = tfl.sub(%same, f32(300.0)); %y = tfl.tanh(%low); yield %y }";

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

#[test]
fn a_search_that_ranks_nans_needs_no_floats() {
    let text = "signature \"s\" = @f(\"x\") -> (\"y\")
        func @f(%input: f32[1,8]) {
          %x = tfl.tanh(%input)
          %is_number = tfl.equal(%x, %x)
          %bounded = tfl.minimum(%x, f32(3.4028235e38))
          %ranked = tfl.select_v2(%is_number, %bounded, f32(inf))
          %y = tfl.arg_max(%ranked, i32(1)) {index_type = i32}
          yield %y
        }";
    let options = Options {
        integer_only: true,
        max_error: f64::INFINITY,
        ..options(Quantization::Int8, &[1, 8])
    };
    let module = pipeline::compile_text(text, &mut Context::new(&options)).unwrap();
    assert!(!module.to_string().contains("select"), "{module}");
}
