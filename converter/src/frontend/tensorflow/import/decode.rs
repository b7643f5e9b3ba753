//! What a NodeDef does: its op and its attributes.

use std::sync::Arc;

use cranelift_entity::{EntitySet, PrimaryMap};
use rustc_hash::FxHashMap;
use tflconv_schema::{DType, Shape, TensorType};

use super::graph::{Op, Selector};
use super::names::UniqueNames;
use super::proto::attr_value::Value;
use super::proto::{AttrValue, ListValue, NodeDef, decode};
use super::tensor::{self, PaddingBudget};
use super::{dtype, effects, legacy};
use crate::error::{Result, bail, ensure};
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

/// Nodes that agree in all of this mean the same resource.
#[derive(PartialEq, Eq, Hash)]
struct ResourceKey {
    is_table: bool,
    container: String,
    shared_name: String,
}

#[derive(Default)]
pub(super) struct Decoder {
    pub producer: i32,
    /// Every variable and table that was seen, needed or not.
    pub resources: PrimaryMap<ResourceId, Resource>,
    /// The printing ops that were seen, by function and node.
    pub dropped: FxHashMap<(Option<Name>, Name), &'static str>,
    /// The types of each table's keys and values.
    pub table_types: FxHashMap<ResourceId, [DType; 2]>,
    /// The tables that can be filled only once.
    pub static_tables: EntitySet<ResourceId>,
    shared_resources: FxHashMap<ResourceKey, ResourceId>,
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
        if matches!(op_name, "Print" | "PrintV2") {
            self.dropped.insert((scope.cloned(), name.clone()), "Print");
        }

        let op = match op_name {
            "Const" | "HostConst" => self.constant(node)?,
            "Placeholder" | "PlaceholderV2" => Op::Placeholder,
            "VarHandleOp" => Op::Handle(self.variable(node, name, scope)?),
            "Variable" | "VariableV2" => Op::Reference(self.variable(node, name, scope)?),
            "HashTable" | "HashTableV2" | "AnonymousHashTable" => {
                let table = self.table(node, name, scope)?;
                self.static_tables.insert(table);
                Op::Handle(table)
            }
            "MutableHashTable" | "MutableHashTableV2" | "AnonymousMutableHashTable" => {
                Op::Handle(self.table(node, name, scope)?)
            }
            "Enter" | "RefEnter" => {
                let frame: Name = node.text_attr("frame_name")?.into();
                ensure!(!frame.is_empty(), "the attribute frame_name is missing");
                let is_constant = node.bool_attr("is_constant")?;
                Op::Enter { frame, is_constant }
            }
            "Exit" | "RefExit" => Op::Exit,
            "NextIteration" | "RefNextIteration" => Op::NextIteration,
            "LoopCond" => Op::LoopCond,
            "Switch" | "RefSwitch" => Op::Switch(Selector::Bool),
            "_SwitchN" => match node.attr("num_outs") {
                Some(Value::I(ways @ 1..=0xffff)) => Op::Switch(Selector::Index(ways as u32)),
                _ => bail!("a _SwitchN needs between 1 and 65535 outputs"),
            },
            "Merge" | "RefMerge" => Op::Merge,
            "ControlTrigger" => Op::Trigger,
            _ if FORWARDING.contains(&op_name) => Op::Forward,
            _ if WITHOUT_CONSEQUENCE.contains(&op_name) => Op::Inert,
            _ => Op::Tf(self.tf_op(op_name, node)),
        };

        // The rewrites of the graph index these inputs without asking.
        let least_inputs = match op {
            Op::Switch(_) => 2,
            Op::Enter { .. }
            | Op::Exit
            | Op::NextIteration
            | Op::LoopCond
            | Op::Merge
            | Op::Forward => 1,
            _ => 0,
        };
        let data_inputs = node.input.iter().filter(|input| !input.starts_with(b"^"));
        ensure!(
            data_inputs.count() >= least_inputs,
            "{op_name} has too few inputs"
        );
        Ok(op)
    }

    fn constant(&mut self, node: &NodeDef) -> Result<Op> {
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
        Ok(Op::constant(tensor::constant(&value, &mut self.budget)?))
    }

    fn tf_op(&mut self, name: &str, node: &NodeDef) -> Arc<SourceOp> {
        // As in any map, the last entry counts. Keys with an underscore are notes of TensorFlow's own.
        let mut entries: Vec<_> = node.attr.iter().rev().collect();
        entries.retain(|entry| !entry.key.starts_with(b"_"));
        entries.sort_by_key(|entry| &entry.key);
        entries.dedup_by_key(|entry| &entry.key);

        let mut encoding = Vec::with_capacity(128);
        let parts = entries.iter().flat_map(|entry| [&entry.key, &entry.value]);
        for part in parts.chain([&node.op]) {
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

    /// What cannot be represented becomes opaque, which is an error only if a lowering meets it.
    fn attr(&mut self, value: Option<Value>) -> Attr {
        match value {
            Some(Value::S(text)) => Attr::Text(text),
            Some(Value::I(value)) => Attr::Int(value),
            Some(Value::F(value)) => Attr::Float(value),
            Some(Value::B(value)) => Attr::Bool(value),
            Some(Value::Type(code)) => match dtype::from_code(code) {
                Ok(dtype) => Attr::Type(dtype),
                Err(_) => Attr::Opaque(dtype::name(code).into()),
            },
            Some(Value::Shape(shape)) => Attr::Shape(Box::new(tensor::shape(&shape))),
            Some(Value::Tensor(value)) => match tensor::constant(&value, &mut self.budget) {
                Ok(constant) => Attr::Tensor(constant),
                Err(error) => Attr::Opaque(error.to_string().into()),
            },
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
        let dims = tensor::shape(&shape)?;

        let empty_means_unknown = node.op == "Variable"
            || (node.op == "Placeholder" && self.producer <= LAST_WITHOUT_SCALAR_SHAPES);
        if dims.is_empty() && empty_means_unknown {
            return None;
        }
        Some(dims)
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
        let kind = ResourceKind::Variable { ty, initial: None };
        self.resource(node, name, scope, kind)
    }

    fn table(&mut self, node: &NodeDef, name: &Name, scope: Option<&Name>) -> Result<ResourceId> {
        let key_type = required_type(node, "key_dtype")?;
        let value_type = required_type(node, "value_dtype")?;
        let kind = ResourceKind::Table {
            value_type,
            entries: None,
        };

        let table = self.resource(node, name, scope, kind)?;
        self.table_types.insert(table, [key_type, value_type]);
        Ok(table)
    }

    /// The resource that the node names, which is made as `kind` when it is first seen.
    fn resource(
        &mut self,
        node: &NodeDef,
        name: &Name,
        scope: Option<&Name>,
        kind: ResourceKind,
    ) -> Result<ResourceId> {
        let mut shared_name = node.text_attr("shared_name")?;
        if shared_name.is_empty() || shared_name == ANONYMOUS {
            shared_name = match scope {
                Some(scope) => format!("{scope}/{name}"),
                None => name.to_string(),
            };
        }

        let key = ResourceKey {
            is_table: matches!(kind, ResourceKind::Table { .. }),
            container: node.text_attr("container")?,
            shared_name,
        };
        let id = self.shared_resources.entry(key).or_insert_with_key(|key| {
            let name = self.resource_names.claim(&key.shared_name);
            self.resources.push(Resource { name, kind })
        });
        Ok(*id)
    }
}

fn required_type(node: &NodeDef, key: &str) -> Result<DType> {
    let Some(code) = node.type_attr(key) else {
        bail!("the attribute {key} is missing")
    };
    dtype::from_code(code)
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
