//! The format before bundles, in which each file is a table of slices with their data.

use std::path::Path;

use super::slices::{self, Slice};
use super::{Table, damaged, header, locate, open_table};
use crate::error::{Result, ensure};
use crate::frontend::tensorflow::import::dtype;
use crate::frontend::tensorflow::import::proto::{SavedSliceMeta, SavedTensorSlices, decode};
use crate::frontend::tensorflow::import::tensor::{self, PaddingBudget};
use crate::ir::Constant;

/// A sharded saver writes several files, and may spread one tensor over them.
pub(super) struct SingleFiles(Vec<File>);

struct File {
    tensors: Vec<SavedSliceMeta>,
    entries: Table,
}

impl SingleFiles {
    pub fn open(prefix: &Path) -> Result<Self> {
        let mut files = Vec::new();
        for path in locate::table_files(prefix)? {
            let entries = open_table(&path)?;
            let Some(meta) = header::<SavedTensorSlices>(&entries).and_then(|header| header.meta)
            else {
                return Err(damaged(&path));
            };
            files.push(File {
                tensors: meta.tensor,
                entries,
            });
        }
        Ok(Self(files))
    }

    pub fn read(&self, key: &[u8], slice: &str) -> Result<Option<Constant>> {
        let all = self.0.iter().flat_map(|file| &file.tensors);
        let mut descriptions = all.filter(|meta| meta.name.as_bytes() == key);
        let Some(meta) = descriptions.next() else {
            return Ok(None);
        };
        ensure!(
            descriptions.all(|other| other == meta),
            "the files disagree on its type or shape"
        );

        let shape = tensor::sizes(meta.shape.as_ref())?;
        let pieces = self.pieces(meta, &shape)?;
        let dtype = dtype::from_code(meta.r#type)?;
        slices::assemble(dtype, &slices::parse(slice, &shape)?, &pieces).map(Some)
    }

    /// All stored slices of a tensor.
    fn pieces(&self, meta: &SavedSliceMeta, shape: &[usize]) -> Result<Vec<(Slice, Constant)>> {
        let prefix = slices::key_prefix(meta.name.as_bytes());
        let mut pieces = Vec::new();
        let mut budget = PaddingBudget::default();

        for file in &self.0 {
            let from_prefix = file.entries.range(prefix.clone()..);
            for (_, value) in from_prefix.take_while(|(key, _)| key.starts_with(&prefix)) {
                let Some(saved) = decode::<SavedTensorSlices>(value)?.data else {
                    continue;
                };
                let slice = slices::from_proto(&saved.slice.unwrap_or_default(), shape)?;

                // An entry without data is no slice of zeros. Leaving it out shows as a gap.
                let Some(mut data) = saved.data else { continue };
                data.dtype = meta.r#type;
                let piece = tensor::with_sizes(&data, &slices::sizes(&slice), &mut budget)?;
                pieces.push((slice, piece));
            }
        }
        Ok(pieces)
    }
}
