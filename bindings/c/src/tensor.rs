//! `TfLiteTensor`: the buffer of one input or output.

use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::{self, NonNull};

use tflconv_litert_api::SignatureTensor;
use tflconv_runtime::{DType, TensorView};

use crate::report::{Failure, Reporter, Result, Status};

/// As in TFLite.
const ALIGNMENT: usize = 64;

/// `TfLiteQuantizationParams`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Quantization {
    scale: f32,
    zero_point: i32,
}

/// The API hides these fields, but many programs include TFLite's `common.h` and read them. So they
/// are laid out as there.
#[repr(C)]
struct Header {
    type_code: c_int,
    data: Cell<*mut u8>,
    dims: Cell<*const c_int>,
    quantization: Quantization,
    allocation_type: c_int,
    size: Cell<usize>,
    allocation: *const c_void,
    name: *const c_char,
    delegate: *const c_void,
    buffer_handle: c_int,
    data_is_stale: bool,
    is_variable: bool,
    /// A kind and a pointer, for quantization by channel.
    channels: [usize; 2],
    sparsity: *const c_void,
    dims_signature: *const c_int,
}

/// C holds pointers to a tensor while the interpreter changes it, so all that changes is in cells.
#[repr(C)]
pub struct Tensor {
    header: Header,
    pub declared: SignatureTensor,
    pub key: CString,
    reporter: Reporter,
    /// What the header points to. A list of sizes starts with its length.
    _name: CString,
    _dims_signature: Vec<c_int>,
    dims: RefCell<Vec<c_int>>,
    storage: RefCell<Vec<u8>>,
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "?")).unwrap_or_default()
}

fn with_length(sizes: impl ExactSizeIterator<Item = c_int>) -> Vec<c_int> {
    [sizes.len() as c_int].into_iter().chain(sizes).collect()
}

/// `TfLiteType`, which is numbered otherwise than the types in a file.
fn type_code(dtype: DType) -> c_int {
    match dtype {
        DType::F32 => 1,
        DType::I32 => 2,
        DType::U8 => 3,
        DType::I64 => 4,
        DType::String => 5,
        DType::Bool => 6,
        DType::I16 => 7,
        DType::C64 => 8,
        DType::I8 => 9,
        DType::F16 => 10,
        DType::F64 => 11,
        DType::C128 => 12,
        DType::U64 => 13,
        DType::Resource => 14,
        DType::Variant => 15,
        DType::U32 => 16,
        DType::U16 => 17,
        DType::I4 => 18,
        DType::Bf16 => 19,
    }
}

impl Tensor {
    pub fn new(declared: &SignatureTensor, reporter: Reporter) -> Self {
        const ARENA: c_int = 2;
        let name = c_string(&declared.tensor.name);
        let signature = with_length(declared.shape_signature().into_iter());
        let dims = with_length(declared.tensor.shape.iter().map(|&size| size as c_int));
        let quantization = match &declared.tensor.quantization {
            Some(params) if params.scales.len() == 1 => Quantization {
                scale: params.scales[0],
                zero_point: *params.zero_points.first().unwrap_or(&0) as i32,
            },
            _ => Quantization::default(),
        };

        // The pointers lead into the heap, so they outlast the moves below.
        let header = Header {
            type_code: type_code(declared.dtype()),
            data: Cell::default(),
            dims: dims.as_ptr().into(),
            quantization,
            allocation_type: ARENA,
            size: size_of_tensor(declared.dtype(), &declared.tensor.shape)
                .unwrap_or(0)
                .into(),
            allocation: ptr::null(),
            name: name.as_ptr(),
            delegate: ptr::null(),
            buffer_handle: -1,
            data_is_stale: false,
            is_variable: false,
            channels: [0; 2],
            sparsity: ptr::null(),
            dims_signature: signature.as_ptr(),
        };

        Self {
            header,
            declared: declared.clone(),
            key: c_string(&declared.key),
            reporter,
            _name: name,
            _dims_signature: signature,
            dims: dims.into(),
            storage: RefCell::default(),
        }
    }

    pub fn shape(&self) -> Vec<usize> {
        self.dims.borrow()[1..]
            .iter()
            .map(|&size| size as usize)
            .collect()
    }

    /// Gives the tensor a shape, and tells whether that is a new one. If so, it needs
    /// [`Tensor::allocate`].
    pub fn resize(&self, shape: &[usize]) -> Result<bool> {
        if self.dims.borrow()[1..]
            .iter()
            .map(|&size| size as usize)
            .eq(shape.iter().copied())
        {
            return Ok(false);
        }

        let size = size_of_tensor(self.declared.dtype(), shape).ok_or_else(|| {
            Failure::new(format!(
                "the shape {shape:?} is too large for {:?}",
                self.declared.key
            ))
        })?;

        let dims = with_length(shape.iter().map(|&size| size as c_int));
        self.header.dims.set(dims.as_ptr());
        self.dims.replace(dims);
        self.header.size.set(size);
        self.header.data.set(ptr::null_mut());
        Ok(true)
    }

