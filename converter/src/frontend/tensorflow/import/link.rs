//! Checks calls against their callees, and drops the ops and functions that turn out not to be needed.
//!
//! Control edges kept whatever they pointed to. Of that, only what changes state is still needed once the ops
//! are in sequence.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::{self, callees};
use crate::error::{Result, ensure};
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

    // Sweeping may have dropped the last call of a function.
    let reached: FxHashSet<Name> = callees_first(functions, roots)?.into_iter().collect();
    functions.retain(|name, _| reached.contains(name));
    let writers = functions.keys().filter(|name| summaries[*name].has_effect);
    Ok(writers.cloned().collect())
}

/// The functions that `roots` reach, each after all that it calls.
pub(super) fn callees_first(functions: &Functions, roots: &[Name]) -> Result<Vec<Name>> {
    let mut started = FxHashSet::default();
    let mut finished = FxHashSet::default();
    let mut order = Vec::new();

    // A depth-first walk without recursion: a function stays on the stack until all above it are finished.
    let mut pending: Vec<&Name> = roots.iter().collect();
    while let Some(&name) = pending.last() {
        if !started.insert(name) {
            pending.pop();
            if finished.insert(name) {
                order.push(name.clone());
            }
            continue;
        }

        let func = &functions[name];
        for &op in &func[func.body].ops {
            let Some(tf) = func[op].kind.as_tf() else {
                continue;
            };
            let origin = &func[op].origin;
            for callee in effects::functions(tf).filter(|callee| !finished.contains(callee)) {
                ensure!(
                    functions.contains_key(callee),
                    "{origin}: the function {callee:?} is not in the file"
                );
                ensure!(
                    !started.contains(callee),
                    "{origin}: recursion is not supported, and {callee:?} calls itself"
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
    let is_branch = !is_loop && &*op.name != "PartitionedCall";
    let mut arguments = func[id].operands.len();
    if is_branch {
        ensure!(arguments > 0, "a branch needs a condition");
        arguments -= 1;
    }
    let results = if is_loop {
        arguments
    } else {
        summaries[last].results
    };

    for (index, callee) in callees(op).enumerate() {
        let found = summaries[callee];
        let is_condition = is_loop && index == 0;
        let expected = if is_condition { 1 } else { results };
        ensure!(
            found.arguments == arguments,
            "{callee:?} takes {} arguments, not {arguments}",
            found.arguments
        );
        ensure!(
            found.results == expected,
            "{callee:?} has {} results, not {expected}",
            found.results
        );
    }

    let used = func[id].results.len();
    ensure!(used <= results, "it has no output {}", used - 1);
    for _ in used..results {
        func.add_result(id, Type::Unknown);
    }
    Ok(())
}

/// Whether running the op twice gives what running it once does.
fn can_repeat(op: &SourceOp, summaries: &Summaries) -> bool {
    // A loop that repeats its pushes makes its stack anew as well.
    let is_idempotent = !op.has_effect || op.is_check() || op.name.starts_with("Stack");
    let mut summaries = callees(op).filter_map(|callee| summaries.get(callee));
    is_idempotent && !effects::is_random(op) && summaries.all(|summary| summary.can_repeat)
}

/// Drops the ops that neither have an effect nor reach a result, and sums up the rest.
fn sweep(func: &mut Function, summaries: &Summaries) -> Summary {
    let body = func.body;
    let mut summary = Summary {
        arguments: func[body].args.len(),
        results: func[body].yields.len(),
        has_effect: false,
        can_repeat: true,
    };
    let mut used = EntitySet::new();
    used.extend(func[body].yields.iter().copied());

    let mut kept = Vec::new();
    for &op in func[body].ops.iter().rev() {
        let tf = func[op].kind.as_tf();
        let has_effect = tf.is_some_and(|op| {
            op.has_effect || callees(op).any(|callee| summaries[callee].has_effect)
        });
        if !has_effect && !func[op].results.iter().any(|&result| used.contains(result)) {
            continue;
        }

        used.extend(func[op].operands.iter().copied());
        summary.has_effect |= has_effect;
        summary.can_repeat &= tf.is_none_or(|op| can_repeat(op, summaries));
        kept.push(op);
    }

    kept.reverse();
    func[body].ops = kept;
    summary
}
