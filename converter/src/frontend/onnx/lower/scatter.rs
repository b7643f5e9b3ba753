//! Ops that write at indices.

use tflconv_schema::{Dim, Op};

use super::gather::{coordinates, flat_positions};
use super::integers::as_indices;
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::scatter::{Combine, Scatter, scatter_nd};
use crate::error::{Result, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Scatter", "ScatterElements"], |node, b| {
        let [x, indices, updates] = node.inputs()?;
        let axis = b.axis(x, node.attr_or("axis", 0)?)?;
        one(scatter_elements(
            b,
            x,
            indices,
            updates,
            axis,
            combine(node)?,
        ))
    }),
    (&["ScatterND"], scatter_rows),
    (&["TensorScatter"], update_cache),
];

fn combine(node: &Node) -> Result<Combine> {
    node.choice(
        "reduction",
        &[
            ("none", Combine::Replace),
            ("add", Combine::Add),
            ("max", Combine::Maximum),
            ("min", Combine::Minimum),
        ],
    )
}

fn scatter_elements(
    b: &mut Builder,
    x: Value,
    indices: Value,
    updates: Value,
    axis: usize,
    combine: Combine,
) -> Result<Value> {
    let positions = flat_positions(b, x, indices, axis)?;
    let updates = b.reshape_to(updates, &b.dims(positions)?)?;
    let scatter = Scatter::of_rows(
        b.reshape(x, &[-1])?,
        b.reshape(positions, &[-1])?,
        b.reshape(updates, &[-1])?,
    );

    let flat = scatter.apply(b, combine)?;
    b.reshape_to(flat, &b.dims(x)?)
}

fn scatter_rows(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, indices, updates] = node.inputs()?;
    let combine = combine(node)?;
    let (coordinates, depth) = coordinates(b, x, indices, 0)?;

    // PyTorch writes `x[a:b] = y` as a scatter to every coordinate of that box.
    let mut dims = b.dims(x)?;
    if combine == Combine::Replace
        && let Some(points) = b.constant_integers(coordinates)
        && let Some(ranges) = as_box(&points, &dims[..depth])
    {
        let mut start = vec![0; dims.len()];
        for (axis, range) in ranges.into_iter().enumerate() {
            start[axis] = range.start;
            dims[axis] = Dim::Known(range.end - range.start);
        }
        let operands = [x, b.reshape_to(updates, &dims)?, b.ints(&start)];
        return b.emit_all(Op::DynamicUpdateSlice, &operands);
    }
    one(scatter_nd(b, x, coordinates, updates, combine))
}

/// The range on each axis, if `points` are those of a box within `dims`, in row-major order.
fn as_box(points: &[i64], dims: &[Dim]) -> Option<Vec<std::ops::Range<i64>>> {
    let first = points.get(..dims.len()).filter(|first| !first.is_empty())?;
    let last = &points[points.len() - dims.len()..];
    let ranges: Vec<_> = first
        .iter()
        .zip(last)
        .map(|(&first, &last)| first..last + 1)
        .collect();
    for (range, dim) in ranges.iter().zip(dims) {
        if range.is_empty() || range.start < 0 || range.end > dim.known()? {
            return None;
        }
    }

    for (number, point) in points.chunks(dims.len()).enumerate() {
        let mut rest = number as i64;
        for (range, &coordinate) in ranges.iter().zip(point).rev() {
            let length = range.end - range.start;
            if coordinate != range.start + rest % length {
                return None;
            }
            rest /= length;
        }
        if rest != 0 {
            return None;
        }
    }
    Some(ranges)
}

/// Writes each sample's new keys or values into its cache, from a position of its own on.
fn update_cache(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([cache, update], [starts]) = node.inputs_and_options()?;
    let axis = b.axis(cache, node.attr_or("axis", -2)?)?;
    ensure!(axis > 0, "the axis must not be that of the batch");
    let rank = b.rank(cache)?;

    let steps = b.positions(update, axis as i64)?;
    let mut places = Formula::from(b.align_left(steps, rank - axis)?);
    if let Some(starts) = starts {
        let starts = as_indices(b, starts)?;
        places = places + b.align_left(starts, rank)?;
    }
    if node.choice("mode", &[("linear", false), ("circular", true)])? {
        places = floor_mod(places, b.size_on(cache, axis as i64)?);
    }

    let places = b.compute(places)?;
    let places = b.broadcast_to(places, &b.dims(update)?)?;
    one(scatter_elements(
        b,
        cache,
        places,
        update,
        axis,
        Combine::Replace,
    ))
}
