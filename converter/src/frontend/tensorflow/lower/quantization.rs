//! Ops that round floats to the levels of an integer type, or read integers as such floats. All compute in float.

use tflconv_schema::{DType, Op};

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{constant_integer, other_axes};
use crate::build::recipes::quantization::{fake_quantize, levels};
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["FakeQuantWithMinMaxArgs"], |node, b| {
        let [x] = node.inputs()?;
        let low = float_attr(node, b, "min", -6.0)?;
        let high = float_attr(node, b, "max", 6.0)?;
        fake_quant(node, b, [x, low, high])
    }),
    (
        &[
            "FakeQuantWithMinMaxVars",
            "FakeQuantWithMinMaxVarsPerChannel",
        ],
        |node, b| fake_quant(node, b, node.inputs()?),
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

fn float_attr(node: &Node, b: &mut Builder, name: &'static str, default: f32) -> Result<Value> {
    b.scalar(DType::F32, node.attr_or(name, default)?)
}

fn fake_quant(node: &Node, b: &mut Builder, [x, low, high]: [Value; 3]) -> Result<Values> {
    let [_, mut steps] = levels(node.attr_or("num_bits", 8)?, false)?;
    if node.attr_or("narrow_range", false)? {
        steps -= 1.0;
    }
    one(fake_quantize(b, x, [low, high], steps))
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

/// The lowest and the highest element, of each channel if the op has an axis.
fn measured_range(node: &Node, b: &mut Builder, x: Value) -> Result<[Value; 2]> {
    let rank = b.rank(x)?;
    let axes = match channel_axis(node, b, x)? {
        Some(axis) => other_axes(rank, axis),
        None => (0..rank as i64).collect(),
    };

    let low = b.reduce(Op::ReduceMin { keep_dims: true }, x, &axes)?;
    let high = b.reduce(Op::ReduceMax { keep_dims: true }, x, &axes)?;
    Ok([low, high])
}

fn quantize_and_dequantize(node: &Node, b: &mut Builder) -> Result<Values> {
    // Later versions turned the range, and then the number of bits, from attributes into operands.
    let (x, range, bits) = match *node.operands {
        [x] => {
            let low = float_attr(node, b, "input_min", 0.0)?;
            let high = float_attr(node, b, "input_max", 0.0)?;
            (x, [low, high], node.attr_or("num_bits", 8)?)
        }
        [x, low, high] => (x, [low, high], node.attr_or("num_bits", 8)?),
        [x, low, high, bits] => (x, [low, high], constant_integer(b, bits, "num_bits")?),
        _ => bail!("it needs 1, 3 or 4 inputs"),
    };
    let is_given = node.attr_or("range_given", node.op().ends_with("V3"))?;
    let [low, high] = if is_given {
        along_axis(node, b, x, range)?
    } else {
        measured_range(node, b, x)?
    };

    let is_signed = node.attr_or("signed_input", true)?;
    let [mut lowest, highest] = levels(bits, is_signed)?;
    if node.attr_or("narrow_range", false)? && is_signed {
        lowest += 1.0;
    }

    // Each end asks for a density of levels, and the lower one wins.
    let density = |level: f64, end: Value| select(greater(end * level, 0), level / end, f32::MAX);
    let below = density(lowest, low);
    let above = density(highest, high);
    let step = select(less(&below, &above), low / lowest, high / highest);
    let scaled = x * minimum(below, above);

    let is_half_up = node.choice("round_mode", &[("HALF_TO_EVEN", false), ("HALF_UP", true)])?;
    let mut level = if is_half_up {
        floor(scaled + 0.5)
    } else {
        round(scaled)
    };
    if is_given {
        level = clamp(level, lowest, highest);
    }
    one(b.compute(level * step))
}

#[derive(Clone, Copy)]
enum Mode {
    MinCombined,
    MinFirst,
    Scaled,
}

const MODES: [(&str, Mode); 3] = [
    ("MIN_COMBINED", Mode::MinCombined),
    ("MIN_FIRST", Mode::MinFirst),
    ("SCALED", Mode::Scaled),
];

fn dequantize(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, low, high] = node.inputs()?;
    let [low, high] = along_axis(node, b, x, [low, high])?;
    let dtype = b.dtype(x)?;
    ensure!(dtype.is_integer(), "{dtype} is no quantized type");
    let bits = 8 * dtype.size().expect("integers have a size");
    let [lowest, highest] = levels(bits as i32, !dtype.is_unsigned())?;
    let narrowed = lowest + f64::from(node.attr_or("narrow_range", false)?);

    let level = cast(x, DType::F32);
    let step = (high - low) / (highest - lowest);
    let real = match node.choice("mode", &MODES)? {
        Mode::MinCombined => (level - lowest) * step + low,
        Mode::MinFirst => {
            // The lower end is moved to a whole number of steps, so that zero is exact.
            let nudged = sign(low) * floor(abs(low / &step) + 0.5) * &step;
            (level - lowest) * step + select(equal(low, high), low, nudged)
        }
        Mode::Scaled if dtype.is_unsigned() => level * (high / highest),
        Mode::Scaled => level * maximum(low / narrowed, high / highest),
    };
    one(b.compute(cast(real, node.attr_or("dtype", DType::F32)?)))
}
