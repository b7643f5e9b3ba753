//! Loops and branches. A value has the same parameters on both sides of each boundary.

use super::integers::Rewriter;
use crate::ir::{OpId, RegionId};
use crate::quantize::params::QuantParams;

impl Rewriter<'_> {
    pub fn rewrite_loop(&mut self, id: OpId, cond: RegionId, body: RegionId) {
        let parts = self.float.as_loop(id).expect("the op is a loop");
        let mut slot_params = Vec::new();
        for slot in parts.slots() {
            let init = parts.inits[slot];
            let choice = self.choice(parts.results[slot]);
            let is_invariant = parts.body.yields[slot] == parts.body.args[slot];
            let params = match choice.dtype {
                Some(dtype) if is_invariant => Some(self.params_to_move(init, dtype)),
                _ => choice.params(),
            };

            self.func[id].operands[slot] = self.read(init, params);
            for value in [
                parts.cond.args[slot],
                parts.body.args[slot],
                parts.results[slot],
            ] {
                self.set_params(value, params);
            }
            slot_params.push(params);
        }

        self.rewrite_region(id, cond, &[None]);
        self.rewrite_region(id, body, &slot_params);
    }

    pub fn rewrite_branch(&mut self, id: OpId, branches: [RegionId; 2]) {
        let mut result_params = Vec::new();
        for &result in &self.float[id].results {
            let params = self.choice(result).params();
            self.set_params(result, params);
            result_params.push(params);
        }

        for branch in branches {
            self.rewrite_region(id, branch, &result_params);
        }
    }

    fn rewrite_region(
        &mut self,
        owner: OpId,
        region: RegionId,
        yield_params: &[Option<QuantParams>],
    ) {
        let repeats = self.float.as_loop(owner).is_some();
        self.conversions.enter(region, repeats);
        self.rewrite_ops(region);
        for (position, &params) in yield_params.iter().enumerate() {
            self.func[region].yields[position] =
                self.read(self.float[region].yields[position], params);
        }
        self.conversions.leave();
    }
}
