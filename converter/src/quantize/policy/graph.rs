//! The flow of floats through a whole module, as one flat list in which control flow is just more moves.

use std::collections::BTreeMap;

use tflconv_schema::{Class, DType, Op, TensorType, checks};

use crate::ir::{
    Constant, ControlFlow, Function, Kind, Module, OpData, OpId, Type, Value, ValueSet,
};
use crate::quantize::ids::{FunctionIds, Id, Ids};
use crate::target::{OpClass, TargetInfo, int8_rounding_range};

/// A constant of this many elements that is gathered from holds activations, not indices.
const MIN_TABLE: usize = 256;

/// The container and the name of a variable.
pub(in crate::quantize) type Variable = (String, String);

/// An op, or a *link*: the way of a value into a loop's slot, a branch's result or a variable.
pub(super) struct Step<'a> {
    /// `None` for a link.
    pub op: Option<&'a OpData>,
    pub class: OpClass,
    pub has_int16: bool,
    /// The `f32` operands and results.
    pub operands: Vec<Id>,
    pub results: Vec<Id>,
    /// Whether it hands a value from one iteration or call to the next.
    pub is_state: bool,
}

#[derive(Clone, Default)]
pub(super) struct Accesses {
    pub assigned: Vec<Id>,
    pub reads: Vec<Id>,
}

#[derive(Default)]
pub(super) struct Graph<'a> {
    /// Each value with its function, by id.
    values: Vec<(&'a Function, Value)>,
    /// Each comes after those that give its operands, but for what a loop or variable carries back.
    pub steps: Vec<Step<'a>>,
    /// The `f32` inputs and outputs of all signatures.
    pub inputs: Vec<Id>,
    pub outputs: Vec<Id>,
    /// What the conditions of loops read.
    pub tested: Vec<Id>,
    /// What the conditions of checks read.
    pub checked: Vec<Id>,
    pub variables: BTreeMap<Variable, Accesses>,
}

/// Whether the quantizer may change how a value of this type is stored.
pub(in crate::quantize) fn is_real(ty: &Type) -> bool {
    matches!(ty, Type::Tensor(tensor) if tensor.dtype == DType::F32)
}

/// How the quantizer may use the target's kernel for an op.
pub(in crate::quantize) fn class_of(kind: &Kind, target: &TargetInfo) -> OpClass {
    // What is quantized already, or is opaque, keeps the floats that it has.
    let Kind::Tfl(builtin) = kind else {
        return OpClass::Float;
    };
    // It needs no kernel, as it will be gone.
    if int8_rounding_range(builtin).is_some() {
        return OpClass::Rounding;
    }
    match (target.kernel)(builtin) {
        Some(kernel) => kernel.class,
        None => OpClass::Float,
    }
}

/// The variable that a READ_VARIABLE or ASSIGN_VARIABLE accesses, if its handle shows that.
pub(in crate::quantize) fn variable_of(func: &Function, access: &OpData) -> Option<Variable> {
    let (Op::VarHandle { container, name }, _) = func.builtin(*access.operands.first()?)? else {
        return None;
    };
    Some((container.clone(), name.clone()))
}

/// Whether a handle is passed on, so that its variable may be accessed where it cannot be recognised.
fn has_stray_handle(func: &Function) -> bool {
    let is_handle = |&value: &Value| matches!(func.builtin(value), Some((Op::VarHandle { .. }, _)));
    func.regions_in(func.body).into_iter().any(|region| {
        let passes_handle = |&op: &OpId| {
            let accesses = func[op]
                .kind
                .as_operator()
                .is_some_and(|builtin| builtin.is(Class::Resource));
            !accesses && func[op].operands.iter().any(is_handle)
        };
        func[region].ops.iter().any(passes_handle) || func[region].yields.iter().any(is_handle)
    })
}

impl<'a> Graph<'a> {
    pub fn of(module: &'a Module, target: &TargetInfo) -> Self {
        let ids = Ids::of(module);
        let mut graph = Self::default();
        for (name, func) in &module.functions {
            graph
                .values
                .extend(ids.function(name).values().map(|value| (func, value)));
        }

        let knows_variables = !module.functions.values().any(has_stray_handle);
        for (name, func) in &module.functions {
            let mut reader = Reader {
                graph: &mut graph,
                func,
                ids: ids.function(name),
                target,
                knows_variables,
                in_checks: ValueSet::default(),
            };
            for op in func.ops_in(func.body) {
                reader.add_op(op);
            }
        }
        for Accesses { assigned, reads } in graph.variables.clone().into_values() {
            graph.add_link(assigned, reads, true);
        }

        for signature in &module.signatures {
            let func = &module.functions[&signature.function];
            let ids = ids.function(&signature.function);
            graph
                .inputs
                .extend(real_ids(func, ids, &func[func.body].args));
            graph
                .outputs
                .extend(real_ids(func, ids, &func[func.body].yields));
        }
        graph
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }

