//! What the stages of one conversion share.

use crate::Options;
use crate::error::{Error, Result};
use crate::ir::{Module, verify, verify_structure};
use crate::passes::prune::{Slots, prune};

/// Is shown the name of each stage, and the module after it.
pub(crate) type Observer<'a> = &'a mut dyn FnMut(&str, &Module);

/// The values that the source's loops carry.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LoopValues {
    pub declared: usize,
    /// Those that nothing needs, or that never change.
    pub pruned: usize,
}

/// What the user is told of a conversion.
#[derive(Default)]
pub(crate) struct Remarks {
    /// Lines about choices that were made for them.
    pub notes: Vec<String>,
    /// A line for each function on which an optimisation gave up.
    pub skipped: Vec<String>,
    pub loop_values: LoopValues,
}

pub(crate) struct Context<'a> {
    pub options: &'a Options,
    pub notes: Vec<String>,
    pub loop_values: LoopValues,
    /// Whether the source has checks of its author's, which `--no-checks` would drop.
    pub has_checks: bool,
    skipped: Vec<String>,
    observer: Option<Observer<'a>>,
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            notes: Vec::new(),
            loop_values: LoopValues::default(),
            has_checks: false,
            skipped: Vec::new(),
            observer: None,
        }
    }

    pub fn observed_by(self, observer: Observer<'a>) -> Self {
        Self {
            observer: Some(observer),
            ..self
        }
    }

    pub fn into_remarks(self) -> Remarks {
        Remarks {
            notes: self.notes,
            skipped: self.skipped,
            loop_values: self.loop_values,
        }
    }

    /// Ends the stage that `--print-after` knows as `stage`.
    pub fn finish(&mut self, stage: &str, module: &Module) {
        self.show(stage, module, verify);
    }

    /// As [`Context::finish`], for a stage before the types are inferred.
    pub fn finish_untyped(&mut self, stage: &str, module: &Module) {
        self.show(stage, module, verify_structure);
    }

    fn show(&mut self, stage: &str, module: &Module, verify: fn(&Module) -> Result<()>) {
        if cfg!(debug_assertions)
            && let Err(error) = verify(module)
        {
            panic!("{stage} broke the IR: {error}");
        }
        if let Some(observer) = &mut self.observer {
            observer(stage, module);
        }
    }

    /// Records that `stage` left `function` as it was.
    pub fn skip(&mut self, stage: &str, function: &str, reason: &Error) {
        self.skipped.push(format!(
            "the pass {stage} gave up on {function:?}: {reason}"
        ));
    }

    /// Removes what the last pass left unused.
    pub fn sweep(&self, module: &mut Module) {
        let slots = if self.options.prune {
            Slots::Prune
        } else {
            Slots::Keep
        };
        prune(module, slots);
    }
}
