//! How each op treats time. A rule emits the op for one call, and gives the form of each result.
//!
//! | Part | Ops |
//! |---|---|
//! | `lengths` | Arithmetic on the length, checks, and the ops that make a sequence from it |
//! | `pointwise` | All that treat each frame alone |
//! | `reshapes`, `slices`, `cuts`, `pads`, `gathers` | Those that move frames |
//! | `windows`, `upsampling` | Convolutions, pooling and resizing along time |
//! | `sums` | Reductions and running sums along time |
//! | `attention`, `diagonals` | Those with two time axes |
//! | `time_loops`, `loop_reads`, `trips`, `other_loops`, `lists`, `fused_lstm` | Control flow |

pub(super) mod attention;
mod cuts;
mod diagonals;
pub(super) mod fused_lstm;
mod gathers;
mod lengths;
mod lists;
mod loop_reads;
mod other_loops;
mod pads;
mod pointwise;
mod reshapes;
mod slices;
mod sums;
mod time_loops;
mod trips;
mod upsampling;
mod windows;

use tflconv_schema::shape::axis_index;
use tflconv_schema::{Class, Op, Role};

use super::fact::{Fact, Form, Probed};
use super::span::Frames;
use super::walk::Walk;
use crate::error::{OrRefuse, Result, bail, ensure};
use crate::ir::Value;

/// A builtin of the old function.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub op: &'a Op,
    pub operands: &'a [Fact],
    pub results: &'a [Probed],
}

impl Call<'_> {
    /// The first operand that holds data.
    fn data(&self) -> &Fact {
        &self.operands[self.op.position_of(Role::Data).unwrap_or(0)]
    }

    fn result(&self) -> &Probed {
        &self.results[0]
    }

    /// An axis of the data that may count from the end.
    fn axis(&self, axis: impl Into<i64>) -> Result<usize> {
        axis_index(axis, self.data().ty.rank()).or_refuse()
    }

    /// The axes of the data that a constant operand lists.
    fn axes(&self, position: usize) -> Result<Vec<usize>> {
        self.operands[position]
            .integers()?
            .into_iter()
            .map(|axis| self.axis(axis))
            .collect()
    }
}

/// For a rule that relates frames to their neighbours.
fn require_one_group(frames: Frames) -> Result<()> {
    ensure!(
        frames.groups == 1,
        "it works along an axis on which time is merged with a batch"
    );
    Ok(())
}

impl Walk<'_> {
    /// The rule for a builtin that has time in an operand or in a result.
    pub(super) fn rule(&mut self, call: Call) -> Result<Vec<Form>> {
        let has = |is_form: fn(&Form) -> bool| call.operands.iter().any(|fact| is_form(&fact.form));
        if has(|form| matches!(form, Form::Scores(_))) || attention::makes_scores(call) {
            return Ok(vec![self.attention(call)?]);
        }
        if let Form::Cropped(frames) = call.data().form
            && *call.op == Op::Reshape
        {
            return Ok(vec![self.skew(call, frames)?]);
        }
        if !has(|form| matches!(form, Form::Frames(_))) {
            return Ok(vec![self.generate(call)?]);
        }

        if let (Op::SplitV { .. }, Some(frames)) = (call.op, call.data().as_frames())
            && call.axes(2)? == [frames.axis]
        {
            return self.split_time(call, frames.axis);
        }
        match self.along_time(call)? {
            Some(form) => Ok(vec![form]),
            None => self.pointwise(call),
        }
    }

    /// `None` for an op that leaves each frame to itself, or that has no rule.
    fn along_time(&mut self, call: Call) -> Result<Option<Form>> {
        if let Op::Concatenation { axis, .. } = *call.op {
            let axis = call.axis(axis)?;
            let is_along_time = call
                .operands
                .iter()
                .filter_map(Fact::as_frames)
                .any(|frames| frames.axis == axis);
            return Ok(if is_along_time {
                Some(self.concatenate(call, axis)?)
            } else {
                None
            });
        }
        let Some(frames) = call.data().as_frames() else {
            return Ok(None);
        };
        let is_spatial = (1..call.data().ty.rank() - 1).contains(&frames.axis);

        let form = match *call.op {
            _ if call.op.is_reshape() => self.reshape(call.data(), frames, call.result())?,
            _ if call.op.is_reduction() && call.axes(1)?.contains(&frames.axis) => {
                self.reduce(call, frames)?
            }
            _ if call.op.is(Class::Pools) && is_spatial => self.pool(call, frames)?,
            Op::Cumsum { .. } if call.axes(1)? == [frames.axis] => {
                self.running_sum(call, frames)?
            }
            Op::Slice | Op::StridedSlice { .. } => self.slice(call, frames)?,
            Op::Gather {
                axis,
                batch_dims: 0,
            } if call.axis(axis)? == frames.axis => self.gather(call, frames)?,
            Op::Pad | Op::PadV2 | Op::MirrorPad { .. } => self.pad(call, frames)?,
            Op::Conv2d { .. } | Op::DepthwiseConv2d { .. } | Op::Conv3d { .. } if is_spatial => {
                self.convolve(call, frames)?
            }
            Op::TransposeConv { .. } if is_spatial => self.transposed_convolution(call, frames)?,
            Op::ResizeBilinear { .. } | Op::ResizeNearestNeighbor { .. } if is_spatial => {
                self.resize(call, frames)?
            }
            Op::DepthToSpace { .. } | Op::SpaceToDepth { .. } if is_spatial => {
                self.shuffle(call, frames)?
            }
            Op::FullyConnected {
                keep_dims: false, ..
            } if call.data().ty.sizes()[1..] != call.operands[1].ty.sizes()[1..] => {
                self.flattening_product(call, frames)?
            }
            Op::ReverseV2 if call.axes(1)?.contains(&frames.axis) => {
                bail!("it reverses time, and so needs the end of the stream")
            }
            Op::ReverseSequence { sequence_axis, .. }
                if call.axis(sequence_axis)? == frames.axis =>
            {
                bail!("it reverses time, and so needs the end of the stream")
            }
            _ => return Ok(None),
        };
        Ok(Some(form))
    }

    /// The values of operands that must be the same for all frames, and the call from which all are right.
    fn steady_values(&self, operands: &[Fact]) -> Result<(Vec<Value>, i64)> {
        let mut values = Vec::new();
        let mut latest = 0;
        for operand in operands {
            let (value, ready) = operand.steady()?;
            values.push(value);
            latest = latest.max(ready);
        }
        Ok((values, latest))
    }

    fn summary(&self, value: Value) -> Form {
        Form::Summary {
            value,
            origin: self.b.origin.clone(),
        }
    }
}
