//! Keeps tensors that are empty, or shorter than a window, from the kernels that cannot take them.
//!
//! Such a kernel fails, crashes or makes up a shape (see `kernels`). So it gets a *stand-in* for its operand: the
//! same tensor, padded to at least one entry on each axis. The true result is cropped out of what it gives.
//!
//! ```text
//! %y = conv(relu(conv(%x)))      %y = crop(conv(relu(conv(pad(%x)))))
//! ```
//!
//! A stand-in equals its tensor unless that is empty, and then what it holds does not matter. Any op whose result is
//! empty whenever an operand is can therefore work on stand-ins too. A network is so padded once at its start and
//! cropped once at its end, and the crops in between are left for `prune`.

mod kernels;
mod sizes;
mod windows;

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tflconv_schema::{Dim, Dims, Op, Padding, TensorType};

use super::reductions::of_nothing;
use crate::build::Builder;
use crate::build::formula::*;
use crate::error::Result;
use crate::ir::{Value, Values};
use kernels::{LeastSizes, keeps_emptiness, least_sizes};

/// Emits a builtin on operands that its kernel takes.
pub(super) type Emit<'a> = &'a dyn Fn(&mut Builder, &Op, &[Value]) -> Result<Values>;

pub(super) struct StandIns {
    /// For each result that was cropped out of a stand-in, that stand-in.
    of: FxHashMap<Value, Value>,
    /// Whether the activations will not become integers.
    stays_float: bool,
}

impl StandIns {
    pub fn new(stays_float: bool) -> Self {
        Self {
            of: FxHashMap::default(),
            stays_float,
        }
    }
    /// Emits a builtin through `emit`, on stand-ins if it needs them or can pass them on.
    pub fn emit(
        &mut self,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
        emit: Emit,
    ) -> Result<Values> {
        let has_stand_in = operands.iter().any(|operand| self.of.contains_key(operand));
        if has_stand_in && let Op::Shape { index_type } = *op {
            // Measuring the tensor itself would keep its crop alive.
            let shape = b.sizes(&b.dims(operands[0])?)?;
            return Ok(smallvec![b.cast(shape, index_type)?]);
        }

        if has_stand_in && let Some(result) = self.reduce_open_axes(b, op, operands, emit)? {
            return Ok(smallvec![result]);
        }

        // UNPACK refuses an empty operand. GATHER takes one, and costs less than a stand-in would.
        if let Op::Unpack { count, axis } = *op
            && !has_stand_in
            && b.dims(operands[0])
                .is_ok_and(|dims| dims.iter().any(|&dim| sizes::lower_bound(b, dim) < 1))
            && b.dims(operands[0])?[b.axis(operands[0], axis.into())?] == Dim::Known(count.into())
        {
            let entry = |index: i32| {
                let index = b.int(index.into());
                b.gather(operands[0], index, axis)
            };
            return (0..count).map(entry).collect();
        }

        let least = least_sizes(b, op, operands);
        let wants_stand_ins = match &least {
            Some(least) => has_stand_in || least.may_fall_short(b, operands),
            None => has_stand_in && keeps_emptiness(b, op, operands),
        };
        if !wants_stand_ins {
            return emit(b, op, operands);
        }

        let least = least.unwrap_or_default();
        let types = b.infer(op, operands)?;
        let padded = if op.is_reshape() {
            smallvec![reshape_stand_in(
                b,
                operands[0],
                self.of[&operands[0]],
                &types[0]
            )?]
        } else if let Some(product) = self.weigh_values(b, op, operands, &least, &types[0], emit)? {
            smallvec![product]
        } else {
            let padded_operands = self.pad_operands(
                b,
                op,
                operands,
                &least,
                needs_zeros(b, op, operands, &types[0])?,
            )?;
            emit(b, op, &padded_operands)?
        };

        let mut results = Values::new();
        for (padded, ty) in padded.into_iter().zip(types) {
            let dims = true_dims(b, op, operands, &least, padded, ty)?;
            let result = sizes::crop(b, padded, &dims)?;
            // One padded row of DEPTH_TO_SPACE gives several, which is more than a stand-in may have.
            if result != padded && !matches!(op, Op::DepthToSpace { .. }) {
                self.of.insert(result, padded);
            }
            results.push(result);
        }
        Ok(results)
    }

    /// A reduction over an axis that may be empty needs no crop either: its result of nothing is known.
    fn reduce_open_axes(
        &mut self,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
        emit: Emit,
    ) -> Result<Option<Value>> {
        let (&[x, axes], Some(of_nothing)) = (operands, of_nothing(op)) else {
            return Ok(None);
        };
        let is_plain = op.is_reduction() && b.dtype(x)?.is_float() && b.constant(axes).is_some();
        // NaN and infinity would spoil the ranges of a quantized model.
        if !is_plain || keeps_emptiness(b, op, operands) || !self.stays_float {
            return Ok(None);
        }

        let dims = b.infer(op, operands)?.remove(0).shape.unwrap_or_default();
        let padded = emit(b, op, &[self.of[&x], axes])?[0];
        let count = b.size_of_all(&b.dims(x)?)?;
        let padded = b.compute(select(greater(count, 0), padded, of_nothing))?;

        let result = sizes::crop(b, padded, &dims)?;
        if result != padded {
            self.of.insert(result, padded);
        }
        Ok(Some(result))
    }

