//! What a NodeDef does: its op and its attributes.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Shape, TensorType};

use super::graph::{Op, Selector};
use super::names::UniqueNames;
use super::proto::attr_value::Value;
use super::proto::{AttrValue, ListValue, NodeDef, decode};
use super::tensor::{self, PaddingBudget};
use super::{dtype, effects, legacy};
use crate::error::{Error, Result, bail, ensure};
use crate::ir::{Attr, Name, Resource, ResourceId, ResourceKind, SourceOp};

/// Ops whose outputs are their first inputs, once printing is left out.
const FORWARDING: [&str; 17] = [
    "Copy",
    "CopyHost",
    "DebugGradientIdentity",
    "DebugGradientRefIdentity",
    "DebugIdentity",
    "DebugIdentityV2",
    "DebugIdentityV3",
    "DeepCopy",
    "GuaranteeConst",
    "Identity",
    "IdentityN",
    "PlaceholderWithDefault",
    "PreventGradient",
    "Print",
    "RefIdentity",
    "Snapshot",
    "StopGradient",
];

const WITHOUT_CONSEQUENCE: [&str; 8] = [
    "DisableCopyOnRead",
    "NoOp",
    "PrintV2",
    "StackClose",
    "StackCloseV2",
    "TensorArrayClose",
    "TensorArrayCloseV2",
    "TensorArrayCloseV3",
];

/// The shared name that gives a node a resource of its own.
const ANONYMOUS: &str = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

/// The last version of the format in which an empty shape meant an unknown one.
const LAST_WITHOUT_SCALAR_SHAPES: i32 = 21;

#[derive(Default)]
pub(super) struct Decoder {
    pub producer: i32,
    /// Every variable and table that was seen, needed or not.
    pub resources: PrimaryMap<ResourceId, Resource>,
    /// The printing ops that were seen, by function and node.
    pub dropped: FxHashMap<(Option<Name>, Name), &'static str>,
    /// The types of each table's keys and values.
    pub table_types: FxHashMap<ResourceId, [DType; 2]>,
    shared_resources: FxHashMap<(bool, String, String), ResourceId>,
    resource_names: UniqueNames,
    /// By their encoding, so that equal ops are decoded and held once.
    ops: FxHashMap<Vec<u8>, Arc<SourceOp>>,
    budget: PaddingBudget,
}

impl Decoder {
    /// A node that makes no sense is refused only if it is needed.
    pub fn op(&mut self, node: &NodeDef, name: &Name, scope: Option<&Name>) -> Op {
        self.try_op(node, name, scope).unwrap_or_else(Op::refused)
    }

    fn try_op(&mut self, node: &NodeDef, name: &Name, scope: Option<&Name>) -> Result<Op> {
        let op_name = &*String::from_utf8_lossy(&node.op);
        if let Some(kind) = ["Print", "PrintV2"]
            .into_iter()
            .find(|kind| *kind == op_name)
        {
            self.dropped
                .insert((scope.cloned(), name.clone()), kind.trim_end_matches("V2"));
        }
        let (op, least_inputs) = match op_name {
            "Const" | "HostConst" => {
                let Some(Value::Tensor(value)) = node.attr("value") else {
                    bail!("a Const has no value")
                };
                if let Some(declared) = node.type_attr("dtype") {
                    let [declared, found] = [declared, value.dtype].map(dtype::name);
                    ensure!(
                        declared == found,
                        "a Const of type {declared} holds {found}"
                    );
                }
                (Op::constant(tensor::constant(&value, &mut self.budget)?), 0)
            }
            "Placeholder" | "PlaceholderV2" => (Op::Placeholder, 0),
            "VarHandleOp" => (Op::Handle(self.variable(node, name, scope)?), 0),
            "Variable" | "VariableV2" => (Op::Reference(self.variable(node, name, scope)?), 0),
            "HashTable" | "HashTableV2" | "MutableHashTable" | "MutableHashTableV2" => {
                let types = [
                    required_type(node, "key_dtype")?,
                    required_type(node, "value_dtype")?,
                ];
                let table = self.resource(
                    node,
                    name,
                    scope,
                    ResourceKind::Table {
                        value_type: types[1],
                        entries: None,
                    },
                )?;
                self.table_types.insert(table, types);
                (Op::Handle(table), 0)
            }
            "Enter" | "RefEnter" => {
                let frame = node.text_attr("frame_name")?;
                ensure!(!frame.is_empty(), "the attribute frame_name is missing");
                (
                    Op::Enter {
                        frame: frame.into(),
                        is_constant: node.bool_attr("is_constant")?,
                    },
                    1,
                )
            }
            "Exit" | "RefExit" => (Op::Exit, 1),
            "NextIteration" | "RefNextIteration" => (Op::NextIteration, 1),
            "LoopCond" => (Op::LoopCond, 1),
            "Switch" | "RefSwitch" => (Op::Switch(Selector::Bool), 2),
            "_SwitchN" => match node.attr("num_outs") {
                Some(Value::I(ways @ 1..=0xffff)) => (Op::Switch(Selector::Index(ways as u32)), 2),
                _ => bail!("a _SwitchN needs between 1 and 65535 outputs"),
            },
            "Merge" | "RefMerge" => (Op::Merge, 1),
            "ControlTrigger" => (Op::Trigger, 0),
            _ if FORWARDING.contains(&op_name) => (Op::Forward, 1),
            _ if WITHOUT_CONSEQUENCE.contains(&op_name) => (Op::Inert, 0),
            _ => (Op::Tf(self.tf_op(op_name, node)), 0),
        };
        let inputs = node
            .input
            .iter()
            .filter(|input| !input.starts_with(b"^"))
            .count();
        ensure!(inputs >= least_inputs, "{op_name} has too few inputs");
        Ok(op)
    }

