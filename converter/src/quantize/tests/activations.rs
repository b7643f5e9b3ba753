//! Which tensors become integers, on what grids, and from what samples.

use super::*;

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
