//! Shorthands for the rows of the lowering tables, and for reading operands.

use tflconv_schema::shape::ShapeError;
use tflconv_schema::{DType, Dim};

use crate::build::Builder;
use crate::build::formula::clamp;
use crate::error::{Error, OrRefuse, Result, bail, ensure};
use crate::ir::Value;

/// The lowering of an op that is one builtin on the same operands.
macro_rules! builtin {
    ($op:expr) => {
        |node, b| b.emit_all($op, node.operands)
    };
}

/// The lowering of an op that is an elementwise formula in its operands.
macro_rules! formula {
    (|$($operand:ident),*| $formula:expr) => {
        |node, b| {
            let [$($operand),*] = node.inputs()?;
            $crate::frontend::tensorflow::lower::one(b.compute($formula))
        }
    };
}

/// The elements of an operand that must be constant. `what` names it for the message.
pub(super) fn constant_list(b: &Builder, x: Value, what: &str) -> Result<Vec<i64>> {
    b.constant_integers(x)
        .ok_or_else(|| Error::new(format!("{what} must be constant integers")))
}

pub(super) fn constant_integer(b: &Builder, x: Value, what: &str) -> Result<i32> {
    match b.constant_integers(x).as_deref() {
        Some(&[value]) if i32::try_from(value).is_ok() => Ok(value as i32),
        _ => bail!("{what} must be one constant 32-bit integer"),
    }
}

/// A number that must be known, and small enough to build tables of that size.
pub(super) fn table_size(size: Dim, what: &str) -> Result<usize> {
    const MAX_SIZE: i64 = 1 << 20;
    match size {
        Dim::Known(size @ 1..=MAX_SIZE) => Ok(size as usize),
        Dim::Known(size) => bail!("{what} is {size}, but must be from 1 to {MAX_SIZE}"),
        _ => bail!("{what} must be known"),
    }
}

/// A constant matrix whose elements follow from their row and column.
pub(super) fn table(
    b: &mut Builder,
    shape: [usize; 2],
    element: impl Fn(usize, usize) -> f64,
) -> Result<Value> {
    const MAX_ELEMENTS: usize = 1 << 24;
    let [rows, columns] = shape;
    ensure!(
        rows.saturating_mul(columns) <= MAX_ELEMENTS,
        "a table of {rows} by {columns} is too large"
    );
    b.reserve_constant(rows * columns * size_of::<f32>())?;
    Ok(b.floats(
        &shape,
        (0..rows * columns).map(|at| element(at / columns, at % columns)),
    ))
}

/// Indices as `i32`. One that does not fit stays out of range, where a cast might wrap it into range.
pub(super) fn narrow_indices(b: &mut Builder, mut x: Value) -> Result<Value> {
    if b.dtype(x)? == DType::I64 {
        x = b.compute(clamp(x, i32::MIN, i32::MAX))?;
    }
    b.cast(x, DType::I32)
}

/// Fails if a size is known to differ from the one that an attribute declares. `what` names the attribute.
pub(super) fn check_declared(size: Dim, declared: Dim, what: &str) -> Result<()> {
    match (size, declared) {
        (Dim::Known(size), Dim::Known(declared)) if size != declared => Err(ShapeError(format!(
            "{what} declares a size of {declared}, but it is {size}"
        )))
        .or_refuse(),
        _ => Ok(()),
    }
}

/// Sizes or axes as the `i32` vector that builtins take.
pub(super) fn index_vector(b: &mut Builder, x: Value) -> Result<Value> {
    let x = b.cast(x, DType::I32)?;
    if b.ty(x)?.rank() == Some(1) {
        Ok(x)
    } else {
        b.reshape(x, &[-1])
    }
}

/// A size or an axis as the `i32` scalar that builtins take.
pub(super) fn index_scalar(b: &mut Builder, x: Value) -> Result<Value> {
    let x = b.cast(x, DType::I32)?;
    b.reshape(x, &[])
}
