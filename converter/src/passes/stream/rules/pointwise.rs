//! Ops that treat each frame alone. They run on the chunk as they are, once their operands are equally late.

use tflconv_schema::shape::axis_index;
use tflconv_schema::{Class, Op, Role};

use super::Call;
use crate::error::{OrRefuse, Result, bail, ensure};
use crate::ir::{Constant, Value};
use crate::passes::stream::fact::{Fact, Form};
use crate::passes::stream::span::{Frames, Span, common};
use crate::passes::stream::state::Fill;
use crate::passes::stream::walk::Walk;

/// The axis of the results that `axis` of an operand becomes, if the op treats each entry on it alone.
fn result_axis(call: Call, position: usize, axis: usize) -> Result<Option<usize>> {
    let rank = call.operands[position].ty.rank();
    let result_rank = call.result().rank();
    let is_data = call.op.role(position) == Some(Role::Data);
    let from_end = (axis + result_rank).checked_sub(rank);
    let only_if = |holds: bool| if holds { Some(axis) } else { None };
    let around_new = |new: i32| -> Result<_> {
        let new = axis_index(new, result_rank).or_refuse()?;
        Ok(Some(axis + usize::from(axis >= new)))
    };
    let without = |dropped: &[usize]| {
        if dropped.contains(&axis) {
            None
        } else {
            Some((0..axis).filter(|kept| !dropped.contains(kept)).count())
        }
    };

    Ok(match *call.op {
        _ if call.op.is_elementwise() => from_end,
        Op::AddN | Op::Atan2 | Op::Select => Some(axis),

        // The axes of indices take the place of the one that they pick from.
        Op::Gather { batch_dims, .. } if (axis as i32) < batch_dims => Some(axis),
        Op::Gather {
            axis: picked,
            batch_dims: batch @ 0..,
        } if position == 1 => Some(call.axis(picked)? + axis - batch as usize),
        Op::Gather { axis: picked, .. } if position == 0 && axis > call.axis(picked)? => from_end,
        Op::Gather { axis: picked, .. } if position == 0 => only_if(axis < call.axis(picked)?),
        Op::EmbeddingLookup if position == 0 => Some(axis),
        Op::GatherNd if position == 1 => only_if(axis + 1 < rank),
        Op::OneHot { axis: new } if position == 0 => around_new(new)?,
        _ if !is_data => None,

        _ if call.op.keeps_dims() => only_if(!call.axes(1)?.contains(&axis)),
        _ if call.op.is_reduction() => without(&call.axes(1)?),
        Op::ArgMax { .. } | Op::ArgMin { .. } => without(&call.axes(1)?),
        Op::Cumsum { .. } | Op::ReverseV2 => only_if(!call.axes(1)?.contains(&axis)),
        Op::Softmax { .. }
        | Op::LogSoftmax
        | Op::L2Normalization { .. }
        | Op::LocalResponseNormalization { .. }
        | Op::TopKV2
        | Op::FullyConnected { .. } => only_if(axis + 1 < rank),
        Op::Rfft2d => only_if(axis + 2 < rank),
        Op::Bitcast { .. } => only_if(axis < result_rank),

        Op::Transpose => call.axes(1)?.iter().position(|&source| source == axis),
        Op::BroadcastTo => from_end,
        Op::Tile => only_if(call.operands[1].integers()?[axis] == 1),
        Op::Concatenation { axis: joined, .. } => only_if(axis != call.axis(joined)?),
        Op::Pack { axis: new, .. } => around_new(new)?,
        Op::Unpack { axis: dropped, .. } => without(&[call.axis(dropped)?]),
        Op::Split { .. } => only_if(call.axes(0)? != [axis]),
        Op::SplitV { .. } => only_if(call.axes(2)? != [axis]),

        Op::BatchMatMul { .. } if axis + 2 < rank => from_end,
        Op::BatchMatMul { .. } if axis == free_axis(call, position) => {
            Some(result_rank - 2 + position)
        }
        Op::BatchMatMul { .. } => None,

        // Time is the batch of these. Along an image they have rules of their own.
        _ if call.op.is(Class::Pools) || call.op.is(Class::Product) => only_if(axis == 0),
        Op::ResizeBilinear { .. }
        | Op::ResizeNearestNeighbor { .. }
        | Op::DepthToSpace { .. }
        | Op::SpaceToDepth { .. } => only_if(axis == 0),
        _ => None,
    })
}

