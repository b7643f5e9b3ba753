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
mod state;
mod variables;

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use self::state::State;
use crate::error::{Error, Result, ensure};
use crate::ir::{
    Attr, Constant, Copier, Function, Kind, Module, OpId, Origin, RegionId, Resource, ResourceId,
    ResourceKind, SourceOp, StateOp, Type, Value, Values,
};
use crate::passes::forward::forward;

/// A condition that writes is copied, so conditions nested in such conditions multiply.
const MAX_COPIES: usize = 1 << 8;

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
    // Handles are known only where they are not loop values.
    module.functions.values_mut().for_each(forward);
    let written: BTreeSet<Cell> = module
        .functions
        .values()
        .flat_map(|func| written_in(func, &[func.body]))
        .collect();
    for func in module.functions.values_mut().filter(|func| has_state(func)) {
        let target = Function::replacing(func);
        let gradients = arrays::gradients(func);
        let region = target.body;
        let origin = Origin::default();
        let copies = FxHashMap::default();
        let copier = Copier::new(func);
        let resources = &module.resources;
        let mut promoter = Promoter {
            resources,
            gradients,
            copier,
            target,
            region,
            origin,
            state: State::default(),
            copies,
        };
        promoter.function(&written)?;
        *func = promoter.target;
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

/// The cell that `handle` refers to, unless that is decided at run time.
fn cell_of(func: &Function, handle: Value) -> Option<Cell> {
    let op = func
        .producer(handle)
        .filter(|&op| func[op].results[0] == handle)?;
    match &func[op].kind {
        Kind::State(StateOp::Handle, id) => Some(Cell::Resource(*id)),
        _ => arrays::cell_made_by(func, op),
    }
}

fn written_in(func: &Function, regions: &[RegionId]) -> BTreeSet<Cell> {
    let ops = regions.iter().flat_map(|&region| func.ops_in(region));
    let written = ops.filter_map(|op| {
        let tf = func[op].kind.as_tf()?;
        if tf.is_check() {
            return Some(Cell::Checks);
        }
        if &*tf.name == arrays::GRADIENT {
            return arrays::cell_made_by(func, op);
        }
        cell_of(
            func,
            *func[op]
                .operands
                .first()
                .filter(|_| variables::writes(tf) || arrays::writes(tf))?,
        )
    });
    written.collect()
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

impl Promoter<'_> {
    fn function(&mut self, written: &BTreeSet<Cell>) -> Result<()> {
        let (source, body) = (self.copier.source, self.region);
        self.copier.arguments(&mut self.target, source.body, body);
        for op in source.ops_in(source.body) {
            if let Kind::State(StateOp::Handle, id) = source[op].kind
                && let ResourceKind::Variable { initial, .. } = &self.resources[id].kind
                && !self.state.values().contains_key(&Cell::Resource(id))
            {
                self.origin = source[op].origin.clone();
                let value = match initial {
                    None => self.refuse(
                        format!(
                            "the variable {:?} has no value: freeze the graph, or give its checkpoint",
                            self.resources[id].name
                        ),
                        1,
                    )[0],
                    Some(initial) if !written.contains(&Cell::Resource(id)) => self.constant(initial.clone()),
                    Some(_) => self.emit(Kind::State(StateOp::Read, id), &[], self.resources[id].value_type())[0],
                };
                self.state.insert(Cell::Resource(id), value);
            }
        }
        self.start_checks();
        let on_entry = self.state.values().clone();

        let mut yields = self.ops(source.body)?;
        if let Some(first) = yields.first_mut() {
            *first = self.after_checks(*first);
        }
        self.target[body].yields = yields.into_vec();
        for (cell, first) in on_entry {
            let (Cell::Resource(id), last) = (&cell, self.state.values()[&cell]) else {
                continue;
            };
            // Nothing can observe a variable that has no initial value, since reading it first is refused.
            if last != first
                && matches!(
                    self.resources[*id].kind,
                    ResourceKind::Variable {
                        initial: Some(_),
                        ..
                    }
                )
            {
                self.origin = Origin {
                    node: Some(self.resources[*id].name.clone()),
                    function: None,
                };
                // A signature without outputs has only its variables to keep its checks alive.
                let last = if source[source.body].yields.is_empty() {
                    self.after_checks(last)
                } else {
                    last
                };
                self.emit(Kind::State(StateOp::Assign, *id), &[last], []);
            }
        }
        Ok(())
    }

    /// Emits the ops of a source region, and returns what it yields.
    fn ops(&mut self, from: RegionId) -> Result<Values> {
        let source = self.copier.source;
        for &id in &source[from].ops {
            let op = &source[id];
            self.origin = op.origin.clone();
            let results = match &op.kind {
                Kind::While => self.while_loop(id).map(|()| None)?,
                Kind::If => self.branch(id).map(|()| None)?,
                Kind::State(StateOp::Handle, _) => Some(self.handle()),
                Kind::Tf(tf) if is_stateful(tf) => Some(self.stateful(id, tf)),
                _ => {
                    self.copier.op(&mut self.target, self.region, id);
                    None
                }
            };
            if let Some(results) = results {
                ensure!(
                    results.len() >= op.results.len(),
                    "{}: it has too many outputs",
                    op.origin
                );
                self.copier.define(&op.results, &results);
            }
        }
        Ok(self.copier.values(&mut self.target, &source[from].yields))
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
            if variables::writes(tf) || arrays::writes(tf) || tf.is_check() {
                self.refuse(message.clone(), 0);
            }
            self.refuse(message, op.results.len())
        })
    }

    /// The cell that an op's first operand refers to.
    fn cell(&self, op: OpId) -> Result<Cell> {
        let source = self.copier.source;
        let cell = source[op]
            .operands
            .first()
            .and_then(|&handle| cell_of(source, handle));
        cell.ok_or_else(|| {
            Error::new("a variable, table or array that is chosen at run time is not supported")
        })
    }

    fn read(&self, cell: &Cell) -> Result<Value> {
        self.state
            .values()
            .get(cell)
            .copied()
            .ok_or_else(|| Error::new("its handle is of the wrong kind"))
    }

    /// The cells that the regions of `op` change and that outlive it.
    fn carried_by(&self, regions: &[RegionId]) -> Vec<Cell> {
        written_in(self.copier.source, regions)
            .into_iter()
            .filter(|cell| self.state.values().contains_key(cell))
            .collect()
    }

    fn branch(&mut self, id: OpId) -> Result<()> {
        let source = self.copier.source;
        let outer = self.region;
        let before = self.state.mark();
        let cells = self.carried_by(&source[id].regions);
        let new = self.copier.op(&mut self.target, outer, id);
        for (&from, to) in source[id]
            .regions
            .iter()
            .zip(self.target[new].regions.clone())
        {
            self.region = to;
            let yields = self.ops(from)?;
            self.target[to].yields = yields
                .into_iter()
                .chain(cells.iter().map(|cell| self.state.values()[cell]))
                .collect();
            self.state.return_to(before);
        }
        self.region = outer;
        for cell in cells {
            self.state
                .insert(cell, self.target.add_result(new, Type::Unknown));
        }
        Ok(())
    }

    /// A condition cannot yield state. If it writes any, it runs before the loop and again at the end of the
    /// body, and the loop carries its verdict.
    fn while_loop(&mut self, id: OpId) -> Result<()> {
        let (source, outer) = (self.copier.source, self.region);
        let old_cond = source[id].regions[0];
        let old_body = source[id].regions[1];
        let copies = self.copies.entry(id).or_default();
        *copies += 1;
        ensure!(
            *copies <= MAX_COPIES,
            "{}: conditions that write state nest too deeply",
            self.origin
        );
        let inits = self.copier.values(&mut self.target, &source[id].operands);
        let rotates = !self.carried_by(&[old_cond]).is_empty();
        let draws = |op: OpId| source[op].kind.as_tf().is_some_and(|op| op.is_seeded());
        ensure!(
            !rotates || !source.ops_in(old_cond).into_iter().any(draws),
            "{}: a condition that writes state cannot also draw seeded random numbers",
            self.origin
        );
        let first_verdict = rotates.then(|| self.test(old_cond, &inits)).transpose()?;

        let new = self.copier.op(&mut self.target, outer, id);
        let cond = self.target[new].regions[0];
        let body = self.target[new].regions[1];
        let own = inits.len();
        let cells = self.carried_by(&source[id].regions);
        for init in cells
            .iter()
            .map(|cell| self.state.values()[cell])
            .chain(first_verdict)
        {
            self.target.add_slot(new, init, Type::Unknown);
        }
        let before = self.state.mark();
        let enter = |this: &mut Self, region: RegionId, values: &[Value]| {
            this.region = region;
            this.state.return_to(before);
            cells
                .iter()
                .zip(&values[own..])
                .for_each(|(cell, &value)| this.state.insert(cell.clone(), value));
        };

        let arguments = self.target[cond].args.clone();
        enter(self, cond, &arguments);
        self.target[cond].yields = if rotates {
            arguments[own + cells.len()..].into()
        } else {
            self.ops(old_cond)?.into_vec()
        };

        enter(self, body, &self.target[body].args.clone());
        let mut yields = self.ops(old_body)?;
        let verdict = rotates.then(|| self.test(old_cond, &yields)).transpose()?;
        yields.extend(
            cells
                .iter()
                .map(|cell| self.state.values()[cell])
                .chain(verdict),
        );
        self.target[body].yields = yields.into_vec();

        enter(self, outer, &self.target[new].results.clone());
        Ok(())
    }

    /// Emits a loop's condition in place.
    fn test(&mut self, cond: RegionId, arguments: &[Value]) -> Result<Value> {
        self.copier
            .define(&self.copier.source[cond].args, arguments);
        Ok(self.ops(cond)?[0])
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
    fn tf<'a>(
        &mut self,
        name: &str,
        operands: &[Value],
        attrs: impl IntoIterator<Item = (&'a str, Attr)>,
    ) -> Value {
        self.emit(
            Kind::tf(SourceOp::new(name, attrs)),
            operands,
            [Type::Unknown],
        )[0]
    }

    fn constant(&mut self, constant: Constant) -> Value {
        self.target.add_constant(constant)
    }

    fn int(&mut self, value: i64) -> Value {
        self.constant(Constant::from_integers(
            tflconv_schema::DType::I32,
            &[],
            [value],
        ))
    }

    fn refuse(&mut self, message: String, result_count: usize) -> Values {
        self.emit(
            Kind::Refused(Some(Arc::new(Error::new(message)))),
            &[],
            vec![Type::Unknown; result_count],
        )
    }

    /// Stands for a handle, which is an error only if something other than a known op needs it.
    fn handle(&mut self) -> Values {
        self.refuse(
            "the handle of a variable, table or array cannot be used as a value".into(),
            1,
        )
    }
}
