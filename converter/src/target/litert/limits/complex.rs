//! Complex arithmetic, on the real and imaginary parts. They are joined only where a complex tensor is needed.

use tflconv_schema::{Class, DType, Op};

use super::{Call, Outcome, instead};
use crate::build::Builder;
use crate::build::complex::{Parts, product};
use crate::build::formula::*;
use crate::error::{Result, bail};
use crate::ir::Values;

pub(super) fn fit_complex(b: &mut Builder, call: Call) -> Outcome {
    let positions = call.element_positions();
    let (Some(&first), Some(&last)) = (positions.first(), positions.last()) else {
        return Ok(None);
    };
    let z = call.operands[first];

    // Kernels take a complex tensor for these few jobs, which is not worth making one for.
    let is_joined = b.known_parts(z).is_some();
    match *call.op {
        Op::Cast {
            to: to @ (DType::C64 | DType::C128),
        } => {
            let part = if to == DType::C64 {
                DType::F32
            } else {
                DType::F64
            };
            let [real, imaginary] = if b.dtype(z)?.is_complex() {
                b.parts(z)?
            } else {
                [z, b.int(0)]
            };
            let parts = [b.cast(real, part)?, b.cast(imaginary, part)?];
            return instead(b.complex(parts));
        }
        _ if !b.dtype(z)?.is_complex() => return Ok(None),
        Op::Bitcast { .. } => return Ok(None),
        _ if call.op.is(Class::Measures) || call.op.is(Class::Resource) => return Ok(None),
        Op::Real | Op::Imag | Op::ComplexAbs if !is_joined => return Ok(None),
        _ if call.op.is_reshape() && !is_joined => return Ok(None),
        _ if is_linear(call.op) => return on_each_part(b, call).map(Some),
        _ => {}
    }

    let first = b.parts(z)?;
    let second = b.parts(call.operands[last])?;
    by_formula(b, call, first, second)
}

/// The call in terms of the parts of its first and last operand, which may be the same.
fn by_formula(b: &mut Builder, call: Call, first: Parts, second: Parts) -> Outcome {
    let [x, y] = first;
    let [u, v] = second;
    let parts = match *call.op {
        Op::Real => return instead(Ok(x)),
        Op::Imag => return instead(Ok(y)),
        Op::ComplexAbs => return instead(b.compute(magnitude(first))),
        Op::Cast { to: DType::Bool } => {
            return instead(b.compute(not_equal(x, 0) | not_equal(y, 0)));
        }
        Op::Cast { to } => return instead(b.cast(x, to)),
        Op::Equal => return instead(b.compute(equal(x, u) & equal(y, v))),
        Op::NotEqual => return instead(b.compute(not_equal(x, u) | not_equal(y, v))),
        Op::MUL | Op::Square => product(first, second),
        // Dividing by the magnitude twice keeps its square from overflowing.
        Op::DIV => {
            let size = b.compute(magnitude(second))?;
            product(first, b.compute_parts([u / size, -v / size])?).map(|part| part / size)
        }
        Op::Sign => {
            [x, y].map(|part| select(equal(magnitude(first), 0), 0, part / magnitude(first)))
        }
        Op::Exp => polar(exp(x), y.into()),
        Op::Log => [log(magnitude(first)), b.atan2(y, x)?.into()],
        Op::Sqrt => polar(sqrt(magnitude(first)), b.atan2(y, x)? * 0.5),
        Op::BatchMatMul { .. } => {
            let [xu, yv, xv, yu] =
                [[x, u], [y, v], [x, v], [y, u]].map(|pair| b.emit(call.op.clone(), &pair));
            [xu? - yv?, xv? + yu?]
        }
        _ => bail!("{} of complex numbers is not supported", call.op.name()),
    };
    let parts = b.compute_parts(parts)?;
    instead(b.complex(parts))
}

/// Whether `op` treats real and imaginary parts apart, and alike.
fn is_linear(op: &Op) -> bool {
    op.is_reshape()
        || op.is(Class::Moves)
        || [Op::ADD, Op::SUB, Op::Neg, Op::UnsortedSegmentSum].contains(op)
        || matches!(op, Op::Sum { .. } | Op::Mean { .. } | Op::Cumsum { .. })
}

fn on_each_part(b: &mut Builder, call: Call) -> Result<Values> {
    let real = call.emit_changing(b, call.element_positions(), |b, z| Ok(b.parts(z)?[0]))?;
    let imaginary = call.emit_changing(b, call.element_positions(), |b, z| Ok(b.parts(z)?[1]))?;

    let pairs = real.into_iter().zip(imaginary);
    pairs
        .map(|(real, imaginary)| b.complex([real, imaginary]))
        .collect()
}

/// Scaling by the larger part keeps the squares from overflowing or vanishing.
fn magnitude([x, y]: Parts) -> Formula {
    let scale = clamp(maximum(abs(x), abs(y)), f32::MIN_POSITIVE, f32::MAX / 4.0);
    sqrt(square(x / &scale) + square(y / &scale)) * scale
}

fn polar(size: Formula, angle: Formula) -> [Formula; 2] {
    [cos(&angle) * &size, sin(angle) * size]
}
