//! Rounds floats to the levels of an integer type, and stays in float.

use tflconv_schema::Op;

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, ensure};
use crate::ir::Value;

/// The lowest and the highest integer of `bits` bits.
pub(crate) fn levels(bits: i32, is_signed: bool) -> Result<[f64; 2]> {
    ensure!(
        (1..=32).contains(&bits),
        "num_bits = {bits} is not supported, only 1 to 32"
    );

    let count = (1u64 << bits) as f64;
    if is_signed {
        Ok([-count / 2.0, count / 2.0 - 1.0])
    } else {
        Ok([0.0, count - 1.0])
    }
}

/// Rounds `x` to `steps` equal steps between the two ends of `range`, which broadcast against it.
pub(crate) fn fake_quantize(
    b: &mut Builder,
    x: Value,
    range: [Value; 2],
    steps: f64,
) -> Result<Value> {
    let is_per_tensor = range.iter().all(|&end| b.rank(end) == Ok(0));

    // These are parameters that an `int8` file can have, so the quantizer is to see them.
    if let [Some(min), Some(max)] = range.map(|end| b.splat_value(end))
        && is_per_tensor
        && (min..=max).contains(&0.0)
        && min < max
        && steps == 255.0
        && b.constant(x).is_none()
    {
        let op = Op::FakeQuant {
            min: min as f32,
            max: max as f32,
            bits: 8,
            narrow_range: false,
        };
        return b.emit(op, &[x]);
    }

    b.compute(fake_quantized(x, range, steps))
}

/// [`fake_quantize`] in plain arithmetic. The range is nudged so that zero is one of the levels.
pub(crate) fn fake_quantized(x: Value, [low, high]: [Value; 2], steps: f64) -> Formula {
    let step = (high - low) / steps;
    let density = steps / (high - low);
    let zero = clamp(floor(0.5 - low / &step), 0, steps);
    let rounded = clamp(floor(x * density + 0.5), -&zero, steps - &zero) * step;
    select(equal(low, high), 0, rounded)
}
