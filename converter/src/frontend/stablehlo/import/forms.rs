//! Gives the ops that differ only in whether their sizes are attributes or operands one form, and finds the ops
//! that JAX has spelled out.

use smallvec::smallvec;
use tflconv_schema::{Dim, TensorType};

use super::Importer;
use crate::error::{Result, bail, ensure};
use crate::frontend::node::Node;
use crate::frontend::stablehlo::bytecode::Operation;
use crate::frontend::stablehlo::lower::{axes, axis, is_elementwise};
use crate::ir::{Attr, Kind, SourceOp, Value, Values};

impl<'a> Importer<'a> {
    pub(super) fn plain_op(
        &mut self,
        mut source: SourceOp,
        op: &'a Operation<'a>,
        operands: &[Value],
        types: Vec<TensorType>,
    ) -> Result<Values> {
        let Some(ty) = types.first().cloned() else {
            bail!("it has no result")
        };
        let rank = ty.rank().unwrap_or(0);
        let node = Node::new(&source, operands, types.len());

        if let Some((name, operands)) = self.spelled_out(&source.name, operands) {
            return Ok(smallvec![self.emit_one(name, [], &operands, ty)]);
        }

        let result = match (&*source.name, operands) {
            ("broadcast_in_dim" | "dynamic_broadcast_in_dim", &[x, ref shape @ ..]) => {
                let places = axes(&node, "broadcast_dimensions", rank)?;
                let shape = self.result_shape(shape, &ty)?;
                self.broadcast(x, &places, shape, ty)?
            }
            ("iota" | "dynamic_iota", shape) => {
                let axis = axis(&node, "iota_dimension", rank)?;
                let shape = self.result_shape(shape, &ty)?;
                self.iota(axis, shape, ty)
            }
            ("reshape" | "dynamic_reshape", &[x, ref shape @ ..]) => {
                let shape = self.result_shape(shape, &ty)?;
                self.emit_one("reshape", [], &[x, shape], ty)
            }
            ("dynamic_slice", &[x, ref starts @ ..]) => {
                let sizes = self.result_shape(&[], &ty)?;
                self.emit_one("dynamic_slice", [], &[&[x, sizes], starts].concat(), ty)
            }
            (name, _) if is_elementwise(name) => {
                source.attrs.push(("type".into(), Attr::Type(ty.dtype)));
                self.elementwise(source, operands, ty)?
            }
            _ => {
                // The generator's first result is its state.
                self.complete(&mut source, op, operands, &types[types.len() - 1])?;
                let operands = self.with_output_shape(&source, operands, &types)?;
                return Ok(self.emit(source, &operands, types));
            }
        };
        Ok(smallvec![result])
    }

    /// Adds as attributes what a lowering cannot see: the regions, and facts about the result and the operands.
    fn complete(
        &mut self,
        source: &mut SourceOp,
        op: &'a Operation<'a>,
        operands: &[Value],
        ty: &TensorType,
    ) -> Result<()> {
        let names: &[&str] = match &*source.name {
            "select_and_scatter" => &["select", "scatter"],
            "reduce" | "reduce_window" | "scatter" | "sort" => &["computation"],
            _ => &[],
        };
        ensure!(
            op.regions.len() == names.len(),
            "it has {} regions",
            op.regions.len()
        );
        for (&name, region) in names.iter().zip(&op.regions) {
            source.attrs.push((name.into(), self.lambda(region)?));
        }

        // An iota is folded before these ops are lowered.
        if matches!(&*source.name, "reduce" | "sort")
            && let Some(axis) = operands.get(1).and_then(|&second| self.iota_axis(second))
        {
            source.attrs.push(("second_counts_along".into(), axis));
        }
        if &*source.name == "real_dynamic_slice" {
            source
                .attrs
                .push(("shape".into(), Attr::Shape(Box::new(ty.shape.clone()))));
        }

        source.attrs.push(("type".into(), Attr::Type(ty.dtype)));
        source.attrs.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(())
    }

    /// The generator's form for open sizes has the shape of its bits as an operand.
    fn with_output_shape(
        &mut self,
        source: &SourceOp,
        operands: &[Value],
        types: &[TensorType],
    ) -> Result<Values> {
        let mut operands = Values::from(operands);
        if let ("rng_bit_generator", [_, bits]) = (&*source.name, types) {
            operands.push(self.result_shape(&[], bits)?);
        }
        Ok(operands)
    }

