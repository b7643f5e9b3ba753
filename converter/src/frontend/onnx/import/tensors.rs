//! Element types, tensor types and constants, whose data may lie in other files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use tflconv_schema::model::QuantParams;
use tflconv_schema::shape::MAX_RANK;
use tflconv_schema::{DType, Dim, Dims, TensorType};

use super::growth::Growth;
use super::proto::{SparseTensorProto, TensorProto, ValueInfoProto};
use crate::error::{Error, Result, bail, ensure};
use crate::frontend::tensorflow::map;
use crate::ir::Constant;

/// ONNX's codes for the types that have two elements in a byte.
const UINT4: i64 = 21;
const INT4: i64 = 22;

/// The element type that ONNX knows by `code`.
pub(crate) fn dtype(code: i64) -> Result<DType> {
    let name = match code {
        1 => return Ok(DType::F32),
        2 => return Ok(DType::U8),
        3 => return Ok(DType::I8),
        4 => return Ok(DType::U16),
        5 => return Ok(DType::I16),
        6 => return Ok(DType::I32),
        7 => return Ok(DType::I64),
        8 => return Ok(DType::String),
        9 => return Ok(DType::Bool),
        10 => return Ok(DType::F16),
        11 => return Ok(DType::F64),
        12 => return Ok(DType::U32),
        13 => return Ok(DType::U64),
        14 => return Ok(DType::C64),
        15 => return Ok(DType::C128),
        16 => return Ok(DType::Bf16),
        17..=20 | 24 => "8-bit floats",
        UINT4 | INT4 => {
            bail!("4-bit integers are supported only as the constants of DequantizeLinear")
        }
        23 => "4-bit floats",
        25 | 26 => "2-bit integers",
        _ => bail!("the element type {code} is not known"),
    };
    bail!("{name} are not supported")
}

/// The type that the model declares for a tensor.
pub(super) fn declared_type(info: &ValueInfoProto) -> Result<TensorType> {
    let Some(ty) = info.r#type.as_ref().and_then(|ty| ty.tensor_type.as_ref()) else {
        bail!(
            "it is a sequence, a map or an optional value, or has no type; only tensors are supported"
        )
    };
    let dtype = dtype(ty.elem_type().into())?;
    let Some(shape) = &ty.shape else {
        return Ok(TensorType::unranked(dtype));
    };
    ensure!(
        shape.dim.len() <= MAX_RANK,
        "it exceeds the limit of {MAX_RANK} dimensions"
    );

    let mut dims = Dims::new();
    for dim in &shape.dim {
        // Some exporters write an open size as -1.
        dims.push(match dim.dim_value {
            None | Some(..0) => Dim::Unknown,
            Some(size) if i32::try_from(size).is_ok() => Dim::Known(size),
            Some(size) => bail!("the size {size} is beyond the limit of 2^31"),
        });
    }
    Ok(TensorType::new(dtype, dims))
}

/// Reads the constants of one model.
pub(super) struct Tensors<'a> {
    model: &'a Path,
    /// The files of external data that have been mapped.
    files: BTreeMap<PathBuf, Bytes>,
}

impl<'a> Tensors<'a> {
    pub fn new(model: &'a Path) -> Self {
        Self {
            model,
            files: BTreeMap::new(),
        }
    }

    pub fn into_files(self) -> impl Iterator<Item = PathBuf> {
        self.files.into_keys()
    }

    pub fn dense(&mut self, tensor: &TensorProto, growth: &mut Growth) -> Result<Constant> {
        if matches!(tensor.data_type().into(), UINT4 | INT4) {
            return self.nibbles(tensor, growth);
        }
        let dtype = dtype(tensor.data_type().into())?;
        let shape = sizes(&tensor.dims)?;
        let Some(size) = dtype.size() else {
            growth.add_bytes(tensor.string_data.iter().map(|text| 4 + text.len()).sum())?;
            return Constant::from_strings(&shape, &tensor.string_data);
        };

        let bytes = match &tensor.raw_data {
            _ if tensor.data_location() == 1 => {
                self.external(tensor, Constant::checked_count(&shape)? * size)?
            }
            Some(raw) => raw.clone(),
            None => {
                let listed = listed_bytes(tensor, dtype, size);
                growth.add_bytes(listed.len())?;
                listed.into()
            }
        };
        ensure!(
            dtype != DType::Bool || bytes.iter().all(|&byte| byte <= 1),
            "a boolean is neither 0 nor 1"
        );
        Constant::from_bytes(dtype, &shape, bytes)
    }

    /// 4-bit integers become a quantized constant with steps of 1, which ops for plain numbers refuse.
    fn nibbles(&mut self, tensor: &TensorProto, growth: &mut Growth) -> Result<Constant> {
        let shape = sizes(&tensor.dims)?;
        let mut bytes = match &tensor.raw_data {
            _ if tensor.data_location() == 1 => {
                self.external(tensor, Constant::checked_count(&shape)?.div_ceil(2))?
            }
            Some(raw) => raw.clone(),
            None => listed_bytes(tensor, DType::U8, 1).into(),
        };

        growth.add_bytes(bytes.len())?;

        // There is only a signed type. Flipping the top bit of each element takes 8 off it.
        let mut zero_point = 0;
        if i64::from(tensor.data_type()) == UINT4 {
            bytes = bytes.iter().map(|byte| byte ^ 0x88).collect();
            zero_point = -8;
        }

        let params = QuantParams {
            scales: vec![1.0],
            zero_points: vec![zero_point],
            block: None,
            axis: 0,
        };
        Ok(Constant::from_bytes(DType::I4, &shape, bytes)?.with_quant_params(Some(params.into())))
    }

