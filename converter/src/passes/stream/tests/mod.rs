//! Streamed files against the whole-sequence files of the same functions.

mod networks;

use std::collections::BTreeSet;

use tflconv_runtime::{Interpreter, Model, Tensor};
use tflconv_schema::{DType, Dim};

use super::feed::take_frames;
use super::info::StreamInfo;
use crate::context::Context;
use crate::error::Result;
use crate::ir::{Function, Module, Signature, text};
use crate::{Options, Quantization, Sample, Target, export, pipeline};
use networks::{CHANGING, CHANNELS, KEEPING, Network};

const KEY: &str = "serving_default";

/// A multiple of every chunk that is tried.
const LENGTH: usize = 72;

/// Its inputs are `x0`, `x1`... and its outputs `y0`, `y1`...
fn module_of(func: Function) -> Module {
    let body = &func[func.body];
    let names =
        |letter: char, count: usize| (0..count).map(|index| format!("{letter}{index}")).collect();
    let signature = Signature {
        key: KEY.into(),
        function: "f".into(),
        inputs: names('x', body.args.len()),
        outputs: names('y', body.yields.len()),
    };
    Module {
        functions: [("f".into(), func)].into(),
        signatures: vec![signature],
        ..Module::default()
    }
}

fn parse(func: &str) -> Module {
    let parsed = text::parse(func).unwrap();
    let typed = crate::build::rebuild(&parsed.functions["f"], |r, b, op| r.copy(b, op)).unwrap();
    Module {
        resources: parsed.resources,
        ..module_of(typed)
    }
}

fn convert(module: &Module, options: &Options) -> Result<Model> {
    let mut module = module.clone();
    pipeline::compile(&mut module, &mut Context::new(options))?;
    let (mut model, mut buffers) = export::export(&module)?;
    export::finish(&mut model, &mut buffers, &module)?;
    let mut file = Vec::new();
    tflconv_schema::write(&model, &buffers, &mut file).unwrap();
    Ok(Model::from_bytes(&file).unwrap())
}

fn streaming(chunk: Option<usize>) -> Options {
    Options {
        stream: vec![("x0".into(), 1)],
        chunk,
        ..Options::default()
    }
}

fn info(model: &Model) -> StreamInfo {
    StreamInfo::of_file(model.bytes()).unwrap()
}

fn noise(shape: &[usize]) -> Tensor {
    let count: usize = shape.iter().product();
    let values: Vec<f32> = (0..count)
        .map(|index| ((index * index + count) as f32).sin())
        .collect();
    Tensor::from_bytes(DType::F32, shape, bytemuck::cast_slice(&values)).unwrap()
}

fn floats(tensor: &Tensor) -> &[f32] {
    tensor.view().elements().unwrap()
}

/// Runs both files on `inputs`, and returns the largest difference, which is infinite if a delay is not zeros.
fn difference(whole: &Model, streamed: &Model, inputs: &[(String, Tensor)]) -> f32 {
    let mut reference = Interpreter::new(whole).unwrap();
    for (name, tensor) in inputs {
        reference.set_input(name, tensor.view()).unwrap();
    }
    reference.invoke().unwrap();

    // The second stream is the one that counts, so `reset` is tested too.
    let info = info(streamed);
    let mut interpreter = Interpreter::new(streamed).unwrap();
    info.run(&mut interpreter, KEY, inputs).unwrap();
    let results = info.run(&mut interpreter, KEY, inputs).unwrap();

    let mut largest: f32 = 0.0;
    for (output, (_, mut found)) in info.signatures[0].outputs.iter().zip(results) {
        let mut wanted = super::feed::copied(reference.output(&output.name).unwrap()).unwrap();
        if let Some(time) = output.time {
            let count = (found.shape()[time.axis] - time.delay).min(wanted.shape()[time.axis]);
            assert!(count > 1, "no frames are left to compare");
            if floats(&take_frames(&found, time.axis, 0..time.delay).unwrap())
                .iter()
                .any(|&early| early != 0.0)
            {
                return f32::INFINITY;
            }
            found = take_frames(&found, time.axis, time.delay..time.delay + count).unwrap();
            wanted = take_frames(&wanted, time.axis, 0..count).unwrap();
        }

        assert_eq!(found.shape(), wanted.shape());
        for (found, wanted) in floats(&found).iter().zip(floats(&wanted)) {
            let error = (found - wanted).abs() / wanted.abs().max(1.0);
            largest = if error.is_nan() {
                f32::INFINITY
            } else {
                largest.max(error)
            };
        }
    }
    largest
}

