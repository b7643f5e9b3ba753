//! Gives a loop one counter, and one comparison for all the tests on values that go up or down by one.
//!
//! ```text
//! while (n < limit && i >= 0) { ...; n += 1; i -= 1 }      while (k < trips) { i = first - k; ...; k += 1 }
//! ```
//!
//! A loop that turns out to run never or once is replaced by nothing or by its body.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tflconv_schema::{DType, Op};

use super::loops_in;
use crate::analysis::loops::{Analysis, Limit, base_and_offset, number};
use crate::build::formula::{cast, less, maximum, minimum};
use crate::build::{Builder, Part, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Constant, Function, OpData, Value, Values};

pub(crate) fn count(func: &mut Function) -> Result<()> {
    let ceilings: FxHashMap<Value, i64> = loops_in(func)
        .flat_map(|analysis| ceilings(&analysis))
        .collect();

    *func = rebuild(func, |r, b, id| {
        let op = &r.old[id];
        if let Some(analysis) = Analysis::of(r.old, id) {
            return count_loop(r, b, &analysis);
        }
        if !is_idle_index_check(r.old, op, &ceilings) {
            return r.copy(b, id);
        }

        let ty = r.old[op.results[0]]
            .ty
            .tensor()
            .expect("a builtin gives tensors");
        let zeros = Constant::zero(ty.dtype)?.repeated(&ty.sizes().unwrap_or_default())?;
        r.define(&op.results, &[b.literal(zeros)]);
        Ok(())
    })?;
    Ok(())
}

/// The arguments of the body that count up from a natural number, each with a number that it stays below.
fn ceilings(analysis: &Analysis) -> Vec<(Value, i64)> {
    let func = analysis.func;
    let mut ceilings = Vec::new();
    for Limit {
        slot,
        limit,
        is_inclusive,
        ..
    } in analysis.unit_limits()
    {
        let is_natural = number(func, analysis.inits[slot]).is_some_and(|first| first >= 0);
        if !is_inclusive && is_natural && analysis.step(slot) == Some(1) {
            let ceiling = number(func, limit).unwrap_or(i32::MAX.into());
            ceilings.push((analysis.body.args[slot], ceiling));
        }
    }
    ceilings
}

/// Whether `op` is one of the checks on an index, `i < 0` and `i // size`, and is sure to give zero.
fn is_idle_index_check(func: &Function, op: &OpData, ceilings: &FxHashMap<Value, i64>) -> bool {
    let Some(check @ (Op::Less | Op::FloorDiv)) = op.kind.as_tfl() else {
        return false;
    };
    let Some(highest) = highest_index(func, op.operands[0], ceilings) else {
        return false;
    };
    let Some(other) = func
        .constant(op.operands[1])
        .and_then(Constant::splat_value)
    else {
        return false;
    };

    let is_zero = match check {
        Op::Less => other <= 0.0,
        _ => other > highest.max(0) as f64,
    };
    // Only a result of fixed shape can become a constant.
    let result = func[op.results[0]].ty.tensor();
    is_zero && result.is_some_and(|ty| ty.sizes().is_some())
}

/// The most that `index` can be, if it is known to be neither negative nor to wrap around.
fn highest_index(
    func: &Function,
    mut index: Value,
    ceilings: &FxHashMap<Value, i64>,
) -> Option<i64> {
    if let Some((Op::Reshape, &[source, _])) = func.builtin(index) {
        index = source;
    }
    let (base, offset) = base_and_offset(func, index).unwrap_or((index, 0));

    let highest = ceilings.get(&base)? - 1 + offset;
    if offset < 0 || highest > i32::MAX.into() {
        return None;
    }
    Some(highest)
}

/// How many iterations a test allows. A negative number means none.
fn allowed_trips(
    b: &mut Builder,
    first: Value,
    limit: Value,
    step: i64,
    is_inclusive: bool,
) -> Result<Value> {
    if step == 1 && !is_inclusive && b.splat_value(first) == Some(0.0) {
        return Ok(limit);
    }

    // The distance may not fit in 32 bits, and then saturates.
    let (low, high) = if step == 1 {
        (first, limit)
    } else {
        (limit, first)
    };
    let farthest = minimum(low, 0) + (i32::MAX - i32::from(is_inclusive));
    let distance = maximum(minimum(high, farthest), low) - low;
    b.compute(if is_inclusive {
        distance + 1 - cast(less(high, low), DType::I32)
    } else {
        distance
    })
}

