//! Lowers an `If` whose sides give tensors of different ranks.
//!
//! PyTorch writes one for `x.squeeze(axis)` on an open size. Most builtins need the rank of their
//! operands, so the ops that follow must be lowered for each side. Usually they fit only one: the
//! source would fail on the other, and the branch becomes a check. If they fit both, each side gets
//! a copy of them.

use super::lower::lower;
use super::rows::lower_settling_rows;
use crate::error::Result;
use crate::ir::{
    ControlFlow, Copier, Function, Kind, Module, OpId, Origin, RegionId, Replacements, Type, Value,
};
use crate::passes::prune::{Slots, prune};

/// Each round lowers the model three times.
const MAX_ROUNDS: usize = 64;

/// Each copying may double the model.
const MAX_COPYINGS: usize = 4;

pub(super) fn lower_splitting_ranks(module: &mut Module) -> Result<()> {
    // Without loops and branches there is nothing to try again.
    if module.functions.values().all(Function::is_flat) {
        return lower(module);
    }

    let mut source = std::mem::take(module);
    let mut copyings = 0;
    *module = lower_settling_rows(&mut source)?;

    for _ in 0..MAX_ROUNDS {
        let Some(origin) = troubled_branch(module) else {
            break;
        };
        let [then, otherwise] = [true, false].map(|truth| assuming(&source, &origin, truth));

        source = match [fits(&then), fits(&otherwise)] {
            [true, false] => then,
            [false, true] => otherwise,
            [true, true] if copyings < MAX_COPYINGS => {
                copyings += 1;
                edited(&source, &origin, copy_rest_into_sides)
            }
            [_, _] => break,
        };
        *module = lower_settling_rows(&mut source)?;
    }
    Ok(())
}

fn needed(module: &Module) -> Function {
    let mut module = module.clone();
    prune(&mut module, Slots::Prune);
    module
        .functions
        .into_values()
        .next()
        .expect("a model is one function")
}

/// The first branch that loses a rank, if some op may have been refused for that.
fn troubled_branch(lowered: &Module) -> Option<Origin> {
    let func = needed(lowered);
    let ops = func.ops_in(func.body);
    let rank = |value: Value| func[value].ty.tensor()?.rank();
    let is_unranked = |value: &Value| {
        func[*value]
            .ty
            .tensor()
            .is_some_and(|ty| ty.shape.is_none())
    };
    if !ops
        .iter()
        .any(|&op| func[op].operands.iter().any(is_unranked))
    {
        return None;
    }

    for op in ops {
        let Some(ControlFlow::If { then, otherwise }) = func.control_flow(op) else {
            continue;
        };
        let mut pairs = func[then].yields.iter().zip(&func[otherwise].yields);
        let ranks_differ =
            pairs.any(|(&a, &b)| matches!((rank(a), rank(b)), (Some(a), Some(b)) if a != b));

        let is_read = |result: &Value| {
            func.ops_in(func.body)
                .iter()
                .any(|&op| func[op].operands.contains(result))
        };
        if ranks_differ
            && func[op]
                .results
                .iter()
                .filter(|result| is_unranked(result))
                .any(is_read)
        {
            return Some(func[op].origin.clone());
        }
    }
    None
}

/// Whether no shape rule objects to the model.
fn fits(source: &Module) -> bool {
    let mut module = source.clone();
    if lower(&mut module).is_err() {
        return false;
    }

    let func = needed(&module);
    let is_misfit =
        |op: &OpId| matches!(&func[*op].kind, Kind::Refused(Some(error)) if error.is_about_shapes);
    !func.ops_in(func.body).iter().any(is_misfit)
}

/// A copy of the model in which `edit` has changed each branch from `origin`. It is given the
/// region of the branch and its position there.
fn edited(
    source: &Module,
    origin: &Origin,
    edit: impl Fn(&mut Function, RegionId, usize),
) -> Module {
    let mut module = source.clone();
    for func in module.functions.values_mut() {
        for region in func.regions_in(func.body).into_iter().rev() {
            let is_wanted = |&op: &OpId| func[op].kind == Kind::If && func[op].origin == *origin;
            if let Some(position) = func[region].ops.iter().position(is_wanted) {
                edit(func, region, position);
            }
        }
    }
    module
}

/// The model with one side in place of the branch, and a check that the run would have taken it.
fn assuming(source: &Module, origin: &Origin, truth: bool) -> Module {
    edited(source, origin, |func, region, position| {
        let branch = func[func[region].ops[position]].clone();
        let side = func[branch.regions[usize::from(!truth)]].clone();
        let mut ops = side.ops;
        let mut emit = |kind: Kind, operands: &[Value]| {
            let op = func.new_op(kind, operands, [Type::Unknown], origin.clone());
            ops.push(op);
            func[op].results[0]
        };

        let mut condition = branch.operands[0];
        if !truth {
            condition = emit(Kind::Tfl(tflconv_schema::Op::LogicalNot), &[condition]);
        }
        let mut replacements = Replacements::default();
        for (&result, &value) in branch.results.iter().zip(&side.yields) {
            let check = Kind::Check(
                "this input gives a tensor of a rank that the nodes after the branch cannot take"
                    .into(),
            );
            replacements.insert(result, emit(check, &[condition, value]));
        }

        func[region].ops.splice(position..=position, ops);
        func.replace_uses(region, &replacements);
    })
}

/// Moves all that follows a branch in its region to the ends of both sides.
fn copy_rest_into_sides(func: &mut Function, region: RegionId, position: usize) {
    let old = func.clone();
    let branch = old[region].ops[position];
    let rest = &old[region].ops[position + 1..];

    // What is defined before the branch stands for itself.
    let outer: Vec<Value> = old.uses_in(region).collect();
    for &side in &old[branch].regions {
        let mut copier = Copier::new(&old);
        copier.define(&outer, &outer);
        copier.define(&old[branch].results, &old[side].yields);
        copy_ops(&mut copier, func, rest, side);
        func[side].yields = copier.values(func, &old[region].yields).into_vec();
    }

    func[region].ops.truncate(position + 1);
    func[branch].results.clear();
    func[region].yields = old[region]
        .yields
        .iter()
        .map(|_| func.add_result(branch, Type::Unknown))
        .collect();
}

fn copy_ops(copier: &mut Copier, func: &mut Function, ops: &[OpId], to: RegionId) {
    let old = copier.source;
    for &op in ops {
        let copy = copier.op(func, to, op);
        for (&from, to) in old[op].regions.iter().zip(func[copy].regions.clone()) {
            copy_ops(copier, func, &old[from].ops, to);
            func[to].yields = copier.values(func, &old[from].yields).into_vec();
        }
    }
}
