//! Arrays as they cross to and from Python: a type's name, a shape, and bytes or a list of strings.
//!
//! Plain bytes tie the module to no version of NumPy's binary interface.

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyByteArray, PyList};
use tflconv::runtime::{DType, Error, ErrorKind, Tensor, TensorView};

#[derive(FromPyObject)]
pub struct Incoming(String, Vec<usize>, Contents);

#[derive(FromPyObject)]
enum Contents {
    Bytes(PyBackedBytes),
    Strings(Vec<PyBackedBytes>),
}

pub type Outgoing<'py> = (String, Vec<usize>, Bound<'py, PyAny>);

impl Incoming {
    pub fn shape(&self) -> &[usize] {
        &self.1
    }

    pub fn with_view<T>(&self, use_it: impl FnOnce(TensorView) -> Result<T, Error>) -> PyResult<T> {
        let Self(name, shape, contents) = self;
        let dtype = name
            .parse()
            .map_err(|()| PyValueError::new_err(format!("{name} is no tensor type")))?;
        let outcome = match contents {
            Contents::Bytes(bytes) => TensorView::from_bytes(dtype, shape, bytes).and_then(use_it),
            Contents::Strings(strings) => {
                Tensor::from_strings(shape, strings).and_then(|x| use_it(x.view()))
            }
        };
        outcome.map_err(exception)
    }

    pub fn to_tensor(&self) -> PyResult<Tensor> {
        self.with_view(|view| Tensor::from_bytes(view.dtype(), view.shape(), view.bytes()))
    }
}

pub fn outgoing<'py>(py: Python<'py>, tensor: TensorView) -> PyResult<Outgoing<'py>> {
    let contents = match tensor.dtype() {
        DType::String => PyList::new(py, tensor.strings().map_err(exception)?)?.into_any(),
        _ => PyByteArray::new(py, tensor.bytes()).into_any(),
    };
    Ok((
        tensor.dtype().to_string(),
        tensor.shape().to_vec(),
        contents,
    ))
}

/// The class of exception that LiteRT raises in the same case.
pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::InvalidModel | ErrorKind::Unsupported | ErrorKind::InvalidInput => {
            PyValueError::new_err(message)
        }
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
