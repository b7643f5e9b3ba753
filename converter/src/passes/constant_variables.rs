//! Makes constants of the variables that turn out to keep their value, as when only training would write them.

use std::collections::BTreeSet;

use crate::build::rebuild;
use crate::error::Result;
use crate::ir::{Function, Kind, Module, ResourceKind, StateOp};

pub(crate) fn freeze_unchanged(module: &mut Module) -> Result<()> {
    let mut read = BTreeSet::new();
    let mut changed = BTreeSet::new();
    for func in module.functions.values_mut() {
        drop_idle_assignments(func);
        for &op in &func[func.body].ops {
            match func[op].kind {
                Kind::State(StateOp::Read, id) => _ = read.insert(id),
                Kind::State(StateOp::Assign, id) => _ = changed.insert(id),
                _ => {}
            }
        }
    }
    if read.is_subset(&changed) {
        return Ok(());
    }

    for func in module.functions.values_mut() {
        *func = rebuild(func, |r, b, op| {
            if let Kind::State(StateOp::Read, id) = r.old[op].kind
                && !changed.contains(&id)
                && let ResourceKind::Variable {
                    initial: Some(initial),
                    ..
                } = &module.resources[id].kind
            {
                r.define(&r.old[op].results, &[b.literal(initial.clone())]);
                return Ok(());
            }
            r.copy(b, op)
        })?;
    }
    Ok(())
}

/// Drops the assignments of what was read from the same variable.
fn drop_idle_assignments(func: &mut Function) {
    let body = func.body;
    let mut ops = std::mem::take(&mut func[body].ops);
    ops.retain(|&op| {
        let Kind::State(StateOp::Assign, id) = func[op].kind else {
            return true;
        };
        let source = func.producer(func[op].operands[0]);
        source.is_none_or(|source| func[source].kind != Kind::State(StateOp::Read, id))
    });
    func[body].ops = ops;
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::passes::testing::check;

    #[test]
    fn a_variable_that_is_assigned_its_own_value_is_a_constant() {
        let input = "variable @v: f32 = f32(2.0)
            func @f() { %a: f32 = state.read @v(); %b = tfl.neg(%a); state.assign @v(%a); yield %b }";
        check(
            freeze_unchanged,
            input,
            expect![[r#"
            variable @v: f32 = f32(2.0)

            func @f() {
              yield f32(-2.0)
            }
        "#]],
        );
    }
}
