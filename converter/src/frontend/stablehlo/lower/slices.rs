//! Slices, updates and padding.

use tflconv_schema::shape::slicing::Masks;
use tflconv_schema::{Dim, Op, Shape};

use super::{Family, Node, as_dims, as_indices, one, scalars, steps, vector};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["slice"], |node, b| {
        let [x] = node.inputs()?;
        let bounds =
            ["start_indices", "limit_indices", "strides"].map(|name| vector(node, b, name));
        let [start, limit, strides] = bounds;
        one(slice(b, x, [start?, limit?, strides?], None))
    }),
    (&["real_dynamic_slice"], |node, b| {
        let [x, start, limit, strides] = node.inputs()?;
        one(slice(b, x, [start, limit, strides], node.attr("shape")?))
    }),
    (&["dynamic_slice"], dynamic_slice),
    (&["dynamic_update_slice"], |node, b| {
        let &[x, update, ref starts @ ..] = node.operands else {
            bail!("it has too few inputs")
        };
        let starts = start_indices(b, x, starts)?;
        let start = b.vector(&starts)?;
        b.emit_all(Op::DynamicUpdateSlice, &[x, update, start])
    }),
    (&["pad"], |node, b| {
        let [x, value] = node.inputs()?;
        let amounts = ["edge_padding_low", "edge_padding_high", "interior_padding"]
            .map(|name| vector(node, b, name));
        let [low, high, interior] = amounts;
        one(pad_by(b, x, value, low?, high?, interior?))
    }),
    (
        &["dynamic_pad"],
        recipe!(pad_by(x, value, low, high, interior)),
    ),
];

/// The bounds lie within `x`. `declared` has the sizes of the result that the module knows.
fn slice(
    b: &mut Builder,
    x: Value,
    [start, limit, strides]: [Value; 3],
    declared: Shape,
) -> Result<Value> {
    let dims = b.dims(x)?;
    let starts = scalars(b, start, dims.len())?;
    let limits = scalars(b, limit, dims.len())?;
    let strides = steps(b, strides, dims.len(), 1)?;
    let declared = declared.unwrap_or_default();

    // An axis that is taken to its end needs no limit, and so no computed shape.
    let mut masks = Masks::default();
    let mut ends = limits.clone();
    let mut sizes = Vec::new();
    for (axis, &dim) in dims.iter().enumerate() {
        let reaches_end = dim.known().is_none() && limits[axis] == b.size(dim)?;
        if reaches_end {
            masks.end |= 1 << axis;
            ends[axis] = b.int(0);
        }
        sizes.push(match declared.get(axis) {
            Some(&Dim::Known(size)) => b.int(size),
            _ if reaches_end => b.int(-1),
            _ => b.sub(limits[axis], starts[axis])?,
        });
    }

    let begin = b.vector(&starts)?;
    if strides.iter().all(|&stride| stride == 1) {
        return take_box(b, x, &starts, &sizes);
    }
    let strides = b.ints(&strides.into_iter().map(i64::from).collect::<Vec<_>>());
    let end = b.vector(&ends)?;
    b.emit(masks.to_op(), &[x, begin, end, strides])
}

/// The box lies within `x`. A size of -1 takes the rest of an axis.
fn take_box(b: &mut Builder, x: Value, starts: &[Value], sizes: &[Value]) -> Result<Value> {
    let mut cuts = Vec::new();
    for (axis, dim) in b.dims(x)?.into_iter().enumerate() {
        let takes_rest = b.splat_value(sizes[axis]) == Some(-1.0) || sizes[axis] == b.size(dim)?;
        if !takes_rest || b.splat_value(starts[axis]) != Some(0.0) {
            cuts.push(axis);
        }
    }

    match cuts[..] {
        [] => Ok(x),
        // A gather has a static shape in LiteRT even if the index varies, and the loop passes know it.
        [axis] if b.splat_value(sizes[axis]) == Some(1.0) && b.constant(starts[axis]).is_none() => {
            let row = b.gather(x, starts[axis], axis as i32)?;
            b.expand_dims(row, axis as i64)
        }
        _ => {
            let operands = [x, b.vector(starts)?, b.vector(sizes)?];
            b.emit(Op::Slice, &operands)
        }
    }
}

/// The box lies within `x`.
pub(super) fn take_dims(
    b: &mut Builder,
    x: Value,
    starts: &[Value],
    dims: &[Dim],
) -> Result<Value> {
    let mut sizes = Vec::new();
    for (own, &dim) in b.dims(x)?.into_iter().zip(dims) {
        let takes_all = own == dim && dim.known().is_none();
        sizes.push(if takes_all { b.int(-1) } else { b.size(dim)? });
    }
    take_box(b, x, starts, &sizes)
}

