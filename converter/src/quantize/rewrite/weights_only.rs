//! Stores constants in smaller types, and leaves activations as floats.
//!
//! ```text
//! %y = tfl.fully_connected(%x, f32[8,64](...))      %y = tfl.fully_connected(%x, i8[8,64]<axis 0, ...>(...))
//! %y = tfl.add(%x, f32[512](...))                   %c = tfl.dequantize(f16[512](...)); %y = tfl.add(%x, %c)
//! ```

use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Dim, Op, TensorType};

use super::{append, update_kind};
use crate::ir::{Constant, Function, Kind, OpData, OpId, RegionId, Value};
use crate::quantize::Draft;
use crate::quantize::nibbles::as_nibbles;
use crate::quantize::params::stored_type;
use crate::quantize::policy::weights_only::{Storage, WeightsPolicy};
use crate::quantize::report::Losses;
use crate::quantize::weights::{Layout, Stored, as_bytes, as_halves, has_levels, with_scales};

/// Rounding weights that are normally distributed to 4 bits costs 0.11. Much more than that means outliers.
const MAX_NIBBLE_ERROR: f64 = 0.15;

pub(in crate::quantize) fn shrink_weights(draft: &mut Draft, policy: &WeightsPolicy) {
    let mut shrinker = Shrinker {
        policy,
        shrunk: FxHashMap::default(),
        widened: FxHashMap::default(),
        losses: &mut draft.losses,
    };
    for func in draft.module.functions.values_mut() {
        shrinker.widened.clear();
        shrinker.rewrite_region(func, func.body, func.body);
    }
}

struct Shrinker<'a> {
    policy: &'a WeightsPolicy<'a>,
    /// What stands for each constant in all functions; `None` if the smaller type cannot hold it.
    shrunk: FxHashMap<(Constant, Storage), Option<Stored>>,
    /// The floats of each stored constant, by the region of this function that computes them.
    widened: FxHashMap<(Value, RegionId), Value>,
    losses: &'a mut Losses,
}

impl Shrinker<'_> {
    /// `outside_loops` is the innermost region around this one, or itself, that no loop repeats.
    fn rewrite_region(&mut self, func: &mut Function, region: RegionId, outside_loops: RegionId) {
        for op in std::mem::take(&mut func[region].ops) {
            let repeats = region != outside_loops || func[op].kind == Kind::While;
            for inner in func[op].regions.clone() {
                self.rewrite_region(func, inner, if repeats { outside_loops } else { inner });
            }

            self.rewrite_op(func, op, region, outside_loops);
            // Only now, so that it follows what has been widened for it and its regions.
            func[region].ops.push(op);
        }
    }

    fn rewrite_op(
        &mut self,
        func: &mut Function,
        op: OpId,
        region: RegionId,
        outside_loops: RegionId,
    ) {
        for position in 0..func[op].operands.len() {
            let Some(data) = self.shrink(func, &func[op], position) else {
                continue;
            };
            let is_halves = data.dtype() == DType::F16;
            if !is_halves && matches!(func[op].kind, Kind::Tfl(Op::Gather { .. })) {
                return gather_then_widen(func, region, op, &data);
            }

            let stored = func.add_constant(data);
            if self.policy.has_hybrid_products() && takes_integers(func, op, stored) {
                func[op].operands[position] = stored;
                return make_hybrid(func, op);
            }

            // Runtimes widen halves once, as they load, if the reader sees the constant. Bytes are widened each time.
            let home = if is_halves { region } else { outside_loops };
            func[op].operands[position] = *self
                .widened
                .entry((stored, home))
                .or_insert_with(|| widen(func, home, stored));
        }
    }

    /// What the policy makes of the operand at `position`.
    fn shrink(&mut self, func: &Function, reader: &OpData, position: usize) -> Option<Constant> {
        let data = func.constant(reader.operands[position])?;
        let storage = self.policy.storage(func, reader, position, data)?;

        let shrunk = self.shrunk.entry((data.clone(), storage));
        let stored = shrunk.or_insert_with(|| store(data, storage)).as_ref()?;
        self.losses.add(reader, stored.loss);
        Some(stored.data.clone())
    }
}

