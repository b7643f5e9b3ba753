//! Reads operands that must be constant, and brings others into the forms that builtins take.

use tflconv_schema::shape::ShapeError;
use tflconv_schema::{DType, Dim, Op};

use crate::build::Builder;
use crate::build::formula::clamp;
use crate::error::{Error, OrRefuse, Result, bail, ensure};
use crate::ir::Value;

/// The elements of an operand that must be constant. `what` names it for the message.
pub(crate) fn constant_list(b: &Builder, x: Value, what: &str) -> Result<Vec<i64>> {
    b.constant_integers(x)
        .ok_or_else(|| Error::new(format!("{what} must be constant integers")))
}

pub(crate) fn constant_integer(b: &Builder, x: Value, what: &str) -> Result<i32> {
    match b.constant_integers(x).as_deref() {
        Some(&[value]) if i32::try_from(value).is_ok() => Ok(value as i32),
        _ => bail!("{what} must be one constant 32-bit integer"),
    }
}

/// A number that must be known, and small enough to build tables of that size.
pub(crate) fn table_size(size: Dim, what: &str) -> Result<usize> {
    const MAX_SIZE: i64 = 1 << 20;
    match size {
        Dim::Known(size @ 1..=MAX_SIZE) => Ok(size as usize),
        Dim::Known(size) => bail!("{what} is {size}, but must be from 1 to {MAX_SIZE}"),
        _ => bail!("{what} must be known"),
    }
}

/// A constant matrix whose elements follow from their row and column.
pub(crate) fn table(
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

    let elements = (0..rows * columns).map(|at| element(at / columns, at % columns));
    Ok(b.floats(&shape, elements))
}

/// Indices as `i32`. One that does not fit stays out of range, where a cast might wrap it into range.
pub(crate) fn narrow_indices(b: &mut Builder, mut x: Value) -> Result<Value> {
    if b.dtype(x)? == DType::I64 {
        x = b.compute(clamp(x, i32::MIN, i32::MAX))?;
    }
    b.cast(x, DType::I32)
}

/// Fails if a size is known to differ from the one that an attribute declares. `what` names the attribute.
pub(crate) fn check_declared(size: Dim, declared: Dim, what: &str) -> Result<()> {
    if let (Dim::Known(size), Dim::Known(declared)) = (size, declared)
        && size != declared
    {
        let message = format!("{what} declares a size of {declared}, but it is {size}");
        return Err(ShapeError(message)).or_refuse();
    }
    Ok(())
}

/// Sizes or axes as the `i32` vector that builtins take.
pub(crate) fn index_vector(b: &mut Builder, x: Value) -> Result<Value> {
    let x = b.cast(x, DType::I32)?;
    if b.ty(x)?.rank() == Some(1) {
        Ok(x)
    } else {
        b.reshape(x, &[-1])
    }
}

/// A size or an axis as the `i32` scalar that builtins take.
pub(crate) fn index_scalar(b: &mut Builder, x: Value) -> Result<Value> {
    let x = b.cast(x, DType::I32)?;
    b.reshape(x, &[])
}

/// Merges the first `axes` axes of `x` into one, which is new if there are none.
pub(crate) fn as_rows(b: &mut Builder, x: Value, axes: usize) -> Result<Value> {
    let dims = b.dims(x)?;
    let Some((outer, row)) = dims.split_at_checked(axes) else {
        bail!("{} needs rank {axes}", b[x].ty)
    };
    b.reshape_groups(x, [outer].into_iter().chain(row.chunks(1)))
}

/// Where a vector is true.
pub(crate) fn true_positions(b: &mut Builder, flags: Value) -> Result<Value> {
    let coordinates = b.emit(Op::Where, &[flags])?;
    b.reshape(coordinates, &[-1])
}

/// Every axis of a tensor of `rank` except `kept`.
pub(crate) fn other_axes(rank: usize, kept: usize) -> Vec<i64> {
    (0..rank as i64)
        .filter(|&axis| axis != kept as i64)
        .collect()
}

/// Picks from each row of the matrix `x` at the positions in the same row of `indices`.
pub(crate) fn gather_in_rows(b: &mut Builder, x: Value, indices: Value) -> Result<Value> {
    let op = Op::Gather {
        axis: 1,
        batch_dims: 1,
    };
    b.emit(op, &[x, indices])
}
