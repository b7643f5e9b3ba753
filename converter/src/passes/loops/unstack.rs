//! Carries apart the tensors that a body unpacks from a loop value, and then packs again.
//!
//! ```text
//! while (pair) { k, v = unpack(pair); ...; yield update(pack(k', v'), ...) }
//! while (k, v) { ...; yield update(k', ...), update(v', ...) }
//! ```
//!
//! Decoders keep the keys and the values of a layer in such a pair.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tflconv_schema::Op;

use super::{loops_in, rewrite_loops};
use crate::analysis::loops::{Analysis, Uses};
use crate::build::{Builder, Part};
use crate::error::Result;
use crate::ir::{Function, OpId, Value, Values};

/// More parts than this are rows of data rather than tensors of their own.
const MAX_PARTS: usize = 4;
/// How many moves of data may lie between the PACK and the end of the body.
const MAX_MOVES: usize = 10;

/// The axis on which a loop value has its parts, and their number.
type Stack = (usize, usize);

pub(crate) fn unstack(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    let mut found: FxHashMap<OpId, Vec<Option<Stack>>> = FxHashMap::default();
    for analysis in loops_in(func) {
        let stacks: Vec<_> = analysis
            .slots()
            .map(|slot| stack(&analysis, slot, &uses))
            .collect();
        if stacks.iter().any(Option::is_some) {
            found.insert(analysis.op, stacks);
        }
    }
    if found.is_empty() {
        return Ok(());
    }

    *func = rewrite_loops(func, |r, b, analysis| {
        let Some(stacks) = found.get(&analysis.op) else {
            return Ok(false);
        };
        let inits = r.values(b, analysis.inits);
        let inits = apart(b, &inits, stacks)?;

        let results = r.build_loop(b, analysis.op, &inits, |r, b, part, arguments| {
            let arguments = together(b, arguments, stacks)?;
            if part == Part::Cond {
                return r.replay(b, analysis.cond_region, &arguments);
            }
            let yields = r.replay(b, analysis.body_region, &arguments)?;
            apart(b, &yields, stacks)
        })?;
        r.define(analysis.results, &together(b, &results, stacks)?);
        Ok(true)
    })?;
    Ok(())
}

fn stack(analysis: &Analysis, slot: usize, uses: &Uses) -> Option<Stack> {
    let func = analysis.func;
    let argument = analysis.body.args[slot];
    let &Op::Unpack { count, axis } = func[uses.only_user(argument)?].kind.as_tfl()? else {
        return None;
    };

    let axis = axis.rem_euclid(sizes(func, argument)?.len() as i32) as usize;
    let is_packed = is_packed(func, analysis.body.yields[slot], axis, MAX_MOVES);
    if is_packed && count as usize <= MAX_PARTS && uses.count(analysis.cond.args[slot]) == 0 {
        Some((axis, count as usize))
    } else {
        None
    }
}

fn apart(b: &mut Builder, values: &[Value], stacks: &[Option<Stack>]) -> Result<Values> {
    let mut parts = Values::new();
    for (&value, stack) in values.iter().zip(stacks) {
        let Some((axis, count)) = *stack else {
            parts.push(value);
            continue;
        };
        for index in 0..count {
            parts.push(part(b, value, axis, index, MAX_MOVES)?);
        }
    }
    Ok(parts)
}

fn together(b: &mut Builder, mut parts: &[Value], stacks: &[Option<Stack>]) -> Result<Values> {
    let mut values = Values::new();
    for stack in stacks {
        let own;
        (own, parts) = parts.split_at(stack.map_or(1, |(_, count)| count));
        values.push(match *stack {
            Some((axis, _)) => b.pack(own, axis as i32)?,
            None => own[0],
        });
    }
    Ok(values)
}

fn sizes(func: &Function, x: Value) -> Option<Vec<usize>> {
    Some(func[x].ty.tensor()?.sizes()?.to_vec())
}

/// If the op that gives `x` treats all entries on `axis` alike: how many of its first operands hold
/// them, and on which axis.
fn moved_from(func: &Function, x: Value, axis: usize) -> Option<(usize, usize)> {
    let (op, operands) = func.builtin(x)?;
    let result = sizes(func, x)?;
    let source = sizes(func, *operands.first()?)?;

    let (count, from) = match *op {
        Op::Slice | Op::Pad => (1, axis),
        Op::DynamicUpdateSlice if sizes(func, operands[1])?[axis] == result[axis] => (2, axis),
        Op::Reshape if axis == 0 => (1, 0),
        Op::Transpose => (
            1,
            func.constant(operands[1])?.integers()?[axis]
                .try_into()
                .ok()?,
        ),
        Op::Gather {
            axis: picked @ 0..,
            batch_dims: batch @ 0..,
        } => {
            let after = source.len() - picked as usize - 1;
            if (batch as usize..picked as usize).contains(&axis) {
                (1, axis)
            } else if axis + after >= result.len() {
                (1, axis + source.len() - result.len())
            } else {
                return None;
            }
        }
        _ => return None,
    };
    if source.get(from) == Some(&result[axis]) {
        Some((count, from))
    } else {
        None
    }
}

/// Whether `x` comes from a PACK on `axis`, by at most so many moves.
fn is_packed(func: &Function, x: Value, axis: usize, moves: usize) -> bool {
    match (func.builtin(x), moved_from(func, x, axis)) {
        (Some((&Op::Pack { axis: packed, .. }, _)), _) => packed == axis as i32,
        (Some((_, operands)), Some((count, from))) if moves > 0 => operands[..count]
            .iter()
            .all(|&operand| is_packed(func, operand, from, moves - 1)),
        _ => false,
    }
}

/// The entry at `index` on `axis`, by moving that of the operands of `x` where it can.
fn part(b: &mut Builder, x: Value, axis: usize, index: usize, moves: usize) -> Result<Value> {
    let (Some((op, operands)), Some((count, from)), 1..) =
        (b.builtin(x), moved_from(b, x, axis), moves)
    else {
        let index = b.int(index as i64);
        return b.gather(x, index, axis as i32);
    };

    let mut op = op.clone();
    let mut operands = Values::from(operands);
    for operand in &mut operands[..count] {
        *operand = part(b, *operand, from, index, moves - 1)?;
    }

    // What names the axes loses this one.
    match &mut op {
        Op::Gather { axis: picked, .. } => *picked -= i32::from(from < *picked as usize),
        Op::Reshape => operands = smallvec![operands[0], b.sizes(&b.dims(x)?[1..])?],
        Op::Transpose => {
            let mut order = b.permutation(operands[1]).expect("the order is constant");
            order.remove(axis);
            let order: Vec<usize> = order
                .iter()
                .map(|&other| other - usize::from(other > from))
                .collect();
            return b.transpose(operands[0], &order);
        }
        _ => {
            let others: Vec<i64> = (0..b.rank(x)? as i64)
                .filter(|&other| other != axis as i64)
                .collect();
            let others = b.ints(&others);
            for list in &mut operands[count..] {
                *list = b.gather(*list, others, 0)?;
            }
        }
    }
    b.emit(op, &operands)
}