/// The axis of an operand of BATCH_MATMUL, among its last two, that is not summed over.
pub(super) fn free_axis(call: Call, position: usize) -> usize {
    let Op::BatchMatMul { adj_x, adj_y, .. } = *call.op else {
        unreachable!("the op is a BATCH_MATMUL")
    };
    let is_last = if position == 0 { adj_x } else { !adj_y };
    call.operands[position].ty.rank() - 2 + usize::from(is_last)
}

/// What an operand must hold before its first frame, so that the op does not fail on it.
fn harmless_fill(call: Call, position: usize) -> Result<Fill> {
    let dtype = call.operands[position].ty.dtype;
    let divides = matches!(
        call.op,
        Op::Div { .. } | Op::FloorDiv | Op::FloorMod | Op::Pow
    ) && position == 1;
    if call.op.role(position) == Some(Role::Index) {
        Fill::zeros(dtype)
    } else if divides && !dtype.is_complex() {
        Ok(Fill::With(Constant::from_integers(dtype, &[], [1])))
    } else {
        Ok(Fill::Any)
    }
}

impl Walk<'_> {
    /// The span on which all `sequences` are settled.
    pub(super) fn common_span(&self, sequences: &[Frames], ready: i64) -> Result<Span> {
        let spans = || sequences.iter().map(|frames| frames.span);
        let Some(step) = common(spans().map(|span| span.step)) else {
            bail!("its operands have different rates")
        };
        let end = spans().map(|span| span.end).min().expect("there is a step");
        let total = common(spans().map(|span| span.total)).flatten();
        Span::new(
            self.plan,
            step,
            end,
            total,
            spans().map(|span| span.ready).fold(ready, i64::max),
        )
    }

    pub(super) fn pointwise(&mut self, call: Call) -> Result<Vec<Form>> {
        let mut sequences = Vec::new();
        let mut axes = Vec::new();
        let mut ready = 0;
        let is_uniform = call
            .operands
            .iter()
            .filter_map(Fact::as_frames)
            .all(|frames| frames.is_uniform);
        for (position, operand) in call.operands.iter().enumerate() {
            if let Some(frames) = operand.as_frames() {
                let Some(axis) = result_axis(call, position, frames.axis)? else {
                    bail!(
                        "{} works across the frames of the whole sequence",
                        call.op.name()
                    )
                };
                axes.push(axis);
                ready = ready.max(frames.span.ready);
                if is_uniform || !frames.is_uniform {
                    sequences.push(frames);
                }
            } else if !is_result_shape(call, position) {
                ready = ready.max(operand.steady()?.1);
            }
        }
        let Some(axis) = common(axes) else {
            bail!("it relates each frame to all the others")
        };
        let Some(groups) = common(sequences.iter().map(|frames| frames.groups)) else {
            bail!("its operands have time merged with a batch in different orders")
        };
        let span = self.common_span(&sequences, ready)?;

        let mut values = Vec::new();
        for position in 0..call.operands.len() {
            values.push(self.pointwise_operand(call, position, axis, groups, span)?);
        }
        let results = self.b.emit_all(call.op.clone(), &values)?;

        let zeros_after = if *call.op == Op::Transpose {
            sequences[0].zeros_after
        } else {
            0
        };
        Ok(results
            .into_iter()
            .map(|value| {
                Form::Frames(Frames {
                    value,
                    axis,
                    groups,
                    span,
                    zeros_after,
                    is_uniform,
                })
            })
            .collect())
    }

    /// What stands for one operand of an op whose results have `groups` sequences of `span` on `axis`.
    fn pointwise_operand(
        &mut self,
        call: Call,
        position: usize,
        axis: usize,
        groups: i64,
        span: Span,
    ) -> Result<Value> {
        let operand = &call.operands[position];
        if let Some(frames) = operand.as_frames() {
            if frames.is_uniform {
                return self.repeat_first_frame(frames.value, frames.axis, groups * span.width());
            }
            return self.aligned(frames, span, harmless_fill(call, position)?);
        }
        if is_result_shape(call, position) {
            ensure!(
                call.result()
                    .growing_axes()
                    .iter()
                    .all(|&growing| growing == axis),
                "its result has two time axes"
            );
            let mut sizes = call.result().sizes().to_vec();
            sizes[axis] = groups * span.width();
            return Ok(self.b.ints(&sizes));
        }

        // In a model of a fixed length, a constant may have an entry for each frame.
        let (value, _) = operand.steady()?;
        for (own_axis, &size) in operand.ty.sizes().iter().enumerate() {
            if size > 1 && result_axis(call, position, own_axis)? == Some(axis) {
                return self.frames_of_steady(value, own_axis, groups, span);
            }
        }
        Ok(value)
    }

    /// The frames of `span` from a value that has those of the whole sequence on `axis`.
    fn frames_of_steady(
        &mut self,
        value: Value,
        axis: usize,
        groups: i64,
        span: Span,
    ) -> Result<Value> {
        if self.is_uniform_on(value, axis)? {
            return self.repeat_first_frame(value, axis, groups * span.width());
        }
        ensure!(
            groups == 1 && self.b.constant(value).is_some(),
            "an operand has an entry for each frame, but is not streamed; if it is an input, name it with --stream"
        );
        self.read_table(value, axis, span)
    }

    fn repeat_first_frame(&mut self, value: Value, axis: usize, count: i64) -> Result<Value> {
        let frame = self.b.slice_axis(value, axis, 0, 1)?;
        let mut dims = self.b.dims(value)?;
        dims[axis] = (count as usize).into();
        self.b.broadcast_to(frame, &dims)
    }

    fn is_uniform_on(&self, value: Value, axis: usize) -> Result<bool> {
        let sizes = self.sizes(value)?;
        if let Some((Op::Tile | Op::BroadcastTo, &[source, _])) = self.b.builtin(value) {
            let source = self.sizes(source)?;
            let own_axis = (axis + source.len()).checked_sub(sizes.len());
            return Ok(own_axis.is_none_or(|axis| source[axis] == 1));
        }
        let (Some(constant), Some(size)) = (self.b.constant(value), self.b.dtype(value)?.size())
        else {
            return Ok(false);
        };
        if constant.splat().is_some() || constant.count() == 0 {
            return Ok(true);
        }

        let frame = size * sizes[axis + 1..].iter().product::<i64>() as usize;
        let bytes = constant.bytes();
        Ok(bytes
            .chunks(frame * sizes[axis] as usize)
            .all(|frames| common(frames.chunks(frame)).is_some()))
    }

    /// A FULLY_CONNECTED that first makes a matrix of its operand.
    pub(super) fn flattening_product(&mut self, call: Call, frames: Frames) -> Result<Form> {
        let width = call.operands[1].ty.sizes()[1];
        let matrix = call.result().map(|sizes| sizes[1] = width);
        let mut operands = call.operands.to_vec();
        operands[0] = Fact::new(self.reshape(call.data(), frames, &matrix)?, matrix);
        Ok(self.builtin(call.op, &operands)?.remove(0).form)
    }
}

fn is_result_shape(call: Call, position: usize) -> bool {
    matches!(
        (call.op, position),
        (Op::BroadcastTo, 1) | (Op::TransposeConv { .. } | Op::Conv3dTranspose { .. }, 0)
    )
}
