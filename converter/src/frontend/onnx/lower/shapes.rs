//! Ops that measure, make, reshape and join tensors.

use tflconv_schema::shape::{ShapeError, axis_index};
use tflconv_schema::{DType, Dim, Op};

use super::integers::{are_all, as_sizes, is_computed_from_shapes, known, scalars, widen};
use super::{
    Family, Node, axis_positions, constant_input_or_attr, dims_of_rank, one, require_rank,
};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{OrRefuse, Result, bail, ensure};
use crate::ir::{Constant, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Shape"], shape),
    (&["Size"], |node, b| {
        let [x] = node.inputs()?;
        let count = b.element_count(x)?;
        one(widen(b, count))
    }),
    (&["Reshape"], reshape),
    (&["Flatten"], flatten),
    (&["Squeeze"], squeeze),
    (&["Unsqueeze"], unsqueeze),
    (&["Transpose"], transpose),
    (&["Concat"], |node, b| {
        ensure!(!node.operands.is_empty(), "it has no inputs");
        one(b.concat(node.operands, node.attr("axis")?))
    }),
    (&["Expand"], expand),
    (&["Tile"], |node, b| {
        let [x, repeats] = node.inputs()?;
        let repeats = as_sizes(b, repeats)?;
        b.emit_all(Op::Tile, &[x, repeats])
    }),
    (&["ConstantOfShape"], constant_of_shape),
    (&["Range"], range),
    (&["DepthToSpace"], depth_to_space),
    (&["SpaceToDepth"], |node, b| {
        let [x] = node.inputs()?;
        let op = Op::SpaceToDepth {
            block: node.attr("blocksize")?,
        };
        one(on_image(b, x, op))
    }),
    (&["ReverseSequence"], reverse_sequence),
];

fn shape(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    let bounds = [node.optional::<i64>("start")?, node.optional("end")?];
    let sizes = if bounds == [None, None] || bounds == [Some(0), None] {
        b.shape(x)?
    } else {
        let dims = b.dims(x)?;
        let rank = dims.len() as i64;
        let position =
            |bound: i64| (if bound < 0 { bound + rank } else { bound }).clamp(0, rank) as usize;
        let start = position(bounds[0].unwrap_or(0));
        b.sizes(&dims[start..position(bounds[1].unwrap_or(rank)).max(start)])?
    };
    one(widen(b, sizes))
}

fn reshape(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, shape] = node.inputs()?;
    let zero_copies = !node.flag("allowzero", false)?;
    let is_exported = is_computed_from_shapes(b, shape);
    let shape = as_sizes(b, shape)?;

    // A 0 stands for the size that the input has there. One that an exporter read off a shape is
    // the size of an empty tensor, and stays.
    let mut sizes = scalars(b, shape, "the shape")?;
    for (axis, size) in sizes.iter_mut().enumerate() {
        match known(b, *size) {
            Dim::Known(0) if zero_copies => *size = b.size_on(x, axis as i64)?,
            Dim::Unknown if zero_copies && !is_exported && axis < b.rank(x)? => {
                let own = b.size_on(x, axis as i64)?;
                *size = b.compute(select(equal(*size, 0), own, *size))?;
            }
            _ => {}
        }
    }

    let shape = b.vector(&sizes)?;
    b.emit_all(Op::Reshape, &[x, shape])
}

fn flatten(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    let dims = b.dims(x)?;
    let axis = match node.attr_or("axis", 1)? {
        axis if axis == dims.len() as i64 => dims.len(),
        axis => b.axis(x, axis)?,
    };
    one(b.reshape_groups(x, [&dims[..axis], &dims[axis..]]))
}

fn squeeze(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x], [axes]) = node.inputs_and_options()?;
    let axes = constant_input_or_attr(node, b, axes, "axes")?.unwrap_or_default();
    let axes = axis_positions(b, x, &axes)?
        .into_iter()
        .map(|axis| axis as i32)
        .collect();
    b.emit_all(Op::Squeeze { axes }, &[x])
}

fn unsqueeze(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([mut x], [axes]) = node.inputs_and_options()?;
    let Some(axes) = constant_input_or_attr(node, b, axes, "axes")? else {
        bail!("the axes are missing")
    };

    // The axes are those of the result, so the first must be added first.
    let rank = b.rank(x)? + axes.len();
    let mut positions: Vec<usize> = axes
        .iter()
        .map(|&axis| axis_index(axis, rank).or_refuse())
        .collect::<Result<_>>()?;
    positions.sort_unstable();
    ensure!(
        positions.windows(2).all(|pair| pair[0] != pair[1]),
        "an axis is named twice"
    );
    for position in positions {
        x = b.expand_dims(x, position as i64)?;
    }
    one(Ok(x))
}

