//! Writes a zip archive without compression.
//!
//! `rawzip` cannot mark a name as UTF-8 without also cutting it at a colon, which tensor names
//! often have.

use std::io::Write;

use super::{Error, Result};

const VERSION_NEEDED: u16 = 20;
const NAME_IS_UTF8: u16 = 1 << 11;
/// The first of January 1980, so that equal arrays give equal files.
const DATE: u16 = 1 << 5 | 1;

pub struct StoredZip<W> {
    out: W,
    offset: usize,
    directory: Vec<u8>,
    entries: usize,
}

fn field<T: TryFrom<usize>>(value: usize) -> Result<T> {
    T::try_from(value)
        .map_err(|_| Error::Refused("the arrays exceed the limits of a zip archive".into()))
}

impl<W: Write> StoredZip<W> {
    pub fn new(out: W) -> Self {
        Self {
            out,
            offset: 0,
            directory: Vec::new(),
            entries: 0,
        }
    }

    /// Adds a file whose contents are `parts`, one after the other.
    pub fn add(&mut self, name: &str, parts: &[&[u8]]) -> Result {
        let mut checksum = flate2::Crc::new();
        for part in parts.iter() {
            checksum.update(part);
        }
        let size = parts.iter().map(|part| part.len()).sum();
        // The fields that the entry and the directory share. The zeros are the method, the time and
        // the extras.
        let description = [
            [VERSION_NEEDED, NAME_IS_UTF8, 0, 0, DATE]
                .map(u16::to_le_bytes)
                .as_flattened(),
            [checksum.sum(), field(size)?, field(size)?]
                .map(u32::to_le_bytes)
                .as_flattened(),
            [field(name.len())?, 0].map(u16::to_le_bytes).as_flattened(),
        ]
        .concat();

        // The directory's zeros are the length of a comment, the disk and the attributes.
        let version = VERSION_NEEDED.to_le_bytes();
        let offset = field::<u32>(self.offset)?.to_le_bytes();
        self.directory.extend(
            [
                b"PK\x01\x02",
                &version[..],
                &description,
                &[0; 10],
                &offset,
                name.as_bytes(),
            ]
            .concat(),
        );

        let header = [b"PK\x03\x04", &description[..], name.as_bytes()].concat();
        self.out.write_all(&header)?;
        for part in parts {
            self.out.write_all(part)?;
        }
        self.offset += header.len() + size;
        self.entries += 1;
        Ok(())
    }

    pub fn finish(mut self) -> Result {
        // The zeros are the numbers of disks, and the length of a comment.
        let counts = [0, 0, field(self.entries)?, field(self.entries)?].map(u16::to_le_bytes);
        let extent = [field(self.directory.len())?, field(self.offset)?].map(u32::to_le_bytes);
        self.directory.extend(
            [
                b"PK\x05\x06",
                counts.as_flattened(),
                extent.as_flattened(),
                &[0; 2],
            ]
            .concat(),
        );

        self.out.write_all(&self.directory)?;
        Ok(self.out.flush()?)
    }
}
