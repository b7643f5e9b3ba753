//! Reads nodes and their attributes, and inlines the calls of the model's own functions.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use tflconv_schema::DType;

use super::proto::{AttributeProto, AttributeType, FunctionProto, GraphProto, NodeProto};
use super::{Importer, Scope};
use crate::error::{Result, bail, ensure};
use crate::frontend::node::{ABSENT, OPSET};
use crate::ir::{Attr, Constant, Kind, Origin, SourceOp, Value};

/// The last version of the standard ops whose changes are known.
const NEWEST_OPSET: i64 = 25;

/// A node whose names have been looked up.
pub(super) struct Call<'m> {
    pub inputs: Vec<Option<Value>>,
    pub output_count: usize,
    pub attributes: Vec<(&'m str, &'m AttributeProto)>,
    pub opset: i64,
    pub origin: Origin,
}

impl<'m> Call<'m> {
    pub fn attribute(&self, name: &str) -> Option<&'m AttributeProto> {
        Some(self.attributes.iter().rfind(|(key, _)| *key == name)?.1)
    }

    pub fn graph(&self, name: &str) -> Result<&'m GraphProto> {
        match self
            .attribute(name)
            .and_then(|attribute| attribute.g.as_ref())
        {
            Some(graph) => Ok(graph),
            None => bail!("the graph {name} is missing"),
        }
    }

    pub fn allow_only(&self, names: &[&str]) -> Result<()> {
        for (name, _) in &self.attributes {
            ensure!(
                names.contains(name),
                "the attribute {name} is not supported"
            );
        }
        Ok(())
    }

    /// The inputs from `first` on, none of which may be left out.
    pub fn required_from(&self, first: usize) -> Result<Vec<Value>> {
        match self.inputs.iter().skip(first).copied().collect() {
            Some(inputs) => Ok(inputs),
            None => bail!("an input is missing"),
        }
    }
}

impl<'m> Importer<'m> {
    pub(super) fn nodes(
        &mut self,
        nodes: &'m [NodeProto],
        scope: &mut Scope<'m, '_>,
    ) -> Result<()> {
        for node in nodes {
            if !self.calls.is_empty() {
                self.growth.add_node()?;
            }
            self.growth.add_bytes(copied_bytes(node, scope))?;
            let output_count = node
                .output
                .iter()
                .rposition(|name| !name.is_empty())
                .map_or(0, |last| last + 1);
            if output_count == 0 {
                continue;
            }

            // Exporters may leave nodes unnamed, but never tensors.
            let origin = scope.origin(if node.name().is_empty() {
                &node.output[output_count - 1]
            } else {
                node.name()
            });
            let results = match self.node(node, output_count, &origin, scope) {
                Ok(results) => results,
                Err(error) => {
                    let operands: Vec<Value> = node
                        .input
                        .iter()
                        .filter_map(|name| scope.find(name))
                        .collect();
                    self.refuse(
                        scope.region,
                        error.within(node.op_type()),
                        &operands,
                        output_count,
                        origin,
                    )
                }
            };
            self.growth.check()?;

            for (name, result) in node.output.iter().zip(results) {
                let is_new = name.is_empty() || scope.values.insert(name, result).is_none();
                ensure!(is_new, "the tensor {name:?} is defined twice");
            }
        }
        Ok(())
    }

    fn node(
        &mut self,
        node: &'m NodeProto,
        output_count: usize,
        origin: &Origin,
        scope: &Scope<'m, '_>,
    ) -> Result<Vec<Value>> {
        let domain = standard_as_empty(node.domain());
        let mut call = Call {
            inputs: node
                .input
                .iter()
                .map(|name| scope.input(name))
                .collect::<Result<_>>()?,
            output_count,
            attributes: resolved_attributes(node, scope),
            opset: 0,
            origin: origin.clone(),
        };
        while call.inputs.last() == Some(&None) {
            call.inputs.pop();
        }

        let results = if let Some(function) =
            self.functions
                .get(&(node.domain(), node.op_type(), node.overload()))
        {
            self.inline(function, &call, scope)?
        } else if domain.is_empty() {
            call.opset = opset(scope, domain)?;
            self.standard_op(node.op_type(), &call, scope)?
        } else {
            // An op of another domain is named with it, and is refused later unless it has a lowering.
            call.opset = opset(scope, domain).unwrap_or(1);
            self.source_op(&format!("{domain}.{}", node.op_type()), &call, scope)?
        };
        ensure!(
            results.len() >= output_count,
            "it has {output_count} outputs, but gives {}",
            results.len()
        );
        Ok(results)
    }

