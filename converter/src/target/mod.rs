//! The runtimes that a file can be for. Every workaround for a limit or a fault of their kernels is
//! in this folder, so that the other passes can treat builtins as their definitions say.

mod close;
mod litert;
mod micro;
mod state;

use crate::Target;
use crate::context::Context;
use crate::error::Result;
use crate::ir::Module;

/// All that the pipeline needs to know of a runtime.
pub(crate) struct TargetInfo {
    pub needs_static_shapes: bool,
    /// Whether a loop may get faster by keeping more tensors.
    pub trades_memory_for_time: bool,
    /// Whether the fused LSTM operator is faster than the loop that it stands for.
    pub prefers_fused_lstm: bool,
}

const LITERT: TargetInfo = TargetInfo {
    needs_static_shapes: false,
    trades_memory_for_time: true,
    prefers_fused_lstm: false,
};

/// Micro has little memory, and copies every invariant in each iteration.
const MICRO: TargetInfo = TargetInfo {
    needs_static_shapes: true,
    trades_memory_for_time: false,
    prefers_fused_lstm: true,
};

impl Target {
    pub(crate) fn info(self) -> &'static TargetInfo {
        match self {
            Self::LiteRt => &LITERT,
            Self::Micro => &MICRO,
        }
    }
}

/// Leaves only builtins, each within the ranks and types that its kernel takes.
pub(crate) fn fit_kernels(module: &mut Module, cx: &mut Context) -> Result<()> {
    if cx.options.target != Target::Micro {
        litert::keep_positions(module)?;
    }
    state::lower_state(module)?;
    litert::fit_kernels(module, cx.options)?;
    cx.sweep(module);
    Ok(())
}

/// Closes the regions, and works around the faults of the runtime's planner. No pass may follow, as the builder would undo this.
pub(crate) fn fit_subgraphs(module: &mut Module, cx: &mut Context) -> Result<()> {
    close::close(module);
    litert::fit_boundaries(module);
    if cx.options.target == Target::Micro {
        micro::check(module)?;
    }
    Ok(())
}
