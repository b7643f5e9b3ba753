//! Which ops and values reach a result, an effect, or the exit test of a loop that does.
//!
//! Counting uses is not enough: a dead accumulator is still used by its own next iteration. So
//! liveness spreads backwards from the roots, and a loop value is live only once something live reads it.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Function, OpId, Value};

#[derive(Default)]
pub(crate) struct Liveness {
    pub ops: EntitySet<OpId>,
    pub values: EntitySet<Value>,
    /// The loops and branches among `ops`.
    pub control_flow: Vec<OpId>,
}

impl Liveness {
    /// `keeps_slot` names further slots that are live whenever their loop is.
    pub fn of(
        func: &Function,
        has_effect: impl Fn(OpId) -> bool,
        keeps_slot: &dyn Fn(OpId, usize) -> bool,
    ) -> Self {
        let mut search = Search {
            func,
            keeps_slot,
            live: Self::default(),
            parents: SecondaryMap::new(),
            slots: SecondaryMap::new(),
            pending: func[func.body].yields.clone(),
        };

        // Outer regions come first, so an effect finds the ops around it.
        let mut regions = vec![(func.body, None)];
        while let Some((region, parent)) = regions.pop() {
            for &op in &func[region].ops {
                search.add_op(op, parent);
                regions.extend(func[op].regions.iter().map(|&inner| (inner, Some(op))));
                if has_effect(op) {
                    search.mark_op(op);
                }
            }
        }

        while let Some(value) = search.pending.pop() {
            search.mark_value(value);
        }
        search.live
    }
}

struct Search<'a> {
    func: &'a Function,
    keeps_slot: &'a dyn Fn(OpId, usize) -> bool,
    live: Liveness,
    /// The loop or branch around each op.
    parents: SecondaryMap<OpId, Option<OpId>>,
    /// For the arguments and results of loops and branches: the op, and the position.
    slots: SecondaryMap<Value, Option<(OpId, usize)>>,
    pending: Vec<Value>,
}

impl Search<'_> {
    fn add_op(&mut self, op: OpId, parent: Option<OpId>) {
        let func = self.func;
        self.parents[op] = parent;
        for &region in &func[op].regions {
            for values in [&func[region].args[..], &func[op].results] {
                for (slot, &value) in values.iter().enumerate() {
                    self.slots[value] = Some((op, slot));
                }
            }
        }
    }

    fn mark_value(&mut self, value: Value) {
        let func = self.func;
        if !self.live.values.insert(value) {
            return;
        }
        if let Some(op) = func.producer(value) {
            self.mark_op(op);
        }

        // A slot lives as a whole: all that flows into it, and its result.
        let Some((op, slot)) = self.slots[value] else {
            return;
        };
        match func.as_loop(op) {
            Some(parts) => self.pending.extend([
                parts.inits[slot],
                parts.body.yields[slot],
                parts.results[slot],
            ]),
            None => self.pending.extend(
                func[op]
                    .regions
                    .iter()
                    .map(|&region| func[region].yields[slot]),
            ),
        }
    }

    /// Marks `op`, and the loops and branches around it.
    fn mark_op(&mut self, op: OpId) {
        let func = self.func;
        let mut next = Some(op);
        while let Some(op) = next
            && self.live.ops.insert(op)
        {
            if !func[op].regions.is_empty() {
                self.live.control_flow.push(op);
            }

            // A loop needs its exit test, but an operand only if that slot is live.
            if let Some(parts) = func.as_loop(op) {
                self.pending.extend(&parts.cond.yields);
                let kept = parts.slots().filter(|&slot| (self.keeps_slot)(op, slot));
                self.pending.extend(kept.map(|slot| parts.results[slot]));
            } else {
                self.pending.extend(&func[op].operands);
            }
            next = self.parents[op];
        }
    }
}
