//! Each instruction set that this CPU has against the plain kernels, at sizes around the vector
//! widths.

use super::Resources;
use crate::plain::evaluate_on;
use crate::simd::{InstructionSet, Simd};
use crate::testing::{assert_close, layout, noise, op, operand, tensor};
use crate::{DType, Tensor};

const SIZES: [usize; 9] = [1, 3, 4, 7, 8, 17, 32, 49, 150];

/// An operand that is only a type, such as `f32[2,3]`, is filled with noise.
fn agree(op_text: &str, operands: &str) {
    let operand_of = |(seed, text): (usize, &str)| match text.trim().contains(' ') {
        true => tensor(text),
        false => noise(&layout(text.trim()).1, seed),
    };
    let tensors: Vec<Tensor> = operands.split(';').enumerate().map(operand_of).collect();
    let operands: Vec<_> = tensors.iter().map(operand).collect();
    let run = |set| {
        evaluate_on(
            &Resources::new(Simd::new(set)),
            &Default::default(),
            &op(op_text),
            &operands,
        )
        .unwrap()
    };
    let wanted = run(InstructionSet::Plain);
    for set in InstructionSet::available().skip(1) {
        assert_close(
            run(set)[0].view(),
            wanted[0].view(),
            &format!("{op_text} of {tensors:?} on {set:?}"),
        );
    }
}

#[test]
fn functions_agree_on_ordinary_and_special_values() {
    let special = "f32[14] NaN inf -inf 0 -0 1e-30 -1e-30 1e-42 88 89 -104 -1e10 3e38 9.5";
    let names =
        "EXP LOG TANH LOGISTIC GELU SQRT RSQRT FLOOR CEIL ROUND RELU6 HARD_SWISH ABS SIN COS ELU";
    for name in names.split(' ').chain(["GELU approximate=true"]) {
        agree(name, special);
        for size in SIZES.iter() {
            agree(name, &format!("f32[{size}]"));
        }
    }
    for name in [
        "ADD",
        "DIV activation=relu",
        "MAXIMUM",
        "SQUARED_DIFFERENCE",
        "LESS",
        "PRELU",
    ] {
        agree(name, &format!("{special}; f32[50,1]"));
    }
    for exponents in ["f32 2", "f32 3", "f32[2,1] 2 0.5"] {
        agree("POW", &format!("{special}; {exponents}"));
    }
}

#[test]
fn activations_keep_their_precision_over_the_whole_range() {
    let x: Vec<f32> = (-40_000..40_000)
        .map(|at| (at as f32 / 9000.0).powi(3))
        .collect();
    let input = Tensor::from_bytes(DType::F32, &[x.len()], bytemuck::cast_slice(&x)).unwrap();
    type Exact = fn(f64) -> f64;
    // GELU's error is relative to its operand, as it is where TensorFlow computes `1 + erf`.
    let functions: [(&str, Exact, f64); 3] = [
        ("TANH", f64::tanh, 0.0),
        ("LOGISTIC", |x| 1.0 / (1.0 + (-x).exp()), 0.0),
        ("GELU", |x| 0.5 * x * libm::erfc(-x / 2f64.sqrt()), 1.0),
    ];
    for set in InstructionSet::available() {
        for (name, exact, floor) in functions {
            let found = evaluate_on(
                &Resources::new(Simd::new(set)),
                &Default::default(),
                &op(name),
                &[operand(&input)],
            )
            .unwrap();
            for (&x, &y) in x.iter().zip(found[0].view().elements::<f32>().unwrap()) {
                let wanted = exact(x.into());
                let size = floor * f64::from(x.abs());
                let error = (f64::from(y) - wanted).abs();
                assert!(
                    error <= 4e-7 * wanted.abs().max(size),
                    "{name}({x}) on {set:?} is {y}, not {wanted}"
                );
            }
        }
    }
}

#[test]
fn products_agree_in_every_tile_and_layout() {
    for (rows, columns) in [1, 2, 3, 5, 8, 13]
        .into_iter()
        .flat_map(|rows| SIZES.map(|columns| (rows, columns)))
    {
        for depth in [1, 5, 40, 100] {
            agree(
                "FULLY_CONNECTED activation=relu6",
                &format!("f32[{rows},{depth}]; f32[{columns},{depth}]; f32[{columns}]"),
            );
            agree(
                "BATCH_MATMUL",
                &format!("f32[2,{rows},{depth}]; f32[2,{depth},{columns}]"),
            );
            agree(
                "BATCH_MATMUL adj_x=true adj_y=true",
                &format!("f32[2,{depth},{rows}]; f32[{columns},{depth}]"),
            );
        }
    }
    agree("FULLY_CONNECTED", "f32[700,30]; f32[70,30]");
    agree(
        "FULLY_CONNECTED activation=relu",
        "f32[3,1] NaN inf -inf; f32[20,1]",
    );
}