    /// The operand that gives the shape of a result, or else a constant of the declared one.
    fn result_shape(&mut self, operands: &[Value], ty: &TensorType) -> Result<Value> {
        match (operands, ty.sizes()) {
            (&[shape], _) => Ok(shape),
            ([], Some(sizes)) => {
                Ok(self.integers(&sizes.iter().map(|&size| size as i64).collect::<Vec<_>>()))
            }
            _ => bail!("the shape of its result is not given"),
        }
    }

    /// It counts along one axis, and is stretched along the others.
    fn iota(&mut self, axis: usize, shape: Value, ty: TensorType) -> Value {
        let mut dims = ty.shape.clone().unwrap_or_default();
        dims.drain(..axis);
        dims[1..].fill(Dim::Known(1));

        let attrs = [
            ("iota_dimension", Attr::Int(axis as i64)),
            ("type", Attr::Type(ty.dtype)),
        ];
        let counts = self.emit_one("iota", attrs, &[shape], TensorType::new(ty.dtype, dims));
        self.stretch(counts, shape, ty)
    }

    fn iota_axis(&self, x: Value) -> Option<Attr> {
        let [counts, shape] = self.stretched(x)?;
        let (iota, [own_shape]) = self.made_by(counts, "iota")?;
        if own_shape != shape {
            return None;
        }
        iota.attr("iota_dimension").cloned()
    }

    /// The op and its operands, if `name` on `operands` is the last of several that stand for one.
    fn spelled_out(&self, name: &str, operands: &[Value]) -> Option<(&'static str, Values)> {
        match name {
            "real_dynamic_slice" => Some(("dynamic_slice", self.as_dynamic_slice(operands)?)),
            "select" => Some((
                "chlo.erfc",
                smallvec![self.erfc_operand(*operands.first()?)?],
            )),
            "or" if self.rotates(operands) == Some(true) => Some(("xor", operands.into())),
            _ => None,
        }
    }

    /// With open sizes, `lax.dynamic_slice` is `real_dynamic_slice(x, start, start + sizes, 1)`, in which
    /// `start` is `clamp(0, starts, shape - sizes)`. Returns the operands of that `dynamic_slice`.
    fn as_dynamic_slice(&self, operands: &[Value]) -> Option<Values> {
        let &[x, start, limit, strides] = operands else {
            return None;
        };
        let (_, [low, starts, high]) = self.made_by(start, "clamp")?;
        let (_, [_, sizes]) = self.made_by(high, "subtract")?;
        let (_, terms) = self.made_by(limit, "add")?;

        let is_all = |vector: Value, number: f64| {
            let mut entries = self.entries(vector).into_iter();
            entries.all(|entry| self.splat_value(entry) == Some(number))
        };
        if terms != [start, sizes] || !is_all(low, 0.0) || !is_all(strides, 1.0) {
            return None;
        }
        Some([x, sizes].into_iter().chain(self.entries(starts)).collect())
    }

    /// Whether these are `x << n` and `x >> (32 - n)`, which share no bit. No builtin is an `or`, but one is a `xor`.
    fn rotates(&self, operands: &[Value]) -> Option<bool> {
        let &[high, low] = operands else { return None };
        let (_, [_, count]) = self.made_by(high, "shift_left")?;
        let (_, [_, rest]) = self.made_by(low, "shift_right_logical")?;
        let (_, [width, same_count]) = self.made_by(rest, "subtract")?;

        let is_word = self.func[low].ty.tensor()?.dtype.size() == Some(4);
        Some(is_word && same_count == count && self.splat_value(width) == Some(32.0))
    }

    /// The parts that a vector is joined from.
    fn entries(&self, vector: Value) -> Values {
        match self.func.producer(vector).map(|op| &self.func[op]) {
            Some(op) if matches!(&op.kind, Kind::StableHlo(source) if &*source.name == "concatenate") => {
                op.operands.clone()
            }
            _ => smallvec![vector],
        }
    }

    /// `x`, if this is the `select(abs(x) < 1, ...)` that ends the sixty ops which JAX writes for `erfc(x)`.
    /// They all bear its name.
    fn erfc_operand(&self, condition: Value) -> Option<Value> {
        let (_, [magnitude, bound]) = self.made_by(condition, "compare")?;
        let (_, [x]) = self.made_by(magnitude, "abs")?;
        if self.dims(x) != self.dims(condition) {
            return None;
        }
        if self.origin.name().rsplit('/').next() != Some("erfc")
            || self.splat_value(bound) != Some(1.0)
        {
            return None;
        }
        Some(x)
    }
}
