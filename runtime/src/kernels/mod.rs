//! The kernels, by family.
//!
//! An operator becomes runnable in two stages. At load, [`choose`] checks its declared types and
//! picks a [`Prepare`] function. Whenever its operands' shapes are new, that function turns a
//! [`Node`] into a [`Kernel`]: a closure that holds all strides and scratch space, and only
//! computes.

mod attention;
mod choice;
#[cfg(feature = "custom")]
pub(crate) mod custom;
pub(crate) mod elementwise;
mod group;
#[cfg(feature = "images")]
mod images;
#[cfg(feature = "indexing")]
mod indexing;
mod movement;
mod node;
mod normalization;
mod number;
mod product;
#[cfg(feature = "quantized")]
mod quantized;
#[cfg(feature = "random")]
mod random;
#[cfg(feature = "recurrent")]
mod recurrent;
#[cfg(feature = "reductions")]
mod reduction;
#[cfg(feature = "signal")]
mod signal;
mod softmax;
mod spaces;
#[cfg(feature = "stablehlo")]
pub(crate) mod stablehlo;
mod table;
mod tape;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod vector_tests;
mod walk;

use bytemuck::Pod;
use smallvec::SmallVec;
use tflconv_schema::DType;

use crate::buffer::{cast, cast_mut};
use crate::error::{Result, error};
use crate::workers::Workers;

pub(crate) use attention::Attention;
pub(crate) use choice::{Choice, Declared, choose, select};
pub(crate) use group::{Group, Member, Shortcut};
#[cfg(feature = "images")]
pub(crate) use images::separable;
pub(crate) use movement::write_row;
pub(crate) use node::{Node, Operand, Resources};
pub(crate) use normalization::layer_norm;
pub(crate) use product::{mat_mul_transposed, with_residual};
#[cfg(feature = "quantized")]
pub(crate) use quantized::{Conversion, convert};
pub(crate) use tape::{is_on_tape, tape, tiny_matrix};

pub(crate) type Prepare = fn(&Node) -> Result<Kernel>;
pub(crate) type Run = Box<dyn Code>;
pub(crate) type Locate = Box<dyn Fn(Args) -> Result<usize> + Send>;

/// Visits the ranges of its result that a kernel would change.
pub(crate) type Footprint = Box<dyn Fn(Args, &mut dyn FnMut(std::ops::Range<usize>)) + Send>;

/// A kernel's closure. `dyn FnMut` would bring each of them a method that is never called.
pub(crate) trait Code: Send {
    fn call(&mut self, x: Args, y: &mut [&mut [u8]]) -> Result;
}

impl<F: FnMut(Args, &mut [&mut [u8]]) -> Result + Send> Code for F {
    fn call(&mut self, x: Args, y: &mut [&mut [u8]]) -> Result {
        self(x, y)
    }
}

/// An operator without a row, and so without a shape rule. It holds its own options.
pub(crate) trait ForeignKernel: Send + Sync {
    fn name(&self) -> &'static str;

    /// Checks the shapes of the operands, gives `node` those of the results, and makes the kernel.
    fn prepare(&self, node: &mut Node) -> Result<Kernel>;

    /// Whether it makes a [`Kernel::Update`].
    fn updates(&self) -> bool {
        false
    }
}

/// An operator, specialised for the shapes of its operands.
pub(crate) enum Kernel {
    /// Writes every byte of every result.
    Compute(Run),
    /// Changes its result, which starts as operand 0 and may have taken that operand's memory.
    Update(Run, Option<Footprint>),
    /// An elementwise function of single elements.
    Scalar(Box<dyn elementwise::Function>),
    /// Each result is the bytes of `operand` from an offset on.
    Parts {
        operand: usize,
        offsets: SmallVec<[usize; 2]>,
    },
    /// The result is the bytes of operand 0 from an offset on, which depends on the other operands.
    Window(Locate),
}

impl Kernel {
    /// A kernel with one result, of elements `T`.
    fn of<T: Pod>(mut run: impl FnMut(Args, &mut [T]) -> Result + Send + 'static) -> Result<Self> {
        Self::of_many(move |x, y| run(x, cast_mut(y[0])))
    }

