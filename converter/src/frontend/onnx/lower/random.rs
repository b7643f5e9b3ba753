//! Random ops. They have ONNX's distributions, but not the numbers of any of its runtimes.

use tflconv_schema::{DType, Op};

use super::{Family, Node, one, type_attr};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["RandomNormal", "RandomNormalLike"], |node, b| {
        let (shape, dtype) = shape_and_type(node, b)?;
        let [seed, seed2] = seeds(node)?;
        let numbers = b.emit(Op::RandomStandardNormal { seed, seed2 }, &[shape])?;
        one(b.compute(cast(
            numbers * node.attr_or("scale", 1.0f32)? + node.attr_or("mean", 0.0f32)?,
            dtype,
        )))
    }),
    (&["RandomUniform", "RandomUniformLike"], |node, b| {
        let (shape, dtype) = shape_and_type(node, b)?;
        let low: f32 = node.attr_or("low", 0.0)?;
        let high: f32 = node.attr_or("high", 1.0)?;
        let numbers = uniform(node, b, shape)?;
        one(b.compute(cast(numbers * (high - low) + low, dtype)))
    }),
    (&["Bernoulli"], |node, b| {
        let (shape, dtype) = shape_and_type(node, b)?;
        let [probabilities] = node.inputs()?;
        let numbers = uniform(node, b, shape)?;
        one(b.compute(cast(less(numbers, cast(probabilities, DType::F32)), dtype)))
    }),
    (&["Multinomial"], multinomial),
];

/// Seeds that are both zero ask for fresh ones.
fn seeds(node: &Node) -> Result<[i64; 2]> {
    Ok(match node.optional::<f32>("seed")? {
        Some(seed) => [seed.to_bits().into(), 1],
        None => [0, 0],
    })
}

/// Those of the input, if there is one.
fn shape_and_type(node: &Node, b: &mut Builder) -> Result<(Value, DType)> {
    let (shape, dtype) = match node.inputs_and_options()? {
        ([], [Some(like)]) => (b.shape(like)?, b.dtype(like)?),
        ([], [None]) => {
            let sizes: Vec<i64> = node
                .attr::<Vec<i32>>("shape")?
                .into_iter()
                .map(i64::from)
                .collect();
            (b.ints(&sizes), DType::F32)
        }
    };
    Ok((shape, type_attr(node, "dtype")?.unwrap_or(dtype)))
}

fn uniform(node: &Node, b: &mut Builder, shape: Value) -> Result<Value> {
    let [seed, seed2] = seeds(node)?;
    b.emit(Op::RandomUniform { seed, seed2 }, &[shape])
}

fn multinomial(node: &Node, b: &mut Builder) -> Result<Values> {
    let [logits] = node.inputs()?;
    let [seed, seed2] = seeds(node)?;
    let operands = [
        b.cast(logits, DType::F32)?,
        b.int(node.attr_or("sample_size", 1i32)?.into()),
    ];

    let classes = b.emit(Op::Multinomial { seed, seed2 }, &operands)?;
    one(b.cast(classes, type_attr(node, "dtype")?.unwrap_or(DType::I32)))
}
