//! TFLite Micro: fixed shapes, fewer operators and fewer types.

pub(crate) mod arena;
mod check;
mod rewrites;
mod table;

#[cfg(test)]
mod tests;

use tflconv_schema::{Op, TensorType};

use super::TargetInfo;
use super::call::{Call, Outcome};
use super::litert::limits;
use crate::build::Builder;
use crate::ir::Value;

pub(super) const MICRO: TargetInfo = TargetInfo {
    name: "TFLite Micro",
    kernel: table::kernel,
    rewrite,
    check: check::check,

    needs_static_shapes: true,
    // It has little memory.
    trades_memory_for_time: false,
    prefers_fused_lstm: true,
    has_arena: true,
    has_weights_only_kernels: false,
    checks_indices: false,
    pooling_drops_nans: false,
    restarts_seeded_streams: false,
};

fn rewrite(b: &mut Builder, op: &Op, operands: &[Value], results: &[TensorType]) -> Outcome {
    let call = Call {
        op,
        operands,
        results,
    };
    if let Some(results) = rewrites::spell_out(b, call)? {
        return Ok(Some(results));
    }

    // A file for Micro runs in LiteRT too.
    if let Some(results) = limits::rewrite(b, op, operands, results)? {
        return Ok(Some(results));
    }

    // What has no kernel is refused at the end, together with all else that Micro lacks.
    match table::kernel(op) {
        Some(kernel) => limits::fit_rank(b, call, &kernel),
        None => Ok(None),
    }
}