#[test]
fn windows_agree_at_every_edge() {
    let windows = [
        "stride_w=1 stride_h=1",
        "stride_w=2 stride_h=2",
        "stride_w=1 stride_h=1 padding=valid",
        "stride_w=2 stride_h=3 padding=valid activation=relu",
        "stride_w=2 stride_h=1 dilation_w=2 dilation_h=3",
    ];
    for (window, size) in windows
        .into_iter()
        .flat_map(|window| SIZES.map(|size| (window, size)))
    {
        let convolution = format!("CONV_2D {window}");
        let depthwise = format!("DEPTHWISE_CONV_2D {window}");
        agree(
            &convolution,
            &format!("f32[2,5,6,3]; f32[{size},3,2,3]; f32[{size}]"),
        );
        agree(
            &convolution,
            &format!("f32[1,3,5,{size}]; f32[9,1,1,{size}]"),
        );
        agree(
            &convolution,
            &format!("f32[1,4,4,6]; f32[{},2,2,2]", 3 * size),
        );
        agree(
            &depthwise,
            &format!("f32[2,4,15,{size}]; f32[1,3,3,{size}]; f32[{size}]"),
        );
        agree(
            &depthwise,
            &format!("f32[1,5,19,{size}]; f32[1,2,5,{size}]"),
        );
        agree(
            &depthwise,
            &format!("f32[1,4,4,2]; f32[1,3,3,{}]", 2 * size),
        );
    }
    for (window, width) in windows[..2]
        .iter()
        .flat_map(|window| [6, 7, 8, 14].map(|width| (window, width)))
    {
        agree(
            &format!("DEPTHWISE_CONV_2D {window}"),
            &format!("f32[1,2,{width},17]; f32[1,3,3,17]; f32[17]"),
        );
    }
    // One pixel is one row, whose neighbouring panels belong to different groups.
    for channels in [48, 96, 240] {
        agree(
            "CONV_2D stride_w=1 stride_h=1",
            &format!("f32[1,1,1,6]; f32[{channels},1,1,2]; f32[{channels}]"),
        );
    }
    agree(
        "CONV_3D stride_d=2 stride_w=1 stride_h=1",
        "f32[2,5,3,4,2]; f32[3,2,2,2,9]; f32[9]",
    );
    agree(
        "TRANSPOSE_CONV stride_w=2 stride_h=2",
        "i32[4] 1 14 16 5; f32[5,3,3,4]; f32[1,7,8,4]",
    );
    agree(
        "MAX_POOL_2D stride_w=2 stride_h=2 window_w=3 window_h=3",
        "f32[1,5,5,37]",
    );
}

#[test]
fn rows_agree_when_they_are_reduced() {
    for size in SIZES {
        agree("SOFTMAX beta=1.5", &format!("f32[30,{size}]"));
        agree("LOG_SOFTMAX", &format!("f32[3,{size}]"));
        agree("MEAN", &format!("f32[3,{size}]; i32 1"));
        agree("REDUCE_MAX", &format!("f32[3,{size}]; i32 0"));
    }
    agree("SOFTMAX beta=1", "f32[2,3] -inf 0 1 NaN 0 1");
}

#[test]
fn a_blocked_transpose_puts_each_element_in_its_place() {
    for (rows, columns) in SIZES
        .into_iter()
        .flat_map(|rows| SIZES.map(|columns| (rows, columns)))
    {
        let numbers: Vec<i32> = (0..(rows * columns) as i32).collect();
        let matrix =
            Tensor::from_bytes(DType::I32, &[rows, columns], bytemuck::cast_slice(&numbers))
                .unwrap();
        let turned = crate::plain::evaluate(
            &op("TRANSPOSE"),
            &[operand(&matrix), operand(&tensor("i32[2] 1 0"))],
        )
        .unwrap();
        let wanted: Vec<i32> = (0..rows * columns)
            .map(|at| (at % rows * columns + at / rows) as i32)
            .collect();
        assert_eq!(turned[0].view().elements::<i32>().unwrap(), wanted);
    }
}
