//! The format before bundles, in which each file is a table of slices with their data.

use std::path::Path;

use super::slices::{self, Slice};
use super::{Table, locate, open_table};
use crate::error::{Result, ensure};
use crate::frontend::tensorflow::import::dtype;
use crate::frontend::tensorflow::import::proto::{
    SavedSliceMeta, SavedTensorSlices, TensorProto, decode,
};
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
            let header = entries
                .get(&b""[..])
                .and_then(|header| decode::<SavedTensorSlices>(header).ok());
            let Some(SavedTensorSlices {
                meta: Some(meta), ..
            }) = header
            else {
                return Err(super::damaged(&path));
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
        let prefix = [&[0], key, &[0, 1]].concat();
        let mut pieces: Vec<(Slice, Constant)> = Vec::new();
        let mut budget = PaddingBudget::default();
        for file in &self.0 {
            let own = file
                .entries
                .range(prefix.clone()..)
                .take_while(|(key, _)| key.starts_with(&prefix));
            for (_, value) in own {
                let Some(saved) = decode::<SavedTensorSlices>(value)?.data else {
                    continue;
                };
                let slice = slices::from_proto(&saved.slice.unwrap_or_default(), &shape)?;
                // An entry without data is no slice of zeros. Leaving it out shows as a gap.
                let Some(data) = saved.data else { continue };
                let data = TensorProto {
                    dtype: meta.r#type,
                    ..data
                };
                let piece = tensor::with_sizes(&data, &slices::sizes(&slice), &mut budget)?;
                pieces.push((slice, piece));
            }
        }
        slices::assemble(
            dtype::from_code(meta.r#type)?,
            &slices::parse(slice, &shape)?,
            &pieces,
        )
        .map(Some)
    }
}
