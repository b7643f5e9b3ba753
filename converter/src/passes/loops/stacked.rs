//! Applies an op of a loop's body to the values of all iterations at once, stacked on a new first axis.

use tflconv_schema::{Dim, Op};

use crate::build::Builder;
use crate::error::Result;
use crate::ir::{Function, OpData, Value, Values};

/// Stock kernels have trouble beyond rank 5, and stacking adds an axis.
const MAX_ROW_RANK: usize = 4;

/// Whether `op` is costly enough that doing it once for all iterations pays for the memory.
pub(super) fn is_product(op: &OpData) -> bool {
    matches!(
        op.kind.as_tfl(),
        Some(Op::FullyConnected { .. } | Op::Conv2d { .. } | Op::DepthwiseConv2d { .. })
    )
}

/// The number of elements in `value`, if its open sizes are 1.
pub(super) fn typical_count(func: &Function, value: Value) -> i64 {
    let dims = func[value].ty.tensor().and_then(|ty| ty.shape.as_ref());
    dims.into_iter()
        .flatten()
        .filter_map(|dim| dim.known())
        .fold(1, i64::saturating_mul)
}

/// Whether [`emit_stacked`] can do `op`, where `varies` tells which operands differ between iterations.
pub(super) fn can_stack(func: &Function, op: &OpData, varies: impl Fn(Value) -> bool) -> bool {
    let rank = |value: Value| func[value].ty.tensor().and_then(|ty| ty.rank());
    let (Some(builtin), &[result]) = (op.kind.as_tfl(), &op.results[..]) else {
        return false;
    };
    let varies_only = |index: usize| {
        op.operands
            .iter()
            .enumerate()
            .all(|(at, &operand)| varies(operand) == (at == index))
    };

    let is_possible = match builtin {
        Op::Prelu | Op::Conv2d { .. } | Op::DepthwiseConv2d { .. } => varies_only(0),
        Op::FullyConnected { keep_dims, .. } => {
            varies_only(0) && (*keep_dims || rank(op.operands[0]) == Some(2))
        }
        Op::Reshape => {
            let ty = func[result].ty.tensor();
            varies_only(0) && ty.is_some_and(|ty| ty.sizes().is_some())
        }
        Op::Gather {
            axis: 0,
            batch_dims: 0,
        } => varies_only(1),
        Op::Concatenation { .. } => op.operands.iter().all(|&operand| varies(operand)),
        _ => builtin.is_elementwise() || matches!(builtin, Op::Softmax { .. } | Op::LogSoftmax),
    };

    let has_low_rank = |&value: &Value| rank(value).is_some_and(|rank| rank <= MAX_ROW_RANK);
    is_possible && op.operands.iter().chain([&result]).all(has_low_rank)
}

/// Emits `op` on `operands`, of which those that vary are stacked.
pub(super) fn emit_stacked(
    b: &mut Builder,
    func: &Function,
    op: &OpData,
    mut operands: Values,
    varies: impl Fn(Value) -> bool,
) -> Result<Value> {
    let mut builtin = op.kind.as_tfl().expect("only builtins are stacked").clone();
    let row = func[op.results[0]]
        .ty
        .tensor()
        .and_then(|ty| ty.shape.clone())
        .unwrap_or_default();

    match &mut builtin {
        Op::FullyConnected { keep_dims, .. } => *keep_dims = true,
        // An axis that counts from the end stays.
        Op::Concatenation {
            axis: axis @ 0.., ..
        } => *axis += 1,
        Op::Reshape => {
            let dims = [&b.dims(operands[0])?[..1], &row].concat();
            return b.reshape_to(operands[0], &dims);
        }
        // The iterations become part of the batch.
        Op::Conv2d { .. } | Op::DepthwiseConv2d { .. } => {
            let dims = b.dims(operands[0])?;
            operands[0] =
                b.reshape_to(operands[0], &[Dim::Known(-1), dims[2], dims[3], dims[4]])?;
            let images = b.emit(builtin, &operands)?;
            let dims = [&dims[..2], &b.dims(images)?[1..]].concat();
            return b.reshape_to(images, &dims);
        }
        // Broadcasting aligns the last axes, so the new first one must be kept apart from those of the row.
        other if other.is_broadcasting() => {
            for (operand, &old) in operands.iter_mut().zip(&op.operands) {
                while varies(old) && b.rank(*operand)? <= row.len() {
                    *operand = b.expand_dims(*operand, 1)?;
                }
            }
        }
        _ => {}
    }
    b.emit(builtin, &operands)
}
