//! The present format: an index, and shards of raw data.

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use rustc_hash::FxHashMap;
use tflconv_schema::DType;

use super::locate::with_suffix;
use super::{Table, damaged, header, masked, open_table, slices};
use crate::error::{Result, bail, ensure};
use crate::frontend::tensorflow::import::proto::{BundleEntryProto, BundleHeaderProto, decode};
use crate::frontend::tensorflow::import::{dtype, source, tensor};
use crate::ir::Constant;

pub(super) struct Bundle {
    prefix: PathBuf,
    entries: Table,
    shard_count: i32,
    shards: FxHashMap<i32, Bytes>,
}

impl Bundle {
    pub fn open(prefix: &Path) -> Result<Self> {
        let path = with_suffix(prefix, ".index");
        let entries = open_table(&path)?;

        let Some(header) = header::<BundleHeaderProto>(&entries) else {
            return Err(damaged(&path));
        };
        ensure!(
            header.endianness == 0,
            "{} was saved on a big-endian machine",
            path.display()
        );

        Ok(Self {
            prefix: prefix.to_owned(),
            entries,
            shard_count: header.num_shards,
            shards: FxHashMap::default(),
        })
    }

    pub fn read(&mut self, key: &[u8], slice: &str) -> Result<Option<Constant>> {
        let Some(entry) = self.entry(key)? else {
            return Ok(None);
        };
        let dtype = dtype::from_code(entry.dtype)?;
        let shape = tensor::sizes(entry.shape.as_ref())?;
        let wanted = slices::parse(slice, &shape)?;

        // A tensor is either in its own entry, or in slices that each have one.
        let mut pieces = Vec::new();
        if entry.slices.is_empty() {
            pieces.push((slices::whole(&shape), self.data(&entry)?));
        }
        for stored in &entry.slices {
            let slice = slices::from_proto(stored, &shape)?;
            if slices::overlap(&slice, &wanted).is_some() {
                let Some(entry) = self.entry(&slices::key(key, stored))? else {
                    bail!("a slice is missing")
                };
                pieces.push((slice, self.data(&entry)?));
            }
        }
        slices::assemble(dtype, &wanted, &pieces).map(Some)
    }

    fn entry(&self, key: &[u8]) -> Result<Option<BundleEntryProto>> {
        self.entries.get(key).map(decode).transpose()
    }

    fn data(&mut self, entry: &BundleEntryProto) -> Result<Constant> {
        let suffix = format!(".data-{:05}-of-{:05}", entry.shard_id, self.shard_count);
        let path = with_suffix(&self.prefix, &suffix);
        let bytes = self.bytes(entry, &path)?;
        let dtype = dtype::from_code(entry.dtype)?;
        let shape = tensor::sizes(entry.shape.as_ref())?;

        let check = |crc| {
            ensure!(
                masked(crc) == entry.crc32c,
                "{} is damaged: the checksum is wrong",
                path.display()
            );
            Ok(())
        };
        if dtype != DType::String {
            check(crc32c::crc32c(&bytes))?;
            return tensor::from_raw(dtype, &shape, bytes);
        }

        // The lengths are stored as varints, but summed as fixed-width numbers.
        let mut rest = &bytes[..];
        let lengths = tensor::string_lengths(&mut rest, tensor::count(&shape))?;
        let fixed_width: Vec<u8> = lengths
            .iter()
            .flat_map(|length| length.to_le_bytes())
            .collect();
        check(crc32c::crc32c_append(crc32c::crc32c(&fixed_width), rest))?;

        // A checksum of the lengths alone precedes the contents.
        let contents = rest.get(size_of::<u32>()..).unwrap_or_default();
        Constant::from_strings(&shape, &tensor::split_strings(contents, &lengths)?)
    }

    /// The bytes of an entry in its shard, which is at `path`.
    fn bytes(&mut self, entry: &BundleEntryProto, path: &Path) -> Result<Bytes> {
        let shard = match self.shards.entry(entry.shard_id) {
            Entry::Occupied(mapped) => mapped.into_mut(),
            Entry::Vacant(place) => place.insert(source::map_companion(path)?),
        };

        let end = entry.offset.saturating_add(entry.size);
        if end <= shard.len() as u64 {
            return Ok(shard.slice(entry.offset as usize..end as usize));
        }
        ensure!(
            !shard.starts_with(source::LFS_POINTER),
            "{} is a Git LFS pointer; run `git lfs pull`",
            path.display()
        );
        bail!("{} is cut short", path.display())
    }
}
