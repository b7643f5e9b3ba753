//! TensorFlow's GraphDefs, meta graphs and SavedModels.
//!
//! ```text
//! import      the file becomes functions of TensorFlow ops
//! legalize    While, If and Case become regions
//! promote     variables, arrays and checks become values, and lists of lists become plain ones
//! lower       the ops become builtins
//! ```

mod import;
mod legalize;
pub(crate) mod lower;
mod nested_lists;
mod promote;

use std::path::Path;

use super::{prune_source, ranks, stablehlo};
use crate::Options;
use crate::context::Context;
use crate::error::Result;
use crate::ir::{Constant, Function, Kind, Module, Type, Value};
use crate::passes::dedup_signatures::dedup_signatures;
use crate::passes::inline::{RegionCalls, inline};

pub(crate) use import::map;
pub(super) use import::{FlexNode, FlexReader, distinct_entries};

pub(super) fn read(path: &Path, cx: &mut Context) -> Result<Module> {
    let mut module = import::import(path, cx.options, &mut cx.notes)?;
    cx.finish_untyped("import", &module);
    structure(&mut module, cx)?;
    Ok(module)
}

/// Gives a module of TensorFlow ops its regions, and drops what nothing needs.
pub(crate) fn structure(module: &mut Module, cx: &mut Context) -> Result<()> {
    stablehlo::expand(module, cx.options);
    legalize::legalize(module)?;
    cx.finish_untyped("legalize", module);

    // Pruning cannot see into a call.
    let region_calls = if cx.options.inline {
        RegionCalls::Inline
    } else {
        RegionCalls::Keep
    };
    inline(module, region_calls)?;
    cx.finish_untyped("inline", module);

    prune_source(module, cx);
    Ok(())
}

pub(crate) fn reads_variable(kind: &Kind) -> bool {
    kind.as_tf().is_some_and(|op| &*op.name == "ReadVariableOp")
}

/// Returns advice to add to any refusal.
pub(super) fn lower(module: &mut Module, cx: &mut Context) -> Result<String> {
    promote_state(module, cx)?;
    ranks::lower_at_any_rank(module, lower::lower, cx)
}

fn promote_state(module: &mut Module, cx: &mut Context) -> Result<()> {
    cx.has_checks = module.functions.values().any(has_checks);

    // Handles can be traced only once no call is left.
    if !cx.options.inline {
        inline(module, RegionCalls::Seal)?;
    }
    dedup_signatures(module);
    promote::promote(module)?;

    for func in module.functions.values_mut() {
        nested_lists::flatten(func)?;
    }

    // The flows of arrays are dead now.
    cx.sweep(module);
    cx.finish_untyped("promote", module);
    Ok(())
}

fn has_checks(func: &Function) -> bool {
    let mut ops = func.ops_in(func.body).into_iter();
    ops.any(|op| func[op].kind.as_tf().is_some_and(|op| op.is_check()))
}

/// The function of a module's first signature, lowered as far as it can be.
pub(super) fn lower_partially(mut module: Module) -> Result<Function> {
    let options = Options::default();
    let cx = &mut Context::new(&options);
    structure(&mut module, cx)?;
    promote_state(&mut module, cx)?;
    lower::lower(&mut module)?;

    let name = &module.signatures[0].function;
    Ok(module
        .functions
        .remove(name)
        .expect("a signature has a function"))
}

/// The only result of a module, with its function, unless lowering fails.
fn lower_result(module: Module) -> Option<(Function, Value)> {
    let func = lower_partially(module).ok()?;
    let result = *func[func.body].yields.first()?;
    Some((func, result))
}

fn result_type(module: Module) -> Option<Type> {
    let (func, result) = lower_result(module)?;
    Some(func[result].ty.without_symbols())
}

/// The result, if it folds to a constant.
fn result_constant(module: Module) -> Option<Constant> {
    let (func, result) = lower_result(module)?;
    func.constant(result).cloned()
}
