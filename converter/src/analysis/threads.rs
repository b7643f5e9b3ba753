//! Follows one loop value through its loop.
//!
//! Its *thread* is all the versions that it goes through in an iteration: from the loop's argument, through
//! updates, branches and inner loops, to what the body yields. If all that happens to them is known, a pass may
//! let something else stand for the value.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::loops::Analysis;
use crate::ir::{Function, OpData, OpId, RegionId, Value};

#[derive(Clone, Copy)]
enum Use {
    Operand {
        op: OpId,
        position: usize,
    },
    Yield {
        owner: OpId,
        region: RegionId,
        slot: usize,
    },
}

/// The uses of each value of a function, other than as its result.
pub(crate) struct Users(SecondaryMap<Value, SmallVec<[Use; 2]>>);

impl Users {
    pub fn of(func: &Function) -> Self {
        let mut users = SecondaryMap::<Value, SmallVec<[Use; 2]>>::new();
        for op in func.ops_in(func.body) {
            for (position, &operand) in func[op].operands.iter().enumerate() {
                users[operand].push(Use::Operand { op, position });
            }
            for &region in &func[op].regions {
                for (slot, &value) in func[region].yields.iter().enumerate() {
                    users[value].push(Use::Yield {
                        owner: op,
                        region,
                        slot,
                    });
                }
            }
        }
        Self(users)
    }
}

/// What an op does with the version that is its first operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Reads,
    /// Its result is the next version.
    Updates,
}

#[derive(Default)]
pub(crate) struct Thread {
    pub versions: FxHashSet<Value>,
    /// The ops that read or update a version.
    pub ops: Vec<OpId>,
    pub inner_loops: Vec<OpId>,
}

impl Analysis<'_> {
    /// The thread of a slot, unless `access` objects to one of its ops, or it mixes with another value.
    pub fn thread(
        &self,
        slot: usize,
        users: &Users,
        access: impl Fn(&OpData) -> Option<Access>,
    ) -> Option<Thread> {
        let func = self.func;
        let mut thread = Thread::default();
        let mut pending = vec![self.cond.args[slot], self.body.args[slot]];
        // The values that meet versions in a loop or a branch, and so must be versions too.
        let mut met = vec![self.body.yields[slot]];

        while let Some(version) = pending.pop() {
            if !thread.versions.insert(version) {
                continue;
            }
            for &user in &users.0[version] {
                match user {
                    Use::Operand { op, position } => {
                        if let Some(inner) = func.as_loop(op) {
                            if inner.is_sealed() {
                                return None;
                            }
                            thread.inner_loops.push(op);
                            pending.extend([
                                inner.cond.args[position],
                                inner.body.args[position],
                                inner.results[position],
                            ]);
                            met.push(inner.body.yields[position]);
                        } else if position == 0 {
                            if access(&func[op])? == Access::Updates {
                                pending.push(func[op].results[0]);
                            }
                            thread.ops.push(op);
                        } else {
                            return None;
                        }
                    }
                    Use::Yield {
                        owner,
                        region,
                        slot: at,
                    } => {
                        let is_condition = func
                            .as_loop(owner)
                            .is_some_and(|parts| parts.cond_region == region);
                        if is_condition
                            || func[region].sealed_as.is_some()
                            || (owner == self.op && at != slot)
                        {
                            return None;
                        }
                        if owner != self.op {
                            pending.push(func[owner].results[at]);
                            met.extend(func.merged_into(owner, at));
                        }
                    }
                }
            }
        }

        let is_closed = met.iter().all(|value| thread.versions.contains(value));
        if is_closed && self.body.yields[slot] != self.body.args[slot] {
            Some(thread)
        } else {
            None
        }
    }
}
