//! Writes streams, and the tensors of `appends`, in near-linear time, by nesting the loop.
//!
//! LiteRT copies a carried tensor whole in every iteration, so collecting `n` rows in one costs `n * n`. Here
//! the innermost loop fills a small block, and each loop around it moves the block below into a larger one.
//!
//! ```text
//! while (k < n) {                      while (k < n) {
//!   ...; s = list.push(s, y)             block = zeros; end = min(k + 16, n)
//! }                                      while (k < end) { ...; block[j] = y; j += 1 }
//!                                        all[i : i + 16] = block; i += 16 }
//! ```
//!
//! With a constant bound every level has a buffer of fixed size, and stays static. Otherwise the outer levels
//! grow by concatenation. Rows are laid end to end along their own first axis, which saves reshaping each.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Dims, Op};

use super::appends::Appended;

use super::levels::{Level, fixed_levels, open_levels, typical_bytes};
use super::{exact_bound, loops_in};
use crate::analysis::loops::{Analysis, Stream, Uses, number};
use crate::analysis::threads::Users;
use crate::build::{Builder, Part, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, Value, Values};
/// A loop that may end early gets fixed buffers only up to this many bytes.
const MAX_RESERVED: f64 = 1_000_000.0;

pub(crate) fn write_in_blocks(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    let users = Users::of(func);
    let mut by_loop = FxHashMap::default();
    for analysis in loops_in(func).filter(Analysis::has_repeatable_condition) {
        let streams = analysis.streams(&uses);
        let appended: Vec<_> = analysis
            .slots()
            .filter_map(|slot| Appended::of(&analysis, slot, &users))
            .collect();
        if !streams.is_empty() || !appended.is_empty() {
            by_loop.insert(analysis.op, (streams, appended));
        }
    }
    if by_loop.is_empty() {
        return Ok(());
    }

    let streams = by_loop.values().flat_map(|(streams, _)| streams);
    let by_stack: FxHashMap<_, _> = streams.map(|stream| (stream.stack, stream)).collect();
    let mut by_concatenation = FxHashMap::default();
    for tensor in by_loop.values().flat_map(|(_, appended)| appended) {
        by_concatenation.extend(tensor.concatenations.iter().map(|&op| (op, tensor)));
    }

    *func = rebuild(func, |r, b, id| {
        if let Some((streams, appended)) = by_loop.get(&id)
            && let Some(analysis) = Analysis::of(r.old, id)
        {
            nest(r, b, &analysis, streams, appended)
        } else if let Some(stream) = by_stack.get(&id) {
            take_rows(r, b, stream)
        } else if let Some(tensor) = by_concatenation.get(&id) {
            tensor.append(r, b, id)
        } else {
            r.copy(b, id)
        }
    })?;
    Ok(())
}

/// The dimensions of a stream's rows. A scalar counts as a vector of one.
fn row_dims(r: &Rebuilder, b: &mut Builder, stream: &Stream) -> Dims {
    let shape = r.value(b, stream.row_shape);
    match b.integers(shape) {
        Some(dims) if !dims.is_empty() => dims,
        _ => smallvec![Dim::Known(1)],
    }
}

/// The buffers of one stream.
struct Buffers {
    /// Of one row.
    dims: Dims,
    levels: Vec<Buffer>,
}

/// The buffer of one stream at one level.
struct Buffer {
    initial: Value,
    /// How far each write moves the place of the next, as a vector for all axes.
    advance: Value,
}

impl Buffers {
    fn new(b: &mut Builder, dtype: DType, dims: Dims, levels: &[Level]) -> Result<Self> {
        let height = b.sizes(&dims[..1])?;
        let rest = b.sizes(&dims[1..])?;
        let zeros = b.ints(&vec![0; dims.len() - 1]);

        let mut buffers = Vec::new();
        let mut rows_below = 1;
        for &level in levels {
            let rows = match level {
                Level::Fixed(rows) => rows,
                Level::Growing => 0,
            };
            let room = b.mul(height, rows)?;
            let advance = b.mul(height, rows_below)?;
            let shape = b.concat(&[room, rest], 0)?;
            buffers.push(Buffer {
                initial: b.zeros(dtype, shape)?,
                advance: b.concat(&[advance, zeros], 0)?,
            });
            rows_below = rows;
        }
        Ok(Self {
            dims,
            levels: buffers,
        })
    }
}

/// The nested loops that stand for one.
struct Nest<'a> {
    analysis: &'a Analysis<'a>,
    streams: &'a [Stream],
    appended: &'a [Appended],
    /// For each stream.
    buffers: Vec<Buffers>,
    levels: Vec<Level>,
    /// The slot of the counter, which follows the old ones if those have none.
    counter: usize,
    /// The bound, if nothing else can end the loop.
    exact: Option<Value>,
}

