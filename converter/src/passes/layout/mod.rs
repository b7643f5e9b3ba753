//! Removes the transposes between the layers of a network whose channels come first.
//!
//! ```text
//! %a = tfl.transpose(%conv, [0, 3, 1, 2])         %b = tfl.pad(%conv, margins in its own order)
//! %b = tfl.pad(%a, margins)                       %d = tfl.conv_2d(%b, ...)
//! %c = tfl.transpose(%b, [0, 2, 3, 1])
//! %d = tfl.conv_2d(%c, ...)
//! ```
//!
//! An op that reads a transposed tensor is applied to the tensor as it is stored, and its result is
//! transposed instead. So transposes sink through the graph, into loops and out of branches, until
//! they meet their inverses. Every old value still gets its equal, and `prune` drops those that
//! nobody reads.

mod demand;
mod frame;
mod ops;
mod reshapes;
#[cfg(test)]
mod tests;

use smallvec::smallvec;
use tflconv_schema::{Class, Op, Role};

use crate::build::{Builder, Part, Rebuilder, Side, rebuild};
use crate::error::Result;
use crate::ir::{ControlFlow, Function, OpId, RegionId, Value, Values};
use demand::Demands;
use frame::Frame;

/// Whether some op on images reads or gives a transposed tensor.
pub(crate) fn has_channels_first(func: &Function) -> bool {
    let takes_images = |op: &Op| match op {
        Op::FullyConnected { .. } | Op::BatchMatMul { .. } => false,
        Op::ResizeBilinear { .. }
        | Op::ResizeNearestNeighbor { .. }
        | Op::DepthToSpace { .. }
        | Op::SpaceToDepth { .. } => true,
        _ => op.is(Class::Product) || op.is(Class::Pools),
    };

    // A bias, margins or an axis of size 1 may lie between the two.
    let follows = |mut value: Value, is_wanted: &dyn Fn(&Op) -> bool| {
        for _ in 0..3 {
            match func.builtin(value) {
                Some((op, _)) if is_wanted(op) => return true,
                Some((op, operands))
                    if op.is_reshape()
                        || matches!(op, Op::Add { .. } | Op::Pad | Op::PadV2 | Op::Slice) =>
                {
                    value = operands[0]
                }
                _ => break,
            }
        }
        false
    };

    func.ops_in(func.body)
        .into_iter()
        .any(|op| match func[op].kind.as_tfl() {
            Some(Op::Transpose) => follows(func[op].operands[0], &takes_images),
            Some(builtin) if takes_images(builtin) => {
                let image = builtin
                    .position_of(Role::Data)
                    .map(|position| func[op].operands[position]);
                image.is_some_and(|image| follows(image, &|op| *op == Op::Transpose))
            }
            _ => false,
        })
}

pub(crate) fn propagate(func: &mut Function) -> Result<()> {
    let demands = Demands::of(func);

    *func = rebuild(func, |r, b, id| match r.old.control_flow(id) {
        Some(ControlFlow::While { .. }) => sink_into_loop(r, b, id, &demands),
        Some(ControlFlow::If { then, otherwise }) => {
            sink_out_of_branch(r, b, id, [then, otherwise])
        }
        None => {
            let op = &r.old[id];
            let operands = r.values(b, &op.operands);
            let (Some(builtin), Some(&result)) = (op.kind.as_tfl(), op.results.first()) else {
                return r.copy(b, id);
            };

            match ops::sink(b, builtin, &operands, demands.frame(result))
                .map_err(|error| error.within(&op.origin))?
            {
                Some(results) => r.define(&op.results, &results),
                None => r.copy(b, id)?,
            }
            Ok(())
        }
    })?;
    Ok(())
}

/// Brings each value that has a frame into it, or with `Frame::leave` out of it.
fn convert_all(
    b: &mut Builder,
    values: &[Value],
    frames: &[Option<Frame>],
    convert: fn(&Frame, &mut Builder, Value) -> Result<Value>,
) -> Result<Values> {
    let mut converted = Values::from(values);
    for (value, frame) in converted.iter_mut().zip(frames) {
        if let Some(frame) = frame {
            *value = convert(frame, b, *value)?;
        }
    }
    Ok(converted)
}

/// The frame of a value that a region takes or gives, if that is not the plain one.
fn slot_frame(old: &Function, slot: Value, frame: Option<Frame>) -> Option<Frame> {
    // The sizes of a slot may vary, so none of its axes can be left out.
    let rank = old[slot].ty.tensor()?.rank()?;
    let frame = frame?.with_all_axes().without_extra_axes();
    if old[slot].ty.quant_params().is_none() && frame.rank() == rank && !frame.is_plain() {
        Some(frame)
    } else {
        None
    }
}

/// A loop carries each value in the order in which its body wants it, or else in which it comes.
fn sink_into_loop(r: &mut Rebuilder, b: &mut Builder, id: OpId, demands: &Demands) -> Result<()> {
    let parts = r.old.as_loop(id).expect("the op is a loop");
    if parts.is_sealed() {
        return r.copy(b, id);
    }

    let inits = r.values(b, parts.inits);
    let mut frames = Vec::new();
    for (&argument, &init) in parts.body.args.iter().zip(&inits) {
        let frame = demands
            .frame(argument)
            .cloned()
            .or_else(|| Frame::of_transposed(b, init));
        frames.push(slot_frame(r.old, argument, frame));
    }

    let inits = convert_all(b, &inits, &frames, Frame::enter)?;
    let results = r.build_loop(b, id, &inits, |r, b, part, arguments| {
        let arguments = convert_all(b, arguments, &frames, Frame::leave)?;
        if part == Part::Cond {
            return r.replay(b, parts.cond_region, &arguments);
        }
        let yields = r.replay(b, parts.body_region, &arguments)?;
        convert_all(b, &yields, &frames, Frame::enter)
    })?;

    r.define(
        parts.results,
        &convert_all(b, &results, &frames, Frame::leave)?,
    );
    Ok(())
}

/// A branch gives each value in the order in which its first side has it.
fn sink_out_of_branch(
    r: &mut Rebuilder,
    b: &mut Builder,
    id: OpId,
    [then, otherwise]: [RegionId; 2],
) -> Result<()> {
    let old = r.old;
    let condition = r.value(b, old[id].operands[0]);
    if old[then].sealed_as.is_some() || b.constant(condition).is_some() {
        return r.copy(b, id);
    }

    let mut frames: Vec<Option<Frame>> = Vec::new();
    let results = b.branch(condition, |b, side| {
        let yields = r.replay(b, if side == Side::Then { then } else { otherwise }, &[])?;
        if side == Side::Then {
            let pairs = old[id].results.iter().zip(&yields);
            frames = pairs
                .map(|(&result, &value)| slot_frame(old, result, Frame::of_transposed(b, value)))
                .collect();
        }
        convert_all(b, &yields, &frames, Frame::enter)
    })?;

    r.define(
        &old[id].results,
        &convert_all(b, &results, &frames, Frame::leave)?,
    );
    Ok(())
}

fn one(value: Value) -> Option<Values> {
    Some(smallvec![value])
}
