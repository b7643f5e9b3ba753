//! Finds `jax.image.resize`, which enlarges one axis at a time: by a gather, or by a product with a matrix of weights.

use tflconv_schema::{DType, Dim, Op};

use crate::build::Builder;
use crate::error::Result;
use crate::ir::{Constant, Value};

const NEAREST: Op = Op::ResizeNearestNeighbor {
    align_corners: false,
    half_pixel_centers: true,
};
const BILINEAR: Op = Op::ResizeBilinear {
    align_corners: false,
    half_pixel_centers: true,
};

/// `x` gathered at `places` on `axis`, if that repeats each row or column of an image.
pub(super) fn as_nearest(
    b: &mut Builder,
    x: Value,
    axis: usize,
    places: Value,
) -> Result<Option<Value>> {
    let (Dim::Known(size @ 1..), Some(picks)) = (b.dims(x)?[axis], b.constant_integers(places))
    else {
        return Ok(None);
    };
    let factor = picks.len() as i64 / size;
    if factor < 2
        || b.rank(places)? != 1
        || !picks
            .into_iter()
            .eq((0..size * factor).map(|at| at / factor))
    {
        return Ok(None);
    }
    enlarge(b, NEAREST, x, axis, size * factor)
}

/// `x` with `axis` contracted against the rows of `weights`, in its place, if that interpolates an image linearly.
pub(super) fn as_bilinear(
    b: &mut Builder,
    x: Value,
    axis: usize,
    weights: Value,
) -> Result<Option<Value>> {
    let (Some(weights), 4) = (b.constant(weights), b.rank(x)?) else {
        return Ok(None);
    };
    let &[size, new_size] = weights.shape() else {
        return Ok(None);
    };
    if b.dims(x)?[axis] != size.into() || !interpolates(weights, size, new_size) {
        return Ok(None);
    }

    // The product on the first axis has moved that to the end.
    if let Some((Op::Transpose, &[image, order])) = b.builtin(x)
        && let Some(order) = b.permutation(order)
    {
        return match enlarge(b, BILINEAR, image, order[axis], new_size as i64)? {
            Some(enlarged) => b.transpose(enlarged, &order).map(Some),
            None => Ok(None),
        };
    }
    enlarge(b, BILINEAR, x, axis, new_size as i64)
}

fn interpolates(weights: &Constant, size: usize, new_size: usize) -> bool {
    // Most matrices are those of a layer, and are told apart by their first element.
    let starts_with_one = || weights.bytes().starts_with(&1f32.to_le_bytes());
    if weights.dtype() != DType::F32 || !(1..new_size).contains(&size) || !starts_with_one() {
        return false;
    }

    // JAX computes the position of each sample in single precision.
    let tolerance = 4.0 * f64::from(f32::EPSILON) * size as f64;
    let is_right = |(at, found): (usize, f64)| {
        let (row, column) = ((at / new_size) as f64, (at % new_size) as f64);
        let sample =
            ((column + 0.5) * size as f64 / new_size as f64 - 0.5).clamp(0.0, size as f64 - 1.0);
        (found - (1.0 - (sample - row).abs()).max(0.0)).abs() <= tolerance
    };
    weights
        .floats()
        .is_some_and(|all| all.into_iter().enumerate().all(is_right))
}

fn enlarge(
    b: &mut Builder,
    op: Op,
    mut image: Value,
    axis: usize,
    new_size: i64,
) -> Result<Option<Value>> {
    let mut dims = b.dims(image)?;
    if dims.len() != 4 || !matches!(axis, 1 | 2) || b.dtype(image)? != DType::F32 {
        return Ok(None);
    }

    // An earlier resize can do this axis too, if it left it alone.
    if let Some((earlier, &[source, _])) = b.builtin(image)
        && *earlier == op
        && b.dims(source)?[axis] == dims[axis]
    {
        image = source;
    }
    dims[axis] = Dim::Known(new_size);
    let sizes = b.sizes(&dims[1..3])?;
    b.emit(op, &[image, sizes]).map(Some)
}