    fn standard_op(
        &mut self,
        name: &str,
        call: &Call<'m>,
        scope: &Scope<'m, '_>,
    ) -> Result<Vec<Value>> {
        ensure!(
            (1..=NEWEST_OPSET).contains(&call.opset),
            "opset {} is not supported, only those up to {NEWEST_OPSET}",
            call.opset
        );

        match (name, &call.inputs[..]) {
            ("Identity", &[Some(x)]) if call.attributes.is_empty() => Ok(vec![x]),
            ("Constant", []) => {
                let constant = self.constant(call)?;
                Ok(vec![self.func.add_constant(constant)])
            }
            ("If", _) => self.branch(call, scope),
            ("Loop", _) => self.general_loop(call, scope),
            ("Scan", _) => self.scan(call, scope),
            _ => self.source_op(name, call, scope),
        }
    }

    fn source_op(
        &mut self,
        name: &str,
        call: &Call<'m>,
        scope: &Scope<'m, '_>,
    ) -> Result<Vec<Value>> {
        let mut attrs = vec![(OPSET, Attr::Int(call.opset))];
        let mut keys = FxHashSet::from_iter([OPSET, ABSENT]);
        for &(key, attribute) in &call.attributes {
            ensure!(keys.insert(key), "the attribute {key} is given twice");
            attrs.push((
                key,
                self.attr(attribute).map_err(|error| error.within(key))?,
            ));
        }

        let absent = (0..).zip(&call.inputs).filter(|(_, input)| input.is_none());
        let absent: Vec<Attr> = absent.map(|(position, _)| Attr::Int(position)).collect();
        if !absent.is_empty() {
            attrs.push((ABSENT, Attr::List(absent)));
        }

        let operands: Vec<Value> = call.inputs.iter().flatten().copied().collect();
        let kind = Kind::Onnx(Arc::new(SourceOp::new(name, attrs)));
        Ok(self.append(
            scope.region,
            kind,
            &operands,
            call.output_count,
            call.origin.clone(),
        ))
    }

