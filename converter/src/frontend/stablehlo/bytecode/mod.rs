//! Reads MLIR bytecode, in the versions 0 to 6 that StableHLO has been written in.
//!
//! A file has tables of strings, op names, attributes, types and properties, and a tree of ops that refer to
//! their entries. The tree is read at once. An entry is decoded when it is asked for, so one of an unknown
//! dialect or release does no harm until an op needs it.

mod attributes;
mod cursor;
mod locations;
mod properties;
mod tree;
mod types;

use bytes::Bytes;
use rustc_hash::FxHashMap;

use self::cursor::{Cursor, entry};
use crate::error::{Error, Result, bail, ensure};

pub(super) use locations::Location;
pub(super) use tree::{Block, Operation, ValueId};

const MAGIC: &[u8] = b"ML\xefR";

/// The versions of the format, by what each added.
mod version {
    pub const DIALECT_VERSIONS: u64 = 1;
    pub const NESTED_SECTIONS: u64 = 2;
    pub const USE_ORDERS: u64 = 3;
    pub const OPTIONAL_LOCATIONS: u64 = 4;
    pub const PROPERTIES: u64 = 5;
    pub const NEWEST: u64 = 6;
}

mod section {
    pub const STRINGS: u8 = 0;
    pub const DIALECTS: u8 = 1;
    pub const ENTRIES: u8 = 2;
    pub const ENTRY_SIZES: u8 = 3;
    pub const OPS: u8 = 4;
    pub const PROPERTIES: u8 = 8;
}

#[derive(Default)]
pub(super) struct Bytecode<'a> {
    /// Names the release that the file was written for, as in `StableHLO_v1.15.0`.
    pub producer: String,
    version: u64,
    strings: Vec<&'a [u8]>,
    dialects: Vec<&'a str>,
    op_names: Vec<OpName<'a>>,
    attributes: Vec<Entry<'a>>,
    types: Vec<Entry<'a>>,
    properties: Vec<Cursor<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct OpName<'a> {
    pub dialect: &'a str,
    /// In the dialect `vhlo`, it ends in the version of the op, as `gather_v2` does.
    pub name: &'a str,
}

/// An attribute or a type that is not decoded yet.
struct Entry<'a> {
    dialect: &'a str,
    /// Otherwise it is in MLIR's text form.
    is_binary: bool,
    data: Cursor<'a>,
}

/// Returns the tables, and the block that holds the module.
pub(super) fn read(file: &Bytes) -> Result<(Bytecode<'_>, Block<'_>)> {
    ensure!(file.starts_with(MAGIC), "the module is not MLIR bytecode");
    let damaged = |error: Error| error.within("the module is damaged");

    let mut cursor = Cursor::new(file);
    cursor.part(MAGIC.len())?;
    let mut code = Bytecode {
        version: cursor.number().map_err(damaged)?,
        producer: cursor.text().map_err(damaged)?,
        ..Bytecode::default()
    };
    ensure!(
        code.version <= version::NEWEST,
        "the module, from {:.40}, is in version {} of MLIR's bytecode; the newest that is supported is {}",
        code.producer,
        code.version,
        version::NEWEST
    );

    let top = code.read_sections(cursor).map_err(damaged)?;
    Ok((code, top))
}

impl<'a> Bytecode<'a> {
    fn read_sections(&mut self, mut cursor: Cursor<'a>) -> Result<Block<'a>> {
        let mut sections = FxHashMap::default();
        while !cursor.is_empty() {
            let (number, contents) = cursor.section()?;
            sections.insert(number, contents);
        }
        let required = |number: u8| match sections.get(&number) {
            Some(contents) => Ok(contents.clone()),
            None => bail!("it lacks section {number}"),
        };

        self.read_strings(required(section::STRINGS)?)?;
        self.read_op_names(required(section::DIALECTS)?)?;
        self.read_entries(required(section::ENTRY_SIZES)?, required(section::ENTRIES)?)?;
        if let Ok(mut contents) = required(section::PROPERTIES) {
            self.properties = contents.list(Cursor::sized)?;
        }
        tree::read(self, required(section::OPS)?)
    }

    /// The lengths come first, in reverse order. They count a zero byte at the end.
    fn read_strings(&mut self, mut cursor: Cursor<'a>) -> Result<()> {
        for length in cursor.list(Cursor::index)?.into_iter().rev() {
            let text = cursor.part(length)?.rest();
            self.strings.push(text.strip_suffix(b"\0").unwrap_or(text));
        }
        Ok(())
    }

    fn read_op_names(&mut self, mut cursor: Cursor<'a>) -> Result<()> {
        for _ in 0..cursor.index()? {
            let (name, has_version) = self.flagged_since(version::DIALECT_VERSIONS, &mut cursor)?;
            if has_version {
                cursor.section()?;
            }
            self.dialects.push(self.name(name)?);
        }

        // That version also added the total number of names.
        if self.version >= version::OPTIONAL_LOCATIONS {
            cursor.index()?;
        }
        while !cursor.is_empty() {
            let dialect = *entry(&self.dialects, cursor.index()?, "dialect")?;
            for _ in 0..cursor.index()? {
                let (name, _) = self.flagged_since(version::PROPERTIES, &mut cursor)?;
                let name = self.name(name)?;
                self.op_names.push(OpName { dialect, name });
            }
        }
        Ok(())
    }

    /// The attributes come before the types, each in groups of one dialect.
    fn read_entries(&mut self, mut sizes: Cursor<'a>, mut data: Cursor<'a>) -> Result<()> {
        let attribute_count = sizes.index()?;
        let _type_count = sizes.index()?;

        while !sizes.is_empty() {
            let dialect = *entry(&self.dialects, sizes.index()?, "dialect")?;
            for (length, is_binary) in sizes.list(Cursor::flagged)? {
                let table = if self.attributes.len() < attribute_count {
                    &mut self.attributes
                } else {
                    &mut self.types
                };
                table.push(Entry {
                    dialect,
                    is_binary,
                    data: data.part(length)?,
                });
            }
        }
        Ok(())
    }

    /// An index that has had a flag since `version`.
    fn flagged_since(&self, version: u64, cursor: &mut Cursor) -> Result<(usize, bool)> {
        if self.version >= version {
            cursor.flagged()
        } else {
            Ok((cursor.index()?, false))
        }
    }

    fn name(&self, index: usize) -> Result<&'a str> {
        const MAX_LENGTH: usize = 1 << 12;
        let text = *entry(&self.strings, index, "string")?;
        match text[..text.len().min(MAX_LENGTH)].utf8_chunks().next() {
            Some(chunk) => Ok(chunk.valid()),
            None => Ok(""),
        }
    }
}

impl<'a> Entry<'a> {
    /// The dialect, its code for the kind of entry, and the fields.
    fn open(&self) -> Result<(&'a str, u64, Cursor<'a>)> {
        let mut fields = self.data.clone();
        if !self.is_binary {
            bail!("{:.80} is not supported", fields.text()?);
        }
        Ok((self.dialect, fields.number()?, fields))
    }
}