/// Returns the names of the layers.
fn check_network(seed: u64) -> Vec<&'static str> {
    let batch = 1 + seed as usize % 2;
    let is_fixed = seed % 3 == 2;
    let (func, names) = Network::generate(
        seed,
        batch as i64,
        if is_fixed {
            LENGTH.into()
        } else {
            Dim::Unknown
        },
    )
    .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    let module = module_of(func);
    let whole = convert(&module, &Options::default()).unwrap();
    let stream = |options: &Options| {
        convert(&module, options).unwrap_or_else(|error| panic!("seed {seed}, {names:?}: {error}"))
    };

    let smallest = stream(&streaming(None));
    let unit = info(&smallest).signatures[0].chunk;
    let larger = Options {
        external_state: seed.is_multiple_of(5),
        optimize: !seed.is_multiple_of(7),
        ..streaming(Some(unit * (2 + seed as usize / 2 % 2)))
    };
    for streamed in [smallest, stream(&larger)] {
        let lengths = if is_fixed {
            &[LENGTH][..]
        } else {
            &[LENGTH, 2 * LENGTH]
        };
        for &length in lengths {
            let inputs = [("x0".into(), noise(&[batch, length, CHANNELS as usize]))];
            let error = difference(&whole, &streamed, &inputs);
            assert!(
                error < 1e-4,
                "seed {seed}, {names:?}: off by {error} with {:?}",
                info(&streamed)
            );
        }
    }
    names
}

/// `STREAM_SEEDS=1000` tries more.
#[test]
fn random_networks_agree_with_their_whole_sequences() {
    let seeds = std::env::var("STREAM_SEEDS").map_or(24, |count| count.parse().unwrap());
    let seen: BTreeSet<&str> = (0..seeds).flat_map(check_network).collect();
    for (name, _) in KEEPING.iter().chain(CHANGING) {
        assert!(seen.contains(name), "no network has the layer {name}");
    }
}

const CONVOLUTION: &str = "{padding = valid, stride_w = 1, stride_h = 1}";

/// The chunk, and the frames and the delay of the first output, of a function of `f32[1,?,1,1]` that is checked to stream right.
fn timing(body: &str) -> [usize; 3] {
    let module = parse(&format!("func @f(%x: f32[1,?,1,1]) {{ {body}; yield %y }}"));
    let streamed = convert(&module, &streaming(None)).unwrap();
    let whole = convert(&module, &Options::default()).unwrap();
    assert!(
        difference(
            &whole,
            &streamed,
            &[("x0".into(), noise(&[1, LENGTH, 1, 1]))]
        ) < 1e-5
    );

    let signature = &info(&streamed).signatures[0];
    let time = signature.outputs[0].time.unwrap();
    [signature.chunk, time.frames, time.delay]
}

#[test]
fn outputs_are_no_later_than_they_must_be() {
    let filter = "f32[1,3,1,1](1.0, 2.0, 4.0)";
    let padded = |pad: &str, before: i64, after: i64| {
        timing(&format!(
            "%p = tfl.{pad}(%x, i32[4,2](0, 0, {before}, {after}, 0, 0, 0, 0)); %y = tfl.conv_2d(%p, {filter}) {CONVOLUTION}"
        ))
    };
    assert_eq!(padded("pad", 2, 0), [1, 1, 0]);
    assert_eq!(padded("pad", 1, 1), [1, 1, 1]);
    assert_eq!(padded("pad", 5, 0), [1, 1, 0]);
    assert_eq!(padded("mirror_pad", 1, 1), [1, 1, 1]);
    assert_eq!(
        timing(&format!(
            "%y = tfl.conv_2d(%x, {filter}) {{padding = valid, stride_w = 1, stride_h = 3}}"
        )),
        [3, 1, 0]
    );
    assert_eq!(
        timing(&format!(
            "%y = tfl.conv_2d(%x, {filter}) {{padding = same, stride_w = 1, stride_h = 2}}"
        )),
        [2, 1, 1]
    );
    assert_eq!(timing("%y = tfl.reshape(%x, i32[2](-1, 4))"), [4, 1, 0]);
}

/// Checks a function of `x`, which has the type `ty`, on an input of `shape`.
fn assert_streams(ty: &str, shape: &[usize], body: &str) {
    let module = parse(&format!("func @f(%x: {ty}) {{ {body}; yield %y }}"));
    let streamed = convert(&module, &streaming(None)).unwrap();
    let whole = convert(&module, &Options::default()).unwrap();
    assert!(info(&streamed).signatures[0].outputs[0].time.is_some());
    assert!(
        difference(&whole, &streamed, &[("x0".into(), noise(shape))]) < 1e-5,
        "{body}"
    );
}

