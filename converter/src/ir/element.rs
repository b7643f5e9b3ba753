//! Numbers as the bytes of an element of any type. A complex element is two real ones.

use half::{bf16, f16};
use tflconv_schema::DType;

/// The type of each real number in an element of `dtype`.
pub(super) fn component(dtype: DType) -> DType {
    match dtype {
        DType::C64 => DType::F32,
        DType::C128 => DType::F64,
        real => real,
    }
}

/// Appends `value`, wrapped or rounded to the real type `dtype`.
pub(super) fn push_integer(bytes: &mut Vec<u8>, dtype: DType, value: i64) {
    match dtype {
        DType::Bool => bytes.push((value != 0).into()),
        _ if dtype.is_float() => push_float(bytes, dtype, value as f64),
        _ => bytes.extend(&value.to_le_bytes()[..dtype.size().expect("numbers have a size")]),
    }
}

/// Appends `value`, rounded or truncated to the real type `dtype`.
pub(super) fn push_float(bytes: &mut Vec<u8>, dtype: DType, value: f64) {
    match dtype {
        DType::F16 => bytes.extend(f16::from_f64(value).to_le_bytes()),
        DType::Bf16 => bytes.extend(bf16::from_f64(value).to_le_bytes()),
        DType::F32 => bytes.extend((value as f32).to_le_bytes()),
        DType::F64 => bytes.extend(value.to_le_bytes()),
        _ => push_integer(bytes, dtype, value as i64),
    }
}

/// Reads an integer or a bool.
pub(super) fn integer(bytes: &[u8], dtype: DType) -> i64 {
    let is_negative =
        !dtype.is_unsigned() && dtype != DType::Bool && bytes[bytes.len() - 1] >= 0x80;
    let mut wide = [if is_negative { 0xff } else { 0 }; 8];
    wide[..bytes.len()].copy_from_slice(bytes);
    i64::from_le_bytes(wide)
}

/// Reads a real number of any type.
pub(super) fn float(bytes: &[u8], dtype: DType) -> f64 {
    match dtype {
        DType::F16 => bytemuck::pod_read_unaligned::<f16>(bytes).to_f64(),
        DType::Bf16 => bytemuck::pod_read_unaligned::<bf16>(bytes).to_f64(),
        DType::F32 => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
        DType::F64 => bytemuck::pod_read_unaligned(bytes),
        _ => integer(bytes, dtype) as f64,
    }
}
