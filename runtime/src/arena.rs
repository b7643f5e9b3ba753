//! Memory for packed weights, on huge pages where the system has them.
//!
//! A model that streams megabytes of weights on each step would otherwise spend a third of its time
//! on translating addresses.
#![allow(unsafe_code, reason = "divides a mapping among several owners")]

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use memmap2::{MmapMut, MmapRaw};

use crate::buffer::Buffer;
use crate::error::Result;

const HUGE_PAGE: usize = 2 << 20;
/// Only the pages that are written take memory.
const CHUNK: usize = 16 * HUGE_PAGE;
/// A model with fewer weights than this does not pay for a whole huge page.
const FEW_BYTES: usize = HUGE_PAGE / 2;

#[derive(Default)]
pub(crate) struct Arena {
    /// What is left of the last mapping.
    rest: Option<Part>,
    total: usize,
}

/// Bytes that start as zeros, aligned like a [`Buffer`].
pub(crate) enum Packed {
    Alone(Buffer),
    Part(Part),
}

/// The only way to a range of a mapping.
pub(crate) struct Part {
    mapping: Arc<MmapRaw>,
    range: Range<usize>,
}

impl Arena {
    pub fn allocate(&mut self, size: usize) -> Result<Packed> {
        self.total = self.total.saturating_add(size);
        let is_worthwhile = cfg!(target_os = "linux") && self.total >= FEW_BYTES;
        if is_worthwhile && let Some(part) = self.cut(size) {
            return Ok(Packed::Part(part));
        }
        Buffer::zeroed(size).map(Packed::Alone)
    }

    /// `None` if the system refuses a new mapping.
    fn cut(&mut self, size: usize) -> Option<Part> {
        let padded = size.checked_next_multiple_of(64)?;
        if self
            .rest
            .as_ref()
            .is_none_or(|rest| rest.range.len() < padded)
        {
            let mapping = MmapMut::map_anon(padded.max(CHUNK).checked_add(HUGE_PAGE)?).ok()?;
            #[cfg(target_os = "linux")]
            let _ = mapping.advise(memmap2::Advice::HugePage);

            // A huge page needs an aligned address, for which the mapping has one page to spare.
            let range = mapping.as_ptr().addr().wrapping_neg() % HUGE_PAGE..mapping.len();
            self.rest = Some(Part {
                mapping: Arc::new(mapping.into()),
                range,
            });
        }

        let rest = self.rest.as_mut()?;
        let start = rest.range.start;
        rest.range.start += padded;
        Some(Part {
            mapping: rest.mapping.clone(),
            range: start..start + size,
        })
    }
}

impl Deref for Packed {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Alone(buffer) => buffer,
            // SAFETY: the range lies in the mapping, which lives as long as the part, and no other
            // part has it.
            Self::Part(Part { mapping, range }) => unsafe {
                std::slice::from_raw_parts(mapping.as_ptr().add(range.start), range.len())
            },
        }
    }
}

impl DerefMut for Packed {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Alone(buffer) => buffer,
            // SAFETY: as above, and the mapping is writable.
            Self::Part(Part { mapping, range }) => unsafe {
                std::slice::from_raw_parts_mut(mapping.as_mut_ptr().add(range.start), range.len())
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_aligned_zeroed_and_apart_and_outlive_the_arena() {
        let mut arena = Arena::default();
        let sizes = [5, FEW_BYTES + 1, 0, 70, CHUNK + 3, 100];
        let mut parts = sizes.map(|size| arena.allocate(size).unwrap());
        drop(arena);
        for (part, mark) in parts.iter_mut().zip(1..) {
            assert!(
                part.as_ptr().addr().is_multiple_of(64)
                    && part.iter().take(200).all(|&byte| byte == 0)
            );
            for byte in part.iter_mut().rev().take(200) {
                *byte = mark;
            }
        }
        assert_eq!(parts.each_ref().map(|part| part.len()), sizes);
        assert_eq!(
            parts.map(|part| part.last().copied().unwrap_or(3)),
            [1, 2, 3, 4, 5, 6]
        );
    }
}
