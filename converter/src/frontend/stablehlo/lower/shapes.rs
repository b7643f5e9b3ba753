//! Ops that measure, make and rearrange tensors.

use tflconv_schema::{DType, Dim, Op, Shape, TensorType};

use super::{Family, Node, axes, axis, one, scalars};
use crate::build::Builder;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["broadcast_in_dim"], recipe!(stretch(x, shape))),
    (&["reshape"], recipe!(reshape(x, shape))),
    (&["iota"], iota),
    (&["get_dimension_size"], |node, b| {
        let [x] = node.inputs()?;
        one(b.size_on(x, axis(node, "dimension", b.rank(x)?)? as i64))
    }),
    (&["transpose"], |node, b| {
        let [x] = node.inputs()?;
        one(b.transpose(x, &axes(node, "permutation", b.rank(x)?)?))
    }),
    (&["concatenate"], |node, b| {
        ensure!(!node.operands.is_empty(), "it has no inputs");
        let axis = axis(node, "dimension", b.rank(node.operands[0])?)?;
        one(b.concat(node.operands, axis as i32))
    }),
    (&["reverse"], |node, b| {
        let [x] = node.inputs()?;
        one(reverse(b, x, &axes(node, "dimensions", b.rank(x)?)?))
    }),
];

pub(super) const OWN: Family = &[
    (&["argument"], argument),
    (&["share_size"], share_size),
    (&["is_positive_or_moot"], is_positive_or_moot),
];

/// The entries of a shape, as `i32` scalars.
fn sizes(b: &mut Builder, shape: Value) -> Result<Vec<Value>> {
    let [Dim::Known(rank)] = b.dims(shape)?[..] else {
        bail!("the rank of its result is not known")
    };
    scalars(b, shape, rank as usize)
}

fn stretch(b: &mut Builder, x: Value, shape: Value) -> Result<Value> {
    let sizes = sizes(b, shape)?;
    let shape = b.vector(&sizes)?;
    b.emit(Op::BroadcastTo, &[x, shape])
}

fn reshape(b: &mut Builder, x: Value, shape: Value) -> Result<Value> {
    let mut sizes = sizes(b, shape)?;
    if let Some(row) = as_row(b, x, &sizes)? {
        return Ok(row);
    }

    // JAX has proved that the sizes fit, so one of them need not be computed.
    let is_computed = |size: &Value| {
        b.integers(*size)
            .is_some_and(|known| known[0] == Dim::Unknown)
    };
    let is_zero = |size: &Value| b.splat_value(*size) == Some(0.0);
    if let Some(position) = sizes.iter().position(is_computed)
        && !sizes.iter().any(is_zero)
    {
        sizes[position] = b.int(-1);
    }

    let shape = b.vector(&sizes)?;
    b.emit(Op::Reshape, &[x, shape])
}

/// `x[i]` is a slice of one row that a reshape rids of its axis. As a gather it is one op, which the loop passes know.
fn as_row(b: &mut Builder, x: Value, sizes: &[Value]) -> Result<Option<Value>> {
    let Some((Op::Slice, &[source, begin, _])) = b.builtin(x) else {
        return Ok(None);
    };
    let (whole, mut part) = (b.dims(source)?, b.dims(x)?);
    let cuts: Vec<usize> = (0..part.len())
        .filter(|&axis| part[axis] != whole[axis])
        .collect();
    let (&[axis], Some(begin)) = (&cuts[..], b.constant_integers(begin)) else {
        return Ok(None);
    };

    let wanted = b.vector(sizes)?;
    if part.remove(axis) != Dim::Known(1) || b.integers(wanted) != Some(part) {
        return Ok(None);
    }
    let index = b.int(begin[axis]);
    let (source, axis) = before_reshape(b, source, axis)?;
    let row = b.gather(source, index, axis as i32)?;
    b.emit(Op::Reshape, &[row, wanted]).map(Some)
}

