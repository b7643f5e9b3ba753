//! Bounds what a model makes of itself. A function is read once for each call, so functions that call
//! each other twice would grow without bound, and a few bytes can declare a sparse tensor of any size.

use crate::error::{Result, ensure};

const SPARE_NODES: usize = 1 << 19;
const SPARE_BYTES: usize = 512 << 20;
/// A number in a list takes as little as a byte in the file, and an `Attr` here.
const BYTES_PER_FILE_BYTE: usize = 64;

pub(super) struct Growth {
    /// Of functions' bodies, each counted for every call.
    nodes: usize,
    /// Of the names, lists and constants that were copied or spelled out.
    bytes: usize,
    max_bytes: usize,
}

impl Growth {
    pub fn new(file_size: usize) -> Self {
        Self {
            nodes: 0,
            bytes: 0,
            max_bytes: file_size
                .saturating_mul(BYTES_PER_FILE_BYTE)
                .saturating_add(SPARE_BYTES),
        }
    }

    pub fn add_node(&mut self) -> Result<()> {
        self.nodes += 1;
        self.check()
    }

    pub fn add_bytes(&mut self, bytes: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.check()
    }

    /// Once this fails it always does, so the error passes all the calls around a node.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.nodes <= SPARE_NODES,
            "the model's functions grow beyond the limit of {SPARE_NODES} nodes"
        );
        ensure!(
            self.bytes <= self.max_bytes,
            "the model's functions and sparse tensors grow beyond the limit of {} bytes",
            self.max_bytes
        );
        Ok(())
    }
}
