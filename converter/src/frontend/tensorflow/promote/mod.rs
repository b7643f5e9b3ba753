//! Turns mutable state into values that loops and branches carry.
//!
//! ```text
//! %h = state.handle @v()                             %0 = state.read @v()
//! tfl.while() body() {                               %1 = tfl.while(%0) body(%2) {
//!   tf.AssignAddVariableOp!(%h, %x); yield }           %3 = tf.AddV2(%2, %x); yield %3 }
//!                                                    state.assign @v(%1)
//! ```
//!
//! A variable is read once on entry and assigned once on exit, and one that nothing writes is a constant.
//! TensorArrays and stacks become tensor lists. No later pass sees an effect inside a loop, and no file has a
//! read after an assignment, which XNNPACK cannot run.

mod arrays;
mod checks;
mod control;
mod state;
mod variables;

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use tflconv_schema::DType;

use self::state::State;
use crate::error::{Error, Result, bail, ensure};
use crate::ir::{
    Attr, Constant, Copier, Function, Kind, Module, OpData, OpId, Origin, RegionId, Resource,
    ResourceId, ResourceKind, SourceOp, StateOp, Type, Value, Values,
};
use crate::passes::forward::forward;

/// A place that holds a value.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Resource(ResourceId),
    /// The TensorArray or stack that an op makes.
    Local(OpId),
    /// The gradients of a TensorArray, one for each source name.
    Gradient(OpId, Vec<u8>),
    /// The token that the checks pass on.
    Checks,
}

pub(crate) fn promote(module: &mut Module) -> Result<()> {
    let mut written = BTreeSet::new();
    for func in module.functions.values_mut() {
        // Handles are known only where they are not loop values.
        forward(func);
        written.extend(written_in(func, &[func.body]));
    }

    for func in module.functions.values_mut() {
        if has_state(func) {
            *func = Promoter::new(func, &module.resources).function(&written)?;
        }
    }
    module.drop_unused_resources();
    Ok(())
}

fn has_state(func: &Function) -> bool {
    func.ops_in(func.body)
        .into_iter()
        .any(|op| match &func[op].kind {
            Kind::State(StateOp::Handle, _) => true,
            Kind::Tf(tf) => is_stateful(tf),
            _ => false,
        })
}

fn is_stateful(op: &SourceOp) -> bool {
    variables::handles(op) || arrays::handles(op) || op.is_check()
}

/// Whether the op changes the cell whose handle is its first operand, and perhaps further ones.
fn writes_cell(op: &SourceOp) -> bool {
    variables::writes(op) || arrays::writes(op)
}

/// The cell that `handle` refers to, unless that is decided at run time.
fn cell_of(func: &Function, handle: Value) -> Option<Cell> {
    let op = func.producer(handle)?;
    // An array's second result is its flow.
    if func[op].results[0] != handle {
        return None;
    }

    match &func[op].kind {
        Kind::State(StateOp::Handle, id) => Some(Cell::Resource(*id)),
        _ => arrays::cell_made_by(func, op),
    }
}

fn written_in(func: &Function, regions: &[RegionId]) -> BTreeSet<Cell> {
    let ops = regions.iter().flat_map(|&region| func.ops_in(region));
    ops.flat_map(|op| cells_written_by(func, op)).collect()
}

fn cells_written_by(func: &Function, op: OpId) -> Vec<Cell> {
    let Some(tf) = func[op].kind.as_tf() else {
        return Vec::new();
    };

    if tf.is_check() {
        vec![Cell::Checks]
    } else if &*tf.name == arrays::GRADIENT {
        // Asking for the gradients grows them to the length of their array.
        arrays::cell_made_by(func, op).into_iter().collect()
    } else if writes_cell(tf) {
        let handles = func[op]
            .operands
            .iter()
            .take(variables::updated_by(tf).unwrap_or(1));
        handles
            .filter_map(|&handle| cell_of(func, handle))
            .collect()
    } else {
        Vec::new()
    }
}

struct Promoter<'a> {
    resources: &'a PrimaryMap<ResourceId, Resource>,
    gradients: BTreeSet<Cell>,
    copier: Copier<'a>,
    target: Function,
    /// Where ops are emitted, and for which node.
    region: RegionId,
    origin: Origin,
    state: State,
    /// How often each loop has been copied.
    copies: FxHashMap<OpId, usize>,
}

impl<'a> Promoter<'a> {
    fn new(source: &'a Function, resources: &'a PrimaryMap<ResourceId, Resource>) -> Self {
        let target = Function::replacing(source);
        Self {
            resources,
            gradients: arrays::gradients(source),
            copier: Copier::new(source),
            region: target.body,
            target,
            origin: Origin::default(),
            state: State::default(),
            copies: FxHashMap::default(),
        }
    }

    /// `written` has the cells that any function of the module changes.
    fn function(mut self, written: &BTreeSet<Cell>) -> Result<Function> {
        let source = self.copier.source;
        let body = self.region;
        self.copier.arguments(&mut self.target, source.body, body);
        self.read_variables(written);
        self.start_checks();
        let on_entry = self.state.values().clone();

        let mut yields = self.ops(source.body)?;
        if let Some(first) = yields.first_mut() {
            *first = self.after_checks(*first);
        }
        self.target[body].yields = yields.into_vec();

        self.assign_variables(on_entry);
        Ok(self.target)
    }

