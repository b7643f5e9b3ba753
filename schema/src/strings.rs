//! The layout of a string tensor: a count `n`, `n + 1` offsets from the start, then the bytes.

/// Packs strings, or returns `None` if they exceed the format's 2 GB.
pub fn pack<S: AsRef<[u8]>>(strings: &[S]) -> Option<Vec<u8>> {
    let word = |value: usize| i32::try_from(value).ok().map(i32::to_le_bytes);
    let mut offset = 4 * (strings.len() + 2);
    let mut packed = [word(strings.len())?, word(offset)?].concat();
    for string in strings {
        offset += string.as_ref().len();
        packed.extend(word(offset)?);
    }
    for string in strings {
        packed.extend(string.as_ref());
    }
    Some(packed)
}

/// The strings in `packed`, or `None` if it is malformed.
pub fn unpack(packed: &[u8]) -> Option<Vec<&[u8]>> {
    let words = packed.as_chunks::<4>().0;
    let word = |index: usize| usize::try_from(i32::from_le_bytes(*words.get(index)?)).ok();
    (0..word(0)?)
        .map(|index| packed.get(word(index + 1)?..word(index + 2)?))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_survive_packing() {
        let strings: [&[u8]; 3] = [b"up", b"", b"left"];
        assert_eq!(unpack(&pack(&strings).unwrap()).unwrap(), strings);
    }

    #[test]
    fn offsets_beyond_the_data_are_refused() {
        let packed = pack(&[b"left"]).unwrap();
        assert_eq!(unpack(&packed[..packed.len() - 1]), None);
    }
}
