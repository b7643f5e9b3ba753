//! Ops that measure, make, join, pad and rearrange tensors.

use tflconv_schema::{DType, Dim, Op, Shape};

use super::{Family, Node, one, tensor_lists};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{
    check_declared, constant_integer, constant_list, index_scalar, index_vector, narrow_indices,
};
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Shape", "ShapeN"], shapes),
    (&["Size"], |node, b| {
        let [x] = node.inputs()?;
        let shape = shape(b, x)?;
        let count = b.product(shape)?;
        one(b.cast(count, node.attr_or("out_type", DType::I32)?))
    }),
    (&["Rank"], builtin!(Op::Rank)),
    (&["BroadcastArgs"], builtin!(Op::BroadcastArgs)),
    (&["Fill"], |node, b| {
        let [shape, value] = node.inputs()?;
        let operands = [index_vector(b, shape)?, b.reshape(value, &[])?];
        b.emit_all(Op::Fill, &operands)
    }),
    (&["Empty"], |node, b| {
        // Zeros are as good as any other uninitialised elements.
        node.ignore(&["init"]);
        let [shape] = node.inputs()?;
        one(b.zeros(node.attr("dtype")?, shape))
    }),
    (&["ZerosLike"], recipe!(zeros_like(x))),
    (&["OnesLike"], |node, b| {
        let [x] = node.inputs()?;
        one(b.full_like(x, 1))
    }),
    (&["Range"], recipe!(range(start, limit, step))),
    (&["LinSpace"], recipe!(lin_space(start, stop, count))),
    (&["Reshape"], |node, b| with_vector(node, b, Op::Reshape)),
    (&["EnsureShape"], ensure_shape),
    (&["BroadcastTo"], |node, b| {
        with_vector(node, b, Op::BroadcastTo)
    }),
    (&["Tile"], |node, b| with_vector(node, b, Op::Tile)),
    (&["Transpose"], |node, b| {
        with_vector(node, b, Op::Transpose)
    }),
    (&["ConjugateTranspose"], |node, b| {
        let transposed = with_vector(node, b, Op::Transpose)?[0];
        one(b.conjugate(transposed))
    }),
    (&["ReverseV2"], |node, b| {
        with_vector(node, b, Op::ReverseV2)
    }),
    (&["Reverse"], recipe!(reverse(x, flags))),
    (&["ReverseSequence"], |node, b| {
        let [x, lengths] = node.inputs()?;
        let op = Op::ReverseSequence {
            sequence_axis: b.axis(x, node.attr("seq_dim")?)? as i32,
            batch_axis: b.axis(x, node.attr_or("batch_dim", 0)?)? as i32,
        };
        b.emit_all(op, &[x, lengths])
    }),
    (&["Roll"], recipe!(roll(x, shifts, axes))),
    (&["DataFormatVecPermute"], permute_sizes),
    (&["DataFormatDimMap"], map_axes),
    (&["Squeeze"], |node, b| {
        let axes = node.attr_or("squeeze_dims", Vec::new())?;
        b.emit_all(Op::Squeeze { axes }, node.operands)
    }),
    (&["ExpandDims"], |node, b| {
        let [x, axis] = node.inputs()?;
        let axis = index_scalar(b, axis)?;
        b.emit_all(Op::ExpandDims, &[x, axis])
    }),
    (&["Pack"], |node, b| {
        one(b.pack(node.operands, node.attr_or("axis", 0)?))
    }),
    (&["Concat"], |node, b| {
        concat(b, node.operands.split_first())
    }),
    (&["ConcatV2"], |node, b| {
        concat(b, node.operands.split_last())
    }),
    (&["ParallelConcat"], |node, b| {
        node.ignore(&["shape"]);
        one(b.concat(node.operands, 0))
    }),
    (&["Pad"], |node, b| pad(node, b, Op::Pad)),
    (&["PadV2"], |node, b| pad(node, b, Op::PadV2)),
    (&["MirrorPad"], |node, b| {
        // The mode has no default.
        node.attr::<&str>("mode")?;
        let symmetric = node.choice("mode", &[("REFLECT", false), ("SYMMETRIC", true)])?;
        pad(node, b, Op::MirrorPad { symmetric })
    }),
];

