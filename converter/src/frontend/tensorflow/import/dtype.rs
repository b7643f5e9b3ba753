//! TensorFlow's element types.

use tflconv_schema::DType;

use crate::error::{Result, bail};

/// By their number in a file. A quantized type is the plain integer of its width.
const TYPES: [(&str, Option<DType>); 34] = [
    ("INVALID", None),
    ("FLOAT", Some(DType::F32)),
    ("DOUBLE", Some(DType::F64)),
    ("INT32", Some(DType::I32)),
    ("UINT8", Some(DType::U8)),
    ("INT16", Some(DType::I16)),
    ("INT8", Some(DType::I8)),
    ("STRING", Some(DType::String)),
    ("COMPLEX64", Some(DType::C64)),
    ("INT64", Some(DType::I64)),
    ("BOOL", Some(DType::Bool)),
    ("QINT8", Some(DType::I8)),
    ("QUINT8", Some(DType::U8)),
    ("QINT32", Some(DType::I32)),
    ("BFLOAT16", Some(DType::Bf16)),
    ("QINT16", Some(DType::I16)),
    ("QUINT16", Some(DType::U16)),
    ("UINT16", Some(DType::U16)),
    ("COMPLEX128", Some(DType::C128)),
    ("HALF", Some(DType::F16)),
    ("RESOURCE", Some(DType::Resource)),
    ("VARIANT", Some(DType::Variant)),
    ("UINT32", Some(DType::U32)),
    ("UINT64", Some(DType::U64)),
    ("FLOAT8_E5M2", None),
    ("FLOAT8_E4M3FN", None),
    ("FLOAT8_E4M3FNUZ", None),
    ("FLOAT8_E4M3B11FNUZ", None),
    ("FLOAT8_E5M2FNUZ", None),
    ("INT4", None),
    ("UINT4", None),
    ("INT2", None),
    ("UINT2", None),
    ("FLOAT4_E2M1FN", None),
];

/// Added to a type's number to make that of a reference to it.
const REFERENCE: i32 = 100;

fn entry(code: i32) -> Option<(&'static str, Option<DType>)> {
    let plain = if code > REFERENCE {
        code - REFERENCE
    } else {
        code
    };
    TYPES.get(usize::try_from(plain).ok()?).copied()
}

pub(super) fn from_code(code: i32) -> Result<DType> {
    match entry(code) {
        Some((_, Some(dtype))) => Ok(dtype),
        _ => bail!("the type {} is not supported", name(code)),
    }
}

pub(super) fn name(code: i32) -> String {
    match entry(code) {
        Some((name, _)) => format!("DT_{name}"),
        None => format!("number {code}"),
    }
}

/// The number of a name such as `DT_FLOAT_REF`. Types of later releases are `DT_INVALID`.
pub(super) fn code(name: &str) -> Option<i32> {
    let name = name.strip_prefix("DT_")?;
    let (name, offset) = match name.strip_suffix("_REF") {
        Some(plain) => (plain, REFERENCE),
        None => (name, 0),
    };

    match TYPES.iter().position(|(known, _)| *known == name) {
        Some(index) => Some(index as i32 + offset),
        None => Some(0),
    }
}
