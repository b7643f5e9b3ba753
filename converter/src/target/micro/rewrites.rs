//! Builtins that TFLite Micro lacks, or lacks for a type, in terms of those that it has.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use tflconv_schema::DType::{Bool, F32, I32};
use tflconv_schema::shape::slicing::{Masks, Subscript};
use tflconv_schema::{Class, Op};

use super::table::kernel;
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::special::erf;
use crate::error::Result;
use crate::ir::{Constant, Value, Values};
use crate::target::call::{Call, Outcome, instead};

/// The most operands of Micro's CONCATENATION.
const MAX_CONCATENATED: usize = 10;

pub(super) fn spell_out(b: &mut Builder, call: Call) -> Outcome {
    // Open shapes are refused later, with advice that a rewrite would only obscure.
    let Some(sizes) = call.results.first().and_then(|ty| ty.sizes()) else {
        return Ok(None);
    };
    let is_fixed = |&value: &Value| b.ty(value).is_ok_and(|ty| ty.sizes().is_some());
    if !call.operands.iter().all(is_fixed) {
        return Ok(None);
    }

    let sizes: Vec<i64> = sizes.iter().map(|&size| size as i64).collect();
    match as_formula(b, call, sizes.len())? {
        Some(formula) => instead(b.compute(formula)),
        None => by_other_moves(b, call, &sizes),
    }
}

/// The call as elementwise arithmetic, whose result has `rank`.
fn as_formula(b: &mut Builder, call: Call, rank: usize) -> Result<Option<Formula>> {
    let formula = match (call.op, call.operands, call.results[0].dtype) {
        (Op::Relu0To1, &[x], _) => clamp(x, 0, 1),
        (Op::ReluN1To1, &[x], _) => clamp(x, -1, 1),
        (Op::Gelu { approximate: true }, &[x], _) => {
            x * 0.5 * (1 + tanh((x + x * x * x * 0.044715) * (2.0 / PI).sqrt()))
        }
        (Op::Gelu { approximate: false }, &[x], _) => x * 0.5 * (1 + erf(b.mul(x, FRAC_1_SQRT_2)?)),
        (Op::Sign, &[x], _) => select(greater(x, 0), 1, select(less(x, 0), -1, x)),
        (Op::Neg, &[x], I32) => 0 - x,
        (Op::Abs, &[x], I32) => maximum(x, 0 - x),
        (Op::FloorDiv, &[x, y], I32) => x / y - cast(has_opposite_remainder(x, y), I32),
        (Op::FloorMod, &[x, y], I32) => x - x / y * y + cast(has_opposite_remainder(x, y), I32) * y,
        (Op::AddN, [first, rest @ ..], I32) => {
            rest.iter().fold(Formula::from(*first), |sum, &x| sum + x)
        }
        (Op::Cast { .. }, &[x], Bool) => not_equal(x, 0),
        (Op::Select, &[condition, x, y], _) => select(b.align_left(condition, rank)?, x, y),
        (Op::SelectV2, &[condition, x, y], I32) => {
            cast(condition, I32) * x + (1 - cast(condition, I32)) * y
        }
        (Op::SelectV2, &[condition, x, y], Bool) => {
            greater(select(condition, cast(x, F32), cast(y, F32)), 0)
        }
        (&Op::OneHot { axis }, &[indices, depth, on, off], _) => {
            let axis = if axis < 0 { rank - 1 } else { axis as usize };
            let positions = b.iota(depth)?;
            let positions = b.align_left(positions, rank - axis)?;
            select(
                equal(b.expand_dims(indices, axis as i64)?, positions),
                on,
                off,
            )
        }
        _ => return Ok(None),
    };
    Ok(Some(formula))
}

/// The call as moves and reductions that Micro has. Its result has `sizes`.
fn by_other_moves(b: &mut Builder, call: Call, sizes: &[i64]) -> Outcome {
    let dtype = call.results[0].dtype;
    let lacks_type =
        call.op.is(Class::Moves) && kernel(call.op).is_some_and(|kernel| !kernel.takes(dtype));

    match (call.op, call.operands, dtype) {
        (&Op::ReduceAny { keep_dims }, ..) => {
            let op = &Op::ReduceMax { keep_dims };
            on_floats(b, Call { op, ..call })
        }
        (&Op::ReduceAll { keep_dims }, ..) => {
            let op = &Op::ReduceMin { keep_dims };
            on_floats(b, Call { op, ..call })
        }
        (Op::Tile, &[x, _], _) => instead(tile(b, x, sizes)),
        (&Op::Concatenation { axis, .. }, parts, _) if parts.len() > MAX_CONCATENATED => {
            let groups = parts
                .chunks(MAX_CONCATENATED)
                .map(|group| b.concat(group, axis));
            let groups = groups.collect::<Result<Values>>()?;
            instead(b.emit(call.op.clone(), &groups))
        }
        // SLICE takes these types, and a start that is computed.
        (
            &Op::Gather {
                axis,
                batch_dims: 0,
            },
            &[x, index],
            I32 | Bool,
        ) if b.rank(index)? == 0 => {
            let row = b.slice_axis(x, b.axis(x, axis.into())?, index, 1)?;
            instead(b.reshape(row, sizes))
        }
        (Op::StridedSlice { .. }, ..) => plain_slice(b, call, sizes),
        (Op::SpaceToBatchNd, &[x, blocks, margins], _) => pad_apart(b, x, blocks, margins),
        (_, _, Bool) if lacks_type => on_floats(b, call),
        (_, _, I32) if lacks_type && call.results.len() == 1 => in_halves(b, call),
        _ => Ok(None),
    }
}

