//! Edits and queries that passes share.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{ControlFlow, Function, OpId, RegionId, Type, Value, ValueSet};

/// Values that stand for others. Collecting them and applying them once keeps a pass linear.
#[derive(Default)]
pub(crate) struct Replacements(FxHashMap<Value, Value>);

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.0.insert(old, new);
        }
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(&value) {
            value = next;
        }
        value
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Removes the items whose position is not marked.
fn retain_marked<C: FromIterator<Value> + AsRef<[Value]>>(items: &mut C, keep: &[bool]) {
    *items = items
        .as_ref()
        .iter()
        .zip(keep)
        .filter(|(_, keep)| **keep)
        .map(|(item, _)| *item)
        .collect();
}

impl Function {
    /// Makes every use within `root` read the replacement of its value.
    pub fn replace_uses(&mut self, root: RegionId, replacements: &Replacements) {
        if replacements.is_empty() {
            return;
        }
        let replace = |values: &mut [Value]| {
            for value in values {
                *value = replacements.resolve(*value);
            }
        };
        for region in self.regions_in(root) {
            for index in 0..self[region].ops.len() {
                let op = self[region].ops[index];
                replace(&mut self[op].operands);
            }
            replace(&mut self[region].yields);
        }
    }

    /// Keeps the marked slots of a loop, or the marked results of a branch.
    pub fn retain_slots(&mut self, op: OpId, keep: &[bool]) {
        retain_marked(&mut self[op].results, keep);
        match self
            .control_flow(op)
            .expect("only loops and branches have slots")
        {
            ControlFlow::If { then, otherwise } => {
                retain_marked(&mut self[then].yields, keep);
                retain_marked(&mut self[otherwise].yields, keep);
            }
            ControlFlow::While { cond, body } => {
                retain_marked(&mut self[op].operands, keep);
                retain_marked(&mut self[cond].args, keep);
                retain_marked(&mut self[body].args, keep);
                retain_marked(&mut self[body].yields, keep);
            }
        }
    }

    /// Gives a loop one more value, which its body passes through. Returns the slot.
    pub fn add_slot(&mut self, op: OpId, init: Value, ty: Type) -> usize {
        let (cond, body) = self.loop_regions(op);
        self[op].operands.push(init);
        self.add_argument(cond, ty.clone());
        let argument = self.add_argument(body, ty.clone());
        self[body].yields.push(argument);
        self.add_result(op, ty);
        self[op].operands.len() - 1
    }

    /// The values that a loop or a branch brings together in its result at `slot`. Other ops have none.
    pub fn merged_into(&self, op: OpId, slot: usize) -> Vec<Value> {
        match self.control_flow(op) {
            Some(ControlFlow::While { cond, body }) => vec![
                self[op].operands[slot],
                self[cond].args[slot],
                self[body].args[slot],
                self[body].yields[slot],
            ],
            Some(ControlFlow::If { then, otherwise }) => {
                vec![self[then].yields[slot], self[otherwise].yields[slot]]
            }
            None => Vec::new(),
        }
    }

    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::new();
        for value in self.uses_in(self.body) {
            counts[value] += 1;
        }
        counts
    }

    /// The arguments and results that are defined within the regions of `op`, at any depth.
    pub fn values_in(&self, op: OpId) -> ValueSet {
        let mut defined = ValueSet::default();
        for region in self[op]
            .regions
            .iter()
            .flat_map(|&root| self.regions_in(root))
        {
            let results = self[region].ops.iter().flat_map(|&op| &self[op].results);
            for &value in self[region].args.iter().chain(results) {
                defined.insert(value);
            }
        }
        defined
    }

    /// The values from outside, other than constants, that the regions of `op` read; each once.
    pub fn captures(&self, op: OpId) -> Vec<Value> {
        let mut seen = self.values_in(op);
        let uses = self[op]
            .regions
            .iter()
            .flat_map(|&region| self.uses_in(region));
        uses.filter(|&value| self.constant(value).is_none() && seen.insert(value))
            .collect()
    }
}
