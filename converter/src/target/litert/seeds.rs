//! LiteRT starts a seeded operator's stream over whenever it prepares the operator: after an input is resized,
//! after a dynamic tensor, and on entering a loop. Where that can happen, the generator is spelled out in
//! builtins, and a variable holds its position.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use crate::build::formula::*;
use crate::build::recipes::philox::{Stream, box_muller, unit};
use crate::build::{Builder, rebuild};
use crate::error::Result;
use crate::ir::{
    Constant, Function, Kind, Module, Resource, ResourceId, ResourceKind, StateOp, Value,
};

pub(crate) fn keep_positions(module: &mut Module) -> Result<()> {
    for func in module.functions.values_mut() {
        let mut seeded = func.ops_in(func.body);
        seeded.retain(|&op| func[op].kind.is_seeded());
        if seeded.is_empty() || is_prepared_once(func) {
            continue;
        }

        let mut positions = FxHashMap::default();
        for op in seeded {
            positions.insert(op, add_position(&mut module.resources));
        }

        *func = rebuild(func, |r, b, id| {
            let op = &r.old[id];
            let (Some(&position), Some(builtin)) = (positions.get(&id), op.kind.as_tfl()) else {
                return r.copy(b, id);
            };
            let operands = r.values(b, &op.operands);
            let numbers =
                draw(b, builtin, &operands, position).map_err(|error| error.within(&op.origin))?;
            r.define(&op.results, &[numbers]);
            Ok(())
        })?;
    }
    Ok(())
}

fn first_position() -> Constant {
    Constant::from_integers(DType::I64, &[1], [0])
}

/// Adds a variable for the position of one stream.
fn add_position(resources: &mut PrimaryMap<ResourceId, Resource>) -> ResourceId {
    let mut name = format!("random_position_{}", resources.len());
    while resources.values().any(|resource| *resource.name == name) {
        name.push('_');
    }

    let start = first_position();
    let kind = ResourceKind::Variable {
        ty: start.tensor_type(),
        initial: Some(start),
    };
    resources.push(Resource {
        name: name.into(),
        kind,
    })
}

/// Python's signature runner prepares a function anew for each call that has an empty or a string input.
fn is_prepared_once(func: &Function) -> bool {
    let is_steady = |&value: &Value| match func[value].ty.tensor() {
        Some(ty) => {
            ty.dtype != DType::String && ty.sizes().is_some_and(|sizes| !sizes.contains(&0))
        }
        None => false,
    };
    let body = &func[func.body];
    let mut ops = body.ops.iter().map(|&op| &func[op]);
    body.args.iter().all(is_steady)
        && ops.all(|op| op.regions.is_empty() && op.results.iter().all(is_steady))
}

/// The result of the random `op`, from the position in `variable`, which it moves on.
fn draw(b: &mut Builder, op: &Op, operands: &[Value], variable: ResourceId) -> Result<Value> {
    let shape = match *operands {
        [logits, samples] => {
            let sizes = [b.size_on(logits, 0)?, b.reshape(samples, &[])?];
            b.vector(&sizes)?
        }
        _ => operands[0],
    };
    let count = b.product(shape)?;

    // Each position gives four words.
    let ty = first_position().tensor_type();
    let position = b.append(Kind::State(StateOp::Read, variable), &[], [ty.into()])[0];
    let next = b.compute(position + cast(floor_div(count + 3, 4), DType::I64))?;
    b.append(Kind::State(StateOp::Assign, variable), &[next], []);

    let seeds = op.seeds().expect("the op is seeded");
    let words = Stream::at(b, seeds, position)?.words(b, count)?;
    let numbers = match op {
        Op::RandomStandardNormal { .. } => box_muller(b, words)?,
        _ => b.compute(unit(words))?,
    };
    let numbers = b.slice_axis(numbers, 0, 0, count)?;
    let numbers = b.emit(Op::Reshape, &[numbers, shape])?;

    match op {
        Op::Multinomial { .. } => pick_classes(b, operands[0], numbers),
        _ => Ok(numbers),
    }
}

/// For each number in `[0, 1)`, the class of its row in whose share of the probability it falls.
fn pick_classes(b: &mut Builder, logits: Value, numbers: Value) -> Result<Value> {
    // As in the builtin, a class whose logit is not finite is never drawn.
    let logits = b.compute(select(less(abs(logits), f64::INFINITY), logits, f32::MIN))?;

    // The running totals of the probabilities, which are not scaled to end at 1.
    let largest = b.reduce(Op::ReduceMax { keep_dims: true }, logits, &[1])?;
    let operands = [b.compute(exp(logits - largest))?, b.int(1)];
    let totals = b.emit(
        Op::Cumsum {
            exclusive: false,
            reverse: false,
        },
        &operands,
    )?;
    let classes = b.size_on(logits, 1)?;
    let last = b.sub(classes, 1)?;
    let total = b.slice_axis(totals, 1, last, 1)?;
    let points = b.mul(numbers, total)?;

    // A binary search for all points at once: each lies among the `span` classes from `first` on.
    let shape = b.shape(points)?;
    let inits = [b.zeros(DType::I32, shape)?, classes];
    let found = b.while_loop(
        &inits,
        |b, state| b.greater(state[1], 1),
        |b, state| {
            let first = state[0];
            let span = state[1];
            let half = b.floor_div(span, 2)?;
            let probes = b.compute(first + (half - 1))?;
            let below = b.emit(
                Op::Gather {
                    axis: 1,
                    batch_dims: 1,
                },
                &[totals, probes],
            )?;
            let first = b.compute(first + cast(less_equal(below, points), DType::I32) * half)?;
            Ok(smallvec![first, b.sub(span, half)?])
        },
    )?;
    b.cast(found[0], DType::I64)
}
