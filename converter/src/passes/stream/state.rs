//! What a stream remembers: how many calls there have been, and the frames that are still needed.

use tflconv_schema::{DType, Dim};

use super::MAX_FRAMES;
use super::span::{Frames, Span, ceil_div};
use super::walk::Walk;
use crate::build::formula::{greater_equal, less_equal, maximum, minimum};
use crate::error::{Error, Result, ensure};
use crate::ir::{Constant, Kind, Resource, ResourceId, ResourceKind, StateOp, Value};

/// What a window shows where the sequence has no frame.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Fill {
    /// Whatever is cheapest, as no real result depends on it.
    Any,
    /// This scalar.
    With(Constant),
    /// The nearest frame.
    Edge,
    /// The frames in reverse. If `symmetric`, the one at the edge is among them.
    Mirror { symmetric: bool },
}

impl Fill {
    pub fn zeros(dtype: DType) -> Result<Self> {
        Ok(Self::With(Constant::zero(dtype)?))
    }
}

pub(super) struct Variable {
    id: ResourceId,
    /// What it holds when the call begins.
    pub value: Value,
}

impl Walk<'_> {
    /// The sizes of a value of the new function.
    pub(super) fn sizes(&self, value: Value) -> Result<Vec<i64>> {
        let sizes: Option<Vec<i64>> = self.b.dims(value)?.into_iter().map(Dim::known).collect();
        sizes.ok_or_else(|| {
            Error::new("a size depends on the data, and state must have a fixed one")
        })
    }

    pub(super) fn filled(&self, scalar: &Constant, sizes: &[i64]) -> Result<Constant> {
        scalar.repeated(&sizes.iter().map(|&size| size as usize).collect::<Vec<_>>())
    }

    pub(super) fn zeros_like(&self, value: Value) -> Result<Constant> {
        self.filled(&Constant::zero(self.b.dtype(value)?)?, &self.sizes(value)?)
    }

    /// Adds a variable, and reads it.
    pub(super) fn variable(&mut self, initial: Constant) -> Result<Variable> {
        let sizes: Vec<i64> = initial.shape().iter().map(|&size| size as i64).collect();
        // The read of a scalar makes its subgraph dynamic in LiteRT.
        let initial = if sizes.is_empty() {
            initial.reshaped(&[1])
        } else {
            initial
        };
        let ty = initial.tensor_type();

        let id = self.resources.push(Resource {
            name: format!("stream/{}", self.resources.len()).into(),
            kind: ResourceKind::Variable {
                ty: ty.clone(),
                initial: Some(initial),
            },
        });
        let stored = self
            .b
            .append(Kind::State(StateOp::Read, id), &[], [ty.into()])[0];
        Ok(Variable {
            id,
            value: self.b.reshape(stored, &sizes)?,
        })
    }

    /// Gives a variable its value for the next call. All are assigned at the end, so a call that fails changes none.
    pub(super) fn store(&mut self, variable: &Variable, mut value: Value) -> Result<()> {
        if self.b.rank(value)? == 0 {
            value = self.b.reshape(value, &[1])?;
        }
        self.assignments
            .push((variable.id, value, self.b.origin.clone()));
        Ok(())
    }

    /// Emits the number of calls before this one. It stops at its largest value, so that a stream never starts over.
    pub(super) fn count_calls(&mut self) -> Result<Value> {
        let calls = self.variable(Constant::from_integers(DType::I32, &[1], [0]))?;
        let next = self.b.compute(minimum(calls.value, i32::MAX - 1) + 1)?;
        self.store(&calls, next)?;
        self.b.reshape(calls.value, &[])
    }

    /// `early` up to and including the call `last`, and `late` after it.
    pub(super) fn until_call(&mut self, last: i64, early: Value, late: Value) -> Result<Value> {
        if last < 0 {
            return Ok(late);
        }
        let is_early = self.b.compute(less_equal(self.calls, last))?;
        self.b.select(is_early, early, late)
    }

    /// `value`, but zeros before the call `first`.
    pub(super) fn zero_before_call(&mut self, first: i64, value: Value) -> Result<Value> {
        let zero = self.b.literal(Constant::zero(self.b.dtype(value)?)?);
        self.until_call(first - 1, zero, value)
    }

    /// The numbers that the frames `from..to` have in this call.
    pub(super) fn positions(&mut self, from: i64, to: i64, step: i64) -> Result<Value> {
        let first_call = self.b.ints(&(from..to).collect::<Vec<_>>());
        self.b.compute(self.calls * step + first_call)
    }

    /// How far the frames have moved on since the first call, but only until that is at least `enough`.
    pub(super) fn advance_up_to(&mut self, enough: i64, step: i64) -> Result<Value> {
        self.b
            .compute(minimum(self.calls, ceil_div(enough, step).max(0)) * step)
    }

    /// Whether each of the frames `from..to` exists in this call.
    pub(super) fn exist(&mut self, from: i64, to: i64, step: i64) -> Result<Value> {
        let first_calls: Vec<i64> = (from..to)
            .map(|frame| ceil_div(-frame, step).max(0))
            .collect();
        let first_calls = self.b.ints(&first_calls);
        self.b.compute(greater_equal(self.calls, first_calls))
    }

    /// A vector with an entry for each frame, shaped to broadcast against `like`, whose time is on `axis`.
    pub(super) fn along(&mut self, vector: Value, like: Value, axis: usize) -> Result<Value> {
        let rank = self.b.rank(like)?;
        self.b.align_left(vector, rank - axis)
    }

    /// All the frames of `span`, which must not be ahead of `frames`.
    pub(super) fn aligned(&mut self, frames: Frames, span: Span, fill: Fill) -> Result<Value> {
        self.window(frames, span.start, span.stop, fill)
    }

    /// The frames `from..to` of a sequence.
    pub(super) fn window(
        &mut self,
        frames: Frames,
        from: i64,
        to: i64,
        fill: Fill,
    ) -> Result<Value> {
        let Frames { axis, span, .. } = frames;
        ensure!(
            to.max(span.stop) - from.min(span.start) <= 2 * MAX_FRAMES,
            "it needs more than {MAX_FRAMES} frames at once"
        );
        let is_inside = from >= 0 && to <= span.stop;
        if (from, to) == (span.start, span.stop) && (is_inside || fill == Fill::Any) {
            return Ok(frames.value);
        }
        if frames.groups > 1 {
            return self.window_of_groups(frames, from, to, fill);
        }

        let mut value = frames.value;
        let scalar = match fill {
            Fill::Edge | Fill::Mirror { .. } if !is_inside => {
                return self.folded_window(frames, from, to, fill);
            }
            Fill::Any | Fill::Edge | Fill::Mirror { .. } => Constant::zero(self.b.dtype(value)?)?,
            Fill::With(scalar) => {
                if from < 0 && span.start < 0 {
                    let exist = self.exist(span.start, span.stop, span.step)?;
                    let exist = self.along(exist, value, axis)?;
                    let filler = self.b.literal(scalar.clone());
                    value = self.b.select(exist, value, filler)?;
                }
                scalar
            }
        };

        if from < span.start {
            value = self.with_past(Frames { value, ..frames }, span.start - from, &scalar)?;
        }
        if to > span.stop {
            let mut sizes = self.sizes(value)?;
            sizes[axis] = to - span.stop;
            let filler = self.b.literal(self.filled(&scalar, &sizes)?);
            value = self.b.concat(&[value, filler], axis as i32)?;
        }
        self.b
            .slice_axis(value, axis, (from - span.start).max(0), to - from)
    }

    /// The value of `frames` after the `count` frames before it, which are all `scalar` in the first call.
    fn with_past(&mut self, frames: Frames, count: i64, scalar: &Constant) -> Result<Value> {
        let Frames {
            value, axis, span, ..
        } = frames;
        let key = (value, axis, [span.step, count], scalar.clone());
        if let Some(&earlier) = self.pasts.get(&key) {
            return Ok(earlier);
        }

        let mut sizes = self.sizes(value)?;
        sizes[axis] = count;
        let past = self.variable(self.filled(scalar, &sizes)?)?;
        let all = self.b.concat(&[past.value, value], axis as i32)?;
        // A past that is no longer than a step lies wholly in the new frames.
        let next = if count <= span.step {
            self.b.slice_axis(value, axis, span.step - count, count)?
        } else {
            self.b.slice_axis(all, axis, span.step, count)?
        };
        self.store(&past, next)?;

        self.pasts.insert(key, all);
        Ok(all)
    }

    /// `frames` with an axis for its groups before that of time.
    pub(super) fn ungrouped(&mut self, frames: Frames) -> Result<Frames> {
        let Frames {
            axis, groups, span, ..
        } = frames;
        let mut sizes = self.sizes(frames.value)?;
        sizes.splice(axis..=axis, [groups, span.width()]);
        let value = self.b.reshape(frames.value, &sizes)?;
        Ok(Frames {
            value,
            axis: axis + 1,
            groups: 1,
            ..frames
        })
    }

    fn window_of_groups(
        &mut self,
        frames: Frames,
        from: i64,
        to: i64,
        fill: Fill,
    ) -> Result<Value> {
        let apart = self.ungrouped(frames)?;
        let window = self.window(apart, from, to, fill)?;

        let mut sizes = self.sizes(frames.value)?;
        sizes[frames.axis] = frames.groups * (to - from);
        self.b.reshape(window, &sizes)
    }

    /// A window that shows frames of the sequence in place of those that it lacks.
    fn folded_window(&mut self, frames: Frames, from: i64, to: i64, fill: Fill) -> Result<Value> {
        let span = frames.span;
        let shown = |frame: i64| match fill {
            _ if frame < span.stop => frame,
            Fill::Mirror { symmetric } => 2 * (span.stop - 1) + i64::from(symmetric) - frame,
            _ => span.stop - 1,
        };
        // The end moves with the window, so what stands for the frames beyond it is the same in each call.
        let sources: Vec<i64> = (from..to).map(shown).collect();
        let low = sources.iter().copied().fold(from, i64::min);
        let high = to.min(span.stop);
        let window = self.window(frames, low, high, Fill::Any)?;

        // The start does not, and matters only in the first calls.
        let advance = self.advance_up_to(-low, span.step)?;
        let sources = self.b.ints(&sources);
        let positions = self.b.add(sources, advance)?;
        let folded = match fill {
            Fill::Mirror { symmetric } => maximum(positions, -i32::from(symmetric) - positions),
            _ => maximum(positions, 0),
        };
        let indices = self
            .b
            .compute(minimum(folded - advance - low, high - low - 1))?;
        self.b.gather(window, indices, frames.axis as i32)
    }
}
