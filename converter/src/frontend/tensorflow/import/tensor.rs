//! Shapes and constants.

use bytes::Bytes;
use prost::encoding::decode_varint;
use tflconv_schema::{DType, Dim, Shape};

use super::dtype;
use super::proto::{TensorProto, TensorShapeProto};
use crate::error::{Error, Result, bail, ensure};
use crate::ir::Constant;

pub(super) fn shape(proto: &TensorShapeProto) -> Shape {
    if proto.unknown_rank {
        return None;
    }
    Some(proto.dim.iter().map(|own| dim(own.size)).collect())
}

/// A negative size stands for an open one.
pub(super) fn dim(size: i64) -> Dim {
    if size < 0 {
        Dim::Unknown
    } else {
        Dim::Known(size)
    }
}

/// The shape of stored data, which is a scalar if there is none.
pub(super) fn sizes(proto: Option<&TensorShapeProto>) -> Result<Vec<usize>> {
    let Some(shape) = proto else {
        return Ok(Vec::new());
    };
    ensure!(!shape.unknown_rank, "a stored tensor has no rank");

    let mut sizes = Vec::new();
    for dim in &shape.dim {
        let Ok(size) = usize::try_from(dim.size) else {
            bail!("a stored tensor has a negative size")
        };
        sizes.push(size);
    }
    Ok(sizes)
}

/// The number of elements, or the largest number if that overflows.
pub(super) fn count(sizes: &[usize]) -> usize {
    sizes
        .iter()
        .fold(1, |count, &size| count.saturating_mul(size))
}

/// Bounds the memory for elements that a file declares and does not store.
pub(super) struct PaddingBudget(usize);

impl Default for PaddingBudget {
    fn default() -> Self {
        Self(1 << 29)
    }
}

impl PaddingBudget {
    fn spend(&mut self, elements: usize, size: usize) -> Result<()> {
        let Some(left) = self.0.checked_sub(elements.saturating_mul(size)) else {
            bail!("the elements that constants leave out exceed the limit of 512 MB")
        };
        self.0 = left;
        Ok(())
    }
}

pub(super) fn constant(proto: &TensorProto, budget: &mut PaddingBudget) -> Result<Constant> {
    with_sizes(proto, &sizes(proto.tensor_shape.as_ref())?, budget)
}

/// A list of values may be short: its last value fills the rest, and zero fills an empty one.
pub(super) fn with_sizes(
    proto: &TensorProto,
    sizes: &[usize],
    budget: &mut PaddingBudget,
) -> Result<Constant> {
    let dtype = dtype::from_code(proto.dtype)?;
    let count = count(sizes);
    if dtype == DType::String {
        return strings(proto, sizes, budget);
    }
    let Some(size) = dtype.size() else {
        bail!("constants of type {dtype} are not supported")
    };
    if !proto.tensor_content.is_empty() {
        return from_raw(dtype, sizes, proto.tensor_content.clone());
    }

    let mut bytes = listed_values(proto, dtype, size);
    ensure!(
        bytes.len().is_multiple_of(size),
        "a complex constant has an odd number of parts"
    );

    // A single value is repeated without taking memory.
    let listed = bytes.len() / size;
    if listed <= 1 {
        bytes.resize(size, 0);
        return Constant::from_bytes(dtype, &[], bytes)?.repeated(sizes);
    }

    budget.spend(count.saturating_sub(listed), size)?;
    for _ in listed..count {
        bytes.extend_from_within(bytes.len() - size..);
    }
    bytes.truncate(count * size);
    Constant::from_bytes(dtype, sizes, bytes)
}

/// Numbers as they lie in memory. Kernels rely on a bool being 0 or 1.
pub(super) fn from_raw(dtype: DType, sizes: &[usize], mut bytes: Bytes) -> Result<Constant> {
    if dtype == DType::Bool && bytes.iter().any(|&byte| byte > 1) {
        bytes = bytes.iter().map(|&byte| byte.min(1)).collect();
    }
    Constant::from_bytes(dtype, sizes, bytes)
}

/// The values of the list that belongs to `dtype`, as they lie in memory.
fn listed_values(proto: &TensorProto, dtype: DType, size: usize) -> Vec<u8> {
    // Types of up to 32 bits share lists of `int32`, in whose low bytes they stand.
    let narrowed = |values: &[i32]| {
        values
            .iter()
            .flat_map(|x| x.to_le_bytes().into_iter().take(size))
            .collect()
    };

    match dtype {
        DType::F32 => joined(&proto.float_val, f32::to_le_bytes),
        DType::C64 => joined(&proto.scomplex_val, f32::to_le_bytes),
        DType::F64 => joined(&proto.double_val, f64::to_le_bytes),
        DType::C128 => joined(&proto.dcomplex_val, f64::to_le_bytes),
        DType::I64 => joined(&proto.int64_val, i64::to_le_bytes),
        DType::U32 => joined(&proto.uint32_val, u32::to_le_bytes),
        DType::U64 => joined(&proto.uint64_val, u64::to_le_bytes),
        DType::Bool => joined(&proto.bool_val, |x| [x.into()]),
        DType::F16 | DType::Bf16 => narrowed(&proto.half_val),
        _ => narrowed(&proto.int_val),
    }
}

fn joined<T: Copy, const N: usize>(values: &[T], bytes: impl Fn(T) -> [u8; N]) -> Vec<u8> {
    values.iter().copied().flat_map(bytes).collect()
}

fn strings(proto: &TensorProto, sizes: &[usize], budget: &mut PaddingBudget) -> Result<Constant> {
    let count = count(sizes);
    if !proto.tensor_content.is_empty() {
        let mut rest = &proto.tensor_content[..];
        let lengths = string_lengths(&mut rest, count)?;
        return Constant::from_strings(sizes, &split_strings(rest, &lengths)?);
    }

    let mut items: Vec<&[u8]> = proto.string_val.iter().map(|item| &item[..]).collect();
    let last = items.last().copied().unwrap_or_default();
    budget.spend(
        count.saturating_sub(items.len()),
        last.len() + size_of::<&[u8]>(),
    )?;
    items.resize(count, last);
    Constant::from_strings(sizes, &items)
}

fn malformed_strings() -> Error {
    Error::new("a tensor of strings is malformed")
}

/// Takes the lengths that precede the contents of stored strings.
pub(super) fn string_lengths(bytes: &mut &[u8], count: usize) -> Result<Vec<u32>> {
    let mut next = || u32::try_from(decode_varint(bytes).ok()?).ok();
    (0..count)
        .map(|_| next().ok_or_else(malformed_strings))
        .collect()
}

pub(super) fn split_strings<'a>(mut contents: &'a [u8], lengths: &[u32]) -> Result<Vec<&'a [u8]>> {
    let mut strings = Vec::new();
    for &length in lengths {
        let string = contents.split_off(..length as usize);
        strings.push(string.ok_or_else(malformed_strings)?);
    }
    Ok(strings)
}
