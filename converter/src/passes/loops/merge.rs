//! Merges loop values that are always equal: they start equal, and are computed alike from equal values.
//!
//! Slots with one initial value are assumed equal, and told apart until the assumption supports itself.

use rustc_hash::FxHashMap;

use super::loops_in;
use crate::analysis::loops::Analysis;
use crate::build::rebuild;
use crate::error::Result;
use crate::ir::{Function, Kind, Replacements, Value};

/// A delay line splits off one slot in each round, so very long ones are left as they are.
const MAX_ROUNDS: usize = 32;

pub(crate) fn merge(func: &mut Function) -> Result<()> {
    let mut replacements = Replacements::default();
    for analysis in loops_in(func) {
        for (slot, first) in equal_slots(&analysis).into_iter().enumerate() {
            for values in [
                &analysis.cond.args[..],
                &analysis.body.args,
                analysis.results,
            ] {
                replacements.insert(values[slot], values[first]);
            }
        }
    }

    if !replacements.is_empty() {
        func.replace_uses(func.body, &replacements);
        // Ops that now have the same operands become one.
        *func = rebuild(func, |r, b, op| r.copy(b, op))?;
    }
    Ok(())
}

/// For each key, the position of the first that equals it.
fn first_equal<K: std::hash::Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<usize> {
    let mut seen = FxHashMap::default();
    keys.enumerate()
        .map(|(position, key)| *seen.entry(key).or_insert(position))
        .collect()
}

/// For each slot, the first that always has the same value.
fn equal_slots(analysis: &Analysis) -> Vec<usize> {
    let mut classes = first_equal(analysis.inits.iter());
    for _ in 0..MAX_ROUNDS {
        let are_all_distinct = classes.iter().copied().eq(analysis.slots());
        if are_all_distinct {
            break;
        }

        let same = equal_values(analysis, &classes);
        let next_values = analysis.body.yields.iter().map(|&next| same.resolve(next));
        let refined = first_equal(classes.iter().zip(next_values));
        if refined == classes {
            return classes;
        }
        classes = refined;
    }
    analysis.slots().collect()
}

/// For each value of the body, the first that equals it if the slots of each class are equal.
fn equal_values(analysis: &Analysis, classes: &[usize]) -> Replacements {
    let body = analysis.body;
    let mut same = Replacements::default();
    for slot in analysis.slots() {
        same.insert(body.args[slot], body.args[classes[slot]]);
    }

    let mut computed = FxHashMap::default();
    for &op in &body.ops {
        let op = &analysis.func[op];
        if let Kind::Tfl(builtin) = &op.kind
            && op.kind.is_pure()
        {
            let operands: Vec<Value> = op.operands.iter().map(|&x| same.resolve(x)).collect();
            let first = computed.entry((builtin, operands)).or_insert(&op.results);
            for (&result, &first) in op.results.iter().zip(first.iter()) {
                same.insert(result, first);
            }
        }
    }
    same
}
