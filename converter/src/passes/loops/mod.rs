//! The loop optimiser. Its passes know loops and builtins, not recurrent layers, and leave sealed loops alone.
//!
//! `analysis::loops` has the words that they share: counter, bound and stream.

mod affine;
mod appends;
mod batch;
mod blocks;
mod caches;
mod collect;
mod count;
mod hoist;
mod last;
mod levels;
mod log;
mod log_writes;
mod lstm;
mod merge;
mod rotate;
mod rows;
mod sink;
mod stacked;
mod unroll;
mod unstack;

#[cfg(test)]
mod decoder_tests;
#[cfg(test)]
mod tests;

use crate::analysis::loops::Analysis;
use crate::build::{Builder, Part, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, Kind, Value, Values};

pub(crate) use batch::batch;
pub(crate) use blocks::write_in_blocks;
pub(crate) use caches::write_caches_in_place;
pub(crate) use collect::collect;
pub(crate) use count::count;
pub(crate) use hoist::hoist;
pub(crate) use last::keep_last;
pub(crate) use log_writes::log_writes;
pub(crate) use lstm::fuse_lstm;
pub(crate) use merge::merge;
pub(crate) use rotate::rotate;
pub(crate) use rows::find_lists;
pub(crate) use sink::{sink_results, sink_rows};
pub(crate) use unroll::unroll;
pub(crate) use unstack::unstack;

pub(crate) fn has_loops(func: &Function) -> bool {
    func.ever_had_loop()
        && func
            .ops_in(func.body)
            .into_iter()
            .any(|op| func[op].kind == Kind::While)
}

/// The loops that are not sealed, outer before inner.
fn loops_in(func: &Function) -> impl Iterator<Item = Analysis<'_>> {
    let ops = func.ops_in(func.body).into_iter();
    ops.filter_map(|op| Analysis::of(func, op))
}

/// The bound of a loop that nothing else can end.
fn exact_bound(analysis: &Analysis) -> Option<Value> {
    let bound = analysis.bound()?;
    if bound.is_exact {
        Some(bound.limit)
    } else {
        None
    }
}

/// Rebuilds `func`, and lets `rewrite` replace each loop that is not sealed. It returns whether it did.
fn rewrite_loops(
    func: &Function,
    rewrite: impl Fn(&mut Rebuilder, &mut Builder, &Analysis) -> Result<bool>,
) -> Result<Function> {
    rebuild(func, |r, b, op| match Analysis::of(func, op) {
        Some(analysis) if rewrite(r, b, &analysis)? => Ok(()),
        _ => r.copy(b, op),
    })
}

impl Analysis<'_> {
    /// Builds a loop with the old condition and a new body. The old slots come first among `inits`.
    fn with_body(
        &self,
        r: &mut Rebuilder,
        b: &mut Builder,
        inits: &[Value],
        mut body: impl FnMut(&mut Rebuilder, &mut Builder, &[Value]) -> Result<Values>,
    ) -> Result<Values> {
        r.build_loop(b, self.op, inits, |r, b, part, arguments| match part {
            Part::Cond => r.replay(b, self.cond_region, arguments),
            Part::Body => body(r, b, arguments),
        })
    }
}
