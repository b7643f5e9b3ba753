//! Fits a program to stock LiteRT. Every workaround for a limit or a fault of its kernels is in this folder,
//! so that the other passes can treat builtins as their definitions say.

mod boundaries;
mod dynamic;
mod integer_forms;
mod limits;
pub(crate) mod micro;
mod reshapes;
mod storage;
mod sums;

use smallvec::smallvec;

use crate::build::rebuild;
use crate::error::Result;
use crate::ir::{Kind, Module};
use crate::{Options, Quantization};

pub(crate) use boundaries::fit_boundaries;

/// Keeps each builtin within the ranks and types that its kernels take.
pub(crate) fn fit_kernels(module: &mut Module, options: &Options) -> Result<()> {
    super::rebuild_each(module, |func| {
        let mut func = rebuild(func, |r, b, id| {
            let op = &r.old[id];
            match &op.kind {
                Kind::Tfl(builtin) if op.kind.is_pure() || builtin.is_random() => {
                    let mut operands = r.values(b, &op.operands);
                    b.workaround = Some(limits::workaround(options.target));
                    sums::guard_empty_sum(b, builtin, &mut operands)
                        .map_err(|error| error.within(&op.origin))?;
                    let instead = if options.quantization == Quantization::Int8 {
                        integer_forms::for_integers(b, builtin, &operands)
                    } else {
                        integer_forms::for_floats(b, builtin, &operands)?
                    };
                    let results = match instead {
                        Some(formula) => b.compute(formula).map(|result| smallvec![result]),
                        None => b.emit_all(builtin.clone(), &operands),
                    };
                    r.define(&op.results, &results.map_err(|error| error.within(&op.origin))?);
                    Ok(())
                }
                _ => r.copy(b, id),
            }
        })?;
        reshapes::fix_shapes(&mut func);
        Ok(func)
    })
}
