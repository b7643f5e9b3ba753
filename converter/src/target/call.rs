//! What a target's rewrites are given, and what they give back.

use smallvec::smallvec;
use tflconv_schema::{Op, Role, TensorType};

use crate::build::Builder;
use crate::error::Result;
use crate::ir::{Value, Values};

/// A builtin that is about to be emitted, with the types of its results.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub op: &'a Op,
    pub operands: &'a [Value],
    pub results: &'a [TensorType],
}

/// Equal results by other means, or `None` if the kernel has no trouble with the call.
pub(super) type Outcome = Result<Option<Values>>;

/// The outcome in which `value` stands for the only result.
pub(super) fn instead(value: Result<Value>) -> Outcome {
    Ok(Some(smallvec![value?]))
}

/// The positions, among `count` operands, of those that hold elements and not sizes or conditions.
pub(super) fn element_positions(op: &Op, count: usize) -> Vec<usize> {
    (0..count)
        .filter(|&position| op.role(position).is_some_and(Role::holds_elements))
        .collect()
}

impl Call<'_> {
    pub fn element_positions(self) -> Vec<usize> {
        element_positions(self.op, self.operands.len())
    }

    /// Emits the builtin with `change` applied to the operands at `positions`.
    pub fn emit_changing(
        self,
        b: &mut Builder,
        positions: impl IntoIterator<Item = usize>,
        mut change: impl FnMut(&mut Builder, Value) -> Result<Value>,
    ) -> Result<Values> {
        let mut operands = Values::from(self.operands);
        for position in positions {
            operands[position] = change(b, operands[position])?;
        }
        b.emit_all(self.op.clone(), &operands)
    }
}
