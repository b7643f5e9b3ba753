//! XNNPACK in TensorFlow 2.21 leaves the sum of no floats unwritten, so a sum that may be of none is kept from it.

use tflconv_schema::{DType, Op};

use crate::build::Builder;
use crate::error::Result;
use crate::ir::Value;

/// Gives the axes as a matrix of one row, which the builtin kernel takes and XNNPACK declines, as it does fed axes.
pub(super) fn guard_empty_sum(b: &mut Builder, op: &Op, operands: &mut [Value]) -> Result<()> {
    let (Op::Sum { .. }, [x, axes]) = (op, operands) else { return Ok(()) };
    let (Ok(dims), Some(summed), DType::F32) = (b.dims(*x), b.constant_integers(*axes), b.dtype(*x)?) else {
        return Ok(());
    };
    for axis in summed {
        if dims[b.axis(*x, axis)?].known().is_none_or(|size| size == 0) {
            *axes = b.reshape(*axes, &[1, -1])?;
        }
    }
    Ok(())
}
