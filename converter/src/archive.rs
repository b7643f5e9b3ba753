//! The zip archive that follows a file with metadata, and holds its labels and vocabularies.
//!
//! Its offsets count from the start of the whole file, so they change when it moves.

use bytes::Bytes;
use rawzip::ZipArchive;

use crate::error::{Error, Result, ensure};

/// Where a directory entry has the offset of its file, and the last record that of the directory.
const FILE_OFFSET: u64 = 42;
const DIRECTORY_OFFSET: u64 = 16;

/// The start and the size of what a Zip64 archive has before its last record.
const ZIP64_LOCATOR: &[u8] = b"PK\x06\x07";
const ZIP64_LOCATOR_BYTES: usize = 20;

/// The archive at the end of `file`, as it would be on its own.
pub(crate) fn find(file: &Bytes) -> Result<Option<Bytes>> {
    // Weights may look like the last record of an archive, but hardly one that ends with them.
    let Ok(archive) = ZipArchive::from_slice(file) else {
        return Ok(None);
    };
    if archive.end_offset() != file.len() as u64 || archive.entries_hint() == 0 {
        return Ok(None);
    }

    // Zip64 has further offsets, which would be left pointing at the old place.
    let before_last_record = &file[..archive.eocd_offset() as usize];
    let locator = before_last_record.last_chunk::<ZIP64_LOCATOR_BYTES>();
    ensure!(
        !locator.is_some_and(|locator| locator.starts_with(ZIP64_LOCATOR)),
        "attached files in the Zip64 format are not supported"
    );

    let mut start = archive.directory_offset();
    for entry in archive.entries() {
        start = start.min(entry.map_err(damaged)?.local_header_offset());
    }
    Ok(Some(relocated(file, start, 0)?.into()))
}

/// The bytes of an archive that [`find`] gave, for after `offset` other bytes.
pub(crate) fn placed_at(archive: &[u8], offset: u64) -> Result<Vec<u8>> {
    relocated(archive, 0, offset)
}

/// The archive that starts at `from` in `file`, with the offsets for starting at `to`.
fn relocated(file: &[u8], from: u64, to: u64) -> Result<Vec<u8>> {
    let archive = ZipArchive::from_slice(file).map_err(damaged)?;
    let mut offsets = vec![(
        archive.eocd_offset() + DIRECTORY_OFFSET,
        archive.directory_offset(),
    )];
    for entry in archive.entries() {
        let entry = entry.map_err(damaged)?;
        offsets.push((
            entry.central_directory_offset() + FILE_OFFSET,
            entry.local_header_offset(),
        ));
    }

    let mut moved = file[from as usize..].to_vec();
    for (place, offset) in offsets {
        let Ok(offset) = u32::try_from(offset - from + to) else {
            return Err(Error::new("the attached files would lie beyond 4 GB"));
        };
        moved[(place - from) as usize..][..4].copy_from_slice(&offset.to_le_bytes());
    }
    Ok(moved)
}

fn damaged(error: rawzip::Error) -> Error {
    Error::new(format!("the attached files are damaged: {error}"))
}