    /// The second product of attention, on the stand-in of the softmax. Where there are no keys, it
    /// is the result that is cleared, which is smaller than the weights, and lets a runtime fuse all three.
    fn weigh_values(
        &self,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
        least: &LeastSizes,
        result: &TensorType,
        emit: Emit,
    ) -> Result<Option<Value>> {
        let (Op::BatchMatMul { adj_x: false, .. }, Some(&weights)) =
            (op, self.of.get(&operands[0]))
        else {
            return Ok(None);
        };
        if !matches!(b.builtin(weights), Some((Op::Softmax { .. }, _)))
            || !needs_zeros(b, op, operands, result)?
        {
            return Ok(None);
        }

        let padded = self.pad_operands(b, op, operands, least, false)?;
        let product = emit(b, op, &padded)?[0];
        let keys = b.dims(operands[0])?[b.axis(operands[0], -1)?];
        sizes::clear_if_empty(b, product, keys).map(Some)
    }

    fn pad_operands(
        &self,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
        least: &LeastSizes,
        needs_zeros: bool,
    ) -> Result<Values> {
        let mut padded = Values::new();
        for (position, &x) in operands.iter().enumerate() {
            let is_convolved =
                position == 0 && matches!(op, Op::Conv2d { .. } | Op::DepthwiseConv2d { .. });
            if is_convolved && let Some(stand_in) = self.pad_inside_margins(b, x, least)? {
                padded.push(stand_in);
                continue;
            }

            // XNNPACK pools one row out of too few, which is just what a stand-in should have.
            let is_pooled = matches!(op, Op::MaxPool2d { .. } | Op::AveragePool2d { .. });
            let least_on = |(axis, dim): (usize, Dim)| match dim {
                Dim::Symbol(_) if is_pooled => 1,
                _ => least.of(position, axis).max(1),
            };
            let least: Vec<i64> = b.dims(x)?.into_iter().enumerate().map(least_on).collect();
            padded.push(match self.of.get(&x) {
                Some(&stand_in) if !needs_zeros => sizes::pad(b, stand_in, &least, 1)?,
                _ => sizes::pad(b, x, &least, 0)?,
            });
        }

        // Its first operand is the shape of its result, which must be that of a stand-in too.
        if let Op::TransposeConv { .. } = op {
            padded[0] = b.maximum(operands[0], 1)?;
        }
        Ok(padded)
    }
}

/// Where an empty operand can give a result that is not empty, the padding must be zeros.
fn needs_zeros(b: &Builder, op: &Op, operands: &[Value], result: &TensorType) -> Result<bool> {
    Ok(match *op {
        Op::BatchMatMul { adj_x, .. } => {
            let summed_axis = b.axis(operands[0], if adj_x { -2 } else { -1 })?;
            let depth = b.dims(operands[0])?[summed_axis];
            let empties_result = result.shape.iter().flatten().any(|&dim| dim == depth);
            sizes::lower_bound(b, depth) == 0 && !empties_result
        }
        Op::TransposeConv { padding, .. } => padding == Padding::Valid,
        _ => false,
    })
}

/// Reshapes the stand-in of `x` as `x` is reshaped to `result`, which has the same open sizes.
fn reshape_stand_in(
    b: &mut Builder,
    x: Value,
    stand_in: Value,
    result: &TensorType,
) -> Result<Value> {
    let true_dims = b.dims(x)?;
    let padded_dims = b.dims(stand_in)?;
    let mut dims = result.shape.clone().unwrap_or_default();
    for dim in dims.iter_mut().filter(|dim| dim.known().is_none()) {
        let axis = true_dims
            .iter()
            .position(|other| other == dim)
            .expect("the open sizes are the same");
        *dim = padded_dims[axis];
    }
    b.reshape_to(stand_in, &dims)
}

/// The dimensions of a result of the type `ty`, with the sizes that the shape rule leaves unknown computed.
fn true_dims(
    b: &mut Builder,
    op: &Op,
    operands: &[Value],
    least: &LeastSizes,
    padded: Value,
    ty: TensorType,
) -> Result<Dims> {
    let mut dims = ty.shape.unwrap_or_default();
    let rank = dims.len();
    for (axis, dim) in dims.iter_mut().enumerate() {
        if *dim != Dim::Unknown {
            continue;
        }
        let size = if op.is_broadcasting() || matches!(op, Op::BatchMatMul { .. }) {
            sizes::broadcast(b, operands, rank - axis)?
        } else if let Op::TransposeConv { .. } = op {
            b.element(operands[0], axis as i64)?
        } else {
            let input = b.dims(operands[0])?[axis];
            windows::positions(b, op, input, least.of(0, axis).max(1), padded, axis)?
        };
        *dim = b.name_size(size);
    }
    Ok(dims)
}
