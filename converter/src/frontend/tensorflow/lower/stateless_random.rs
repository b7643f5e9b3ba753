//! Stateless random ops. They spell out TensorFlow's generator, and so give its very numbers.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::{constant_integer, index_vector};
use crate::build::recipes::philox::{Stream, box_muller, unit, unsigned};
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

const PHILOX: i32 = 1;

/// Lets the device choose, and the CPU chooses Philox.
const AUTOMATIC: i32 = 3;

pub(super) const LOWERINGS: Family = &[
    (&["StatelessRandomGetKeyCounter"], key_and_counter),
    (&["StatelessRandomGetKeyCounterAlg"], key_and_counter),
    (&["StatelessRandomGetAlg"], |_, b| {
        Ok(smallvec![b.int(PHILOX.into())])
    }),
    (
        &["StatelessRandomUniform", "StatelessRandomUniformV2"],
        |node, b| draw(node, b, DType::F32, |b, words, _| b.compute(unit(words))),
    ),
    (
        &["StatelessRandomNormal", "StatelessRandomNormalV2"],
        |node, b| draw(node, b, DType::F32, |b, words, _| box_muller(b, words)),
    ),
    (
        &["StatelessRandomUniformInt", "StatelessRandomUniformIntV2"],
        |node, b| draw(node, b, DType::I32, bounded_integers),
    ),
];

fn key_and_counter(node: &Node, b: &mut Builder) -> Result<Values> {
    const JOIN_WORDS: Op = Op::Bitcast { to: DType::U64 };
    let [seeds] = node.inputs()?;
    let stream = Stream::from_seeds(b, seeds)?;

    let key = b.reshape(stream.key, &[1, 2])?;
    let counter = b.reshape(stream.counter, &[2, 2])?;
    let key = b.emit(JOIN_WORDS, &[key])?;
    let counter = b.emit(JOIN_WORDS, &[counter])?;
    Ok(smallvec![key, counter, b.int(PHILOX.into())])
}

/// `convert` makes a number of `dtype` from each word, given any further operands.
fn draw(
    node: &Node,
    b: &mut Builder,
    dtype: DType,
    convert: fn(&mut Builder, Value, &[Value]) -> Result<Value>,
) -> Result<Values> {
    ensure!(
        node.attr_or("dtype", DType::F32)? == dtype,
        "only numbers of type {dtype} are supported"
    );
    let (shape, stream, rest) = match *node.operands {
        [shape, key, counter, algorithm, ref rest @ ..] if node.op().ends_with("V2") => {
            let algorithm = constant_integer(b, algorithm, "the algorithm")?;
            ensure!(
                matches!(algorithm, PHILOX | AUTOMATIC),
                "only the algorithm Philox is supported"
            );
            (shape, Stream::new(b, key, counter)?, rest)
        }
        [shape, seeds, ref rest @ ..] => (shape, Stream::from_seeds(b, seeds)?, rest),
        _ => bail!("it needs a shape and a seed"),
    };

    let shape = index_vector(b, shape)?;
    let count = b.product(shape)?;
    let words = stream.words(b, count)?;
    let numbers = convert(b, words, rest)?;

    // Words come in fours, so there may be too many.
    let numbers = b.slice_axis(numbers, 0, 0, count)?;
    one(b.emit(Op::Reshape, &[numbers, shape]))
}

fn bounded_integers(b: &mut Builder, words: Value, bounds: &[Value]) -> Result<Value> {
    let &[low, high] = bounds else {
        bail!("it needs two bounds")
    };
    let words = unsigned(b, words)?;
    let low = cast(low, DType::I64);
    let high = cast(high, DType::I64);

    // An empty range gets the divisor 0, which fails the run.
    let span = maximum(high - &low, 0);
    b.compute(cast(floor_mod(words, span) + low, DType::I32))
}
