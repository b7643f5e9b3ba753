//! Stateless random ops. They spell out the generator Philox 4x32-10, and so give TensorFlow's very numbers.
//!
//! A word of 32 bits is held in an `i32`.

use std::f64::consts::TAU;

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::rows::{constant_integer, index_vector};
use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::{Result, bail, ensure};
use crate::ir::{Constant, Value, Values};

const PHILOX: i32 = 1;
/// Lets the device choose, and the CPU chooses Philox.
const AUTOMATIC: i32 = 3;

pub(super) const LOWERINGS: Family = &[
    (
        &[
            "StatelessRandomGetKeyCounter",
            "StatelessRandomGetKeyCounterAlg",
        ],
        |node, b| {
            let Stream { key, counter } = Stream::from_seed(b, node.inputs::<1>()?[0])?;
            let key = b.reshape(key, &[1, 2])?;
            let counter = b.reshape(counter, &[2, 2])?;
            Ok(smallvec![
                bitcast(b, key, DType::U64)?,
                bitcast(b, counter, DType::U64)?,
                b.int(PHILOX.into())
            ])
        },
    ),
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
        |node, b| {
            draw(node, b, DType::I32, |b, words, bounds| {
                let &[low, high] = bounds else {
                    bail!("it needs two bounds")
                };
                let words = unsigned(b, words)?;
                let low = cast(low, DType::I64);
                let high = cast(high, DType::I64);
                // An empty range gets the divisor 0, which fails the run.
                b.compute(cast(
                    floor_mod(words, maximum(high - &low, 0)) + low,
                    DType::I32,
                ))
            })
        },
    ),
];

fn bitcast(b: &mut Builder, x: Value, to: DType) -> Result<Value> {
    b.emit(Op::Bitcast { to }, &[x])
}

fn unsigned(b: &mut Builder, words: Value) -> Result<Value> {
    let words = bitcast(b, words, DType::U32)?;
    b.cast(words, DType::I64)
}

/// The words of 64-bit integers in one vector, the low one of each first.
fn words_of(b: &mut Builder, x: Value) -> Result<Value> {
    let words = bitcast(b, x, DType::I32)?;
    b.reshape(words, &[-1])
}

/// The low and the high words of 64-bit integers.
fn halves(b: &mut Builder, x: impl Into<Formula>) -> Result<[Value; 2]> {
    let x = b.compute(x)?;
    let words = bitcast(b, x, DType::I32)?;
    b.unpack(words, -1)
}

/// Ten rounds that scramble four words under a key of two.
fn scramble(b: &mut Builder, mut words: [Value; 4], mut key: [Value; 2]) -> Result<[Value; 4]> {
    const MULTIPLIERS: [i64; 2] = [0xD251_1F53, 0xCD9E_8D57];
    const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
    for _ in 0..10 {
        let first = unsigned(b, words[0])?;
        let third = unsigned(b, words[2])?;
        let ([low0, high0], [low1, high1]) = (
            halves(b, first * MULTIPLIERS[0])?,
            halves(b, third * MULTIPLIERS[1])?,
        );
        let mixed = b.compute_parts([
            xor(xor(high1, words[1]), key[0]),
            xor(xor(high0, words[3]), key[1]),
        ])?;
        words = [mixed[0], low1, mixed[1], low0];
        key = [
            b.add(key[0], KEY_STEPS[0] as i32)?,
            b.add(key[1], KEY_STEPS[1] as i32)?,
        ];
    }
    Ok(words)
}

/// Vectors of two and of four words.
pub(crate) struct Stream {
    key: Value,
    counter: Value,
}

impl Stream {
    /// The stream of a seeded builtin, from the `i64` vector of one element that says how far it has come.
    pub fn at(b: &mut Builder, [seed, seed2]: [i64; 2], position: Value) -> Result<Self> {
        let [key, high] =
            [seed, seed2].map(|seed| b.literal(Constant::from_integers(DType::I64, &[1], [seed])));
        let counter = b.concat(&[position, high], 0)?;
        Ok(Self {
            key: words_of(b, key)?,
            counter: words_of(b, counter)?,
        })
    }
    fn from_seed(b: &mut Builder, seed: Value) -> Result<Self> {
        let seed = b.cast(seed, DType::I64)?;
        let fixed_key = [b.int(0x3EC8_F720), b.int(0x0246_1E29)];
        let seed = words_of(b, seed)?;
        let (seed, zero) = (b.unpack(seed, 0)?, b.int(0));
        let mixed = scramble(b, seed, fixed_key)?;
        Ok(Self {
            key: b.vector(&mixed[..2])?,
            counter: b.vector(&[zero, zero, mixed[2], mixed[3]])?,
        })
    }

    /// At least `count` words, four for each value of the counter.
    pub fn words(&self, b: &mut Builder, count: Value) -> Result<Value> {
        let blocks = b.compute(floor_div(count + 3, 4))?;
        let key = b.unpack(self.key, 0)?;
        let [_, _, third, fourth] = b.unpack(self.counter, 0)?;
        let start = b.slice_axis(self.counter, 0, 0, 2)?;
        let start = bitcast(b, start, DType::I64)?;
        let steps = b.iota(blocks)?;
        let [first, second] = halves(b, start + cast(steps, DType::I64))?;
        let words = scramble(b, [first, second, third, fourth], key)?;
        let words = b.pack(&words, -1)?;
        b.reshape(words, &[-1])
    }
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
            (
                shape,
                Stream {
                    key: words_of(b, key)?,
                    counter: words_of(b, counter)?,
                },
                rest,
            )
        }
        [shape, seed, ref rest @ ..] => (shape, Stream::from_seed(b, seed)?, rest),
        _ => bail!("it needs a shape and a seed"),
    };
    let shape = index_vector(b, shape)?;
    let count = b.product(shape)?;
    let words = stream.words(b, count)?;
    let numbers = convert(b, words, rest)?;
    let numbers = b.slice_axis(numbers, 0, 0, count)?;
    one(b.emit(Op::Reshape, &[numbers, shape]))
}

/// The low bits of a word as the fraction of a float in `[0, 1)`.
pub(crate) fn unit(words: Value) -> Formula {
    const FRACTIONS: i32 = 1 << 23;
    cast(floor_mod(words, FRACTIONS), DType::F32) / FRACTIONS
}

pub(crate) fn box_muller(b: &mut Builder, words: Value) -> Result<Value> {
    let pairs = b.reshape(words, &[-1, 2])?;
    let [first, second] = b.unpack(pairs, 1)?;
    let radius = sqrt(-2 * log(maximum(unit(first), 1e-7)));
    let angle = unit(second) * TAU;
    let pairs = b.compute_parts([sin(&angle) * &radius, cos(angle) * radius])?;
    let pairs = b.pack(&pairs, 1)?;
    b.reshape(pairs, &[-1])
}