#[test]
fn layers_that_are_written_out_for_each_frame_stream() {
    let frames = "%a = tfl.gather(%x, i32(0)) {axis = 1}; %b = tfl.gather(%x, i32(1)) {axis = 1}; %c = tfl.gather(%x, i32(2)) {axis = 1}";
    let distributed = "%p = tfl.tanh(%a); %q = tfl.tanh(%b); %r = tfl.tanh(%c); %y = tfl.pack(%p, %q, %r) {count = 3, axis = 1}";
    assert_streams(
        "f32[1,3,2]",
        &[1, 3, 2],
        &format!("{frames}; {distributed}"),
    );
    let repeated = "%a, %b, %c = tfl.split(i32(1), %x) {count = 3}; %y = tfl.concatenation(%a, %a, %b, %b, %c, %c) {axis = 1}";
    assert_streams("f32[1,3,2]", &[1, 3, 2], repeated);
}

#[test]
fn tensors_of_the_length_become_frames() {
    let shape = "%s = tfl.shape(%x) {index_type = i32}";
    let table = "%t = tfl.slice(f32[1,4](1.0, 5.0, 2.0, 7.0), i32[2](0), %s); %y = tfl.add(%x, %t)";
    assert_streams("f32[1,?]", &[1, 4], &format!("{shape}; {table}"));
    let filled = "%flat = tfl.reshape(%x, i32[1](-1)); %n = tfl.shape(%flat) {index_type = i32}; %ones = tfl.fill(%n, f32(1.5))
                  %sum = tfl.add(%flat, %ones); %y = tfl.reshape(%sum, %s)";
    assert_streams("f32[3,?]", &[3, 6], &format!("{shape}; {filled}"));
}

#[test]
fn the_first_frames_can_be_split_off() {
    let body = "%first, %rest = tfl.split_v(%x, i32[2](1, -1), i32(1)) {count = 2}; %y = tfl.sub(%rest, %first)";
    assert_streams("f32[1,?]", &[1, 8], body);
}

#[test]
fn pixel_shuffles_change_the_rate() {
    let body = "%down = tfl.space_to_depth(%x) {block = 2}; %sums = tfl.cumsum(%down, i32(1)); %y = tfl.depth_to_space(%sums) {block = 2}";
    assert_streams("f32[1,?,2,1]", &[1, 8, 2, 1], body);
}

#[test]
fn several_inputs_stream_together_and_the_others_stay() {
    let module = parse(
        "func @f(%a: f32[1,?,2], %b: f32[?,2], %gain: f32[2]) {
           %sums = tfl.cumsum(%b, i32(0)); %both = tfl.add(%a, %sums); %y = tfl.mul(%both, %gain); yield %y }",
    );
    let options = Options {
        stream: vec![("x0".into(), 1), ("x1".into(), 0)],
        ..streaming(Some(3))
    };
    let inputs = [
        ("x0".into(), noise(&[1, 12, 2])),
        ("x1".into(), noise(&[12, 2])),
        ("x2".into(), noise(&[2])),
    ];
    let whole = convert(&module, &Options::default()).unwrap();
    assert!(difference(&whole, &convert(&module, &options).unwrap(), &inputs) < 1e-5);
}

#[test]
fn a_table_of_positions_serves_until_it_runs_out() {
    let module =
        parse("func @f(%x: f32[1,4]) { %y = tfl.add(%x, f32[4](1.0, 5.0, 2.0, 7.0)); yield %y }");
    let streamed = convert(&module, &streaming(Some(2))).unwrap();
    let whole = convert(&module, &Options::default()).unwrap();
    assert_eq!(
        difference(&whole, &streamed, &[("x0".into(), noise(&[1, 4]))]),
        0.0
    );

    let mut interpreter = Interpreter::new(&streamed).unwrap();
    let error = info(&streamed)
        .run(&mut interpreter, KEY, &[("x0".into(), noise(&[1, 6]))])
        .unwrap_err();
    assert!(
        error.to_string().contains("longer than the model's table"),
        "{error}"
    );
}

