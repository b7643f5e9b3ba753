//! Spells out, in builtins that have integer kernels, a few that have none.
//!
//! ```text
//! %y = tfl.div(%x, f32(4.0))      %y = tfl.mul(%x, f32(0.25))
//! ```

use tflconv_schema::{DType, Op};

use crate::Options;
use crate::build::formula::Formula;
use crate::build::{Builder, rebuild};
use crate::error::Result;
use crate::ir::{Module, Value};
use crate::passes::rebuild_each;

/// Runs before the target's rewrites, which then apply to what this emits.
pub(crate) fn prepare(module: &mut Module, options: &Options) -> Result<()> {
    if !options.quantization.has_integer_activations() {
        return Ok(());
    }

    rebuild_each(module, |func| {
        rebuild(func, |r, b, id| {
            let op = &r.old[id];
            let operands = r.values(b, &op.operands);
            let Some(formula) = op
                .kind
                .as_tfl()
                .and_then(|builtin| spell_out(b, builtin, &operands))
            else {
                return r.copy(b, id);
            };

            let result = b
                .compute(formula)
                .map_err(|error| error.within(&op.origin))?;
            r.define(&op.results, &[result]);
            Ok(())
        })
    })
}

fn spell_out(b: &Builder, op: &Op, operands: &[Value]) -> Option<Formula> {
    if b.dtype(*operands.first()?) != Ok(DType::F32) {
        return None;
    }

    match (op, operands) {
        (Op::Neg, &[x]) => Some(x * -1),
        (Op::Square, &[x]) => Some(x * x),
        (Op::SquaredDifference, &[x, y]) => Some((x - y) * (x - y)),
        (Op::AddN, [first, rest @ ..]) => {
            Some(rest.iter().fold(Formula::from(*first), |sum, &x| sum + x))
        }
        (_, &[x, y]) if *op == Op::DIV && b.constant(y).is_some() => Some(x * (1 / y)),
        _ => None,
    }
}
