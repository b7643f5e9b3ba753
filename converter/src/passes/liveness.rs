//! Which ops and values reach a result, an effect, or the exit test of a loop that does.
//!
//! Counting uses is not enough: a dead accumulator is still used by its own next iteration. So liveness
//! spreads backwards from the roots, and a loop value is live only once something live reads it.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Function, Kind, OpId, Value};

pub(super) struct Liveness<'a> {
    func: &'a Function,
    keeps_slot: &'a dyn Fn(OpId, usize) -> bool,
    ops: EntitySet<OpId>,
    values: EntitySet<Value>,
    /// The loop or branch around each op.
    parents: SecondaryMap<OpId, Option<OpId>>,
    /// For the arguments and results of loops and branches: the op, and the position.
    slots: SecondaryMap<Value, Option<(OpId, usize)>>,
    pending: Vec<Value>,
}

impl<'a> Liveness<'a> {
    /// `keeps_slot` names further slots that are live whenever their loop is.
    pub fn of(
        func: &'a Function,
        has_effect: impl Fn(OpId) -> bool,
        keeps_slot: &'a dyn Fn(OpId, usize) -> bool,
    ) -> Self {
        let (ops, values, parents, slots) = Default::default();
        let mut live =
            Self { func, keeps_slot, ops, values, parents, slots, pending: func[func.body].yields.clone() };
        let all = func.ops_in(func.body);
        for &id in &all {
            for region in func[id].regions.iter().map(|&region| &func[region]) {
                region.ops.iter().for_each(|&inner| live.parents[inner] = Some(id));
                for (slot, &value) in
                    region.args.iter().enumerate().chain(func[id].results.iter().enumerate())
                {
                    live.slots[value] = Some((id, slot));
                }
            }
        }
        all.into_iter().filter(|&op| has_effect(op)).for_each(|op| live.mark_op(op));
        while let Some(value) = live.pending.pop() {
            live.mark_value(value);
        }
        live
    }

    pub fn has_op(&self, op: OpId) -> bool {
        self.ops.contains(op)
    }

    /// For each result of a loop or branch, whether it is live.
    pub fn slots_of(&self, op: OpId) -> Vec<bool> {
        self.func[op].results.iter().map(|&result| self.values.contains(result)).collect()
    }

    fn mark_value(&mut self, value: Value) {
        let func = self.func;
        if !self.values.insert(value) {
            return;
        }
        func.producer(value).into_iter().for_each(|op| self.mark_op(op));
        let Some((op, slot)) = self.slots[value] else { return };
        match func.as_loop(op) {
            Some(parts) => {
                self.pending.extend([parts.inits[slot], parts.body.yields[slot], parts.results[slot]])
            }
            None => self.pending.extend(func[op].regions.iter().map(|&region| func[region].yields[slot])),
        }
    }

    fn mark_op(&mut self, op: OpId) {
        let (func, mut next) = (self.func, Some(op));
        while let Some(op) = next.filter(|&op| self.ops.insert(op)) {
            if func[op].kind == Kind::While {
                self.pending.extend(&func[func[op].regions[0]].yields);
                let kept =
                    func[op].results.iter().enumerate().filter(|(slot, _)| (self.keeps_slot)(op, *slot));
                self.pending.extend(kept.map(|(_, result)| result));
            } else {
                self.pending.extend(&func[op].operands);
            }
            next = self.parents[op];
        }
    }
}