/// About how many bytes one iteration adds to all that is collected.
fn row_bytes(streams: &[Stream], all_dims: &[Dims], appended: &[Appended]) -> f64 {
    let mut bytes: f64 = appended.iter().map(|tensor| tensor.bytes).sum();
    for (stream, dims) in streams.iter().zip(all_dims) {
        bytes += typical_bytes(stream.dtype, dims);
    }
    bytes.max(1.0)
}

fn nest(
    r: &mut Rebuilder,
    b: &mut Builder,
    analysis: &Analysis,
    streams: &[Stream],
    appended: &[Appended],
) -> Result<()> {
    let all_dims: Vec<Dims> = streams
        .iter()
        .map(|stream| row_dims(r, b, stream))
        .collect();
    let row_bytes = row_bytes(streams, &all_dims, appended);
    let exact = exact_bound(analysis).map(|limit| r.value(b, limit));
    let levels = match analysis.most_trips() {
        Some(trips @ 1..) if exact.is_some() || trips as f64 * row_bytes <= MAX_RESERVED => {
            fixed_levels(trips, row_bytes)
        }
        _ => open_levels(row_bytes),
    };

    let mut buffers = Vec::new();
    for (stream, dims) in streams.iter().zip(all_dims) {
        buffers.push(Buffers::new(b, stream.dtype, dims, &levels)?);
    }
    let mut inits = r.values(b, analysis.inits);
    let counter = analysis.counter().unwrap_or(inits.len());
    if counter == inits.len() {
        inits.push(b.int(0));
    }
    let nest = Nest {
        analysis,
        streams,
        appended,
        buffers,
        levels,
        counter,
        exact,
    };

    // From here on a buffer stands for each stream's list, which only `take_rows` reads.
    let (mut results, filled) = nest.level(r, b, nest.levels.len() - 1, &inits)?;
    for (stream, buffer) in streams.iter().zip(filled) {
        results[stream.slot] = buffer;
    }
    r.define(analysis.results, &results);
    Ok(())
}

