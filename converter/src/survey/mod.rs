//! What the command line tells of a source model and of its conversion. This is not a stable interface.

mod describe;
pub mod outline;
mod tally;

use std::collections::BTreeMap;
use std::path::Path;

pub use tally::LoopValues;
pub(crate) use tally::Tally;

use self::describe::describe;
use self::outline::Outline;
use crate::Options;
use crate::context::Context;
use crate::conversion::on_large_stack;
use crate::error::Result;
use crate::frontend::Format;
use crate::ir::{Kind, Module, Origin};
use crate::passes::dedup_signatures::dedup_signatures;

/// A source model, as far as it can be understood.
pub struct Survey {
    pub notes: Vec<String>,
    /// The TensorFlow ops that the outputs need, with calls inlined. Few of its values have types.
    pub source: Outline,
    /// The same after lowering, which gives the types, if it came so far.
    pub lowered: Option<Outline>,
}

/// Unlike a conversion, this goes on past ops that are not supported, and marks them.
pub fn survey(path: &Path, options: &Options) -> Result<Survey> {
    on_large_stack(|| {
        let format = Format::of(path);
        let mut cx = Context::new(options);
        let mut module = format.read(path, &mut cx)?;
        dedup_signatures(&mut module);
        let source = module.clone();
        let lowered = format.lower(&mut module, &mut cx).ok().map(|_| module);
        let notes = cx.notes;
        let refusals = lowered.as_ref().map(refusals).unwrap_or_default();
        let source = describe(&source, &|origin| refusals.get(&place(origin)).cloned());
        Ok(Survey {
            notes,
            source,
            lowered: lowered.map(|module| describe(&module, &|_| None)),
        })
    })
}

/// What tells one node of the source from all others.
type Place = [Option<crate::ir::Name>; 2];

fn place(origin: &Origin) -> Place {
    [origin.function.clone(), origin.node.clone()]
}

fn refusals(module: &Module) -> BTreeMap<Place, String> {
    let ops = module
        .functions
        .values()
        .flat_map(|func| func.ops_in(func.body).into_iter().map(|op| &func[op]));
    ops.filter_map(|op| match &op.kind {
        Kind::Refused(Some(error)) => Some((place(&op.origin), error.to_string())),
        _ => None,
    })
    .collect()
}
