//! Stateless random ops, which also serve `tf.random.Generator`. They spell out TensorFlow's generator, and so give its very numbers.

use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::elementary::is_finite;
use crate::build::recipes::operands::{
    constant_integer, gather_in_rows, index_scalar, index_vector,
};
use crate::build::recipes::philox::{Stream, box_muller, double_fractions, joined, unit, unsigned};
use crate::build::recipes::scans::search_sorted;
use crate::error::{Result, bail, ensure};
use crate::ir::{ListOp, Value, Values};

const PHILOX: i32 = 1;

/// Lets the device choose, and the CPU chooses Philox.
const AUTOMATIC: i32 = 3;

/// The steps of the counter that are set aside for each number, where it is not known how many it will take.
const RESERVED: i32 = 256;

pub(super) const LOWERINGS: Family = &[
    (&["StatelessRandomGetKeyCounter"], key_and_counter),
    (&["StatelessRandomGetKeyCounterAlg"], key_and_counter),
    (&["StatelessRandomGetAlg"], |_, b| {
        Ok(smallvec![b.int(PHILOX.into())])
    }),
    (
        &["StatelessRandomUniform", "StatelessRandomUniformV2"],
        |node, b| draw(node, b, DType::F32, uniform),
    ),
    (
        &["StatelessRandomNormal", "StatelessRandomNormalV2"],
        |node, b| draw(node, b, DType::F32, normal),
    ),
    (
        &["StatelessTruncatedNormal", "StatelessTruncatedNormalV2"],
        |node, b| draw(node, b, DType::F32, truncated_normal),
    ),
    (
        &["StatelessRandomUniformInt", "StatelessRandomUniformIntV2"],
        |node, b| draw(node, b, DType::I32, bounded_integers),
    ),
    (
        &[
            "StatelessRandomUniformFullInt",
            "StatelessRandomUniformFullIntV2",
        ],
        |node, b| draw(node, b, DType::U64, any_integers),
    ),
    (&["StatelessMultinomial"], multinomial),
    (&["StatelessShuffle"], shuffle),
    (&["RngReadAndSkip", "RngSkip"], skip),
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

fn check_algorithm(b: &Builder, algorithm: Value) -> Result<()> {
    let algorithm = constant_integer(b, algorithm, "the algorithm")?;
    ensure!(
        matches!(algorithm, PHILOX | AUTOMATIC),
        "only the algorithm Philox is supported"
    );
    Ok(())
}

/// What an op asks of its distribution.
struct Request<'a> {
    stream: Stream,
    count: Value,
    dtype: DType,
    /// The operands after those of the stream.
    parameters: &'a [Value],
}

impl Request<'_> {
    /// One word for each number, or two if that has 64 bits.
    fn words(&self, b: &mut Builder) -> Result<Value> {
        let count = b.mul(self.count, if self.dtype.size() == Some(8) { 2 } else { 1 })?;
        self.stream.words(b, count)
    }

    fn check_single_precision(&self) -> Result<()> {
        ensure!(
            matches!(self.dtype, DType::F32 | DType::F16 | DType::Bf16),
            "numbers of type {} are not supported",
            self.dtype
        );
        Ok(())
    }
}

/// `distribution` gives a vector of at least as many numbers as it is asked for.
fn draw(
    node: &Node,
    b: &mut Builder,
    default_type: DType,
    distribution: fn(&mut Builder, &Request) -> Result<Value>,
) -> Result<Values> {
    let (shape, stream, parameters) = match *node.operands {
        [shape, key, counter, algorithm, ref rest @ ..] if node.op().ends_with("V2") => {
            check_algorithm(b, algorithm)?;
            (shape, Stream::new(b, key, counter)?, rest)
        }
        [shape, seeds, ref rest @ ..] => (shape, Stream::from_seeds(b, seeds)?, rest),
        _ => bail!("it needs a shape and a seed"),
    };

    let shape = index_vector(b, shape)?;
    let request = Request {
        stream,
        count: b.product(shape)?,
        dtype: node.attr_or("dtype", default_type)?,
        parameters,
    };
    let numbers = distribution(b, &request)?;
    let numbers = b.slice_axis(numbers, 0, 0, request.count)?;
    let numbers = b.emit(Op::Reshape, &[numbers, shape])?;
    one(b.cast(numbers, request.dtype))
}

