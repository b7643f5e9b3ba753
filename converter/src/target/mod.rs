//! The runtimes that a file can be for. Every workaround for a limit or a fault of their kernels is
//! in this folder, so that the other passes can treat builtins as their definitions say.
//!
//! A target is one [`TargetInfo`]: a table with a line for each builtin that it has, its rewrites,
//! and a few traits. A file for any target also runs in LiteRT, so LiteRT's workarounds always apply.
//!
//! Ops that are quantized already keep their numbers: no rewrite touches them, and what is added
//! around them only copies.

mod call;
mod close;
mod kernel;
mod litert;
mod micro;
mod state;

use tflconv_schema::Op;

use crate::Target;
use crate::build::Workaround;
use crate::context::Context;
use crate::error::Result;
use crate::ir::Module;

pub(crate) use kernel::{Kernel, OpClass};
pub(crate) use litert::{
    first_release, int8_rounding_range, is_filled_at_run_time, needed_release,
};
pub(crate) use micro::arena;

/// All that the converter knows of a runtime.
pub(crate) struct TargetInfo {
    /// What messages call it.
    pub name: &'static str,
    /// Its kernel for a builtin, if it has one.
    pub kernel: fn(&Op) -> Option<Kernel>,
    /// Computes by other means what a kernel cannot.
    rewrite: Workaround,
    /// Refuses a finished module that the rewrites could not bring within its limits.
    check: fn(&Module) -> Result<()>,

    pub needs_static_shapes: bool,
    /// Whether a loop may get faster by keeping more tensors.
    pub trades_memory_for_time: bool,
    /// Whether the fused LSTM operator is faster than the loop that it stands for.
    pub prefers_fused_lstm: bool,
    /// Whether all memory is one block of a size that the application fixes, and that the file can plan.
    pub has_arena: bool,
    /// Whether float operators can work with weights that are stored in a smaller type.
    pub has_weights_only_kernels: bool,
    /// Whether GATHER fails on an index that is out of range.
    checks_indices: bool,
    /// Whether AVERAGE_POOL_2D may lose a NaN.
    pooling_drops_nans: bool,
    /// Whether a seeded operator may start its stream over between two runs.
    restarts_seeded_streams: bool,
}

impl Target {
    pub(crate) fn info(self) -> &'static TargetInfo {
        match self {
            Self::LiteRt => &litert::LITERT,
            Self::Micro => &micro::MICRO,
        }
    }
}

/// Leaves only builtins, each within the ranks and types that its kernel takes.
pub(crate) fn fit_kernels(module: &mut Module, cx: &mut Context) -> Result<()> {
    let target = cx.options.target.info();

    // First, as it adds variables.
    if target.restarts_seeded_streams {
        litert::keep_positions(module)?;
    }
    state::lower_state(module)?;
    litert::fit_kernels(module, cx.options)?;
    cx.sweep(module);
    Ok(())
}

/// Makes the module ready for export, or refuses it. No pass may follow, as the builder would undo this.
pub(crate) fn fit_subgraphs(module: &mut Module, cx: &mut Context) -> Result<()> {
    let target = cx.options.target.info();
    make_subgraphs(module, target);
    (target.check)(module)
}

/// Closes the regions, and works around the faults of the runtime's planner. Values and regions keep their ids.
pub(crate) fn make_subgraphs(module: &mut Module, target: &TargetInfo) {
    close::close(module);
    litert::fit_boundaries(module, target);
}
