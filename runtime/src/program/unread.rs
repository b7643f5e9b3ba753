//! Drops the statements whose results nothing reads.

use std::collections::HashSet;

use super::{Block, Kind, ValueId, ValueInfo};

pub(super) fn drop_unread(block: &mut Block, values: &[ValueInfo]) {
    let mut read: HashSet<ValueId> = block.yields.iter().copied().collect();

    // Backward, so that one sweep drops whole chains.
    block.statements.reverse();
    block.statements.retain(|statement| {
        // A derived constant may be captured by a branch, which does not list it.
        let is_read =
            |result: &ValueId| read.contains(result) || values[*result as usize].is_constant();
        let is_pure = matches!(statement.kind, Kind::Apply { states: 0, .. });
        let is_needed = !is_pure || statement.results.iter().any(is_read);
        if is_needed {
            read.extend(&statement.operands);
        }
        is_needed
    });
    block.statements.reverse();
}
