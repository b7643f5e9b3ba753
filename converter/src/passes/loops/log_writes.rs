//! Spares a loop the copy of a whole list in each iteration, however it writes: under conditions, in inner loops,
//! out of order, or to read back.
//!
//! ```text
//! while (c) {                          while (c) {
//!   ... l[i] ...                         log = empty; k = 0
//!   if (...) { l = list.set(l, j, y) }   while (k < period && c) { ... log.get(i) ...; if (...) { log += (j, y) } }
//! }                                      l = list.scatter(l, log) }
//! ```
//!
//! The inner loop only reads the list, and LiteRT copies no such value. If the log is not read either, a period is
//! longer than the list, and `blocks` makes the appends cheap: `n` writes cost about `n`. A log that is searched
//! has to stay short, so the period is near the square root of the length, and they cost `n * sqrt(n)`.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;
use tflconv_schema::{DType, Dim};

use super::levels::{ENTRY_COST, is_worth_logging, typical_bytes};
use super::log::{Habits, Log};
use crate::analysis::loops::{Analysis, Uses};
use crate::analysis::threads::{Access, Thread, Users};
use crate::build::formula::*;
use crate::build::{Builder, Part, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, Kind, ListOp, OpData, OpId, Size, Value, Values, VisibleSizes};

/// More writes in an iteration would make a log too long to search. An inner loop that does them gets its own.
const MAX_SEARCHED_WRITES: i64 = 64;

/// A list that gets a log.
struct Logged {
    slot: usize,
    habits: Habits,
    /// The shape of the elements, with -1 where they differ.
    sizes: Vec<Size>,
    row_bytes: f64,
    /// For a log that is searched, the most writes in one iteration.
    writes: i64,
}

pub(crate) fn log_writes(func: &mut Function) -> Result<()> {
    let (uses, users) = (Uses::of(func), Users::of(func));
    let mut taken = FxHashSet::default();
    let mut by_loop = FxHashMap::default();
    let mut by_access = FxHashMap::default();

    VisibleSizes::walk(func, |op, visible| {
        let Some(analysis) = Analysis::of(func, op) else {
            return;
        };
        let mut found = Vec::new();
        for slot in analysis.slots() {
            let init = analysis.inits[slot];
            if func[init].ty.list().is_some()
                && !taken.contains(&init)
                && let Some(thread) = analysis.thread(slot, &users, access)
                && let Some(list) = Logged::of(&analysis, slot, &thread, visible)
            {
                found.push((list, thread));
            }
        }

        // Streams are best left to `blocks`. But that cannot see them in a nested loop, so then they get logs too.
        let streams: FxHashSet<usize> = analysis
            .streams(&uses)
            .iter()
            .map(|stream| stream.slot)
            .collect();
        found.retain(|(list, thread)| list.is_large(&analysis, thread));
        if found.iter().all(|(list, _)| streams.contains(&list.slot))
            || !analysis.has_repeatable_condition()
        {
            return;
        }

        let mut lists = Vec::new();
        for (list, thread) in found {
            taken.extend(thread.versions);
            by_access.extend(thread.ops.into_iter().map(|op| (op, list.habits)));
            lists.push(list);
        }
        by_loop.insert(op, lists);
    });
    if by_loop.is_empty() {
        return Ok(());
    }

    *func = rebuild(func, |r, b, id| {
        if let Some(lists) = by_loop.get(&id)
            && let Some(analysis) = Analysis::of(r.old, id)
        {
            Nest {
                analysis: &analysis,
                lists,
            }
            .emit(r, b)
        } else if let Some(&habits) = by_access.get(&id) {
            on_log(r, b, id, habits)
        } else {
            r.copy(b, id)
        }
    })?;
    Ok(())
}

fn access(op: &OpData) -> Option<Access> {
    use ListOp::*;
    match op.kind {
        Kind::List(Length | Get | Gather) => Some(Access::Reads),
        Kind::List(Set | Push | SetRows | Scatter | Grow | Shrink) => Some(Access::Updates),
        _ => None,
    }
}

