//! Working space for a kernel that threads share.

use std::sync::{Mutex, PoisonError};

use crate::buffer::Buffer;
use crate::error::Result;
use crate::kernels::Node;

/// `N` buffers for each thread that comes to need them. The memory limit counts one set.
pub(super) struct Spaces<const N: usize> {
    sizes: [usize; N],
    spare: Mutex<Vec<[Buffer; N]>>,
}

impl<const N: usize> Spaces<N> {
    pub fn new(node: &Node, sizes: [usize; N]) -> Result<Self> {
        for size in sizes {
            node.claim::<u8>(size)?;
        }
        Ok(Self {
            sizes,
            spare: Mutex::default(),
        })
    }

    /// The buffers hold whatever they held before.
    pub fn lend<R>(&self, work: impl FnOnce([&mut [u8]; N]) -> R) -> Result<R> {
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let used = spare().pop();
        let mut buffers = match used {
            Some(buffers) => buffers,
            None => self.allocate()?,
        };
        let outcome = work(buffers.each_mut().map(|buffer| &mut **buffer));
        spare().push(buffers);
        Ok(outcome)
    }

    fn allocate(&self) -> Result<[Buffer; N]> {
        let mut buffers = std::array::from_fn(|_| Buffer::default());
        for (buffer, size) in buffers.iter_mut().zip(self.sizes) {
            *buffer = Buffer::zeroed(size)?;
        }
        Ok(buffers)
    }
}
