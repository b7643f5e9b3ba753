//! Constant tensors. Cloning one never copies its data.

use std::hash::{BuildHasher, Hash, Hasher};
use std::io::{self, Write};
use std::sync::Arc;

use bytes::Bytes;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use tflconv_runtime::{Tensor, plain};
use tflconv_schema::model::QuantParams;
use tflconv_schema::shape::MAX_RANK;
use tflconv_schema::{DType, Op, TensorType, strings};

use super::{Type, element};
use crate::error::{Error, Result, ensure};

/// A splat takes no memory, so a file can declare any size. Longer ones are not listed as numbers.
const MAX_LISTED_INTEGERS: usize = 1 << 22;
const MAX_LISTED_FLOATS: usize = 1 << 26;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Constant {
    dtype: DType,
    shape: SmallVec<[usize; 4]>,
    data: Arc<Data>,
    quant_params: Option<Arc<QuantParams>>,
}

/// Equal data have equal fingerprints.
#[derive(Debug, PartialEq, Eq)]
struct Data {
    fingerprint: u64,
    content: Content,
}

#[derive(Debug, PartialEq, Eq)]
enum Content {
    /// All elements, often in the mapped input and then perhaps misaligned. Strings are packed.
    Bytes(Bytes),
    /// The one element that fills the tensor.
    Splat(Bytes),
    /// An operator that cannot fail, to be run on demand so that large weights are not held twice.
    /// `steps` counts the operators that this runs in all.
    Deferred {
        op: Op,
        operands: Vec<Constant>,
        steps: usize,
    },
}

/// A kernel's result, held without a copy.
struct Computed(Tensor);

impl AsRef<[u8]> for Computed {
    fn as_ref(&self) -> &[u8] {
        self.0.bytes()
    }
}

impl Hash for Data {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

/// Hashes a sample of large data, so that weights are not read for it.
fn fingerprint(bytes: &[u8]) -> u64 {
    const WHOLE: usize = 1 << 14;
    if bytes.len() <= WHOLE {
        return FxBuildHasher.hash_one(bytes);
    }
    let samples = bytes
        .chunks(bytes.len() / 16)
        .map(|chunk| &chunk[..chunk.len().min(256)]);
    FxBuildHasher.hash_one(samples.collect::<Vec<_>>())
}

impl Constant {
    fn with(dtype: DType, shape: &[usize], content: Content) -> Self {
        let fingerprint = match &content {
            Content::Bytes(bytes) | Content::Splat(bytes) => fingerprint(bytes),
            Content::Deferred { op, operands, .. } => FxBuildHasher.hash_one((op, operands)),
        };
        Self {
            dtype,
            shape: shape.into(),
            data: Arc::new(Data {
                fingerprint,
                content,
            }),
            quant_params: None,
        }
    }

    /// The number of elements, if a file can describe such a shape and memory could hold it.
    pub fn checked_count(shape: &[usize]) -> Result<usize> {
        let rank = shape.len();
        ensure!(
            rank <= MAX_RANK,
            "a constant of rank {rank} exceeds the limit of {MAX_RANK} dimensions"
        );
        // A size of zero does not excuse the others, whose product is a stride.
        let span = shape
            .iter()
            .fold(1usize, |span, &size| span.saturating_mul(size.max(1)));
        ensure!(
            span <= i32::MAX as usize,
            "a constant of shape {shape:?} exceeds the limit of 2^31 elements"
        );
        Ok(shape.iter().product())
    }

    /// Little-endian elements in row-major order, or packed strings.
    pub fn from_bytes(dtype: DType, shape: &[usize], bytes: impl Into<Bytes>) -> Result<Self> {
        let bytes = bytes.into();
        let count = Self::checked_count(shape)?;
        if dtype == DType::I4 {
            ensure!(
                bytes.len() == count.div_ceil(2),
                "{} bytes do not make an i4 tensor of shape {shape:?}",
                bytes.len()
            );
            return Ok(Self::with(dtype, shape, Content::Bytes(bytes)));
        }

        let Some(size) = dtype.size() else {
            ensure!(
                dtype == DType::String,
                "constants of type {dtype} are not supported"
            );
            ensure!(
                strings::unpack(&bytes).is_some_and(|all| all.len() == count),
                "malformed string constant"
            );
            return Ok(Self::with(dtype, shape, Content::Bytes(bytes)));
        };

        let length = bytes.len();
        ensure!(
            count.checked_mul(size) == Some(length),
            "{length} bytes do not make a {dtype} tensor of shape {shape:?}"
        );

        // Data that equals itself shifted by one element has only one value.
        let is_uniform = count > 0 && bytes[size..] == bytes[..length - size];
        let content = if is_uniform {
            Content::Splat(Bytes::copy_from_slice(&bytes[..size]))
        } else {
            Content::Bytes(bytes)
        };
        Ok(Self::with(dtype, shape, content))
    }