/// The low bits of the words fill the fraction of the type.
fn uniform(b: &mut Builder, request: &Request) -> Result<Value> {
    let words = request.words(b)?;
    let fraction = |count: i32| cast(floor_mod(words, count), DType::F32) / count;
    match request.dtype {
        DType::F32 => b.compute(unit(words)),
        DType::F16 => b.compute(fraction(1 << 10)),
        DType::Bf16 => b.compute(fraction(1 << 7)),
        DType::F64 => {
            // Lowering the exponent divides by 2^52, without arithmetic on doubles.
            let fractions = double_fractions(b, words)?;
            let doubles = b.cast(fractions, DType::F64)?;
            let bits = b.emit(Op::Bitcast { to: DType::I64 }, &[doubles])?;
            let bits = b.compute(maximum(bits - (52i64 << 52), 0))?;
            b.emit(Op::Bitcast { to: DType::F64 }, &[bits])
        }
        other => bail!("numbers of type {other} are not supported"),
    }
}

fn normal(b: &mut Builder, request: &Request) -> Result<Value> {
    request.check_single_precision()?;
    let words = request.words(b)?;
    box_muller(b, words)
}

/// Each group of four has a stretch of the stream to itself, and takes the first numbers there that lie within two
/// deviations. Sixteen have fewer than four such once in 10^14 times.
fn truncated_normal(b: &mut Builder, request: &Request) -> Result<Value> {
    const STEPS: i64 = 4;
    request.check_single_precision()?;

    let groups = b.compute(floor_div(request.count + 3, 4))?;
    let groups = b.iota(groups)?;
    let starts = cast(b.expand_dims(groups, 1)?, DType::I64) * RESERVED;
    let offsets = b.ints(&Vec::from_iter(0..STEPS));
    let steps = b.compute(starts + cast(offsets, DType::I64))?;
    let steps = b.reshape(steps, &[-1])?;

    let words = request.stream.words_at(b, steps)?;
    let candidates = box_muller(b, words)?;
    let candidates = b.reshape(candidates, &[-1, 4 * STEPS])?;

    // Equal keys keep their order.
    let operands = [
        b.compute(cast(less(abs(candidates), 2), DType::I32))?,
        b.int(4),
    ];
    let firsts = b.emit_all(Op::TopKV2, &operands)?[1];
    let numbers = gather_in_rows(b, candidates, firsts)?;
    b.reshape(numbers, &[-1])
}

fn any_integers(b: &mut Builder, request: &Request) -> Result<Value> {
    let words = request.words(b)?;
    match request.dtype {
        DType::I32 | DType::U32 => Ok(words),
        DType::I64 | DType::U64 => joined(b, words),
        other => bail!("numbers of type {other} are not supported"),
    }
}

/// The lower bound plus the remainder of unsigned bits. An empty range gets the divisor 0, which fails the run.
fn bounded_integers(b: &mut Builder, request: &Request) -> Result<Value> {
    let &[low, high] = request.parameters else {
        bail!("it needs two bounds")
    };
    ensure!(
        request.dtype.is_index(),
        "numbers of type {} are not supported",
        request.dtype
    );
    let bits = any_integers(b, request)?;
    let [low, high] = [cast(low, DType::I64), cast(high, DType::I64)];
    let span = &high - &low;

    if request.dtype == DType::I32 {
        let bits = unsigned(b, bits)?;
        return b.compute(floor_mod(bits, maximum(span, 0)) + low);
    }

    // The top bit, which reads as a sign, adds the remainder of 2^63 to that of the other bits.
    let divisor = select(less(&low, high), maximum(&span, 1), 0);
    let has_top = less(bits, 0);
    let of_top = select(&has_top, floor_mod(i64::MAX, &divisor) + 1, 0);
    let of_rest = floor_mod(select(&has_top, bits - i64::MIN, bits), &divisor);
    let remainder = floor_mod(of_rest + (of_top - &divisor), divisor);

    // A span of 2^63 or more reads as negative too, and goes into the bits at most once.
    let wide_remainder = select(has_top & greater_equal(bits, &span), bits - &span, bits);
    b.compute(select(greater(span, 0), remainder, wide_remainder) + low)
}

