//! Identities that are exact and never add work, so that they hold at every optimisation level.

use smallvec::smallvec;
use tflconv_schema::shape::slicing::Masks;
use tflconv_schema::shape::{axis_index, broadcast};
use tflconv_schema::{Activation, DType, Dim, Op, TensorType};

use super::{Builder, Source, constant_shape};
use crate::error::Result;
use crate::ir::{Value, Values};

impl Builder {
    /// Values equal to the results of `op`, which have `types`, if there are simpler ones.
    pub(super) fn simplify(
        &mut self,
        op: &Op,
        operands: &[Value],
        types: &[TensorType],
    ) -> Result<Option<Values>> {
        if let Op::Unpack { axis, .. } = op {
            return Ok(self.packed_on(operands[0], *axis));
        }
        let (Some(&x), [result]) = (operands.first(), types) else {
            return Ok(None);
        };
        let keeps_type = self.has_type(x, result);
        let simpler = match op {
            _ if op.is_reshape() => self.simplify_reshape(op, operands, result)?,
            _ if op.is_broadcasting() => self.simplify_broadcast(op, operands, result)?,
            Op::Transpose => self.simplify_transpose(x, operands[1])?,
            Op::Cast { to } => self.simplify_cast(x, *to)?,
            Op::Concatenation {
                axis,
                activation: Activation::None,
            } => self.simplify_concat(operands, *axis)?,
            Op::Pack { count: 1, .. } => self.as_fixed_reshape(x, result)?,
            Op::Gather {
                axis,
                batch_dims: 0,
            } => self.simplify_gather(x, operands[1], *axis, result)?,
            Op::Split { .. } => Some(operands[1]),
            _ if op.is_reduction() => self.simplify_whole_reduction(op, operands)?,
            Op::Shape { .. } => self
                .first_of_shape(x)
                .map(|first| self.emit(op.clone(), &[first]))
                .transpose()?,
            Op::Fill => (result.rank() == Some(0)).then_some(operands[1]),
            Op::BroadcastTo
            | Op::Tile
            | Op::Slice
            | Op::Pad
            | Op::PadV2
            | Op::MirrorPad { .. }
            | Op::SplitV { .. } => keeps_type.then_some(x),
            Op::StridedSlice { .. } => {
                let is_forward = self.splat_value(operands[3]) == Some(1.0);
                let keeps_axes =
                    Masks::of(op).is_some_and(|masks| masks.new_axis | masks.shrink == 0);
                (keeps_type && is_forward && keeps_axes).then_some(x)
            }
            Op::DynamicUpdateSlice => self.has_type(operands[1], result).then_some(operands[1]),
            Op::LogicalNot => self
                .builtin(x)
                .filter(|(inner, _)| **inner == Op::LogicalNot)
                .map(|(_, inner)| inner[0]),
            _ => None,
        };
        Ok(simpler.map(|value| smallvec![value]))
    }

    /// A reduction over `range(rank(x))` has a scalar result even where that rank is not known.
    fn simplify_whole_reduction(&mut self, op: &Op, operands: &[Value]) -> Result<Option<Value>> {
        let (x, axes) = (operands[0], operands[1]);
        if op.keeps_dims() || self.ty(x)?.rank().is_some() {
            return Ok(None);
        }
        if !self.counts_up(axes, |b, limit| {
            b.builtin(limit) == Some((&Op::Rank, &[x][..]))
        }) {
            return Ok(None);
        }

        let flat = self.reshape(x, &[-1])?;
        self.reduce(op.clone(), flat, &[0]).map(Some)
    }

    /// Whether `x` certainly has this type at run time.
    fn has_type(&self, x: Value, ty: &TensorType) -> bool {
        ty.shape.is_some() && self[x].ty.tensor() == Some(ty)
    }

    /// An earlier value with the shape of `x`. Measuring that one may leave `x` unneeded.
    fn first_of_shape(&self, x: Value) -> Option<Value> {
        let dims = self.dims(x).ok()?;
        let Dim::Symbol(symbol) = *dims.iter().find(|dim| dim.known().is_none())? else {
            return None;
        };
        let Source::Axis(first, _) = self.symbols[symbol as usize] else {
            return None;
        };
        (first != x && self.dims(first).ok()? == dims).then_some(first)
    }