#[test]
fn a_fused_lstm_streams() {
    let gates = |shape: &str, rest: &str| {
        (1..=4)
            .map(|gate| format!("f32{shape}(0.{gate}{rest})"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let [from_input, from_state, biases] = [
        gates("[2,1]", ", -0.7"),
        gates("[2,2]", ", 0.5, -0.6, 0.2"),
        gates("[2]", ", 0.3"),
    ];
    let [absent, zeros] = ["f32[0]()", "f32[1,2](0.0)"];
    let module = parse(&format!(
        "func @f(%x: f32[1,12,1]) {{
           %y = tfl.unidirectional_sequence_lstm(%x, {from_input}, {from_state}, {absent}, {absent}, {absent}, {biases},
             {absent}, {absent}, {zeros}, {zeros}, {absent}, {absent}, {absent}, {absent}) {{activation = tanh, cell_clip = 0.2}}
           yield %y }}"
    ));
    let whole = convert(&module, &Options::default()).unwrap();
    let streamed = convert(&module, &streaming(Some(3))).unwrap();
    assert!(difference(&whole, &streamed, &[("x0".into(), noise(&[1, 12, 1]))]) < 1e-5);
}

#[test]
fn whole_sequences_calibrate_a_stream_for_a_microcontroller() {
    let module = parse(&format!(
        "func @f(%x: f32[1,?,1,1]) {{ %y = tfl.conv_2d(%x, f32[1,3,1,1](0.5, -0.25, 0.75), f32[1](0.5)) {CONVOLUTION}; yield %y }}"
    ));
    let whole = convert(&module, &Options::default()).unwrap();
    let sequence = || noise(&[1, LENGTH, 1, 1]);
    for external_state in [false, true] {
        let options = Options {
            quantization: Quantization::Int8,
            calibration: vec![Sample::positional("a sequence", vec![sequence()])],
            target: Target::Micro,
            external_state,
            ..streaming(Some(2))
        };
        let streamed = convert(&module, &options).unwrap();
        assert!(difference(&whole, &streamed, &[("x0".into(), sequence())]) < 0.03);
        // Two frames of one byte, and the count of calls.
        assert_eq!(info(&streamed).state_bytes, 2 + 4);
    }
}

#[test]
fn any_variable_can_be_external() {
    let module = parse(
        "variable @total: f32[2] = f32[2](1.0, 2.0)
         func @f(%x: f32[2]) { %old: f32[2] = state.read @total(); %new = tfl.add(%old, %x); state.assign @total(%new); yield %old }",
    );
    let model = convert(
        &module,
        &Options {
            external_state: true,
            ..Options::default()
        },
    )
    .unwrap();
    let mut interpreter = Interpreter::new(&model).unwrap();
    let [x, total] = [[10.0f32, 20.0], [3.0, 4.0]];
    for (name, values) in [("x0", &x), ("total_in", &total)] {
        interpreter
            .set_input(
                name,
                tflconv_runtime::TensorView::new(&[2], values).unwrap(),
            )
            .unwrap();
    }
    interpreter.invoke().unwrap();
    assert_eq!(
        interpreter.output("y0").unwrap().elements::<f32>().unwrap(),
        total
    );
    assert_eq!(
        interpreter
            .output("total_out")
            .unwrap()
            .elements::<f32>()
            .unwrap(),
        [13.0, 24.0]
    );

    interpreter.select_signature("reset").unwrap();
    interpreter.invoke().unwrap();
    assert_eq!(
        interpreter
            .output("total_out")
            .unwrap()
            .elements::<f32>()
            .unwrap(),
        [1.0, 2.0]
    );
}

#[test]
fn what_needs_the_end_of_the_stream_is_refused_with_its_node() {
    let cases = [
        ("%y = tfl.reverse_v2(%x, i32[1](1)) at \"back\"", "node \"back\": it reverses time"),
        (
            "%m = tfl.mean(%x, i32[1](1)) {keep_dims = true} at \"average\"; %y = tfl.sub(%x, %m) at \"centred\"",
            "node \"centred\": each frame needs the result of node \"average\"",
        ),
        ("%y = tfl.softmax(%x) {beta = 1.0} at \"shares\"", "node \"shares\": SOFTMAX works across the frames"),
        ("%y = tfl.concatenation(%x, %x) {axis = 1} at \"twice\"", "one sequence after the end of another"),
        ("%y = tfl.cumsum(%x, i32(1)) {reverse = true}", "needs the end of the stream"),
        ("%y = tfl.reshape(%x, i32[2](2, -1))", "a fixed number of parts"),
        (
            "%s = tfl.shape(%x) {index_type = i32}; %n = tfl.gather(%s, i32(1)); %f = tfl.cast(%n) {to = f32} at \"length\"
             %y = tfl.div(%x, %f)",
            "node \"length\", which depends on the length of the whole stream",
        ),
        (
            "%c = tfl.reshape(%x, i32[2](-1, 1)); %s = tfl.batch_matmul(%c, %c) {adj_y = true}
             %w = tfl.softmax(%s) {beta = 1.0}; %y = tfl.batch_matmul(%w, %c)",
            "attends to all later ones",
        ),
    ];
    for (body, words) in cases {
        let module = parse(&format!("func @f(%x: f32[1,?]) {{ {body}; yield %y }}"));
        let Err(error) = convert(&module, &streaming(None)) else {
            panic!("{body} streams")
        };
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_chunk_that_does_not_fit_is_refused_with_those_that_do() {
    let module =
        parse("func @f(%x: f32[1,?]) { %y = tfl.reshape(%x, i32[3](1, -1, 6)); yield %y }");
    let Err(error) = convert(&module, &streaming(Some(4))) else {
        panic!("it streams")
    };
    assert_eq!(
        error.to_string(),
        "--chunk 4 does not fit the model's strides; the sizes that do are 6, 12, 18 and so on"
    );
}