/// Looks a uniform number up in the running totals of the classes' weights. A logit that is not finite has none.
///
/// TensorFlow keeps the totals in doubles. Floats would drift over a large vocabulary, so here they are integers.
fn multinomial(node: &Node, b: &mut Builder) -> Result<Values> {
    const HEAVIEST: f64 = (1u64 << 38) as f64;
    const FRACTIONS: f64 = (1u64 << 52) as f64;
    let [logits, count, seeds] = node.inputs()?;
    ensure!(b.rank(logits)? == 2, "the logits must be a matrix");

    let logits = b.cast(logits, DType::F32)?;
    let finite = b.compute(select(is_finite(logits), logits, f32::MIN))?;
    let peak = b.reduce(Op::ReduceMax { keep_dims: true }, finite, &[1])?;
    let weights = select(is_finite(logits), exp(finite - peak) * HEAVIEST, 0);
    let weights = b.compute(cast(weights, DType::I64))?;

    let class_axis = b.int(1);
    let running = Op::Cumsum {
        exclusive: false,
        reverse: false,
    };
    let totals = b.emit(running, &[weights, class_axis])?;
    let total = b.reduce(Op::ReduceMax { keep_dims: true }, totals, &[1])?;

    let sizes = [b.size_on(logits, 0)?, index_scalar(b, count)?];
    let draws = b.mul(sizes[0], sizes[1])?;
    let word_count = b.mul(draws, 2)?;
    let words = Stream::from_seeds(b, seeds)?.words(b, word_count)?;
    let fractions = double_fractions(b, words)?;
    let operands = [b.slice_axis(fractions, 0, 0, draws)?, b.vector(&sizes)?];
    let fractions = b.emit(Op::Reshape, &operands)?;

    // Rounding must not carry a point beyond the last class that has a weight.
    let points = cast(fractions, DType::F32) / FRACTIONS * cast(total, DType::F32);
    let points = b.compute(clamp(cast(points, DType::I64), 0, total - 1))?;
    let classes = search_sorted(b, totals, points, Op::LessEqual)?;
    one(b.cast(classes, node.attr_or("output_dtype", DType::I64)?))
}

/// Fisher and Yates: each row in turn trades places with itself or a later one.
fn shuffle(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, key, counter, algorithm] = node.inputs()?;
    check_algorithm(b, algorithm)?;
    if b.rank(x)? == 0 {
        return one(Ok(x));
    }

    let count = b.size_on(x, 0)?;
    let positions = b.iota(count)?;
    let words = Stream::new(b, key, counter)?.words(b, count)?;
    let words = b.gather(words, positions, 0)?;
    let offsets = floor_mod(unsigned(b, words)?, cast(count - positions, DType::I64));
    let partners = b.compute(positions + cast(offsets, DType::I32))?;

    let order = b.list(ListOp::FromTensor, &[positions])?;
    let order = b.repeat(count, &[order], |b, at, state| {
        let partner = b.gather(partners, at, 0)?;
        let own = b.list(ListOp::Get, &[state[0], at])?;
        let other = b.list(ListOp::Get, &[state[0], partner])?;
        let order = b.list(ListOp::Set, &[state[0], partner, own])?;
        Ok(smallvec![b.list(ListOp::Set, &[order, at, other])?])
    })?;
    let order = b.list(ListOp::Stack, &order)?;
    one(b.gather(x, order, 0))
}

/// Moves a generator's state, a counter of 128 bits and then a key, past `count` numbers. `promote` has put the
/// state in place of its handle, and takes the first result for the new one.
fn skip(node: &Node, b: &mut Builder) -> Result<Values> {
    let [state, algorithm, count] = node.inputs()?;
    check_algorithm(b, algorithm)?;
    let used = b.slice_axis(state, 0, 0, 3)?;
    let [low, high, _] = b.unpack(used, 0)?;

    // Less than 2^63 is added, so the low half has wrapped around if its top bit was set and no longer is.
    let count = b.reshape(count, &[])?;
    let next = b.compute(low + cast(count, DType::I64) * RESERVED)?;
    let high = b.compute(high + cast(less(low, 0) & greater_equal(next, 0), DType::I64))?;

    let counter = b.vector(&[next, high])?;
    let start = b.int(0);
    Ok(smallvec![b.update_rows(state, start, counter)?, used])
}
