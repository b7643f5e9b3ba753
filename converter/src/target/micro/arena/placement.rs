//! Gives each buffer the lowest offset at which it meets none that is alive with it, the largest first.

use std::cmp::Reverse;

use super::lifetimes::{Buffer, BufferId, Lifetimes};

/// Placed buffers are listed by periods of so many steps, so that a search meets only those near it.
const PERIOD: usize = 32;

pub(super) struct Placement {
    pub offsets: Vec<u64>,
    /// With room for the kernels' working space.
    pub size: u64,
}

pub(super) fn place(lifetimes: &Lifetimes) -> Placement {
    let Lifetimes {
        buffers, scratch, ..
    } = lifetimes;
    let mut order: Vec<BufferId> = (0..buffers.len()).collect();
    order.sort_by_key(|&id| Reverse(buffers[id].size));

    let mut offsets = vec![0; buffers.len()];
    let mut periods = vec![Vec::<BufferId>::new(); scratch.len().div_ceil(PERIOD)];
    // For each step, the end of the highest buffer that is alive.
    let mut tops = vec![0; scratch.len()];
    for id in order {
        let Buffer { size, first, last } = buffers[id];
        let own_periods = &mut periods[first / PERIOD..=last / PERIOD];

        let mut rivals = own_periods.concat();
        rivals.retain(|&other| buffers[other].first <= last && first <= buffers[other].last);
        rivals.sort_by_key(|&other| offsets[other]);

        let mut offset = 0;
        for other in rivals {
            if offset + size <= offsets[other] {
                break;
            }
            offset = offset.max(offsets[other] + buffers[other].size);
        }

        offsets[id] = offset;
        for period in own_periods {
            period.push(id);
        }
        for top in &mut tops[first..=last] {
            *top = (offset + size).max(*top);
        }
    }

    // Micro finds gaps for the working space, or at worst puts it on top.
    let size = tops
        .iter()
        .zip(scratch)
        .map(|(top, scratch)| top + scratch)
        .max();
    Placement {
        offsets,
        size: size.unwrap_or(0),
    }
}
