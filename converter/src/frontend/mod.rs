//! The front ends. Each gives a typed module of builtins, lists, state, checks and regions, and
//! nothing later knows where that came from.
//!
//! A front end works in two steps. `read` gives the source's own ops, as far as the outputs need
//! them. `lower` replaces them by builtins, and marks those that it cannot as `refused`.

#[macro_use]
mod rows;

mod buffers;
mod channels;
mod cut;
mod doubles;
mod ends;
mod lowering;
mod names;
mod node;
pub(crate) mod onnx;
mod ranks;
mod refusals;
pub(crate) mod stablehlo;
pub(crate) mod tensorflow;
pub(crate) mod tflite;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::context::{Context, LoopValues};
use crate::error::{Error, Result};
use crate::ir::Module;
use crate::passes::constant_variables::freeze_unchanged;
use crate::passes::dedup_signatures::dedup_signatures;
use crate::passes::loops::has_loops;

pub(crate) use ends::possible_cuts;

/// The stages of a front end, in order. It leaves out those that its format does not need.
pub(crate) const STAGES: [&str; 6] = ["import", "legalize", "inline", "prune", "promote", "lower"];

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    TensorFlow,
    Tflite,
    Onnx,
}

impl Format {
    /// Goes by the start of the file. TensorFlow's reader says what is wrong with one that is no model.
    pub fn of(path: &Path) -> Self {
        // A pipe is not looked into, as that would use up its start.
        let mut start = [0; 8];
        if !path.is_file()
            || File::open(path)
                .and_then(|mut file| file.read_exact(&mut start))
                .is_err()
        {
            return Self::TensorFlow;
        }

        match start {
            [.., b'T', b'F', b'L', b'3'] => Self::Tflite,
            _ if onnx::starts_model(&start) => Self::Onnx,
            _ => Self::TensorFlow,
        }
    }

    pub fn read(self, path: &Path, cx: &mut Context) -> Result<Module> {
        match self {
            Self::TensorFlow => tensorflow::read(path, cx),
            Self::Tflite => tflite::read(path, cx),
            Self::Onnx => onnx::read(path, cx),
        }
    }

    /// Returns advice to add to any refusal.
    pub fn lower(self, module: &mut Module, cx: &mut Context) -> Result<String> {
        let advice = match self {
            // Flex operators and variables are TensorFlow's ops by now.
            Self::TensorFlow | Self::Tflite => tensorflow::lower(module, cx)?,
            Self::Onnx => onnx::lower(module, cx)?,
        };

        // Folding may have removed the last use of an op that has no lowering.
        cx.sweep(module);
        Ok(advice)
    }

    /// Lowers what [`Format::read`] gave, and fails on all that is refused.
    pub fn lower_or_refuse(self, module: &mut Module, cx: &mut Context) -> Result<()> {
        let has_stablehlo = module.functions.values().any(stablehlo::is_in);
        let advice = self.lower(module, cx)?;
        refusals::report_refusals(module)
            .map_err(|error| Error::new(format!("{error}{advice}")))?;

        freeze_unchanged(module)?;
        if cx.options.narrow_float64 {
            doubles::narrow(module)?;
        }
        if self == Self::Tflite && cx.options.optimize {
            cx.try_on_each("lower", module, |_| true, tflite::recover_lists)?;
        }
        if has_stablehlo {
            for pass in stablehlo::LOOP_PASSES {
                cx.try_on_each("lower", module, has_loops, pass)?;
            }
        }
        channels::move_channels_last(module, &cx.options.channels_last)?;
        dedup_signatures(module);
        cx.finish("lower", module);
        Ok(())
    }
}

/// Whether the file at `path` starts as an ONNX model does.
pub fn is_onnx(path: &Path) -> bool {
    Format::of(path) == Format::Onnx
}

/// The stage `prune`. It comes before lowering, so that dead values cost no time and cannot widen a loop's types.
fn prune_source(module: &mut Module, cx: &mut Context) {
    let declared = count_loop_values(module);
    cx.sweep(module);

    let pruned = declared.saturating_sub(count_loop_values(module));
    cx.loop_values = LoopValues { declared, pruned };
    cx.finish_untyped("prune", module);
}

fn count_loop_values(module: &Module) -> usize {
    // By origin, so that a loop that several signatures call counts once.
    let mut counts = BTreeMap::new();
    for func in module.functions.values().filter(|func| !func.is_flat()) {
        for op in func.ops_in(func.body) {
            if let Some(parts) = func.as_loop(op) {
                counts.insert(&func[op].origin, parts.inits.len());
            }
        }
    }
    counts.values().sum()
}
