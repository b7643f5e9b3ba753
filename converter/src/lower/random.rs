//! Random ops with a state of their own. They have TensorFlow's distributions, but not its numbers.

use tflconv_schema::{DType, Op};

use super::rows::{index_scalar, index_vector};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["RandomUniform"], |node, b| floats(node, b, uniform)),
    (&["RandomStandardNormal"], |node, b| floats(node, b, normal)),
    (&["TruncatedNormal"], |node, b| floats(node, b, truncated_normal)),
    (&["RandomUniformInt"], |node, b| {
        let [shape, low, high] = node.inputs()?;
        let (shape, span) = (index_vector(b, shape)?, high - low);
        let offset = uniform(b, seeds(node)?, shape)? * cast(&span, DType::F32);
        one(b.compute(low + minimum(cast(offset, b.dtype(low)?), span - 1)))
    }),
    (&["Multinomial"], |node, b| {
        let ([logits, count], [seed, seed2]) = (node.inputs()?, seeds(node)?);
        let operands = [b.cast(logits, DType::F32)?, index_scalar(b, count)?];
        let classes = b.emit(Op::Multinomial { seed, seed2 }, &operands)?;
        one(b.cast(classes, node.attr_or("output_dtype", DType::I64)?))
    }),
    (&["RandomShuffle"], |node, b| {
        let [x] = node.inputs()?;
        let count = b.size_on(x, 0)?;
        let shape = b.vector(&[count])?;
        let keys = uniform(b, seeds(node)?, shape)?;
        let order = b.emit_all(Op::TopKV2, &[keys, count])?[1];
        one(b.gather(x, order, 0))
    }),
];

/// Draws `f32` numbers of a shape from two seeds. Seeds that are both zero ask for fresh ones.
type Draw = fn(&mut Builder, [i64; 2], Value) -> Result<Value>;

fn seeds(node: &Node) -> Result<[i64; 2]> {
    Ok([node.attr_or("seed", 0)?, node.attr_or("seed2", 0)?])
}

fn floats(node: &Node, b: &mut Builder, draw: Draw) -> Result<Values> {
    let shape = index_vector(b, node.inputs::<1>()?[0])?;
    let numbers = draw(b, seeds(node)?, shape)?;
    one(b.cast(numbers, node.attr("dtype")?))
}

fn uniform(b: &mut Builder, [seed, seed2]: [i64; 2], shape: Value) -> Result<Value> {
    b.emit(Op::RandomUniform { seed, seed2 }, &[shape])
}

fn normal(b: &mut Builder, [seed, seed2]: [i64; 2], shape: Value) -> Result<Value> {
    b.emit(Op::RandomStandardNormal { seed, seed2 }, &[shape])
}

/// The first of several draws that lies within two deviations. They all miss once in five million times.
fn truncated_normal(b: &mut Builder, seeds: [i64; 2], shape: Value) -> Result<Value> {
    const DRAWS: usize = 5;
    let count = b.ints(&[DRAWS as i64]);
    let shape = b.concat(&[count, shape], 0)?;
    let draws = normal(b, seeds, shape)?;
    let draws: [Value; DRAWS] = b.unpack(draws, 0)?;
    b.compute(draws.into_iter().fold(Formula::from(0), |later, draw| select(less(abs(draw), 2), draw, later)))
}
