//! The ranks, types and forms that stock kernels take, in LiteRT 2.3 and in TensorFlow 2.21.
//!
//! A workaround emits other builtins as if they had no limits. The builder brings each of those back here.

mod complex;
mod integers;
mod quirks;
mod ranks;
mod types;

#[cfg(test)]
mod tests;

use tflconv_schema::{Op, TensorType};

use crate::Target;
use crate::build::{Builder, Workaround};
use crate::error::Result;
use crate::ir::{Value, Values};
use crate::target::micro;

/// A builtin that is about to be emitted, with the types of its results.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub op: &'a Op,
    pub operands: &'a [Value],
    pub results: &'a [TensorType],
}

/// Equal results by other means, or `None` if the kernel has no trouble with the call.
pub(crate) type Outcome = Result<Option<Values>>;

/// A file for Micro runs in LiteRT too.
pub(crate) fn workaround(target: Target) -> Workaround {
    match target {
        Target::LiteRt => work_around,
        Target::Micro => |b, op, operands, results| {
            let call = Call {
                op,
                operands,
                results,
            };
            if let Some(results) = micro::fit_form(b, call)? {
                return Ok(Some(results));
            }
            if let Some(results) = work_around(b, op, operands, results)? {
                return Ok(Some(results));
            }
            ranks::lower_rank(b, call, micro::highest_rank(b, op, operands))
        },
    }
}

fn work_around(b: &mut Builder, op: &Op, operands: &[Value], results: &[TensorType]) -> Outcome {
    let call = Call {
        op,
        operands,
        results,
    };
    let workarounds = [
        quirks::fit_form,
        complex::fit_complex,
        types::fit_type,
        ranks::fit_rank,
    ];
    workarounds
        .iter()
        .find_map(|workaround| workaround(b, call).transpose())
        .transpose()
}

pub(crate) fn instead(value: Result<Value>) -> Outcome {
    Ok(Some([value?].into_iter().collect()))
}

impl Call<'_> {
    /// Emits the builtin with `change` applied to the operands at `positions`.
    pub(crate) fn emit_changing(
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