/// The nearest start at which `size` entries fit an axis of `dim`.
pub(super) fn clamped(b: &mut Builder, start: Value, dim: Dim, size: Dim) -> Result<Value> {
    let whole = b.size(dim)?;
    let last = match size {
        _ if size == dim => b.int(0),
        Dim::Known(size) => b.add(whole, -size)?,
        open => {
            let size = b.size(open)?;
            b.sub(whole, size)?
        }
    };

    if start == last || b.splat_value(start) == Some(0.0) {
        return Ok(start);
    }
    if b.splat_value(last) == Some(0.0) {
        return b.full_like(start, 0);
    }
    b.compute(clamp(start, 0, last))
}

/// An `i32` scalar for each axis of `x`.
fn start_indices(b: &mut Builder, x: Value, starts: &[Value]) -> Result<Vec<Value>> {
    ensure!(starts.len() == b.rank(x)?, "it needs a start for each axis");
    let mut scalars = Vec::new();
    for &start in starts {
        let start = b.reshape(start, &[])?;
        scalars.push(as_indices(b, start)?);
    }
    Ok(scalars)
}

fn dynamic_slice(node: &Node, b: &mut Builder) -> Result<Values> {
    let &[x, sizes, ref starts @ ..] = node.operands else {
        bail!("it has too few inputs")
    };
    let dims = b.dims(x)?;
    let sizes = as_dims(b, sizes, dims.len())?;

    let mut starts = start_indices(b, x, starts)?;
    for (axis, start) in starts.iter_mut().enumerate() {
        *start = clamped(b, *start, dims[axis], sizes[axis])?;
    }
    one(take_dims(b, x, &starts, &sizes))
}

/// The amounts are vectors with an entry for each axis.
pub(super) fn pad_by(
    b: &mut Builder,
    x: Value,
    value: Value,
    low: Value,
    high: Value,
    interior: Value,
) -> Result<Value> {
    let rank = b.rank(x)?;
    let [low, high] = [scalars(b, low, rank)?, scalars(b, high, rank)?];
    let margins: Vec<[Value; 2]> = low.into_iter().zip(high).map(<[Value; 2]>::from).collect();
    pad(b, x, value, &margins, &steps(b, interior, rank, 0)?)
}

/// Puts `gaps` copies of the scalar `value` between the entries on each axis, and `margins` before and after them.
/// A negative margin cuts entries off.
pub(super) fn pad(
    b: &mut Builder,
    mut x: Value,
    value: Value,
    margins: &[[Value; 2]],
    gaps: &[i32],
) -> Result<Value> {
    let is_zero = b
        .splat_value(value)
        .is_some_and(|number| number.to_bits() == 0);
    let value = if is_zero { None } else { Some(value) };

    let mut margins = margins.to_vec();
    for (axis, &gap) in gaps.iter().enumerate().filter(|&(_, &gap)| gap > 0) {
        // The last entry gets a gap too, if there is one.
        let size = b.size_on(x, axis as i64)?;
        margins[axis][1] = b.compute(margins[axis][1] - minimum(size, 1) * gap)?;
        x = spread(b, x, axis, gap, value)?;
    }

    let mut added = Vec::new();
    for &margin in margins.iter().flatten() {
        added.push(b.maximum(margin, 0)?);
    }
    if added
        .iter()
        .any(|&margin| b.splat_value(margin) != Some(0.0))
    {
        x = b.pad(x, &added, value)?;
    }

    let mut starts = Vec::new();
    let mut sizes = Vec::new();
    for (axis, &[before, after]) in margins.iter().enumerate() {
        let start = b.sub(added[2 * axis], before)?;
        let cut = b.sub(added[2 * axis + 1], after)?;
        starts.push(start);
        sizes.push(match b.dims(x)?[axis] {
            Dim::Symbol(_) if b.splat_value(cut) == Some(0.0) => b.int(-1),
            dim => {
                let size = b.size(dim)?;
                b.compute(size - start - cut)?
            }
        });
    }
    take_box(b, x, &starts, &sizes)
}

/// Puts `gap` copies of `value`, or zeros, after each entry on `axis`.
fn spread(b: &mut Builder, x: Value, axis: usize, gap: i32, value: Option<Value>) -> Result<Value> {
    let x = b.expand_dims(x, axis as i64 + 1)?;
    let mut margins = vec![b.int(0); 2 * b.rank(x)?];
    margins[2 * axis + 3] = b.int(gap.into());
    let x = b.pad(x, &margins, value)?;

    let dims = b.dims(x)?;
    let groups = dims[..axis].chunks(1).chain([&dims[axis..axis + 2]]);
    b.reshape_groups(x, groups.chain(dims[axis + 2..].chunks(1)))
}
