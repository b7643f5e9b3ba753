//! The options of custom operators, which are FlexBuffers.
//!
//! The `flexbuffers` crate wants strings to be UTF-8, which a NodeDef is not.

/// The encoded NodeDef of a Flex operator, whose options are a vector of the op's name and that.
/// `None` if the buffer is damaged.
pub fn node_def(buffer: &[u8]) -> Option<&[u8]> {
    let (vector, width) = root(buffer)?;

    // A vector has its length before it, and the types of its elements after them.
    if length(buffer, vector, width)? != 2 {
        return None;
    }
    let string = follow(buffer, vector + width, width)?;
    let string_width = width_of(*buffer.get(vector + 2 * width + 1)?);
    buffer
        .get(string..)?
        .get(..length(buffer, string, string_width)?)
}

/// The number or boolean under `key` in a map. `None` if there is none, or the buffer is damaged.
pub fn number(buffer: &[u8], key: &str) -> Option<f64> {
    const INT: u8 = 1;
    const UINT: u8 = 2;
    const FLOAT: u8 = 3;
    const BOOL: u8 = 26;

    // A map is a vector of values. Before its length stand the place and the width of its keys.
    let (values, width) = root(buffer)?;
    let count = length(buffer, values, width)?.min(buffer.len());
    let keys = follow(buffer, values.checked_sub(3 * width)?, width)?;
    let key_width = unsigned(buffer, values - 2 * width, width)?;
    if !(1..=8).contains(&key_width) {
        return None;
    }

    let is_key = |position: usize| {
        let text = follow(buffer, keys + position * key_width, key_width)?;
        Some(buffer[text..].strip_prefix(key.as_bytes())?.first() == Some(&0))
    };
    let position = (0..count).find(|&position| is_key(position) == Some(true))?;

    let bits = word(buffer, values + position * width, width)?;
    let unused = 64 - 8 * width;
    let types = buffer.get(values..)?.get(count.checked_mul(width)?..)?;
    match (types.get(position)? >> 2, width) {
        (INT, _) => Some(((bits << unused) as i64 >> unused) as f64),
        (UINT | BOOL, _) => Some(bits as f64),
        (FLOAT, 4) => Some(f32::from_bits(bits as u32).into()),
        (FLOAT, 8) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// Where the outermost vector or map starts, and the width of its elements.
fn root(buffer: &[u8]) -> Option<(usize, usize)> {
    // The buffer ends with the root, its type and its width.
    let root_width = usize::from(*buffer.last()?);
    let type_at = buffer.len().checked_sub(2)?;
    let start = follow(buffer, type_at.checked_sub(root_width)?, root_width)?;
    Some((start, width_of(buffer[type_at])))
}

fn width_of(packed_type: u8) -> usize {
    1 << (packed_type & 3)
}

fn word(buffer: &[u8], at: usize, width: usize) -> Option<u64> {
    let mut bytes = [0; 8];
    bytes
        .get_mut(..width)?
        .copy_from_slice(buffer.get(at..at + width)?);
    Some(u64::from_le_bytes(bytes))
}

fn unsigned(buffer: &[u8], at: usize, width: usize) -> Option<usize> {
    word(buffer, at, width)?.try_into().ok()
}

/// Offsets point backwards.
fn follow(buffer: &[u8], at: usize, width: usize) -> Option<usize> {
    at.checked_sub(unsigned(buffer, at, width)?)
}

fn length(buffer: &[u8], start: usize, width: usize) -> Option<usize> {
    unsigned(buffer, start.checked_sub(width)?, width)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPTIONS: &[u8] = b"\x02Op\0\x03\xffab\0\x02\x09\x06\x14\x14\x04\x28\x01";

    #[test]
    fn the_second_string_is_the_node() {
        assert_eq!(node_def(OPTIONS), Some(&b"\xffab"[..]));
    }

    #[test]
    fn a_buffer_that_is_cut_short_has_none() {
        assert!((0..OPTIONS.len()).all(|length| node_def(&OPTIONS[..length]).is_none()));
    }
}
