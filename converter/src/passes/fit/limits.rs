//! The ranks and types that stock kernels take.

use tflconv_schema::Op;

use crate::build::Builder;
use crate::error::Result;
use crate::ir::{Value, Values};

pub(super) fn emit_within_limits(b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
    b.emit_all(op.clone(), operands)
}
