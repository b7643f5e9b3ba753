//! The shape rule of each builtin. The converter applies it to partly known operands, and the
//! interpreter to known ones.
//!
//! A rule refuses operands that certainly do not fit. A size that depends on the data, as for
//! WHERE, comes out unknown even from known operands. A result has the element type that it has in
//! a float model; in a quantized one the declared type counts.

pub(crate) mod elementwise;
pub(crate) mod features;
pub(crate) mod indexing;
pub(crate) mod layout;
pub(crate) mod linear;
pub(crate) mod recurrent;
pub(crate) mod reduction;
pub mod slicing;
pub mod window;

#[cfg(test)]
mod tests;

use smallvec::{SmallVec, smallvec};

use crate::{DType, Dim, Dims, Op, Shape, TensorType};

pub use elementwise::broadcast;

/// Higher ranks are refused, which bounds the work that a shape operand can cause.
pub const MAX_RANK: usize = 32;

/// What is known of an operator's operands.
pub trait Operands {
    fn count(&self) -> usize;

    /// `None` if the operand is absent.
    fn tensor_type(&self, index: usize) -> Option<TensorType>;

    /// The elements of an integer operand, in row-major order, if any is known.
    ///
    /// A rule asks only if the shape of a result depends on the answer.
    fn integers(&self, index: usize) -> Option<Dims>;
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ShapeError(pub String);

pub type Result<T> = std::result::Result<T, ShapeError>;
pub type ResultTypes = SmallVec<[TensorType; 1]>;
pub(crate) type Inferred = Result<ResultTypes>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::shape::ShapeError(format!($($message)*)));
        }
    };
}
pub(crate) use require;

impl Op {
    /// The types of the results. Control flow and READ_VARIABLE have no rule.
    pub fn infer(&self, operands: &dyn Operands) -> Result<ResultTypes> {
        require!(
            self.takes(operands.count()),
            "{} operands are the wrong number",
            operands.count()
        );

        let results = self.apply_rule(Args(operands))?;

        // A file stores sizes in 32 bits.
        for result in &results {
            let dims = result.shape.as_deref().unwrap_or_default();
            let fits = |dim: &Dim| {
                dim.known()
                    .is_none_or(|size| (0..=i64::from(i32::MAX)).contains(&size))
            };
            require!(
                dims.len() <= MAX_RANK && dims.iter().all(fits),
                "the result {result} is impossible"
            );
        }
        Ok(results)
    }
}

/// The position of `axis`, which may count from the end, among `rank` dimensions.
pub fn axis_index(axis: impl Into<i64>, rank: usize) -> Result<usize> {
    let axis = axis.into();
    let index = if axis < 0 {
        axis.saturating_add(rank as i64)
    } else {
        axis
    };
    require!(
        (0..rank as i64).contains(&index),
        "axis {axis} is out of range for rank {rank}"
    );
    Ok(index as usize)
}

/// The operands, with the checks that most rules need.
#[derive(Clone, Copy)]
pub(crate) struct Args<'a>(&'a dyn Operands);