/// A bound on the writes of one iteration, as if every branch were taken and every write were in all inner loops.
fn most_writes(func: &Function, thread: &Thread) -> Option<i64> {
    let mut writes: i64 = 0;
    for &op in &thread.ops {
        let rows = |position: usize| {
            func[func[op].operands[position]]
                .ty
                .tensor()?
                .shape
                .as_ref()?
                .first()?
                .known()
        };
        writes += match func[op].kind {
            Kind::List(ListOp::Set | ListOp::Push) => 1,
            Kind::List(ListOp::SetRows) => rows(2)?,
            Kind::List(ListOp::Scatter) => rows(1)?,
            _ => 0,
        };
    }
    for &inner in &thread.inner_loops {
        writes = writes.saturating_mul(Analysis::of(func, inner)?.most_trips()?.max(1));
    }
    Some(writes.max(1))
}

impl Logged {
    fn of(
        analysis: &Analysis,
        slot: usize,
        thread: &Thread,
        visible: &VisibleSizes,
    ) -> Option<Self> {
        let func = analysis.func;
        let does = |op: ListOp| thread.ops.iter().any(|&id| func[id].kind == Kind::List(op));
        let ty = func[analysis.results[slot]].ty.list()?;
        let dims = ty.element.clone().flatten()?;

        // A version that is not handed on may hold elements of other shapes.
        let elements = || {
            thread
                .versions
                .iter()
                .filter_map(|&version| func[version].ty.list()?.element.as_ref())
        };
        let mut sizes = Vec::new();
        for (axis, dim) in dims.iter().enumerate() {
            let is_common = elements()
                .all(|other| other.as_ref().and_then(|other| other.get(axis)) == Some(dim));
            match visible.of(&[*dim]) {
                Some(size) if is_common => sizes.extend(size),
                _ => sizes.push(Size::Known(-1)),
            }
        }

        let habits = Habits {
            reads: does(ListOp::Get) || does(ListOp::Gather),
            writes: [ListOp::Set, ListOp::Push, ListOp::SetRows, ListOp::Scatter]
                .into_iter()
                .any(does),
            grows: does(ListOp::Grow) || does(ListOp::Push),
            shrinks: does(ListOp::Shrink),
            is_ragged: sizes.iter().any(|size| matches!(size, Size::Known(-1))),
        };
        let has_one_rank = elements().all(|other| {
            other
                .as_ref()
                .is_some_and(|other| other.len() == dims.len())
        });
        // The elements that a list regains are zeros, and not those that the log still shows.
        let regains = habits.shrinks && does(ListOp::Grow);
        // A log takes the elements of a scatter as the rows of one tensor.
        let scatters_ragged = habits.is_ragged && does(ListOp::Scatter);
        if !has_one_rank || regains || scatters_ragged || ty.dtype == DType::String {
            return None;
        }

        let mut writes = 1;
        if habits.searches() {
            writes = most_writes(func, thread)?;
            if habits.is_ragged || writes > MAX_SEARCHED_WRITES {
                return None;
            }
        }
        Some(Self {
            slot,
            habits,
            sizes,
            row_bytes: typical_bytes(ty.dtype, &dims).max(1.0),
            writes,
        })
    }

    fn is_large(&self, analysis: &Analysis, thread: &Thread) -> bool {
        let ty = analysis.func[analysis.inits[self.slot]].ty.list();
        let mut rows = ty.and_then(|ty| Dim::known(ty.length));
        let trips = if thread.inner_loops.is_empty() {
            analysis.most_trips()
        } else {
            None
        };
        if self.habits.grows {
            rows = rows.zip(trips).map(|(rows, trips)| rows + trips);
        }
        is_worth_logging(rows, self.row_bytes, trips)
    }

    /// After how many iterations the log of a list of `length` is to be applied.
    fn period(&self, length: Value) -> Formula {
        const LONGEST: f64 = (1 << 30) as f64;
        let length = cast(length, DType::F32);
        let entry_in_rows = ENTRY_COST / self.row_bytes;
        let period = if self.habits.searches() {
            // Each iteration copies and searches the log, and each period copies the list several times.
            sqrt((length * 9 + entry_in_rows) / self.writes) + 1
        } else {
            length * 2 + (4.0 * entry_in_rows + 1.0)
        };
        cast(minimum(LONGEST, period), DType::I32)
    }
}

