//! Drops the ops and loop values that reach no result, effect or exit test.
//!
//! ```text
//! %last, %total = tfl.while(%zero, %zero)                    %last = tfl.while(%zero)
//!   body(%i, %sum) { ...; yield %i + 1, %sum + %i }            body(%i) { ...; yield %i + 1 }
//! yield %last                                                yield %last
//! ```

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use super::forward::forward;
use crate::analysis::liveness::Liveness;
use crate::ir::{Function, Kind, Module, Name, OpId, Type, Value};

/// What happens to loop values that nothing needs. Those of sealed loops are always kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slots {
    Prune,
    Keep,
}

pub(crate) fn prune(module: &mut Module, slots: Slots) {
    let with_effects = functions_with_effects(module);
    for func in module.functions.values_mut() {
        if func.is_flat() {
            remove_dead_from_flat(func, &with_effects);
            continue;
        }
        if slots == Slots::Prune {
            forward(func);
        }
        remove_dead(func, slots, &with_effects);
    }
}

/// Without loops, one backward walk finds all that is live.
fn remove_dead_from_flat(func: &mut Function, with_effects: &FxHashSet<Name>) {
    let body = func.body;
    let mut read = EntitySet::new();
    read.extend(func[body].yields.iter().copied());

    let mut ops = std::mem::take(&mut func[body].ops);
    ops.reverse();
    ops.retain(|&op| {
        let is_live = func[op].results.iter().any(|&result| read.contains(result))
            || has_effect(func, op, with_effects);
        if is_live {
            read.extend(func[op].operands.iter().copied());
        }
        is_live
    });
    ops.reverse();
    func[body].ops = ops;
}

fn remove_dead(func: &mut Function, slots: Slots, with_effects: &FxHashSet<Name>) {
    let keeps_slot = |op: OpId, slot: usize| {
        let parts = func.as_loop(op).expect("only loops have slots");
        // A value that nothing needs is not worth refusing a model for.
        (slots == Slots::Keep || parts.is_sealed()) && func[parts.results[slot]].ty != Type::Refused
    };
    let live = Liveness::of(func, |op| has_effect(func, op, with_effects), &keeps_slot);

    let mut regions = vec![func.body];
    for &op in &live.control_flow {
        regions.extend(&func[op].regions);
        let is_live = |&result: &Value| live.values.contains(result);
        if !func[op].results.iter().all(is_live) {
            let keep: Vec<bool> = func[op].results.iter().map(is_live).collect();
            func.retain_slots(op, &keep);
        }
    }

    for region in regions {
        func[region].ops.retain(|&op| live.ops.contains(op));
    }
}

fn has_effect(func: &Function, op: OpId, with_effects: &FxHashSet<Name>) -> bool {
    match &func[op].kind {
        Kind::Call(callee) => with_effects.contains(callee),
        Kind::Refused(_) => func[op].results.is_empty(),
        kind => kind.has_effect(),
    }
}

