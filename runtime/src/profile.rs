//! Where the time went.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use crate::machine::Timing;
use crate::model::Loaded;
use crate::program::{Action, Method, Step};

/// Time by kind of operator and by loop. It displays as two tables, whose form may change.
#[derive(Clone, Debug)]
pub struct Profile {
    total: Duration,
    operators: Vec<(String, Timing)>,
    loops: Vec<(String, Timing)>,
}

impl Profile {
    pub(crate) fn new(model: &Loaded, timings: &[Timing]) -> Self {
        let mut operators = BTreeMap::<&str, Timing>::new();
        for (step, timing) in model.program.steps.iter().zip(timings) {
            let sum = operators.entry(row_name(step, model)).or_default();
            sum.runs += timing.runs;
            sum.time += timing.time;
        }

        let time = |timings: &[Timing]| timings.iter().map(|timing| timing.time).sum();
        let loops = model.program.loops.iter().map(|each| {
            let timing = Timing {
                runs: timings[each.steps.end - 1].runs,
                time: time(&timings[each.steps.clone()]),
            };
            (each.origin.describe(&model.graph).to_string(), timing)
        });

        let operators = operators
            .into_iter()
            .map(|(name, timing)| (name.to_owned(), timing));
        Self {
            total: time(timings),
            operators: ranked(operators.collect()),
            loops: ranked(loops.collect()),
        }
    }
}

fn row_name(step: &Step, model: &Loaded) -> &'static str {
    let operator = || match step.origin {
        Some(origin) => origin.op(&model.graph).name(),
        None => "(control flow)",
    };
    match &step.action {
        Action::Apply { method, .. } => match method {
            Method::Builtin(_) | Method::MatMulTransposed => operator(),
            Method::Foreign(kernel) => kernel.name(),
            Method::Fused(_) => "(fused elementwise)",
            #[cfg(feature = "quantized")]
            Method::Convert => "(quantize, dequantize)",
            Method::WriteRow => "(list write)",
            Method::Attention(_) => "(attention)",
            Method::Group(group) => group.name,
        },
        Action::Access => operator(),
        Action::Jump { .. } | Action::Branch { .. } | Action::Observe(_) => "(control flow)",
    }
}

/// The rows that ran, the slowest first.
fn ranked(mut rows: Vec<(String, Timing)>) -> Vec<(String, Timing)> {
    rows.retain(|(_, timing)| timing.runs > 0);
    rows.sort_by_key(|(_, timing)| std::cmp::Reverse(timing.time));
    rows
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let tables = [
            ("runs", "operator", &self.operators),
            ("iterations", "loop, with those inside it", &self.loops),
        ];
        for (unit, title, rows) in tables.into_iter().filter(|(.., rows)| !rows.is_empty()) {
            writeln!(
                f,
                "{:>10} {:>6} {unit:>11} {:>10}  {title}",
                "ms", "%", "ns each"
            )?;

            for (name, Timing { runs, time }) in rows {
                let milliseconds = time.as_secs_f64() * 1e3;
                let share = 100.0 * time.div_duration_f64(self.total);
                writeln!(
                    f,
                    "{milliseconds:>10.3} {share:>6.1} {runs:>11} {:>10}  {name}",
                    time.as_nanos() / u128::from(*runs)
                )?;
            }
        }
        Ok(())
    }
}
