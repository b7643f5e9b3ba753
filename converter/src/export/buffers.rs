//! The data of a file's constants. Equal ones share a buffer, across all subgraphs.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use tflconv_schema::BufferSource;

use crate::error::{Result, ensure};
use crate::ir::Constant;

/// Most splats become FILL. The others take room in the result that they did not take in the source.
const MAX_REPEATED_BYTES: usize = 1 << 30;

/// The data is computed only as it is written.
#[derive(Clone, Default)]
pub(crate) struct Buffers {
    constants: Vec<Constant>,
    indices: FxHashMap<Constant, usize>,
}

impl Buffers {
    /// An empty constant needs no buffer.
    pub fn index(&mut self, constant: &Constant) -> Option<usize> {
        if constant.byte_count() == 0 {
            return None;
        }

        let elements = constant
            .reshaped(&[constant.count()])
            .with_quant_params(None);
        let index = self.indices.entry(elements).or_insert_with(|| {
            self.constants.push(constant.clone());
            self.constants.len() - 1
        });
        Some(*index)
    }

    pub(super) fn check_size(&self) -> Result<()> {
        let splats = self
            .constants
            .iter()
            .filter(|constant| constant.splat().is_some());
        let repeated = splats
            .map(Constant::byte_count)
            .fold(0, usize::saturating_add);
        ensure!(
            repeated <= MAX_REPEATED_BYTES,
            "the weights that repeat a single value exceed the limit of 1 GB"
        );
        Ok(())
    }
}

impl BufferSource for Buffers {
    fn sizes(&self) -> Vec<u64> {
        self.constants
            .iter()
            .map(|constant| constant.byte_count() as u64)
            .collect()
    }

    fn write(&self, index: usize, out: &mut dyn Write) -> io::Result<()> {
        self.constants[index].write(out)
    }
}
