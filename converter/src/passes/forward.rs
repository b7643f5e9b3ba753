//! Lets a value that a loop or branch only passes through be read from outside instead.
//!
//! ```text
//! %r = tfl.while(%w) body(%0) { use(%0); yield %0 }      tfl.while(%w) body(%0) { use(%w); yield %0 }
//! use(%r)                                                use(%w)
//! ```
//!
//! Weights thereby become constants of the body. The slot stays, unused, for `prune`.

use crate::ir::{Function, Kind, RegionId, Replacements, Value};

pub(crate) fn forward(func: &mut Function) {
    let mut replacements = Replacements::default();
    let mut passed = Vec::new();
    find(func, func.body, &mut replacements, &mut passed);
    func.replace_uses(func.body, &replacements);
    for (body, slot) in passed {
        func[body].yields[slot] = func[body].args[slot];
    }
}

/// Inner regions come first, since a value may pass through several levels.
fn find(
    func: &Function,
    region: RegionId,
    replacements: &mut Replacements,
    passed: &mut Vec<(RegionId, usize)>,
) {
    for &id in &func[region].ops {
        let op = &func[id];
        op.regions
            .iter()
            .for_each(|&inner| find(func, inner, replacements, passed));
        if let Some(parts) = func.as_loop(id) {
            for slot in parts.slots() {
                let init = replacements.resolve(parts.inits[slot]);
                let next = replacements.resolve(parts.body.yields[slot]);
                if next == parts.body.args[slot] || next == init {
                    let stand_ins: [Value; 3] = [
                        parts.cond.args[slot],
                        parts.body.args[slot],
                        parts.results[slot],
                    ];
                    stand_ins
                        .into_iter()
                        .for_each(|value| replacements.insert(value, init));
                    passed.push((op.regions[1], slot));
                }
            }
        } else if op.kind == Kind::If {
            for (index, &result) in op.results.iter().enumerate() {
                let [first, second] =
                    [0, 1].map(|side| replacements.resolve(func[op.regions[side]].yields[index]));
                if first == second {
                    replacements.insert(result, first);
                }
            }
        }
    }
}
