//! Writes streams in near-linear time, by nesting the loop.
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

use crate::analysis::loops::{Analysis, Stream, Uses, number};
use crate::build::{Builder, Part, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, Value, Values};

/// Entering a nested loop makes LiteRT prepare its subgraphs again, which costs as much as copying this many bytes.
const ENTRY_COST: f64 = 400_000.0;
/// What an open size of a row is taken to be.
const TYPICAL_SIZE: i64 = 2;
/// A loop that may end early gets fixed buffers only up to this many bytes.
const MAX_RESERVED: f64 = 1_000_000.0;

/// One of the nested loops, from the inside out.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Level {
    /// Has room for this many rows, a multiple of those of the level below.
    Fixed(i64),
    /// Grows, and hands its rows on after about the square root of those so far.
    Growing,
}

pub(crate) fn write_in_blocks(func: &mut Function) -> Result<()> {
    let uses = Uses::of(func);
    let loops = func
        .ops_in(func.body)
        .into_iter()
        .filter_map(|op| Analysis::of(func, op));
    // The condition is evaluated at every level, so it must not draw random numbers.
    let is_repeatable = |analysis: &Analysis| {
        func.ops_in(analysis.cond_region)
            .into_iter()
            .all(|op| func[op].kind.is_pure() || !func[op].regions.is_empty())
    };
    let found = loops.filter(|analysis| analysis.counter().is_some() && is_repeatable(analysis));
    let found: FxHashMap<_, _> = found
        .map(|analysis| (analysis.op, analysis.streams(&uses)))
        .filter(|(_, streams)| !streams.is_empty())
        .collect();
    if found.is_empty() {
        return Ok(());
    }
    let by_stack: FxHashMap<_, _> = found
        .values()
        .flatten()
        .map(|stream| (stream.stack, stream))
        .collect();
    *func = rebuild(func, |r, b, id| {
        match (
            found.get(&id).zip(Analysis::of(r.old, id)),
            by_stack.get(&id),
        ) {
            (Some((streams, analysis)), _) => nest(r, b, &analysis, streams),
            (_, Some(stream)) => take_rows(r, b, stream),
            _ => r.copy(b, id),
        }
    })?;
    Ok(())
}

/// The nesting that copies the fewest bytes for `trips` rows.
fn fixed_levels(trips: i64, row_bytes: f64) -> Vec<Level> {
    let cost = |rows: &[i64]| {
        let entries =
            |level: usize| rows.get(level).map_or(1, |rows| (trips + rows - 1) / rows) as f64;
        let writes = |level: usize| {
            if level == 0 {
                trips as f64
            } else {
                entries(level - 1)
            }
        };
        let copied = (0..rows.len()).map(|level| {
            2.0 * row_bytes * rows[level] as f64 * writes(level) + ENTRY_COST * entries(level)
        });
        // Room to spare at the end takes a slice to remove.
        copied.sum::<f64>()
            + if rows[rows.len() - 1] == trips {
                0.0
            } else {
                2.0 * row_bytes * trips as f64
            }
    };
    let factors = || {
        (2..=64)
            .chain((80..=1024).step_by(16))
            .take_while(move |&factor| factor < trips)
    };
    let whole = |rows: i64| (trips + rows - 1) / rows * rows;
    let two = factors().map(|inner| vec![inner, whole(inner)]);
    let three = factors().flat_map(|inner| {
        factors()
            .map(move |factor| inner * factor)
            .filter(|&middle| middle < trips)
            .map(move |middle| vec![inner, middle, whole(middle)])
    });
    let candidates = [vec![trips]]
        .into_iter()
        .chain(two)
        .chain(three)
        .map(|rows| (cost(&rows), rows));
    let (_, best) = candidates
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .expect("one level is always possible");
    best.into_iter().map(Level::Fixed).collect()
}

fn open_levels(row_bytes: f64) -> Vec<Level> {
    let block = (ENTRY_COST / (2.0 * row_bytes)).sqrt().clamp(4.0, 128.0);
    vec![Level::Fixed(block as i64), Level::Growing, Level::Growing]
}

/// The dimensions of a stream's rows. A scalar counts as a vector of one.
fn row_dims(r: &Rebuilder, b: &mut Builder, stream: &Stream) -> Dims {
    let shape = r.value(b, stream.row_shape);
    b.integers(shape)
        .filter(|dims| !dims.is_empty())
        .unwrap_or_else(|| smallvec![Dim::Known(1)])
}

/// The buffers of one stream.
struct Buffers {
    dims: Dims,
    /// For each level: what its buffer starts as, and how far each write moves on.
    levels: Vec<(Value, Value)>,
}

impl Buffers {
    fn new(b: &mut Builder, dtype: DType, dims: Dims, levels: &[Level]) -> Result<Self> {
        let height = b.sizes(&dims[..1])?;
        let rest = b.sizes(&dims[1..])?;
        let zeros = b.ints(&vec![0; dims.len() - 1]);
        let mut below = 1;
        let levels = levels.iter().map(|level| {
            let rows = if let Level::Fixed(rows) = level {
                *rows
            } else {
                0
            };
            let room = b.mul(height, rows)?;
            let advance = b.mul(height, std::mem::replace(&mut below, rows))?;
            let shape = b.concat(&[room, rest], 0)?;
            Ok((b.zeros(dtype, shape)?, b.concat(&[advance, zeros], 0)?))
        });
        Ok(Self {
            levels: levels.collect::<Result<_>>()?,
            dims,
        })
    }
}