    /// An `i4` tensor. The first of two elements has the low bits of their byte.
    pub fn from_nibbles(shape: &[usize], levels: &[i8]) -> Result<Self> {
        let pack = |pair: &[i8]| pair[0] as u8 & 0xf | (*pair.get(1).unwrap_or(&0) as u8) << 4;
        Self::from_bytes(
            DType::I4,
            shape,
            levels.chunks(2).map(pack).collect::<Vec<u8>>(),
        )
    }

    pub fn from_strings<S: AsRef<[u8]>>(shape: &[usize], items: &[S]) -> Result<Self> {
        let packed =
            strings::pack(items).ok_or_else(|| Error::new("a string constant exceeds 2 GB"))?;
        Self::from_bytes(DType::String, shape, packed)
    }

    /// Integers, converted to the real type `dtype`. There must be one for each element.
    pub fn from_integers(
        dtype: DType,
        shape: &[usize],
        values: impl IntoIterator<Item = i64>,
    ) -> Self {
        let mut bytes = Vec::new();
        for value in values {
            element::push_integer(&mut bytes, dtype, value);
        }
        Self::from_bytes(dtype, shape, bytes).expect("the values fill the shape")
    }

    /// Floats, converted to `dtype`. There must be one for each element, or two if it is complex.
    pub fn from_floats(
        dtype: DType,
        shape: &[usize],
        values: impl IntoIterator<Item = f64>,
    ) -> Self {
        let mut bytes = Vec::new();
        for value in values {
            element::push_float(&mut bytes, element::component(dtype), value);
        }
        Self::from_bytes(dtype, shape, bytes).expect("the values fill the shape")
    }

    /// Zero, false or the empty string.
    pub fn zero(dtype: DType) -> Result<Self> {
        match dtype.size() {
            Some(size) => Self::from_bytes(dtype, &[], vec![0; size]),
            None if dtype == DType::String => Self::from_strings(&[], &[""]),
            None => Err(Error::new(format!("the type {dtype} has no zero"))),
        }
    }

    /// A tensor filled with the only element of this one. For numbers it takes no memory.
    pub fn repeated(&self, shape: &[usize]) -> Result<Self> {
        const MAX_STRINGS: usize = 1 << 20;
        let count = Self::checked_count(shape)?;
        match (&self.data.content, self.strings().as_deref()) {
            (Content::Splat(_), _) if count == 0 => {
                Self::from_bytes(self.dtype, shape, Bytes::new())
            }
            (Content::Splat(_), _) => Ok(Self {
                shape: shape.into(),
                ..self.clone()
            }),
            (_, Some([string])) if count.saturating_mul(string.len() + 1) <= MAX_STRINGS => {
                Self::from_strings(shape, &vec![string; count])
            }
            _ => Err(Error::new(format!(
                "{} cannot be repeated to shape {shape:?}",
                self.tensor_type()
            ))),
        }
    }

    /// The result of `op`, which has the given type and cannot fail on these operands.
    pub fn deferred(dtype: DType, shape: &[usize], op: Op, operands: Vec<Constant>) -> Self {
        let steps = 1 + operands.iter().map(Self::deferred_steps).sum::<usize>();
        Self::with(
            dtype,
            shape,
            Content::Deferred {
                op,
                operands,
                steps,
            },
        )
    }