fn transpose(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    let order = match node.optional::<Vec<i64>>("perm")? {
        Some(order) => axis_positions(b, x, &order)?,
        None => (0..b.rank(x)?).rev().collect(),
    };
    one(b.transpose(x, &order))
}

/// Unlike BROADCAST_TO, this also broadcasts the shape: a 1 in it keeps the size of the input.
fn expand(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, shape] = node.inputs()?;
    let shape = as_sizes(b, shape)?;
    let mut sizes = scalars(b, shape, "the shape")?;
    let dims = b.dims(x)?;
    while sizes.len() < dims.len() {
        sizes.insert(0, b.int(1));
    }

    for (size, &dim) in sizes.iter_mut().rev().zip(dims.iter().rev()) {
        let own = b.size(dim)?;
        *size = match (known(b, *size), dim) {
            (_, Dim::Known(1)) => *size,
            (Dim::Known(1), _) => own,
            (Dim::Known(wanted), Dim::Known(found)) if wanted != found => {
                return Err(ShapeError(format!(
                    "the sizes {found} and {wanted} do not broadcast"
                )))
                .or_refuse();
            }
            (Dim::Known(_), _) => *size,
            (wanted, _) if wanted.is_same(dim) => own,
            _ => b.compute(select(equal(*size, 1), own, *size))?,
        };
    }

    let shape = b.vector(&sizes)?;
    b.emit_all(Op::BroadcastTo, &[x, shape])
}

fn constant_of_shape(node: &Node, b: &mut Builder) -> Result<Values> {
    let [shape] = node.inputs()?;
    let value = node.attr_or("value", Constant::zero(DType::F32)?)?;
    ensure!(
        value.count() == 1,
        "the value has {} elements",
        value.count()
    );

    let operands = [as_sizes(b, shape)?, b.literal(value.reshaped(&[]))];
    b.emit_all(Op::Fill, &operands)
}

/// RANGE fails where the limit lies behind the start, and ONNX gives no elements there.
fn range(node: &Node, b: &mut Builder) -> Result<Values> {
    let [start, limit, step] = node.inputs()?;
    let start = b.reshape(start, &[])?;
    let limit = b.reshape(limit, &[])?;
    let step = b.reshape(step, &[])?;

    let limit = match b.splat_value(step) {
        Some(step) if step > 0.0 => b.maximum(limit, start)?,
        Some(_) => b.minimum(limit, start)?,
        None => b.compute(select(
            greater(step, 0),
            maximum(limit, start),
            minimum(limit, start),
        ))?,
    };
    b.emit_all(Op::Range, &[start, limit, step])
}

fn reverse_sequence(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, lengths] = node.inputs()?;
    let sequence_axis: i32 = node.attr_or("time_axis", 0)?;
    let batch_axis = node.attr_or("batch_axis", 1)?;
    let lengths = as_sizes(b, lengths)?;

    let steps = b.size_on(x, sequence_axis.into())?;
    if are_all(b, lengths, steps) {
        let axes = b.ints(&[sequence_axis.into()]);
        return b.emit_all(Op::ReverseV2, &[x, axes]);
    }
    b.emit_all(
        Op::ReverseSequence {
            sequence_axis,
            batch_axis,
        },
        &[x, lengths],
    )
}

/// Applies a builtin that wants the channels last.
pub(super) fn on_image(b: &mut Builder, x: Value, op: Op) -> Result<Value> {
    require_rank(b, x, 4, "the input")?;
    let image = b.move_axis(x, 1, 3)?;
    let image = b.emit(op, &[image])?;
    b.move_axis(image, 3, 1)
}

fn depth_to_space(node: &Node, b: &mut Builder) -> Result<Values> {
    let [mut x] = node.inputs()?;
    let block: i32 = node.attr("blocksize")?;
    ensure!(block > 0, "blocksize = {block} is not positive");

    // PyTorch's pixel shuffle has the places of a block side by side, and the builtin the channels.
    if node.choice("mode", &[("DCR", false), ("CRD", true)])? {
        let depth = dims_of_rank::<4>(b, x, "the input")?[1];
        let depth = b.size(depth)?;
        let order = b.iota(depth)?;
        let order = b.reshape(order, &[-1, i64::from(block).pow(2).min(i32::MAX.into())])?;
        let order = b.transpose_matrices(order)?;
        let order = b.reshape(order, &[-1])?;
        x = b.gather(x, order, 1)?;
    }
    one(on_image(b, x, Op::DepthToSpace { block }))
}
