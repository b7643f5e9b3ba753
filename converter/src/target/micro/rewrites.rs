//! Builtins that TFLite Micro lacks, or lacks for a type, in terms of those that it has.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use tflconv_schema::DType::{Bool, F32, I32};
use tflconv_schema::Op;
use tflconv_schema::shape::slicing::{Masks, Subscript};

use super::kernel;
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::special::erf;
use crate::error::Result;
use crate::ir::{Value, Values};
use crate::target::litert::limits::{Call, Outcome, instead};

const MAX_CONCATENATED: usize = 10;

pub(crate) fn fit_form(b: &mut Builder, call: Call) -> Outcome {
    let is_fixed = |&value: &Value| b.ty(value).is_ok_and(|ty| ty.sizes().is_some());
    let Some(sizes) = call
        .results
        .first()
        .and_then(|ty| ty.sizes())
        .filter(|_| call.operands.iter().all(is_fixed))
    else {
        return Ok(None);
    };
    let dtype = call.results[0].dtype;
    let sizes: Vec<i64> = sizes.iter().map(|&size| size as i64).collect();
    let formula = match (call.op, call.operands, dtype) {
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
        (Op::Select, &[condition, x, y], _) => select(b.align_left(condition, sizes.len())?, x, y),
        (Op::SelectV2, &[condition, x, y], I32) => {
            cast(condition, I32) * x + (1 - cast(condition, I32)) * y
        }
        (Op::SelectV2, &[condition, x, y], Bool) => {
            greater(select(condition, cast(x, F32), cast(y, F32)), 0)
        }
        (&Op::ReduceAny { keep_dims }, ..) => {
            return on_floats(
                b,
                Call {
                    op: &Op::ReduceMax { keep_dims },
                    ..call
                },
                0,
            );
        }
        (&Op::ReduceAll { keep_dims }, ..) => {
            return on_floats(
                b,
                Call {
                    op: &Op::ReduceMin { keep_dims },
                    ..call
                },
                0,
            );
        }
        (&Op::OneHot { axis }, &[indices, depth, on, off], _) => {
            let axis = if axis < 0 {
                sizes.len() - 1
            } else {
                axis as usize
            };
            let positions = b.iota(depth)?;
            let positions = b.align_left(positions, sizes.len() - axis)?;
            select(
                equal(b.expand_dims(indices, axis as i64)?, positions),
                on,
                off,
            )
        }
        (Op::Tile, &[x, _], _) => return instead(tile(b, x, &sizes)),
        (&Op::Concatenation { axis, .. }, parts, _) if parts.len() > MAX_CONCATENATED => {
            let groups = parts
                .chunks(MAX_CONCATENATED)
                .map(|group| b.concat(group, axis));
            let groups = groups.collect::<Result<Values>>()?;
            return instead(b.emit(call.op.clone(), &groups));
        }
        (
            &Op::Gather {
                axis,
                batch_dims: 0,
            },
            &[x, index],
            I32 | Bool,
        ) if b.rank(index)? == 0 => {
            let row = b.slice_axis(x, b.axis(x, axis.into())?, index, 1)?;
            return instead(b.reshape(row, &sizes));
        }
        (Op::StridedSlice { .. }, _, _) => return plain_slice(b, call, &sizes),
        (op, _, I32 | Bool) if is_move(op) && !kernel(op).0.contains(&dtype) => {
            return if dtype == Bool {
                on_floats(b, call, kernel(op).1)
            } else {
                in_halves(b, call)
            };
        }
        _ => return Ok(None),
    };
    instead(b.compute(formula))
}

fn is_move(op: &Op) -> bool {
    matches!(
        op,
        Op::Gather { .. } | Op::GatherNd | Op::Transpose | Op::MirrorPad { .. }
    ) || matches!(op, Op::Unpack { .. } | Op::DynamicUpdateSlice | Op::Fill)
}

/// Whether the remainder of a division toward zero has another sign than the divisor.
fn has_opposite_remainder(x: Value, y: Value) -> Formula {
    less(cast(x - x / y * y, F32) * cast(y, F32), 0)
}

/// Emits a builtin on booleans, the first of which is the operand at `position`, on their values as floats.
fn on_floats(b: &mut Builder, call: Call, position: usize) -> Outcome {
    let booleans: Vec<usize> = (position..call.operands.len())
        .filter(|&at| b.dtype(call.operands[at]) == Ok(Bool))
        .collect();
    let results = call.emit_changing(b, booleans, |b, x| b.cast(x, F32))?;
    results
        .into_iter()
        .map(|x| b.greater(x, 0))
        .collect::<Result<_>>()
        .map(Some)
}

/// Moves integers as two floats, each of which is exact.
fn in_halves(b: &mut Builder, call: Call) -> Outcome {
    const HALF: i32 = 1 << 16;
    let high = call.emit_changing(b, [0], |b, x| b.compute(cast(x / HALF, F32)))?[0];
    let low = call.emit_changing(b, [0], |b, x| b.compute(cast(x - x / HALF * HALF, F32)))?[0];
    instead(b.compute(cast(high, I32) * HALF + cast(low, I32)))
}

fn tile(b: &mut Builder, mut x: Value, sizes: &[i64]) -> Result<Value> {
    for (axis, (dim, size)) in b.dims(x)?.into_iter().zip(sizes).enumerate() {
        let copies = size
            .checked_div(dim.known().unwrap_or(0))
            .unwrap_or(0)
            .max(1);
        x = b.concat(&vec![x; copies as usize], axis as i32)?;
    }
    Ok(x)
}

/// Micro's STRIDED_SLICE knows neither the ellipsis nor new axes, so it gets one term for each axis of its operand.
fn plain_slice(b: &mut Builder, call: Call, sizes: &[i64]) -> Outcome {
    let Some(masks) =
        Masks::of(call.op).filter(|masks| masks.ellipsis | masks.new_axis != 0 && !masks.offset)
    else {
        return Ok(None);
    };
    let (x, [Some(begin), Some(end), Some(strides)]) = (
        call.operands[0],
        [1, 2, 3].map(|at| b.constant_integers(call.operands[at])),
    ) else {
        return Ok(None);
    };
    let Ok(terms) = masks.subscripts(begin.len(), b.rank(x)?) else {
        return Ok(None);
    };
    let mut begin_mask = 0;
    let mut end_mask = 0;
    let mut shrink_mask = 0;
    let mut entries = Vec::new();
    for term in terms {
        let bit = 1 << entries.len();
        let (entry, has_begin, has_end) = match term {
            Subscript::NewAxis => continue,
            Subscript::All => (None, false, false),
            Subscript::Range {
                entry,
                has_begin,
                has_end,
            } => (Some(entry), has_begin, has_end),
            Subscript::Index { entry } => {
                shrink_mask |= bit;
                (Some(entry), true, true)
            }
        };
        begin_mask |= if has_begin { 0 } else { bit };
        end_mask |= if has_end { 0 } else { bit };
        entries.push(entry);
    }
    let [begin, end, strides] = [(begin, 0), (end, 0), (strides, 1)].map(|(values, default)| {
        b.ints(
            &entries
                .iter()
                .map(|entry| entry.map_or(default, |entry| values[entry]))
                .collect::<Vec<_>>(),
        )
    });
    let op = Op::StridedSlice {
        begin_mask,
        end_mask,
        ellipsis_mask: 0,
        new_axis_mask: 0,
        shrink_mask,
        offset: false,
    };
    let sliced = b.emit(op, &[x, begin, end, strides])?;
    instead(b.reshape(sliced, sizes))
}