/// Stands for an op on a list that has a log.
fn on_log(r: &mut Rebuilder, b: &mut Builder, id: OpId, habits: Habits) -> Result<()> {
    let op = &r.old[id];
    let parts = r.values(b, &op.operands[..1]);
    // The outer loop's condition has the list itself.
    let (&Kind::List(list_op), 2..) = (&op.kind, parts.len()) else {
        return r.copy(b, id);
    };

    let log = Log::from_parts(habits, &parts);
    let operands = r.values(b, &op.operands[1..]);
    let result = match list_op {
        ListOp::Length => smallvec![log.length],
        ListOp::Get | ListOp::Gather => smallvec![log.read(b, list_op, operands[0])?],
        _ => log.after(b, list_op, &operands)?.parts(),
    };
    r.define_parts(op.results[0], &result);
    Ok(())
}

/// The two loops that stand for one. They hold a group of values for each old slot: a list of a loop further
/// out may have a log already.
struct Nest<'a> {
    analysis: &'a Analysis<'a>,
    lists: &'a [Logged],
}

impl Nest<'_> {
    fn emit(&self, r: &mut Rebuilder, b: &mut Builder) -> Result<()> {
        let analysis = self.analysis;
        let mut inits: Vec<Values> = analysis
            .inits
            .iter()
            .map(|&init| r.values(b, &[init]))
            .collect();
        for list in self.lists.iter().filter(|list| !list.habits.is_ragged) {
            // A read of the list before its first write must know the shape of the elements.
            let first = &mut inits[list.slot][0];
            if b.is_unwritten(*first)? {
                let operands = [b.list(ListOp::Length, &[*first])?, r.sizes(b, &list.sizes)?];
                *first = b.list(ListOp::New(b.list_type(*first)?.dtype), &operands)?;
            }
        }

        let results = r.build_nested_loop(
            b,
            (analysis.op, 1),
            &flattened(&inits),
            |r, b, part, arguments| {
                let slots = grouped_like(arguments, &inits);
                match part {
                    Part::Cond => r.replay_on_parts(b, analysis.cond_region, &slots),
                    Part::Body => self.one_period(r, b, slots),
                }
            },
        )?;

        for (&old, parts) in analysis.results.iter().zip(grouped_like(&results, &inits)) {
            r.define_parts(old, &parts);
        }
        Ok(())
    }

    fn one_period(
        &self,
        r: &mut Rebuilder,
        b: &mut Builder,
        before: Vec<Values>,
    ) -> Result<Values> {
        let analysis = self.analysis;
        let mut periods = Vec::new();
        for list in self.lists {
            periods.push(list.period(b.list(ListOp::Length, &before[list.slot])?));
        }
        let shortest = periods.into_iter().reduce(minimum);
        let period = b.compute(shortest.expect("a list has a log"))?;

        let mut inits = before.clone();
        for list in self.lists {
            let sizes = r.sizes(b, &list.sizes)?;
            let most_writes = b.mul(period, list.writes)?;
            inits[list.slot] =
                Log::open(b, list.habits, before[list.slot][0], sizes, most_writes)?.parts();
        }

        // The last value counts the iterations.
        let mut values = flattened(&inits);
        values.push(b.int(0));
        let results =
            r.build_nested_loop(b, (analysis.op, 0), &values, |r, b, part, arguments| {
                let slots = grouped_like(arguments, &inits);
                let count = arguments[arguments.len() - 1];
                if part == Part::Cond {
                    let goes_on = r.replay_on_parts(b, analysis.cond_region, &slots)?[0];
                    return Ok(smallvec![b.compute(less(count, period) & goes_on)?]);
                }
                let mut yields = r.replay_on_parts(b, analysis.body_region, &slots)?;
                yields.push(b.add(count, 1)?);
                Ok(yields)
            })?;

        let mut after = grouped_like(&results, &inits);
        for list in self.lists {
            let sizes = r.sizes(b, &list.sizes)?;
            let log = Log::from_parts(list.habits, &after[list.slot]);
            after[list.slot] = smallvec![log.apply(b, before[list.slot][0], sizes)?];
        }
        Ok(flattened(&after))
    }
}

fn flattened(groups: &[Values]) -> Values {
    groups.iter().flatten().copied().collect()
}

fn grouped_like(values: &[Value], like: &[Values]) -> Vec<Values> {
    let mut values = values.iter().copied();
    like.iter()
        .map(|group| values.by_ref().take(group.len()).collect())
        .collect()
}
