//! The random generator Philox 4x32-10, spelled out in builtins. A word of 32 bits is held in an `i32`.

use std::f64::consts::TAU;

use tflconv_schema::{DType, Op};

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{Constant, Value};

pub(crate) struct Stream {
    /// A vector of two words.
    pub key: Value,
    /// A vector of four words, the lowest first.
    pub counter: Value,
}

impl Stream {
    /// From a key of one 64-bit integer, and a counter of two.
    pub fn new(b: &mut Builder, key: Value, counter: Value) -> Result<Self> {
        Ok(Self {
            key: words_of(b, key)?,
            counter: words_of(b, counter)?,
        })
    }

    /// The stream of a seeded builtin, from the `i64` vector of one element that says how far it has come.
    pub fn at(b: &mut Builder, seeds: [i64; 2], position: Value) -> Result<Self> {
        let [key, high] =
            seeds.map(|seed| b.literal(Constant::from_integers(DType::I64, &[1], [seed])));
        let counter = b.concat(&[position, high], 0)?;
        Self::new(b, key, counter)
    }

    /// The stream of a stateless op. Its two seeds are scrambled first, so that similar ones give unlike streams.
    pub fn from_seeds(b: &mut Builder, seeds: Value) -> Result<Self> {
        let seeds = b.cast(seeds, DType::I64)?;
        let seeds = words_of(b, seeds)?;
        let seeds = b.unpack(seeds, 0)?;
        let fixed_key = [b.int(0x3EC8_F720), b.int(0x0246_1E29)];
        let mixed = scramble(b, seeds, fixed_key)?;

        let zero = b.int(0);
        Ok(Self {
            key: b.vector(&mixed[..2])?,
            counter: b.vector(&[zero, zero, mixed[2], mixed[3]])?,
        })
    }

    /// At least `count` words, four for each value of the counter.
    pub fn words(&self, b: &mut Builder, count: Value) -> Result<Value> {
        let blocks = b.compute(floor_div(count + 3, 4))?;
        let steps = b.iota(blocks)?;
        self.words_at(b, steps)
    }

    /// The four words for each of a vector of steps from the counter, in one vector.
    pub fn words_at(&self, b: &mut Builder, steps: Value) -> Result<Value> {
        let key = b.unpack(self.key, 0)?;
        let [_, _, third, fourth] = b.unpack(self.counter, 0)?;

        // The two low words count as one `i64`, which carries from the first into the second.
        let start = b.slice_axis(self.counter, 0, 0, 2)?;
        let start = bitcast(b, start, DType::I64)?;
        let [first, second] = halves(b, start + cast(steps, DType::I64))?;

        let words = scramble(b, [first, second, third, fourth], key)?;
        let words = b.pack(&words, -1)?;
        b.reshape(words, &[-1])
    }
}

fn bitcast(b: &mut Builder, x: Value, to: DType) -> Result<Value> {
    b.emit(Op::Bitcast { to }, &[x])
}

/// Words as the `i64` numbers from 0 to 2^32 - 1.
pub(crate) fn unsigned(b: &mut Builder, words: Value) -> Result<Value> {
    let words = bitcast(b, words, DType::U32)?;
    b.cast(words, DType::I64)
}

/// Each pair of words as one `i64`, of which the first word is the low half.
pub(crate) fn joined(b: &mut Builder, words: Value) -> Result<Value> {
    let pairs = b.reshape(words, &[-1, 2])?;
    bitcast(b, pairs, DType::I64)
}

/// The 52 bits of each pair of words that make the fraction of a double, as an `i64`.
pub(crate) fn double_fractions(b: &mut Builder, words: Value) -> Result<Value> {
    let pairs = b.reshape(words, &[-1, 2])?;
    let [high, low] = b.unpack(pairs, 1)?;
    let low = unsigned(b, low)?;
    b.compute(cast(floor_mod(high, 1 << 20), DType::I64) * (1i64 << 32) + low)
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
        let [low0, high0] = halves(b, first * MULTIPLIERS[0])?;
        let [low1, high1] = halves(b, third * MULTIPLIERS[1])?;

        let mixed0 = b.compute(xor(xor(high1, words[1]), key[0]))?;
        let mixed1 = b.compute(xor(xor(high0, words[3]), key[1]))?;
        words = [mixed0, low1, mixed1, low0];

        for (word, step) in key.iter_mut().zip(KEY_STEPS) {
            *word = b.add(*word, step as i32)?;
        }
    }
    Ok(words)
}

/// The low bits of a word as the fraction of a float in `[0, 1)`.
pub(crate) fn unit(words: Value) -> Formula {
    const FRACTIONS: i32 = 1 << 23;
    cast(floor_mod(words, FRACTIONS), DType::F32) / FRACTIONS
}

/// Two normally distributed floats from each pair of words.
pub(crate) fn box_muller(b: &mut Builder, words: Value) -> Result<Value> {
    let pairs = b.reshape(words, &[-1, 2])?;
    let [first, second] = b.unpack(pairs, 1)?;
    let radius = sqrt(-2 * log(maximum(unit(first), 1e-7)));
    let angle = unit(second) * TAU;
    let pairs = b.compute_parts([sin(&angle) * &radius, cos(angle) * radius])?;
    let pairs = b.pack(&pairs, 1)?;
    b.reshape(pairs, &[-1])
}
