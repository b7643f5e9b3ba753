//! Types, by the codes that the dialects `vhlo` and `builtin` give them.

use tflconv_schema::shape::MAX_RANK;
use tflconv_schema::{DType, Dim, TensorType};

use super::Bytecode;
use super::cursor::{Cursor, entry};
use crate::error::{Result, bail, ensure};

impl Bytecode<'_> {
    pub fn tensor_type(&self, index: usize) -> Result<TensorType> {
        let (dialect, code, mut fields) = entry(&self.types, index, "type")?.open()?;
        match (dialect, code) {
            ("vhlo", 20) | ("builtin", 13) => {}
            ("vhlo", 21) => bail!("a tensor with bounds on its sizes is not supported"),
            ("vhlo", 22) => bail!("a token, which orders effects, is not supported"),
            ("vhlo", 23) => bail!("a tuple is not supported"),
            _ => bail!("type {code} of the dialect {dialect} is not supported"),
        }

        ensure!(
            fields.clone().index()? <= MAX_RANK,
            "a tensor exceeds the limit of {MAX_RANK} dimensions"
        );
        let dims = fields.list(dim)?;
        Ok(TensorType::new(self.element_type(fields.index()?)?, dims))
    }

    pub(super) fn element_type(&self, index: usize) -> Result<DType> {
        let (dialect, code, mut fields) = entry(&self.types, index, "type")?.open()?;
        if (dialect, code) != ("vhlo", 1) {
            return self.real_type(index);
        }
        match self.real_type(fields.index()?)? {
            DType::F32 => Ok(DType::C64),
            DType::F64 => Ok(DType::C128),
            part => bail!("complex numbers of {part} are not supported"),
        }
    }

    fn real_type(&self, index: usize) -> Result<DType> {
        let (dialect, code, _) = entry(&self.types, index, "type")?.open()?;
        ensure!(
            dialect == "vhlo",
            "type {code} of the dialect {dialect} is not supported"
        );

        Ok(match code {
            0 => DType::Bool,
            2 => DType::Bf16,
            3 => DType::F16,
            4 => DType::F32,
            5 => DType::F64,
            11 => DType::I8,
            12 => DType::I16,
            13 => DType::I32,
            9 | 14 => DType::I64,
            16 => DType::U8,
            17 => DType::U16,
            18 => DType::U32,
            19 => DType::U64,
            6 | 7 | 27..=29 | 35..=40 => bail!("floats of 8 bits or fewer are not supported"),
            10 | 15 | 31 | 32 => bail!("integers of fewer than 8 bits are not supported"),
            24 | 30 => bail!("quantized types are not supported"),
            _ => bail!(
                "element type {code}, of {:.40}, is not supported",
                self.producer
            ),
        })
    }
}

fn dim(fields: &mut Cursor) -> Result<Dim> {
    match fields.signed()? {
        i64::MIN => Ok(Dim::Unknown),
        size if (0..=i32::MAX.into()).contains(&size) => Ok(Dim::Known(size)),
        size => bail!("a size of {size} is not supported"),
    }
}
