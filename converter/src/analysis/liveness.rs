//! Which ops and values reach a result, an effect, or the exit test of a loop that does.
//!
//! Counting uses is not enough: a dead accumulator is still used by its own next iteration. So liveness
//! spreads backwards from the roots, and a loop value is live only once something live reads it.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Function, Kind, OpId, Value};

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
        let (live, parents, slots) = Default::default();
        let mut search = Search {
            func,
            keeps_slot,
            live,
            parents,
            slots,
            pending: func[func.body].yields.clone(),
        };
        let mut regions = vec![(func.body, None)];
        while let Some((region, parent)) = regions.pop() {
            for &op in &func[region].ops {
                search.parents[op] = parent;
                for &inner in &func[op].regions {
                    regions.push((inner, Some(op)));
                    let values = func[inner]
                        .args
                        .iter()
                        .enumerate()
                        .chain(func[op].results.iter().enumerate());
                    values.for_each(|(slot, &value)| search.slots[value] = Some((op, slot)));
                }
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
    fn mark_value(&mut self, value: Value) {
        let func = self.func;
        if !self.live.values.insert(value) {
            return;
        }
        func.producer(value)
            .into_iter()
            .for_each(|op| self.mark_op(op));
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

    fn mark_op(&mut self, op: OpId) {
        let (func, mut next) = (self.func, Some(op));
        while let Some(op) = next.filter(|&op| self.live.ops.insert(op)) {
            if !func[op].regions.is_empty() {
                self.live.control_flow.push(op);
            }
            if func[op].kind == Kind::While {
                self.pending.extend(&func[func[op].regions[0]].yields);
                let kept = func[op]
                    .results
                    .iter()
                    .enumerate()
                    .filter(|(slot, _)| (self.keeps_slot)(op, *slot));
                self.pending.extend(kept.map(|(_, result)| result));
            } else {
                self.pending.extend(&func[op].operands);
            }
            next = self.parents[op];
        }
    }
}