    /// Gives each variable that the function uses its value on entry.
    fn read_variables(&mut self, written: &BTreeSet<Cell>) {
        let source = self.copier.source;
        for op in source.ops_in(source.body) {
            let Kind::State(StateOp::Handle, id) = source[op].kind else {
                continue;
            };
            let resource = &self.resources[id];
            let ResourceKind::Variable { initial, .. } = &resource.kind else {
                continue;
            };
            let cell = Cell::Resource(id);
            if self.state.values().contains_key(&cell) {
                continue;
            }

            self.origin = source[op].origin.clone();
            let value = match initial {
                None => {
                    let message = format!(
                        "the variable {:?} has no value: freeze the graph, or give its checkpoint",
                        resource.name
                    );
                    self.refuse(message, 1)[0]
                }
                Some(initial) if !written.contains(&cell) => self.constant(initial.clone()),
                Some(_) => self.emit(Kind::State(StateOp::Read, id), &[], resource.value_type())[0],
            };
            self.state.insert(cell, value);
        }
    }

    /// Stores each variable whose value is no longer that on entry.
    fn assign_variables(&mut self, on_entry: BTreeMap<Cell, Value>) {
        let has_outputs = !self.target[self.target.body].yields.is_empty();
        for (cell, first) in on_entry {
            let Cell::Resource(id) = cell else { continue };
            let resource = &self.resources[id];
            let mut last = self.state.values()[&cell];

            // Nothing can observe a variable that has no initial value, since reading it first is refused.
            let is_observable = matches!(
                resource.kind,
                ResourceKind::Variable {
                    initial: Some(_),
                    ..
                }
            );
            if last == first || !is_observable {
                continue;
            }

            self.origin = Origin {
                node: Some(resource.name.clone()),
                function: None,
            };
            // A signature without outputs has only its variables to keep its checks alive.
            if !has_outputs {
                last = self.after_checks(last);
            }
            self.emit(Kind::State(StateOp::Assign, id), &[last], []);
        }
    }

    /// Emits the ops of a source region, and returns what it yields.
    fn ops(&mut self, from: RegionId) -> Result<Values> {
        let source = self.copier.source;
        for &id in &source[from].ops {
            let op = &source[id];
            self.origin = op.origin.clone();

            match &op.kind {
                Kind::While => self.while_loop(id)?,
                Kind::If => self.branch(id)?,
                Kind::State(StateOp::Handle, _) => {
                    let handle = self.handle();
                    self.replace(op, &[handle])?;
                }
                Kind::Tf(tf) if is_stateful(tf) => {
                    let results = self.stateful(id, tf);
                    self.replace(op, &results)?;
                }
                _ => {
                    self.copier.op(&mut self.target, self.region, id);
                }
            }
        }
        Ok(self.copier.values(&mut self.target, &source[from].yields))
    }

    fn replace(&mut self, op: &OpData, results: &[Value]) -> Result<()> {
        ensure!(
            results.len() >= op.results.len(),
            "{}: it has too many outputs",
            op.origin
        );
        self.copier.define(&op.results, results);
        Ok(())
    }

    fn stateful(&mut self, id: OpId, tf: &SourceOp) -> Values {
        let op = &self.copier.source[id];
        let operands = self.copier.values(&mut self.target, &op.operands);
        let results = if tf.is_check() {
            self.check_op(tf, &operands)
        } else if variables::handles(tf) {
            self.variable_op(id, tf, &operands)
        } else {
            self.array_op(id, tf, &operands)
        };

        results.unwrap_or_else(|error| {
            let message = error.within(&tf.name).to_string();
            // A refusal without results stands for the effect, and so survives pruning.
            if writes_cell(tf) || tf.is_check() {
                self.refuse(message.clone(), 0);
            }
            self.refuse(message, op.results.len())
        })
    }

    /// The cell that an op's first operand refers to.
    fn cell(&self, op: OpId) -> Result<Cell> {
        self.cell_at(op, 0)
    }

    fn cell_at(&self, op: OpId, position: usize) -> Result<Cell> {
        let source = self.copier.source;
        if let Some(&handle) = source[op].operands.get(position)
            && let Some(cell) = cell_of(source, handle)
        {
            return Ok(cell);
        }
        bail!("a variable, table or array that is chosen at run time is not supported")
    }

    fn read(&self, cell: &Cell) -> Result<Value> {
        match self.state.values().get(cell) {
            Some(&value) => Ok(value),
            None => bail!("its handle is of the wrong kind"),
        }
    }

    fn emit(
        &mut self,
        kind: Kind,
        operands: &[Value],
        types: impl IntoIterator<Item = Type>,
    ) -> Values {
        let op = self
            .target
            .append(self.region, kind, operands, types, self.origin.clone());
        self.target[op].results.clone()
    }

    /// Emits a TensorFlow op with one result.
    fn tf(&mut self, name: &str, operands: &[Value]) -> Value {
        self.tf_with(name, operands, [])
    }

    fn tf_with<'k>(
        &mut self,
        name: &str,
        operands: &[Value],
        attrs: impl IntoIterator<Item = (&'k str, Attr)>,
    ) -> Value {
        let kind = Kind::tf(SourceOp::new(name, attrs));
        self.emit(kind, operands, [Type::Unknown])[0]
    }

    fn constant(&mut self, constant: Constant) -> Value {
        self.target.add_constant(constant)
    }

    fn int(&mut self, value: i64) -> Value {
        self.scalar(DType::I32, value)
    }

    fn scalar(&mut self, dtype: DType, value: i64) -> Value {
        self.constant(Constant::from_integers(dtype, &[], [value]))
    }

    fn refuse(&mut self, message: String, result_count: usize) -> Values {
        let kind = Kind::Refused(Some(Arc::new(Error::new(message))));
        self.emit(kind, &[], vec![Type::Unknown; result_count])
    }

    /// Stands for a handle, which is an error only if something other than a known op needs it.
    fn handle(&mut self) -> Value {
        let message = "the handle of a variable, table or array cannot be used as a value";
        self.refuse(message.into(), 1)[0]
    }
}
