//! The integers, lists and sections that MLIR bytecode is made of.

use bytes::Bytes;

use crate::error::{Result, bail, ensure};

/// A position in a part of the file.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    file: &'a Bytes,
    position: usize,
    end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a Bytes) -> Self {
        Self {
            file,
            position: 0,
            end: file.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.position == self.end
    }

    /// The next `length` bytes, to be read on their own.
    pub fn part(&mut self, length: usize) -> Result<Self> {
        let start = self.position;
        ensure!(length <= self.end - start, "it ends early, at byte {start}");
        self.position += length;
        Ok(Self {
            file: self.file,
            position: start,
            end: self.position,
        })
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.file[self.position..self.end]
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.part(1)?.rest()[0])
    }

    /// The trailing zeros of the first byte count the bytes that follow it.
    pub fn number(&mut self) -> Result<u64> {
        let first = self.byte()?;
        let more = first.trailing_zeros() as usize;
        let mut bytes = [0; 16];
        bytes[0] = first;
        bytes[1..=more].copy_from_slice(self.part(more)?.rest());

        let marker_bits = (more + 1).min(8);
        Ok((u128::from_le_bytes(bytes) >> marker_bits) as u64)
    }

    /// The lowest bit is the sign.
    pub fn signed(&mut self) -> Result<i64> {
        let zigzag = self.number()?;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// A position in a table, or a length.
    pub fn index(&mut self) -> Result<usize> {
        Ok(usize::try_from(self.number()?).unwrap_or(usize::MAX))
    }

    /// An index whose lowest bit is a flag.
    pub fn flagged(&mut self) -> Result<(usize, bool)> {
        let both = self.index()?;
        Ok((both >> 1, both & 1 == 1))
    }

    /// A count, and then as many items. Each takes at least a byte, so the file bounds the work.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..self.index()? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A length, and then as many bytes.
    pub fn sized(&mut self) -> Result<Self> {
        let length = self.index()?;
        self.part(length)
    }

    /// As [`Cursor::sized`], for data that outlives the reading. It is not copied.
    pub fn blob(&mut self) -> Result<Bytes> {
        let data = self.sized()?;
        Ok(self.file.slice(data.position..data.end))
    }

    /// Text up to a zero byte.
    pub fn text(&mut self) -> Result<String> {
        let Some(length) = self.rest().iter().position(|&byte| byte == 0) else {
            bail!("a text has no end")
        };
        Ok(String::from_utf8_lossy(&self.part(length + 1)?.rest()[..length]).into())
    }

    /// The number of a section, and its contents.
    pub fn section(&mut self) -> Result<(u8, Self)> {
        const IS_ALIGNED: u8 = 0x80;
        let head = self.byte()?;
        let length = self.index()?;

        if head & IS_ALIGNED != 0 {
            let alignment = self.index()?;
            ensure!(alignment.is_power_of_two(), "a section is misaligned");
            self.part(self.position.wrapping_neg() % alignment)?;
        }
        Ok((head & !IS_ALIGNED, self.part(length)?))
    }
}

/// An entry of one of the file's tables. `what` names its kind for the message.
pub(super) fn entry<'t, T>(table: &'t [T], index: usize, what: &str) -> Result<&'t T> {
    match table.get(index) {
        Some(entry) => Ok(entry),
        None => bail!("it refers to {what} {index}, but has only {}", table.len()),
    }
}
