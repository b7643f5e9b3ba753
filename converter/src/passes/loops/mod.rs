//! The loop optimiser. Its passes know loops and builtins, not recurrent layers, and leave sealed loops alone.
//!
//! Two forms hold them together:
//! - A loop's *counter* is an `i32` value that runs 0, 1, 2... Its *bound* is the `n` in an exit test
//!   `counter < n`, and is *exact* if nothing else can end the loop.
//! - A *stream* is a list that starts empty, gains one row in each iteration, and is stacked after the loop.

mod analysis;
mod batch;
mod blocks;
mod collect;
mod count;
mod hoist;
mod last;
mod lstm;
mod merge;
mod sink;
mod stacked;
mod unroll;

#[cfg(test)]
mod tests;

use crate::build::{Builder, Part, Rebuilder, rebuild};
use crate::error::Result;
use crate::ir::{Function, Kind, Module, Value, Values};
use crate::{Options, Quantization, Target};
use analysis::Analysis;

type Pass = fn(&mut Function) -> Result<()>;

/// Each pass under the name that `--print-after` takes. Each wants dead code removed before it runs.
pub(crate) const PASSES: &[(&str, Pass)] = &[
    // A bound must be computed outside the loop to be recognised.
    ("hoist", hoist::hoist),
    ("count", count::count),
    ("merge", merge::merge),
    // More may move once a loop is known to run.
    ("hoist", hoist::hoist),
    ("batch", batch::batch),
    ("collect", collect::collect),
    ("merge", merge::merge),
    ("lstm", lstm::fuse_lstm),
    ("last", last::keep_last),
    ("sink-rows", sink::sink_rows),
    ("sink-results", sink::sink_results),
    // Last, as nested loops hide what the others look for.
    ("blocks", blocks::write_in_blocks),
    ("unroll", unroll::unroll),
    ("merge", merge::merge),
];

pub(crate) fn is_wanted(pass: &str, options: &Options) -> bool {
    let is_micro = options.target == Target::Micro;
    match pass {
        // Micro copies every invariant in each iteration, and has little memory.
        "batch" | "sink-rows" | "unroll" => !is_micro,
        // With XNNPACK the loop is faster, and only the loop can be quantized.
        "lstm" => is_micro && options.quantization == Quantization::None,
        _ => true,
    }
}

pub(crate) fn has_loops(module: &Module) -> bool {
    module
        .functions
        .values()
        .any(|func| func.ops_in(func.body).into_iter().any(|op| func[op].kind == Kind::While))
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
            Part::First => r.replay(b, self.cond_region, arguments),
            Part::Second => body(r, b, arguments),
        })
    }
}
