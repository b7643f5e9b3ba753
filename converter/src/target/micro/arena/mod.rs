//! The arena: the one block of memory in which TFLite Micro keeps all that a model changes.
//!
//! ```text
//! order       moves operators so that fewer tensors are alive at once
//! lifetimes   finds when each tensor is alive, and which tensors can share their bytes
//! placement   gives each an offset, which the file's metadata hands to Micro
//! overhead    what Micro keeps in the arena beside the tensors
//! ```

mod lifetimes;
mod order;
mod overhead;
mod placement;
#[cfg(test)]
mod tests;

use std::ops::Range;

use tflconv_schema::model::{Model, Tensor};

use self::lifetimes::Lifetimes;

pub(crate) use overhead::variable_count;

/// The entry of the metadata in which Micro looks for offsets.
pub(crate) const PLAN: &str = "OfflineMemoryAllocation";

/// Of every tensor and buffer in the arena.
const ALIGNMENT: u64 = 16;

pub(crate) struct Plan {
    /// The contents of the entry [`PLAN`].
    pub metadata: Vec<u8>,
    /// An arena that is large enough.
    pub arena_size: u64,
}

/// Orders the operators of `model`, and plans its arena. `None` if that would be beyond 2 GB.
pub(crate) fn arrange(model: &mut Model) -> Option<Plan> {
    let mut reordered = model.clone();
    for graph in &mut reordered.subgraphs {
        order::shorten_lifetimes(graph);
    }

    let (before, after) = (plan(model)?, plan(&reordered)?);
    if after.arena_size >= before.arena_size {
        return Some(before);
    }
    *model = reordered;
    Some(after)
}

/// The arena of a file, if it has the plan that [`arrange`] makes.
pub(crate) fn arena_size_of(model: &Model, buffers: &[Range<usize>], file: &[u8]) -> Option<u64> {
    let (_, buffer) = model.metadata.iter().find(|(name, _)| name == PLAN)?;
    let plan = plan(model)?;
    if file[buffers[(*buffer)?].clone()] != plan.metadata {
        return None;
    }
    Some(plan.arena_size)
}

fn plan(model: &Model) -> Option<Plan> {
    let lifetimes = Lifetimes::of(model)?;
    let placement = placement::place(&lifetimes);

    // A version, a subgraph that Micro ignores, a count, and an offset for each tensor of each subgraph.
    let homes = lifetimes.homes.concat();
    let mut words = vec![1, 0, homes.len() as i32];
    for home in homes {
        words.push(match home {
            Some(buffer) => placement.offsets[buffer].try_into().ok()?,
            None => -1,
        });
    }

    Some(Plan {
        metadata: words.into_iter().flat_map(i32::to_le_bytes).collect(),
        arena_size: overhead::arena_size(model, placement.size),
    })
}

/// The room that a tensor takes. It is capped, so that no sum overflows.
fn size_of(tensor: &Tensor) -> u64 {
    let width = tensor.dtype.size().unwrap_or(0) as u64;
    let size = tensor
        .shape
        .iter()
        .fold(width, |size, &factor| size.saturating_mul(factor as u64));
    size.min(1 << 32).next_multiple_of(ALIGNMENT)
}
