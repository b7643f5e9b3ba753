//! Elementwise arithmetic, comparisons and casts. StableHLO gives each a result for all operands, where a builtin
//! may fail or leave it to the CPU.

use tflconv_schema::{DType, Op};

use super::bits::{on_signed, reinterpret, signed};
use super::{Family, Node, complex, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::elementary::{expm1, is_finite, log1p, sign_or_nan, tan, truncated_mod};
use crate::error::{Result, bail};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["add"], |node, b| {
        wrapping(node, b, Op::ADD, Op::LogicalOr)
    }),
    (&["subtract"], |node, b| {
        wrapping(node, b, Op::SUB, Op::NotEqual)
    }),
    (&["multiply"], |node, b| {
        wrapping(node, b, Op::MUL, Op::LogicalAnd)
    }),
    (&["negate"], |node, b| {
        one(on_signed(b, node.inputs()?, |b, [x]| b.compute(-x)))
    }),
    (&["divide"], recipe!(divide(x, y))),
    (&["remainder"], recipe!(remainder(x, y))),
    (&["power"], |node, b| {
        let [x, y] = node.inputs()?;
        if b.dtype(x)?.is_complex() {
            return one(complex::power(b, x, y));
        }
        b.emit_all(Op::Pow, &[x, y])
    }),
    (&["maximum"], recipe!(larger(x, y))),
    (&["minimum"], recipe!(smaller(x, y))),
    (&["clamp"], |node, b| {
        let [low, x, high] = node.inputs()?;
        let x = larger(b, x, low)?;
        one(smaller(b, x, high))
    }),
    (&["abs"], |node, b| {
        let [x] = node.inputs()?;
        let op = if b.dtype(x)?.is_complex() {
            Op::ComplexAbs
        } else {
            Op::Abs
        };
        b.emit_all(op, &[x])
    }),
    (&["sign"], recipe!(sign_or_nan(x))),
    (&["floor"], builtin!(Op::Floor)),
    (&["ceil"], builtin!(Op::Ceil)),
    (&["round_nearest_even"], builtin!(Op::Round)),
    (
        &["round_nearest_afz"],
        formula!(|x| round_away_from_zero(x)),
    ),
    (&["sqrt"], builtin!(Op::Sqrt)),
    (&["rsqrt"], |node, b| {
        real_or_complex(node, b, Op::Rsqrt, complex::inverse_root)
    }),
    (&["cbrt"], |node, b| {
        let [x] = node.inputs()?;
        let magnitude = b.compute(abs(x))?;
        let root = b.binary(Op::Pow, magnitude, 1.0 / 3.0)?;
        one(b.compute(sign(x) * root))
    }),
    (&["exponential"], builtin!(Op::Exp)),
    (&["exponential_minus_one"], formula!(|x| expm1(x))),
    (&["log"], builtin!(Op::Log)),
    (&["log_plus_one"], formula!(|x| log1p(x))),
    (&["logistic"], builtin!(Op::Logistic)),
    (&["tanh"], |node, b| {
        real_or_complex(node, b, Op::Tanh, complex::hyperbolic_tangent)
    }),
    (&["sine"], |node, b| {
        real_or_complex(node, b, Op::Sin, complex::sine)
    }),
    (&["cosine"], |node, b| {
        real_or_complex(node, b, Op::Cos, complex::cosine)
    }),
    (&["tan"], formula!(|x| tan(x))),
    (&["atan2"], recipe!(Builder::atan2(y, x))),
    (&["is_finite"], formula!(|x| is_finite(x))),
    (&["complex"], |node, b| one(b.complex(node.inputs()?))),
    (&["real"], |node, b| part(node, b, 0)),
    (&["imag"], |node, b| part(node, b, 1)),
    (&["compare"], compare),
    (&["select"], builtin!(Op::SelectV2)),
    (&["convert"], |node, b| {
        let [x] = node.inputs()?;
        one(convert(b, x, node.attr("type")?))
    }),
    (&["reduce_precision"], reduce_precision),
];

fn real_or_complex(
    node: &Node,
    b: &mut Builder,
    real: Op,
    complex: fn(&mut Builder, Value) -> Result<Value>,
) -> Result<Values> {
    let [x] = node.inputs()?;
    if b.dtype(x)?.is_complex() {
        return one(complex(b, x));
    }
    b.emit_all(real, &[x])
}

/// An op that wraps around on integers, and is `logical` on booleans.
fn wrapping(node: &Node, b: &mut Builder, op: Op, logical: Op) -> Result<Values> {
    let [x, y] = node.inputs()?;
    if b.dtype(x)? == DType::Bool {
        return b.emit_all(logical, &[x, y]);
    }
    one(on_signed(b, [x, y], |b, operands| b.emit(op, &operands)))
}

/// Whether an integer divisor is certain to be neither 0 nor -1, on which a CPU traps.
fn is_safe_divisor(b: &Builder, y: Value) -> bool {
    b.constant_integers(y).is_some_and(|divisors| {
        divisors
            .iter()
            .all(|&divisor| divisor != 0 && divisor != -1)
    })
}

/// An integer over zero has all bits set.
fn divide(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    let dtype = b.dtype(x)?;
    if !dtype.is_integer() || is_safe_divisor(b, y) {
        return b.div(x, y);
    }
    if dtype.is_unsigned() {
        return b.compute(select(equal(y, 0), -1, x / maximum(y, 1)));
    }

    let quotient = x / select(equal(y, 0) | equal(y, -1), 1, y);
    b.compute(select(equal(y, 0), -1, select(equal(y, -1), -x, quotient)))
}

