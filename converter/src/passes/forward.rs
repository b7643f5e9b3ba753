//! Lets a value that a loop or branch only passes through be read from outside instead.
//!
//! ```text
//! %r = tfl.while(%w) body(%0) { use(%0); yield %0 }      tfl.while(%w) body(%0) { use(%w); yield %0 }
//! use(%r)                                                use(%w)
//! ```
//!
//! Weights thereby become constants of the body. The slot stays, unused, for `prune`.

use crate::ir::{ControlFlow, Function, Loop, RegionId, Replacements, Value};

pub(crate) fn forward(func: &mut Function) {
    let mut search = Search {
        func,
        replacements: Replacements::default(),
        passed: Vec::new(),
    };
    search.region(func.body);
    let Search {
        replacements,
        passed,
        ..
    } = search;

    // A slot that is passed through must still yield its own argument.
    func.replace_uses(func.body, &replacements);
    for (body, slot) in passed {
        func[body].yields[slot] = func[body].args[slot];
    }
}

struct Search<'a> {
    func: &'a Function,
    replacements: Replacements,
    /// The slots that are passed through, each with its loop's body.
    passed: Vec<(RegionId, usize)>,
}

impl Search<'_> {
    fn region(&mut self, region: RegionId) {
        let func = self.func;
        for &op in &func[region].ops {
            // Inner regions come first, since a value may pass through several levels.
            for &inner in &func[op].regions {
                self.region(inner);
            }

            if let Some(parts) = func.as_loop(op) {
                self.through_loop(parts);
            } else if let Some(ControlFlow::If { then, otherwise }) = func.control_flow(op) {
                self.through_branch(&func[op].results, [then, otherwise]);
            }
        }
    }

    fn through_loop(&mut self, parts: Loop) {
        for slot in parts.slots() {
            let init = self.replacements.resolve(parts.inits[slot]);
            let next = self.replacements.resolve(parts.body.yields[slot]);
            if next != parts.body.args[slot] && next != init {
                continue;
            }

            for value in [
                parts.cond.args[slot],
                parts.body.args[slot],
                parts.results[slot],
            ] {
                self.replacements.insert(value, init);
            }
            self.passed.push((parts.body_region, slot));
        }
    }

    fn through_branch(&mut self, results: &[Value], regions: [RegionId; 2]) {
        for (index, &result) in results.iter().enumerate() {
            let [then, otherwise] =
                regions.map(|region| self.replacements.resolve(self.func[region].yields[index]));
            if then == otherwise {
                self.replacements.insert(result, then);
            }
        }
    }
}
