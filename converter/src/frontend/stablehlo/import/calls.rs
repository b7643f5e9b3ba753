//! Calls of the module's functions, composites, and custom calls. The last two become an op named after their target.

use tflconv_schema::{DType, TensorType};

use super::{Frame, Importer, text};
use crate::error::{Result, bail, ensure};
use crate::frontend::node::Node;
use crate::frontend::stablehlo::lower::is_supported;
use crate::ir::{Attr, Kind, SourceOp, Value, Values};

impl Importer<'_> {
    pub(super) fn call(&mut self, callee: &str, arguments: &[Value]) -> Result<Values> {
        let body = self.function(callee)?;

        // The wrapper around a polymorphic program is no scope of its author's.
        let mut frame = Frame::default();
        if !callee.starts_with("_wrapped_jax_export_main") {
            frame.call = self.origin.clone();
        }

        let caller = std::mem::replace(&mut self.frame, frame);
        let results = self.block(body, arguments);
        self.frame = caller;
        results
    }

    /// A composite is a named op that comes with a function to compute it.
    pub(super) fn composite(
        &mut self,
        mut op: SourceOp,
        operands: &[Value],
        types: Vec<TensorType>,
    ) -> Result<Values> {
        let name = text(&op, "name")?;
        let is_known = name.starts_with("chlo.")
            && is_supported(name)
            && op.attr("version") == Some(&Attr::Int(1));
        if !is_known || types.iter().any(|ty| ty.dtype.is_complex()) {
            return self.call(text(&op, "decomposition")?, operands);
        }

        op.name = name.into();
        op.attrs
            .retain(|(name, _)| !matches!(&**name, "decomposition" | "name" | "version"));
        Ok(self.emit(op, operands, types))
    }

    pub(super) fn custom_call(
        &mut self,
        mut op: SourceOp,
        operands: &[Value],
        types: Vec<TensorType>,
    ) -> Result<Values> {
        let target = text(&op, "call_target_name")?;
        match target {
            "shape_assertion" => return self.shape_assertion(&op, operands),
            "Sharding" | "LayoutConstraint" | "annotate_device_placement" => {
                return Ok(operands.into());
            }
            _ => {}
        }

        let node = Node::new(&op, &[], 0);
        let name = format!("@{target}");
        let has_effect = node.attr_or("has_side_effect", false)?;
        let mut lambdas = Vec::new();
        if is_supported(&name) {
            for callee in node.attr_or::<Vec<&str>>("called_computations", Vec::new())? {
                lambdas.push(("computation".into(), self.lambda(self.function(callee)?)?));
            }
        }

        // With open sizes, the last operands are the shapes of the results. The lowerings find those themselves.
        let shape_count = node
            .attr_or::<Vec<i64>>("indices_of_shape_operands", Vec::new())?
            .len();
        ensure!(shape_count <= operands.len(), "{name} has too few operands");
        let operands = &operands[..operands.len() - shape_count];

        const RESOLVED: [&str; 4] = [
            "call_target_name",
            "called_computations",
            "has_side_effect",
            "indices_of_shape_operands",
        ];
        op.attrs.retain(|(name, _)| !RESOLVED.contains(&&**name));
        op.attrs.extend(lambdas);
        op.attrs
            .extend(types.last().map(|ty| ("type".into(), Attr::Type(ty.dtype))));
        op.attrs.sort_by(|a, b| a.0.cmp(&b.0));
        op.name = name.into();
        op.has_effect = has_effect;
        Ok(self.emit(op, operands, types))
    }

    /// JAX's check that the inputs fit the polymorphic shapes. It joins the graph's own checks.
    fn shape_assertion(&mut self, op: &SourceOp, operands: &[Value]) -> Result<Values> {
        let Some(&condition) = operands.first() else {
            bail!("a shape assertion has no condition")
        };

        // What follows the first sentences repeats all shapes. The numbers are not known yet.
        let message = text(op, "error_message")?;
        let mut message = message
            .split(" Using the following")
            .next()
            .unwrap_or(message)
            .to_string();
        for position in 0..operands.len() {
            message = message.replace(&format!(" (= {{{position}}})"), "");
            message = message.replace(&format!("{{{position}}}"), "...");
        }

        // What this adds to `main` would not be visible after a region.
        if self.depth == 1
            && let Some((comparison, [size, other])) = self.made_by(condition, "compare")
            && let Some((input, axis)) = self.measured_input(size)
        {
            match text(comparison, "comparison_direction")? {
                "GE" if self.splat_value(other) == Some(1.0) => {
                    self.positive_sizes.push(size);
                    return Ok(Values::new());
                }
                "EQ" if self.measured_input(other).is_some() => self.share_size(input, axis, other),
                _ => {}
            }
        }

        self.assert(condition, message);
        Ok(Values::new())
    }

    fn assert(&mut self, condition: Value, message: String) {
        if self.keeps_checks {
            let mut assert = SourceOp::new("Assert", [("message", Attr::Text(message.into()))]);
            assert.has_effect = true;
            self.origin = self.node.clone();
            self.append(Kind::tf(assert), &[condition], []);
        }
    }

    /// JAX takes each open size to be positive. That needs no check where the results would be empty otherwise.
    pub(super) fn assert_positive_sizes(&mut self, results: &[Value]) {
        let mut operands = std::mem::take(&mut self.positive_sizes);
        if operands.is_empty() {
            return;
        }
        let attrs = [("sizes", Attr::Int(operands.len() as i64))];

        // Keras passes its variables through.
        operands.extend(
            results
                .iter()
                .filter(|&&result| self.made_by::<1>(result, "argument").is_none()),
        );
        let condition = self.emit_one(
            "is_positive_or_moot",
            attrs,
            &operands,
            TensorType::new(DType::Bool, []),
        );
        self.assert(
            condition,
            "JAX takes each polymorphic size to be at least 1".into(),
        );
    }

    /// The input and the axis whose size `size` is.
    fn measured_input(&self, size: Value) -> Option<(Value, i64)> {
        let (op, [input]) = self.made_by(size, "get_dimension_size")?;
        self.made_by::<1>(input, "argument")?;
        match op.attr("dimension")? {
            Attr::Int(axis) => Some((input, *axis)),
            _ => None,
        }
    }

    /// Lets the rest of the program see that an input has `size` on `axis`, so that both get one symbol.
    fn share_size(&mut self, input: Value, axis: i64, size: Value) {
        let ty = self.func[input]
            .ty
            .tensor()
            .expect("an argument has a type")
            .clone();
        let mut arguments = self.inputs.iter().map(|id| (*id, self.frame.values[id]));
        let Some((id, latest)) =
            arguments.find(|&(_, value)| self.without_shared_sizes(value) == input)
        else {
            return;
        };

        let shared = self.emit_one(
            "share_size",
            [("dimension", Attr::Int(axis))],
            &[latest, size],
            ty,
        );
        self.frame.values.insert(id, shared);
    }

    fn without_shared_sizes(&self, mut value: Value) -> Value {
        while let Some((_, [source, _])) = self.made_by(value, "share_size") {
            value = source;
        }
        value
    }
}
