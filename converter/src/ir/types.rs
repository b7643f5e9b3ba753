//! The types of values.

use std::fmt;

use tflconv_schema::{DType, Dim, Shape, TensorType};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    /// Not inferred: results of TensorFlow ops have no type before `lower`.
    Unknown,
    /// The value depends on an op that could not be lowered.
    Refused,
    Tensor(TensorType),
    List(ListType),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ListType {
    pub dtype: DType,
    pub length: Dim,
    /// What all elements have in common; `None` until the first is written or declared. Elements may differ
    /// where a dimension is `Unknown`, and are all alike where it is a symbol.
    pub element: Option<Shape>,
}

impl Type {
    pub fn tensor(&self) -> Option<&TensorType> {
        match self {
            Self::Tensor(tensor) => Some(tensor),
            _ => None,
        }
    }

    /// Symbols belong to one function, so a tensor type that is carried to another must drop them.
    pub fn without_symbols(&self) -> Self {
        let Self::Tensor(TensorType { dtype, shape: Some(dims) }) = self else { return self.clone() };
        TensorType::new(*dtype, dims.iter().map(|dim| dim.known().map_or(Dim::Unknown, Dim::Known))).into()
    }

    pub fn list(&self) -> Option<&ListType> {
        match self {
            Self::List(list) => Some(list),
            _ => None,
        }
    }
}

impl From<TensorType> for Type {
    fn from(tensor: TensorType) -> Self {
        Self::Tensor(tensor)
    }
}

/// A list of 5 matrices is `list<5, f32[2,3]>`, and one without any element yet `list<5, f32[unset]>`.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("unknown"),
            Self::Refused => f.write_str("refused"),
            Self::Tensor(tensor) => tensor.fmt(f),
            Self::List(ListType { dtype, length, element: None }) => {
                write!(f, "list<{length}, {dtype}[unset]>")
            }
            Self::List(ListType { dtype, length, element: Some(shape) }) => {
                write!(f, "list<{length}, {}>", TensorType { dtype: *dtype, shape: shape.clone() })
            }
        }
    }
}
