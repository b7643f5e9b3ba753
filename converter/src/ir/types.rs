//! The types of values.

use std::fmt;
use std::sync::Arc;

use tflconv_schema::model::QuantParams;
use tflconv_schema::{DType, Dim, Shape, TensorType};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    /// Not inferred: results of TensorFlow ops have no type before `lower`.
    Unknown,
    /// The value depends on an op that could not be lowered.
    Refused,
    Tensor(TensorType),
    /// A tensor of integers that stand for real numbers.
    Quantized(TensorType, Arc<QuantParams>),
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
    /// The shape and the stored element type of a tensor, quantized or not.
    pub fn tensor(&self) -> Option<&TensorType> {
        match self {
            Self::Tensor(tensor) | Self::Quantized(tensor, _) => Some(tensor),
            _ => None,
        }
    }

    pub fn tensor_mut(&mut self) -> Option<&mut TensorType> {
        match self {
            Self::Tensor(tensor) | Self::Quantized(tensor, _) => Some(tensor),
            _ => None,
        }
    }

    pub fn quant_params(&self) -> Option<&Arc<QuantParams>> {
        match self {
            Self::Quantized(_, params) => Some(params),
            _ => None,
        }
    }

    /// The type of a tensor with the same elements and another shape.
    pub fn with_shape(&self, shape: Shape) -> Self {
        let mut ty = self.clone();
        if let Some(tensor) = ty.tensor_mut() {
            tensor.shape = shape;
        }
        ty
    }

    /// Symbols belong to one function, so a tensor type that is carried to another must drop them.
    pub fn without_symbols(&self) -> Self {
        let mut ty = self.clone();
        if let Some(TensorType {
            shape: Some(dims), ..
        }) = ty.tensor_mut()
        {
            for dim in dims {
                *dim = dim.without_symbol();
            }
        }
        ty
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
///
/// A quantized tensor has its scale and zero point after it, as in `i8[4]<0.5:-3>`, or a pair for
/// each index on an axis, as in `i8[2,4]<axis 0, 0.5:0, 0.25:0>`.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("unknown"),
            Self::Refused => f.write_str("refused"),
            Self::Tensor(tensor) => tensor.fmt(f),
            Self::Quantized(tensor, params) => {
                write!(f, "{tensor}<")?;
                if let Some(block) = params.block {
                    write!(f, "block {block}, ")?;
                } else if params.scales.len() > 1 {
                    write!(f, "axis {}, ", params.axis)?;
                }
                for (index, (scale, zero)) in params
                    .scales
                    .iter()
                    .zip(params.zero_points.iter().cycle())
                    .enumerate()
                {
                    let comma = if index == 0 { "" } else { ", " };
                    write!(f, "{comma}{scale:?}:{zero}")?;
                }
                f.write_str(">")
            }
            Self::List(ListType {
                dtype,
                length,
                element: None,
            }) => {
                write!(f, "list<{length}, {dtype}[unset]>")
            }
            Self::List(ListType {
                dtype,
                length,
                element: Some(shape),
            }) => {
                write!(
                    f,
                    "list<{length}, {}>",
                    TensorType {
                        dtype: *dtype,
                        shape: shape.clone()
                    }
                )
            }
        }
    }
}