/// What `x` is a reshape of, and where `axis` is in that, if only axes of size 1 have moved. With a batch of one,
/// that is what has become of the transpose after a scan.
fn before_reshape(b: &Builder, x: Value, axis: usize) -> Result<(Value, usize)> {
    let Some((Op::Reshape, &[source, _])) = b.builtin(x) else {
        return Ok((x, axis));
    };
    let long_axes = |x: Value| -> Result<(Vec<usize>, Vec<Dim>)> {
        let dims = b.dims(x)?.into_iter().enumerate();
        Ok(dims.filter(|&(_, dim)| dim != Dim::Known(1)).unzip())
    };

    let ((own_axes, own_dims), (source_axes, source_dims)) = (long_axes(x)?, long_axes(source)?);
    match own_axes.iter().position(|&own| own == axis) {
        Some(position) if own_dims == source_dims => Ok((source, source_axes[position])),
        _ => Ok((x, axis)),
    }
}

/// Counts along one axis of a shape. The later axes have size 1, and the earlier ones are left out.
fn iota(node: &Node, b: &mut Builder) -> Result<Values> {
    let [shape] = node.inputs()?;
    let sizes = sizes(b, shape)?;
    let axis = axis(node, "iota_dimension", sizes.len())?;

    let counts = b.iota(sizes[axis])?;
    let counts = b.cast(counts, node.attr::<DType>("type")?)?;
    one(b.align_left(counts, sizes.len() - axis))
}

pub(super) fn reverse(b: &mut Builder, x: Value, axes: &[usize]) -> Result<Value> {
    let dims = b.dims(x)?;
    let axes = axes.iter().filter(|&&axis| dims[axis] != Dim::Known(1));
    let axes: Vec<i64> = axes.map(|&axis| axis as i64).collect();
    if axes.is_empty() {
        return Ok(x);
    }

    let axes = b.ints(&axes);
    b.emit(Op::ReverseV2, &[x, axes])
}

/// An argument of the module. Its ops rely on the sizes that it was exported for.
fn argument(node: &Node, b: &mut Builder) -> Result<Values> {
    let [mut x] = node.inputs()?;
    let declared = TensorType {
        dtype: b.dtype(x)?,
        shape: node.attr::<Shape>("shape")?,
    };
    ensure!(
        b.ty(x)?.may_have_shape_of(&declared),
        "the JAX function was exported for {declared}, but is given {}",
        b[x].ty.without_symbols()
    );

    for (own, &wanted) in b.dims(x)?.into_iter().zip(declared.shape.iter().flatten()) {
        if let (None, Dim::Known(wanted)) = (own.known(), wanted) {
            let size = b.size(own)?;
            let fits = b.equal(size, wanted)?;
            x = b.check(
                fits,
                x,
                format!("the JAX function was exported for {declared}"),
            )?;
        }
    }
    one(Ok(x))
}

/// Whether the first `sizes` operands are positive. One that all other operands have on an axis need not be, as
/// those then hold no number.
fn is_positive_or_moot(node: &Node, b: &mut Builder) -> Result<Values> {
    let Some((sizes, tensors)) = node
        .operands
        .split_at_checked(node.attr::<i64>("sizes")? as usize)
    else {
        bail!("it has too few inputs")
    };

    let mut least = None;
    for &size in sizes {
        let dim = b.name_size(size);
        let has_size = |&x: &Value| b.dims(x).is_ok_and(|dims| dims.contains(&dim));
        if !tensors.iter().all(has_size) && !matches!(dim, Dim::Known(1..)) {
            least = Some(b.minimum(least.unwrap_or(size), size)?);
        }
    }
    let least = least.unwrap_or(b.int(1));
    one(b.greater(least, 0))
}

/// `x`, in a type that shows it to have `size` on an axis.
fn share_size(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, size] = node.inputs()?;
    let mut dims = b.dims(x)?;
    let axis = axis(node, "dimension", dims.len())?;
    if dims[axis].known().is_none() {
        dims[axis] = b.name_size(size);
    }
    one(b.reshape_to(x, &dims))
}
