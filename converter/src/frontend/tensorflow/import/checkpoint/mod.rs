//! Checkpoints: an index with shards of data, or the single files that came before those.

mod bundle;
mod locate;
mod single_files;
mod slices;
mod table;

use std::collections::BTreeMap;
use std::path::Path;

use bytes::Bytes;
pub(super) use locate::{exists, files, find_prefix};
pub(super) use table::{is_table, masked};

use self::bundle::Bundle;
use self::single_files::SingleFiles;
use super::proto::decode;
use super::source;
use crate::error::{Error, Result};
use crate::ir::Constant;

pub(super) struct Checkpoint(Format);

enum Format {
    Bundle(Bundle),
    SingleFiles(SingleFiles),
}

impl Checkpoint {
    pub fn open(prefix: &Path) -> Result<Self> {
        // As in TensorFlow, a bundle comes first.
        if locate::with_suffix(prefix, ".index").exists() {
            return Ok(Self(Format::Bundle(Bundle::open(prefix)?)));
        }
        Ok(Self(Format::SingleFiles(SingleFiles::open(prefix)?)))
    }

    /// The part of a tensor that `slice` describes, in the notation of restore ops. `None` for an unknown key.
    pub fn read(&mut self, key: &[u8], slice: &str) -> Result<Option<Constant>> {
        let found = match &mut self.0 {
            Format::Bundle(bundle) => bundle.read(key, slice),
            Format::SingleFiles(files) => files.read(key, slice),
        };

        let key = String::from_utf8_lossy(key);
        found.map_err(|error| error.within(format_args!("{key:?} in the checkpoint")))
    }
}

type Table = BTreeMap<Vec<u8>, Bytes>;

/// The header of a table, which has the empty key.
fn header<M: prost::Message + Default>(table: &Table) -> Option<M> {
    decode(table.get(&b""[..])?).ok()
}

fn open_table(path: &Path) -> Result<Table> {
    match table::read(&source::map_companion(path)?) {
        Some(entries) => Ok(entries.into_iter().collect()),
        None => Err(damaged(path)),
    }
}

fn damaged(path: &Path) -> Error {
    Error::new(format!(
        "{} is damaged, or is not a checkpoint",
        path.display()
    ))
}