fn shapes(node: &Node, b: &mut Builder) -> Result<Values> {
    let dtype = node.attr_or("out_type", DType::I32)?;
    let mut shapes = Values::new();
    for &x in node.operands {
        let shape = shape(b, x)?;
        shapes.push(b.cast(shape, dtype)?);
    }
    Ok(shapes)
}

/// To TensorFlow, a list is a scalar.
fn shape(b: &mut Builder, x: Value) -> Result<Value> {
    if b[x].ty.list().is_some() {
        Ok(b.ints(&[]))
    } else {
        b.shape(x)
    }
}

fn zeros_like(b: &mut Builder, x: Value) -> Result<Value> {
    if b[x].ty.list().is_some() {
        return tensor_lists::zeros_like(b, x);
    }
    let shape = b.shape(x)?;
    b.zeros(b.dtype(x)?, shape)
}

fn with_vector(node: &Node, b: &mut Builder, op: Op) -> Result<Values> {
    let [x, vector] = node.inputs()?;
    let vector = index_vector(b, vector)?;
    b.emit_all(op, &[x, vector])
}

/// TensorFlow fails on any other shape, so later ops may build on this one.
fn ensure_shape(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    let (Some(declared), Some(ty)) = (node.attr::<Shape>("shape")?, b[x].ty.tensor()) else {
        return one(Ok(x));
    };
    ensure!(
        ty.rank().is_none_or(|rank| rank == declared.len()),
        "{} has another rank",
        b[x].ty
    );
    for (&size, &dim) in ty.shape.iter().flatten().zip(&declared) {
        check_declared(size, dim, "shape")?;
    }

    let mut sizes = Vec::new();
    for (axis, dim) in (0..).zip(declared) {
        if let Dim::Known(size) = dim {
            sizes.push(b.int(size));
        } else {
            let shape = b.shape(x)?;
            sizes.push(b.element(shape, axis)?);
        }
    }
    let shape = b.vector(&sizes)?;
    b.emit_all(Op::Reshape, &[x, shape])
}

fn range(b: &mut Builder, start: Value, limit: Value, step: Value) -> Result<Value> {
    let start = b.reshape(start, &[])?;
    let limit = b.reshape(limit, &[])?;
    let step = b.reshape(step, &[])?;
    let dtype = b.dtype(start)?;
    if dtype.is_integer() {
        return b.emit(Op::Range, &[start, limit, step]);
    }

    // RANGE adds up its steps, whose rounding errors TensorFlow avoids by multiplying.
    let count = b.compute(cast(ceil((limit - start) / step), DType::I32))?;
    let positions = b.iota(count)?;
    b.compute(start + cast(positions, dtype) * step)
}

fn lin_space(b: &mut Builder, start: Value, stop: Value, count: Value) -> Result<Value> {
    let dtype = b.dtype(start)?;
    let count = index_scalar(b, count)?;
    let at = b.iota(count)?;
    let steps = maximum(count - 1, 1);
    let inner = start + cast(at, dtype) * ((stop - start) / cast(&steps, dtype));

    // The last point is exactly `stop`, whatever the rounding.
    b.compute(select(equal(at, steps), stop, inner))
}

fn reverse(b: &mut Builder, x: Value, flags: Value) -> Result<Value> {
    let flags = constant_list(b, flags, "the reversed axes")?;
    ensure!(
        flags.len() == b.rank(x)?,
        "it needs one flag for each axis of {}",
        b[x].ty
    );

    let axes: Vec<i64> = (0..flags.len() as i64)
        .filter(|&axis| flags[axis as usize] != 0)
        .collect();
    let axes = b.ints(&axes);
    b.emit(Op::ReverseV2, &[x, axes])
}

