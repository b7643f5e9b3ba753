//! Each kind of dot product that this CPU has against the plain kernel, which it must match to the
//! bit.

use tflconv_schema::DType;
use tflconv_schema::model::QuantParams;

use crate::kernels::{Declared, Operand, Resources};
use crate::simd::{Dots, InstructionSet, Simd};
use crate::testing::{Random, noise, run_quantized};

fn agree(op_text: &str, input: &[usize], weights: &[usize]) {
    let mut random = Random(weights.iter().sum::<usize>() as u64);
    // The extremes are what would saturate an inexact instruction.
    let mut bytes = |shape: &[usize], least: i8| {
        let mut byte =
            || [least, 127, (random.below(255) as i32 - 127) as i8][random.below(3)] as u8;
        (0..shape.iter().product())
            .map(|_| byte())
            .collect::<Vec<_>>()
    };
    let (bytes, factors) = (
        bytes(input, -128),
        bytes(
            weights,
            if weights[0].is_multiple_of(2) {
                -127
            } else {
                -128
            },
        ),
    );
    let axis = if op_text.starts_with("DEPTHWISE") {
        3
    } else {
        0
    };
    let (columns, scaling) = (&weights[axis..=axis], |scales, zero| QuantParams {
        scales,
        zero_points: vec![zero],
        axis,
        block: None,
    });
    let scales = (0..columns[0])
        .map(|column| 1e-3 + column as f32 * 1e-5)
        .collect();
    let scalings = [
        scaling(vec![0.02], -7),
        scaling(scales, 0),
        scaling(vec![0.05], 3),
    ];
    let quantized = |shape, bytes, at: usize| Operand {
        quantization: Some(&scalings[at]),
        ..Operand::plain(DType::I8, shape, bytes)
    };
    let floats = noise(input, 0);
    let float_bias = noise(columns, 1);
    let bias: Vec<i32> = (0..columns[0] as i32)
        .map(|column| 999 * (column % 7 - 3))
        .collect();
    let weights = quantized(weights, &factors[..], 1);
    let forms = [
        (
            [
                quantized(input, &bytes[..], 0),
                weights,
                Operand::plain(DType::I32, columns, bytemuck::cast_slice(&bias)),
            ],
            Declared {
                dtype: DType::I8,
                quantization: Some(&scalings[2]),
            },
        ),
        (
            [
                Operand::plain(DType::F32, input, floats.bytes()),
                weights,
                Operand::plain(DType::F32, columns, float_bias.bytes()),
            ],
            Declared::plain(DType::F32),
        ),
    ];
    // A depthwise filter for floats is simply widened.
    for (operands, result) in forms.into_iter().take(if axis == 0 { 2 } else { 1 }) {
        let wanted = run_quantized(op_text, &operands, result, &Resources::new(None));
        for simd in InstructionSet::available().filter_map(Simd::new) {
            for dots in Dots::available(simd) {
                let found = run_quantized(
                    op_text,
                    &operands,
                    result,
                    &Resources {
                        dots: Some(dots),
                        ..Resources::new(Some(simd))
                    },
                );
                assert!(
                    *found == *wanted,
                    "{op_text} of {input:?} and {:?} as {:?}",
                    weights.shape,
                    dots.layout()
                );
            }
        }
    }
}

#[test]
fn products_agree_in_every_tile() {
    for rows in [1, 2, 6, 9, 130] {
        for (columns, depth) in [(1, 1), (3, 6), (8, 4), (17, 7), (24, 33), (70, 130)] {
            agree("FULLY_CONNECTED", &[rows, depth], &[columns, depth]);
        }
    }
    agree("FULLY_CONNECTED activation=relu6", &[7, 50], &[40, 50]);
}

#[test]
#[cfg(feature = "images")]
fn convolutions_agree_at_every_edge() {
    for window in [
        "stride_w=1 stride_h=1",
        "stride_w=2 stride_h=3 padding=valid",
        "stride_w=1 stride_h=2 dilation_w=2",
    ] {
        for filter in [[9, 1, 1, 6], [20, 3, 2, 6], [10, 2, 3, 3]] {
            agree(&format!("CONV_2D {window}"), &[2, 5, 7, 6], &filter);
        }
        for filter in [[1, 3, 3, 18], [1, 5, 2, 18], [1, 3, 3, 36]] {
            agree(
                &format!("DEPTHWISE_CONV_2D {window}"),
                &[2, 9, 12, 18],
                &filter,
            );
        }
    }
}
