//! Constants that are better not stored.

use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Op};

use crate::ir::{Constant, Function, Kind, Origin, RegionId, Value};

/// From this many bytes on, a FILL is smaller than the constant that it makes.
const MIN_FILLED: usize = 1 << 10;

pub(super) fn avoid_constants(func: &mut Function, region: RegionId) {
    let mut filled = FxHashMap::default();
    for op in std::mem::take(&mut func[region].ops) {
        let mut operands = func[op].operands.clone();
        let origin = func[op].origin.clone();
        if !func[op].kind.as_tfl().is_some_and(needs_constant_weights) {
            operands
                .iter_mut()
                .for_each(|operand| fill(func, region, operand, &origin, &mut filled));
        }
        if matches!(
            func[op].kind,
            Kind::Tfl(Op::UnidirectionalSequenceLstm { .. })
        ) {
            // The state would last from call to call, were it not the result of a FILL.
            operands[Op::LSTM_STATE]
                .iter_mut()
                .for_each(|state| *state = append_fill(func, region, *state, &origin));
        }
        func[op].operands = operands;
        func[region].ops.push(op);
    }
    let mut yields = func[region].yields.clone();
    yields
        .iter_mut()
        .for_each(|value| fill(func, region, value, &Origin::default(), &mut filled));
    func[region].yields = yields;
}

fn needs_constant_weights(op: &Op) -> bool {
    use Op::*;
    matches!(
        op,
        FullyConnected { .. }
            | Conv2d { .. }
            | DepthwiseConv2d { .. }
            | TransposeConv { .. }
            | Prelu
    ) || matches!(
        op,
        Conv3d { .. } | Conv3dTranspose { .. } | UnidirectionalSequenceLstm { .. }
    )
}

/// Replaces a large uniform constant by a FILL at the end of `region`.
fn fill(
    func: &mut Function,
    region: RegionId,
    value: &mut Value,
    origin: &Origin,
    filled: &mut FxHashMap<Value, Value>,
) {
    let is_worth_filling = |data: &Constant| {
        let has_kernel = matches!(
            data.dtype(),
            DType::F32 | DType::I32 | DType::I64 | DType::Bool
        );
        has_kernel && data.byte_count() >= MIN_FILLED && data.splat().is_some()
    };
    if func.constant(*value).is_some_and(is_worth_filling) {
        *value = *filled
            .entry(*value)
            .or_insert_with(|| append_fill(func, region, *value, origin));
    }
}

fn append_fill(func: &mut Function, region: RegionId, splat: Value, origin: &Origin) -> Value {
    let data = func
        .constant(splat)
        .cloned()
        .expect("only constants are filled");
    let sizes = data.shape().iter().map(|&size| size as i64);
    let shape = Constant::from_integers(DType::I32, &[data.shape().len()], sizes);
    let operands =
        [shape, data.splat().expect("it has one value")].map(|data| func.add_constant(data));
    let op = func.append(
        region,
        Kind::Tfl(Op::Fill),
        &operands,
        [data.tensor_type().into()],
        origin.clone(),
    );
    func[op].results[0]
}
