//! Merges loop values that are always equal: they start equal, and are computed alike from equal values.
//!
//! Slots with one initial value are assumed equal, and told apart until the assumption supports itself.

use rustc_hash::FxHashMap;

use crate::analysis::loops::Analysis;
use crate::error::Result;
use crate::ir::{Function, Kind, Replacements, Value};

/// A delay line splits off one slot in each round, so very long ones are left as they are.
const MAX_ROUNDS: usize = 32;

pub(crate) fn merge(func: &mut Function) -> Result<()> {
    let mut replacements = Replacements::default();
    for analysis in func
        .ops_in(func.body)
        .into_iter()
        .filter_map(|op| Analysis::of(func, op))
    {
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
        *func = crate::build::rebuild(func, |r, b, op| r.copy(b, op))?;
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
    let (func, body) = (analysis.func, analysis.body);
    let mut classes = first_equal(analysis.inits.iter());
    for _ in 0..MAX_ROUNDS {
        if classes.iter().copied().eq(analysis.slots()) {
            break;
        }
        let mut same = Replacements::default();
        let mut computed = FxHashMap::default();
        analysis
            .slots()
            .for_each(|slot| same.insert(body.args[slot], body.args[classes[slot]]));
        for op in body
            .ops
            .iter()
            .map(|&op| &func[op])
            .filter(|op| op.kind.is_pure())
        {
            let Kind::Tfl(builtin) = &op.kind else {
                continue;
            };
            let operands: Vec<Value> = op
                .operands
                .iter()
                .map(|&operand| same.resolve(operand))
                .collect();
            let first = computed.entry((builtin, operands)).or_insert(&op.results);
            op.results
                .iter()
                .zip(first.iter())
                .for_each(|(&result, &first)| same.insert(result, first));
        }
        let refined = first_equal(
            analysis
                .slots()
                .map(|slot| (classes[slot], same.resolve(body.yields[slot]))),
        );
        if refined == classes {
            return classes;
        }
        classes = refined;
    }
    analysis.slots().collect()
}
