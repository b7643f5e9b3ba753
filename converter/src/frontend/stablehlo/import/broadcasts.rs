//! Makes broadcasts implicit again. StableHLO stretches each operand of an elementwise op to the full shape, which
//! would make a large constant of every bias, and with open sizes a computed shape of every scalar.
//!
//! ```text
//! %wide = broadcast_in_dim(%bias) {dims = [2]}; add(%x, %wide)      add(%x, %bias)
//! ```
//!
//! A broadcast becomes ops that line the axes up as NumPy would, and a `broadcast_in_dim(lined_up, shape)` without
//! attributes. Elementwise ops read past that, so that most end up unused.

use tflconv_schema::shape::broadcast;
use tflconv_schema::{DType, Dim, Dims, Op, TensorType};

use super::Importer;
use crate::error::{OrRefuse, Result, ensure};
use crate::ir::{Attr, Constant, Kind, SourceOp, Value, Values};

const STRETCH: &str = "broadcast_in_dim";

impl Importer<'_> {
    /// What was stretched to make `x`, and the shape.
    pub(super) fn stretched(&self, x: Value) -> Option<[Value; 2]> {
        Some(self.made_by(x, STRETCH)?.1)
    }

    pub(super) fn stretch(&mut self, x: Value, shape: Value, ty: TensorType) -> Value {
        self.emit_one(STRETCH, [], &[x, shape], ty)
    }

    /// Axis `i` of `x` becomes axis `places[i]` of a result of type `ty`, whose sizes are in `shape`.
    pub(super) fn broadcast(
        &mut self,
        x: Value,
        places: &[usize],
        shape: Value,
        ty: TensorType,
    ) -> Result<Value> {
        let own = self.dims(x);
        let full = ty.shape.clone().unwrap_or_default();
        ensure!(places.len() == own.len(), "it needs a place for each axis");

        let source_of = |axis: usize| places.iter().position(|&place| place == axis);
        let keeps_size = |axis: usize| match source_of(axis) {
            Some(source) => own[source] == full[axis],
            None => full[axis] == Dim::Known(1),
        };
        let stretched = self.stretched(x);
        let only_adds_axes = stretched.is_none() && (0..full.len()).all(keeps_size);

        // What was stretched before may lack the first axes.
        let mut x = stretched.map_or(x, |[small, _]| small);
        let mut places = places[own.len().saturating_sub(self.dims(x).len())..].to_vec();
        if !places.is_sorted() {
            x = self.sort_axes(x, &places, ty.dtype);
            places.sort_unstable();
        }

        let first = match places.first() {
            _ if only_adds_axes => 0,
            Some(&first) => first,
            None => full.len(),
        };
        for axis in (first..full.len()).filter(|axis| !places.contains(axis)) {
            x = self.add_axis(x, axis - first, ty.dtype);
        }
        if only_adds_axes {
            return Ok(x);
        }
        Ok(self.stretch(x, shape, ty))
    }

    fn sort_axes(&mut self, x: Value, places: &[usize], dtype: DType) -> Value {
        let mut order: Vec<usize> = (0..places.len()).collect();
        order.sort_by_key(|&axis| places[axis]);

        let dims = self.dims(x);
        let ty = TensorType::new(dtype, order.iter().map(|&axis| dims[axis]));
        let order = order
            .into_iter()
            .map(|axis| Attr::Int(axis as i64))
            .collect();
        self.emit_one("transpose", [("permutation", Attr::List(order))], &[x], ty)
    }

    fn add_axis(&mut self, x: Value, axis: usize, dtype: DType) -> Value {
        let mut dims = self.dims(x);
        dims.insert(axis.min(dims.len()), Dim::Known(1));

        let axis = Constant::from_integers(DType::I32, &[], [axis as i64]);
        let operands = [x, self.func.add_constant(axis)];
        self.append(
            Kind::Tfl(Op::ExpandDims),
            &operands,
            [TensorType::new(dtype, dims)],
        )[0]
    }

    /// If all operands are stretched, it is the result that is.
    pub(super) fn elementwise(
        &mut self,
        op: SourceOp,
        operands: &[Value],
        ty: TensorType,
    ) -> Result<Value> {
        let mut small_operands = Values::new();
        let mut small_shape = Some(Dims::new());
        let mut full_shape = None;
        let mut has_full_operand = false;
        for &operand in operands {
            let mut small = operand;
            match self.stretched(operand) {
                Some([source, shape]) => (small, full_shape) = (source, Some(shape)),
                None => has_full_operand |= Some(self.dims(operand).len()) == ty.rank(),
            }
            small_operands.push(small);
            small_shape = broadcast(&small_shape, &Some(self.dims(small))).or_refuse()?;
        }

        let (false, Some(full_shape)) = (has_full_operand, full_shape) else {
            return Ok(self.emit(op, &small_operands, [ty])[0]);
        };
        let small_type = TensorType {
            shape: small_shape,
            ..ty
        };
        let small = self.emit(op, &small_operands, [small_type])[0];
        Ok(self.stretch(small, full_shape, ty))
    }
}
