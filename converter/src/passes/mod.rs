//! The passes, one to a file. `pipeline` gives their order.

pub(crate) mod close;
mod failure;
pub(crate) mod fit;
pub(crate) mod forward;
pub(crate) mod fuse;
pub(crate) mod inline;
pub(crate) mod legalize;
pub(crate) mod lists;
mod liveness;
pub(crate) mod loops;
pub(crate) mod promote;
pub(crate) mod prune;
pub(crate) mod ranks;
pub(crate) mod refusals;
pub(crate) mod share;
pub(crate) mod state;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod unread;

use crate::error::Result;
use crate::ir::{Function, Module};

/// Runs a rebuilding pass on every function.
pub(crate) fn rebuild_each(module: &mut Module, pass: impl Fn(&Function) -> Result<Function>) -> Result<()> {
    module.functions.values_mut().try_for_each(|func| pass(func).map(|new| *func = new))
}
