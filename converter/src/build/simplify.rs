//! Identities that are exact and never add work, so that they hold at every optimisation level.

use smallvec::smallvec;
use tflconv_schema::shape::slicing::Masks;
use tflconv_schema::shape::{axis_index, broadcast};
use tflconv_schema::{Activation, DType, Dim, Op, TensorType};

use super::{Builder, Source, constant_shape};
use crate::error::Result;
use crate::ir::{Value, Values};

/// An equal value that is simpler, if there is one.
type Simpler = Result<Option<Value>>;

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

        let simpler = match op {
            _ if op.is_reshape() => self.simplify_reshape(op, operands, result)?,
            _ if op.is_broadcasting() => self.simplify_broadcast(op, operands, result)?,
            _ if op.is_reduction() => self.simplify_whole_reduction(op, operands)?,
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
            Op::Shape { .. } => match self.first_of_shape(x) {
                Some(first) => Some(self.emit(op.clone(), &[first])?),
                None => None,
            },
            _ => self.unchanged_operand(op, operands, result),
        };
        Ok(simpler.map(|value| smallvec![value]))
    }

    /// The operand, or its source, that an op with one result gives back as it is.
    fn unchanged_operand(&self, op: &Op, operands: &[Value], result: &TensorType) -> Option<Value> {
        let x = operands[0];
        let keeps_type = self.has_type(x, result);
        match op {
            Op::Split { .. } => Some(operands[1]),
            Op::Fill if result.rank() == Some(0) => Some(operands[1]),
            Op::DynamicUpdateSlice if self.has_type(operands[1], result) => Some(operands[1]),
            Op::BroadcastTo
            | Op::Tile
            | Op::Slice
            | Op::Pad
            | Op::PadV2
            | Op::MirrorPad { .. }
            | Op::SplitV { .. }
                if keeps_type =>
            {
                Some(x)
            }
            Op::StridedSlice { .. } if keeps_type => {
                let masks = Masks::of(op)?;
                let is_forward = self.splat_value(operands[3]) == Some(1.0);
                if is_forward && masks.new_axis | masks.shrink == 0 {
                    Some(x)
                } else {
                    None
                }
            }
            Op::LogicalNot => match self.builtin(x)? {
                (Op::LogicalNot, &[source]) => Some(source),
                _ => None,
            },
            _ => None,
        }
    }

    /// A reduction over `range(rank(x))` has a scalar result even where that rank is not known.
    fn simplify_whole_reduction(&mut self, op: &Op, operands: &[Value]) -> Simpler {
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
        match self.symbols[symbol as usize] {
            Source::Axis(first, _) if first != x && self.dims(first).ok()? == dims => Some(first),
            _ => None,
        }
    }

    /// The operands of `x`, if it packs them on `axis`.
    fn packed_on(&self, x: Value, axis: i32) -> Option<Values> {
        let rank = self.rank(x).ok()?;
        match self.builtin(x)? {
            (Op::Pack { axis: packed, .. }, parts)
                if axis_index(*packed, rank) == axis_index(axis, rank) =>
            {
                Some(parts.into())
            }
            _ => None,
        }
    }

    /// A reshape to a constant shape, if that loses nothing that is known of `result`.
    fn as_fixed_reshape(&mut self, x: Value, result: &TensorType) -> Simpler {
        let Some(sizes) = result.shape.as_deref().and_then(constant_shape) else {
            return Ok(None);
        };
        let operands = [x, self.ints(&sizes)];
        match self.infer(&Op::Reshape, &operands) {
            Ok(types) if types[0] == *result => self.emit(Op::Reshape, &operands).map(Some),
            _ => Ok(None),
        }
    }

    fn simplify_reshape(&mut self, op: &Op, operands: &[Value], result: &TensorType) -> Simpler {
        // The type of the result was inferred as if a computed shape were right, which it need not be.
        let is_computed = *op == Op::Reshape && self.constant(operands[1]).is_none();
        if is_computed && !self.reshape_always_fits(op, operands) {
            return Ok(None);
        }

        let x = operands[0];
        if self.has_type(x, result) {
            return Ok(Some(x));
        }

        // An earlier reshape can be skipped, unless it also checks sizes.
        let source = match self.builtin(x) {
            Some((inner, from)) if inner.is_reshape() && self.reshape_always_fits(inner, from) => {
                Some(from[0])
            }
            _ => None,
        };
        match (op, source) {
            (_, Some(source)) if self.has_type(source, result) => Ok(Some(source)),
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

    fn simplify_transpose(&mut self, x: Value, order: Value) -> Simpler {
        let (Some(order), Ok(dims)) = (self.permutation(order), self.dims(x)) else {
            return Ok(None);
        };
        if let Some((Op::Transpose, &[source, first])) = self.builtin(x)
            && let Some(first) = self.permutation(first)
        {
            let both: Vec<usize> = order.iter().map(|&axis| first[axis]).collect();
            return self.transpose(source, &both).map(Some);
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
            let result = TensorType::new(self.dtype(x)?, order.iter().map(|&axis| dims[axis]));
            return self.as_fixed_reshape(x, &result);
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

    fn simplify_cast(&mut self, x: Value, to: DType) -> Simpler {
        let via = self.dtype(x)?;
        if via == to {
            return Ok(Some(x));
        }

        // LiteRT reaches the short floats only from `f32`, and would put that step back without end.
        if via == DType::F32 && matches!(to, DType::F16 | DType::Bf16) {
            return Ok(None);
        }

        // An earlier cast can be skipped if it lost nothing.
        let Some((Op::Cast { .. }, &[source])) = self.builtin(x) else {
            return Ok(None);
        };
        let from = self.dtype(source)?;
        let was_widened = from.is_integer() && via.is_index() && from.size() < via.size();
        if from == DType::Bool || was_widened {
            return self.cast(source, to).map(Some);
        }
        Ok(None)
    }

    fn simplify_concat(&mut self, parts: &[Value], axis: i32) -> Simpler {
        let is_empty = |part: Value| match (self.dims(part), self.axis(part, axis.into())) {
            (Ok(dims), Ok(axis)) => dims[axis] == Dim::Known(0),
            _ => false,
        };
        let filled: Vec<Value> = parts
            .iter()
            .copied()
            .filter(|&part| !is_empty(part))
            .collect();

        match filled[..] {
            [] => Ok(Some(parts[0])),
            [only] => Ok(Some(only)),
            _ if filled.len() < parts.len() => self.concat(&filled, axis).map(Some),
            _ => Ok(None),
        }
    }

    fn simplify_gather(
        &mut self,
        x: Value,
        indices: Value,
        axis: i32,
        result: &TensorType,
    ) -> Simpler {
        let (Ok(dims), Some(picks)) = (self.dims(x), self.constant_integers(indices)) else {
            return Ok(None);
        };
        if self.rank(indices)? == 0
            && let Some(parts) = self.packed_on(x, axis)
        {
            let pick = usize::try_from(picks[0]).ok();
            return Ok(pick.and_then(|pick| parts.get(pick).copied()));
        }

        match dims[self.axis(x, axis.into())?] {
            Dim::Known(size) if picks.into_iter().eq(0..size) => self.as_fixed_reshape(x, result),
            _ => Ok(None),
        }
    }

    fn simplify_broadcast(&mut self, op: &Op, operands: &[Value], result: &TensorType) -> Simpler {
        match self.deciding_operand(op, operands, result.dtype) {
            Some(position) if self.has_type(operands[position], result) => {
                Ok(Some(operands[position]))
            }
            _ => self.shrink_splat(op, operands, result),
        }
    }

    /// The position of the operand whose elements the result has, whatever the others hold.
    fn deciding_operand(&self, op: &Op, operands: &[Value], dtype: DType) -> Option<usize> {
        let is =
            |position: usize, number: f64| self.splat_value(operands[position]) == Some(number);
        let either =
            |decides: &dyn Fn(usize, usize) -> bool| (0..2).find(|&kept| decides(kept, 1 - kept));
        let is_idempotent = matches!(
            op,
            Op::LogicalAnd | Op::LogicalOr | Op::Maximum | Op::Minimum
        );

        // Adding 0.0 would turn -0.0 into 0.0.
        let is_exact = dtype.is_integer();
        match op {
            _ if is_idempotent && operands[0] == operands[1] => Some(0),
            _ if *op == Op::ADD && is_exact => either(&|_, other| is(other, 0.0)),
            _ if *op == Op::SUB && is_exact && is(1, 0.0) => Some(0),
            _ if *op == Op::MUL => either(&|_, other| is(other, 1.0)),
            _ if *op == Op::DIV && is(1, 1.0) => Some(0),
            Op::FloorDiv if is_exact && is(1, 1.0) => Some(0),
            Op::LogicalAnd => either(&|kept, other| is(other, 1.0) || is(kept, 0.0)),
            Op::LogicalOr => either(&|kept, other| is(other, 0.0) || is(kept, 1.0)),
            Op::SelectV2 if is(0, 1.0) => Some(1),
            Op::SelectV2 if is(0, 0.0) => Some(2),
            _ => None,
        }
    }

    /// Replaces a uniform constant by a scalar, if the other operands give the result its shape.
    fn shrink_splat(&mut self, op: &Op, operands: &[Value], result: &TensorType) -> Simpler {
        // PRELU wants a slope for each channel.
        if result.shape.is_none() || *op == Op::Prelu {
            return Ok(None);
        }

        for (index, &operand) in operands.iter().enumerate() {
            let scalar = match self.constant(operand) {
                Some(constant) if constant.count() > 1 => constant.splat(),
                _ => None,
            };
            let Some(scalar) = scalar else { continue };

            let mut shape = Ok(Some(smallvec![]));
            for other in (0..operands.len()).filter(|&other| other != index) {
                let own = &self.ty(operands[other])?.shape;
                shape = shape.and_then(|shape| broadcast(&shape, own));
            }

            if shape.as_ref() == Ok(&result.shape) {
                let mut operands = Values::from(operands);
                operands[index] = self.literal(scalar);
                return self.emit(op.clone(), &operands).map(Some);
            }
        }
        Ok(None)
    }
}
