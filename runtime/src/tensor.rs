//! Tensors as the host sees them, and the sizes of tensors.

use std::fmt;

use smallvec::SmallVec;
use tflconv_schema::{DType, TensorType, shape::MAX_RANK, strings};

use crate::buffer::{Buffer, cast};
use crate::error::{Result, ensure, error};

pub(crate) type Shape = SmallVec<[usize; 4]>;

/// Bytes per element inside the interpreter, where strings and resources are 64-bit ids.
pub(crate) fn element_size(dtype: DType) -> usize {
    dtype.size().unwrap_or(size_of::<u64>())
}

/// An element type and a shape that is small enough for no stride or byte count to overflow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub dtype: DType,
    pub shape: Shape,
}

impl Layout {
    pub fn new(dtype: DType, shape: &[usize]) -> Result<Self> {
        // An empty tensor has strides too, so zeros do not excuse the other sizes.
        let span = shape.iter().try_fold(element_size(dtype), |span, &size| {
            span.checked_mul(size.max(1))
        });
        let fits = span.is_some_and(|span| span <= usize::MAX / 4) && shape.len() <= MAX_RANK;
        ensure!(
            fits,
            OutOfMemory,
            "a tensor {} is too large",
            TensorType::fixed(dtype, shape)
        );

        Ok(Self {
            dtype,
            shape: Shape::from_slice(shape),
        })
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn byte_count(&self) -> usize {
        match self.dtype {
            DType::I4 => self.count().div_ceil(2),
            dtype => self.count() * element_size(dtype),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        TensorType::fixed(self.dtype, &self.shape).fmt(f)
    }
}

/// A Rust type that tensors can hold. Booleans, halves and complex numbers travel as bytes.
pub trait Element: bytemuck::Pod {
    /// The element type of such a tensor.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($ty:ty: $dtype:ident),*) => {$(
        impl Element for $ty {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}
elements!(f32: F32, f64: F64, i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64);

/// A borrowed tensor, in row-major order.
#[derive(Clone, Copy)]
pub struct TensorView<'a> {
    pub(crate) dtype: DType,
    pub(crate) shape: &'a [usize],
    pub(crate) bytes: &'a [u8],
}

impl<'a> TensorView<'a> {
    /// Borrows `elements`, which must be as many as `shape` says.
    pub fn new<T: Element>(shape: &'a [usize], elements: &'a [T]) -> Result<Self> {
        Self::from_bytes(T::DTYPE, shape, bytemuck::cast_slice(elements))
    }

    /// Borrows little-endian elements of any type, or strings that are packed as in a file.
    ///
    /// The bytes need no alignment to be passed as an input.
    pub fn from_bytes(dtype: DType, shape: &'a [usize], bytes: &'a [u8]) -> Result<Self> {
        let layout = Layout::new(dtype, shape)?;
        let fits = match dtype {
            DType::String => {
                strings::unpack(bytes).is_some_and(|strings| strings.len() == layout.count())
            }
            _ => dtype.size().is_some() && bytes.len() == layout.byte_count(),
        };
        ensure!(
            fits,
            InvalidInput,
            "{} bytes do not make a tensor {layout}",
            bytes.len()
        );

        Ok(Self {
            dtype,
            shape,
            bytes,
        })
    }

    /// The element type.
    pub fn dtype(self) -> DType {
        self.dtype
    }

    /// The size of each axis.
    pub fn shape(self) -> &'a [usize] {
        self.shape
    }

    /// The elements as little-endian bytes. Strings are packed as in a `.tflite` file.
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The elements, which must have the type `T`.
    pub fn elements<T: Element>(self) -> Result<&'a [T]> {
        ensure!(
            self.dtype == T::DTYPE,
            InvalidInput,
            "the tensor holds {}, not {}",
            self.dtype,
            T::DTYPE
        );
        let is_usable = self.bytes.is_empty() || self.bytes.as_ptr().cast::<T>().is_aligned();
        ensure!(
            is_usable,
            InvalidInput,
            "the bytes are not aligned for {}",
            self.dtype
        );
        Ok(cast(self.bytes))
    }

    /// The elements, which must be strings.
    pub fn strings(self) -> Result<Vec<&'a [u8]>> {
        if self.dtype == DType::String
            && let Some(strings) = strings::unpack(self.bytes)
        {
            return Ok(strings);
        }
        Err(error!(
            InvalidInput,
            "the tensor holds {}, not strings", self.dtype
        ))
    }
}

impl fmt::Debug for TensorView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", TensorType::fixed(self.dtype, self.shape))
    }
}

/// An owned tensor, in row-major order.
pub struct Tensor {
    pub(crate) layout: Layout,
    pub(crate) bytes: Buffer,
}

impl Tensor {
    /// Copies little-endian elements, which must be as many as `shape` says.
    pub fn from_bytes(dtype: DType, shape: &[usize], bytes: &[u8]) -> Result<Self> {
        TensorView::from_bytes(dtype, shape, bytes)?;
        Ok(Self {
            layout: Layout::new(dtype, shape)?,
            bytes: Buffer::copy_of(bytes)?,
        })
    }

    /// Copies strings, which must be as many as `shape` says.
    pub fn from_strings(shape: &[usize], strings: &[impl AsRef<[u8]>]) -> Result<Self> {
        let packed =
            strings::pack(strings).ok_or_else(|| error!(OutOfMemory, "the strings exceed 2 GB"))?;
        Self::from_bytes(DType::String, shape, &packed)
    }

    /// Borrows the tensor, to read its elements or to pass it as an input.
    pub fn view(&self) -> TensorView<'_> {
        TensorView {
            dtype: self.dtype(),
            shape: self.shape(),
            bytes: self.bytes(),
        }
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.layout.dtype
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The elements as little-endian bytes. Strings are packed as in a `.tflite` file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.view().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn misaligned_bytes_make_a_view_but_no_elements() {
        let buffer = Buffer::copy_of(&[1, 0, 0, 0, 0]).unwrap();
        let view = |start: usize| {
            TensorView::from_bytes(DType::I32, &[], &buffer[start..start + 4]).unwrap()
        };
        assert_eq!(view(0).elements::<i32>().unwrap(), [1]);
        assert_eq!(
            view(1).elements::<i32>().unwrap_err().to_string(),
            "the bytes are not aligned for i32"
        );
    }
}