    pub fn tensor(&self, id: Id) -> &'a TensorType {
        let (func, value) = self.values[id];
        func[value].ty.tensor().expect("only tensors are left")
    }

    pub fn constant(&self, id: Id) -> Option<&'a Constant> {
        let (func, value) = self.values[id];
        func.constant(value)
    }

    pub fn is_constant(&self, id: Id) -> bool {
        self.constant(id).is_some()
    }

    /// The tensors of a step but its constants, which take whatever parameters each reader wants.
    pub fn computed(&self, step: &Step) -> impl Iterator<Item = Id> {
        step.tensors().filter(|&id| !self.is_constant(id))
    }

    pub fn steps_of(&self, class: OpClass) -> impl Iterator<Item = &Step<'a>> {
        self.steps.iter().filter(move |step| step.class == class)
    }

    /// Whether the step reads rows of an embedding table.
    pub fn is_lookup(&self, step: &Step) -> bool {
        matches!(step.builtin(), Some(Op::Gather { .. }))
            && self
                .constant(step.operands[0])
                .is_some_and(|table| table.count() >= MIN_TABLE)
    }

    fn add_link(&mut self, operands: Vec<Id>, results: Vec<Id>, is_state: bool) {
        self.add(Step {
            op: None,
            class: OpClass::Move,
            has_int16: true,
            operands,
            results,
            is_state,
        });
    }

    fn add(&mut self, step: Step<'a>) {
        if step.tensors().next().is_some() {
            self.steps.push(step);
        }
    }
}

fn real_ids(func: &Function, ids: FunctionIds, values: &[Value]) -> Vec<Id> {
    let real = values.iter().filter(|&&value| is_real(&func[value].ty));
    real.map(|&value| ids.of(value)).collect()
}

/// Adds the ops of one function to a graph.
struct Reader<'a, 'g> {
    graph: &'g mut Graph<'a>,
    func: &'a Function,
    ids: FunctionIds,
    target: &'g TargetInfo,
    /// Whether every access names its variable.
    knows_variables: bool,
    /// The values that are known to lead to a check.
    in_checks: ValueSet,
}

impl Reader<'_, '_> {
    fn real(&self, values: &[Value]) -> Vec<Id> {
        real_ids(self.func, self.ids, values)
    }

    fn add_op(&mut self, id: OpId) {
        let func = self.func;
        let op = &func[id];
        match func.control_flow(id) {
            Some(ControlFlow::While { .. }) => self.add_loop(id),
            Some(ControlFlow::If { then, otherwise }) => {
                for (at, &result) in op.results.iter().enumerate() {
                    let yields = self.real(&[func[then].yields[at], func[otherwise].yields[at]]);
                    self.graph.add_link(yields, self.real(&[result]), false);
                }
            }
            None => self.add_plain_op(id),
        }
    }

    fn add_loop(&mut self, id: OpId) {
        let func = self.func;
        let parts = func.as_loop(id).expect("the op is a loop");
        for test in func.ops_in(parts.cond_region) {
            if class_of(&func[test].kind, self.target) != OpClass::Shape {
                let read = self.real(&func[test].operands);
                self.graph.tested.extend(read);
            }
        }

        for slot in parts.slots() {
            let next = parts.body.yields[slot];
            let is_state = next != parts.body.args[slot];
            let mut sources = vec![parts.inits[slot]];
            if is_state {
                sources.push(next);
            }
            let sinks = [
                parts.body.args[slot],
                parts.cond.args[slot],
                parts.results[slot],
            ];
            self.graph
                .add_link(self.real(&sources), self.real(&sinks), is_state);
        }
    }

    /// Follows the condition of a check back to the floats that it tests.
    fn add_check(&mut self, check: &OpData) {
        let func = self.func;
        let mut pending = check.operands.to_vec();
        while let Some(value) = pending.pop() {
            if !self.in_checks.insert(value) {
                continue;
            }

            if is_real(&func[value].ty) {
                self.graph.checked.push(self.ids.of(value));
            } else if let Some((op, operands)) = func.builtin(value)
                && !op.is(Class::Measures)
            {
                pending.extend(operands);
            }
        }
    }

    fn add_plain_op(&mut self, id: OpId) {
        let func = self.func;
        let op = &func[id];
        let builtin = op.kind.as_operator();
        if checks::message(op.origin.name()).is_some() {
            self.add_check(op);
        }

        let mut present = Vec::new();
        for (position, &operand) in op.operands.iter().enumerate() {
            if !builtin.is_some_and(|builtin| func.is_absent(builtin, &op.operands, position)) {
                present.push(operand);
            }
        }
        let operands = self.real(&present);
        let results = self.real(&op.results);

        let is_access = matches!(op.kind, Kind::Tfl(Op::ReadVariable | Op::AssignVariable));
        if is_access
            && self.knows_variables
            && let Some(variable) = variable_of(func, op)
        {
            let accesses = self.graph.variables.entry(variable).or_default();
            accesses.assigned.extend(operands);
            accesses.reads.extend(results);
            return;
        }

        let kernel = builtin.and_then(self.target.kernel);
        self.graph.add(Step {
            op: Some(op),
            class: class_of(&op.kind, self.target),
            has_int16: kernel.is_some_and(|kernel| kernel.takes_quantized(DType::I16)),
            operands,
            results,
            is_state: false,
        });
    }
}

impl<'a> Step<'a> {
    pub fn tensors(&self) -> impl Iterator<Item = Id> + Clone {
        self.operands.iter().chain(&self.results).copied()
    }

    /// `None` for a link, and for an op that is quantized already or opaque.
    pub fn builtin(&self) -> Option<&'a Op> {
        self.op?.kind.as_tfl()
    }

    pub fn is_move(&self) -> bool {
        self.class == OpClass::Move
    }
}
