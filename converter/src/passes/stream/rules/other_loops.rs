//! Branches, and loops over something else than time. Both are walked in place, so each trip gets state of its own.

use crate::error::{Result, bail};
use crate::ir::{ControlFlow, OpId};
use crate::passes::stream::fact::{Fact, Form};
use crate::passes::stream::walk::Walk;

impl Walk<'_> {
    fn truth(&self, condition: &Fact) -> Option<bool> {
        Some(self.b.splat_value(condition.as_whole()?)? != 0.0)
    }

    /// Whether a loop or a branch reads nothing but steady values, summaries and lengths.
    pub(super) fn reads_no_frames(&mut self, id: OpId) -> bool {
        let read = [&self.old[id].operands[..], &self.old.captures(id)].concat();
        self.facts(&read)
            .iter()
            .all(|fact| fact.as_whole().is_some() || matches!(fact.form, Form::Length(_)))
    }

    pub(in crate::passes::stream) fn branch(
        &mut self,
        id: OpId,
        condition: &Fact,
    ) -> Result<Vec<Fact>> {
        let Some(ControlFlow::If { then, otherwise }) = self.old.control_flow(id) else {
            unreachable!("the op is a branch")
        };
        match self.truth(condition) {
            Some(truth) => self.region(if truth { then } else { otherwise }, Vec::new()),
            None if self.reads_no_frames(id) => self.copy(id),
            None => bail!("it chooses for the whole sequence, by the data or by the length"),
        }
    }

    pub(super) fn unroll(&mut self, id: OpId, mut values: Vec<Fact>) -> Result<Vec<Fact>> {
        let (cond, body) = self.old.loop_regions(id);
        // A loop of no ops would escape the walk's own limit.
        for _ in 0..1 << 16 {
            let verdict = self.region(cond, values.clone())?.remove(0);
            match self.truth(&verdict) {
                Some(true) => values = self.region(body, values)?,
                Some(false) => return Ok(values),
                None => bail!(
                    "it is a loop that takes neither one trip for each frame, nor a fixed number of trips"
                ),
            }
        }
        bail!("it is a loop over another axis than time, with too many trips to unroll")
    }
}
