//! What the stages of one conversion share.

use crate::Options;
use crate::error::Result;
use crate::ir::{Function, Module, verify, verify_structure};
use crate::passes::prune::{Slots, prune};

/// A pass on one function, which wants dead code removed before it runs. If it fails, the function is as good as before.
pub(crate) type Pass = fn(&mut Function) -> Result<()>;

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

    /// Runs an optimisation on the functions that `is_for` accepts. Where it gives up, the user is told.
    pub fn try_on_each(
        &mut self,
        stage: &str,
        module: &mut Module,
        is_for: impl Fn(&Function) -> bool,
        pass: Pass,
    ) -> Result<()> {
        let mut has_run = false;
        for (name, func) in &mut module.functions {
            if !is_for(func) {
                continue;
            }
            match pass(func) {
                Ok(()) => has_run = true,
                // The pass may learn a shape on which an op would fail, in code that never runs.
                Err(error) if error.is_about_shapes => self
                    .skipped
                    .push(format!("the pass {stage} gave up on {name:?}: {error}")),
                Err(error) => return Err(error),
            }
        }

        if has_run {
            self.sweep(module);
        }
        Ok(())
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
