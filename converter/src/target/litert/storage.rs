//! Constants that are better not stored. Runs after `close`.

use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Op, Role};

use super::append;
use crate::ir::{Constant, Function, Kind, Origin, RegionId, Value};
use crate::target::TargetInfo;

/// From this many bytes on, a FILL is smaller than the constant that it makes.
const MIN_FILLED_BYTES: usize = 1 << 10;
/// A quantized constant also takes room for its parameters, so it is filled where its floats would be.
const MIN_FILLED_QUANTIZED: usize = MIN_FILLED_BYTES / size_of::<f32>();

pub(super) fn avoid_constants(func: &mut Function, region: RegionId, target: &TargetInfo) {
    let mut filled = FxHashMap::default();
    let mut fill_once = |func: &mut Function, value: Value, origin: &Origin| {
        *filled
            .entry(value)
            .or_insert_with(|| append_fill(func, region, value, origin))
    };

    for op in std::mem::take(&mut func[region].ops) {
        let origin = func[op].origin.clone();
        for position in 0..func[op].operands.len() {
            let operand = func[op].operands[position];
            let Some(data) = func.constant(operand) else {
                continue;
            };

            let role = func[op]
                .kind
                .as_operator()
                .and_then(|builtin| builtin.role(position));
            if role == Some(Role::State) && data.splat().is_some() {
                // The state would last from call to call, were it not the result of a FILL of its own.
                func[op].operands[position] = append_state(func, region, operand, &origin, target);
            } else if is_filled_at_run_time(&func[op].kind, data, target) {
                func[op].operands[position] = fill_once(func, operand, &origin);
            }
        }
        func[region].ops.push(op);
    }

    for position in 0..func[region].yields.len() {
        let value = func[region].yields[position];
        if func
            .constant(value)
            .is_some_and(|data| is_worth_filling(data, target))
        {
            func[region].yields[position] = fill_once(func, value, &Origin::default());
        }
    }
}

/// Whether `data`, as an operand of `reader`, will take no room in the file.
pub(crate) fn is_filled_at_run_time(reader: &Kind, data: &Constant, target: &TargetInfo) -> bool {
    let takes_computed_operands = match reader.as_operator() {
        // Runtimes widen a constant only once.
        Some(Op::Dequantize) => false,
        // A kernel for floats and quantized data at once wants the latter to be constant.
        Some(Op::BatchMatMul { .. } | Op::EmbeddingLookup) => data.ty().quant_params().is_none(),
        Some(builtin) => builtin.position_of(Role::Weights).is_none(),
        None => matches!(reader, Kind::While | Kind::If),
    };
    takes_computed_operands && is_worth_filling(data, target)
}

fn is_worth_filling(data: &Constant, target: &TargetInfo) -> bool {
    let Some(kernel) = (target.kernel)(&Op::Fill) else {
        return false;
    };
    if data.splat().is_none() {
        return false;
    }

    let dtype = data.dtype();
    match data.ty().quant_params() {
        Some(params) => {
            params.scales.len() == 1
                && kernel.takes_quantized(dtype)
                && data.count() >= MIN_FILLED_QUANTIZED
        }
        None => {
            // The kernel may take smaller integers for quantized.
            let is_plain = matches!(dtype, DType::F32 | DType::I32 | DType::I64 | DType::Bool);
            is_plain && kernel.takes(dtype) && data.byte_count() >= MIN_FILLED_BYTES
        }
    }
}

/// Micro has no FILL of 16 bits, so there the zeros of such a state come from floats.
fn append_state(
    func: &mut Function,
    region: RegionId,
    splat: Value,
    origin: &Origin,
    target: &TargetInfo,
) -> Value {
    let data = func
        .constant(splat)
        .cloned()
        .expect("only constants are filled");
    let has_kernel =
        (target.kernel)(&Op::Fill).is_some_and(|kernel| kernel.takes_quantized(DType::I16));
    if has_kernel || data.dtype() != DType::I16 || data.splat_value() != Some(0.0) {
        return append_fill(func, region, splat, origin);
    }

    let zeros = Constant::zero(DType::F32).and_then(|zero| zero.repeated(data.shape()));
    let zeros = func.add_constant(zeros.expect("a constant has that shape"));
    let floats = append_fill(func, region, zeros, origin);
    let op = Op::Quantize { to: DType::I16 };
    append(func, region, op, &[floats], data.ty(), origin.clone())
}

fn append_fill(func: &mut Function, region: RegionId, splat: Value, origin: &Origin) -> Value {
    let data = func
        .constant(splat)
        .cloned()
        .expect("only constants are filled");
    let sizes = data.shape().iter().map(|&size| size as i64);
    let shape = Constant::from_integers(DType::I32, &[data.shape().len()], sizes);
    let element = data.splat().expect("it has one value");

    let operands = [func.add_constant(shape), func.add_constant(element)];
    append(func, region, Op::Fill, &operands, data.ty(), origin.clone())
}
