//! An op's attributes, as those of the IR. Enumerations become text, and small tensors of integers lists.

use bytes::Bytes;
use tflconv_schema::DType;

use super::cursor::{Cursor, entry};
use super::properties::property_names;
use super::{Bytecode, Operation};
use crate::error::{Result, bail, ensure};
use crate::ir::{Attr, Constant};

/// Attributes list axes and names, so this is plenty. It bounds the work on an entry that many ops share.
const MAX_ITEMS: usize = 128;

/// The dictionaries whose entries count as attributes of the op itself.
const NESTED: [&str; 4] = [
    "backend_config",
    "composite_attributes",
    "mhlo.attributes",
    "mhlo.backend_config",
];

/// Advice to XLA on speed, precision and memory, as are all other names with a dot.
const HINTS: [&str; 21] = [
    "accumulation_type",
    "allow_imprecise_accumulation",
    "api_version",
    "arg_attrs",
    "backend_config",
    "indices_are_sorted",
    "is_stable",
    "known_expanding_dimensions",
    "known_nonexpanding_dimensions",
    "lhs_component_count",
    "lhs_precision_type",
    "num_primitive_operations",
    "operand_layouts",
    "output_operand_aliases",
    "precision_config",
    "res_attrs",
    "result_accuracy",
    "result_layouts",
    "rhs_component_count",
    "rhs_precision_type",
    "unique_indices",
];

impl<'a> Bytecode<'a> {
    /// What cannot be decoded is opaque, which is an error only if a lowering meets it.
    pub fn attributes(&self, op: &Operation) -> Result<Vec<(&'a str, Attr)>> {
        let mut entries = Vec::new();
        for (name, index) in self.entries(op)? {
            let is_dictionary = matches!(self.open(index), Ok(("vhlo", 6, _)));
            if NESTED.contains(&name) && is_dictionary {
                entries.extend(self.dictionary(index)?);
            } else {
                entries.push((name, index));
            }
        }
        entries.retain(|(name, _)| !name.contains('.') && !HINTS.contains(name));

        let decode = |index: usize| match self.attribute(index) {
            Ok(attr) => attr,
            Err(error) => Attr::Opaque(error.to_string().into()),
        };
        Ok(entries
            .into_iter()
            .map(|(name, index)| (name, decode(index)))
            .collect())
    }

    /// The value of a `constant` op.
    pub fn constant(&self, op: &Operation) -> Result<Constant> {
        let entries = self.entries(op)?;
        if let Some(&(_, index)) = entries.iter().find(|(name, _)| *name == "value")
            && let ("vhlo", 15, fields) = self.open(index)?
        {
            return self.tensor(fields);
        }
        bail!("it has no tensor for a value")
    }

    /// The names and indices of an op's properties and of the entries in its dictionary.
    fn entries(&self, op: &Operation) -> Result<Vec<(&'a str, usize)>> {
        let mut entries = Vec::new();
        if let Some(index) = op.properties {
            let mut fields = entry(&self.properties, index, "property list")?.clone();
            for name in property_names(op.name.name).split_whitespace() {
                entries.push((name, fields.index()?));
            }
            ensure!(
                fields.is_empty(),
                "it has properties that are not supported"
            );
        }
        if let Some(index) = op.dictionary {
            entries.extend(self.dictionary(index)?);
        }
        Ok(entries)
    }

    pub(super) fn open(&self, index: usize) -> Result<(&'a str, u64, Cursor<'a>)> {
        entry(&self.attributes, index, "attribute")?.open()
    }

    fn dictionary(&self, index: usize) -> Result<Vec<(&'a str, usize)>> {
        let (("builtin", 1, fields) | ("vhlo", 6, fields)) = self.open(index)? else {
            bail!("its attributes are no dictionary")
        };
        short_list(fields, |fields| {
            Ok((self.text(fields.index()?)?, fields.index()?))
        })
    }