/// The remainder of an integer over zero is that integer.
fn remainder(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    let dtype = b.dtype(x)?;
    if !dtype.is_integer() {
        return truncated_mod(b, x, y);
    }
    if dtype.is_unsigned() {
        return b.compute(select(equal(y, 0), x, floor_mod(x, maximum(y, 1))));
    }

    let quotient = divide(b, x, y)?;
    b.compute(x - quotient * y)
}

fn larger(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    // JAX's `max` starts from minus infinity, and its softmax does so twice.
    for [kept, other] in [[x, y], [y, x]] {
        let keeps_shape = b.rank(other)? == 0 || b[kept].ty == b[other].ty;
        if keeps_shape && b.splat_value(other) == Some(f64::NEG_INFINITY) {
            return Ok(kept);
        }
    }
    match b.dtype(x)? {
        DType::Bool => b.compute(x | y),
        _ => b.maximum(x, y),
    }
}

fn smaller(b: &mut Builder, x: Value, y: Value) -> Result<Value> {
    match b.dtype(x)? {
        DType::Bool => b.compute(x & y),
        _ => b.minimum(x, y),
    }
}

/// Adding a half before the floor would round up the largest number below a half.
fn round_away_from_zero(x: Value) -> Formula {
    let whole = floor(abs(x));
    sign(x) * select(greater_equal(abs(x) - &whole, 0.5), &whole + 1, whole)
}

/// The real or the imaginary part, which a real number has too.
fn part(node: &Node, b: &mut Builder, index: usize) -> Result<Values> {
    let [z] = node.inputs()?;
    let parts = if b.dtype(z)?.is_complex() {
        b.parts(z)?
    } else {
        [z, b.full_like(z, 0)?]
    };
    one(Ok(parts[index]))
}

fn compare(node: &Node, b: &mut Builder) -> Result<Values> {
    let op = match node.attr("comparison_direction")? {
        "EQ" => Op::Equal,
        "NE" => Op::NotEqual,
        "GE" => Op::GreaterEqual,
        "GT" => Op::Greater,
        "LE" => Op::LessEqual,
        "LT" => Op::Less,
        other => bail!("comparison_direction = {other} is not supported"),
    };
    let is_total = node.attr_or("compare_type", "")? == "TOTALORDER";

    let mut operands: [Value; 2] = node.inputs()?;
    for x in &mut operands {
        match b.dtype(*x)? {
            dtype if dtype.is_float() && is_total => *x = total_order(b, *x)?,
            // No kernel compares these. Flipping the top bit keeps their order as signed numbers.
            DType::U64 => {
                let bits = signed(b, *x)?;
                *x = b.compute(xor(bits, i64::MIN))?;
            }
            _ => {}
        }
    }
    b.emit_all(op, &operands)
}

/// Integers that are ordered as the floats are, with -0 below 0 and a NaN beyond the infinity of its sign.
pub(super) fn total_order(b: &mut Builder, x: Value) -> Result<Value> {
    let (bits, magnitude) = if b.dtype(x)? == DType::F64 {
        (reinterpret(b, x, DType::I64)?, i64::MAX)
    } else {
        let x = b.cast(x, DType::F32)?;
        (reinterpret(b, x, DType::I32)?, i32::MAX.into())
    };
    b.compute(select(less(bits, 0), xor(bits, magnitude), bits))
}

pub(super) fn convert(b: &mut Builder, x: Value, to: DType) -> Result<Value> {
    let from = b.dtype(x)?;
    if from.is_integer() && to.is_integer() && from.size() == to.size() {
        return reinterpret(b, x, to);
    }
    if from.is_float() && to.is_integer() && to != DType::U64 {
        return saturate(b, x, to);
    }
    b.cast(x, to)
}

/// A float beyond the range of an integer type becomes the end of that range, and a NaN zero.
fn saturate(b: &mut Builder, mut x: Value, to: DType) -> Result<Value> {
    if b.dtype(x)? != DType::F64 {
        x = b.cast(x, DType::F32)?;
    }
    let magnitude_bits =
        8 * to.size().expect("integers have a size") as u32 - u32::from(!to.is_unsigned());
    let highest = i64::MAX >> (63 - magnitude_bits);
    let lowest = if to.is_unsigned() { 0 } else { -highest - 1 };

    let raised = maximum(select(equal(x, x), x, 0), lowest);
    if magnitude_bits < f32::MANTISSA_DIGITS {
        return b.compute(cast(minimum(raised, highest), to));
    }

    // No float holds the highest integer, but one holds the next. What the cast makes of that is not used.
    let is_beyond = greater_equal(x, highest as f64 + 1.0);
    b.compute(select(is_beyond, highest, cast(raised, to)))
}

/// Rounds to a shorter float, and keeps the type.
pub(super) fn reduce_precision(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x] = node.inputs()?;
    let dtype = b.dtype(x)?;
    let bits: (i64, i64) = (node.attr("exponent_bits")?, node.attr("mantissa_bits")?);

    let rounded = match (bits, dtype) {
        ((11.., 52..), _)
        | ((8.., 23..), DType::F32)
        | ((8.., 7..), DType::Bf16)
        | ((5.., 10..), DType::F16) => x,
        ((8, 7), _) => b.compute(cast(cast(x, DType::Bf16), dtype))?,
        // The numbers that a half has only as subnormals become zero.
        ((5, 10), _) => {
            let half = cast(cast(x, DType::F16), dtype);
            b.compute(select(less(abs(&half), 2f64.powi(-14)), 0, half))?
        }
        _ => bail!("only the precisions of float16, bfloat16 and float32 are supported"),
    };
    one(Ok(rounded))
}
