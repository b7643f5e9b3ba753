//! Finds the time axes of the inputs, and leaves the functions that have any in the few forms that the rules know.

use std::collections::BTreeMap;

use tflconv_schema::{Dim, Op};

use super::reroll::reroll;
use super::rules::fused_lstm;
use crate::build::rebuild;
use crate::context::{Context, Pass};
use crate::error::{Result, bail, ensure};
use crate::ir::{Function, Kind, Module, Name, Signature, StateOp};
use crate::passes::dead_variables::drop_unread_variables;
use crate::passes::prune::{Slots, prune};
use crate::passes::{fuse, loops};

/// For each argument of a function, its time axis if it is streamed.
pub(super) type TimeAxes = Vec<Option<usize>>;

/// These run even at `-O0`. They give a loop one counter, and a dilated convolution one op.
const PLAIN_FORMS: [Pass; 10] = [
    propagate_sizes,
    fused_lstm::spell_out,
    reroll,
    fuse::recognize_idioms,
    loops::hoist,
    loops::count,
    loops::merge,
    loops::hoist,
    loops::collect,
    loops::merge,
];

/// Returns the functions to stream.
pub(super) fn prepare(module: &mut Module, cx: &mut Context) -> Result<BTreeMap<Name, TimeAxes>> {
    let time_axes = find_time_axes(module, &cx.options.stream)?;
    drop_unread_variables(module);
    prune(module, Slots::Prune);

    for signature in &module.signatures {
        if let Some(axes) = time_axes.get(&signature.function) {
            let func = module
                .functions
                .get_mut(&signature.function)
                .expect("a signature has a function");
            fix_sizes(func, signature, axes, &mut cx.notes)?;
        }
    }
    for pass in PLAIN_FORMS {
        for (name, func) in &mut module.functions {
            if time_axes.contains_key(name) {
                pass(func)?;
            }
        }
        prune(module, Slots::Prune);
    }

    for name in time_axes.keys() {
        refuse_effects(&module.functions[name], module)?;
    }
    Ok(time_axes)
}

fn propagate_sizes(func: &mut Function) -> Result<()> {
    *func = rebuild(func, |r, b, op| r.copy(b, op))?;
    Ok(())
}

fn find_time_axes(module: &Module, wanted: &[(String, usize)]) -> Result<BTreeMap<Name, TimeAxes>> {
    let mut inputs: Vec<&String> = module
        .signatures
        .iter()
        .flat_map(|signature| &signature.inputs)
        .collect();
    inputs.sort();
    inputs.dedup();
    for (name, _) in wanted {
        ensure!(
            inputs.contains(&name),
            "--stream names {name:?}, but the inputs are {inputs:?}"
        );
    }

    let mut found: BTreeMap<Name, TimeAxes> = BTreeMap::new();
    for signature in &module.signatures {
        let axis_of = |input: &String| Some(wanted.iter().find(|(name, _)| name == input)?.1);
        let axes: TimeAxes = signature.inputs.iter().map(axis_of).collect();
        let earlier = found
            .entry(signature.function.clone())
            .or_insert_with(|| axes.clone());
        ensure!(
            *earlier == axes,
            "two signatures share a function, and only one is to be streamed; pick it with --signature"
        );
    }
    found.retain(|_, axes| axes.iter().any(Option::is_some));
    Ok(found)
}

/// State has a fixed size, so only the time axes may stay open.
fn fix_sizes(
    func: &mut Function,
    signature: &Signature,
    axes: &TimeAxes,
    notes: &mut Vec<String>,
) -> Result<()> {
    let arguments = func[func.body].args.clone();
    for ((argument, name), &time_axis) in arguments.into_iter().zip(&signature.inputs).zip(axes) {
        let Some(dims) = func[argument]
            .ty
            .tensor_mut()
            .and_then(|ty| ty.shape.as_mut())
        else {
            bail!(
                "--stream needs the rank of the input {name:?}; give its sizes with --input-shape"
            )
        };
        if let Some(axis) = time_axis {
            ensure!(
                axis < dims.len(),
                "--stream: the input {name:?} has rank {}, and so no axis {axis}",
                dims.len()
            );
            ensure!(
                dims[axis].known().is_none_or(|length| length > 1),
                "--stream: the input {name:?} has the fixed size {} on axis {axis}, which is no sequence; \
                 if the model takes any length, open that size with --input-shape",
                dims[axis]
            );
        }

        for (axis, dim) in dims.iter_mut().enumerate() {
            if dim.known().is_none() && Some(axis) != time_axis {
                *dim = Dim::Known(1);
                notes.push(format!(
                    "the open size of {name:?} on axis {axis} is taken as 1; choose another with --input-shape"
                ));
            }
        }
    }
    Ok(())
}

/// What happens once for a sequence would happen at every call.
fn refuse_effects(func: &Function, module: &Module) -> Result<()> {
    for op in func.ops_in(func.body) {
        let op = &func[op];
        if let Kind::State(StateOp::Assign, id) = op.kind {
            let name = &module.resources[id].name;
            bail!(
                "cannot stream a model that keeps state of its own: it writes the variable {name:?}"
            );
        }
        ensure!(
            !op.kind.as_operator().is_some_and(Op::is_random),
            "cannot stream {}: it would draw other random numbers at each call",
            op.origin
        );
        ensure!(
            !op.kind.has_effect() && !op.kind.has_private_state(),
            "cannot stream {}: it is a custom operator, or one that keeps state of its own",
            op.origin
        );
    }
    Ok(())
}
