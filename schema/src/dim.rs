//! Partly known sizes and shapes.

use std::fmt;
use std::ops::{Add, Mul, Sub};

use smallvec::SmallVec;

use crate::DType;

/// A dimension, or an element of a small integer tensor such as a shape.
///
/// Arithmetic saturates: a result that large is refused as a size anyway.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dim {
    Known(i64),
    /// A size that is known only at run time. It is not negative, and equal symbols are equal
    /// sizes.
    Symbol(u32),
    Unknown,
}

pub type Dims = SmallVec<[Dim; 5]>;

/// The dimensions of a tensor, or `None` if not even their number is known.
pub type Shape = Option<Dims>;

impl Dim {
    pub fn known(self) -> Option<i64> {
        match self {
            Self::Known(value) => Some(value),
            _ => None,
        }
    }

    /// Whether the two are certainly equal at run time, which two `Unknown`s are not.
    pub fn is_same(self, other: Self) -> bool {
        self == other && self != Self::Unknown
    }

    /// Symbols belong to one function, and mean nothing outside it.
    pub fn without_symbol(self) -> Self {
        self.map(|size| size)
    }

    /// Applies `f` to a known value; anything else becomes unknown.
    pub fn map(self, f: impl FnOnce(i64) -> i64) -> Self {
        match self {
            Self::Known(value) => Self::Known(f(value)),
            Self::Symbol(_) | Self::Unknown => Self::Unknown,
        }
    }

    /// The quotient rounded up. `divisor` is positive.
    pub fn div_ceil(self, divisor: i64) -> Self {
        // A symbol survives only this.
        if divisor == 1 {
            return self;
        }
        self.map(|size| size.saturating_add(divisor - 1).div_euclid(divisor))
    }

    pub fn product(dims: &[Self]) -> Self {
        dims.iter()
            .fold(Self::Known(1), |product, &dim| product * dim)
    }
}

impl From<usize> for Dim {
    fn from(size: usize) -> Self {
        Self::Known(i64::try_from(size).unwrap_or(i64::MAX))
    }
}

impl Add for Dim {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => Self::Known(a.saturating_add(b)),
            (Self::Known(0), dim) | (dim, Self::Known(0)) => dim,
            _ => Self::Unknown,
        }
    }
}

impl Sub for Dim {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => Self::Known(a.saturating_sub(b)),
            (dim, Self::Known(0)) => dim,
            (a, b) if a.is_same(b) => Self::Known(0),
            _ => Self::Unknown,
        }
    }
}

impl Mul for Dim {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => Self::Known(a.saturating_mul(b)),
            (Self::Known(0), _) | (_, Self::Known(0)) => Self::Known(0),
            (Self::Known(1), dim) | (dim, Self::Known(1)) => dim,
            _ => Self::Unknown,
        }
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Known(value) => write!(f, "{value}"),
            Self::Symbol(symbol) => write!(f, "?{symbol}"),
            Self::Unknown => f.write_str("?"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TensorType {
    pub dtype: DType,
    pub shape: Shape,
}

impl TensorType {
    pub fn new(dtype: DType, dims: impl IntoIterator<Item = Dim>) -> Self {
        Self {
            dtype,
            shape: Some(dims.into_iter().collect()),
        }
    }

    pub fn fixed(dtype: DType, sizes: &[usize]) -> Self {
        Self::new(dtype, sizes.iter().map(|&size| size.into()))
    }

    pub fn unranked(dtype: DType) -> Self {
        Self { dtype, shape: None }
    }

    pub fn rank(&self) -> Option<usize> {
        self.shape.as_ref().map(Dims::len)
    }

    /// The sizes, if all are known.
    pub fn sizes(&self) -> Option<Vec<usize>> {
        self.shape
            .as_ref()?
            .iter()
            .map(|dim| usize::try_from(dim.known()?).ok())
            .collect()
    }

    /// Whether nothing that is known of the two shapes tells them apart.
    pub fn may_have_shape_of(&self, other: &Self) -> bool {
        let (Some(own), Some(other)) = (&self.shape, &other.shape) else {
            return true;
        };
        let differ = |pair| matches!(pair, (&Dim::Known(a), &Dim::Known(b)) if a != b);
        own.len() == other.len() && !own.iter().zip(other).any(differ)
    }

    pub fn element_count(&self) -> Dim {
        match &self.shape {
            Some(dims) => Dim::product(dims),
            None => Dim::Unknown,
        }
    }
}

/// `f32` is a scalar, `f32[2,?]` a matrix, and `f32[*]` has an unknown rank.
impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.dtype)?;
        match self.shape.as_deref() {
            None => f.write_str("[*]"),
            Some([]) => Ok(()),
            Some([first, rest @ ..]) => {
                write!(f, "[{first}")?;
                for dim in rest {
                    write!(f, ",{dim}")?;
                }
                f.write_str("]")
            }
        }
    }
}
