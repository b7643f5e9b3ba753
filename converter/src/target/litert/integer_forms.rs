//! The builtins whose form depends on whether the model is to become integer.

use tflconv_schema::{DType, Op};

use crate::build::Builder;
use crate::build::formula::Formula;
use crate::build::recipes::quantization::fake_quantized;
use crate::error::Result;
use crate::ir::Value;

/// FAKE_QUANT is there for the quantizer. LiteRT's kernel for it rounds otherwise than TensorFlow.
pub(super) fn for_floats(b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Option<Formula>> {
    let &Op::FakeQuant { min, max, .. } = op else {
        return Ok(None);
    };
    Ok(Some(fake_quantized(
        operands[0],
        [b.scalar(DType::F32, min)?, b.scalar(DType::F32, max)?],
        255.0,
    )))
}

/// A builtin that has no integer kernel, in terms of those that have one.
pub(super) fn for_integers(b: &Builder, op: &Op, operands: &[Value]) -> Option<Formula> {
    if b.dtype(*operands.first()?) != Ok(DType::F32) {
        return None;
    }
    match (op, operands) {
        (Op::Neg, &[x]) => Some(x * -1),
        (Op::Square, &[x]) => Some(x * x),
        (Op::SquaredDifference, &[x, y]) => Some((x - y) * (x - y)),
        (Op::AddN, [first, rest @ ..]) => {
            Some(rest.iter().fold(Formula::from(*first), |sum, &x| sum + x))
        }
        (_, &[x, y]) if *op == Op::DIV && b.constant(y).is_some() => Some(x * (1 / y)),
        _ => None,
    }
}
