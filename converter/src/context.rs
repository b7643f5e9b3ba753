//! What the stages of one conversion share.

use crate::Options;
use crate::error::Error;
use crate::ir::{Module, verify};
use crate::passes::prune::{Slots, prune};

/// Is shown the name of each stage, and the module after it.
pub(crate) type Observer<'a> = &'a mut dyn FnMut(&str, &Module);

pub(crate) struct Context<'a> {
    pub options: &'a Options,
    /// Lines for the user about choices that were made for them.
    pub notes: Vec<String>,
    /// A line for each function on which an optimisation gave up.
    pub skipped: Vec<String>,
    observer: Option<Observer<'a>>,
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            notes: Vec::new(),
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

    /// Ends the stage that `--print-after` knows as `stage`.
    pub fn finish(&mut self, stage: &str, module: &Module) {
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
