//! Checks calls against their callees, and drops the ops and functions that turn out not to be needed.
//!
//! Control edges kept whatever they pointed to. Of that, only what changes state is still needed once the ops
//! are in sequence.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::{self, callees};
use crate::error::{Result, bail, ensure};
use crate::ir::{Function, Name, OpId, Origin, SourceOp, Type};

type Functions = BTreeMap<Name, Function>;

/// What a caller needs to know about a function.
#[derive(Clone, Copy)]
struct Summary {
    arguments: usize,
    results: usize,
    has_effect: bool,
    can_repeat: bool,
}

type Summaries = FxHashMap<Name, Summary>;

/// Returns the functions that may change state.
pub(super) fn link(
    functions: &mut Functions,
    roots: &[Name],
    repeated: &[(Arc<SourceOp>, Origin)],
) -> Result<BTreeSet<Name>> {
    let mut summaries = Summaries::default();
    for name in callees_first(functions, roots)? {
        let func = functions
            .get_mut(&name)
            .expect("the order has only known functions");
        for op in func[func.body].ops.clone() {
            fit_call(func, op, &summaries).map_err(|error| error.within(&func[op].origin))?;
        }
        let summary = sweep(func, &summaries);
        summaries.insert(name, summary);
    }
    for (op, origin) in repeated {
        ensure!(
            (!op.has_effect || op.is_check()) && can_repeat(op, &summaries),
            "{origin}: its result is needed in two separate parts of a loop or branch, and it cannot run twice"
        );
    }
    let reached: FxHashSet<Name> = callees_first(functions, roots)?.into_iter().collect();
    functions.retain(|name, _| reached.contains(name));
    Ok(functions
        .keys()
        .filter(|name| summaries[*name].has_effect)
        .cloned()
        .collect())
}

/// The functions that `roots` reach, each after all that it calls.
pub(super) fn callees_first(functions: &Functions, roots: &[Name]) -> Result<Vec<Name>> {
    let mut started = FxHashSet::default();
    let mut finished = FxHashSet::default();
    let mut order = Vec::new();
    let mut pending: Vec<&Name> = roots.iter().collect();
    while let Some(&name) = pending.last() {
        if !started.insert(name) {
            pending.pop();
            order.extend(finished.insert(name).then(|| name.clone()));
            continue;
        }
        let func = &functions[name];
        for op in func[func.body].ops.iter().map(|&op| &func[op]) {
            for callee in op
                .kind
                .as_tf()
                .into_iter()
                .flat_map(callees)
                .filter(|callee| !finished.contains(callee))
            {
                ensure!(
                    functions.contains_key(callee),
                    "{}: the function {callee:?} is not in the file",
                    op.origin
                );
                ensure!(
                    !started.contains(callee),
                    "{}: recursion is not supported, and {callee:?} calls itself",
                    op.origin
                );
                pending.push(callee);
            }
        }
    }
    Ok(order)
}

/// Gives a call, loop or branch as many results as its functions have.
fn fit_call(func: &mut Function, id: OpId, summaries: &Summaries) -> Result<()> {
    let Some(op) = func[id].kind.as_tf() else {
        return Ok(());
    };
    let Some(last) = callees(op).last() else {
        return Ok(());
    };
    let is_loop = op.name.ends_with("While");
    let is_call = &*op.name == "PartitionedCall";
    let Some(arguments) = func[id]
        .operands
        .len()
        .checked_sub(usize::from(!is_loop && !is_call))
    else {
        bail!("a branch needs a condition")
    };
    let results = if is_loop {
        arguments
    } else {
        summaries[last].results
    };
    for (index, callee) in callees(op).enumerate() {
        let has = summaries[callee];
        let results = if is_loop && index == 0 { 1 } else { results };
        ensure!(
            has.arguments == arguments,
            "{callee:?} takes {} arguments, not {arguments}",
            has.arguments
        );
        ensure!(
            has.results == results,
            "{callee:?} has {} results, not {results}",
            has.results
        );
    }
    ensure!(
        func[id].results.len() <= results,
        "it has no output {}",
        func[id].results.len() - 1
    );
    for _ in func[id].results.len()..results {
        func.add_result(id, Type::Unknown);
    }
    Ok(())
}

/// A loop that repeats its pushes makes its stack anew as well.
fn can_repeat(op: &SourceOp, summaries: &Summaries) -> bool {
    (!op.has_effect || op.is_check() || op.name.starts_with("Stack"))
        && !effects::is_random(op)
        && callees(op).all(|callee| {
            summaries
                .get(callee)
                .is_none_or(|summary| summary.can_repeat)
        })
}

fn sweep(func: &mut Function, summaries: &Summaries) -> Summary {
    let body = func.body;
    let arguments = func[body].args.len();
    let results = func[body].yields.len();
    let mut summary = Summary {
        arguments,
        results,
        has_effect: false,
        can_repeat: true,
    };
    let mut used = EntitySet::new();
    used.extend(func[body].yields.iter().copied());
    let mut ops = std::mem::take(&mut func[body].ops);
    ops.reverse();
    ops.retain(|&op| {
        let tf = func[op].kind.as_tf();
        let has_effect = tf.is_some_and(|op| {
            op.has_effect || callees(op).any(|callee| summaries[callee].has_effect)
        });
        let is_needed = has_effect || func[op].results.iter().any(|&result| used.contains(result));
        if is_needed {
            used.extend(func[op].operands.iter().copied());
            summary.has_effect |= has_effect;
            summary.can_repeat &= tf.is_none_or(|op| can_repeat(op, summaries));
        }
        is_needed
    });
    ops.reverse();
    func[body].ops = ops;
    summary
}