    /// The operands of `x`, if it packs them on `axis`.
    fn packed_on(&self, x: Value, axis: i32) -> Option<Values> {
        let (Op::Pack { axis: packed, .. }, parts) = self.builtin(x)? else {
            return None;
        };
        let rank = self.rank(x).ok()?;
        (axis_index(*packed, rank) == axis_index(axis, rank)).then(|| parts.into())
    }

    /// A reshape to a constant shape, if that loses nothing that is known of `result`.
    fn as_fixed_reshape(&mut self, x: Value, result: &TensorType) -> Result<Option<Value>> {
        let Some(sizes) = result.shape.as_deref().and_then(constant_shape) else {
            return Ok(None);
        };
        let operands = [x, self.ints(&sizes)];
        let is_as_good = self
            .infer(&Op::Reshape, &operands)
            .is_ok_and(|types| types[0] == *result);
        is_as_good
            .then(|| self.emit(Op::Reshape, &operands))
            .transpose()
    }

    fn simplify_reshape(
        &mut self,
        op: &Op,
        operands: &[Value],
        result: &TensorType,
    ) -> Result<Option<Value>> {
        // The type of the result was inferred as if a computed shape were right, which it need not be.
        let is_computed = *op == Op::Reshape && self.constant(operands[1]).is_none();
        if is_computed && !self.reshape_always_fits(op, operands) {
            return Ok(None);
        }

        let x = operands[0];
        if self.has_type(x, result) {
            return Ok(Some(x));
        }

        let source = match self.builtin(x) {
            Some((inner, from)) if inner.is_reshape() && self.reshape_always_fits(inner, from) => {
                Some(from[0])
            }
            _ => None,
        };
        if let Some(source) = source.filter(|&source| self.has_type(source, result)) {
            return Ok(Some(source));
        }
        match (op, source) {
            (Op::Reshape, None) if !is_computed => Ok(None),
            // In an empty tensor, what a -1 stands for depends on the sizes that it had.
            (Op::Reshape, Some(source)) if is_computed && !self.has_inferred_size(operands[1]) => {
                self.emit(Op::Reshape, &[source, operands[1]]).map(Some)
            }
            _ => self.as_fixed_reshape(source.unwrap_or(x), result),
        }
    }

    fn has_inferred_size(&self, shape: Value) -> bool {
        self.integers(shape)
            .is_none_or(|sizes| sizes.contains(&Dim::Known(-1)))
    }

    fn simplify_transpose(&mut self, x: Value, order: Value) -> Result<Option<Value>> {
        let (Some(order), Ok(dims)) = (self.permutation(order), self.dims(x)) else {
            return Ok(None);
        };
        if let Some((Op::Transpose, &[source, first])) = self.builtin(x)
            && let Some(first) = self.permutation(first)
        {
            return self
                .transpose(
                    source,
                    &order.iter().map(|&axis| first[axis]).collect::<Vec<_>>(),
                )
                .map(Some);
        }
        if order.is_sorted() {
            return Ok(Some(x));
        }
        // Moving axes of size 1 moves no data.
        if order
            .iter()
            .filter(|&&axis| dims[axis] != Dim::Known(1))
            .is_sorted()
        {
            return self.as_fixed_reshape(
                x,
                &TensorType::new(self.dtype(x)?, order.iter().map(|&axis| dims[axis])),
            );
        }
        Ok(None)
    }

    /// The axes in a constant operand of TRANSPOSE.
    pub fn permutation(&self, order: Value) -> Option<Vec<usize>> {
        let order = self.constant_integers(order)?;
        order
            .iter()
            .map(|&axis| axis_index(axis, order.len()).ok())
            .collect()
    }

    fn simplify_cast(&mut self, x: Value, to: DType) -> Result<Option<Value>> {
        let via = self.dtype(x)?;
        if via == to {
            return Ok(Some(x));
        }
        let Some((Op::Cast { .. }, &[source])) = self.builtin(x) else {
            return Ok(None);
        };
        let from = self.dtype(source)?;
        let widened = from.is_integer() && via.is_index() && from.size() < via.size();
        let is_lossless = from == DType::Bool || widened;
        is_lossless.then(|| self.cast(source, to)).transpose()
    }