    pub(super) fn text(&self, index: usize) -> Result<&'a str> {
        match self.open(index)? {
            ("builtin", 2, mut fields) | ("vhlo", 14, mut fields) => self.name(fields.index()?),
            _ => bail!("a name is no text"),
        }
    }

    fn attribute(&self, index: usize) -> Result<Attr> {
        match self.open(index)? {
            ("vhlo", 1, fields) => Ok(Attr::List(short_list(fields, |fields| {
                self.item(fields.index()?)
            })?)),
            ("vhlo", 15, fields) => {
                let tensor = self.tensor(fields)?;
                ensure!(tensor.count() <= MAX_ITEMS, "a list is too long");
                match tensor.integers() {
                    Some(integers) => Ok(Attr::List(integers.into_iter().map(Attr::Int).collect())),
                    None => Ok(Attr::Tensor(tensor)),
                }
            }
            _ => self.item(index),
        }
    }

    /// An attribute that holds no others.
    fn item(&self, index: usize) -> Result<Attr> {
        let text = |text: &str| Attr::Text(Bytes::copy_from_slice(text.as_bytes()));
        let (dialect, code, mut fields) = self.open(index)?;

        let variants: &[&str] = match (dialect, code) {
            ("vhlo", 2) => return Ok(Attr::Bool(fields.number()? != 0)),
            ("vhlo", 8 | 9) => return self.number(fields),
            ("vhlo", 14) => return Ok(text(self.text(index)?)),
            ("vhlo", 3) => &["EQ", "NE", "GE", "GT", "LE", "LT"],
            ("vhlo", 4) => &["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"],
            ("vhlo", 7) => &["FFT", "IFFT", "RFFT", "IRFFT"],
            ("vhlo", 12) => &["DEFAULT", "THREE_FRY", "PHILOX"],
            ("vhlo", 16) => &["INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"],
            _ => bail!("attribute {code} of the dialect {dialect}"),
        };
        Ok(text(entry(variants, fields.index()?, "variant")?))
    }

    /// Its type, and then its bits: a byte, or a signed number that is not extended by the sign.
    fn number(&self, mut fields: Cursor) -> Result<Attr> {
        let dtype = self.element_type(fields.index()?)?;
        let bits = match dtype.size() {
            Some(1) => fields.byte()?.into(),
            _ => fields.signed()?,
        };
        Ok(match dtype {
            DType::Bool => Attr::Bool(bits != 0),
            DType::F32 => Attr::Float(f32::from_bits(bits as u32)),
            DType::F64 => Attr::Float(f64::from_bits(bits as u64) as f32),
            DType::I8 => Attr::Int((bits as i8).into()),
            DType::I16 => Attr::Int((bits as i16).into()),
            DType::I32 => Attr::Int((bits as i32).into()),
            _ if dtype.is_integer() => Attr::Int(bits),
            _ => bail!("a number of type {dtype}"),
        })
    }

    /// Its type, and then all its elements or the one that fills it.
    fn tensor(&self, mut fields: Cursor) -> Result<Constant> {
        let ty = self.tensor_type(fields.index()?)?;
        let data = fields.blob()?;
        let Some(shape) = ty.sizes() else {
            bail!("a constant has an open size")
        };
        let count = Constant::checked_count(&shape)?;

        // Booleans are packed into bits, the lowest first. A lone byte fills a tensor that it is too short for.
        if ty.dtype == DType::Bool && count > 1 && data.len() == count.div_ceil(8) {
            let bits = (0..count).map(|at| data[at / 8] >> (at % 8) & 1);
            return Constant::from_bytes(ty.dtype, &shape, bits.collect::<Vec<u8>>());
        }
        let data = match ty.dtype {
            DType::Bool => data.iter().map(|&byte| u8::from(byte != 0)).collect(),
            _ => data,
        };

        if ty.dtype.size() == Some(data.len()) {
            return Constant::from_bytes(ty.dtype, &[], data)?.repeated(&shape);
        }
        Constant::from_bytes(ty.dtype, &shape, data)
    }
}

fn short_list<'a, T>(
    mut fields: Cursor<'a>,
    item: impl FnMut(&mut Cursor<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    ensure!(fields.clone().index()? <= MAX_ITEMS, "a list is too long");
    fields.list(item)
}
