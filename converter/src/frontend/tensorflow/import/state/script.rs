//! Runs a restore or initialisation op at conversion time, to learn what it puts in variables and tables.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Result, ensure};
use crate::frontend::tensorflow::import::effects::callees;
use crate::frontend::tensorflow::import::functions::Imported;
use crate::frontend::tensorflow::import::{anonymous_signature, link};
use crate::ir::{
    Constant, Function, Kind, MAX_NESTING, Module, Name, OpData, OpId, ResourceId, StateOp, Type,
    Value, Values,
};

use crate::frontend::tensorflow::result_constant;

const MAX_OPS: usize = 5_000_000;

/// The op as one function without calls, in which a read of a variable is the value last assigned to it.
pub(super) struct Script {
    pub func: Function,
    /// The ops that change state, in order, each with the resource that is its first operand.
    pub writes: Vec<(Option<ResourceId>, OpId)>,
    /// The functions of loops and branches.
    library: BTreeMap<Name, Function>,
}

struct Inliner<'a> {
    imported: &'a Imported,
    func: Function,
    writes: Vec<(Option<ResourceId>, OpId)>,
    assigned: FxHashMap<ResourceId, Value>,
    steps: usize,
}

impl Script {
    pub fn new(imported: Imported) -> Result<Self> {
        let (func, writes, assigned) = Default::default();
        let mut inliner = Inliner {
            imported: &imported,
            func,
            writes,
            assigned,
            steps: 0,
        };
        inliner.call(&imported.roots[0], &[], 0)?;
        Ok(Self {
            func: inliner.func,
            writes: inliner.writes,
            library: imported.functions,
        })
    }

    /// The value, if it is a constant or folds to one. `module` has the resources that it may read.
    pub fn evaluate(&self, value: Value, module: impl FnOnce() -> Module) -> Option<Constant> {
        if let Some(constant) = self.func.constant(value) {
            return Some(constant.clone());
        }
        let mut func = self.func.clone();
        let body = func.body;
        let writes: FxHashSet<OpId> = self.writes.iter().map(|write| write.1).collect();
        func[body].ops.retain(|op| !writes.contains(op));
        func[body].yields = vec![value];
        let name: Name = "".into();
        let mut functions = self.library.clone();
        functions.insert(name.clone(), func);
        link::link(&mut functions, std::slice::from_ref(&name), &[]).ok()?;
        let module = Module {
            functions,
            signatures: vec![anonymous_signature(name, 0, 1)],
            ..module()
        };
        result_constant(module)
    }
}

pub(super) fn resource_of(func: &Function, handle: Value) -> Option<ResourceId> {
    if let Kind::State(StateOp::Handle, resource) = func[func.producer(handle)?].kind {
        Some(resource)
    } else {
        None
    }
}

impl Inliner<'_> {
    fn call(&mut self, name: &Name, arguments: &[Value], depth: usize) -> Result<Values> {
        ensure!(
            depth <= MAX_NESTING,
            "calls nest more than {MAX_NESTING} deep"
        );
        let callee = &self.imported.functions[name];
        let body = &callee[callee.body];
        let mut values: FxHashMap<Value, Value> = body
            .args
            .iter()
            .copied()
            .zip(arguments.iter().copied())
            .collect();
        let translate =
            |func: &mut Function, values: &FxHashMap<Value, Value>, old: &[Value]| -> Values {
                let new = |value: &Value| {
                    callee.constant(*value).map_or_else(
                        || values[value],
                        |constant| func.add_constant(constant.clone()),
                    )
                };
                old.iter().map(new).collect()
            };
        for op in body.ops.iter().map(|&op| &callee[op]) {
            let operands = translate(&mut self.func, &values, &op.operands);
            let results = self.op(op, &operands, depth)?;
            values.extend(op.results.iter().copied().zip(results));
        }
        Ok(translate(&mut self.func, &values, &body.yields))
    }

    fn op(&mut self, op: &OpData, operands: &[Value], depth: usize) -> Result<Values> {
        self.steps += 1;
        ensure!(
            self.steps <= MAX_OPS,
            "the initialisation exceeds the limit of {MAX_OPS} ops"
        );
        let tf = op.kind.as_tf();
        let resource = operands
            .first()
            .and_then(|&handle| resource_of(&self.func, handle));
        match (tf.map_or("", |tf| &tf.name), resource, operands) {
            ("PartitionedCall", ..) => {
                if let Some(callee) = tf.and_then(|tf| callees(tf).next()) {
                    return self.call(callee, operands, depth + 1);
                }
            }
            ("ReadVariableOp", Some(variable), _)
                if op.results.len() == 1 && self.assigned.contains_key(&variable) =>
            {
                return Ok([self.assigned[&variable]][..].into());
            }
            ("AssignVariableOp", Some(variable), &[_, value]) => {
                _ = self.assigned.insert(variable, value)
            }
            _ => {}
        }
        let types = op.results.iter().map(|_| Type::Unknown);
        let new = self.func.append(
            self.func.body,
            op.kind.clone(),
            operands,
            types,
            op.origin.clone(),
        );
        if tf.is_some_and(|tf| tf.has_effect) {
            self.writes.push((resource, new));
        } else if tf
            .is_some_and(|tf| callees(tf).any(|callee| self.imported.writers.contains(callee)))
        {
            self.writes.push((None, new));
        }
        Ok(self.func[new].results.clone())
    }
}
