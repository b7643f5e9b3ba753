//! Spells out, in builtins that have a kernel for the coming types, a few that have none.
//!
//! ```text
//! %y = tfl.div(%x, f32(4.0))      %y = tfl.mul(%x, f32(0.25))
//! ```

use tflconv_schema::{DType, Op};

use super::balance::balance;
use super::policy::weights_only::takes_blocks;
use crate::build::formula::Formula;
use crate::build::{Builder, rebuild};
use crate::error::Result;
use crate::ir::{Module, Value};
use crate::passes::rebuild_each;
use crate::{Options, Quantization};

/// A smaller table, such as one of positions, would save little in 4 bits.
const MIN_NIBBLE_TABLE: usize = 1 << 20;

/// Runs before the target's rewrites, which then apply to what this emits.
pub(crate) fn prepare(module: &mut Module, options: &Options) -> Result<()> {
    if matches!(
        options.quantization,
        Quantization::Dynamic | Quantization::Int4
    ) {
        balance(module)?;
    }

    match options.quantization {
        Quantization::Int4 => {
            replace_each(module, |b, op, operands| lookup(b, op, operands, options))
        }
        Quantization::Int8 | Quantization::Int16 => replace_each(module, |b, op, operands| {
            spell_out(b, op, operands)
                .map(|formula| b.compute(formula))
                .transpose()
        }),
        _ => Ok(()),
    }
}

/// `replace` gives the result of a builtin, or `None` to leave it as it is.
fn replace_each(
    module: &mut Module,
    replace: impl Fn(&mut Builder, &Op, &[Value]) -> Result<Option<Value>>,
) -> Result<()> {
    rebuild_each(module, |func| {
        rebuild(func, |r, b, id| {
            let op = &r.old[id];
            let Some(builtin) = op.kind.as_tfl() else {
                return r.copy(b, id);
            };

            let operands = r.values(b, &op.operands);
            match replace(b, builtin, &operands).map_err(|error| error.within(&op.origin))? {
                Some(result) => r.define(&op.results, &[result]),
                None => r.copy(b, id)?,
            }
            Ok(())
        })
    })
}

/// A GATHER from a large table as EMBEDDING_LOOKUP, which alone takes a scale for each block.
fn lookup(
    b: &mut Builder,
    op: &Op,
    operands: &[Value],
    options: &Options,
) -> Result<Option<Value>> {
    let (
        Op::Gather {
            axis: 0,
            batch_dims: 0,
        },
        &[table, ids],
    ) = (op, operands)
    else {
        return Ok(None);
    };
    let (Some(data), Ok(mut dims)) = (b.constant(table), b.dims(ids)) else {
        return Ok(None);
    };
    if data.dtype() != DType::F32 || data.count() < MIN_NIBBLE_TABLE || !takes_blocks(data, options)
    {
        return Ok(None);
    }
    let rows = data.shape()[0] as i64;
    dims.push(data.shape()[1].into());

    // An id that is out of range must stay so in 32 bits.
    let mut ids = b.reshape(ids, &[-1])?;
    if b.dtype(ids)? == DType::I64 {
        ids = b.minimum(ids, rows)?;
        ids = b.maximum(ids, -1)?;
    }
    let ids = b.cast(ids, DType::I32)?;
    let picked = b.emit(Op::EmbeddingLookup, &[ids, table])?;
    b.reshape_to(picked, &dims).map(Some)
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