struct Nest<'a> {
    analysis: &'a Analysis<'a>,
    streams: &'a [Stream],
    buffers: Vec<Buffers>,
    levels: Vec<Level>,
    counter: usize,
    /// The bound, if nothing else can end the loop.
    exact: Option<Value>,
}

fn nest(r: &mut Rebuilder, b: &mut Builder, analysis: &Analysis, streams: &[Stream]) -> Result<()> {
    let all_dims: Vec<Dims> = streams
        .iter()
        .map(|stream| row_dims(r, b, stream))
        .collect();
    let bytes = |(stream, dims): (&Stream, &Dims)| {
        dims.iter()
            .map(|dim| dim.known().unwrap_or(TYPICAL_SIZE) as f64)
            .product::<f64>()
            * stream.dtype.size().unwrap_or(1) as f64
    };
    let row_bytes = streams
        .iter()
        .zip(&all_dims)
        .map(bytes)
        .sum::<f64>()
        .max(1.0);
    let bound = analysis.bound();
    let exact = bound
        .filter(|bound| bound.is_exact)
        .map(|bound| r.value(b, bound.limit));
    let levels = match bound.and_then(|bound| number(r.old, bound.limit)) {
        Some(trips @ 1..) if exact.is_some() || trips as f64 * row_bytes <= MAX_RESERVED => {
            fixed_levels(trips, row_bytes)
        }
        _ => open_levels(row_bytes),
    };
    let buffers = streams
        .iter()
        .zip(all_dims)
        .map(|(stream, dims)| Buffers::new(b, stream.dtype, dims, &levels));
    let buffers = buffers.collect::<Result<_>>()?;
    let counter = analysis.counter().expect("the loop has a counter");
    let nest = Nest {
        analysis,
        streams,
        buffers,
        levels,
        counter,
        exact,
    };
    let inits = r.values(b, analysis.inits);
    let (mut results, filled) = nest.level(r, b, nest.levels.len() - 1, &inits)?;
    streams
        .iter()
        .zip(filled)
        .for_each(|(stream, buffer)| results[stream.slot] = buffer);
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
        for buffers in &self.buffers {
            inits.extend([
                buffers.levels[level].0,
                b.ints(&vec![0; buffers.dims.len()]),
            ]);
        }
        let results = r.build_nested_loop(
            b,
            (self.analysis.op, level),
            &inits,
            |r, b, part, arguments| {
                let (slots, buffers) = arguments.split_at(slots.len());
                if part == Part::Body {
                    return self.body(r, b, level, slots, buffers);
                }
                let in_block = end
                    .map(|end| b.less(slots[self.counter], end))
                    .transpose()?;
                Ok(match (in_block, self.exact) {
                    (Some(in_block), Some(_)) => smallvec![in_block],
                    _ => {
                        let goes_on = r.replay(b, self.analysis.cond_region, slots)?[0];
                        smallvec![
                            in_block.map_or(Ok(goes_on), |in_block| b.and(in_block, goes_on))?
                        ]
                    }
                })
            },
        )?;
        let (slots, buffers) = results.split_at(slots.len());
        Ok((slots.into(), buffers.iter().step_by(2).copied().collect()))
    }

    /// The value of the counter at which a level that starts at `first` hands its rows on.
    fn end(&self, b: &mut Builder, level: usize, first: Value) -> Result<Option<Value>> {
        let rows = match (self.levels[level], self.levels[0]) {
            _ if level + 1 == self.levels.len() => return Ok(None),
            (Level::Growing, Level::Fixed(block)) => {
                let done = b.cast(first, DType::F32)?;
                let product = b.mul(done, block)?;
                let root = b.emit(Op::Sqrt, &[product])?;
                let root = b.cast(root, DType::I32)?;
                b.add(root, 8 * block)?
            }
            (Level::Fixed(rows), _) => b.int(rows),
            (Level::Growing, Level::Growing) => unreachable!("the innermost level is fixed"),
        };
        let end = b.add(first, rows)?;
        let divides = |limit: &Value| {
            number(b, *limit)
                .zip(number(b, rows))
                .is_some_and(|(trips, rows)| trips % rows == 0)
        };
        Ok(Some(
            self.exact
                .filter(|limit| !divides(limit))
                .map_or(Ok(end), |limit| b.minimum(end, limit))?,
        ))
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
        let (mut yields, pieces) = if level > 0 {
            self.level(r, b, level - 1, slots)?
        } else {
            let yields = r.replay(b, self.analysis.body_region, slots)?;
            let rows = self
                .streams
                .iter()
                .zip(&self.buffers)
                .map(|(stream, buffers)| {
                    let row = r.value(b, stream.row);
                    b.reshape_to(row, &buffers.dims)
                });
            (yields, rows.collect::<Result<_>>()?)
        };
        self.streams
            .iter()
            .for_each(|stream| yields[stream.slot] = slots[stream.slot]);
        for ((state, piece), plan) in buffers.chunks(2).zip(pieces).zip(&self.buffers) {
            let (buffer, place) = (state[0], state[1]);
            yields.extend(match self.levels[level] {
                Level::Fixed(_) => [
                    b.emit(Op::DynamicUpdateSlice, &[buffer, piece, place])?,
                    b.add(place, plan.levels[level].1)?,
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

#[cfg(test)]
mod tests {
    use super::Level::Fixed;
    use super::*;

    #[test]
    fn nesting_deepens_with_the_amount_of_data() {
        assert_eq!(fixed_levels(10, 32.0), [Fixed(10)]);
        assert_eq!(fixed_levels(64, 2048.0).len(), 2);
        assert_eq!(fixed_levels(4000, 1024.0).len(), 3);
    }
}