impl Args<'_> {
    fn count(self) -> usize {
        self.0.count()
    }

    fn optional(self, index: usize) -> Option<TensorType> {
        if index < self.count() {
            self.0.tensor_type(index)
        } else {
            None
        }
    }

    fn get(self, index: usize) -> Result<TensorType> {
        self.optional(index)
            .ok_or_else(|| ShapeError(format!("operand {index} is missing")))
    }

    /// An operand that must have the element type of operand `like`.
    fn matching(self, index: usize, like: usize) -> Result<TensorType> {
        let found = self.get(index)?;
        let wanted = self.get(like)?;
        require!(
            found.dtype == wanted.dtype,
            "the operands {wanted} and {found} differ in type"
        );
        Ok(found)
    }

    /// The dimensions of an operand that must have rank `N`.
    fn dims<const N: usize>(self, index: usize) -> Result<[Dim; N]> {
        let found = self.get(index)?;
        let Some(dims) = &found.shape else {
            return Ok([Dim::Unknown; N]);
        };
        dims[..]
            .try_into()
            .map_err(|_| ShapeError(format!("operand {index} is {found}, but needs rank {N}")))
    }

    /// The elements of an integer operand; `None` if not even their number is known.
    fn integers(self, index: usize) -> Result<Option<Dims>> {
        let found = self.get(index)?;
        require!(
            found.dtype.is_integer(),
            "operand {index} is {found}, but must hold integers"
        );

        let Some(count) = found.element_count().known() else {
            return Ok(None);
        };
        require!(
            count <= MAX_RESULTS,
            "operand {index} is {found}, which is too long"
        );

        let unknown_elements = || unknown(count as usize);
        Ok(Some(
            self.0.integers(index).unwrap_or_else(unknown_elements),
        ))
    }

    /// The elements of an integer operand that must have `count` of them.
    fn exactly(self, index: usize, count: usize) -> Result<Dims> {
        let values = self
            .integers(index)?
            .unwrap_or_else(|| smallvec![Dim::Unknown; count]);
        require!(
            values.len() == count,
            "operand {index} has {} elements, but needs {count}",
            values.len()
        );
        Ok(values)
    }

    fn scalar(self, index: usize) -> Result<Dim> {
        Ok(self.exactly(index, 1)?[0])
    }
}

/// The most results that one operator may have, and so the most sizes that an operand may list.
const MAX_RESULTS: i64 = 1 << 16;

fn one(dtype: DType, shape: Shape) -> Inferred {
    Ok(smallvec![TensorType { dtype, shape }])
}

fn ranked(dtype: DType, dims: impl IntoIterator<Item = Dim>) -> Inferred {
    Ok(smallvec![TensorType::new(dtype, dims)])
}

/// The rank of a tensor, as the size of a vector with an element for each axis.
fn rank_of(tensor: &TensorType) -> Dim {
    match tensor.rank() {
        Some(rank) => rank.into(),
        None => Dim::Unknown,
    }
}

/// Whether `part` is certainly more than `whole`.
fn exceeds(part: Dim, whole: Dim) -> bool {
    matches!((part, whole), (Dim::Known(part), Dim::Known(whole)) if part > whole)
}

fn unknown(rank: usize) -> Dims {
    smallvec![Dim::Unknown; rank]
}

/// The more precise of two dimensions that must be equal.
fn agree(a: Dim, b: Dim) -> Result<Dim> {
    match (a, b) {
        (Dim::Known(a), Dim::Known(b)) if a != b => {
            Err(ShapeError(format!("the sizes {a} and {b} must be equal")))
        }
        (Dim::Unknown, _) | (_, Dim::Known(_)) => Ok(b),
        _ => Ok(a),
    }
}

/// The more precise of two shapes that must be equal.
fn agree_shapes(a: Shape, b: Shape) -> Result<Shape> {
    let (Some(a), Some(b)) = (&a, &b) else {
        return Ok(a.or(b));
    };
    require!(
        a.len() == b.len(),
        "the ranks {} and {} must be equal",
        a.len(),
        b.len()
    );

    a.iter()
        .zip(b)
        .map(|(&a, &b)| agree(a, b))
        .collect::<Result<_>>()
        .map(Some)
}

/// `size / parts`, which must leave no remainder.
fn divide(size: Dim, parts: i64) -> Result<Dim> {
    require!(
        parts > 0 && size.known().is_none_or(|size| size % parts == 0),
        "{size} is no multiple of {parts}"
    );
    Ok(size.div_ceil(parts))
}

/// The dimensions of a type, or an early return with one result of unknown rank.
macro_rules! dims_or_unranked {
    ($shape:expr, $dtype:expr) => {
        match $shape {
            Some(dims) => dims,
            None => return $crate::shape::one($dtype, None),
        }
    };
}
use dims_or_unranked;