fn store(data: &Constant, storage: Storage) -> Option<Stored> {
    match storage {
        Storage::Halves => as_halves(data),
        Storage::Bytes(layout) => as_bytes(data, layout, &[]),
        Storage::Nibbles { has_blocks, layout } => match as_nibbles(data, has_blocks) {
            Some(stored) if stored.loss.sqrt() <= MAX_NIBBLE_ERROR => Some(stored),
            _ => as_bytes(data, layout, &[]),
        },
        Storage::Restored { axis, most_levels } => {
            let layout = Layout {
                axis,
                recurs: false,
            };
            if !has_levels(data, layout, most_levels) {
                return None;
            }
            as_bytes(data, layout, &[])
        }
    }
}

/// Whether the kernel of `reader` takes `stored` beside floats, without a DEQUANTIZE.
fn takes_integers(func: &Function, reader: OpId, stored: Value) -> bool {
    let Some(params) = func[stored].ty.quant_params() else {
        return false;
    };
    match func[reader].kind.as_tfl() {
        Some(Op::FullyConnected { .. } | Op::EmbeddingLookup) => true,
        Some(Op::Conv2d { .. } | Op::DepthwiseConv2d { .. }) => params.scales.len() > 1,
        _ => false,
    }
}

fn widen(func: &mut Function, region: RegionId, stored: Value) -> Value {
    let floats = stored_type(&func[stored].ty, None);
    append(func, region, Op::Dequantize, &[stored], floats)
}

/// Makes a float op that has been given integer weights a quantized one.
fn make_hybrid(func: &mut Function, op: OpId) {
    update_kind(func, op);

    // The kernel quantizes the other operand as it runs, and with a zero point it loses less.
    if let Kind::Quantized(Op::FullyConnected {
        asymmetric_inputs, ..
    }) = &mut func[op].kind
    {
        *asymmetric_inputs = true;
    }
}

/// Widens only the rows that are picked. `op`, whose result others read, becomes the last step.
///
/// GATHER takes one scale, so those of the rows are gathered beside them. EMBEDDING_LOOKUP would do all this at
/// once, but only from release 2.18 on, and for a vector of 32-bit indices.
fn gather_then_widen(func: &mut Function, region: RegionId, op: OpId, table: &Constant) {
    let OpData {
        kind,
        operands,
        results,
        ..
    } = func[op].clone();
    let gather = kind.as_tfl().expect("the op is a GATHER").clone();
    let indices = operands[1];
    let mut dims = func[results[0]]
        .ty
        .tensor()
        .and_then(|tensor| tensor.shape.clone())
        .expect("the policy knows its rank");
    let params = table
        .ty()
        .quant_params()
        .cloned()
        .expect("the table is quantized");

    // The node's name goes with the op that can fail.
    let origin = std::mem::take(&mut func[op].origin);
    let levels = func.add_constant(with_scales(table, vec![1.0], 0));
    let ty = func[levels].ty.with_shape(Some(dims.clone()));
    let rows = func.append(
        region,
        Kind::Quantized(gather.clone()),
        &[levels, indices],
        [ty],
        origin,
    );
    let rows = func[rows].results[0];
    let rows = widen(func, region, rows);

    // The scales have the axes of the table, so that what is gathered of them broadcasts against the rows.
    let mut shape = vec![1; table.shape().len()];
    shape[params.axis] = params.scales.len();
    let scales = Constant::from_floats(
        DType::F32,
        &shape,
        params.scales.iter().map(|&scale| scale.into()),
    );
    let scales = func.add_constant(scales);
    let end_of_indices = dims.len() - (shape.len() - 1 - params.axis);
    dims[..params.axis].fill(Dim::Known(1));
    dims[end_of_indices..].fill(Dim::Known(1));
    let scales = append(
        func,
        region,
        gather,
        &[scales, indices],
        TensorType::new(DType::F32, dims).into(),
    );

    func[op].kind = Kind::Tfl(Op::MUL);
    func[op].operands = [rows, scales].into_iter().collect();
}
