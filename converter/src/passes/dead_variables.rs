//! Stops assigning the variables that no output depends on, such as the seeds that Keras advances for dropout
//! even when it drops nothing. Runs after `promote`, so all reads and assignments are in the functions' own bodies.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::ir::{Function, Kind, Module, OpId, ResourceId, StateOp, Value};

/// A value of the function at some position in the module.
type Place = (usize, Value);

/// Returns whether there were any.
pub(crate) fn drop_unread_variables(module: &mut Module) -> bool {
    let functions: Vec<&Function> = module.functions.values().collect();

    // Until it is seen to be read, each variable has the values that are assigned to it.
    let mut unread = BTreeMap::<ResourceId, Vec<Place>>::new();
    let mut pending: Vec<Place> = Vec::new();
    for (index, func) in functions.iter().enumerate() {
        pending.extend(func[func.body].yields.iter().map(|&value| (index, value)));
        for op in func[func.body].ops.iter().map(|&op| &func[op]) {
            if let Kind::State(StateOp::Assign, id) = op.kind {
                unread.entry(id).or_default().push((index, op.operands[0]));
            } else if op.kind.has_effect() {
                pending.extend(op.operands.iter().map(|&operand| (index, operand)));
            }
        }
    }

    let mut visited = FxHashSet::<(usize, OpId)>::default();
    while !unread.is_empty()
        && let Some((index, value)) = pending.pop()
    {
        let func = functions[index];
        let Some(op) = func.producer(value) else {
            continue;
        };
        if !visited.insert((index, op)) {
            continue;
        }

        if let Kind::State(StateOp::Read, id) = func[op].kind {
            pending.extend(unread.remove(&id).unwrap_or_default());
        }
        pending.extend(func[op].operands.iter().map(|&operand| (index, operand)));
        if !func[op].regions.is_empty() {
            pending.extend(func.captures(op).into_iter().map(|value| (index, value)));
        }
    }
    for func in module.functions.values_mut() {
        let body = func.body;
        let mut ops = std::mem::take(&mut func[body].ops);
        ops.retain(
            |&op| !matches!(func[op].kind, Kind::State(StateOp::Assign, id) if unread.contains_key(&id)),
        );
        func[body].ops = ops;
    }
    !unread.is_empty()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::passes::testing::{check, then_prune};

    #[test]
    fn a_variable_stays_if_it_reaches_an_output_through_another() {
        let input = "variable @seed: i32 = i32(0) variable @next: i32 = i32(0) variable @shown: i32 = i32(0)
            func @f(%x: i32) {
              %seed: i32 = state.read @seed(); %next: i32 = state.read @next(); %more = tfl.add(%seed, %x)
              state.assign @seed(%more); state.assign @shown(%next); state.assign @next(%x); yield }
            func @g() { %shown: i32 = state.read @shown(); yield %shown }";
        check(
            then_prune(|module| _ = drop_unread_variables(module)),
            input,
            expect![[r#"
            variable @seed: i32 = i32(0)
            variable @next: i32 = i32(0)
            variable @shown: i32 = i32(0)

            func @f(%0: i32) {
              %1: i32 = state.read @next()
              state.assign @shown(%1)
              state.assign @next(%0)
              yield
            }

            func @g() {
              %0: i32 = state.read @shown()
              yield %0
            }
        "#]],
        );
    }
}
