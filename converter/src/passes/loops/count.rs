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

use crate::analysis::loops::{Analysis, Limit, base_and_offset, number};
use crate::build::formula::{cast, less, maximum, minimum};
use crate::build::{Builder, Part, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Constant, Function, OpData, Value, Values};

pub(crate) fn count(func: &mut Function) -> Result<()> {
    let loops = func
        .ops_in(func.body)
        .into_iter()
        .filter_map(|op| Analysis::of(func, op));
    let ceilings: FxHashMap<Value, i64> = loops.flat_map(|analysis| ceilings(&analysis)).collect();
    *func = rebuild(func, |r, b, id| {
        let op = &r.old[id];
        match Analysis::of(r.old, id) {
            Some(analysis) => count_loop(r, b, &analysis),
            None if is_idle_index_check(r.old, op, &ceilings) => {
                let ty = r.old[op.results[0]]
                    .ty
                    .tensor()
                    .expect("a builtin gives tensors");
                let zeros = Constant::zero(ty.dtype)?.repeated(&ty.sizes().unwrap_or_default())?;
                r.define(&op.results, &[b.literal(zeros)]);
                Ok(())
            }
            None => r.copy(b, id),
        }
    })?;
    Ok(())
}

/// The arguments of the body that count up from a natural number, each with a number that it stays below.
fn ceilings(analysis: &Analysis) -> Vec<(Value, i64)> {
    let func = analysis.func;
    let limits = analysis
        .unit_limits()
        .into_iter()
        .filter(|limit| !limit.is_inclusive);
    let counts_up = |slot: usize| {
        analysis.step(slot) == Some(1) && number(func, analysis.inits[slot]) >= Some(0)
    };
    let ceiling = |limit: Limit| {
        (
            analysis.body.args[limit.slot],
            number(func, limit.limit).unwrap_or(i32::MAX.into()),
        )
    };
    limits
        .filter(|limit| counts_up(limit.slot))
        .map(ceiling)
        .collect()
}

/// Whether `op` is one of the checks on an index, `i < 0` and `i // size`, and is sure to give zero.
fn is_idle_index_check(func: &Function, op: &OpData, ceilings: &FxHashMap<Value, i64>) -> bool {
    let (Some(check @ (Op::Less | Op::FloorDiv)), &[mut index, other]) =
        (op.kind.as_tfl(), &op.operands[..])
    else {
        return false;
    };
    if let Some((Op::Reshape, &[source, _])) = func.builtin(index) {
        index = source;
    }
    let (base, offset) = base_and_offset(func, index).unwrap_or((index, 0));
    let Some(highest) = ceilings
        .get(&base)
        .filter(|_| offset >= 0)
        .map(|ceiling| ceiling - 1 + offset)
    else {
        return false;
    };
    let is_fixed = func[op.results[0]]
        .ty
        .tensor()
        .is_some_and(|ty| ty.sizes().is_some());
    match func
        .constant(other)
        .and_then(Constant::splat_value)
        .filter(|_| is_fixed && highest <= i32::MAX.into())
    {
        Some(bound) if *check == Op::Less => bound <= 0.0,
        Some(size) => size > highest.max(0) as f64,
        None => false,
    }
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

fn count_loop(r: &mut Rebuilder, b: &mut Builder, analysis: &Analysis) -> Result<()> {
    let inits = r.values(b, analysis.inits);
    let limits = analysis.unit_limits();
    let steps: Vec<Option<i64>> = analysis.slots().map(|slot| analysis.step(slot)).collect();
    let others: Vec<Value> = analysis
        .tests()
        .into_iter()
        .filter(|&test| limits.iter().all(|limit| limit.test != test))
        .collect();
    let mut bound = None;
    for limit in &limits {
        let last = r.value(b, limit.limit);
        let step = steps[limit.slot].expect("a limit is on a slot that steps");
        let trips = allowed_trips(b, inits[limit.slot], last, step, limit.is_inclusive)?;
        bound = Some(bound.map_or(Ok(trips), |bound| b.minimum(bound, trips))?);
    }
    let trips = bound.and_then(|bound| number(b, bound));
    let is_false = |&test: &Value| {
        analysis
            .func
            .constant(test)
            .is_some_and(|data| data.splat_value() == Some(0.0))
    };
    let results = if trips.is_some_and(|trips| trips <= 0) || others.iter().any(is_false) {
        inits
    } else if trips == Some(1) && others.is_empty() {
        r.replay(b, analysis.body_region, &inits)?
    } else if steps.iter().all(Option::is_none) {
        return r.copy(b, analysis.op);
    } else {
        // The old slots, with those that step derived from the new counter, which comes last.
        let derive = |b: &mut Builder, values: &[Value]| -> Result<Values> {
            let counter = values[inits.len()];
            let slots = analysis.slots().map(|slot| match steps[slot] {
                Some(1) => b.add(inits[slot], counter),
                Some(_) => b.sub(inits[slot], counter),
                None => Ok(values[slot]),
            });
            slots.collect()
        };
        let with_counter: Values = inits.iter().copied().chain([b.int(0)]).collect();
        let results = r.build_loop(b, analysis.op, &with_counter, |r, b, part, arguments| {
            let counter = arguments[inits.len()];
            let slots = derive(b, arguments)?;
            if part == Part::Body {
                let mut yields = r.replay(b, analysis.body_region, &slots)?;
                yields.push(b.add(counter, 1)?);
                return Ok(yields);
            }
            r.replay(b, analysis.cond_region, &slots)?;
            let in_bound = bound.map(|bound| b.less(counter, bound)).transpose()?;
            let mut tests = in_bound.into_iter().chain(r.values(b, &others));
            let first = tests.next().expect("a loop has a test");
            Ok(smallvec![
                tests.try_fold(first, |all, test| b.and(all, test))?
            ])
        })?;
        let known_end = trips
            .filter(|_| others.is_empty())
            .map(|trips| b.int(trips));
        derive(
            b,
            &results[..inits.len()]
                .iter()
                .copied()
                .chain([known_end.unwrap_or(results[inits.len()])])
                .collect::<Values>(),
        )?
    };
    r.define(analysis.results, &results);
    Ok(())
}
