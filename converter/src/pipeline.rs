//! The order of the passes, and why it matters.

use crate::error::{Error, Result};
use crate::ir::{Constant, Module, Type, verify};
use crate::lower::lower;
use crate::passes::inline::{RegionCalls, inline};
use crate::passes::prune::{Slots, prune};
use crate::passes::{
    close, fit, fuse, legalize, lists, loops, promote, ranks, refusals, share, state, unread,
};
use crate::{Options, Quantization, Target};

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
        let advice = ranks::lower_at_any_rank(module, options.target)?.unwrap_or_default();
        // Folding may have removed the last use of an op that has no lowering.
        sweep(module, options)?;
        refusals::report_refusals(module).map_err(|error| Error::new(format!("{error}{advice}")))?;
        state::freeze_unchanged(module)?;
        share::share(module);
        Ok(())
    }),
    ("unread", |module, options| {
        if options.optimize && options.prune && unread::drop_unread_variables(module) {
            sweep(module, options)
        } else {
            Ok(())
        }
    }),
    // Before the loop passes, so that those have fewer ops to move.
    ("idioms", |module, options| optimize(module, options, fuse::recognize_idioms)),
    // A bound must be computed outside the loop to be recognised.
    ("hoist", |module, options| on_loops(module, options, loops::hoist)),
    ("count", |module, options| on_loops(module, options, loops::count)),
    ("merge", |module, options| on_loops(module, options, loops::merge)),
    // More may move once a loop is known to run.
    ("hoist-counted", |module, options| on_loops(module, options, loops::hoist)),
    ("batch", |module, options| unless_micro(module, options, loops::batch)),
    ("collect", |module, options| on_loops(module, options, loops::collect)),
    ("merge-streams", |module, options| on_loops(module, options, loops::merge)),
    // With XNNPACK the loop is faster than the fused operator, and only the loop can be quantized.
    ("lstm", |module, options| match (options.target, options.quantization) {
        (Target::Micro, Quantization::None) => on_loops(module, options, loops::fuse_lstm),
        _ => Ok(()),
    }),
    ("last", |module, options| on_loops(module, options, loops::keep_last)),
    ("sink-rows", |module, options| unless_micro(module, options, loops::sink_rows)),
    ("sink-results", |module, options| on_loops(module, options, loops::sink_results)),
    // Late, as nested loops hide what the others look for.
    ("blocks", |module, options| on_loops(module, options, loops::write_in_blocks)),
    ("unroll", |module, options| unless_micro(module, options, loops::unroll)),
    ("merge-blocks", |module, options| on_loops(module, options, loops::merge)),
    // Layers come last, to take in what the loop passes moved.
    ("optimize", |module, options| optimize(module, options, fuse::fuse_layers)),
    // After the optimiser, which wants to see reads and writes, not buffers.
    ("lists", |module, options| {
        lists::lower_lists(module)?;
        sweep(module, options)
    }),
    // Last, because the builder would undo these workarounds and regions may capture no more.
    ("fit", |module, options| {
        if options.target != Target::Micro {
            fit::keep_positions(module)?;
        }
        state::lower_state(module)?;
        fit::fit_kernels(module, options)?;
        sweep(module, options)?;
        close::close(module);
        fit::fit_boundaries(module);
        if options.target == Target::Micro { fit::micro::check(module) } else { Ok(()) }
    }),
];

/// Runs a pass that `-O0` leaves out.
fn optimize(module: &mut Module, options: &Options, pass: impl Fn(&mut Module) -> Result<()>) -> Result<()> {
    if !options.optimize {
        return Ok(());
    }
    match pass(module) {
        // It may learn a shape on which an op would fail, in code that never runs. That function stays as it was.
        Err(error) if !error.is_about_shapes => Err(error),
        _ => sweep(module, options),
    }
}

fn on_loops(module: &mut Module, options: &Options, pass: loops::Pass) -> Result<()> {
    if !loops::has_loops(module) {
        return Ok(());
    }
    optimize(module, options, |module| module.functions.values_mut().try_for_each(pass))
}

/// For the loop passes that trade memory for time. Micro has little, and copies every invariant in each iteration.
fn unless_micro(module: &mut Module, options: &Options, pass: loops::Pass) -> Result<()> {
    if options.target == Target::Micro { Ok(()) } else { on_loops(module, options, pass) }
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
    let options = Options::default();
    let signature = module.signatures[0].clone();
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
