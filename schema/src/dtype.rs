//! Element types.

use std::fmt;
use std::str::FromStr;

use crate::DType;

/// Each type's name in the IR and in messages, and its size in bytes where that is fixed.
const TYPES: [(DType, &str, Option<usize>); 19] = [
    (DType::F32, "f32", Some(4)),
    (DType::F16, "f16", Some(2)),
    (DType::I32, "i32", Some(4)),
    (DType::U8, "u8", Some(1)),
    (DType::I64, "i64", Some(8)),
    (DType::String, "string", None),
    (DType::Bool, "bool", Some(1)),
    (DType::I16, "i16", Some(2)),
    (DType::C64, "c64", Some(8)),
    (DType::I8, "i8", Some(1)),
    (DType::F64, "f64", Some(8)),
    (DType::C128, "c128", Some(16)),
    (DType::U64, "u64", Some(8)),
    (DType::Resource, "resource", None),
    (DType::Variant, "variant", None),
    (DType::U32, "u32", Some(4)),
    (DType::U16, "u16", Some(2)),
    (DType::I4, "i4", None),
    (DType::Bf16, "bf16", Some(2)),
];

impl DType {
    /// Bytes per element; `None` for strings, handles and packed types.
    pub fn size(self) -> Option<usize> {
        TYPES[self as usize].2
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F16 | Self::F64 | Self::Bf16)
    }

    pub fn is_integer(self) -> bool {
        self.is_unsigned() || matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Self::C64 | Self::C128)
    }

    /// Whether sizes and indices may have this type.
    pub fn is_index(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(TYPES[*self as usize].1)
    }
}

impl FromStr for DType {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        TYPES
            .iter()
            .find(|(_, name, _)| *name == text)
            .map(|entry| entry.0)
            .ok_or(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_indexed_by_wire_value() {
        for (index, (dtype, ..)) in TYPES.iter().enumerate() {
            assert_eq!(*dtype as usize, index);
        }
    }
}