    pub fn allocate(&self) -> Result {
        self.reserve(self.header.size.get())
    }

    /// The buffer moves only if it must grow.
    fn reserve(&self, size: usize) -> Result {
        let mut storage = self.storage.borrow_mut();
        let padded = size.saturating_add(ALIGNMENT);
        if storage.len() < padded {
            let mut larger = Vec::new();
            larger
                .try_reserve_exact(padded)
                .map_err(|_| Failure::new(format!("{size} bytes cannot be allocated")))?;
            larger.resize(padded, 0);
            *storage = larger;
        }

        let start = storage.as_mut_ptr();
        self.header
            .data
            .set(start.wrapping_add(start.addr().wrapping_neg() % ALIGNMENT));
        self.header.size.set(size);
        Ok(())
    }

    /// The buffer, which is empty before it is allocated.
    fn buffer(&self) -> NonNull<[u8]> {
        match NonNull::new(self.header.data.get()) {
            Some(data) => NonNull::slice_from_raw_parts(data, self.header.size.get()),
            None => NonNull::slice_from_raw_parts(NonNull::dangling(), 0),
        }
    }

    pub fn read<T>(&self, reader: impl FnOnce(TensorView) -> Result<T>) -> Result<T> {
        // SAFETY: the buffer lies in `storage`, and C does not write to it during a call.
        let bytes = unsafe { self.buffer().as_ref() };
        match TensorView::from_bytes(self.declared.dtype(), &self.shape(), bytes) {
            Ok(view) => reader(view),
            Err(error) => Err(Failure::new(format!("{:?}: {error}", self.declared.key))),
        }
    }

    pub fn store(&self, contents: TensorView) -> Result {
        self.resize(contents.shape())?;
        self.reserve(contents.bytes().len())?;
        // SAFETY: as in `read`.
        unsafe { self.buffer().as_mut() }.copy_from_slice(contents.bytes());
        Ok(())
    }

    /// The start of the buffer, if it can be copied from or to `size` bytes at `other`.
    fn counterpart(&self, other: *const u8, size: usize) -> Result<*mut u8> {
        let key = &self.declared.key;
        let data = self.header.data.get();
        let own_size = self.header.size.get();

        let problem = if data.is_null() {
            format!("{key:?} has no memory: call AllocateTensors")
        } else if size != own_size {
            format!("{key:?} has {own_size} bytes, not {size}")
        } else if other.is_null() && size > 0 {
            format!("the buffer for {key:?} is null")
        } else {
            return Ok(data);
        };
        Err(Failure::new(problem))
    }
}

/// Strings have no size until they are written.
fn size_of_tensor(dtype: DType, shape: &[usize]) -> Option<usize> {
    let times =
        |size: usize, &factor: &usize| size.checked_mul(c_int::try_from(factor).ok()? as usize);
    shape.iter().try_fold(dtype.size().unwrap_or(0), times)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteTensorType(tensor: Option<&Tensor>) -> c_int {
    tensor.map_or(0, |tensor| tensor.header.type_code)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteTensorNumDims(tensor: Option<&Tensor>) -> i32 {
    tensor.map_or(-1, |tensor| tensor.dims.borrow()[0])
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteTensorDim(tensor: Option<&Tensor>, axis: i32) -> i32 {
    tensor
        .and_then(|tensor| tensor.dims.borrow()[1..].get(axis as usize).copied())
        .unwrap_or(-1)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteTensorByteSize(tensor: Option<&Tensor>) -> usize {
    tensor.map_or(0, |tensor| tensor.header.size.get())
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteTensorData(tensor: Option<&Tensor>) -> *mut u8 {
    tensor.map_or(ptr::null_mut(), |tensor| tensor.header.data.get())
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteTensorName(tensor: Option<&Tensor>) -> *const c_char {
    tensor.map_or(ptr::null(), |tensor| tensor.header.name)
}

#[unsafe(no_mangle)]
extern "C" fn TfLiteTensorQuantizationParams(tensor: Option<&Tensor>) -> Quantization {
    tensor
        .map(|tensor| tensor.header.quantization)
        .unwrap_or_default()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn TfLiteTensorCopyFromBuffer(
    tensor: Option<&Tensor>,
    from: *const u8,
    size: usize,
) -> Status {
    let Some(tensor) = tensor else {
        return Status::Error;
    };
    tensor.reporter.status(|| {
        if tensor.declared.dtype() == DType::String {
            tensor.reserve(size)?;
        }
        let to = tensor.counterpart(from, size)?;
        // SAFETY: the caller has `size` bytes at `from`, and the tensor has as many.
        unsafe { ptr::copy(from, to, size) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn TfLiteTensorCopyToBuffer(
    tensor: Option<&Tensor>,
    to: *mut u8,
    size: usize,
) -> Status {
    let Some(tensor) = tensor else {
        return Status::Error;
    };
    tensor.reporter.status(|| {
        let from = tensor.counterpart(to, size)?;
        // SAFETY: the caller has `size` bytes at `to`, and the tensor has as many.
        unsafe { ptr::copy(from, to, size) };
        Ok(())
    })
}
