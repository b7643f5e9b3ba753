//! The order of the passes, and why it matters.

use crate::error::Result;
use crate::ir::{Constant, Module, Type, verify};
use crate::lower::lower;
use crate::passes::inline::{RegionCalls, inline};
use crate::passes::prune::{Slots, prune};
use crate::passes::{close, fit, fuse, legalize, lists, loops, promote, refusals, share, state, unread};
use crate::{Options, Target};

type Stage = fn(&mut Module, &Options) -> Result<()>;

/// Each stage under the name that `--print-after` takes.
pub(crate) const STAGES: &[(&str, Stage)] = &[
    ("import", |_, _| Ok(())),
    ("legalize", |module, _| legalize::legalize(module)),
    // Pruning cannot see into a call.
    ("inline", |module, options| {
        inline(module, if options.inline { RegionCalls::Inline } else { RegionCalls::Keep })
    }),
    // Before lowering, so that dead values cost no time and cannot widen a loop's types.
    ("prune", |module, options| sweep(module, options)),
    // Handles can be traced only once no call is left; the flows of arrays are dead afterwards.
    ("promote", |module, options| {
        if !options.inline {
            inline(module, RegionCalls::Seal)?;
        }
        share::share(module);
        promote::promote(module)?;
        sweep(module, options)
    }),
    ("lower", |module, options| {
        lower(module)?;
        // Folding may have removed the last use of an op that has no lowering.
        sweep(module, options)?;
        refusals::report_refusals(module)?;
        state::freeze_unchanged(module)?;
        share::share(module);
        Ok(())
    }),
    ("optimize", |module, options| if options.optimize { optimize(module, options) } else { Ok(()) }),
    // After the optimiser, which wants to see reads and writes, not buffers.
    ("lists", |module, options| {
        lists::lower_lists(module)?;
        sweep(module, options)
    }),
    // Last, because the builder would undo these workarounds and regions may capture no more.
    ("fit", |module, options| {
        state::lower_state(module)?;
        fit::fit_kernels(module, options)?;
        sweep(module, options)?;
        close::close(module);
        fit::fit_boundaries(module);
        if options.target == Target::Micro { fit::micro::check(module) } else { Ok(()) }
    }),
];

fn optimize(module: &mut Module, options: &Options) -> Result<()> {
    if options.prune {
        unread::drop_unread_variables(module);
    }
    // Idioms first, so that the loop passes have fewer ops to move; layers last, to take in what those moved.
    unless_shapes_object(fuse::recognize_idioms(module))?;
    sweep(module, options)?;
    if loops::has_loops(module) {
        for (_, pass) in loops::PASSES.iter().filter(|(name, _)| loops::is_wanted(name, options)) {
            module.functions.values_mut().try_for_each(|func| unless_shapes_object(pass(func)))?;
            sweep(module, options)?;
        }
    }
    unless_shapes_object(fuse::fuse_layers(module))?;
    sweep(module, options)
}

/// A pass may learn a shape on which an op would fail, in code that never runs. It then changes nothing.
fn unless_shapes_object(outcome: Result<()>) -> Result<()> {
    outcome.or_else(|error| if error.is_about_shapes { Ok(()) } else { Err(error) })
}

/// Removes what the last pass left unused.
fn sweep(module: &mut Module, options: &Options) -> Result<()> {
    prune(module, if options.prune { Slots::Prune } else { Slots::Keep });
    Ok(())
}

/// Runs all stages, and shows `observe` the module after each.
pub(crate) fn run(
    module: &mut Module,
    options: &Options,
    observe: &mut dyn FnMut(&str, &Module),
) -> Result<()> {
    for (name, stage) in STAGES {
        stage(module, options)?;
        if cfg!(debug_assertions) {
            verify(module).unwrap_or_else(|error| panic!("{name} broke the IR: {error}"));
        }
        observe(name, module);
    }
    Ok(())
}

/// Lowers a module as far as it can be, and maps each result of its first signature.
fn inspect_results<T: Clone>(
    mut module: Module,
    failed: T,
    inspect: fn(&crate::ir::Function, crate::ir::Value) -> T,
) -> Vec<T> {
    let (options, signature) = (Options::default(), module.signatures[0].clone());
    let mut stages = STAGES.iter().take_while(|(name, _)| *name != "lower");
    if stages
        .try_for_each(|(_, stage)| stage(&mut module, &options))
        .and_then(|()| lower(&mut module))
        .is_err()
    {
        return vec![failed; signature.outputs.len()];
    }
    let func = &module.functions[&signature.function];
    func[func.body].yields.iter().map(|&result| inspect(func, result)).collect()
}

/// The types of the results of a module's first signature; `Unknown` where lowering fails.
pub(crate) fn result_types(module: Module) -> Vec<Type> {
    inspect_results(module, Type::Unknown, |func, result| match &func[result].ty {
        Type::Refused => Type::Unknown,
        ty => ty.without_symbols(),
    })
}

/// The results of a module's first signature, where they fold to constants.
pub(crate) fn result_constants(module: Module) -> Vec<Option<Constant>> {
    inspect_results(module, None, |func, result| func.constant(result).cloned())
}
