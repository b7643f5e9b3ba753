//! Brings a builtin within the ranks, types and forms that its line in LiteRT's table allows.
//!
//! A rewrite emits other builtins as if they had no limits. The builder brings each of those back here.

mod complex;
mod doubles;
mod integers;
mod quirks;
mod ranks;
mod types;

#[cfg(test)]
mod tests;

use tflconv_schema::{Op, TensorType};

use super::table;
use crate::build::Builder;
use crate::error::bail;
use crate::ir::Value;
use crate::target::call::{Call, Outcome, instead};

pub(in crate::target) use ranks::fit_rank;

pub(in crate::target) fn rewrite(
    b: &mut Builder,
    op: &Op,
    operands: &[Value],
    results: &[TensorType],
) -> Outcome {
    let Some(kernel) = table::kernel(op) else {
        bail!("LiteRT has no {}", op.name())
    };
    let call = Call {
        op,
        operands,
        results,
    };

    if let Some(results) = quirks::avoid_quirks(b, call)? {
        return Ok(Some(results));
    }
    if let Some(results) = complex::fit_complex(b, call)? {
        return Ok(Some(results));
    }
    if let Some(results) = types::fit_type(b, call, &kernel)? {
        return Ok(Some(results));
    }
    if let Some(results) = ranks::fit_blocks(b, call)? {
        return Ok(Some(results));
    }
    fit_rank(b, call, &kernel)
}
