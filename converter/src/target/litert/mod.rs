//! Stock LiteRT, and the workarounds for its limits and faults.

mod boundaries;
mod checks;
mod copies;
mod dynamic;
mod empty;
pub(super) mod limits;
mod nans;
mod products;
mod reductions;
mod releases;
mod reshapes;
mod seeds;
mod sharing;
mod storage;
mod table;

#[cfg(test)]
mod tests;

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op, TensorType};

use super::TargetInfo;
use crate::build::recipes::quantization::fake_quantized;
use crate::build::{Builder, rebuild};
use crate::error::Result;
use crate::ir::{Function, Kind, Module, Origin, RegionId, Type, Value, Values};
use crate::passes::rebuild_each;
use crate::quantize::computes_in_integers;
use crate::{Options, Quantization};

pub(super) use boundaries::fit_boundaries;
pub(crate) use releases::{first_release, needed_release};
pub(super) use seeds::keep_positions;
pub(crate) use storage::is_filled_at_run_time;

pub(super) const LITERT: TargetInfo = TargetInfo {
    name: "LiteRT",
    kernel: table::kernel,
    rewrite: limits::rewrite,
    // The rewrite refuses at once what it cannot mend.
    check: |_| Ok(()),

    needs_static_shapes: false,
    trades_memory_for_time: true,
    prefers_fused_lstm: false,
    has_arena: false,
    has_weights_only_kernels: true,
    checks_indices: true,
    pooling_drops_nans: true,
    restarts_seeded_streams: true,
};

/// Keeps each builtin within the ranks and types that its kernels take, and turns checks into builtins.
pub(super) fn fit_kernels(module: &mut Module, options: &Options) -> Result<()> {
    let stays_float = !computes_in_integers(module, options);
    rebuild_each(module, |func| fit_function(func, stays_float, options))
}

fn fit_function(func: &Function, stays_float: bool, options: &Options) -> Result<Function> {
    let target = options.target.info();

    let stand_ins = RefCell::new(empty::StandIns::new(stays_float));
    // The results of the reshapes whose sizes may turn out not to fit.
    let unproven = RefCell::new(FxHashSet::default());

    let mut func = rebuild(func, |r, b, id| {
        let op = &r.old[id];
        let operands = r.values(b, &op.operands);
        b.workaround = Some(target.rewrite);

        let results = match &op.kind {
            Kind::Tfl(builtin) if op.kind.is_pure() || builtin.is_random() => {
                let emit = |b: &mut Builder, op: &Op, operands: &[Value]| {
                    fit_builtin(b, op, operands, stays_float, options)
                };
                stand_ins.borrow_mut().emit(b, builtin, &operands, &emit)
            }
            Kind::Check(message) => {
                checks::lower_check(b, [operands[0], operands[1]], message, target)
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

/// Emits a builtin of the source. Unlike [`limits::rewrite`], this is not asked about what it emits itself.
fn fit_builtin(
    b: &mut Builder,
    op: &Op,
    operands: &[Value],
    stays_float: bool,
    options: &Options,
) -> Result<Values> {
    let mended = if stays_float {
        mend_for_floats(b, op, operands, options)?
    } else {
        reductions::mend_for_integers(b, op, operands)?
    };
    match mended {
        Some(result) => Ok(smallvec![result]),
        None => b.emit_all(op.clone(), operands),
    }
}

fn mend_for_floats(
    b: &mut Builder,
    op: &Op,
    operands: &[Value],
    options: &Options,
) -> Result<Option<Value>> {
    // Only the quantizer has a use for it, and LiteRT's kernel rounds otherwise than TensorFlow.
    if let Some([min, max]) = int8_rounding_range(op) {
        let range = [b.scalar(DType::F32, min)?, b.scalar(DType::F32, max)?];
        return b
            .compute(fake_quantized(operands[0], range, 255.0))
            .map(Some);
    }

    if !options.target.info().needs_static_shapes
        && let Some(result) = products::by_bytes(b, op, operands)?
    {
        return Ok(Some(result));
    }

    if let Some(result) = reductions::mend(b, op, operands)? {
        return Ok(Some(result));
    }

    if let Some(result) = nans::extreme(b, op, operands)? {
        return Ok(Some(result));
    }

    // Pooling becomes a convolution there, whose weights would be rounded with the others.
    if options.target.info().pooling_drops_nans && options.quantization == Quantization::None {
        return nans::average_pool(b, op, operands);
    }
    Ok(None)
}

/// The range of a FAKE_QUANT that rounds to 256 levels, if it holds zero.
///
/// Any other comes from a `.tflite` file, and means whatever LiteRT's kernel makes of it.
pub(crate) fn int8_rounding_range(op: &Op) -> Option<[f32; 2]> {
    let &Op::FakeQuant {
        min,
        max,
        bits: 8,
        narrow_range: false,
    } = op
    else {
        return None;
    };

    if min <= 0.0 && 0.0 <= max && min < max {
        Some([min, max])
    } else {
        None
    }
}

/// Appends a builtin with one result to a region, past the builder. It is quantized if its types are.
fn append(
    func: &mut Function,
    region: RegionId,
    op: Op,
    operands: &[Value],
    ty: Type,
    origin: Origin,
) -> Value {
    let kind = func.builtin_kind(op, operands, [&ty].into_iter());
    let op = func.append(region, kind, operands, [ty], origin);
    func[op].results[0]
}

/// Appends a SHAPE of `x` to a region.
fn append_shape(func: &mut Function, region: RegionId, x: Value, origin: Origin) -> Value {
    let length = match func[x].ty.tensor().and_then(TensorType::rank) {
        Some(rank) => Dim::from(rank),
        None => Dim::Unknown,
    };
    let ty = TensorType::new(DType::I32, [length]);
    append(
        func,
        region,
        Op::Shape {
            index_type: DType::I32,
        },
        &[x],
        ty.into(),
        origin,
    )
}