    fn tf_op(&mut self, name: &str, node: &NodeDef) -> Arc<SourceOp> {
        let mut entries: Vec<_> = node
            .attr
            .iter()
            .rev()
            .filter(|entry| !entry.key.starts_with(b"_"))
            .collect();
        entries.sort_by_key(|entry| &entry.key);
        entries.dedup_by_key(|entry| &entry.key);
        let mut encoding = Vec::with_capacity(128);
        for part in entries
            .iter()
            .flat_map(|entry| [&entry.key, &entry.value])
            .chain([&node.op])
        {
            encoding.extend(part.len().to_le_bytes());
            encoding.extend_from_slice(part);
        }
        if let Some(op) = self.ops.get(&encoding) {
            return op.clone();
        }
        let mut attrs = Vec::with_capacity(entries.len());
        for entry in entries {
            // Refusing the whole node here would lose its effect, which no result shows.
            let attr = match decode::<AttrValue>(&entry.value) {
                Ok(decoded) => self.attr(decoded.value),
                Err(_) => Attr::Opaque("a damaged value".into()),
            };
            attrs.push((String::from_utf8_lossy(&entry.key).into(), attr));
        }
        let name = legacy::present_name(name);
        let mut op = SourceOp {
            name: name.into(),
            attrs,
            has_effect: effects::is_writer(name),
        };
        op.has_effect |= op.is_check();
        let op = Arc::new(op);
        self.ops.insert(encoding, op.clone());
        op
    }

    fn attr(&mut self, value: Option<Value>) -> Attr {
        match value {
            Some(Value::S(text)) => Attr::Text(text),
            Some(Value::I(value)) => Attr::Int(value),
            Some(Value::F(value)) => Attr::Float(value),
            Some(Value::B(value)) => Attr::Bool(value),
            Some(Value::Type(code)) => dtype::from_code(code)
                .map_or_else(|_| Attr::Opaque(dtype::name(code).into()), Attr::Type),
            Some(Value::Shape(shape)) => Attr::Shape(Box::new(tensor::shape(&shape))),
            Some(Value::Tensor(value)) => tensor::constant(&value, &mut self.budget)
                .map_or_else(|error| Attr::Opaque(error.to_string().into()), Attr::Tensor),
            Some(Value::Func(function)) => Attr::Function(function.name.into()),
            Some(Value::Placeholder(name)) => Attr::Opaque(format!("the parameter ${name}").into()),
            Some(Value::List(list)) => {
                Attr::List(items(list).map(|item| self.attr(Some(item))).collect())
            }
            // Early releases wrote nothing for an empty list.
            None => Attr::List(Vec::new()),
        }
    }

    /// The `shape` attribute of a placeholder or variable.
    pub fn declared_shape(&self, node: &NodeDef) -> Shape {
        let Value::Shape(shape) = node.attr("shape")? else {
            return None;
        };
        let is_ambiguous = node.op == "Variable"
            || (node.op == "Placeholder" && self.producer <= LAST_WITHOUT_SCALAR_SHAPES);
        tensor::shape(&shape).filter(|dims| !(is_ambiguous && dims.is_empty()))
    }

    fn variable(
        &mut self,
        node: &NodeDef,
        name: &Name,
        scope: Option<&Name>,
    ) -> Result<ResourceId> {
        let ty = TensorType {
            dtype: required_type(node, "dtype")?,
            shape: self.declared_shape(node),
        };
        self.resource(
            node,
            name,
            scope,
            ResourceKind::Variable { ty, initial: None },
        )
    }

    fn resource(
        &mut self,
        node: &NodeDef,
        name: &Name,
        scope: Option<&Name>,
        kind: ResourceKind,
    ) -> Result<ResourceId> {
        let mut shared_name = node.text_attr("shared_name")?;
        if shared_name.is_empty() || shared_name == ANONYMOUS {
            shared_name = scope.map_or_else(|| name.to_string(), |scope| format!("{scope}/{name}"));
        }
        let key = (
            matches!(kind, ResourceKind::Table { .. }),
            node.text_attr("container")?,
            shared_name,
        );
        let id = self
            .shared_resources
            .entry(key)
            .or_insert_with_key(|(_, _, shared_name)| {
                let name = self.resource_names.claim(shared_name);
                self.resources.push(Resource { name, kind })
            });
        Ok(*id)
    }
}

fn required_type(node: &NodeDef, key: &str) -> Result<DType> {
    dtype::from_code(
        node.type_attr(key)
            .ok_or_else(|| Error::new(format!("the attribute {key} is missing")))?,
    )
}

/// The items of a list, which are all in one of its fields.
fn items(list: ListValue) -> impl Iterator<Item = Value> {
    (list.s.into_iter().map(Value::S))
        .chain(list.i.into_iter().map(Value::I))
        .chain(list.f.into_iter().map(Value::F))
        .chain(list.b.into_iter().map(Value::B))
        .chain(list.r#type.into_iter().map(Value::Type))
        .chain(list.shape.into_iter().map(Value::Shape))
        .chain(list.tensor.into_iter().map(Value::Tensor))
        .chain(list.func.into_iter().map(Value::Func))
}
