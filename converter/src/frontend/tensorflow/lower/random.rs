//! Random ops with a state of their own. They have TensorFlow's distributions, but not its numbers.

use tflconv_schema::{DType, Op};

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{index_scalar, index_vector};
use crate::error::Result;
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["RandomUniform"], uniform_floats),
    (&["RandomStandardNormal"], |node, b| floats(node, b, normal)),
    (&["TruncatedNormal"], |node, b| {
        floats(node, b, truncated_normal)
    }),
    (&["RandomUniformInt"], integers),
    (&["Multinomial"], multinomial),
    (&["RandomShuffle"], shuffle),
];

/// Draws `f32` numbers of a shape from two seeds. Seeds that are both zero ask for fresh ones.
type Draw = fn(&mut Builder, [i64; 2], Value) -> Result<Value>;

fn seeds(node: &Node) -> Result<[i64; 2]> {
    Ok([node.attr_or("seed", 0)?, node.attr_or("seed2", 0)?])
}

fn floats(node: &Node, b: &mut Builder, draw: Draw) -> Result<Values> {
    let [shape] = node.inputs()?;
    let shape = index_vector(b, shape)?;
    let numbers = draw(b, seeds(node)?, shape)?;
    one(b.cast(numbers, node.attr("dtype")?))
}

fn uniform(b: &mut Builder, [seed, seed2]: [i64; 2], shape: Value) -> Result<Value> {
    b.emit(Op::RandomUniform { seed, seed2 }, &[shape])
}

fn normal(b: &mut Builder, [seed, seed2]: [i64; 2], shape: Value) -> Result<Value> {
    b.emit(Op::RandomStandardNormal { seed, seed2 }, &[shape])
}

fn uniform_floats(node: &Node, b: &mut Builder) -> Result<Values> {
    let [shape] = node.inputs()?;
    let shape = index_vector(b, shape)?;
    let numbers = uniform(b, seeds(node)?, shape)?;

    // Rounding to a narrower type could give 1, so the digits that it lacks are cut off first.
    let dtype = node.attr("dtype")?;
    let numbers = match dtype {
        DType::F16 => floor(numbers * 1024) / 1024,
        DType::Bf16 => floor(numbers * 128) / 128,
        _ => numbers.into(),
    };
    one(b.compute(cast(numbers, dtype)))
}

fn multinomial(node: &Node, b: &mut Builder) -> Result<Values> {
    let [logits, count] = node.inputs()?;
    let [seed, seed2] = seeds(node)?;
    let operands = [b.cast(logits, DType::F32)?, index_scalar(b, count)?];
    let classes = b.emit(Op::Multinomial { seed, seed2 }, &operands)?;
    one(b.cast(classes, node.attr_or("output_dtype", DType::I64)?))
}

/// Sorts the rows by random keys.
fn shuffle(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    let count = b.size_on(x, 0)?;
    let shape = b.vector(&[count])?;
    let keys = uniform(b, seeds(node)?, shape)?;
    let order = b.emit_all(Op::TopKV2, &[keys, count])?[1];
    one(b.gather(x, order, 0))
}

/// A float has only 23 random bits, so several of them make one word of 64, which is then brought into range.
fn integers(node: &Node, b: &mut Builder) -> Result<Values> {
    const PARTS: usize = 4;
    const PART: i32 = 1 << 16;
    let [shape, low, high] = node.inputs()?;
    let dtype = b.dtype(low)?;

    let parts = [b.ints(&[PARTS as i64]), index_vector(b, shape)?];
    let shape = b.concat(&parts, 0)?;
    let draws = uniform(b, seeds(node)?, shape)?;
    let draws = b.compute(cast(draws * PART, DType::I32))?;
    let draws: [Value; PARTS] = b.unpack(draws, 0)?;
    let mut word = cast(draws[0] - PART / 2, DType::I64);
    for &draw in &draws[1..] {
        word = word * PART + cast(draw, DType::I64);
    }

    // An empty range gets the divisor 0, which fails the run.
    let [low, high] = [cast(low, DType::I64), cast(high, DType::I64)];
    let span = &high - &low;
    let divisor = select(less(&low, &high), maximum(&span, 1), 0);
    let mut number = floor_mod(&word, divisor) + &low;

    // A span of 2^63 or more wraps around. A word outside such a range is less than one span beyond it.
    if dtype == DType::I64 {
        let is_inside = less_equal(low, &word) & less(&word, high);
        number = select(
            greater(&span, 0),
            number,
            select(is_inside, &word, &word - &span),
        );
    }
    one(b.compute(cast(number, dtype)))
}

/// The last of several draws that lies within two deviations. They all miss once in five million times.
fn truncated_normal(b: &mut Builder, seeds: [i64; 2], shape: Value) -> Result<Value> {
    const DRAWS: usize = 5;
    let count = b.ints(&[DRAWS as i64]);
    let shape = b.concat(&[count, shape], 0)?;
    let draws = normal(b, seeds, shape)?;

    let mut chosen = Formula::from(0);
    for draw in b.unpack::<DRAWS>(draws, 0)? {
        chosen = select(less(abs(draw), 2), draw, chosen);
    }
    b.compute(chosen)
}