impl Nest<'_> {
    /// Builds the loop of one level on the old slots. Returns those, and the buffer of each stream.
    fn level(
        &self,
        r: &mut Rebuilder,
        b: &mut Builder,
        level: usize,
        slots: &[Value],
    ) -> Result<(Values, Values)> {
        let end = self.end(b, level, slots[self.counter])?;
        let mut inits = Values::from(slots);
        // The outermost level has the whole tensors.
        let appended = if end.is_some() { self.appended } else { &[] };
        for tensor in appended {
            let room = self.room(tensor, level);
            inits[tensor.slot] = tensor.buffer_like(b, slots[tensor.slot], room.unwrap_or(0))?;
            // The places in the buffers follow the slots.
            if room.is_some() {
                inits.push(b.int(0));
            }
        }
        let slot_count = inits.len();
        for buffers in &self.buffers {
            let first_place = b.ints(&vec![0; buffers.dims.len()]);
            inits.extend([buffers.levels[level].initial, first_place]);
        }

        let id = (self.analysis.op, level);
        let results = r.build_nested_loop(b, id, &inits, |r, b, part, arguments| {
            let (slots, buffers) = arguments.split_at(slot_count);
            match part {
                Part::Cond => Ok(smallvec![self.condition(r, b, slots, end)?]),
                Part::Body => self.body(r, b, level, slots, buffers),
            }
        })?;

        let (after, buffers) = results.split_at(slot_count);
        let mut places = after[slots.len()..].iter();
        let mut after = Values::from(&after[..slots.len()]);
        for tensor in appended {
            let mut added = after[tensor.slot];
            if self.room(tensor, level).is_some() {
                added = b.slice_axis(
                    added,
                    tensor.axis,
                    0,
                    *places.next().expect("a buffer has a place"),
                )?;
            }
            after[tensor.slot] = b.concat(&[slots[tensor.slot], added], tensor.axis as i32)?;
        }
        Ok((after, buffers.iter().step_by(2).copied().collect()))
    }

    /// The size of the buffer that an appended tensor has at a level, if it has one.
    fn room(&self, tensor: &Appended, level: usize) -> Option<i64> {
        match (level, &self.levels[..]) {
            (0, &[Level::Fixed(trips), _, ..]) => Some(trips * tensor.most?.max(1)),
            _ => None,
        }
    }

    /// Whether a level that hands its rows on at `end` goes on.
    fn condition(
        &self,
        r: &mut Rebuilder,
        b: &mut Builder,
        slots: &[Value],
        end: Option<Value>,
    ) -> Result<Value> {
        let Some(end) = end else {
            return Ok(r.replay(b, self.analysis.cond_region, slots)?[0]);
        };

        let in_block = b.less(slots[self.counter], end)?;
        // An exact bound is part of `end` already.
        if self.exact.is_some() {
            return Ok(in_block);
        }
        let goes_on = r.replay(b, self.analysis.cond_region, slots)?[0];
        b.and(in_block, goes_on)
    }

    /// The value of the counter at which a level that starts at `first` hands its rows on. The outermost never does.
    fn end(&self, b: &mut Builder, level: usize, first: Value) -> Result<Option<Value>> {
        if level + 1 == self.levels.len() {
            return Ok(None);
        }

        let rows = match (self.levels[level], self.levels[0]) {
            (Level::Fixed(rows), _) => b.int(rows),
            // The square root balances the copying of this level against that of the one around it.
            (Level::Growing, Level::Fixed(block)) => {
                let done = b.cast(first, DType::F32)?;
                let product = b.mul(done, block)?;
                let root = b.emit(Op::Sqrt, &[product])?;
                let root = b.cast(root, DType::I32)?;
                b.add(root, 8 * block)?
            }
            (Level::Growing, Level::Growing) => unreachable!("the innermost level is fixed"),
        };
        let end = b.add(first, rows)?;

        let Some(limit) = self.exact else {
            return Ok(Some(end));
        };
        match (number(b, limit), number(b, rows)) {
            // No block then reaches beyond the bound.
            (Some(trips), Some(rows)) if trips % rows == 0 => Ok(Some(end)),
            _ => b.minimum(end, limit).map(Some),
        }
    }

    /// Runs the old body. Returns what it yields, and its row for each stream.
    fn iterate(
        &self,
        r: &mut Rebuilder,
        b: &mut Builder,
        slots: &[Value],
    ) -> Result<(Values, Values)> {
        let with_buffers = || {
            self.appended
                .iter()
                .filter(|tensor| self.room(tensor, 0).is_some())
        };
        let places = &slots[slots.len() - with_buffers().count()..];
        let mut arguments: Vec<Values> = slots[self.analysis.slots()]
            .iter()
            .map(|&value| smallvec![value])
            .collect();
        for (tensor, &place) in with_buffers().zip(places) {
            arguments[tensor.slot].push(place);
        }
        r.replay_on_parts(b, self.analysis.body_region, &arguments)?;

        let next: Vec<Values> = self
            .analysis
            .body
            .yields
            .iter()
            .map(|&value| r.values(b, &[value]))
            .collect();
        let mut yields: Values = next.iter().map(|parts| parts[0]).collect();
        if self.analysis.counter().is_none() {
            yields.push(b.add(slots[self.counter], 1)?);
        }
        yields.extend(with_buffers().map(|tensor| next[tensor.slot][1]));

        let mut rows = Values::new();
        for (stream, buffers) in self.streams.iter().zip(&self.buffers) {
            let row = r.value(b, stream.row);
            rows.push(b.reshape_to(row, &buffers.dims)?);
        }
        Ok((yields, rows))
    }

    /// `buffers` has each stream's buffer and its place for the next write.
    fn body(
        &self,
        r: &mut Rebuilder,
        b: &mut Builder,
        level: usize,
        slots: &[Value],
        buffers: &[Value],
    ) -> Result<Values> {
        let (mut yields, pieces) = match level {
            0 => self.iterate(r, b, slots)?,
            _ => self.level(r, b, level - 1, slots)?,
        };
        // The lists only pass through now, and are pruned.
        for stream in self.streams {
            yields[stream.slot] = slots[stream.slot];
        }

        for ((state, piece), plan) in buffers.chunks(2).zip(pieces).zip(&self.buffers) {
            let buffer = state[0];
            let place = state[1];
            yields.extend(match self.levels[level] {
                Level::Fixed(_) => [
                    b.emit(Op::DynamicUpdateSlice, &[buffer, piece, place])?,
                    b.add(place, plan.levels[level].advance)?,
                ],
                Level::Growing => [b.concat(&[buffer, piece], 0)?, place],
            });
        }
        Ok(yields)
    }
}

/// Stands for the stream's `list.stack`: the filled part of its buffer, as rows.
fn take_rows(r: &mut Rebuilder, b: &mut Builder, stream: &Stream) -> Result<()> {
    let stack = &r.old[stream.stack];
    let buffer = r.value(b, stack.operands[0]);
    let trips = r.value(b, stack.operands[1]);
    let dims = row_dims(r, b, stream);
    let row_shape = r.value(b, stream.row_shape);

    let height = b.size(dims[0])?;
    let used = b.mul(trips, height)?;
    let count = b.vector(&[trips])?;
    let filled = b.slice_axis(buffer, 0, 0, used)?;
    let shape = b.concat(&[count, row_shape], 0)?;
    r.define(&stack.results, &[b.emit(Op::Reshape, &[filled, shape])?]);
    Ok(())
}
