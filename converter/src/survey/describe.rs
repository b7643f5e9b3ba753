//! The outline of a module at any stage after `inline`.

use rustc_hash::FxHashMap;

use super::outline::{Node, Outline, Region, Signature, Stored, activation_of};
use crate::ir::{
    Constant, Function, Kind, Module, OpData, Origin, RegionId, ResourceKind, StateOp, Type, Value,
};

struct Describer<'a> {
    module: &'a Module,
    refusal: &'a dyn Fn(&Origin) -> Option<String>,
    outline: Outline,
    storage: FxHashMap<&'a Constant, usize>,
    /// For the present function.
    values: FxHashMap<Value, usize>,
}

/// `refusal` tells why a node cannot be converted.
pub(super) fn describe(module: &Module, refusal: &dyn Fn(&Origin) -> Option<String>) -> Outline {
    let (outline, storage, values) = Default::default();
    let mut describer = Describer {
        module,
        refusal,
        outline,
        storage,
        values,
    };
    let mut bodies = FxHashMap::default();
    for signature in &module.signatures {
        let body = *bodies.entry(&signature.function).or_insert_with(|| {
            let func = &module.functions[&signature.function];
            describer.values.clear();
            let region = describer.region(func, func.body, &signature.inputs);
            describer.outline.bodies.push(region);
            describer.outline.bodies.len() - 1
        });
        let Region { args, yields, .. } = &describer.outline.bodies[body];
        let keyed = |keys: &[String], values: &[usize]| {
            keys.iter().cloned().zip(values.iter().copied()).collect()
        };
        let inputs = keyed(&signature.inputs, args);
        let outputs = keyed(&signature.outputs, yields);
        describer.outline.signatures.push(Signature {
            key: signature.key.clone(),
            body,
            inputs,
            outputs,
        });
    }
    describer.outline
}

impl<'a> Describer<'a> {
    fn region(&mut self, func: &'a Function, id: RegionId, names: &[String]) -> Region {
        let name = |position: usize| names.get(position).map_or("", String::as_str);
        let args = func[id]
            .args
            .iter()
            .enumerate()
            .map(|(at, &arg)| self.define(func, arg, name(at)))
            .collect();
        let nodes = func[id]
            .ops
            .iter()
            .filter_map(|&op| self.node(func, &func[op]))
            .collect();
        Region {
            args,
            nodes,
            yields: self.uses(func, &func[id].yields),
        }
    }

    fn define(&mut self, func: &Function, value: Value, name: &str) -> usize {
        let id = self.outline.add(name, type_text(&func[value].ty), None);
        self.values.insert(value, id);
        id
    }

    fn uses(&mut self, func: &'a Function, values: &[Value]) -> Vec<usize> {
        let id = |value: &Value| match func.constant(*value) {
            Some(constant) => self.constant("", constant),
            None => self.values[value],
        };
        values.iter().map(id).collect()
    }

    fn constant(&mut self, name: &str, constant: &'a Constant) -> usize {
        let (next, ty) = (self.storage.len(), constant.tensor_type());
        let storage = *self.storage.entry(constant).or_insert(next);
        let stored = Stored::new(storage, &ty, constant.byte_count(), || {
            constant.bytes().to_vec()
        });
        self.outline.add(name, ty.to_string(), Some(stored))
    }

    /// The handle of a variable and the reads through it are no nodes, but stand for the variable's contents.
    fn node(&mut self, func: &'a Function, op: &OpData) -> Option<Node> {
        let operands = self.uses(func, &op.operands);
        let contents = match &op.kind {
            &Kind::State(StateOp::Handle, id) => match &self.module.resources[id].kind {
                ResourceKind::Variable {
                    initial: Some(contents),
                    ..
                }
                | ResourceKind::Table {
                    entries: Some((_, contents)),
                    ..
                } => {
                    let value = self.constant(&self.module.resources[id].name, contents);
                    // It may change, so its first contents would mislead.
                    self.outline.values[value]
                        .stored
                        .iter_mut()
                        .for_each(|stored| stored.text = None);
                    Some(value)
                }
                _ => None,
            },
            Kind::Tf(tf) if &*tf.name == "ReadVariableOp" => operands
                .first()
                .copied()
                .filter(|&handle| self.outline.values[handle].stored.is_some()),
            _ => None,
        };
        if let Some(contents) = contents {
            self.values
                .extend(op.results.iter().map(|&result| (result, contents)));
            return None;
        }
        let name = op.origin.node.as_deref().unwrap_or_default();
        let regions = op
            .regions
            .iter()
            .map(|&region| self.region(func, region, &[]))
            .collect();
        Some(Node {
            op: op_name(&op.kind),
            name: name.into(),
            activation: op.kind.as_tfl().and_then(activation_of),
            operands,
            results: op
                .results
                .iter()
                .map(|&result| self.define(func, result, name))
                .collect(),
            regions,
            is_loop: op.kind == Kind::While,
            refusal: (self.refusal)(&op.origin).filter(|_| op.regions.is_empty()),
            dynamic: None,
        })
    }
}

fn op_name(kind: &Kind) -> String {
    match kind {
        Kind::Check(_) => "check".into(),
        Kind::Tf(op) => op.name.to_string(),
        Kind::Tfl(op) | Kind::Quantized(op) => op.name().into(),
        Kind::Opaque(op) => op.name(),
        Kind::While => "While".into(),
        Kind::If => "If".into(),
        Kind::Call(_) => "PartitionedCall".into(),
        Kind::List(op) => format!("List{op:?}"),
        Kind::State(op, _) => format!("Resource{op:?}"),
        Kind::Refused(_) => "Unsupported".into(),
    }
}

/// Without the numbers of the symbols, which mean nothing outside the IR.
fn type_text(ty: &Type) -> String {
    if matches!(ty, Type::Unknown | Type::Refused) {
        return String::new();
    }
    let text = ty.to_string();
    let mut parts = text.split('?');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        text + "?" + part.trim_start_matches(|c: char| c.is_ascii_digit())
    })
}