    /// The same elements under another shape, which must hold as many.
    pub fn reshaped(&self, shape: &[usize]) -> Self {
        assert_eq!(shape.iter().product::<usize>(), self.count());
        Self {
            shape: shape.into(),
            ..self.clone()
        }
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn tensor_type(&self) -> TensorType {
        TensorType::fixed(self.dtype, &self.shape)
    }

    /// The type of a value that holds this constant.
    pub fn ty(&self) -> Type {
        match &self.quant_params {
            Some(params) => Type::Quantized(self.tensor_type(), params.clone()),
            None => Type::Tensor(self.tensor_type()),
        }
    }

    /// The same stored elements, which stand for real numbers by `quant_params`, or else for themselves.
    pub fn with_quant_params(&self, quant_params: Option<Arc<QuantParams>>) -> Self {
        Self {
            quant_params,
            ..self.clone()
        }
    }

    pub fn byte_count(&self) -> usize {
        match &self.data.content {
            Content::Bytes(bytes) => bytes.len(),
            _ => self
                .count()
                .saturating_mul(self.dtype.size().expect("strings are always held as bytes")),
        }
    }

    /// How many operators reading the data would run.
    pub fn deferred_steps(&self) -> usize {
        if let Content::Deferred { steps, .. } = self.data.content {
            steps
        } else {
            0
        }
    }

    /// The scalar that fills this tensor, if it is known to have only one value.
    pub fn splat(&self) -> Option<Self> {
        let Content::Splat(_) = self.data.content else {
            return None;
        };
        Some(Self {
            shape: SmallVec::new(),
            ..self.clone()
        })
    }

    /// The real number that fills this tensor, if it is known to have only one value.
    pub fn splat_value(&self) -> Option<f64> {
        match &self.data.content {
            Content::Splat(bytes) if !self.dtype.is_complex() => {
                Some(element::float(bytes, self.dtype))
            }
            _ => None,
        }
    }

    /// All elements. This expands a splat and runs deferred operators, each time it is called.
    pub fn bytes(&self) -> Bytes {
        match &self.data.content {
            Content::Bytes(bytes) => bytes.clone(),
            Content::Splat(element) if self.count() == 1 => element.clone(),
            Content::Splat(element) => element.repeat(self.count()).into(),
            Content::Deferred { op, operands, .. } => {
                let results = Self::evaluate(op, operands)
                    .expect("only operators that cannot fail are deferred");
                results[0].bytes()
            }
        }
    }

    /// Writes all elements, without expanding a splat in memory.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        const CHUNK: usize = 1 << 14;
        let Content::Splat(element) = &self.data.content else {
            return out.write_all(&self.bytes());
        };
        let chunk = element.repeat(self.count().min(CHUNK));
        for _ in 0..self.count() / CHUNK {
            out.write_all(&chunk)?;
        }
        out.write_all(&chunk[..self.count() % CHUNK * element.len()])
    }

    /// Runs `op` on the interpreter's plain kernels, which give the same bits on every CPU.
    pub fn evaluate(op: &Op, operands: &[Constant]) -> Result<Vec<Constant>> {
        let data: Vec<Bytes> = operands.iter().map(Self::bytes).collect();
        let views = operands.iter().zip(&data).map(|(operand, bytes)| {
            Some(plain::Operand {
                dtype: operand.dtype,
                shape: &operand.shape,
                bytes,
            })
        });
        let results = plain::evaluate(op, &views.collect::<Vec<_>>())
            .map_err(|error| Error::new(error.to_string()))?;

        let adopt = |tensor: Tensor| {
            let dtype = tensor.dtype();
            let shape = tensor.shape().to_vec();
            Self::from_bytes(dtype, &shape, Bytes::from_owner(Computed(tensor)))
        };
        results.into_iter().map(adopt).collect()
    }

    /// As [`Constant::bytes`], unless this is a splat of more than `limit` elements.
    fn bytes_within(&self, limit: usize) -> Option<Bytes> {
        if self.count() > limit && self.splat().is_some() {
            return None;
        }
        Some(self.bytes())
    }

    /// The elements of an integer or bool tensor, unless it is a huge splat.
    pub fn integers(&self) -> Option<Vec<i64>> {
        if !self.dtype.is_integer() && self.dtype != DType::Bool {
            return None;
        }

        let size = self.dtype.size()?;
        let bytes = self.bytes_within(MAX_LISTED_INTEGERS)?;
        Some(
            bytes
                .chunks_exact(size)
                .map(|bytes| element::integer(bytes, self.dtype))
                .collect(),
        )
    }

    /// The elements of any numeric tensor but a huge splat; two numbers for each complex one.
    pub fn floats(&self) -> Option<Vec<f64>> {
        let dtype = element::component(self.dtype);
        let bytes = self.bytes_within(MAX_LISTED_FLOATS)?;
        Some(
            bytes
                .chunks_exact(dtype.size()?)
                .map(|bytes| element::float(bytes, dtype))
                .collect(),
        )
    }

    /// The elements of an `i4` tensor.
    pub fn nibbles(&self) -> Vec<i8> {
        let pairs = self
            .bytes()
            .into_iter()
            .map(|byte| [(byte << 4) as i8 >> 4, byte as i8 >> 4]);
        pairs.flatten().take(self.count()).collect()
    }

    pub fn strings(&self) -> Option<Vec<&[u8]>> {
        match &self.data.content {
            Content::Bytes(bytes) if self.dtype == DType::String => strings::unpack(bytes),
            _ => None,
        }
    }
}