    fn attr(&mut self, attribute: &AttributeProto) -> Result<Attr> {
        let length = attribute.floats.len() + attribute.ints.len() + attribute.strings.len();
        self.growth.add_bytes(size_of::<Attr>() * length)?;

        Ok(match attribute.r#type() {
            AttributeType::Float => Attr::Float(attribute.f()),
            AttributeType::Int => Attr::Int(attribute.i()),
            AttributeType::String => Attr::Text(attribute.s.clone().unwrap_or_default()),
            AttributeType::Floats => {
                Attr::List(attribute.floats.iter().copied().map(Attr::Float).collect())
            }
            AttributeType::Ints => {
                Attr::List(attribute.ints.iter().copied().map(Attr::Int).collect())
            }
            AttributeType::Strings => {
                Attr::List(attribute.strings.iter().cloned().map(Attr::Text).collect())
            }
            AttributeType::Tensor | AttributeType::SparseTensor => {
                Attr::Tensor(match (&attribute.t, &attribute.sparse_tensor) {
                    (Some(dense), _) => self.tensors.dense(dense, &mut self.growth)?,
                    (None, Some(sparse)) => self.tensors.sparse(sparse, &mut self.growth)?,
                    (None, None) => bail!("the tensor is missing"),
                })
            }
            AttributeType::Graph => Attr::Opaque("a graph".into()),
            AttributeType::Undefined => Attr::Opaque("a value of another kind".into()),
        })
    }

    fn constant(&mut self, call: &Call<'m>) -> Result<Constant> {
        let [(name, value)] = call.attributes[..] else {
            bail!("it needs exactly one attribute")
        };
        let floats = |shape: &[usize], values: &[f32]| {
            Constant::from_floats(DType::F32, shape, values.iter().map(|&value| value.into()))
        };

        Ok(match (name, self.attr(value)?) {
            ("value" | "sparse_value", Attr::Tensor(constant)) => constant,
            ("value_float", Attr::Float(number)) => floats(&[], &[number]),
            ("value_floats", Attr::List(_)) => floats(&[value.floats.len()], &value.floats),
            ("value_int", Attr::Int(number)) => Constant::from_integers(DType::I64, &[], [number]),
            ("value_ints", Attr::List(_)) => {
                Constant::from_integers(DType::I64, &[value.ints.len()], value.ints.iter().copied())
            }
            ("value_string", Attr::Text(text)) => Constant::from_strings(&[], &[text])?,
            ("value_strings", Attr::List(_)) => {
                Constant::from_strings(&[value.strings.len()], &value.strings)?
            }
            (_, attr) => bail!("the attribute {name} = {attr} is not supported"),
        })
    }

    fn inline(
        &mut self,
        function: &'m FunctionProto,
        call: &Call<'m>,
        caller: &Scope<'m, '_>,
    ) -> Result<Vec<Value>> {
        ensure!(
            !self
                .calls
                .iter()
                .any(|&outer| std::ptr::eq(outer, function)),
            "the function calls itself, and recursion is not supported"
        );
        self.growth.add_bytes(
            size_of::<&str>()
                * (function.input.len() + function.output.len() + function.attribute_proto.len()),
        )?;
        ensure!(
            call.inputs.len() <= function.input.len(),
            "it has {} inputs, but takes {}",
            call.inputs.len(),
            function.input.len()
        );

        // A function sees nothing of its caller but what is passed.
        let inner = caller.inner(caller.region, &call.origin)?;
        let opsets = if function.opset_import.is_empty() {
            caller.opsets
        } else {
            &function.opset_import
        };
        let mut scope = Scope {
            owner: inner.owner,
            depth: inner.depth,
            ..Scope::new(caller.region, opsets)
        };
        scope.attributes.extend(
            function
                .attribute_proto
                .iter()
                .map(|default| (default.name(), default)),
        );
        scope.attributes.extend(call.attributes.iter().copied());
        for (position, name) in function.input.iter().enumerate() {
            match call.inputs.get(position) {
                Some(&Some(value)) => _ = scope.values.insert(name, value),
                _ => _ = scope.absent.insert(name),
            }
        }

        self.calls.push(function);
        let outcome = self.nodes(&function.node, &mut scope);
        self.calls.pop();
        outcome?;
        match function
            .output
            .iter()
            .map(|name| scope.find(name))
            .collect()
        {
            Some(results) => Ok(results),
            None => bail!("the function does not define all its outputs"),
        }
    }
}

/// About what reading a node copies, apart from the values of its attributes.
fn copied_bytes(node: &NodeProto, scope: &Scope) -> usize {
    let tensors = node.input.iter().chain(&node.output).map(String::as_str);
    let attributes = node.attribute.iter().map(AttributeProto::name);
    let own = [
        node.name(),
        node.op_type(),
        node.domain(),
        scope.owner.as_deref().unwrap_or_default(),
    ];

    tensors
        .chain(attributes)
        .chain(own)
        .map(|name| size_of::<Value>() + name.len())
        .sum()
}

fn standard_as_empty(domain: &str) -> &str {
    if domain == "ai.onnx" { "" } else { domain }
}

fn opset(scope: &Scope, domain: &str) -> Result<i64> {
    match scope
        .opsets
        .iter()
        .rfind(|opset| standard_as_empty(opset.domain()) == domain)
    {
        Some(opset) => Ok(opset.version()),
        None => bail!("the model names no opset for it"),
    }
}

/// The attributes of a node. One that refers to an attribute which the caller left out is left out too.
fn resolved_attributes<'m>(
    node: &'m NodeProto,
    scope: &Scope<'m, '_>,
) -> Vec<(&'m str, &'m AttributeProto)> {
    let mut attributes = Vec::new();
    for attribute in &node.attribute {
        match attribute.ref_attr_name() {
            "" => attributes.push((attribute.name(), attribute)),
            passed => attributes.extend(
                scope
                    .attributes
                    .get(passed)
                    .map(|&value| (attribute.name(), value)),
            ),
        }
    }
    attributes
}
