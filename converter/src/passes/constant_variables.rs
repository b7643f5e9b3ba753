//! Makes constants of the variables that turn out to keep their value, as when only training would write them.

use std::collections::BTreeSet;

use crate::build::rebuild;
use crate::error::Result;
use crate::ir::{Kind, Module, ResourceKind, StateOp};

pub(crate) fn freeze_unchanged(module: &mut Module) -> Result<()> {
    let mut read = BTreeSet::new();
    let mut changed = BTreeSet::new();
    for func in module.functions.values_mut() {
        let body = func.body;
        let mut ops = std::mem::take(&mut func[body].ops);
        ops.retain(|&op| match func[op].kind {
            Kind::State(StateOp::Assign, id) => {
                let source = func
                    .producer(func[op].operands[0])
                    .map(|source| &func[source].kind);
                let changes = source != Some(&Kind::State(StateOp::Read, id));
                changed.extend(changes.then_some(id));
                changes
            }
            Kind::State(StateOp::Read, id) => {
                read.insert(id);
                true
            }
            _ => true,
        });
        let body = func.body;
        func[body].ops = ops;
    }
    if read.is_subset(&changed) {
        return Ok(());
    }
    for func in module.functions.values_mut() {
        *func = rebuild(func, |r, b, op| match r.old[op].kind {
            Kind::State(StateOp::Read, id) if !changed.contains(&id) => {
                let ResourceKind::Variable {
                    initial: Some(initial),
                    ..
                } = &module.resources[id].kind
                else {
                    return r.copy(b, op);
                };
                r.define(&r.old[op].results, &[b.literal(initial.clone())]);
                Ok(())
            }
            _ => r.copy(b, op),
        })?;
    }
    Ok(())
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
