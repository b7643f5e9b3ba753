//! The passes, which know no front end and no target. `pipeline` gives their order.

pub(crate) mod constant_variables;
pub(crate) mod dead_variables;
pub(crate) mod dedup_signatures;
pub(crate) mod external_state;
pub(crate) mod forward;
pub(crate) mod fuse;
pub(crate) mod inline;
pub(crate) mod layout;
pub(crate) mod lists;
pub(crate) mod loops;
pub(crate) mod prune;
pub(crate) mod stream;
#[cfg(test)]
pub(crate) mod testing;

use crate::error::Result;
use crate::ir::{Function, Module};

/// Runs a rebuilding pass on every function.
pub(crate) fn rebuild_each(
    module: &mut Module,
    pass: impl Fn(&Function) -> Result<Function>,
) -> Result<()> {
    for func in module.functions.values_mut() {
        *func = pass(func)?;
    }
    Ok(())
}