/// Spreads effects from callees to callers until nothing changes, which takes as many rounds as calls nest.
fn functions_with_effects(module: &Module) -> FxHashSet<Name> {
    let mut found = FxHashSet::default();
    let is_entry = |name: &Name| {
        module
            .signatures
            .iter()
            .any(|signature| signature.function == *name)
    };
    loop {
        let known = found.len();
        for (name, func) in module.functions.iter().filter(|(name, _)| !is_entry(name)) {
            if !found.contains(name)
                && func
                    .ops_in(func.body)
                    .into_iter()
                    .any(|op| has_effect(func, op, &found))
            {
                found.insert(name.clone());
            }
        }
        if found.len() == known {
            return found;
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::passes::testing;

    fn check(slots: Slots, input: &str, expected: Expect) {
        testing::check(|module| prune(module, slots), input, expected);
    }

    const SELF_FEEDING: &str = "func @f(%step, %n) {
        %last, %total = tfl.while(%step, %step)
          cond(%i, %sum) { %go = tf.Less(%i, %n); yield %go }
          body(%i, %sum) { %j = tf.Add(%i, %step); %s = tf.Add(%sum, %i); %unused = tf.Sin(%s); yield %j, %s }
        yield %last }";

    #[test]
    fn a_value_that_only_feeds_itself_is_dropped() {
        check(
            Slots::Prune,
            SELF_FEEDING,
            expect![[r#"
            func @f(%0, %1) {
              %2 = tfl.while(%0)
                cond(%3) {
                  %4 = tf.Less(%3, %1)
                  yield %4
                }
                body(%5) {
                  %6 = tf.Add(%5, %0)
                  yield %6
                }
              yield %2
            }
        "#]],
        );
    }

    #[test]
    fn slots_can_be_kept_with_the_ops_behind_them() {
        check(
            Slots::Keep,
            SELF_FEEDING,
            expect![[r#"
            func @f(%0, %1) {
              %2, %3 = tfl.while(%0, %0)
                cond(%4, %5) {
                  %6 = tf.Less(%4, %1)
                  yield %6
                }
                body(%7, %8) {
                  %9 = tf.Add(%7, %0)
                  %10 = tf.Add(%8, %7)
                  yield %9, %10
                }
              yield %2
            }
        "#]],
        );
    }

    #[test]
    fn liveness_follows_chains_and_the_exit_test() {
        let input = "func @f(%x) {
            %a, %b, %fuel, %dead = tfl.while(%x, %x, %x, %x)
              cond(%a, %b, %fuel, %dead) { yield %fuel }
              body(%a, %b, %fuel, %dead) { %c = tf.Sin(%b); %less = tf.Neg(%fuel); yield %b, %c, %less, %a }
            yield %a }";
        check(
            Slots::Prune,
            input,
            expect![[r#"
            func @f(%0) {
              %1, %2, %3 = tfl.while(%0, %0, %0)
                cond(%4, %5, %6) {
                  yield %6
                }
                body(%7, %8, %9) {
                  %10 = tf.Sin(%8)
                  %11 = tf.Neg(%9)
                  yield %8, %10, %11
                }
              yield %1
            }
        "#]],
        );
    }

    #[test]
    fn values_die_through_nested_loops_and_branches_beside_an_effect() {
        let input = "func @f(%x, %w) {
            %kept, %dead, %weights = tfl.while(%x, %x, %w)
              cond(%a, %b, %c) { yield %a }
              body(%a, %b, %c) {
                %p, %q, %r = tfl.if(%a)
                  then() { tf.Write!(%c); %u = tf.Neg(%a); %v = tf.Sin(%b); yield %u, %v, %c }
                  else() { %v = tfl.while(%b) cond(%k) { yield %k } body(%k) { %m = tf.Cos(%k); yield %m }; yield %a, %v, %c }
                yield %p, %q, %r }
            yield %weights }";
        check(
            Slots::Prune,
            input,
            expect![[r#"
            func @f(%0, %1) {
              %2 = tfl.while(%0)
                cond(%3) {
                  yield %3
                }
                body(%4) {
                  %5 = tfl.if(%4)
                    then() {
                      tf.Write!(%1)
                      %6 = tf.Neg(%4)
                      yield %6
                    }
                    else() {
                      yield %4
                    }
                  yield %5
                }
              yield %1
            }
        "#]],
        );
    }

    #[test]
    fn a_call_is_kept_for_the_effect_of_its_callee() {
        let input = "func @f() { call @pure(); call @writes(); yield } func @pure() { yield }
            func @writes() { tf.Write!(); yield }";
        check(
            Slots::Prune,
            input,
            expect![[r#"
            func @f() {
              call @writes()
              yield
            }

            func @pure() {
              yield
            }

            func @writes() {
              tf.Write!()
              yield
            }
        "#]],
        );
    }
}