/// From the axis, and the parts.
fn concat(b: &mut Builder, operands: Option<(&Value, &[Value])>) -> Result<Values> {
    let Some((&axis, parts)) = operands else {
        bail!("it has no inputs")
    };
    one(b.concat(parts, constant_integer(b, axis, "the axis")?))
}

fn pad(node: &Node, b: &mut Builder, op: Op) -> Result<Values> {
    let &[x, paddings, ref value @ ..] = node.operands else {
        bail!("it needs at least 2 inputs")
    };
    let paddings = b.cast(paddings, DType::I32)?;

    // More delegates know PAD than PADV2. The bits are compared, since PAD cannot give -0.
    let is_zero = |&value: &Value| b.splat_value(value).map(f64::to_bits) == Some(0);
    if op == Op::PadV2 && value.iter().all(is_zero) {
        return b.emit_all(Op::Pad, &[x, paddings]);
    }
    b.emit_all(op, &[&[x, paddings], value].concat())
}

fn roll(b: &mut Builder, mut x: Value, shifts: Value, axes: Value) -> Result<Value> {
    let shifts = b.reshape(shifts, &[-1])?;
    let axes = b.reshape(axes, &[-1])?;
    check_declared(b.dims(shifts)?[0], b.dims(axes)?[0], "the list of axes")?;

    let rank = b.rank(x)? as i64;
    let axes = narrow_indices(b, axes)?;
    let axes = b.compute(select(less(axes, 0), axes + rank, axes))?;
    let limit = b.int(rank);
    let axes = b.checked_index(axes, limit)?;

    for axis in 0..rank {
        let is_named = b.equal(axes, axis)?;
        if b.splat_value(is_named) == Some(0.0) {
            continue;
        }

        // An empty axis must not divide by zero, and an `i64` shift is reduced before it is narrowed.
        let size = b.size_on(x, axis)?;
        let period = maximum(size, 1);
        let steps = cast(
            floor_mod(shifts, cast(&period, b.dtype(shifts)?)),
            DType::I32,
        );
        let steps = b.compute(select(is_named, steps, 0))?;
        let shift = b.sum(steps, &[0])?;

        let positions = b.iota(size)?;
        let sources = b.compute(floor_mod(positions - shift, period))?;
        x = b.gather(x, sources, axis as i32)?;
    }
    Ok(x)
}

/// The letters of the source's and the destination's layouts.
fn formats<'a>(node: &Node<'a>) -> Result<[&'a str; 2]> {
    Ok([
        node.attr_or("src_format", "NHWC")?,
        node.attr_or("dst_format", "NCHW")?,
    ])
}

/// Where each of the `letters` stands in `format`.
fn places_in(b: &mut Builder, format: &str, letters: &str) -> Result<Value> {
    let places: Option<Vec<i64>> = letters
        .chars()
        .map(|letter| Some(format.find(letter)? as i64))
        .collect();
    match places {
        Some(places) if places.len() == format.len() => Ok(b.ints(&places)),
        _ => bail!("{format:?} is no permutation of {letters:?}"),
    }
}

/// Brings sizes, or pairs of margins, into another layout. They may be those of the spatial axes alone.
fn permute_sizes(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    let [mut from, mut to] = formats(node)?.map(String::from);
    let Dim::Known(count) = b.dims(x)?[b.axis(x, 0)?] else {
        bail!("the number of sizes must be known")
    };
    if count + 2 == from.len() as i64 {
        for format in [&mut from, &mut to] {
            format.retain(|letter| !"NC".contains(letter));
        }
    }
    ensure!(
        count == from.len() as i64,
        "{count} sizes do not fit {from:?}"
    );

    let sources = places_in(b, &from, &to)?;
    one(b.gather(x, sources, 0))
}

fn map_axes(node: &Node, b: &mut Builder) -> Result<Values> {
    let [axes] = node.inputs()?;
    let [from, to] = formats(node)?;
    let places = places_in(b, to, from)?;
    let places = b.cast(places, b.dtype(axes)?)?;
    let axes = b.compute(floor_mod(axes, from.len() as i64))?;
    one(b.gather(places, axes, 0))
}
