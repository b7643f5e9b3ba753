//! The sorted table, in LevelDB's layout, that checkpoints are made of.

use std::ops::Range;

use bytes::Bytes;
use prost::encoding::decode_varint;

const MAGIC: [u8; 8] = 0xdb47_7524_8b80_fb57_u64.to_le_bytes();
const FOOTER_SIZE: usize = 48;

/// Snappy cannot do better than this, and shared prefixes of keys do not in practice.
const MAX_EXPANSION: usize = 32;

pub(super) type Entries = Vec<(Vec<u8>, Bytes)>;

pub(crate) fn is_table(bytes: &[u8]) -> bool {
    bytes.len() >= FOOTER_SIZE && bytes.ends_with(&MAGIC)
}

/// A CRC-32C in the form in which it is stored.
pub(crate) fn masked(crc: u32) -> u32 {
    crc.rotate_right(15).wrapping_add(0xa282_ead8)
}

/// All keys and values, or `None` if the file is damaged.
pub(super) fn read(file: &Bytes) -> Option<Entries> {
    if !is_table(file) {
        return None;
    }

    // The footer locates the index, whose values locate the blocks of entries.
    let mut footer = &file[file.len() - FOOTER_SIZE..];
    let _metaindex = handle(&mut footer)?;
    let index = entries_of(&block(file, handle(&mut footer)?)?)?;

    let mut entries = Entries::new();
    let mut position = 0;
    for (_, value) in index {
        // Blocks that overlap could make a small file list any number of entries.
        let range = handle(&mut &value[..])?;
        if range.start < position {
            return None;
        }
        position = range.end;
        entries.extend(entries_of(&block(file, range)?)?);
    }
    Some(entries)
}

fn number(bytes: &mut &[u8]) -> Option<usize> {
    decode_varint(bytes).ok()?.try_into().ok()
}

/// Where in the file a block lies.
fn handle(bytes: &mut &[u8]) -> Option<Range<usize>> {
    let start = number(bytes)?;
    Some(start..start.checked_add(number(bytes)?)?)
}

/// The content of a block. A byte for its compression follows it, and then a checksum of both.
fn block(file: &Bytes, range: Range<usize>) -> Option<Bytes> {
    let stored = file.get(range.clone())?;
    let [compression, crc @ ..] = *file.get(range.end..)?.first_chunk::<5>()?;
    if masked(crc32c::crc32c(&file[range.start..=range.end])) != u32::from_le_bytes(crc) {
        return None;
    }

    let limit = stored.len().saturating_mul(MAX_EXPANSION);
    match compression {
        0 => Some(file.slice_ref(stored)),
        1 if snap::raw::decompress_len(stored).ok()? <= limit => {
            let content = snap::raw::Decoder::new().decompress_vec(stored).ok()?;
            Some(content.into())
        }
        _ => None,
    }
}

fn entries_of(block: &Bytes) -> Option<Entries> {
    // A block ends with offsets for binary search and their number, which reading in order does not need.
    let (rest, restarts) = block.split_last_chunk()?;
    let restarts = (u32::from_le_bytes(*restarts) as usize).checked_mul(4)?;
    let mut rest = &rest[..rest.len().checked_sub(restarts)?];

    // Each key is stored as a length that it shares with the one before, and the bytes that follow.
    let mut entries = Entries::new();
    let mut key = Vec::new();
    let mut budget = block.len().saturating_mul(MAX_EXPANSION);
    while !rest.is_empty() {
        let shared = number(&mut rest)?;
        let fresh = number(&mut rest)?;
        let length = number(&mut rest)?;
        budget = budget.checked_sub(shared)?;

        key = [key.get(..shared)?, rest.split_off(..fresh)?].concat();
        entries.push((key.clone(), block.slice_ref(rest.split_off(..length)?)));
    }
    Some(entries)
}
