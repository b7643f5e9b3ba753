//! Lowers a module that has inputs of unknown rank.
//!
//! They stay so if every op that such a value reaches works at any rank. Otherwise they are taken
//! for scalars, as the `keep_prob` and `is_training` of older graphs are, and any other shape fails
//! the run.

use tflconv_schema::{DType, Op, TensorType};

use super::refusals::report_refusals;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::ir::{Constant, Function, Kind, Module, OpData, Origin, Replacements, Type, Value};
use crate::passes::prune::{Slots, prune};

type Lower = fn(&mut Module) -> Result<()>;

/// Returns advice to add to any refusal that follows.
pub(super) fn lower_at_any_rank(
    module: &mut Module,
    lower: Lower,
    cx: &mut Context,
) -> Result<String> {
    let names = unranked_inputs(module);
    if names.is_empty() {
        lower(module)?;
        return Ok(String::new());
    }

    let needs_static_shapes = cx.options.target.info().needs_static_shapes;
    if !needs_static_shapes && let Some(open) = lower_with_open_ranks(module.clone(), lower) {
        *module = open;
        return Ok(String::new());
    }

    for signature in &module.signatures {
        let func = module
            .functions
            .get_mut(&signature.function)
            .expect("a signature has a function");
        for (name, input) in signature.inputs.iter().zip(func[func.body].args.clone()) {
            if !is_unranked(func, input) {
                continue;
            }
            if needs_static_shapes {
                // No other shape can be fed there.
                func[input].ty = func[input].ty.with_shape(Some(Default::default()));
            } else {
                read_as_scalar(func, input, name);
            }
        }
    }

    let mut advice = String::new();
    for name in names {
        let note = format!("the input {name:?} has no known rank and is taken for a scalar");
        advice += &format!(
            "\n{note}; if it is none, give its sizes, as with --input-shape '{name}=1,?,40'"
        );
        cx.notes.push(format!("{note}; see --input-shape"));
    }
    lower(module).map_err(|error| Error::new(format!("{error}{advice}")))?;
    Ok(advice)
}

fn is_unranked(func: &Function, value: Value) -> bool {
    matches!(
        func[value].ty.tensor(),
        Some(TensorType { shape: None, .. })
    )
}

fn unranked_inputs(module: &Module) -> Vec<String> {
    let mut names = Vec::new();
    for signature in &module.signatures {
        let func = &module.functions[&signature.function];
        for (name, &input) in signature.inputs.iter().zip(&func[func.body].args) {
            if is_unranked(func, input) && !names.contains(name) {
                names.push(name.clone());
            }
        }
    }
    names
}

fn lower_with_open_ranks(mut module: Module, lower: Lower) -> Option<Module> {
    lower(&mut module).ok()?;

    // Only what is needed counts, but the caller decides how much to prune.
    let mut needed = module.clone();
    prune(&mut needed, Slots::Prune);
    report_refusals(&needed).ok()?;

    for func in needed.functions.values() {
        for op in func.ops_in(func.body) {
            let has_unranked = func[op].operands.iter().any(|&x| is_unranked(func, x));
            if has_unranked && !works_at_any_rank(&func[op]) {
                return None;
            }
        }
    }
    Some(module)
}

fn works_at_any_rank(op: &OpData) -> bool {
    use Op::*;
    match &op.kind {
        Kind::While | Kind::If | Kind::Check(_) => true,
        // The source has these as they are, and no workaround touches them.
        Kind::Opaque(_) | Kind::Quantized(_) => true,
        Kind::Tfl(
            Shape { .. } | Rank | Reshape | AddN | Softmax { .. } | ArgMax { .. } | ArgMin { .. },
        ) => true,
        Kind::Tfl(builtin) => builtin.is_elementwise() || builtin.is_reduction(),
        _ => false,
    }
}

/// Makes all ops read `input` as `reshape(check(rank(input) == 0, input), [])`.
fn read_as_scalar(func: &mut Function, input: Value, name: &str) {
    let mut integers = |shape: &[usize], values: &[i64]| {
        func.add_constant(Constant::from_integers(
            DType::I32,
            shape,
            values.iter().copied(),
        ))
    };
    let zero = integers(&[], &[0]);
    let any_length = integers(&[1], &[-1]);
    let no_axes = integers(&[0], &[]);

    let mut guard = Vec::new();
    let mut emit = |kind: Kind, operands: &[Value]| {
        let op = func.new_op(kind, operands, [Type::Unknown], Origin::of_node(name));
        guard.push(op);
        func[op].results[0]
    };
    let message =
        "the input must be a scalar; for another shape, convert the model with --input-shape";
    let rank = emit(Kind::Tfl(Op::Rank), &[input]);
    let is_scalar = emit(Kind::Tfl(Op::Equal), &[rank, zero]);
    let flat = emit(Kind::Tfl(Op::Reshape), &[input, any_length]);
    let checked = emit(Kind::Check(message.into()), &[is_scalar, flat]);
    let scalar = emit(Kind::Tfl(Op::Reshape), &[checked, no_axes]);

    // The guard joins the body last, so that it keeps reading the input itself.
    let body = func.body;
    let mut replacements = Replacements::default();
    replacements.insert(input, scalar);
    func.replace_uses(body, &replacements);
    func[body].ops.splice(0..0, guard);
}
