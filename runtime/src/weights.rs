//! The bytes of a file, and the copies of its weights that kernels have rearranged.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use memmap2::Mmap;

use crate::arena::{Arena, Packed};
use crate::buffer::Buffer;
use crate::error::Result;

pub(crate) enum Bytes {
    Mapped(Mmap),
    Copied(Buffer),
    Static(&'static [u8]),
}

impl Bytes {
    #[allow(unsafe_code, reason = "maps a file")]
    pub fn map(path: &Path) -> io::Result<Self> {
        // Asked first, because opening a named pipe would wait for a writer.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        // SAFETY: the mapping is read-only, and `Model::open` tells its caller to keep the file as
        // it is.
        unsafe { Mmap::map(&File::open(path)?) }.map(Self::Mapped)
    }

    pub fn get(&self) -> &[u8] {
        match self {
            Self::Mapped(bytes) => bytes,
            Self::Copied(bytes) => bytes,
            Self::Static(bytes) => bytes,
        }
    }

    /// Lets the system take back the pages of `part`, if that is a large part of a mapped file.
    #[allow(unsafe_code, reason = "advises on a mapped file")]
    #[cfg_attr(not(unix), allow(unused_variables, reason = "only Unix takes advice"))]
    fn page_out(&self, part: &[u8]) {
        #[cfg(unix)]
        if let Self::Mapped(map) = self
            && part.len() >= 1 << 18
            && map.as_ptr_range().contains(&part.as_ptr())
        {
            let offset = part.as_ptr().addr() - map.as_ptr().addr();
            // SAFETY: the pages of a read-only file mapping come back from the file, unchanged,
            // when read.
            _ = unsafe {
                map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, offset, part.len())
            };
        }
    }
}

/// Shared by all interpreters of a model.
pub(crate) struct Weights {
    bytes: Bytes,
    packed: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    entries: HashMap<Vec<usize>, Arc<Packed>>,
    arena: Arena,
}

impl Weights {
    pub fn new(bytes: Bytes) -> Self {
        Self {
            bytes,
            packed: Mutex::default(),
        }
    }

    pub fn file(&self) -> &[u8] {
        self.bytes.get()
    }

    /// What `pack` made of `source` when `key` was first asked for, in as many zeros as `admit`
    /// allowed.
    pub fn packed(
        &self,
        key: Vec<usize>,
        source: &[u8],
        admit: &dyn Fn() -> Result<usize>,
        pack: &dyn Fn(&mut [u8]),
    ) -> Result<Arc<Packed>> {
        let mut cache = self.packed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(packed) = cache.entries.get(&key) {
            return Ok(packed.clone());
        }

        // The lock is held meanwhile, so that two interpreters never pack the same weights.
        let mut packed = cache.arena.allocate(admit()?)?;
        pack(&mut packed);
        self.bytes.page_out(source);
        Ok(cache.entries.entry(key).or_insert(Arc::new(packed)).clone())
    }
}
