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
        let operands: Vec<Constant> = operands
            .iter()
            .map(|&operand| self.constant(operand).cloned())
            .collect::<Option<_>>()?;
        let Some(shapes) = types
            .iter()
            .map(TensorType::sizes)
            .collect::<Option<Vec<_>>>()
        else {
            return self.fold_to_unknown_size(op, &operands);
        };
        let dtype = types.first()?.dtype;
        let shape = &shapes[0];

        // These two cost nothing, whatever their size. Strings have no splat.
        if op.is_reshape() {
            return Some(vec![operands[0].reshaped(shape)]);
        }
        if dtype != DType::String
            && let Some(element) = uniform_result(op, &operands)
        {
            return Some(vec![element.repeated(shape).ok()?]);
        }

        let counts = shapes
            .iter()
            .map(|shape| shape.iter().copied().fold(1, usize::saturating_mul));
        let count = counts.fold(0, usize::saturating_add);
        let bytes =
            count.saturating_mul(dtype.size().unwrap_or_else(|| string_size(op, &operands)));
        if !self.can_afford(op, &operands, count, bytes) {
            return None;
        }

        let steps: usize = operands.iter().map(Constant::deferred_steps).sum();
        let is_weight = dtype == DType::F32 && bytes >= MIN_DEFERRED;
        if is_weight && steps < MAX_DEFERRED_STEPS && cannot_fail_on_floats(op) {
            return Some(vec![Constant::deferred(dtype, shape, op.clone(), operands)]);
        }
        Constant::evaluate(op, &operands).ok()
    }

    /// For ops such as WHERE, whose results' sizes depend on the data.
    fn fold_to_unknown_size(&mut self, op: &Op, operands: &[Constant]) -> Option<Vec<Constant>> {
        let bytes = most_bytes_whatever_the_data(op, operands)?;
        if bytes > MAX_GROWN * size_of::<i64>() || !self.func.fold_budget.spend(bytes, bytes) {
            return None;
        }
        Constant::evaluate(op, operands).ok()
    }

    /// Spends the cost of results with `count` elements in `bytes`, if they are worth folding.
    fn can_afford(&mut self, op: &Op, operands: &[Constant], count: usize, bytes: usize) -> bool {
        let products = count.saturating_mul(products_per_result(op, operands));
        let read = operands.iter().map(Constant::byte_count);
        let work = read.fold(products.max(bytes), usize::saturating_add);

        is_small(op, operands, bytes)
            && products <= MAX_PRODUCTS
            && self.func.fold_budget.spend(bytes, work)
    }
}

/// The one element of the result, if splats make it uniform. Its size then costs nothing.
fn uniform_result(op: &Op, operands: &[Constant]) -> Option<Constant> {
    match op {
        Op::Fill => Some(operands[1].clone()),
        Op::BroadcastTo | Op::Tile | Op::Transpose => operands[0].splat(),
        _ if op.is_elementwise() => {
            let scalars: Vec<Constant> = operands
                .iter()
                .map(Constant::splat)
                .collect::<Option<_>>()?;
            Constant::evaluate(op, &scalars).ok()?.pop()
        }
        _ => None,
    }
}

/// Whether folding leaves the file about as small as it would be without.
fn is_small(op: &Op, operands: &[Constant], result_bytes: usize) -> bool {
    let mut stored = 0;
    let mut expanded = 0;
    for operand in operands {
        match operand.splat() {
            Some(_) => expanded += operand.byte_count(),
            None => stored += operand.byte_count(),
        }
    }

    // Weights are of no use to a kernel in another type, so a conversion may widen them.
    let allowed = if matches!(op, Op::Cast { .. }) {
        4 * stored
    } else {
        stored
    };
    result_bytes <= allowed.max(MAX_GROWN) && expanded <= allowed.max(16 * MAX_GROWN)
}

/// The bytes that each string of the result may take, its offset included.
fn string_size(op: &Op, operands: &[Constant]) -> usize {
    let strings = operands.iter().filter_map(Constant::strings).flatten();
    let lengths: Vec<usize> = strings.map(<[u8]>::len).collect();

    let takes_each_once = matches!(
        op,
        Op::Concatenation { .. } | Op::Pack { .. } | Op::Transpose
    );
    let length = if takes_each_once {
        lengths.iter().sum::<usize>() / lengths.len().max(1)
    } else {
        lengths.into_iter().max().unwrap_or(0)
    };
    size_of::<u32>() + length
}

/// An upper bound.
fn products_per_result(op: &Op, operands: &[Constant]) -> usize {
    match *op {
        Op::FullyConnected { .. } | Op::Conv2d { .. } | Op::TransposeConv { .. } => {
            operands[1].shape()[1..].iter().product()
        }
        Op::BatchMatMul { .. } => {
            let matrix = operands[1].shape().iter().rev().take(2);
            matrix.copied().max().unwrap_or(1)
        }
        Op::DepthwiseConv2d { .. } | Op::Conv3d { .. } | Op::Conv3dTranspose { .. } => {
            operands[1].count()
        }
        Op::MaxPool2d {
            window_h, window_w, ..
        }
        | Op::AveragePool2d {
            window_h, window_w, ..
        }
        | Op::L2Pool2d {
            window_h, window_w, ..
        } => (window_h as usize).saturating_mul(window_w as usize),
        _ => 1,
    }
}

fn most_bytes_whatever_the_data(op: &Op, operands: &[Constant]) -> Option<usize> {
    let count = match op {
        Op::Where => operands[0]
            .count()
            .saturating_mul(operands[0].shape().len().max(1)),
        Op::Unique { .. } => operands[0].byte_count(),
        Op::Range => {
            let [start, limit, step] = [0, 1, 2].map(|index| operands[index].splat_value());
            let count = ((limit? - start?) / step?).abs();
            if count.is_nan() || count > (MAX_GROWN / size_of::<f32>()) as f64 {
                return None;
            }
            count as usize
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
