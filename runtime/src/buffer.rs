//! Bytes that are aligned for any element type and vector width.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use crate::error::{Result, error};

const ALIGNMENT: usize = 64;

/// Padded rather than over-aligned, because only ordinary allocations get untouched zero pages.
#[derive(Default)]
pub(crate) struct Buffer {
    padded: Box<[u8]>,
    start: usize,
}

impl Buffer {
    pub fn zeroed(size: usize) -> Result<Self> {
        let padded = bytemuck::try_zeroed_slice_box::<u8>(size.saturating_add(ALIGNMENT))
            .map_err(|()| error!(OutOfMemory, "{size} bytes cannot be allocated"))?;
        let start = padded.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        Ok(Self { padded, start })
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut buffer = Self::zeroed(bytes.len())?;
        buffer.copy_from_slice(bytes);
        Ok(buffer)
    }

    /// The same as indexing, with fewer checks. The part may reach into the padding.
    #[inline]
    pub fn part(&self, offset: usize, size: usize) -> &[u8] {
        &self.padded[self.start + offset..][..size]
    }

    #[inline]
    pub fn part_mut(&mut self, offset: usize, size: usize) -> &mut [u8] {
        &mut self.padded[self.start + offset..][..size]
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.part(0, self.padded.len().saturating_sub(ALIGNMENT))
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        self.part_mut(0, self.padded.len().saturating_sub(ALIGNMENT))
    }
}

/// Whether `bytes` can be cast to elements of `size` bytes.
pub(crate) fn is_aligned(bytes: &[u8], size: usize) -> bool {
    bytes
        .as_ptr()
        .addr()
        .is_multiple_of(size.min(align_of::<u64>()))
}

/// Aligned bytes as elements. No bytes are no elements, wherever they lie.
#[inline(always)]
pub(crate) fn cast<T: Pod>(bytes: &[u8]) -> &[T] {
    if bytes.is_empty() {
        &[]
    } else {
        bytemuck::cast_slice(bytes)
    }
}

#[inline(always)]
pub(crate) fn cast_mut<T: Pod>(bytes: &mut [u8]) -> &mut [T] {
    if bytes.is_empty() {
        &mut []
    } else {
        bytemuck::cast_slice_mut(bytes)
    }
}
