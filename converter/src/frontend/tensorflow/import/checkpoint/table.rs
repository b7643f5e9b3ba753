//! The sorted table, in LevelDB's layout, that checkpoints are made of.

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
    let mut footer = is_table(file).then(|| &file[file.len() - FOOTER_SIZE..])?;
    let _metaindex = handle(&mut footer)?;
    let mut index = Entries::new();
    let mut entries = Entries::new();
    read_block(file, handle(&mut footer)?, &mut index)?;
    let mut position = 0;
    for (_, value) in index {
        // Blocks that overlap could make a small file list any number of entries.
        let (start, end) = handle(&mut &value[..]).filter(|(start, _)| *start >= position)?;
        read_block(file, (start, end), &mut entries)?;
        position = end;
    }
    Some(entries)
}

fn number(bytes: &mut &[u8]) -> Option<usize> {
    decode_varint(bytes).ok()?.try_into().ok()
}

/// The start and the end of a block.
fn handle(bytes: &mut &[u8]) -> Option<(usize, usize)> {
    let start = number(bytes)?;
    Some((start, start.checked_add(number(bytes)?)?))
}

fn read_block(file: &Bytes, (start, end): (usize, usize), entries: &mut Entries) -> Option<()> {
    let (stored, [compression, crc @ ..]) =
        (file.get(start..end)?, *file.get(end..)?.first_chunk::<5>()?);
    (masked(crc32c::crc32c(&file[start..=end])) == u32::from_le_bytes(crc)).then_some(())?;
    let limit = stored.len().saturating_mul(MAX_EXPANSION);
    let block = match compression {
        0 => file.slice_ref(stored),
        1 if snap::raw::decompress_len(stored).ok()? <= limit => snap::raw::Decoder::new()
            .decompress_vec(stored)
            .ok()?
            .into(),
        _ => return None,
    };
    let (rest, restarts) = block.split_last_chunk()?;
    let restarts = (u32::from_le_bytes(*restarts) as usize).checked_mul(4)?;
    let mut rest = &rest[..rest.len().checked_sub(restarts)?];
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
    Some(())
}