    pub fn sparse(&mut self, tensor: &SparseTensorProto, growth: &mut Growth) -> Result<Constant> {
        let (Some(values), Some(indices)) = (&tensor.values, &tensor.indices) else {
            bail!("a sparse tensor lacks its values or indices")
        };
        let values = self.dense(values, growth)?;
        let indices = self.dense(indices, growth)?;
        let shape = sizes(&tensor.dims)?;
        let count = Constant::checked_count(&shape)?;
        let (Some(size), Some(indices)) = (values.dtype().size(), indices.integers()) else {
            bail!("a sparse tensor needs numbers and integer indices")
        };
        growth.add_bytes(count.saturating_mul(size))?;

        // Each value has one position in the flattened tensor, or a coordinate for each axis.
        let limits = if indices.len() == values.count() {
            vec![count]
        } else {
            shape.clone()
        };
        ensure!(
            !limits.is_empty() && indices.len() == values.count() * limits.len(),
            "the indices of a sparse tensor do not fit its values"
        );

        let mut bytes = vec![0; count * size];
        for (coordinates, value) in indices
            .chunks(limits.len())
            .zip(values.bytes().chunks(size))
        {
            let mut position = 0;
            for (&coordinate, &limit) in coordinates.iter().zip(&limits) {
                ensure!(
                    (0..limit as i64).contains(&coordinate),
                    "the index {coordinate} of a sparse tensor is out of range"
                );
                position = position * limit + coordinate as usize;
            }
            bytes[position * size..][..size].copy_from_slice(value);
        }
        Constant::from_bytes(values.dtype(), &shape, bytes)
    }

    fn external(&mut self, tensor: &TensorProto, length: usize) -> Result<Bytes> {
        let entry = |key: &str| {
            let entry = tensor
                .external_data
                .iter()
                .rfind(|entry| entry.key() == key)?;
            Some(String::from_utf8_lossy(entry.value()))
        };
        let number = |key: &str, default: usize| match entry(key) {
            Some(text) => text.parse().map_err(|_| {
                Error::new(format!(
                    "the {key} {text:?} of its external data is no number"
                ))
            }),
            None => Ok(default),
        };

        let Some(location) = entry("location") else {
            bail!("its external data have no location")
        };
        let offset = number("offset", 0)?;
        let length = number("length", length)?;

        let file = self.file(&location)?;
        ensure!(
            offset
                .checked_add(length)
                .is_some_and(|end| end <= file.len()),
            "the file {location:?} of its external data is cut short"
        );
        Ok(file.slice(offset..offset + length))
    }

    /// A model must not be able to copy any file of the user's into the result.
    fn file(&mut self, location: &str) -> Result<Bytes> {
        let named = self.model.with_file_name("").join(location);
        let Ok(path) = named.canonicalize() else {
            bail!(
                "the file {location:?} of its external data is missing; it belongs beside the model"
            )
        };
        if let Some(bytes) = self.files.get(&path) {
            return Ok(bytes.clone());
        }

        // A download cache holds links to the model and to its data, which both lie in another folder.
        let folders = [
            self.model.with_file_name(".").canonicalize(),
            self.model
                .canonicalize()
                .map(|model| model.with_file_name("")),
        ];
        ensure!(
            folders
                .iter()
                .flatten()
                .any(|folder| path.starts_with(folder)),
            "the file {location:?} of its external data is outside the model's folder"
        );
        ensure!(path.is_file(), "{location:?} is not a regular file");

        let bytes = map(&path)?;
        self.files.insert(path, bytes.clone());
        Ok(bytes)
    }
}

fn sizes(dims: &[i64]) -> Result<Vec<usize>> {
    let sizes = dims.iter().map(|&size| usize::try_from(size));
    sizes
        .collect::<Result<_, _>>()
        .map_err(|_| Error::new(format!("a constant has the shape {dims:?}")))
}

/// The elements of a tensor that lists them as numbers, each of which takes `size` bytes in the end.
fn listed_bytes(tensor: &TensorProto, dtype: DType, size: usize) -> Vec<u8> {
    match dtype {
        DType::F32 | DType::C64 => bytemuck::cast_slice(&tensor.float_data).to_vec(),
        DType::F64 | DType::C128 => bytemuck::cast_slice(&tensor.double_data).to_vec(),
        DType::I64 => bytemuck::cast_slice(&tensor.int64_data).to_vec(),
        DType::U32 | DType::U64 => tensor
            .uint64_data
            .iter()
            .flat_map(|number| number.to_le_bytes().into_iter().take(size))
            .collect(),
        _ => tensor
            .int32_data
            .iter()
            .flat_map(|number| number.to_le_bytes().into_iter().take(size))
            .collect(),
    }
}
