//! GATHER along time, by indices that follow a pattern: framing, repeating and subsampling are written so.

use tflconv_schema::DType;

use super::{Call, require_one_group};
use crate::error::{Result, bail};
use crate::ir::Constant;
use crate::passes::stream::fact::{Form, product};
use crate::passes::stream::span::{Frames, Span, common};
use crate::passes::stream::state::Fill;
use crate::passes::stream::walk::Walk;

/// Bounds the search for a pattern.
const MAX_PERIOD: usize = 1 << 12;

/// Indices of which each row, one for a frame of the result, is that of `rows.len()` frames before plus `stride`.
#[derive(PartialEq, Eq)]
struct Pattern {
    rows: Vec<Vec<i64>>,
    stride: i64,
    /// Whether the pattern leaves the sequence, and the nearest frame is read instead.
    is_clamped: bool,
}

impl Pattern {
    /// That of `indices` into `count` frames, which have `sizes` and time on `axis`.
    fn of(indices: &[i64], sizes: &[i64], axis: usize, count: i64) -> Option<Self> {
        let inner = product(&sizes[axis + 1..]) as usize;
        let length = sizes[axis] as usize;
        if indices.is_empty()
            || indices
                .iter()
                .any(|index| !(0..=i32::MAX.into()).contains(index))
        {
            return None;
        }
        let mut rows = vec![Vec::new(); length];
        for (position, piece) in indices.chunks(inner).enumerate() {
            rows[position % length].extend(piece);
        }

        if let Some(pattern) = Self::of_rows(&rows, 0) {
            return Some(pattern);
        }

        // Clamping disturbs only the ends.
        let quarter = length / 4;
        let pattern = Self::of_rows(&rows[quarter..length - quarter], quarter as i64)?;
        let is_clamped = |(frame, row): (i64, &Vec<i64>)| {
            pattern
                .row(frame)
                .map(|index| index.clamp(0, count - 1))
                .eq(row.iter().copied())
        };
        if (0..).zip(&rows).all(is_clamped) {
            Some(Self {
                is_clamped: true,
                ..pattern
            })
        } else {
            None
        }
    }

    /// That of the `rows` of the frames from `first` on.
    fn of_rows(rows: &[Vec<i64>], first: i64) -> Option<Self> {
        // A period that is seen only once is no evidence.
        for period in 1..=MAX_PERIOD.min(rows.len() / 2) {
            let pairs = rows
                .iter()
                .zip(&rows[period..])
                .flat_map(|(earlier, later)| earlier.iter().zip(later));
            if let Some(stride @ 1..) = common(pairs.map(|(earlier, later)| later - earlier)) {
                let late = Self {
                    rows: rows[..period].to_vec(),
                    stride,
                    is_clamped: false,
                };
                let rows = (0..period as i64)
                    .map(|frame| late.row(frame - first).collect())
                    .collect();
                return Some(Self { rows, ..late });
            }
        }
        None
    }

    fn row(&self, frame: i64) -> impl Iterator<Item = i64> {
        let period = self.rows.len() as i64;
        let offset = frame.div_euclid(period) * self.stride;
        self.rows[frame.rem_euclid(period) as usize]
            .iter()
            .map(move |index| index + offset)
    }

    /// The first frame that reads `end` or a later one.
    fn first_reading(&self, end: i64) -> i64 {
        let period = self.rows.len() as i64;
        let first_of_phase = |(phase, row): (i64, &Vec<i64>)| {
            let highest = row.iter().copied().max().expect("no row is empty");
            ((end - 1 - highest).div_euclid(self.stride) + 1) * period + phase
        };
        (0..)
            .zip(&self.rows)
            .map(first_of_phase)
            .min()
            .expect("there is a row")
    }
}

impl Walk<'_> {
    pub(super) fn gather(&mut self, call: Call, frames: Frames) -> Result<Form> {
        require_one_group(frames)?;
        let indices = &call.operands[1];
        if product(indices.ty.sizes()) == 1 {
            return self.slice(call, frames);
        }

        let axis = match indices.ty.growing_axes()[..] {
            [axis] => Some(axis),
            [] if self.plan.fixed_length.is_some() => {
                indices.ty.sizes().iter().position(|&size| size > 1)
            }
            _ => None,
        };
        let Some(axis) = axis else {
            bail!("it picks frames by indices that have no single time axis")
        };
        let mut patterns = Vec::new();
        for &probe in self.plan.short_probes() {
            let count = call.data().ty.shapes[probe][frames.axis];
            patterns.push(Pattern::of(
                &indices.integers_at(probe)?,
                &indices.ty.shapes[probe],
                axis,
                count,
            ));
        }
        let Some(Some(pattern)) = common(patterns) else {
            bail!("the frames that it picks do not move on evenly")
        };

        let old = frames.span;
        let step = self.divide_step(old.step, pattern.stride)? * pattern.rows.len() as i64;
        let total = old.scaled_total(
            &call.data().ty.lengths(frames.axis),
            step,
            &indices.ty.lengths(axis),
        );
        let ready = if pattern.is_clamped {
            old.call_with(0)
        } else {
            old.ready
        };
        let span = Span::new(
            self.plan,
            step,
            pattern.first_reading(old.end),
            total,
            ready,
        )?;

        let picks: Vec<i64> = (span.start..span.stop)
            .flat_map(|frame| pattern.row(frame))
            .collect();
        let from = picks.iter().copied().min().expect("a span has frames");
        let to = picks.iter().copied().max().expect("a span has frames") + 1;
        let window = if pattern.is_clamped {
            // Up to the latest frame, so that the first is there as soon as it has come.
            self.window(frames, from, to.max(old.stop), Fill::Edge)?
        } else {
            self.window(frames, from, to, Fill::Any)?
        };

        // The picks are in the order of time, which goes back to its own axis.
        let mut sizes: Vec<usize> = indices
            .ty
            .sizes()
            .iter()
            .map(|&size| size as usize)
            .collect();
        sizes.remove(axis);
        sizes.insert(0, span.width() as usize);
        let picks = self.b.literal(Constant::from_integers(
            DType::I32,
            &sizes,
            picks.into_iter().map(|pick| pick - from),
        ));
        let picks = self.b.move_axis(picks, 0, axis)?;
        let value = self.b.gather(window, picks, frames.axis as i32)?;
        Ok(Form::Frames(Frames::new(value, frames.axis + axis, span)))
    }
}
