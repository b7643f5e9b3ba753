//! Repeats the body of a long loop over a few scalars, where LiteRT spends as much on the loop as on the body.
//!
//! Larger bodies gain nothing from this, and only take longer to load.

use super::rewrite_loops;
use crate::analysis::loops::Analysis;
use crate::error::Result;
use crate::ir::{Function, Values};

const COPIES: i64 = 8;
const MIN_TRIPS: i64 = 256;
const MAX_OPS: usize = 8;
const MAX_ELEMENTS: i64 = 16;

pub(crate) fn unroll(func: &mut Function) -> Result<()> {
    *func = rewrite_loops(func, |r, b, analysis| {
        let Some(trips) = analysis
            .trips()
            .filter(|&trips| trips >= MIN_TRIPS && is_tiny(analysis))
        else {
            return Ok(false);
        };
        // The odd iterations go first, so that the counter meets the bound exactly.
        let inits = r.values(b, analysis.inits);
        let inits = (0..trips % COPIES).try_fold(inits, |values, _| {
            r.replay(b, analysis.body_region, &values)
        })?;
        let results = analysis.with_body(r, b, &inits, |r, b, arguments| {
            (0..COPIES).try_fold(Values::from(arguments), |values, _| {
                r.replay(b, analysis.body_region, &values)
            })
        })?;
        r.define(analysis.results, &results);
        Ok(true)
    })?;
    Ok(())
}

fn is_tiny(analysis: &Analysis) -> bool {
    let (func, ops) = (analysis.func, &analysis.body.ops);
    let mut results = ops
        .iter()
        .flat_map(|&op| &func[op].results)
        .map(|&result| func[result].ty.tensor()?.element_count().known());
    ops.len() <= MAX_OPS
        && ops.iter().all(|&op| func[op].kind.is_pure())
        && results.all(|count| count.is_some_and(|count| count <= MAX_ELEMENTS))
}