/// Whether the remainder of a division toward zero has another sign than the divisor.
fn has_opposite_remainder(x: Value, y: Value) -> Formula {
    less(cast(x - x / y * y, F32) * cast(y, F32), 0)
}

/// Emits a builtin on booleans on their values as floats.
fn on_floats(b: &mut Builder, call: Call) -> Outcome {
    let results = call.emit_changing(b, call.element_positions(), |b, x| b.cast(x, F32))?;
    results
        .into_iter()
        .map(|x| b.greater(x, 0))
        .collect::<Result<_>>()
        .map(Some)
}

/// Moves integers as two floats, each of which is exact.
fn in_halves(b: &mut Builder, call: Call) -> Outcome {
    const HALF: i32 = 1 << 16;

    let data = call.element_positions();
    let high = call.emit_changing(b, data.clone(), |b, x| b.compute(cast(x / HALF, F32)))?[0];
    let low = call.emit_changing(b, data, |b, x| b.compute(cast(x - x / HALF * HALF, F32)))?[0];
    instead(b.compute(cast(high, I32) * HALF + cast(low, I32)))
}

fn tile(b: &mut Builder, mut x: Value, sizes: &[i64]) -> Result<Value> {
    for (axis, (dim, size)) in b.dims(x)?.into_iter().zip(sizes).enumerate() {
        let copies = match dim.known() {
            Some(length @ 1..) => (size / length).max(1),
            _ => 1,
        };
        x = b.concat(&vec![x; copies as usize], axis as i32)?;
    }
    Ok(x)
}

/// Micro's SPACE_TO_BATCH_ND pads with a byte of the arena that it never sets.
fn pad_apart(b: &mut Builder, x: Value, blocks: Value, margins: Value) -> Outcome {
    let is_zero = |margins: Vec<i64>| margins.iter().all(|&margin| margin == 0);
    if b.constant(margins)
        .and_then(Constant::integers)
        .is_some_and(is_zero)
    {
        return Ok(None);
    }

    // The batch and the channels get no margins.
    let count = b.dims(margins)?[0].known().unwrap_or_default();
    let channel_axes = b.rank(x)? as i64 - 1 - count;
    let others = [1, channel_axes, 0, 0].map(|rows| b.int(rows));
    let paddings = b.pad(margins, &others, None)?;
    let padded = b.emit(Op::Pad, &[x, paddings])?;

    let shape = b.ints(&[count, 2]);
    let none = b.zeros(I32, shape)?;
    instead(b.emit(Op::SpaceToBatchNd, &[padded, blocks, none]))
}

/// Micro's STRIDED_SLICE knows neither the ellipsis nor new axes, so it gets one term for each axis of its operand.
fn plain_slice(b: &mut Builder, call: Call, sizes: &[i64]) -> Outcome {
    let masks = Masks::of(call.op).expect("the op is a strided slice");
    if masks.ellipsis | masks.new_axis == 0 || masks.offset {
        return Ok(None);
    }

    let x = call.operands[0];
    let bounds = [1, 2, 3].map(|at| b.constant_integers(call.operands[at]));
    let [Some(begin), Some(end), Some(strides)] = bounds else {
        return Ok(None);
    };
    let Ok(terms) = masks.subscripts(begin.len(), b.rank(x)?) else {
        return Ok(None);
    };

    // For each axis, the entry of the old bounds that applies to it.
    let mut entries = Vec::new();
    let mut plain = Masks::default();
    for term in terms {
        let bit = 1 << entries.len();
        match term {
            // The reshape at the end adds it.
            Subscript::NewAxis => {}
            Subscript::All => {
                plain.begin |= bit;
                plain.end |= bit;
                entries.push(None);
            }
            Subscript::Range {
                entry,
                has_begin,
                has_end,
            } => {
                if !has_begin {
                    plain.begin |= bit;
                }
                if !has_end {
                    plain.end |= bit;
                }
                entries.push(Some(entry));
            }
            Subscript::Index { entry } => {
                plain.shrink |= bit;
                entries.push(Some(entry));
            }
        }
    }

    let mut for_each_axis = |bounds: &[i64], unused: i64| {
        let pick = |entry: &Option<usize>| match *entry {
            Some(entry) => bounds[entry],
            None => unused,
        };
        b.ints(&entries.iter().map(pick).collect::<Vec<_>>())
    };
    let operands = [
        x,
        for_each_axis(&begin, 0),
        for_each_axis(&end, 0),
        for_each_axis(&strides, 1),
    ];
    let sliced = b.emit(plain.to_op(), &operands)?;
    instead(b.reshape(sliced, sizes))
}
