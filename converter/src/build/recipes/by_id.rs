//! Combines the rows that share an id, where all ids are in range.
//!
//! LiteRT makes the result of an UNSORTED_SEGMENT operator dynamic unless its ids are constant, and most
//! delegates refuse a file with such a tensor. So where the sizes are fixed, this uses SCATTER_ND, which only
//! adds, and finds the last or the extreme row of an id by sorting.

use smallvec::smallvec;
use tflconv_schema::{Dim, Op};

use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{Value, Values};

/// A vector of `i32` ids, each of which is below `count`.
#[derive(Clone, Copy)]
pub(crate) struct Ids {
    pub ids: Value,
    pub count: Value,
}

/// The ids in descending order. Equal ones keep their order.
struct Sorted {
    ids: Ids,
    /// Where each of them came from.
    origins: Value,
}

impl Ids {
    /// The number of ids, if the segment operators would give away a static shape.
    fn fixed_length(self, b: &Builder) -> Result<Option<i64>> {
        if b.constant(self.ids).is_some() || b.constant(self.count).is_none() {
            return Ok(None);
        }
        match b.dims(self.ids)?[..] {
            [Dim::Known(length @ 1..)] => Ok(Some(length)),
            _ => Ok(None),
        }
    }

    /// The sum of the rows of each id.
    pub fn sums(self, b: &mut Builder, rows: Value) -> Result<Value> {
        if self.fixed_length(b)?.is_none() || b.dtype(rows)?.is_complex() {
            return b.emit(Op::UnsortedSegmentSum, &[rows, self.ids, self.count]);
        }

        self.scattered_sums(b, rows)
    }

    /// As [`Ids::sums`], always by SCATTER_ND.
    pub fn scattered_sums(self, b: &mut Builder, rows: Value) -> Result<Value> {
        let mut sizes = vec![self.count];
        for axis in 1..b.rank(rows)? {
            sizes.push(b.size_on(rows, axis as i64)?);
        }
        let operands = [b.expand_dims(self.ids, 1)?, rows, b.vector(&sizes)?];
        b.emit(Op::ScatterNd, &operands)
    }

    /// For each of `0..count`, the last position that holds it, or a negative number.
    pub fn last_positions(self, b: &mut Builder) -> Result<Value> {
        let positions = b.positions(self.ids, 0)?;
        let Some(length) = self.fixed_length(b)? else {
            return b.emit(Op::UnsortedSegmentMax, &[positions, self.ids, self.count]);
        };

        let sorted = self.sorted(b)?;
        let ids = sorted.ids.ids;
        let following = b.compute(minimum(positions + 1, length - 1))?;
        let next = b.gather(ids, following, 0)?;
        let is_last = not_equal(ids, next) | equal(positions, following);

        // Only one term of each sum is not zero.
        let marks = b.compute(select(is_last, sorted.origins + 1, 0))?;
        let marks = sorted.ids.sums(b, marks)?;
        b.sub(marks, 1)
    }

    /// The largest or the smallest rows. Those of an id that does not occur are arbitrary.
    pub fn extremes(self, b: &mut Builder, rows: Value, is_largest: bool) -> Result<Value> {
        let (segments, pairwise) = if is_largest {
            (Op::UnsortedSegmentMax, Op::Maximum)
        } else {
            (Op::UnsortedSegmentMin, Op::Minimum)
        };
        if self.fixed_length(b)?.is_none() {
            return b.emit(segments, &[rows, self.ids, self.count]);
        }
        self.combined(b, rows, pairwise)
    }

    /// The rows of each id, combined by an elementwise `op`. Those of an id that does not occur are arbitrary.
    pub fn combined(self, b: &mut Builder, rows: Value, op: Op) -> Result<Value> {
        let sorted = self.sorted(b)?;
        let ids = sorted.ids.ids;
        let length = b.size_on(ids, 0)?;
        let positions = b.positions(ids, 0)?;

        // Each round doubles the run of earlier rows with its id that a row covers.
        let round = |b: &mut Builder, state: &[Value]| -> Result<Values> {
            let (rows, span) = (state[0], state[1]);
            let earlier = b.compute(maximum(positions - span, 0))?;
            let has_partner =
                equal(b.gather(ids, earlier, 0)?, ids) & greater_equal(positions, span);
            let has_partner = b.compute(has_partner)?;
            let has_partner = b.align_left(has_partner, b.rank(rows)?)?;

            let partners = b.gather(rows, earlier, 0)?;
            let both = b.binary(op.clone(), rows, partners)?;
            Ok(smallvec![
                b.select(has_partner, both, rows)?,
                b.mul(span, 2)?
            ])
        };

        let mut state: Values = smallvec![b.gather(rows, sorted.origins, 0)?, b.int(1)];
        if let Some(length) = b.dims(ids)?[0].known() {
            for _ in 0..(length as u64).next_power_of_two().ilog2() {
                state = round(b, &state)?;
            }
        } else {
            state = b.while_loop(&state, |b, state| b.less(state[1], length), round)?;
        }

        let rows = state[0];
        let last = sorted.ids.last_positions(b)?;
        let last = b.maximum(last, 0)?;
        b.gather(rows, last, 0)
    }

    fn sorted(self, b: &mut Builder) -> Result<Sorted> {
        let length = b.size_on(self.ids, 0)?;
        let results = b.emit_all(Op::TopKV2, &[self.ids, length])?;
        let ids = Self {
            ids: results[0],
            ..self
        };
        Ok(Sorted {
            ids,
            origins: results[1],
        })
    }
}
