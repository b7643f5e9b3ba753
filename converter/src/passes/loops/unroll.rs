//! Repeats the body of a long loop over a few scalars, where LiteRT spends as much on the loop as on the body.
//!
//! Larger bodies gain nothing from this, and only take longer to load.

use super::rewrite_loops;
use crate::analysis::loops::Analysis;
use crate::build::{Builder, Rebuilder};
use crate::error::Result;
use crate::ir::{Function, Value, Values};

const COPIES: i64 = 8;
const MIN_TRIPS: i64 = 256;
/// A tiny body has at most so many ops, each with results of at most so many elements.
const MAX_OPS: usize = 8;
const MAX_ELEMENTS: i64 = 16;

pub(crate) fn unroll(func: &mut Function) -> Result<()> {
    *func = rewrite_loops(func, |r, b, analysis| {
        let Some(trips @ MIN_TRIPS..) = analysis.trips() else {
            return Ok(false);
        };
        if !is_tiny(analysis) {
            return Ok(false);
        }

        // The odd iterations go first, so that the counter meets the bound exactly.
        let inits = r.values(b, analysis.inits);
        let inits = iterate(r, b, analysis, &inits, trips % COPIES)?;
        let results = analysis.with_body(r, b, &inits, |r, b, arguments| {
            iterate(r, b, analysis, arguments, COPIES)
        })?;
        r.define(analysis.results, &results);
        Ok(true)
    })?;
    Ok(())
}

/// Emits the body `count` times in a row.
fn iterate(
    r: &mut Rebuilder,
    b: &mut Builder,
    analysis: &Analysis,
    first: &[Value],
    count: i64,
) -> Result<Values> {
    let mut values = Values::from(first);
    for _ in 0..count {
        values = r.replay(b, analysis.body_region, &values)?;
    }
    Ok(values)
}

fn is_tiny(analysis: &Analysis) -> bool {
    let func = analysis.func;
    let is_small = |&value: &Value| {
        let count = func[value]
            .ty
            .tensor()
            .and_then(|ty| ty.element_count().known());
        count.is_some_and(|count| count <= MAX_ELEMENTS)
    };

    let ops = &analysis.body.ops;
    ops.len() <= MAX_OPS
        && ops
            .iter()
            .all(|&op| func[op].kind.is_pure() && func[op].results.iter().all(is_small))
}
