//! Turns a check into builtins that fail.
//!
//! ```text
//! %y = check(%ok, %x)      %zero = tfl.gather([0], cast(%ok) - 1); %y = tfl.gather(expand_dims(%x), %zero)
//! ```

use tflconv_schema::{DType, Op, checks};

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::Value;
use crate::target::TargetInfo;

pub(super) fn lower_check(
    b: &mut Builder,
    [condition, value]: [Value; 2],
    message: &str,
    target: &TargetInfo,
) -> Result<Value> {
    // The message travels as the name of the tensor at which the run fails.
    let origin = b.origin.clone();
    if !message.is_empty() {
        b.origin.node = Some(checks::tensor_name(&format!("{message} ({origin})")).into());
    }

    let mut holds = condition;
    if !target.checks_indices {
        // Such a runtime's FLOOR_DIV still refuses to divide by zero.
        let operands = [b.floats(&[], [0.0]), b.cast(condition, DType::F32)?];
        let quotient = b.emit_verbatim(Op::FloorDiv, &operands)?[0];
        holds = b.equal(quotient, 0)?;
    }

    let index = b.compute(cast(holds, DType::I32) - 1)?;
    let only_zero = b.ints(&[0]);
    let zero = b.gather(only_zero, index, 0)?;

    // Reading the value at that zero makes it wait for the check.
    b.origin = origin;
    let only_row = b.expand_dims(value, 0)?;
    b.gather(only_row, zero, 0)
}
