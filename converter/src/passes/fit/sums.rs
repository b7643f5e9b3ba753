//! XNNPACK in TensorFlow 2.21 leaves the sum of no floats unwritten, so a sum that may be of none gets a zero to add.

use tflconv_schema::{DType, Op};

use crate::build::Builder;
use crate::error::Result;
use crate::ir::Value;

/// Pads each summed axis that may be empty. Axes that are fed keep the operator away from XNNPACK.
pub(super) fn avoid_empty_sum(b: &mut Builder, op: &Op, operands: &mut [Value]) -> Result<()> {
    let (Op::Sum { .. }, [x, axes]) = (op, operands) else { return Ok(()) };
    let (Ok(dims), Some(axes), DType::F32) = (b.dims(*x), b.constant_integers(*axes), b.dtype(*x)?) else {
        return Ok(());
    };
    for axis in axes {
        let axis = b.axis(*x, axis)?;
        if dims[axis].known().is_none_or(|size| size == 0) {
            *x = b.pad_axis(*x, axis, 1)?;
        }
    }
    Ok(())
}