    fn of_many(run: impl FnMut(Args, &mut [&mut [u8]]) -> Result + Send + 'static) -> Result<Self> {
        Ok(Self::Compute(Box::new(run)))
    }

    /// A kernel that changes a copy of operand 0, or that operand itself if nothing else needs it.
    fn updating(mut run: impl FnMut(Args, &mut [u8]) -> Result + Send + 'static) -> Result<Self> {
        Ok(Self::Update(
            Box::new(move |x: Args, y: &mut [&mut [u8]]| run(x, y[0])),
            None,
        ))
    }

    /// Writes the results to memory that is the caller's, where the machine would share or reuse it.
    pub fn run_into(&mut self, x: Args, y: &mut [&mut [u8]]) -> Result {
        let copy = |to: &mut [u8], operand, offset: usize| {
            to.copy_from_slice(&x.bytes(operand)[offset..][..to.len()])
        };
        match self {
            Self::Compute(run) => run.call(x, y)?,
            Self::Update(run, _) => {
                copy(y[0], 0, 0);
                run.call(x, y)?;
            }
            Self::Scalar(function) => {
                function.apply([0, 1, 2].map(|index| x.bytes(index)), y[0])?
            }
            Self::Parts { operand, offsets } => {
                for (y, &offset) in y.iter_mut().zip(&*offsets) {
                    copy(y, *operand, offset);
                }
            }
            Self::Window(locate) => copy(y[0], 0, locate(x)?),
        }
        Ok(())
    }

    /// For results without elements.
    fn nothing() -> Result<Self> {
        Self::of_many(|_, _| Ok(()))
    }

    /// The result is the bytes of operand 0 from `offset` on.
    fn view(offset: usize) -> Result<Self> {
        Ok(Self::Parts {
            operand: 0,
            offsets: SmallVec::from_slice(&[offset]),
        })
    }
}

/// What a kernel is given on each run.
#[derive(Clone, Copy)]
pub(crate) struct Args<'a> {
    operands: &'a [&'a [u8]],
    workers: &'a Workers,
}

impl<'a> Args<'a> {
    pub fn new(operands: &'a [&'a [u8]], workers: &'a Workers) -> Self {
        Self { operands, workers }
    }

    /// An absent operand has no bytes.
    #[inline(always)]
    pub fn bytes(self, index: usize) -> &'a [u8] {
        self.operands.get(index).copied().unwrap_or_default()
    }

    #[inline(always)]
    fn get<T: Pod>(self, index: usize) -> &'a [T] {
        cast(self.bytes(index))
    }
}

/// An operand that holds integers of any type.
#[derive(Clone, Copy)]
struct Integers {
    operand: usize,
    dtype: DType,
    count: usize,
}

impl Integers {
    #[inline]
    fn at(self, x: Args, index: usize) -> i64 {
        number::integer_at(self.dtype, x.bytes(self.operand), index)
    }

    /// The element at `index`, which must be a position on an axis of `size`.
    #[inline]
    fn position(self, x: Args, index: usize, size: usize) -> Result<usize> {
        position(self.at(x, index), size)
    }

    /// The row-major position in `shape` of a point, where each point has an element for each axis.
    fn flat_position(self, x: Args, point: usize, shape: &[usize]) -> Result<usize> {
        let mut flat = 0;
        for (&size, index) in shape.iter().zip(point * shape.len()..) {
            flat = flat * size + self.position(x, index, size)?;
        }
        Ok(flat)
    }
}

#[inline]
fn position(index: i64, size: usize) -> Result<usize> {
    match usize::try_from(index) {
        Ok(position) if position < size => Ok(position),
        _ => Err(error!(
            Operator,
            "index {index} is out of range for size {size}"
        )),
    }
}

/// The position of `axis`, which may count from the end, among `rank` axes.
fn axis_index(axis: impl Into<i64>, rank: usize) -> Result<usize> {
    tflconv_schema::shape::axis_index(axis, rank).map_err(crate::Error::of_shapes)
}

fn count(shape: &[usize]) -> usize {
    shape.iter().product()
}

/// The element counts before, on and after `axis`.
fn around(shape: &[usize], axis: usize) -> [usize; 3] {
    [
        count(&shape[..axis]),
        shape[axis],
        count(&shape[axis + 1..]),
    ]
}
