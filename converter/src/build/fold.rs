//! Constant folding, within budgets for size and work.

use tflconv_schema::{DType, Op, TensorType};

use super::Builder;
use crate::error::{Result, ensure};
use crate::ir::{Constant, Value};

/// Folding does not grow a constant beyond this many bytes.
const MAX_GROWN: usize = 1 << 20;
/// The multiplications that one folded product may take.
const MAX_PRODUCTS: usize = 1 << 28;
/// From this many bytes on, a transformed weight is computed when it is written.
const MIN_DEFERRED: usize = 1 << 14;
/// Bounds the recursion and the repeated work of a deferred constant.
const MAX_DEFERRED_STEPS: usize = 16;

impl Builder {
    /// Takes the bytes of a constant that a lowering is about to compute from the budget of folding.
    pub fn reserve_constant(&mut self, bytes: usize) -> Result<()> {
        ensure!(
            self.func.fold_budget.spend(bytes, bytes),
            "the constants that the model needs exceed the limit of folding"
        );
        Ok(())
    }

    /// The results, if the operands are constants. An op that fails is left to fail at run time, if it runs.
    pub(super) fn fold(
        &mut self,
        op: &Op,
        operands: &[Value],
        types: &[TensorType],
    ) -> Option<Vec<Constant>> {
        let operands = operands
            .iter()
            .map(|&operand| self.constant(operand).cloned())
            .collect::<Option<Vec<_>>>()?;
        let Some(shapes) = types
            .iter()
            .map(TensorType::sizes)
            .collect::<Option<Vec<_>>>()
        else {
            let bytes = most_bytes_whatever_the_data(op, &operands)
                .filter(|&bytes| bytes <= MAX_GROWN * 8)?;
            return self
                .func
                .fold_budget
                .spend(bytes, bytes)
                .then(|| Constant::evaluate(op, &operands).ok())?;
        };
        let (dtype, shape) = (types.first()?.dtype, &shapes[0]);
        if op.is_reshape() {
            return Some(vec![operands[0].reshaped(shape)]);
        }
        // Strings have no splat.
        if let Some(element) = uniform_result(op, &operands).filter(|_| dtype != DType::String) {
            return Some(vec![element.repeated(shape).ok()?]);
        }
        let count = shapes
            .iter()
            .map(|shape| shape.iter().fold(1, |a, &b| b.saturating_mul(a)))
            .fold(0, usize::saturating_add);
        let bytes =
            count.saturating_mul(dtype.size().unwrap_or_else(|| string_size(op, &operands)));
        let products = count.saturating_mul(products_per_result(op, &operands));
        let work = operands
            .iter()
            .map(Constant::byte_count)
            .fold(products.max(bytes), usize::saturating_add);
        if !is_small(op, &operands, bytes)
            || products > MAX_PRODUCTS
            || !self.func.fold_budget.spend(bytes, work)
        {
            return None;
        }
        let steps: usize = operands.iter().map(Constant::deferred_steps).sum();
        if bytes >= MIN_DEFERRED
            && steps < MAX_DEFERRED_STEPS
            && dtype == DType::F32
            && cannot_fail_on_floats(op)
        {
            return Some(vec![Constant::deferred(dtype, shape, op.clone(), operands)]);
        }
        Constant::evaluate(op, &operands).ok()
    }
}

/// The one element of the result, if splats make it uniform. Its size then costs nothing.
fn uniform_result(op: &Op, operands: &[Constant]) -> Option<Constant> {
    match op {
        Op::Fill => Some(operands[1].clone()),
        Op::BroadcastTo | Op::Tile | Op::Transpose => operands[0].splat(),
        _ if op.is_elementwise() => {
            let scalars = operands
                .iter()
                .map(Constant::splat)
                .collect::<Option<Vec<_>>>()?;
            Constant::evaluate(op, &scalars).ok()?.pop()
        }
        _ => None,
    }
}

fn is_small(op: &Op, operands: &[Constant], result_bytes: usize) -> bool {
    let (splats, stored): (Vec<_>, Vec<_>) = operands
        .iter()
        .partition(|operand| operand.splat().is_some());
    let bytes = |constants: &[&Constant]| {
        constants
            .iter()
            .map(|constant| constant.byte_count())
            .sum::<usize>()
    };
    // Weights are of no use to a kernel in another type, so a conversion may widen them.
    let allowed = bytes(&stored) * if matches!(op, Op::Cast { .. }) { 4 } else { 1 };
    result_bytes <= allowed.max(MAX_GROWN) && bytes(&splats) <= allowed.max(16 * MAX_GROWN)
}

/// The bytes that each string of the result may take, its offset included.
fn string_size(op: &Op, operands: &[Constant]) -> usize {
    let strings = operands.iter().filter_map(Constant::strings).flatten();
    let (count, total, longest) = strings.fold((0, 0, 0), |(count, total, longest), text| {
        (count + 1, total + text.len(), text.len().max(longest))
    });
    let may_repeat = !matches!(
        op,
        Op::Concatenation { .. } | Op::Pack { .. } | Op::Transpose
    );
    size_of::<u32>()
        + if may_repeat {
            longest
        } else {
            total / usize::max(count, 1)
        }
}

fn products_per_result(op: &Op, operands: &[Constant]) -> usize {
    match *op {
        Op::FullyConnected { .. } | Op::Conv2d { .. } | Op::TransposeConv { .. } => {
            operands[1].shape()[1..].iter().product()
        }
        Op::BatchMatMul { .. } => operands[1]
            .shape()
            .iter()
            .rev()
            .take(2)
            .copied()
            .max()
            .unwrap_or(1),
        Op::DepthwiseConv2d { .. } | Op::Conv3d { .. } | Op::Conv3dTranspose { .. } => {
            operands[1].count()
        }
        Op::MaxPool2d {
            window_h, window_w, ..
        }
        | Op::AveragePool2d {
            window_h, window_w, ..
        } => (window_h as usize).saturating_mul(window_w as usize),
        _ => 1,
    }
}

/// For ops whose result's size the shape rule cannot tell.
fn most_bytes_whatever_the_data(op: &Op, operands: &[Constant]) -> Option<usize> {
    let count = match op {
        Op::Where => operands[0]
            .count()
            .saturating_mul(operands[0].shape().len().max(1)),
        Op::Unique { .. } => operands[0].byte_count(),
        Op::Range => {
            let [start, limit, step] = [0, 1, 2].map(|index| operands[index].splat_value());
            let count = ((limit? - start?) / step?).abs();
            (count <= (MAX_GROWN / 4) as f64).then_some(count as usize)?
        }
        _ => return None,
    };
    Some(count.saturating_mul(size_of::<i64>()))
}

fn cannot_fail_on_floats(op: &Op) -> bool {
    use Op::*;
    matches!(
        op,
        Transpose | Concatenation { .. } | Add { .. } | Sub { .. } | Mul { .. } | Div { .. } | Neg
    )
}
