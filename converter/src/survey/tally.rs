//! Counts the loop values that the `prune` stage removes.

use std::collections::BTreeMap;

use super::{Place, place};
use crate::ir::Module;

/// The values of the source's loops.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoopValues {
    pub declared: usize,
    /// Those that nothing needs, or that never change.
    pub pruned: usize,
}

#[derive(Default)]
pub(crate) struct Tally {
    /// By place, so that a loop that several signatures call counts once.
    before: BTreeMap<Place, usize>,
    pub total: LoopValues,
}

impl Tally {
    pub fn observe(&mut self, stage: &str, module: &Module) {
        match stage {
            "inline" => self.before = slots(module),
            "prune" => {
                let declared = self.before.values().sum::<usize>();
                self.total = LoopValues {
                    declared,
                    pruned: declared.saturating_sub(slots(module).values().sum()),
                };
            }
            _ => {}
        }
    }
}

fn slots(module: &Module) -> BTreeMap<Place, usize> {
    let loops = module.functions.values().flat_map(|func| {
        let ops = func.ops_in(func.body).into_iter();
        ops.filter_map(|op| Some((place(&func[op].origin), func.as_loop(op)?.inits.len())))
    });
    loops.collect()
}
