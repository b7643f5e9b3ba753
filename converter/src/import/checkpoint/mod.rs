//! Checkpoints: an index with shards of data, or the single files that came before those.

mod slices;
mod table;

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use rustc_hash::FxHashMap;
pub(super) use table::{is_table, masked};
use tflconv_schema::DType;

use self::slices::Slice;
use super::proto::{BundleEntryProto, BundleHeaderProto, SavedTensorSlices, TensorProto, decode};
use super::tensor::{self, PaddingBudget};
use super::{dtype, source};
use crate::error::{Error, Result, bail, ensure};
use crate::ir::Constant;

pub(super) struct Checkpoint {
    prefix: PathBuf,
    /// The index of a bundle, or all of a single file.
    entries: BTreeMap<Vec<u8>, Bytes>,
    /// Zero for a single file.
    shard_count: i32,
    shards: FxHashMap<i32, Bytes>,
}

fn with_suffix(prefix: &Path, suffix: &str) -> PathBuf {
    let mut path = prefix.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// The prefix that a user means by `path`, which may be one of the checkpoint's files, or its folder.
pub(super) fn find_prefix(path: &Path) -> PathBuf {
    let extension = path.extension().map(|extension| extension.to_string_lossy());
    if extension.is_some_and(|extension| {
        extension == "index" || extension == "meta" || extension.starts_with("data-")
    }) {
        return path.with_extension("");
    }
    // The file `checkpoint` names the latest, often by a path on the machine that trained it.
    let state = source::map_companion(&path.join("checkpoint")).unwrap_or_default();
    let state = String::from_utf8_lossy(&state);
    let latest =
        state.lines().find_map(|line| line.strip_prefix("model_checkpoint_path:")?.split('"').nth(1));
    match latest.and_then(|latest| latest.rsplit(['/', '\\', ':']).next()) {
        Some(name) => path.join(name),
        None if path.join("variables.index").exists() => path.join("variables"),
        None => path.to_owned(),
    }
}

pub(super) fn exists(prefix: &Path) -> bool {
    with_suffix(prefix, ".index").exists() || prefix.is_file()
}

/// The files that are part of the checkpoint, whether or not they are needed.
pub(super) fn files(prefix: &Path) -> Vec<PathBuf> {
    let name = prefix.file_name().unwrap_or_default().to_string_lossy();
    let is_part = |file: &str| {
        let suffix = file.strip_prefix(&*name);
        file == "checkpoint"
            || suffix.is_some_and(|suffix| {
                matches!(suffix, "" | ".index" | ".meta") || suffix.starts_with(".data-")
            })
    };
    let folder = Path::new(".").join(prefix.parent().unwrap_or(prefix));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let parts = entries.filter(|entry| is_part(&entry.file_name().to_string_lossy()));
    parts.map(|entry| entry.path()).filter(|path| path.is_file()).collect()
}

impl Checkpoint {
    pub fn open(prefix: &Path) -> Result<Self> {
        let index = with_suffix(prefix, ".index");
        let is_bundle = index.exists() || !prefix.is_file();
        let path = if is_bundle { &index } else { prefix };
        let damaged = || Error::new(format!("{} is damaged, or is not a checkpoint", path.display()));
        let entries: BTreeMap<_, _> =
            table::read(&source::map_companion(path)?).ok_or_else(damaged)?.into_iter().collect();
        let mut shard_count = 0;
        if is_bundle {
            let header: BundleHeaderProto =
                entries.get(&b""[..]).and_then(|header| decode(header).ok()).ok_or_else(damaged)?;
            ensure!(header.endianness == 0, "{} was saved on a big-endian machine", path.display());
            shard_count = header.num_shards.max(1);
        }
        Ok(Self { prefix: prefix.to_owned(), entries, shard_count, shards: FxHashMap::default() })
    }

    /// The part of a tensor that `slice` describes, in the notation of restore ops. `None` for an unknown key.
    pub fn read(&mut self, key: &[u8], slice: &str) -> Result<Option<Constant>> {
        let found = if self.shard_count == 0 {
            self.read_single_file(key, slice)
        } else {
            self.read_bundle(key, slice)
        };
        found.map_err(|error| {
            error.within(format_args!("{:?} in the checkpoint", String::from_utf8_lossy(key)))
        })
    }

    fn read_bundle(&mut self, key: &[u8], slice: &str) -> Result<Option<Constant>> {
        let Some(entry) = self.entry(key)? else { return Ok(None) };
        let dtype = dtype::from_code(entry.dtype)?;
        let shape = tensor::sizes(entry.shape.as_ref())?;
        let wanted = slices::parse(slice, &shape)?;
        let mut pieces = Vec::new();
        if entry.slices.is_empty() {
            pieces.push((slices::whole(&shape), self.data(&entry)?));
        }
        for stored in &entry.slices {
            let slice = slices::from_proto(stored, &shape)?;
            if slices::overlap(&slice, &wanted).is_some() {
                let Some(entry) = self.entry(&slices::key(key, stored))? else { bail!("a slice is missing") };
                pieces.push((slice, self.data(&entry)?));
            }
        }
        slices::assemble(dtype, &wanted, &pieces).map(Some)
    }

    fn entry(&self, key: &[u8]) -> Result<Option<BundleEntryProto>> {
        self.entries.get(key).map(decode).transpose()
    }

    fn data(&mut self, entry: &BundleEntryProto) -> Result<Constant> {
        let path =
            with_suffix(&self.prefix, &format!(".data-{:05}-of-{:05}", entry.shard_id, self.shard_count));
        let shard = match self.shards.entry(entry.shard_id) {
            Entry::Occupied(mapped) => mapped.into_mut(),
            Entry::Vacant(place) => place.insert(source::map_companion(&path)?),
        };
        let Some(end) = entry.offset.checked_add(entry.size).filter(|&end| end <= shard.len() as u64) else {
            ensure!(
                !shard.starts_with(source::LFS_POINTER),
                "{} is a Git LFS pointer; run `git lfs pull`",
                path.display()
            );
            bail!("{} is cut short", path.display())
        };
        let bytes = shard.slice(entry.offset as usize..end as usize);
        let dtype = dtype::from_code(entry.dtype)?;
        let shape = tensor::sizes(entry.shape.as_ref())?;
        let check = |crc| {
            ensure!(masked(crc) == entry.crc32c, "{} is damaged: the checksum is wrong", path.display());
            Ok(())
        };
        if dtype != DType::String {
            check(crc32c::crc32c(&bytes))?;
            return tensor::from_raw(dtype, &shape, bytes);
        }
        // The lengths are summed as fixed-width numbers. A sum of their own precedes the contents.
        let mut rest = &bytes[..];
        let lengths = tensor::string_lengths(&mut rest, tensor::count(&shape))?;
        let fixed_width: Vec<u8> = lengths.iter().flat_map(|length| length.to_le_bytes()).collect();
        check(crc32c::crc32c_append(crc32c::crc32c(&fixed_width), rest))?;
        Constant::from_strings(&shape, &tensor::split_strings(rest.get(4..).unwrap_or_default(), &lengths)?)
    }

    fn read_single_file(&self, key: &[u8], slice: &str) -> Result<Option<Constant>> {
        let header = self.entries.get(&b""[..]).map(decode::<SavedTensorSlices>).transpose()?;
        let tensors = header.and_then(|header| header.meta).unwrap_or_default().tensor;
        let Some(meta) = tensors.into_iter().find(|meta| meta.name.as_bytes() == key) else {
            return Ok(None);
        };
        let shape = tensor::sizes(meta.shape.as_ref())?;
        let prefix = [&[0], key, &[0, 1]].concat();
        let mut pieces: Vec<(Slice, Constant)> = Vec::new();
        let mut budget = PaddingBudget::default();
        for (_, value) in self.entries.range(prefix.clone()..).take_while(|(key, _)| key.starts_with(&prefix))
        {
            let saved = decode::<SavedTensorSlices>(value)?.data.unwrap_or_default();
            let slice = slices::from_proto(&saved.slice.unwrap_or_default(), &shape)?;
            let data = TensorProto { dtype: meta.r#type, ..saved.data.unwrap_or_default() };
            let piece = tensor::with_sizes(&data, &slices::sizes(&slice), &mut budget)?;
            pieces.push((slice, piece));
        }
        slices::assemble(dtype::from_code(meta.r#type)?, &slices::parse(slice, &shape)?, &pieces).map(Some)
    }
}
