//! Changes one entry of a checkpoint's table, and keeps the checksums right.

use fastrand::Rng;
use prost::encoding::{decode_varint, encode_varint};

use super::{bytes, pick_mut, protobuf, rearrange};

const FOOTER: usize = 48;
const MAGIC: [u8; 8] = 0xdb47_7524_8b80_fb57_u64.to_le_bytes();

type Entries = Vec<(Vec<u8>, Vec<u8>)>;

fn length(bytes: &mut &[u8]) -> Option<usize> {
    decode_varint(bytes).ok()?.try_into().ok()
}

/// The entries of the uncompressed block that `handle` points to.
fn read_block(file: &[u8], handle: &mut &[u8]) -> Option<Entries> {
    let block = file.get(length(handle)?..)?.get(..length(handle)?)?;
    let (rest, restarts) = block.split_last_chunk()?;
    let mut rest = &rest[..rest
        .len()
        .checked_sub(4 * u32::from_le_bytes(*restarts) as usize)?];
    let (mut entries, mut key) = (Entries::new(), Vec::new());
    while !rest.is_empty() {
        let shared = length(&mut rest)?;
        let fresh = length(&mut rest)?;
        let size = length(&mut rest)?;
        key = [key.get(..shared)?, rest.split_off(..fresh)?].concat();
        entries.push((key.clone(), rest.split_off(..size)?.into()));
    }
    Some(entries)
}

fn block(entries: &Entries) -> Vec<u8> {
    let mut block = Vec::new();
    for (key, value) in entries {
        [0, key.len(), value.len()]
            .into_iter()
            .for_each(|length| encode_varint(length as u64, &mut block));
        block.extend(key.iter().chain(value));
    }
    block.extend([0u32, 1].map(u32::to_le_bytes).as_flattened());
    block
}

/// Returns the block's handle.
fn append(file: &mut Vec<u8>, block: &[u8], is_compressed: bool) -> Vec<u8> {
    let (start, mut handle) = (file.len(), Vec::new());
    [start, block.len()]
        .into_iter()
        .for_each(|number| encode_varint(number as u64, &mut handle));
    file.extend(block.iter().chain(&[is_compressed.into()]));
    let masked = crc32c::crc32c(&file[start..])
        .rotate_right(15)
        .wrapping_add(0xa282_ead8);
    file.extend(masked.to_le_bytes());
    handle
}

pub fn mutate(file: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut footer = &file
        .last_chunk::<FOOTER>()
        .filter(|footer| footer.ends_with(&MAGIC))?[..];
    let _metaindex = (length(&mut footer)?, length(&mut footer)?);
    let mut entries = Entries::new();
    for (_, handle) in read_block(file, &mut footer)? {
        entries.extend(read_block(file, &mut &handle[..])?);
    }
    let choice = rng.u8(..10);
    let (key, value) = pick_mut(&mut entries, rng)?;
    match choice {
        0 => *key = bytes(key, rng)?,
        1 => rearrange(&mut entries, rng)?,
        2 => {}
        _ => *value = protobuf::mutate(value, rng)?,
    }
    let data = if choice == 2 {
        bytes(&block(&entries), rng)?
    } else {
        block(&entries)
    };

    let mut file = Vec::new();
    let data = append(&mut file, &data, rng.u8(..50) == 0);
    let mut footer = append(&mut file, &block(&vec![(Vec::new(), data)]), false).repeat(2);
    footer.resize(FOOTER - MAGIC.len(), 0);
    Some([&file[..], &footer, &MAGIC].concat())
}
