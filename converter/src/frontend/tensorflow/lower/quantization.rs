//! Ops that round floats to a grid, or read integers as such floats. All compute in float.

use tflconv_schema::{DType, Op};

use super::rows::constant_integer;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["FakeQuantWithMinMaxArgs"], |node, b| {
        let range = attribute_range(node, b, [("min", -6.0), ("max", 6.0)])?;
        fake_quant(node, b, node.inputs::<1>()?[0], range)
    }),
    (
        &[
            "FakeQuantWithMinMaxVars",
            "FakeQuantWithMinMaxVarsPerChannel",
        ],
        |node, b| {
            let [x, low, high] = node.inputs()?;
            fake_quant(node, b, x, [low, high])
        },
    ),
    (
        &[
            "QuantizeAndDequantize",
            "QuantizeAndDequantizeV2",
            "QuantizeAndDequantizeV3",
            "QuantizeAndDequantizeV4",
        ],
        quantize_and_dequantize,
    ),
    (&["Dequantize"], dequantize),
];

fn attribute_range(
    node: &Node,
    b: &mut Builder,
    ends: [(&'static str, f32); 2],
) -> Result<[Value; 2]> {
    let [low, high] =
        ends.map(|(name, default)| b.scalar(DType::F32, node.attr_or(name, default)?));
    Ok([low?, high?])
}

/// The lowest and the highest integer of a grid.
fn levels(bits: i32, is_signed: bool) -> Result<[f64; 2]> {
    ensure!(
        (1..=32).contains(&bits),
        "num_bits = {bits} is not supported, only 1 to 32"
    );
    let count = (1u64 << bits) as f64;
    Ok(if is_signed {
        [-count / 2.0, count / 2.0 - 1.0]
    } else {
        [0.0, count - 1.0]
    })
}

fn fake_quant(node: &Node, b: &mut Builder, x: Value, [low, high]: [Value; 2]) -> Result<Values> {
    let steps = levels(node.attr_or("num_bits", 8)?, false)?[1]
        - f64::from(node.attr_or("narrow_range", false)?);
    let ends = [low, high].map(|end| b.splat_value(end).filter(|_| b.rank(end) == Ok(0)));
    if let [Some(min), Some(max)] = ends
        && min <= 0.0
        && 0.0 <= max
        && min < max
        && steps == 255.0
        && b.constant(x).is_none()
    {
        // This is a grid of the `int8` files, so the quantizer is to see it.
        return b.emit_all(
            Op::FakeQuant {
                min: min as f32,
                max: max as f32,
                bits: 8,
                narrow_range: false,
            },
            &[x],
        );
    }
    one(b.compute(fake_quantized(x, [low, high], steps)))
}

/// The range is nudged so that zero is on the grid.
pub(crate) fn fake_quantized(x: Value, [low, high]: [Value; 2], steps: f64) -> Formula {
    let step = (high - low) / steps;
    let density = steps / (high - low);
    let zero = clamp(floor(0.5 - low / &step), 0, steps);
    let rounded = clamp(floor(x * density + 0.5), -&zero, steps - &zero) * step;
    select(equal(low, high), 0, rounded)
}

/// The axis whose positions each have a range of their own. Here -1 is not the last axis, but none.
fn channel_axis(node: &Node, b: &Builder, x: Value) -> Result<Option<usize>> {
    match node.attr_or("axis", -1)? {
        -1 => Ok(None),
        axis @ 0.. => b.axis(x, axis).map(Some),
        axis => bail!("axis = {axis} is not supported, only -1 and above"),
    }
}

/// Shapes a range with an entry for each position on the attribute `axis` so that it broadcasts against `x`.
fn along_axis(
    node: &Node,
    b: &mut Builder,
    x: Value,
    [low, high]: [Value; 2],
) -> Result<[Value; 2]> {
    match channel_axis(node, b, x)? {
        None => Ok([b.reshape(low, &[])?, b.reshape(high, &[])?]),
        Some(axis) => {
            let rank = b.rank(x)? - axis;
            Ok([b.align_left(low, rank)?, b.align_left(high, rank)?])
        }
    }
}

fn quantize_and_dequantize(node: &Node, b: &mut Builder) -> Result<Values> {
    let (x, range, bits) = match *node.operands {
        [x] => (
            x,
            attribute_range(node, b, [("input_min", 0.0), ("input_max", 0.0)])?,
            node.attr_or("num_bits", 8)?,
        ),
        [x, low, high] => (x, [low, high], node.attr_or("num_bits", 8)?),
        [x, low, high, bits] => (x, [low, high], constant_integer(b, bits, "num_bits")?),
        _ => bail!("it needs 1, 3 or 4 inputs"),
    };
    let is_given = node.attr_or("range_given", node.op().ends_with("V3"))?;
    let [low, high] = if is_given {
        along_axis(node, b, x, range)?
    } else {
        let kept = channel_axis(node, b, x)?;
        let axes: Vec<i64> = (0..b.rank(x)? as i64)
            .filter(|&axis| Some(axis as usize) != kept)
            .collect();
        [
            b.reduce(Op::ReduceMin { keep_dims: true }, x, &axes)?,
            b.reduce(Op::ReduceMax { keep_dims: true }, x, &axes)?,
        ]
    };
    let is_signed = node.attr_or("signed_input", true)?;
    let [lowest, highest] = levels(bits, is_signed)?;
    let lowest = lowest + f64::from(node.attr_or("narrow_range", false)? && is_signed);
    // Each end asks for a density of levels, and the lower one wins.
    let density_for =
        |level: f64, end: Value| select(greater(end * level, 0), level / end, f32::MAX);
    let below = density_for(lowest, low);
    let above = density_for(highest, high);
    let step = select(less(&below, &above), low / lowest, high / highest);
    let scaled = x * minimum(below, above);
    let is_half_up = node.choice("round_mode", &[("HALF_TO_EVEN", false), ("HALF_UP", true)])?;
    let level = if is_half_up {
        floor(scaled + 0.5)
    } else {
        round(scaled)
    };
    one(b.compute(
        if is_given {
            clamp(level, lowest, highest)
        } else {
            level
        } * step,
    ))
}

#[derive(Clone, Copy)]
enum Mode {
    MinCombined,
    MinFirst,
    Scaled,
}

fn dequantize(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, low, high] = node.inputs()?;
    let (dtype, [low, high]) = (b.dtype(x)?, along_axis(node, b, x, [low, high])?);
    ensure!(dtype.is_integer(), "{dtype} is no quantized type");
    let [lowest, highest] = levels(8 * dtype.size().unwrap_or(0) as i32, !dtype.is_unsigned())?;
    let level = cast(x, DType::F32);
    let step = (high - low) / (highest - lowest);
    let narrowed = lowest + f64::from(node.attr_or("narrow_range", false)?);
    let modes = [
        ("MIN_COMBINED", Mode::MinCombined),
        ("MIN_FIRST", Mode::MinFirst),
        ("SCALED", Mode::Scaled),
    ];
    let real = match node.choice("mode", &modes)? {
        Mode::MinCombined => (level - lowest) * step + low,
        Mode::MinFirst => {
            let on_grid = sign(low) * floor(abs(low / &step) + 0.5) * &step;
            (level - lowest) * step + select(equal(low, high), low, on_grid)
        }
        Mode::Scaled if dtype.is_unsigned() => level * (high / highest),
        Mode::Scaled => level * maximum(low / narrowed, high / highest),
    };
    one(b.compute(cast(real, node.attr_or("dtype", DType::F32)?)))
}
