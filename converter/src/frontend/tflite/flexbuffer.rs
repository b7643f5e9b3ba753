//! The options of a Flex operator: a FlexBuffer with a vector of two strings, the op's name and its NodeDef.
//!
//! The `flexbuffers` crate wants strings to be UTF-8, which a NodeDef is not.

/// The encoded NodeDef, unless the buffer is damaged.
pub(super) fn node_def(buffer: &[u8]) -> Option<&[u8]> {
    // The buffer ends with the root, its type and its width.
    let root_width = usize::from(*buffer.last()?);
    let type_at = buffer.len().checked_sub(2)?;
    let vector = follow(buffer, type_at.checked_sub(root_width)?, root_width)?;
    let width = width_of(buffer[type_at]);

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

fn width_of(packed_type: u8) -> usize {
    1 << (packed_type & 3)
}

fn unsigned(buffer: &[u8], at: usize, width: usize) -> Option<usize> {
    let mut bytes = [0; 8];
    bytes
        .get_mut(..width)?
        .copy_from_slice(buffer.get(at..at + width)?);
    u64::from_le_bytes(bytes).try_into().ok()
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
