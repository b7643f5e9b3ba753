//! Ops that measure, make, join, pad and rearrange tensors.

use tflconv_schema::{DType, Dim, Op, Shape};

use super::rows::{check_declared, constant_integer, constant_list, index_scalar, index_vector};
use super::{Family, Node, one, tensor_lists};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Shape", "ShapeN"], |node, b| {
        let dtype = node.attr_or("out_type", DType::I32)?;
        node.operands
            .iter()
            .map(|&x| shape(b, x).and_then(|shape| b.cast(shape, dtype)))
            .collect()
    }),
    (&["Size"], |node, b| {
        let shape = shape(b, node.inputs::<1>()?[0])?;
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
        node.ignore(&["init"]);
        one(b.zeros(node.attr("dtype")?, node.inputs::<1>()?[0]))
    }),
    (&["ZerosLike"], |node, b| {
        let [x] = node.inputs()?;
        if b[x].ty.list().is_some() {
            return one(tensor_lists::zeros_like(b, x));
        }
        let shape = b.shape(x)?;
        one(b.zeros(b.dtype(x)?, shape))
    }),
    (&["OnesLike"], |node, b| {
        one(b.full_like(node.inputs::<1>()?[0], 1))
    }),
    (&["Range"], range),
    (&["LinSpace"], |node, b| {
        let [start, stop, count] = node.inputs()?;
        let dtype = b.dtype(start)?;
        let count = index_scalar(b, count)?;
        let (at, steps) = (b.iota(count)?, maximum(count - 1, 1));
        let inner = start + cast(at, dtype) * ((stop - start) / cast(&steps, dtype));
        one(b.compute(select(equal(at, steps), stop, inner)))
    }),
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
    (&["Reverse"], |node, b| {
        let [x, flags] = node.inputs()?;
        let flags = constant_list(b, flags, "the reversed axes")?;
        ensure!(
            flags.len() == b.rank(x)?,
            "it needs one flag for each axis of {}",
            b[x].ty
        );
        let axes = b.ints(
            &(0..flags.len() as i64)
                .filter(|&axis| flags[axis as usize] != 0)
                .collect::<Vec<_>>(),
        );
        b.emit_all(Op::ReverseV2, &[x, axes])
    }),
    (&["ReverseSequence"], |node, b| {
        let [x, _lengths] = node.inputs()?;
        let sequence_axis = b.axis(x, node.attr("seq_dim")?)? as i32;
        let batch_axis = b.axis(x, node.attr_or("batch_dim", 0)?)? as i32;
        b.emit_all(
            Op::ReverseSequence {
                sequence_axis,
                batch_axis,
            },
            node.operands,
        )
    }),
    (&["Roll"], roll),
    (&["Squeeze"], |node, b| {
        b.emit_all(
            Op::Squeeze {
                axes: node.attr_or("squeeze_dims", Vec::new())?,
            },
            node.operands,
        )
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

/// To TensorFlow, a list is a scalar.
fn shape(b: &mut Builder, x: Value) -> Result<Value> {
    if b[x].ty.list().is_some() {
        Ok(b.ints(&[]))
    } else {
        b.shape(x)
    }
}

fn with_vector(node: &Node, b: &mut Builder, op: Op) -> Result<Values> {
    let [x, vector] = node.inputs()?;
    let vector = index_vector(b, vector)?;
    b.emit_all(op, &[x, vector])
}

/// TensorFlow fails on any other shape, so later ops may build on this one.
fn ensure_shape(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x], declared) = (node.inputs()?, node.attr::<Shape>("shape")?);
    let Some(declared) = declared.filter(|_| b[x].ty.tensor().is_some()) else {
        return one(Ok(x));
    };
    ensure!(
        b.ty(x)?.rank().is_none_or(|rank| rank == declared.len()),
        "{} has another rank",
        b[x].ty
    );
    for (&size, &dim) in b.ty(x)?.shape.iter().flatten().zip(&declared) {
        check_declared(size, dim, "shape")?;
    }

    let mut sizes = Vec::new();
    for (axis, dim) in (0..).zip(declared) {
        sizes.push(match dim.known() {
            Some(size) => b.int(size),
            None => b.shape(x).and_then(|shape| b.element(shape, axis))?,
        });
    }
    let shape = b.vector(&sizes)?;
    b.emit_all(Op::Reshape, &[x, shape])
}

/// RANGE adds up its steps, whose rounding errors TensorFlow avoids by multiplying.
fn range(node: &Node, b: &mut Builder) -> Result<Values> {
    let [start, limit, step] = node.inputs()?;
    let [start, limit, step] = [
        b.reshape(start, &[])?,
        b.reshape(limit, &[])?,
        b.reshape(step, &[])?,
    ];
    let dtype = b.dtype(start)?;
    if dtype.is_integer() {
        return b.emit_all(Op::Range, &[start, limit, step]);
    }
    let count = b.compute(cast(ceil((limit - start) / step), DType::I32))?;
    let positions = b.iota(count)?;
    one(b.compute(start + cast(positions, dtype) * step))
}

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
    let is_zero = |value: &Value| {
        b.splat_value(*value)
            .is_some_and(|value| value.to_bits() == 0)
    };
    if op == Op::PadV2 && value.iter().all(is_zero) {
        return b.emit_all(Op::Pad, &[x, paddings]);
    }
    b.emit_all(op, &[&[x, paddings], value].concat())
}

fn roll(node: &Node, b: &mut Builder) -> Result<Values> {
    let [mut x, shifts, axes] = node.inputs()?;
    let shifts = b.reshape(shifts, &[-1])?;
    let axes = constant_list(b, axes, "the axes")?;
    ensure!(
        b.dims(shifts)?[0] == Dim::from(axes.len()),
        "it needs one shift for each axis"
    );
    for (entry, axis) in (0..).zip(axes) {
        let shift = b.element(shifts, entry)?;
        let size = b.size_on(x, axis)?;
        let (positions, period) = (b.iota(size)?, maximum(size, 1));
        let shift = cast(floor_mod(shift, cast(&period, b.dtype(shift)?)), DType::I32);
        let sources = b.compute(floor_mod(positions - shift, period))?;
        x = b.gather(x, sources, axis as i32)?;
    }
    one(Ok(x))
}
