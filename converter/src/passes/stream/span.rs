//! Which frames of a sequence a value holds in each call.
//!
//! Frames are numbered as in the whole sequence. All numbers here are those of the first call, and move on by `step`
//! with each call. A frame with a negative number does not exist, and may hold anything.
//!
//! ```text
//!      start            end       stop
//!        |   settled     |  tail   |        the tail is as it would be if the input ended with this call
//! ```

use super::MAX_FRAMES;
use super::search::Plan;
use crate::error::{Result, ensure};
use crate::ir::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span {
    /// The frames that each call adds.
    pub step: i64,
    /// The first frame that is held. It is never positive, so that no frame is missed; a value that is ahead of the
    /// input, as one is after padding, therefore overlaps that of the call before.
    pub start: i64,
    /// The frames before this one do not depend on later input.
    pub end: i64,
    /// The frames before this one are held. It is `total` if the plan has tails, and otherwise `end`.
    pub stop: i64,
    /// The length that the sequence has if the input ends with this call, where that grows evenly.
    pub total: Option<i64>,
    /// The first call in which the frames are right. Only a reflected or repeated start makes it more than 0.
    pub ready: i64,
}

/// The part of a sequence that a value of the new function holds.
#[derive(Clone, Copy)]
pub(super) struct Frames {
    pub value: Value,
    pub axis: usize,
    /// How many sequences lie one after the other on the axis. It is more than 1 once time is merged with a batch.
    pub groups: i64,
    pub span: Span,
    /// How many frames at the end of the whole sequence are known to be zeros.
    pub zeros_after: i64,
    /// Whether all frames are alike, as those of a FILL are. Such a value fits any span, and any order of groups.
    pub is_uniform: bool,
}

impl Span {
    /// The shortest span that shows every frame as soon as it is settled.
    pub fn new(plan: &Plan, step: i64, end: i64, total: Option<i64>, ready: i64) -> Result<Self> {
        let numbers = [step, end, total.unwrap_or(0), ready];
        ensure!(
            numbers.iter().all(|number| number.abs() <= MAX_FRAMES),
            "a call would have to hold more than {MAX_FRAMES} frames"
        );

        // A frame that is cut off if the input ends here is not settled, though its value may be known.
        let end = end.min(total.unwrap_or(end));
        let stop = if plan.has_tails {
            total.unwrap_or(end)
        } else {
            end
        };

        // Calls that are not ready do no harm if they have no frame yet.
        let ready = if end + (ready - 1) * step <= 0 {
            0
        } else {
            ready
        };
        let start = (end - step).min(-ready * step);
        ensure!(
            stop - start <= MAX_FRAMES,
            "a call would have to hold more than {MAX_FRAMES} frames"
        );
        Ok(Self {
            step,
            start,
            end,
            stop,
            total,
            ready,
        })
    }

    pub fn width(self) -> i64 {
        self.stop - self.start
    }

    /// The call whose first `step` frames include frame 0.
    pub fn first_call(self) -> i64 {
        -self.start / self.step
    }

    /// The first call in which `frame` is settled and right.
    pub fn call_with(self, frame: i64) -> i64 {
        ceil_div(frame + 1 - self.end, self.step).max(self.ready)
    }

    /// The `total` of a sequence that gains `step` frames while this one gains its own. The two have `lengths` and
    /// `new_lengths` at the probes.
    pub fn scaled_total(self, lengths: &[i64], step: i64, new_lengths: &[i64]) -> Option<i64> {
        let mut totals = Vec::new();
        for (length, new_length) in lengths.iter().zip(new_lengths) {
            let growth = (length - self.total?) * step;
            if growth % self.step != 0 {
                return None;
            }
            totals.push(new_length - growth / self.step);
        }
        common(totals)
    }
}

impl Frames {
    pub fn new(value: Value, axis: usize, span: Span) -> Self {
        Self {
            value,
            axis,
            groups: 1,
            span,
            zeros_after: 0,
            is_uniform: false,
        }
    }
}

/// The item, if all are equal.
pub(super) fn common<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    let first = items.next()?;
    if items.all(|item| item == first) {
        Some(first)
    } else {
        None
    }
}

/// The quotient rounded up. `divisor` is positive.
pub(super) fn ceil_div(number: i64, divisor: i64) -> i64 {
    (number + divisor - 1).div_euclid(divisor)
}

/// The least factor that makes `number` a multiple of the positive `divisor`.
pub(super) fn missing_factor(number: i64, divisor: i64) -> i64 {
    let mut pair = [divisor, number.rem_euclid(divisor)];
    while pair[1] != 0 {
        pair = [pair[1], pair[0] % pair[1]];
    }
    divisor / pair[0]
}
