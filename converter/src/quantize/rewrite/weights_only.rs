//! Stores constants in smaller types, and leaves activations as floats.
//!
//! ```text
//! %y = tfl.fully_connected(%x, f32[8,64](...))      %y = tfl.fully_connected(%x, i8[8,64]<axis 0, ...>(...))
//! %y = tfl.add(%x, f32[512](...))                   %c = tfl.dequantize(f16[512](...)); %y = tfl.add(%x, %c)
//! ```

use rustc_hash::FxHashMap;
use tflconv_schema::Op;

use super::{append, update_kind};
use crate::ir::{Constant, Function, Kind, Module, OpData, OpId, RegionId, Value};
use crate::quantize::Draft;
use crate::quantize::params::stored_type;
use crate::quantize::policy::weights_only::{Storage, WeightsPolicy};
use crate::quantize::report::Losses;
use crate::quantize::weights::{as_bytes, as_halves};

pub(in crate::quantize) fn shrink_weights(float: &Module, policy: &WeightsPolicy) -> Draft {
    let mut module = float.clone();
    let mut shrinker = Shrinker {
        policy,
        shrunk: FxHashMap::default(),
        losses: Losses::default(),
    };
    for func in module.functions.values_mut() {
        for region in func.regions_in(func.body) {
            shrinker.rewrite_region(func, region);
        }
    }
    Draft {
        module,
        losses: shrinker.losses,
    }
}

struct Shrinker<'a> {
    policy: &'a WeightsPolicy,
    /// What stands for each constant in all functions; `None` if the smaller type cannot hold it.
    shrunk: FxHashMap<(Constant, Storage), Option<Constant>>,
    losses: Losses,
}

impl Shrinker<'_> {
    fn rewrite_region(&mut self, func: &mut Function, region: RegionId) {
        // Each region widens for itself: runtimes do that only once, and XNNPACK needs to see the constant.
        let mut widened = FxHashMap::default();

        for op in std::mem::take(&mut func[region].ops) {
            let mut gives_bytes = false;
            for position in 0..func[op].operands.len() {
                let Some(stored) = self.shrink(func, &func[op], position) else {
                    continue;
                };
                let stored = func.add_constant(stored);

                func[op].operands[position] = if takes_bytes(func, op, stored) {
                    gives_bytes = matches!(func[op].kind, Kind::Tfl(Op::Gather { .. }));
                    stored
                } else {
                    *widened
                        .entry(stored)
                        .or_insert_with(|| widen(func, region, stored))
                };
            }

            if gives_bytes {
                gather_then_widen(func, region, op);
            } else {
                finish_reader(func, op);
                func[region].ops.push(op);
            }
        }
    }

    /// What the policy makes of the operand at `position`.
    fn shrink(&mut self, func: &Function, reader: &OpData, position: usize) -> Option<Constant> {
        let data = func.constant(reader.operands[position])?;
        let storage = self.policy.storage(&reader.kind, position, data)?;

        let shrunk = self
            .shrunk
            .entry((data.clone(), storage))
            .or_insert_with(|| {
                let stored = match storage {
                    Storage::Halves => as_halves(data)?,
                    Storage::Bytes(layout) => as_bytes(data, layout, &[])?,
                };
                self.losses.add(reader, stored.loss);
                Some(stored.data)
            });
        shrunk.clone()
    }
}

/// Whether the kernel of `reader` takes `stored` beside floats, without a DEQUANTIZE.
fn takes_bytes(func: &Function, reader: OpId, stored: Value) -> bool {
    let Some(params) = func[stored].ty.quant_params() else {
        return false;
    };
    match func[reader].kind.as_tfl() {
        Some(Op::FullyConnected { .. } | Op::Gather { .. }) => true,
        Some(Op::Conv2d { .. } | Op::DepthwiseConv2d { .. }) => params.scales.len() > 1,
        _ => false,
    }
}

fn widen(func: &mut Function, region: RegionId, stored: Value) -> Value {
    let floats = stored_type(&func[stored].ty, None);
    append(func, region, Op::Dequantize, &[stored], floats)
}

/// Makes a float op that has been given bytes a quantized one.
fn finish_reader(func: &mut Function, op: OpId) {
    if func[op].kind.as_tfl().is_none() {
        return;
    }
    update_kind(func, op);

    // The kernel quantizes the other operand as it runs, and with a zero point it loses less.
    if let Kind::Quantized(Op::FullyConnected {
        asymmetric_inputs, ..
    }) = &mut func[op].kind
    {
        *asymmetric_inputs = true;
    }
}

/// Widens only the rows that are picked. `op`, whose result others read, becomes the DEQUANTIZE.
fn gather_then_widen(func: &mut Function, region: RegionId, op: OpId) {
    let OpData {
        kind,
        operands,
        results,
        ..
    } = func[op].clone();
    let gather = kind.as_tfl().expect("the op is a GATHER").clone();
    let shape = func[results[0]]
        .ty
        .tensor()
        .and_then(|tensor| tensor.shape.clone());
    let ty = func[operands[0]].ty.with_shape(shape);

    // The node's name goes with the op that can fail.
    let origin = std::mem::take(&mut func[op].origin);
    let rows = func.append(region, Kind::Quantized(gather), &operands, [ty], origin);
    func[op].kind = Kind::Quantized(Op::Dequantize);
    func[op].operands = func[rows].results.clone();
    func[region].ops.push(op);
}
