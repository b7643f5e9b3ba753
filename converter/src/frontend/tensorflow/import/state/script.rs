//! Runs a restore or initialisation op at conversion time, to learn what it puts in variables and tables.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use crate::error::{Result, ensure};
use crate::frontend::tensorflow::import::effects::callees;
use crate::frontend::tensorflow::import::functions::Imported;
use crate::frontend::tensorflow::import::{anonymous_signature, link};
use crate::frontend::tensorflow::result_constant;
use crate::ir::{
    Constant, Copier, Function, Kind, MAX_NESTING, Module, Name, OpData, OpId, ResourceId, StateOp,
    Type, Value, Values,
};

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
        let mut inliner = Inliner {
            imported: &imported,
            func: Function::default(),
            writes: Vec::new(),
            assigned: FxHashMap::default(),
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

        // Without the writes, linking leaves only what the value needs.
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
    match func[func.producer(handle)?].kind {
        Kind::State(StateOp::Handle, resource) => Some(resource),
        _ => None,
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

        let mut copier = Copier::new(callee);
        copier.define(&body.args, arguments);
        for &op in &body.ops {
            let op = &callee[op];
            let operands = copier.values(&mut self.func, &op.operands);
            let results = self.op(op, &operands, depth)?;
            copier.define(&op.results, &results);
        }
        Ok(copier.values(&mut self.func, &body.yields))
    }

    fn op(&mut self, op: &OpData, operands: &[Value], depth: usize) -> Result<Values> {
        self.steps += 1;
        ensure!(
            self.steps <= MAX_OPS,
            "the initialisation exceeds the limit of {MAX_OPS} ops"
        );
        let Some(tf) = op.kind.as_tf() else {
            let new = self.append(op, operands);
            return Ok(self.func[new].results.clone());
        };

        if &*tf.name == "PartitionedCall"
            && let Some(callee) = callees(tf).next()
        {
            return self.call(callee, operands, depth + 1);
        }

        let resource = operands
            .first()
            .and_then(|&handle| resource_of(&self.func, handle));
        match (&*tf.name, resource, operands) {
            ("ReadVariableOp", Some(variable), _) if op.results.len() == 1 => {
                if let Some(&value) = self.assigned.get(&variable) {
                    return Ok(smallvec![value]);
                }
            }
            ("AssignVariableOp", Some(variable), &[_, value]) => {
                self.assigned.insert(variable, value);
            }
            _ => {}
        }

        let new = self.append(op, operands);
        if tf.has_effect {
            self.writes.push((resource, new));
        } else if callees(tf).any(|callee| self.imported.writers.contains(callee)) {
            self.writes.push((None, new));
        }
        Ok(self.func[new].results.clone())
    }

    fn append(&mut self, op: &OpData, operands: &[Value]) -> OpId {
        let types = op.results.iter().map(|_| Type::Unknown);
        let body = self.func.body;
        self.func
            .append(body, op.kind.clone(), operands, types, op.origin.clone())
    }
}