    fn simplify_concat(&mut self, parts: &[Value], axis: i32) -> Result<Option<Value>> {
        let is_empty = |part: Value| {
            self.dims(part).is_ok_and(|dims| {
                axis_index(axis, dims.len()).is_ok_and(|axis| dims[axis] == Dim::Known(0))
            })
        };
        let filled: Vec<Value> = parts
            .iter()
            .copied()
            .filter(|&part| !is_empty(part))
            .collect();
        match filled[..] {
            [] => Ok(Some(parts[0])),
            [only] => Ok(Some(only)),
            _ => (filled.len() < parts.len())
                .then(|| self.concat(&filled, axis))
                .transpose(),
        }
    }

    fn simplify_gather(
        &mut self,
        x: Value,
        indices: Value,
        axis: i32,
        result: &TensorType,
    ) -> Result<Option<Value>> {
        let (Ok(dims), Some(picks)) = (self.dims(x), self.constant(indices)) else {
            return Ok(None);
        };
        let (is_scalar, Some(picks)) = (picks.shape().is_empty(), picks.integers()) else {
            return Ok(None);
        };
        if let Some(parts) = self.packed_on(x, axis).filter(|_| is_scalar) {
            return Ok(usize::try_from(picks[0])
                .ok()
                .and_then(|pick| parts.get(pick).copied()));
        }
        let size = axis_index(axis, dims.len())
            .ok()
            .and_then(|axis| dims[axis].known());
        let takes_all = size.is_some_and(|size| picks.iter().copied().eq(0..size));
        if takes_all {
            self.as_fixed_reshape(x, result)
        } else {
            Ok(None)
        }
    }

    fn simplify_broadcast(
        &mut self,
        op: &Op,
        operands: &[Value],
        result: &TensorType,
    ) -> Result<Option<Value>> {
        let is = |index: usize, number: f64| self.splat_value(operands[index]) == Some(number);
        // Adding 0.0 would turn -0.0 into 0.0.
        let is_exact = result.dtype.is_integer();
        let survivor = match op {
            _ if *op == Op::ADD && is_exact => (0..2).find(|&kept| is(1 - kept, 0.0)),
            _ if *op == Op::SUB && is_exact => is(1, 0.0).then_some(0),
            _ if *op == Op::MUL => (0..2).find(|&kept| is(1 - kept, 1.0)),
            _ if *op == Op::DIV || (*op == Op::FloorDiv && is_exact) => is(1, 1.0).then_some(0),
            Op::LogicalAnd => (0..2).find(|&kept| is(1 - kept, 1.0) || is(kept, 0.0)),
            Op::LogicalOr => (0..2).find(|&kept| is(1 - kept, 0.0) || is(kept, 1.0)),
            Op::SelectV2 => self
                .splat_value(operands[0])
                .map(|truth| if truth == 0.0 { 2 } else { 1 }),
            _ => None,
        };
        let is_idempotent = matches!(
            op,
            Op::LogicalAnd | Op::LogicalOr | Op::Maximum | Op::Minimum
        );
        let survivor = survivor.or((is_idempotent && operands[0] == operands[1]).then_some(0));
        if let Some(x) = survivor
            .map(|index| operands[index])
            .filter(|&x| self.has_type(x, result))
        {
            return Ok(Some(x));
        }
        self.shrink_splat(op, operands, result)
    }

    /// Replaces a uniform constant by a scalar, if the other operands give the result its shape.
    fn shrink_splat(
        &mut self,
        op: &Op,
        operands: &[Value],
        result: &TensorType,
    ) -> Result<Option<Value>> {
        for (index, &operand) in operands.iter().enumerate() {
            let Some(scalar) = self
                .constant(operand)
                .filter(|data| data.count() > 1)
                .and_then(|data| data.splat())
            else {
                continue;
            };
            let mut others = (0..operands.len()).filter(|&other| other != index);
            let shape = others.try_fold(Some(smallvec![]), |shape, other| {
                broadcast(&shape, &self[operands[other]].ty.tensor()?.shape).ok()
            });
            if result.shape.is_some() && shape.as_ref() == Some(&result.shape) && *op != Op::Prelu {
                let mut operands = Values::from(operands);
                operands[index] = self.literal(scalar);
                return self.emit(op.clone(), &operands).map(Some);
            }
        }
        Ok(None)
    }
}
