//! Makes every region self-contained, as a subgraph must be: what it read from outside becomes an argument.
//!
//! ```text
//! tfl.while(%x) body(%0) { %1 = tfl.add(%0, %y); yield %1 }
//! tfl.while(%x, %y) body(%0, %2) { %1 = tfl.add(%0, %2); yield %1, %2 }
//! ```
//!
//! Such a value keeps its position and its result stays unused, so that LiteRT does not copy it. Constants
//! need no argument: each subgraph refers to their buffer.

use rustc_hash::FxHashMap;

use crate::ir::{Function, Kind, Module, OpId, Replacements, Value};

pub(crate) fn close(module: &mut Module) {
    for func in module.functions.values_mut() {
        // Inner ops first: their captures become reads in the region around them.
        for op in func.ops_in(func.body).into_iter().rev() {
            if !func[op].regions.is_empty() {
                close_op(func, op);
            }
        }
    }
}

fn close_op(func: &mut Function, op: OpId) {
    let captures = func.captures(op);
    let positions = pass_in(func, op, &captures);
    for region in func[op].regions.clone() {
        let mut replacements = Replacements::default();
        for (&capture, &position) in captures.iter().zip(&positions) {
            replacements.insert(capture, func[region].args[position]);
        }
        func.replace_uses(region, &replacements);
    }
}

/// The position among the regions' arguments at which each of `values`, which are distinct, arrives.
pub(super) fn pass_in(func: &mut Function, op: OpId, values: &[Value]) -> Vec<usize> {
    // A slot that only passes a value through serves as it is.
    let mut passed_through = FxHashMap::default();
    if let Some(parts) = func.as_loop(op) {
        for slot in parts.slots() {
            if parts.body.yields[slot] == parts.body.args[slot] {
                passed_through.entry(parts.inits[slot]).or_insert(slot);
            }
        }
    }

    let position = |value: &Value| match passed_through.get(value) {
        Some(&slot) => slot,
        None => add_operand(func, op, *value),
    };
    values.iter().map(position).collect()
}

fn add_operand(func: &mut Function, op: OpId, value: Value) -> usize {
    let ty = func[value].ty.clone();
    if func[op].kind == Kind::While {
        return func.add_slot(op, value, ty);
    }

    func[op].operands.push(value);
    for region in func[op].regions.clone() {
        func.add_argument(region, ty.clone());
    }
    // The condition is an operand, but no argument.
    func[op].operands.len() - 2
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::passes::testing::check;

    #[test]
    fn a_value_is_passed_through_every_level_down_to_its_use() {
        let input = "func @f(%x, %go) {
            %r = tfl.while(%x)
              cond(%a) { yield %go }
              body(%a) { %b = tfl.if(%a) then() { %c = tfl.add(%x, f32(1.0)); yield %c } else() { yield %a }; yield %b }
            yield %r }";
        check(
            close,
            input,
            expect![[r#"
            func @f(%0, %1) {
              %2, %3, %4 = tfl.while(%0, %1, %0)
                cond(%5, %6, %7) {
                  yield %6
                }
                body(%8, %9, %10) {
                  %11 = tfl.if(%8, %10, %8)
                    then(%12, %13) {
                      %14 = tfl.add(%12, f32(1.0))
                      yield %14
                    }
                    else(%15, %16) {
                      yield %16
                    }
                  yield %11, %9, %10
                }
              yield %2
            }
        "#]],
        );
    }
}