/// A loop in terms of one counter.
struct Counted<'a> {
    analysis: &'a Analysis<'a>,
    inits: Values,
    /// For each slot, what an iteration adds to it, if that is 1 or -1.
    steps: Vec<Option<i64>>,
    /// The fewest iterations that any limit allows.
    bound: Option<Value>,
    /// The tests of the old condition that are no limits.
    other_tests: Vec<Value>,
}

fn count_loop(r: &mut Rebuilder, b: &mut Builder, analysis: &Analysis) -> Result<()> {
    let counted = Counted::new(r, b, analysis)?;
    let most_trips = counted.bound.and_then(|bound| number(b, bound));
    let is_false =
        |&test: &Value| analysis.func.constant(test).and_then(Constant::splat_value) == Some(0.0);
    let never_runs =
        most_trips.is_some_and(|trips| trips <= 0) || counted.other_tests.iter().any(is_false);
    let trips = if counted.other_tests.is_empty() {
        most_trips
    } else {
        None
    };

    let results = if never_runs {
        counted.inits
    } else if trips == Some(1) {
        r.replay(b, analysis.body_region, &counted.inits)?
    } else if counted.steps.iter().all(Option::is_none) {
        return r.copy(b, analysis.op);
    } else {
        counted.emit(r, b, trips)?
    };
    r.define(analysis.results, &results);
    Ok(())
}

impl<'a> Counted<'a> {
    fn new(r: &Rebuilder, b: &mut Builder, analysis: &'a Analysis<'a>) -> Result<Self> {
        let inits = r.values(b, analysis.inits);
        let steps: Vec<Option<i64>> = analysis.slots().map(|slot| analysis.step(slot)).collect();

        let mut bound = None;
        let mut other_tests = analysis.tests();
        for limit in analysis.unit_limits() {
            let last = r.value(b, limit.limit);

            let trips =
                allowed_trips(b, inits[limit.slot], last, limit.stride, limit.is_inclusive)?;
            bound = Some(match bound {
                Some(bound) => b.minimum(bound, trips)?,
                None => trips,
            });
            other_tests.retain(|&test| test != limit.test);
        }
        Ok(Self {
            analysis,
            inits,
            steps,
            bound,
            other_tests,
        })
    }

    /// Builds the loop, with the counter as its last slot. `trips` is their number, if that is known.
    fn emit(&self, r: &mut Rebuilder, b: &mut Builder, trips: Option<i64>) -> Result<Values> {
        let counter_slot = self.inits.len();
        let mut inits = self.inits.clone();
        inits.push(b.int(0));

        let results = r.build_loop(b, self.analysis.op, &inits, |r, b, part, arguments| {
            let counter = arguments[counter_slot];
            let slots = self.old_slots(b, arguments, counter)?;
            match part {
                Part::Cond => Ok(smallvec![self.condition(r, b, &slots, counter)?]),
                Part::Body => {
                    let mut yields = r.replay(b, self.analysis.body_region, &slots)?;
                    yields.push(b.add(counter, 1)?);
                    Ok(yields)
                }
            }
        })?;

        // A constant lets what follows from the count be folded.
        let count = match trips {
            Some(trips) => b.int(trips),
            None => results[counter_slot],
        };
        self.old_slots(b, &results, count)
    }

    /// The values of the old slots. Those that step are derived from the counter, so that they need not be carried.
    fn old_slots(&self, b: &mut Builder, carried: &[Value], counter: Value) -> Result<Values> {
        let slots = self.analysis.slots().map(|slot| match self.steps[slot] {
            Some(1) => b.add(self.inits[slot], counter),
            Some(_) => b.sub(self.inits[slot], counter),
            None => Ok(carried[slot]),
        });
        slots.collect()
    }

    fn condition(
        &self,
        r: &mut Rebuilder,
        b: &mut Builder,
        slots: &[Value],
        counter: Value,
    ) -> Result<Value> {
        r.replay(b, self.analysis.cond_region, slots)?;
        let mut tests = r.values(b, &self.other_tests);
        if let Some(bound) = self.bound {
            tests.insert(0, b.less(counter, bound)?);
        }

        let mut all = tests[0];
        for &test in &tests[1..] {
            all = b.and(all, test)?;
        }
        Ok(all)
    }
}
