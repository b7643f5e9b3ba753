//! The order of the stages, and why it matters.

use std::path::Path;

use tflconv_schema::Op;

use crate::context::{Context, Pass};
use crate::error::Result;
use crate::frontend::{self, Format};
use crate::ir::{Function, Kind, Module};
use crate::passes::dead_variables::drop_unread_variables;
use crate::passes::external_state::make_state_external;
use crate::passes::{fuse, layout, lists, loops, stream};
use crate::{Options, Quantization, StreamInfo, quantize, target};

/// The functions that an optimisation is for.
#[derive(Clone, Copy)]
enum Scope {
    All,
    /// Those that transpose for a convolution or the like.
    ChannelsFirst,
    Loops,
    /// Those with loops, on a target that has memory to spare.
    LoopsWithMemory,
    /// Those with loops, where the fused operator is wanted.
    FusedLstm,
}

/// The passes that `-O0` leaves out, each under the name that `--print-after` takes.
const OPTIMIZATIONS: &[(&str, Scope, Pass)] = &[
    // First, as the transposes around convolutions hide what all the others look for.
    ("layout", Scope::ChannelsFirst, layout::propagate),
    // Before the loop passes, so that those have fewer ops to move.
    ("idioms", Scope::All, fuse::recognize_idioms),
    ("unstack", Scope::Loops, loops::unstack),
    ("caches", Scope::Loops, loops::write_caches_in_place),
    // A bound must be computed outside the loop to be recognised.
    ("hoist", Scope::Loops, loops::hoist),
    ("rotate", Scope::Loops, loops::rotate),
    ("count", Scope::Loops, loops::count),
    ("merge", Scope::Loops, loops::merge),
    // More may move once a loop is known to run.
    ("hoist-counted", Scope::Loops, loops::hoist),
    ("batch", Scope::LoopsWithMemory, loops::batch),
    ("rows", Scope::LoopsWithMemory, loops::find_lists),
    ("collect", Scope::Loops, loops::collect),
    ("merge-streams", Scope::Loops, loops::merge),
    ("lstm", Scope::FusedLstm, loops::fuse_lstm),
    ("last", Scope::Loops, loops::keep_last),
    ("sink-rows", Scope::LoopsWithMemory, loops::sink_rows),
    ("sink-results", Scope::Loops, loops::sink_results),
    // Late, as nested loops hide what the others look for.
    ("log", Scope::LoopsWithMemory, loops::log_writes),
    ("blocks", Scope::Loops, loops::write_in_blocks),
    ("unroll", Scope::LoopsWithMemory, loops::unroll),
    ("merge-blocks", Scope::Loops, loops::merge),
    // Layers come last, to take in what the loop passes moved.
    ("optimize", Scope::All, fuse::fuse_layers),
];

/// The names of all stages, in order.
pub fn stage_names() -> impl Iterator<Item = &'static str> {
    let optimizations = OPTIMIZATIONS.iter().map(|(name, ..)| *name);
    frontend::STAGES
        .into_iter()
        .chain(["stream", "unread"])
        .chain(optimizations)
        .chain(["lists", "kernels", "quantize", "external-state", "fit"])
}

/// The model at `path`, as a module that is ready for export.
pub(crate) fn run(path: &Path, cx: &mut Context) -> Result<Module> {
    let format = Format::of(path);
    let mut module = format.read(path, cx)?;
    format.lower_or_refuse(&mut module, cx)?;
    compile(&mut module, cx)?;
    Ok(module)
}

/// All that follows a front end.
pub(crate) fn compile(module: &mut Module, cx: &mut Context) -> Result<()> {
    // First, so that the optimiser works on the loops of one call, and hides no loop over time.
    stream::stream(module, cx)?;
    cx.finish("stream", module);

    let fuses_lstms = should_fuse_lstms(module, cx.options);
    optimize(module, cx, fuses_lstms)?;
    choose_kernels(module, cx)?;

    if cx.options.external_state {
        make_state_external(module)?;
    }
    StreamInfo::measure_state(module);
    cx.finish("external-state", module);

    target::fit_subgraphs(module, cx)?;
    cx.finish("fit", module);
    Ok(())
}

/// The stages `lists` to `quantize`.
fn choose_kernels(module: &mut Module, cx: &mut Context) -> Result<()> {
    // After the optimiser, which wants to see reads and writes, not buffers.
    lists::lower_lists(module)?;
    cx.sweep(module);
    cx.finish("lists", module);

    quantize::prepare(module, cx.options)?;
    target::fit_kernels(module, cx)?;
    cx.finish("kernels", module);

    // After the target has chosen the ops, and before it adds the copies that depend on their types.
    quantize::quantize(module, cx)?;
    cx.finish("quantize", module);
    Ok(())
}

fn should_fuse_lstms(module: &Module, options: &Options) -> bool {
    if !options.target.info().prefers_fused_lstm {
        return false;
    }
    match options.quantization {
        Quantization::None => true,
        Quantization::Int8 if !options.calibration.is_empty() => {
            fused_lstms_become_integers(module.clone(), options)
        }
        _ => false,
    }
}

/// The fused operator has one scale for a matrix, and no wider form, so it may miss `--max-error` where the loop does
/// not. Only a trial shows that.
fn fused_lstms_become_integers(mut module: Module, options: &Options) -> bool {
    let has_float_lstm = |module: &Module| {
        module.functions.values().any(|func| {
            let mut ops = func.ops_in(func.body).into_iter();
            ops.any(|op| {
                matches!(
                    func[op].kind,
                    Kind::Tfl(Op::UnidirectionalSequenceLstm { .. })
                )
            })
        })
    };

    // Micro's kernel rounds otherwise than the one that measures, and speed is no reason to come near the bound.
    let stricter = Options {
        max_error: options.max_error / 2.0,
        ..options.clone()
    };
    let cx = &mut Context::new(&stricter);
    optimize(&mut module, cx, true).is_ok()
        && has_float_lstm(&module)
        && choose_kernels(&mut module, cx).is_ok()
        && !has_float_lstm(&module)
}

fn optimize(module: &mut Module, cx: &mut Context, fuses_lstms: bool) -> Result<()> {
    let options = cx.options;
    if options.optimize && options.prune && drop_unread_variables(module) {
        cx.sweep(module);
    }
    cx.finish("unread", module);

    for &(stage, scope, pass) in OPTIMIZATIONS {
        if options.optimize {
            let is_in_scope = |func: &Function| scope.includes(func, options, fuses_lstms);
            cx.try_on_each(stage, module, is_in_scope, pass)?;
        }
        cx.finish(stage, module);
    }
    Ok(())
}

impl Scope {
    fn includes(self, func: &Function, options: &Options, fuses_lstms: bool) -> bool {
        let target = options.target.info();
        let is_wanted = match self {
            Self::All => return true,
            Self::ChannelsFirst => return layout::has_channels_first(func),
            Self::Loops => true,
            Self::LoopsWithMemory => target.trades_memory_for_time,
            Self::FusedLstm => fuses_lstms,
        };
        is_wanted && loops::has_loops(func)
    }
}

/// Compiles a module of TensorFlow ops or builtins, in the text form.
#[cfg(test)]
pub(crate) fn compile_text(text: &str, cx: &mut Context) -> Result<Module> {
    let mut module = crate::ir::text::parse(text)?;
    frontend::tensorflow::structure(&mut module, cx)?;
    Format::TensorFlow.lower_or_refuse(&mut module, cx)?;
    compile(&mut module, cx)?;
    Ok(module)
}
