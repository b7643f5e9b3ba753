//! The front ends. Each gives a typed module of builtins, lists, state, checks and regions, and
//! nothing later knows where that came from.
//!
//! A front end works in two steps. `read` gives the source's own ops, as far as the outputs need
//! them. `lower` replaces them by builtins, and marks those that it cannot as `refused`.

mod lowering;
mod node;
mod refusals;
pub(crate) mod tensorflow;

use std::path::Path;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::ir::Module;
use crate::passes::constant_variables::freeze_unchanged;
use crate::passes::dedup_signatures::dedup_signatures;

/// The stages of a front end, in order. It leaves out those that its format does not need.
pub(crate) const STAGES: [&str; 6] = ["import", "legalize", "inline", "prune", "promote", "lower"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    TensorFlow,
}

impl Format {
    pub fn of(_path: &Path) -> Self {
        Self::TensorFlow
    }

    pub fn read(self, path: &Path, cx: &mut Context) -> Result<Module> {
        match self {
            Self::TensorFlow => tensorflow::read(path, cx),
        }
    }

    /// Returns advice to add to any refusal.
    pub fn lower(self, module: &mut Module, cx: &mut Context) -> Result<String> {
        let advice = match self {
            Self::TensorFlow => tensorflow::lower(module, cx)?,
        };

        // Folding may have removed the last use of an op that has no lowering.
        cx.sweep(module);
        Ok(advice)
    }

    /// Lowers what [`Format::read`] gave, and fails on all that is refused.
    pub fn lower_or_refuse(self, module: &mut Module, cx: &mut Context) -> Result<()> {
        let advice = self.lower(module, cx)?;
        refusals::report_refusals(module)
            .map_err(|error| Error::new(format!("{error}{advice}")))?;

        freeze_unchanged(module)?;
        dedup_signatures(module);
        cx.finish("lower", module);
        Ok(())
    }
}
