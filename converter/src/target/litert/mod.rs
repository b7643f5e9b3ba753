//! Fits a program to stock LiteRT.

mod boundaries;
mod checks;
mod copies;
mod dynamic;
mod empty;
mod integer_forms;
pub(super) mod limits;

mod nans;
mod reductions;
mod reshapes;
mod seeds;
mod sharing;
mod storage;

#[cfg(test)]
mod tests;

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use smallvec::smallvec;
use tflconv_schema::Op;

use crate::build::{Builder, rebuild};
use crate::error::Result;
use crate::ir::{Function, Kind, Module, Value, Values};
use crate::{Options, Quantization, Target};

pub(crate) use boundaries::fit_boundaries;
pub(crate) use seeds::keep_positions;

/// Keeps each builtin within the ranks and types that its kernels take, and turns checks into builtins.
pub(crate) fn fit_kernels(module: &mut Module, options: &Options) -> Result<()> {
    crate::passes::rebuild_each(module, |func| fit_function(func, options))
}

fn fit_function(func: &Function, options: &Options) -> Result<Function> {
    let unproven = RefCell::new(FxHashSet::default());
    let stand_ins = RefCell::new(empty::StandIns::new(
        options.quantization != Quantization::Int8,
    ));
    let mut func = rebuild(func, |r, b, id| {
        let op = &r.old[id];
        let operands = r.values(b, &op.operands);
        b.workaround = Some(limits::workaround(options.target));

        let results = match &op.kind {
            Kind::Tfl(builtin) if op.kind.is_pure() || builtin.is_random() => {
                let emit = |b: &mut Builder, op: &Op, operands: &[Value]| {
                    fit_builtin(b, op, operands, options)
                };
                stand_ins.borrow_mut().emit(b, builtin, &operands, &emit)
            }
            Kind::Check(message) => {
                checks::lower_check(b, [operands[0], operands[1]], message, options.target)
                    .map(|x| smallvec![x])
            }
            _ => return r.copy(b, id),
        };
        let results = results.map_err(|error| error.within(&op.origin))?;

        if op.kind == Kind::Tfl(Op::Reshape) && !b.reshape_always_fits(&Op::Reshape, &operands) {
            unproven.borrow_mut().insert(results[0]);
        }
        r.define(&op.results, &results);
        Ok(())
    })?;

    reshapes::fix_shapes(&mut func, &unproven.into_inner());
    Ok(func)
}

fn fit_builtin(b: &mut Builder, op: &Op, operands: &[Value], options: &Options) -> Result<Values> {
    if options.quantization == Quantization::Int8 {
        if let Some(formula) = integer_forms::for_integers(b, op, operands) {
            return Ok(smallvec![b.compute(formula)?]);
        }
        if let Some(result) = reductions::mend_for_integers(b, op, operands)? {
            return Ok(smallvec![result]);
        }
        return b.emit_all(op.clone(), operands);
    }

    if let Some(formula) = integer_forms::for_floats(b, op, operands)? {
        return Ok(smallvec![b.compute(formula)?]);
    }
    if let Some(result) = reductions::mend(b, op, operands)? {
        return Ok(smallvec![result]);
    }
    // Micro's pooling keeps a NaN, and the weights of a convolution would be rounded with the others.
    if options.target == Target::LiteRt
        && options.quantization == Quantization::None
        && let Some(result) = nans::keep_nan(b, op, operands)?
    {
        return Ok(smallvec![result]);
    }
    b.emit_all(op.clone(), operands)
}
