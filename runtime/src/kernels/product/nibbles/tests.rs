use tflconv_schema::DType;
use tflconv_schema::model::QuantParams;

use crate::buffer::cast;
use crate::kernels::quantized::nibble;
use crate::kernels::{Declared, Operand, Resources};
use crate::simd::{InstructionSet, Simd};
use crate::testing::{Random, noise, run_quantized};

/// Each instruction set must match the plain kernel to the bit, and that must be near the product of the floats.
fn check([rows, columns, depth]: [usize; 3], block: Option<usize>) {
    let mut random = Random(depth as u64);
    let extremes = [0x77, 0x88, 0x87];
    let levels: Vec<u8> = (0..(columns * depth).div_ceil(2))
        .map(|at| {
            extremes
                .get(at / 16)
                .copied()
                .unwrap_or(random.below(256) as u8)
        })
        .collect();
    let run = block.unwrap_or(depth);
    let params = QuantParams {
        scales: (0..columns * depth / run)
            .map(|_| (1 + random.below(50)) as f32 / 256.0)
            .collect(),
        zero_points: vec![0],
        axis: 0,
        block,
    };
    let input = noise(&[rows, depth], 1);
    let bias = noise(&[columns], 2);

    let shape = [columns, depth];
    let operands = [
        Operand::plain(DType::F32, input.view().shape(), input.bytes()),
        Operand {
            quantization: Some(&params),
            ..Operand::plain(DType::I4, &shape, &levels)
        },
        Operand::plain(DType::F32, bias.view().shape(), bias.bytes()),
    ];
    let run_on = |set| {
        let resources = Resources::new(Simd::new(set));
        run_quantized(
            "FULLY_CONNECTED",
            &operands,
            Declared::plain(DType::F32),
            &resources,
        )
    };
    let plain = run_on(InstructionSet::Plain);
    for set in InstructionSet::available().skip(1) {
        assert!(
            cast::<f32>(&run_on(set)) == cast::<f32>(&plain),
            "{rows} by {shape:?} in {block:?} on {set:?}"
        );
    }

    for (at, found) in cast::<f32>(&plain).iter().enumerate() {
        let mut wanted = cast::<f32>(bias.bytes())[at % columns];
        let mut slack = 1e-5;
        for k in 0..depth {
            let index = at % columns * depth + k;
            let weight = f32::from(nibble(&levels, index)) * params.scales[index / run];
            wanted += weight * cast::<f32>(input.bytes())[at / columns * depth + k];
            // An input is rounded by up to half a step of 2 / 255.
            slack += weight.abs() / 255.0;
        }
        assert!((found - wanted).abs() <= slack, "{found} for {wanted}");
    }
}

#[test]
fn products_agree_in_every_tile_and_with_every_kind_of_scale() {
    for rows in [1, 3, 4, 9] {
        for columns in [1, 7, 16, 41] {
            for (depth, block) in [
                (5, None),
                (70, None),
                (96, Some(32)),
                (128, Some(64)),
                (48, Some(16)),
            ] {
                check([rows, columns, depth], block);
            }
        }
    }
    check([1, 2100, 256], Some(32));
    check([70, 130, 64], Some(32));
}

#[test]
fn a_lookup_widens_its_rows_block_by_block() {
    let params = QuantParams {
        scales: vec![1.0, 2.0, 0.5, 4.0],
        zero_points: vec![0],
        axis: 0,
        block: Some(2),
    };
    let operands = [
        Operand::plain(DType::I32, &[2], bytemuck::cast_slice(&[1i32, 0])),
        Operand {
            quantization: Some(&params),
            ..Operand::plain(DType::I4, &[2, 4], &[0x21, 0x43, 0x87, 0x0f])
        },
    ];
    let rows = run_quantized(
        "EMBEDDING_LOOKUP",
        &operands,
        Declared::plain(DType::F32),
        &Resources::new(None),
    );
    assert_eq!(
        cast::<f32>(&rows),
        [3.5, -4.0, -4.0, 0.0, 1.0, 2.0, 6.0, 8.0]
    );
}
